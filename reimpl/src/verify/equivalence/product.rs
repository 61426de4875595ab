//! Runs both versions side by side, and pairs their events and branches.
//!
//! A segment runs from a pair of steps to the next branch or exit, through unconditional jumps. It
//! also ends at the first barrier after a join, so that code with many predecessors is run once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::memory::{self, Order};
use super::placement::Layout;
use super::state::State;
use super::step::{Barrier, Control, Label, StepId};
use super::term::{Kind, Term};
use crate::reg::PhysReg;

/// How many of its branches the earlier version may have lost in a row.
const MOST_DROPPED: usize = 8;

/// Two terms, of the earlier and the later version, that an event or branch needs to be equal.
#[derive(Clone, Copy)]
pub struct Need {
    pub terms: [Term; 2],
    pub steps: [StepId; 2],
    /// The register that a convention passes it in.
    pub register: Option<PhysReg>,
    /// The events may not be each other's partners.
    pub is_guess: bool,
}

#[derive(Clone)]
struct Start {
    steps: [StepId; 2],
    from: Option<(usize, Label)>,
    /// Which arm to take at each branch that the later version has lost.
    choices: Vec<usize>,
}

pub struct Segment<'c> {
    /// The junction that it leaves, and by which arm. `None` at the function's entry.
    pub from: Option<(usize, Label)>,
    pub states: [State<'c>; 2],
    pub needs: Vec<Need>,
    pub order: Order,
    /// The tests of the branches that the later version has made of conditional moves, and how each went.
    pub assumed: Vec<(Term, bool)>,
    /// What the later version branches on at its end.
    pub test: Option<Term>,
}

/// A pair of steps at which segments end.
pub struct Junction {
    pub incoming: Vec<usize>,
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
}

pub struct Product<'c> {
    codes: [&'c Code<'c>; 2],
    layout: &'c Layout<'c>,
    /// Branches of the earlier version whose arms the later one has merged.
    dropped: &'c FxHashSet<StepId>,
    pub segments: Vec<Segment<'c>>,
    pub junctions: Vec<Junction>,
    known: FxHashMap<[StepId; 2], usize>,
    starts: std::collections::VecDeque<Start>,
    pub misfit: Option<Misfit>,
    /// The first segment in which the versions did not branch alike.
    pub first_oddity: Option<usize>,
}

/// Where a version has stopped.
enum Stop {
    Barrier(Barrier, StepId),
    Fork(Option<Term>, StepId),
    End,
    /// It runs in a circle without any event.
    Spin,
}

/// One version's progress through a segment.
struct Runner<'c> {
    state: State<'c>,
    /// `None` after an exit.
    next: Option<StepId>,
    has_joined: bool,
}

impl<'c> Runner<'c> {
    fn last(&self) -> StepId {
        self.state.path.last().copied().unwrap_or(0)
    }

    fn run(&mut self) -> Result<Stop, (StepId, &'static str)> {
        let mut joins = FxHashMap::default();
        while let Some(id) = self.next.take() {
            let step = self.state.code.step(id);
            if step.joins {
                self.has_joined = true;
                match joins.insert(id, self.state.events) {
                    Some(events) if events == self.state.events => return Ok(Stop::Spin),
                    Some(_) => return Err((id, "stores in a loop that never ends")),
                    None => {}
                }
            }
            let test = match step.control {
                Control::Fork { test, .. } => test.map(|test| self.state.evaluate(test)),
                _ => None,
            };
            let barrier = self.state.run(id);
            if self.state.lost_slot.is_some() {
                return Err((id, "uses a spill slot at an address that is not known"));
            }
            match step.control {
                Control::Stuck(reason) => return Err((id, reason)),
                Control::Fork { .. } if barrier.is_some() => {
                    return Err((id, "is an event and a branch at once"));
                }
                Control::Fork { .. } => return Ok(Stop::Fork(test, id)),
                Control::Goto(next) => self.next = Some(next),
                Control::End => {}
            }
            if let Some(barrier) = barrier {
                return Ok(Stop::Barrier(barrier, id));
            }
            // A circle of blocks with one predecessor each is out of reach, unless the lists are wrong.
            if self.state.path.len() > 16 * self.state.code.steps.len() {
                return Err((id, "is in a loop that the lists of successors do not show"));
            }
        }
        Ok(Stop::End)
    }
}

impl<'c> Product<'c> {
    pub fn new(
        codes: [&'c Code<'c>; 2],
        layout: &'c Layout<'c>,
        dropped: &'c FxHashSet<StepId>,
    ) -> Self {
        let entry = Start {
            steps: [0, 0],
            from: None,
            choices: Vec::new(),
        };
        let mut product = Self {
            codes,
            layout,
            dropped,
            segments: Vec::new(),
            junctions: Vec::new(),
            known: FxHashMap::default(),
            starts: [entry].into(),
            misfit: None,
            first_oddity: None,
        };
        // Wrongly paired branches can go on to pair every branch with every other.
        let limit = 4 * (codes[0].steps.len() + codes[1].steps.len());
        while let Some(start) = product
            .starts
            .pop_front()
            .filter(|_| product.misfit.is_none())
        {
            product.add_segment(start);
            if product.segments.len() > limit {
                product.misfit = Some(unpaired(1, [0, 0]));
            }
        }
        product
    }

    fn add_segment(&mut self, start: Start) {
        let mut runners = [0, 1].map(|side| Runner {
            state: State::new(self.codes[side], self.layout),
            next: Some(start.steps[side]),
            has_joined: false,
        });
        let mut pairing = Pairing::default();
        if let Err(misfit) = self.run_both(&start, &mut runners, &mut pairing) {
            self.first_oddity.get_or_insert(self.segments.len());
            self.misfit = Some(misfit);
        }
        self.segments.push(Segment {
            from: start.from,
            states: runners.map(|runner| runner.state),
            needs: pairing.needs,
            order: pairing.order,
            test: pairing.test,
            assumed: pairing.assumed,
        });
    }

    fn run_both(
        &mut self,
        start: &Start,
        runners: &mut [Runner<'c>; 2],
        pairing: &mut Pairing,
    ) -> Result<(), Misfit> {
        let mut choices = Vec::new();
        loop {
            let near = runners[1].last();
            let stuck = |side| {
                move |(step, reason)| Misfit {
                    kind: MisfitKind::Stuck(reason),
                    side,
                    step,
                    near,
                }
            };
            let mut before = runners[0].run().map_err(stuck(0))?;
            let mut after = runners[1].run().map_err(stuck(1));
            while let Ok(Stop::Fork(Some(test), fork)) = after
                && choices.len() < MOST_DROPPED
                && runners[0].state.selects > runners[1].state.selects
                && super::merged::only_skips_copies(self.codes[1], fork)
            {
                let (label, next) = self.choose(start, 1, fork, &mut choices);
                pairing.assumed.push((test, label == Label::Test(true)));
                runners[1].state.selects += 1;
                runners[1].next = Some(next);
                after = runners[1].run().map_err(stuck(1));
            }
            while let Stop::Fork(test, fork) = before
                && self.is_dropped(fork, test, after.as_ref().ok())
            {
                if choices.len() == MOST_DROPPED {
                    return Err(unpaired(0, [fork, runners[1].last()]));
                }
                runners[0].next = Some(self.choose(start, 0, fork, &mut choices).1);
                before = runners[0].run().map_err(stuck(0))?;
            }
            // Where the earlier version cannot get, the later one may do anything.
            if matches!(before, Stop::End) && runners[0].state.stores.is_empty() {
                return Ok(());
            }
            let after = after?;
            let steps = [0, 1].map(|side| runners[side].last());
            let goes_on = !matches!(before, Stop::End);
            let ends_alike = std::mem::discriminant(&before) == std::mem::discriminant(&after);
            pairing.stores(runners, goes_on, ends_alike)?;
            match (before, after) {
                (Stop::End, _) | (Stop::Spin, Stop::Spin) => return Ok(()),
                (Stop::Barrier(before, _), Stop::Barrier(after, _)) => {
                    pairing.barriers(&runners[0].state, [before, after], steps)?
                }
                (Stop::Fork(before, _), Stop::Fork(after, _)) => {
                    pairing.tests([before, after], steps)?;
                    return self.fork(steps);
                }
                (Stop::Barrier(_, step) | Stop::Fork(_, step), Stop::End | Stop::Spin) => {
                    return Err(unpaired(0, [step, steps[1]]));
                }
                _ => return Err(unpaired(1, steps)),
            }
            if let [Some(before), Some(after)] = [runners[0].next, runners[1].next]
                && runners.iter().any(|runner| runner.has_joined)
            {
                self.end_at(steps, |_| Ok(vec![(Label::Returns, [before, after])]))?;
                return Ok(());
            }
        }
    }

    /// A branch is also taken for dropped where the later version has none, or one of another kind.
    fn is_dropped(&mut self, fork: StepId, test: Option<Term>, after: Option<&Stop>) -> bool {
        let (terms, arms) = (self.codes[0].version.terms, self.arms(0, fork));
        let is_unmatched = match after {
            Some(Stop::Fork(other, step)) => {
                let is_test =
                    |arms: &[(Label, _)]| matches!(arms.first(), Some((Label::Test(_), _)));
                is_test(arms) && !is_test(self.arms(1, *step))
                    || test.zip(*other).is_some_and(|(test, other)| {
                        matches!([test, other].map(|test| terms.kind(test)), [one @ Kind::Apply { .. }, two @ Kind::Apply { .. }] if one != two)
                            && super::merged::has_like_arms(self.codes[0], fork)
                    })
            }
            Some(_) => true,
            None => false,
        };
        if is_unmatched && !self.dropped.contains(&fork) {
            self.first_oddity.get_or_insert(self.segments.len());
        }
        (is_unmatched || self.dropped.contains(&fork)) && matches!(arms, [(Label::Test(_), _), _])
    }

    /// Takes the arm that `start` asks for, or the first, and leaves the other to another segment.
    fn choose(
        &mut self,
        start: &Start,
        side: usize,
        fork: StepId,
        choices: &mut Vec<usize>,
    ) -> (Label, StepId) {
        let choice = start
            .choices
            .get(choices.len())
            .copied()
            .unwrap_or_else(|| {
                let choices = [&choices[..], &[1]].concat();
                self.starts.push_back(Start {
                    choices,
                    ..start.clone()
                });
                0
            });
        choices.push(choice);
        self.arms(side, fork)[choice]
    }

    fn arms(&self, side: usize, fork: StepId) -> &'c [(Label, StepId)] {
        match &self.codes[side].step(fork).control {
            Control::Fork { arms, .. } => arms,
            _ => &[],
        }
    }

    fn fork(&mut self, steps: [StepId; 2]) -> Result<(), Misfit> {
        self.end_at(steps, |product| {
            let offered: FxHashMap<Label, StepId> =
                product.arms(1, steps[1]).iter().copied().collect();
            let mut seen = FxHashSet::default();
            let mut pairs = Vec::new();
            for &(label, before) in product.arms(0, steps[0]) {
                let after = *offered.get(&label).ok_or(unpaired(0, steps))?;
                if matches!(label, Label::Test(_)) || seen.insert([before, after]) {
                    pairs.push((label, [before, after]));
                }
            }
            Ok(pairs)
        })
    }

    /// Ends the segment at a junction, and starts those that leave it if it is new.
    fn end_at(
        &mut self,
        steps: [StepId; 2],
        arms: impl FnOnce(&Self) -> Result<Vec<(Label, [StepId; 2])>, Misfit>,
    ) -> Result<(), Misfit> {
        let new = self.junctions.len();
        let junction = *self.known.entry(steps).or_insert(new);
        if junction == new {
            self.junctions.push(Junction {
                incoming: Vec::new(),
            });
            let starts = arms(self)?.into_iter().map(|(label, steps)| Start {
                steps,
                from: Some((junction, label)),
                choices: Vec::new(),
            });
            self.starts.extend(starts);
        }
        self.junctions[junction].incoming.push(self.segments.len());
        Ok(())
    }
}

fn unpaired(side: usize, steps: [StepId; 2]) -> Misfit {
    Misfit {
        kind: MisfitKind::Unpaired,
        side,
        step: steps[side],
        near: steps[1],
    }
}

/// What pairing the events of one segment yields.
#[derive(Default)]
struct Pairing {
    needs: Vec<Need>,
    order: Order,
    test: Option<Term>,
    assumed: Vec<(Term, bool)>,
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

    fn stores(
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
        let partners = memory::partners(terms, &before, &after);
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
            let place = added.store.address.and_then(|address| state.place(address));
            state
                .spills
                .extend(place.map(|place| (place, added.store.bytes, added.step)));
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
            let addresses = store.store.address.zip(other.store.address);
            let pairs = addresses
                .into_iter()
                .chain([(store.store.value, other.store.value)]);
            self.needs.extend(pairs.map(|pair| Need {
                terms: pair.into(),
                steps,
                register: None,
                is_guess: partner.is_guess,
            }));
        }
        Ok(())
    }

    fn barriers(
        &mut self,
        state: &State,
        [before, after]: [Barrier; 2],
        steps: [StepId; 2],
    ) -> Result<(), Misfit> {
        let terms = state.code.version.terms;
        if terms.kind(before.operation) != terms.kind(after.operation) {
            return Err(unpaired(1, steps));
        }
        self.need([before.operation, after.operation], steps, None);
        for &(reg, value) in &before.reads {
            match after.reads.iter().find(|read| read.0 == reg) {
                Some(&(_, other)) => self.need([value, other], steps, Some(reg)),
                None if terms.kind(value) == Kind::Undefined => {}
                None => return Err(unpaired(1, steps)),
            }
        }
        Ok(())
    }

    fn tests(&mut self, tests: [Option<Term>; 2], steps: [StepId; 2]) -> Result<(), Misfit> {
        self.test = tests[1];
        match tests {
            [Some(before), Some(after)] => self.need([before, after], steps, None),
            [None, None] => {}
            _ => return Err(unpaired(1, steps)),
        }
        Ok(())
    }
}
