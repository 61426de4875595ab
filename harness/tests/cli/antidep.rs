//! `regdiff model antidep` and `regdiff verify`, and the breaker's model on regions too long for a case.

use std::fs;

use crate::support::{Folder, repository};

const D20456: &str = "--quirk kept-def-skips-liveness";

fn with_high_byte_case() -> Folder {
    let case = fs::read_to_string(repository().join("cases/renames/i386-high-byte.mir"));
    Folder::with(&[("before.mir", &case.unwrap())])
}

#[test]
fn the_model_prints_its_renames_and_verify_accepts_them() {
    let folder = with_high_byte_case();
    let run = folder.run("model antidep before.mir --llvm 22").exits(0);
    folder.write("after.mir", run.says("$bh = MOV8ri 7").stdout);
    let run = folder
        .run("verify before.mir after.mir --llvm 22 --format json")
        .exits(0);
    assert_eq!(run.columns(&["function", "verdict"]), ["f sound"]);
    assert_eq!(run.summary()["exercised"]["renames"], 1);
}

#[test]
fn with_the_bug_of_d20456_the_model_picks_ch_and_verify_says_why_that_is_wrong() {
    let folder = with_high_byte_case();
    let run = folder
        .run(&format!("model antidep before.mir --llvm 22 {D20456}"))
        .exits(0);
    folder.write("after.mir", run.says("$ch = MOV8ri 7").stdout);
    folder
        .run("verify before.mir after.mir --llvm 22")
        .exits(1)
        .says("reads $ch, which should hold the result of `$ch = MOV8ri 7`")
        .says("the last to write it is `$ecx = MOV32rm");
}

#[test]
fn verify_cannot_prove_a_pass_that_did_more_than_rename() {
    let folder = with_high_byte_case();
    folder.write(
        "after.mir",
        folder.read("before.mir").replace("MOV8ri 7", "MOV8ri 8"),
    );
    let run = folder
        .run("verify before.mir after.mir --llvm 22 --format json")
        .exits(3);
    assert_eq!(run.columns(&["verdict"]), ["unproved"]);
}

/// Past 1000 accesses, or 500 from llc 23, llc forgets some behind a barrier of its own making.
#[test]
fn the_model_agrees_with_llc_on_huge_regions() {
    let mut case =
        "# RUN: llc -mtriple=x86_64-linux-gnu -mcpu=slm -run-pass=post-RA-sched %s\n".to_owned();
    for pairs in [499, 500, 760] {
        case += &format!("---\nname: f{pairs}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n");
        for pair in 0..pairs {
            let reg = ["$eax", "$eax", "$ecx"][pair % 3];
            let [from, into] = [8 * pair, 8 * pair + 4];
            case += &format!(
                "    {reg} = MOV32rm $rsp, 1, $noreg, {from}, $noreg :: (load 4 from stack + {from})
    MOV32mr $rsp, 1, $noreg, {into}, $noreg, {reg} :: (store 4 into stack + {into})\n"
            );
        }
        case += "    RET 0\n...\n";
    }
    let run = Folder::with(&[("huge.mir", &case)])
        .run("check huge.mir --check antidep,renames --format json");
    assert_eq!(
        run.columns(&["verdict"]),
        [["agree"; 3], ["sound"; 3]].concat()
    );
    assert_eq!(run.summary()["exercised"]["renamed_functions"], 3);
}
