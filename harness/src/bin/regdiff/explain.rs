//! `regdiff explain`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use regdiff::case::Source;
use regdiff::check::Job;
use regdiff::explain::explain;
use regdiff::run::{Settings, target_of};
use regdiff::verdict::Status;

use crate::options::{LlcFlags, Resources, one_llc};

/// Say why a register is clobbered, preserved, saved or renamed in a function
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff explain a.ll --function top --register rcx
  regdiff explain a.ll --function leaf --register r14q --llc 22 -- -mtriple=s390x-linux-gnu")]
pub struct Args {
    file: PathBuf,
    #[arg(long, value_name = "F")]
    function: String,
    /// As MIR names it, with or without the sigil
    #[arg(long, value_name = "R")]
    register: String,
    /// A path or a major version [default: $LLC, llc, the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    /// Ignore the file's RUN lines
    #[arg(long)]
    no_run_lines: bool,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

/// Answers for each configuration that has the register and the function.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let case = Source::File(args.file).load()?;
    let llc = one_llc(args.llc)?;
    let settings = Settings {
        limits: args.resources.limits(),
        ..Settings::default()
    };
    let (mut status, mut refusal) = (None, None);
    for configuration in case.configurations(!args.no_run_lines, &args.flags.parse()?)? {
        let flags = &configuration.flags;
        let explanation = target_of(&case, flags, &llc, &settings)
            .map_err(|halt| anyhow!(halt.0.message.unwrap_or_default()))
            .and_then(|target| {
                let job = Job::new(&case, flags, &llc, &target, settings.limits);
                Ok(explain(&job, &args.function, &args.register)?)
            });
        match explanation {
            Ok(explanation) => {
                let gap = if status.is_some() { "\n" } else { "" };
                let heading = format!(
                    "{} in {}, with llc {} {flags}",
                    args.register, args.function, llc.version
                );
                write!(io::stdout(), "{gap}{}\n{explanation}", heading.trim_end())?;
                status = match explanation.has_findings() {
                    true => Some(Status::Failed),
                    false => status.or(Some(Status::Passed)),
                };
            }
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    match (status, refusal) {
        (None, Some(error)) => Err(error).context(case.name),
        (status, _) => Ok(status.unwrap_or(Status::Error)),
    }
}
