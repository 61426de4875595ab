//! What a real call of each function has to preserve, for those who run the code.

use std::collections::BTreeMap;

use super::liveness::live_after_calls;
use super::program::Program;
use super::semantics::{Pops, Signature, UnitSet};
use crate::mir::flow::post_order;
use crate::mir::{IrFunction, Module, ObjectKind};
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

/// What a function's convention promises, or what its callers in one section count on.
#[derive(Clone, Debug)]
pub struct Claim {
    pub is_promise: bool,
    /// The convention, or what gave the calls their masks.
    pub source: String,
    /// Where a call has to come from to meet the same thunks.
    pub section: Option<Box<str>>,
    pub kept: RegSet,
    pub link: PhysReg,
    pub arguments: Vec<PhysReg>,
    /// Results that the function also saves, and that so might come back as they went in.
    pub saved_results: Vec<PhysReg>,
    /// Whether it or a callee has an object on the stack that wild arguments could overrun.
    pub has_locals: bool,
}

/// By the callers' section.
type Reliance = BTreeMap<Option<Box<str>>, (String, UnitSet)>;

/// Whether a bare return instruction can stand in for the function.
pub fn returns_plainly(function: &IrFunction, target: &Target) -> bool {
    let (module, subtarget) = (Module::default(), function.subtarget(target));
    let (signature, (_, abi)) = (
        Signature::new(function, &subtarget, target, &module),
        target.triple.arch.checker(),
    );
    !function.attributes.has("noreturn")
        && !signature.pops_arguments(abi)
        && abi.pops(&signature) == Pops::NOTHING
}

impl Program<'_> {
    /// For each function of the module; none for one that cannot be called and expected back.
    pub fn claims(&self) -> Vec<Vec<Claim>> {
        let functions = &self.module.functions;
        let callees = |index: usize| {
            functions[index]
                .instrs()
                .filter_map(|instr| self.callees.body(instr))
        };
        let mut has_locals = vec![false; functions.len()];
        for index in post_order(functions.len(), 0..functions.len(), callees) {
            let own = functions[index]
                .frame
                .objects
                .iter()
                .any(|object| object.kind != ObjectKind::SpillSlot && !object.id.fixed);
            has_locals[index] = own || callees(index).any(|callee| has_locals[callee]);
        }
        let reliances = self.reliances().into_iter().enumerate();
        reliances
            .map(|(index, reliance)| {
                self.claims_on(index, reliance, has_locals[index])
                    .unwrap_or_default()
            })
            .collect()
    }

    fn reliances(&self) -> Vec<Reliance> {
        let machine = &self.callees.machine;
        let mut reliances = vec![Reliance::new(); self.module.functions.len()];
        for (index, summary) in
            (0..reliances.len()).filter_map(|index| Some((index, self.summary(index)?)))
        {
            let caller = self.caller(index);
            let calls = caller
                .function
                .instrs()
                .filter(|instr| machine.tables.desc(instr.opcode).is_call());
            for (instr, live) in calls.zip(live_after_calls(caller.function, machine)) {
                let Some((body, mut claimed)) =
                    self.claim_on_body(&caller, instr, &caller.facts(instr))
                else {
                    continue;
                };
                // A thunk's scratch matters only where the caller keeps a value in it.
                claimed.difference_with(&machine.thunk_scratch.difference(&live).collect());
                let frame = summary
                    .stale_frame
                    .iter()
                    .filter(|stale| std::ptr::eq(summary.instr(stale.writer), instr));
                claimed.union_with(&machine.units_of(frame.map(|stale| stale.reg)));
                let entry = reliances[body].entry(caller.ir.section.clone());
                entry
                    .or_insert_with(|| (caller.cause_of_call(instr), machine.no_units()))
                    .1
                    .union_with(&claimed);
            }
        }
        reliances
    }

    fn claims_on(&self, index: usize, reliance: Reliance, has_locals: bool) -> Option<Vec<Claim>> {
        let (machine, caller, summary) = (
            &self.callees.machine,
            self.caller(index),
            self.summary(index)?,
        );
        let (function, ir, tables) = (caller.function, caller.ir, machine.tables);
        let is_special = ["naked", "noreturn", "interrupt"]
            .iter()
            .any(|name| ir.attributes.has(name));
        if is_special
            || machine
                .abi
                .handler_preserves(&caller.signature(), machine)
                .is_some()
            || summary.exits.is_empty()
            || !self.has_prologue(function)
        {
            return None;
        }
        let results = self.results(&caller, summary);
        let is_argument = |reg: PhysReg| {
            function
                .live_ins
                .iter()
                .any(|&other| tables.overlaps(other, reg))
        };
        let is_saved = |reg: PhysReg| {
            function
                .frame
                .saved_registers()
                .any(|saved| tables.overlaps(saved, reg))
        };
        let is_undefined = |reg: PhysReg| machine.is_left_undefined(reg, function);
        let saved_results: Vec<_> = results
            .iter()
            .filter(|&reg| is_saved(reg) && !is_argument(reg) && !is_undefined(reg))
            .collect();
        let mut promise = self.promise(&caller);
        promise.difference_with(&machine.units_written(results.iter()));
        if self.answers_only_to_masks(function) {
            promise.clear();
        }
        if !caller.signature().pops_arguments(machine.abi) {
            promise.union_with(&machine.units_of([machine.stack_pointer]));
        }
        let claim = |is_promise, section, (source, units): (String, UnitSet)| Claim {
            is_promise,
            source,
            section,
            kept: tables
                .regs()
                .filter(|&reg| machine.lies_within(reg, &units))
                .collect(),
            link: machine.link,
            arguments: function.live_ins.clone(),
            saved_results: saved_results.clone(),
            has_locals,
        };
        let beyond_promise = reliance
            .into_iter()
            .filter(|(_, (_, units))| !units.is_subset(&promise));
        let mut claims: Vec<Claim> = beyond_promise
            .map(|(section, units)| claim(false, section, units))
            .collect();
        claims.insert(
            0,
            claim(
                true,
                ir.section.clone(),
                (self.binding_name(&caller), promise),
            ),
        );
        Some(claims)
    }
}
