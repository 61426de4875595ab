//! `ok` means what a reader takes it to mean, and a run destroys and forges nothing.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{CLEAN, FAULTY, Folder, Run, default_llc, repository};

const RELAY: &str = "; RUN: llc -mtriple=aarch64-linux-gnu -enable-ipra %s -o -
declare i32 @outside(i32)
define internal i32 @relay(i32 %v) noinline norecurse nounwind {
  %r = call i32 @outside(i32 %v)
  %s = xor i32 %r, 85
  ret i32 %s
}
define i32 @entry(i32 %v) nounwind {
  %r = call i32 @relay(i32 %v)
  %s = add i32 %r, 9
  ret i32 %s
}
";
const FORGET_RBX: &str = r#""$llc" "$@" | sed -E '/rbx = .*POP64r/s/rbx/rcx/'"#;

/// Writes `./llc`, a script in which `$llc` is the real one.
fn write_llc(folder: &Folder, body: &str) {
    let real = default_llc().path;
    folder.write(
        "llc",
        format!("#!/usr/bin/env bash\nllc='{}'\n{body}\n", real.display()),
    );
    fs::set_permissions(folder.path("llc"), fs::Permissions::from_mode(0o755)).unwrap();
}

fn signatures(run: &Run) -> Vec<String> {
    let mut all = run.columns(&["signature"]);
    all.retain(|signature| signature != "-");
    all
}

#[test]
fn a_signature_has_the_flag_that_its_fault_needs_and_no_other() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    let check =
        "check a.ll --check preserved --llc ./llc --format json -- -tailcallopt -stackrealign";
    write_llc(&folder, FORGET_RBX);
    assert_eq!(
        signatures(&folder.run(check)),
        ["preserved/unsound/callee-saved/x86/ccc"]
    );
    write_llc(
        &folder,
        &format!("[[ $* = *tailcallopt* ]] || exec \"$llc\" \"$@\"\n{FORGET_RBX}"),
    );
    assert_eq!(
        signatures(&folder.run(check)),
        ["preserved/unsound/callee-saved/x86/ccc/tailcallopt"]
    );
}

#[test]
fn a_signature_has_the_attribute_that_its_fault_needs() {
    let framed = CLEAN.replace(
        "@caller(i32 %a)",
        r#"@caller(i32 %a) minsize "frame-pointer"="all""#,
    );
    let folder = Folder::with(&[("a.ll", &framed)]);
    write_llc(
        &folder,
        r#""$llc" "$@" | sed -E '/rbp = .*POP64r/s/rbp/rcx/'"#,
    );
    let run = folder.run("check a.ll --check preserved --llc ./llc --format json");
    assert_eq!(
        signatures(&run),
        ["preserved/unsound/callee-saved/x86/ccc/frame-pointer"]
    );
}

#[test]
fn a_fault_of_funclets_has_a_signature_of_its_own() {
    for (name, expected) in [
        ("x86_64-funclet-vector-save", "callee-saved/x86/funclet"),
        (
            "x86_64-catch-object-alignment",
            "object-alignment/x86/catch-object",
        ),
        (
            "funclet-resumed-in-call-sequence",
            "stack-pointer/x86/funclet",
        ),
    ] {
        let case = fs::read_to_string(repository().join(format!("cases/preserved/{name}.ll")));
        let run = Folder::with(&[("a.ll", &case.unwrap())]).run("check a.ll --format json");
        assert_eq!(signatures(&run)[0], format!("preserved/unsound/{expected}"));
    }
}

#[test]
fn the_width_of_a_register_is_no_part_of_a_signature() {
    let case = fs::read_to_string(repository().join("cases/callmask/x86_64-ipra-upper-half.ll"));
    let folder = Folder::with(&[("a.ll", &case.unwrap().replace("regdiff-expect", "once"))]);
    for feature in ["avx", "avx512f"] {
        let run = folder.run(&format!(
            "check a.ll --check callmask --format json -- -mattr=+{feature}"
        ));
        assert_eq!(
            signatures(&run),
            ["callmask/unsound/callee-clobbers/x86/ipra-write/saved-half"]
        );
    }
}

#[test]
fn an_expectation_covers_only_the_registers_that_it_names() {
    let code = "--- |\n  target triple = \"x86_64-unknown-linux-gnu\"\n  define void @f() { ret void }\n...\n---\n\
        name: f\nframeInfo: { maxCallFrameSize: 0 }\nbody: |\n  bb.0:\n    $rbx = MOV64ri32 1\n    $r12 = MOV64ri32 1\n    RET64\n...\n";
    let expect =
        |registers| format!("# regdiff-expect: preserved unsound callee-saved {registers}\n");
    let folder = Folder::with(&[
        ("some.mir", &(expect("rbx") + code)),
        ("all.mir", &(expect("rbx") + &expect("r12") + code)),
    ]);
    folder
        .run("check some.mir --check preserved")
        .exits(1)
        .says("does not name r12");
    folder.run("check all.mir --check preserved").exits(0);
}

#[test]
fn a_resumed_sweep_judges_again_what_has_changed_and_nothing_else() {
    let folder = Folder::with(&[("cases/a.ll", CLEAN), ("cases/b.ll", CLEAN)]);
    let sweep = "sweep cases --check preserved --llc ./llc --out run --resume";
    write_llc(&folder, r#"exec "$llc" "$@""#);
    folder.run(sweep).exits(0);
    assert_eq!(folder.run(sweep).exits(0).stderr, "");
    folder.write("cases/a.ll", FAULTY);
    folder.run(sweep).exits(1).says("judging 1 of");
    folder.write("cases/a.ll", CLEAN);
    folder.run(sweep).exits(0);
    write_llc(&folder, FORGET_RBX);
    folder.run(sweep).exits(1).says("judging 2 of");
    assert_eq!(folder.run("report run --format json").records().len(), 4);
}

#[test]
fn an_edited_case_does_not_fix_an_entry() {
    let folder = Folder::with(&[("a.ll", RELAY)]);
    folder
        .run("sweep a.ll --check preserved --out first")
        .exits(1);
    folder.run("baseline first --update known.toml").exits(0);
    let written = folder.read("known.toml");
    for (name, edit) in [("flags", "-enable-ipra"), ("code", "norecurse")] {
        folder.write("a.ll", RELAY.replace(edit, ""));
        folder
            .run(&format!("sweep a.ll --check preserved --out {name}"))
            .exits(0);
        folder
            .run(&format!("baseline {name} --update known.toml"))
            .says("0 marked as fixed");
        assert_eq!(folder.read("known.toml"), written);
    }
}

#[test]
fn a_version_that_judged_nothing_fails_the_run() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    write_llc(
        &folder,
        r#"[ "$1" = --version ] && exec "$llc" "$@"; echo "error: unable to get target for 'x'" >&2; exit 1"#,
    );
    let options = "a.ll --check preserved --llc LLC --llc ./llc";
    for command in [
        format!("check {options}"),
        format!("sweep {options} --out run"),
        "report run".to_owned(),
    ] {
        folder
            .run(&format!("{command} --junit junit.xml"))
            .exits(2)
            .says("#2 judged nothing (");
        assert!(folder.read("junit.xml").contains("<error"));
    }
}

#[test]
fn a_failure_under_a_flag_of_ours_is_a_finding_that_names_it() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    write_llc(
        &folder,
        r#"[[ $* = *enable-ipra* ]] || exec "$llc" "$@"; echo "error: no" >&2; exit 1"#,
    );
    let check = "check a.ll --check regusage --llc ./llc --format json";
    let run = folder
        .run(check)
        .exits(1)
        .says("fails only under -enable-ipra, which regdiff added");
    assert_eq!(
        signatures(&run),
        ["regusage/llc-crash/added-flag/x86/-enable-ipra"]
    );
    folder.run(&format!("{check} -- -enable-ipra")).exits(2);
}

#[test]
fn no_output_option_overwrites_an_input() {
    let folder = Folder::with(&[
        ("a.ll", CLEAN),
        ("b.ll", CLEAN),
        ("known.xml", "format = 2"),
    ]);
    symlink("a.ll", folder.path("soft.xml")).unwrap();
    fs::hard_link(folder.path("b.ll"), folder.path("index.html")).unwrap();
    folder.run("sweep a.ll --check reload --out run").exits(0);
    let files = ["a.ll", "b.ll", "known.xml", "run/shard-1-of-1.jsonl"];
    let before = files.map(|name| folder.read(name));
    for command in [
        "check --junit a.ll b.ll",
        "check --junit new/../a.ll b.ll",
        "check --junit soft.xml b.ll",
        "check a.ll --baseline known.xml --junit ./known.xml",
        "sweep --out other --junit a.ll b.ll",
        "sweep --out other --html . b.ll",
        "report run --junit run/shard-1-of-1.jsonl",
        "baseline run --update a.ll",
        "reduce a.ll -o ./a.ll",
    ] {
        folder.run(command).exits(2);
        assert_eq!(files.map(|name| folder.read(name)), before, "{command}");
    }
    for _ in 0..2 {
        folder
            .run("check a.ll --check reload --junit report")
            .exits(0);
    }
}

#[test]
fn a_name_forges_no_line_and_breaks_no_report() {
    let case = RELAY.replace("@relay", r#"@"a\0Aok: 9 sound\1B[2J\EF\BF\BF""#);
    let folder = Folder::with(&[("cases/b\nok: \u{ffff}.ll", &case)]);
    let runs = [
        "check cases -v --junit check.xml",
        "sweep cases --check preserved --out run --junit sweep.xml --html page",
        "report run --format markdown",
    ];
    let printed = runs.map(|command| folder.run(command).exits(1).stdout);
    assert!(!printed[0].contains("diverge"), "{}", printed[0]);
    let written = ["check.xml", "sweep.xml", "page/index.html"].map(|name| folder.read(name));
    for text in printed.iter().chain(&written) {
        assert!(text.contains(r"\0Aok: 9 sound"), "{text}");
        assert!(!text.contains(['\u{1b}', '\u{ffff}']), "{text}");
        assert!(
            !text.lines().any(|line| line.trim_start().starts_with("ok")),
            "{text}"
        );
    }
}

#[test]
fn the_summary_is_a_sentence_and_counters_wait_for_verbose() {
    let folder = Folder::with(&[
        ("a.ll", CLEAN),
        ("old.ll", &format!("; regdiff-requires: llc ..5\n{CLEAN}")),
        (
            "known.ll",
            &format!("; regdiff-expect: preserved unsound\n{FAULTY}"),
        ),
    ]);
    let llc = default_llc().version;
    assert_eq!(
        folder
            .run("check a.ll old.ll --check preserved")
            .exits(0)
            .stdout,
        format!(
            "skipped: 1 case: the case needs llc ..5\n\
             next: another --llc or --check may judge what was skipped\n\
             ok: no fault in 2 functions of 1 case on llc {llc}; 1 case not fully judged\n"
        )
    );
    let run = folder.run("check a.ll known.ll --check preserved").exits(0);
    assert!(!run.stdout.contains("unsound"));
    run.says(&format!("ok: 2 cases behaved as expected on llc {llc}\n"));
    folder
        .run("check a.ll --check preserved -v")
        .says("verdicts: 2 sound\nexercised: ");
}

#[test]
fn shards_that_slurm_runs_again_keep_their_share() {
    let folder = Folder::with(&[]);
    (0..4).for_each(|number| folder.write(&format!("cases/{number}.ll"), CLEAN));
    for (task, count) in [("3", "4"), ("4", "4"), ("1", "2"), ("2", "2")] {
        let mut script = folder.program(repository().join("ci/slurm-array"));
        script.args(["run", "cases", "--check", "reload"]);
        Run::of(script.envs([
            ("SLURM_ARRAY_TASK_ID", task),
            ("SLURM_ARRAY_TASK_COUNT", count),
        ]))
        .exits(0);
    }
    folder.run("report run").exits(0).says("4 cases");
}
