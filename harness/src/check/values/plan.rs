//! Which two points of a compilation are compared, and which passes lie between them.

use std::rc::Rc;

use regdiff_reimpl::verify::Comparison;

use crate::check::snapshots::Snapshots;
use crate::check::{Halt, Job, Mir};
use crate::llc::{Flags, Pass, Pipeline, Request, Stage};

pub const LAST_PASS: &str = "postrapseudos";
/// Allocators, and passes of the span that only some flags bring into it.
const NOT_ALWAYS_LISTED: [&str; 5] = [
    "greedy",
    "regallocfast",
    "regallocbasic",
    "regallocpbqp",
    "livevars",
];

pub struct Span {
    /// `None` for the MIR case itself.
    first: Option<Request>,
    pub last: Request,
    plan: Plan,
    /// The proof knows all passes in between, so a failure is a fault of one of them.
    pub is_covered: bool,
    /// What to say first of a function that is not proved.
    pub caveat: &'static str,
    /// The compilation goes on to the passes after `postrapseudos`.
    pub goes_on: bool,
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
            last: Stage::first(LAST_PASS).after(),
            plan: Self::Pipeline {
                from: None,
                to: None,
            },
            is_covered: true,
            caveat: "",
            goes_on: !job.is_mir(),
        };
        if !job.is_mir() {
            // A run that stops early turns IPRA off, and would be another compilation.
            return Ok(Some(match job.target.options.ipra() {
                false => whole,
                true => Span {
                    last: Request::whole_pipeline(),
                    is_covered: false,
                    caveat: "under IPRA only the final code can be seen, after passes that the proof does not cover: ",
                    goes_on: false,
                    ..whole
                },
            }));
        }
        let passes: Vec<String> = job
            .flags
            .run_passes()
            .filter(|&pass| pass != Pass::NONE.0)
            .map(|pass| job.llc.spell_pass(pass))
            .collect();
        if !passes.is_empty() {
            return Self::listed(job, passes, whole);
        }
        if job.flags.has_start_point() {
            return Ok(Self::resumed(job.flags, &*snapshots.pipeline()?, whole));
        }
        Ok(None)
    }

    fn listed(job: &Job, passes: Vec<String>, whole: Span) -> Result<Option<Span>, Halt> {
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
                || Pass::is_among(pass, Comparison::other_passes(job.target))
        };
        Ok(passes.iter().all(is_covered).then(|| Span {
            first: None,
            last: Request::own_stages(),
            plan: Self::Listed(passes),
            ..whole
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
            first: whole.first.clone().filter(|_| start < first),
            last: pipeline.stages()[to].after(),
            plan: Self::Pipeline {
                from: Some(from),
                to: Some(to),
            },
            ..whole
        })
    }
}

/// The places of the span's first and last pass.
pub fn bounds(pipeline: &Pipeline) -> Option<[usize; 2]> {
    Some([
        pipeline.position(Pass::PHI_ELIMINATION.0)?,
        pipeline.position(LAST_PASS)?,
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
