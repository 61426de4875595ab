//! The passes that an llc runs, and how to stop it at any of them.

use std::sync::Arc;

use super::memo::Memo;
use super::{Failure, Flags, Input, Language, Llc, Pass, Request};
use crate::process::Limits;

/// llc lists these among its passes, and cannot stop at them. It is asked about any other name that
/// we do not know.
const ANALYSES: &str = "aa basic-aa domtree loops edge-bundles livedebugvars liveintervals liveregmatrix livestacks livevars \
    machine-cycles machine-domfrontier machine-loops machine-opt-remark-emitter machine-trace-metrics machinedomtree \
    machinepostdomtree regalloc-evict regalloc-priority regallocscoringpass slotindexes spill-code-placement virtregmap \
    machine-uniformity machine-register-class-info stack-frame-layout";
const ANALYSIS_SUFFIXES: [&str; 4] = ["-analysis", "-block-freq", "-branch-prob", "-asm-printer"];

/// What an llc and its clones have said of their pipelines.
#[derive(Clone, Debug, Default)]
pub(super) struct Pipelines {
    by_flags: Memo<Flags, Arc<Pipeline>>,
    is_analysis: Memo<String, bool>,
}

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

    /// Under IPRA, llc propagates no mask if it stops before the collector. So whatever went wrong
    /// with those masks, in any pass, first shows after the collector.
    pub fn can_be_told_apart(&self) -> bool {
        !Pass::same(&self.pass, Pass::REG_USAGE_COLLECTOR.0)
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
    /// `is_analysis` is asked about each unknown name from register allocation on.
    fn parse(text: &str, is_analysis: impl Fn(&str) -> bool) -> Self {
        let is_known_analysis = |name: &str| {
            ANALYSES
                .split_whitespace()
                .any(|known| Pass::same(known, name))
                || ANALYSIS_SUFFIXES
                    .iter()
                    .any(|suffix| name.ends_with(suffix))
        };
        let mut stages: Vec<Stage> = Vec::new();
        let mut is_late = false;
        for name in names(text).filter(|name| !is_known_analysis(name)) {
            is_late = is_late || Pass::same(name, Pass::PHI_ELIMINATION.0);
            if is_late && !Pass::can_be_blamed(name) && is_analysis(name) {
                continue;
            }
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
        if let Some(pipeline) = self.pipelines.by_flags.get(&flags) {
            return Ok(pipeline);
        }
        let listing = self.list_passes(&flags, limits)?;
        let pipeline = Pipeline::parse(&listing, |name| self.is_analysis(name, &flags, limits));
        Ok(self.pipelines.by_flags.keep(flags, Arc::new(pipeline)))
    }

    /// Told to stop before an analysis, llc silently runs it and every pass after it.
    fn is_analysis(&self, name: &str, flags: &Flags, limits: Limits) -> bool {
        let known = &self.pipelines.is_analysis;
        known.get(name).unwrap_or_else(|| {
            let stopped = flags.clone().with("stop-before", Some(name));
            let listing = self.list_passes(&stopped, limits).unwrap_or_default();
            known.keep(name.to_owned(), names(&listing).any(|run| run == name))
        })
    }

    /// What llc says of its passes when it compiles an empty module.
    pub(super) fn list_passes(&self, flags: &Flags, limits: Limits) -> Result<String, Failure> {
        let request = Request::own_stages().flag("debug-pass", Some("Arguments"));
        let command = self.command(flags, &request, Input::Text(Language::Ir, ""));
        let listing = self.ask(&command, flags, limits)?.stderr;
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
            "Pass Arguments:  -liveintervals -phi-node-elimination -new-info -new-pass -machine-cp -lazy-machine-block-freq -machine-cp\nPass Arguments:  -x\n",
            |name| name == "new-info",
        );
        let names: Vec<_> = pipeline.stages().iter().map(|stage| &stage.pass).collect();
        assert_eq!(
            names,
            [
                "phi-node-elimination",
                "new-pass",
                "machine-cp",
                "machine-cp"
            ]
        );
        assert_eq!(pipeline.position("machine-cp,1"), Some(3));
        assert_eq!(
            pipeline.stages()[3].after(),
            Request::assembly().flag("stop-after", Some("machine-cp,1"))
        );
    }
}
