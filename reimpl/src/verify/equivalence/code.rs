//! A version of a function as a graph of steps.

use rustc_hash::FxHashSet;

use super::Meaning;
use super::facts::Pseudo;
use super::frame_code::{self, Addresses};
use super::step::{Barrier, Control, Label, Step, StepId};
use super::term::{Cell, Kind};
use super::version::{Framing, Version};
use crate::mir::{Block, Instr, Operand};
use crate::verify::effect;

pub struct Code<'v> {
    pub version: &'v Version<'v>,
    /// The first are the heads of the blocks, in their order.
    pub steps: Vec<Step<'v>>,
}

impl<'v> Code<'v> {
    pub fn new(version: &'v Version<'v>, addresses: &'v Addresses) -> Self {
        let blocks = &version.function.blocks;
        let mut edges = vec![0; blocks.len()];
        edges.iter_mut().take(1).for_each(|entry| *entry = 1);
        for successor in blocks.iter().flat_map(|block| &block.successors) {
            edges[successor.index] += 1;
        }
        let heads = blocks.iter().zip(edges).map(|(block, edges)| Step {
            block: block.number,
            joins: edges > 1,
            ..Step::default()
        });
        let mut code = Self {
            version,
            steps: heads.collect(),
        };
        for (index, block) in blocks.iter().enumerate() {
            let mut builder = BlockBuilder {
                code: &mut code,
                addresses,
                index,
                block,
                reached: FxHashSet::default(),
            };
            code.steps[index].control = builder.build();
        }
        if blocks.is_empty() {
            code.steps.push(Step::default());
        }
        frame_code::skip_loops(&mut code);
        code
    }

    pub fn step(&self, id: StepId) -> &Step<'v> {
        &self.steps[id as usize]
    }
}

/// Builds a block's steps from the last to the first, so that each knows the next.
struct BlockBuilder<'b, 'v> {
    code: &'b mut Code<'v>,
    addresses: &'v Addresses,
    index: usize,
    block: &'v Block,
    /// The successors that some step leads to.
    reached: FxHashSet<usize>,
}

impl<'v> BlockBuilder<'_, 'v> {
    fn version(&self) -> &'v Version<'v> {
        self.code.version
    }

    fn successors(&self) -> impl Iterator<Item = (usize, &'v Block)> + use<'v> {
        let blocks = &self.version().function.blocks;
        self.block
            .successors
            .iter()
            .map(|successor| (successor.index, &blocks[successor.index]))
    }

    fn push(&mut self, step: Step<'v>) -> StepId {
        self.code.steps.push(Step {
            block: self.block.number,
            ..step
        });
        self.code.steps.len() as StepId - 1
    }

    fn push_control(&mut self, control: Control) -> StepId {
        match control {
            Control::Goto(next) => next,
            control => self.push(Step {
                control,
                ..Step::default()
            }),
        }
    }

    fn build(&mut self) -> Control {
        // The runtime comes back to the successor with the arguments as they were.
        if self.version().framing == Framing::Built
            && frame_code::grows_stack(self.block)
            && let Some((body, _)) = self.successors().next()
        {
            return Control::Goto(self.edge(body));
        }
        let next = self.index + 1;
        let falls_through = self
            .successors()
            .any(|(index, block)| index == next && !block.is_landing_pad());
        let ends_in_jump = self.block.instrs.last().is_some_and(|last| {
            self.version()
                .prover
                .machine
                .tables
                .desc(last.opcode)
                .is_barrier()
                && last.masks().next().is_none()
        });
        let mut control = match falls_through && !ends_in_jump {
            true => Control::Goto(self.edge(next)),
            false => Control::End,
        };
        let invoke = self.invoke();
        let is_probe_loop = self.addresses.probes.contains(&self.index);
        for (place, instr) in self.block.instrs.iter().enumerate().rev() {
            if Some(place) == invoke {
                control = self.unwinding(control, instr);
            }
            if self.is_skipped(instr) {
                continue;
            }
            let builds_frame = self.version().framing == Framing::Built
                && (is_probe_loop
                    || frame_code::is_prologue(
                        instr,
                        self.block.instrs[..place].iter(),
                        self.version(),
                    )
                    || instr.frame_destroy);
            control = self.instruction(place, builds_frame, control);
        }
        let is_left_out = |(index, block): (usize, &Block)| {
            !self.reached.contains(&index) && !block.is_landing_pad() && !block.instrs.is_empty()
        };
        if self.block.has_attribute("ehfunclet-entry") {
            Control::Stuck("is a Windows funclet")
        } else if self.successors().any(is_left_out) && !self.leaves() {
            Control::Stuck("has a successor that none of its instructions leads to")
        } else {
            control
        }
    }

    /// A block whose epilogue became a tail call keeps its list of successors.
    fn leaves(&self) -> bool {
        let tables = self.version().prover.machine.tables;
        let last = self.block.instrs.last().filter(|last| last.frame_destroy);
        last.is_some_and(|last| {
            tables.desc(last.opcode).is_return() && tables.desc(last.opcode).is_barrier()
        })
    }

    fn is_skipped(&self, instr: &Instr) -> bool {
        let machine = &self.version().prover.machine;

        matches!(
            machine.kind(instr),
            effect::Kind::Cfi | effect::Kind::Bundle | effect::Kind::UnwindCode
        ) || matches!(
            self.version().prover.pseudo(instr),
            Some(Pseudo::Phi | Pseudo::Debug)
        )
    }

    /// The step that takes the edge to a block: its `PHI`s, and then its head.
    fn edge(&mut self, to: usize) -> StepId {
        self.reached.insert(to);
        let version = self.version();
        let phis = version.function.blocks[to].instrs.iter();
        let phis = phis.take_while(|instr| version.prover.pseudo(instr) == Some(Pseudo::Phi));
        let mut step = Step::default();
        for phi in phis {
            step.writes
                .extend(Meaning::new(version, phi, &[]).phi(self.block.number));
        }
        // Where the frame's analysis loses the stack pointer, the proof follows it on from here.
        if version.has_dynamic_stack() {
            let known = self
                .addresses
                .at(self.index, self.block.instrs.len())
                .iter();
            let stack_pointer = known.filter(|known| known.0 == version.prover.stack_pointer());
            step.writes.extend(stack_pointer.map(|&(whole, address)| {
                let bits = version.prover.lanes.bits(whole);
                (Cell::Register(whole), version.terms.resize(address, bits))
            }));
        }
        if step.writes.is_empty() {
            return to as StepId;
        }
        step.control = Control::Goto(to as StepId);
        self.push(step)
    }

    fn edge_to_number(&mut self, number: u32) -> Option<StepId> {
        let listed = self
            .block
            .successors
            .iter()
            .find(|successor| successor.number == number);
        let blocks = &self.version().function.blocks;
        let index = (listed.map(|successor| successor.index))
            .or_else(|| blocks.iter().position(|block| block.number == number))?;
        Some(self.edge(index))
    }

    /// The place of the call that may unwind to the block's landing pad.
    fn invoke(&self) -> Option<usize> {
        self.successors()
            .find(|(_, block)| block.is_landing_pad())?;
        let (machine, instrs) = (&self.version().prover.machine, &self.block.instrs);
        let may_throw = |instr: &Instr| {
            machine.tables.desc(instr.opcode).is_call()
                || machine.kind(instr) == effect::Kind::InlineAsm
        };
        let is_label = |instr: &Instr| machine.kind(instr) == effect::Kind::UnwindLabel;
        let labelled = &instrs[..instrs.iter().rposition(is_label).unwrap_or(0)];
        (labelled.iter().rposition(may_throw)).or_else(|| instrs.iter().rposition(may_throw))
    }

    /// What follows an invoke's call. The unwinder's arrival is an event, with two results.
    fn unwinding(&mut self, returns: Control, call: &'v Instr) -> Control {
        let pads: Vec<_> = self
            .successors()
            .filter(|(_, block)| block.is_landing_pad())
            .collect();
        let [(pad, _)] = pads[..] else {
            return Control::Stuck("has more than one landing pad");
        };
        let (terms, prover) = (self.version().terms, self.version().prover);
        let registers = prover.machine.roles.landing_pad.iter();
        let registers = registers.filter_map(|name| prover.machine.tables.reg(name));
        let mut writes: smallvec::SmallVec<_> = (registers.zip(0..))
            .map(|(reg, part)| {
                let whole = prover.lanes.whole(reg);
                let value =
                    terms.leaf(Kind::Outcome { barrier: 0, part }, prover.lanes.bits(whole));
                (Cell::Register(whole), value)
            })
            .collect();
        if self.version().framing == Framing::Ahead && !self.version().has_dynamic_stack() {
            writes.push(frame_code::body_stack_pointer(self.version()));
        }
        let barrier = Barrier {
            operation: terms.leaf(Kind::Symbol(terms.name("the unwinder")), 1),
            reads: Vec::new(),
        };
        let arrival = Step {
            instr: self.version().function.blocks[pad]
                .instrs
                .first()
                .or(Some(call)),
            barrier: Some(Box::new(barrier)),
            keeps: self.version().kept_by_unwinder(call),
            writes,
            control: Control::Goto(self.edge(pad)),
            ..Step::default()
        };
        let legs = vec![
            (Label::Returns, self.push_control(returns)),
            (Label::Unwinds, self.push(arrival)),
        ];
        Control::Fork { test: None, legs }
    }

    fn instruction(&mut self, place: usize, builds_frame: bool, next: Control) -> Control {
        let (version, instr) = (self.version(), &self.block.instrs[place]);
        let meaning = Meaning::new(version, instr, self.addresses.at(self.index, place));
        let (desc, is_asm_goto) = (
            meaning.desc(),
            version.prover.pseudo(instr) == Some(Pseudo::AsmGoto),
        );
        let described = match builds_frame {
            true => meaning.describe_frame_code(),
            false => meaning.describe(),
        };
        let mut step = Step {
            instr: Some(instr),
            lacks_frame: self.addresses.lacks_frame(version, self.index, place),
            ..described.step
        };
        let target = instr.operands.iter().find_map(|operand| match operand {
            Operand::Block(number) => Some(*number),
            _ => None,
        });
        let choice = |this: &mut Self, taken, next| {
            let (test, truth) = described.condition.unzip();
            let truth = truth.unwrap_or(true);
            let legs = vec![
                (Label::Test(truth), taken),
                (Label::Test(!truth), this.push_control(next)),
            ];
            Control::Fork { test, legs }
        };
        step.control = if let Some(reason) = described.obstacle {
            self.reached
                .extend(self.successors().map(|successor| successor.0));
            step.barrier = None;
            Control::Stuck(reason)
        } else if is_asm_goto {
            let mut legs = self.labels_of(instr);
            for leg in &mut legs {
                leg.1 = self.skipping(place + 1, leg.1);
            }
            legs.push((Label::Returns, self.push_control(next)));
            Control::Goto(self.push_control(Control::Fork { test: None, legs }))
        } else if desc.is_return() && described.condition.is_some() {
            let exit = self.push(step);
            step = Step {
                instr: Some(instr),
                ..Step::default()
            };
            choice(self, exit, next)
        } else if desc.is_return() && step.barrier.is_some() {
            let is_predicated = version
                .prover
                .machine
                .isa
                .predicate(instr, version.prover.machine.tables)
                .is_some();
            match desc.is_barrier() && !is_predicated {
                true => Control::End,
                false => Control::Stuck("leaves on a condition that is not known"),
            }
        } else if !desc.is_branch() || desc.is_call() {
            Control::Goto(self.push_control(next))
        } else if let Some(taken) = target.and_then(|number| self.edge_to_number(number)) {
            match desc.is_barrier() {
                true => Control::Goto(taken),
                false => choice(self, taken, next),
            }
        } else {
            Control::Fork {
                test: described.condition.map(|condition| condition.0),
                legs: self.computed_targets(),
            }
        };
        Control::Goto(self.push(step))
    }

    /// A jump out of inline assembly skips the rest of its block. The virtual registers that are defined
    /// there are then undefined, even if an earlier turn of a loop gave them a value.
    fn skipping(&mut self, rest: usize, next: StepId) -> StepId {
        let version = self.version();
        let instrs = self.block.instrs[rest..]
            .iter()
            .filter(|_| version.is_earlier);
        let writes =
            instrs.flat_map(|instr| Meaning::new(version, instr, &[]).describe().step.writes);
        let writes = writes.filter(|(cell, _)| matches!(cell, Cell::Virtual { .. }));
        let step = Step {
            writes: writes
                .map(|(cell, value)| (cell, version.terms.undefined(version.terms.bits(value))))
                .collect(),
            control: Control::Goto(next),
            ..Step::default()
        };
        self.push(step)
    }

    /// Up to LLVM 14 the labels are addresses of IR blocks.
    fn labels_of(&mut self, asm: &Instr) -> Vec<(Label, StepId)> {
        let numbers = asm.operands.iter().filter_map(|operand| match operand {
            Operand::Block(number) => Some(*number),
            _ => None,
        });
        let legs: Vec<_> = (numbers.zip(0..))
            .filter_map(|(number, place)| {
                Some((Label::Operand(place), self.edge_to_number(number)?))
            })
            .collect();
        if legs.is_empty() {
            self.addressed_targets()
        } else {
            legs
        }
    }

    /// The legs of an indirect branch: the entries of each jump table that fits the block's successors.
    fn computed_targets(&mut self) -> Vec<(Label, StepId)> {
        let numbers: FxHashSet<u32> = self.block.successors.iter().map(|to| to.number).collect();
        let mut edges = rustc_hash::FxHashMap::default();
        let mut legs = Vec::new();
        for (table, targets) in &self.version().function.jump_tables {
            let listed: FxHashSet<u32> = targets.iter().copied().collect();
            if listed != numbers {
                continue;
            }
            for (&number, index) in targets.iter().zip(0..) {
                let edge = *edges
                    .entry(number)
                    .or_insert_with(|| self.edge_to_number(number));
                legs.extend(edge.map(|edge| {
                    (
                        Label::Entry {
                            table: *table,
                            index,
                        },
                        edge,
                    )
                }));
            }
        }
        if legs.is_empty() {
            self.addressed_targets()
        } else {
            legs
        }
    }

    fn addressed_targets(&mut self) -> Vec<(Label, StepId)> {
        let taken = self
            .successors()
            .filter(|(_, block)| block.label_suffix.contains("address-taken"));
        let label = |block: &Block| {
            let name = block
                .label_suffix
                .rsplit("%ir-block.")
                .next()
                .unwrap_or_default();
            let name = name.split([' ', ',', ')']).next().unwrap_or_default();
            Label::Address(self.version().terms.name(name.trim_start_matches('.')))
        };
        let targets: Vec<_> = taken.map(|(index, block)| (label(block), index)).collect();
        targets
            .into_iter()
            .map(|(label, index)| (label, self.edge(index)))
            .collect()
    }
}
