//! Finds the crates whose code ships: those that the user asked cargo for, and what is linked into them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, Message};
use walkdir::WalkDir;

use super::dump;
use super::rustc::{Invocation, RECORD};
use crate::input::Obstacle;
use crate::input::build::bitcode::{MAGIC, WRAPPER_MAGIC};

pub(super) struct Crate {
    pub command: Invocation,
    /// Each has its bitcode beside it.
    pub objects: Vec<PathBuf>,
    /// Its objects are bitcode.
    pub awaits_link: bool,
}

pub(super) struct Shipping {
    pub crates: Vec<Crate>,
    /// Those that the build scripts of these crates compiled.
    pub native_libraries: BTreeSet<String>,
}

/// cargo links an output to the place where users look for it, so files are told apart by inode.
fn identity(path: &Path) -> Option<u64> {
    Some(path.metadata().ok()?.ino())
}

/// `folder` may hold the files of earlier builds. Only what `messages` name counts.
pub(super) fn shipping(folder: &Path, messages: &[Message]) -> Result<Shipping, Obstacle> {
    let (commands, files): (Vec<_>, Vec<_>) = recorded(folder)?.into_iter().unzip();
    let outputs = (files.iter().enumerate()).flat_map(|(index, files)| {
        files
            .iter()
            .filter_map(move |it| Some((identity(it)?, index)))
    });
    let makers: HashMap<u64, usize> = outputs.collect();
    let maker = |path: &Path| makers.get(&identity(path)?).copied();

    let mut built: BTreeMap<usize, &Artifact> = BTreeMap::new();
    for message in messages {
        if let Message::CompilerArtifact(artifact) = message {
            let index = artifact.filenames.iter().find_map(|it| maker(it.as_ref()));
            let advice = || {
                let (name, folder) = (&artifact.target.name, folder.display());
                Obstacle::invalid(
                    "cargo",
                    format!("there is no record of how `{name}` was compiled; remove {folder}"),
                )
            };
            built.insert(index.ok_or_else(advice)?, artifact);
        }
    }
    let dependencies = |index: usize| {
        let paths = commands[index]
            .values("--extern")
            .filter_map(|it| it.split_once('='));
        paths.filter_map(|(_, path)| maker(path.as_ref()))
    };
    let needed: BTreeSet<usize> = built.keys().flat_map(|&it| dependencies(it)).collect();
    let is_asked_for = |index: &usize| {
        let home = commands[*index].out_folder();
        !needed.contains(index)
            || built[index]
                .filenames
                .iter()
                .any(|it| !it.starts_with(&home))
    };
    let closure = |mut waiting: Vec<usize>| {
        let mut reached = BTreeSet::new();
        while let Some(index) = waiting.pop() {
            if !commands[index].is_for_the_build() && reached.insert(index) {
                waiting.extend(dependencies(index));
            }
        }
        reached
    };
    let linked = closure(built.keys().copied().filter(is_asked_for).collect());
    let optimizers = linked.iter().filter(|&&it| commands[it].runs_lto());
    let absorbed = closure(optimizers.flat_map(|&it| dependencies(it)).collect());

    let packages: Vec<_> = linked
        .iter()
        .filter_map(|it| Some(&built.get(it)?.package_id))
        .collect();
    let mut native_libraries = BTreeSet::new();
    for message in messages {
        if let Message::BuildScriptExecuted(script) = message
            && packages.contains(&&script.package_id)
        {
            native_libraries.extend(native_code(script.out_dir.as_ref())?);
        }
    }

    let mut crates = Vec::new();
    for (index, (command, files)) in commands.into_iter().zip(files).enumerate() {
        let objects: Vec<_> = files
            .into_iter()
            .filter(|it| has_ending(it, ".rcgu.o"))
            .collect();
        let awaits_link = objects.iter().any(|it| is_bitcode(it));
        if linked.contains(&index) && !(awaits_link && absorbed.contains(&index)) {
            crates.push(Crate {
                command,
                objects,
                awaits_link,
            });
        }
    }
    Ok(Shipping {
        crates,
        native_libraries,
    })
}

/// The names of the libraries that a build script has left, else of its objects. cargo does not
/// tell of every way to link them, such as `#[link]` and `rustc-link-arg`.
fn native_code(folder: &Path) -> io::Result<Vec<String>> {
    let files = WalkDir::new(folder)
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let names = |endings: &[&str]| -> Vec<String> {
        let files = files.iter().filter(|it| !it.file_type().is_dir());
        files
            .filter(|file| endings.iter().any(|it| has_ending(file.path(), it)))
            .map(|file| file.file_name().to_string_lossy().into_owned())
            .collect()
    };
    let libraries = names(&[".a", ".so", ".dylib", ".lib", ".dll"]);
    Ok(match libraries.is_empty() {
        true => names(&[".o", ".obj"]),
        false => libraries,
    })
}

/// Each command with its files, in sorted order. This also removes the stages of bitcode before the last,
/// which take most of the space.
fn recorded(folder: &Path) -> io::Result<Vec<(Invocation, Vec<PathBuf>)>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if has_ending(&path, RECORD) {
            let command: Invocation = serde_json::from_slice(&fs::read(path)?)?;
            dump::collect(&command)?;
            let files = command.files()?;
            found.push((command, files));
        }
    }
    let is_early = |path: &&PathBuf| {
        has_ending(path, ".bc")
            && !has_ending(path, ".rcgu.bc")
            && path.to_string_lossy().contains(".rcgu.")
    };
    for (_, files) in &found {
        files
            .iter()
            .filter(is_early)
            .try_for_each(fs::remove_file)?;
    }
    Ok(found)
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .ends_with(ending.as_bytes())
}

fn is_bitcode(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && [MAGIC, WRAPPER_MAGIC].contains(&&start[..])
}
