//! Does the unwind table say where the CFA, the return address and the preserved registers really are?
//!
//! `cfi` gives the table's row at each instruction, and `frame` the truth there. An exception needs
//! the two to agree at calls. A debugger or a profiler needs it everywhere, which `uwtable` asks for.

mod compare;
mod expression;

use crate::mir::ir::CallConv;
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::calls::{Caller, is_outlined};
use crate::verify::cfi::{Order, Table};
use crate::verify::effect::{Kind, TableLimits};
use crate::verify::fault::{Fault, Judgement, quote};
use crate::verify::frame::{self, Point, Site, State, Summary};
use crate::verify::program::{Program, Stage};
use compare::{Comparison, Mismatch};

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
        let (machine, function, summary) = (&self.machine, caller.function, self.summary(index));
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
                return Judgement::Unsupported(reason).into();
            }
        };
        let is_asynchronous = caller
            .ir
            .attributes
            .get("uwtable")
            .is_some_and(|kind| kind != "sync");
        let mut judge = Judge {
            comparison: Comparison::new(
                &caller,
                summary,
                self.registers_to_recover(&caller, summary),
            ),
            caller: &caller,
            instrs: function.instrs().collect(),
            table: &table,
            limits,
            looks_between_calls: is_asynchronous,
            at_calls: Findings::default(),
            between_calls: Findings::default(),
            notes: Vec::from_iter(limits.other_format),
        };
        frame::visit(&caller, summary, &mut |point, state| {
            if let Point::Before(site) = point {
                judge.instruction(site, state);
            }
        });
        judge.conclude()
    }

    /// The table that the function's directives make, if they can all be read.
    pub fn unwind_table(&self, index: usize) -> Option<Table> {
        Table::new(&self.module.functions[index], Order::Layout, &self.machine).ok()
    }

    pub fn dwarf_register(&self, number: u16) -> Option<PhysReg> {
        self.machine.dwarf_register(number)
    }

    /// The outcome for a function that has no table, or none that can be judged.
    fn unjudged(
        &self,
        caller: &Caller,
        summary: Option<&Summary>,
        limits: &TableLimits,
    ) -> Option<Judgement> {
        let (machine, function, ir) = (&self.machine, caller.function, caller.ir);
        let options = &machine.target.options;
        let has = |kind| function.instrs().any(|instr| machine.kind(instr) == kind);
        let for_exceptions = !ir.attributes.has("nounwind")
            || ir.attributes.has("uwtable")
            || ir.personality.is_some();
        // Some targets leave directives in the MIR that are never printed. A file of MIR is taken at its word.
        let for_debuggers = options.is_on("force-dwarf-frame-section")
            || function
                .instrs()
                .any(|instr| instr.annotation("debug-location").is_some())
            || self.stage != Stage::Final && has(Kind::Cfi);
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
            } else if machine.target.triple.is_windows() && !has(Kind::Cfi) {
                "Windows unwind codes are not read"
            } else if let Some(reason) = limits.other_format.filter(|_| !for_debuggers) {
                reason
            } else if options
                .get("exception-model")
                .is_some_and(|model| matches!(model, "sjlj" | "wineh" | "wasm"))
            {
                "this exception model has no DWARF table"
            } else if function.instrs().any(has_own_directives) {
                "inline assembly adds directives of its own"
            } else {
                summary?.obstacle.as_deref()?
            };
        Some(Judgement::Unsupported(reason.to_owned()))
    }

    /// The link register, and what the function promises of the registers that an unwinder restores.
    fn registers_to_recover(&self, caller: &Caller, summary: Option<&Summary>) -> Vec<PhysReg> {
        let (machine, has) = (&self.machine, |name| caller.ir.attributes.has(name));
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
    /// Whether an exception or a backtrace may pass through `instr`. The routines that a prologue
    /// calls have no mask and call nothing.
    fn can_unwind_at(&self, instr: &Instr) -> bool {
        let is_real = |instr: &Instr| {
            let desc = self.machine().tables.desc(instr.opcode);
            desc.is_call()
                && !instr.frame_setup
                && instr.masks().next().is_some()
                && self.machine().kind(instr) != Kind::LongJump
        };
        let is_tail = self.machine().tables.desc(instr.opcode).is_return();
        let calls_on =
            |instr: &Instr| self.machine().is_call(instr) && !self.machine().is_annotation(instr);
        !is_tail
            && self
                .outlined_body(instr)
                .map_or_else(|| is_real(instr), |body| body.iter().any(calls_on))
    }
}

#[derive(Default)]
struct Findings {
    faults: Vec<Fault>,
    obstacle: Option<String>,
}

struct Judge<'j, 'a> {
    caller: &'j Caller<'j, 'a>,
    comparison: Comparison<'j, 'a>,
    instrs: Vec<&'a Instr>,
    table: &'j Table,
    limits: TableLimits,
    looks_between_calls: bool,
    at_calls: Findings,
    between_calls: Findings,
    notes: Vec<&'static str>,
}

impl Judge<'_, '_> {
    fn instruction(&mut self, site: Site, state: &State) {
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
        let Mismatch { rule, reg, .. } = mismatch;
        let stretch = if state.in_epilogue { "epilogue" } else { "" };
        findings.faults.push(Fault {
            rule,
            registers: vec![reg],
            line: instr.line,
            cause: if is_call {
                machine
                    .bank(reg)
                    .filter(|_| reg != machine.link && !machine.is_stack(reg))
                    .unwrap_or_default()
            } else {
                stretch
            }
            .to_owned(),
            message: format!("at {place}, {text}"),
        });
    }

    /// The limit of the target under which a mismatch between calls falls.
    fn excuse(&self, mismatch: &Mismatch, site: Site, state: &State) -> Option<&'static str> {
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
            let ends_stretch = |instr: &&&Instr| {
                machine.is_call(instr) || machine.tables.desc(instr.opcode).is_terminator()
            };
            rest.take_while(|instr| !ends_stretch(instr))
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

    fn conclude(self) -> Unwinding {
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
