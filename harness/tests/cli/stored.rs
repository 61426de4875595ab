//! What release 0.1.0 wrote, with llc 14.0.6, still opens whole.

use std::fs;

use regdiff::baseline::Baseline;
use regdiff::sweep::Config;
use walkdir::WalkDir;

use crate::support::{Folder, repository};

fn release() -> Folder {
    let (folder, root) = (
        Folder::with(&[]),
        repository().join("harness/tests/cli/release-0.1.0"),
    );
    for entry in WalkDir::new(&root)
        .into_iter()
        .map(Result::unwrap)
        .filter(|it| it.path().is_file())
    {
        let name = entry.path().strip_prefix(&root).unwrap();
        folder.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    folder
}

#[test]
fn its_sweep_is_reported_with_the_baseline_that_it_had() {
    let run = release().run("report run --format json").exits(0);
    assert_eq!(
        run.columns(&["function", "verdict", "pass"]),
        ["f sound -", "last sound -", "first unsound -"]
    );
    assert_eq!(run.summary()["known"], 1);
}

#[test]
fn its_configuration_opens() {
    let config = Config::read(&release().path("nightly.toml")).unwrap();
    assert_eq!((config.llc.len(), config.suites.len()), (5, 6));
}

#[test]
fn its_baseline_loses_nothing_in_an_update() {
    let folder = release();
    let read = || {
        Baseline::read(&folder.path("shipped-baseline.toml"))
            .unwrap()
            .entries
    };
    let mut before = read();
    assert_eq!(
        before.len(),
        folder
            .read("shipped-baseline.toml")
            .matches("[[finding]]")
            .count()
    );
    folder
        .run("baseline run --update shipped-baseline.toml")
        .exits(0);
    before.sort_by(|a, b| a.signature.cmp(&b.signature));
    assert_eq!(read(), before);
}

#[test]
fn a_broad_entry_still_covers_its_fault_and_is_narrowed_on_request() {
    let folder = release();
    // The release's own fault is fixed in llc 23, so this one takes its place.
    let case = repository().join("cases/preserved/aarch64-preserve-most-realign.ll");
    let case = fs::read_to_string(case).unwrap();
    let lines = case.split_inclusive('\n');
    let unexpected: String = lines.filter(|line| !line.contains("regdiff-")).collect();
    folder.write("cases/popped.ll", unexpected);
    let known = folder.read("known.toml");
    let known = known.replace(
        "stack-pointer/aarch64/ccc",
        "callee-saved/aarch64/preserve_mostcc",
    );
    folder.write(
        "known.toml",
        known.replace("llc = \"14\"", "note = \"mine\""),
    );
    let check = "check cases --check preserved --baseline known.toml";
    folder.run(check).exits(0).says(
        "`preserved/unsound/callee-saved/aarch64/preserve_mostcc` is too broad; \
         narrow it to `preserved/unsound/callee-saved/aarch64/frame-scratch`",
    );
    folder.run("sweep --config sweep.toml --out new").exits(1);
    folder.run("baseline new --update known.toml").exits(0);
    assert!(!folder.run(check).exits(0).stdout.contains("broad"));
    let known = folder.read("known.toml");
    assert!(
        known.contains("mine") && !known.contains("mostcc"),
        "{known}"
    );
}

#[test]
#[ignore = "needs llc 14.0.6"]
fn its_sweep_resumes_and_is_judged_again() {
    let folder = release();
    folder.write("cases/plain.ll", crate::support::FAULTY);
    folder
        .run("sweep --config sweep.toml --llc 14 --out run --resume --baseline known.toml")
        .exits(1)
        .says("judging 2 of the finished units again")
        .says("result-overwritten");
}
