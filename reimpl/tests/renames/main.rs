//! Tests of the renames checker, which need no llc.

mod rules;
mod wrong_operand;

use regdiff_reimpl::target::{Options, Target};
use regdiff_reimpl::text::parse_module;
use regdiff_reimpl::verify::renames::{Matching, RenameChecker, RenameFault, Unlike};

fn target(triple: &str) -> Target {
    Target::new(22, triple, Options::default()).unwrap()
}

/// Each version is the YAML of a function, from below its name.
fn faults(target: &Target, before: &str, after: &str) -> Result<Vec<RenameFault>, Unlike> {
    let [before, after] = [before, after].map(|text| {
        let file = format!("---\nname: f\n{text}...\n");
        parse_module(&file, target).unwrap_or_else(|error| panic!("{error}\n{file}"))
    });
    let matching = Matching::new(&before.functions[0], &after.functions[0], target)?;
    Ok(RenameChecker::new(target).faults(&before.ir, &matching))
}
