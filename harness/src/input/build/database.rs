//! Reads a JSON compilation database, such as `compile_commands.json`.

use std::collections::HashSet;
use std::path::{self, Path};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{CommandLine, Content, SOURCES, Unit, read, unreadable};
use crate::input::Obstacle;
use crate::process::into_text;

/// Those of languages that clang does not compile.
const OTHER_SOURCES: [&str; 7] = ["rs", "swift", "go", "zig", "d", "f", "f90"];
const OBJECTS: [&str; 5] = ["o", "obj", "lo", "a", "so"];

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
    output: Option<String>,
}

/// A unit for each entry. A broken entry is a unit too, which says what is wrong with it.
pub(super) fn units(path: &Path, cflags: &[String]) -> Result<Vec<Unit>, Obstacle> {
    let text = into_text(read(path).map_err(unreadable)?);
    let text = text.trim_start_matches('\u{feff}');
    let entries: Vec<&RawValue> = serde_json::from_str(text)
        .map_err(|error| broken(format!("not a compilation database: {}", describe(&error))))?;
    let here = path::absolute(".")?;
    let home = path::absolute(path)?.with_file_name("");
    let unit_of = |command: CommandLine| {
        let source = command.folder.join(&command.file);
        let source = source.canonicalize().unwrap_or(source);
        let name = source.strip_prefix(&here).unwrap_or(&source);
        Unit::new(name.display().to_string(), Ok(Content::Command(command)))
    };
    let (mut counted, mut line, mut others) = (0, 1, Vec::new());
    let unit = |entry: &RawValue| {
        let offset = entry.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        Some(match command_of(entry, &home, cflags).transpose()? {
            Ok(command) => {
                others.extend(other_sources(&command));
                match may_compile(&command) {
                    true => unit_of(command),
                    // The file's own name is for the entry that compiles it.
                    false => Unit::new(
                        format!("{}:{line}", path.display()),
                        Err(Obstacle::no_code(
                            "its command compiles nothing, as for a link",
                        )),
                    ),
                }
            }
            Err(cause) => Unit::new(
                format!("{}:{line}", path.display()),
                Err(broken(format!("broken entry: {cause}"))),
            ),
        })
    };
    let mut units: Vec<_> = entries.into_iter().filter_map(unit).collect();
    let mut listed: HashSet<_> = units.iter().map(|it| it.name.clone()).collect();
    let others = others.into_iter().map(unit_of);
    units.extend(others.filter(|it| listed.insert(it.name.clone())));
    match units.is_empty() {
        true => Err(broken("the database lists no commands".to_owned())),
        false => Ok(units),
    }
}

/// `ninja -t compdb` lists every step of a build, each with its first input as `file`.
fn may_compile(command: &CommandLine) -> bool {
    let file = &command.file;
    let may_name_language = |word: &String| {
        ["-c", "-S", "-cc1"].contains(&word.as_str())
            || word.starts_with("-x")
            || word.starts_with('@')
    };
    match &command.output {
        _ if is_among(file, &OBJECTS) => false,
        _ if is_among(file, &OTHER_SOURCES) => true,
        _ if command.names_compiler() => {
            is_among(file, &SOURCES) || command.words.iter().any(may_name_language)
        }
        Some(output) => is_among(output, &OBJECTS),
        None => is_among(file, &SOURCES) || command.words.iter().any(|word| word == "-c"),
    }
}

/// The command for each further source that it compiles and links in one step. ninja names only the first.
fn other_sources(command: &CommandLine) -> Vec<CommandLine> {
    let stops_early = |word: &String| ["-c", "/c", "-S", "-E", "-cc1"].contains(&word.as_str());
    if command.words.iter().any(stops_early) || !command.names_compiler() {
        return Vec::new();
    }
    let is_source = |pair: &&[String]| {
        let file = Path::new(&pair[1]);
        !["-include", "-imacros", "-o", "-MT", "-MQ"].contains(&pair[0].as_str())
            && is_among(file, &SOURCES)
            && command.folder.join(file).is_file()
    };
    let for_source = |pair: &[String]| CommandLine {
        file: (&pair[1]).into(),
        ..command.clone()
    };
    command
        .words
        .windows(2)
        .filter(is_source)
        .map(for_source)
        .collect()
}

fn is_among(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

/// serde quotes a string that is in the wrong place, and that may be a command with secrets.
fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.split_once(" \"").zip(message.rsplit_once('"')) {
        Some(((before, _), (_, after))) => format!("{before}{after}"),
        None => message,
    }
}

fn broken(cause: String) -> Obstacle {
    Obstacle::invalid("database", cause)
}

/// A relative `directory` counts from `home`, the folder of the database. ninja gives its phony targets an
/// empty `command`, for which this returns `None`.
fn command_of(
    entry: &RawValue,
    home: &Path,
    cflags: &[String],
) -> Result<Option<CommandLine>, String> {
    // By way of a value, so that the message has no position within the entry.
    let entry: Entry = serde_json::from_str(entry.get())
        .and_then(serde_json::from_value)
        .map_err(|error| describe(&error))?;
    let mut words = match (entry.arguments, entry.command) {
        (Some(arguments), _) => arguments,
        (None, Some(command)) if command.trim().is_empty() => return Ok(None),
        (None, Some(command)) => {
            shlex::split(&command).ok_or("a quote is not closed in `command`")?
        }
        (None, None) => return Err("it has neither `arguments` nor `command`".to_owned()),
    };
    if words.is_empty() {
        return Err("its command is empty".to_owned());
    }
    // What follows `--` is a file.
    let end = words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len());
    words.splice(end..end, cflags.iter().cloned());
    Ok(Some(CommandLine {
        folder: home.join(entry.directory),
        file: entry.file.into(),
        output: entry.output.map(Into::into),
        replacement: None,
        words,
    }))
}
