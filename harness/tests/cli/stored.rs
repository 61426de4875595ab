//! What the releases 7a3c06c (in `release-0.1.0`) and 7a1460e wrote, with llc 14.0.6, still opens whole.

use std::fs;

use regdiff::baseline::{Baseline, Entry};
use regdiff::sweep::Config;
use walkdir::WalkDir;

use crate::support::{Folder, repository};

fn release() -> Folder {
    copy_of("release-0.1.0")
}

fn copy_of(name: &str) -> Folder {
    let (folder, root) = (
        Folder::with(&[]),
        repository().join("harness/tests/cli").join(name),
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
    let before = read();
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

#[test]
fn the_files_of_format_2_keep_their_meaning() {
    let folder = copy_of("release-7a1460e");
    let run = folder
        .run("report run --baseline known.toml --format json")
        .exits(0);
    let rows = run.columns(&["function", "verdict"]);
    assert_eq!(rows, ["f sound", "last sound", "first unsound"]);
    assert_eq!(run.summary()["known"], 1);
    let config = Config::read(&folder.path("nightly.toml")).unwrap();
    assert_eq!((config.llc.len(), config.suites.len()), (5, 9));

    let read = || {
        Baseline::read(&folder.path("shipped-baseline.toml"))
            .unwrap()
            .entries
    };
    let before = read();
    assert_eq!(
        before.len(),
        folder
            .read("shipped-baseline.toml")
            .matches("[[finding]]")
            .count()
    );
    assert!(before.iter().all(|entry| entry.inherited));
    folder
        .run("baseline run --update shipped-baseline.toml")
        .exits(0);
    let lasting = |entries: Vec<Entry>| {
        entries
            .into_iter()
            .map(|it| (it.signature, it.llc, it.link, it.note, it.inherited))
    };
    assert!(lasting(read()).eq(lasting(before)));
}

#[test]
#[ignore = "needs llc 14.0.6 and 22.1.8"]
fn a_sweep_of_format_2_resumes_and_its_tables_are_used() {
    let folder = copy_of("release-7a1460e");
    let resumed =
        folder.run("sweep --config sweep.toml --llc 14 --out run --resume --baseline known.toml");
    resumed
        .exits(0)
        .says("judging 2 of the finished units again");
    let check = "check cases/plain.ll --llc 22 -- -mtriple=loongarch64-linux-gnu";
    folder.run(check).exits(0);
    folder.write("cache/regdiff/tables/22.1.8/loongarch.zst", "damaged");
    folder.run(check).exits(2).says("the tables are damaged");
}
