//! `regdiff explain`

use crate::support::{FAULTY, Folder, Run};

const CALLS: &str = r#"; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
declare void @external()

define void @leaf() nounwind {
  call void asm sideeffect "", "~{ch},~{rbx}"()
  ret void
}

define void @middle() nounwind {
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}

define void @outward() nounwind {
  call void @external()
  ret void
}
"#;

const PAIR: &str = r#"; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; RUN: llc -mtriple=arm64-apple-ios %s -o -
define void @f() nounwind {
  call void asm sideeffect "", "~{x19},~{q8}"()
  ret void
}
"#;

const RENAME: &str =
    "# RUN: llc -mtriple=x86_64-linux-gnu -mcpu=slm -run-pass=post-RA-sched %s -o -
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $rdi, $rsi
    renamable $rax = MOV64rm $rdi, 1, $noreg, 0, $noreg :: (invariant dereferenceable load (s64))
    MOV64mr $rsi, 1, $noreg, 0, $noreg, killed renamable $rax :: (store (s64))
    renamable $rax = MOV64ri 2
    renamable $rax = IMUL64rr killed renamable $rax, $rdi, implicit-def dead $eflags
    MOV64mr $rsi, 1, $noreg, 8, $noreg, killed renamable $rax :: (store (s64))
    RET64
...
";

fn explain(file: &str, text: &str, arguments: &str) -> Run {
    Folder::with(&[(file, text)]).run(&format!("explain {file} {arguments}"))
}

#[track_caller]
fn says_in_order(run: Run, parts: &[&str]) {
    let mut rest = run.stdout.as_str();
    for part in parts {
        let found = rest.split_once(part);
        (_, rest) = found.unwrap_or_else(|| panic!("`{part}` is out of place in:\n{}", run.stdout));
    }
}

#[test]
fn follows_a_clobber_through_callees_to_the_instruction() {
    says_in_order(
        explain("a.ll", CALLS, "--function top --register rcx").exits(0),
        &[
            "under IPRA: clobbered",
            "top calls middle",
            "middle calls leaf",
            "leaf writes ch, which overlaps rcx",
            "| INLINEASM",
            "In the prologue: not saved",
            "rcx is not on the callee-saved list of ccc (csr_64)",
        ],
    );
}

#[test]
fn follows_a_preserved_register_to_the_callee_that_saves_it() {
    says_in_order(
        explain("a.ll", CALLS, "--function top --register '$EBX'").exits(0),
        &[
            "under IPRA: preserved",
            "top calls middle",
            "middle calls leaf",
            "leaf hands ebx back",
            "PUSH64r killed $rbx",
        ],
    );
}

#[test]
fn says_why_a_call_keeps_the_mask_of_its_convention() {
    says_in_order(
        explain("a.ll", CALLS, "--function outward --register r8").exits(0),
        &[
            "calls external with the mask csr_64, which does not keep r8",
            "only declared",
            "nothing refers to outward",
        ],
    );
}

#[test]
fn follows_a_save_through_its_pair_in_the_configuration_that_has_the_register() {
    let run = explain("a.ll", PAIR, "--function f --register x20").exits(0);
    assert!(!run.stdout.contains("x86_64"), "{}", run.stdout);
    says_in_order(
        run,
        &[
            "In the prologue: saved\n",
            "x20 is saved in a pair with x19",
            "f writes x19",
            "| INLINEASM",
            "STPX",
        ],
    );
}

#[test]
fn tells_a_saved_part_from_the_whole() {
    says_in_order(
        explain("a.ll", PAIR, "--function f --register q8").exits(0),
        &[
            "under IPRA: clobbered",
            "f saves d8, which does not count for all of q8",
            "In the prologue: saved in part",
        ],
    );
}

#[test]
fn shows_the_read_that_a_rename_gets_round() {
    says_in_order(
        explain("a.mir", RENAME, "--function f --register eax").exits(0),
        &[
            "breaker on: renamed",
            "$rax = MOV64ri 2",
            "earlier read of rax",
            "MOV64mr $rsi, 1, $noreg, 0",
            "$rcx = MOV64ri 2",
        ],
    );
    explain("a.mir", RENAME, "--function f --register rsi")
        .exits(0)
        .says("breaker on: not renamed");
}

#[test]
fn adds_the_findings_about_that_register_alone() {
    explain("a.ll", FAULTY, "--function answer --register rax")
        .exits(1)
        .says("unsound (preserved)");
    explain("a.ll", FAULTY, "--function answer --register rbx").exits(0);
}

#[test]
fn refuses_what_it_cannot_find() {
    explain("a.ll", CALLS, "--function top --register xmm")
        .exits(2)
        .says("has no register `xmm`; MIR has: xmm0");
    explain("a.ll", CALLS, "--function external --register rax")
        .exits(2)
        .says("no input defines a function `external`; the nearest are `leaf`");
    explain(
        "a.ll",
        "define oops",
        "--function f --register rax -- -mtriple=x86_64",
    )
    .exits(2)
    .says("a.ll:1:");
}
