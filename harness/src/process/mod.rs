//! The only code that starts programs. Every run has limits on time, memory and output, and leaves
//! no process behind.

mod cleanup;
mod clock;
mod digest;
mod files;
mod trouble;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;
use std::{iter, thread};

use rustix::process::Signal;

use cleanup::Group;
pub use cleanup::Scratch;
pub use clock::Moment;
pub use digest::{digest, short_name};
pub use files::{
    cache_folder, create_file, find_program, find_tool, locate, numbered_tools, replace_file,
};
pub use trouble::{OUT_OF_MEMORY, Trouble};

/// How long a program that ran out of time may take to say where it was.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// A read of fewer bytes is followed by a pause, which is too short for the pipe to fill.
const TRICKLE_BYTES: usize = 4096;
const TRICKLE_PAUSE: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// Bytes of address space. Emulators and sanitized builds reserve too much to have a limit.
    pub memory: Option<u64>,
    /// Bytes on each of standard output and standard error.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(120),
            memory: Some(8 << 30),
            output: 256 << 20,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Flooded,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.ending, Ending::Exited(status) if status.success())
    }
}

/// A program with its arguments. No shell ever sees them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    program: PathBuf,
    args: Vec<OsString>,
    /// `None` removes a variable.
    env: BTreeMap<OsString, Option<OsString>>,
    folder: Option<PathBuf>,
    stdin: Option<Vec<u8>>,
}

impl Command {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            folder: None,
            stdin: None,
        }
    }

    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), Some(value.into()));
        self
    }

    pub fn without_env(mut self, name: impl Into<OsString>) -> Self {
        self.env.insert(name.into(), None);
        self
    }

    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(bytes.into());
        self
    }

    /// The command as a user would type it.
    pub fn display(&self) -> String {
        let args = self.args.iter().map(OsString::as_os_str);
        let words = iter::once(self.program.as_os_str()).chain(args);
        words
            .map(|word| quote(&word.to_string_lossy()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Runs to the end or to a limit. It is an error if the program cannot start, or is killed from outside.
    pub fn run(self, limits: Limits) -> io::Result<Finished> {
        let program = self.program.clone();
        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
        let (handle, group) = Group::start(limits, || {
            // The expression holds our ends of the pipes, so it must not outlive the start.
            self.expression()
                .stdout_file(stdout_writer)
                .stderr_file(stderr_writer)
                .start()
        })?;

        let finished = thread::scope(|scope| {
            let stdout = scope.spawn(|| drain(stdout, limits.output, &group));
            let stderr = scope.spawn(|| drain(stderr, limits.output, &group));
            let status = wait(&handle, limits.time, &group);
            // Descendants would keep the pipes open.
            group.signal(Signal::KILL);
            handle.wait()?;
            let [stdout, stderr] =
                [stdout, stderr].map(|reader| reader.join().expect("reading does not panic"));
            io::Result::Ok(match (stdout?, stderr?) {
                (Some(stdout), Some(stderr)) => Finished {
                    ending: status?.map_or(Ending::TimedOut, Ending::Exited),
                    stdout,
                    stderr: into_text(stderr),
                },
                _ => Finished {
                    ending: Ending::Flooded,
                    stdout: Vec::new(),
                    stderr: String::new(),
                },
            })
        })?;
        Trouble::notice(&program, &finished).map_err(io::Error::other)?;
        Ok(finished)
    }

    /// The standard output of a run that succeeds. Otherwise the line that best says why it did not.
    pub fn output(self, limits: Limits) -> Result<Vec<u8>, String> {
        let program = self.program.display().to_string();
        let finished =
            (self.run(limits)).map_err(|error| format!("cannot run {program}: {error}"))?;
        let lines = || finished.stderr.lines();
        let complaint = lines()
            .find(|line| line.contains("error: "))
            .or(lines().next());
        match finished.ending {
            _ if finished.succeeded() => Ok(finished.stdout),
            Ending::Exited(status) => {
                Err(complaint.map_or(format!("{program}: {status}"), str::to_owned))
            }
            Ending::TimedOut => Err(format!("{program} ran out of time after {:?}", limits.time)),
            Ending::Flooded => Err(format!(
                "{program} wrote more than {} MiB",
                limits.output >> 20
            )),
        }
    }

    fn expression(self) -> duct::Expression {
        // As an `OsString`, a bare name is looked up on PATH; as a path it would mean `./name`.
        let mut expression = duct::cmd(self.program.into_os_string(), self.args).unchecked();
        for (name, value) in self.env {
            expression = match value {
                Some(value) => expression.env(name, value),
                None => expression.env_remove(name),
            };
        }
        if let Some(folder) = self.folder {
            expression = expression.dir(folder);
        }
        match self.stdin {
            Some(bytes) => expression.stdin_bytes(bytes),
            None => expression.stdin_null(),
        }
        .before_spawn(|command| {
            command.process_group(0);
            Ok(())
        })
    }
}

/// Turns this process into another program, with the same streams and limits. Only a failure returns.
pub fn replace_with(program: &OsString, arguments: &[OsString]) -> io::Error {
    std::process::Command::new(program).args(arguments).exec()
}

/// The exit status, or `None` when time ran out.
fn wait(handle: &duct::Handle, time: Duration, group: &Group) -> io::Result<Option<ExitStatus>> {
    let mut left = time;
    while !left.is_zero() {
        let started = Moment::now();
        if let Some(output) = handle.wait_timeout(left.min(clock::TICK))? {
            return Ok(Some(output.status));
        }
        if !group.is_stopped() {
            left = left.saturating_sub(started.elapsed());
        }
    }
    // LLVM's tools answer this signal by printing the pass and the function that they were in.
    group.signal(Signal::ABORT);
    handle.wait_timeout(LAST_WORDS)?;
    Ok(None)
}

/// All that comes through the pipe, or `None` after killing a writer that passed the limit.
fn drain(pipe: PipeReader, limit: u64, group: &Group) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    if Unhurried(pipe).take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        group.signal(Signal::KILL);
        return Ok(None);
    }
    Ok(Some(bytes))
}

/// llc writes standard error a word at a time. Waking for each costs more than judging the output.
struct Unhurried(PipeReader);

impl Read for Unhurried {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if (1..buffer.len().min(TRICKLE_BYTES)).contains(&count) {
            thread::sleep(TRICKLE_PAUSE);
        }
        Ok(count)
    }
}

/// Like `String::from_utf8_lossy`, without its slow scan and its copy when the text is valid.
pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// One word for a POSIX shell.
pub fn quote(word: &str) -> String {
    // shlex would also quote the `=` and `,` that nearly every llc flag has.
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
    quoted.expect("only NUL can be refused").into_owned()
}
