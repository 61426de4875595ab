//! A module's final code, with a summary of what each function does to its registers.

use std::cell::LazyCell;
use std::rc::Rc;

use super::calls::{Callees, Caller, is_outlined};
use super::frame::{StackAddresses, Summary, summarize};
use super::semantics::{Kind, Machine, UnitSet};
use crate::mir::flow::post_order;
use crate::mir::ir::CallConv;
use crate::mir::{Function, Instr, Module, Operand};
use crate::reg::RegSet;
use crate::target::Target;

/// The steps of this many instructions are kept for later walks. One takes about 500 bytes.
const KEPT_STEPS: usize = 50_000;

/// How far llc has taken the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Through the whole pipeline, the propagation of IPRA's masks included.
    Final,
    /// Through `prologepilog`, but perhaps by single passes.
    PrologueInserted,
    /// Each function's text has to tell.
    Unknown,
}

pub struct Program<'a> {
    pub(crate) module: &'a Module,
    pub(crate) callees: Callees<'a>,
    pub(crate) stage: Stage,
    /// None for a function that still has virtual registers.
    summaries: Vec<Option<Summary<'a>>>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, target: &'a Target, stage: Stage) -> Self {
        Self::keeping(KEPT_STEPS, module, Rc::new(Machine::new(target)), stage)
    }

    /// It keeps the steps of at most `most` instructions.
    pub(crate) fn keeping(
        most: usize,
        module: &'a Module,
        machine: Rc<Machine<'a>>,
        stage: Stage,
    ) -> Self {
        let functions = &module.functions;
        let mut callees = Callees::new(module, machine);
        let mut summaries = Vec::from_iter(functions.iter().map(|_| None));
        let called = |index: usize| {
            functions[index]
                .instrs()
                .filter_map(|instr| callees.body(instr))
        };
        let mut lifted = 0;
        for index in post_order(functions.len(), 0..functions.len(), called) {
            let function = &functions[index];
            if !function.has_virtual_registers() && !is_outlined(function) {
                lifted += function.instr_count();
                let summary = summarize(&Caller::new(&callees, function), lifted <= most);
                callees.learn(index, summary.behaviour(&callees.machine));
                summaries[index] = Some(summary);
            }
        }
        Self {
            module,
            callees,
            stage,
            summaries,
        }
    }

    pub(crate) fn caller(&self, index: usize) -> Caller<'_, 'a> {
        Caller::new(&self.callees, &self.module.functions[index])
    }

    pub(crate) fn summary(&self, index: usize) -> Option<&Summary<'a>> {
        self.summaries[index].as_ref()
    }

    /// None for a function that still has virtual registers, or that the analysis cannot follow.
    pub(crate) fn stack_addresses(&self, index: usize) -> Option<&StackAddresses> {
        let summary = self.summary(index).filter(|it| it.obstacle.is_none())?;
        Some(&summary.addresses)
    }

    /// Whether the function's frame has been laid out and its saves inserted.
    pub(crate) fn has_prologue(&self, function: &Function) -> bool {
        let machine = &self.callees.machine;
        let is_abstract = |instr: &Instr| {
            let kind = machine.kind(instr);
            let has_frame_index = instr
                .operands
                .iter()
                .any(|operand| matches!(operand, Operand::Frame(..)));
            kind == Kind::CallFrame
                || has_frame_index && !machine.is_annotation(instr) && kind != Kind::Lifetime
        };
        let moves_stack = |instr: &Instr| {
            instr.defs().any(|def| def.reg == machine.stack_pointer)
                && !machine.tables.desc(instr.opcode).is_call()
        };
        let builds_frame = |instr: &Instr| {
            instr.frame_setup || moves_stack(instr) && machine.tables.desc(instr.opcode).may_store()
        };
        // Before the prologue, a store to the stack names a frame object or is in a call sequence.
        let saved = LazyCell::new(|| {
            Caller::new(&self.callees, function).convention_of(self.module.ir_function(function))
        });
        let is_save = |instr: &Instr| {
            let mut reads = instr
                .uses()
                .filter(|read| !read.flags.implicit)
                .map(|read| read.reg);
            let is_incoming = |reg| {
                function.blocks[0]
                    .live_ins
                    .iter()
                    .any(|live| live.reg == reg)
            };
            machine.tables.desc(instr.opcode).may_store()
                && instr.uses().any(|read| read.reg == machine.stack_pointer)
                && reads.any(|reg| {
                    reg != machine.stack_pointer
                        && is_incoming(reg)
                        && machine.lies_within(reg, &saved)
                })
        };
        let frame = &function.frame;
        let sized_by_prologue = !machine.isa.sizes_call_frames_early();
        self.stage != Stage::Unknown
            || !function.instrs().any(is_abstract)
                && (function.properties.flag("frameInfo.isCalleeSavedInfoValid")
                    || frame.saved_registers().next().is_some()
                    || frame.stack_size > 0 && function.instrs().any(moves_stack)
                    || frame.max_call_frame_size.is_some() && sized_by_prologue
                    || function
                        .instrs()
                        .any(|instr| builds_frame(instr) || is_save(instr)))
    }

    /// Under IPRA, a function whose callers are all known owes them only what their masks say.
    pub(crate) fn answers_only_to_masks(&self, function: &Function) -> bool {
        let ir = self.module.ir_function(function);
        self.callees.machine.target.options.ipra()
            && ir.binding.linkage.is_local()
            && !ir.address_taken
    }

    /// What decides which registers the function saves, for signatures.
    pub(crate) fn binding_name(&self, caller: &Caller) -> String {
        match self.answers_only_to_masks(caller.function) {
            true => "ipra".to_owned(),
            false => caller.convention_cause(caller.ir),
        }
    }

    /// The registers in which the function returns its result.
    pub(crate) fn results(&self, caller: &Caller, summary: &Summary) -> RegSet {
        let machine = &self.callees.machine;
        // Saves made by copying end as operands of the return, to keep them alive.
        let saves_by_copying = caller.ir.convention == CallConv::CXX_FAST_TLS;
        let exits = summary.exits.iter().map(|exit| exit.instr);
        let returns =
            exits.filter(|exit| !saves_by_copying && !machine.tables.desc(exit.opcode).is_call());
        returns.flat_map(|exit| machine.carried_by(exit)).collect()
    }

    /// What the function's convention binds it to preserve.
    pub(crate) fn promise(&self, caller: &Caller) -> UnitSet {
        let machine = &self.callees.machine;
        let handler = machine.abi.handler_preserves(&caller.signature(), machine);
        let mut promise = match (handler, &caller.function.callee_saved) {
            (Some(everything), _) => everything,
            (None, Some(list)) => machine.units_of(list.iter().copied()),
            (None, None) => caller.convention_of(caller.ir),
        };
        promise.difference_with(&caller.reserved.by_user);
        promise.difference_with(&machine.exempt);
        promise
    }
}
