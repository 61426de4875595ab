//! Sweeps, shards and baselines.

use std::fs;
use std::process::Stdio;

use crate::support::{CLEAN, FAULTY, Folder, Run, default_llc, repository, wait_until};

const SWEEP: &str = "sweep cases --check preserved --format json";

fn cases() -> Folder {
    let folder = Folder::with(&[("cases/faulty.ll", FAULTY)]);
    (0..7).for_each(|number| folder.write(&format!("cases/{number}.ll"), CLEAN));
    folder
}

#[test]
fn shards_do_not_overlap_and_merge_into_the_whole() {
    let folder = cases();
    let whole = folder.run(&format!("{SWEEP} --out whole")).exits(1);
    let shard = |index| {
        folder
            .run(&format!("{SWEEP} --out s{index} --shard {index}/3"))
            .records()
            .len()
    };
    assert_eq!((1..=3).map(shard).sum::<usize>(), whole.records().len());
    assert_eq!(
        folder.run("report s3 s1 s2 --format json").exits(1).stdout,
        whole.stdout
    );
    folder
        .run("report s1 s3")
        .exits(2)
        .says("shard 2/3 is missing");
    folder
        .run("report s1 whole")
        .exits(2)
        .says("not from the same sweep");
}

#[test]
fn a_killed_sweep_resumes_to_the_same_records() {
    let folder = cases();
    let whole = folder.run(&format!("{SWEEP} --out whole"));
    let mut killed = folder
        .command(&format!("{SWEEP} --out run -j 1"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let journal = folder.path("run/shard-1-of-1.jsonl");
    wait_until("a unit is written", || {
        fs::read_to_string(&journal).is_ok_and(|text| text.lines().count() > 1)
    });
    killed.kill().unwrap();
    killed.wait().unwrap();
    folder
        .run(&format!("{SWEEP} --out run"))
        .exits(2)
        .says("add --resume");
    assert_eq!(
        folder.run(&format!("{SWEEP} --out run --resume")).stdout,
        whole.stdout
    );
}

#[test]
fn a_full_disk_loses_nothing_that_was_finished() {
    let folder = cases();
    let whole = folder.run(&format!("{SWEEP} --out whole"));
    let limited = format!("trap '' XFSZ; ulimit -f 2; regdiff {SWEEP} --out run");
    Run::of(folder.program("bash").args(["-c", &limited]))
        .exits(2)
        .says("--resume will go on from here");
    let kept = folder
        .run("report run --format json")
        .exits(2)
        .says("was stopped")
        .records()
        .len();
    assert!((1..whole.records().len()).contains(&kept));
    assert_eq!(
        folder.run(&format!("{SWEEP} --out run --resume")).stdout,
        whole.stdout
    );
}

#[test]
fn another_sweep_cannot_be_resumed() {
    let folder = cases();
    folder.run(&format!("{SWEEP} --out run"));
    folder
        .run(&format!("{SWEEP} --out run --resume -- -O1"))
        .exits(2)
        .says("cannot resume");
}

#[test]
fn the_budget_ends_a_sweep_and_the_report_says_so() {
    let run = cases().run("sweep cases --check preserved --out run -j 1 --budget 0.001");
    run.says("used up its budget");
}

#[test]
fn a_configuration_tries_each_triple_and_finds_its_files_from_its_own_folder() {
    let config = "[[suite]]\npaths = ['../a.ll']\nchecks = ['reload']\ntriples = ['i686', 'x86_64']\ncpus = ['slm']";
    let folder = Folder::with(&[
        ("a.ll", FAULTY),
        ("ci/sweep.toml", config),
        ("ci/bad.toml", "[[suite]]\npath = 'a'"),
    ]);
    let run = folder
        .run("sweep --config ci/sweep.toml --out run --format json")
        .exits(0);
    let expected = [
        "a.ll -mtriple=i686 -O0 -mcpu=slm",
        "a.ll -mtriple=x86_64 -O0 -mcpu=slm",
    ];
    assert_eq!(run.columns(&["case", "configuration"]), expected);
    folder
        .run("sweep --config ci/bad.toml --out bad")
        .exits(2)
        .says("line 2")
        .says("unknown field `path`");
}

#[test]
fn findings_are_new_then_known_then_fixed() {
    let folder = Folder::with(&[("cases/a.ll", CLEAN)]).whose_stand_in("forgets-a-restore");
    let status = |run: Run| run.summary()["findings"][0]["status"].clone();
    let faulty = format!("{SWEEP} --llc ./stand-in");
    assert_eq!(
        status(folder.run(&format!("{faulty} --out first")).exits(1)),
        "new"
    );
    folder
        .run("baseline first --update known.toml")
        .exits(0)
        .says("1 finding accepted");
    let written = folder.read("known.toml");

    let second = folder.run(&format!("{faulty} --out second --baseline known.toml"));
    assert_eq!(status(second.exits(0)), "known");
    folder
        .run("check cases --llc ./stand-in --check preserved --baseline known.toml")
        .exits(0)
        .says("1 finding in the baseline");

    folder.write(
        "cases/a.ll",
        format!("; A comment changes no compilation.\n{CLEAN}"),
    );
    let third = folder.run(&format!("{SWEEP} --out third --baseline known.toml"));
    assert_eq!(status(third.exits(0)), "fixed");
    assert_eq!(folder.read("known.toml"), written);
    folder.run("baseline third --update known.toml").exits(0);
    assert!(!folder.read("known.toml").contains("signature"));
}

#[test]
fn a_finding_is_new_on_a_version_that_its_entry_does_not_list() {
    let folder = cases();
    folder.run(&format!("{SWEEP} --out run"));
    folder.run("baseline run --update known.toml");
    let listed = format!("llc = \"{}\"", default_llc().version.major());
    folder.write(
        "known.toml",
        folder.read("known.toml").replace(&listed, "llc = \"..5\""),
    );
    folder
        .run("report run --baseline known.toml")
        .exits(1)
        .says("new      preserved/unsound");
}

#[test]
fn the_version_that_broke_a_case_is_named() {
    let folder = Folder::with(&[("a.ll", CLEAN)]).whose_stand_in("forgets-a-restore");
    let run = folder
        .run("sweep a.ll --check preserved --llc ./stand-in --llc LLC --out run --format json")
        .exits(1);
    assert_eq!(
        run.summary()["findings"][0]["introduced_in"],
        format!("{}.99.0", default_llc().version.major())
    );
}

#[test]
fn files_of_a_later_format_are_refused() {
    let folder = Folder::with(&[
        ("known.toml", "format = 99"),
        ("run/shard-1-of-1.jsonl", "{\"format\":99}\n"),
    ]);
    folder
        .run("check --baseline known.toml")
        .exits(2)
        .says("format 99");
    folder.run("report run").exits(2).says("format 99");
}

#[test]
fn the_slurm_script_runs_the_shard_of_its_task() {
    let folder = cases();
    for task in ["1", "2"] {
        let mut script = folder.program(repository().join("ci/slurm-array"));
        script
            .args(["run", "cases", "--check", "reload"])
            .env("SLURM_ARRAY_TASK_ID", task);
        Run::of(
            script
                .env("SLURM_ARRAY_TASK_COUNT", "2")
                .env("SLURM_CPUS_PER_TASK", "1"),
        )
        .exits(0);
    }
    folder.run("report run -v").exits(0).says("15 sound");
}

#[test]
fn a_shard_may_judge_nothing_but_a_whole_sweep_may_not() {
    let skipped = format!("; regdiff-requires: llc ..5\n{CLEAN}");
    let folder = Folder::with(&[("a.ll", &skipped)]);
    for shard in ["1/2", "2/2"] {
        let run = folder
            .run(&format!("sweep a.ll --out shards --shard {shard}"))
            .exits(0)
            .says("this shard judged nothing");
        assert_eq!(run.stderr.contains("has no work"), shard == "2/2");
    }
    for whole in ["report shards", "sweep a.ll --out whole"] {
        folder.run(whole).exits(2).says("nothing was judged");
    }
}

#[test]
fn a_missing_folder_is_named_once() {
    let run = Folder::with(&[])
        .run("report nonesuch")
        .exits(2)
        .says("nonesuch: No such file or directory");
    assert_eq!(run.stderr.matches("nonesuch").count(), 1);
}
