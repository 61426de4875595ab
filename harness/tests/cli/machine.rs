//! The machine's trouble is not llc's fault.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{CLEAN, Folder, Run, wait_until};

const SWEEP: &str = "sweep a.ll b.ll --llc ./stand-in --check preserved --out run --format json";
const CHECK: &str = "check a.ll --llc ./stand-in --check preserved";

fn folder(defect: &'static str) -> Folder {
    Folder::with(&[("a.ll", CLEAN), ("b.ll", CLEAN)]).whose_stand_in(defect)
}

/// regdiff, and the llc that it has started on `a.ll`.
fn start(folder: &Folder, command: &mut Command) -> (Child, Pid) {
    let regdiff = command.stdout(Stdio::null()).spawn().unwrap();
    wait_until("llc runs", || {
        fs::read_to_string(folder.path("started")).is_ok_and(|text| text.ends_with('\n'))
    });
    let llc = folder.read("started").trim().parse().unwrap();
    (regdiff, Pid::from_raw(llc).unwrap())
}

#[test]
fn a_killed_llc_is_an_error_and_is_tried_again() {
    for signal in [Signal::KILL, Signal::TERM] {
        let folder = folder("dawdles-on-a");
        let (mut regdiff, llc) = start(&folder, &mut folder.command(SWEEP));
        kill_process(llc, signal).unwrap();
        assert_eq!(regdiff.wait().unwrap().code(), Some(2));
        let report = folder.run("report run --format json").exits(2);
        let report = report.says("was killed from outside");
        assert_eq!(
            report.columns(&["case", "verdict", "signature"]),
            ["a.ll invalid -", "b.ll sound -", "b.ll sound -"]
        );
        folder.run("report run --allow invalid").exits(2);
        let update = folder.run("baseline run --update known.toml").exits(2);
        update.says("a program was killed on a.ll");
        assert!(!folder.path("known.toml").exists());
        let resumed = folder.run(&format!("{SWEEP} --resume")).exits(0);
        resumed.says("judging 1 of the finished units again");
    }
}

#[test]
fn a_unit_is_tried_again_once_its_limit_is_raised() {
    for (low, high) in [
        ("--timeout 1", "--timeout 60"),
        ("--memory-limit 4000", "--memory-limit 0"),
    ] {
        let defect = match low.starts_with("--timeout") {
            true => "dawdles-on-a",
            false => "needs-memory-for-a",
        };
        let folder = folder(defect);
        folder.run(&format!("{SWEEP} {low}")).exits(1);
        let same = folder.run(&format!("{SWEEP} {low} --resume")).exits(1);
        assert!(!same.stderr.contains("again"), "{}", same.stderr);
        let raised = folder.run(&format!("{SWEEP} {high} --resume")).exits(0);
        raised.says("judging 1 of the finished units again");
    }
}

#[test]
fn time_stands_still_while_the_run_is_stopped() {
    let folder = folder("dawdles-on-a");
    let mut check = folder.command(&format!("{CHECK} --timeout 6"));
    let (mut regdiff, llc) = start(&folder, &mut check);
    let send = |signal| {
        for process in [Pid::from_child(&regdiff), llc] {
            kill_process(process, signal).unwrap();
        }
    };
    send(Signal::STOP);
    sleep(Duration::from_secs(7));
    send(Signal::CONT);
    assert_eq!(regdiff.wait().unwrap().code(), Some(0));
}

#[test]
fn an_ignored_hangup_stays_ignored() {
    let folder = folder("dawdles-on-a");
    let mut nohup = folder.program("nohup");
    nohup.env("REAL_LLC", crate::support::default_llc().path);
    let (mut regdiff, _) = start(&folder, nohup.arg("regdiff").args(CHECK.split(' ')));
    kill_process(Pid::from_child(&regdiff), Signal::HUP).unwrap();
    assert_eq!(regdiff.wait().unwrap().code(), Some(0));
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_killed_compiler_is_tried_again() {
    let database = r#"[{"directory": ".", "file": "a.c", "command": "./clang -c a.c"}]"#;
    let folder = Folder::with(&[("a.c", "void f(void) {}"), ("db.json", database)]);
    folder.write("clang", "#!/bin/sh\nkill -KILL $$\n");
    Run::of(folder.program("chmod").args(["+x", "clang"])).exits(0);
    let sweep = "sweep db.json --llc 22 --check preserved --out run --resume";
    folder.run(sweep).exits(2).says("killed from outside");
    folder.write("clang", "#!/bin/sh\nexec clang-22 \"$@\"\n");
    folder.run(sweep).exits(0);
}

#[test]
fn an_llc_that_hangs_costs_no_more_than_the_time_limit_allows() {
    let (folder, started) = (folder("hangs"), std::time::Instant::now());
    folder.run(&format!("{CHECK} --timeout 0.3")).exits(1);
    assert!(started.elapsed().as_secs() < 15);
}
