//! The units of a build: source files, the entries of a compilation database, the codegen units of a
//! Cargo project, and the bitcode in objects and archives. Each becomes IR with the llc flags that repeat its compilation.

mod backend;
mod bitcode;
mod cargo;
mod clang;
mod command_line;
mod database;
mod lto;
mod module;
mod object;
mod shipped;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Obstacle, Source};
use crate::llc::{Language, Llc};
use crate::process::Limits;
pub(super) use bitcode::Bitcode;
pub use cargo::stand_in_for_rustc;
use command_line::CommandLine;
pub(super) use module::{clang_major, relocation_flags};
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
    content: Result<Content, Obstacle>,
}

#[derive(Debug, PartialEq, Eq)]
enum Content {
    Command(CommandLine),
    Bitcode(Bitcode),
}

impl Unit {
    /// The file on disk that `shipped` compares with, if there is one. No compiler is run for this.
    pub fn object_file(&self) -> Option<&Path> {
        let path = match self.content.as_ref().ok()? {
            Content::Command(command) => command.output.as_deref()?,
            Content::Bitcode(bitcode) => bitcode.shipped.as_ref()?.path()?,
        };
        Some(path).filter(|path| path.is_file())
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
}

impl Discovery {
    /// Like [`super::collect`], but a named file may also be part of a build. A folder never yields
    /// one, since a database holds commands, and these run only when the user asks for it.
    pub fn collect(&self, paths: &[impl AsRef<Path>]) -> Vec<Source> {
        let sources_of = |path: &Path| match self.units(path) {
            Some(units) => (numbered(units).map(Arc::new).map(Source::Unit)).collect(),
            None => super::collect(&[path]),
        };
        paths
            .iter()
            .map(AsRef::as_ref)
            .flat_map::<Vec<_>, _>(sources_of)
            .collect()
    }

    /// Leaves each command with the object that it alone writes. With added flags, it writes another.
    fn with_outputs(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        let mut writers: HashMap<PathBuf, Vec<&mut CommandLine>> = HashMap::new();
        for unit in &mut units {
            if let Ok(Content::Command(command)) = &mut unit.content {
                let output = shipped::output_of(command).filter(|_| self.cflags.is_empty());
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
                command.map(|command| {
                    vec![Unit {
                        name: name.clone(),
                        content: Ok(Content::Command(command)),
                    }]
                })
            }
            "o" | "obj" | "a" | "rlib" | "lib" => object::units(path),
            _ if object::is_recognized(path) => object::units(path),
            _ => return None,
        };
        Some(units.unwrap_or_else(|obstacle| {
            vec![Unit {
                name,
                content: Err(obstacle),
            }]
        }))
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
