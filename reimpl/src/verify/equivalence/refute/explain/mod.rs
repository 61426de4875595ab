//! Traces a mismatch back to the instruction that needed a value, and the one that lost it.

mod operands;
mod source;

use super::compare::{Mismatch, Symptom};
use super::record::Execution;
use super::world::World;
use crate::mir::{FrameRef, Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::equivalence::prove::{EARLIER, LATER, Span};
use crate::verify::lower::{self, Node};
use crate::verify::semantics::{Cell, Term};

pub enum Cause<'a> {
    Operand(LostOperand<'a>),
    /// The second gets the values that the first got, and does something else.
    OtherOperation([&'a Instr; 2]),
    /// The store of the earlier version would stand before this instruction of the later.
    LostStore(&'a Instr, Option<&'a Instr>),
    AddedStore(&'a Instr),
    /// It has changed places with a store to the same bytes.
    Reordered(&'a Instr),
    /// A store of the frame's own has hit a stack object, or else an argument.
    Overwrite(&'a Instr, Option<FrameRef>),
    SpillBelowStack(&'a Instr),
    StrayLoad(&'a Instr),
    Misaligned(&'a Instr),
}

/// A value that an instruction of the later version does not get.
pub struct LostOperand<'a> {
    pub value: Origin<'a>,
    pub reader: &'a Instr,
    /// The operand of `reader` that should hold it, if one does.
    pub operand: Option<&'a Operand>,
    /// What wrote the bits that it gets instead. `None` if nothing in the function did.
    pub writer: Option<&'a Instr>,
    /// Without a writer, the register that those bits came in.
    pub incoming: Option<PhysReg>,
    /// The copies, spills and reloads that brought those bits from the writer, in order.
    pub moves: Vec<&'a Instr>,
    /// The numbers of the blocks from the writer to the reader.
    pub path: Vec<u32>,
}

/// A value, as the earlier version makes it.
pub enum Origin<'a> {
    Result(&'a Instr),
    Incoming(PhysReg),
    Constant(i64),
    StackAddress,
    Unnamed,
}

pub struct Explainer<'e, 'w> {
    pub world: &'e World<'w>,
    pub runs: [&'e Execution; 2],
}

impl<'w> Explainer<'_, 'w> {
    fn node(&self, side: usize, visit: usize) -> &'w Node<'w> {
        self.world.graphs[side].node(self.runs[side].visits[visit].node)
    }

    fn instr(&self, side: usize, visit: usize) -> Option<&'w Instr> {
        self.node(side, visit).instr
    }

    pub fn explain(&self, mismatch: &Mismatch) -> Option<Cause<'w>> {
        if let Some(cause) = self
            .forks(mismatch)
            .and_then(|visits| self.operands(visits, None))
        {
            return Some(cause);
        }
        let [ours, theirs] = mismatch.visits;
        let later = || self.instr(LATER, theirs?);
        match mismatch.symptom {
            Symptom::OtherEvent => Some(Cause::OtherOperation([
                self.instr(EARLIER, ours?)?,
                later()?,
            ])),
            Symptom::Operands => self.operands([ours?, theirs?], mismatch.terms),
            Symptom::LostStore => {
                let event = self.runs[LATER].intervals[mismatch.interval].event.as_ref();
                Some(Cause::LostStore(
                    self.instr(EARLIER, ours?)?,
                    event.and_then(|it| self.instr(LATER, it.1)),
                ))
            }
            Symptom::AddedStore => self
                .overwrite(theirs?)
                .or_else(|| later().map(Cause::AddedStore)),
            Symptom::OtherByte if self.is_frames_own(theirs?) => self
                .overwrite(theirs?)
                .or_else(|| Some(Cause::Overwrite(later()?, None))),
            Symptom::OtherByte
                if self.pushes(theirs?)
                    && matches!(self.overwrite(theirs?), Some(Cause::Overwrite(_, Some(_)))) =>
            {
                self.overwrite(theirs?)
            }
            Symptom::OtherByte if self.is_made_elsewhere(ours?, theirs?) => {
                later().map(Cause::Reordered)
            }
            Symptom::OtherByte => self.operands([ours?, theirs?], mismatch.terms),
            Symptom::StrayLoad => later().map(Cause::StrayLoad),
            Symptom::Misaligned => later().map(Cause::Misaligned),
        }
    }

    /// The first two branches that go different ways, if any do before the mismatch.
    fn forks(&self, mismatch: &Mismatch) -> Option<[usize; 2]> {
        let terms = self.world.terms;
        let [ours, theirs] = self.runs.map(|run| {
            run.intervals
                .iter()
                .take(mismatch.interval + 1)
                .flat_map(|it| &it.tests)
        });
        let is_alike = |a: Term, b: Term| {
            terms.bits(a) != 1
                || terms.bits(b) != 1
                || a == terms.not(b)
                || self.world.holds(a) == self.world.holds(b)
        };
        ours.zip(theirs)
            .find(|(a, b)| !is_alike(a.0, b.0))
            .map(|(a, b)| [a.1, b.1])
    }

    fn is_frames_own(&self, visit: usize) -> bool {
        let node = self.node(LATER, visit);
        node.names_slot(self.world.graphs[LATER].scope) && self.world.layout.is_built
            || node.instr.is_some_and(|it| it.frame_setup)
    }

    fn pushes(&self, visit: usize) -> bool {
        let stack = Cell::Register(self.world.graphs[LATER].scope.machine.stack_cell());
        self.node(LATER, visit)
            .step
            .writes
            .iter()
            .any(|it| it.0 == stack)
    }

    fn overwrite(&self, visit: usize) -> Option<Cause<'w>> {
        let store = self.runs[LATER].visits[visit].stores.first()?;
        let span = Span::new(
            lower::place(self.world.terms, store.key)?,
            store.access.extent.count().into(),
        );
        let object = self.world.layout.local(span).map(|it| it.1);
        (object.is_some() || self.world.layout.has_argument(span))
            .then_some(Cause::Overwrite(self.instr(LATER, visit)?, object))
    }

    /// Whether each version also makes the store that the other makes last.
    fn is_made_elsewhere(&self, ours: usize, theirs: usize) -> bool {
        [(EARLIER, ours), (LATER, theirs)]
            .into_iter()
            .all(|(side, visit)| {
                let mut others = self.runs[1 - side].visits.iter().flat_map(|it| &it.stores);
                self.runs[side].visits[visit]
                    .stores
                    .first()
                    .is_some_and(|own| others.any(|it| (it.key, it.value) == (own.key, own.value)))
            })
    }
}
