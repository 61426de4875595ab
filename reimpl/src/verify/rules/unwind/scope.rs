//! Which functions have a table that can be judged, and at which calls an unwinder reads it.

use crate::mir::{Function, Instr, Operand};
use crate::objects::Format;
use crate::target::{ObjectFormat, Target};
use crate::verify::calls::{Caller, is_outlined};
use crate::verify::fault::Judgement;
use crate::verify::frame::Summary;
use crate::verify::program::{Program, Stage};
use crate::verify::semantics::{Kind, TableLimits};

impl Program<'_> {
    /// Whether exceptions on this target use a table in a format that is read.
    pub(super) fn ships_table(&self, caller: &Caller, limits: &TableLimits) -> bool {
        let (machine, target) = (caller.machine(), caller.machine().target);
        let (triple, model) = (&target.triple, target.options.get("exception-model"));
        let has_directives = || {
            caller
                .function
                .instrs()
                .any(|it| machine.kind(it) == Kind::Cfi)
        };
        match triple.object_format() {
            _ if matches!(model, Some("sjlj" | "wasm")) => false,
            ObjectFormat::Coff if triple.is_windows() || triple.has("uefi") => {
                // Microsoft's 32-bit targets leave directives in the MIR that are never printed.
                let has_dwarf = model == Some("dwarf")
                    || ["gnu", "mingw", "cyg", "itanium"]
                        .iter()
                        .any(|it| triple.has(it));
                triple.arch.table_format(Format::Pdata, triple).is_some()
                    || has_dwarf && has_directives()
            }
            _ if triple.is_windows() || model == Some("wineh") => has_directives(),
            _ => limits.other_format.is_none() || limits.ships_other_format,
        }
    }

    /// Some targets leave directives in the MIR that are never printed. A file of MIR is taken at its word.
    pub(super) fn shows_table_for_debuggers(&self, function: &Function) -> bool {
        let options = &self.callees.machine.target.options;
        options.is_on("force-dwarf-frame-section")
            || function.instrs().any(|instr| {
                instr.annotation("debug-location").is_some()
                    || self.stage != Stage::Final && self.callees.machine.kind(instr) == Kind::Cfi
            })
    }

    pub(super) fn has_table_for_debuggers(&self, function: &Function) -> bool {
        let target = self.callees.machine.target;
        self.shows_table_for_debuggers(function)
            || self.module.ir.has_debug_info && !lacks_dwarf(target) && !target.triple.is_windows()
    }

    pub(super) fn has_frame(&self, caller: &Caller, summary: Option<&Summary>) -> bool {
        let (machine, function) = (caller.machine(), caller.function);
        let has = |kind| function.instrs().any(|instr| machine.kind(instr) == kind);
        match summary {
            _ if caller.ir.attributes.has("naked") => false,
            Some(_) => self.has_prologue(function) || has(Kind::Cfi) && !has(Kind::CallFrame),
            None => {
                is_outlined(function) && function.instrs().any(|instr| caller.can_unwind_at(instr))
            }
        }
    }

    /// The outcome for a function that has no table, or none that can be judged.
    pub(super) fn unjudged(
        &self,
        caller: &Caller,
        summary: Option<&Summary>,
        limits: &TableLimits,
    ) -> Option<Judgement> {
        let (machine, function) = (caller.machine(), caller.function);
        let has = |kind| function.instrs().any(|instr| machine.kind(instr) == kind);
        let (triple, for_debuggers) = (
            &machine.target.triple,
            self.has_table_for_debuggers(function),
        );
        let reason = if !self.has_frame(caller, summary)
            || !caller.has_table_for_exceptions() && !for_debuggers
        {
            return Some(Judgement::NoBearing);
        } else if triple.is_windows() && !has(Kind::Cfi)
            || triple.has("uefi") && (has(Kind::UnwindCode) || !has(Kind::Cfi))
        {
            "Windows' tables are read only from the objects of 64-bit targets"
        } else if let Some(reason) = limits.other_format.filter(|_| !for_debuggers) {
            reason
        } else if lacks_dwarf(machine.target) {
            "this exception model has no DWARF table"
        } else {
            return caller.obstacle_to_tables(summary);
        };
        Some(Judgement::Unsupported(reason.to_owned()))
    }
}

fn lacks_dwarf(target: &Target) -> bool {
    matches!(
        target.options.get("exception-model"),
        Some("sjlj" | "wineh" | "wasm")
    )
}

impl Caller<'_, '_> {
    pub(super) fn obstacle_to_tables(&self, summary: Option<&Summary>) -> Option<Judgement> {
        let has_own_directives = |instr: &Instr| {
            let text = instr.operands.first().and_then(Operand::as_symbol);
            self.machine().kind(instr) == Kind::InlineAsm
                && text.is_some_and(|text| text.name.contains(".cfi_"))
        };
        match self.function.instrs().any(has_own_directives) {
            true => Some(Judgement::Unsupported(
                "inline assembly adds directives of its own".to_owned(),
            )),
            false => summary?.obstacle.clone().map(Judgement::Unproved),
        }
    }

    pub(super) fn is_unwound_at(&self, instr: &Instr) -> bool {
        self.machine().is_call(instr) && self.can_unwind_at(instr)
    }

    pub(super) fn has_table_for_exceptions(&self) -> bool {
        let has = |name| self.ir.attributes.has(name);
        !has("nounwind") || has("uwtable") || self.ir.personality.is_some()
    }

    /// Whether an exception or a backtrace may pass through `instr`.
    fn can_unwind_at(&self, instr: &Instr) -> bool {
        let is_tail = self.machine().tables.desc(instr.opcode).is_return();
        let calls_on =
            |instr: &Instr| self.machine().is_call(instr) && !self.machine().is_annotation(instr);
        !is_tail
            && self.outlined_body(instr).map_or_else(
                || self.follows_convention(instr),
                |body| body.iter().any(calls_on),
            )
    }
}
