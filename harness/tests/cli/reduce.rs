//! `regdiff reduce`

use std::fmt::Write;

use crate::support::{CLEAN, FAULTY, Folder, Run, default_llc, wait_until};

/// The breaker renames cl to a part of eax, which the same instruction clobbers early.
const BAD_RENAME: &str = "\
    MOV8mr $esp, 1, $noreg, 8, $noreg, $cl
    $cl = MOV8ri 2
    MOV8mr $esp, 1, $noreg, 4, $noreg, $cl, implicit-def early-clobber $eax
";

/// A function with numbered values, a loop, a switch and calls.
fn busy_function(name: &str) -> String {
    let mut text = format!("define i32 @{name}(i32, i32 signext) #0 {{\n");
    text += "  br label %head\nhead:\n  %sum = phi i32 [ %0, %2 ], [ %next, %tail ]\n";
    text += "  switch i32 %sum, label %tail [\n    i32 1, label %s0\n    i32 2, label %s3\n  ]\n";
    for step in 0..6 {
        let (next, value) = (step + 1, step + 3);
        let _ = write!(
            text,
            "s{step}:\n  %{value} = call i32 @outside(i32 %sum, i32 {step}) #0, !note !0\n  \
             %c{step} = icmp slt i32 %{value}, %1\n  br i1 %c{step}, label %s{next}, label %tail\n"
        );
    }
    text + "s6:\n  ret i32 %8\ntail:\n  %next = add nsw i32 %sum, 3\n  br label %head\n}\n"
}

/// Hundreds of lines. The function `culprit` is local, and is called.
fn large_ir(arch: &str) -> String {
    let mut text =
        format!("target triple = \"{arch}-linux-gnu\"\ndeclare i32 @outside(i32, i32)\n");
    for index in 0..12 {
        text += &match index {
            7 => busy_function("culprit").replace("define", "define internal"),
            9 => busy_function("caller").replace("@outside", "@culprit"),
            _ => busy_function(&format!("f{index}")),
        };
    }
    text + "attributes #0 = { nounwind norecurse \"a\"=\"b\" }\n!0 = !{}\n"
}

/// Under IPRA, `culprit` does not save its return address.
fn faulty_ir() -> String {
    format!("; RUN: llc -enable-ipra %s\n{}", large_ir("aarch64"))
}

fn signatures(folder: &Folder, arguments: &str) -> Vec<String> {
    let run = folder.run(&format!("check --format json {arguments}"));
    let mut signatures = run.columns(&["signature"]);
    signatures.retain(|signature| signature != "-");
    signatures.dedup();
    signatures
}

/// The result is short, passes as a case, and has the finding that the input had.
#[track_caller]
fn assert_reduced(folder: &Folder, input: &str, output: &str, check: &str, lines: usize) {
    let text = folder.read(output);
    // The last line is the checksum.
    assert!(text.lines().count() - 1 <= lines, "{text}");
    folder.run(&format!("check {output}")).exits(0);
    let found = signatures(folder, &format!("--check {check} {output}"));
    assert_eq!(found.len(), 1, "{text}");
    assert!(signatures(folder, &format!("--check {check} {input}")).contains(&found[0]));
}

#[test]
fn ir_shrinks_to_a_case_whatever_the_number_of_jobs() {
    let input = faulty_ir();
    let folder = Folder::with(&[("big.ll", &input)]);
    let run = folder.run("reduce big.ll -o one.ll -j1").exits(0);
    run.says("preserved/unsound/return-address");
    assert_reduced(&folder, "big.ll", "one.ll", "preserved", 12);
    folder.run("reduce big.ll -o four.ll -j4").exits(0);
    assert_eq!(folder.read("one.ll"), folder.read("four.ll"));
    assert_eq!(folder.read("big.ll"), input);
}

#[test]
fn mir_loses_its_ir_its_fields_and_its_other_functions() {
    let folder = Folder::with(&[("big.ll", &large_ir("i386"))]);
    let mut llc = folder.program(default_llc().path);
    let dump = Run::of(llc.args([
        "big.ll",
        "-mcpu=slm",
        "-stop-before=post-RA-sched",
        "-o",
        "-",
    ]));
    let mir = dump.exits(0).stdout;
    let (front, back) = mir.split_at(mir.find("name:            culprit").unwrap());
    let call = back.find("    CALLpcrel32").unwrap();
    let end = call + back[call..].find('\n').unwrap() + 1;
    let planted = format!("    $cl = MOV8ri 1\n    {BAD_RENAME}    $eax = MOV32ri 1\n");
    folder.write(
        "big.mir",
        [front, &back[..end], &planted, &back[end..]].concat(),
    );

    let flags = "-- -mcpu=slm -run-pass=post-RA-sched";
    let arguments = format!("reduce big.mir -o small.mir --check renames {flags}");
    folder.run(&arguments).exits(0);
    assert_reduced(
        &folder,
        &format!("big.mir {flags}"),
        "small.mir",
        "renames",
        16,
    );
    assert!(folder.read("small.mir").contains("tracksRegLiveness: true"));
}

#[test]
fn a_crash_that_needs_two_functions_keeps_both() {
    let pair = "define float @leaf(float %x) { ret float 0.0 }
define void @user(float %x, float %y, float* %p) {
  br label %loop
loop:
  %unused = fptosi float %x to i32
  %r = call float @leaf(float %y)
  store float %r, float* %p
  br label %loop
}
";
    let input = large_ir("i686") + pair;
    let folder = Folder::with(&[("big.ll", &input)]);
    let run = folder.run("reduce big.ll -o small.ll -- -enable-ipra");
    run.exits(0).says("llc-crash");
    assert_reduced(
        &folder,
        "big.ll -- -enable-ipra",
        "small.ll",
        "preserved",
        12,
    );
    assert_eq!(folder.read("small.ll").matches("define ").count(), 2);
}

#[test]
fn a_crash_that_depends_on_a_name_is_reduced_one_candidate_at_a_time() {
    let folder = Folder::with(&[("a.ll", CLEAN)]).whose_stand_in("crashes-on-leaf");
    let run = folder.run("reduce a.ll -o small.ll --llc ./stand-in");
    run.exits(0).says("llc-crash/signal/x86/Stand-in");
    assert!(
        folder
            .read("small.ll")
            .contains("\ndefine i32 @leaf() { ret i32 0 }\n; Written by regdiff")
    );
}

#[test]
fn a_layout_that_only_llc_follows_is_reduced_too() {
    let input = faulty_ir()
        .replace(":\n  ", ": ")
        .replace("\n  br ", " br ");
    let folder = Folder::with(&[("big.ll", &input)]);
    folder.run("reduce big.ll -o small.ll").exits(0);
    assert_reduced(&folder, "big.ll", "small.ll", "preserved", 12);
}

#[test]
fn the_finding_can_be_chosen() {
    let two = format!("{FAULTY}{}", FAULTY.replace("@answer", "@second"));
    let folder = Folder::with(&[("a.ll", &two)]);
    folder.run("reduce a.ll -o b.ll --function second").exits(0);
    assert!(!folder.read("b.ll").contains("@answer"));
    let run = folder.run("reduce a.ll -o c.ll --signature return-address");
    run.exits(2).says("no such finding");
    assert!(!folder.path("c.ll").exists());
}

#[test]
fn what_cannot_be_reduced_is_refused() {
    let folder = Folder::with(&[("a.ll", FAULTY), ("bad.ll", "define void @f( {\n")]);
    std::os::unix::fs::symlink("a.ll", folder.path("link.ll")).unwrap();
    for (arguments, message) in [
        ("a.ll -o ./a.ll", "never changed"),
        ("link.ll -o a.ll", "never changed"),
        ("a.ll -o b.mir", "must be named .ll"),
        ("a.ll -o a.ll/b.ll", "cannot write a.ll/b.ll"),
        ("bad.ll -o b.ll", "bad.ll:2:1"),
    ] {
        folder
            .run(&format!("reduce {arguments}"))
            .exits(2)
            .says(message);
    }
    assert_eq!(folder.read("a.ll"), FAULTY);
}

#[test]
fn a_killed_reduction_leaves_a_case_that_shows_the_finding() {
    let folder = Folder::with(&[("big.ll", &faulty_ir())]);
    let mut child = folder.command("reduce big.ll -o small.ll").spawn().unwrap();
    wait_until("there is a result", || folder.path("small.ll").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    let run = folder.run("check small.ll --check preserved --format json");
    assert!(
        run.exits(0)
            .columns(&["verdict"])
            .contains(&"unsound".to_owned())
    );
}
