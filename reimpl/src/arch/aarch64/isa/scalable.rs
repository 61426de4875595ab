//! SVE's moves, spills and multiples of the vector length, at the one length that frames are followed at.

use std::ops::RangeInclusive;

use super::memory::perform_at;
use crate::mir::MemBase;
use crate::verify::semantics::{Lifter, after_one_of};

pub const ALL_ELEMENTS: i64 = 31;
/// The predicate that counts all bytes.
const ALL_BYTES: i64 = 0x8001;

pub fn lift(m: &Lifter) -> Option<()> {
    let scaled =
        |base: usize, scale: i64| Some(m.offset(m.get(base), m.imm(base + 1)?.wrapping_mul(scale)));
    let times = |index, scale: i64| Some(m.constant(m.imm(index)?.wrapping_mul(scale), 64));
    if !m.name.contains('_') {
        return None;
    }
    let vector = m.vector_bytes();
    match m.name {
        "ORR_ZZZ" if m.same(1, 2) => m.set(0, m.get(1)),
        "ORR_PPzPP" if m.same(1, 2) && m.same(2, 3) => m.set(0, m.get(1)),
        "PTRUE_C_B" => m.set(0, m.constant(ALL_BYTES, m.width(0))),
        "ADDVL_XXI" | "ADDSVL_XXI" | "ADDPL_XXI" | "ADDSPL_XXI" => {
            m.signed_field(2, 6, 1);
            m.set(
                0,
                scaled(
                    1,
                    if m.name.contains("VL") {
                        vector
                    } else {
                        vector / 8
                    },
                )?,
            );
        }
        "RDVLI_XI" | "RDSVLI_XI" => m.set(0, times(1, vector)?),
        "CNTB_XPiI" | "CNTH_XPiI" | "CNTW_XPiI" | "CNTD_XPiI" if m.imm(1)? == ALL_ELEMENTS => {
            m.set(0, times(2, vector / bytes(&m.name[3..4])?)?)
        }
        "LDR_ZXI" | "STR_ZXI" | "LDR_PXI" | "STR_PXI" | "LDR_PPXI" | "STR_PPXI" => {
            let size = if m.name.contains('Z') {
                vector
            } else {
                vector / 8
            };
            m.signed_field(2, 9, 1);
            m.transfer_members(0, scaled(1, size)?, size as u32);
        }
        name if after_one_of("LDR_ZZ STR_ZZ", name).is_some() => {
            m.transfer_members(0, scaled(1, vector)?, vector as u32)
        }
        // A frame saves two registers at once, under a predicate that it has set for all bytes.
        "LD1B_2Z_IMM" | "ST1B_2Z_IMM" if is_save(m) => {
            m.signed_field(3, 4, 1);
            m.transfer_members(0, scaled(2, 2 * vector)?, vector as u32);
        }
        name => {
            let (unit, range) = offset_field(name, vector)?;
            let base = m.explicit_count().checked_sub(2)?;
            m.field(base + 1, range, 1);
            perform_at(m, name, scaled(base, unit)?);
            m.bound_accesses(unit as u32);
        }
    }
    Some(())
}

/// For an opaque access at a base plus an immediate, the bytes that the immediate counts in, and its range.
fn offset_field(name: &str, vector: i64) -> Option<(i64, RangeInclusive<i64>)> {
    let name = name.trim_end_matches("_PSEUDO");
    let stem = name.strip_suffix("_IMM").or(name.strip_suffix("_ZRI"))?;
    let (first, rest) = stem.split_once('_').unwrap_or((stem, ""));
    // These load one element, and repeat it.
    if let Some(size) = after_one_of("LD1RS LD1R", first) {
        return Some((bytes(size)?, 0..=63));
    }
    let operation = after_one_of("LDNF LDNT STNT LD ST", first)?;
    let (fields, size) = operation.split_at_checked(1)?;
    let moved = bytes(size.trim_start_matches('S'))?;
    let unit = match rest.trim_end_matches("_STRIDED") {
        "" => vector * fields.parse::<i64>().ok()?,
        "2Z" => vector * 2,
        "4Z" => vector * 4,
        // `LD1SB_S_IMM` moves a byte for each word of the vector.
        held => vector * moved / bytes(held)?,
    };
    Some((unit, -8..=7))
}

fn bytes(letter: &str) -> Option<i64> {
    Some(match letter {
        "B" => 1,
        "H" => 2,
        "W" | "S" => 4,
        "D" => 8,
        "Q" => 16,
        _ => return None,
    })
}

fn is_save(m: &Lifter) -> bool {
    let is_slot = |base: &MemBase| matches!(base, MemBase::Frame(id) if m.scope.is_spill_slot(*id));
    m.instr.mem_operands.iter().any(|it| is_slot(&it.base))
}
