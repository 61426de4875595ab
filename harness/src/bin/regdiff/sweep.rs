//! `regdiff sweep`: judges many cases with several versions of llc, and stores the records.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use regdiff::baseline::Baseline;
use regdiff::report::{Digest, printable};
use regdiff::run::{Cache, Selection, Settings};
use regdiff::sweep::{self, Config, Header, Journal, Merged, Plan, Shard, Suite};
use regdiff::verdict::{CheckName, Policy, Status};

use crate::options::{self, Base, Clangs, CompilerFlags, LlcFlags, Resources, seconds};
use crate::output::{progress_bar, warn_of_ignored_features};
use crate::report::Reports;

/// Judge many inputs with several versions of llc, and show which versions have each finding
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff sweep --out results tests/ --llc 19 --llc 22
  regdiff sweep --out results --config ci/nightly.toml --shard 2/8 --resume")]
pub struct Args {
    /// The folder in which the results are stored, for --resume, `report` and `baseline`
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Anything that `check` takes, besides the inputs of --config [default: the cases that come with regdiff]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A TOML file that describes the sweep
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The llc to use: a path, a major version or `all`; may be repeated, and replaces the list of --config
    #[arg(long, value_name = "L")]
    llc: Vec<String>,
    #[command(flatten)]
    clangs: Clangs,
    #[command(flatten)]
    base: Base,
    /// The checks to run, in place of those of --config
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    check: Vec<CheckName>,
    /// Split the work into N shards, and do only shard I, from 1 to N
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Continue the sweep that is in the --out folder
    #[arg(long)]
    resume: bool,
    /// A file of known findings, which do not fail the run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Start no more work after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// Judge only this function: its symbol, or the end of its demangled path, such as Parser::next
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Judge every unit of a build, also those that an earlier run proved, and remember none
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    cflags: CompilerFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut config = args
        .config
        .as_deref()
        .map(Config::read)
        .transpose()?
        .unwrap_or_default();
    if !args.paths.is_empty() || args.config.is_none() {
        config.suites.push(Suite {
            paths: args.paths,
            ..Suite::default()
        });
    }
    let baseline = args.baseline.or(config.baseline);
    let cases = config.suites.iter().flat_map(|suite| &suite.paths);
    let mut inputs: Vec<_> = cases
        .chain(&args.config)
        .chain(&baseline)
        .cloned()
        .collect();
    args.reports.spare(&inputs)?;
    let baseline = Baseline::read_optional(baseline.as_deref())?;
    let configured = Policy {
        deny: config.deny,
        allow: config.allow,
    };
    let policy = options::policy(configured, &args.policy)?;
    let names = if args.llc.is_empty() {
        &config.llc
    } else {
        &args.llc
    };
    let (llcs, settings) = args.clangs.select(names, &args.cflags, &args.resources)?;
    let base = args.base.added_to(Settings {
        checks: args.check,
        cache: Cache::of_user().filter(|_| !args.no_cache),
        function: args.function.as_deref().map(Selection::new),
        flags: args.flags.parse()?,
        ..settings
    })?;
    let plan = Plan::new(&config.suites, &llcs, &base, crate::check::EMBEDDED)?;

    let header = Header::new(&plan, args.shard, baseline, policy);
    let mut journal = Journal::open(&args.out, &plan, &header, args.resume)?;
    inputs.push(journal.path().to_owned());
    args.reports.spare(&inputs)?;
    if args.shard.count > 1 && header.own_units().len() == 0 {
        let Shard { index, count } = args.shard;
        writeln!(
            io::stderr(),
            "note: shard {index}/{count} has no work: the sweep has fewer units than shards"
        )?;
    }
    let progress = progress_bar(journal.pending().len());
    let budget = args
        .budget
        .or(config.budget_seconds.map(Duration::from_secs));
    let again = sweep::run(&plan, &mut journal, args.resources.jobs(), budget, |name| {
        progress.set_message(printable(name));
        progress.inc(1);
    })?;
    progress.finish_and_clear();
    if again > 0 {
        writeln!(
            io::stderr(),
            "note: judging {again} of the finished units again was needed: a case, an llc or regdiff has changed, a limit was raised, or a program was killed"
        )?;
    }
    options::require_function(&base)?;
    warn_of_ignored_features(&llcs, &base.flags)?;

    let mut digest = Digest::new(header.baseline, &header.policy);
    // With more shards than units some get none, which is for the merged report to judge.
    digest.summary.may_be_empty = args.shard.count > 1;
    args.reports
        .write(&Merged::open(&[journal.path().to_owned()])?, digest)
}
