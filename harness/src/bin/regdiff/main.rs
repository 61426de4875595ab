//! The `regdiff` command. Each subcommand has a file.

mod baseline;
mod bug;
mod check;
mod doctor;
mod explain;
mod fuzz;
mod import;
mod model;
mod options;
mod output;
mod reduce;
mod report;
mod sweep;
mod tables;
mod verify;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use regdiff::report::printable_lines;
use regdiff::verdict::Status;

/// Reading MIR makes millions of small allocations, on which the system's allocator is much slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What a shell reports for a program that wrote to a closed pipe.
const CLOSED_PIPE: u8 = 141;

/// Checks that the code from LLVM's llc keeps its values and its calling conventions, and that its unwind tables are right
#[derive(Parser)]
#[command(
    name = "regdiff",
    version,
    after_help = "\
Examples:
  regdiff check build/compile_commands.json     Judge every function of a build
  regdiff check                                 Judge the cases that come with regdiff
  regdiff check a.ll --llc 22 -- -enable-ipra   Judge a file of your own
  regdiff sweep tests --out run --llc all       See which version broke or fixed what
  regdiff doctor                                Show what is installed

A case is one .ll, .bc or .mir file, or one source file of a build. A check is one question that is
asked about each function. A finding is an answer that says that something is wrong. The checker
judges whether llc's code is correct. The model reimplements some of LLVM's passes, to notice when
llc changes.

Exit status: 0 if all passed or was accepted, 1 for a fault, 2 for bad input or if nothing was judged,
3 if no fault was found but some code was not proved."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Import(import::Args),
    Model(model::Args),
    Verify(verify::Args),
    Explain(explain::Args),
    Fuzz(fuzz::Args),
    Reduce(reduce::Args),
    Bug(bug::Args),
    Sweep(sweep::Args),
    Report(report::Args),
    Baseline(baseline::Args),
    /// List the versions of llc, the register tables and the optional tools that are installed
    Doctor,
    Tables(tables::Args),
    /// Print a script that completes regdiff's arguments in a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    if let Some(error) = regdiff::input::stand_in_for_rustc() {
        let _ = writeln!(io::stderr(), "error: regdiff cannot start rustc: {error}");
        return Status::Error.into();
    }
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(args),
        Command::Import(args) => import::run(args),
        Command::Model(args) => model::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::Reduce(args) => reduce::run(args),
        Command::Bug(args) => bug::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Report(args) => report::run(args),
        Command::Baseline(args) => baseline::run(args),
        Command::Doctor => doctor::run(),
        Command::Tables(args) => tables::run(args),
        Command::Completions { shell } => completions(shell),
    };
    match result {
        Ok(status) => status.into(),
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            CLOSED_PIPE.into()
        }
        Err(error) => {
            let _ = writeln!(
                io::stderr(),
                "regdiff: {}",
                printable_lines(&format!("{error:#}")).replace('\n', "\n  ")
            );
            Status::Error.into()
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    // Written to memory first, since the generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "regdiff", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Passed)
}
