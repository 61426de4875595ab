//! `regdiff baseline`

use std::io::{self, Write};
use std::path::PathBuf;

use regdiff::baseline::Baseline;
use regdiff::report::{Digest, Standing};
use regdiff::sweep::Merged;
use regdiff::verdict::Status;

/// Accept a sweep's new findings into a baseline, and drop those that it saw fixed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  regdiff baseline results --update ci/baseline.toml")]
pub struct Args {
    /// Folders that `regdiff sweep` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The baseline to change or create; its links and notes are kept
    #[arg(long, value_name = "FILE")]
    update: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let old = Baseline::read_optional(args.update.exists().then_some(args.update.as_path()))?;
    let mut digest = Digest::new(old, &[]);
    for records in Merged::open(&args.folders)?.units() {
        digest.add(&mut records?);
    }
    digest.updated_baseline().write(&args.update)?;
    let (new, fixed) = (digest.count(Standing::New), digest.count(Standing::Fixed));
    writeln!(
        io::stdout(),
        "{}: {new} findings accepted, {fixed} marked as fixed",
        args.update.display()
    )?;
    Ok(Status::Passed)
}
