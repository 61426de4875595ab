//! An output replaces only what regdiff wrote and nobody edited.

use std::fs;

use crate::support::{CLEAN, FAULTY, Folder};

/// `command` exits with `status` when it writes `file`.
fn replaces_only_its_own(folder: &Folder, command: &str, file: &str, status: i32) {
    for _ in 0..2 {
        folder.run(command).exits(status);
    }
    let own = folder.read(file);
    let (body, mark) = own.trim_end().rsplit_once('\n').unwrap();
    for theirs in [
        "<?xml version=\"1.0\"?>\n<project/>\n".to_owned(),
        format!("{own}more\n"),
        format!("{body} \n{mark}\n"),
    ] {
        folder.write(file, &theirs);
        let refusal = format!("{file}: this is not an earlier");
        folder.run(command).exits(2).says(&refusal);
        assert_eq!(folder.read(file), theirs);
    }
    folder.write(file, "");
    folder.run(command).exits(status);
    assert!(folder.read(file).contains("Written by regdiff"));
}

#[test]
fn a_report_replaces_only_an_unedited_report() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    let check = "check a.ll --check preserved --junit pom.xml";
    replaces_only_its_own(&folder, check, "pom.xml", 0);
    let sweep = "sweep a.ll --check preserved --out run --html site";
    folder.write("site/index.html", "<!doctype html>");
    folder.run(sweep).exits(2);
    assert!(!folder.path("run").exists());
    fs::remove_file(folder.path("site/index.html")).unwrap();
    replaces_only_its_own(&folder, &format!("{sweep} --resume"), "site/index.html", 0);
    folder.run("report run --junit site/index.html").exits(2);
}

#[test]
fn a_reduction_and_a_bug_report_replace_only_their_own() {
    let folder = Folder::with(&[("a.ll", FAULTY)]);
    let reduce = "reduce a.ll --check preserved -o small.ll";
    replaces_only_its_own(&folder, reduce, "small.ll", 0);
    let bug = "bug a.ll --check preserved -o bugs";
    let printed = folder.run(bug).exits(0).stdout;
    let (cause, _) = printed.split_once(": ").unwrap();
    for name in ["report.md", "test.ll"] {
        replaces_only_its_own(&folder, bug, &format!("{cause}/{name}"), 0);
    }
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn an_import_replaces_only_an_unedited_case() {
    let folder = Folder::with(&[("a.c", "int f(void) { return 1; }")]);
    replaces_only_its_own(&folder, "import a.c -o cases --llc 22", "cases/a.ll", 0);
}

#[test]
fn a_second_fuzz_run_loses_no_finding() {
    let folder = Folder::with(&[]).whose_stand_in("crashes");
    let fuzz = |seed: u32| {
        let options = "--generator calls --check preserved --count 1 --no-shrink --out found";
        folder.run(&format!("fuzz {options} --llc ./stand-in --seed {seed}"));
        let files = fs::read_dir(folder.path("found")).unwrap();
        let read = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        read.collect::<std::collections::BTreeSet<_>>()
    };
    let first = fuzz(1);
    assert_eq!(fuzz(1), first);
    let both = fuzz(2);
    assert!(!first.is_empty() && both.len() > first.len() && both.is_superset(&first));
}
