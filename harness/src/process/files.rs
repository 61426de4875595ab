//! Finding programs, and writing files so that an interrupt cannot leave half of one.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::{NamedTempFile, PersistError};

fn search_path() -> Vec<PathBuf> {
    env::var_os("PATH")
        .map(|path| env::split_paths(&path).collect())
        .unwrap_or_default()
}

/// Each N for which PATH has a `NAME-N`.
pub fn numbered_tools(name: &str) -> BTreeSet<u32> {
    let entries = search_path()
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let number = |file: &str| file.strip_prefix(name)?.strip_prefix('-')?.parse().ok();
    entries
        .filter_map(|entry| number(entry.file_name().to_str()?))
        .collect()
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    search_path()
        .into_iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// The file that a shell in `folder` would run for `program`.
pub fn locate(program: &Path, folder: &Path) -> Option<PathBuf> {
    match program.to_str() {
        Some(name) if !name.contains('/') => find_program(name),
        _ => Some(folder.join(program)).filter(|path| path.is_file()),
    }
}

/// The newest `NAME-N` on PATH, else `NAME`.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    let newest = numbered_tools(name)
        .last()
        .and_then(|number| find_program(&format!("{name}-{number}")));
    newest.or_else(|| find_program(name))
}

/// Where regdiff keeps what it can work out again.
pub fn cache_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let base = (named.map(PathBuf::from)).or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(base.join("regdiff"))
}

/// Creates or replaces a file in one step, and any missing folder above it. A link to it stays a
/// link, and it keeps its mode.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = &followed(path);
    write_beside(path, contents, |file| file.persist(path))
}

/// Like [`replace_file`], but fails if something has that name already.
pub fn create_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    write_beside(path, contents, |file| file.persist_noclobber(path))
}

fn write_beside(
    path: &Path,
    contents: &[u8],
    rename: impl FnOnce(NamedTempFile) -> Result<fs::File, PersistError>,
) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // An interrupt waits for this lock, and so cannot leave the temporary file behind.
    let _registry = super::cleanup::live();
    let mut file = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(contents)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    rename(file)?;
    Ok(())
}

/// Where the links at the end of `path` lead, even if nothing is there yet.
fn followed(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}
