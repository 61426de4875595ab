//! `regdiff bug`: writes a report and a test for each distinct fault.

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use regdiff::bug::{Bug, Causes};
use regdiff::input::Source;
use regdiff::llc::{self, Llc};
use regdiff::output::{Kind, OutputError, OutputFile};
use regdiff::report::printable;
use regdiff::run::{self, Settings};
use regdiff::verdict::{CheckName, Origin, Record, Status, Verdict};

use crate::options::{Base, CompilerFlags, LlcFlags, Resources};
use crate::output::progress_bar;

/// Write a report for LLVM's tracker and a test for each distinct fault in the inputs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff bug build/compile_commands.json -o bugs
  regdiff bug found/ -o bugs --llc all")]
pub struct Args {
    /// Anything that `check` takes
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Where to write a folder for each fault, with report.md and test.ll
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The llc to use: a path, a major version or `all`; may be repeated [default: as for `check`]
    #[arg(long, value_name = "L")]
    llc: Vec<String>,
    #[command(flatten)]
    base: Base,
    /// The checks to run [default: as for `check`]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    check: Vec<CheckName>,
    /// Confirm a finding of `values` by executing the reduced function
    #[arg(long)]
    allow_exec: bool,
    /// Ignore the RUN lines of the cases
    #[arg(long)]
    no_run_lines: bool,
    #[command(flatten)]
    cflags: CompilerFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let out = &args.output;
    ensure!(
        out.is_dir() || !out.exists(),
        "{}: the output must be a folder",
        out.display()
    );
    let llcs = llc::select(&args.llc)?;
    let settings = args.base.added_to(Settings {
        checks: CheckName::expand(&args.check),
        flags: args.flags.parse()?,
        no_run_lines: args.no_run_lines,
        ..args.cflags.settings(&args.llc, &llcs, &args.resources)?
    })?;
    let sources = settings.discovery.collect(&args.paths);
    let (mut causes, mut problems) = find(&sources, &llcs, &settings, &args.resources);
    let settings = Settings {
        allow_exec: args.allow_exec,
        ..settings
    };
    // An input that chose its own llc is not tried on the default one, which nobody asked for.
    let others = if settings.llc_follows_input {
        &[]
    } else {
        &llcs[..]
    };
    let mut stdout = io::stdout();
    if !args.check.contains(&CheckName::Unwind) && causes.keep_gravest() > 0 {
        writeln!(
            io::stderr(),
            "note: some unwind tables are `inexact` too; `--check unwind` reports those"
        )?;
    }
    for cause in causes.iter() {
        let folder = out.join(cause.name());
        if let Err(refusal) = spare(&folder, &sources) {
            problems.push(refusal.to_string());
            continue;
        }
        match cause.write_up(others, &settings, args.resources.jobs()) {
            Ok(bug) => {
                save(&bug, &folder)?;
                writeln!(stdout, "{}: {}", folder.display(), printable(&bug.title))?;
            }
            Err(error) => problems.push(format!("no report for {}: {error}", cause.signature)),
        }
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    if causes.iter().next().is_none() {
        writeln!(stdout, "nothing to report: no fault of llc was found")?;
    }
    Ok(Status::Passed)
}

/// The causes, and a message for each input that is bad.
fn find(
    sources: &[Source],
    llcs: &[Llc],
    settings: &Settings,
    resources: &Resources,
) -> (Causes, Vec<String>) {
    let judge = |source: &Source| {
        let with = |llc: &Llc| {
            let opened = settings.open(source);
            match opened.and_then(|opened| settings.prepare(opened, llc)) {
                Ok((case, llc)) => (
                    run::judge(&case, &llc, settings),
                    Some((case.without_secrets(), llc)),
                ),
                Err(obstacle) => {
                    let origin = Origin::of_case(&source.name(), &llc.version);
                    (vec![Record::new(origin, None, obstacle.into())], None)
                }
            }
        };
        llcs.iter().map(with).collect::<Vec<_>>()
    };
    let (mut causes, mut problems, mut is_judged) = (Causes::default(), Vec::new(), false);
    let progress = progress_bar(sources.len());
    let Ok(()) = run::each_in_order(sources.iter(), resources.jobs(), judge, |by_llc| {
        let mut all = Vec::new();
        for (records, prepared) in by_llc {
            (prepared.iter()).for_each(|(case, llc)| causes.add(case, llc, &records));
            all.extend(records);
        }
        run::across_versions(&mut all);
        is_judged |= all.iter().any(|record| record.verdict().is_judgement());
        let bad = (all.into_iter()).find(|it| it.verdict() == Verdict::Invalid && !it.expected);
        problems.extend(bad.and_then(|record| record.outcome.message));
        progress.inc(1);
        Ok::<_, Infallible>(())
    });
    progress.finish_and_clear();
    if !is_judged && problems.is_empty() {
        problems.push("nothing was judged; `regdiff check -v` says why".to_owned());
    }
    (causes, problems)
}

/// The report and the test belong together, so neither is written if one may not be replaced.
fn spare(folder: &Path, sources: &[Source]) -> Result<(), OutputError> {
    let tests = ["test.ll", "test.mir"].map(|name| Kind::Case.at(folder.join(name)));
    (tests.iter().chain([&report_in(folder)]))
        .try_for_each(|file| file.spare(sources.iter().map(Source::name)))
}

fn save(bug: &Bug, folder: &Path) -> Result<(), OutputError> {
    Kind::Case.at(folder.join(bug.test_name)).write(&bug.test)?;
    report_in(folder).write(&bug.report)
}

fn report_in(folder: &Path) -> OutputFile {
    Kind::BugReport.at(folder.join("report.md"))
}
