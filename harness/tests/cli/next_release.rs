//! An llc that renames passes, adds passes and prints new fields needs no change to regdiff.

use crate::support::{CLEAN, Folder, repository};

const PROLOGUE: &str = "---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    $rbx = MOV64ri32 1
    RET 0
...
";

fn folder() -> Folder {
    Folder::with(&[("a.ll", CLEAN), ("a.mir", PROLOGUE)]).whose_stand_in("is-the-next-release")
}

#[test]
fn every_check_judges_as_it_did() {
    let judged = |llc| {
        let run = folder().run(&format!("check a.ll --llc {llc} --format json"));
        run.exits(0).columns(&["check", "function", "verdict"])
    };
    let results = judged("./stand-in");
    assert!(results.contains(&"csr caller agree".to_owned()));
    assert!(results.contains(&"values caller sound".to_owned()));
    assert_eq!(results, judged("LLC"));
}

#[test]
fn a_pass_runs_under_any_spelling() {
    for llc in ["LLC", "./stand-in"] {
        for name in ["prologepilog", "prolog-epilog"] {
            let run = folder().run(&format!(
                "check a.mir --llc {llc} --check csr,preserved --format json -- -mtriple=x86_64-linux-gnu -run-pass={name}"
            ));
            assert_eq!(
                run.exits(0).columns(&["check", "verdict"]),
                ["csr agree", "preserved sound"]
            );
        }
    }
}

#[test]
fn blame_passes_over_new_names_and_the_signature_stays() {
    let case = std::fs::read_to_string(repository().join("cases/values/x86_64-probe-scratch.ll"));
    let folder = folder();
    folder.write("fault.ll", case.unwrap());
    let finding = |llc| {
        let run = folder.run(&format!(
            "check fault.ll --llc {llc} --check values --format json"
        ));
        let mut records = run.exits(0).records().into_iter();
        records.find(|it| it["verdict"] == "unsound").unwrap()
    };
    let (next, real) = (finding("./stand-in"), finding("LLC"));
    assert_eq!(next["pass"], "Prolog-Epilog-pass");
    assert_eq!(next["signature"], real["signature"]);
    assert!(
        next["signature"]
            .as_str()
            .unwrap()
            .ends_with("/prologepilog")
    );
}

#[test]
fn a_pass_that_llc_lacks_is_named() {
    for flag in ["run-pass", "start-after"] {
        let run = folder().run(&format!(
            "check a.mir --check values -- -mtriple=x86_64-linux-gnu -{flag}=no-such"
        ));
        run.exits(2).says("no-such").says("is not registered");
    }
}
