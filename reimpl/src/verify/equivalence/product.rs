//! Runs both versions side by side, and pairs their events and branches.
//!
//! A segment runs from a pair of steps to the next branch or exit, through unconditional jumps. It
//! also ends at the first barrier after a join, so that code with many predecessors is run once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::memory::Order;
use super::pairing::{Misfit, MisfitKind, Need, Pairing, unpaired};
use super::placement::Layout;
use super::runner::{Runner, Stop};
use super::state::State;
use super::step::{Control, Label, StepId};
use super::term::{Kind, Term};
use crate::verify::budget::Budget;

/// In steps of the budget, for the memory of its two states.
const SEGMENT_COST: usize = 32;

/// How many of its branches the earlier version may have lost in a row.
const MOST_DROPPED: usize = 8;

/// Ways to lay the versions side by side. Each is sound, so the next is tried where one fails.
#[derive(Clone, Default)]
pub struct Guesses {
    /// Branches of the earlier version whose legs the later one has merged.
    pub dropped: FxHashSet<StepId>,
    /// A branch on a constant is a jump, as the later version may have made it.
    pub follows_constants: bool,
    /// Stores are paired in their order, and not by what they look like.
    pub keeps_order: bool,
}

#[derive(Clone)]
struct Start {
    steps: [StepId; 2],
    from: Option<(usize, Label)>,
    /// Which leg to take at each branch that the later version has lost.
    choices: Vec<usize>,
}

pub struct Segment<'c> {
    /// The junction that it leaves, and by which leg. `None` at the function's entry.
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

pub struct Product<'c> {
    codes: [&'c Code<'c>; 2],
    layout: &'c Layout<'c>,
    pub guesses: Guesses,
    /// Some branch of the earlier version tests a constant.
    pub tests_constant: bool,
    pub segments: Vec<Segment<'c>>,
    pub junctions: Vec<Junction>,
    known: FxHashMap<[StepId; 2], usize>,
    starts: std::collections::VecDeque<Start>,
    pub misfit: Option<Misfit>,
    /// The first segment in which the versions did not branch alike.
    pub first_oddity: Option<usize>,
}

impl<'c> Product<'c> {
    pub fn new(codes: [&'c Code<'c>; 2], layout: &'c Layout<'c>, guesses: Guesses) -> Self {
        let entry = Start {
            steps: [0, 0],
            from: None,
            choices: Vec::new(),
        };
        let mut product = Self {
            codes,
            layout,
            guesses,
            tests_constant: false,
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
            if product.segments.len() > limit || product.budget().is_spent() {
                product.misfit = Some(unpaired(1, [0, 0]));
            }
        }
        product
    }

    pub(crate) fn budget(&self) -> &Budget {
        self.codes[0].version.terms.budget()
    }

    fn add_segment(&mut self, start: Start) {
        let mut runners = [0, 1].map(|side| Runner {
            state: State::new(self.codes[side], self.layout),
            next: Some(start.steps[side]),
            has_joined: false,
            follows_constants: self.guesses.follows_constants,
            has_tested_constant: false,
        });
        let mut pairing = Pairing {
            keeps_order: self.guesses.keeps_order,
            ..Pairing::default()
        };
        if let Err(misfit) = self.run_both(&start, &mut runners, &mut pairing) {
            self.first_oddity.get_or_insert(self.segments.len());
            self.misfit = Some(misfit);
        }
        let steps = runners.iter().map(|runner| runner.state.path.len());
        self.budget().spend(SEGMENT_COST + steps.sum::<usize>());
        self.tests_constant |= runners[0].has_tested_constant;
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
        let (terms, legs) = (self.codes[0].version.terms, self.legs(0, fork));
        let is_unmatched = match after {
            Some(Stop::Fork(other, step)) => {
                let is_test =
                    |legs: &[(Label, _)]| matches!(legs.first(), Some((Label::Test(_), _)));
                is_test(legs) && !is_test(self.legs(1, *step))
                    || test.zip(*other).is_some_and(|(test, other)| {
                        matches!([test, other].map(|test| terms.kind(test)), [one @ Kind::Apply { .. }, two @ Kind::Apply { .. }] if one != two)
                            && super::merged::has_like_legs(self.codes[0], fork)
                    })
            }
            Some(_) => true,
            None => false,
        };
        if is_unmatched && !self.guesses.dropped.contains(&fork) {
            self.first_oddity.get_or_insert(self.segments.len());
        }
        (is_unmatched || self.guesses.dropped.contains(&fork))
            && matches!(legs, [(Label::Test(_), _), _])
    }

    /// Takes the leg that `start` asks for, or the first, and leaves the other to another segment.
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
        self.legs(side, fork)[choice]
    }

    fn legs(&self, side: usize, fork: StepId) -> &'c [(Label, StepId)] {
        match &self.codes[side].step(fork).control {
            Control::Fork { legs, .. } => legs,
            _ => &[],
        }
    }

    fn fork(&mut self, steps: [StepId; 2]) -> Result<(), Misfit> {
        self.end_at(steps, |product| {
            let offered: FxHashMap<Label, StepId> =
                product.legs(1, steps[1]).iter().copied().collect();
            let mut seen = FxHashSet::default();
            let mut pairs = Vec::new();
            for &(label, before) in product.legs(0, steps[0]) {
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
        legs: impl FnOnce(&Self) -> Result<Vec<(Label, [StepId; 2])>, Misfit>,
    ) -> Result<(), Misfit> {
        let new = self.junctions.len();
        let junction = *self.known.entry(steps).or_insert(new);
        if junction == new {
            self.junctions.push(Junction {
                incoming: Vec::new(),
            });
            let starts = legs(self)?.into_iter().map(|(label, steps)| Start {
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
