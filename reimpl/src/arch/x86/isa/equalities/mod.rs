//! Which of x86's instructions do the same.

mod folding;
mod integer;
mod vector;
mod x87;

use std::borrow::Cow;

use super::{ADDRESS_OPERANDS, X86};
use crate::target::{Subtarget, Target};
use crate::verify::semantics::{Equalities, Lifter, Position, Rest, Term, after_one_of};
use folding::Form;

impl Equalities for X86 {
    fn lift(&self, m: &Lifter) -> Option<()> {
        if let Some(described) = x87::describe(m).or_else(|| stack_and_control(m)) {
            return Some(described);
        }
        let form = Form::of(m);
        let (name, mut inputs) = (&*form.name, form.inputs.clone());
        let known = integer::value(m, &form).or_else(|| vector::value(m, &form));
        let operation = integer::operation(m, name, &inputs)
            .or_else(|| vector::operation(m, name, &mut inputs))
            .unwrap_or_else(|| m.as_opcode(name, &inputs));
        match (form.stored, known) {
            (Some((address, bits)), _) => {
                let value = known.unwrap_or_else(|| m.result(&operation, 0, form.bits));
                m.store(address, m.resize(value, bits));
                m.define_rest(&operation);
            }
            (None, Some(value)) => {
                m.set(0, value);
                m.define_rest(&operation);
            }
            (None, None) => m.perform(operation),
        }
        if m.desc().is_call() && !m.desc().is_return() {
            x87::call(m);
        }
        Some(())
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        integer::canonical(opcode).unwrap_or_else(|| vector::canonical(opcode))
    }

    fn commuting(&self, opcode: &str) -> u8 {
        integer::commuting(opcode) | vector::commuting(opcode)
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

    /// Intel SDM vol. 1, 3.4.1.1 and 14.1.2. APX's three-operand forms zero the rest at every width.
    fn rest(&self, whole: &str, bits: u32, opcode: &str) -> Rest {
        match whole.starts_with("zmm") {
            true if opcode.starts_with('V') || opcode.starts_with("AVX") || opcode == "COPY" => {
                Rest::Zeroed
            }
            true if matches!(opcode, "SUBREG_TO_REG" | "INSERT_SUBREG" | "KILL" | "PHI") => {
                Rest::Zeroed
            }
            true => Rest::Undefined,
            false if bits == 32 || opcode.ends_with("_ND") || opcode.starts_with("SETZU") => {
                Rest::Zeroed
            }
            false => Rest::Kept,
        }
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["mxcsr", "fpcw"]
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
            ADDRESS_OPERANDS => folding::address(m, first, m.word()),
            _ => m.sum_of(first..first + count),
        }
    }

    fn name_on_entry<'n>(&self, register: &'n str) -> &'n str {
        if register == "st0" { "fp0" } else { register }
    }

    fn stack_alignment(&self, target: &Target) -> i64 {
        if target.triple.is_windows() && !target.triple.is_64_bit() {
            4
        } else {
            16
        }
    }

    /// The start's third operand is what the pushes of the arguments move.
    fn call_frame(&self, m: &Lifter, starts: bool) -> i64 {
        m.call_frame_less(Some(if starts { 2 } else { 1 }))
    }

    fn other_passes(&self) -> &'static [&'static str] {
        &[
            "break-false-deps",
            "x86-compress-evex",
            "x86-evex-to-vex-compress",
            "x86-fixup-leas",
            "x86-fixup-LEAs",
        ]
    }

    fn late_passes(&self, subtarget: &Subtarget, opcodes: &[&str]) -> Vec<&'static str> {
        // The first writes only part of a register, or reads one for nothing.
        let partial = "CVT SQRTS RCPS RSQRTS ROUNDS POPCNT LZCNT TZCNT MOVH MOVL PACK PUNPCK UNPCK SHUFPD MMX_ V";
        let mut passes = Vec::new();
        if opcodes
            .iter()
            .any(|opcode| after_one_of(partial, opcode).is_some() && !opcode.starts_with("V_"))
        {
            passes.push("break-false-deps");
        }
        if ["avx512f", "egpr", "ndd"]
            .iter()
            .any(|feature| subtarget.has_feature(feature))
        {
            passes.extend(["x86-compress-evex", "x86-evex-to-vex-compress"]);
        }
        passes
    }
}

/// Conditions come in pairs of opposites.
fn condition(m: &Lifter, code: i64) -> (Term, bool) {
    (
        m.apply("condition", &[m.immediate(code / 2), m.named("eflags")], 1),
        code % 2 == 0,
    )
}

fn stack_and_control(m: &Lifter) -> Option<()> {
    let (word, pointer) = (m.word(), if m.word() == 64 { "rsp" } else { "esp" });
    let moved = |words: i64| m.offset(m.named(pointer), words * i64::from(word / 8));
    match m.name {
        "JCC_1" => {
            let (test, truth) = condition(m, m.imm(1)?);
            m.only_if(test, truth);
        }
        "TCRETURNdicc" | "TCRETURNdi64cc" => {
            let (test, truth) = condition(m, m.imm(2)?);
            m.perform(m.as_opcode(m.name.strip_suffix("cc")?, &m.inputs(0..2)));
            m.only_if(test, truth);
        }
        "TAILJMPd_CC" | "TAILJMPd64_CC" => {
            let (test, truth) = condition(m, m.imm(1)?);
            m.perform(m.as_opcode(m.name.strip_suffix("_CC")?, &m.inputs(0..1)));
            m.only_if(test, truth);
        }
        // Windows mixes the canary with the frame's address, which the expansion reads as `undef`.
        "XOR32_FP" | "XOR64_FP" => mix_with_frame(m),
        "XOR32rr" | "XOR64rr"
            if m.flags(2).undef
                && matches!(m.bank(2), "rsp" | "rbp")
                && !m.same(1, 2)
                && !m.flags(2).renamable =>
        {
            mix_with_frame(m)
        }
        "LEA64r" | "LEA32r" | "LEA64_32r" => m.set(0, folding::address(m, 1, m.width(0))),
        "POP32r" | "POP64r" => {
            m.set(0, m.load(moved(0), word));
            m.set_named(pointer, moved(1));
        }
        "VZEROUPPER" => {
            for reg in &m.desc().implicit_defs {
                m.set_register(*reg, m.zero_extend(m.resize(m.register(*reg), 128), 256));
            }
        }
        "MOVPC32r" => m.set(0, m.apply("the PIC base", &[], 32)),
        name => {
            let value = match after_one_of("PUSH32 PUSH64 PUSHi32", name)? {
                "rmm" => m.load(folding::address(m, 0, word), word),
                "" | "r" | "i" | "i8" | "i32" => m.low(0, word),
                _ => return None,
            };
            // A push of nothing in particular only makes room.
            if !m.flags(0).undef {
                m.store(moved(-1), value);
            }
            m.set_named(pointer, moved(-1));
        }
    }
    Some(())
}

fn mix_with_frame(m: &Lifter) {
    m.define_rest(&m.pure("xor with the frame's address", &[m.get(1)]));
}

/// An opcode's upper-case mnemonic, and the rest, which tells its operands.
fn split(opcode: &str) -> (&str, &str) {
    opcode.split_at(
        opcode
            .find(|letter: char| letter.is_ascii_lowercase())
            .unwrap_or(opcode.len()),
    )
}
