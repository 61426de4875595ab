//! Writes a baseline over its file, and changes only what has changed in it. People keep comments
//! there, and an order of their own.

use std::path::Path;
use std::{fs, io};

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::{Baseline, FileError};
use crate::process::replace_file;

const ENTRIES: &str = "finding";

impl Baseline {
    pub fn write(&self, path: &Path) -> Result<(), FileError> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            read => read,
        };
        let write = || {
            let text = text?;
            let mut new = self.merged_into(&text)?;
            if text.contains("\r\n") {
                new = new.replace("\r\n", "\n").replace('\n', "\r\n");
            }
            anyhow::Ok(replace_file(path, new.as_bytes())?)
        };
        write().map_err(|error| FileError::new(path, error))
    }

    fn merged_into(&self, text: &str) -> anyhow::Result<String> {
        let (mut document, old): (DocumentMut, Self) = (text.parse()?, toml::from_str(text)?);
        let [old_tables, new_tables] = [&old, self].map(Self::tables);
        let mut new_tables: Vec<_> = self.entries.iter().zip(new_tables?).collect();
        let written = document.remove(ENTRIES).map(Item::into_array_of_tables);
        let written = written.and_then(Result::ok).unwrap_or_default();

        let (mut merged, mut orphans) = (ArrayOfTables::new(), String::new());
        for ((mut table, entry), before) in written.into_iter().zip(&old.entries).zip(old_tables?) {
            let comments = prefix(&table);
            match new_tables
                .iter()
                .position(|(new, _)| new.signature == entry.signature)
            {
                Some(place) => {
                    update(&mut table, &before, &new_tables.remove(place).1);
                    table
                        .decor_mut()
                        .set_prefix(std::mem::take(&mut orphans) + &comments);
                    merged.push(table);
                }
                // What stands apart from an entry is not about it alone.
                None => orphans.extend(comments.rfind("\n\n").map(|end| &comments[..=end])),
            }
        }
        new_tables.sort_by_key(|(entry, _)| &entry.signature);
        for (_, mut table) in new_tables {
            table
                .decor_mut()
                .set_prefix(std::mem::take(&mut orphans) + "\n");
            merged.push(table);
        }
        merged.iter_mut().for_each(forget_position);
        set(
            document.as_table_mut(),
            "format",
            &toml_edit::value(i64::from(super::FORMAT)),
        );
        document.insert(ENTRIES, Item::ArrayOfTables(merged));
        let trailing = orphans + document.trailing().as_str().unwrap_or_default();
        document.set_trailing(trailing);
        Ok(document.to_string())
    }

    /// Each entry as regdiff would write it.
    fn tables(&self) -> anyhow::Result<Vec<Table>> {
        let mut document: DocumentMut = toml::to_string(self)?.parse()?;
        let tables = document.remove(ENTRIES).map(Item::into_array_of_tables);
        Ok(tables.and_then(Result::ok).into_iter().flatten().collect())
    }
}

fn prefix(table: &Table) -> String {
    let text = table.decor().prefix().and_then(|it| it.as_str());
    text.unwrap_or("\n").replace("\r\n", "\n")
}

/// Makes in `table` the changes that lead from `before` to `after`.
fn update(table: &mut Table, before: &Table, after: &Table) {
    table.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
    for (key, item) in after {
        match (table.get_mut(key), before.get(key), item) {
            (Some(Item::Table(inner)), Some(Item::Table(before)), Item::Table(after)) => {
                update(inner, before, after)
            }
            (_, Some(before), _) if before.to_string() == item.to_string() => {}
            _ => set(table, key, item),
        }
    }
}

/// Keeps the comments before the key and after its value.
fn set(table: &mut Table, key: &str, item: &Item) {
    match (
        table.get_mut(key).and_then(Item::as_value_mut),
        item.as_value(),
    ) {
        (Some(old), Some(new)) => {
            let decor = old.decor().clone();
            *old = new.clone();
            *old.decor_mut() = decor;
        }
        _ => drop(table.insert(key, item.clone())),
    }
}

/// Tables are printed by their places in the file that they were read from, unless they have none.
fn forget_position(table: &mut Table) {
    table.set_position(None);
    let inner = table.iter_mut().filter_map(|(_, item)| item.as_table_mut());
    inner.for_each(forget_position);
}
