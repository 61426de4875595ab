//! Where a signal handler finds each register.
//!
//! The runtime sees the machine as an *image* of 32-bit words, in regions of 4,096 bytes: the
//! signal's context, the memory that instructions use, and then any state that the context points to.

use std::collections::BTreeMap;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::meanings::{Lane, Meanings, Number};

pub const REGION: u32 = 4096;

/// Some bits of one word of the image.
#[derive(Clone, Copy)]
pub struct Spot {
    pub word: u32,
    pub shift: u32,
    pub bits: u32,
}

impl Spot {
    pub fn mask(self) -> u32 {
        (u32::MAX >> (32 - self.bits)) << self.shift
    }

    pub fn read(self, word: u32) -> u32 {
        (word & self.mask()) >> self.shift
    }
}

/// Some bits of a whole register, and where they are kept.
#[derive(Clone, Copy)]
pub struct Piece {
    pub low: u32,
    pub bits: u32,
    pub spot: Spot,
    /// From the bits in the image to the bits in the semantics.
    pub decode: fn(u32) -> u32,
}

impl Piece {
    /// What the image holds for a register with this value. Of a coded piece, the nearest that it can.
    pub fn encode(&self, value: &Number) -> u32 {
        let wanted = value.slice(self.low, self.bits).word_at(0) as u32;
        let count = 1_u64 << self.spot.bits;
        let first = (u64::from(wanted) % count) as u32;
        let mut codes = std::iter::once(first).chain(0..count.min(256) as u32);
        let exact = codes.find(|&code| (self.decode)(code) == wanted);
        exact.unwrap_or(first)
    }
}

pub struct Layout<'a> {
    target: &'a Target,
    meanings: &'a Meanings<'a>,
    /// By whole register.
    pub pieces: BTreeMap<PhysReg, Vec<Piece>>,
    /// The program counter's words, lowest first.
    pub counter: Vec<Spot>,
    /// What every run starts with.
    pub constants: Vec<(Spot, u32)>,
}

impl<'a> Layout<'a> {
    pub fn new(target: &'a Target, meanings: &'a Meanings<'a>) -> Self {
        Self {
            target,
            meanings,
            pieces: BTreeMap::new(),
            counter: Vec::new(),
            constants: Vec::new(),
        }
    }

    /// The words of the integer of `bytes` at `offset`, lowest first.
    fn words(&self, offset: u32, bytes: u32) -> Vec<Spot> {
        let spot = |word| Spot {
            word,
            shift: 0,
            bits: 32,
        };
        let mut spots: Vec<Spot> = (offset / 4..(offset + bytes) / 4).map(spot).collect();
        if !self.target.triple.is_little_endian() {
            spots.reverse();
        }
        spots
    }

    /// A register that this LLVM lacks is left out.
    fn place(&mut self, name: &str, piece: Piece) {
        if let Some(reg) = self.target.tables.reg(name) {
            let lane = self.meanings.lanes(reg)[0];
            let low = lane.low + piece.low;
            let pieces = self.pieces.entry(lane.whole).or_default();
            pieces.push(Piece { low, ..piece });
        }
    }

    /// The register's bits from `low` up are the integer of `bytes` at `offset`.
    pub fn part(&mut self, name: &str, low: u32, offset: u32, bytes: u32) {
        for (spot, place) in self.words(offset, bytes).into_iter().zip(0..) {
            let piece = Piece {
                low: low + 32 * place,
                bits: 32,
                spot,
                decode: |bits| bits,
            };
            self.place(name, piece);
        }
    }

    /// Registers of `bytes` each, side by side. Names are separated by spaces, and `_` skips a place.
    pub fn row(&mut self, names: &str, offset: u32, bytes: u32) {
        for (name, place) in names.split(' ').zip(0..) {
            self.part(name, 0, offset + place * bytes, bytes);
        }
    }

    /// The register's `bits` from `low` up are those from `shift` up in the word at `offset`.
    pub fn bits(&mut self, name: &str, (low, bits): (u32, u32), offset: u32, shift: u32) {
        self.coded(name, (low, bits), offset, (shift, bits), |bits| bits);
    }

    /// The same where the semantics spells the bits in another way.
    pub fn coded(
        &mut self,
        name: &str,
        (low, bits): (u32, u32),
        offset: u32,
        (shift, stored): (u32, u32),
        decode: fn(u32) -> u32,
    ) {
        let spot = Spot {
            word: offset / 4,
            shift,
            bits: stored,
        };
        let piece = Piece {
            low,
            bits,
            spot,
            decode,
        };
        self.place(name, piece);
    }

    pub fn program_counter(&mut self, offset: u32, bytes: u32) {
        self.counter = self.words(offset, bytes);
    }

    pub fn constant(&mut self, offset: u32, (shift, bits): (u32, u32), value: u32) {
        let word = offset / 4;
        self.constants.push((Spot { word, shift, bits }, value));
    }

    /// Whether the image has all bits of a lane.
    pub fn holds(&self, lane: Lane) -> bool {
        let pieces = self.pieces.get(&lane.whole).into_iter().flatten();
        let shared = |piece: &Piece| {
            let end = (piece.low + piece.bits).min(lane.low + lane.bits);
            end.saturating_sub(piece.low.max(lane.low))
        };
        pieces.map(shared).sum::<u32>() == lane.bits
    }
}

/// The names that `pattern` gives with each number in place of its `#`, separated by spaces.
pub fn numbered(pattern: &str, numbers: std::ops::Range<u32>) -> String {
    let names = numbers.map(|number| pattern.replace('#', &number.to_string()));
    names.collect::<Vec<_>>().join(" ")
}
