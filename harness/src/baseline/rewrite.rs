//! Writes a baseline over its file, and changes only what has changed in it. People keep comments
//! there, and an order of their own.

use std::path::Path;
use std::{fs, io};

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, RawString, Table, TableLike, Value};

use super::{Baseline, FileError};
use crate::process::replace_file;

const ENTRIES: &str = "finding";
const BYTE_ORDER_MARK: char = '\u{feff}';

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
            if text.starts_with(BYTE_ORDER_MARK) {
                new.insert(0, BYTE_ORDER_MARK);
            }
            anyhow::Ok(replace_file(path, new.as_bytes())?)
        };
        write().map_err(|error| FileError::new(path, error))
    }

    fn merged_into(&self, text: &str) -> anyhow::Result<String> {
        let (mut document, old): (DocumentMut, Self) = (text.parse()?, toml::from_str(text)?);
        let [old_tables, new_tables] = [&old, self].map(Self::tables);
        let mut new_tables: Vec<_> = self.entries.iter().zip(new_tables?).collect();
        let written = take_entries(&mut document);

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

/// Those that are written as `finding = [{ ... }]` become tables, each after the comments around it.
fn take_entries(document: &mut DocumentMut) -> ArrayOfTables {
    let Some((key, item)) = document.remove_entry(ENTRIES) else {
        return ArrayOfTables::new();
    };
    let Item::Value(Value::Array(list)) = item else {
        return item.into_array_of_tables().unwrap_or_default();
    };
    let (mut tables, mut waiting) = (ArrayOfTables::new(), comments(key.leaf_decor().prefix()));
    for value in &list {
        let mut table = Item::Value(value.clone()).into_table().unwrap_or_default();
        let own = comments(value.decor().prefix()) + &comments(value.decor().suffix());
        table
            .decor_mut()
            .set_prefix(format!("\n{}{own}", std::mem::take(&mut waiting)));
        tables.push(table);
    }
    let rest = [Some(list.trailing()), list.decor().suffix()]
        .map(comments)
        .concat();
    document.set_trailing(waiting + &rest + text_of(Some(document.trailing())));
    tables
}

fn text_of(space: Option<&RawString>) -> &str {
    space.and_then(RawString::as_str).unwrap_or_default()
}

/// Each on a line of its own.
fn comments(space: Option<&RawString>) -> String {
    let lines = text_of(space).lines().map(str::trim);
    lines
        .filter(|it| !it.is_empty())
        .flat_map(|it| [it, "\n"])
        .collect()
}

fn prefix(table: &Table) -> String {
    let text = table.decor().prefix().and_then(|it| it.as_str());
    text.unwrap_or("\n").replace("\r\n", "\n")
}

/// Makes in `table` the changes that lead from `before` to `after`.
fn update(table: &mut dyn TableLike, before: &Table, after: &Table) {
    for (key, _) in before.iter().filter(|(key, _)| !after.contains_key(key)) {
        table.remove(key);
    }
    for (key, item) in after {
        let old = before.get(key);
        if let Some(inner) = table.get_mut(key).and_then(Item::as_table_like_mut)
            && let Some(after) = item.as_table()
        {
            update(
                inner,
                old.and_then(Item::as_table).unwrap_or(&Table::new()),
                after,
            );
            continue;
        }
        match (
            table.get_mut(key).and_then(Item::as_array_mut),
            item.as_array(),
        ) {
            (Some(list), Some(after)) => extend(list, after),
            _ if old.is_some_and(|old| old.to_string() == item.to_string()) => {}
            _ => set(table, key, item),
        }
    }
}

/// A list of functions only grows. In one with a name on each line, comments stay with their names.
fn extend(list: &mut Array, after: &Array) {
    for name in after.iter().filter_map(Value::as_str) {
        if list.iter().any(|it| it.as_str() == Some(name)) {
            continue;
        }
        let after_last = list.iter().last().and_then(|it| it.decor().suffix());
        let gap = [after_last, Some(list.trailing())].map(text_of).concat();
        if !gap.contains('\n') {
            list.push(name);
            continue;
        }
        if let Some(last) = list.iter_mut().last() {
            last.decor_mut().set_suffix("");
        }
        list.push_formatted(Value::from(name).decorated(format!("{}\n  ", gap.trim_end()), ""));
        list.set_trailing("\n");
        list.set_trailing_comma(true);
    }
}

/// Keeps the comments before the key and after its value.
fn set(table: &mut dyn TableLike, key: &str, item: &Item) {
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
