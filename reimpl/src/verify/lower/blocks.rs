//! Links the steps of each block, and the blocks with each other.

use rustc_hash::FxHashSet;

use super::addresses::{self, Addresses};
use super::funclets::Runtime;
use super::targets::block_operand;
use super::{
    Control, Forking, Graph, Label, Node, NodeId, Place, fences, forks, probes, pushes, wraps,
};
use crate::mir::{Block, Instr};
use crate::reg::PhysReg;
use crate::verify::semantics::{
    Cell, Event, Framing, Kind, Lifter, Op, Pseudo, Scope, Step, Term, Writes,
};

impl<'v> Graph<'v> {
    pub fn new(scope: &'v Scope<'v>, addresses: &'v Addresses, forking: Forking) -> Self {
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
            floors: Vec::new(),
            escaped: Default::default(),
        };
        graph.nodes.extend(heads);
        let (mut arguments, runtime) = (0, Runtime::new(scope));
        for (index, block) in blocks.iter().enumerate() {
            let mut builder = BlockBuilder {
                graph: &mut graph,
                addresses,
                runtime: runtime.as_ref(),
                index,
                block,
                reached: FxHashSet::default(),
                after_next: Control::End,
                forking,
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
        wraps::fork_on_overflow(&mut graph);
        fences::drop_idle(&mut graph);
        forks::fold_skips(&mut graph);
        forks::drop_idle(&mut graph);
        forks::share(&mut graph);
        graph
    }
}

/// Builds a block's steps from the last to the first, so that each knows the next.
pub(super) struct BlockBuilder<'b, 'v> {
    pub graph: &'b mut Graph<'v>,
    pub addresses: &'v Addresses,
    pub runtime: Option<&'b Runtime<'v>>,
    pub index: usize,
    pub block: &'v Block,
    /// The successors that some step leads to.
    pub reached: FxHashSet<usize>,
    /// What follows the instruction after the one that is being built.
    pub after_next: Control,
    pub forking: Forking,
}

/// An instruction of the block, or of the outlined code that the one at `place` calls.
#[derive(Clone, Copy)]
pub(super) struct Located<'v> {
    pub instr: &'v Instr,
    pub place: usize,
    /// The registers that hold a constant address before it.
    pub known: &'v [(PhysReg, Term)],
    /// The stack pointer before it, and after it.
    pub top: Option<Place>,
    pub after: Option<Place>,
    pub builds_frame: bool,
}

impl<'v> BlockBuilder<'_, 'v> {
    pub(super) fn scope(&self) -> &'v Scope<'v> {
        self.graph.scope
    }

    pub(super) fn successors(&self) -> impl Iterator<Item = (usize, &'v Block)> + use<'v> {
        let blocks = &self.scope().function.blocks;
        self.block
            .successors
            .iter()
            .map(|successor| (successor.index, &blocks[successor.index]))
    }

    pub(super) fn push(&mut self, node: Node<'v>) -> NodeId {
        self.graph.nodes.push(Node {
            block: self.block.number,
            funclet: self.runtime.and_then(|it| it.funclet_of(self.index)),
            ..node
        });
        self.graph.nodes.len() as NodeId - 1
    }

    pub(super) fn push_control(&mut self, control: Control) -> NodeId {
        match control {
            Control::Goto(next) => next,
            control => self.push(Node {
                control,
                ..Node::default()
            }),
        }
    }

    pub(super) fn push_writes(&mut self, writes: Writes, next: NodeId) -> NodeId {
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
        let (scope, blocks) = (self.scope(), &self.scope().function.blocks);
        let mut plain = self.successors().filter(|it| !it.1.is_landing_pad());
        // The processor reads no list of successors. An empty one says only that it never gets here.
        let falls_through = match scope.is_earlier {
            true => plain.any(|it| it.0 == next),
            false => plain.next().is_some() && next < blocks.len(),
        };
        let ends_in_jump = self.block.instrs.last().is_some_and(|last| {
            let machine = self.scope().machine;
            machine.tables.desc(last.opcode).is_barrier()
                && last.masks().next().is_none()
                && !(machine.is_call(last) && scope.outlined_body(last).is_some())
                && machine.isa.predicate(last, machine.tables).is_none()
        });
        // A relaxed branch may skip that jump.
        let is_skip = |it: &Instr| {
            let desc = scope.machine.tables.desc(it.opcode);
            desc.is_branch() && !desc.is_barrier() && block_operand(it).is_none()
        };
        let is_skipped = self.block.instrs.iter().nth_back(1).is_some_and(is_skip);
        let mut control = match falls_through && (!ends_in_jump || is_skipped) {
            true if self.block.section() != blocks[next].section() => {
                Control::Stuck("runs past the end of its section")
            }
            true => Control::Goto(self.edge(next)),
            false => Control::End,
        };
        let invoke = self.invoke();
        let is_probe_loop = self.addresses.probes.contains(&self.index);
        for (place, instr) in self.block.instrs.iter().enumerate().rev() {
            if self.is_skipped(instr) {
                continue;
            }
            let is_prologue =
                || addresses::is_prologue(instr, self.block.instrs[..place].iter(), scope);
            let (known, top) = self.addresses.at(self.index, place);
            let at = Located {
                instr,
                place,
                known,
                top,
                after: self.addresses.at(self.index, place + 1).1,
                builds_frame: scope.framing == Framing::Built
                    && (is_probe_loop || is_prologue() || instr.frame_destroy),
            };
            let (unwinds, next) = (Some(place) == invoke, control.clone());
            control = match scope.outlined_body(instr) {
                Some(body) => self.inline(at, body, control, unwinds),
                None => {
                    let last = if unwinds {
                        self.unwinding(control, place)
                    } else {
                        control
                    };
                    let members = scope.spelled_out(instr).iter().rev();
                    members.fold(last, |next, instr| {
                        self.instruction(Located { instr, ..at }, next)
                    })
                }
            };
            self.after_next = next;
        }
        let is_left_out = |(index, block): (usize, &Block)| {
            !self.reached.contains(&index) && !block.is_landing_pad() && !block.instrs.is_empty()
        };
        if self.block.is_funclet() && self.runtime.is_none() {
            Control::Stuck("is a funclet of a runtime that is not known")
        } else if scope.funclets.as_ref().is_some_and(|it| it.are_tangled) {
            Control::Stuck("is in a function with code that belongs to two funclets")
        } else if scope.is_earlier && self.successors().any(is_left_out) && !self.leaves() {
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

    pub(super) fn is_skipped(&self, instr: &Instr) -> bool {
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
    pub(super) fn edge(&mut self, to: usize) -> NodeId {
        self.reached.insert(to);
        let scope = self.scope();
        let at_end = self.addresses.at(self.index, self.block.instrs.len()).0;
        // The frame's analysis has followed the lists of successors.
        let is_listed = || self.successors().any(|it| it.0 == to);
        if !self
            .addresses
            .at(to, 0)
            .0
            .iter()
            .all(|it| at_end.contains(it))
            && !is_listed()
        {
            return self.push_control(Control::Stuck(
                "leads to a block that expects another frame",
            ));
        }
        let part = |block| self.runtime.and_then(|it| it.funclet_of(block));
        let block = &scope.function.blocks[to];
        if block.is_funclet() || part(to) != part(self.index) && !block.instrs.is_empty() {
            return self.push_control(Control::Stuck("leads into or out of a funclet"));
        }
        let mut writes = Writes::new();
        // Where the frame's analysis loses the stack pointer, the proof follows it on from here.
        if scope.has_dynamic_stack() {
            let stack_pointer = at_end
                .iter()
                .filter(|known| known.0 == scope.machine.stack_cell());
            writes.extend(stack_pointer.map(|&(whole, address)| {
                let bits = scope.machine.lanes.bits(whole);
                (Cell::Register(whole), scope.terms.resize(address, bits))
            }));
        }
        self.go_to(to, writes)
    }

    /// The same with only the `PHI`s, and these other writes.
    pub(super) fn go_to(&mut self, to: usize, mut writes: Writes) -> NodeId {
        self.reached.insert(to);
        let scope = self.scope();
        let phis = scope.function.blocks[to].instrs.iter();
        for phi in phis.take_while(|instr| scope.machine.pseudo(instr) == Some(Pseudo::Phi)) {
            writes.extend(Lifter::new(scope, phi, &[]).phi(self.block.number));
        }
        self.push_writes(writes, to as NodeId)
    }

    pub(super) fn edge_to_number(&mut self, number: u32) -> Option<NodeId> {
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
        let may_throw =
            |instr: &Instr| self.calls(instr, 0) || machine.kind(instr) == Kind::InlineAsm;
        let is_label = |instr: &Instr| machine.kind(instr) == Kind::UnwindLabel;
        let labelled = &instrs[..instrs.iter().rposition(is_label).unwrap_or(0)];
        (labelled.iter().rposition(may_throw)).or_else(|| instrs.iter().rposition(may_throw))
    }

    /// What follows an invoke's call. The unwinder's arrival is an event, with two results.
    pub(super) fn unwinding(&mut self, returns: Control, place: usize) -> Control {
        if let Some(runtime) = self.runtime {
            return self.throwing(runtime, returns, place);
        }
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
}
