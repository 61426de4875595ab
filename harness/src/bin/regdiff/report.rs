//! `regdiff report`: merges the shards of a sweep, and writes the reports that `sweep` also writes.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use regdiff::baseline::Baseline;
use regdiff::output::{Kind, OutputFile};
use regdiff::report::{self, Digest, JUnit, JsonSummary, Terminal, json_line};
use regdiff::sweep::Merged;
use regdiff::verdict::{Policy, Status};

use crate::output::tell_what_json_hides;

/// Report on a stored sweep, merging its shards if it has several
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff report shard1 shard2 shard3 --html page
  regdiff report results --format markdown")]
pub struct Args {
    /// Folders that `regdiff sweep` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// A file of known findings, which do not fail the run [default: the sweep's own]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    /// JSON Lines: the records, then a summary
    Json,
    Markdown,
    /// Annotations for GitHub Actions, then the summary
    Github,
}

#[derive(clap::Args)]
pub struct Reports {
    /// The format of the report on standard output
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write a self-contained page, DIR/index.html
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also show the count of each verdict, and counts of what was tested
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let sweep = Merged::open(&args.folders)?;
    args.reports.spare(
        &sweep
            .journals()
            .chain(args.baseline.as_deref())
            .collect::<Vec<_>>(),
    )?;
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let mut digest = Digest::new(
        baseline.unwrap_or_else(|| sweep.header().baseline.clone()),
        &crate::options::policy(sweep.header().policy.clone(), &args.policy)?,
    );
    digest.gaps = sweep.missing_shards();
    digest.summary.lacks_a_part = !digest.gaps.is_empty();
    args.reports.write(&sweep, digest)
}

impl Reports {
    /// Refuses to write a report over one of `inputs`, or over any file that the user needs.
    pub fn spare(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
        let junit = self.junit.iter().map(|path| Kind::JUnit.at(path));
        Ok(junit
            .chain(self.page())
            .try_for_each(|file| file.spare(inputs))?)
    }

    fn page(&self) -> Option<OutputFile> {
        Some(Kind::Page.at(self.html.as_ref()?.join("index.html")))
    }

    pub fn write(self, sweep: &Merged, mut digest: Digest) -> anyhow::Result<Status> {
        for (gap, by_budget) in sweep.unfinished_shards() {
            digest.gaps.push(gap);
            digest.summary.lacks_a_part |= !by_budget;
            digest.summary.ran_out_in_build |= by_budget && sweep.header().has_build;
        }
        digest.is_of_one_function = sweep.header().function.is_some();
        for llc in sweep.header().llc.iter().flatten() {
            digest.summary.coverage.require(llc);
        }
        let policy = digest.summary.policy.clone();
        let mut junit = self.junit.clone().map(|path| JUnit::new(path, &policy));
        let mut out = BufWriter::new(io::stdout());
        for records in sweep.units() {
            let mut records = records?;
            if records.is_empty() && sweep.header().function.is_some() {
                continue;
            }
            digest.add(&mut records);
            for record in records.iter().filter(|_| sweep.header().llc.is_none()) {
                digest.summary.coverage.require(&record.origin.llc);
            }
            junit.iter_mut().try_for_each(|junit| junit.add(&records))?;
            if self.format == Format::Github {
                report::annotations(&mut out, &records, &policy)?;
            } else if self.format == Format::Json {
                records
                    .iter()
                    .try_for_each(|record| json_line(&mut out, record))?;
            }
        }
        junit.iter_mut().for_each(|junit| junit.conclude(&digest));
        junit.map(JUnit::write).transpose()?;
        if let Some(page) = self.page() {
            page.write(&report::html(&digest))?;
        }
        match self.format {
            Format::Json => {
                json_line(&mut out, &JsonSummary::new(&digest, &[]))?;
                tell_what_json_hides(&digest)?;
            }
            Format::Github => report::github_summary(&mut out, &digest)?,
            Format::Markdown => report::markdown(&mut out, &digest)?,
            Format::Text => {
                let (mut terminal, mut out) =
                    (Terminal::new(self.verbose, &policy), anstream::stdout());
                terminal.digest(&mut out, &digest)?;
                terminal.summary(&mut out, &digest.summary)?;
            }
        }
        out.flush()?;
        Ok(digest.summary.status())
    }
}
