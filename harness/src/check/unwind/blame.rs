//! Finds the pass after which a function's unwind table and its code first disagree.

use std::collections::{HashMap, HashSet};

use regdiff_reimpl::verify::{Judgement, Order, Program, Stage, Unwinding};

use super::LAYOUT_PASSES;
use crate::check::bisection::onsets;
use crate::check::snapshots::Snapshots;
use crate::check::{Job, Mir};
use crate::llc::{Pass, Pipeline, Request};

/// A function whose final table is wrong.
#[derive(Clone, Copy)]
pub struct Suspect<'s> {
    name: &'s str,
    is_inexact: bool,
    /// Directives are fitted to the layout only at the end. So a fault that also shows along the
    /// control flow is looked for there, where no earlier snapshot is wrong by design.
    order: Order,
}

impl<'s> Suspect<'s> {
    pub fn new(name: &'s str, in_layout: &Unwinding, in_flow: &Unwinding) -> Self {
        let mut suspect = Self {
            name,
            is_inexact: in_layout.is_inexact,
            order: Order::Layout,
        };
        if suspect.shows_in(in_flow) {
            suspect.order = Order::Flow;
        }
        suspect
    }

    fn shows_in(&self, unwinding: &Unwinding) -> bool {
        matches!(unwinding.judgement, Judgement::Faults(_))
            && (self.is_inexact || !unwinding.is_inexact)
    }
}

/// The pass for each suspect, but for those of which a snapshot could not be taken.
pub fn passes<'s>(job: &Job, last: &Mir, suspects: Vec<Suspect<'s>>) -> HashMap<&'s str, String> {
    let names: HashSet<&str> = suspects.iter().map(|suspect| suspect.name).collect();
    let snapshots = Snapshots::of_functions(job, &names, &Request::whole_pipeline(), last);
    let Ok(pipeline) = snapshots.pipeline() else {
        return HashMap::new();
    };
    let mut search = Search {
        job,
        snapshots,
        pipeline: &pipeline,
        found: HashMap::new(),
    };
    search.run(suspects);
    search.found
}

struct Search<'j, 's> {
    job: &'j Job<'j>,
    snapshots: Snapshots<'j>,
    pipeline: &'j Pipeline,
    found: HashMap<&'s str, String>,
}

impl<'s> Search<'_, 's> {
    /// Most tables are wrong from the start, which one run shows.
    fn run(&mut self, suspects: Vec<Suspect<'s>>) -> Option<()> {
        let stages = self.pipeline.stages();
        let (first, last) = (
            self.pipeline.position(Pass::PROLOG_EPILOG.0)?,
            stages.len() - 1,
        );
        let (mut wrong, right) = self.divide(first, suspects)?;
        self.between(first, last, right);
        let is_of_layout = |stage: &crate::llc::Stage| Pass::is_among(&stage.pass, &LAYOUT_PASSES);
        if let Some(fitting) = stages.iter().rposition(is_of_layout) {
            // What is wrong only in the order of the layout is for that pass to mend.
            let (unfitted, others): (Vec<_>, _) = wrong
                .into_iter()
                .partition(|suspect| suspect.order == Order::Layout);
            wrong = others;
            let (unmended, mended) = self.divide(fitting, unfitted)?;
            self.blame(fitting, unmended);
            self.between(fitting, last, mended);
        }
        self.blame(first, wrong);
        Some(())
    }

    /// The suspects' tables are right after the one stage, and wrong after the other.
    fn between(&mut self, right_after: usize, wrong_after: usize, suspects: Vec<Suspect<'s>>) {
        let shows = |stage, suspects: &[Suspect]| match self.are_wrong(stage, suspects) {
            Some(answers) => answers.into_iter().map(Some).collect(),
            None => vec![None; suspects.len()],
        };
        for (suspect, onset) in onsets(right_after + 1..wrong_after, suspects, shows) {
            // llc cannot stop after every pass that it lists, so a neighbour may have to do.
            if onset.untold <= 1 {
                self.blame(onset.point, vec![suspect]);
            }
        }
    }

    /// Those whose table is wrong after a stage, and the others.
    fn divide(
        &self,
        stage: usize,
        suspects: Vec<Suspect<'s>>,
    ) -> Option<(Vec<Suspect<'s>>, Vec<Suspect<'s>>)> {
        let mut answers = self.are_wrong(stage, &suspects)?.into_iter();
        Some(
            suspects
                .into_iter()
                .partition(|_| answers.next() == Some(true)),
        )
    }

    fn are_wrong(&self, stage: usize, suspects: &[Suspect]) -> Option<Vec<bool>> {
        if suspects.is_empty() {
            return Some(Vec::new());
        }
        let mir = self
            .snapshots
            .take(self.pipeline.stages()[stage].after())
            .ok()?;
        let program = Program::new(&mir.module, self.job.target, Stage::Final);
        let functions = mir.module.functions.iter().enumerate();
        let indices: HashMap<&str, usize> = functions
            .map(|(index, function)| (function.name.as_str(), index))
            .collect();
        let is_wrong = |suspect: &Suspect| {
            let index = indices.get(suspect.name);
            index.is_some_and(|&index| suspect.shows_in(&program.unwind(index, suspect.order)))
        };
        Some(suspects.iter().map(is_wrong).collect())
    }

    fn blame(&mut self, stage: usize, suspects: Vec<Suspect<'s>>) {
        let pass = &self.pipeline.stages()[stage].pass;
        self.found
            .extend(suspects.iter().map(|suspect| (suspect.name, pass.clone())));
    }
}
