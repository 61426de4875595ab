//! `regdiff fuzz`

use std::path::PathBuf;
use std::time::Duration;

use regdiff::verdict::Status;

use crate::options::{Format, LlcFlags, Resources, seconds};

/// Generate cases, judge them, and shrink what they find
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regdiff fuzz --generator calls --llc 22 --time 60 --out findings"
)]
pub struct Args {
    #[arg(long, value_parser = ["masks", "calls", "antidep"])]
    generator: String,
    /// A path or a major version [default: $LLC, llc, the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many functions
    #[arg(long, value_name = "N", conflicts_with = "time")]
    count: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Switch on a quirk in the model
    #[arg(long, value_name = "NAME", value_parser = crate::model::quirk)]
    quirk: Vec<String>,
    /// Write a case for each finding here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long)]
    no_shrink: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(_args: Args) -> anyhow::Result<Status> {
    anyhow::bail!("`fuzz` is not available")
}
