//! `--allow-exec` runs the function in which `values` has found a fault.

use std::fs;

use crate::support::{Folder, repository};

/// A triple with its flags, assembly that gives 7 and jumps, a prefix of registers, and those that can be clobbered.
const TARGETS: [(&str, &str, &str, &str); 8] = [
    (
        "x86_64-linux-gnu",
        "movl $$7, $0; jmp",
        "r",
        "ax bx cx dx si di bp 8-15",
    ),
    (
        "i686-linux-gnu",
        "movl $$7, $0; jmp",
        "e",
        "ax bx cx dx si di bp",
    ),
    (
        "aarch64-linux-gnu",
        "mov ${0:w}, 7; b",
        "x",
        "0-28 {fp} {lr}",
    ),
    ("armv7-linux-gnueabihf", "mov $0, #7; b", "r", "0-12 {lr}"),
    ("powerpc64le-linux-gnu", "li $0, 7; b", "r", "0 3-12 14-31"),
    ("riscv64-linux-gnu", "li $0, 7; j", "x", "1 5-31"),
    ("s390x-linux-gnu", "lhi $0, 7; j", "r", "0-14"),
    (
        "loongarch64-linux-gnu -mattr=-lsx",
        "ori $0, $$zero, 7; b",
        "$r",
        "1 4-20 22-31",
    ),
];

fn clobbers(prefix: &str, names: &str) -> String {
    let spell = |name: &str| match name.split_once('-') {
        Some((first, last)) => (first.parse::<u8>().unwrap()..=last.parse().unwrap())
            .map(|it| format!("~{{{prefix}{it}}}"))
            .collect(),
        None if name.starts_with('{') => vec![format!("~{name}")],
        None => vec![format!("~{{{prefix}{name}}}")],
    };
    Vec::from_iter(names.split(' ').flat_map(spell)).join(",")
}

/// llc spills the output of an `asm goto` only where it falls through. No made-up input gets that far: it takes
/// the right argument in a register and on the stack, result of a call, chain of pointers and global.
fn guarded_fault((triple, jump, prefix, names): (&str, &str, &str, &str)) -> String {
    let clobbers = clobbers(prefix, names);
    format!(
        r#"; RUN: llc -mtriple={triple} -O2 %s -o -
@flag = external dso_local global i32
declare i32 @ask(i32)
define internal i32 @jump(i32 %key, ptr %p, i32, i32, i32, i32, i32, i32, i32, i32 %last) nounwind {{
entry:
  %answer = call i32 @ask(i32 %key)
  %link = load ptr, ptr %p
  %seen = load i32, ptr %link
  %global = load i32, ptr @flag
  %t1 = icmp eq i32 %key, 1001
  %t2 = icmp eq i32 %answer, 2002
  %t3 = icmp eq i32 %seen, 3003
  %t4 = icmp eq i32 %last, 4004
  %t5 = icmp eq i32 %global, 5005
  %u1 = and i1 %t1, %t2
  %u2 = and i1 %t3, %t4
  %u3 = and i1 %u1, %u2
  %all = and i1 %u3, %t5
  br i1 %all, label %rare, label %usual
usual:
  ret i32 0
rare:
  %v = callbr i32 asm sideeffect "{jump} ${{1:l}}", "=r,!i"() to label %straight [label %jumped]
straight:
  call void asm sideeffect "", "{clobbers}"()
  ret i32 %v
jumped:
  call void asm sideeffect "", "{clobbers}"()
  %w = add i32 %v, 1
  ret i32 %w
}}
"#
    )
}

#[test]
#[ignore = "needs llc 22, clang, lld and qemu"]
fn a_witness_is_run_on_every_target_and_only_when_asked() {
    for target in TARGETS {
        let folder = Folder::with(&[("a.ll", &guarded_fault(target))]);
        let check = |option| {
            folder
                .run(&format!("check a.ll --llc 22 --check values {option}"))
                .exits(1)
        };
        assert!(
            !check("")
                .says("at @flag hold 0x138d")
                .stdout
                .contains("unning")
        );
        let eight = if target.0.starts_with("s390x") {
            "00000008"
        } else {
            "08000000"
        };
        check("--allow-exec")
            .says("Confirmed by running the witness: it returns ")
            .says(&format!("where the -O0 build returns {eight}"));
    }
}

#[test]
#[ignore = "needs llc 22, clang, lld and qemu"]
fn a_finding_says_what_its_runs_showed() {
    for (case, parts) in [
        (
            "prologue-probe-scratch.ll",
            &["Confirmed by running the witness: it passes "][..],
        ),
        (
            "s390x-asm-goto-spill.ll",
            &["build leaves 0000000000000007 at @seen + 0"],
        ),
        (
            "x86_64-probe-scratch.ll",
            &[
                "did not confirm it",
                "a run cannot arrange that `INLINEASM",
                "Confirmed by running: with made-up",
            ],
        ),
        (
            "x86_64-landing-pad-foreign-convention.ll",
            &[
                "The witness was not run: it needs a call that throws",
                "showed no difference",
            ],
        ),
        (
            "compress-evex-keeps-no-flags.mir",
            &["It was not run: MIR has no other build"],
        ),
    ] {
        let text = fs::read_to_string(repository().join("cases/values").join(case)).unwrap();
        let run =
            Folder::with(&[(case, &text)]).run(&format!("check {case} --llc 22 -v --allow-exec"));
        parts.iter().fold(run.exits(0), |run, part| run.says(part));
    }
}

#[test]
#[ignore = "needs llc 22"]
fn a_lost_output_of_asm_goto_is_named_in_the_signature() {
    let case = fs::read_to_string(repository().join("cases/values/x86_64-asm-goto-spill.ll"));
    Folder::with(&[("a.ll", &case.unwrap())])
        .run("check a.ll --llc 22 --format json")
        .says("values/unsound/lost-value/x86/asm-goto/greedy");
}
