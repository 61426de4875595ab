//! `regdiff fuzz`: runs one generator, and saves a reproducer for each finding.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use regdiff::baseline::Baseline;
use regdiff::generate::{Budget, Campaign, FuzzError, Judged, Kind, Reproducer};
use regdiff::run::Settings;
use regdiff::verdict::{CheckName, Policy, Record, Status, Verdict};

use crate::options::{self, Format, LlcFlags, Resources, one_llc, seconds};
use crate::output::{Output, progress_bar};

const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// Generate random functions, judge what llc does with them, and shrink each finding to a small case
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  regdiff fuzz --generator calls --llc 22 --time 60 --out findings"
)]
pub struct Args {
    /// What to generate: masks (register masks and lists in MIR), calls (call graphs in IR), antidep (x86 MIR for the anti-dependence breaker), copies (MIR for the coalescer and the allocators) or pressure (IR that must spill)
    #[arg(long, value_parser = generator())]
    generator: Kind,
    /// The llc to use: a path or a major version [default: $LLC, else llc on PATH, else the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    /// The random seed; the same seed and count give the same functions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop after this many functions
    #[arg(long, value_name = "N", conflicts_with = "time")]
    count: Option<u64>,
    /// Stop after this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Make the model repeat an old bug of LLVM; the only NAME is kept-def-skips-liveness
    #[arg(long, value_name = "NAME", value_parser = crate::model::quirk)]
    quirk: Vec<String>,
    /// Save a case for each distinct finding in this folder, instead of printing it
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Keep each finding's function as it was generated
    #[arg(long)]
    no_shrink: bool,
    /// The checks to run [default: those that suit the generator]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    check: Vec<CheckName>,
    /// Confirm a finding of `values` by executing the reduced function
    #[arg(long)]
    allow_exec: bool,
    #[command(flatten)]
    policy: Policy,
    /// A file of known findings, which do not fail the run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The format of the report on standard output
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also show the count of each verdict, and counts of what was tested
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

fn generator() -> impl TypedValueParser<Value = Kind> {
    let names = PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name));
    names.try_map(|name| Kind::named(&name).ok_or("unknown generator"))
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let policy = options::policy(Policy::default(), &args.policy)?;
    let settings = Settings {
        checks: CheckName::expand(&args.check),
        flags: args.flags.parse()?,
        quirks: args.quirk,
        allow_exec: args.allow_exec,
        limits: args.resources.limits(),
        has_fixed_time: args.resources.timeout.is_some(),
        ..Settings::default()
    };
    let llc = one_llc(args.llc)?;
    let budget = match args.count {
        Some(count) => Budget::Functions(count),
        None => Budget::Time(args.time.unwrap_or(DEFAULT_TIME)),
    };
    let baseline = Baseline::read_optional(args.baseline.as_deref())?;
    if let Some(out) = &args.out {
        fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    }
    let campaign = Campaign {
        generator: args.generator,
        seed: args.seed,
        budget,
        shrink: !args.no_shrink,
        out: args.out.as_deref(),
        jobs: args.resources.jobs(),
        llc: &llc,
        settings: &settings,
    };
    let mut report = Report {
        output: Output::new(args.format, args.verbose, &policy, baseline),
        format: args.format,
        budget,
        functions: 0,
        causes: HashSet::new(),
        problems: HashSet::new(),
    };
    report.output.progress = progress_bar(match budget {
        Budget::Functions(count) => count,
        Budget::Time(time) => time.as_secs(),
    } as usize);
    report
        .output
        .progress
        .enable_steady_tick(Duration::from_millis(250));
    match campaign.run(&mut |judged| report.add(judged)) {
        Err(FuzzError::Report(error)) => Err(error.into()),
        Err(error) => Err(error.into()),
        Ok(()) => Ok(report.finish(args.generator.purpose)?),
    }
}

struct Report {
    output: Output,
    format: Format,
    budget: Budget,
    functions: u64,
    /// The signatures that have a reproducer.
    causes: HashSet<String>,
    /// The kinds of record that are neither passes nor findings, of which a person sees one each.
    problems: HashSet<(Verdict, Option<String>)>,
}

impl Report {
    fn add(&mut self, judged: Judged) -> io::Result<()> {
        let Judged {
            functions,
            mut records,
            reproducers,
        } = judged;
        self.output.digest.add(&mut records);
        records.retain(|record| !record.verdict().is_pass());
        self.functions += functions;
        let signatures = reproducers.iter().flat_map(|it| &it.record.signature);
        self.causes.extend(signatures.map(ToString::to_string));
        let progress = &self.output.progress;
        progress.set_position(match self.budget {
            Budget::Functions(_) => self.functions,
            Budget::Time(_) => progress.elapsed().as_secs(),
        });
        progress.set_message(format!(
            "{}, {}",
            regdiff::report::counted(self.functions, "function"),
            regdiff::report::counted(self.causes.len(), "distinct finding")
        ));
        if self.format != Format::Text {
            return self.output.show(&records);
        }
        for Reproducer { text, record, .. } in reproducers {
            let is_known = |other: &Record| other.known && other.signature == record.signature;
            if !records.iter().any(is_known) {
                let is_saved = record.reproducer.is_some();
                self.output.show(&[record])?;
                if !is_saved {
                    self.output.write(format!("{text}\n").as_bytes())?;
                }
            }
        }
        records.retain(|record| {
            record.signature.is_none()
                && self
                    .problems
                    .insert((record.verdict(), record.outcome.rule.clone()))
        });
        self.output.show(&records)
    }

    fn finish(mut self, purpose: &str) -> io::Result<Status> {
        let digest = &mut self.output.digest;
        if digest
            .summary
            .exercised
            .get(purpose)
            .is_none_or(|&times| times == 0)
        {
            digest.summary.lacks_a_part = true;
            writeln!(
                io::stderr(),
                "regdiff: the run exercised no {}",
                purpose.replace('_', " ")
            )?;
        }
        if self.format == Format::Text {
            let tally = self
                .output
                .digest
                .findings()
                .into_iter()
                .map(|(signature, finding)| {
                    format!(
                        "{:>8} {signature}\n",
                        finding.history.0.values().sum::<u64>()
                    )
                });
            self.output.write(tally.collect::<String>().as_bytes())?;
        }
        self.output.finish()
    }
}
