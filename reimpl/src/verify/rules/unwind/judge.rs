//! Sorts a function's mismatches: at calls, between calls, and within a limit of the target.

use std::rc::Rc;

use super::Unwinding;
use super::compare::{RowCheck, WrongRule};
use crate::mir::Instr;
use crate::objects::Format;
use crate::verify::calls::Caller;
use crate::verify::fault::{Fault, Judgement, Rule, quote};
use crate::verify::frame::{FrameState, Site};
use crate::verify::semantics::{Kind, TableLimits};
use crate::verify::unwind::{Row, Table};

/// One of a function's tables.
pub struct Rows {
    /// `None` if it is not from the object.
    pub format: Option<Format>,
    pub has_one_row: bool,
    /// By site.
    pub rows: Vec<Option<Rc<Row>>>,
    /// The table that the MIR asks the assembler for.
    pub stated: Option<Table>,
}

#[derive(Default)]
pub struct Findings {
    faults: Vec<Fault>,
    pub obstacle: Option<String>,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        self.faults.is_empty() && self.obstacle.is_none()
    }

    /// Keeps the first fault under each rule.
    pub fn add(
        &mut self,
        caller: &Caller,
        instr: &Instr,
        (rule, cause): (Rule, &str),
        text: impl FnOnce() -> String,
    ) {
        if self.faults.iter().all(|it| it.rule != rule) {
            self.faults.push(Fault {
                rule,
                registers: Vec::new(),
                line: instr.line,
                cause: cause.to_owned(),
                message: format!("at {}, {}", quote(instr, caller.machine().target), text()),
            });
        }
    }
}

/// Why a mismatch counts, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    BetweenCalls,
    /// The MIR's own table is right there, so no limit of the target explains it.
    Departure,
    Call,
}

pub struct TableJudge<'j, 'a> {
    caller: &'j Caller<'j, 'a>,
    comparison: RowCheck<'j, 'a>,
    instrs: Vec<&'a Instr>,
    initial: Row,
    limits: TableLimits,
    looks_between_calls: bool,
    /// In a function without calls, the first instruction after the prologue.
    leaf_body: Option<usize>,
    /// By occasion.
    findings: [Findings; 3],
    notes: Vec<&'static str>,
}

impl<'j, 'a> TableJudge<'j, 'a> {
    pub fn new(
        caller: &'j Caller<'j, 'a>,
        comparison: RowCheck<'j, 'a>,
        limits: TableLimits,
    ) -> Self {
        let (machine, instrs) = (caller.machine(), Vec::from_iter(caller.function.instrs()));
        let is_leaf = !instrs.iter().any(|it| caller.is_unwound_at(it));
        let has_bytes = |&site: &usize| !machine.has_no_bytes(instrs[site]);
        let last = (0..instrs.len())
            .filter(has_bytes)
            .rfind(|&it| instrs[it].frame_setup);
        Self {
            caller,
            comparison,
            leaf_body: (last.map_or(0, |it| it + 1)..instrs.len())
                .find(has_bytes)
                .filter(|_| is_leaf),
            instrs,
            initial: Row::initial(machine),
            limits,
            looks_between_calls: (caller.ir.attributes.get("uwtable"))
                .is_some_and(|kind| kind != "sync"),
            findings: Default::default(),
            notes: Vec::from_iter(limits.other_format),
        }
    }

    pub fn instruction(&mut self, site: Site, state: &FrameState, table: &Rows) {
        let (machine, instr) = (self.caller.machine(), self.instrs[site as usize]);
        let is_call = self.caller.is_unwound_at(instr);
        let is_meant = !table.has_one_row || self.leaf_body == Some(site as usize);
        let is_of_interest = is_meant && (self.looks_between_calls || table.stated.is_some());
        let Some(row) = &table.rows[site as usize] else {
            return;
        };
        if !is_call && (!is_of_interest || machine.has_no_bytes(instr)) {
            return;
        }
        let Some(mismatch) = self.mismatch(row, instr, state, is_call) else {
            return;
        };
        let departs = (table.stated.as_ref())
            .is_some_and(|it| self.mismatch(it.row(site), instr, state, is_call).is_none());
        let occasion = match (is_call, departs) {
            (true, _) => Occasion::Call,
            // EHABI is not made from the directives, and is meant for calls alone.
            (_, true) if table.format == Some(Format::Exidx) => Occasion::BetweenCalls,
            (_, true) => Occasion::Departure,
            _ if !self.looks_between_calls => return,
            _ => match self.excuse(&mismatch, site, state) {
                None => Occasion::BetweenCalls,
                Some(limit) => {
                    self.looks_between_calls = self.limits.between_calls.is_none();
                    if !self.notes.contains(&limit) {
                        self.notes.push(limit);
                    }
                    return;
                }
            },
        };
        let findings = &mut self.findings[occasion as usize];
        // What is wrong further on mostly follows from the first fault.
        if !findings.faults.is_empty() {
            return;
        }
        let own_format = (table.format)
            .filter(|it| departs || !matches!(it, Format::EhFrame | Format::DebugFrame));
        let message = format!(
            "at {}, the {} {}",
            quote(instr, machine.target),
            own_format.map_or("table".to_owned(), |it| format!("entry of {}", it.name())),
            self.comparison.describe(&mismatch, row, state, is_call)
        );
        if !mismatch.is_proved {
            findings.obstacle.get_or_insert(message);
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
            cause: Vec::from_iter(own_format.map(Format::name).into_iter().chain(cause)).join(" "),
            message,
        });
    }

    fn mismatch(
        &self,
        row: &Row,
        instr: &Instr,
        state: &FrameState,
        is_call: bool,
    ) -> Option<WrongRule> {
        let is_announced = row.signs_with_pc && (instr.frame_setup || instr.frame_destroy);
        let first = self.comparison.first_mismatch(row, state, is_call);
        first.filter(|it| it.rule != Rule::SigningState || !is_announced)
    }

    /// The limit of the target under which a mismatch between calls falls.
    fn excuse(&self, mismatch: &WrongRule, site: Site, state: &FrameState) -> Option<&'static str> {
        let (machine, limits) = (self.caller.machine(), &self.limits);
        // Without directives for the epilogue, a block that has no frame inherits the rules of one that had.
        let is_frameless = || {
            self.comparison
                .first_mismatch(&self.initial, state, false)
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

    /// `others` are the findings that need no frame.
    pub fn conclude(self, others: Findings) -> Unwinding {
        let [between_calls, departures, mut grave] = self.findings;
        if grave.faults.is_empty() {
            grave.faults = departures.faults;
        }
        grave.faults.extend(others.faults);
        grave.obstacle = grave.obstacle.or(departures.obstacle).or(others.obstacle);
        let is_inexact = grave.is_empty();
        let Findings { faults, obstacle } = if is_inexact { between_calls } else { grave };
        Unwinding {
            is_inexact: is_inexact && !faults.is_empty(),
            judgement: Judgement::of(faults, obstacle),
            notes: self.notes,
        }
    }
}
