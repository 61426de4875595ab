//! Operations on a part of a register. Masks, extensions and moves between halves all become a rotate-and-insert.

use super::conditions::{accepts, of_logic, set_code, sign_of};
use super::integer::immediate;
use super::memory::address;
use crate::verify::semantics::{Lifter, Op, Term};

/// In I4, this clears the bits outside the range.
const CLEARS: i64 = 128;

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        "RISBG" | "RISBGN" | "RISBG32" => {
            let (mask, rotated) = selection(m, m.low(2, 64), 64)?;
            let value = m.select(mask, rotated, around(m, 64)?);
            // The form for words still writes all of its register.
            match m.instr.reg(0) {
                Some(reg) => m.set_register(m.scope.machine.lanes.whole(reg), value),
                None => m.set(0, value),
            }
            if m.name != "RISBGN" {
                set_code(m, sign_of(m, value));
            }
        }
        "RISBMux" | "RISBLL" | "RISBLH" | "RISBHL" | "RISBHH" | "RISBLG" | "RISBHG" => {
            let source = match m.name.ends_with('H') {
                true => m.concat(&[m.undefined(32), m.get(2)]),
                false => m.low(2, 64),
            };
            let (mask, rotated) = selection(m, source, 32)?;
            let half = m.slice(
                rotated,
                if m.name.starts_with("RISBH") { 32 } else { 0 },
                32,
            );
            m.set(0, m.select(mask, half, around(m, 32)?));
        }
        // With its top bit set, I3 asks only for the condition code.
        "RNSBG" | "ROSBG" | "RXSBG" if m.imm(3)? < 64 => {
            let (mask, rotated) = selection(m, m.get(2), 64)?;
            let value = m.build(operator(&m.name[1..])?, &[m.get(1), rotated], 64);
            m.set(0, m.select(mask, value, m.get(1)));
            set_code(m, of_logic(m, m.select(mask, value, m.constant(0, 64))));
        }
        "TM" | "TMY" => test_under_mask(m, m.load(address(m, 0), 8), m.unsigned_field(2, 8, 1)?),
        // LLVM ignores the bits below the code, which hold the program mask and what the register held.
        "IPM" => {
            let [low, high] = [0b0101, 0b0011].map(|mask| accepts(m, m.named("cc"), mask));
            m.set(
                0,
                m.zero_extend(m.concat(&[m.apply("IPM", &[], 28), low, high]), 32),
            );
        }
        _ => return with_immediate(m),
    }
    Some(())
}

/// A copy into the condition code takes that from where `ipm` has put it.
pub fn copy_to_code(m: &Lifter) -> Option<()> {
    (m.bank(0) == "cc" && m.width(1) == 32).then_some(())?;
    let code = m.slice(m.get(1), 28, 2);
    set_code(m, [0, 1, 2, 3].map(|it| m.equal(code, m.constant(it, 2))));
    Some(())
}

/// By the first letter of a mnemonic.
pub fn operator(name: &str) -> Option<Op> {
    match name.chars().next()? {
        'N' => Some(Op::And),
        'O' => Some(Op::Or),
        'X' => Some(Op::Xor),
        _ => None,
    }
}

/// The mask from I3 to I4 among `bits`, which count from the top and may wrap around, and `source` rotated by I5.
fn selection(m: &Lifter, source: Term, bits: u32) -> Option<(u64, Term)> {
    let (begin, end) = (
        m.unsigned_field(3, 6, 1)? as u32 % bits,
        m.unsigned_field(4, 8, 1)? as u32 % bits,
    );
    let all = u64::MAX >> (64 - bits);
    let (from_begin, to_end) = (all >> begin, all << (bits - 1 - end));
    let mask = if begin <= end {
        from_begin & to_end
    } else {
        from_begin | to_end
    };
    Some((
        mask,
        m.rotate_left(source, m.unsigned_field(5, 8, 1)? as u32 & 63),
    ))
}

fn around(m: &Lifter, bits: u32) -> Option<Term> {
    Some(match m.imm(4)? & CLEARS {
        0 => m.low(1, bits),
        _ => m.constant(0, bits),
    })
}

/// `NILH64`, `IIHMux`, `LLILL` and their like, whose names say which field the immediate is.
fn with_immediate(m: &Lifter) -> Option<()> {
    let (name, letters) = m
        .name
        .strip_suffix("Mux")
        .map_or((m.name.trim_end_matches("64"), 2), |it| (it, 1));
    let (kind, field) = name.split_at_checked(name.len().checked_sub(letters)?)?;
    if !matches!(kind, "LLI" | "II" | "NI" | "OI" | "XI" | "TM") {
        return None;
    }
    let (low, bits) = match field {
        "LL" | "L" => (0, 16),
        "LH" | "H" => (16, 16),
        "HL" => (32, 16),
        "HH" => (48, 16),
        "LF" | "F" => (0, 32),
        "HF" => (32, 32),
        _ => return None,
    };
    // The operand may be just the high half.
    let (width, index) = (m.width(0), m.desc().operands.len() - 1);
    let (low, constant) = (low % width.max(1), immediate(m, index, (bits, false), bits));
    match kind {
        "LLI" => m.set(0, m.insert(m.constant(0, 64), low, constant)),
        "II" => m.set(0, m.insert(m.get(1), low, constant)),
        "TM" => test_under_mask(m, m.slice(m.get(0), low, bits), m.imm(index)? & 0xffff),
        _ => {
            let value = m.build(
                operator(kind)?,
                &[m.slice(m.get(1), low, bits), constant],
                bits,
            );
            m.set(0, m.insert(m.get(1), low, value));
            set_code(m, of_logic(m, value));
        }
    }
    Some(())
}

/// All clear, mixed, or all set. In a register, a mix whose leftmost bit is set has a code of its own.
fn test_under_mask(m: &Lifter, value: Term, mask: i64) {
    let constant = m.constant(mask, m.bits(value));
    let selected = m.and(value, constant);
    let clear = m.is_zero(selected);
    let set = m.and(m.equal(selected, constant), m.truth(mask != 0));
    let mixed = m.and(
        m.and(m.not(clear), m.not(set)),
        m.truth(mask.count_ones() > 1),
    );
    let leftmost = match mask.checked_ilog2().filter(|_| m.bits(value) > 8) {
        Some(place) => m.bit(value, place),
        None => m.truth(false),
    };
    set_code(
        m,
        [
            clear,
            m.and(mixed, m.not(leftmost)),
            m.and(mixed, leftmost),
            set,
        ],
    );
}
