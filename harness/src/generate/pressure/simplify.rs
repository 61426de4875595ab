//! The smaller programs that shrinking tries, the boldest first.

use super::program::{
    Assembly, Atomic, Call, End, LEAST_ALIGNMENTS, Leg, Place, Program, Run, Step,
};
use crate::generate::lists::{replacing_one, without_some};

/// A copy of `whole` for each of `values`, which `set` puts in.
fn each<T: Clone, V>(
    whole: &T,
    values: impl IntoIterator<Item = V>,
    set: impl Fn(&mut T, V),
) -> Vec<T> {
    let edited = |value| {
        let mut copy = whole.clone();
        set(&mut copy, value);
        copy
    };
    values.into_iter().map(edited).collect()
}

impl Program {
    pub(super) fn simpler(&self) -> Vec<Self> {
        let realigned = (0..self.locals.len())
            .filter(|&index| self.locals[index].alignment > LEAST_ALIGNMENTS[index]);
        [
            each(self, simpler_steps(&self.steps), |it, steps| {
                it.steps = steps
            }),
            each(self, self.handler, |it, _| it.handler = None),
            each(self, self.result, |it, _| it.result = None),
            each(self, without_some(&self.attributes), |it, rest| {
                it.attributes = rest
            }),
            each(self, without_some(&self.parameters), |it, rest| {
                it.parameters = rest
            }),
            each(self, realigned, |it, index| {
                it.locals[index].alignment = LEAST_ALIGNMENTS[index]
            }),
        ]
        .concat()
    }
}

fn simpler_steps(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut lists = without_some(steps);
    for (place, step) in steps.iter().enumerate() {
        let unwrapped = |inner: &[Step]| [&steps[..place], inner, &steps[place + 1..]].concat();
        lists.extend(step.inner().into_iter().map(unwrapped));
    }
    lists.extend(replacing_one(steps, Step::simpler));
    lists
}

fn simpler_side(leg: &Option<Leg>) -> Vec<Option<Leg>> {
    let versions = |leg: &Leg| {
        [None]
            .into_iter()
            .chain(leg.simpler().into_iter().map(Some))
    };
    leg.iter().flat_map(versions).collect()
}

impl Leg {
    fn simpler(&self) -> Vec<Self> {
        let end = (self.end != End::Rejoin).then_some(End::Rejoin);
        [
            each(self, simpler_steps(&self.steps), |it, steps| {
                it.steps = steps
            }),
            each(self, end, |it, end| it.end = end),
        ]
        .concat()
    }
}

impl Step {
    /// The lists of steps that this one holds.
    pub(super) fn inner(&self) -> Vec<&[Step]> {
        match self {
            Self::Call(Call { landing: leg, .. }) | Self::Assembly(Assembly { jump: leg, .. }) => {
                leg.iter().map(|leg| &leg.steps[..]).collect()
            }
            Self::Branch(_, legs) => legs.iter().map(|leg| &leg.steps[..]).collect(),
            Self::Loop { steps, .. } | Self::Crowd(_, steps) | Self::Carry(.., steps) => {
                vec![steps]
            }
            _ => Vec::new(),
        }
    }

    fn simpler(&self) -> Vec<Self> {
        match self {
            Self::Call(call) => call.simpler().into_iter().map(Self::Call).collect(),
            Self::Assembly(it) => it.simpler().into_iter().map(Self::Assembly).collect(),
            Self::Atomic(it) => it.simpler().into_iter().map(Self::Atomic).collect(),
            Self::Run(run) => run.simpler().into_iter().map(Self::Run).collect(),
            Self::Branch(on, legs) => (without_some(legs).into_iter())
                .chain(replacing_one(legs, Leg::simpler))
                .filter(|legs| !legs.is_empty())
                .map(|legs| Self::Branch(*on, legs))
                .collect(),
            Self::Loop { steps, counts } => (counts.then(|| (steps.clone(), false)).into_iter())
                .chain(simpler_steps(steps).into_iter().map(|it| (it, *counts)))
                .map(|(steps, counts)| Self::Loop { steps, counts })
                .collect(),
            Self::Crowd(count, steps) => (fewer(*count).map(|count| (count, steps.clone())))
                .chain(simpler_steps(steps).into_iter().map(|it| (*count, it)))
                .map(|(count, steps)| Self::Crowd(count, steps))
                .collect(),
            Self::Carry(variables, variant, steps) => (simpler_steps(steps).into_iter())
                .map(|steps| Self::Carry(*variables, *variant, steps))
                .collect(),
            Self::Compute([to, from, _], variant) => vec![Self::Convert(*to, *from, *variant)],
            _ => Vec::new(),
        }
    }
}

fn fewer(count: u8) -> impl Iterator<Item = u8> {
    let counts = [0, count / 2, count - count / 4, count.saturating_sub(1)];
    counts.into_iter().filter(move |&less| less < count)
}

impl Call {
    fn simpler(&self) -> Vec<Self> {
        [
            each(self, simpler_side(&self.landing), |it, leg| {
                it.landing = leg
            }),
            each(self, without_some(&self.arguments), |it, rest| {
                it.arguments = rest
            }),
            each(self, self.is_tail.then_some(false), |it, no| {
                it.is_tail = no
            }),
            each(self, self.result, |it, _| it.result = None),
        ]
        .concat()
    }
}

impl Atomic {
    fn simpler(&self) -> Vec<Self> {
        let place = (self.place != Place::Pointer).then_some(Place::Pointer);
        [
            each(self, self.result, |it, _| it.result = None),
            each(self, place, |it, place| it.place = place),
            each(self, (self.ordering > 0).then_some(0), |it, weakest| {
                it.ordering = weakest
            }),
        ]
        .concat()
    }
}

impl Run {
    fn simpler(&self) -> Vec<Self> {
        let moves = (0..2).filter(|&index| self.strides[index] != 0);
        [
            each(self, without_some(&self.loads), |it, rest| it.loads = rest),
            each(self, without_some(&self.stores), |it, rest| {
                it.stores = rest
            }),
            each(self, moves, |it, index| it.strides[index] = 0),
        ]
        .concat()
    }
}

impl Assembly {
    fn simpler(&self) -> Vec<Self> {
        [
            each(self, simpler_side(&self.jump), |it, leg| it.jump = leg),
            each(self, without_some(&self.inputs), |it, rest| {
                it.inputs = rest
            }),
            each(self, self.output, |it, _| it.output = None),
            each(self, self.pin, |it, _| it.pin = None),
            each(self, self.is_early.then_some(false), |it, no| {
                it.is_early = no
            }),
            each(self, fewer(self.clobbers), |it, count| it.clobbers = count),
        ]
        .concat()
    }
}
