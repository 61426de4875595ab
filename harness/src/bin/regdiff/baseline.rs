//! `regdiff baseline`: updates the file of known findings from a sweep.

use std::io::{self, Write};
use std::path::PathBuf;

use regdiff::baseline::Baseline;
use regdiff::report::{Digest, Standing, printable};
use regdiff::sweep::Merged;
use regdiff::verdict::{Policy, Record, Status};

/// Update a baseline, the file of known findings: add a sweep's new findings, and drop the fixed ones
#[derive(clap::Args)]
#[command(after_help = "Example:\n  regdiff baseline results --update ci/baseline.toml")]
pub struct Args {
    /// Folders that `regdiff sweep` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The baseline to change or create; its comments, order, links and notes are kept
    #[arg(long, value_name = "FILE")]
    update: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let old = Baseline::read_optional(args.update.exists().then_some(args.update.as_path()))?;
    let mut digest = Digest::new(old, &Policy::default());
    let sweep = Merged::open(&args.folders)?;
    let mut gaps = sweep.missing_shards();
    gaps.extend(sweep.unfinished_shards().map(|(sentence, _)| sentence));
    digest.is_of_one_function = sweep.header().function.is_some();
    for records in sweep.units() {
        let mut records = records?;
        let killed = records.iter().find(|it| it.has_rule(Record::KILLED));
        gaps.extend(killed.map(|it| {
            format!(
                "a program was killed on {}; --resume tries it again",
                it.origin.case
            )
        }));
        digest.add(&mut records);
    }
    anyhow::ensure!(
        gaps.is_empty(),
        "the sweep is unfinished, so the baseline stays as it is: {}",
        gaps.join("; ")
    );
    let updated = digest.updated_baseline();
    updated.write(&args.update)?;
    let (new, fixed) = (digest.count(Standing::New), digest.proved_fixed());
    let mut out = io::stdout();
    let file = printable(&args.update.display().to_string());
    writeln!(
        out,
        "{file}: {} accepted, {fixed} marked as fixed",
        regdiff::report::counted(new, "finding")
    )?;
    for (signature, finding) in digest.findings() {
        let has_no_witness = finding
            .entry
            .as_ref()
            .is_some_and(|it| it.seen_in.is_empty());
        if finding.standing() == Standing::Fixed && has_no_witness {
            writeln!(
                out,
                "kept `{}`: its case is clean, but may have changed since; if llc was fixed, edit the entry",
                printable(signature)
            )?;
        }
    }
    for entry in updated
        .entries
        .iter()
        .filter(|entry| entry.names_no_cause())
    {
        let signature = printable(entry.signature.as_str());
        writeln!(
            out,
            "`{signature}` is still too broad: a new sweep of its case narrows it"
        )?;
    }
    Ok(Status::Passed)
}
