//! Fixed-point arithmetic, after the Power ISA, book I, chapter 3.
//!
//! An opcode for 32-bit values runs on all 64 bits of its registers. LLVM gives the upper half no
//! name, so flags that depend on it are opaque.

use super::conditions::compared;
use crate::verify::semantics::{Lifter, Op, Term};

/// The mnemonic without the marks of a record form and of the classes of its registers.
pub fn mnemonic(opcode: &str) -> &str {
    let stem = opcode.split('_').next().unwrap_or(opcode);
    stem.strip_suffix(['4', '8']).unwrap_or(stem)
}

pub fn lift(m: &Lifter, name: &str) -> Option<()> {
    if m.desc().def_count != 1 {
        return None;
    }
    let value = (arithmetic(m, name).or_else(|| logic(m, name)))
        .or_else(|| rotation(m, name))
        .or_else(|| shift(m, name))?;
    m.set(0, value);
    if m.name.ends_with("_rec") {
        let result = m.resize(value, m.word());
        let field = match m.traits(result).is_wild {
            true => m.apply("record of a word", &[m.resize(value, m.width(0))], 4),
            false => compared(m, true, result, m.constant(0, m.word())),
        };
        m.set_named("cr0", field);
    }
    Some(())
}

/// A halfword with a sign, which LLVM may also write without one, or a symbol's relocation.
pub fn signed_half(m: &Lifter, index: usize, bits: u32) -> Term {
    m.field(index, -0x8000..=0xffff, 1);
    m.sign_extend(m.low(index, 16), bits)
}

/// For a far stack slot, LLVM writes the whole offset and leaves it to the encoder to cut.
pub fn unsigned_half(m: &Lifter, index: usize, bits: u32) -> Term {
    m.field(index, i32::MIN.into()..=u32::MAX.into(), 1);
    m.zero_extend(m.low(index, 16), bits)
}

/// The base plus the immediate of `addi`, which may be any offset until there is a frame.
fn displaced(m: &Lifter, base: Term) -> Term {
    match m.imm(2) {
        // Some versions print a negative immediate as an unsigned word.
        Some(word @ 0xffff_8000..=0xffff_ffff) => m.offset(base, (word as i32).into()),
        _ => {
            m.signed_field(2, 16, 1);
            m.plus(base, 2)
        }
    }
}

fn arithmetic(m: &Lifter, name: &str) -> Option<Term> {
    let bits = m.width(0);
    let at = |index| m.low(index, bits);
    let constant = |value| m.constant(value, bits);
    let carry = || Some(m.named("carry"));
    let add = |one, other, carry: Option<Term>| {
        let sum = m.addition(one, other, carry);
        set_carry(m, sum.carry, [one, other, carry.unwrap_or(m.truth(false))]);
        sum.value
    };
    let subtract = |one, other| {
        let difference = m.subtraction(one, other, None);
        set_carry(
            m,
            m.not(difference.carry),
            [m.not(other), one, m.truth(true)],
        );
        difference.value
    };
    let relocation = |kind, index| m.apply(kind, &[m.get(index)], bits);
    Some(match name {
        "LI" => signed_half(m, 1, 64),
        "LIS" => m.shift_left(signed_half(m, 1, 64), 16),
        "PLI" => m.constant(m.signed_field(1, 34, 1)?, 64),
        "ADDI" | "LA" => displaced(m, at(1)),
        "ADDIS" => m.add(at(1), m.shift_left(signed_half(m, 2, bits), 16)),
        "PADDI" => {
            m.signed_field(2, 34, 1);
            m.plus(at(1), 2)
        }
        "ADDIStocHA" => m.add(at(1), relocation("toc@ha", 2)),
        "ADDItocL" => m.add(at(1), relocation("toc@l", 2)),
        "ADD" => m.add(at(1), at(2)),
        "SUBF" => m.subtract(at(2), at(1)),
        "NEG" => m.negate(at(1)),
        "ADDC" => add(at(1), at(2), None),
        "ADDIC" => add(at(1), signed_half(m, 2, bits), None),
        "ADDE" => add(at(1), at(2), carry()),
        "ADDZE" => add(at(1), constant(0), carry()),
        "ADDME" => add(at(1), constant(-1), carry()),
        "SUBFC" => subtract(at(2), at(1)),
        "SUBFIC" => subtract(signed_half(m, 2, bits), at(1)),
        "SUBFE" => add(m.not(at(1)), at(2), carry()),
        "SUBFZE" => add(m.not(at(1)), constant(0), carry()),
        "SUBFME" => add(m.not(at(1)), constant(-1), carry()),
        "MULLI" => m.multiply(at(1), signed_half(m, 2, bits)),
        "MULLW" | "MULLD" => m.multiply(at(1), at(2)),
        "MULHW" | "MULHD" => m.multiply_high([true; 2], at(1), at(2)),
        "MULHWU" | "MULHDU" => m.multiply_high([false; 2], at(1), at(2)),
        "MADDLD" => m.add(m.multiply(at(1), at(2)), at(3)),
        "DIVW" | "DIVD" | "DIVWU" | "DIVDU" | "MODSW" | "MODSD" | "MODUW" | "MODUD" => {
            let (signed, a, b) = (!name.contains('U'), at(1), at(2));
            let value = match name.starts_with("DIV") {
                true => m.divide(signed, a, b),
                false => m.remainder(signed, a, b),
            };
            // Nothing traps. The result is then whatever the processor makes of these operands.
            let overflows = m.and(
                m.equal(a, constant(1 << (bits - 1))),
                m.equal(b, constant(-1)),
            );
            let is_invalid = m.or(m.is_zero(b), m.and(m.truth(signed), overflows));
            m.choose(is_invalid, m.undefined(bits), value)
        }
        _ => return None,
    })
}

/// `addends` say what the carry is a function of, where the upper halves decide it.
fn set_carry(m: &Lifter, carry: Term, addends: [Term; 3]) {
    let carry = match m.width(0) == m.word() {
        true => carry,
        false => m.result(&m.pure("carry of a word", &addends).commuting(0b11), 0, 1),
    };
    m.set_named("carry", carry);
}

fn logic(m: &Lifter, name: &str) -> Option<Term> {
    let bits = m.width(0);
    let at = |index| m.low(index, bits);
    let half = |place| m.shift_left(unsigned_half(m, 2, bits), place);
    let wide = |value| m.zero_extend(value, 64);
    let each = |size: u32, part: &dyn Fn(Term) -> Term| {
        let parts = (0..bits / size).map(|place| part(m.slice(at(1), place * size, size)));
        m.concat(&Vec::from_iter(parts))
    };
    Some(match name {
        "AND" => m.and(at(1), at(2)),
        "OR" => m.or(at(1), at(2)),
        "XOR" if m.same(1, 2) => m.constant(0, 64),
        "XOR" => m.xor(at(1), at(2)),
        "NAND" => m.not(m.and(at(1), at(2))),
        "NOR" => m.not(m.or(at(1), at(2))),
        "EQV" => m.not(m.xor(at(1), at(2))),
        "ANDC" => m.and(at(1), m.not(at(2))),
        "ORC" => m.or(at(1), m.not(at(2))),
        // `ANDI_rec_1_EQ_BIT` gives a condition bit.
        "ANDI" if bits > 1 => wide(m.and(at(1), half(0))),
        "ANDIS" => wide(m.and(at(1), half(16))),
        "ORI" => m.or(at(1), half(0)),
        "ORIS" => m.or(at(1), half(16)),
        "XORI" => m.xor(at(1), half(0)),
        "XORIS" => m.xor(at(1), half(16)),
        "EXTSB" => m.sign_extend(m.low(1, 8), 64),
        "EXTSH" => m.sign_extend(m.low(1, 16), 64),
        "EXTSW" => m.sign_extend(m.low(1, 32), 64),
        "CNTLZW" => wide(m.leading_zeros(m.low(1, 32))),
        "CNTTZW" => wide(m.trailing_zeros(m.low(1, 32))),
        "CNTLZD" => m.leading_zeros(at(1)),
        "CNTTZD" => m.trailing_zeros(at(1)),
        "POPCNTW" => each(32, &|word| m.count_ones(word)),
        "POPCNTD" => m.count_ones(at(1)),
        "BRH" => each(16, &|half| m.reverse(half, 8)),
        "BRW" => each(32, &|word| m.reverse(word, 8)),
        "BRD" => m.reverse(at(1), 8),
        "ISEL" => m.choose(m.get(3), at(1), at(2)),
        _ => return None,
    })
}

/// The bits from `begin` to `end`, which count from the top and may wrap around.
fn mask(begin: u32, end: u32) -> u64 {
    let (from_begin, to_end) = (u64::MAX >> begin, u64::MAX << (63 - end));
    if begin <= end {
        from_begin & to_end
    } else {
        from_begin | to_end
    }
}

fn rotation(m: &Lifter, name: &str) -> Option<Term> {
    let (size, source) = match name {
        "RLWINM" | "RLWNM" => (32u32, 1),
        "RLWIMI" => (32, 2),
        "RLDICL" | "RLDICR" | "RLDIC" | "RLDCL" | "RLDCR" => (64, 1),
        "RLDIMI" => (64, 2),
        _ => return None,
    };
    let field = |place| Some(m.unsigned_field(source + place, size.ilog2(), 1)? as u32 % size);
    let value = m.low(source, size);
    let rotated = match name {
        "RLWNM" | "RLDCL" | "RLDCR" => {
            let (twice, count) = (m.concat(&[value, value]), m.low(2, size.ilog2()));
            m.slice(m.shift(Op::ShiftLeft, twice, count), size, size)
        }
        _ => m.rotate_left(value, field(1)?),
    };
    let mask = match name {
        "RLDICL" | "RLDCL" => mask(field(2)?, 63),
        "RLDICR" | "RLDCR" => mask(0, field(2)?),
        "RLDIC" | "RLDIMI" => mask(field(2)?, 63 - field(1)?),
        _ => mask(field(2)? + 32, field(3)? + 32),
    };
    // A mask that wraps around also takes the upper word, where a rotated word is repeated.
    let rotated = m.resize(m.concat(&[rotated, rotated]), 64);
    let around = if source == 2 {
        m.low(1, 64)
    } else {
        m.constant(0, 64)
    };
    Some(m.select(mask, rotated, around))
}

fn shift(m: &Lifter, name: &str) -> Option<Term> {
    let (op, size) = match name {
        "SLW" => (Op::ShiftLeft, 32u32),
        "SLD" => (Op::ShiftLeft, 64),
        "SRW" => (Op::ShiftRight { signed: false }, 32),
        "SRD" => (Op::ShiftRight { signed: false }, 64),
        "SRAW" | "SRAWI" => (Op::ShiftRight { signed: true }, 32),
        "SRAD" | "SRADI" => (Op::ShiftRight { signed: true }, 64),
        "EXTSWSLI" => {
            // LLVM lists the carry as a def, which the instruction keeps.
            if m.instr
                .defs()
                .any(|def| m.tables.reg_name(def.reg) == "carry")
            {
                m.set_named("carry", m.undefined(1));
            }
            let count = m.unsigned_field(2, 6, 1)? as u32 & 63;
            return Some(m.shift_left(m.sign_extend(m.low(1, 32), 64), count));
        }
        _ => return None,
    };
    if name.ends_with('I') {
        m.unsigned_field(2, size.ilog2(), 1);
    }
    // A count in a register has one more bit, with which it shifts everything out.
    let (source, count) = (m.low(1, size), m.low(2, size.ilog2() + 1));
    let signed = op == Op::ShiftRight { signed: true };
    if signed {
        let kept = m.shift(Op::ShiftLeft, m.constant(-1, size), count);
        let is_exact = m.is_zero(m.and(source, m.not(kept)));
        m.set_named("carry", m.and(m.sign(source), m.not(is_exact)));
    }
    Some(m.extend(signed, m.shift(op, source, count), 64))
}
