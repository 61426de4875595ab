//! The check `exec`: do the registers that a function must preserve survive a real call?
//!
//! A stub fills the registers with canaries, calls each function with three sets of made-up
//! arguments, and reports what came back changed. A function that only ever crashes or hangs on
//! such arguments is not judged, unless its return address is gone from registers and memory.

mod driver;
pub(crate) mod platform;
mod program;
pub(crate) mod replay;
pub(crate) mod trace;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::text::print_reg;
use regdiff_reimpl::verify::{self, Claim, Rule};

use super::{Check, Halt, Job, final_code};
use crate::compare::names;
use crate::llc::{Pass, Request};
use crate::verdict::{Outcome, Verdict};
use platform::{Cell, Platform};
use program::{Probe, Program, Run, is_quotable};

pub(super) const CHECK: Check = Check {
    run,
    counters: &["executed_calls"],
};

const SIGPROF: usize = 27;

/// The programs that run code of other architectures.
pub fn emulators() -> impl Iterator<Item = String> {
    Platform::all().map(Platform::emulator)
}

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let (mir, target) = (job.final_mir()?, job.target);
    let module = &mir.module;
    let claims = verify::Program::new(module, target, final_code::stage(job)).claims();
    let probes = claims
        .iter()
        .enumerate()
        .flat_map(|(function, claims)| claims.iter().map(move |claim| Probe { function, claim }));
    let (probes, unnamed): (Vec<_>, Vec<_>) =
        probes.partition(|probe| is_quotable(&module.functions[probe.function].name));
    let mut outcomes: Vec<_> = unnamed
        .iter()
        .map(|probe| {
            Outcome::unsupported(
                &module.functions[probe.function].name,
                "the stub cannot spell its name",
            )
        })
        .collect();
    if probes.is_empty() {
        return Ok(outcomes);
    }
    let no_stub = || {
        let names: Vec<_> = Platform::all().map(|platform| platform.name).collect();
        Halt::unsupported(
            "target",
            format!("there are stubs only for ELF on {}", names.join(", ")),
        )
    };
    let platform = Platform::of(target).ok_or_else(no_stub)?;
    let request = match job.is_mir() {
        true => Request::assembly()
            .start_after(Pass::PROLOG_EPILOG)
            .on_mir(mir.text_for_llc()),
        false => Request::assembly(),
    };
    let cells = platform.cells(target);
    let program = Program {
        module,
        target,
        platform,
        cells: &cells,
        probes: &probes,
    };
    let runs = program.run(&job.run(&request)?.stdout, job.limits)?;

    let results: Vec<_> = probes.iter().zip(&runs).collect();
    for group in results.chunk_by(|a, b| a.0.function == b.0.function) {
        let function = &module.functions[group[0].0.function];
        let judged = group
            .iter()
            .map(|(probe, runs)| judge(probe.claim, runs, &function.name, &cells, job));
        let mut judged: Vec<Outcome> = judged.collect();
        judged.sort_by_key(|outcome| {
            (
                outcome.verdict != Verdict::Unsound,
                outcome.verdict.is_pass(),
            )
        });
        let outcome = judged.swap_remove(0).count(
            "executed_calls",
            group.iter().map(|(_, runs)| runs.len()).sum(),
        );
        outcomes.push(match outcome.verdict {
            Verdict::Unsound => mir.locate(outcome, function, None),
            _ => outcome,
        });
    }
    Ok(outcomes)
}

fn judge(claim: &Claim, runs: &[Run], function: &str, cells: &[Cell], job: &Job) -> Outcome {
    let ended: Vec<&Run> = runs
        .iter()
        .filter(|run| !matches!(run, Run::Stopped(_)))
        .collect();
    let mut faults: Vec<Outcome> = ended
        .iter()
        .filter_map(|run| fault(claim, run, cells, job))
        .collect();
    match (faults.len(), runs.first()) {
        (0, _) if !ended.is_empty() => Outcome::sound(function),
        (0, Some(Run::Stopped(signal))) => Outcome::unsupported(
            function,
            format!(
                "with made-up arguments it never returned: it {}",
                ending(*signal)
            ),
        ),
        (0, _) => Outcome::unsupported(function, "the stub gave no result for it"),
        (count, _) if claim.has_locals && count < runs.len() => Outcome::unsupported(
            function,
            "it loses a register on some made-up arguments, which may make it overrun a local",
        ),
        _ => faults.swap_remove(0),
    }
}

fn ending(signal: usize) -> String {
    match signal {
        SIGPROF => "ran out of time".to_owned(),
        _ => format!("stopped on signal {signal}"),
    }
}

fn fault(claim: &Claim, run: &Run, cells: &[Cell], job: &Job) -> Option<Outcome> {
    let tables = &job.target.tables;
    let unsound = |rule: Rule, regs: Vec<PhysReg>, message: &str| {
        let shown: Vec<String> = regs
            .iter()
            .take(4)
            .map(|&reg| print_reg(reg, job.target))
            .collect();
        let outcome = Outcome::new(
            Verdict::Unsound,
            rule.name(),
            message.replace("REGISTERS", &shown.join(", ")),
        );
        (!regs.is_empty()).then(|| outcome.registers(names(regs, tables)).cause(&claim.source))
    };
    let changed = match run {
        Run::Returned(changed) => changed,
        Run::Stranded(signal) | Run::Stopped(signal) => {
            let message = format!(
                "a real call {}, with the return address gone from REGISTERS and from everywhere else",
                ending(*signal)
            );
            return unsound(Rule::ReturnAddress, vec![claim.link], &message);
        }
    };
    let has_changed = |cell: &&Cell| changed.iter().any(|byte| cell.bytes.contains(byte));
    let mut lost: Vec<PhysReg> = cells
        .iter()
        .filter(|cell| claim.kept.contains(cell.reg))
        .filter(has_changed)
        .map(|cell| cell.reg)
        .collect();
    let all = lost.clone();
    lost.retain(|&reg| {
        !tables
            .super_regs(reg)
            .iter()
            .any(|wider| all.contains(wider))
    });
    let is_stale = |&reg: &PhysReg| {
        let mut around = cells
            .iter()
            .filter(|cell| tables.overlaps(cell.reg, reg))
            .peekable();
        around.peek().is_some() && !around.any(|cell| has_changed(&cell))
    };
    let stale = claim
        .saved_results
        .iter()
        .copied()
        .filter(is_stale)
        .collect();
    let rule = if claim.is_promise {
        Rule::CalleeSaved
    } else {
        Rule::CalleeClobbers
    };
    let claimant = if claim.is_promise {
        "its convention promises"
    } else {
        "its callers expect it"
    };
    unsound(rule, lost, &format!("a real call changed REGISTERS, which {claimant} to preserve"))
        .or_else(|| unsound(Rule::ResultOverwritten, stale, "a real call came back with the caller's own value in REGISTERS, in place of the result"))
}
