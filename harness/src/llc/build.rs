//! Tells builds of llc apart by the bytes of the program and of LLVM's libraries. A patch changes
//! those, and leaves the version as it was.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Llc, discover};
use crate::process::{self, Command};

/// Two names for one build. Neither depends on where or when it was installed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    /// That of the program which was named. It may be a script that adds something to llc.
    pub whole: String,
    /// That of the machine code alone, which is the same through any script.
    pub binaries: String,
}

impl Llc {
    /// `None` if one of its files cannot be read.
    pub fn build(&self) -> Option<&Build> {
        let identify = || {
            let program = self.real_path()?;
            let mut binaries = loaded_by(&self.path);
            if is_binary(&program).ok()? {
                binaries.insert(program.clone());
            }
            let digests = binaries.iter().map(|file| digest(file).ok());
            let mut digests = digests.collect::<Option<Vec<_>>>()?;
            digests.sort_unstable();
            let script = (!binaries.contains(&program)).then(|| digest(&program));
            let script = script.transpose().ok()?.unwrap_or_default();
            Some(Build {
                whole: short_name(&(digests.concat() + &script)),
                binaries: short_name(&digests.concat()),
            })
        };
        self.build.get_or_init(identify).as_ref()
    }
}

/// LLVM's programs and libraries that a run of `llc` loads. The loader lists them, also for the
/// programs that a script starts.
fn loaded_by(llc: &Path) -> BTreeSet<PathBuf> {
    let command = Command::new(llc).env("LD_DEBUG", "libs").arg("--version");
    let log = command.run(discover::LIMITS).map(|run| run.stderr);
    let file = |line: &str| {
        let (_, file) =
            (line.split_once("\tcalling init: ")).or(line.split_once("\tinitialize program: "))?;
        let name = Path::new(file).file_name()?.to_str()?;
        let is_llvm = name.contains("LLVM") || name.contains("llc");
        let file = process::locate(Path::new(file), Path::new(".")).filter(|_| is_llvm)?;
        file.canonicalize().ok()
    };
    log.unwrap_or_default().lines().filter_map(file).collect()
}

fn is_binary(file: &Path) -> io::Result<bool> {
    let mut start = [0; 2];
    File::open(file)?.read_exact(&mut start)?;
    Ok(start != *b"#!")
}

/// A debug build has gigabytes, so the hash is kept for as long as the file stays untouched.
fn digest(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let status = file.metadata()?;
    let times = [status.ctime(), status.ctime_nsec(), status.mtime()];
    let stamp = format!("{:?} {times:?} ", [status.ino(), status.len()]);
    let name = short_name(&path.to_string_lossy());
    let memo = process::cache_folder().map(|folder| folder.join("programs").join(name));
    let kept = memo.as_ref().and_then(|memo| fs::read_to_string(memo).ok());
    if let Some(Ok(hash)) = (kept.as_deref())
        .and_then(|kept| kept.strip_prefix(&stamp))
        .map(blake3::Hash::from_hex)
    {
        return Ok(hash.to_string());
    }
    let hash = blake3::Hasher::new().update_reader(file)?.finalize();
    if let Some(memo) = memo {
        // Without a cache, the next run reads the file again.
        _ = process::replace_file(&memo, format!("{stamp}{hash}").as_bytes());
    }
    Ok(hash.to_string())
}

fn short_name(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}
