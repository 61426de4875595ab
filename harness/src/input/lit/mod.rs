//! Works out from a test's RUN lines what each llc command compiles, and with which flags. Nothing is
//! executed here.
//!
//! Each file and pipe holds either a [`Feed`], which is text that regdiff can make again, or the reason
//! why it cannot. Whatever is not understood becomes such a reason, so that no flag, input or step is
//! silently ignored.

mod condition;
mod feed;
mod script;
mod shell;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::{Configuration, LineError};
use crate::llc::{Invocation, Language, Llc, OptRun};
use condition::Features;
pub(super) use feed::Feed;
use script::Script;
use shell::Command;

/// Programs that change no file which they name, and that start no llc.
const READERS: &str = "FileCheck grep egrep fgrep count diff cmp head tail wc echo true false test ls \
    mkdir llvm-objdump llvm-readobj llvm-readelf llvm-nm llvm-size llvm-dwarfdump llvm-bcanalyzer";
/// Each costs a process, and a feed is copied at every step.
const MAX_OPT_RUNS: usize = 16;

/// An error completes the sentence "llc reads ...".
type Content = Result<Feed, String>;

/// The configuration of each llc command. It is empty only if no RUN line says how to compile.
pub(super) fn read(
    text: &str,
    language: Language,
    llc: Option<&Llc>,
) -> Result<Vec<Configuration>, LineError> {
    let script = Script::read(text, &Features::of(llc))?;
    let mut session = Session {
        text,
        language,
        folder: String::new(),
        files: BTreeMap::from([("%s".to_owned(), Ok(Feed::default()))]),
        configurations: Vec::new(),
        runs_others: false,
    };
    for (line, commands) in &script.commands {
        let commands = shell::commands(commands)
            .ok_or((*line, "a quote is not closed in the RUN line".to_owned()))?;
        let mut pipe = None;
        for command in commands {
            pipe = Some(session.follow(&command, pipe.filter(|_| command.is_piped)));
        }
        session.runs_others |= script.unmet.is_some();
    }
    let mut configurations = session.configurations;
    if configurations.is_empty() && session.runs_others {
        let reason = "no RUN line runs llc; --no-run-lines compiles the file with llc's defaults";
        configurations.push(obstructed(reason.to_owned()));
    }
    for configuration in &mut configurations {
        configuration.may_fail |= script.is_expected_to_fail;
        configuration.obstacle = script.unmet.clone().or(configuration.obstacle.take());
    }
    Ok(configurations)
}

/// Whether the text says for itself how it is to be compiled.
pub(super) fn has_run_lines(text: &str) -> bool {
    !Script::read(text, &Features::of(None)).is_ok_and(|script| script.commands.is_empty())
}

fn obstructed(reason: String) -> Configuration {
    Configuration {
        obstacle: Some(reason),
        ..Configuration::default()
    }
}

/// The tool that a word names, without its folder, its version or the `%` of a substitution.
fn tool(word: &str) -> &str {
    let name = word.rsplit(['/', '%']).next().unwrap_or_default();
    let is_number = |suffix: &str| suffix.chars().all(|c| c.is_ascii_digit() || c == '.');
    match name.rsplit_once('-') {
        _ if name == "llc_dwarf" => "llc",
        Some((stem, suffix)) if is_number(suffix) => stem,
        _ => name,
    }
}

struct Session<'a> {
    text: &'a str,
    language: Language,
    /// Where `cd` has led.
    folder: String,
    files: BTreeMap<String, Content>,
    configurations: Vec<Configuration>,
    /// Whether the test runs anything but regdiff.
    runs_others: bool,
}

impl Session<'_> {
    /// Returns what the command prints.
    fn follow(&mut self, command: &Command, pipe: Option<Content>) -> Content {
        let is_wrapper = |word: &&String| {
            ["not", "--crash", "env"].contains(&word.as_str()) || word.contains('=')
        };
        let (wrappers, words) =
            (command.words).split_at(command.words.iter().take_while(is_wrapper).count());
        let Some((program, arguments)) = words.split_first() else {
            self.runs_others |= command.words.is_empty();
            return Err("an empty pipe".to_owned());
        };
        let stdin = command
            .stdin
            .as_ref()
            .map(|path| self.content(path))
            .or(pipe);
        let program = tool(program);
        self.runs_others |= program != "regdiff" && !command.is_piped;
        let unknown = Err(format!(
            "the output of `{program}`, which regdiff does not run"
        ));
        let (content, output) = match (program, arguments) {
            ("llc", _) => {
                let invocation = Invocation::read(arguments);
                let mut configuration = self.configuration(&invocation, stdin);
                configuration.may_fail = wrappers.iter().filter(|it| *it == "not").count() % 2 == 1;
                self.configurations.push(configuration);
                (
                    Err("the output of another llc".to_owned()),
                    invocation.output,
                )
            }
            ("opt" | "llvm-as" | "llvm-dis" | "cat", _) => {
                self.transform(program, arguments, stdin)
            }
            ("cp" | "mv", [from, to]) => (self.content(from), Some(to.clone())),
            ("split-file", [.., from, to]) if self.content(from) == Ok(Feed::default()) => {
                self.split_into(to);
                (unknown, None)
            }
            ("cd", [folder]) => {
                self.folder = self.path(folder);
                (unknown, None)
            }
            _ => {
                if !READERS.split_whitespace().any(|reader| reader == program) {
                    self.follow_unknown(program, arguments, &unknown);
                }
                (unknown, None)
            }
        };
        let content = match command.is_fallback {
            true => Err("a file that is written only after a failure".to_owned()),
            false => content,
        };
        for path in &command.other_outputs {
            let reason = "a file to which several streams or commands write".to_owned();
            self.files.insert(self.path(path), Err(reason));
        }
        match output.filter(|path| path != "-").or(command.stdout.clone()) {
            Some(path) => {
                self.files.insert(self.path(&path), content);
                Err("an empty pipe".to_owned())
            }
            None => content,
        }
    }

    fn split_into(&mut self, folder: &str) {
        for name in feed::part_names(self.text) {
            let feed = Feed {
                part: Some(name.to_owned()),
                ..Feed::default()
            };
            self.files
                .insert(self.path(&format!("{folder}/{name}")), Ok(feed));
        }
    }

    /// It may start llc, and may write any temporary file that it names.
    fn follow_unknown(&mut self, program: &str, arguments: &[String], output: &Content) {
        let mut words = arguments.iter().flat_map(|word| word.split_whitespace());
        if words.any(|word| tool(word) == "llc") {
            let reason =
                format!("the RUN line starts llc through `{program}`, which regdiff does not run");
            self.configurations.push(obstructed(reason));
        }
        for word in arguments {
            let path = self.path(word.split_once('=').map_or(word, |(_, value)| value));
            let inside = format!("{path}/");
            self.files.retain(|file, _| !file.starts_with(&inside));
            if path != "%s" {
                self.files.insert(path, output.clone());
            }
        }
    }

    /// One spelling for each file.
    fn path(&self, word: &str) -> String {
        let word = word
            .replace("%/", "%")
            .replace("%{s:real}", "%s")
            .replace("%{t:real}", "%t");
        let word = word.trim_start_matches("./").trim_end_matches('/');
        match word.starts_with(['%', '/']) {
            true => word.to_owned(),
            false if word == "." => self.folder.clone(),
            false => format!("{}/{word}", self.folder),
        }
    }

    fn content(&self, word: &str) -> Content {
        let known = self.files.get(&self.path(word)).cloned();
        known.unwrap_or_else(|| Err(format!("`{word}`, which is not the case or made from it")))
    }

    /// `None` for a command that is given nothing to read.
    fn input(&self, inputs: &[String], stdin: Option<Content>) -> Option<Content> {
        match inputs {
            [] => stdin,
            [dash] if dash == "-" => stdin,
            [file] => Some(self.content(file)),
            _ => Some(Err(format!("several inputs: `{}`", inputs.join(" ")))),
        }
    }

    /// What a command that turns IR into IR writes, and where.
    fn transform(
        &self,
        program: &str,
        arguments: &[String],
        stdin: Option<Content>,
    ) -> (Content, Option<String>) {
        let (run, inputs, output) = OptRun::read(arguments);
        let input = self.input(&inputs, stdin);
        let content = input
            .unwrap_or(Err("an empty pipe".to_owned()))
            .and_then(|mut feed| {
                let refusal =
                    |what| format!("the output of `{program}`, and regdiff does not follow {what}");
                let run = run.map_err(|flag| refusal(format!("`{flag}`")))?;
                match program {
                    "opt" if feed.opt_runs.len() == MAX_OPT_RUNS => {
                        return Err(refusal(format!("more than {MAX_OPT_RUNS} in a row")));
                    }
                    "opt" => feed.opt_runs.push(run),
                    _ if !run.is_empty() => return Err(refusal(format!("`{run}`"))),
                    _ => {}
                }
                Ok(feed)
            });
        // Given a file and no `-o`, these two write beside it.
        let beside = match (program, inputs.as_slice()) {
            ("llvm-as", [file]) if file != "-" => {
                Some(format!("{}.bc", file.trim_end_matches(".ll")))
            }
            ("llvm-dis", [file]) if file != "-" => {
                Some(format!("{}.ll", file.trim_end_matches(".bc")))
            }
            _ => None,
        };
        (content, output.or(beside))
    }

    fn configuration(&self, invocation: &Invocation, stdin: Option<Content>) -> Configuration {
        // A line that was written for regdiff alone may leave out `%s`.
        let content = self
            .input(&invocation.inputs, stdin)
            .unwrap_or(Ok(Feed::default()));
        let obstacle = match (&content, invocation.refused.first()) {
            (_, Some(flag)) => Some(format!(
                "the RUN line has `{flag}`, which may change the code and is not on regdiff's list of safe flags"
            )),
            (Err(what), _) => Some(format!("the RUN line's llc reads {what}")),
            (Ok(feed), _) => mismatch(invocation, feed.language(self.language)),
        };
        Configuration {
            flags: invocation.flags.clone(),
            dropped: invocation.dropped.clone(),
            feed: content.unwrap_or_default(),
            obstacle,
            may_fail: false,
        }
    }
}

/// Why the checks, which go by the language of the file, would compile it in another way.
fn mismatch(invocation: &Invocation, language: Language) -> Option<String> {
    let is_mir = language == Language::Mir;
    if invocation
        .language
        .is_some_and(|asked| (asked == Language::Mir) != is_mir)
    {
        Some("the `-x` of the RUN line is at odds with the name of the file".to_owned())
    } else if invocation.flags.has_start_point() && !is_mir {
        Some(
            "the RUN line skips the first passes, and regdiff compiles IR from the start"
                .to_owned(),
        )
    } else {
        None
    }
}
