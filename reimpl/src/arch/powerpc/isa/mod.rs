//! What PowerPC's moves, additions, loads and stores do.

mod bits;
mod conditions;
mod control;
mod facts;
mod frame;
mod integer;
mod memory;
mod vector;

use super::PowerPc;
use crate::reg::PhysReg;
use crate::verify::effect::{
    Bits, Decoder, Effect, Expr, Hash, HashPlace, Inputs, Isa, Kind, Signature, Sum,
};

impl Isa for PowerPc {
    fn decode(&self, d: &mut Decoder) {
        let link = d.machine.link;
        // Only SPE's own instructions reach the upper half of a general register.
        if d.function.has_feature("spe") {
            d.emit(Effect::KeepsUpperBits);
        }
        match d.name {
            "MFLR" | "MFLR8" => d.set(0, Sum::of(link)),
            "MTLR" | "MTLR8" => d.set(link, d.value(0)),
            "MTCTR" | "MTCTR8" => d.set(counter(d), d.value(0)),
            "BDNZ" | "BDNZ8" => d.emit(Effect::CountsDown(counter(d))),
            "OR" | "OR8" | "VOR" | "XXLOR" | "XXLORf" | "EVOR" if d.same(1, 2) => d.copy(0, 1),
            "FMR" | "MTVSRD" | "MFVSRD" | "MCRF" | "LI" | "LI8" => d.copy(0, 1),
            "MTVSRDD"
                if d.instr.frame_setup
                    || d.machine
                        .target
                        .options
                        .is_on("ppc-enable-pe-vector-spills") =>
            {
                d.cannot_follow("keeps two registers in one vector")
            }
            "LIS" | "LIS8" if d.instr.imm(1).is_some() => {
                d.set(0, Sum::constant(i64::from(d.imm(1) as i16) << 16))
            }
            "ORI" | "ORI8" if d.instr.imm(2).is_some() => {
                let set = d.imm(2) & 0xffff;
                d.set(
                    0,
                    Expr::Insert {
                        of: 1.into(),
                        keep: -1,
                        set,
                    },
                )
            }
            "ADDI" | "ADDI8" | "ADD4" | "ADD8" | "ADDIC" | "ADDIC8" => {
                d.set(0, d.value(1) + d.value(2))
            }
            "ADDIS" | "ADDIS8" if d.instr.imm(2).is_some() => {
                d.set(0, d.value(1) + (d.imm(2) << 16))
            }
            "SUBF" | "SUBF8" | "SUBFC" | "SUBFC8" | "SUBFIC" | "SUBFIC8" => {
                d.set(0, d.value(2) - d.value(1))
            }
            "MFCR" | "MFCR8" => d.set(0, Expr::Packed(u8::MAX)),
            "MFOCRF" | "MFOCRF8" => d.set(0, Expr::Packed(field_bit(d, 1))),
            "RLWINM" | "RLWINM8" if (d.imm(3), d.imm(4)) == (0, 31) => {
                d.set(0, Expr::RotatedWord(1.into(), d.imm(2) as u8))
            }
            // However ill-aligned the stack is, it is made of words.
            "RLWINM"
                if d.reg(1) == d.machine.stack_pointer
                    && [2, 3, 4].map(|index| d.imm(index)) == [0, 30, 31] =>
            {
                d.set(0, Sum::constant(0))
            }
            "RLWINM" | "RLWINM8" | "RLDICL" | "RLDICR" => d.set(0, Expr::BitsOf(1.into())),
            "MTOCRF" | "MTOCRF8" | "MTCRF" | "MTCRF8" => {
                let chosen = d
                    .instr
                    .imm(0)
                    .map_or_else(|| field_bit(d, 0), |mask| mask as u8);
                for (bit, field) in d.machine.fields().filter(|field| field.0 & chosen != 0) {
                    d.set(field, Expr::Field(1.into(), bit));
                }
            }
            "STDU" | "STWU" | "STDUX" | "STWUX" => {
                let address = d.value(2) + d.value(3);
                d.store(1, address, if d.name.starts_with("STD") { 8 } else { 4 });
                d.set(0, address);
            }
            name if name.starts_with("HASH") => {
                let hash = Hash {
                    of: 0.into(),
                    modifier: 2.into(),
                    place: HashPlace::Memory(d.value(2) + d.value(1)),
                };
                d.emit(if name.starts_with("HASHST") {
                    Effect::Hashes(hash)
                } else {
                    Effect::ChecksHash(hash)
                })
            }
            // An indirect call, and then the reload of the TOC pointer.
            "BCTRL8_LDinto_toc" | "BCTRL8_LDinto_toc_RM" => {
                d.load(d.named("x2"), d.value(1) + d.value(0), 8)
            }
            _ if d.desc().may_load() || d.desc().may_store() => access(d),
            _ => {}
        }
        // Some LLVMs have two names for the link register that do not overlap.
        let half = d.named("lr");
        if half != link && !d.name.starts_with("MTLR") && d.instr.defs().any(|def| def.reg == half)
        {
            d.set(link, Expr::Opaque);
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    /// LLVM keeps the pseudo-instruction of a tail call, with the mask and the arguments, after the jump.
    fn kind(&self, opcode: &str) -> Kind {
        if opcode.starts_with("TAILB") {
            Kind::Annotation
        } else {
            Kind::Ordinary
        }
    }

    /// Where r0 would stand for zero, LLVM writes these.
    fn zero_registers(&self) -> &'static [&'static str] {
        &["zero", "zero8"]
    }

    fn fields(&self) -> &'static [&'static str] {
        &["cr0", "cr1", "cr2", "cr3", "cr4", "cr5", "cr6", "cr7"]
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sub_gp8", "sub_vsx", "sub_pair", "sub_fp"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        let mut classes = function.lacking(&[("vslrc", "vsx"), ("sperc", "spe")]);
        classes.extend((!function.target.triple.is_64_bit()).then_some("g8rc"));
        classes
    }
}

fn counter(d: &Decoder) -> PhysReg {
    d.named(if d.name.ends_with('8') { "ctr8" } else { "ctr" })
}

/// The bit in the mask of `mtcrf` for the field in an operand.
fn field_bit(d: &Decoder, index: usize) -> u8 {
    let field = d.machine.fields().find(|field| field.1 == d.reg(index));
    field.map_or(0, |(bit, _)| bit)
}

fn access(d: &mut Decoder) {
    // A displacement and a base, or two registers: either way their sum, with the base first.
    let address = match d
        .instr
        .operands
        .get(1)
        .and_then(|operand| operand.reg_flags())
    {
        Some(_) => d.value(1) + d.value(2),
        None => d.value(2) + d.value(1),
    };
    let (size, is_whole) = match d.name {
        "LWZ" | "STW" | "LWZX" | "STWX" => (4, true),
        "LD" | "STD" | "LDX" | "STDX" | "PLD" | "PSTD" | "LFD" | "STFD" | "LFDX" | "STFDX"
        | "PLFD" | "PSTFD" | "LXSD" | "STXSD" | "LXSDX" | "STXSDX" | "DFLOADf64" | "DFSTOREf64"
        | "EVLDD" | "EVSTDD" | "EVLDDX" | "EVSTDDX" => (8, true),
        "LVX" | "STVX" | "LXV" | "STXV" | "LXVX" | "STXVX" | "PLXV" | "PSTXV" | "LXVD2X"
        | "STXVD2X" | "LXVW4X" | "STXVW4X" => (16, true),
        "LXVP" | "STXVP" | "LXVPX" | "STXVPX" | "PLXVP" | "PSTXVP" => {
            let mut halves = d.parts(0, &["sub_vsx0", "sub_vsx1"]);
            if d.machine.target.triple.is_little_endian() {
                halves.reverse();
            }
            return d.transfer_all(halves, address, 16);
        }
        "LWZ8" | "STW8" | "LWZX8" | "STWX8" | "LWA" | "LFS" | "STFS" => (4, false),
        "LHZ" | "LHZ8" | "LHA" | "LHA8" | "STH" | "STH8" => (2, false),
        "LBZ" | "LBZ8" | "STB" | "STB8" => (1, false),
        _ => return,
    };
    match is_whole {
        true => d.transfer(0, address, size),
        false => d.transfer_part(0, address, size),
    }
}
