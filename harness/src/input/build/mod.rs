//! The units of a build: source files, the entries of a compilation database, the codegen units of a
//! Cargo project, and the bitcode in objects and archives. Each becomes IR with the llc flags that repeat its compilation.

mod backend;
mod bitcode;
mod cargo;
mod clang;
mod command_line;
mod database;
mod launch;
mod lines;
mod lto;
mod module;
mod object;
mod replacement;
mod secrets;
mod shipped;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Obstacle, Source};
use crate::llc::{Language, Llc};
use crate::process::{Limits, quote};
pub(super) use bitcode::Bitcode;
pub use cargo::stand_in_for_rustc;
use command_line::CommandLine;
pub(super) use module::{clang_major, relocation_flags};
pub use replacement::Clang;
pub(super) use secrets::Secrets;
pub use shipped::Shipped;

const SOURCES: [&str; 14] = [
    "c", "i", "cc", "cp", "cpp", "cxx", "c++", "ii", "cppm", "m", "mm", "s", "sx", "asm",
];
/// Of a database, an object or an archive, and of the bitcode of one unit.
const MAX_BYTES: u64 = 2 << 30;

/// One translation unit.
#[derive(Debug, PartialEq, Eq)]
pub struct Unit {
    pub(super) name: String,
    /// The file that the user named.
    input: PathBuf,
    project: Option<Arc<cargo::Project>>,
    content: Result<Content, Obstacle>,
}

#[derive(Debug, PartialEq, Eq)]
enum Content {
    Command(CommandLine),
    Bitcode(Bitcode),
}

impl Unit {
    fn new(name: String, content: Result<Content, Obstacle>) -> Self {
        Self {
            name,
            input: PathBuf::new(),
            project: None,
            content,
        }
    }

    /// The file that the user named, as a word for a shell.
    pub fn input_word(&self) -> String {
        let path = self.input.to_string_lossy();
        quote(&format!(
            "{}{path}",
            if path.starts_with('-') { "./" } else { "" }
        ))
    }

    pub fn is_bitcode(&self) -> bool {
        matches!(self.content, Ok(Content::Bitcode(_)))
    }

    /// Whether the user named its source file, so that regdiff chooses the compiler.
    pub fn is_bare_source(&self) -> bool {
        !self.is_bitcode() && self.input == Path::new(&self.name)
    }

    /// All that tells what the unit ships, if no compiler has to be run for that: the command and its
    /// object, or the bitcode with its flags and any object.
    pub fn parts_on_disk(&self) -> Option<Vec<Cow<'_, [u8]>>> {
        let (description, mut parts) = match self.content.as_ref().ok()? {
            Content::Command(command) => {
                let object = read(
                    command
                        .output
                        .as_ref()
                        .filter(|_| command.replacement.is_none())?,
                )
                .ok()?;
                (format!("{command:?}"), vec![object.into()])
            }
            Content::Bitcode(it) => {
                let object = it.shipped.as_ref().map(shipped::Origin::basis);
                let parts = [
                    Some(it.bytes[..].into()),
                    object.unwrap_or(Some(Cow::default())),
                ];
                (
                    format!("{:?}", (&it.cc1, &it.rustc, &it.tools)),
                    parts.into_iter().collect::<Option<_>>()?,
                )
            }
        };
        parts.extend([self.name.as_bytes().into(), description.into_bytes().into()]);
        Some(parts)
    }

    /// Runs the compiler, if the unit is not bitcode yet.
    pub(super) fn bitcode(&self, limits: Limits) -> Result<Bitcode, Obstacle> {
        let bitcode = match &self.content {
            Ok(Content::Command(command)) => clang::compile(command, limits),
            Ok(Content::Bitcode(bitcode)) => Ok(bitcode.clone()),
            Err(obstacle) => Err(obstacle.clone()),
        };
        bitcode.map_err(|obstacle| obstacle.naming(&self.name))
    }
}

/// Turns the paths that a user names into sources.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    /// Added to every compiler command.
    pub cflags: Vec<String>,
    /// Added to `cargo build`.
    pub cargo_args: Vec<String>,
    /// The llc that the user named, whose clang compiles a bare source file.
    pub llc: Option<Llc>,
    /// Each compiles every command for its own llc.
    pub clangs: Vec<Clang>,
}

impl Discovery {
    /// Like [`super::collect`], but a named file may also be part of a build. A folder never yields
    /// one, since a database holds commands, and these run only when the user asks for it.
    pub fn collect(&self, paths: &[impl AsRef<Path>]) -> Vec<Source> {
        let sources_of = |path: &Path| match self.units(path) {
            Some(units) => {
                let source = |unit| {
                    Source::Unit(Arc::new(Unit {
                        input: path.to_owned(),
                        ..unit
                    }))
                };
                numbered(units).map(source).collect()
            }
            None => super::collect(&[path]),
        };
        paths
            .iter()
            .map(AsRef::as_ref)
            .flat_map::<Vec<_>, _>(sources_of)
            .collect()
    }

    /// The clang of `--clang` that `llc` belongs to.
    pub fn clang_of(&self, llc: &Llc) -> Option<&Clang> {
        self.clangs.iter().find(|clang| clang.llc.path == llc.path)
    }

    /// `source` as it is compiled for `llc`.
    pub fn for_llc(&self, source: &Source, llc: &Llc) -> Source {
        if let (Source::Unit(unit), Some(clang)) = (source, self.clang_of(llc))
            && let Ok(Content::Command(command)) = &unit.content
        {
            let command = CommandLine {
                replacement: Some(clang.path.clone()),
                ..command.clone()
            };
            return Source::Unit(Arc::new(Unit {
                name: unit.name.clone(),
                input: unit.input.clone(),
                project: None,
                content: Ok(Content::Command(command)),
            }));
        }
        source.clone()
    }

    /// `--cflags` or `--cargo-args` as a shell takes it, without secrets, if it bears on `unit`.
    pub fn option_for(&self, unit: &Unit) -> Option<String> {
        let (option, words) = match unit.is_bitcode() {
            false => ("--cflags", &self.cflags),
            true if unit.input.ends_with("Cargo.toml") => ("--cargo-args", &self.cargo_args),
            true => return None,
        };
        (!words.is_empty()).then(|| format!("{option} {}", secrets::quote_without_values(words)))
    }

    /// Leaves each command with the object that it alone writes. With added flags or another clang, it writes another.
    fn with_outputs(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        let mut writers: HashMap<PathBuf, Vec<&mut CommandLine>> = HashMap::new();
        for unit in &mut units {
            if let Ok(Content::Command(command)) = &mut unit.content {
                let output = shipped::output_of(command)
                    .filter(|_| self.cflags.is_empty() && self.clangs.is_empty());
                command.output = None;
                if let Some(path) = output.and_then(|path| path.canonicalize().ok()) {
                    writers.entry(path).or_default().push(command);
                }
            }
        }
        for (path, mut commands) in writers {
            if let [only] = &mut commands[..] {
                only.output = Some(path).filter(|path| path.is_file());
            }
        }
        units
    }

    fn units(&self, path: &Path) -> Option<Vec<Unit>> {
        if path.is_dir() || Language::of(path).is_some() {
            return None;
        }
        let name = path.display().to_string();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let units = match extension.to_str()? {
            "json" => database::units(path, &self.cflags).map(|units| self.with_outputs(units)),
            "toml" if path.ends_with("Cargo.toml") => cargo::units(path, &self.cargo_args),
            extension if SOURCES.contains(&extension) => {
                let command = clang::command_for(path, &self.cflags, self.llc.as_ref());
                command.map(|command| vec![Unit::new(name.clone(), Ok(Content::Command(command)))])
            }
            "o" | "obj" | "a" | "rlib" | "lib" => object::units(path),
            _ if object::is_recognized(path) => object::units(path),
            _ => return None,
        };
        Some(units.unwrap_or_else(|obstacle| vec![Unit::new(name, Err(obstacle))]))
    }
}

/// A file that is compiled twice, or a member's name that repeats, becomes `NAME#2`.
fn numbered(units: Vec<Unit>) -> impl Iterator<Item = Unit> {
    let mut counts = HashMap::new();
    units.into_iter().map(move |mut unit| {
        let count = counts.entry(unit.name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            unit.name += &format!("#{count}");
        }
        unit
    })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 30;
        return Err(io::Error::other(format!(
            "it is larger than the limit of {limit} GiB"
        )));
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(error: io::Error) -> Obstacle {
    Obstacle::invalid("case", format!("cannot read the file: {error}"))
}
