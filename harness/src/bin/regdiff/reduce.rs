//! `regdiff reduce`

use std::path::PathBuf;

use regdiff::verdict::{CheckName, Status};

use crate::options::{LlcFlags, Resources};

/// Shrink a file to a few lines that still show its finding
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regdiff reduce big.ll -o small.ll --llc 22 --check preserved -- -enable-ipra"
)]
pub struct Args {
    file: PathBuf,
    /// Where the smallest case so far is kept
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A path or a major version [default: $LLC, llc, the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    /// Keep a finding of this check
    #[arg(long, value_name = "C")]
    check: Option<CheckName>,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(_args: Args) -> anyhow::Result<Status> {
    anyhow::bail!("`reduce` is not available")
}
