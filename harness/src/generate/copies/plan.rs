//! A function as choices that mean something with any palette, so that every plan is valid.

use quickcheck::{Arbitrary, Gen};

use crate::generate::dice::Dice;
use crate::generate::lists::{replacing_one, without_some};

pub(super) const SLOTS: usize = 6;

/// A register, and which part of it. Part 0 is the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pick {
    pub slot: u8,
    pub part: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Copy,
    /// An opcode from the tables.
    Compute,
    Load,
    /// A load of a part that clears the rest, which the whole then counts on.
    Widen,
    Constant,
    Undefine,
    Store,
    Call,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub action: Action,
    /// What is written, or stored.
    pub subject: Pick,
    pub sources: [Pick; 2],
    /// Chooses the opcode, the address or the mask.
    pub variant: u8,
    /// With virtual registers, a write of a part leaves the rest undefined. With physical ones, an
    /// operation does not care about its first free source.
    pub is_undef: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    FallThrough,
    Branch(u8),
    Jump(u8),
    Return,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub steps: Vec<Step>,
    /// The last block returns where it would fall through.
    pub end: End,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(super) blocks: Vec<Block>,
    pub(super) results: Vec<Pick>,
}

/// The habits of one function.
struct Drawing {
    slots: usize,
    /// The percentage of picks that are parts.
    parts: usize,
    undefs: usize,
    actions: Vec<(usize, Action)>,
    last_written: Pick,
}

impl Drawing {
    fn new(g: &mut Gen) -> Self {
        let optional = [
            (6, Action::Compute),
            (3, Action::Load),
            (1, Action::Widen),
            (1, Action::Constant),
            (1, Action::Undefine),
            (3, Action::Store),
            (2, Action::Call),
        ];
        let chosen = optional.into_iter().filter(|_| g.percent(65));
        Self {
            actions: chosen.chain([(7, Action::Copy)]).collect(),
            slots: g.between(2, SLOTS),
            parts: g.pick(&[15, 40, 40, 75]),
            undefs: g.pick(&[0, 10, 30]),
            last_written: Pick { slot: 0, part: 0 },
        }
    }

    fn pick(&self, g: &mut Gen) -> Pick {
        Pick {
            slot: g.below(self.slots) as u8,
            part: if g.percent(self.parts) {
                g.between(1, 12) as u8
            } else {
                0
            },
        }
    }

    /// Often in the register that was just written, which makes chains.
    fn near(&self, g: &mut Gen, chance: usize) -> Pick {
        let pick = self.pick(g);
        match g.percent(chance) {
            true => Pick {
                slot: self.last_written.slot,
                ..pick
            },
            false => pick,
        }
    }

    fn step(&mut self, g: &mut Gen) -> Step {
        let action = g.weighted(&self.actions);
        let step = Step {
            action,
            subject: self.near(g, if action == Action::Copy { 20 } else { 50 }),
            sources: [self.near(g, 50), self.pick(g)],
            variant: g.below(256) as u8,
            is_undef: g.percent(self.undefs),
        };
        if !matches!(action, Action::Store | Action::Call) {
            self.last_written = step.subject;
        }
        step
    }

    fn steps(&mut self, g: &mut Gen, most: usize) -> Vec<Step> {
        let mut steps = Vec::new();
        for _ in 0..g.between(1, most) {
            let step = self.step(g);
            let copy = |subject, source| Step {
                action: Action::Copy,
                subject,
                sources: [source; 2],
                is_undef: false,
                ..step
            };
            let (whole, third) = (|pick: Pick| Pick { part: 0, ..pick }, self.pick(g));
            let is_operation = step.action == Action::Compute;
            // Two-address form puts a copy before an operation, and a phi puts one after it.
            if is_operation && g.percent(40) {
                steps.push(copy(whole(step.subject), whole(third)));
            }
            steps.push(step);
            if is_operation && g.percent(40) {
                steps.push(copy(whole(g.pick(&step.sources)), whole(step.subject)));
            } else if step.action == Action::Copy && g.percent(15) {
                // On through a third register, which closes a cycle.
                steps.extend([copy(step.sources[0], third), copy(third, step.subject)]);
            }
        }
        steps
    }
}

impl Arbitrary for Plan {
    fn arbitrary(g: &mut Gen) -> Self {
        let mut drawing = Drawing::new(g);
        let (count, most) = (g.between(1, 5), g.pick(&[3, 5, 8]));
        let mut blocks: Vec<Block> = Vec::new();
        for own in 0..count {
            let mut steps = drawing.steps(g, most);
            // Blocks that start or end alike give hoisting and tail merging something to do.
            if let Some(previous) = blocks.last().filter(|_| g.percent(25)) {
                let is_start = g.percent(50);
                let twin = previous.steps[if is_start {
                    0
                } else {
                    previous.steps.len() - 1
                }];
                let is_undef = twin.is_undef != g.percent(20);
                steps.insert(
                    if is_start { 0 } else { steps.len() },
                    Step { is_undef, ..twin },
                );
            }
            let (back, ahead) = (g.below(own + 1), (own + g.between(1, 2)).min(count - 1));
            let end = g.weighted(&[
                (3, End::FallThrough),
                (3, End::Branch(back as u8)),
                (4, End::Branch(ahead as u8)),
                (usize::from(ahead > own), End::Jump(ahead as u8)),
                (1, End::Return),
            ]);
            blocks.push(Block { steps, end });
        }
        let results = (0..g.between(1, 3)).map(|_| drawing.near(g, 30)).collect();
        Self { blocks, results }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let with_blocks = |blocks| Self {
            blocks,
            results: self.results.clone(),
        };
        let fewer_blocks = (0..self.blocks.len())
            .filter(|_| self.blocks.len() > 1)
            .map(|gone| self.without_block(gone));
        let simpler_blocks = replacing_one(&self.blocks, Block::simpler);
        let fewer_results = without_some(&self.results).into_iter().map(|results| Self {
            blocks: self.blocks.clone(),
            results,
        });
        let all: Vec<Self> = (fewer_blocks.chain(simpler_blocks).map(with_blocks))
            .chain(fewer_results)
            .collect();
        Box::new(all.into_iter())
    }
}

impl Plan {
    fn without_block(&self, gone: usize) -> Vec<Block> {
        let mut blocks = self.blocks.clone();
        blocks.remove(gone);
        let last = blocks.len() - 1;
        for block in &mut blocks {
            if let End::Branch(to) | End::Jump(to) = &mut block.end {
                *to = (*to - u8::from(usize::from(*to) > gone)).min(last as u8);
            }
        }
        blocks
    }
}

impl Block {
    fn simpler(&self) -> Vec<Self> {
        let plainer = |step: &Step| {
            let defined = Step {
                is_undef: false,
                ..*step
            };
            Vec::from_iter(step.is_undef.then_some(defined))
        };
        let steps = (without_some(&self.steps).into_iter())
            .chain(replacing_one(&self.steps, plainer))
            .map(|steps| (steps, self.end));
        let straight =
            (self.end != End::FallThrough).then(|| (self.steps.clone(), End::FallThrough));
        (straight.into_iter().chain(steps))
            .map(|(steps, end)| Self { steps, end })
            .collect()
    }
}
