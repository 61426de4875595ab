//! Loads and stores of general registers, and of lists of registers.

use super::addresses::{pool_operand, pooled_word};
use super::control::predicate_index;
use super::operands::{Set, Shift, Shifted, parts};

use crate::verify::semantics::{Lifter, Note, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let (set, stem, form) = parts(m.name);
    let (mnemonic, suffix) = stem.split_once('_').unwrap_or((stem, ""));
    match mnemonic.split_at_checked(3)? {
        ("LDR" | "STR", size) => {
            single(m, set, size, if suffix.is_empty() { form } else { suffix })
        }
        ("LDM" | "STM", order) => multiple(m, order, !suffix.is_empty(), 4),
        ("VLD" | "VST", rest) => match rest.split_at_checked(2)? {
            ("MD", order) => multiple(m, order, !suffix.is_empty(), 8),
            ("MS", order) => multiple(m, order, !suffix.is_empty(), 4),
            _ => None,
        },
        ("PUS", "H") | ("POP", "") => {
            let order = if mnemonic == "POP" { "IA" } else { "DB" };
            m.set_named("sp", list(m, m.named("sp"), order, 4)?);
            leave_if_return(m)
        }
        _ if matches!(stem, "LOADDUAL" | "STOREDUAL") => {
            m.transfer_members(0, m.add(m.get(1), third_mode(m, 2)?), 4);
            m.require_alignment(4);
            Some(())
        }
        _ if stem == "MEMCPY" => copy_words(m),
        _ => None,
    }
}

fn single(m: &Lifter, set: Set, size: &str, form: &str) -> Option<()> {
    let (bytes, count) = match size {
        "" => (4, 1),
        "B" | "SB" => (1, 1),
        "H" | "SH" => (2, 1),
        "D" => (4, 2),
        _ => return None,
    };
    let is_load = m.name.contains("LDR");
    if let Some(entry) = pool_operand(m, 1) {
        (is_load && size.is_empty() && (form == "pci" || m.imm(2) == Some(0) && form != "pci_pic"))
            .then(|| m.set(0, pooled_word(m, entry)))?;
        return Some(());
    }
    let moves_base = form.starts_with("PRE") || form.starts_with("POST");
    // The other pseudo-instructions are the assembler's, or are gone before the allocator runs.
    if m.desc().is_pseudo() || m.instr.defs().any(|def| m.tables.reg_name(def.reg) == "pc") {
        return None;
    }
    let base = count + usize::from(moves_base);
    // The encoding has no field for this base.
    let origin = if form == "spi" && m.instr.reg(base).is_some() {
        m.named("sp")
    } else {
        m.low(base, 32)
    };
    let moved = m.add(origin, offset(m, (set, size, form), base + 1, bytes)?);
    let start = if form.starts_with("POST") {
        m.get(base)
    } else {
        moved
    };
    let first = usize::from(moves_base && !is_load);
    let bits = bytes as u32 * 8;
    for (index, place) in (first..first + count).zip(0..) {
        let address = m.offset(start, 4 * place);
        match is_load {
            true => m.set(
                index,
                m.extend(size.starts_with('S'), m.load(address, bits), 32),
            ),
            false => m.store(address, m.low(index, bits)),
        }
    }
    if count == 2 {
        m.require_alignment(4);
    }
    if moves_base {
        m.set(if is_load { count } else { 0 }, moved);
    }
    Some(())
}

/// What the operands from `index` on add to the base.
fn offset(m: &Lifter, kind: (Set, &str, &str), index: usize, bytes: i64) -> Option<Term> {
    let amount = match kind {
        (Set::Arm, "" | "B", "i12" | "PRE_IMM") => m.field(index, -4095..=4095, 1)?,
        (Set::Arm, "" | "B", "rs" | "PRE_REG" | "POST_REG" | "POST_IMM") => {
            return second_mode(m, index);
        }
        (Set::Arm, _, "" | "PRE" | "POST") => return third_mode(m, index),
        (Set::Thumb2, "D", _) => m.field(index, -1020..=1020, 4)?,
        (Set::Thumb2, _, "i12") => m.unsigned_field(index, 12, 1)?,
        (Set::Thumb2, _, "i8") => m.field(index, -255..=0, 1)?,
        (Set::Thumb2, _, "PRE" | "POST") => m.field(index, -255..=255, 1)?,
        (Set::Thumb2, _, "s") => {
            return Some(m.shift_left(m.get(index), m.unsigned_field(index + 1, 2, 1)? as u32 & 3));
        }
        (Set::Thumb1, _, "r" | "") => return Some(m.get(index)),
        (Set::Thumb1, _, "i") => m.unsigned_field(index, 5, 1)?.wrapping_mul(bytes),
        (Set::Thumb1, _, "spi") => m.unsigned_field(index, 8, 1)?.wrapping_mul(bytes),
        _ => return None,
    };
    Some(m.constant(amount, 32))
}

/// A register or none, and a code: an amount of 12 bits, whether to subtract, and a kind of shift.
fn second_mode(m: &Lifter, index: usize) -> Option<Term> {
    let code = m.imm(index + 1)?;
    let size = match (code & 0xfff, code >> 13 & 7) {
        (amount, _) if m.is_absent(index) => m.constant(amount, 32),
        (0, 0) => m.get(index),
        (count, shift) => {
            Shifted::by_constant(m, m.get(index), Shift::numbered(shift)?, count)?.value(m)
        }
    };
    Some(if code >> 12 & 1 == 1 {
        m.negate(size)
    } else {
        size
    })
}

/// A register or none, and a code: an amount of 8 bits, and whether to subtract.
fn third_mode(m: &Lifter, index: usize) -> Option<Term> {
    let code = m.imm(index + 1)?;
    let size = if m.is_absent(index) {
        m.constant(code & 0xff, 32)
    } else {
        m.get(index)
    };
    Some(if code >> 8 & 1 == 1 {
        m.negate(size)
    } else {
        size
    })
}

fn multiple(m: &Lifter, order: &str, moves_base: bool, bytes: i64) -> Option<()> {
    let base = usize::from(moves_base);
    let moved = list(m, m.low(base, 32), order, bytes)?;
    // In Thumb-1, a load moves its base unless it also loads that.
    let is_loaded =
        || (predicate_index(m).unwrap_or(0) + 2..m.explicit_count()).any(|it| m.same(it, base));
    match m.name {
        "tLDMIA" | "tLDMIA_UPD" if is_loaded() => {}
        "tLDMIA" => m.set_register(m.instr.reg(0).unwrap_or_default(), moved),
        _ if moves_base => m.set(0, moved),
        _ => {}
    }
    leave_if_return(m)
}

fn leave_if_return(m: &Lifter) -> Option<()> {
    m.pass_over_defs();
    if m.desc().is_return() {
        m.leave();
    }
    Some(())
}

/// Moves the registers after the predicate, the lowest number at the lowest address. Gives the new base.
fn list(m: &Lifter, base: Term, order: &str, bytes: i64) -> Option<Term> {
    let mut listed = Vec::from_iter(predicate_index(m)? + 2..m.explicit_count());
    listed.sort_by_key(|&index| m.instr.reg(index).map(|reg| m.tables.encoding(reg)));
    let length = listed.len() as i64 * bytes;
    let (start, end) = match order {
        "IA" => (0, length),
        "IB" => (bytes, length),
        "DA" => (bytes - length, -length),
        "DB" => (-length, -length),
        _ => return None,
    };
    let (is_load, bits) = (
        m.name.contains("LD") || m.name.contains("POP"),
        bytes as u32 * 8,
    );
    for (index, place) in listed.into_iter().zip(0..) {
        let address = m.offset(base, start + place * bytes);
        match m.instr.reg(index).map(|reg| m.tables.reg_name(reg)) {
            _ if !is_load => m.store(address, m.low(index, bits)),
            Some("pc") => m.note(Note::ReturnsTo(m.load(address, bits))),
            _ => m.set(index, m.load(address, bits)),
        }
    }
    m.require_alignment(4);
    Some(m.offset(base, end))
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
    m.require_alignment(4);
    for pointer in 0..2 {
        m.set(pointer, m.offset(m.get(pointer + 2), 4 * count));
    }
    (5..m.explicit_count()).for_each(|scratch| m.set(scratch, m.undefined(32)));
    Some(())
}
