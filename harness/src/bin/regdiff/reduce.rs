//! `regdiff reduce`: shrinks a case, and keeps the smallest version so far in the output file.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use indicatif::ProgressBar;
use regdiff::llc::Language;
use regdiff::output::{Kind, OutputFile};
use regdiff::reduce::{Observer, ReduceError, Wanted, reduce};
use regdiff::run::{Selection, Settings};
use regdiff::verdict::{CheckName, Status};

use crate::options::{
    Base, CompilerFlags, LlcFlags, Resources, cases_of, one_llc, require_function,
};

/// Shrink a file to a few lines that still show its finding
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff reduce big.ll -o small.ll --llc 22 -- -enable-ipra
  regdiff reduce big.mir -o small.mir --check renames --function inflate")]
pub struct Args {
    /// A .ll, .bc or .mir file, or a build, whose first source file with a finding is taken
    file: PathBuf,
    /// The file for the result; it always holds the smallest case so far
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The llc to use: a path or a major version [default: $LLC, else that of the input's compiler, else llc on PATH, else the newest llc-N]
    #[arg(long, value_name = "L")]
    llc: Option<String>,
    #[command(flatten)]
    base: Base,
    /// Keep a finding of this check
    #[arg(long, value_name = "C")]
    check: Option<CheckName>,
    /// Keep a finding whose signature contains this text, such as return-address
    #[arg(long, value_name = "TEXT")]
    signature: Option<String>,
    /// Keep a finding in this function
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Make the model repeat an old bug of LLVM; the only NAME is kept-def-skips-liveness
    #[arg(long, value_name = "NAME")]
    quirk: Vec<String>,
    /// Ignore the file's RUN lines
    #[arg(long)]
    no_run_lines: bool,
    #[command(flatten)]
    cflags: CompilerFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    flags: LlcFlags,
}

struct Smallest {
    file: OutputFile,
    lines: usize,
    progress: ProgressBar,
}

impl Observer for Smallest {
    fn improved(&mut self, text: &str) -> io::Result<()> {
        self.lines = text.lines().count();
        self.file.write(text).map_err(io::Error::other)
    }

    fn trying(&mut self, what: &str, lines: usize) {
        (self.progress).set_message(format!("{lines} lines, dropping {what}"));
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let (language, extension) = match Language::of(&args.file) {
        Some(Language::Mir) => (Language::Mir, "mir"),
        _ => (Language::Ir, "ll"),
    };
    let out = args.output.display();
    ensure!(
        Language::of(&args.output) == Some(language),
        "{out}: the output of this reduction must be named .{extension}"
    );
    let file = Kind::Case.at(&args.output);
    file.spare([&args.file])?;
    let llc = one_llc(args.llc.clone())?;
    let settings = args.base.added_to(Settings {
        flags: args.flags.parse()?,
        no_run_lines: args.no_run_lines,
        quirks: args.quirk,
        function: args.function.as_deref().map(Selection::new),
        ..(args.cflags).settings(
            args.llc.as_slice(),
            std::slice::from_ref(&llc),
            &args.resources,
        )?
    })?;
    let wanted = Wanted {
        check: args.check,
        signature: args.signature,
        function: args.function,
    };
    let mut output = Smallest {
        file,
        lines: 0,
        progress: ProgressBar::new_spinner().with_message("looking for the finding"),
    };
    output.progress.tick();
    let jobs = args.resources.jobs();
    let name = args.file.display();
    let mut result = Err(anyhow!(
        "{name}: no unit has such a finding; `regdiff check` lists those that there are"
    ));
    for prepared in cases_of(&args.file, &llc, &settings) {
        let (case, llc) = match prepared {
            Ok((case, llc)) => (case.without_secrets(), llc),
            Err(error) => {
                result = Err(error);
                continue;
            }
        };
        let settings = Settings {
            limits: settings.limits_for(&case),
            ..settings.clone()
        };
        match reduce(&case, &llc, &settings, &wanted, jobs, &mut output) {
            Err(ReduceError::NoFinding(..)) if case.is_from_build() => {}
            Err(error @ ReduceError::Input(_)) => result = Err(error.into()),
            last => {
                result = last.map_err(Into::into);
                break;
            }
        }
    }
    output.progress.finish_and_clear();
    require_function(&settings)?;
    let reduced = result?;
    writeln!(
        io::stdout(),
        "{out}: {} in {} lines, after {} trials",
        reduced
            .finding
            .signature
            .unwrap_or_default()
            .as_str()
            .escape_debug(),
        output.lines,
        reduced.files
    )?;
    Ok(Status::Passed)
}
