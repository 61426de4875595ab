//! The command that repeats a finding in a build. It runs regdiff, since the build's own command holds
//! secrets, needs its environment, and writes into the user's tree.

use super::Settings;
use crate::input::Unit;
use crate::llc::Llc;
use crate::process::{Limits, quote};
use crate::verdict::Record;

pub(super) fn command(unit: &Unit, record: &Record, llc: &Llc, settings: &Settings) -> String {
    let mut words = vec!["regdiff check".to_owned(), unit.input_word()];
    let mut add = |option: &str, value: String| {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        words.push(format!("--{option}{joint}{}", quote(&value)));
    };
    let path = |llc: &Llc| llc.path.display().to_string();
    let (discovery, limits) = (&settings.discovery, settings.limits);
    if let Some(function) = &record.outcome.function {
        add("function", function.clone());
    }
    if let Some(check) = record.check {
        add("check", check.to_string());
    }
    if let Some(clang) = discovery.clang_of(llc).filter(|_| !unit.is_bitcode()) {
        add("clang", clang.path.display().to_string());
    } else {
        // The oldest llc chooses the clang of a bare source file.
        let oldest =
            (discovery.llc.iter()).filter(|it| unit.is_bare_source() && it.path != llc.path);
        oldest.chain([llc]).for_each(|llc| add("llc", path(llc)));
    }
    (settings.base.iter()).for_each(|base| add("base", path(base)));
    (settings.quirks.iter()).for_each(|quirk| add("quirk", quirk.clone()));
    if settings.has_fixed_time {
        add("timeout", limits.time.as_secs_f64().to_string());
    }
    if limits.memory != Limits::default().memory {
        add(
            "memory-limit",
            (limits.memory.unwrap_or(0) >> 20).to_string(),
        );
    }
    words.extend(settings.allow_exec.then(|| "--allow-exec".to_owned()));
    words.extend(discovery.option_for(unit));
    let flags = settings.flags.to_string();
    words.extend((!flags.is_empty()).then(|| format!("-- {flags}")));
    words.join(" ")
}
