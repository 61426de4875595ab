//! Reads the journals of a sweep's shards as one sweep, a unit at a time and in the plan's order.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::journal::{Finished, Header, Index, read_unit};
use crate::baseline::FileError;
use crate::verdict::Record;

pub struct Merged {
    /// At least one, and one per shard.
    shards: Vec<Index>,
}

impl Merged {
    /// Reads the journals under `paths`, which may also name journals themselves.
    pub fn open(paths: &[PathBuf]) -> Result<Self, FileError> {
        let mut shards: Vec<Index> = Vec::new();
        for path in paths {
            for journal in journals(path)? {
                let index = Index::read(&journal)?;
                let identity =
                    |index: &Index| (index.header.plan.clone(), index.header.shard.count);
                if let Some(other) = shards
                    .first()
                    .filter(|first| identity(first) != identity(&index))
                {
                    return Err(FileError::new(
                        &journal,
                        format!("not from the same sweep as {}", other.path.display()),
                    ));
                }
                shards.push(index);
            }
        }
        // Of two copies of a shard, the one that got further is kept.
        shards.sort_by_key(|index| {
            (
                index.header.shard.index,
                std::cmp::Reverse(index.units.len()),
            )
        });
        shards.dedup_by_key(|index| index.header.shard.index);
        Ok(Self { shards })
    }

    pub fn header(&self) -> &Header {
        &self.shards[0].header
    }

    pub fn journals(&self) -> impl Iterator<Item = &Path> {
        self.shards.iter().map(|index| index.path.as_path())
    }

    /// A sentence for each shard that is not here.
    pub fn missing_shards(&self) -> Vec<String> {
        let count = self.header().shard.count;
        let missing = (1..=count).filter(|&index| {
            self.shards
                .iter()
                .all(|own| own.header.shard.index != index)
        });
        missing
            .map(|index| format!("shard {index}/{count} is missing"))
            .collect()
    }

    /// A sentence for each shard with units left, and whether its budget is the reason.
    pub fn unfinished_shards(&self) -> impl Iterator<Item = (String, bool)> {
        self.shards.iter().filter_map(|index| {
            let (shard, all) = (index.header.shard, index.header.own_units().len());
            let why = if index.out_of_time {
                "used up its budget"
            } else {
                "was stopped"
            };
            let (done, name) = (
                index.units.len(),
                format!("{}/{}", shard.index, shard.count),
            );
            let sentence =
                format!("shard {name} {why} after {done} of {all} units; --resume runs the rest");
            (done < all).then_some((sentence, index.out_of_time))
        })
    }

    /// The records of each finished unit.
    pub fn units(&self) -> impl Iterator<Item = Result<Vec<Record>, FileError>> {
        let places = self.shards.iter().flat_map(|index| {
            index
                .units
                .iter()
                .map(|(&unit, &offset)| (unit, &index.path, offset))
        });
        let mut places: Vec<_> = places.collect();
        places.sort_unstable();
        places.into_iter().map(|(_, path, offset)| {
            let Finished::<Vec<Record>> {
                mut records,
                reused,
                ..
            } = read_unit(path, offset).map_err(|error| FileError::new(path, error))?;
            records
                .iter_mut()
                .for_each(|it| it.reused = reused.contains(&it.origin.llc));
            Ok(records)
        })
    }
}

fn journals(path: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut found = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(|error| match error.io_error() {
            // walkdir's own message repeats the path.
            Some(cause) => FileError::new(error.path().unwrap_or(path), cause),
            None => FileError::new(path, &error),
        })?;
        let name = entry.file_name().to_string_lossy();
        if name.starts_with("shard-") && name.ends_with(".jsonl") {
            found.push(entry.into_path());
        }
    }
    if found.is_empty() {
        return Err(FileError::new(
            path,
            "no sweep is here; give the folder that `regdiff sweep --out` wrote",
        ));
    }
    Ok(found)
}
