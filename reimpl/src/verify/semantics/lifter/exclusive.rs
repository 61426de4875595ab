//! A load that reserves its bytes, a store that succeeds only while they are reserved, and the
//! pseudo-instructions that stand for a loop of the two. Each load and store is an event.

use super::Lifter;
use crate::verify::semantics::step::{Otherwise, Update};
use crate::verify::semantics::term::{Cell, Op, Term};

/// The bytes of an atomic operation, and whether its load acquires and its store releases.
#[derive(Clone, Copy)]
pub struct Reservation {
    pub address: Term,
    pub bits: u32,
    pub acquires: bool,
    pub releases: bool,
}

impl Lifter<'_> {
    fn reservation(&self, at: Reservation) -> Term {
        let name = match at.acquires {
            true => "load and reserve, with acquire",
            false => "load and reserve",
        };
        self.apply(name, &[at.address, self.immediate(at.bits.into())], 64)
    }

    fn attempt(&self, at: Reservation, value: Term) -> Term {
        let name = match at.releases {
            true => "store if reserved, with release",
            false => "store if reserved",
        };
        self.apply(name, &[at.address, self.resize(value, at.bits)], 64)
    }

    pub fn load_reserved(&self, at: Reservation) -> Term {
        self.event(self.reservation(at));
        self.leaf(Op::Outcome(0), at.bits)
    }

    /// Gives a bit that is set if the store failed.
    pub fn store_reserved(&self, at: Reservation, value: Term) -> Term {
        self.event(self.attempt(at, value));
        self.leaf(Op::Outcome(0), 1)
    }

    /// What the bytes held before the instruction's [`Self::update`].
    pub fn before_update(&self, at: Reservation) -> Term {
        self.leaf(Op::Entry(Cell::RESERVED), at.bits)
    }

    /// The instruction stores `new` atomically. With a `test`, it does so only if that holds.
    /// Its defs that have no value yet are scratch registers.
    pub fn update(&self, at: Reservation, new: Term, test: Option<(Term, Otherwise)>) {
        for scratch in self.undefined_defs() {
            self.set(scratch, self.undefined(self.width(scratch)));
        }
        self.out.borrow_mut().step.update = Some(Box::new(Update {
            bits: at.bits,
            load: self.reservation(at),
            stores: [new, self.before_update(at)].map(|value| self.attempt(at, value)),
            test,
        }));
    }
}
