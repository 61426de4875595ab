//! Which of the instructions of ARM, Thumb-1 and Thumb-2 do the same.

use std::borrow::Cow;

use super::{ALWAYS, Arm};
use crate::target::Target;
use crate::verify::effect::Isa;
use crate::verify::semantics::{Equalities, Lifter, Position, Rest, Term, is_one_of};

impl Equalities for Arm {
    fn lift(&self, m: &Lifter) -> Option<()> {
        match m.name {
            "Bcc" | "tBcc" | "t2Bcc" => {
                let (test, truth) = condition(m, 1)?;
                m.only_if(test, truth);
            }
            "MOVCCr" | "t2MOVCCr" | "VMOVScc" | "VMOVDcc" => {
                m.set(0, m.choose_if(condition(m, 3)?, m.get(2), m.get(1)))
            }
            _ if self.predicate(m.instr, m.tables).is_some() => return None,
            // It checks the return address, which is no value of the program.
            "t2AUT" => {}
            "tADDframe" => m.set(0, m.sum_of(1..3)),
            "tLDRpci" | "t2LDRpci" | "LDRcp" => m.set(
                0,
                m.constant(m.pool_constant(1)?.strip_prefix("i32 ")?.parse().ok()?, 32),
            ),
            "MEMCPY" => copy_words(m)?,
            "MVE_VORR" if m.imm(3)? != 0 => m.perform(m.operation()),
            _ => return access(m),
        }
        Some(())
    }

    /// A load that extends does so in the same way whichever way its offset is encoded.
    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        let short = opcode
            .strip_suffix("i8")
            .filter(|stem| stem.starts_with("t2LDR"));
        short.map_or(opcode.into(), |stem| format!("{stem}i12").into())
    }

    fn commuting(&self, opcode: &str) -> u8 {
        let names = "tAND tORR tEOR tMUL tADC tADDrr tADDhirr ANDrr ORRrr EORrr ADDrr MUL t2ANDrr t2ORRrr t2EORrr t2ADDrr t2MUL";
        if is_one_of(names, opcode) { 0b11 } else { 0 }
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("ssub_0", Position::From(0)),
            ("ssub_1", Position::From(32)),
        ]
    }

    fn rest(&self, _: &str, _: u32, _: &str) -> Rest {
        Rest::Kept
    }

    /// Without double precision, a d register is copied as two s registers.
    fn copies_in_pieces(&self) -> bool {
        true
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpscr_rm"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["pc", "fpscr", "fpscr_rm"]
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["itstate"]
    }

    fn other_passes(&self) -> &'static [&'static str] {
        &["arm-ldst-opt", "break-false-deps"]
    }

    fn stack_alignment(&self, target: &Target) -> i64 {
        if target.triple.is_darwin() && !target.triple.arch_name().ends_with('k') {
            4
        } else {
            8
        }
    }
}

/// Of the code in this operand and the flags in the next. Conditions come in pairs of opposites.
fn condition(m: &Lifter, index: usize) -> Option<(Term, bool)> {
    let code = m.imm(index).filter(|&code| code != ALWAYS)?;
    Some((
        m.apply("condition", &[m.immediate(code / 2), m.get(index + 1)], 1),
        code % 2 == 0,
    ))
}

/// `MEMCPY` becomes a load and a store of several registers, which advance both pointers.
fn copy_words(m: &Lifter) -> Option<()> {
    let count = m.imm(4).filter(|count| (0..=16).contains(count))?;
    for offset in (0..count).map(|word| 4 * word) {
        m.store(
            m.offset(m.get(2), offset),
            m.load(m.offset(m.get(3), offset), 32),
        );
    }
    for pointer in 0..2 {
        m.set(pointer, m.offset(m.get(pointer + 2), 4 * count));
    }
    (5..m.explicit_count()).for_each(|scratch| m.set(scratch, m.undefined(32)));
    Some(())
}

/// The accesses that can name a stack object, beyond those whose effects say all.
fn access(m: &Lifter) -> Option<()> {
    // An offset whose ninth bit says to subtract the eight below it.
    let signed = |index: usize, scale: i64| {
        let bits = m.imm(index)?;
        Some(m.offset(
            m.get(1),
            (bits & 0xff) * if bits >> 8 & 1 == 1 { -scale } else { scale },
        ))
    };
    let extending = |address, bits| m.set(0, m.apply(m.name, &[m.load(address, bits)], 32));
    match m.name {
        "LDRSH" if m.is_absent(2) => extending(signed(3, 1)?, 16),
        "LDRSB" if m.is_absent(2) => extending(signed(3, 1)?, 8),
        "t2LDRSHi12" | "t2LDRSHi8" => extending(m.sum_of(1..3), 16),
        "t2LDRSBi12" | "t2LDRSBi8" => extending(m.sum_of(1..3), 8),
        "LOADDUAL" | "STOREDUAL" if m.is_absent(2) => m.transfer_members(0, signed(3, 1)?, 4),
        "tLDRr" | "tSTRr" => m.transfer(0, m.sum_of(1..3), 32),
        "VLDRH" | "VSTRH" => m.transfer(0, signed(2, 2)?, 16),
        "VLDR_P0_off" | "VSTR_P0_off" => m.transfer(0, m.sum_of(1..3), 32),
        "VLDMQIA" | "VSTMQIA" | "VLD1q64" | "VLD1d64TPseudo" | "VLD1d64QPseudo" | "MQQPRLoad"
        | "MQQPRStore" | "MQQQQPRLoad" | "MQQQQPRStore" => m.transfer_members(0, m.get(1), 8),
        "VST1q64" | "VST1d64TPseudo" | "VST1d64QPseudo" => m.transfer_members(2, m.get(0), 8),
        "MVE_VLDRWU32" | "MVE_VSTRWU32" if m.imm(3)? == 0 => {
            m.transfer_members(0, m.sum_of(1..3), 8)
        }
        _ => return None,
    }
    Some(())
}
