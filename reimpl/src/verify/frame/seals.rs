//! What protects a return address: a signature in its spare bits, a hash beside it, or a copy on the
//! processor's shadow stack. Each has to be checked against what it was made from.

use super::evaluate::Evaluator;
use super::lifted::Lifted;
use super::state::FrameState;
use super::value::{Base, Site, Value};
use super::walk::FrameWalk;
use crate::reg::PhysReg;
use crate::verify::fault::quote;
use crate::verify::semantics::{Hash, HashPlace, Mark, Note};

/// More marks than this on one path come from a loop, and say nothing new.
const MAX_MARKS: usize = 4;

/// A mark that has been made and not undone.
#[derive(Clone, Copy, Debug)]
pub struct Marked {
    pub reg: PhysReg,
    pub mark: Mark,
    pub site: Site,
    /// What has to be the same when it is undone, if the instruction shows it.
    witness: Option<Value>,
}

/// Why a check of the return address traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailedCheck {
    NotSigned,
    OtherModifier,
    NoHash,
    NotPushed,
}

impl Evaluator<'_, '_> {
    /// A hash of anything but a return address protects nothing.
    pub fn hash(&self, hash: &Hash) -> Value {
        match (self.value(hash.of), self.value(hash.modifier)) {
            (Value::Untracked, _) | (_, Value::Untracked) => Value::Untracked,
            (Value::At(Base::Entry(reg), _), _) if reg != self.caller.machine().link => {
                Value::Other
            }
            (Value::At(_, 0), Value::At(base, offset)) => Value::Hash(base, offset),
            _ => Value::Other,
        }
    }

    /// A signature's modifier is the address on the stack that the instruction reads.
    fn witness(&self, reg: PhysReg, mark: Mark) -> Option<Value> {
        let machine = self.caller.machine();
        let implied = machine
            .tables
            .desc(self.lifted.instr.opcode)
            .implicit_uses
            .iter();
        let inputs = self
            .lifted
            .instr
            .uses()
            .map(|it| it.reg)
            .chain(implied.copied());
        match mark {
            // A pseudo-instruction has yet to choose its modifier.
            Mark::Tag | Mark::Signature('?') => None,
            Mark::Shadow => Some(self.register(reg)),
            Mark::Signature(_) => inputs
                .map(|reg| self.register(reg))
                .find(|value| value.height(machine).is_some()),
        }
    }
}

impl<'a> FrameWalk<'_, '_, 'a> {
    /// Comes before the instruction's writes.
    pub fn follow_seals(&mut self, lifted: &Lifted<'a>, site: Site, state: &mut FrameState) {
        for note in &lifted.step.notes {
            let values = self.evaluator(lifted, state);
            let failure = match *note {
                Note::Marks(reg, mark) if state.marks.len() < MAX_MARKS => {
                    let witness = values.witness(reg, mark);
                    state.marks.push(Marked {
                        reg,
                        mark,
                        site,
                        witness,
                    });
                    None
                }
                Note::Unmarks(reg, mark) => unmark(reg, mark, values.witness(reg, mark), state),
                Note::ChecksHash(hash) if self.is_replaying => self.check_hash(&values, &hash),
                _ => None,
            };
            self.summary.failed_check = self.summary.failed_check.or(failure.map(|it| (site, it)));
        }
    }

    fn check_hash(&mut self, values: &Evaluator, hash: &Hash) -> Option<FailedCheck> {
        let kept = match hash.place {
            HashPlace::Register(reg) => values.register(reg),
            HashPlace::Memory(address) => {
                values.state.fetch(values.value(address), self.machine.word)
            }
        };
        match (kept, values.hash(hash)) {
            (Value::Hash(..), fresh) if kept == fresh => None,
            (Value::Untracked, _) | (_, Value::Untracked) => {
                let check = quote(values.lifted.instr, self.machine.target);
                self.summary
                    .distrust(format!("the hash that {check} checks cannot be followed"));
                None
            }
            (Value::Hash(..), Value::Hash(..)) => Some(FailedCheck::OtherModifier),
            _ => Some(FailedCheck::NoHash),
        }
    }
}

fn unmark(
    reg: PhysReg,
    mark: Mark,
    witness: Option<Value>,
    state: &mut FrameState,
) -> Option<FailedCheck> {
    let place = state
        .marks
        .iter()
        .rposition(|made| (made.reg, made.mark) == (reg, mark));
    let made = place.map(|place| state.marks.remove(place));
    let is_same = |made: Marked| match (made.witness, witness) {
        (_, Some(Value::Untracked)) => true,
        (Some(one), Some(other)) => one == other,
        _ => true,
    };
    match (mark, made.map(is_same)) {
        (Mark::Tag, _) | (_, Some(true)) => None,
        (Mark::Shadow, _) => Some(FailedCheck::NotPushed),
        (Mark::Signature(_), Some(false)) => Some(FailedCheck::OtherModifier),
        (Mark::Signature(_), None) => Some(FailedCheck::NotSigned),
    }
}
