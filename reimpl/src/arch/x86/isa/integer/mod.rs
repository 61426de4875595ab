//! Scalar integer moves and arithmetic, after Intel's SDM, vol. 2, and its specification of APX.

mod bit_operations;
mod decode;

use super::ADDRESS_OPERANDS;
use super::flags::{self, CARRY, Status, condition, flag};
use super::memory::{self, address};
use crate::verify::semantics::{Flags, Lifter, Term};
pub use decode::immediate;
use decode::{Decoded, Operator, Source};

pub fn lift(m: &Lifter) -> Option<()> {
    irregular(m).or_else(|| regular(m, &Decoded::of(m)?))
}

/// The opcodes whose names do not follow the pattern.
fn irregular(m: &Lifter) -> Option<()> {
    let widen = |from, to, bits| m.set_named(to, m.sign_extend(m.named(from), bits));
    let spread_sign = |from, to, bits| {
        m.set_named(to, m.repeat(m.sign(m.named(from)), bits));
        m.pass_over_defs();
    };
    let constant = |value, status: Status| {
        m.set(0, m.constant(value, 32));
        status.write(m);
    };
    match m.name.trim_end_matches("_EVEX") {
        "LEA16r" | "LEA32r" | "LEA64r" | "LEA64_8r" | "LEA64_16r" | "LEA64_32r" => {
            m.set(0, memory::offset(m, 1, m.width(0)))
        }
        "MOV32r0" => constant(0, Status::of_logic(m, m.constant(0, 32))),
        "MOV32r1" => constant(1, Status::default()),
        "MOV32r_1" => constant(-1, Status::default()),
        "MOV32ri64" => m.set(0, m.zero_extend(immediate(m, 1, 32, 32), 64)),
        "MOV32ImmSExti8" | "MOV64ImmSExti8" => m.set(0, immediate(m, 1, 8, m.width(0))),
        "MOVNTImr" | "MOVNTI_64mr" => m.store(address(m, 0), m.get(ADDRESS_OPERANDS)),
        "SETCCr" | "SETZUCCr" => m.set(0, m.zero_extend(condition(m, 1)?, 8)),
        "SETCCm" | "SETZUCCm" => {
            let test = condition(m, ADDRESS_OPERANDS)?;
            m.store(address(m, 0), m.zero_extend(test, 8))
        }
        "CBW" => widen("al", "ax", 16),
        "CWDE" => widen("ax", "eax", 32),
        "CDQE" => widen("eax", "rax", 64),
        "CWD" => spread_sign("ax", "dx", 16),
        "CDQ" => spread_sign("eax", "edx", 32),
        "CQO" => spread_sign("rax", "rdx", 64),
        _ => return None,
    }
    Some(())
}

fn regular(m: &Lifter, d: &Decoded) -> Option<()> {
    let (bits, zero) = (d.bits, m.constant(0, d.bits));
    let last = || d.source(d.sources.len().checked_sub(1)?);
    let pair = || d.source(0).zip(d.source(1));
    // What cancels against itself is the same for every value, even an undefined one.
    let cancelling = || {
        if d.repeats_source() {
            Some((zero, zero))
        } else {
            pair()
        }
    };
    let arithmetic = |flags: Flags| {
        d.write(flags.value);
        Status::of(m, flags).write(m);
    };
    let logic = |value| arithmetic(m.flags_of(value));
    let carry = || Some(flag(m, CARRY));
    let compared = || cancelling().map(|(a, b)| Status::of(m, m.subtraction(a, b, None)));
    let tested = || pair().map(|(a, b)| Status::of_logic(m, m.and(a, b)));
    match d.operator {
        Operator::Move => d.write(last()?),
        Operator::Extend { signed } => {
            d.write(m.extend(signed, d.narrow_source(0, d.form_bits()?)?, bits))
        }
        Operator::SwapBytes => d.write(m.reverse(last()?, 8)),
        Operator::Exchange => {
            let (a, b) = pair()?;
            m.set(0, b);
            match d.sources[1] {
                Source::Memory(at) => m.store(at, a),
                _ => m.set(1, a),
            }
        }
        // Its forms with memory touch that only if the condition holds.
        Operator::SelectOrZero if d.form != "rr" => return None,
        Operator::SelectOrZero if d.sources.len() == 2 => {
            let test = condition(m, d.operand(1)?)?;
            d.write(m.choose(test, d.source(0)?, zero))
        }
        Operator::Select | Operator::SelectOrZero => {
            let (a, b) = pair()?;
            d.write(m.choose(condition(m, d.operand(2)?)?, b, a))
        }
        // The operands have no set bit in common, so this becomes either an `or` or an `lea`.
        Operator::Add if m.name.ends_with("_DB") => {
            let (a, b) = pair()?;
            d.write(m.either(m.add(a, b), m.or(a, b)));
            Status::of_logic(m, m.or(a, b)).write(m);
        }
        Operator::Add => arithmetic(pair().map(|(a, b)| m.addition(a, b, None))?),
        Operator::AddWithCarry => arithmetic(pair().map(|(a, b)| m.addition(a, b, carry()))?),
        Operator::AddThrough(place) => {
            let sum = pair().map(|(a, b)| m.addition(a, b, Some(flag(m, place))))?;
            d.write(sum.value);
            m.set_named("eflags", m.insert(m.named("eflags"), place, sum.carry));
        }
        Operator::Subtract => arithmetic(cancelling().map(|(a, b)| m.subtraction(a, b, None))?),
        Operator::SubtractWithBorrow => {
            arithmetic(cancelling().map(|(a, b)| m.subtraction(a, b, carry()))?)
        }
        Operator::BorrowMask => arithmetic(m.subtraction(zero, zero, carry())),
        Operator::Step(amount) => {
            let sum = m.addition(d.source(0)?, m.constant(amount, bits), None);
            d.write(sum.value);
            Status {
                carry: None,
                ..Status::of(m, sum)
            }
            .write(m);
        }
        Operator::Negate => arithmetic(m.subtraction(zero, d.source(0)?, None)),
        Operator::Compare => compared()?.write(m),
        Operator::Test => tested()?.write(m),
        Operator::CompareIf => compare_if(m, d, compared()?)?,
        Operator::TestIf => compare_if(m, d, tested()?)?,
        Operator::Not => d.write(m.not(d.source(0)?)),
        Operator::And => logic(pair().map(|(a, b)| m.and(a, b))?),
        Operator::Or => logic(pair().map(|(a, b)| m.or(a, b))?),
        Operator::Xor => logic(cancelling().map(|(a, b)| m.xor(a, b))?),
        Operator::Multiply { signed } => multiply(m, d, signed)?,
        Operator::MultiplyWithoutFlags => {
            let (a, b) = (m.named(d.accumulator()[1]), d.source(0)?);
            // If both results name one register, the high half stays.
            if m.desc().def_count == 2 {
                m.set(1, m.multiply(a, b));
            }
            m.set(0, m.multiply_high([false; 2], a, b));
        }
        Operator::Divide { signed } => divide(m, d, signed)?,
        _ => bit_operations::lift(m, d)?,
    }
    Some(())
}

/// Unless the condition holds, the flags come from an immediate.
fn compare_if(m: &Lifter, d: &Decoded, compared: Status) -> Option<()> {
    let (default, code) = (m.unsigned_field(d.operand(2)?, 4, 1)?, d.operand(3)?);
    let test = condition(m, code)?;
    // The two codes of parity mean "always" and "never".
    let test = match m.imm(code)? {
        code @ (10 | 11) => m.truth(code == 10),
        _ => test,
    };
    let pick = |flag: Option<Term>, place: u32| {
        Some(m.choose(test, flag?, m.truth(default >> place & 1 == 1)))
    };
    let status = Status {
        carry: pick(compared.carry, 0),
        parity: pick(compared.parity, 0),
        zero: pick(compared.zero, 1),
        sign: pick(compared.sign, 2),
        overflow: pick(compared.overflow, 3),
    };
    status.write(m);
    Some(())
}

/// With one source, the other is the accumulator and the result has twice the width.
fn multiply(m: &Lifter, d: &Decoded, signed: bool) -> Option<()> {
    let (names, a) = (d.accumulator(), d.source(0)?);
    let b = d.source(1).unwrap_or_else(|| m.named(names[0]));
    let (low, high) = (m.multiply(a, b), m.multiply_high([signed; 2], a, b));
    if d.sources.len() == 1 {
        m.set_named(names[0], low);
        m.set_named(names[1], high);
    } else {
        d.write(low);
    }
    let extension = m.slice(m.extend(signed, low, 2 * d.bits), d.bits, d.bits);
    let overflow = Some(m.not(m.equal(high, extension)));
    Status {
        carry: overflow,
        overflow,
        ..Status::default()
    }
    .write(m);
    Some(())
}

fn divide(m: &Lifter, d: &Decoded, signed: bool) -> Option<()> {
    let (names, divisor) = (d.accumulator(), d.source(0)?);
    let dividend = m.concat(&names.map(|name| m.named(name)));
    let quotient = m.divide(signed, dividend, m.extend(signed, divisor, 2 * d.bits));
    let quotient = m.resize(quotient, d.bits);
    m.set_named(names[0], quotient);
    m.set_named(
        names[1],
        m.subtract(m.named(names[0]), m.multiply(quotient, divisor)),
    );
    Status::default().write(m);
    m.trap_on_division(signed, dividend, divisor);
    Some(())
}
