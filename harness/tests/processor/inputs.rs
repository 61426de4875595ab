//! Chooses the registers and the memory with which an instruction runs.

use std::collections::BTreeMap;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::verify::meanings::{Cell, HERE, Number, Op, Term, Terms, Valuation};

use crate::bench::Bench;
use crate::meaning::{Bytes, parts_of};
use crate::program::{MEMORY, Site};
use crate::random::Random;
use crate::trial::Trial;
use crate::twins;

#[derive(Default)]
pub struct Inputs {
    /// By whole register.
    pub registers: BTreeMap<PhysReg, Number>,
    pub memory: BTreeMap<u64, u8>,
    /// Of the instruction.
    address: u64,
}

/// `value` with `part` in place of its bits from `low` up.
pub fn with_bits(value: &Number, low: u32, part: &Number) -> Number {
    let end = low + part.bits();
    let above = value.slice(end, value.bits().saturating_sub(end));
    let joined = value.slice(0, low).below(part).below(&above);
    joined.slice(0, value.bits())
}

/// The address of each byte of an access, from the value's lowest.
pub fn addresses(bench: &Bench, start: u64, count: u32) -> Vec<u64> {
    let mut addresses: Vec<u64> = (start..start + u64::from(count)).collect();
    if !bench.target.triple.is_little_endian() {
        addresses.reverse();
    }
    addresses
}

impl Inputs {
    /// `None` if no choice was found that keeps the instruction within the program.
    pub fn choose(bench: &Bench, trial: &Trial, site: Site, key: (u64, u64)) -> Option<Self> {
        let (terms, meaning) = (bench.terms(), &trial.meaning);
        let mut random = Random::of((key, &trial.text));
        let mut inputs = Self {
            address: site.start,
            ..Self::default()
        };
        // Comparisons turn on equal and adjacent values.
        let common = random.word();
        let is_close = random.one_in(3);
        let mut value = |bits| match is_close {
            true => Number::from_words(bits, |_| common.wrapping_add(random.pick(&[0, 0, 0, 1]))),
            false => random.number(bits),
        };
        for &whole in &trial.registers {
            let bits = bench.meanings.lanes(whole)[0].bits;
            inputs.set(bench, whole, value(bits));
        }
        let loads = meaning.loads.iter();
        let mut loaded: Vec<Number> = loads.map(|load| value(8 * load.count)).collect();
        for (argument, value) in twins::arguments(terms, trial, key) {
            let (source, low) = terms.unsliced(argument);
            match terms.op(source) {
                Op::Entry(Cell::Register(whole)) if inputs.registers.contains_key(&whole) => {
                    let value = with_bits(&inputs.registers[&whole], low, &value);
                    inputs.set(bench, whole, value);
                }
                Op::Loaded(load) => {
                    let load = usize::from(load);
                    loaded[load] = with_bits(&loaded[load], low, &value);
                }
                _ => {}
            }
        }
        for access in meaning.accesses() {
            if inputs.place_of(bench, trial, access).is_none() {
                let room = MEMORY.end - u64::from(access.count);
                let wanted = random.pick(&[room, room - 512, room - 512])
                    - random.below(2) * random.below(64);
                let wanted = wanted - wanted % u64::from(access.alignment);
                inputs.steer(bench, trial, access.address, wanted);
            }
        }
        if let Some(destination) = meaning.destination {
            let wanted = site.exits[1] + bench.platform.mode_bit;
            match terms.op(destination) {
                Op::Loaded(load) => {
                    loaded[usize::from(load)] = Number::new(wanted.into(), terms.bits(destination));
                }
                _ => inputs
                    .steer(bench, trial, destination, wanted)
                    .then_some(())?,
            }
        }
        for (&load, value) in meaning.loads.iter().zip(loaded) {
            let start = inputs.place_of(bench, trial, load)?;
            let bytes = (0..load.count).map(|byte| value.word_at(8 * byte) as u8);
            let addresses = addresses(bench, start, load.count);
            inputs.memory.extend(addresses.into_iter().zip(bytes));
        }
        let is_placed = |access| inputs.place_of(bench, trial, access).is_some();
        // A step's loads come before its stores, which a move of overlapping runs would not keep to.
        let span = |access: Bytes| {
            let start = inputs.place_of(bench, trial, access)?;
            Some(start..start + u64::from(access.count))
        };
        let overlaps = |load: Bytes, store: Bytes| {
            let spans = span(load).zip(span(store));
            load.address != store.address
                && spans.is_some_and(|(a, b)| a.start < b.end && b.start < a.end)
        };
        let is_apart = |&load| !meaning.stores.iter().any(|store| overlaps(load, store.0));
        (meaning.accesses().all(is_placed)
            && meaning.loads.iter().all(is_apart)
            && inputs.keeps_promises(bench, trial))
        .then_some(inputs)
    }

    /// Gives a register the value that comes nearest among those which the processor can hold.
    fn set(&mut self, bench: &Bench, whole: PhysReg, mut value: Number) {
        for piece in &bench.layout.pieces[&whole] {
            if piece.bits != piece.spot.bits {
                let held = (piece.decode)(piece.encode(&value));
                value = with_bits(&value, piece.low, &Number::new(held.into(), piece.bits));
            }
        }
        self.registers.insert(whole, value);
    }

    /// The values of a trial's terms.
    pub fn valuation<'t>(&self, bench: &Bench<'t>, trial: &Trial) -> Valuation<'t> {
        let terms: &Terms = bench.terms();
        let mut valuation = Valuation::new(terms, 0);
        let here = terms.leaf(Op::Symbol(terms.name(HERE)), 64);
        valuation.give([(here, Number::new(self.address.into(), 64))]);
        for (&whole, value) in &self.registers {
            let entry = terms.leaf(Op::Entry(Cell::Register(whole)), value.bits());
            valuation.give([(entry, value.clone())]);
        }
        for &(term, load) in trial.loaded.iter().filter(|_| !self.memory.is_empty()) {
            let start = valuation.value(load.address).word_at(0);
            let bytes = addresses(bench, start, load.count).into_iter();
            let bytes = bytes.map(|at| Number::new(self.memory[&at].into(), 8));
            let value = bytes.fold(Number::default(), |low, high| low.below(&high));
            valuation.give([(term, value.slice(0, terms.bits(term)))]);
        }
        valuation
    }

    /// Of a term that reads no memory.
    fn value_of(&self, bench: &Bench, trial: &Trial, term: Term) -> u64 {
        let registers = Self {
            registers: self.registers.clone(),
            memory: BTreeMap::new(),
            address: self.address,
        };
        registers.valuation(bench, trial).value(term).word_at(0)
    }

    /// The address of an access, if that is in the memory and aligned as its step demands.
    fn place_of(&self, bench: &Bench, trial: &Trial, access: Bytes) -> Option<u64> {
        let start = self.value_of(bench, trial, access.address);
        let fits = (MEMORY.start..=MEMORY.end - u64::from(access.count)).contains(&start);
        (fits && start.is_multiple_of(access.alignment.into())).then_some(start)
    }

    /// Changes one register so that `term` gets the value `wanted`, if one can.
    fn steer(&mut self, bench: &Bench, trial: &Trial, term: Term, wanted: u64) -> bool {
        let terms = bench.terms();
        for part in parts_of(terms, &[term]) {
            let Op::Entry(Cell::Register(whole)) = terms.op(part) else {
                continue;
            };
            let Some(old) = self.registers.get(&whole).cloned() else {
                continue;
            };
            let missing = wanted.wrapping_sub(self.value_of(bench, trial, term));
            let moved = Number::new(old.word_at(0).wrapping_add(missing).into(), 64);
            self.set(bench, whole, with_bits(&old, 0, &moved));
            if self.value_of(bench, trial, term) == wanted {
                return true;
            }
            self.set(bench, whole, old);
        }
        false
    }

    /// Whether the inputs are ones for which the opcode is meant, as those of a disjoint OR.
    fn keeps_promises(&self, bench: &Bench, trial: &Trial) -> bool {
        trial.promises.is_empty() || {
            let valuation = self.valuation(bench, trial);
            let mut promises = trial.promises.iter();
            promises.all(|&[one, other]| valuation.value(one) == valuation.value(other))
        }
    }
}
