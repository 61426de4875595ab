//! Tests of the `regdiff` command, as a user runs it. Those that need more than one llc are ignored,
//! and `.ci/run` runs them with `--ignored`.

mod antidep;
mod budget;
mod bug;
mod builds;
mod cargo;
mod check;
mod commands;
mod confirm;
mod explain;
mod fuzz;
mod hidden_damage;
mod imports;
mod input;
mod located;
mod machine;
mod manual;
mod next_release;
mod outputs;
mod patch;
mod reduce;
mod report;
mod reuse;
mod secrets;
mod shipped;
mod stand_in;
mod stored;
mod support;
mod sweep;
#[path = "../damage/targets.rs"]
mod targets;
mod trust;
mod unproved;
mod unwind;
