//! What is known of the bits of a value, which is what decides whether a pointer is aligned.

use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Not, Shl, Shr, Sub};

/// Why the other bits are not known. A result has the last of its inputs' reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// They can be anything when the code runs.
    Free,
    /// They went through something that is not followed.
    Lost,
    /// The program or a callee answers for them.
    Trusted,
}

/// The low `count` bits are those of `factor` times the entry's stack pointer, plus `offset`. Some
/// targets realign by subtracting the pointer's own low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Tie {
    count: u32,
    factor: i64,
    offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    known: i64,
    /// The known bits that are set.
    ones: i64,
    tie: Option<Tie>,
    pub doubt: Doubt,
    /// It may be made from the stack pointer.
    pub is_address: bool,
}

/// How a pointer fails an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skew {
    /// It is this many bytes past a multiple of this many.
    Past(u64, u64),
    /// Nothing makes it a multiple of more than this many bytes.
    Only(u64),
    Unfollowed,
}

/// A mask of the lowest `count` bits.
fn low_mask(count: i64) -> i64 {
    match count {
        ..=0 => 0,
        64.. => -1,
        _ => !(-1 << count),
    }
}

impl Bits {
    pub fn unknown(doubt: Doubt) -> Self {
        Self {
            known: 0,
            ones: 0,
            tie: None,
            doubt,
            is_address: false,
        }
    }

    /// The entry's stack pointer, which is `past` bytes above a multiple of `alignment`.
    pub fn of_entry(alignment: u64, past: i64) -> Self {
        let known = low_mask(alignment.trailing_zeros().into());
        Self {
            known,
            ones: past & known,
            tie: Some(Tie {
                count: 64,
                factor: 1,
                offset: 0,
            }),
            doubt: Doubt::Free,
            is_address: true,
        }
    }

    /// Its value as a signed integer of `width` bits, if all of those are known.
    pub fn constant(self, width: u32) -> Option<i64> {
        (self.known_low() >= width).then(|| self.ones << (64 - width) >> (64 - width))
    }

    /// How many of the lowest bits are known.
    pub fn known_low(self) -> u32 {
        self.known.trailing_ones()
    }

    /// None if it is a multiple of `alignment`, or trusted to be.
    pub fn skew(self, alignment: u64) -> Option<Skew> {
        let wanted = alignment.max(1).trailing_zeros();
        let count = self.known_low().min(wanted);
        match (self.ones & low_mask(count.into()), self.doubt) {
            (0, _) if count == wanted => None,
            (0, Doubt::Free) => Some(Skew::Only(1 << count)),
            (0, Doubt::Lost) => Some(Skew::Unfollowed),
            (0, Doubt::Trusted) => None,
            (past, _) => Some(Skew::Past(past as u64, 1 << count)),
        }
    }

    /// What holds of a value that is one of the two.
    pub fn either(self, other: Self) -> Self {
        let known = self.known & other.known & !(self.ones ^ other.ones);
        let tie = self.tie.zip(other.tie).and_then(|(one, other)| {
            let agreed = (one.offset ^ other.offset).trailing_zeros();
            let count = one.count.min(other.count).min(agreed);
            (one.factor == other.factor).then_some(Tie { count, ..one })
        });
        let mut result = self.with(other, known, self.ones);
        // The program chooses between a local and a pointer of its own.
        if self.is_address != other.is_address {
            result.doubt = Doubt::Trusted;
        }
        Self { tie, ..result }
    }

    /// The lowest `count` bits, extended in a way that is not followed.
    pub fn low(self, count: i64) -> Self {
        let known = self.known & low_mask(count);
        self.with(self, known, self.ones)
    }

    /// Its lowest `count` bits, with `high` above them.
    pub fn below(self, count: u32, high: Self) -> Self {
        let (mask, high) = (low_mask(count.into()), high << count.into());
        let low = self & mask;
        match high.constant(64) {
            Some(0) => low,
            _ => low.with(high, low.known & high.known, low.ones | high.ones),
        }
    }

    /// A result of these two.
    fn with(self, other: Self, known: i64, ones: i64) -> Self {
        Self {
            known,
            ones: ones & known,
            tie: None,
            doubt: match known {
                -1 => Doubt::Free,
                _ => self.doubt.max(other.doubt),
            },
            is_address: self.is_address || other.is_address,
        }
    }

    /// The same for an operation on both. Two unknown values of one kind may depend on each other.
    fn combined(self, other: Self, known: i64, ones: i64) -> Self {
        let mut result = self.with(other, known, ones);
        if self.known != -1 && other.known != -1 && self.is_address == other.is_address {
            result.doubt = result.doubt.max(Doubt::Lost);
        }
        result
    }

    fn zeros(self) -> i64 {
        self.known & !self.ones
    }

    fn tie(self) -> Tie {
        self.tie.unwrap_or(Tie {
            count: self.known_low(),
            factor: 0,
            offset: self.ones,
        })
    }
}

impl From<i64> for Bits {
    fn from(value: i64) -> Self {
        Self {
            known: -1,
            ones: value,
            ..Self::unknown(Doubt::Free)
        }
    }
}

impl<T: Into<Bits>> Add<T> for Bits {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        match (self.constant(64), other.constant(64)) {
            (_, Some(0)) => return self,
            (Some(0), _) => return other,
            _ => {}
        }
        let (one, two) = (self.tie(), other.tie());
        let tie = Tie {
            count: one.count.min(two.count),
            factor: one.factor.wrapping_add(two.factor),
            offset: one.offset.wrapping_add(two.offset),
        };
        let count = self.known_low().min(other.known_low());
        let (count, sum) = match tie.factor == 0 && tie.count > count {
            true => (tie.count, tie.offset),
            false => (count, self.ones.wrapping_add(other.ones)),
        };
        Self {
            tie: (tie.factor != 0).then_some(tie),
            ..self.combined(other, low_mask(count.into()), sum)
        }
    }
}

impl Neg for Bits {
    type Output = Self;

    fn neg(self) -> Self {
        let tie = self.tie.map(|tie| Tie {
            factor: tie.factor.wrapping_neg(),
            offset: tie.offset.wrapping_neg(),
            ..tie
        });
        Self { tie, ..!self + 1 }
    }
}

impl<T: Into<Bits>> Sub<T> for Bits {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl<T: Into<Bits>> Mul<T> for Bits {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        match other.constant(64) {
            Some(1) => return self,
            Some(-1) => return -self,
            _ => {}
        }
        let zeros = |bits: Self| bits.zeros().trailing_ones();
        let count = (self.known_low() + zeros(other)).min(other.known_low() + zeros(self));
        let product = self.ones.wrapping_mul(other.ones);
        self.combined(other, low_mask(count.into()), product)
    }
}

impl Not for Bits {
    type Output = Self;

    fn not(self) -> Self {
        self.with(self, self.known, !self.ones)
    }
}

impl<T: Into<Bits>> BitAnd<T> for Bits {
    type Output = Self;

    fn bitand(self, other: T) -> Self {
        let other = other.into();
        let (ones, kept) = (self.ones & other.ones, other.ones.trailing_ones());
        let tie = self.tie.filter(|_| kept > 0).map(|tie| Tie {
            count: tie.count.min(kept),
            ..tie
        });
        Self {
            tie,
            ..self.combined(other, ones | self.zeros() | other.zeros(), ones)
        }
    }
}

impl<T: Into<Bits>> BitOr<T> for Bits {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        !(!self & !other.into())
    }
}

impl Shl<i64> for Bits {
    type Output = Self;

    fn shl(self, by: i64) -> Self {
        let by = by & 63;
        self.with(self, self.known << by | low_mask(by), self.ones << by)
    }
}

/// With zeros.
impl Shr<i64> for Bits {
    type Output = Self;

    fn shr(self, by: i64) -> Self {
        let kept = low_mask(64 - (by & 63));
        self.with(
            self,
            self.known >> (by & 63) | !kept,
            self.ones >> (by & 63) & kept,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is known of `value` when only its bits in `known` are.
    fn partly(value: i64, known: i64) -> Bits {
        Bits::from(value).either(Bits::from(value ^ !known))
    }

    #[test]
    fn what_is_known_of_a_result_is_true() {
        let values = [0, 1, 8, 24, -16, -129, 0x7f0, i64::MIN, 0x1234_5678_9abc];
        let masks = [0, 3, 15, 0xf0, 0xffff_ffff, -1];
        let all = || {
            values
                .iter()
                .flat_map(|&it| masks.map(|mask| (it, partly(it, mask))))
        };
        for ((x, a), (y, b)) in all().flat_map(|one| all().map(move |other| (one, other))) {
            let results = [
                (x.wrapping_add(y), a + b),
                (x.wrapping_sub(y), a - b),
                (x.wrapping_mul(y), a * b),
                (x & y, a & b),
                (x | y, a | b),
                (x << (y & 63), a << y),
                ((x as u64 >> (y & 63)) as i64, a >> y),
                (x & 0xfff | y << 12, a.below(12, b)),
            ];
            for (place, (truth, bits)) in results.into_iter().enumerate() {
                assert_eq!(truth & bits.known, bits.ones, "{place}: {a:?}, {b:?}");
            }
        }
    }

    #[test]
    fn a_pointer_less_its_own_low_bits_is_aligned() {
        let pointer = Bits::of_entry(16, 0) - 48;
        assert_eq!(pointer.skew(64), Some(Skew::Only(16)));
        assert_eq!((pointer - (pointer & 63)).skew(64), None);
        let lowered = pointer + (Bits::from(-16) - (pointer & 63));
        assert_eq!(lowered.skew(64), Some(Skew::Past(48, 64)));
    }
}
