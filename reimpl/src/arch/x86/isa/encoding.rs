//! Which registers x86's instructions can name, and which they can name together.

use crate::mir::Instr;
use crate::reg::{PhysReg, RegSet};
use crate::target::Tables;
use crate::verify::semantics::Signature;

const CONTROL: &str = "fpcw fpsw mxcsr cs ss ds es fs gs";
/// These bytes need a REX prefix, although the registers that they are part of do not.
const BYTES_OF_64_BIT_MODE: &str = "sil dil bpl sih dih bph";

fn in_class(reg: PhysReg, class: &str, tables: &Tables) -> bool {
    (tables.class_named(class)).is_some_and(|class| class.members.contains(reg))
}

/// The control registers, the x87 stack, and all that the function's mode and features cannot encode.
pub(super) fn unusable_registers(function: &Signature) -> RegSet {
    let (tables, is_64_bit) = (&function.target.tables, function.target.triple.is_64_bit());
    let named = |names: &'static str| names.split(' ').filter_map(|name| tables.reg(name));
    let mut unusable: RegSet = named(CONTROL).collect();
    unusable.extend(named(BYTES_OF_64_BIT_MODE).filter(|_| !is_64_bit));
    let encodable = |extension| match is_64_bit {
        true => 16 << u8::from(function.has_feature(extension)),
        false => 8,
    };
    for (class, count) in [
        ("rst", 0),
        ("gr64", encodable("egpr")),
        ("vr512", encodable("avx512f")),
    ] {
        let members = tables
            .class_named(class)
            .into_iter()
            .flat_map(|class| class.members.iter());
        for reg in members.filter(|&reg| tables.encoding(reg) >= count) {
            unusable.extend(tables.aliases(reg).iter().copied().chain([reg]));
        }
    }
    unusable
}

/// A high byte, and a register that forces a REX prefix. A 64-bit result needs REX.W.
pub(super) fn rex_clash(instr: &Instr, tables: &Tables) -> Option<[PhysReg; 2]> {
    let explicit = || instr.regs().filter(|operand| !operand.flags.implicit);
    let high = explicit().find(|operand| in_class(operand.reg, "gr8_abcd_h", tables))?;
    let is_extended = |reg| {
        ["gr8", "gr16", "gr32", "gr64"].into_iter().any(|class| {
            in_class(reg, class, tables) && !in_class(reg, &format!("{class}_norex"), tables)
        })
    };
    let cause = explicit().find(|operand| {
        is_extended(operand.reg) || operand.flags.def && in_class(operand.reg, "gr64", tables)
    })?;
    Some([high.reg, cause.reg])
}

/// Mask registers have a common super-register too, but that is a pair of hardware registers.
pub(super) fn share_a_word(one: PhysReg, other: PhysReg, tables: &Tables) -> bool {
    let mut wholes = tables.super_regs(one).iter();
    wholes.any(|whole| tables.super_regs(other).contains(whole) && in_class(*whole, "gr16", tables))
}

/// For the instructions that llc puts in each other's place. The level of SSE is a lower bound.
pub(super) fn extension(instr: &Instr, tables: &Tables) -> Option<&'static str> {
    let (name, desc) = (tables.opcode_name(instr.opcode), tables.desc(instr.opcode));
    let result = desc.operands.first().filter(|_| desc.def_count > 0)?;
    let is_in = |class| {
        result
            .class(true)
            .is_some_and(|it| tables.class(it).name == class)
    };
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    if name.starts_with('V') {
        let is_integer = name.starts_with("VP") && !has(&["VPERMIL", "VPERM2F", "VPCMOV"]);
        return (is_integer && is_in("vr256") || name.starts_with("VPBROADCAST")).then_some("avx2");
    }
    match is_in("vr128") {
        true if has(&["PMOVSX", "PMOVZX", "BLEND", "INSERTPS"]) => Some("sse4.1"),
        true if has(&["DUP"]) => Some("sse3"),
        true if name.starts_with('P') || has(&["SD", "PD", "DQ", "PQI", "PDI"]) => Some("sse2"),
        _ => None,
    }
}
