//! Reads a JSON compilation database, such as `compile_commands.json`.

use std::path::{self, Path};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{CommandLine, Content, Unit, read, unreadable};
use crate::input::Obstacle;
use crate::process::into_text;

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
        .map_err(|error| broken(format!("not a compilation database: {error}")))?;
    if entries.is_empty() {
        return Err(broken("the database lists no commands".to_owned()));
    }
    let here = path::absolute(".")?;
    let home = path::absolute(path)?.with_file_name("");
    let (mut counted, mut line) = (0, 1);
    let unit = |entry: &RawValue| {
        let offset = entry.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        match command_of(entry, &home, cflags) {
            Ok(command) => {
                let source = command.folder.join(&command.file);
                let source = source.canonicalize().unwrap_or(source);
                Unit {
                    name: source
                        .strip_prefix(&here)
                        .unwrap_or(&source)
                        .display()
                        .to_string(),
                    content: Ok(Content::Command(command)),
                }
            }
            Err(cause) => Unit {
                name: format!("{}:{line}", path.display()),
                content: Err(broken(format!("broken entry: {cause}"))),
            },
        }
    };
    Ok(entries.into_iter().map(unit).collect())
}

fn broken(cause: String) -> Obstacle {
    Obstacle::invalid("database", cause)
}

/// A relative `directory` counts from `home`, the folder of the database.
fn command_of(entry: &RawValue, home: &Path, cflags: &[String]) -> Result<CommandLine, String> {
    // By way of a value, so that the message has no position within the entry.
    let entry: Entry = serde_json::from_str(entry.get())
        .and_then(serde_json::from_value)
        .map_err(|error| error.to_string())?;
    let mut words = match (entry.arguments, entry.command) {
        (Some(arguments), _) => arguments,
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
    Ok(CommandLine {
        folder: home.join(entry.directory),
        file: entry.file.into(),
        output: entry.output.map(Into::into),
        words,
    })
}
