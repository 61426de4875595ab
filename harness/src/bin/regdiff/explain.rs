//! `regdiff explain`: says why a register is clobbered, saved or renamed in a function.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::anyhow;
use regdiff::check::Job;
use regdiff::explain::explain;
use regdiff::input::demangle;
use regdiff::run::{Selection, target_of};
use regdiff::verdict::Status;

use crate::options::{CompilerFlags, LlcFlags, Resources, cases_of, one_llc, require_function};

/// Say why a register is clobbered, preserved, saved or renamed in a function
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff explain a.ll --function top --register rcx
  regdiff explain a.ll --function leaf --register r14q --llc 22 -- -mtriple=s390x-linux-gnu")]
pub struct Args {
    /// A .ll, .bc or .mir file, a compilation database, a C or C++ file, an object or an archive
    file: PathBuf,
    /// The function, by its symbol or its demangled name
    #[arg(long, value_name = "F")]
    function: String,
    /// The register, as MIR names it, with or without the $
    #[arg(long, value_name = "R")]
    register: String,
    /// The llc to use: a path or a major version [default: $LLC, else that of the input's compiler, else llc on PATH, else the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    /// Ignore the file's RUN lines
    #[arg(long)]
    no_run_lines: bool,
    #[command(flatten)]
    cflags: CompilerFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

/// Answers for each configuration that has the register and the function.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let llc = one_llc(args.llc.clone())?;
    let mut settings = (args.cflags).settings(
        args.llc.as_slice(),
        std::slice::from_ref(&llc),
        &args.resources,
    )?;
    settings.function = Some(Selection::new(&args.function));
    let added = args.flags.parse()?;
    let (mut status, mut refusal) = (None, None);
    for prepared in cases_of(&args.file, &llc, &settings) {
        let (case, llc) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => {
                refusal = refusal.or(Some(error));
                continue;
            }
        };
        let function = &case
            .symbol_of(&args.function)
            .unwrap_or(args.function.clone());
        let limits = settings.limits_for(&case);
        for configuration in case.configurations_for(Some(&llc), !args.no_run_lines, &added)? {
            let flags = &configuration.flags;
            let explain = || {
                let case = configuration.input(&case, &llc, limits)?;
                let target = target_of(&case, flags, &llc, &settings)
                    .map_err(|halt| anyhow!(halt.0.message.unwrap_or_default()))?;
                let job = Job::new(&case, flags, &llc, &target, limits);
                anyhow::Ok(explain(&job, function, &args.register)?)
            };
            match explain() {
                Ok(explanation) => {
                    let gap = if status.is_some() { "\n" } else { "" };
                    let (register, name, version) =
                        (&args.register, demangle(function), &llc.version);
                    let heading =
                        format!("{register} in {name}, with llc {version} {configuration}");
                    write!(io::stdout(), "{gap}{}\n{explanation}", heading.trim_end())?;
                    status = match explanation.has_findings() {
                        true => Some(Status::Failed),
                        false => status.or(Some(Status::Passed)),
                    };
                }
                Err(error) => refusal = refusal.or(Some(error.context(case.name.clone()))),
            }
        }
        // Many units of a build may hold a copy of one inline function.
        if status.is_some() {
            break;
        }
    }
    require_function(&settings)?;
    let absent = || {
        anyhow!(
            "{}: no unit defines `{}`",
            args.file.display(),
            args.function
        )
    };
    status.ok_or_else(|| refusal.unwrap_or_else(absent))
}
