//! Links the steps of each block, and the blocks with each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::{self, Addresses};
use super::{Control, Graph, Label, Node, NodeId, forks, locate, probes, pushes};
use crate::mir::{Block, Instr, ObjectKind, Operand};
use crate::verify::semantics::{
    Access, Cell, Event, Framing, Kind, Lifter, Op, Pseudo, Scope, Step, Term, Writes,
};

impl<'v> Graph<'v> {
    pub fn new(scope: &'v Scope<'v>, addresses: &'v Addresses) -> Self {
        let blocks = &scope.function.blocks;
        let mut edges = vec![0; blocks.len()];
        edges.iter_mut().take(1).for_each(|entry| *entry = 1);
        for successor in blocks.iter().flat_map(|block| &block.successors) {
            edges[successor.index] += 1;
        }
        let heads = blocks.iter().zip(edges).map(|(block, edges)| Node {
            block: block.number,
            joins: edges > 1,
            ..Node::default()
        });
        let mut graph = Self {
            scope,
            nodes: Vec::with_capacity(4 * blocks.len() + scope.function.instr_count()),
            immediates_fit: true,
            ceilings: Vec::new(),
            escaped: Default::default(),
        };
        graph.nodes.extend(heads);
        let mut arguments = 0;
        for (index, block) in blocks.iter().enumerate() {
            let mut builder = BlockBuilder {
                graph: &mut graph,
                addresses,
                index,
                block,
                reached: FxHashSet::default(),
            };
            let first = builder.graph.nodes.len();
            graph.nodes[index].control = builder.build();
            // A call sequence may start in an earlier block.
            for node in graph.nodes[first..].iter_mut().rev() {
                let machine = scope.machine;
                if let Some(instr) = node.instr
                    && machine.kind(instr) == Kind::CallFrame
                {
                    let starts = machine.pseudo(instr) == Some(Pseudo::CallStart);
                    arguments = instr.imm(0).filter(|_| starts).unwrap_or(0);
                }
                node.arguments = arguments;
            }
        }
        if blocks.is_empty() {
            graph.nodes.push(Node::default());
        }
        if scope.framing == Framing::Ahead {
            graph.nodes[0].step.stores = addresses::homed_arguments(scope);
        }
        graph.ceilings = graph.find_ceilings();
        probes::skip_loops(&mut graph, &addresses.limit_test);
        pushes::forward_constants(&mut graph);
        forks::drop_idle(&mut graph);
        forks::share(&mut graph);
        graph
    }
}

/// Builds a block's steps from the last to the first, so that each knows the next.
struct BlockBuilder<'b, 'v> {
    graph: &'b mut Graph<'v>,
    addresses: &'v Addresses,
    index: usize,
    block: &'v Block,
    /// The successors that some step leads to.
    reached: FxHashSet<usize>,
}

impl<'v> BlockBuilder<'_, 'v> {
    fn scope(&self) -> &'v Scope<'v> {
        self.graph.scope
    }

    fn successors(&self) -> impl Iterator<Item = (usize, &'v Block)> + use<'v> {
        let blocks = &self.scope().function.blocks;
        self.block
            .successors
            .iter()
            .map(|successor| (successor.index, &blocks[successor.index]))
    }

    fn push(&mut self, node: Node<'v>) -> NodeId {
        self.graph.nodes.push(Node {
            block: self.block.number,
            ..node
        });
        self.graph.nodes.len() as NodeId - 1
    }

    fn push_control(&mut self, control: Control) -> NodeId {
        match control {
            Control::Goto(next) => next,
            control => self.push(Node {
                control,
                ..Node::default()
            }),
        }
    }

    fn push_writes(&mut self, writes: Writes, next: NodeId) -> NodeId {
        match writes.is_empty() {
            true => next,
            false => self.push(Node {
                step: Step {
                    writes,
                    ..Step::default()
                },
                control: Control::Goto(next),
                ..Node::default()
            }),
        }
    }

    fn build(&mut self) -> Control {
        // The runtime comes back to the successor with the arguments as they were.
        if self.scope().framing == Framing::Built
            && probes::grows_stack(self.scope(), self.block)
            && let Some((body, _)) = self.successors().next()
        {
            self.graph.immediates_fit = false;
            return Control::Goto(self.edge(body));
        }
        let next = self.index + 1;
        let falls_through = self
            .successors()
            .any(|(index, block)| index == next && !block.is_landing_pad());
        let ends_in_jump = self.block.instrs.last().is_some_and(|last| {
            let machine = self.scope().machine;
            machine.tables.desc(last.opcode).is_barrier()
                && last.masks().next().is_none()
                && machine.isa.predicate(last, machine.tables).is_none()
        });
        let mut control = match falls_through && !ends_in_jump {
            true => Control::Goto(self.edge(next)),
            false => Control::End,
        };
        let invoke = self.invoke();
        let is_probe_loop = self.addresses.probes.contains(&self.index);
        for (place, instr) in self.block.instrs.iter().enumerate().rev() {
            if Some(place) == invoke {
                control = self.unwinding(control, place);
            }
            if self.is_skipped(instr) {
                continue;
            }
            let builds_frame = self.scope().framing == Framing::Built
                && (is_probe_loop
                    || addresses::is_prologue(
                        instr,
                        self.block.instrs[..place].iter(),
                        self.scope(),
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
        let tables = self.scope().machine.tables;
        let last = self.block.instrs.last().filter(|last| last.frame_destroy);
        last.is_some_and(|last| {
            tables.desc(last.opcode).is_return() && tables.desc(last.opcode).is_barrier()
        })
    }

    fn is_skipped(&self, instr: &Instr) -> bool {
        let machine = &self.scope().machine;

        matches!(
            machine.kind(instr),
            Kind::Cfi | Kind::Bundle | Kind::UnwindCode
        ) || matches!(
            self.scope().machine.pseudo(instr),
            Some(Pseudo::Phi | Pseudo::Debug)
        )
    }

    /// The step that takes the edge to a block: its `PHI`s, and then its head.
    fn edge(&mut self, to: usize) -> NodeId {
        self.reached.insert(to);
        let scope = self.scope();
        let phis = scope.function.blocks[to].instrs.iter();
        let phis = phis.take_while(|instr| scope.machine.pseudo(instr) == Some(Pseudo::Phi));
        let mut writes = Writes::new();
        for phi in phis {
            writes.extend(Lifter::new(scope, phi, &[]).phi(self.block.number));
        }
        // Where the frame's analysis loses the stack pointer, the proof follows it on from here.
        if scope.has_dynamic_stack() {
            let known = self
                .addresses
                .at(self.index, self.block.instrs.len())
                .iter();
            let stack_pointer = known.filter(|known| known.0 == scope.machine.stack_cell());
            writes.extend(stack_pointer.map(|&(whole, address)| {
                let bits = scope.machine.lanes.bits(whole);
                (Cell::Register(whole), scope.terms.resize(address, bits))
            }));
        }
        self.push_writes(writes, to as NodeId)
    }

    fn edge_to_number(&mut self, number: u32) -> Option<NodeId> {
        let listed = self
            .block
            .successors
            .iter()
            .find(|successor| successor.number == number);
        let blocks = &self.scope().function.blocks;
        let index = (listed.map(|successor| successor.index))
            .or_else(|| blocks.iter().position(|block| block.number == number))?;
        Some(self.edge(index))
    }

    /// The place of the call that may unwind to the block's landing pad.
    fn invoke(&self) -> Option<usize> {
        self.successors()
            .find(|(_, block)| block.is_landing_pad())?;
        let (machine, instrs) = (&self.scope().machine, &self.block.instrs);
        let may_throw = |instr: &Instr| {
            machine.tables.desc(instr.opcode).is_call() || machine.kind(instr) == Kind::InlineAsm
        };
        let is_label = |instr: &Instr| machine.kind(instr) == Kind::UnwindLabel;
        let labelled = &instrs[..instrs.iter().rposition(is_label).unwrap_or(0)];
        (labelled.iter().rposition(may_throw)).or_else(|| instrs.iter().rposition(may_throw))
    }

    /// What follows an invoke's call. The unwinder's arrival is an event, with two results.
    fn unwinding(&mut self, returns: Control, place: usize) -> Control {
        let (before, call) = (&self.block.instrs[..place], &self.block.instrs[place]);
        let pads: Vec<_> = self
            .successors()
            .filter(|(_, block)| block.is_landing_pad())
            .collect();
        let [(pad, _)] = pads[..] else {
            return Control::Stuck("has more than one landing pad");
        };
        let (terms, machine) = (self.scope().terms, self.scope().machine);
        let registers = machine.roles.landing_pad.iter();
        let registers = registers.filter_map(|name| machine.tables.reg(name));
        let mut writes: Writes = (registers.zip(0..))
            .map(|(reg, part)| {
                let whole = machine.lanes.whole(reg);
                let value = terms.leaf(Op::Outcome(part), machine.lanes.bits(whole));
                (Cell::Register(whole), value)
            })
            .collect();
        if self.scope().framing == Framing::Ahead && !self.scope().has_dynamic_stack() {
            writes.push(addresses::body_stack_pointer(self.scope()));
        }
        // The table of call sites has the range between two labels.
        let is_label = |it: &&Instr| machine.kind(it) == Kind::UnwindLabel;
        let labels = before.iter().filter(is_label).count();
        let name = match labels > usize::from(self.block.is_landing_pad()) {
            true => "the unwinder",
            false => "the unwinder, for a call without a label",
        };
        let event = Event {
            operation: terms.leaf(Op::Symbol(terms.name(name)), 64),
            reads: Vec::new(),
        };
        let arrival = Node {
            instr: self.scope().function.blocks[pad]
                .instrs
                .first()
                .or(Some(call)),
            step: Step {
                event: Some(Box::new(event)),
                keeps: self.scope().kept_by_unwinder(call),
                writes,
                ..Step::default()
            },
            control: Control::Goto(self.edge(pad)),
            ..Node::default()
        };
        let legs = vec![
            (Label::Returns, self.push_control(returns)),
            (Label::Unwinds, self.push(arrival)),
        ];
        Control::Fork { bits: 0, legs }
    }

    fn instruction(&mut self, place: usize, builds_frame: bool, next: Control) -> Control {
        let (scope, instr) = (self.scope(), &self.block.instrs[place]);
        let lifter = Lifter::new(scope, instr, self.addresses.at(self.index, place));
        let desc = lifter.desc();
        let mut step = lifter.lift();
        self.graph.immediates_fit &= step.misfit(instr).is_none();
        match self.overrun(&step) {
            Some(ObjectKind::SpillSlot) => step.obstacle = Some("stores outside its spill slot"),
            // The program is undefined from there on.
            Some(ObjectKind::Default) if scope.is_earlier => {
                self.reached.extend(self.successors().map(|it| it.0));
                return Control::End;
            }
            _ => {}
        }
        self.leave_out_shadow_stack(&mut step);
        let [top, after] = [place, place + 1].map(|it| self.addresses.stack(self.index, it));
        let stack = top.zip(after).filter(|(top, after)| top.0 == after.0);
        let stack = stack.map(|(top, after)| top.min(after));
        let raised = after.filter(|&after| top == stack && top.is_some_and(|top| top < after));
        let red_zone = || scope.machine.abi.red_zone(&scope.signature);
        let releases = raised.map(|(area, top)| (area, top.saturating_sub(red_zone())));
        let probes = self.addresses.probes.contains(&self.index);
        let node = |step, control| Node {
            instr: Some(instr),
            builds_frame,
            probes,
            stack,
            top,
            releases,
            step,
            control,
            ..Node::default()
        };
        let (terms, next) = (scope.terms, self.push_control(next));
        let exits = desc.is_return() && step.event.is_some();
        let target = instr.operands.iter().find_map(|operand| match operand {
            Operand::Block(number) => Some(*number),
            _ => None,
        });
        let mut guard = step.guard.take().map(|guard| (guard.test, guard.otherwise));
        if let Some(test) = step.condition.take_if(|_| exits) {
            guard = Some((test, Writes::new()));
        }
        let (obstacle, condition, destination) = (step.obstacle, step.condition, step.destination);
        // A branch to the next instruction serves only to order what follows.
        let only_waits =
            !desc.is_terminator() && target.is_none() && condition.or(destination).is_none();
        let mut fork = |this: &mut Self, test: Option<Term>, legs| {
            step.writes.extend(test.map(|test| (Cell::Test, test)));
            let bits = test.map_or(0, |test| terms.bits(test));
            Control::Goto(this.push(node(Step::default(), Control::Fork { bits, legs })))
        };
        let choice = |test, taken| {
            let (test, truth) = terms.positive(test);
            (
                test,
                vec![(Label::Test(truth), taken), (Label::Test(!truth), next)],
            )
        };
        let control = if let Some(reason) = obstacle {
            self.reached.extend(self.successors().map(|it| it.0));
            Control::Stuck(reason)
        } else if scope.machine.pseudo(instr) == Some(Pseudo::AsmGoto) {
            let mut legs = self.labels_of(instr);
            for leg in &mut legs {
                leg.1 = self.skipping(place + 1, leg.1);
            }
            legs.push((Label::Returns, next));
            fork(self, None, legs)
        } else if exits {
            let machine = scope.machine;
            let is_predicated = machine.isa.predicate(instr, machine.tables).is_some();
            match desc.is_barrier() && !is_predicated || guard.is_some() {
                true => Control::End,
                false => Control::Stuck("leaves on a condition that is not known"),
            }
        } else if !desc.is_branch() || desc.is_call() || only_waits {
            Control::Goto(next)
        } else if let Some(taken) = target.and_then(|number| self.edge_to_number(number)) {
            match condition {
                Some(test) => {
                    let (test, legs) = choice(test, taken);
                    fork(self, Some(test), legs)
                }
                None if desc.is_barrier() || guard.is_some() => Control::Goto(taken),
                None => Control::Stuck("branches on a condition that is not known"),
            }
        } else {
            let destination = destination.or(condition);
            let legs = self.computed_targets();
            fork(self, destination.map(|it| terms.zero_extend(it, 64)), legs)
        };
        let only_computes = step.uses().next().is_none()
            && step.keeps.is_none()
            && matches!(control, Control::Goto(to) if to == next);
        match guard {
            None => {}
            Some((test, otherwise)) if only_computes => {
                for (cell, value) in &mut step.writes {
                    let given = otherwise.iter().find(|write| write.0 == *cell);
                    let old = terms.leaf(Op::Entry(*cell), terms.bits(*value));
                    *value = terms.choose(test, *value, given.map_or(old, |write| write.1));
                }
            }
            Some((test, otherwise)) => {
                let (test, mut legs) = choice(test, self.push(node(step, control)));
                legs[1].1 = self.push_writes(otherwise, next);
                let fork = self.push(node(Step::default(), Control::Fork { bits: 1, legs }));
                let step = Step {
                    writes: [(Cell::Test, test)].into_iter().collect(),
                    ..Step::default()
                };
                return Control::Goto(self.push(node(step, Control::Goto(fork))));
            }
        }
        Control::Goto(self.push(node(step, control)))
    }

    /// The shadow call stack holds only return addresses, which are left to `preserved`.
    fn leave_out_shadow_stack(&self, step: &mut Step) {
        let (scope, terms) = (self.scope(), self.scope().terms);
        let is_shadow = |access: &Access| {
            let base = terms.op(terms.unoffset(access.extent.key()).0);
            let mut stacks = scope.machine.shadow_stacks.iter();
            stacks.any(|&reg| base == Op::Entry(Cell::Register(reg)))
        };
        let link = Cell::Register(scope.machine.link_cell());
        if scope.framing != Framing::Built || !scope.signature.has_attribute("shadowcallstack") {
            return;
        }
        step.stores
            .retain(|store| !is_shadow(&store.0) || terms.op(store.1) != Op::Entry(link));
        if let ([load], Some(write)) = (
            &step.loads[..],
            step.writes.iter_mut().find(|it| it.0 == link),
        ) && is_shadow(load)
        {
            write.1 = terms.undefined(terms.bits(write.1));
            step.loads.clear();
        }
    }

    /// The kind of a stack object that a step stores outside of.
    fn overrun(&self, step: &Step) -> Option<ObjectKind> {
        let scope = self.scope();
        step.stores.iter().find_map(|(access, _)| {
            let span = locate(scope, access, access.extent.key()).1?;
            let object = scope.object_in(span.area)?;
            let is_sized = object.size > 0
                && (object.stack_id.is_none() || object.kind == ObjectKind::SpillSlot);
            let is_outside = span.start < 0 || span.end as u64 > scope.bytes(object);
            (is_sized && is_outside).then_some(object.kind)
        })
    }

    /// A jump out of inline assembly skips the rest of its block. The virtual registers that are defined
    /// there are then undefined, even if an earlier turn of a loop gave them a value.
    fn skipping(&mut self, rest: usize, next: NodeId) -> NodeId {
        let (scope, terms) = (self.scope(), self.scope().terms);
        let instrs = self.block.instrs[rest..]
            .iter()
            .filter(|_| scope.is_earlier);
        let writes = instrs.flat_map(|instr| Lifter::new(scope, instr, &[]).lift().writes);
        let writes = writes.filter(|(cell, _)| matches!(cell, Cell::Virtual { .. }));
        let writes = writes.map(|(cell, value)| (cell, terms.undefined(terms.bits(value))));
        self.push_writes(writes.collect(), next)
    }

    /// Up to LLVM 14 the labels are addresses of IR blocks.
    fn labels_of(&mut self, asm: &Instr) -> Vec<(Label, NodeId)> {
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
    fn computed_targets(&mut self) -> Vec<(Label, NodeId)> {
        let numbers: FxHashSet<u32> = self.block.successors.iter().map(|to| to.number).collect();
        let mut edges = FxHashMap::default();
        let mut legs = Vec::new();
        for (table, targets) in &self.scope().function.jump_tables {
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

    fn addressed_targets(&mut self) -> Vec<(Label, NodeId)> {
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
            Label::Address(self.scope().terms.name(name.trim_start_matches('.')))
        };
        let targets: Vec<_> = taken.map(|(index, block)| (label(block), index)).collect();
        targets
            .into_iter()
            .map(|(label, index)| (label, self.edge(index)))
            .collect()
    }
}
