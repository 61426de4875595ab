//! The passes that an llc runs, and how to stop it at any of them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Failure, Flags, Input, Language, Llc, Pass, Request};
use crate::process::Limits;

/// llc lists these among its passes, and cannot stop at them.
const ANALYSES: &str = "aa basic-aa domtree loops edge-bundles livedebugvars liveintervals liveregmatrix livestacks livevars \
    machine-cycles machine-domfrontier machine-loops machine-opt-remark-emitter machine-trace-metrics machinedomtree \
    machinepostdomtree regalloc-evict regalloc-priority regallocscoringpass slotindexes spill-code-placement virtregmap \
    machine-uniformity machine-register-class-info";
const ANALYSIS_SUFFIXES: [&str; 4] = ["-analysis", "-block-freq", "-branch-prob", "-asm-printer"];

/// The pipelines that an llc and its clones have listed, by their flags.
pub(super) type Pipelines = Arc<Mutex<HashMap<Flags, Arc<Pipeline>>>>;

/// One run of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    /// Its argument name, as this llc spells it.
    pub pass: String,
    /// How many runs of the same pass come before it.
    instance: usize,
}

impl Stage {
    /// The first run of a pass.
    pub fn first(pass: &str) -> Self {
        Self {
            pass: pass.to_owned(),
            instance: 0,
        }
    }

    pub fn before(&self) -> Request {
        self.request("stop-before")
    }

    pub fn after(&self) -> Request {
        self.request("stop-after")
    }

    fn request(&self, flag: &str) -> Request {
        let point = match self.instance {
            0 => self.pass.clone(),
            instance => format!("{},{instance}", self.pass),
        };
        Request::assembly().flag(flag, Some(&point))
    }
}

/// The passes that can change code, in their order.
#[derive(Debug)]
pub struct Pipeline(Vec<Stage>);

/// Reads what `-debug-pass=Arguments` prints.
pub(super) fn names(listing: &str) -> impl Iterator<Item = &str> {
    let mut lines = listing.lines();
    let line = lines.find_map(|line| line.strip_prefix("Pass Arguments:"));
    (line.unwrap_or_default().split_whitespace()).map(|word| word.trim_start_matches('-'))
}

impl Pipeline {
    fn parse(text: &str) -> Self {
        let is_analysis = |name: &str| {
            ANALYSES
                .split_whitespace()
                .any(|known| Pass::same(known, name))
                || ANALYSIS_SUFFIXES
                    .iter()
                    .any(|suffix| name.ends_with(suffix))
        };
        let mut stages: Vec<Stage> = Vec::new();
        for name in names(text).filter(|name| !is_analysis(name)) {
            let instance = stages.iter().filter(|stage| stage.pass == name).count();
            stages.push(Stage {
                instance,
                ..Stage::first(name)
            });
        }
        Self(stages)
    }

    pub fn stages(&self) -> &[Stage] {
        &self.0
    }

    /// The place of a pass, spelled `NAME` or `NAME,INSTANCE` as in `-stop-after`.
    pub fn position(&self, point: &str) -> Option<usize> {
        let (pass, instance) = point.split_once(',').unwrap_or((point, "0"));
        let instance: usize = instance.parse().ok()?;
        self.0
            .iter()
            .position(|stage| Pass::same(&stage.pass, pass) && stage.instance == instance)
    }
}

impl Llc {
    /// The pipeline of a compilation with these flags, whichever stages they pick from it.
    pub fn pipeline(
        &self,
        flags: &Flags,
        triple: &str,
        limits: Limits,
    ) -> Result<Arc<Pipeline>, Failure> {
        let flags = Request::assembly().flags(&flags.clone().with_triple(triple), &self.dialect);
        let known = || {
            self.pipelines
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(pipeline) = known().get(&flags) {
            return Ok(Arc::clone(pipeline));
        }
        let pipeline = Arc::new(Pipeline::parse(&self.list_passes(&flags, limits)?));
        known().insert(flags, Arc::clone(&pipeline));
        Ok(pipeline)
    }

    /// What llc says of its passes when it compiles an empty module.
    pub(super) fn list_passes(&self, flags: &Flags, limits: Limits) -> Result<String, Failure> {
        let request = Request::own_stages().flag("debug-pass", Some("Arguments"));
        let command = self.command(flags, &request, Input::Text(Language::Ir, ""));
        let listing = self.run(command, flags, limits)?.stderr;
        self.spellings.note(names(&listing));
        Ok(listing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn analyses_are_left_out_and_repeats_are_numbered() {
        let pipeline = Pipeline::parse(
            "Pass Arguments:  -liveintervals -greedy -machine-cp -lazy-machine-block-freq -machine-cp\nPass Arguments:  -x\n",
        );
        let names: Vec<_> = pipeline.stages().iter().map(|stage| &stage.pass).collect();
        assert_eq!(names, ["greedy", "machine-cp", "machine-cp"]);
        assert_eq!(pipeline.position("machine-cp,1"), Some(2));
        assert_eq!(
            pipeline.stages()[2].after(),
            Request::assembly().flag("stop-after", Some("machine-cp,1"))
        );
    }
}
