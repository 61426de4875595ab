//! SystemZ's instructions that only move bits. Masks, extensions and moves between the halves of a
//! register all become a rotate-and-insert.

use crate::verify::semantics::{Lifter, Term};

/// A mask with more runs of bits than this is no rotate-and-insert, and is left opaque.
const MOST_RUNS: u32 = 3;

pub fn describe(m: &Lifter, name: &str) -> Option<()> {
    match name {
        // The thread pointer is put together from two access registers with this.
        "SLLG" if m.is_absent(2) && m.imm(3)? == 32 => m.set(0, m.shift_left(m.get(1), 32)),
        "RISBG" | "RISBGN" => m.set(0, rotate_and_insert(m, m.get(2), 0, 64)?),
        "RISBG32" | "RISBMux" | "RISBLL" | "RISBLH" | "RISBHL" | "RISBHH" => {
            let (word, other) = (m.get(2), m.undefined(32));
            let source = m.concat(&if name.ends_with('H') {
                [other, word]
            } else {
                [word, other]
            });
            m.set(
                0,
                rotate_and_insert(
                    m,
                    source,
                    if name.starts_with("RISBH") { 32 } else { 0 },
                    32,
                )?,
            )
        }
        _ => return with_immediate(m, name),
    }
    Some(())
}

/// Rotates `source`, and takes the `bits` from `low` up of that where I3 to I4, counted from the top, say.
fn rotate_and_insert(m: &Lifter, source: Term, low: u32, bits: u32) -> Option<Term> {
    let (begin, end) = (m.imm(3)? as u32 % bits, m.imm(4)? as u32 % bits);
    let all = u64::MAX >> (64 - bits);
    let (from_begin, to_end) = (all >> begin, all << (bits - 1 - end));
    let mask = if begin <= end {
        from_begin & to_end
    } else {
        from_begin | to_end
    };
    let around = if m.imm(4)? & 128 != 0 {
        m.constant(0, bits)
    } else {
        m.get(1)
    };
    Some(m.select(
        mask,
        m.slice(m.rotate_left(source, m.imm(5)? as u32 & 63), low, bits),
        around,
    ))
}

/// `NILH64`, `IIHF64`, `LLILL` and their like, whose names say which field the immediate is.
fn with_immediate(m: &Lifter, name: &str) -> Option<()> {
    let name = name.trim_end_matches("64");
    let (kind, field) = name.split_at_checked(name.len().checked_sub(2)?)?;
    let (low, bits) = match field {
        "LL" => (0, 16),
        "LH" => (16, 16),
        "HL" => (32, 16),
        "HH" => (48, 16),
        "LF" => (0, 32),
        "HF" => (32, 32),
        _ => return None,
    };
    let into = |around, index| Some(m.insert(around, low, m.constant(m.imm(index)?, bits)));
    match kind {
        "LLI" => m.set(0, into(m.constant(0, 64), 1)?),
        "II" => m.set(0, into(m.get(1), 2)?),
        "NI" => {
            let mask = m.as_constant(into(m.constant(-1, m.width(0)), 2)?)? as u64;
            if ((mask ^ mask >> 1) << 1).count_ones() > MOST_RUNS {
                return None;
            }
            m.set(0, m.select(mask, m.get(1), m.constant(0, m.width(0))))
        }
        _ => return None,
    }
    Some(())
}

/// How many bits an extension takes, and whether it extends their sign.
pub fn extension(name: &str) -> Option<(u32, bool)> {
    Some(match name {
        "LBR" | "LGBR" => (8, true),
        "LHR" | "LGHR" => (16, true),
        "LGFR" => (32, true),
        "LLCR" | "LLGCR" => (8, false),
        "LLHR" | "LLGHR" => (16, false),
        "LLGFR" => (32, false),
        _ => return None,
    })
}

pub fn extend(m: &Lifter, name: &str, inputs: &[Term]) -> Option<()> {
    let (bits, is_signed) = extension(name)?;
    let value = m.resize(*inputs.first()?, bits);
    m.set(
        0,
        if is_signed {
            m.sign_extend(value, m.width(0))
        } else {
            m.zero_extend(value, m.width(0))
        },
    );
    Some(())
}
