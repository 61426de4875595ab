//! `regdiff check` and the small subcommands: options, exit statuses and directives.

use std::io;

use crate::support::{CLEAN, FAULTY, Folder, Run, default_llc, repository};

fn check(text: &str, options: &str) -> Run {
    Folder::with(&[("a.ll", text)]).run(&format!("check a.ll {options}"))
}

#[test]
fn json_has_the_promised_keys() {
    let run = check(FAULTY, "--check preserved --format json").exits(1);
    let record = &run.records()[0];
    for key in [
        "case",
        "llc",
        "tables",
        "check",
        "function",
        "verdict",
        "expected",
        "rule",
        "registers",
        "message",
    ] {
        assert!(!record[key].is_null(), "{key} in {record}");
    }
    let summary = run.summary();
    assert_eq!(
        (&summary["format"], &summary["verdicts"]["unsound"]),
        (&1.into(), &1.into())
    );
    assert_eq!(summary["exercised"]["functions"], 1);
}

#[test]
fn a_finding_shows_its_instruction_and_a_command_that_repeats_it() {
    let folder = Folder::with(&[("with space.ll", FAULTY)]);
    let run = folder
        .run("check 'with space.ll' --check preserved")
        .exits(1);
    let run = run
        .says("unsound preserved [result-overwritten] with space.ll in answer")
        .says("^^^");
    let command = run
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("  repeat: "))
        .unwrap();
    Run::of(folder.program("sh").args(["-c", command]))
        .exits(0)
        .says("POP64r");
}

#[test]
fn the_order_of_records_does_not_depend_on_threads() {
    let folder = Folder::with(&[("a.ll", CLEAN), ("b.ll", FAULTY), ("c/d.ll", CLEAN)]);
    let [one, three] = [1, 3].map(|jobs| {
        folder.run(&format!(
            "check . --check preserved --format json -j {jobs}"
        ))
    });
    assert_eq!(one.records().len(), 5);
    assert_eq!(one.stdout, three.stdout);
}

#[test]
fn flags_after_the_dashes_win_and_run_lines_can_be_ignored() {
    let configuration = |options| {
        check(FAULTY, &format!("--check reload --format json {options}"))
            .columns(&["configuration"])
    };
    assert_eq!(configuration("-- -O1"), ["-mtriple=x86_64-linux-gnu -O1"]);
    assert_eq!(
        configuration("--no-run-lines -- -mtriple i686"),
        ["-mtriple=i686"]
    );
}

#[test]
fn a_run_line_runs_nothing_and_writes_nothing() {
    let lines = "; RUN: touch ran && llc -mtriple=x86_64 %s -o wrote -pass-remarks-output=wrote -load=./a.so $(touch ran)\n";
    let folder = Folder::with(&[("a.ll", &format!("{lines}{CLEAN}"))]);
    folder
        .run("check a.ll --check preserved -v")
        .exits(0)
        .says("dropped from a RUN line: -o=wrote");
    assert!(!folder.path("ran").exists() && !folder.path("wrote").exists());
}

#[test]
fn an_expected_finding_passes_and_a_missing_one_fails() {
    let expect = "; regdiff-expect: preserved unsound result-overwritten\n";
    check(&format!("{expect}{FAULTY}"), "--check preserved")
        .exits(0)
        .says("1 case behaved as expected");
    check(&format!("{expect}{CLEAN}"), "--check preserved")
        .exits(1)
        .says("which did not appear");
    check(&format!("{expect}{CLEAN}"), "--check reload").exits(0);
}

#[test]
fn an_expectation_holds_only_for_its_versions() {
    let text = format!("; regdiff-expect: preserved unsound, llc ..5\n{FAULTY}");
    check(&text, "--check preserved")
        .exits(1)
        .says("result-overwritten");
}

#[test]
fn an_expectation_that_names_a_pass_holds_only_for_that_pass() {
    let case = repository().join("cases/values/x86_64-probe-scratch.ll");
    let text = std::fs::read_to_string(case).unwrap();
    let blaming = |pass| text.replace("lost-value", &format!("lost-value, pass {pass}"));
    for spelling in ["prologepilog", "prolog-epilog"] {
        check(&blaming(spelling), "").exits(0);
    }
    check(&blaming("greedy"), "")
        .exits(1)
        .says("pass greedy`, which did not appear");
}

#[test]
fn a_case_that_exercises_too_little_fails() {
    check(
        &format!("; regdiff-exercises: preserved=2\n{CLEAN}"),
        "--check preserved",
    )
    .exits(0);
    check(
        &format!("; regdiff-exercises: preserved=3\n{CLEAN}"),
        "--check preserved",
    )
    .exits(1)
    .says("not-exercised");
}

#[test]
fn a_misspelt_directive_is_an_error() {
    check(&format!("\n; regdiff-exepct: csr diverge\n{CLEAN}"), "")
        .exits(2)
        .says("a.ll:2: unknown directive");
}

#[test]
fn a_run_that_judged_nothing_is_an_error() {
    let run = check(&format!("; regdiff-requires: llc ..5\n{CLEAN}"), "").exits(2);
    run.says("nothing was judged (the case needs llc ..5)");
}

#[test]
fn a_denied_verdict_fails_the_run() {
    let old = format!("; regdiff-requires: llc ..5\n{CLEAN}");
    let folder = Folder::with(&[("a.ll", CLEAN), ("old.ll", &old)]);
    folder.run("check . --check reload").exits(0);
    folder.run("check . --check reload --deny skipped").exits(1);
}

#[test]
fn several_versions_are_grouped_by_behaviour() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    let arguments = "check a.ll --check preserved --llc LLC --llc ./stand-in";
    assert!(!folder.run(arguments).exits(0).stdout.contains("versions"));

    let version = default_llc().version;
    let later = format!("{}.99.0", version.major());
    let run = folder
        .whose_stand_in("forgets-a-restore")
        .run(arguments)
        .exits(1);
    run.says(&format!(
        "a.ll: {version} | {later}; first changed in {later}"
    ))
    .says("caller: now preserved/unsound");
}

#[test]
fn two_builds_of_one_release_are_told_apart() {
    let folder = Folder::with(&[("a.ll", FAULTY)]);
    std::fs::copy(folder.path("stand-in"), folder.path("patched")).unwrap();
    let run = folder.run(
        "check a.ll --check reload --format json --llc ./stand-in --llc ./patched --llc ./stand-in",
    );
    let later = format!("{}.99.0", default_llc().version.major());
    assert_eq!(run.columns(&["llc"]), [later.clone(), format!("{later}#2")]);
}

#[test]
#[ignore = "needs llc 14 and 22"]
fn registers_that_the_target_gained_are_no_change() {
    let text = "declare void @outside()\ndefine void @f() { call void @outside() ret void }\ndefine void @g() { call void @f() ret void }";
    let run = check(
        text,
        "--check regusage --llc 14 --llc 22 --format json -- -mtriple=x86_64-linux-gnu",
    )
    .exits(0);
    let grouping = &run.summary()["versions"][0];
    assert!(grouping["first_changed"].is_null(), "{grouping}");
    assert!(
        grouping["changes"][0]["target_registers"]
            .as_array()
            .unwrap()
            .contains(&"r16".into())
    );
}

#[test]
fn usage_errors_and_a_missing_llc_exit_2() {
    check(CLEAN, "--check nothing").exits(2);
    check(CLEAN, "--timeout 0").exits(2);
    check(CLEAN, "-- -o out")
        .exits(2)
        .says("chooses llc's input and output");
    check(CLEAN, "--llc 3").exits(2).says("no llc 3 found");
    check(CLEAN, "--llc true").exits(2).says("is not an llc");
    let folder = Folder::with(&[]);
    for subcommand in ["check", "doctor"] {
        Run::of(folder.command(subcommand).env("PATH", "").env_remove("LLC"))
            .exits(2)
            .says("no llc found");
    }
}

#[test]
fn colour_follows_the_environment() {
    let folder = Folder::with(&[("a.ll", FAULTY)]);
    let coloured = |variables: &[&str]| {
        let mut command = folder.command("check a.ll --check preserved");
        Run::of(command.envs(variables.iter().map(|name| (name, "1"))))
            .stdout
            .contains('\x1b')
    };
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]) && !coloured(&[]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    for arguments in [
        "check a.ll --check reload",
        "sweep a.ll --check reload --out run --format json",
        "doctor",
        "completions zsh",
    ] {
        let (_, writer) = io::pipe().unwrap();
        assert_eq!(
            Run::of(folder.command(arguments).stdout(writer))
                .exits(141)
                .stderr,
            ""
        );
    }
}

#[test]
fn doctor_names_the_default_llc_and_its_tables() {
    Folder::with(&[])
        .run("doctor")
        .exits(0)
        .says(default_llc().version.as_str())
        .says("(default), tables ");
}

#[test]
fn completions_know_the_options() {
    Folder::with(&[])
        .run("completions bash")
        .exits(0)
        .says("--no-run-lines");
}

#[test]
#[ignore = "needs llvm-config-22 and a C++ compiler"]
fn dumped_tables_are_cached_and_used() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    let run = folder.run("tables --llvm-config llvm-config-22").exits(0);
    folder.run("doctor").says("dumped tables: LLVM 22.");
    folder
        .run("check a.ll --llc 22 --deny unsupported")
        .exits(0);

    let x86 = run.stdout.lines().find_map(|line| {
        line.strip_prefix("wrote ")
            .filter(|file| file.ends_with("x86.zst"))
    });
    folder.write(x86.unwrap(), "damaged");
    folder.run("check a.ll --llc 22").exits(2).says("tables");
}

#[test]
fn a_loss_at_a_landing_pad_is_laid_to_the_unwinder() {
    let case = include_str!("../../cases/preserved/x86_64-preserve-most-landing-pad.ll");
    let run = Folder::with(&[("a.ll", case)])
        .run("check a.ll --format json")
        .exits(0);
    assert_eq!(
        run.columns(&["signature"]),
        ["preserved/unsound/callee-saved/x86/landing-pad"]
    );
    run.says("the unwinder does not restore");
}

#[test]
#[ignore = "needs llc 22"]
fn of_two_faults_the_finding_and_its_pass_are_those_of_the_first() {
    let case = include_str!("../../cases/values/riscv64-two-faults.ll");
    let run = Folder::with(&[("a.ll", case)])
        .run("check a.ll --llc 22 --format json")
        .exits(0);
    assert_eq!(
        run.columns(&["signature"]),
        ["values/unsound/lost-value/riscv/asm-goto/greedy"]
    );
}

#[test]
fn a_signature_blames_the_section_for_a_thunk() {
    let case = include_str!("../../cases/preserved/aarch64-promise-across-thunk.mir");
    let run = Folder::with(&[("a.mir", case)])
        .run("check a.mir --format json")
        .exits(0);
    assert_eq!(
        run.columns(&["function", "signature"]),
        ["entry preserved/unsound/linker-thunk/aarch64/section"]
    );
}
