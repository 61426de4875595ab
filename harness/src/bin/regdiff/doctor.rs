//! `regdiff doctor`: lists the versions of llc, the tables and the optional tools that are installed.

use std::io::{self, Write};

use regdiff::process::{Limits, find_tool};
use regdiff::verdict::Status;
use regdiff::{llc, tables};
use regdiff_reimpl::target::{Triple, embedded_majors};

/// Programs that only some commands need, and for what.
const TOOLS: &[(&str, &str)] = &[("c++", "tables"), ("clang", "exec"), ("ld.lld", "exec")];

pub fn run() -> anyhow::Result<Status> {
    let mut out = io::stdout();
    writeln!(
        out,
        "regdiff {}, with {} embedded cases",
        env!("CARGO_PKG_VERSION"),
        crate::check::EMBEDDED.len()
    )?;
    writeln!(
        out,
        "embedded tables: LLVM {}",
        regdiff::input::case::Versions::of(embedded_majors())
    )?;
    for version in tables::dumped_versions() {
        writeln!(out, "dumped tables: LLVM {version}")?;
    }

    let default = llc::select(&[]);
    let defaults = default.as_deref().unwrap_or_default();
    let others = llc::installed()
        .into_iter()
        .filter(|llc| defaults.iter().all(|own| own.version != llc.version));
    writeln!(out, "\nllc:")?;
    let marked = defaults
        .iter()
        .map(|llc| (llc.clone(), " (default)"))
        .chain(others.map(|llc| (llc, "")));
    for (llc, mark) in marked {
        let triple = Triple::parse(&llc.default_triple).map_err(|error| error.to_string());
        let fit = |triple| tables::for_llc(&llc, &triple, Limits::default());
        let tables = match triple.and_then(|it| fit(it).map_err(|error| error.to_string())) {
            Ok(fitted) if fitted.is_own => "tables dumped from it".to_owned(),
            Ok(fitted) => {
                let notes = fitted.notes.iter().map(|note| format!("\n    {note}"));
                format!(
                    "tables {}{}",
                    fitted.tables.version(),
                    notes.collect::<String>()
                )
            }
            Err(error) => error,
        };
        writeln!(
            out,
            "  {:<10} {}{mark}, {tables}",
            llc.version,
            llc.path.display()
        )?;
    }
    if let Err(error) = &default {
        writeln!(out, "  {error}")?;
    }

    writeln!(out, "\noptional tools:")?;
    let tools = TOOLS.iter().map(|&(name, user)| (name.to_owned(), user));
    let emulators = regdiff::check::emulators().map(|name| (name, "exec"));
    for (name, user) in tools.chain(emulators) {
        match find_tool(&name) {
            Some(path) => writeln!(out, "  {name:<16} {}", path.display())?,
            None => writeln!(out, "  {name:<16} missing; only `{user}` needs it")?,
        }
    }
    Ok(if default.is_ok() {
        Status::Passed
    } else {
        Status::Error
    })
}
