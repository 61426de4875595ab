//! Runs clang up to the point where its code generator would start.
//!
//! The driver is only asked what it would do (`-###`). Its answer, a `-cc1` command, has one spelling
//! for each output and each setting of the code generator, whatever the build system wrote. That
//! command is then run with its outputs moved to a scratch folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command_line::{CommandLine, Driver, is_cc1};
use super::secrets::Secrets;
use super::shipped::Origin;
use super::{Bitcode, MAX_BYTES};
use crate::input::Obstacle;
use crate::llc::{Flags, Llc};
use crate::process::{self, Command, Limits, Scratch};
use crate::verdict::Verdict;

/// What `-cc1` does for a command that ends in machine code, now or at link time.
const CODE_ACTIONS: [&str; 5] = [
    "-emit-obj",
    "-emit-module-interface",
    "-S",
    "-emit-llvm-bc",
    "-emit-llvm",
];
/// Flags of `-cc1` that name something to write, after `=` or as the next word.
const OUTPUTS: &str = "
    -dependency-file -dependency-dot -header-include-file -module-dependency-dir -diagnostic-log-file
    -serialize-diagnostic-file -split-dwarf-output -coverage-notes-file -opt-record-file -stats-file
    -stack-usage-file -ftime-trace= -fthin-link-bitcode -fmodule-output= -fmodules-cache-path
    -index-store-path --symbol-graph-dir";

const SECTION_LIST: &str = "-fbasic-block-sections=list=";

/// The command for a source file that the user names.
pub(super) fn command_for(
    file: &Path,
    cflags: &[String],
    llc: Option<&Llc>,
) -> Result<CommandLine, Obstacle> {
    let of_llc = llc.and_then(|llc| llc.companion("clang"));
    let clang = (of_llc.or_else(|| process::find_program("clang")))
        .or_else(|| process::find_tool("clang"))
        .ok_or_else(|| {
            Obstacle::invalid(
                "compiler",
                "a source file needs clang, and there is none on PATH",
            )
        })?;
    // clang would read such a name as a flag or as a file of flags.
    let is_odd = file.to_string_lossy().starts_with(['-', '@']);
    let file = Path::new(if is_odd { "." } else { "" }).join(file);
    let first = [clang.display().to_string(), "-c".to_owned()];
    Ok(CommandLine {
        folder: std::path::absolute(".")?,
        words: [&first, cflags, &[file.display().to_string()]].concat(),
        file,
        output: None,
        replacement: None,
    })
}

pub(super) fn compile(command: &CommandLine, limits: Limits) -> Result<Bitcode, Obstacle> {
    let extension = command
        .file
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase();
    if ["s", "sx", "asm"]
        .iter()
        .any(|assembly| extension == *assembly)
    {
        return Err(assembly());
    }
    let driver = command.driver()?;
    let secrets = Secrets::of(&driver.arguments, driver.launch.values());
    let folder = driver.working_folder();
    let source = (command.folder.join(&command.file).canonicalize())
        .or_else(|_| folder.join(&command.file).canonicalize())
        .map_err(|error| {
            Obstacle::invalid("source", format!("cannot read the source file: {error}"))
        })?;
    let jobs = jobs(&driver, &secrets, limits)?;
    let reads_source = |job: &&Vec<String>| {
        let mut inputs = job.windows(3).filter(|words| words[0] == "-x");
        inputs.any(|words| {
            folder
                .join(&words[2])
                .canonicalize()
                .is_ok_and(|it| it == source)
        })
    };
    let has = |job: &[String], flag: &str| job.iter().any(|word| word == flag);
    let makes_code = |job: &[String]| CODE_ACTIONS.iter().any(|action| has(job, action));
    let job = match jobs.iter().filter(reads_source).collect::<Vec<_>>()[..] {
        [job] => job,
        [] if jobs.iter().any(|job| has(job, "-cc1as")) => return Err(assembly()),
        [] if jobs.iter().any(|job| makes_code(job)) => {
            let reason = "its command compiles another file than the entry names";
            return Err(Obstacle::new(Verdict::Unsupported, "source", reason));
        }
        [] => {
            return Err(Obstacle::no_code("its command does not compile the file"));
        }
        _ => {
            return Err(Obstacle::new(
                Verdict::Unsupported,
                "targets",
                "its command compiles for several targets at once",
            ));
        }
    };
    if has(job, "assembler-with-cpp") {
        return Err(assembly());
    } else if has(job, "-emit-pch") || !makes_code(job) {
        return Err(Obstacle::no_code(
            "its command makes no code, as for a precompiled header",
        ));
    }
    // With `-fembed-bitcode`, and for a C++ module, a second job generates the code, from flags of its own.
    let output = job
        .windows(2)
        .find(|words| words[0] == "-o")
        .map(|words| &words[1]);
    let backend = jobs
        .iter()
        .find(|later| has(later, "-cc1") && later.last() == output);

    let recipe = Recipe {
        start: driver.launch.start(job[0].as_ref()),
        compiler: driver.launch.folder.join(&job[0]),
        arguments: match command.replacement {
            Some(_) => without_precompiled_header(&job[1..], &folder),
            None => job[1..].to_vec(),
        },
        folder,
        secrets: secrets.clone(),
    };
    let bytes = (recipe.run(&["-emit-llvm-bc", "-emit-llvm-uselists"], limits)?)
        .map_err(|cause| does_not_compile(&cause))?;
    let mut bitcode = Bitcode::new(&bytes);
    // llc runs in another folder.
    let anchored = |word: &String| match word.strip_prefix(SECTION_LIST) {
        Some(file) => format!(
            "{SECTION_LIST}{}",
            driver.launch.folder.join(file).display()
        ),
        None => word.clone(),
    };
    bitcode.cc1 = Some(backend.unwrap_or(job).iter().map(anchored).collect());
    bitcode.secrets = secrets;
    bitcode.tools = Path::new(&job[0]).parent().map(Path::to_owned);
    bitcode.shipped = Some(match command.output.clone() {
        Some(path) => Origin::Output { path, source },
        None => Origin::Compiler(Arc::new(recipe)),
    });
    Ok(bitcode)
}

/// A `-cc1` command, which can be run for its bitcode or for its object.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Recipe {
    start: Command,
    pub compiler: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
    secrets: Secrets,
}

impl Recipe {
    pub(super) fn object(&self, limits: Limits) -> Result<Vec<u8>, String> {
        (self.run(&["-emit-obj"], limits)).map_err(|error| error.to_string())?
    }

    /// What the command prints with this action in place of its own.
    fn run(&self, action: &[&str], limits: Limits) -> std::io::Result<Result<Vec<u8>, String>> {
        let scratch = Scratch::new()?;
        let arguments = without_outputs(&self.arguments, &self.folder, scratch.path());
        let command = self.start.clone().args(arguments).args(action);
        let printed = command.args(["-w", "-o", "-"]).output(Limits {
            output: MAX_BYTES,
            ..limits
        });
        Ok(printed.map_err(|cause| self.secrets.hide_in_message(&cause)))
    }
}

fn does_not_compile(cause: &str) -> Obstacle {
    Obstacle::invalid("compile", format!("does not compile: {cause}"))
}

fn assembly() -> Obstacle {
    Obstacle::skipped(
        "assembly",
        "written in assembly, which llc does not compile",
    )
}

/// The commands that the driver would run.
fn jobs(driver: &Driver, secrets: &Secrets, limits: Limits) -> Result<Vec<Vec<String>>, Obstacle> {
    if is_cc1(&driver.arguments) {
        let program = driver.program.display().to_string();
        return Ok(vec![[&[program], &driver.arguments[..]].concat()]);
    }
    let program = driver.program.display();
    let question = driver
        .launch
        .start(&driver.program)
        .arg("-###")
        .args(&driver.arguments);
    let answer = (question.run(limits))
        .map_err(|error| Obstacle::invalid("compiler", format!("cannot run {program}: {error}")))?;
    let (jobs, remarks) = read_answer(&answer.stderr);
    let lines = || remarks.iter();
    if lines().any(|line| line.starts_with("gcc version ")) {
        return Err(Obstacle::skipped(
            "compiler",
            "compiled by gcc, and regdiff runs only clang",
        ));
    }
    // Older drivers exit with 0 after an error.
    if let Some(error) = lines().find(|line| line.contains("error: ")) {
        return Err(does_not_compile(&secrets.hide_in_message(error)));
    }
    if !lines().any(|line| line.starts_with("InstalledDir: ")) {
        let reason = format!("compiled by {program}, which does not answer as clang does");
        return Err(Obstacle::skipped("compiler", reason));
    }
    Ok(jobs)
}

/// The commands in what `-###` prints, and its other lines. A command has each word in quotes, and a
/// word may hold a line break.
fn read_answer(mut text: &str) -> (Vec<Vec<String>>, Vec<&str>) {
    let (mut jobs, mut remarks) = (Vec::new(), Vec::new());
    while !text.is_empty() {
        let mut job = Vec::new();
        while let Some(quoted) = text.strip_prefix(" \"") {
            let (mut word, mut chars) = (String::new(), quoted.chars());
            while let Some(c) = chars.next().filter(|&c| c != '"') {
                word.extend(if c == '\\' { chars.next() } else { Some(c) });
            }
            job.push(word);
            text = chars.as_str();
        }
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        match job.is_empty() {
            true => remarks.push(line),
            false => jobs.push(job),
        }
        text = rest;
    }
    (jobs, remarks)
}

/// Only the clang that wrote a precompiled header can read it, so another gets the header itself.
fn without_precompiled_header(arguments: &[String], folder: &Path) -> Vec<String> {
    let mut kept = arguments.to_vec();
    if let Some(at) = kept.windows(2).position(|it| it[0] == "-include-pch") {
        let header = Path::new(&kept[at + 1]).with_extension("");
        let is_named = |words: &[String]| words[0] == "-include" && header == Path::new(&words[1]);
        if kept.windows(2).any(is_named) {
            kept.drain(at..at + 2);
        } else if folder.join(&header).is_file() {
            kept.splice(
                at..at + 2,
                ["-include".to_owned(), header.display().to_string()],
            );
        }
    }
    kept
}

/// The arguments of a `-cc1` that has no action, and writes nothing outside `scratch`.
fn without_outputs(arguments: &[String], folder: &Path, scratch: &Path) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = arguments.iter().peekable();
    while let Some(word) = words.next() {
        let (flag, value) = word
            .split_once('=')
            .map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
        let is_output = |output: &str| {
            output == flag || value.is_some() && output.strip_suffix('=') == Some(flag)
        };
        if OUTPUTS.split_whitespace().any(is_output) {
            let path = scratch
                .join(flag.trim_start_matches('-'))
                .display()
                .to_string();
            match value {
                Some(_) => kept.push(format!("{flag}={path}")),
                None => kept.extend(
                    words
                        .next()
                        .map(|_| [word.clone(), path])
                        .into_iter()
                        .flatten(),
                ),
            }
            continue;
        }
        let is_dropped = match flag {
            "-o" => words.next().is_some(),
            // These copy the values of macros into the debug information.
            "-dwarf-debug-flags" => words.next().is_some(),
            "-debug-info-macro" => true,
            "-mllvm" => words.next_if(|flag| Flags::only_reports(flag)).is_some(),
            // A build that is only configured has the header, which cmake also names, and no PCH yet.
            "-include-pch" if arguments.iter().any(|word| word == "-include") => {
                words.next_if(|file| !folder.join(file).exists()).is_some()
            }
            // A warning is no reason to leave a unit unjudged.
            "-Werror" | "-fcolor-diagnostics" | "-ftime-trace" | "-fembed-bitcode" => true,
            _ => CODE_ACTIONS.contains(&flag),
        };
        kept.extend((!is_dropped).then(|| word.clone()));
    }
    kept
}
