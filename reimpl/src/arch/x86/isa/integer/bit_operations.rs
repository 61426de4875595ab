//! Shifts, rotations, counts, and operations on single bits and fields.

use super::Status;
use super::decode::{BitChange, Count, Decoded, LowestBit, Operator, Shift, Source};
use crate::verify::semantics::{Lifter, Op, Term};

const RIGHT: Op = Op::ShiftRight { signed: false };

pub fn lift(m: &Lifter, d: &Decoded) -> Option<()> {
    let bits = d.bits;
    // BMI leaves the parity undefined.
    let status_of = |value, carry| Status {
        carry: Some(carry),
        parity: None,
        ..Status::of_logic(m, value)
    };
    let low_bits = |value, count| {
        m.and(
            value,
            m.not(m.shift(Op::ShiftLeft, m.constant(-1, bits), count)),
        )
    };
    let (value, status) = match d.operator {
        Operator::Shift(kind) => shift(m, d, kind)?,
        Operator::ShiftWithoutFlags(kind) => {
            d.write(shift(m, d, kind)?.0);
            return Some(());
        }
        Operator::TestBit(change) => return test_bit(m, d, change),
        Operator::Count(kind) => count(m, d, kind)?,
        Operator::AndNot => {
            let value = m.and(m.not(d.source(0)?), d.source(1)?);
            (value, status_of(value, m.truth(false)))
        }
        Operator::LowestBit(kind) => {
            let source = d.source(0)?;
            let value = match kind {
                LowestBit::Isolate => m.and(source, m.negate(source)),
                LowestBit::Clear => m.and(source, m.offset(source, -1)),
                LowestBit::MaskUpTo => m.xor(source, m.offset(source, -1)),
            };
            (
                value,
                status_of(value, m.is(m.is_zero(source), kind != LowestBit::Isolate)),
            )
        }
        Operator::ExtractBits => {
            let control = d.narrow_source(1, 32)?;
            let from_start = m.shift(RIGHT, d.source(0)?, m.resize(control, 8));
            let value = low_bits(from_start, m.slice(control, 8, 8));
            (
                value,
                Status {
                    sign: None,
                    ..status_of(value, m.truth(false))
                },
            )
        }
        Operator::ClearHighBits => {
            let count = d.count(1, 8)?;
            let value = low_bits(d.source(0)?, count);
            (
                value,
                status_of(value, m.not(m.below(count, m.constant(bits.into(), 8)))),
            )
        }
        _ => return None,
    };
    d.write(value);
    status.write(m);
    Some(())
}

fn shift(m: &Lifter, d: &Decoded, kind: Shift) -> Option<(Term, Status)> {
    let (bits, source) = (d.bits, d.source(0)?);
    let is_double = matches!(kind, Shift::DoubleLeft | Shift::DoubleRight);
    let is_rotation = matches!(kind, Shift::RotateLeft | Shift::RotateRight);
    let incoming = if is_double { d.source(1)? } else { source };
    let count_bits = if is_rotation { bits } else { bits.max(32) }.ilog2();
    let count = d.count(1 + usize::from(is_double), count_bits)?;
    let known = m.as_constant(m.zero_extend(count, 8)).map(|it| it as u32);
    // Only a double shift of 16 bits can go further, and the manual leaves that undefined.
    if is_double && known.unwrap_or((1 << count_bits) - 1) > bits {
        return None;
    }
    let value = match kind {
        Shift::Left => m.shift(Op::ShiftLeft, source, count),
        Shift::Right { signed } => m.shift(Op::ShiftRight { signed }, source, count),
        Shift::RotateLeft | Shift::DoubleLeft => m.slice(
            m.shift(Op::ShiftLeft, m.concat(&[incoming, source]), count),
            bits,
            bits,
        ),
        Shift::RotateRight | Shift::DoubleRight => {
            m.resize(m.shift(RIGHT, m.concat(&[source, incoming]), count), bits)
        }
    };
    // A count of zero keeps the flags, so one that may be zero says nothing of them.
    let Some(count) = known.filter(|count| (1..bits).contains(count)) else {
        return Some((value, Status::default()));
    };
    let last_out = match kind {
        Shift::Left | Shift::RotateLeft | Shift::DoubleLeft => bits - count,
        _ => count - 1,
    };
    let rest = if is_rotation {
        Status::default()
    } else {
        Status::of_logic(m, value)
    };
    let status = Status {
        carry: Some(m.bit(source, last_out)),
        overflow: (count == 1 && !is_rotation).then(|| m.xor(m.sign(source), m.sign(value))),
        ..rest
    };
    Some((value, status))
}

fn test_bit(m: &Lifter, d: &Decoded, change: BitChange) -> Option<()> {
    // With memory, an index in a register reaches past the operand.
    if matches!(d.sources[..], [Source::Memory(_), Source::Register(_)]) {
        return None;
    }
    let (source, place) = (d.source(0)?, d.count(1, d.bits.ilog2())?);
    let mask = m.shift(Op::ShiftLeft, m.constant(1, d.bits), place);
    match change {
        BitChange::None => {}
        BitChange::Set => d.write(m.or(source, mask)),
        BitChange::Clear => d.write(m.and(source, m.not(mask))),
        BitChange::Flip => d.write(m.xor(source, mask)),
    }
    let carry = Some(m.bit(m.shift(RIGHT, source, place), 0));
    Status {
        carry,
        ..Status::default()
    }
    .write(m);
    Some(())
}

fn count(m: &Lifter, d: &Decoded, kind: Count) -> Option<(Term, Status)> {
    let source = d.source(d.sources.len().checked_sub(1)?)?;
    let (is_empty, clear) = (m.is_zero(source), Some(m.truth(false)));
    let zeros = |value| {
        let (carry, zero) = (Some(is_empty), Some(m.is_zero(value)));
        (
            value,
            Status {
                carry,
                zero,
                ..Status::default()
            },
        )
    };
    let scanned = Status {
        zero: Some(is_empty),
        ..Status::default()
    };
    // A scan of zero keeps its destination, which only later versions of LLVM make an operand.
    let scan = |place| {
        let kept = d.source(0).filter(|_| d.sources.len() == 2);
        let kept = kept.unwrap_or_else(|| m.undefined(d.bits));
        (m.choose(is_empty, kept, place), scanned)
    };
    Some(match kind {
        Count::Ones => {
            let status = Status {
                carry: clear,
                parity: clear,
                sign: clear,
                overflow: clear,
                ..scanned
            };
            (m.count_ones(source), status)
        }
        Count::LeadingZeros => zeros(m.leading_zeros(source)),
        Count::TrailingZeros => zeros(m.trailing_zeros(source)),
        Count::LowestSet => scan(m.trailing_zeros(source)),
        Count::HighestSet => {
            scan(m.offset(m.negate(m.leading_zeros(source)), i64::from(d.bits) - 1))
        }
    })
}
