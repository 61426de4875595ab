//! Tests of how RUN lines are followed.

use super::*;

/// Each compilation, with `!` before the reason if it cannot be followed and `?` if it may fail.
fn compilations(text: &str) -> Vec<String> {
    let show = |found: &Configuration| match &found.obstacle {
        Some(reason) => format!("!{reason}"),
        None => format!("{}{found}", if found.may_fail { "?" } else { "" }),
    };
    read(text, Language::Ir, None)
        .unwrap()
        .iter()
        .map(show)
        .collect()
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    assert_eq!(compilations(text), expected);
}

#[track_caller]
fn check_refused(text: &str, part: &str) {
    let last = compilations(text).pop().unwrap();
    assert!(last.starts_with('!') && last.contains(part), "{last}");
}

#[test]
fn pipes_redirections_and_wrappers() {
    check("; RUN: llc < %s -O1 2>&1 | FileCheck %s -O3", &["-O1"]);
    check("; RUN: llc %s -enable-ipra 2>&1", &["-enable-ipra"]);
    check(
        "# RUN: not --crash llc-19 --mcpu slm<%s -o %t && llc %s -O0",
        &["?-mcpu=slm", "-O0"],
    );
    check(
        "; RUN: cat %s | env A=1 %llc_dwarf '-mattr=+avx'",
        &["-mattr=+avx"],
    );
    check(
        "; RUN: llc %s -O1 -debug-only isel -verify-machineinstrs -filetype obj",
        &["-O1"],
    );
    check("; RUN: llc %s -O1\n; XFAIL: *", &["?-O1"]);
    check("; RUN: regdiff check %s", &[]);
}

#[test]
fn keywords_count_anywhere_but_in_data() {
    check(
        "ret void ; RUN: llc %s -O1\n// RUN: llc %s -O2",
        &["-O1", "-O2"],
    );
    check("@s = constant [12 x i8] c\"RUN: llc -O1\"", &[]);
    check("; END.\n; RUN: llc -O1", &[]);
    check("; The END. of it\n; RUN: llc -O1", &["-O1"]);
}

#[test]
fn continued_lines_macros_and_conditions() {
    check(
        "; RUN: llc -O1\\\n; RUN:   -mcpu=slm %s",
        &["-O1 -mcpu=slm"],
    );
    check("; RUN: llc -mattr=+a,\\\n; RUN:+b %s", &["-mattr=+a,+b"]);
    check(
        "; DEFINE: %{cpu} = slm\n; DEFINE: %{run} = llc\\\n; DEFINE:-mcpu=%{cpu} %s\n; RUN: %{run}\n\
         ; REDEFINE: %{cpu} = atom\n; RUN: %{run}",
        &["-mcpu=slm", "-mcpu=atom"],
    );
    for (condition, level) in [
        ("asserts", "-O3"),
        ("(x86-registered-target)", "-O0"),
        ("!(asserts || shell)", "-O3"),
        ("shell || asserts && asserts", "-O0"),
        ("system-{{lin.x|aix}}", "-O0"),
    ] {
        let inner = format!("%if {condition} %{{-O0%}} %else %{{-O3%}}");
        check(&format!("; RUN: %if true %{{ llc %s {inner} %}}"), &[level]);
    }
}

#[test]
fn files_and_pipes_are_followed() {
    check("; RUN: llvm-as %s -o %t.bc\n; RUN: llc -O1 %t.bc", &["-O1"]);
    check(
        "; RUN: llvm-as < %s | llvm-dis > %t && llc -O1 < %t",
        &["-O1"],
    );
    check(
        "; RUN: opt -passes='function(sroa),globalopt' -S %s | llc -O1",
        &["-O1 (after opt '-passes=function(sroa),globalopt')"],
    );
    check(
        "; RUN: rm -rf %t; split-file %s %t && cd %t\n; RUN: llc a.ll\n; RUN: llc < %t/b.ll\n;--- a.ll\n;--- b.ll",
        &["(part a.ll)", "(part b.ll)"],
    );
}

#[test]
fn what_cannot_be_followed_says_why() {
    for (lines, reason) in [
        ("sed 's/a|b/c;/' %s | llc", "`sed`"),
        ("cp %s %t; sed -i s/a/b/ %t; llc %t", "`sed`"),
        ("cp %s %t; echo x >> %t; llc %t", "several"),
        ("cat %s %s | llc", "several inputs"),
        ("llc %S/Inputs/other.ll", "other.ll"),
        ("llc %s -o - | llc -x mir -run-pass=none", "another llc"),
        ("llc %s -o %t.mir\n; RUN: llc %t.mir", "another llc"),
        ("llc %s %unknown_flags", "%unknown_flags"),
        ("llc %s -mcpu=%cpu", "-mcpu=%cpu"),
        ("llc %s -new-knob", "-new-knob"),
        ("llc %s -start-after=codegenprepare", "first passes"),
        ("llc %s -x mir", "-x"),
        ("timeout 5 llc %s", "`timeout`"),
        ("bash -c 'llc %s'", "`bash`"),
        (
            "opt %s -O2 | FileCheck %s --check-prefix llc",
            "no RUN line runs llc",
        ),
        ("%if asserts %{ llc %s %}", "no RUN line runs llc"),
        ("llc %s\n; REQUIRES: shell, asserts", "REQUIRES: asserts"),
        ("llc %s\n; UNSUPPORTED: system-linux", "UNSUPPORTED"),
    ] {
        check_refused(&format!("; RUN: {lines}"), reason);
    }
}

#[test]
fn nothing_can_load_write_or_run() {
    for words in [
        "-load=a.so",
        "--load-pass-plugin a.so",
        "@flags",
        "-x86-lvi-load-opt-plugin=1",
        "-enable-x=out",
        "$(touch out)",
    ] {
        check_refused(&format!("; RUN: llc %s {words}"), "");
    }
    for words in [
        "-load-pass-plugin=a.so",
        "-passes=dot-cfg",
        "-passes=insert-gcov-profiling",
    ] {
        check_refused(&format!("; RUN: opt %s {words} | llc"), words);
    }
    check(
        "; RUN: llc %s -o out -pass-remarks-output=out -x86-lvi-load-dot -split-dwarf-output out \
         -info-output-file=out -time-trace -O2 > out; touch out",
        &["-O2"],
    );
}

#[test]
fn broken_lines_are_refused() {
    let error = |text: &str| read(text, Language::Ir, None).unwrap_err();
    assert_eq!(error("\n; RUN: llc '-O2").0, 2);
    assert_eq!(error("; RUN: llc \\").0, 1);
    assert_eq!(error("; RUN: llc %if a %{ -O1").0, 1);
    assert_eq!(error("; RUN: llc\n; REQUIRES: (a").0, 2);
    let doubling: String = (1..40)
        .map(|n| format!("; DEFINE: %{{{n}}} = %{{{0}}}%{{{0}}}\n", n - 1))
        .collect();
    assert!(
        error(&format!("{doubling}; RUN: llc %{{39}}"))
            .1
            .contains("limit")
    );
}
