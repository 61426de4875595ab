//! `regdiff check`: judges each input with each llc, and prints the records.

use std::io::Write;
use std::path::PathBuf;

use regdiff::baseline::Baseline;
use regdiff::input::Source;
use regdiff::output::Kind;
use regdiff::report::{JUnit, printable};
use regdiff::run::{self, Cache, Selection, Settings};
use regdiff::verdict::{CheckName, Policy, Status};

use crate::options::{self, Base, Clangs, CompilerFlags, Format, LlcFlags, Resources};
use crate::output::{Output, progress_bar, warn_of_ignored_features};

pub const EMBEDDED: &[Source] = include!(concat!(env!("OUT_DIR"), "/embedded_cases.rs"));

/// Judge the code that llc generates for a build, or for .ll, .bc and .mir files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff check build/compile_commands.json
  regdiff check Cargo.toml --cargo-args '-p server --features tls'
  regdiff check a.c --cflags '-O2 -fPIC'
  regdiff check --llc all
  regdiff check --llc build/bin/llc --base 22
  regdiff check llvm/test/CodeGen/X86 --llc build/bin/llc --check csr,regusage
  regdiff check a.ll --format json -- -mtriple=aarch64-linux-gnu -enable-ipra")]
pub struct Args {
    /// Compilation databases, Cargo.toml files, C and C++ files, objects, archives, .ll, .bc and .mir files, or folders of the last three [default: the cases that come with regdiff]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The llc to use: a path, a major version or `all`; may be repeated [default: $LLC, else that of the input's compiler, else llc on PATH, else the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Vec<String>,
    #[command(flatten)]
    clangs: Clangs,
    #[command(flatten)]
    base: Base,
    /// The checks to run [default: `build` for a build, and otherwise all but `exec`]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    check: Vec<CheckName>,
    /// Allow the inputs' code to be executed: by `exec` in the cases that name that check, and to confirm findings of `values`
    #[arg(long)]
    allow_exec: bool,
    /// The format of the report on standard output
    #[arg(long, default_value = "text")]
    format: Format,
    /// Ignore the RUN lines of the cases
    #[arg(long)]
    no_run_lines: bool,
    /// Judge only this function: its symbol, or the end of its demangled path, such as Parser::next
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Judge every unit of a build, also those that an earlier run proved, and remember none
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    policy: Policy,
    /// A file of known findings, which do not fail the run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Make the model repeat an old bug of LLVM; the only NAME is kept-def-skips-liveness
    #[arg(long, value_name = "NAME", value_parser = crate::model::quirk)]
    quirk: Vec<String>,
    /// Also show the results that pass or are expected, counts of what was tested, and the flags that were dropped from RUN lines
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    cflags: CompilerFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let policy = options::policy(Policy::default(), &args.policy)?;
    let (llcs, settings) = args
        .clangs
        .select(&args.llc, &args.cflags, &args.resources)?;
    let settings = args.base.added_to(Settings {
        checks: args.check,
        cache: Cache::of_user().filter(|_| !args.no_cache),
        function: args.function.as_deref().map(Selection::new),
        allow_exec: args.allow_exec,
        flags: args.flags.parse()?,
        no_run_lines: args.no_run_lines,
        quirks: args.quirk,
        ..settings
    })?;
    let sources = if args.paths.is_empty() {
        EMBEDDED.to_vec()
    } else {
        settings.discovery.collect(&args.paths)
    };
    let is_unit = |source: &Source| matches!(source, Source::Unit(_));
    anyhow::ensure!(
        settings.discovery.cflags.is_empty() || sources.iter().any(is_unit),
        "--cflags needs a C or C++ file or a compilation database; flags for llc go after `--`"
    );
    let is_compiled = |source: &Source| matches!(source, Source::Unit(unit) if !unit.is_bitcode());
    anyhow::ensure!(
        settings.discovery.clangs.is_empty() || sources.iter().any(is_compiled),
        "--clang needs a C or C++ file or a compilation database; for other inputs, use --llc"
    );
    anyhow::ensure!(
        settings.discovery.cargo_args.is_empty()
            || args.paths.iter().any(|it| it.ends_with("Cargo.toml")),
        "--cargo-args needs a Cargo.toml"
    );
    let baseline = Baseline::read_optional(args.baseline.as_deref())?;
    if let Some(report) = &args.junit {
        let named = args.paths.iter().chain(&args.baseline).cloned();
        let found = sources.iter().map(|source| source.name().into());
        Kind::JUnit.at(report).spare(named.chain(found))?;
    }
    let mut output = Output::new(args.format, args.verbose, &policy, baseline);
    for llc in llcs.iter().filter(|_| llcs.len() > 1) {
        output.digest.summary.coverage.require(&llc.version);
    }
    output.digest.is_of_one_function = settings.function.is_some();
    output.progress = progress_bar(sources.len() * llcs.len());
    let mut junit = args.junit.map(|path| JUnit::new(path, &policy));

    let units = sources
        .iter()
        .flat_map(|source| llcs.iter().map(move |llc| (source, llc)));
    let judge = |(source, llc)| (source, run::judge_source(source, llc, &settings));
    let mut by_llc = Vec::new();
    run::each_in_order(units, args.resources.jobs(), judge, |(source, records)| {
        output.progress.set_message(printable(&source.name()));
        output.progress.inc(1);
        by_llc.push(records);
        if by_llc.len() < llcs.len() {
            return Ok(());
        }
        let mut records: Vec<_> = by_llc.drain(..).flatten().collect();
        if records.is_empty() && settings.function.is_some() {
            return Ok(());
        }
        run::across_versions(&mut records);
        if args.verbose && args.format == Format::Text {
            output.write(&dropped_flags(source, &settings)?)?;
        }
        output.add(&mut records)?;
        junit.iter_mut().try_for_each(|junit| junit.add(&records))
    })?;

    options::require_function(&settings)?;
    (output.progress).suspend(|| warn_of_ignored_features(&llcs, &settings.flags))?;
    junit
        .iter_mut()
        .for_each(|junit| junit.conclude(&output.digest));
    junit.map(JUnit::write).transpose()?;
    Ok(output.finish()?)
}

fn dropped_flags(source: &Source, settings: &Settings) -> std::io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let configurations = source
        .load()
        .and_then(|case| case.configurations(!settings.no_run_lines, &settings.flags));
    for configuration in configurations
        .unwrap_or_default()
        .iter()
        .filter(|found| !found.dropped.is_empty())
    {
        let dropped = configuration.dropped.join(" ");
        writeln!(
            text,
            "note: {}: dropped from a RUN line: {}",
            printable(&source.name()),
            dropped.escape_debug()
        )?;
    }
    Ok(text)
}
