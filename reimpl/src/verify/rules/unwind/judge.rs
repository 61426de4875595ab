//! Sorts a function's mismatches: at calls, between calls, and within a limit of the target.

use super::Unwinding;
use super::compare::{RowCheck, WrongRule};
use crate::mir::Instr;
use crate::verify::calls::Caller;
use crate::verify::cfi::Table;
use crate::verify::fault::{Fault, Judgement, Rule, quote};
use crate::verify::frame::{FrameState, Site};
use crate::verify::semantics::{Kind, TableLimits};

#[derive(Default)]
struct Findings {
    faults: Vec<Fault>,
    obstacle: Option<String>,
}

pub struct TableJudge<'j, 'a> {
    caller: &'j Caller<'j, 'a>,
    comparison: RowCheck<'j, 'a>,
    instrs: Vec<&'a Instr>,
    table: &'j Table,
    limits: TableLimits,
    looks_between_calls: bool,
    at_calls: Findings,
    between_calls: Findings,
    notes: Vec<&'static str>,
}

impl<'j, 'a> TableJudge<'j, 'a> {
    pub fn new(
        caller: &'j Caller<'j, 'a>,
        comparison: RowCheck<'j, 'a>,
        table: &'j Table,
        limits: TableLimits,
    ) -> Self {
        Self {
            caller,
            comparison,
            instrs: caller.function.instrs().collect(),
            table,
            limits,
            looks_between_calls: caller
                .ir
                .attributes
                .get("uwtable")
                .is_some_and(|kind| kind != "sync"),
            at_calls: Findings::default(),
            between_calls: Findings::default(),
            notes: Vec::from_iter(limits.other_format),
        }
    }

    pub fn instruction(&mut self, site: Site, state: &FrameState) {
        let (machine, instr) = (self.caller.machine(), self.instrs[site as usize]);
        let is_call = machine.is_call(instr) && self.caller.can_unwind_at(instr);
        if !is_call && (!self.looks_between_calls || machine.has_no_bytes(instr)) {
            return;
        }
        let Some(mismatch) = self
            .comparison
            .first_mismatch(self.table.row(site), state, is_call)
        else {
            return;
        };
        let is_frame_code = instr.frame_setup || instr.frame_destroy;
        if mismatch.rule == Rule::SigningState
            && is_frame_code
            && self.table.row(site).signs_with_pc
        {
            return;
        }
        if let Some(limit) = (!is_call)
            .then(|| self.excuse(&mismatch, site, state))
            .flatten()
        {
            self.looks_between_calls = self.limits.between_calls.is_none();
            if !self.notes.contains(&limit) {
                self.notes.push(limit);
            }
            return;
        }
        let findings = if is_call {
            &mut self.at_calls
        } else {
            &mut self.between_calls
        };
        // What is wrong further on mostly follows from the first fault.
        if !findings.faults.is_empty() {
            return;
        }
        let place = quote(instr, machine.target);
        let text = self
            .comparison
            .describe(&mismatch, self.table.row(site), state, is_call);
        if !mismatch.is_proved {
            findings
                .obstacle
                .get_or_insert(format!("at {place}, {text}"));
            return;
        }
        self.looks_between_calls = false;
        let WrongRule { rule, reg, .. } = mismatch;
        let cause = match is_call {
            true => machine.bank(reg).filter(|_| rule == Rule::RegisterRule),
            false => state.in_epilogue.then_some("epilogue"),
        };
        findings.faults.push(Fault {
            rule,
            registers: vec![reg],
            line: instr.line,
            cause: cause.unwrap_or_default().to_owned(),
            message: format!("at {place}, {text}"),
        });
    }

    /// The limit of the target under which a mismatch between calls falls.
    fn excuse(&self, mismatch: &WrongRule, site: Site, state: &FrameState) -> Option<&'static str> {
        let (machine, limits) = (self.caller.machine(), &self.limits);
        // Without directives for the epilogue, a block that has no frame inherits the rules of one that had.
        let is_frameless = || {
            self.comparison
                .first_mismatch(self.table.initial(), state, false)
                .is_none()
        };
        let is_announced_early = || self.comparison.is_untouched(mismatch.reg, state);
        let awaits_directive = || {
            let rest = self.instrs[site as usize..].iter();
            rest.take_while(|instr| !machine.is_call(instr))
                .any(|instr| machine.kind(instr) == Kind::Cfi)
        };
        limits
            .between_calls
            .or(limits
                .epilogue
                .filter(|_| state.in_epilogue || is_frameless()))
            .or(limits
                .prologue
                .filter(|_| awaits_directive() || is_announced_early()))
    }

    pub fn conclude(self) -> Unwinding {
        let (at_calls, between_calls) = (self.at_calls, self.between_calls);
        let is_inexact = at_calls.faults.is_empty() && at_calls.obstacle.is_none();
        let Findings { faults, obstacle } = if is_inexact { between_calls } else { at_calls };
        Unwinding {
            is_inexact: is_inexact && !faults.is_empty(),
            judgement: Judgement::of(faults, obstacle),
            notes: self.notes,
        }
    }
}
