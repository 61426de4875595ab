//! What x86's instructions mean, and how its registers are laid out.

use super::{
    ADDRESS_OPERANDS, X86, control, encoding, folding, frame, integer, memory, spellings, x87,
};
use crate::mir::Instr;
use crate::reg::{PhysReg, RegSet};
use crate::target::{Tables, Target};
use crate::verify::semantics::{Isa, Lifter, Position, Rest, Signature, Term, after_one_of};
use std::borrow::Cow;

impl Isa for X86 {
    fn protects(&self, opcode: &str, _instr: &Instr) -> bool {
        opcode.starts_with("ENDBR")
    }

    fn is_fence(&self, opcode: &str, _instr: &Instr) -> bool {
        matches!(opcode, "LFENCE" | "WAIT")
    }

    fn type_check_scratch(&self) -> (&'static [&'static str], usize) {
        (&["r10", "r11"], 1)
    }

    /// A prefix gives an address 32 bits. x32 has those, and Atom gets one where a move becomes a `lea`.
    fn encodes_anyway(&self, instr: &Instr, operand: usize, tables: &Tables) -> bool {
        let narrow = tables.class_named("gr32").zip(instr.reg(operand));
        let is_address = |index: usize| {
            tables
                .desc(instr.opcode)
                .operands
                .get(index)
                .is_some_and(|it| it.is_memory)
        };
        let is_base = tables.opcode_name(instr.opcode) == "LEA32r" && operand == 1
            || is_address(operand) && is_address(operand + ADDRESS_OPERANDS - 1);
        is_base
            && instr.reg(operand + 2).is_none()
            && narrow.is_some_and(|(class, reg)| class.members.contains(reg))
    }

    fn members(&self, call: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
        control::unmarked_calls(call, tables)
    }

    fn block_address_length(&self, writers: &[&Instr], tables: &Tables) -> Option<usize> {
        let last = writers.first()?;
        (tables.opcode_name(last.opcode) == "LEA64r" && last.reg(1) == tables.reg("rip"))
            .then_some(1)
    }

    fn traps(&self) -> &'static [&'static str] {
        &["TRAP"]
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        frame::note_tag(m);
        let described = (frame::lift(m).or_else(|| integer::lift(m)))
            .or_else(|| control::lift(m))
            .or_else(|| x87::lift(m));
        if described.is_none() {
            folding::lift(m);
            if m.desc().is_call() && !m.desc().is_return() {
                x87::call(m);
            }
        }
        Some(())
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        spellings::canonical(opcode.trim_end_matches("_EVEX").trim_end_matches("_ND"))
    }

    fn is_plain_call(&self, opcode: &str) -> bool {
        opcode.starts_with("CALL") && !opcode.contains('_')
    }

    fn is_non_temporal(&self, opcode: &str) -> bool {
        opcode.contains("MOVNT")
    }

    fn commuting(&self, opcode: &str) -> u8 {
        spellings::commuting(opcode)
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_8bit", Position::From(0)),
            ("sub_8bit_hi", Position::From(8)),
            ("sub_16bit", Position::From(0)),
            ("sub_32bit", Position::From(0)),
            ("sub_xmm", Position::From(0)),
            ("sub_ymm", Position::From(0)),
        ]
    }

    fn register_bits(&self, register: &str) -> Option<u32> {
        matches!(register, "eip").then_some(32)
    }

    fn fills_register(&self, class: &str) -> bool {
        class.starts_with("rfp")
    }

    /// Intel SDM vol. 1, 3.4.1.1 and 14.1.2.
    fn rest(&self, whole: &str, bits: u32, opcode: &str) -> Rest {
        match whole.starts_with("zmm") {
            // Without AVX-512VL, such a load becomes a broadcast.
            true if opcode.ends_with("_NOVLX") => Rest::Undefined,
            true if opcode.starts_with('V') || opcode.starts_with("AVX") => Rest::Zeroed,
            true if matches!(
                opcode,
                "COPY" | "SUBREG_TO_REG" | "INSERT_SUBREG" | "KILL" | "PHI"
            ) =>
            {
                Rest::Zeroed
            }
            // These may come in either encoding.
            true if opcode.starts_with("Fs") || opcode.starts_with("INLINEASM") => Rest::Undefined,
            true => Rest::Kept,
            false if bits == 32 || opcode.contains("ZU") => Rest::Zeroed,
            // APX's three-operand forms zero the rest, but LLVM may encode them as the old ones.
            false if opcode.contains("_ND") => Rest::Undefined,
            false => Rest::Kept,
        }
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["mxcsr", "fpcw"]
    }

    fn is_completed_later(&self, opcode: &str) -> bool {
        opcode.contains("TILE")
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["rip", "fs", "gs", "ds", "es", "ss", "cs", "mxcsr", "fpcw"]
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["ssp"]
    }

    fn is_plain_operand(&self, register: &str) -> bool {
        after_one_of("fp st", register).is_none_or(|number| number.parse::<u8>().is_err())
    }

    fn address(&self, m: &Lifter, first: usize, count: usize) -> Term {
        match count {
            ADDRESS_OPERANDS => memory::address(m, first),
            _ => m.sum_of(first..first + count),
        }
    }

    fn name_on_entry<'n>(&self, register: &'n str) -> &'n str {
        if register == "st0" { "fp0" } else { register }
    }

    /// The start's third operand is what the pushes of the arguments move.
    fn call_frame(&self, m: &Lifter, starts: bool) -> i64 {
        m.call_frame_less(Some(if starts { 2 } else { 1 }))
    }

    fn is_aligned_form(&self, opcode: &str) -> Option<bool> {
        let is_any = |stems: [&str; 2]| stems.iter().any(|stem| opcode.contains(stem));
        match is_any(["MOVAP", "MOVDQA"]) {
            true => Some(true),
            false => is_any(["MOVUP", "MOVDQU"]).then_some(false),
        }
    }

    fn unusable_registers(&self, function: &Signature) -> RegSet {
        encoding::unusable_registers(function)
    }

    fn extension(&self, instr: &Instr, tables: &Tables) -> Option<&'static str> {
        encoding::extension(instr, tables)
    }

    fn register_clash(&self, instr: &Instr, tables: &Tables) -> Option<[PhysReg; 2]> {
        encoding::rex_clash(instr, tables)
    }

    fn share_hardware(&self, one: PhysReg, other: PhysReg, tables: &Tables) -> bool {
        encoding::share_a_word(one, other, tables)
    }

    /// x86-64 never allocates ah and its like, so a result in al takes all of rax.
    fn takes_whole_register(&self, _: PhysReg, target: &Target) -> bool {
        target.triple.is_64_bit()
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sub_mask_", "sub_t"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        let mut classes = function.lacking(&[("vr256x", "avx"), ("vr512", "avx512f")]);
        classes.extend((!function.target.triple.is_64_bit()).then_some("gr64"));
        classes
    }

    /// Memory holds the symbol's own address only in the linker's tables.
    fn calls_through_variable(&self, call: &Instr, tables: &Tables) -> bool {
        let flags = call.symbol().map_or("", |symbol| &symbol.target_flags);
        tables.desc(call.opcode).may_load()
            && !flags.contains("got")
            && !flags.contains("dllimport")
    }
}
