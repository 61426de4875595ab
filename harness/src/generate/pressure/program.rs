//! A function as choices that mean something with any palette, so that every program is valid.

use quickcheck::{Arbitrary, Gen};

use crate::generate::dice::Dice;

/// The palette gives it a type. One that is read before it is set is loaded from memory.
pub(super) type Variable = u8;

const VARIABLES: usize = 12;
const MAX_DEPTH: usize = 3;
/// On both sides of the limits of immediate offsets and of guard pages.
const LOCAL_BYTES: &[u32] = &[64, 256, 1024, 2048, 4096, 8192, 40_000, 70_000, 600_000];

#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// The variables that arrive as arguments.
    pub(super) parameters: Vec<Variable>,
    pub(super) result: Option<Variable>,
    pub(super) attributes: Vec<u8>,
    /// Which kind of interrupt handler it is, on a target that has them.
    pub(super) handler: Option<u8>,
    pub(super) locals: [Local; 2],
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Local {
    pub bytes: u32,
    pub alignment: u32,
}

/// Steps that only some paths take.
#[derive(Clone, Debug)]
pub(super) struct Leg {
    pub steps: Vec<Step>,
    pub end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Rejoin,
    Return,
    /// Back to the start of the innermost loop, if there is one.
    Retry,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Argument {
    Variable(Variable),
    Constant(u8),
    /// The address of a local.
    Local(u8),
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub arguments: Vec<Argument>,
    pub result: Option<Variable>,
    /// Makes it an `invoke`.
    pub landing: Option<Leg>,
}

#[derive(Clone, Debug)]
pub(super) struct Assembly {
    pub output: Option<Variable>,
    pub is_early: bool,
    /// The register that the output must be in.
    pub pin: Option<u8>,
    /// A local is passed as a memory operand.
    pub inputs: Vec<Argument>,
    pub first_clobber: u8,
    pub clobbers: u8,
    /// Makes it an `asm goto`.
    pub jump: Option<Leg>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Load(Variable),
    Store(Variable),
    Constant(Variable, u8),
    /// Sets the first from the second, whatever their types.
    Convert(Variable, Variable, u8),
    /// Sets the first from the other two.
    Compute([Variable; 3], u8),
    /// Stores the variable in a local, and loads it back.
    Bounce(Variable, u8),
    /// The same, with a local whose size is known only at run time.
    Allocate(Variable),
    Call(Call),
    Assembly(Assembly),
    /// With one leg an `if`, with two an `else` too, and with more a `switch`.
    Branch(Variable, Vec<Leg>),
    /// Unless it `counts`, only a retry repeats it.
    Loop {
        steps: Vec<Step>,
        counts: bool,
    },
    /// Keeps so many more values live across the steps.
    Crowd(u8, Vec<Step>),
}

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
}

/// Each with its weight, and the percentage of functions that have it.
const KINDS: &[(Kind, usize, usize)] = &[
    (Kind::Load, 2, 70),
    (Kind::Store, 3, 100),
    (Kind::Constant, 1, 50),
    (Kind::Convert, 3, 70),
    (Kind::Compute, 4, 70),
    (Kind::Bounce, 2, 50),
    (Kind::Allocate, 1, 12),
    (Kind::Call, 3, 70),
    (Kind::Invoke, 3, 35),
    (Kind::Assembly, 4, 60),
    (Kind::Branch, 3, 70),
    (Kind::Loop, 2, 55),
    (Kind::Crowd, 1, 35),
];

/// The habits of one function.
struct Drawing {
    kinds: Vec<(usize, Kind)>,
    /// Only the legs of branches need a frame, so that the prologue can move into them.
    is_light_at_top: bool,
    /// The percentage of arguments that are constants.
    constants: usize,
    set: Vec<Variable>,
    steps_left: usize,
}

impl Drawing {
    fn source(&self, g: &mut Gen) -> Variable {
        let recent = &self.set[self.set.len().saturating_sub(4)..];
        match recent.is_empty() || g.percent(10) {
            true => g.below(VARIABLES) as u8,
            false if g.percent(60) => g.pick(recent),
            false => g.pick(&self.set),
        }
    }

    fn target(&mut self, g: &mut Gen) -> Variable {
        let variable = g.below(VARIABLES) as u8;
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
        (0..count).map(|_| self.step(g, depth)).collect()
    }

    fn leg(&mut self, g: &mut Gen, depth: usize, retries: usize) -> Leg {
        let count = g.between(usize::from(retries == 0), 3);
        Leg {
            steps: self.steps(g, depth + 1, count),
            end: g.weighted(&[(4, End::Rejoin), (2, End::Return), (retries, End::Retry)]),
        }
    }

    fn step(&mut self, g: &mut Gen, depth: usize) -> Step {
        let is_light = self.is_light_at_top && depth == 0;
        let is_allowed = |(_, kind): &(usize, Kind)| match kind {
            Kind::Bounce | Kind::Allocate | Kind::Call => !is_light,
            Kind::Invoke | Kind::Loop => !is_light && depth < MAX_DEPTH,
            Kind::Branch | Kind::Crowd => depth < MAX_DEPTH,
            _ => true,
        };
        let kinds: Vec<_> = self.kinds.iter().copied().filter(is_allowed).collect();
        let (source, variant, length) = (self.source(g), g.below(256) as u8, g.between(1, 4));
        match g.weighted(&kinds) {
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
            kind @ (Kind::Call | Kind::Invoke) => {
                let count = g.pick(&[0, 1, 2, 3, 4, 6, 7, 10]);
                Step::Call(Call {
                    arguments: self.arguments(g, count, 10),
                    landing: (kind == Kind::Invoke).then(|| self.leg(g, depth, 6)),
                    result: g.percent(40).then(|| self.target(g)),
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
        let is_light_at_top = g.percent(30);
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
        let share = g.pick(&[10, 30, 60]);
        let parameters: Vec<Variable> = (0..VARIABLES as u8).filter(|_| g.percent(share)).collect();
        let mut drawing = Drawing {
            kinds,
            is_light_at_top,
            constants: g.pick(&[10, 40, 90]),
            set: parameters.clone(),
            steps_left: 24,
        };
        let count = g.between(2, if is_light_at_top { 4 } else { 8 });
        let mut steps = drawing.steps(g, 0, count);
        // A prologue that moves into a leg then meets live values, as one at the entry never does.
        if is_light_at_top && g.percent(60) {
            steps = vec![Step::Crowd(g.between(6, 18) as u8, steps)];
        }
        // A value that is never used is not live anywhere.
        steps.extend((0..g.below(4)).map(|_| Step::Store(drawing.source(g))));
        Self {
            parameters,
            result: g.percent(60).then(|| drawing.source(g)),
            attributes: (0..g.below(3)).map(|_| g.below(256) as u8).collect(),
            handler: g.percent(6).then(|| g.below(256) as u8),
            locals: [(); 2].map(|()| Local {
                bytes: g.pick(LOCAL_BYTES),
                alignment: g.weighted(&[(14, 8), (1, 16), (1, 32), (1, 64), (1, 512), (1, 4096)]),
            }),
            steps,
        }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.simpler().into_iter())
    }
}
