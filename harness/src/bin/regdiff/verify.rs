//! `regdiff verify`: compares two MIR files of the same functions, without running llc.

use std::path::PathBuf;

use regdiff::baseline::Baseline;
use regdiff::check::{compare_renames, compare_values};
use regdiff::verdict::{CheckName, Origin, Policy, Record, Status};
use regdiff_reimpl::text::{Series, find_triple};

use crate::options::{self, Format, LlcFlags, MirFile};
use crate::output::Output;

/// Prove that the passes between two MIR files kept every value; needs no llc
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regdiff verify before.mir after.mir --llvm 22 --check values -- -mtriple=x86_64-linux-gnu"
)]
pub struct Args {
    /// The MIR before the passes
    #[arg(value_name = "BEFORE.mir")]
    before: PathBuf,
    /// The MIR of the same functions after them
    #[arg(value_name = "AFTER.mir")]
    after: PathBuf,
    /// The major version of LLVM that the files are written for
    #[arg(long, value_name = "MAJOR")]
    llvm: u32,
    /// The check to run
    #[arg(long, default_value = "renames")]
    check: Check,
    /// The format of the report on standard output
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    flags: LlcFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Check {
    /// For a pass that only renames registers and reorders instructions; also checks that each register is legal
    Renames,
    /// For any passes from `phi-node-elimination` on
    Values,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let policy = options::policy(Policy::default(), &args.policy)?;
    let before = MirFile::load(&args.before, &args.flags)?;
    let after = MirFile::load(&args.after, &args.flags)?;
    // A handwritten input may leave the triple to llc, whose output then names it.
    let names_target = |file: &&MirFile| {
        !file
            .flags
            .triple(find_triple(&file.case.text).unwrap_or(""))
            .is_empty()
    };
    let described = [&before, &after]
        .into_iter()
        .find(names_target)
        .unwrap_or(&before);
    let target = described.target(args.llvm, &[])?;
    let mut series = Series::default();
    let original = before.parse(&target, &mut series)?;
    let changed = after.parse(&target, &mut series)?;

    let tables = target.tables.version().to_owned();
    let origin = Origin {
        configuration: described.flags.to_string(),
        tables: Some(tables.clone()),
        arch: Some(target.triple.arch.name().to_owned()),
        ..Origin::of_case(
            &after.case.name,
            &tables.try_into().map_err(anyhow::Error::msg)?,
        )
    };
    let text = &after.case.text;
    let (check, outcomes) = match args.check {
        Check::Renames => (
            CheckName::Renames,
            compare_renames(&original, &changed, text, &target),
        ),
        Check::Values => (
            CheckName::Values,
            compare_values(&original, &changed, text, &target),
        ),
    };
    let mut records: Vec<_> = outcomes
        .into_iter()
        .map(|outcome| Record::new(origin.clone(), Some(check), outcome))
        .collect();
    let mut output = Output::new(args.format, false, &policy, Baseline::default());
    output.add(&mut records)?;
    Ok(output.finish()?)
}
