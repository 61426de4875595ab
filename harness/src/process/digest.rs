//! Hashes the programs that results depend on.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::{cache_folder, replace_file};

/// A debug build has gigabytes, so the hash is kept for as long as the file stays untouched.
pub fn digest(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let status = file.metadata()?;
    let times = [status.ctime(), status.ctime_nsec(), status.mtime()];
    let stamp = format!("{:?} {times:?} ", [status.ino(), status.len()]);
    let name = short_name(&path.to_string_lossy());
    let memo = cache_folder().map(|folder| folder.join("programs").join(name));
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
        _ = replace_file(&memo, format!("{stamp}{hash}").as_bytes());
    }
    Ok(hash.to_string())
}

pub fn short_name(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}
