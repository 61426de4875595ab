//! Input as people write it gives the result of the clean file, and bad input a clear refusal.

use std::fs::File;

use crate::support::{CLEAN, FAULTY, Folder, Run, default_llc};

const MIR: &str = "\
# RUN: llc -mtriple=i386-linux-gnu -mcpu=slm -run-pass=post-RA-sched %s -o -
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $ecx
    $eax = MOV32ri 1
    MOV32mr $esp, 1, $noreg, 8, $noreg, $eax
    $eax = MOV32rr $ecx
    RET 0, $eax
...
";

fn judged(name: &str, contents: impl AsRef<[u8]>, flags: &str) -> Vec<String> {
    let folder = Folder::with(&[]);
    folder.write(name, contents);
    let run = folder
        .run(&format!("check './{name}' --format json -- {flags}"))
        .exits(0);
    run.columns(&["arch", "check", "function", "verdict"])
}

fn respelt(text: &str, comment: &str) -> [String; 8] {
    [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.trim_end().to_owned(),
        format!("\u{feff}{text}"),
        text.trim_end().trim_end_matches("\n...").to_owned(),
        text.replace('\n', "  \n"),
        format!("{comment} Größe → 寄存器\n{text}"),
        text.replace(
            "llc -mtriple=",
            &format!("not llc \\\n{comment} RUN:   --mtriple "),
        )
        .replace("%s -o -", "< %s 2>&1"),
    ]
}

#[test]
fn other_spellings_give_the_same_result() {
    for (name, text, comment) in [("a b.ll", CLEAN, ";"), ("-é.mir", MIR, "#")] {
        let clean = judged(name, text, "");
        assert_eq!(judged(&name.to_uppercase(), text, ""), clean);
        for variant in respelt(text, comment) {
            assert_eq!(judged(name, &variant, ""), clean, "{variant}");
        }
    }
}

#[test]
fn mir_that_llc_would_compile_further_is_not_judged_as_written() {
    let text = MIR.replace("-run-pass=", "-start-before=");
    let run = Folder::with(&[("a.mir", &text)]).run("check a.mir --check preserved --format json");
    assert_eq!(run.columns(&["verdict", "rule"]), ["unsupported run-line"]);
}

#[test]
fn a_quoted_name_is_judged_like_any_other() {
    const NAME: &str = "naïve: it's #1";
    let expected: Vec<_> = judged("a.ll", CLEAN, "")
        .iter()
        .map(|row| row.replace("leaf", NAME))
        .collect();
    assert_eq!(
        judged("a.ll", CLEAN.replace("@leaf", &format!("@\"{NAME}\"")), ""),
        expected
    );
}

#[test]
#[ignore = "needs llvm-as-14"]
fn bitcode_is_judged_like_its_text() {
    let folder = Folder::with(&[("a.ll", CLEAN)]);
    Run::of(folder.program("llvm-as-14").arg("a.ll")).exits(0);
    let bitcode = std::fs::read(folder.path("a.bc")).unwrap();
    assert_eq!(
        judged("a.bc", bitcode, "-mtriple=x86_64-linux-gnu"),
        judged("a.ll", CLEAN, "")
    );
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let nested = format!("@g = global {}", "[1 x ".repeat(100_000));
    for (name, text, message) in [
        ("empty.ll", "", "empty.ll: the file is empty"),
        (
            "binary.mir",
            "\u{7f}ELF\0\0",
            "binary.mir: the file is binary",
        ),
        ("text.bc", "no bitcode", "text.bc"),
        ("cut.ll", &CLEAN[..CLEAN.len() - 20], "cut.ll:9:"),
        ("cut.mir", &MIR[..MIR.len() - 35], "cut.mir:10:"),
        (
            "nested.ll",
            &nested,
            "nested.ll:1: brackets nest deeper than",
        ),
        (
            "triple.ll",
            &CLEAN.replace("x86_64-", "x87-"),
            "unknown target triple `x87-linux-gnu`",
        ),
        (
            "cpu.mir",
            &MIR.replace("slm", "slim"),
            "'slim' is not a recognized processor",
        ),
        ("notes.txt", CLEAN, "must end in .ll, .bc or .mir"),
    ] {
        Folder::with(&[(name, text)])
            .run(&format!("check {name}"))
            .exits(2)
            .says(message);
    }
    Folder::with(&[])
        .run("check absent.ll")
        .exits(2)
        .says("absent.ll: cannot read the file");
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let folder = Folder::with(&[]);
    File::create(folder.path("huge.ll"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    folder
        .run("check huge.ll")
        .exits(2)
        .says("larger than the limit of 64 MiB");
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder = Folder::with(&[("a.ll", "define"), ("b.ll", FAULTY)]);
    let run = folder
        .run("check . --check preserved --format json")
        .exits(2);
    assert_eq!(
        run.columns(&["case", "verdict"]),
        ["./a.ll invalid", "./b.ll unsound"]
    );
}

#[test]
fn input_from_a_newer_llvm_is_called_that() {
    let text =
        format!("{CLEAN}\ndeclare void @f() unheard_of(1)\n!0 = !{{!\"clang version 99.0.0\"}}\n");
    let major = default_llc().version.major();
    let run = Folder::with(&[("a.ll", &text)]).run("check a.ll").exits(2);
    run.says(&format!(
        "written by LLVM 99, which is newer than llc {major}"
    ));
}

#[test]
#[ignore = "needs llc 14 and 19"]
fn among_several_versions_one_that_is_too_old_is_skipped() {
    let folder = Folder::with(&[("a.ll", "define ptr @f(ptr %p) { ret ptr %p }")]);
    folder
        .run("check a.ll --llc 14")
        .exits(2)
        .says("newer than llc 14");
    let run = folder
        .run("check a.ll --llc 14 --llc 19 --check reload --format json")
        .exits(2)
        .says("judged nothing");
    assert_eq!(run.columns(&["verdict"]), ["skipped", "sound"]);
    folder.write("b.ll", "define void @g() { ret void }");
    folder
        .run("check a.ll b.ll --llc 14 --llc 19 --check reload")
        .exits(0);
}

#[test]
fn the_models_of_late_passes_refuse_virtual_registers() {
    let mir = "# RUN: llc -mtriple=x86_64-linux-gnu %s\n---\nname: f\nbody: |\n  bb.0:\n    %0:gr32 = MOV32ri 1\n    RET64\n...\n";
    let folder = Folder::with(&[("a.mir", mir)]);
    for model in ["csr", "regusage", "antidep"] {
        let run = folder
            .run(&format!("model {model} a.mir --llvm 22"))
            .exits(2)
            .says("a.mir: function `f`: the function still has virtual registers");
        assert_eq!(run.stdout, "");
    }
    folder.run("model regmask a.mir --llvm 22").exits(0);
}

#[test]
fn a_feature_that_llc_ignores_gets_one_warning() {
    let folder = Folder::with(&[("a.ll", CLEAN), ("b.ll", CLEAN)]);
    for command in ["check", "sweep --out run"] {
        let run = folder
            .run(&format!(
                "{command} a.ll b.ll --check csr -- -mattr=+avx,+avx3"
            ))
            .exits(0)
            .says("ignored `+avx3` in -mattr");
        assert_eq!(run.stderr.matches("warning").count(), 1);
    }
}
