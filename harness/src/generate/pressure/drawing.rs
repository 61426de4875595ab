//! Draws a program. Each has habits of its own, so that rare combinations come up.

use quickcheck::{Arbitrary, Gen};

use super::palette::WORDS;
use super::program::{
    Argument, Assembly, Atomic, Call, End, LEAST_ALIGNMENTS, Leg, Local, Place, Program, Run, Step,
    VARIABLES, Variable,
};
use crate::generate::dice::Dice;

const MAX_DEPTH: usize = 3;
/// On both sides of the limits of immediate offsets and of guard pages.
const LOCAL_BYTES: &[u32] = &[64, 256, 1024, 2048, 4096, 8192, 40_000, 70_000, 600_000];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
    Constant,
    Convert,
    Compute,
    Bounce,
    Allocate,
    Call,
    Invoke,
    Assembly,
    Branch,
    Loop,
    Crowd,
    Atomic,
    Run,
    Padding,
    /// A branch whose legs are short enough to be predicated.
    Guard,
}

/// Each with its weight, and the percentage of functions that have it.
const KINDS: &[(Kind, usize, usize)] = &[
    (Kind::Load, 2, 70),
    (Kind::Store, 3, 100),
    (Kind::Constant, 1, 50),
    (Kind::Convert, 3, 70),
    (Kind::Compute, 4, 70),
    (Kind::Bounce, 2, 50),
    (Kind::Allocate, 2, 18),
    (Kind::Call, 3, 70),
    (Kind::Invoke, 3, 35),
    (Kind::Assembly, 4, 60),
    (Kind::Branch, 3, 70),
    (Kind::Loop, 2, 55),
    (Kind::Crowd, 1, 35),
    (Kind::Atomic, 6, 30),
    (Kind::Run, 5, 35),
    (Kind::Padding, 6, 20),
    (Kind::Guard, 4, 30),
];

/// Those of a small function, which mostly needs no frame, so that it can return under a condition.
const SMALL_KINDS: [(usize, Kind); 5] = [
    (5, Kind::Guard),
    (4, Kind::Run),
    (3, Kind::Loop),
    (2, Kind::Compute),
    (1, Kind::Atomic),
];

/// The habits of one function.
struct Drawing {
    variables: Vec<Variable>,
    kinds: Vec<(usize, Kind)>,
    /// Only the legs of branches need a frame, so that the prologue can move into them.
    is_light_at_top: bool,
    /// The percentage of arguments that are constants.
    constants: usize,
    /// The percentage of plain steps across which a carry is live.
    carries: usize,
    /// The percentage of steps that repeat some earlier ones instead, for the outliner.
    echoes: usize,
    set: Vec<Variable>,
    /// The steps so far that hold no others.
    plain: Vec<Step>,
    steps_left: usize,
}

impl Drawing {
    fn source(&self, g: &mut Gen) -> Variable {
        let recent = &self.set[self.set.len().saturating_sub(4)..];
        match recent.is_empty() || g.percent(10) {
            true => g.pick(&self.variables),
            false if g.percent(60) => g.pick(recent),
            false => g.pick(&self.set),
        }
    }

    fn target(&mut self, g: &mut Gen) -> Variable {
        let variable = g.pick(&self.variables);
        self.set.push(variable);
        variable
    }

    fn arguments(&self, g: &mut Gen, most: usize, locals: usize) -> Vec<Argument> {
        let one = |_| match (g.percent(locals), g.percent(self.constants)) {
            (true, _) => Argument::Local(g.below(2) as u8),
            (_, true) => Argument::Constant(g.below(256) as u8),
            _ => Argument::Variable(self.source(g)),
        };
        (0..most).map(one).collect()
    }

    fn steps(&mut self, g: &mut Gen, depth: usize, count: usize) -> Vec<Step> {
        let count = count.min(self.steps_left);
        self.steps_left -= count;
        let mut steps = Vec::new();
        for _ in 0..count {
            if !self.plain.is_empty() && g.percent(self.echoes) {
                let earlier = self.plain.iter().skip(g.below(self.plain.len()));
                steps.extend(earlier.take(4).cloned());
                continue;
            }
            let (kind, source) = (self.kind(g, depth), self.source(g));
            let mut step = self.step(g, depth, kind, source);
            if step.inner().is_empty() {
                self.plain.push(step.clone());
                // The step reads the sum, and the carry goes into its result, so llc cannot part them.
                if g.percent(self.carries) {
                    let result = self.set.last().copied().unwrap_or(source);
                    let variables = [source, self.source(g), result];
                    step = Step::Carry(variables, g.below(256) as u8, vec![step]);
                }
            }
            steps.push(step);
        }
        steps
    }

    fn leg(&mut self, g: &mut Gen, depth: usize, retries: usize) -> Leg {
        let count = g.between(usize::from(retries == 0), 3);
        Leg {
            steps: self.steps(g, depth + 1, count),
            end: g.weighted(&[(4, End::Rejoin), (2, End::Return), (retries, End::Retry)]),
        }
    }

    fn short_leg(&mut self, g: &mut Gen, depth: usize) -> Leg {
        let kinds = [Kind::Run, Kind::Run, Kind::Store, Kind::Compute, Kind::Call];
        let (kind, source) = (g.pick(&kinds), self.source(g));
        let mut step = self.step(g, depth + 1, kind, source);
        if let Step::Call(call) = &mut step {
            call.arguments.truncate(1);
        }
        Leg {
            steps: Vec::from_iter(g.percent(85).then_some(step)),
            end: g.pick(&[End::Rejoin, End::Return]),
        }
    }

    fn run(&mut self, g: &mut Gen, source: Variable) -> Run {
        let count = g.pick(&[1, 2, 2, 3, 4]);
        let (loads, stores) = g.pick(&[(count, 0), (0, count), (count, count)]);
        let loads: Vec<Variable> = (0..loads).map(|_| self.target(g)).collect();
        // A load whose value is never used is deleted.
        let stored = (loads.iter().rev().copied()).chain(std::iter::repeat_with(|| self.source(g)));
        Run {
            stores: stored.take(stores).collect(),
            loads,
            like: if g.percent(50) { 0 } else { source },
            starts: [(); 2].map(|()| g.pick(&[0, 0, 0, 0, 0, 1, 2, 4, -2, 63])),
            strides: [20, 50].map(|chance| i8::from(g.percent(chance)) * g.pick(&[1, 2, 2, 4, -2])),
        }
    }

    fn kind(&self, g: &mut Gen, depth: usize) -> Kind {
        let is_light = self.is_light_at_top && depth == 0;
        let is_allowed = |(_, kind): &(usize, Kind)| match kind {
            Kind::Bounce | Kind::Allocate | Kind::Call => !is_light,
            Kind::Invoke | Kind::Loop => !is_light && depth < MAX_DEPTH,
            Kind::Branch | Kind::Guard | Kind::Crowd => depth < MAX_DEPTH,
            Kind::Padding => depth > 0,
            _ => true,
        };
        let kinds: Vec<_> = self.kinds.iter().copied().filter(is_allowed).collect();
        g.weighted(&kinds)
    }

    fn step(&mut self, g: &mut Gen, depth: usize, kind: Kind, source: Variable) -> Step {
        let is_light = self.is_light_at_top && depth == 0;
        let (variant, length) = (g.below(256) as u8, g.between(1, 4));
        match kind {
            Kind::Load => Step::Load(self.target(g)),
            Kind::Store => Step::Store(source),
            Kind::Constant => Step::Constant(self.target(g), variant),
            Kind::Convert => Step::Convert(self.target(g), source, variant),
            Kind::Compute => {
                let other = self.source(g);
                Step::Compute([self.target(g), source, other], variant)
            }
            Kind::Bounce => Step::Bounce(source, variant),
            Kind::Allocate => Step::Allocate(source),
            Kind::Call | Kind::Invoke => {
                let count = g.pick(&[0, 1, 2, 3, 4, 6, 7, 10]);
                Step::Call(Call {
                    arguments: self.arguments(g, count, 10),
                    landing: (kind == Kind::Invoke).then(|| self.leg(g, depth, 6)),
                    result: g.percent(40).then(|| self.target(g)),
                    is_tail: g.percent(50),
                })
            }
            Kind::Assembly => {
                let count = g.below(3);
                Step::Assembly(Assembly {
                    inputs: self.arguments(g, count, if is_light { 0 } else { 25 }),
                    output: g.percent(70).then(|| self.target(g)),
                    is_early: g.percent(40),
                    pin: g.percent(50).then(|| g.below(256) as u8),
                    first_clobber: variant,
                    clobbers: if is_light {
                        0
                    } else {
                        g.pick(&[0, 0, 2, 8, 24, 255])
                    },
                    jump: (depth < MAX_DEPTH && g.percent(15)).then(|| self.leg(g, depth, 2)),
                })
            }
            Kind::Atomic => Step::Atomic(Atomic {
                place: g.weighted(&[
                    (3, Place::Pointer),
                    (1, Place::Global),
                    (if is_light { 0 } else { 3 }, Place::Local),
                ]),
                width: variant,
                operation: g.percent(65).then(|| g.below(256) as u8),
                ordering: g.below(256) as u8,
                operand: source,
                expected: self.source(g),
                result: g.percent(70).then(|| self.target(g)),
            }),
            Kind::Run => Step::Run(self.run(g, source)),
            Kind::Padding => Step::Padding(variant),
            Kind::Guard => {
                let legs = (0..g.between(1, 2)).map(|_| self.short_leg(g, depth));
                Step::Branch(source, legs.collect())
            }
            Kind::Branch => {
                let legs = g.weighted(&[(6, 1), (3, 2), (1, 5)]);
                Step::Branch(source, (0..legs).map(|_| self.leg(g, depth, 0)).collect())
            }
            Kind::Loop => Step::Loop {
                steps: self.steps(g, depth + 1, length),
                counts: g.percent(75),
            },
            // Few enough that no callee-saved register need be taken.
            Kind::Crowd if is_light => {
                Step::Crowd(g.between(4, 16) as u8, self.steps(g, depth, length))
            }
            Kind::Crowd => Step::Crowd(g.pick(&[6, 12, 20, 36]), self.steps(g, depth + 1, length)),
        }
    }
}

impl Arbitrary for Program {
    fn arbitrary(g: &mut Gen) -> Self {
        let is_small = g.percent(15);
        let is_light_at_top = !is_small && g.percent(30);
        let kinds = KINDS.iter().filter(|(.., chance)| g.percent(*chance));
        let mut kinds: Vec<_> = kinds.map(|&(kind, weight, _)| (weight, kind)).collect();
        if is_light_at_top {
            // Values that live across a call take saved registers, which pins the prologue to the entry.
            if g.percent(60) {
                kinds.retain(|(_, kind)| {
                    !matches!(kind, Kind::Call | Kind::Invoke | Kind::Assembly)
                });
            }
            kinds.extend([(5, Kind::Branch), (2, Kind::Crowd), (6, Kind::Bounce)]);
        }
        let mut variables = Vec::from_iter(0..VARIABLES as u8);
        let mut share = g.pick(&[10, 30, 60]);
        if is_small {
            (kinds, variables, share) = (SMALL_KINDS.to_vec(), WORDS.to_vec(), 75);
        }
        let parameters: Vec<Variable> = variables
            .iter()
            .copied()
            .filter(|_| g.percent(share))
            .collect();
        let mut drawing = Drawing {
            variables,
            kinds,
            is_light_at_top,
            constants: g.pick(&[10, 40, 90]),
            carries: g.pick(&[0, 0, 10, 40]),
            echoes: if is_light_at_top {
                0
            } else {
                g.pick(&[0, 0, 0, 25])
            },
            set: parameters.clone(),
            plain: Vec::new(),
            steps_left: if is_small { 5 } else { 24 },
        };
        let count = g.between(2, if is_light_at_top || is_small { 4 } else { 8 });
        let mut steps = drawing.steps(g, 0, count);
        // A prologue that moves into a leg then meets live values, as one at the entry never does.
        if is_light_at_top && g.percent(60) {
            steps = vec![Step::Crowd(g.between(6, 18) as u8, steps)];
        }
        // A value that is never used is not live anywhere.
        steps.extend(
            (0..g.below(if is_small { 1 } else { 4 })).map(|_| Step::Store(drawing.source(g))),
        );
        Self {
            parameters,
            result: g
                .percent(if is_small { 35 } else { 60 })
                .then(|| drawing.source(g)),
            attributes: (0..g.below(3)).map(|_| g.below(256) as u8).collect(),
            handler: g.percent(6).then(|| g.below(256) as u8),
            locals: LEAST_ALIGNMENTS.map(|least| Local {
                bytes: g.pick(LOCAL_BYTES),
                alignment: g
                    .weighted(&[(10, 8), (1, 16), (1, 32), (1, 64), (1, 512), (1, 4096)])
                    .max(least),
            }),
            steps,
        }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.simpler().into_iter())
    }
}
