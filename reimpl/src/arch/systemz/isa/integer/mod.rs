//! Loads and arithmetic in the general registers, after the Principles of Operation, chapter 7.

mod decode;

use super::conditions::{
    self, accepts, compared, condition, of_logic, of_signed, of_unsigned, set_code, sign_of,
};
use super::memory::{address, address_length, relative};
use crate::verify::semantics::{Flags, Lifter, Op, Term};
use decode::{Extension, Operator};

/// An immediate in a field of this width and sign, extended to `bits`.
pub fn immediate(m: &Lifter, index: usize, (encoded, signed): (u32, bool), bits: u32) -> Term {
    match signed {
        // LLVM writes one that fills its operand either way.
        _ if encoded == bits => m.field(index, -1 << (encoded - 1)..=(1 << encoded) - 1, 1),
        true => m.signed_field(index, encoded, 1),
        false => m.unsigned_field(index, encoded, 1),
    };
    m.low(index, bits)
}

/// The operand or address at `index`, extended to `bits`.
fn source(m: &Lifter, index: usize, extension: Extension, bits: u32) -> Option<Term> {
    let (operand, (size, signed)) = (
        m.desc().operands.get(index)?,
        extension.unwrap_or((bits, false)),
    );
    let value = match operand.class(true) {
        _ if operand.is_memory => m.load(address(m, index), size),
        Some(_) => m.low(index, size),
        None if m.name.ends_with("RL") => {
            let value = m.load(relative(m, index)?, size);
            m.require_alignment(size / 8);
            value
        }
        None => return Some(immediate(m, index, (size, signed), bits)),
    };
    Some(m.extend(signed, value, bits))
}

/// The index of the operand after the one, or the address, at `index`.
fn after(m: &Lifter, index: usize) -> usize {
    match m.desc().operands.get(index) {
        Some(operand) if operand.is_memory => index + address_length(m, index),
        _ => index + 1,
    }
}

pub fn lift(m: &Lifter, name: &str) -> Option<()> {
    let (operator, extension) = decode::family(name)?;
    let (desc, start) = (m.desc(), m.desc().def_count);
    let is_in_storage = desc.operands.first()?.is_memory;
    let bits = if is_in_storage {
        decode::storage_bits(name)
    } else {
        m.width(0).min(64)
    };
    let only = || source(m, start, extension, bits);
    let pair = || source(m, start, None, bits).zip(source(m, after(m, start), extension, bits));
    // Code 2 or 3 means a carry, or no borrow.
    let carry = || accepts(m, m.named("cc"), 0b0011);
    let arithmetic = |flags: Flags, signed, is_subtraction| {
        let code = match signed {
            true => {
                m.may_wrap(flags.value, flags.overflow);
                let mut code = of_signed(m, flags.value, flags.overflow);
                // Only the sum of two most negative numbers is zero and overflows.
                if is_subtraction
                    || extension.is_some_and(|it| it.0 < bits)
                    || m.imm(2).is_some_and(|it| it as i32 != i32::MIN) && !desc.may_load()
                {
                    code[0] = flags.zero;
                }
                code
            }
            false => of_unsigned(m, flags, is_subtraction),
        };
        (flags.value, Some(code))
    };
    let negated = |value| m.subtraction(m.constant(0, bits), value, None);
    let (value, code) = match operator {
        Operator::Load => (only()?, None),
        Operator::LoadReversed => (m.reverse(only()?, 8), None),
        Operator::LoadAndTest => only().map(|value| (value, Some(sign_of(m, value))))?,
        Operator::LoadOnCondition => {
            let test = condition(m, after(m, start + 1))?;
            (pair().map(|(old, new)| m.choose(test, new, old))?, None)
        }
        Operator::InsertByte => (
            pair().map(|(old, new)| m.insert(old, 0, m.resize(new, 8)))?,
            None,
        ),
        Operator::Negate => arithmetic(negated(only()?), true, true),
        Operator::Absolute => {
            let (source, negated) = only().map(|it| (it, negated(it)))?;
            let value = m.choose(m.sign(source), negated.value, source);
            (value, Some(of_signed(m, value, negated.overflow)))
        }
        Operator::NegativeAbsolute => {
            let value = only().map(|it| m.choose(m.sign(it), it, m.negate(it)))?;
            (value, Some(sign_of(m, value)))
        }
        Operator::Add { signed } => {
            arithmetic(pair().map(|(a, b)| m.addition(a, b, None))?, signed, false)
        }
        Operator::Subtract { signed } => arithmetic(
            pair().map(|(a, b)| m.subtraction(a, b, None))?,
            signed,
            true,
        ),
        Operator::AddWithCarry => arithmetic(
            pair().map(|(a, b)| m.addition(a, b, Some(carry())))?,
            false,
            false,
        ),
        Operator::SubtractWithBorrow => {
            let borrow = Some(m.not(carry()));
            arithmetic(
                pair().map(|(a, b)| m.subtraction(a, b, borrow))?,
                false,
                true,
            )
        }
        Operator::Multiply => {
            let (a, b) = pair()?;
            let value = m.multiply(a, b);
            let fits = || {
                m.equal(
                    m.multiply_high([true; 2], a, b),
                    m.repeat(m.sign(value), bits),
                )
            };
            (
                value,
                name.ends_with('C')
                    .then(|| of_signed(m, value, m.not(fits()))),
            )
        }
        Operator::MultiplyWide { signed } => {
            let a = if name == "MGRK" {
                m.get(1)
            } else {
                members(m)[1]
            };
            let b = source(m, 2, extension, 64)?;
            (
                m.concat(&[m.multiply_high([signed; 2], a, b), m.multiply(a, b)]),
                None,
            )
        }
        Operator::Divide { signed } => return divide(m, signed, extension),
        Operator::Compare { signed } => {
            return pair().map(|(a, b)| set_code(m, compared(m, signed, a, b)));
        }
        Operator::Logic {
            op,
            inverts_second,
            inverts_result,
        } => {
            let value = match pair()? {
                _ if op == Op::Xor && !desc.may_load() && m.same(1, 2) => m.constant(0, bits),
                (a, b) => m.build(op, &[a, m.is(b, !inverts_second)], bits),
            };
            let value = m.is(value, !inverts_result);
            (value, Some(of_logic(m, value)))
        }
        Operator::Shift(op) => {
            let value = m.shift(op, m.get(1), m.resize(address(m, 2), 6));
            (
                value,
                (op == Op::ShiftRight { signed: true }).then(|| sign_of(m, value)),
            )
        }
        Operator::Rotate => {
            let (twice, count) = (
                m.concat(&[m.get(1); 2]),
                m.resize(address(m, 2), bits.ilog2()),
            );
            (
                m.slice(m.shift(Op::ShiftLeft, twice, count), bits, bits),
                None,
            )
        }
        Operator::FindLeftmostOne => find_leftmost_one(m, only()?),
        Operator::CountOnes => {
            let is_whole = name == "POPCNTOpt" && m.field(2, 0..=8, 8)? == 8;
            let (source, size) = (only()?, if is_whole { 64 } else { 8 });
            let counts =
                (0..64 / size).map(|place| m.count_ones(m.slice(source, place * size, size)));
            (m.concat(&Vec::from_iter(counts)), Some(of_logic(m, source)))
        }
    };
    match is_in_storage {
        true => m.store(address(m, 0), value),
        false => m.set(0, value),
    }
    code.into_iter().for_each(|code| set_code(m, code));
    Some(())
}

/// The even and the odd register of the pair in operand 1.
fn members(m: &Lifter) -> [Term; 2] {
    [0, 64].map(|low| m.slice(m.get(1), low, 64))
}

/// The remainder goes to the even register, and the quotient to the odd one.
fn divide(m: &Lifter, signed: bool, extension: Extension) -> Option<()> {
    let bits = if signed { 64 } else { extension?.0 };
    let ([even, odd], divisor) = (members(m), source(m, 2, extension, bits)?);
    let [high, low] = [even, odd].map(|member| m.resize(member, bits));
    let dividend = if signed { low } else { m.concat(&[low, high]) };
    let quotient = m.resize(
        m.divide(signed, dividend, m.zero_extend(divisor, m.bits(dividend))),
        bits,
    );
    let remainder = m.subtract(low, m.multiply(quotient, divisor));
    m.set(
        0,
        m.concat(&[m.insert(even, 0, remainder), m.insert(odd, 0, quotient)]),
    );
    m.trap_on_division(signed, dividend, divisor);
    Some(())
}

/// Gives the number of leading zeros, and the value without its leftmost one.
fn find_leftmost_one(m: &Lifter, source: Term) -> (Term, Option<conditions::Outcomes>) {
    let (zeros, is_empty, never) = (m.leading_zeros(source), m.is_zero(source), m.truth(false));
    let found = m.shift(
        Op::ShiftRight { signed: false },
        m.constant(i64::MIN, 64),
        zeros,
    );
    let value = m.concat(&[zeros, m.xor(source, found)]);
    (value, Some([is_empty, never, m.not(is_empty), never]))
}
