//! A plan: a generated function as a list of abstract steps. It names no register or opcode, so that
//! any plan, and any plan that it shrinks to, can be turned into valid code for any batch.

use quickcheck::{Arbitrary, Gen};

use crate::generate::dice::Dice;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub blocks: Vec<Block>,
    /// Read by the return, and so not free anywhere below their last write.
    pub results: Vec<Pick>,
    /// Chooses the frame and the convention; 0 is the plainest, as with every such number here.
    pub frame: u8,
}

/// It falls through to the next one, or returns if it is the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub steps: Vec<Step>,
    /// Chooses the block that it may also branch to.
    pub branch: u8,
}

/// A register: one of the batch's classes, and a place in the batch's order of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pick {
    /// Bank 0 is no wider than bank 1.
    pub bank: u8,
    /// Rank 0 is for the values that the breaker is meant to move, and other operands seldom have it.
    pub rank: u8,
    /// Prefers ah to al.
    pub high: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: Action,
    /// The register that the action is about.
    pub subject: Pick,
    /// For the other operands, in turn.
    pub others: [Pick; 2],
    /// Chooses among the opcodes, masks or operand lists that the action has.
    pub variant: u8,
    /// Chooses the address and what is known of it.
    pub access: u8,
    pub twist: Twist,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Write,
    Read,
    /// Reads and writes it, through tied operands.
    Update,
    Call,
    Assembly,
    Kill,
    ImplicitDef,
    DebugValue,
    /// Ends a scheduling region.
    Boundary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Twist {
    None,
    /// Every operand is the subject, as in a zeroing idiom.
    Same,
    /// The same, and its reads are `undef`.
    Undef,
    /// Also writes the subject's widest register, as a 32-bit write does.
    Widen,
    /// `Undef` and `Widen` at once, which is how a 64-bit register is zeroed.
    UndefWiden,
    ImplicitUse,
    ImplicitDef,
    EarlyClobber,
    FrameSetup,
    /// In one bundle with the step before it.
    Bundled,
}

impl Arbitrary for Pick {
    fn arbitrary(g: &mut Gen) -> Self {
        // Few registers take most operands, so that instructions depend on each other.
        let (low, high) = g.weighted(&[(1, (0, 0)), (12, (1, 3)), (4, (1, 6)), (3, (1, 15))]);
        Self {
            bank: g.weighted(&[(4, 0), (3, 1), (1, 2), (1, 3)]),
            rank: g.between(low, high) as u8,
            high: g.percent(30),
        }
    }
}

impl Step {
    fn about(g: &mut Gen, action: Action, subject: Pick) -> Self {
        use Twist::*;
        let twist = g.weighted(&[
            (if subject.rank == 0 { 200 } else { 40 }, None),
            (3, Same),
            (4, Undef),
            (3, Widen),
            (2, ImplicitUse),
            (2, ImplicitDef),
            (5, EarlyClobber),
            (1, FrameSetup),
            (1, Bundled),
        ]);
        Self {
            action,
            subject,
            others: [Pick::arbitrary(g), Pick::arbitrary(g)],
            variant: if g.percent(35) { 0 } else { g.below(256) as u8 },
            access: g.below(256) as u8,
            twist,
        }
    }

    fn simpler(self) -> impl Iterator<Item = Self> {
        let all = [
            Self {
                twist: Twist::None,
                variant: 0,
                access: 0,
                ..self
            },
            Self {
                twist: Twist::None,
                ..self
            },
            Self { variant: 0, ..self },
            Self { access: 0, ..self },
        ];
        all.into_iter().filter(move |step| *step != self)
    }
}

impl Arbitrary for Step {
    fn arbitrary(g: &mut Gen) -> Self {
        use Action::*;
        let action = g.weighted(&[
            (10, Write),
            (6, Read),
            (8, Update),
            (3, Call),
            (1, Assembly),
            (2, Kill),
            (1, ImplicitDef),
            (2, DebugValue),
            (1, Boundary),
        ]);
        let subject = Pick::arbitrary(g);
        Self::about(g, action, subject)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.simpler())
    }
}

impl Block {
    /// Values that follow each other through one register, which is what the breaker looks for,
    /// among other steps that get in its way.
    fn with_values(g: &mut Gen, values: usize) -> Self {
        let mut subject = Pick::arbitrary(g);
        if g.percent(90) {
            subject.rank = 0;
        }
        let mut steps = Vec::new();
        for _ in 0..values {
            steps.push(Step::about(g, Action::Write, subject));
            if g.percent(8) {
                let mut update = Step::about(g, Action::Update, subject);
                // In compiled code, 32-bit arithmetic often defines the whole register too.
                update.twist =
                    g.weighted(&[(4, update.twist), (1, Twist::Widen), (1, Twist::UndefWiden)]);
                steps.push(update);
            }
            let mut read = Step::about(g, Action::Read, subject);
            if g.percent(20) {
                read.action = Action::Update;
                (read.subject, read.others) = (
                    Pick {
                        bank: subject.bank,
                        ..read.others[0]
                    },
                    [subject; 2],
                );
            }
            steps.push(read);
        }
        for _ in 0..g.below(values.max(2)).max(g.below(2)) {
            steps.insert(g.below(steps.len() + 1), Step::arbitrary(g));
        }
        Self {
            steps,
            branch: if g.percent(50) { g.below(256) as u8 } else { 0 },
        }
    }

    /// Adds a neighbour of the last value: another register, written or called across while that
    /// value lives, and then used in another width. Returns the part that is used.
    fn add_neighbour(&mut self, g: &mut Gen) -> Pick {
        let whole = Pick {
            bank: u8::from(g.percent(85)),
            ..Pick::arbitrary(g)
        };
        let part = Pick {
            bank: u8::from(g.percent(15)),
            high: g.percent(50),
            ..whole
        };
        let last = self.steps.len() - 1;
        let [first, second] = [
            [(3, Action::Write), (1, Action::Call)],
            [(3, Action::Update), (1, Action::Read)],
        ]
        .map(|actions| g.weighted(&actions));
        let mut start = Step::about(g, first, whole);
        if first == Action::Call {
            start.others[0] = part;
        }
        self.steps
            .insert(last + usize::from(first == Action::Call), start);
        self.steps.push(Step::about(g, second, part));
        part
    }
}

impl Arbitrary for Plan {
    fn arbitrary(g: &mut Gen) -> Self {
        let values = g.weighted(&[(76, 2), (20, 3), (3, 4), (1, 12)]);
        let mut blocks = vec![Block::with_values(g, values)];
        let neighbour = g.percent(25).then(|| blocks[0].add_neighbour(g));
        for _ in 0..g.weighted(&[(10, 0), (8, 1), (2, 2), (1, 3)]) {
            let values = g.weighted(&[(6, 0), (1, 1), (1, 2)]);
            let place = g.between(0, blocks.len()).max(g.below(2));
            blocks.insert(place, Block::with_values(g, values));
        }
        let results = g.weighted(&[(3, 0), (3, 1), (3, 2), (3, 4), (1, 12)]);
        Self {
            blocks,
            results: (0..results)
                .map(|_| Pick::arbitrary(g))
                .chain(neighbour)
                .collect(),
            frame: if g.percent(30) { g.below(256) as u8 } else { 0 },
        }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let mut smaller = Vec::new();
        let mut offer = |edit: &dyn Fn(&mut Self)| {
            let mut plan = self.clone();
            edit(&mut plan);
            smaller.extend((plan != *self).then_some(plan));
        };
        offer(&|plan| plan.frame = 0);
        for results in self.results.shrink() {
            offer(&|plan| plan.results.clone_from(&results));
        }
        for (index, block) in self.blocks.iter().enumerate() {
            if index > 0 {
                offer(&|plan| {
                    let steps = plan.blocks.remove(index).steps;
                    plan.blocks[index - 1].steps.extend(steps);
                });
            }
            offer(&|plan| plan.blocks[index].branch = 0);
            for steps in block.steps.shrink() {
                offer(&|plan| plan.blocks[index].steps.clone_from(&steps));
            }
        }
        Box::new(smaller.into_iter())
    }
}
