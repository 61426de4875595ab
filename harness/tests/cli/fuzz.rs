//! `regdiff fuzz`, and through it the seeded properties of the breaker's model.

use std::fs;

use crate::support::{Folder, Run};

const FUZZ: &str = "fuzz --generator antidep --format json";
const D20456: &str = "--quirk kept-def-skips-liveness";
/// The faults of docs/findings.md that the model repeats.
const KNOWN_RULES: [&str; 2] = ["early-clobber", "overlapping-defs"];

fn fuzz(folder: &Folder, arguments: &str) -> Run {
    folder.run(&format!("{FUZZ} {arguments}"))
}

fn counter(run: &Run, name: &str) -> u64 {
    run.summary()["exercised"][name].as_u64().unwrap()
}

/// The path of the first reproducer of an `unsound` finding under that rule.
#[track_caller]
fn reproducer(run: &Run, rule: &str) -> String {
    let rows = run.columns(&["verdict", "rule", "reproducer"]);
    let wanted = format!("unsound {rule} ");
    let path = rows.iter().find_map(|row| row.strip_prefix(&wanted));
    path.unwrap_or_else(|| panic!("no `{wanted}` in {rows:?}"))
        .to_owned()
}

/// `renames` judges the model's output as well as llc's, and a refusal would be a record too.
#[test]
fn the_model_agrees_with_llc_and_its_renames_are_sound() {
    let run = fuzz(&Folder::with(&[]), "--seed 1 --count 3000 --no-shrink");
    let rows = run.columns(&["function", "case", "signature"]);
    let is_known = |row: &String| {
        let place = row.rsplit_once(' ').unwrap().0;
        let has = |rule: &&str| rows.contains(&format!("{place} renames/unsound/{rule}/x86"));
        // The same function may break a second rule as a result.
        KNOWN_RULES.iter().any(has)
    };
    assert!(rows.iter().all(is_known), "{}", run.stdout);
    assert_eq!(run.summary()["verdicts"]["agree"], 3000);
    assert!(
        counter(&run, "renamed_functions") >= 900,
        "{}",
        run.summary()
    );
}

#[test]
fn the_threads_do_not_change_the_result_and_the_seed_does() {
    let folder = Folder::with(&[]);
    let [one, three, other] = ["--seed 5 -j 1", "--seed 5 -j 3", "--seed 6 -j 3"]
        .map(|options| fuzz(&folder, &format!("--count 700 --no-shrink {options}")).stdout);
    assert_eq!(one, three);
    assert_ne!(one, other);
}

#[test]
fn the_bug_of_d20456_is_found_and_shrunk_to_a_case() {
    let folder = Folder::with(&[]);
    let options = format!("{D20456} --check renames --out found -- -mtriple=i386-linux-gnu");
    // What a seed draws depends on the llc's tables, so no one seed suits them all.
    let mut runs =
        (1..=40).map(|seed| fuzz(&folder, &format!("--seed {seed} --count 2000 {options}")));
    let run = runs.find(|run| run.stdout.contains("changed-value/x86/model"));
    let path = reproducer(
        &run.expect("some seed meets the bug").exits(1),
        "changed-value",
    );
    let case = folder.read(&path);
    assert!(case.lines().count() <= 30, "{case}");
    folder.run("check found -v").exits(0).says("unsound");

    let without_quirk = case.replace("# regdiff-quirk: kept-def-skips-liveness\n", "");
    folder.write("fixed.mir", without_quirk);
    folder
        .run("check fixed.mir")
        .exits(1)
        .says("missing-finding");
}

#[test]
fn a_signature_gets_one_reproducer() {
    let folder = Folder::with(&[]);
    let options = format!(
        "--seed 1 --count 2000 {D20456} --no-shrink --out found -- -mtriple=i386-linux-gnu"
    );
    let mut signatures = fuzz(&folder, &options).exits(1).columns(&["signature"]);
    let findings = signatures.len();
    signatures.sort();
    signatures.dedup();
    assert!(findings > signatures.len());
    assert_eq!(
        fs::read_dir(folder.path("found")).unwrap().count(),
        signatures.len()
    );
}

#[test]
#[ignore = "needs llc 7"]
fn the_miscompile_of_llc_7_is_found_and_shrunk() {
    let folder = Folder::with(&[]);
    let run = fuzz(&folder, "--llc 7 --seed 1 --count 1500 --out found").exits(1);
    let case = folder.read(&reproducer(&run, "tie"));
    assert!(case.lines().count() <= 30, "{case}");
    assert!(
        run.summary()["verdicts"]["diverge"].is_null(),
        "{}",
        run.stdout
    );
}

/// With this seed, the first function to lose its return address needs many live values.
#[test]
#[ignore = "needs llc 22"]
fn a_later_finding_replaces_a_reproducer_that_stayed_large() {
    let options = "fuzz --generator calls --check preserved --llc 22 --seed 44 --out found";
    let flags = "-mtriple=aarch64-linux-gnu -enable-ipra";
    let [first, later] = [40, 600].map(|count| {
        let folder = Folder::with(&[]);
        folder
            .run(&format!("{options} --count {count} -- {flags}"))
            .exits(1);
        let case = folder.read("found/preserved-unsound-return-address-aarch64-ipra.ll");
        case.lines().count()
    });
    assert!(first > 30 && later <= 30, "{first} lines, then {later}");
}

#[test]
fn a_function_that_llc_refuses_is_shown_and_the_rest_are_judged() {
    let folder = Folder::with(&[]).whose_stand_in("refuses-f3");
    let options = "--llc ./stand-in --count 8 --check antidep";
    let run = fuzz(&folder, options).exits(0);
    assert_eq!(run.columns(&["verdict", "rule"]), ["unsupported refused"]);
    assert_eq!(run.summary()["verdicts"]["agree"], 7);
    folder
        .run(&format!("fuzz --generator antidep {options}"))
        .says("does not like this function");
    fuzz(&folder, &format!("{options} --deny unsupported")).exits(1);
}

#[test]
fn a_run_that_exercised_nothing_fails() {
    let folder = Folder::with(&[]);
    fuzz(&folder, "--count 0")
        .exits(2)
        .says("exercised no renames");
}

#[test]
fn a_target_or_cpu_that_cannot_serve_ends_the_run() {
    let folder = Folder::with(&[]);
    fuzz(&folder, "--count 10 -- -mtriple=aarch64-linux-gnu")
        .exits(2)
        .says("writes x86 code");
    fuzz(&folder, "--count 10 -- -mcpu=nonesuch")
        .exits(2)
        .says("nonesuch");
}

/// A refusal would mean that the generator wrote invalid code.
#[test]
fn copies_and_pressure_write_valid_code_that_is_proved() {
    for (generator, count, purpose) in [
        ("copies", 600, "deleted-copies"),
        ("pressure", 90, "spills"),
    ] {
        let options = format!("--generator {generator} --count {count} --seed 1 --no-shrink");
        let run = Folder::with(&[]).run(&format!(
            "fuzz {options} --check values --format json -- -mtriple=aarch64-linux-gnu"
        ));
        assert!(
            !run.columns(&["rule"]).contains(&"refused".to_owned()),
            "{}",
            run.stdout
        );
        let proved = run.summary()["verdicts"]["sound"].as_u64().unwrap();
        assert!(proved * 10 >= count * 9, "{}", run.summary());
        assert!(counter(&run, purpose) > 0);
    }
}

/// Each row has a triple with further flags, and the counters that its passes must raise.
fn pressure_reaches(llc: &str, rows: &[(&str, &str)]) {
    let options = "--generator pressure --count 30 --no-shrink --check values --format json";
    for (flags, counters) in rows {
        let mut missing = Vec::from_iter(counters.split(' '));
        // What a seed draws depends on the llc, so no one seed suits them all.
        for seed in 1..=30 {
            let run = Folder::with(&[]).run(&format!(
                "fuzz {options} --seed {seed} {llc} -- -mtriple={flags}"
            ));
            let is_refused = run.columns(&["rule"]).contains(&"refused".to_owned());
            assert!(!is_refused, "{}", run.stdout);
            missing.retain(|name| run.summary()["exercised"][name].is_null());
            if missing.is_empty() {
                break;
            }
        }
        assert!(missing.is_empty(), "no {missing:?} for {flags}");
    }
}

#[test]
fn pressure_reaches_the_late_passes() {
    pressure_reaches(
        "",
        &[
            (
                "aarch64-linux-gnu -enable-machine-outliner",
                "atomics-expanded paired-accesses folded-increments outlined-calls relaxed-branches protected",
            ),
            (
                "thumbv8.1m.main-none-eabi -enable-machine-outliner",
                "paired-accesses predicated outlined-calls protected",
            ),
            ("thumbv6m-none-eabi", "relaxed-branches"),
            (
                "armv7-linux-gnueabihf -mcpu=cortex-a9 -O0",
                "atomics-expanded",
            ),
            (
                "riscv64-linux-gnu -mattr=+a -enable-machine-outliner",
                "atomics-expanded outlined-calls relaxed-branches",
            ),
            ("powerpc64le-linux-gnu", "predicated relaxed-branches"),
            ("s390x-linux-gnu", "predicated relaxed-branches"),
            (
                "x86_64-linux-gnu -x86-indirect-branch-tracking -enable-machine-outliner",
                "outlined-calls protected",
            ),
        ],
    );
}

#[test]
#[ignore = "needs llc 22"]
fn pressure_reaches_the_late_passes_that_llvm_14_lacks() {
    pressure_reaches(
        "--llc 22",
        &[
            ("loongarch64-linux-gnu", "atomics-expanded relaxed-branches"),
            ("powerpc64le-linux-gnu -mcpu=pwr8", "atomics-expanded"),
        ],
    );
}
