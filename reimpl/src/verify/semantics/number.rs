//! Concrete strings of bits, of any length.

use std::fmt;

use smallvec::SmallVec;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Number {
    bits: u32,
    /// The lowest first. Bits past the end are clear.
    words: SmallVec<[u64; 2]>,
}

impl Number {
    pub fn from_words(bits: u32, word: impl FnMut(u32) -> u64) -> Self {
        let mut words: SmallVec<[u64; 2]> = (0..bits.div_ceil(64)).map(word).collect();
        if let (Some(last), spare @ 1..) = (words.last_mut(), bits.wrapping_neg() % 64) {
            *last &= u64::MAX >> spare;
        }
        Self { bits, words }
    }

    pub fn from_bits(bits: impl IntoIterator<Item = bool>) -> Self {
        let bits: Vec<bool> = bits.into_iter().collect();
        let mut words = bits.chunks(64).map(|chunk| {
            let from_top = chunk.iter().rev();
            from_top.fold(0, |word, &bit| word << 1 | u64::from(bit))
        });
        Self::from_words(bits.len() as u32, |_| words.next().unwrap_or(0))
    }

    /// With its sign extended to any width.
    pub fn new(value: i128, bits: u32) -> Self {
        Self::from_words(bits, |place| (value >> (64 * place).min(127)) as u64)
    }

    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The 64 bits from `low` up.
    pub fn word_at(&self, low: u32) -> u64 {
        let word = |place: u32| u128::from(self.words.get(place as usize).copied().unwrap_or(0));
        ((word(low / 64) | word(low / 64 + 1) << 64) >> (low % 64)) as u64
    }

    pub fn bit(&self, place: u32) -> bool {
        self.word_at(place) & 1 == 1
    }

    /// Of the lowest 128 bits.
    pub fn unsigned(&self) -> u128 {
        u128::from(self.word_at(0)) | u128::from(self.word_at(64)) << 64
    }

    pub fn signed(&self) -> i128 {
        let spare = 128 - self.bits.clamp(1, 128);
        (self.unsigned() as i128) << spare >> spare
    }

    pub fn is_zero(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub fn count_ones(&self) -> u32 {
        self.words.iter().map(|word| word.count_ones()).sum()
    }

    /// Bits past the end are clear.
    pub fn slice(&self, low: u32, bits: u32) -> Self {
        Self::from_words(bits, |place| self.word_at(low + 64 * place))
    }

    pub fn below(&self, high: &Self) -> Self {
        Self::from_words(self.bits + high.bits, |place| {
            let above = match (64 * place).checked_sub(self.bits) {
                Some(from) => high.word_at(from),
                None => (high.word_at(0).checked_shl(self.bits - 64 * place)).unwrap_or(0),
            };
            self.word_at(64 * place) | above
        })
    }

    /// Combines the two word by word.
    pub fn zip(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self::from_words(self.bits, |place| {
            combine(self.word_at(64 * place), other.word_at(64 * place))
        })
    }

    pub fn not(&self) -> Self {
        self.zip(self, |word, _| !word)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut words = self.words.iter().rev().skip_while(|&&word| word == 0);
        match words.next().copied().unwrap_or(0) {
            small @ ..10 if self.count_ones() == small.count_ones() => write!(f, "{small}"),
            top => {
                write!(f, "{top:#x}")?;
                words.try_for_each(|word| write!(f, "{word:016x}"))
            }
        }
    }
}
