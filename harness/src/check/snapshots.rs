//! Takes snapshots: the MIR of a compilation before or after any of its passes.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use regdiff_reimpl::mir::{Function, Instr};

use super::{Halt, Job, Mir};
use crate::input::case::documents;
use crate::llc::{Language, Pipeline, Request};

/// A smaller file is compiled whole.
const LARGE_FILE: usize = 100_000;

/// Takes snapshots of the case, or of a copy in which only some functions have their bodies.
pub(crate) struct Snapshots<'j> {
    job: &'j Job<'j>,
    excerpt: Option<Arc<str>>,
}

impl<'j> Snapshots<'j> {
    pub fn of_case(job: &'j Job<'j>) -> Self {
        Self { job, excerpt: None }
    }

    /// Runs on a large file are slow, so the bodies of its other functions are left out. That is done
    /// only if these functions then come out of `reference` as they do in `whole`.
    pub fn of_functions(
        job: &'j Job<'j>,
        names: &HashSet<&str>,
        reference: &Request,
        whole: &Mir,
    ) -> Self {
        let is_worth_it = job.case.language == Language::Ir
            && job.case.text.len() > LARGE_FILE
            && 2 * names.len() < whole.module.functions.len();
        let excerpt = is_worth_it
            .then(|| documents::with_bodies_of(&job.case.text, names))
            .flatten();
        let snapshots = Self {
            job,
            excerpt: excerpt.map(Arc::from),
        };
        let is_faithful = snapshots.excerpt.is_some()
            && snapshots.take(reference.clone()).is_ok_and(|part| {
                names.iter().all(|name| {
                    let functions = part.module.function(name).zip(whole.module.function(name));
                    functions.is_some_and(|(one, other)| has_same_code(one, other))
                })
            });
        if is_faithful {
            snapshots
        } else {
            Self::of_case(job)
        }
    }

    pub fn pipeline(&self) -> Result<Arc<Pipeline>, Halt> {
        let job = self.job;
        let pipeline = job
            .llc
            .pipeline(job.flags, &job.target.triple.text, job.limits);
        pipeline.map_err(|failure| job.halt(&Request::assembly(), &failure))
    }

    /// MIR whose RUN line starts in the middle of the pipeline starts there in each run.
    pub fn take(&self, mut request: Request) -> Result<Rc<Mir>, Halt> {
        for flag in ["start-before", "start-after"] {
            if let Some(pass) = self.job.flags.value(flag).filter(|_| self.job.is_mir()) {
                request = request.flag(flag, Some(pass));
            }
        }
        match &self.excerpt {
            Some(text) => self.job.mir(&request.on_ir(Arc::clone(text))),
            None => self.job.mir(&request),
        }
    }
}

/// Metadata is numbered by what else is in the file, so it is not compared.
fn has_same_code(one: &Function, other: &Function) -> bool {
    let is_same = |(one, other): (&Instr, &Instr)| {
        let immediates = |instr: &Instr| {
            (0..instr.operands.len())
                .map(|index| instr.imm(index))
                .collect::<Vec<_>>()
        };
        one.opcode == other.opcode
            && one.regs().eq(other.regs())
            && immediates(one) == immediates(other)
    };
    one.instrs().count() == other.instrs().count() && one.instrs().zip(other.instrs()).all(is_same)
}
