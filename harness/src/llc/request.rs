//! A request: what a check wants from llc, such as the MIR before a pass. It is translated into the
//! flags of the llc at hand.

use std::sync::Arc;

use regdiff_reimpl::dialect::Dialect;

use super::allowed::STAGES;
use super::{Flags, Input, Language, Pass};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Goal {
    StopBefore(Pass),
    StopAfter(Pass),
    Run(Vec<Pass>),
    OwnStages,
    Assembly,
}

/// One llc run. It compiles the case with the case's flags, unless told otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    goal: Goal,
    extra: Flags,
    text: Option<(Language, Arc<str>)>,
}

impl Request {
    fn new(goal: Goal) -> Self {
        Self {
            goal,
            extra: Flags::default(),
            text: None,
        }
    }

    pub fn stop_before(pass: Pass) -> Self {
        Self::new(Goal::StopBefore(pass))
    }

    /// Stopping after the collector works on every version, also where it has no name.
    pub fn stop_after(pass: Pass) -> Self {
        Self::new(Goal::StopAfter(pass))
    }

    /// The MIR after every pass of the pipeline.
    pub fn whole_pipeline() -> Self {
        Self::stop_after(Pass::NEVER_RUN)
    }

    /// MIR whose embedded IR is the input as llc read it, which turns bitcode into text.
    pub fn disassembly() -> Self {
        Self::stop_before(Pass::FIRST)
    }

    /// Runs just these passes. The input must be MIR.
    pub fn run_passes(passes: &[Pass]) -> Self {
        Self::new(Goal::Run(passes.to_vec()))
    }

    pub fn run_pass(pass: Pass) -> Self {
        Self::run_passes(&[pass])
    }

    /// Reads, verifies and prints MIR.
    pub fn reprint() -> Self {
        Self::run_pass(Pass::NONE)
    }

    /// Keeps the case's own `-run-pass`, `-start-*` and `-stop-*`, which every other request drops.
    pub fn own_stages() -> Self {
        Self::new(Goal::OwnStages)
    }

    pub fn assembly() -> Self {
        Self::new(Goal::Assembly)
    }

    /// An object file, written with these flags for the assembler.
    pub fn object(assembler: &Flags) -> Self {
        Self {
            extra: assembler.clone().with("filetype", Some("obj")),
            ..Self::assembly()
        }
    }

    /// Gives llc this MIR in place of the case.
    pub fn on_mir(self, text: impl Into<Arc<str>>) -> Self {
        Self {
            text: Some((Language::Mir, text.into())),
            ..self
        }
    }

    /// Gives llc this IR in place of the case.
    pub fn on_ir(self, text: impl Into<Arc<str>>) -> Self {
        Self {
            text: Some((Language::Ir, text.into())),
            ..self
        }
    }

    pub fn start_after(self, pass: Pass) -> Self {
        self.flag("start-after", Some(pass.0))
    }

    pub fn ipra(self) -> Self {
        self.flag("enable-ipra", None)
    }

    /// Turns IPRA on and prints each function's clobbered registers to standard error.
    pub fn print_reg_usage(self) -> Self {
        self.ipra().flag("print-regusage", None)
    }

    /// Runs the post-allocation scheduler, with the critical anti-dependence breaker, whatever the CPU.
    pub fn critical_breaker(self) -> Self {
        self.flag("post-RA-scheduler", None)
            .flag("break-anti-dependencies", Some("critical"))
    }

    /// Leaves out the fields of MIR that have their default value.
    pub fn terse(self) -> Self {
        self.flag("simplify-mir", None)
    }

    /// Any other flag, named without its dash. It wins over the case's.
    pub fn flag(self, name: &str, value: Option<&str>) -> Self {
        Self {
            extra: self.extra.with(name, value),
            ..self
        }
    }

    /// The input that replaces the case, if any.
    pub fn input(&self) -> Option<Input<'_>> {
        let (language, text) = self.text.as_ref()?;
        Some(Input::Text(*language, text))
    }

    /// All flags of the run, given the case's.
    pub fn flags(&self, own: &Flags, dialect: &Dialect) -> Flags {
        let compilation = || own.clone().without(STAGES).overridden_by(&self.extra);
        match &self.goal {
            Goal::OwnStages => own.overridden_by(&self.extra),
            Goal::Assembly => compilation(),
            Goal::StopAfter(Pass::REG_USAGE_COLLECTOR) if !dialect.pipeline.collector_has_name => {
                compilation().with("stop-before", Some(Pass::AFTER_COLLECTOR.0))
            }
            Goal::StopBefore(pass) => compilation().with("stop-before", Some(pass.0)),
            Goal::StopAfter(pass) => compilation().with("stop-after", Some(pass.0)),
            Goal::Run(passes) => passes.iter().fold(compilation(), |flags, pass| {
                flags.with("run-pass", Some(pass.0))
            }),
        }
    }
}
