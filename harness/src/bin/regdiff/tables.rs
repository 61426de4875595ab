//! `regdiff tables`: dumps and caches the tables of an LLVM installation.

use std::io::{self, Write};
use std::path::PathBuf;

use regdiff::verdict::Status;

/// Read the registers and opcodes of an LLVM that regdiff does not know, such as trunk or a fork, and cache them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  regdiff tables --llvm-config build/bin/llvm-config")]
pub struct Args {
    /// The llvm-config of that LLVM
    #[arg(long, value_name = "PATH")]
    llvm_config: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let written = regdiff::tables::dump(&args.llvm_config)?;
    anyhow::ensure!(
        !written.is_empty(),
        "this LLVM was built with none of regdiff's targets"
    );
    for file in written {
        writeln!(io::stdout(), "wrote {}", file.display())?;
    }
    Ok(Status::Passed)
}
