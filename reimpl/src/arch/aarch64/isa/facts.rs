//! What AArch64's registers are, and where each family of instructions is described.

use std::borrow::Cow;

use crate::verify::semantics::{
    Isa, Kind, Lifter, Position, Rest, Signature, Term, after_one_of, first_of_group,
};

use super::{AArch64, atomic, control, frame, integer, memory, predicated, scalable, tags, vector};
use crate::arch::aarch64::quirks::Quirks;
use crate::mir::Instr;
use crate::target::{Tables, Target};

impl Isa for AArch64 {
    fn protects(&self, opcode: &str, instr: &Instr) -> bool {
        // The kinds of `bti` are hints.
        opcode.starts_with("PAC")
            || opcode == "HINT" && matches!(instr.imm(0), Some(32 | 34 | 36 | 38))
    }

    fn is_fence(&self, opcode: &str, instr: &Instr) -> bool {
        // The hint is `csdb`.
        matches!(opcode, "DSB" | "ISB" | "SB") || opcode == "HINT" && instr.imm(0) == Some(20)
    }

    fn type_check_scratch(&self) -> (&'static [&'static str], usize) {
        (&["x16", "x17", "x9"], 2)
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        first_of_group(
            &[
                "BLR BLRNoIP",
                "AESMCrr AESMCrrTied",
                "AESIMCrr AESIMCrrTied",
            ],
            opcode,
        )
        .into()
    }

    fn members(&self, call: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
        control::unmarked_calls(call, tables)
    }

    /// Unlike other stores that move their base, this one may store that too.
    fn encodes_anyway(&self, instr: &Instr, operand: usize, tables: &Tables) -> bool {
        tables.opcode_name(instr.opcode).starts_with("STGPp")
            && instr.reg(operand) == instr.reg(0)
            && instr.reg(0) != tables.reg("sp")
    }

    fn commuting(&self, opcode: &str) -> u8 {
        if matches!(opcode, "AESErr" | "AESDrr") {
            0b11
        } else {
            0
        }
    }

    fn block_address_length(&self, writers: &[&Instr], tables: &Tables) -> Option<usize> {
        let [add, page, ..] = writers else {
            return None;
        };
        let is_pair = [page, add].map(|it| tables.opcode_name(it.opcode)) == ["ADRP", "ADDXri"];
        (is_pair && add.reg(1) == page.reg(0) && add.imm(3) == Some(0)).then_some(2)
    }

    fn awaits_expansion(&self, opcode: &str) -> bool {
        opcode == "RET_ReallyLR"
    }

    fn is_non_temporal(&self, opcode: &str) -> bool {
        opcode.starts_with("LDNP") || opcode.starts_with("STNP")
    }

    fn traps(&self) -> &'static [&'static str] {
        &["BRK"]
    }

    fn mixes_canary_with_frame(&self, target: &Target) -> bool {
        target.triple.is_windows() && Quirks::of(target).canary_is_mixed_with_frame
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        frame::note_tag(m);
        frame::test_of_signature(m)
            .or_else(|| memory::lift(m))
            .or_else(|| integer::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| atomic::lift(m))
            .or_else(|| frame::lift(m))
            .or_else(|| tags::lift(m))
            .or_else(|| vector::lift(m))
            .or_else(|| scalable::lift(m))
            .or_else(|| predicated::lift(m))
    }

    fn is_plain_call(&self, opcode: &str) -> bool {
        matches!(opcode, "BL" | "BLR" | "BLRNoIP")
    }

    fn far_address(&self, m: &Lifter, block: &str) -> Option<Term> {
        let part = |flags| m.apply(flags, &[m.symbol(block)], 64);
        Some(m.add(part("aarch64-page"), part("aarch64-pageoff, aarch64-nc")))
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        const LOW: Position = Position::From(0);
        &[
            ("sub_32", LOW),
            ("bsub", LOW),
            ("hsub", LOW),
            ("ssub", LOW),
            ("dsub", LOW),
            ("zsub", LOW),
            ("psub", LOW),
        ]
    }

    /// A scalable vector has bits beyond its q register, at any length but the shortest.
    fn register_bits(&self, register: &str) -> Option<u32> {
        match register.strip_prefix('z') {
            Some(number) if number.parse::<u8>().is_ok() => Some(256),
            _ => (register == "nzcv").then_some(32),
        }
    }

    /// Arm ARM B1.2: a write to a narrower view of any register zeroes the rest.
    fn rest(&self, _: &str, _: u32, _: &str) -> Rest {
        Rest::Zeroed
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpcr"]
    }

    fn is_float_arithmetic(&self, opcode: &str) -> bool {
        after_one_of("F SCVTF UCVTF BFCVT", opcode).is_some()
            && after_one_of("FMOV FCSEL FABS FNEG FDUP FCPY", opcode).is_none()
    }

    fn is_completed_later(&self, opcode: &str) -> bool {
        after_one_of("TAGP IRGstack", opcode).is_some()
            || opcode.contains("_ZPZ") && opcode.contains("_ZERO")
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["fpcr"]
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["vg"]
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
