//! The harness notices an llc that misbehaves, and leaves nothing of it behind.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{CLEAN, Folder, Run, wait_until};

fn check(defect: &'static str, options: &str) -> Run {
    let folder = Folder::with(&[("a.ll", CLEAN)]).whose_stand_in(defect);
    folder.run(&format!("check a.ll --llc ./stand-in {options}"))
}

/// Whether the process that the stand-in started is still running.
fn lingers(folder: &Folder) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/stat", folder.read("started").trim()));
    status.is_ok_and(|status| !status.contains(") Z "))
}

#[test]
fn without_a_defect_it_passes() {
    check("none", "--deny unsupported").exits(0);
}

#[test]
fn a_dropped_register_diverges() {
    let run = check("drops-a-register", "--check regusage").exits(1);
    run.says("diverge regusage")
        .says("model only: rcx")
        .says("repeat: ./stand-in ");
}

#[test]
fn a_forgotten_restore_is_unsound() {
    let run = check("forgets-a-restore", "--check preserved --format json").exits(1);
    assert_eq!(
        run.columns(&["function", "verdict"]),
        ["leaf sound", "caller unsound"]
    );
    assert_eq!(run.records()[1]["registers"][0], "rbx");
}

#[test]
fn an_instruction_that_is_wrong_only_in_the_object_is_unsound() {
    check("encodes-another-register", "--check values,preserved").exits(0);
    let run = check("encodes-another-register", "--check emitted --format json").exits(1);
    assert_eq!(
        run.columns(&["function", "verdict"]),
        ["leaf sound", "caller unsound"]
    );
    assert_eq!(run.records()[1]["rule"], "encoding");
    assert_eq!(run.records()[1]["registers"][0], "rbx");
}

#[test]
fn a_crash_names_the_pass_and_the_function() {
    let run = check("crashes", "--check preserved").exits(1);
    run.says("llc-crash preserved [signal]")
        .says("in pass 'Stand-in' on function 'leaf'");
}

#[test]
fn one_function_that_crashes_llc_does_not_hide_the_others() {
    let run = check("crashes-on-leaf", "--check preserved --format json").exits(1);
    assert_eq!(
        run.columns(&["function", "verdict"]),
        ["leaf llc-crash", "caller sound"]
    );
}

#[test]
fn a_hang_times_out_and_is_ended_with_its_descendants() {
    let folder = Folder::with(&[("a.ll", CLEAN)]).whose_stand_in("hangs");
    let run = folder
        .run("check a.ll --llc ./stand-in --check preserved --timeout 2 --format json")
        .exits(1);
    assert_eq!(run.columns(&["verdict", "rule"]), ["timeout time-limit"]);
    wait_until("the stand-in is gone", || !lingers(&folder));
}

#[test]
fn a_flood_is_cut_off() {
    let run = check("floods", "--check preserved --format json").exits(1);
    assert_eq!(
        run.columns(&["verdict", "rule"]),
        ["llc-crash output-limit"]
    );
}

#[test]
fn a_register_that_the_tables_lack_asks_for_new_tables() {
    let run = check("prints-an-unknown-register", "--check preserved").exits(2);
    run.says("newflags").says("regdiff tables --llvm-config");
}

#[test]
fn an_interrupt_leaves_no_llc_and_no_scratch_file() {
    let folder = Folder::with(&[("a.ll", CLEAN)]).whose_stand_in("hangs");
    let mut regdiff = folder
        .command("check a.ll --llc ./stand-in")
        .spawn()
        .unwrap();
    wait_until("llc runs", || {
        fs::read_to_string(folder.path("started")).is_ok_and(|text| text.ends_with('\n'))
    });
    kill_process(Pid::from_child(&regdiff), Signal::INT).unwrap();
    assert_eq!(regdiff.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    wait_until("the stand-in is gone", || !lingers(&folder));
    assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
}
