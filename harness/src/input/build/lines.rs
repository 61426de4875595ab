//! Gets the IR of a unit with the debug information that tells its lines.

use std::path::Path;

use memchr::memmem;

use super::{Bitcode, CommandLine, Content, MAX_BYTES, Unit, clang};
use crate::input::Source;
use crate::llc::{Language, Llc};
use crate::process::Limits;

/// Flags with which debug information would name other files than those on disk.
const MAPS: [&str; 4] = [
    "-fdebug-prefix-map",
    "-ffile-prefix-map",
    "-fdebug-compilation-dir=",
    "-ffile-compilation-dir=",
];

impl Source {
    /// Modules that may define `symbols`, each with whether it is this source's code. There is
    /// none if the lines cannot be had.
    pub fn with_lines(&self, symbols: &[String], llc: &Llc, limits: Limits) -> Vec<(String, bool)> {
        let limits = Limits {
            output: MAX_BYTES,
            ..limits
        };
        let modules = match self {
            Self::Unit(unit) => unit.with_lines(symbols, limits),
            Self::File(path) => of_file(path).into_iter().collect(),
            Self::Embedded { .. } => Vec::new(),
        };
        let print = |(bitcode, is_own): (Bitcode, bool)| {
            Some((
                llc.print_module(&bitcode.bytes, false, true, limits)?
                    .ok()?,
                is_own,
            ))
        };
        modules.into_iter().filter_map(print).collect()
    }
}

fn of_file(path: &Path) -> Option<(Bitcode, bool)> {
    let is_bitcode = Language::of(path) == Some(Language::Bitcode);
    Some((is_bitcode.then(|| Bitcode::of_file(path))??, true))
}

impl Unit {
    fn with_lines(&self, symbols: &[String], limits: Limits) -> Vec<(Bitcode, bool)> {
        match (&self.content, &self.project) {
            (Ok(Content::Command(command)), _) => {
                let compiled = clang::compile(&with_line_tables(command), limits);
                compiled
                    .into_iter()
                    .map(|bitcode| (bitcode, true))
                    .collect()
            }
            // With debug information, rustc may put a function into another codegen unit.
            (Ok(Content::Bitcode(_)), Some(project)) => {
                let names = |it: &Bitcode| {
                    symbols
                        .iter()
                        .any(|name| memmem::find(&it.bytes, name.as_bytes()).is_some())
                };
                let fitting = project
                    .with_lines()
                    .iter()
                    .filter_map(|unit| match &unit.content {
                        Ok(Content::Bitcode(it)) if names(it) => {
                            Some((it.clone(), unit.name == self.name))
                        }
                        _ => None,
                    });
                let mut modules: Vec<_> = fitting.collect();
                modules.sort_by_key(|(_, is_own)| !is_own);
                modules
            }
            (Ok(Content::Bitcode(bitcode)), None) => vec![(bitcode.clone(), true)],
            (Err(_), _) => Vec::new(),
        }
    }
}

fn with_line_tables(command: &CommandLine) -> CommandLine {
    let mut words = command.words.clone();
    words.retain(|word| !MAPS.iter().any(|flag| word.starts_with(flag)));
    // The last such flag counts, and what follows `--` is a file.
    let end = words
        .iter()
        .rposition(|word| word == "--")
        .unwrap_or(words.len());
    words.insert(end, "-gline-tables-only".to_owned());
    CommandLine {
        words,
        ..command.clone()
    }
}
