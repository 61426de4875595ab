//! Runs steps on symbols.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::Code;
use super::lanes::Kept;
use super::placement::{Layout, Place};
use super::step::{Barrier, Step, StepId, Store};
use super::term::{Access, Cell, Hint, Kind, List, Term, When};
use super::version::Framing;

/// A store to the program's memory.
pub struct Stored {
    pub store: Store,
    pub step: StepId,
    /// How many events came before it.
    pub position: u32,
    /// It may be the prologue's, and then has no partner.
    pub is_optional: bool,
}

/// A store that must stay out of the program's objects.
#[derive(Clone, Copy)]
pub struct Spill {
    pub place: Place,
    pub bytes: u32,
    /// Only its first bytes are followed, as of a scalable register. Nothing else may start in the rest.
    pub is_partial: bool,
    pub step: StepId,
    /// How many events came before it.
    pub position: u32,
}

/// Cells of spill space, each with the lowest bit that is meant and how many.
pub type Words = SmallVec<[(Cell, u32, u32); 2]>;

/// The last call with this mask.
struct Call {
    keeps: Rc<Kept>,
    time: u32,
    barrier: u32,
}

/// What one version has done since the start of a segment.
pub struct State<'c> {
    pub code: &'c Code<'c>,
    layout: &'c Layout<'c>,
    /// Each with the time of its last write. Masks are applied when a cell is read.
    cells: FxHashMap<Cell, (Term, u32)>,
    calls: SmallVec<[Call; 1]>,
    pub path: Vec<StepId>,
    pub events: u32,
    /// How many conditional moves it has run that may become branches, or that have.
    pub selects: u32,
    /// The position of each barrier among the events.
    pub barriers: Vec<u32>,
    /// Those since the last barrier.
    pub stores: Vec<Stored>,
    /// The address, position and size of each load from memory that may change.
    pub loads: Vec<(Term, u32, u32)>,
    pub spills: Vec<Spill>,
    /// The stores of the prologue and the epilogue.
    pub saves: Vec<(Place, u32, StepId)>,
    /// A spill or reload whose address is no constant.
    pub lost_slot: Option<StepId>,
    /// A load that may be a reload, and was not taken for one.
    pub unclear_load: Option<StepId>,
}

impl<'c> State<'c> {
    pub fn new(code: &'c Code<'c>, layout: &'c Layout<'c>) -> Self {
        Self {
            code,
            layout,
            cells: FxHashMap::default(),
            calls: SmallVec::new(),
            path: Vec::new(),
            events: 0,
            selects: 0,
            barriers: Vec::new(),
            stores: Vec::new(),
            loads: Vec::new(),
            spills: Vec::new(),
            saves: Vec::new(),
            lost_slot: None,
            unclear_load: None,
        }
    }

    pub fn read(&self, cell: Cell, bits: u32) -> Term {
        let (terms, prover) = (self.code.version.terms, self.code.version.prover);
        let written = self.cells.get(&cell).copied();
        let (mut value, time) = written.unwrap_or_else(|| (terms.leaf(Kind::Entry(cell), bits), 0));
        let Cell::Register(whole) = cell else {
            return value;
        };
        if whole == prover.stack_pointer() || prover.lanes.fixed.contains(whole) {
            return value;
        }
        for call in self.calls.iter().filter(|call| call.time > time) {
            let kept = call.keeps.get(&whole).map_or(&[][..], |lanes| lanes);
            if kept.iter().any(|lane| lane.bits == bits) {
                continue;
            }
            // A status register is not garbage after a call, but whatever that call left in it.
            let left = match prover.machine.tables.in_allocatable_class(whole) {
                true => Kind::Undefined,
                false => Kind::Outcome {
                    barrier: call.barrier,
                    part: !u32::from(whole.0),
                },
            };
            value = kept.iter().fold(terms.leaf(left, bits), |left, lane| {
                terms.insert(left, lane.low, terms.slice(value, lane.low, lane.bits))
            });
        }
        value
    }

    /// A term of the start of a later segment, in terms of the start of this one.
    pub fn carry(&self, term: Term) -> Term {
        let terms = self.code.version.terms;
        terms.rewrite(term, &mut |kind, arguments, bits| match kind {
            Kind::Entry(cell) => Some(self.read(cell, bits)),
            Kind::Load(
                access @ Access {
                    when: When::After(0),
                    ..
                },
            ) => {
                let when = When::After(self.events);
                Some(terms.build(Kind::Load(Access { when, ..access }), arguments, bits))
            }
            _ => None,
        })
    }

    /// A term of the next step, in terms of the start of the segment.
    pub fn evaluate(&mut self, term: Term) -> Term {
        let terms = self.code.version.terms;
        let node = terms.node(term);
        if let Kind::Entry(cell) = node.kind {
            return self.read(cell, node.bits);
        }
        terms.rewrite(term, &mut |kind, arguments, bits| match kind {
            Kind::Entry(cell) => Some(self.read(cell, bits)),
            Kind::Outcome { part, .. } => {
                let barrier = self.barriers.len() as u32;
                Some(terms.leaf(Kind::Outcome { barrier, part }, bits))
            }
            Kind::Load(access) => Some(self.load(access, arguments, bits)),
            _ => None,
        })
    }

    pub fn place(&self, address: Term) -> Option<Place> {
        match self.code.version.terms.kind(address) {
            Kind::Address(area, offset) => Some((area, offset)),
            _ => None,
        }
    }

    /// A store as a spill, if its address is on the stack.
    pub fn as_spill(&self, stored: &Stored) -> Option<Spill> {
        Some(Spill {
            place: self.place(stored.store.address?)?,
            bytes: stored.store.bytes,
            is_partial: false,
            step: stored.step,
            position: stored.position,
        })
    }

    /// The place of an access, if that is spill space.
    pub fn private(&mut self, address: Term, bytes: u32, hint: Hint) -> Option<Place> {
        let version = self.code.version;
        let place = self.place(address);

        if place.is_none() && hint == Hint::Spill && self.is_in_framed_body() {
            self.lost_slot = self.path.last().copied();
        }
        place.filter(|&place| self.layout.is_private(version, place, bytes, hint))
    }

    /// Whether the running step is the program's own, in a version that has gained its frame.
    fn is_in_framed_body(&self) -> bool {
        let builds_frame = self
            .path
            .last()
            .is_some_and(|&id| self.code.step(id).builds_frame);
        self.code.version.framing == Framing::Built && !builds_frame
    }

    fn load(&mut self, access: Access, address: &[Term], bits: u32) -> Term {
        let (terms, bytes) = (self.code.version.terms, u32::from(access.bytes));
        if let Some(place) = address
            .first()
            .and_then(|&at| self.private(at, bytes, access.hint))
        {
            let words = self.words(place, bytes, bits).into_iter();
            let parts = words.map(|(cell, low, bits)| terms.slice(self.read(cell, 64), low, bits));
            return terms.resize(terms.concat(&parts.collect::<List>()), bits);
        }
        let is_on_stack = address.first().is_some_and(|&at| self.place(at).is_some());
        if is_on_stack
            && access.hint == Hint::Missing
            && !self.layout.is_plain()
            && self.is_in_framed_body()
        {
            self.unclear_load = self.path.last().copied();
        }
        // The later version's word that memory never changes is not taken.
        let when = match access.when {
            When::Whenever if self.code.version.is_earlier => When::Whenever,
            _ => When::After(self.events),
        };
        self.loads
            .extend(address.first().map(|&at| (at, self.events, bytes)));
        let hint = Hint::Program;
        terms.build(
            Kind::Load(Access {
                when,
                hint,
                ..access
            }),
            address,
            bits,
        )
    }

    /// A scalable register may have fewer bits than its slot has at the length that frames are followed at.
    fn followed_bits(&self, bytes: u32, bits: u32) -> u32 {
        match self.code.version.signature.target.triple.is_little_endian() {
            true => bytes.min(bits.div_ceil(8)) * 8,
            false => bytes * 8,
        }
    }

    /// The cells and bits that a value of `bits` takes in `bytes` of spill space, lowest first.
    pub fn words(&self, (area, offset): Place, bytes: u32, bits: u32) -> Words {
        // Counting backwards puts a big-endian value's low bits first too.
        let first = match self.code.version.signature.target.triple.is_little_endian() {
            true => offset.wrapping_mul(8),
            false => offset.wrapping_add(bytes.into()).wrapping_mul(-8),
        };
        let mut words = SmallVec::new();
        let nominal = self.followed_bits(bytes, bits);
        for (surplus, length) in [
            (false, nominal),
            (true, bits.saturating_sub(nominal).min(nominal)),
        ] {
            let mut done = 0;
            while done < length {
                let at = first.wrapping_add(done.into());
                let (word, low) = (at.div_euclid(64) as i32, at.rem_euclid(64) as u32);
                let bits = (64 - low).min(length - done);
                words.push((
                    Cell::Stack {
                        area,
                        word,
                        surplus,
                    },
                    low,
                    bits,
                ));
                done += bits;
            }
        }
        words
    }

    fn write_words(&mut self, place: Place, bytes: u32, value: Term) {
        let terms = self.code.version.terms;
        let mut start = 0;
        for (cell, low, bits) in self.words(place, bytes, terms.bits(value)) {
            let part = terms.slice(value, start, bits);
            let word = if bits == 64 {
                part
            } else {
                terms.insert(self.read(cell, 64), low, part)
            };
            self.cells.insert(cell, (word, 0));
            start += bits;
        }
    }

    /// Returns the step's barrier, if it has one. Its test is the caller's to evaluate, before this.
    pub fn run(&mut self, id: StepId) -> Option<Barrier> {
        let step: &Step = self.code.step(id);
        self.path.push(id);
        self.selects += u32::from(step.may_branch);
        let writes: SmallVec<[(Cell, Term); 2]> = step
            .writes
            .iter()
            .map(|&(cell, value)| (cell, self.evaluate(value)))
            .collect();
        let stores = step.stores.iter().map(|store| Store {
            address: store.address.map(|address| self.evaluate(address)),
            value: self.evaluate(store.value),
            ..store.clone()
        });
        let stores: SmallVec<[Store; 1]> = stores.collect();
        let barrier = step.barrier.as_ref().map(|barrier| Barrier {
            operation: self.evaluate(barrier.operation),
            reads: barrier
                .reads
                .iter()
                .map(|&(reg, value)| (reg, self.evaluate(value)))
                .collect(),
        });
        stores.into_iter().for_each(|store| self.store(store, id));
        let time = self.path.len() as u32;
        if let Some(keeps) = &step.keeps {
            self.calls.retain(|call| !Rc::ptr_eq(&call.keeps, keeps));
            let (keeps, barrier) = (Rc::clone(keeps), self.barriers.len() as u32);
            self.calls.push(Call {
                keeps,
                time,
                barrier,
            });
        }
        self.cells.extend(
            writes
                .into_iter()
                .map(|(cell, value)| (cell, (value, time))),
        );
        if barrier.is_some() {
            self.barriers.push(self.events);
            self.events += 1;
        }
        barrier
    }

    fn store(&mut self, store: Store, step: StepId) {
        let version = self.code.version;
        let builds_frame = self.code.step(step).builds_frame;
        let private = store
            .address
            .and_then(|address| self.private(address, store.bytes, store.hint));
        let place = store.address.and_then(|address| self.place(address));
        let is_built = version.framing == Framing::Built;
        // Any store can hit a slot, once slots have addresses.
        if let Some(place) = private.or(place.filter(|_| is_built)) {
            self.write_words(place, store.bytes, store.value);
        }
        match private {
            // A prologue may make room by a push, over slots and locals that hold nothing yet.
            _ if builds_frame => self
                .saves
                .extend(place.map(|place| (place, store.bytes, step))),
            Some(place) => self.spills.push(Spill {
                place,
                bytes: store.bytes,
                is_partial: self.followed_bits(store.bytes, version.terms.bits(store.value))
                    < store.bytes * 8,
                step,
                position: self.events,
            }),
            None => {
                self.stores.push(Stored {
                    is_optional: is_built && place.is_some() && store.hint == Hint::Missing,
                    store,
                    step,
                    position: self.events,
                });
                self.events += 1;
            }
        }
    }
}

impl Spill {
    pub fn overlaps(self, other: Self) -> bool {
        let end = |spill: Self| spill.place.1.saturating_add(spill.bytes.into());
        self.place.0 == other.place.0 && self.place.1 < end(other) && other.place.1 < end(self)
    }
}
