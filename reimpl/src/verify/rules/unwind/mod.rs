//! Does the unwind table say where the CFA, the return address and the preserved registers really are?
//!
//! `cfi` gives the table's row at each instruction, and `frame` the truth there. An exception needs
//! the two to agree at calls. A debugger or a profiler needs it everywhere, which `uwtable` asks for.

mod compare;
mod expression;
mod judge;

use crate::mir::ir::CallConv;
use crate::mir::{Function, Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::calls::{Caller, is_outlined};
use crate::verify::cfi::{Order, Table};
use crate::verify::fault::{Judgement, quote};
use crate::verify::frame::{self, FramePoint, Summary};
use crate::verify::program::{Program, Stage};
use crate::verify::semantics::{Kind, TableLimits};
use compare::RowCheck;
use judge::TableJudge;

/// The outcome for one function's table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unwinding {
    pub judgement: Judgement,
    /// The faults are all between calls.
    pub is_inexact: bool,
    /// The target's limits that excused something, as sentences for the summary.
    pub notes: Vec<&'static str>,
}

impl From<Judgement> for Unwinding {
    fn from(judgement: Judgement) -> Self {
        Self {
            judgement,
            is_inexact: false,
            notes: Vec::new(),
        }
    }
}

impl Program<'_> {
    /// Judges the table of the function at `index` in the module.
    pub fn unwind(&self, index: usize, order: Order) -> Unwinding {
        let caller = self.caller(index);
        let (machine, function, summary) =
            (&self.callees.machine, caller.function, self.summary(index));
        let limits = machine.abi.table_limits(&caller.signature());
        if let Some(judgement) = self.unjudged(&caller, summary, &limits) {
            return judgement.into();
        }
        let table = match Table::new(function, order, machine) {
            Ok(table) => table,
            Err(directive) => {
                let reason = format!(
                    "the directive {} cannot be followed",
                    quote(directive, machine.target)
                );
                return Judgement::Unproved(reason).into();
            }
        };
        let comparison = RowCheck::new(
            &caller,
            summary,
            self.registers_to_recover(&caller, summary),
        );
        let unread_table = limits.other_format.filter(|_| {
            caller.has_table_for_exceptions() && !self.shows_table_for_debuggers(function)
        });
        let mut judge = TableJudge::new(&caller, comparison, &table, limits);
        frame::visit(&caller, summary, &mut |point, state| {
            if let FramePoint::Before(site) = point {
                judge.instruction(site, state);
            }
        });
        let unwinding = judge.conclude();
        match unread_table {
            // `-g` alone must not make it seem that the table for exceptions was proved.
            Some(reason) if unwinding.judgement == Judgement::Sound => {
                Judgement::Unsupported(reason.to_owned()).into()
            }
            _ => unwinding,
        }
    }

    /// The table that the function's directives make, if they can all be read.
    pub fn unwind_table(&self, index: usize) -> Option<Table> {
        Table::new(
            &self.module.functions[index],
            Order::Layout,
            &self.callees.machine,
        )
        .ok()
    }

    pub fn dwarf_register(&self, number: u16) -> Option<PhysReg> {
        self.callees.machine.dwarf_register(number)
    }

    /// Some targets leave directives in the MIR that are never printed. A file of MIR is taken at its word.
    fn shows_table_for_debuggers(&self, function: &Function) -> bool {
        let options = &self.callees.machine.target.options;
        options.is_on("force-dwarf-frame-section")
            || function.instrs().any(|instr| {
                instr.annotation("debug-location").is_some()
                    || self.stage != Stage::Final && self.callees.machine.kind(instr) == Kind::Cfi
            })
    }

    /// The outcome for a function that has no table, or none that can be judged.
    fn unjudged(
        &self,
        caller: &Caller,
        summary: Option<&Summary>,
        limits: &TableLimits,
    ) -> Option<Judgement> {
        let (machine, function, ir) = (&self.callees.machine, caller.function, caller.ir);
        let options = &machine.target.options;
        let has = |kind| function.instrs().any(|instr| machine.kind(instr) == kind);
        let for_exceptions = caller.has_table_for_exceptions();
        let lacks_dwarf = (options.get("exception-model"))
            .is_some_and(|model| matches!(model, "sjlj" | "wineh" | "wasm"));
        let for_debuggers = self.shows_table_for_debuggers(function)
            || self.module.ir.has_debug_info && !lacks_dwarf && !machine.target.triple.is_windows();
        let has_frame = match summary {
            Some(_) => {
                self.has_prologue(function)
                    || has(Kind::Cfi)
                        && function
                            .instrs()
                            .all(|instr| machine.kind(instr) != Kind::CallFrame)
            }
            None => {
                is_outlined(function) && function.instrs().any(|instr| caller.can_unwind_at(instr))
            }
        };
        let has_own_directives = |instr: &Instr| {
            let states_rule = |operand: &Operand| {
                operand
                    .as_symbol()
                    .is_some_and(|text| text.name.contains(".cfi_"))
            };
            machine.kind(instr) == Kind::InlineAsm
                && instr.operands.first().is_some_and(states_rule)
        };
        let reason =
            if !has_frame || ir.attributes.has("naked") || !for_exceptions && !for_debuggers {
                return Some(Judgement::NoBearing);
            } else if machine.target.triple.is_windows() && !has(Kind::Cfi)
                || machine.target.triple.has("uefi") && (has(Kind::UnwindCode) || !has(Kind::Cfi))
            {
                "Windows unwind codes are not read"
            } else if let Some(reason) = limits.other_format.filter(|_| !for_debuggers) {
                reason
            } else if lacks_dwarf {
                "this exception model has no DWARF table"
            } else if function.instrs().any(has_own_directives) {
                "inline assembly adds directives of its own"
            } else {
                return summary?.obstacle.clone().map(Judgement::Unproved);
            };
        Some(Judgement::Unsupported(reason.to_owned()))
    }

    /// The link register, and what the function promises of the registers that an unwinder restores.
    fn registers_to_recover(&self, caller: &Caller, summary: Option<&Summary>) -> Vec<PhysReg> {
        let (machine, has) = (&self.callees.machine, |name| caller.ir.attributes.has(name));
        // Nothing can come back through such a function, so it saves nothing.
        if has("noreturn") && has("nounwind") && !has("uwtable") {
            return Vec::new();
        }
        // An outlined body changes registers on behalf of its caller, whose table answers for them.
        let Some(summary) = summary.filter(|_| !self.answers_only_to_masks(caller.function)) else {
            return vec![machine.link];
        };
        let mut units = self.promise(caller);
        units.intersect_with(&caller.convention(CallConv::C));
        units.difference_with(&machine.units_written(self.results(caller, summary).iter()));
        let shadow_stacks = machine
            .shadow_stacks
            .iter()
            .filter(|_| has("shadowcallstack"));
        units.union_with(&machine.units_of(shadow_stacks.copied().filter(|&reg| {
            caller
                .function
                .instrs()
                .any(|instr| instr.frame_setup && instr.defs().any(|def| def.reg == reg))
        })));
        [vec![machine.link], machine.registers(&units, &units)].concat()
    }
}

impl Caller<'_, '_> {
    fn has_table_for_exceptions(&self) -> bool {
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
