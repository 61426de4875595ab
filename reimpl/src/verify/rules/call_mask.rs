//! Does a call claim no more than the callee's final code and the linker keep?
//!
//! A call is judged against its own callee, whose calls are believed and judged in their turn. So
//! one wrong mask gives one finding, not one in every function above it.

use std::cell::LazyCell;

use crate::verify::calls::{CallFacts, Caller};
use crate::verify::fault::{Fault, Judgement, Rule, quote};
use crate::verify::frame::{Fate, Summary};
use crate::verify::liveness::live_after_calls;
use crate::verify::program::{Program, Stage};
use crate::verify::semantics::{Machine, UnitSet};

use crate::mir::ir::Type;
use crate::mir::{Instr, IrFunction, MaskOperand};
use crate::reg::PhysReg;

impl Program<'_> {
    /// Judges the calls of the function at `index` in the module.
    pub fn call_masks(&self, index: usize) -> Judgement {
        if self.summary(index).is_none() {
            return Judgement::NoBearing;
        }
        let (caller, machine) = (self.caller(index), &self.callees.machine);
        let live = LazyCell::new(|| live_after_calls(caller.function, machine));
        let (mut faults, mut obstacle) = (Vec::new(), None);
        let calls = caller
            .function
            .instrs()
            .filter(|instr| machine.tables.desc(instr.opcode).is_call());
        for (number, instr) in calls
            .enumerate()
            .filter(|(_, instr)| caller.outlined_body(instr).is_none())
        {
            let call = MaskedCall {
                program: self,
                caller: &caller,
                machine,
                instr,
                facts: caller.facts(instr),
            };
            faults.extend(call.malformed());
            faults.extend(call.exceeds_abi());
            faults.extend(call.exceeds_convention());
            let Some(callee) = caller.callee(instr) else {
                obstacle = obstacle.or_else(|| call.hides_its_callee());
                continue;
            };
            let body = call.trusted_body();
            for rule in [Rule::ReplaceableCallee, Rule::LinkerThunk] {
                faults.extend(call.relied_on(rule, callee, body.as_ref(), || &live[number]));
            }
            if let Some(body) = body {
                faults.extend(call.clobbered_by(callee, &body));
                obstacle = obstacle.or_else(|| call.obstacle(callee, &body));
            }
        }
        Judgement::of(faults, obstacle)
    }

    /// The function that a call names, and the part of the call's claim that its code answers for.
    pub(crate) fn claim_on_body(
        &self,
        caller: &Caller,
        call: &Instr,
        facts: &CallFacts,
    ) -> Option<(usize, UnitSet)> {
        let (machine, index, callee) = (
            &self.callees.machine,
            self.callees.body(call)?,
            caller.callee(call)?,
        );
        let (function, summary) = (&self.module.functions[index], self.summary(index)?);
        // A call in another convention than the callee's is undefined, as is a return from `noreturn`.
        let mismatched = caller
            .calls_to(callee)
            .iter()
            .any(|call| call.convention != callee.convention);
        if mismatched || callee.attributes.has("noreturn") || callee.attributes.has("naked") {
            return None;
        }
        let mut claimed = facts.claimed.clone();
        let is_narrowed = matches!(call.masks().next(), Some(MaskOperand::Custom(_)));
        // Single passes neither insert the saves that are still to come nor narrow the masks to match.
        if !self.has_prologue(function)
            || self.stage != Stage::Final && self.answers_only_to_masks(function) && !is_narrowed
        {
            claimed.difference_with(&caller.convention_of(callee));
        }
        if call.masks().next().is_none() && machine.tables.desc(call.opcode).is_return() {
            claimed.clear();
        }
        // A `returned` argument comes back in its register by a route that need not be a copy.
        if callee
            .params
            .first()
            .is_some_and(|param| param.attributes.has("returned"))
        {
            let results = summary
                .exits
                .iter()
                .flat_map(|exit| machine.reads(exit.instr));
            claimed.difference_with(&machine.units_written(results));
            // A return that authenticates does not list its result.
            if matches!(callee.result.ty, Type::Pointer | Type::Int(_)) {
                claimed.difference_with(&caller.returned_argument());
            }
        }
        let results = call
            .defs()
            .filter(|def| machine.isa.takes_whole_register(def.reg, machine.target));
        let around = results.flat_map(|def| machine.tables.super_regs(def.reg));
        claimed.difference_with(
            &machine.units_of(around.copied().filter(|&reg| !machine.is_tuple(reg))),
        );
        claimed.difference_with(&caller.reserved.by_user);
        // That is the mask's fault, whichever function is called.
        if let Some(MaskOperand::Named(mask)) = call.masks().next() {
            claimed.difference_with(&machine.beyond_psabi(*mask));
        }
        Some((index, claimed))
    }
}

struct MaskedCall<'c, 'a> {
    program: &'c Program<'a>,
    caller: &'c Caller<'c, 'a>,
    machine: &'c Machine<'a>,
    instr: &'a Instr,
    facts: CallFacts,
}

/// A callee's code, and the part of the call's claim that it answers for.
struct CalleeCode<'c, 'a> {
    summary: &'c Summary<'a>,
    claimed: UnitSet,
    /// What its convention binds it to.
    promise: UnitSet,
}

impl<'c, 'a> MaskedCall<'c, 'a> {
    fn fault(&self, rule: Rule, registers: Vec<PhysReg>, cause: String, message: String) -> Fault {
        Fault {
            rule,
            registers,
            line: self.instr.line,
            cause,
            message,
        }
    }

    fn claim(&self, regs: &[PhysReg]) -> String {
        let (call, names) = (
            quote(self.instr, self.machine.target),
            self.machine.names(regs),
        );
        match self.instr.masks().next() {
            Some(_) => format!("the mask of {call} preserves {names}"),
            None => format!("{call} has no mask and does not list {names} as clobbered"),
        }
    }

    fn malformed(&self) -> Option<Fault> {
        let Some(MaskOperand::Custom(mask)) = self.instr.masks().next() else {
            return None;
        };
        let tables = self.machine.tables;
        let clobbered_part = |reg| {
            tables
                .sub_regs(reg)
                .iter()
                .copied()
                .find(|&part| mask.clobbers(part) && !tables.is_artificial(part))
        };
        // A register that the call defines holds nothing from before, whatever the mask says.
        let is_claimed = |reg: &PhysReg| self.machine.lies_within(*reg, &self.facts.claimed);
        let broken = mask
            .preserved()
            .iter()
            .filter(is_claimed)
            .filter_map(|reg| Some((reg, clobbered_part(reg)?)));
        let (mut wholes, parts): (Vec<PhysReg>, Vec<PhysReg>) = broken.unzip();
        let (whole, part) = (*wholes.first()?, *parts.first()?);
        let all = wholes.clone();
        wholes.retain(|&reg| {
            !tables
                .super_regs(reg)
                .iter()
                .any(|wider| all.contains(wider))
        });
        let message = format!(
            "{} but clobbers {}, a part of {}, so a value left there does not survive the call",
            self.claim(&wholes),
            self.machine.name(part),
            self.machine.name(whole),
        );
        let computes_mask = |callee: &&IrFunction| {
            self.machine
                .abi
                .has_computed_mask(&self.caller.signature_of(callee))
        };
        let cause = match self.caller.callee(self.instr).filter(computes_mask) {
            Some(callee) => self.caller.convention_cause(callee),
            None => self.caller.cause_of_call(self.instr),
        };
        Some(self.fault(Rule::MalformedMask, wholes, cause, message))
    }

    fn exceeds_abi(&self) -> Option<Fault> {
        let (machine, Some(&MaskOperand::Named(mask))) = (self.machine, self.instr.masks().next())
        else {
            return None;
        };
        let mut excess = machine.beyond_psabi(mask);
        excess.difference_with(&self.caller.reserved.all);
        let regs = machine.registers(
            &excess,
            &machine.claimed_by_operand(&MaskOperand::Named(mask)),
        );
        let name = machine.tables.named_mask(mask).0;
        (!regs.is_empty()).then(|| {
            let message = format!(
                "the mask `{name}` preserves {}, which the psABI lets a callee overwrite, so a value left there does not survive {}",
                machine.names(&regs),
                quote(self.instr, machine.target),
            );
            self.fault(Rule::MaskExceedsAbi, regs, name.to_owned(), message)
        })
    }

    /// The mask may be a right one, of another convention than the call's.
    fn exceeds_convention(&self) -> Option<Fault> {
        let (machine, caller) = (self.machine, self.caller);
        let mut excess = &self.facts.claimed & &machine.allocatable;
        excess.difference_with(&caller.promised_to(self.instr)?);
        excess.difference_with(&caller.reserved.all);
        excess.difference_with(&machine.missing_banks(&caller.signature()));
        let cause = match self.instr.masks().next()? {
            MaskOperand::Named(mask) => {
                excess.difference_with(&machine.beyond_psabi(*mask));
                machine.tables.named_mask(*mask).0
            }
            MaskOperand::Custom(_) => "custom",
        };
        let regs = machine.registers(&excess, &self.facts.claimed);
        (!regs.is_empty()).then(|| {
            let message = format!(
                "{}, which the psABI lets the callee of a call of this convention and type overwrite",
                self.claim(&regs)
            );
            self.fault(Rule::MaskExceedsConvention, regs, cause.to_owned(), message)
        })
    }

    /// IPRA has narrowed the mask, so the call is direct, yet nothing near it says to what.
    fn hides_its_callee(&self) -> Option<String> {
        let is_narrowed = matches!(self.instr.masks().next(), Some(MaskOperand::Custom(_)));
        let is_hidden = self.machine.isa.splits_direct_calls()
            && self.caller.callees.symbol(self.instr).is_none();
        (is_narrowed && is_hidden).then(|| {
            let call = quote(self.instr, self.machine.target);
            format!("the callee of {call} is not named in its block")
        })
    }

    fn trusted_body(&self) -> Option<CalleeCode<'c, 'a>> {
        let program = self.program;
        let (index, claimed) = program.claim_on_body(self.caller, self.instr, &self.facts)?;
        Some(CalleeCode {
            summary: program.summary(index)?,
            claimed,
            promise: self.caller.convention_of(self.caller.callee(self.instr)?),
        })
    }

    fn clobbered_by(&self, callee: &IrFunction, body: &CalleeCode) -> Option<Fault> {
        let machine = self.machine;
        let mut lost = body.summary.lost();
        lost.intersect_with(&body.claimed);
        let mut regs = machine.registers(&lost, &body.claimed);
        // A status register says less to a reader than one that holds data.
        let is_status = |reg| machine.isa.is_status(reg, machine.tables);
        regs.sort_by_cached_key(|&reg| {
            (!machine.touches(reg, &machine.allocatable), is_status(reg))
        });
        let first = *regs.first()?;
        let loss = body.summary.loss_of(first, &lost, machine)?;
        let culprit = body.summary.instr(loss.fate.site()?);
        let message = format!(
            "{}, but in @{} {} overwrites {} and its entry value is not back at {}",
            self.claim(&regs),
            callee.name,
            quote(culprit, machine.target),
            machine.name(first),
            quote(body.summary.exits[loss.exit as usize].instr, machine.target),
        );
        let cause = match lost.is_subset(&body.promise) {
            // `preserved` tells these apart, in the callee.
            true => "broken-promise".to_owned(),
            false => self.cause_of_loss(body, culprit, first),
        };
        Some(self.fault(Rule::CalleeClobbers, regs, cause, message))
    }

    fn cause_of_loss(&self, body: &CalleeCode, culprit: &Instr, reg: PhysReg) -> String {
        let cause = self.caller.cause_of_call(self.instr);
        let is_outlined = |instr: &&Instr| self.caller.outlined_body(instr).is_some();
        let desc = self.machine.tables.desc(culprit.opcode);
        match self.machine.bank(reg) {
            _ if cause != "ipra" => cause,
            _ if body.summary.instrs.iter().any(is_outlined) => "ipra-outliner".to_owned(),
            _ if desc.is_call() && desc.is_return() => "ipra-tail-call".to_owned(),
            _ if desc.is_call() => "ipra-call".to_owned(),
            Some(bank) => format!("ipra-write/{bank}"),
            None => "ipra-write".to_owned(),
        }
    }

    fn obstacle(&self, callee: &IrFunction, body: &CalleeCode) -> Option<String> {
        let untracked = body
            .summary
            .units(|fate| matches!(fate, Fate::Untracked(_)));
        let reason = body
            .summary
            .obstacle
            .as_deref()
            .or((!untracked.is_disjoint(&body.claimed))
                .then_some("its restores cannot be followed"))?;
        Some(format!("in the callee @{}: {reason}", callee.name))
    }

    /// A claim that holds for the code at hand but not for what the linker may make of it, here
    /// or in a call that the callee makes. It does harm only if the caller keeps a value there.
    fn relied_on<'l>(
        &self,
        rule: Rule,
        callee: &IrFunction,
        body: Option<&CalleeCode>,
        live: impl FnOnce() -> &'l UnitSet,
    ) -> Option<Fault> {
        let machine = self.machine;
        let is_thunk = rule == Rule::LinkerThunk;
        let direct = if is_thunk {
            &self.facts.thunk_may_use
        } else {
            &self.facts.replacement_may_use
        };
        let mut exposed = body.map_or_else(
            || machine.no_units(),
            |body| {
                let mut below = body.summary.units(|fate| {
                    if is_thunk {
                        matches!(fate, Fate::Thunk(_))
                    } else {
                        matches!(fate, Fate::Replaced(_))
                    }
                });
                below.intersect_with(&body.claimed);
                below
            },
        );
        exposed.union_with(direct);
        if exposed.is_clear() {
            return None;
        }
        exposed.intersect_with(live());
        let regs = machine.registers(&exposed, &self.facts.claimed);
        let first = *regs.first()?;
        let (risky, place) = match body.filter(|_| !machine.touches(first, direct)) {
            None => (callee, String::new()),
            Some(body) => {
                let inner = body.summary.instr(
                    body.summary
                        .loss_of(first, &exposed, machine)?
                        .fate
                        .site()?,
                );
                (
                    self.caller.callee(inner).unwrap_or(callee),
                    format!(" which calls {}, and", quote(inner, machine.target)),
                )
            }
        };
        let (cause, risk) = match self.caller.replaceable(risky).filter(|_| !is_thunk) {
            Some(why) => (
                why,
                format!(
                    "@{} is {why}, so the body that runs may use any register that its convention allows",
                    risky.name
                ),
            ),
            None => (
                "section",
                format!(
                    "@{} is in another section, so the linker may reach it through a thunk that uses the register",
                    risky.name
                ),
            ),
        };
        let route = if place.is_empty() {
            String::new()
        } else {
            format!(" it goes to @{},{place}", callee.name)
        };
        let message = format!(
            "{} and the value is needed afterwards, but{route} {risk}",
            self.claim(&regs)
        );
        Some(self.fault(rule, regs, cause.to_owned(), message))
    }
}
