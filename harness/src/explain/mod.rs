//! Explains why a register is clobbered, preserved, saved or renamed in a function.
//!
//! The reasons are the model's, applied to the code that llc printed. The checks run as well, so
//! that a reader learns when llc did something else, or when what it did is wrong.

mod clobbers;
mod renames;
mod saves;
mod section;

use std::fmt;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Tables;

use crate::check::{Check, Halt, Job};
use crate::compare::shortened;
use crate::verdict::{CheckName, Outcome, Verdict, printable};
use section::Section;

#[derive(Debug, thiserror::Error)]
pub enum ExplainError {
    #[error("{arch} has no register `{name}`{hint}")]
    Register {
        arch: &'static str,
        name: String,
        hint: String,
    },
    #[error("llc compiles no function `{name}`{hint}")]
    Function { name: String, hint: String },
    #[error("{0}")]
    Halted(String),
}

pub struct Explanation {
    sections: Vec<Section>,
    findings: Vec<(CheckName, Outcome)>,
}

/// What is asked about.
#[derive(Clone, Copy)]
struct Question<'a> {
    job: &'a Job<'a>,
    function: &'a str,
    reg: PhysReg,
}

impl<'a> Question<'a> {
    fn tables(&self) -> &'a Tables {
        &self.job.target.tables
    }

    fn name(&self, reg: PhysReg) -> &'a str {
        self.tables().reg_name(reg)
    }
}

/// `None` where the pass has no bearing on the function.
type Topic = fn(Question) -> Result<Option<Section>, Halt>;

const TOPICS: [(&str, Topic); 3] = [
    ("For its callers under IPRA", clobbers::explain),
    ("In the prologue", saves::explain),
    ("With the anti-dependence breaker on", renames::explain),
];

pub fn explain<'a>(
    job: &'a Job<'a>,
    function: &'a str,
    register: &str,
) -> Result<Explanation, ExplainError> {
    let reg = find_register(job, register)?;
    let question = Question { job, function, reg };
    let mut sections = Vec::new();
    let (mut is_answered, mut first_halt) = (false, None);
    for (topic, explain) in TOPICS {
        let section = match explain(question) {
            Ok(None) => continue,
            Ok(Some(section)) => {
                is_answered = true;
                section
            }
            Err(halt) => {
                let reason = halt.0.message.unwrap_or_default();
                Section::unknown(first_halt.insert(reason).clone())
            }
        };
        sections.push(section.under(topic));
    }
    match (is_answered, first_halt) {
        (true, _) => Ok(Explanation {
            sections,
            findings: findings(question),
        }),
        (false, Some(reason)) => Err(ExplainError::Halted(reason)),
        (false, None) => Err(unknown_function(question)),
    }
}

fn find_register(job: &Job, spelling: &str) -> Result<PhysReg, ExplainError> {
    let tables = &job.target.tables;
    let name = spelling.trim_start_matches(['$', '%']).to_lowercase();
    let found = tables.reg(&name).filter(|&reg| reg != PhysReg::NONE);
    found.ok_or_else(|| {
        let names = tables.regs().map(|reg| tables.reg_name(reg));
        let similar = names.filter(|known| known.starts_with(&name));
        ExplainError::Register {
            arch: job.target.triple.arch.name(),
            hint: hint("MIR has", similar),
            name,
        }
    })
}

fn unknown_function(question: Question) -> ExplainError {
    let mir = question.job.final_mir();
    let functions = mir.iter().flat_map(|mir| &mir.module.functions);
    ExplainError::Function {
        name: question.function.to_owned(),
        hint: hint("there are", functions.map(|function| &*function.name)),
    }
}

fn hint<'a>(lead: &str, names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(str::to_owned).collect();
    match names.is_empty() {
        true => String::new(),
        false => format!("; {lead}: {}", shortened(&names)),
    }
}

/// What the checks hold against this register in this function.
fn findings(question: Question) -> Vec<(CheckName, Outcome)> {
    use CheckName::{Antidep, Callmask, Csr, Preserved, Regusage, Renames, Values};
    let tables = question.tables();
    let bears_on_it = |outcome: &Outcome| {
        let mut named = outcome.registers.iter().filter_map(|name| tables.reg(name));
        matches!(outcome.verdict, Verdict::Diverge | Verdict::Unsound)
            && outcome.function.as_deref() == Some(question.function)
            && (outcome.registers.is_empty() || named.any(|reg| tables.overlaps(reg, question.reg)))
    };
    let of_check = |check| {
        let outcomes = (Check::named(check).run)(question.job).unwrap_or_default();
        let outcomes = outcomes.into_iter().filter(bears_on_it);
        outcomes.map(move |outcome| (check, outcome))
    };
    [Regusage, Csr, Antidep, Renames, Preserved, Callmask, Values]
        .into_iter()
        .flat_map(of_check)
        .collect()
}

impl Explanation {
    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in &self.sections {
            write!(f, "\n{section}")?;
        }
        for (check, outcome) in &self.findings {
            let message = printable(outcome.message.as_deref().unwrap_or_default());
            writeln!(f, "\n{} ({check}): {message}", outcome.verdict)?;
        }
        Ok(())
    }
}
