//! Finds the bitcode in objects and archives.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, archive, elf};

use super::bitcode::{self, MAGIC, WRAPPER_MAGIC};
use super::shipped::Origin;
use super::{Bitcode, Content, Unit, read, unreadable};
use crate::input::Obstacle;
use crate::verdict::Verdict;

const FAT_LTO: &str = ".llvm.lto";
/// Of `-fembed-bitcode`, of `-ffat-lto-objects`, and of the first on Darwin.
const BITCODE_SECTIONS: [&str; 3] = [".llvmbc", FAT_LTO, "__bitcode"];
const COMMAND_SECTIONS: [&str; 2] = [".llvmcmd", "__cmdline"];
const NO_BITCODE: &str = "the object holds machine code and no bitcode; build it with -fembed-bitcode, \
    or check the build's compile_commands.json or Cargo.toml";

pub(super) fn is_recognized(path: &Path) -> bool {
    let mut start = [0; 8];
    // Reading from a pipe would take its bytes away.
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok();
    let magics = [MAGIC, WRAPPER_MAGIC, &elf::ELFMAG];
    is_read && (is_archive(&start) || magics.iter().any(|magic| start.starts_with(magic)))
}

fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&archive::MAGIC) || bytes.starts_with(&archive::THIN_MAGIC)
}

pub(super) fn units(path: &Path) -> Result<Vec<Unit>, Obstacle> {
    let bytes = read(path).map_err(unreadable)?;
    let name = path.display().to_string();
    match is_archive(&bytes) {
        true => members(path, &bytes),
        false => Ok(units_of(&name, modules(&bytes, &name, Verdict::Invalid))),
    }
}

fn units_of(name: &str, modules: Result<Vec<Bitcode>, Obstacle>) -> Vec<Unit> {
    let unit = |content| Unit::new(name.to_owned(), content);
    match modules {
        Ok(modules) => (modules.into_iter().map(Content::Bitcode).map(Ok).map(unit)).collect(),
        Err(obstacle) => vec![unit(Err(obstacle))],
    }
}

/// The members before any damage are still returned.
fn members(path: &Path, bytes: &[u8]) -> Result<Vec<Unit>, Obstacle> {
    let damaged = |error| {
        Obstacle::invalid(
            "archive",
            format!("the archive is truncated or damaged: {error}"),
        )
    };
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    let whole = path.display().to_string();
    let (mut units, mut end) = (Vec::new(), 0);
    for member in archive.members() {
        let member = match member {
            Ok(member) => member,
            Err(error) => {
                units.extend(units_of(&whole, Err(damaged(error))));
                return Ok(units);
            }
        };
        let own_name = String::from_utf8_lossy(member.name());
        // An archive may mix bitcode with objects from assembly.
        let name = format!("{whole}({own_name})");
        let find = |bytes: &[u8]| modules(bytes, &name, Verdict::Skipped);
        let found = match member.is_thin() {
            true => read(&path.with_file_name(&*own_name))
                .map_err(unreadable)
                .and_then(|bytes| find(&bytes)),
            false => member.data(bytes).map_err(damaged).and_then(find),
        };
        end = member.file_range().0 + member.file_range().1;
        // A Rust library keeps its metadata in members of their own.
        if !own_name.contains(".rmeta") {
            units.extend(units_of(&name, found));
        }
    }
    // Only the index tells of a cut that falls between two members.
    let mut symbols = archive
        .symbols()
        .ok()
        .flatten()
        .into_iter()
        .flatten()
        .flatten();
    if !archive.is_thin()
        && end <= bytes.len() as u64
        && symbols.any(|symbol| symbol.offset().0 >= bytes.len() as u64)
    {
        let cause = "the archive is truncated: its index names members past its end";
        units.extend(units_of(&whole, Err(Obstacle::invalid("archive", cause))));
    }
    match units.is_empty() {
        true => Err(Obstacle::invalid(
            "archive",
            "the archive has no members, or is truncated",
        )),
        false => Ok(units),
    }
}

/// An object without bitcode gets the verdict `otherwise`.
fn modules(bytes: &[u8], object: &str, otherwise: Verdict) -> Result<Vec<Bitcode>, Obstacle> {
    if bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC) {
        let mut bitcode = Bitcode::new(bytes);
        bitcode.is_for_linker = true;
        return Ok(vec![bitcode]);
    }
    let file = object::File::parse(bytes).map_err(|error| {
        let verdict = if bytes.starts_with(&elf::ELFMAG) {
            Verdict::Invalid
        } else {
            otherwise
        };
        Obstacle::new(
            verdict,
            "object",
            format!("not an object file, or a damaged one: {error}"),
        )
    })?;
    let section = |name: &'static str| Some((name, file.section_by_name(name)?.data().ok()?));
    let (name, contents) = BITCODE_SECTIONS
        .into_iter()
        .find_map(section)
        .unwrap_or_default();
    let commands = COMMAND_SECTIONS
        .into_iter()
        .find_map(section)
        .unwrap_or_default()
        .1;
    let commands = String::from_utf8_lossy(commands);
    let commands: Vec<_> = commands.split("-cc1\0").skip(1).collect();
    let files = bitcode::split(contents);
    if files.is_empty() {
        return Err(Obstacle::new(otherwise, "object", NO_BITCODE));
    }
    // Modules that a linker has joined have no object each.
    let shipped =
        (files.len() == 1 && file.kind() == ObjectKind::Relocatable).then(|| Origin::Saved {
            name: object.to_owned(),
            bytes: bytes.into(),
        });
    let module = |(index, bytes): (usize, &&[u8])| {
        let mut bitcode = Bitcode::new(bytes);
        let command = commands
            .get(index)
            .filter(|_| commands.len() == files.len());
        bitcode.cc1 = command.map(|words| words.split('\0').map(str::to_owned).collect());
        bitcode.is_embedded = true;
        bitcode.is_for_linker = name == FAT_LTO;
        bitcode.shipped.clone_from(&shipped);
        bitcode
    };
    Ok(files.iter().enumerate().map(module).collect())
}
