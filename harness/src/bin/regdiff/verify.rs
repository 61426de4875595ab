//! `regdiff verify`

use std::path::PathBuf;

use regdiff::verdict::Status;

use crate::options::{Format, LlcFlags};

/// Check that a pass kept every value while it renamed and reordered; needs no llc
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regdiff verify before.mir after.mir --llvm 22 -- -mtriple=x86_64-linux-gnu"
)]
pub struct Args {
    #[arg(value_name = "BEFORE.mir")]
    before: PathBuf,
    #[arg(value_name = "AFTER.mir")]
    after: PathBuf,
    /// The major version of LLVM that the files are written for
    #[arg(long, value_name = "MAJOR")]
    llvm: u32,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(_args: Args) -> anyhow::Result<Status> {
    anyhow::bail!("`verify` is not available")
}
