//! Pairs the events of one segment, and says what each pair needs to be equal.

use rustc_hash::FxHashSet;

use super::memory::{self, Order};
use super::runner::Runner;
use super::state::State;
use super::step::{Barrier, StepId};
use super::term::{Area, Kind, Term};
use super::version::Framing;
use crate::reg::PhysReg;

/// Two terms, of the earlier and the later version, that an event or branch needs to be equal.
#[derive(Clone, Copy)]
pub struct Need {
    pub terms: [Term; 2],
    pub steps: [StepId; 2],
    /// The register that a convention passes it in.
    pub register: Option<PhysReg>,
    /// The events may not be each other's partners, or a term is known only roughly.
    pub is_guess: bool,
}

/// Why the versions cannot be laid side by side.
#[derive(Clone, Copy)]
pub struct Misfit {
    pub kind: MisfitKind,
    /// 0 if the step is the earlier version's, and 1 if it is the later one's.
    pub side: usize,
    pub step: StepId,
    /// The step of the later version that stands closest.
    pub near: StepId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MisfitKind {
    Stuck(&'static str),
    Unpaired,
    /// A store of the earlier version is gone, and nothing stands in its place.
    LostStore,
    /// A store has passed another to the same bytes.
    PassedStore,
    /// A spill has hit an argument that waits for its call.
    SpillOverArgument,
}

pub fn unpaired(side: usize, steps: [StepId; 2]) -> Misfit {
    Misfit {
        kind: MisfitKind::Unpaired,
        side,
        step: steps[side],
        near: steps[1],
    }
}

/// What pairing the events of one segment yields.
#[derive(Default)]
pub struct Pairing {
    /// See [`super::product::Guesses`].
    pub keeps_order: bool,
    pub needs: Vec<Need>,
    pub order: Order,
    pub test: Option<Term>,
    pub assumed: Vec<(Term, bool)>,
}

impl Pairing {
    fn need(&mut self, terms: [Term; 2], steps: [StepId; 2], register: Option<PhysReg>) {
        self.needs.push(Need {
            terms,
            steps,
            register,
            is_guess: false,
        });
    }

    pub fn stores(
        &mut self,
        runners: &mut [Runner; 2],
        goes_on: bool,
        ends_alike: bool,
    ) -> Result<(), Misfit> {
        let (terms, near) = (runners[0].state.code.version.terms, runners[1].last());
        let [before, after] = runners
            .each_mut()
            .map(|runner| std::mem::take(&mut runner.state.stores));
        if before.is_empty() && after.is_empty() {
            return Ok(());
        }
        let partners = memory::partners(terms, &before, &after, !self.keeps_order);
        let spill_count = runners[1].state.spills.len();
        let taken: FxHashSet<usize> = partners
            .iter()
            .flatten()
            .map(|partner| partner.index)
            .collect();
        let mut left = after
            .iter()
            .enumerate()
            .filter(|(index, store)| !taken.contains(index) && !store.is_optional);
        if let Some((_, extra)) = left.next().filter(|_| goes_on) {
            return Err(unpaired(1, [0, extra.step]));
        }
        // What llc adds to save a register must stay out of the program's objects, as a spill must.
        for (_, added) in after
            .iter()
            .enumerate()
            .filter(|(index, store)| store.is_optional && !taken.contains(index))
        {
            let state = &mut runners[1].state;
            if !state.code.step(added.step).lacks_frame {
                state.spills.extend(state.as_spill(added));
            }
        }
        for (store, partner) in before.iter().zip(partners) {
            let Some(partner) = partner else {
                let kind = if ends_alike && store.store.address.is_some() {
                    MisfitKind::LostStore
                } else {
                    MisfitKind::Unpaired
                };
                return Err(Misfit {
                    kind,
                    side: 0,
                    step: store.step,
                    near,
                });
            };
            let other = &after[partner.index];
            let steps = [store.step, other.step];
            if !self.order.add(terms, store, other) {
                let kind = if partner.is_guess {
                    MisfitKind::Unpaired
                } else {
                    MisfitKind::PassedStore
                };
                return Err(Misfit {
                    kind,
                    ..unpaired(1, steps)
                });
            }
            let state = &mut runners[1].state;
            let address = store.store.address.and_then(|address| state.place(address));
            // An argument must stay out of the program's objects too, and last until its call.
            if let (Some((Area::Outgoing(_), _)), Some(argument)) = (address, state.as_spill(other))
            {
                let later = state.spills[..spill_count].iter().rev();
                let mut later = later.take_while(|spill| spill.position > argument.position);
                if let Some(spill) = later.find(|spill| spill.overlaps(argument)) {
                    return Err(Misfit {
                        kind: MisfitKind::SpillOverArgument,
                        ..unpaired(1, [0, spill.step])
                    });
                }
                state.spills.push(argument);
            }
            let is_guess = partner.is_guess || follows_dynamic_stack(state, other.step);
            let addresses = store.store.address.zip(other.store.address);
            let pairs = addresses
                .into_iter()
                .chain([(store.store.value, other.store.value)]);
            self.needs.extend(pairs.map(|pair| Need {
                terms: pair.into(),
                steps,
                register: None,
                is_guess,
            }));
        }
        Ok(())
    }

    pub fn barriers(
        &mut self,
        state: &State,
        [before, after]: [Barrier; 2],
        steps: [StepId; 2],
    ) -> Result<(), Misfit> {
        let version = state.code.version;
        let terms = version.terms;
        if terms.kind(before.operation) != terms.kind(after.operation) {
            return Err(unpaired(1, steps));
        }
        self.need([before.operation, after.operation], steps, None);
        for &(reg, value) in &before.reads {
            match after.reads.iter().find(|read| read.0 == reg) {
                Some(&(_, other)) => self.needs.push(Need {
                    terms: [value, other],
                    steps,
                    register: Some(reg),
                    is_guess: reg == version.prover.machine.stack_pointer
                        && version.framing == Framing::Ahead
                        && version.has_dynamic_stack(),
                }),
                None if terms.kind(value) == Kind::Undefined => {}
                None => return Err(unpaired(1, steps)),
            }
        }
        Ok(())
    }

    pub fn tests(&mut self, tests: [Option<Term>; 2], steps: [StepId; 2]) -> Result<(), Misfit> {
        self.test = tests[1];
        match tests {
            [Some(before), Some(after)] => self.need([before, after], steps, None),
            [None, None] => {}
            _ => return Err(unpaired(1, steps)),
        }
        Ok(())
    }
}

/// Whether a step uses a stack pointer that is no constant. What callees pop of it is not followed.
fn follows_dynamic_stack(state: &State, step: StepId) -> bool {
    let version = state.code.version;
    let mut uses = state
        .code
        .step(step)
        .instr
        .into_iter()
        .flat_map(|instr| instr.uses());
    version.framing == Framing::Built
        && version.has_dynamic_stack()
        && uses.any(|operand| {
            version.prover.lanes.whole(operand.reg) == version.prover.stack_pointer()
        })
}
