//! `regdiff import`: saves each unit of a build as a `.ll` case.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use regdiff::input::{Obstacle, Source};
use regdiff::llc::Llc;
use regdiff::output::Kind;
use regdiff::run::{self, Settings};
use regdiff::verdict::{Status, Verdict};

use crate::options::{CompilerFlags, LlcFlags, Resources, one_llc};
use crate::output::progress_bar;

/// Save each source file of a build as a .ll file, with a RUN line that repeats its compilation
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff import build/compile_commands.json -o cases
  regdiff import a.c b.cpp -o cases --cflags '-O2 -fPIC' --llc 22")]
pub struct Args {
    /// Compilation databases, Cargo.toml files, C and C++ files, objects, archives and bitcode
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The folder for the .ll files
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The llc that the files are for: a path or a major version [default: $LLC, else that of the input's compiler]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    #[command(flatten)]
    cflags: CompilerFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let llc = one_llc(args.llc.clone())?;
    let settings = Settings {
        flags: args.flags.parse()?,
        ..(args.cflags).settings(
            args.llc.as_slice(),
            std::slice::from_ref(&llc),
            &args.resources,
        )?
    };
    let sources = settings.discovery.collect(&args.inputs);
    let file_for =
        |unit: &str, taken: &mut _| Kind::Case.at(args.output.join(file_name(unit, taken)));
    let mut possible = HashSet::new();
    for source in &sources {
        file_for(&source.name(), &mut possible).spare(&args.inputs)?;
    }
    let progress = progress_bar(sources.len());
    let (mut names, mut notes) = (HashSet::new(), HashSet::new());
    let (mut written, mut skipped, mut failed) = (0, 0, 0);
    let say = |line: String| {
        progress.suspend(|| writeln!(io::stderr(), "{}", regdiff::report::printable(&line)))
    };

    let import = |source| (Source::name(source), import(source, &llc, &settings));
    run::each_in_order(
        sources.iter(),
        args.resources.jobs(),
        import,
        |(name, result)| {
            progress.set_message(regdiff::report::printable(&name));
            progress.inc(1);
            match result {
                Ok((text, own_notes)) => {
                    file_for(&name, &mut names).write(&text)?;
                    written += 1;
                    for note in own_notes.into_iter().filter(|&note| notes.insert(note)) {
                        say(format!("note: {note}"))?;
                    }
                }
                Err(obstacle) if obstacle.verdict == Verdict::Invalid => {
                    failed += 1;
                    say(format!("regdiff: {obstacle}"))?;
                }
                Err(obstacle) => {
                    skipped += 1;
                    say(format!("skipped {name}: {obstacle}"))?;
                }
            }
            anyhow::Ok(())
        },
    )?;
    progress.finish_and_clear();
    let folder = args.output.display();
    writeln!(
        io::stdout(),
        "{folder}: {written} written, {skipped} skipped, {failed} failed"
    )?;
    Ok(if failed > 0 || written == 0 {
        Status::Error
    } else {
        Status::Passed
    })
}

fn import(
    source: &Source,
    llc: &Llc,
    settings: &Settings,
) -> Result<(String, Vec<&'static str>), Obstacle> {
    let (case, llc) = settings.prepare(settings.open(source)?, llc)?;
    Ok((
        case.as_imported(&llc, &settings.flags)?,
        case.notes().to_vec(),
    ))
}

/// `src/a.c` becomes `a.ll`, `libz.a(crc.o)` becomes `crc.ll`, and a name that is taken gets a number.
fn file_name(unit: &str, taken: &mut HashSet<String>) -> String {
    let last = unit.rsplit(['/', '(']).next().unwrap_or_default();
    let stem = last.rsplit_once('.').map_or(last, |(stem, _)| stem);
    let numbered = (2..).map(|number| format!("{stem}-{number}.ll"));
    let mut candidates = [format!("{stem}.ll")].into_iter().chain(numbered);
    candidates
        .find(|name| taken.insert(name.clone()))
        .expect("there is no last number")
}
