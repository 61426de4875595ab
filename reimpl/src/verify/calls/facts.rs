//! What a call says it preserves, and how much of that can be believed.

use super::Caller;
use crate::mir::ir::{Call, CallConv, Callee, TailMark};
use crate::mir::{Block, Instr, IrFunction, MaskOperand, Operand};
use crate::reg::PhysReg;
use crate::verify::semantics::{Kind, Pops, UnitSet};

pub(crate) struct CallFacts {
    /// What the caller may count on afterwards, by the mask and the defs.
    pub claimed: UnitSet,
    /// What the walk carries across the call.
    pub survives: UnitSet,
    /// Claimed only because of the body in this module, which may not be the one that runs.
    pub replacement_may_use: UnitSet,
    pub thunk_may_use: UnitSet,
    /// Not so for another instruction with a mask.
    pub is_call: bool,
    pub uses_stack: bool,
    pub returns_twice: bool,
    pub pops: Pops,
    /// The callee neither returns nor unwinds, so llc saves nothing for the code after it.
    pub ends_path: bool,
}

impl Caller<'_, '_> {
    pub fn facts(&self, instr: &Instr) -> CallFacts {
        let machine = self.machine();
        let desc = machine.tables.desc(instr.opcode);
        let (mask, callee) = (instr.masks().next(), self.callee(instr));
        let mut claimed = mask.map_or_else(
            || machine.all_units(),
            |mask| machine.claimed_by_operand(mask),
        );
        let mut survives = claimed.clone();
        if let Some(MaskOperand::Named(mask)) = mask {
            survives.extend(
                machine
                    .kept_despite_patch(*mask)
                    .iter()
                    .flat_map(UnitSet::ones),
            );
        }
        claimed.difference_with(&machine.units_written(instr.defs().map(|def| def.reg)));
        claimed.difference_with(&machine.exempt);
        claimed.difference_with(&self.absent);

        let is_return_helper = instr
            .symbol()
            .is_some_and(|symbol| machine.abi.is_return_helper(&symbol.name));
        let is_bare_tail_call = mask.is_none() && desc.is_return() && !is_return_helper;
        let replaceable = callee.is_some_and(|callee| self.replaceable(callee).is_some());
        let lost_in_body = self.callees.behaviour(instr).map(|it| &it.lost);
        match (lost_in_body, callee) {
            (Some(lost), _) if mask.is_none() && !replaceable => survives.difference_with(lost),
            (_, Some(callee)) if is_bare_tail_call => survives = self.convention_of(callee),
            (_, None) if is_bare_tail_call && !self.is_outlined_lookup(instr) => {
                survives = self.convention(self.unnamed_tail_convention(instr))
            }
            _ => {}
        }
        if is_bare_tail_call {
            claimed.intersect_with(&survives);
        } else if desc.is_return() && mask.is_some() {
            // Nothing is saved around a tail call, so a mask that says too little does no harm.
            survives.union_with(&self.surely_kept(instr));
        }
        survives.union_with(&self.frame_pointers_kept(instr));
        survives.union_with(&machine.exempt);
        survives.union_with(&self.reserved.all);
        let returns_twice = desc.is_call() && self.returns_twice(instr);
        if returns_twice {
            survives.intersect_with(&self.restored_by_runtime());
        }
        // Whoever uses a shadow call stack has set its register aside in the whole program.
        if self.ir.attributes.has("shadowcallstack") {
            let mut set_aside = machine.units_written(machine.shadow_stacks.iter().copied());
            set_aside.difference_with(&self.convention_of(self.ir));
            survives.union_with(&set_aside);
            claimed.difference_with(&set_aside);
        }

        let (mut replacement_may_use, mut thunk_may_use) = (machine.no_units(), machine.no_units());
        // The mask of a call also speaks for the runtime call that Objective-C attaches to it.
        let is_conventional = |callee: &&IrFunction| match mask {
            Some(mask) => matches!(mask, MaskOperand::Named(_)),
            // Some LLVMs drop the mask when they put a branch target after the call.
            None => instr.bundled || callee.name.starts_with("objc_") || returns_twice,
        };
        if let Some(callee) = callee.filter(|callee| !is_conventional(callee)) {
            if replaceable {
                replacement_may_use.extend(claimed.intersection(&machine.allocatable));
                replacement_may_use.difference_with(&self.convention_of(callee));
                for call in self.calls_to(callee) {
                    let as_called = IrFunction {
                        convention: call.convention,
                        attributes: call.attributes.clone(),
                        params: call.args.clone(),
                        ..IrFunction::default()
                    };
                    replacement_may_use.difference_with(&self.convention_of(&as_called));
                }
            } else if self.in_another_section(callee) {
                thunk_may_use.extend(claimed.intersection(&machine.thunk_scratch));
            }
        }

        let returns_here = desc.is_call() && !desc.is_return();
        CallFacts {
            claimed,
            survives,
            replacement_may_use,
            thunk_may_use,
            uses_stack: returns_here && mask.is_some(),
            returns_twice,
            is_call: desc.is_call(),
            pops: match desc.is_call() && (mask.is_some() || is_bare_tail_call) {
                true => self.pops_of(instr),
                false => Pops::NOTHING,
            },
            ends_path: callee.is_some_and(|callee| {
                callee.attributes.has("noreturn") && callee.attributes.has("nounwind")
            }),
        }
    }

    /// The callee may say so, or the call. The MIR does not tell the IR's calls of one callee apart,
    /// nor those through pointers, so all of them have to.
    fn returns_twice(&self, instr: &Instr) -> bool {
        let is_marked = |call: &Call| call.attributes.has("returns_twice");
        match self.callee(instr) {
            Some(callee) => {
                let calls = self.calls_to(callee);
                callee.attributes.has("returns_twice")
                    || !calls.is_empty() && calls.iter().copied().all(is_marked)
            }
            None => self.pointers_return_twice && self.callees.symbol(instr).is_none(),
        }
    }

    /// What the function that a call names keeps, whatever the call's mask says.
    fn surely_kept(&self, instr: &Instr) -> UnitSet {
        match (self.callee(instr), self.callees.behaviour(instr)) {
            (Some(callee), Some(behaviour)) => &behaviour.kept & &self.convention_of(callee),
            _ => self.machine().no_units(),
        }
    }

    /// Darwin finds a thread-local variable by a call that keeps nearly everything. The outliner drops its mask.
    fn is_outlined_lookup(&self, instr: &Instr) -> bool {
        let calls_pointer = |call: &Call| matches!(call.callee, Callee::Indirect(_));
        !self.function.lines.contains(&instr.line)
            && instr.symbol().is_none()
            && self.machine().target.triple.is_darwin()
            && !self.ir.calls.iter().any(calls_pointer)
    }

    /// llc never saves a frame pointer because of a mask, so there only the callee itself counts.
    fn frame_pointers_kept(&self, instr: &Instr) -> UnitSet {
        let (callees, machine) = (self.callees, self.machine());
        let mut kept = machine.units_of(machine.frame_pointers.iter().copied());
        // The others stand for `setjmp`, and `longjmp` brings the frame back itself.
        let is_real_call = machine.tables.desc(instr.opcode).is_call()
            && !instr
                .operands
                .iter()
                .any(|operand| matches!(operand, Operand::Block(_)));
        let body = callees.body(instr);
        match self.callee(instr) {
            _ if !is_real_call || machine.kind(instr) == Kind::LongJump => {}
            Some(callee) if body.is_some() && self.replaceable(callee).is_none() => {
                match callees.behaviour(instr) {
                    Some(behaviour) => kept.difference_with(&behaviour.lost),
                    // It recurses, so it does not skip its saves.
                    None => kept.intersect_with(&self.convention_of(callee)),
                }
            }
            Some(callee) => kept.intersect_with(&self.convention_of(callee)),
            None if machine.target.triple.is_windows() && self.ir.personality.is_some() => {}
            None => kept.clear(),
        }
        kept
    }

    /// The convention of a tail call to a runtime routine or through a pointer.
    fn unnamed_tail_convention(&self, instr: &Instr) -> CallConv {
        if self
            .callees
            .symbol(instr)
            .is_some_and(|symbol| symbol.external)
        {
            return CallConv::C;
        }
        let candidates = self
            .ir
            .calls
            .iter()
            .filter(|call| matches!(call.tail, TailMark::Tail | TailMark::MustTail));
        let named_function = |callee: &Callee| matches!(callee, Callee::Direct(name) if self.callees.module.ir.function(name).is_some());
        let mut conventions = candidates
            .filter(|call| !named_function(&call.callee))
            .map(|call| call.convention);
        let first = conventions.next().unwrap_or(self.ir.convention);
        if conventions.all(|other| other == first) {
            first
        } else {
            self.ir.convention
        }
    }

    /// What is intact when the unwinder or `longjmp` comes back to a call: they know only C's registers.
    fn restored_by_runtime(&self) -> UnitSet {
        let machine = self.machine();
        let mut restored = self.convention(CallConv::C);
        restored.union_with(&machine.exempt);
        restored.union_with(&self.reserved.all);
        restored.union_with(&machine.units_of(machine.shadow_stacks.iter().copied()));
        restored
    }

    /// What a landing pad can count on. A mask that was collected from a callee's code says that
    /// itself, since a callee that throws calls the unwinder.
    pub fn restored_by_unwinder(&self, call: &Instr) -> Option<UnitSet> {
        let is_collected = self.machine().target.options.ipra()
            && matches!(call.masks().next(), Some(MaskOperand::Custom(_)));
        let mut restored = (!is_collected).then(|| self.restored_by_runtime())?;
        let received = self.machine().roles.landing_pad.iter();
        restored.difference_with(
            &self
                .machine()
                .units_written(received.filter_map(|name| self.machine().tables.reg(name))),
        );
        Some(restored)
    }

    /// Whether the call keeps the register only if it returns.
    pub fn is_lost_to_unwinder(&self, call: &Instr, reg: PhysReg) -> bool {
        let machine = self.machine();
        call.masks().next().is_some()
            && self.function.blocks.iter().any(Block::is_landing_pad)
            && machine.lies_within(reg, &self.facts(call).survives)
            && (self.restored_by_unwinder(call))
                .is_some_and(|kept| !machine.lies_within(reg, &kept))
    }

    fn in_another_section(&self, callee: &IrFunction) -> bool {
        let has_own = |function: &IrFunction| {
            function.has_comdat
                || function.section.is_none()
                    && self.machine().target.options.is_on("function-sections")
        };
        // Blocks that are split off go to sections of their own, and one of them may make the call.
        let is_split = || {
            self.function
                .blocks
                .iter()
                .any(|block| block.has_attribute("bbsections"))
        };
        callee.name != self.ir.name
            && (callee.section != self.ir.section
                || callee.section.is_none() && callee.section_prefix != self.ir.section_prefix
                || has_own(callee)
                || has_own(self.ir)
                || is_split())
    }
}
