//! What one version's cells hold: its registers, and the words of its spill space.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Area, Cell, KeptLanes, List, Op, Scope, Term};

/// An area of the stack, and an offset in it.
pub type Place = (Area, i64);

/// What a step overwrites beside its writes, as a call does.
#[derive(Clone)]
pub struct Wipe {
    pub keeps: Option<Rc<KeptLanes>>,
    /// All of the stack that lies below.
    pub floor: Option<Place>,
    /// What a call's results are outcomes of. `None` for a routine that is no event.
    pub event: Option<Term>,
}

/// The entries of some cells in order, and what each holds.
type AtCut<'s> = (&'s [(Term, u64)], &'s [Term]);

#[derive(Clone)]
pub struct State<'s> {
    scope: &'s Scope<'s>,
    /// Where it starts. Without that, this is the function's entry.
    known: Option<AtCut<'s>>,
    /// Each with the time of its last write. Wipes are applied when a cell is read.
    written: FxHashMap<Term, (Term, u32)>,
    /// The last of each extent, with its time.
    wipes: SmallVec<[(Wipe, u32); 1]>,
    pub time: u32,
}

impl<'s> State<'s> {
    pub fn new(scope: &'s Scope<'s>, known: Option<AtCut<'s>>) -> Self {
        Self {
            scope,
            known,
            written: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            wipes: SmallVec::new(),
            time: 0,
        }
    }

    pub fn write(&mut self, entry: Term, value: Term) {
        self.written.insert(entry, (value, self.time));
    }

    /// Ends a step. Its writes come after its wipe.
    pub fn finish(&mut self, wipe: Wipe, writes: impl Iterator<Item = (Term, Term)>) {
        self.time += 1;
        if wipe.keeps.is_some() || wipe.floor.is_some() {
            let extent = |it: &Wipe| (it.keeps.as_ref().map(Rc::as_ptr), it.floor);
            self.wipes.retain(|old| extent(&old.0) != extent(&wipe));
            self.wipes.push((wipe, self.time));
        }
        writes.for_each(|(entry, value)| self.write(entry, value));
    }

    /// `on_entry` gives what a cell holds when the function is called.
    pub fn read(&self, entry: Term, on_entry: impl FnOnce() -> Term) -> Term {
        let (scope, terms) = (self.scope, self.scope.terms);
        let (mut value, time) = match (self.written.get(&entry), self.known) {
            (Some(&written), _) => written,
            (None, None) => (on_entry(), 0),
            (None, Some((cells, values))) => {
                let place = cells.binary_search_by_key(&entry, |cell| cell.0).ok();
                let value = place.and_then(|place| values.get(place).copied());
                (
                    value.unwrap_or_else(|| terms.leaf(Op::Forgotten, terms.bits(entry))),
                    0,
                )
            }
        };
        for (wipe, _) in self.wipes.iter().filter(|it| it.1 > time) {
            value = match (terms.op(entry), &wipe.keeps, wipe.floor) {
                (Op::Entry(Cell::Register(whole)), Some(kept), _) => {
                    scope.after_call(whole, value, kept, wipe.event)
                }
                (Op::Entry(Cell::Stack { area, word, .. }), _, Some(floor)) if area == floor.0 => {
                    scope.above(floor.1, word, value)
                }
                _ => value,
            };
        }
        value
    }

    /// What `bytes` of spill space hold.
    pub fn reload(&self, place: Place, bytes: u32, bits: u32) -> Term {
        let terms = self.scope.terms;
        let parts = stack_cells(self.scope, place, bytes, bits).into_iter();
        let parts = parts.map(|(entry, low, bits)| terms.slice(self.word(entry), low, bits));
        let all = terms.concat(&parts.collect::<List>());
        let value = terms.resize(all, bits);
        if terms.resize(self.spread(value, bytes), terms.bits(all)) == all {
            value
        } else {
            terms.undefined(bits)
        }
    }

    pub fn spill(&mut self, place: Place, bytes: u32, value: Term) {
        let terms = self.scope.terms;
        let (value, mut start) = (self.spread(value, bytes), 0);
        for (entry, low, bits) in stack_cells(self.scope, place, bytes, terms.bits(value)) {
            let part = terms.slice(value, start, bits);
            let word = if bits == 64 {
                part
            } else {
                terms.insert(self.word(entry), low, part)
            };
            self.write(entry, word);
            start += bits;
        }
    }

    /// A scalable register is followed at fewer bits than its slot has. It is repeated all over the
    /// slot, so that a store into any part of that is noticed.
    fn spread(&self, value: Term, bytes: u32) -> Term {
        let (terms, bits) = (self.scope.terms, self.scope.terms.bits(value));
        match (8 * bytes).div_ceil(bits.max(1)) {
            ..=1 => value,
            count => terms.resize(terms.concat(&vec![value; count as usize]), 8 * bytes),
        }
    }

    fn word(&self, entry: Term) -> Term {
        self.read(entry, || self.scope.terms.undefined(64))
    }
}

/// The cells and bits that a value of `bits` takes in `bytes` of spill space, lowest first.
pub fn stack_cells(
    scope: &Scope,
    (area, offset): Place,
    bytes: u32,
    bits: u32,
) -> SmallVec<[(Term, u32, u32); 2]> {
    // Counting backwards puts a big-endian value's low bits first too.
    let first = match scope.is_little_endian() {
        true => offset.wrapping_mul(8),
        false => offset.wrapping_add(bytes.into()).wrapping_mul(-8),
    };
    let mut cells = SmallVec::new();
    let nominal = bytes * 8;
    for (surplus, length) in [
        (false, nominal),
        (true, bits.saturating_sub(nominal).min(nominal)),
    ] {
        let mut done = 0;
        while done < length {
            let at = first.wrapping_add(done.into());
            let (word, low) = (at.div_euclid(64) as i32, at.rem_euclid(64) as u32);
            let bits = (64 - low).min(length - done);
            cells.push((
                scope.terms.leaf(
                    Op::Entry(Cell::Stack {
                        area,
                        word,
                        surplus,
                    }),
                    64,
                ),
                low,
                bits,
            ));
            done += bits;
        }
    }
    cells
}
