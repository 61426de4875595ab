//! ARM, Thumb-1 and Thumb-2.

use crate::mir::Instr;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::{Tables, Triple};
use crate::verify::frame::{Step, Value};
use crate::verify::isa::{Isa, Predicate, Roles, Signature, without};
use crate::verify::machine::{Machine, UnitSet};

pub(crate) static ISA: Isa = Isa {
    roles,
    convention,
    execute,
    predicate,
    is_return_helper: |_| false,
    tuple_indices: &["gsub", "dsub", "qsub"],
    wide_classes: &[],
};

fn roles(_: &Triple) -> Roles {
    Roles {
        stack_pointer: "sp",
        link: "lr",
        frame_pointers: &["r7", "r11", "r6"],
        thunk_scratch: &["r12"],
        scratch: &["r0", "r1", "r2", "r3"],
        unjudged: &["pc", "itstate"],
        ..Roles::default()
    }
}

fn convention(signature: &Signature, machine: &Machine) -> UnitSet {
    let darwin = machine.target.triple.is_darwin();
    let name = match signature.convention {
        CallConv::GHC => "csr_noregs",
        CallConv::CXX_FAST_TLS if darwin => "csr_ios_cxx_tls",
        CallConv::SWIFT_TAIL if darwin => "csr_ios_swifttail",
        CallConv::SWIFT_TAIL => "csr_aapcs_swifttail",
        _ if darwin => "csr_ios",
        _ => "csr_aapcs",
    };
    let is_fast_interrupt = signature
        .function
        .and_then(|function| function.attributes.get("interrupt"))
        == Some("FIQ");
    let exempt: &[&str] = match signature.has_swift_error() {
        // The processor banks these itself.
        _ if is_fast_interrupt => &["r8", "r9", "r10", "r11"],
        true => &["r8"],
        false => &[],
    };
    let mut units = without(machine.named_mask(&[name]), exempt, machine);
    // clang documents that an A- or R-profile handler leaves the floating-point registers to its author.
    if signature.has_attribute("interrupt") && !signature.has_feature("mclass") {
        units.intersect_with(&machine.named_mask(&["csr_genericint"]));
    }
    units
}

const ALWAYS: i64 = 14;

fn predicate(instr: &Instr, tables: &Tables) -> Option<Predicate> {
    let desc = tables.desc(instr.opcode);
    let index = desc
        .operands
        .iter()
        .position(|operand| operand.is_predicate)
        .filter(|_| !desc.is_branch())?;
    // Conditions come in pairs of opposites.
    let condition = instr.imm(index).filter(|&condition| condition != ALWAYS)?;
    Some(Predicate {
        flags: instr.reg(index + 1)?,
        test: condition / 2,
        outcome: condition % 2 == 0,
    })
}

fn execute(step: &mut Step) {
    let is_load = step.name.contains("LD");
    let offset =
        |step: &Step, base: usize, scale: i64| step.value(base).sum(step.scaled(base + 1, scale));
    match step.name {
        "MOVr" | "MOVr_TC" | "tMOVr" | "t2MOVr" | "tMOVSr" | "VMOVD" | "VMOVS" | "VMOVRS"
        | "VMOVSR" => step.copy(0, 1),
        "MOVi" | "MOVi16" | "t2MOVi" | "t2MOVi16" | "MOVi32imm" | "t2MOVi32imm" => step.copy(0, 1),
        "VORRq" | "VORRd" | "MVE_VORR" if step.reg(1) == step.reg(2) => step.copy(0, 1),
        "ADDri" | "ADDrr" | "t2ADDri" | "t2ADDri12" | "t2ADDrr" | "t2ADDspImm" | "t2ADDspImm12"
        | "tADDhirr" | "tADDspr" | "tADDrSP" => step.set(0, offset(step, 1, 1)),
        "SUBri" | "SUBrr" | "t2SUBri" | "t2SUBri12" | "t2SUBrr" | "t2SUBspImm" | "t2SUBspImm12" => {
            step.set(0, offset(step, 1, -1))
        }
        "tADDspi" | "tADDrSPi" => step.set(0, offset(step, 1, 4)),
        "tSUBspi" => step.set(0, offset(step, 1, -4)),
        // These have the flags as their second operand.
        "tMOVi8" => step.copy(0, 2),
        "tADDi3" | "tADDi8" | "tADDrr" => step.set(0, offset(step, 2, 1)),
        "tSUBi3" | "tSUBi8" | "tSUBrr" => step.set(0, offset(step, 2, -1)),
        "LDRi12" | "STRi12" | "t2LDRi12" | "t2STRi12" | "t2LDRi8" | "t2STRi8" => {
            step.transfer(is_load, step.reg(0), offset(step, 1, 1), 4)
        }
        "tLDRspi" | "tSTRspi" | "tLDRi" | "tSTRi" => {
            step.transfer(is_load, step.reg(0), offset(step, 1, 4), 4)
        }
        "t2LDRDi8" | "t2STRDi8" => {
            step.transfer_all(is_load, &[step.reg(0), step.reg(1)], offset(step, 2, 1), 4)
        }
        "LDRD" | "STRD" if step.instr.reg(3).is_none() => {
            let address = step.value(2).sum(signed(step, 4, 8));
            step.transfer_all(is_load, &[step.reg(0), step.reg(1)], address, 4);
        }
        "VLDRD" | "VSTRD" | "VLDRS" | "VSTRS" => {
            let address = step.value(1).sum(signed(step, 2, 8).map(|words| words * 4));
            step.transfer(
                is_load,
                step.reg(0),
                address,
                if step.name.ends_with('D') { 8 } else { 4 },
            );
        }
        "STR_PRE_IMM" | "t2STR_PRE" => {
            step.store(step.value(1), offset(step, 2, 1), 4);
            step.set(0, offset(step, 2, 1));
        }
        "t2STRD_PRE" => {
            step.transfer_all(false, &[step.reg(1), step.reg(2)], offset(step, 3, 1), 4);
            step.set(0, offset(step, 3, 1));
        }
        "t2LDRD_POST" => {
            step.transfer_all(true, &[step.reg(0), step.reg(1)], step.value(3), 4);
            step.set(2, offset(step, 3, 1));
        }
        "LDR_POST_IMM" | "t2LDR_POST" => {
            let amount = if step.name == "t2LDR_POST" {
                step.value(3)
            } else {
                signed(step, 4, 12)
            };
            step.load(step.reg(0), step.value(2), 4);
            step.set(1, step.value(2).sum(amount));
        }
        "tPUSH" | "tPOP" | "tPOP_RET" => {
            let is_pop = step.name != "tPUSH";
            let end = multiple(step, is_pop, step.stack(), 2, 4, !is_pop);
            step.write(step.machine.stack_pointer, end);
        }
        // A realigned frame keeps d8 and up in runs of four or two.
        "VST1d64Qwb_fixed" | "VLD1d64Qwb_fixed" => {
            let (first, updated, base) = if is_load { (0, 1, 2) } else { (3, 0, 1) };
            run_of_doubles(step, is_load, first, base);
            step.set(updated, step.value(base).plus(32));
        }
        "VST1d64Q" | "VST1q64" => run_of_doubles(step, false, 2, 0),
        "VLD1d64Q" | "VLD1q64" => run_of_doubles(step, true, 0, 1),
        // Windows' stack probe turns the count of words in r4 into bytes.
        "tBL" | "tBLXr" if step.instr.frame_setup && step.machine.target.triple.is_windows() => {
            let r4 = step.named("r4");
            step.write(r4, step.read(r4).map(|words| words.wrapping_mul(4)));
        }
        // These keep the secure state's registers across a call into the other one.
        "VLSTM" | "VLLDM" | "VLSTM_T2" | "VLLDM_T2" => {
            let regs: Vec<PhysReg> = (8..16)
                .map(|number| step.named(&format!("d{number}")))
                .collect();
            step.transfer_all(is_load, &regs, step.value(0).plus(72), 8);
        }
        name if name.contains("LDM") || name.contains("STM") => {
            load_or_store_multiple(step, is_load)
        }
        _ => {}
    }
}

/// Transfers the halves of a q register, or four d registers from the one at operand `first`.
fn run_of_doubles(step: &mut Step, is_load: bool, first: usize, base: usize) {
    let number = step.machine.tables.encoding(step.reg(first));
    let numbers = match step.name.ends_with("q64") {
        true => 2 * number..2 * number + 2,
        false => number..number + 4,
    };
    let regs: Vec<PhysReg> = numbers
        .map(|number| step.named(&format!("d{number}")))
        .collect();
    // Only the epilogue's have no memory operand. A landing pad may have rebuilt their base.
    let address = match step.value(base) {
        Value::Other if step.instr.mem_operands.is_empty() => Value::Untracked,
        address => address,
    };
    step.transfer_all(is_load, &regs, address, 8);
}

/// An offset whose bit `width` says to subtract the bits below it.
fn signed(step: &Step, index: usize, width: u32) -> Value {
    step.value(index)
        .map(|bits| (bits & ((1 << width) - 1)) * if bits >> width & 1 == 1 { -1 } else { 1 })
}

fn load_or_store_multiple(step: &mut Step, is_load: bool) {
    let (stem, suffix) = step.name.split_once('_').unwrap_or((step.name, ""));
    let descending = stem.ends_with("DB");
    if !descending && !stem.ends_with("IA") || stem.contains("MQ") || stem.starts_with("sys") {
        return;
    }
    let size = if stem.starts_with("VLDMD") || stem.starts_with("VSTMD") {
        8
    } else {
        4
    };
    let base = usize::from(!suffix.is_empty());
    let end = multiple(step, is_load, step.value(base), base + 3, size, descending);
    if base == 1 {
        step.set(0, end);
    }
}

/// Transfers the list that starts at operand `first`, and returns the updated base.
fn multiple(
    step: &mut Step,
    is_load: bool,
    base: Value,
    first: usize,
    size: i64,
    descending: bool,
) -> Value {
    let listed = step
        .instr
        .operands
        .iter()
        .skip(first)
        .filter(|operand| !operand.is_implicit());
    let mut regs: Vec<PhysReg> = listed
        .filter_map(|operand| Some(operand.as_reg()?.reg))
        .collect();
    regs.sort_by_key(|&reg| step.machine.tables.encoding(reg));
    let length = regs.len() as i64 * size;
    let start = if descending { base.plus(-length) } else { base };
    step.transfer_all(is_load, &regs, start, size);
    if is_load && regs.last() == Some(&step.named("pc")) {
        step.returns_to(step.fetch(start.plus(length - size), size));
    }
    if descending { start } else { base.plus(length) }
}
