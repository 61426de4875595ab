//! Finds the bytes of each item of a function.
//!
//! The object has no labels, so the walk goes from the function's symbol on and expects each item in turn. Inline
//! assembly and expansions have no known length. For each, the walk tries the lengths after which the next item fits,
//! and goes back if a later one does not, or if a branch then misses its target. Only where no such reading exists
//! does it walk once more, and note each instruction that differs.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::encoder::Fetched;
use super::items::{Item, Portion};
use super::reference::{Reference, Resolved};
use super::template::{Rendering, Shape, Want};
use super::{Flaw, Reader, revision};
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;

/// After a difference, so many items have to fit before the walk trusts its place again.
pub const CONFIRMATIONS: usize = 3;
/// How many complete readings are tried.
const MOST_READINGS: usize = 16;
/// In instructions.
const LONGEST_EXPANSION: usize = 512;

/// One reading of a function's bytes.
#[derive(Clone, Default)]
pub struct Pairing<'p> {
    /// By item. That of a block's head is empty, and comes before any padding that may run.
    pub spans: Vec<Range<u64>>,
    pub sightings: Vec<Sighting<'p>>,
    /// Those of templates, each with its item.
    pub labels: Vec<(usize, &'p str, u64)>,
    pub flaws: Vec<(usize, Flaw)>,
}

/// A field of the object in which an item has an address.
#[derive(Clone)]
pub struct Sighting<'p> {
    pub item: usize,
    /// That of its instruction.
    pub address: u64,
    pub operand: Option<u8>,
    pub reference: &'p Reference,
    pub reach: Resolved,
}

#[derive(Clone, Copy)]
pub struct Cursor {
    pub address: u64,
    /// See [`super::Encoder::predicate`].
    pub state: u16,
}

/// An item without a known length, and the last end that was tried for it.
struct Choice {
    item: usize,
    start: Cursor,
    end: Option<Cursor>,
    tried: usize,
    mark: [usize; 4],
}

impl Pairing<'_> {
    fn mark(&self) -> [usize; 4] {
        [
            self.spans.len(),
            self.sightings.len(),
            self.labels.len(),
            self.flaws.len(),
        ]
    }

    fn go_back(&mut self, [spans, sightings, labels, flaws]: [usize; 4]) {
        self.spans.truncate(spans);
        self.sightings.truncate(sightings);
        self.labels.truncate(labels);
        self.flaws.truncate(flaws);
    }
}

impl<'p> Reader<'p> {
    /// A reading in which every instruction is as MIR has it: the first without a flaw, else the first.
    pub(super) fn pair_exactly(&self, start: u64) -> Option<Pairing<'p>> {
        let (mut pairing, mut choices) = (Pairing::default(), Vec::<Choice>::new());
        let (mut tried, mut first, mut readings) = (FxHashSet::default(), None, 0);
        let mut cursor = Some(Cursor {
            address: start,
            state: 0,
        });
        while self.spend() {
            let index = pairing.spans.len();
            cursor = match (cursor, self.items.get(index)) {
                (Some(_), None) => {
                    let flaws = self.settle(&pairing);
                    if flaws.is_empty() && pairing.flaws.is_empty() {
                        return Some(pairing);
                    }
                    let mut flawed = pairing.clone();
                    flawed.flaws.extend(flaws);
                    // A reading that is merely shifted has many flaws.
                    if first
                        .as_ref()
                        .is_none_or(|it: &Pairing| flawed.flaws.len() < it.flaws.len())
                    {
                        first = Some(flawed);
                    }
                    readings += 1;
                    tried.clear();
                    None
                }
                (Some(start), Some(_)) if self.is_open(index) => {
                    let is_new = tried.insert((index, start.address));
                    choices.extend(is_new.then(|| Choice {
                        item: index,
                        start,
                        end: None,
                        tried: 0,
                        mark: pairing.mark(),
                    }));
                    None
                }
                (Some(cursor), Some(_)) => self.take(index, cursor, &mut pairing),
                (None, _) => {
                    let Some(choice) = choices.last_mut() else {
                        return first;
                    };
                    if readings == MOST_READINGS {
                        return first.map(Pairing::in_doubt);
                    }
                    pairing.go_back(choice.mark);
                    let end = self.next_end(choice, 1, &mut pairing);
                    if end.is_none() {
                        choices.pop();
                    }
                    end
                }
            };
        }
        first.map(Pairing::in_doubt)
    }

    /// A reading that notes differences. It fails with the item from which the bytes cannot be followed.
    pub(super) fn pair_loosely(&self, start: u64) -> Result<Pairing<'p>, (usize, u64)> {
        let (mut pairing, mut cursor) = (
            Pairing::default(),
            Cursor {
                address: start,
                state: 0,
            },
        );
        while pairing.spans.len() < self.items.len() {
            let (index, mark) = (pairing.spans.len(), pairing.mark());
            let next = match self.is_open(index) {
                true => {
                    let choice = || Choice {
                        item: index,
                        start: cursor,
                        end: None,
                        tried: 0,
                        mark,
                    };
                    (1..=CONFIRMATIONS)
                        .rev()
                        .find_map(|count| self.next_end(&mut choice(), count, &mut pairing))
                }
                false => (self.take(index, cursor, &mut pairing))
                    .or_else(|| self.take_another(index, cursor, &mut pairing)),
            };
            cursor = next
                .filter(|_| self.spend())
                .ok_or((index, cursor.address))?;
        }
        let flaws = self.settle(&pairing);
        pairing.flaws.extend(flaws);
        Ok(pairing)
    }

    /// Whether an item's length has to be searched for. Of several runs of foreign bytes, the last takes them all.
    fn is_open(&self, index: usize) -> bool {
        match self.items[index].portion {
            Portion::Foreign => !self.is_foreign(self.items[index + 1..].iter()),
            ref other => matches!(other, Portion::Expansion { .. }),
        }
    }

    /// Whether the first of some items that has bytes is foreign.
    pub(super) fn is_foreign<'i>(&self, mut items: impl Iterator<Item = &'i Item<'i>>) -> bool {
        let next = items.find(|it| !matches!(it.portion, Portion::Head { address: None }));
        next.is_some_and(|it| matches!(it.portion, Portion::Foreign))
    }

    /// Where the code of another function starts. Inline assembly may define symbols of its own, so those are no bound.
    fn next_function(&self, address: u64) -> u64 {
        let later = self.starts.range(address..).find(|&&it| it != self.start);
        later.copied().unwrap_or(u64::MAX)
    }

    /// Gives an open item its next possible length after which so many items fit.
    fn next_end(
        &self,
        choice: &mut Choice,
        count: usize,
        pairing: &mut Pairing<'p>,
    ) -> Option<Cursor> {
        let (index, start) = (choice.item, choice.start);
        let limit = (start.address + self.image.code(start.address).len() as u64)
            .min(self.next_function(start.address));
        while self.spend() {
            let mut end = choice.end.unwrap_or(start);
            let is_whole = match (&self.items[index].portion, choice.end) {
                (Portion::Foreign, None) => true,
                (Portion::Foreign, Some(_)) => {
                    end = Cursor {
                        address: end.address + self.dictionary.decoder.granule as u64,
                        state: 0,
                    };
                    (end.address <= limit).then_some(true)?
                }
                (portion, None) => {
                    matches!(portion, Portion::Expansion { may_be_empty: true })
                        && self.is_whole_expansion(index, start, start.address)
                }
                (_, Some(_)) => {
                    self.fetch(&mut end)
                        .filter(|it| choice.tried < LONGEST_EXPANSION && it.end() <= limit)?;
                    self.is_whole_expansion(index, start, end.address)
                }
            };
            (choice.end, choice.tried) = (Some(end), choice.tried + 1);
            if is_whole && self.fit(index + 1, end, count, pairing) {
                pairing.spans.push(start.address..end.address);
                return Some(end);
            }
        }
        None
    }

    /// Whether so many items from `index` on are at the cursor, or all of them up to one that is open.
    pub(super) fn fit(
        &self,
        index: usize,
        mut cursor: Cursor,
        mut count: usize,
        pairing: &mut Pairing<'p>,
    ) -> bool {
        let mark = pairing.mark();
        let fits = (index..self.items.len()).find_map(|index| {
            if count == 0 || self.is_open(index) {
                return Some(true);
            }
            let Some(next) = self.take(index, cursor, pairing) else {
                return Some(false);
            };
            count -= usize::from(next.address != cursor.address);
            cursor = next;
            None
        });
        pairing.go_back(mark);
        fits.unwrap_or(true)
    }

    pub(super) fn fetch(&self, cursor: &mut Cursor) -> Option<Fetched<'p>> {
        let fetched = self.dictionary.fetch(cursor.address, &mut cursor.state)?;
        cursor.address = fetched.end();
        Some(fetched)
    }

    /// Moves past an instruction that does nothing, or past a trap that nothing can run into.
    pub(super) fn skip_padding(&self, cursor: &mut Cursor, takes_traps: bool) -> Option<()> {
        let (mut next, machine) = (*cursor, self.context.machine);
        let at = self.fetch(&mut next)?;
        let is_bare = || {
            self.image
                .relocations(at.address..at.end())
                .all(|it| self.encoder.links().is_marker(it.1))
        };
        let is_padding = self.encoder.is_padding(&at.instr, machine)
            || takes_traps && machine.isa.traps().contains(&at.name);
        (is_padding && at.instr.other_flags.is_empty() && is_bare() && self.spend())
            .then(|| *cursor = next)
    }

    /// Whether the item before this one never runs into it.
    pub(super) fn follows_barrier(&self, index: usize) -> bool {
        let (last, machine) = (
            self.items[..index].iter().rfind(|it| it.source.is_some()),
            self.context.machine,
        );
        last.and_then(|it| it.source).is_some_and(|(instr, _)| {
            machine.tables.desc(instr.opcode).is_barrier()
                && machine.isa.predicate(instr, machine.tables).is_none()
        })
    }

    /// Reads an item of a known length, after any padding.
    fn take(&self, index: usize, mut cursor: Cursor, pairing: &mut Pairing<'p>) -> Option<Cursor> {
        let (limit, mark) = (self.next_function(cursor.address), pairing.mark());
        let (start, end) = match &self.items[index].portion {
            &Portion::Head {
                address: Some(address),
            } => (address, Cursor { address, state: 0 }),
            Portion::Head { .. } | Portion::Foreign | Portion::Expansion { .. } => {
                (cursor.address, cursor)
            }
            &Portion::Data {
                bytes, alignment, ..
            } => {
                let start = cursor.address.checked_next_multiple_of(alignment)?;
                let address = start
                    .checked_add(bytes)?
                    .checked_next_multiple_of(self.dictionary.decoder.granule as u64)?;
                (start, Cursor { address, state: 0 })
            }
            Portion::Code(spellings, _) => loop {
                if let Some(end) = spellings
                    .iter()
                    .find_map(|it| self.spell(index, it, cursor, pairing))
                {
                    break (cursor.address, end);
                }
                self.skip_padding(&mut cursor, self.follows_barrier(index))?;
            },
        };
        if start < end.address && limit < end.address {
            pairing.go_back(mark);
            return None;
        }
        pairing.spans.push(start..end.address);
        Some(end)
    }

    pub(super) fn spell(
        &self,
        index: usize,
        spelling: &'p Rendering,
        mut cursor: Cursor,
        pairing: &mut Pairing<'p>,
    ) -> Option<Cursor> {
        let mark = pairing.mark();
        for shape in spelling {
            let at = self.fetch(&mut cursor);
            let fits = |at: &Fetched| {
                self.has_shape(at, shape)
                    || spelling.len() == 1 && self.does_the_same(index, shape, at)
            };
            let Some(at) = at.filter(fits) else {
                pairing.go_back(mark);
                return None;
            };
            self.note_addresses(index, shape, &at, pairing);
        }
        Some(cursor)
    }

    pub(super) fn has_opcode(&self, at: &Fetched, shape: &Shape) -> bool {
        let opcodes = [shape.opcode, at.instr.opcode];
        at.instr.other_flags == shape.prefix
            && (opcodes[0] == opcodes[1]
                || self.encoder.are_twins(opcodes, self.context.machine.tables))
    }

    pub(super) fn has_shape(&self, at: &Fetched, shape: &Shape) -> bool {
        let fits =
            |(place, ((want, _), found)): (usize, (&(Want, _), &Operand))| match (want, found) {
                (Want::Register(PhysReg::NONE), Operand::Reg(it)) if it.tied_def.is_some() => true,
                (Want::Any, _) | (Want::Address(_) | Want::Captured(_), Operand::Imm(_)) => true,
                (&Want::Register(reg), Operand::Reg(it)) => {
                    reg == it.reg
                        || self
                            .encoder
                            .is_same_register([reg, it.reg], self.context.machine)
                }
                (&Want::Immediate(value), Operand::Imm(it)) => {
                    value == it.value || self.encoder.is_same_immediate(value, at, place)
                }
                _ => false,
            };
        self.has_opcode(at, shape)
            && shape.operands.len() == at.instr.operands.len()
            && shape
                .operands
                .iter()
                .zip(&at.instr.operands)
                .enumerate()
                .all(fits)
    }

    fn does_the_same(&self, index: usize, shape: &Shape, at: &Fetched) -> bool {
        let (machine, Some((original, _))) = (self.context.machine, self.items[index].source)
        else {
            return false;
        };
        let is_alike = |revised: Instr| {
            revision::are_alike(
                [
                    &revision::without_notes(original.clone(), machine),
                    &revised,
                ],
                self.scope,
            )
        };
        at.instr.other_flags == shape.prefix
            && !self.encoder.is_padding(&at.instr, machine)
            && self.revised(original, shape, at).is_some_and(is_alike)
    }

    /// The instruction of the object in the place of one of MIR, which keeps its addresses.
    pub(super) fn revised(&self, original: &Instr, shape: &Shape, at: &Fetched) -> Option<Instr> {
        let machine = self.context.machine;
        let same = self
            .has_opcode(at, shape)
            .then(|| revision::with_operands(original, shape, at, machine));
        same.flatten().or_else(|| {
            revision::is_wellformed(&at.instr, machine).then_some(())?;
            let mut revised = revision::in_place_of(original, &at.instr, machine);
            for (place, (want, origin)) in shape.operands.iter().enumerate() {
                if let Want::Address(_) | Want::Captured(_) = want {
                    at.instr.imm(place)?;
                    revised.operands[place] = original.operands[usize::from((*origin)?)].clone();
                }
            }
            Some(revised)
        })
    }
}

impl Pairing<'_> {
    /// Its flaws may come from a wrong guess at a length.
    fn in_doubt(mut self) -> Self {
        for (_, flaw) in &mut self.flaws {
            *flaw =
                Flaw::Doubt("stands among inline assembly whose length cannot be told".to_owned());
        }
        self
    }
}
