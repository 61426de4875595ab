//! The ways into and out of Windows' funclets. Each passes through the runtime, which is an event.
//!
//! No value in a register outlasts the runtime, as LLVM assumes. The callee-saved registers that it does
//! restore are forgotten, so that code which counts on them has neither a proof nor a witness. How it
//! sets the pointers to the frames is said in the terms of each pair of versions:
//!
//! - Without a frame, a frame pointer that nothing writes stands for the same address everywhere.
//! - In a frame that was built in between, `frame` knows them.
//! - Where both have their frames, they are operands of the throw and results of each arrival.

use std::rc::Rc;

use super::blocks::{BlockBuilder, Located};
use super::targets::ir_name;
use super::{Control, Graph, Label, Node, NodeId, Span, addresses, block_operand};
use crate::mir::{Block, Instr};
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::verify::semantics::{
    Area, Cell, Event, Framing, Funclets, KeptLanes, Kind, Op, PARENT, Scope, Step, Term, Writes,
};

/// The parent's stack pointer at the call that threw, where an `alloca` makes that one of the program's values.
const SUSPENDED_STACK: Cell = Cell::spare(u32::MAX);
/// What the runtime finds in its word of the frame.
const UNWIND_HELP: Cell = Cell::spare(u32::MAX - 1);
/// That word says this while no handler runs.
const NO_HANDLER: i64 = -2;

/// What the runtime does to one version's registers.
pub struct Runtime<'v> {
    funclets: &'v Funclets,
    /// A later pass may yet make the address that a handler returns.
    is_unfinished: bool,
    /// The frame pointers of a version without a frame.
    lasting: Vec<PhysReg>,
    /// What it takes from a call that throws and gives back, if both versions have their frames.
    handed: Vec<PhysReg>,
    /// The cells of the other callee-saved registers, in the later version.
    restored: Vec<PhysReg>,
    keeps: Rc<KeptLanes>,
}

impl<'v> Runtime<'v> {
    pub fn new(scope: &'v Scope) -> Option<Self> {
        let (funclets, machine) = (scope.funclets.as_ref()?, scope.machine);
        let have_frames = scope.have_frames();
        let has_frame = have_frames || scope.framing == Framing::Built;
        let pointers = || machine.frame_pointers.iter().copied();
        let is_unwritten = |&reg: &PhysReg| {
            let mut defs = scope.function.instrs().flat_map(Instr::defs);
            !has_frame && !defs.any(|it| machine.tables.overlaps(it.reg, reg))
        };
        let is_pointer = |&(place, reg): &(usize, PhysReg)| {
            let mut uses = scope.first_function.instrs().flat_map(Instr::uses);
            place == 0
                || (scope.is_realigned() || scope.has_dynamic_stack())
                    && !uses.any(|it| it.flags.renamable && machine.tables.overlaps(it.reg, reg))
        };
        let handed = (pointers().enumerate().filter(is_pointer).map(|it| it.1))
            .chain([machine.stack_pointer])
            .chain(scope.read_at_exits.iter().copied());
        let handed = RegSet::from_iter(handed.filter(|_| have_frames));
        let is_early = |it: &Instr| {
            machine.kind(it) == Kind::Copy || machine.isa.awaits_expansion(machine.opcode(it))
        };
        let saved = machine.abi.preserved(&scope.signature, machine);
        let restored = (machine.registers(&saved, &saved).into_iter())
            .map(|it| machine.lanes.whole(it))
            .filter(|&it| !scope.is_earlier && !machine.lanes.fixed.contains(it));
        Some(Self {
            funclets,
            restored: RegSet::from_iter(restored).iter().collect(),
            is_unfinished: !has_frame || scope.function.instrs().any(is_early),
            lasting: pointers().filter(is_unwritten).collect(),
            handed: handed.iter().collect(),
            keeps: machine.lanes.kept(&RegMask::preserving(RegSet::default())),
        })
    }

    /// The index of the first block of the funclet that a block belongs to.
    pub fn funclet_of(&self, block: usize) -> Option<u32> {
        Some(self.funclets.part_of(block) as u32).filter(|&it| it != PARENT as u32)
    }
}

impl<'v> BlockBuilder<'_, 'v> {
    /// What follows a call that may throw.
    pub(super) fn throwing(
        &mut self,
        runtime: &Runtime,
        returns: Control,
        place: usize,
    ) -> Control {
        let (scope, call) = (self.scope(), &self.block.instrs[place]);
        let (known, top) = self.addresses.at(self.index, place);
        let mut step = unwind_help(scope);
        if runtime.funclet_of(self.index).is_none() {
            let lent = runtime.funclets.call.owned - scope.machine.roles.cfa_offset;
            let floor = top.map(|(area, top)| (area, top.saturating_add(lent)));
            let floors = &mut self.graph.floors;
            floors.extend(floor.filter(|it| !floors.contains(it)));
            let whole = scope.machine.stack_cell();
            let stack = known.iter().find(|it| it.0 == whole);
            let stack = stack.map_or_else(|| register(scope, whole), |it| it.1);
            step.writes.push((SUSPENDED_STACK, stack));
        }
        // The table of states has the range between two labels.
        let is_label = |it: &Instr| scope.machine.kind(it) == Kind::UnwindLabel;
        let (before, after) = self.block.instrs.split_at(place);
        let name = match before.iter().any(is_label) && after.iter().any(is_label) {
            true => "the unwinder",
            false => "the unwinder, for a call without a label",
        };
        let help = scope.terms.leaf(Op::Entry(UNWIND_HELP), 64);
        let thrown = event(scope, name, &[help], &runtime.handed);
        let mut legs = vec![(Label::Returns, self.push_control(returns))];
        for (label, pad) in self.pads() {
            let control = Control::Goto(self.arrival(runtime, thrown.clone(), pad, Some(call)));
            let throw = self.push(Node {
                step: step.clone(),
                control,
                ..Node::default()
            });
            legs.push((label, throw));
        }
        Control::Fork { bits: 0, legs }
    }

    /// A handler goes on at its continuation, and a cleanup at one of its pads or in a caller.
    pub(super) fn leave_funclet(&mut self, runtime: &Runtime, at: Located<'v>) -> Control {
        let (scope, is_handler) = (self.scope(), block_operand(at.instr).is_some());
        let resumed = || event(scope, "the unwinder", &[], &[]);
        let control = if runtime.funclet_of(self.index).is_none() {
            Control::Stuck("returns from a funclet, but is in none")
        } else if !is_handler {
            let mut legs = Vec::new();
            for (label, pad) in self.pads() {
                legs.push((label, self.arrival(runtime, resumed(), pad, None)));
            }
            match legs.is_empty() {
                true => Control::End,
                false => Control::Goto(self.push_control(Control::Fork { bits: 0, legs })),
            }
        } else if let Some(next) = self.continuation(runtime, at) {
            Control::Goto(self.arrival(runtime, resumed(), next, None))
        } else {
            self.reached.extend(self.successors().map(|it| it.0));
            Control::Stuck("does not return the address of its block's successor")
        };
        let name = match is_handler {
            true => "the end of a handler",
            false => "the end of a cleanup",
        };
        let mut handed = Vec::from(scope.read_at_exits);
        let has_link = !handed.is_empty() && !scope.machine.roles.call_pushes_return_address;
        handed.extend(has_link.then_some(scope.machine.link));
        let step = Step {
            event: Some(Box::new(event(scope, name, &[], &handed))),
            ..Step::default()
        };
        Control::Goto(self.push_node(at, step, control))
    }

    /// Whether a funclet has left its stack, so that a callee or a signal handler may overwrite a live frame.
    pub(super) fn strays_from_funclet(&self, at: Located) -> bool {
        let funclet = self.runtime.and_then(|it| it.funclet_of(self.index));
        let is_own = |it| matches!(at.top, Some((area, ..=0)) if area == Area::Funclet(it));
        self.scope().framing == Framing::Built
            && !self.addresses.probes.contains(&self.index)
            && funclet.is_some_and(|it| !is_own(it))
    }

    /// The runtime goes by the address that a handler returns. Until there is one, the operand stands for it.
    fn continuation(&self, runtime: &Runtime, at: Located) -> Option<usize> {
        let (machine, tables) = (self.scope().machine, self.scope().machine.tables);
        let result = tables.reg(runtime.funclets.call.continuation)?;
        let writes = |it: &&Instr| {
            machine.is_call(it) || it.defs().any(|def| tables.overlaps(def.reg, result))
        };
        let writers = Vec::from_iter(self.block.instrs[..at.place].iter().rev().filter(writes));
        let number = match machine.isa.block_address_length(&writers, tables) {
            Some(length) => {
                let mut named = writers.iter().take(length).map(|it| block_operand(it));
                let first = named.next()?;
                first.filter(|_| named.all(|it| it == first))?
            }
            None => block_operand(at.instr).filter(|_| runtime.is_unfinished)?,
        };
        let mut successors = self.successors();
        let (index, _) = successors.find(|it| it.1.number == number && !it.1.is_landing_pad())?;
        Some(index)
    }

    /// The runtime's tables go by the blocks of the IR, so those tell the pads apart.
    fn pads(&self) -> Vec<(Label, usize)> {
        let mut pads = Vec::from_iter(self.successors().filter(|it| it.1.is_landing_pad()));
        pads.sort_by_key(|it| it.0);
        let label = |(place, &(index, pad)): (usize, &(usize, &Block))| {
            let namesakes = pads[..place]
                .iter()
                .filter(|it| ir_name(it.1) == ir_name(pad));
            let name = self.scope().terms.name(ir_name(pad));
            (Label::Pad(name, namesakes.count() as u32), index)
        };
        pads.iter().enumerate().map(label).collect()
    }

    /// The runtime enters a block, straight from a `call` that threw or else after a funclet.
    fn arrival(
        &mut self,
        runtime: &Runtime,
        event: Event,
        to: usize,
        call: Option<&'v Instr>,
    ) -> NodeId {
        let (scope, terms, machine) = (self.scope(), self.scope().terms, self.scope().machine);
        let (block, is_parents) = (&scope.function.blocks[to], runtime.funclet_of(to).is_none());
        let direct = call.filter(|_| is_parents && runtime.funclet_of(self.index).is_none());
        let mut given = runtime.handed.clone();
        let named = |name: &&str| machine.tables.reg(name);
        if block.is_funclet() && !given.is_empty() {
            given.extend(runtime.funclets.call.frame.iter().filter_map(named));
            given.extend((!machine.roles.call_pushes_return_address).then_some(machine.link));
        } else if block.is_landing_pad() && !block.is_funclet() {
            // An `__except` block gets the exception's code.
            given.extend(machine.roles.landing_pad.first().and_then(named));
        }
        let outcome = |reg: PhysReg| {
            let (whole, bits) = (machine.lanes.whole(reg), machine.lanes.bits(reg));
            let value = terms.leaf(Op::Outcome(whole.0.into()), bits);
            (
                Cell::Register(whole),
                terms.resize(value, machine.lanes.bits(whole)),
            )
        };
        let mut writes: Writes = given.into_iter().map(outcome).collect();
        let lasting = runtime.lasting.iter().map(|&it| machine.lanes.whole(it));
        writes.extend(lasting.map(|it| (Cell::Register(it), register(scope, it))));
        let (stack, body) = addresses::body_stack_pointer(scope);
        writes.extend(match scope.framing {
            Framing::Same => None,
            _ if is_parents && scope.has_dynamic_stack() => Some((
                stack,
                terms.leaf(Op::Entry(SUSPENDED_STACK), terms.bits(body)),
            )),
            Framing::Ahead => Some((stack, body)),
            Framing::Built => Some((stack, terms.undefined(terms.bits(body)))),
        });
        if direct.is_none() && (!block.is_funclet() || runtime.funclets.call.restores_pointers) {
            for &reg in &runtime.restored {
                let (cell, bits) = (Cell::Register(reg), machine.lanes.bits(reg));
                if writes.iter().all(|it| it.0 != cell) {
                    writes.push((cell, terms.leaf(Op::Forgotten, bits)));
                }
            }
        }
        let keeps = match direct {
            Some(call) => scope.kept_by_unwinder(call),
            None => Some(Rc::clone(&runtime.keeps)),
        };
        let control = match self.go_to(to, Writes::new()) {
            _ if block.is_funclet()
                && self.addresses.is_realigned
                && scope.has_local_catch_objects() =>
            {
                Control::Stuck(
                    "is in a function whose catch objects move with its realigned frame, where the runtime does not find them",
                )
            }
            next => Control::Goto(next),
        };
        self.push(Node {
            instr: block.instrs.first().filter(|it| !machine.is_call(it)),
            // Nothing is left of the funclet's last run.
            releases: (block.is_funclet() && scope.framing == Framing::Built)
                .then_some((Area::Funclet(to as u32), i64::MAX)),
            step: Step {
                event: Some(Box::new(event)),
                keeps,
                writes,
                ..Step::default()
            },
            control,
            ..Node::default()
        })
    }
}

impl Graph<'_> {
    /// Whether a store of this node's to the stack would hit the frames that lie between a funclet and
    /// its parent: the runtime's, those of the calls that threw, and those of other funclets.
    pub fn trespasses(&self, node: &Node, span: Span) -> bool {
        match span.area {
            Area::Funclet(owner) => node.funclet != Some(owner) || span.end > 0,
            _ => {
                let mut below = self.floors.iter().map(|&it| Span::below(it));
                node.funclet.is_some() && below.any(|it| it.overlaps(span))
            }
        }
    }
}

/// A step that reads [`UNWIND_HELP`]. Only a prologue that was inserted in between has to be held to it.
fn unwind_help(scope: &Scope) -> Step {
    let (terms, mut step) = (scope.terms, Step::default());
    let value = match scope.framing == Framing::Built && scope.has_unwind_help() {
        true => scope.unwind_help().map_or(terms.undefined(64), |id| {
            (step.loads).push(addresses::word_at(scope, scope.object_address(id)));
            terms.leaf(Op::Loaded(0), 64)
        }),
        false => terms.constant(NO_HANDLER, 64),
    };
    step.writes.push((UNWIND_HELP, value));
    step
}

fn register(scope: &Scope, reg: PhysReg) -> Term {
    let lanes = &scope.machine.lanes;
    let whole = lanes.whole(reg);
    let entry = Op::Entry(Cell::Register(whole));
    (scope.terms).resize(scope.terms.leaf(entry, lanes.bits(whole)), lanes.bits(reg))
}

fn event(scope: &Scope, name: &str, inputs: &[Term], reads: &[PhysReg]) -> Event {
    let operation = Op::Opaque {
        name: scope.terms.name(name),
        result: 0,
        commuting: 0,
    };
    Event {
        operation: scope.terms.build(operation, inputs, 64),
        reads: reads.iter().map(|&it| (it, register(scope, it))).collect(),
    }
}
