//! What `unwind` reports, and what it costs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, default_llc, repository};

fn case(name: &str) -> String {
    fs::read_to_string(repository().join("cases/unwind").join(name)).unwrap()
}

#[test]
fn a_finding_names_the_pass_after_which_the_table_is_wrong() {
    let folder = Folder::with(&[
        ("hoisted.ll", &case("x86_64-hoisted-stack-release.ll")),
        ("push.ll", &case("thumb1-high-push-cfa.ll")),
    ]);
    let run = folder.run("check hoisted.ll push.ll --check unwind --format json");
    assert_eq!(
        run.exits(0).columns(&["pass"]),
        ["branch-folder", &default_llc().spell_pass("prologepilog")]
    );
}

#[test]
fn a_limit_of_the_target_is_stated_once() {
    let ir = case("s390x-no-epilogue.ll");
    let folder = Folder::with(&[("a.ll", &ir), ("b.ll", &ir)]);
    let run = folder
        .run("check a.ll b.ll --check unwind --deny inexact -- -O0 -mtriple=powerpc64le-linux-gnu")
        .exits(0);
    assert_eq!(
        run.stdout.matches("do not describe epilogues").count(),
        1,
        "{}",
        run.stdout
    );
}

#[test]
fn without_a_finding_it_adds_only_the_run_for_the_object() {
    let counting = format!(
        "#!/bin/sh\necho >> runs\nexec '{}' \"$@\"\n",
        default_llc().path.display()
    );
    let folder = Folder::with(&[
        ("a.ll", &case("s390x-no-epilogue.ll")),
        ("counting-llc", &counting),
    ]);
    fs::set_permissions(
        folder.path("counting-llc"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let runs = |checks: &str| {
        folder.write("runs", "");
        folder
            .run(&format!("check a.ll --llc ./counting-llc --check {checks}"))
            .exits(0);
        folder.read("runs").len()
    };
    let alone = runs("unwind");
    assert!(alone > 0);
    folder.write(
        "a.ll",
        case("s390x-no-epilogue.ll").replace("checks: unwind", "checks: preserved, unwind"),
    );
    assert_eq!(runs("preserved"), alone - 1);
    assert_eq!(runs("preserved,unwind"), alone);
}
