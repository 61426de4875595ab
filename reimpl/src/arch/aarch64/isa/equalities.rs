//! Which of AArch64's instructions do the same.

use std::borrow::Cow;

use super::AArch64;
use crate::arch::aarch64::quirks::Quirks;
use crate::target::Target;
use crate::verify::semantics::{Equalities, Lifter, Position, Rest, Term, after_one_of, is_one_of};

/// The place of Z among the four flags.
const ZERO_FLAG: u32 = 2;

impl Equalities for AArch64 {
    fn mixes_canary_with_frame(&self, target: &Target) -> bool {
        target.triple.is_windows() && Quirks::of(target).canary_is_mixed_with_frame
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        let constant = |value: i64| m.set(0, m.constant(value, m.width(0)));
        match m.name {
            "Bcc" => match m.imm(0)? {
                // Conditions come in pairs of opposites, and the first pair reads only Z.
                code @ (0 | 1) => m.only_if(m.slice(m.named("nzcv"), ZERO_FLAG, 1), code == 0),
                code @ 2..14 => m.only_if(
                    m.apply("condition", &[m.immediate(code / 2), m.named("nzcv")], 1),
                    code % 2 == 0,
                ),
                _ => return None,
            },
            "CBZW" | "CBZX" | "CBNZW" | "CBNZX" => m.only_if(
                m.equal(m.get(0), m.constant(0, 64)),
                m.name.starts_with("CBZ"),
            ),
            "TBZW" | "TBZX" | "TBNZW" | "TBNZX" => m.only_if(
                m.slice(m.get(0), m.imm(1)? as u32 & 63, 1),
                m.name.starts_with("TBNZ"),
            ),
            "SUBSWri" | "SUBSXri" | "ADDSWri" | "ADDSXri" => compare_with_constant(m)?,
            name if after_one_of("SUBS ADDS ANDS BICS ADCS SBCS", name)
                .is_some_and(|rest| rest.starts_with(['W', 'X'])) =>
            {
                let (operation, bits) = (m.operation(), m.width(0));
                let value = m.result(&operation, 0, bits);
                m.set(0, value);
                m.set_named(
                    "nzcv",
                    m.insert(
                        m.result(&operation, 1, 4),
                        ZERO_FLAG,
                        m.equal(value, m.constant(0, bits)),
                    ),
                );
            }
            // They only become directives of the unwind table.
            "VGSavePseudo" | "VGRestorePseudo" => {}
            name if name.starts_with("COALESCER_BARRIER") => m.copy(0, 1),
            "MOVi32imm" => constant(m.imm(1)?),
            "MOVZWi" => constant(m.imm(1)? << (m.imm(2)? & 63)),
            "MOVNWi" | "MOVNXi" => constant(!(m.imm(1)? << (m.imm(2)? & 63))),
            "FMOVH0" | "FMOVS0" | "FMOVD0" => constant(0),
            "MOVID" | "MOVIv2d_ns" if m.imm(1)? == 0 => constant(0),
            "ADDWri" if m.imm(2)? == 0 => m.set(0, m.get(1)),
            "ANDWrr" | "ANDXrr" if m.bank(1) == "xzr" && m.same(1, 2) => constant(0),
            "FMOVWSr" | "FMOVSWr" | "FMOVHr" => m.set(0, m.get(1)),
            "ORR_PPzPP" if m.same(1, 2) && m.same(2, 3) => m.set(0, m.get(1)),
            // For `frame` these only move or mask a pointer, which is less than they do.
            name if after_one_of("XPAC CSINV CSEL", name).is_some() => m.perform(m.operation()),
            _ => return access(m),
        }
        Some(())
    }

    /// A load that extends does so in the same way whichever way its address is encoded.
    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        let scaled = opcode
            .strip_prefix("LDR")
            .and_then(|rest| rest.strip_suffix("ui"));
        let unscaled = || opcode.strip_prefix("LDUR")?.strip_suffix('i');
        scaled
            .or_else(unscaled)
            .map_or(opcode.into(), |kind| format!("LDR{kind}").into())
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
            _ => (register == "nzcv").then_some(4),
        }
    }

    /// Arm ARM B1.2: a write to a narrower view of any register zeroes the rest.
    fn rest(&self, _: &str, _: u32, _: &str) -> Rest {
        Rest::Zeroed
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpcr"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["fpcr"]
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["vg"]
    }
}

/// `aarch64-copyelim` deletes a move of the constant that a register was just found to equal.
fn compare_with_constant(m: &Lifter) -> Option<()> {
    let amount = m.imm(2)? << (m.imm(3)? & 63);
    let tested = if m.name.starts_with("SUB") {
        amount
    } else {
        amount.wrapping_neg()
    };
    let flags = m.result(&m.operation(), 1, 4);
    m.set(0, m.offset(m.get(1), tested.wrapping_neg()));
    m.set_named(
        "nzcv",
        m.insert(flags, ZERO_FLAG, m.equal(m.get(1), m.constant(tested, 64))),
    );
    Some(())
}

/// The accesses that can name a stack object, beyond those whose effects say all.
fn access(m: &Lifter) -> Option<()> {
    let scaled = |base: usize, scale: i64| -> Option<Term> {
        Some(m.offset(m.get(base), m.imm(base + 1)?.wrapping_mul(scale)))
    };
    let with_address = |name: &str, address: Term| {
        let mut inputs = m.inputs(0..m.explicit_count().saturating_sub(2));
        inputs.push(address);
        m.perform(m.as_opcode(name, &inputs));
    };
    let vector = m.vector_bytes();
    let tuple =
        after_one_of("LD1 ST1", m.name).and_then(|rest| after_one_of("Two Three Four", rest));
    match m.name {
        _ if tuple == Some("v1d") => m.transfer_members(0, m.get(1), 8),
        // A spill and its reload put the halves in the same order, whichever that is.
        _ if tuple == Some("v2d") => m.transfer_members(0, m.get(1), 16),
        name if after_one_of("LDR_ZZ STR_ZZ", name).is_some() => {
            m.transfer_members(0, scaled(1, vector)?, vector as u32)
        }
        "LDR_PPXI" | "STR_PPXI" => m.transfer_members(0, scaled(1, vector / 8)?, vector as u32 / 8),
        "PRFMui" => with_address("PRFMui", scaled(1, 8)?),
        "PRFUMi" => with_address("PRFMui", scaled(1, 1)?),
        name if is_one_of("STGi STZGi ST2Gi STZ2Gi", name) => with_address(name, scaled(1, 16)?),
        name => {
            // `LD1SB_S_IMM` moves a byte for each word of the vector.
            let sizes = after_one_of("LD1S LD1 ST1", name)?.strip_suffix("_IMM")?;
            let bytes = |letter: &str| {
                Some(
                    1 << ["B", "H", "W", "D"]
                        .iter()
                        .position(|size| *size == letter.replace('S', "W"))?,
                )
            };
            let (moved, held) = sizes.split_once('_').unwrap_or((sizes, sizes));
            with_address(name, scaled(2, vector * bytes(moved)? / bytes(held)?)?);
        }
    }
    Some(())
}
