//! Remembers the units that passed every check, so that a later run need not prove them again.
//!
//! An entry is one file, written in one step, that starts with a hash of its key and of the rest.
//! So a kill, a second run and damage can only cause a miss.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::llc::{self, Llc};
use crate::process;
use crate::verdict::Record;

/// Its number is the version of the format.
const FOLDER: &str = "proofs-1";
/// The entries are spread over 256 folders, each with a 256th of the bound. So none has to list them all.
const BYTES_PER_FOLDER: u64 = 1 << 20;
/// What a file takes on disk at least.
const BLOCK: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Cache(PathBuf);

#[derive(Serialize, Deserialize)]
pub(super) struct Proved {
    /// The path and the stamp of the llc that was judged. Often only the compiler tells which that is.
    llc: (PathBuf, String),
    /// That of the case, which `--resume` goes by.
    pub key: String,
    pub records: Vec<Record>,
}

impl Proved {
    /// `None` unless everything passed, and all of it can be stored.
    pub fn new(key: String, llc: &Llc, records: &[Record]) -> Option<Self> {
        let is_plain_pass = |it: &Record| it.verdict().is_pass() && it.outcome.observed.is_empty();
        records.iter().all(is_plain_pass).then_some(Self {
            llc: (llc.path.clone(), llc.stamp()?),
            key,
            records: records.to_vec(),
        })
    }
}

impl Cache {
    /// `None` if the user has no folder for caches.
    pub fn of_user() -> Option<Self> {
        Some(Self(process::cache_folder()?.join(FOLDER)))
    }

    fn file(&self, key: &str) -> PathBuf {
        self.0.join(&key[..2]).join(key)
    }

    /// `at_hand` saves a look for the llc, if it is that one.
    pub(super) fn get(&self, key: &str, at_hand: &Llc) -> Option<Proved> {
        let bytes = fs::read(self.file(key)).ok()?;
        let (hash, body) = bytes.split_first_chunk()?;
        let json = (seal(key, body) == *hash).then(|| zstd::decode_all(body).ok())??;
        let mut proved: Proved = serde_json::from_slice(&json).ok()?;
        let (path, stamp) = &proved.llc;
        let llc = if *path == at_hand.path {
            at_hand.clone()
        } else {
            llc::at(path)?
        };
        if llc.stamp()? != *stamp {
            return None;
        }
        // The date says which entries are in use. A cache that is read-only still serves.
        _ = File::open(self.file(key)).and_then(|file| file.set_modified(SystemTime::now()));
        proved.records.iter_mut().for_each(|it| it.reused = true);
        Some(proved)
    }

    /// A cache that cannot be written costs time, and nothing else.
    pub(super) fn put(&self, key: &str, proved: &Proved) {
        let write = || {
            let body = zstd::encode_all(&serde_json::to_vec(proved)?[..], 0)?;
            process::replace_file(&self.file(key), &[&seal(key, &body), &body[..]].concat())?;
            trim(self.file(key).with_file_name(""))
        };
        _ = write();
    }
}

fn seal(key: &str, body: &[u8]) -> [u8; 32] {
    *blake3::Hasher::new()
        .update(key.as_bytes())
        .update(body)
        .finalize()
        .as_bytes()
}

/// Removes the entries that were used longest ago, until the rest fit.
fn trim(folder: PathBuf) -> std::io::Result<()> {
    let entry = |file: fs::DirEntry| {
        let status = file.metadata().ok()?;
        Some((
            status.modified().ok()?,
            status.len().next_multiple_of(BLOCK),
            file.path(),
        ))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(entry).collect();
    entries.sort();
    let mut total = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        total += bytes;
        if total > BYTES_PER_FOLDER {
            // Another run may have been quicker.
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_entries_that_were_used_last_stay() {
        let folder = tempfile::tempdir().unwrap();
        for age in 0..6 {
            let file = File::create(folder.path().join(age.to_string())).unwrap();
            file.set_len(BYTES_PER_FOLDER / 4).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(100 * age))
                .unwrap();
        }
        trim(folder.path().to_owned()).unwrap();
        let stays = |age: u64| folder.path().join(age.to_string()).exists();
        assert_eq!(
            (0..6).filter(|&age| stays(age)).collect::<Vec<_>>(),
            [0, 1, 2, 3]
        );
    }
}
