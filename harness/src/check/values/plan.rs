//! Which two points of a compilation are compared, and which passes lie between them.

use std::rc::Rc;

use crate::check::snapshots::Snapshots;
use crate::check::{Halt, Job, Mir};
use crate::llc::{Flags, Pass, Pipeline, Request, Stage};

/// Passes of the span that only some flags, CPUs or functions bring into it.
const NOT_ALWAYS_LISTED: [&str; 10] = [
    "greedy",
    "regallocfast",
    "regallocbasic",
    "regallocpbqp",
    "livevars",
    "post-RA-sched",
    "postmisched",
    "machine-outliner",
    "machine-cp",
    "branch-relaxation",
];

pub struct Span {
    /// `None` for the MIR case itself.
    first: Option<Request>,
    pub last: Request,
    plan: Plan,
}

/// A pass of a span, and the runs that stop around it.
pub struct Step {
    pub pass: String,
    pub before: Option<Request>,
    pub after: Request,
}

pub enum Plan {
    /// The pipeline from after one pass, or from `phi-node-elimination`, up to the span's last pass.
    Pipeline {
        from: Option<usize>,
        to: Option<usize>,
    },
    /// The passes of `-run-pass`.
    Listed(Vec<String>),
}

impl Plan {
    /// `None` if the compilation runs no pass that the proof covers.
    pub fn of(job: &Job, snapshots: &Snapshots) -> Result<Option<Span>, Halt> {
        let whole = Span {
            first: Some(Stage::first(Pass::PHI_ELIMINATION.0).before()),
            last: Request::whole_pipeline(),
            plan: Self::Pipeline {
                from: None,
                to: None,
            },
        };
        if !job.is_mir() {
            return Ok(Some(whole));
        }
        let passes: Vec<String> = job
            .flags
            .run_passes()
            .filter(|&pass| pass != Pass::NONE.0)
            .map(|pass| job.llc.spell_pass(pass))
            .collect();
        if !passes.is_empty() {
            return Self::listed(job, passes);
        }
        if job.flags.has_start_point() {
            return Ok(Self::resumed(job.flags, &*snapshots.pipeline()?, whole));
        }
        Ok(None)
    }

    fn listed(job: &Job, passes: Vec<String>) -> Result<Option<Span>, Halt> {
        let optimizing = Flags::from_user(&["-O3"]).unwrap_or_default();
        let pipeline = job.llc.pipeline(
            &job.flags.overridden_by(&optimizing),
            &job.target.triple.text,
            job.limits,
        );
        let pipeline = pipeline.map_err(|failure| job.halt(&Request::assembly(), &failure))?;
        let covered =
            bounds(&pipeline).map_or(&[][..], |[first, last]| &pipeline.stages()[first..=last]);
        let is_covered = |pass: &String| {
            covered.iter().any(|stage| Pass::same(&stage.pass, pass))
                || Pass::is_among(pass, &NOT_ALWAYS_LISTED)
        };
        Ok(passes.iter().all(is_covered).then(|| Span {
            first: None,
            last: Request::own_stages(),
            plan: Self::Listed(passes),
        }))
    }

    /// The part of the span that a RUN line with `-start-*` and `-stop-*` runs.
    fn resumed(flags: &Flags, pipeline: &Pipeline, whole: Span) -> Option<Span> {
        let [first, last] = bounds(pipeline)?;
        // The place of the first pass that does not run, or that does.
        let boundary = |before, after| match (flags.value(before), flags.value(after)) {
            (Some(pass), _) => Some(pipeline.position(pass)),
            (_, Some(pass)) => Some(pipeline.position(pass).map(|place| place + 1)),
            _ => None,
        };
        let start = boundary("start-before", "start-after")??;
        let end = boundary("stop-before", "stop-after").unwrap_or(Some(usize::MAX))?;
        let (from, to) = (start.max(first), end.checked_sub(1)?.min(last));
        (from <= to).then(|| Span {
            first: whole.first.filter(|_| start < first),
            last: match to == last {
                true => whole.last,
                false => pipeline.stages()[to].after(),
            },
            plan: Self::Pipeline {
                from: Some(from),
                to: Some(to),
            },
        })
    }
}

/// The places of the span's first and last pass.
fn bounds(pipeline: &Pipeline) -> Option<[usize; 2]> {
    Some([
        pipeline.position(Pass::PHI_ELIMINATION.0)?,
        pipeline.stages().len() - 1,
    ])
}

impl Span {
    /// A case is taken as llc prints it, since llc numbers its stack objects anew.
    pub fn first(&self, job: &Job, snapshots: &Snapshots) -> Result<Rc<Mir>, Halt> {
        match &self.first {
            Some(request) => snapshots.take(request.clone()),
            None => job.mir(&Request::reprint()).or_else(|_| job.case_mir()),
        }
    }

    pub fn ends(&self, job: &Job, snapshots: &Snapshots) -> Result<(Rc<Mir>, Rc<Mir>), Halt> {
        Ok((
            self.first(job, snapshots)?,
            snapshots.take(self.last.clone())?,
        ))
    }

    pub fn steps(&self, snapshots: &Snapshots) -> Result<Vec<Step>, Halt> {
        Ok(match &self.plan {
            Plan::Listed(passes) => {
                let prefix =
                    |count| Request::assembly().flag("run-pass", Some(&passes[..count].join(",")));
                let step = |(count, pass): (usize, &String)| Step {
                    pass: pass.clone(),
                    before: None,
                    after: prefix(count),
                };
                (1..).zip(passes).map(step).collect()
            }
            Plan::Pipeline { from, to } => {
                let pipeline = snapshots.pipeline()?;
                let stages = bounds(&pipeline)
                    .map(|[first, last]| from.unwrap_or(first)..=to.unwrap_or(last));
                let stages = stages
                    .and_then(|range| pipeline.stages().get(range))
                    .unwrap_or_default();
                stages
                    .iter()
                    .map(|stage| Step {
                        pass: stage.pass.clone(),
                        before: Some(stage.before()),
                        after: stage.after(),
                    })
                    .collect()
            }
        })
    }
}
