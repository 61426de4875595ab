//! Does the unwind table say where the CFA, the return address and the preserved registers really are?
//!
//! `shipped` finds each table's row at each instruction, and `frame` the truth there. An exception needs
//! the two to agree at calls. A debugger or a profiler needs it everywhere, which `uwtable` asks for.
//! `pads` then follows an exception from each call to its handler.

mod compare;
mod expression;
mod invokes;
mod judge;
mod pads;
mod scope;
mod shipped;

use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::verify::calls::Caller;
use crate::verify::emitted::Whereabouts;
use crate::verify::fault::{Judgement, quote};
use crate::verify::frame::{self, FramePoint, Summary};
use crate::verify::program::Program;
use crate::verify::semantics::TableLimits;
use crate::verify::unwind::{Index, Order, Table};
use compare::RowCheck;
use judge::{Findings, Rows, TableJudge};
use shipped::Shipped;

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
    /// Judges the directives of the function at `index` in the module.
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
        let unread_table = limits.other_format.filter(|_| {
            caller.has_table_for_exceptions() && !self.shows_table_for_debuggers(function)
        });
        let rows = Rows {
            format: None,
            has_one_row: false,
            rows: table.into_rows(),
            stated: None,
        };
        let unwinding = self.hold((&caller, summary), &[rows], limits, Findings::default());
        match unread_table {
            // `-g` alone must not make it seem that the table for exceptions was proved.
            Some(reason) if unwinding.judgement == Judgement::Sound => {
                Judgement::Unsupported(reason.to_owned()).into()
            }
            _ => unwinding,
        }
    }

    /// Judges the tables that the object has for the function at `index`.
    pub fn unwind_object(
        &self,
        index: usize,
        entries: &Index,
        whereabouts: Option<&Whereabouts>,
    ) -> Unwinding {
        let (caller, summary) = (self.caller(index), self.summary(index));
        let machine = caller.machine();
        let limits = machine.abi.table_limits(&caller.signature());
        if !self.ships_table(&caller, &limits) {
            return self.unwind(index, Order::Layout);
        } else if !self.has_frame(&caller, summary) {
            return Judgement::NoBearing.into();
        }
        let is_wanted =
            caller.has_table_for_exceptions() || self.has_table_for_debuggers(caller.function);
        let Some(whereabouts) = whereabouts else {
            let reason =
                "its instructions are not found in the object, so its tables cannot be judged";
            return match is_wanted {
                true => Judgement::Unproved(reason.to_owned()).into(),
                false => Judgement::NoBearing.into(),
            };
        };
        let Shipped {
            tables,
            passages,
            mut findings,
        } = Shipped::new(&caller, entries, whereabouts);
        if tables.is_empty() && findings.is_empty() {
            return Judgement::NoBearing.into();
        } else if let Some(judgement) = caller.obstacle_to_tables(summary) {
            return judgement.into();
        }
        let handlers = pads::judge(
            &caller,
            (entries.image, whereabouts),
            &passages,
            &mut findings,
        );
        let limits = TableLimits {
            other_format: None,
            ..limits
        };
        let unwinding = self.hold((&caller, summary), &tables, limits, findings);
        match handlers {
            Err(reason) if unwinding.judgement == Judgement::Sound => {
                Judgement::Unsupported(reason.to_owned()).into()
            }
            _ => unwinding,
        }
    }

    fn hold<'a>(
        &self,
        (caller, summary): (&Caller<'_, 'a>, Option<&Summary<'a>>),
        tables: &[Rows],
        limits: TableLimits,
        findings: Findings,
    ) -> Unwinding {
        let comparison = RowCheck::new(caller, summary, self.registers_to_recover(caller, summary));
        let mut judge = TableJudge::new(caller, comparison, limits);
        frame::visit(caller, summary, &mut |point, state| {
            if let FramePoint::Before(site) = point {
                for table in tables {
                    judge.instruction(site, state, table);
                }
            }
        });
        judge.conclude(findings)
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
