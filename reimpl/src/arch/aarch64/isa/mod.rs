//! What AArch64's moves, additions, loads and stores do.

mod bits;
mod control;
mod facts;
mod frame;
mod integer;
mod memory;
mod scalable;
mod vector;

use super::AArch64;
use crate::reg::PhysReg;
use crate::target::Target;
use crate::verify::effect::{
    Bits, Decoder, Effect, Expr, Inputs, Isa, Kind, Location, Mark, Operator, Signature, Sum,
};

const ALL_ELEMENTS: i64 = 31;
const EQUAL: i64 = 0;
const NOT_EQUAL: i64 = 1;

impl Isa for AArch64 {
    fn decode(&self, d: &mut Decoder) {
        let shifted = |d: &Decoder, index: usize| match d.instr.imm(index) {
            Some(value) => Some(Sum::constant(value << (d.imm(index + 1) & 63))),
            None => (d.imm(index + 1) == 0).then(|| d.value(index)),
        };
        let extended = |d: &Decoder| d.value(2) * (1 << (d.imm(3) & 7));
        match d.name {
            "ADDXri" | "SUBXri" => {
                let sign = if d.name == "ADDXri" { 1 } else { -1 };
                d.set(
                    0,
                    shifted(d, 2)
                        .map_or(Expr::Opaque, |amount| (d.value(1) + amount * sign).into()),
                )
            }
            "ADDXrx64" => d.set(0, d.value(1) + extended(d)),
            "SUBXrx64" => d.set(0, d.value(1) - extended(d)),
            "ADDVL_XXI" | "ADDSVL_XXI" => d.set(0, d.value(1) + d.value(2) * d.vector_bytes()),
            "ADDPL_XXI" | "ADDSPL_XXI" => {
                d.set(0, d.value(1) + d.value(2) * (d.vector_bytes() / 8))
            }
            "CNTD_XPiI" if d.imm(1) == ALL_ELEMENTS => d.set(
                0,
                Sum::constant((d.vector_bytes() / 8).wrapping_mul(d.imm(2))),
            ),
            "MOVZXi" if d.instr.imm(1).is_some() => {
                d.set(0, Sum::constant(d.imm(1) << (d.imm(2) & 63)))
            }
            "MOVKXi" if d.instr.imm(2).is_some() => {
                let shift = d.imm(3) & 63;
                let (keep, set) = (!(0xffff << shift), d.imm(2) << shift);
                d.set(
                    0,
                    Expr::Insert {
                        of: 1.into(),
                        keep,
                        set,
                    },
                );
            }
            // Swift tags the frame pointer that it saves in an asynchronous frame.
            "ORRXri" | "ORRXrs" if d.instr.frame_setup && is_frame_pointer_update(d) => {
                d.emit(Effect::Marks(d.reg(0), Mark::Tag))
            }
            "ORRXrs" if is_frame_pointer_update(d) && d.reg(2) == d.named("x16") && is_async(d) => {
                d.emit(Effect::Marks(d.reg(0), Mark::Tag))
            }
            "ANDXri" if d.instr.frame_destroy && is_frame_pointer_update(d) => {
                d.emit(Effect::Unmarks(d.reg(0), Mark::Tag))
            }
            "ANDXri" => d.set(0, Expr::BitsOf(1.into())),
            "ORRXrs" | "ORRWrs" if d.is_zero(1) && d.is_zero(3) => d.copy(0, 2),
            "ORRXrr" | "ORRWrr" if d.is_zero(1) => d.copy(0, 2),
            "ORRv16i8" | "ORRv8i8" | "ORR_ZZZ" if d.same(1, 2) => d.copy(0, 1),
            "MOVi64imm" | "FMOVDr" | "FMOVSr" | "FMOVXDr" | "FMOVDXr" => d.copy(0, 1),
            // Hardening masks values with x16, which is all ones unless the path is only speculated.
            "CSINVXr" if sets_taint(d) && d.is_zero(1) && d.is_zero(2) => {
                d.set(0, Sum::constant(-1))
            }
            "CSELXr" if sets_taint(d) && d.same(0, 1) && d.is_zero(2) => d.copy(0, 1),
            "ANDXrs" if d.is_zero(3) => d.set(0, Expr::Binary(Operator::And, 1.into(), 2.into())),
            "SUBSXrx64" if d.is_zero(0) && d.imm(3) & 7 == 0 => d.compare(1, 2),
            "Bcc" if matches!(d.imm(0), EQUAL | NOT_EQUAL) => d.branch(1, d.imm(0) == EQUAL),
            "RET" => d.emit(Effect::ReturnsTo(d.value(0))),
            "HOM_Prolog" | "HOM_Epilog" => {
                d.cannot_follow("stands for saves that are not expanded yet")
            }
            "STR_ZXI" | "LDR_ZXI" => scalable_access(d, d.vector_bytes()),
            "STR_PXI" | "LDR_PXI" => scalable_access(d, d.vector_bytes() / 8),
            "ST1B_2Z_IMM" | "LD1B_2Z_IMM" if d.instr.frame_setup || d.instr.frame_destroy => {
                let size = d.vector_bytes();
                d.transfer_all(
                    d.parts(0, &["zsub0", "zsub1"]),
                    d.value(2) + d.value(3) * (2 * size),
                    size,
                );
            }
            "STGPostIndex" | "ST2GPostIndex" | "STGPreIndex" | "ST2GPreIndex" => {
                d.set(0, d.value(2) + d.value(3) * 16)
            }
            name if ["PAC", "AUT", "XPAC", "PAUTH_", "RETA"]
                .iter()
                .any(|prefix| name.starts_with(prefix)) =>
            {
                authentication(d)
            }
            _ => access(d),
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    fn kind(&self, opcode: &str) -> Kind {
        match opcode {
            "EMITBKEY" | "EMITMTETAGGED" => Kind::Annotation,
            _ => Kind::Ordinary,
        }
    }

    fn zero_registers(&self) -> &'static [&'static str] {
        &["xzr", "wzr"]
    }

    fn zero_extends_into(&self, reg: PhysReg, target: &Target) -> Option<PhysReg> {
        let tables = &target.tables;
        if !tables.reg_name(reg).starts_with('w') {
            return None;
        }
        // The others around it are pairs and longer tuples.
        let is_whole = |wider: &PhysReg| {
            tables.sub_regs(*wider).len() <= 2 && !tables.reg_name(*wider).starts_with('w')
        };
        tables.super_regs(reg).iter().copied().find(is_whole)
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sube", "x8sub", "dsub0", "qsub0", "zsub0", "psub0"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        match function.has_feature("sme") {
            true => Vec::new(),
            false => function.lacking(&[("zpr", "sve")]),
        }
    }

    fn sizes_call_frames_early(&self) -> bool {
        true
    }
}

fn is_frame_pointer_update(d: &Decoder) -> bool {
    d.reg(0) == d.machine.frame_pointers[0] && d.same(0, 1)
}

fn is_async(d: &Decoder) -> bool {
    d.function
        .params
        .iter()
        .any(|param| param.attributes.has("swiftasync"))
}

fn sets_taint(d: &Decoder) -> bool {
    d.reg(0) == d.named("x16") && d.function.has_attribute("speculative_load_hardening")
}

/// Signing, authenticating and stripping leave the address that a return goes to.
fn authentication(d: &mut Decoder) {
    let (link, name) = (d.machine.link, d.name);
    let key = if name.starts_with("PAUTH_") {
        '?'
    } else if name.as_bytes().get(4) == Some(&b'B') {
        'B'
    } else {
        'A'
    };
    let writes_link = d.instr.defs().any(|def| def.reg == link);
    let is_in_frame_code = d.instr.frame_setup || d.instr.frame_destroy || name.contains("SP");
    match name {
        "XPACLRI" => d.keep(link),
        _ if name.starts_with("XPAC") && writes_link => d.copy(0, 1),
        _ if name.starts_with("RETA") => d.emit(Effect::Unmarks(link, Mark::Signature(key))),
        _ if !is_in_frame_code => {}
        // The return address goes through x17 where the modifier is not the stack pointer.
        _ if name.starts_with("AUT") && name.contains("1716") => {
            d.keep(d.named("x17"));
            d.emit(Effect::Unmarks(link, Mark::Signature(key)));
        }
        "PAUTH_PROLOGUE" => d.emit(Effect::Marks(link, Mark::Signature(key))),
        "PAUTH_EPILOGUE" => d.emit(Effect::Unmarks(link, Mark::Signature(key))),
        _ if !writes_link => {}
        _ if name.starts_with("PAC") => d.emit(Effect::Marks(link, Mark::Signature(key))),
        _ => d.emit(Effect::Unmarks(link, Mark::Signature(key))),
    }
}

fn scalable_access(d: &mut Decoder, size: i64) {
    d.transfer(0, d.value(1) + d.value(2) * size, size);
}

/// `LDRXui`, `STURQi`, `STPDpre` and the rest of their family, read from the name.
fn access(d: &mut Decoder) {
    let kinds = [
        ("LDR", 1),
        ("STR", 1),
        ("LDUR", 1),
        ("STUR", 1),
        ("LDP", 2),
        ("STP", 2),
    ];
    let split = |&(kind, count): &(&str, usize)| Some((count, d.name.strip_prefix(kind)?));
    let Some((count, rest)) = kinds.iter().find_map(split) else {
        return;
    };
    let (width, form) = rest.split_at(
        rest.find(|letter: char| letter.is_ascii_lowercase())
            .unwrap_or(0),
    );
    let (size, is_whole) = match width {
        "Q" => (16, true),
        "X" | "D" => (8, true),
        "W" | "S" => (4, true),
        "H" => (2, true),
        "B" => (1, true),
        "SW" => (4, false),
        "HH" | "SHW" | "SHX" => (2, false),
        "BB" | "SBW" | "SBX" => (1, false),
        _ => return,
    };
    let first = match form {
        "ui" | "i" => 0,
        "pre" | "post" => 1,
        _ => return,
    };
    let base = d.value(first + count);
    // The object writer keeps only the bits that the offset's field has.
    let offset = d.instr.imm(first + count + 1);
    let moved = match (offset, count, form) {
        (Some(offset), 2, _) => base + (offset << 57 >> 57) * size,
        (Some(offset), _, "ui") => base + (offset & 0xfff) * size,
        (Some(offset), ..) => base + (offset << 55 >> 55),
        (None, ..) => base + d.value(first + count + 1) * if form == "ui" { size } else { 1 },
    };
    let address = if form == "post" { base } else { moved };
    for (register, place) in (first..first + count).map(Location::from).zip(0..) {
        match is_whole {
            true => d.transfer(register, address + place * size, size),
            false => d.transfer_part(register, address + place * size, size),
        }
    }
    if first == 1 {
        d.set(0, moved);
    }
}
