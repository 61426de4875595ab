//! Decides which registers the prologue saves, as far as all targets do that alike.

use std::collections::BTreeMap;

use super::prologue_list;
use crate::mir::{Block, Instr, IrFunction};
use crate::model::hooks::Context;
use crate::model::hooks::convention::SaveList;
use crate::model::reg_usage::callee;
use crate::model::writes::Writes;
use crate::model::{View, Write};
use crate::reg::{PhysReg, RegSet};

/// Why a register is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The function writes it; [`Saves::write`] says where.
    Modified,
    /// Saved with its neighbour by one instruction.
    PairedWith(PhysReg),
    /// One of the target's own rules, worded to follow "because".
    Rule(&'static str),
}

pub(crate) const FRAME_RECORD: Cause = Cause::Rule("the function sets up a frame pointer");
pub(crate) const BASE_POINTER: Cause = Cause::Rule("the function needs it as a base pointer");
pub(crate) const SCRATCH: Cause =
    Cause::Rule("some stack slots may be out of reach without a scratch register");
pub(crate) const STACK_PROBE: Cause = Cause::Rule("the prologue calls a stack probe");

pub struct Saves<'a> {
    /// The function's callee-saved list.
    pub list: Vec<PhysReg>,
    marked: BTreeMap<PhysReg, Cause>,
    recorded: RegSet,
    /// Marked registers that get no frame object, each with the reason.
    unrecorded: BTreeMap<PhysReg, &'static str>,
    exemption: Option<&'static str>,
    pub(crate) writes: Writes<'a>,
}

impl<'a> Saves<'a> {
    pub fn decide(context: &Context<'a>) -> Self {
        Self::decide_with(context, context.target.options.ipra())
    }

    /// For the collector, which runs under IPRA whatever the flags say.
    pub(crate) fn decide_under_ipra(context: &Context<'a>) -> Self {
        Self::decide_with(context, true)
    }

    fn decide_with(context: &Context<'a>, ipra: bool) -> Self {
        let view = View {
            ir: context.ir,
            function: context.function,
            target: context.target,
            origin: context.origin,
        };
        let own_list = context.function.callee_saved.clone();
        let mut saves = Self {
            list: own_list.unwrap_or_else(|| prologue_list(context).regs),
            marked: BTreeMap::new(),
            recorded: RegSet::new(),
            unrecorded: BTreeMap::new(),
            exemption: None,
            writes: Writes::of(view, |block, instr| {
                !never_comes_back(context, block, instr)
            }),
        };
        saves.mark_modified(context, ipra);
        context.hooks().add_saves(context, &mut saves);
        saves.record_listed(context);
        context.hooks().assign_slots(context, &mut saves);
        saves
    }

    /// The registers that frame objects will name as `callee-saved-register`.
    pub fn recorded(&self) -> &RegSet {
        &self.recorded
    }

    /// The result of `determineCalleeSaves`, before any slot is assigned.
    pub fn marked(&self) -> impl Iterator<Item = PhysReg> {
        self.marked.keys().copied()
    }

    pub fn cause(&self, reg: PhysReg) -> Option<Cause> {
        self.marked.get(&reg).copied()
    }

    /// Why a register that the prologue does keep has no frame object of its own.
    pub fn why_unrecorded(&self, reg: PhysReg) -> Option<&'static str> {
        self.unrecorded.get(&reg).copied()
    }

    /// Why the function need not save the registers that it writes.
    pub fn exemption(&self) -> Option<&'static str> {
        self.exemption
    }

    pub fn write(&self, reg: PhysReg) -> Option<Write<'a>> {
        self.writes.find(reg)
    }

    pub(crate) fn has(&self, reg: PhysReg) -> bool {
        self.marked.contains_key(&reg)
    }

    /// The first cause stands.
    pub(crate) fn mark(&mut self, reg: PhysReg, cause: Cause) {
        self.marked.entry(reg).or_insert(cause);
    }

    pub(crate) fn unmark(&mut self, reg: PhysReg) {
        self.marked.remove(&reg);
    }

    /// Gives a frame object to a register, whether or not it is on the list.
    pub(crate) fn record(&mut self, reg: PhysReg, cause: Cause) {
        self.mark(reg, cause);
        self.recorded.insert(reg);
    }

    pub(crate) fn keep_elsewhere(&mut self, reg: PhysReg, how: &'static str) {
        self.recorded.remove(reg);
        self.unrecorded.insert(reg, how);
    }

    fn mark_modified(&mut self, context: &Context, ipra: bool) {
        let mut candidates = self.list.clone();
        if ipra
            && skips_saves(context.source)
            && let Some(name) = context.hooks().list_under_ipra(context)
        {
            self.exemption =
                Some("under IPRA every caller knows what this local function clobbers");
            candidates = SaveList::named(context, name.into()).regs;
        }
        if context.has_attribute("naked") {
            self.exemption = Some("the function is naked");
        } else if context.hooks().noreturn_skips_saves(context)
            && never_returns(context.source)
            && !context.has_attribute("uwtable")
        {
            self.exemption = Some("the function neither returns nor unwinds");
        } else {
            let saves_all = context.calls_unwind_init();
            for reg in candidates {
                if self.writes.modifies(reg) {
                    self.mark(reg, Cause::Modified);
                } else if saves_all {
                    self.mark(reg, Cause::Rule("the function calls `llvm.eh.unwind.init`"));
                }
            }
        }
    }

    fn record_listed(&mut self, context: &Context) {
        let listed: RegSet = self
            .list
            .iter()
            .copied()
            .filter(|&reg| self.has(reg))
            .collect();
        self.recorded = listed.clone();
        if context.quirks().whole_register_saves_parts {
            for reg in listed.iter() {
                if context
                    .tables
                    .super_regs(reg)
                    .iter()
                    .any(|&whole| listed.contains(whole))
                {
                    self.keep_elsewhere(reg, "it is part of a larger register that is saved");
                }
            }
        }
    }
}

/// Whether IPRA lets the function leave its callee-saved registers to its callers.
pub fn skips_saves(function: &IrFunction) -> bool {
    function.binding.linkage.is_local()
        && function.attributes.has("norecurse")
        && !function.address_taken
        && !function.is_tail_called
}

fn never_returns(function: &IrFunction) -> bool {
    function.attributes.has("noreturn") && function.attributes.has("nounwind")
}

/// What a call defines does not matter when control never comes back and nobody unwinds.
fn never_comes_back(context: &Context, block: &Block, instr: &Instr) -> bool {
    block.successors.is_empty()
        && context.tables.desc(instr.opcode).is_call()
        && !context.has_attribute("uwtable")
        && instr.symbol().is_some_and(|symbol| !symbol.external)
        && callee(context.ir, instr)
            .is_some_and(|index| never_returns(&context.ir.functions[index]))
}
