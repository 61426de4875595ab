//! What was proved is not proved again, and nothing else is ever reused.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{CLEAN, FAULTY, Folder, Run};

/// Two units, whose compiler and llc note each of their runs.
struct Project(Folder);

impl Project {
    fn new() -> Self {
        let folder = Folder::with(&[
            ("a.c", "#include \"a.h\"\nint a(int x) { return x * N; }\n"),
            ("a.h", "#define N 3\n"),
            ("b.c", "int g(int);\nint b(int x) { return g(x) + x; }\n"),
        ]);
        let log = folder.path("log");
        folder.write(
            "clang",
            format!(
                "#!/bin/sh\necho >>{}\nexec clang-22 \"$@\"\n",
                log.display()
            ),
        );
        folder.write("llc", "#!/bin/sh\nexec llc-22 $EXTRA \"$@\"\n");
        for name in ["clang", "llc"] {
            fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let project = Self(folder);
        project.build("-O2");
        project
    }

    /// With `flags` for `a.c`.
    fn build(&self, flags: &str) {
        let entry = |(name, flags): (&str, &str)| {
            let command = format!("./clang {flags} -c {name}.c -o {name}.o");
            Run::of(self.0.program("sh").args(["-c", &command])).exits(0);
            json!({"directory": ".", "file": format!("{name}.c"), "command": command})
        };
        let entries = [("a", flags), ("b", "-O2")].map(entry);
        self.0.write("db.json", json!(entries).to_string());
    }

    /// The run, and how often it asked the compiler.
    fn run(&self, arguments: &str) -> (Run, usize) {
        self.0.write("log", "");
        let run = self.0.run(&format!("{arguments} --format json"));
        (run, self.0.read("log").len())
    }

    #[track_caller]
    fn reuses(&self, options: &str, count: u64) {
        let (run, _) = self.run(&format!("check db.json {options}"));
        assert_eq!(run.exits(0).summary()["reused"], count);
    }
}

#[test]
#[ignore = "needs clang and llc 22"]
fn an_unchanged_build_gives_the_same_records_and_runs_no_compiler() {
    let project = Project::new();
    let (fresh, compilations) = project.run("check db.json");
    assert!(compilations > 0);
    for command in ["check db.json", "sweep db.json --out run"] {
        let (again, compilations) = project.run(command);
        assert_eq!((again.records(), compilations), (fresh.records(), 0));
        assert_eq!(again.summary()["reused"], 2);
    }
    project.0.run("check db.json").says("reused: 2 of 2 units");
    for command in ["check db.json", "sweep db.json --out other"] {
        let (run, count) = project.run(&format!("{command} --no-cache"));
        assert_eq!((&run.summary()["reused"], count), (&json!(0), compilations));
    }
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_changed_header_flag_object_check_or_llc_is_judged_again() {
    let project = Project::new();
    project.reuses("", 0);
    project.0.write("a.h", "#define N 5\n");
    project.build("-O2");
    project.reuses("", 1);
    project.build("-O2 -Wall");
    project.reuses("", 1);
    project.reuses("", 2);
    project.reuses("--check preserved", 0);
    project.reuses("--check preserved", 2);

    project.reuses("--llc ./llc", 0);
    project.reuses("--llc ./llc", 2);
    let mut with_flag = project.0.command("check db.json --llc ./llc --format json");
    assert_eq!(
        Run::of(with_flag.env("EXTRA", "-enable-misched=false")).summary()["reused"],
        0
    );
    project
        .0
        .write("llc", project.0.read("llc") + "# patched\n");
    project.reuses("--llc ./llc", 0);

    fs::copy(project.0.path("b.o"), project.0.path("a.o")).unwrap();
    for _ in 0..2 {
        let (run, _) = project.run("check db.json");
        assert_eq!(run.exits(3).summary()["reused"], 1);
    }
}

#[test]
#[ignore = "needs clang and llc 22"]
fn without_an_object_a_unit_goes_by_its_ir() {
    let project = Project::new();
    fs::remove_file(project.0.path("a.o")).unwrap();
    project.reuses("", 0);
    project.reuses("", 2);
    project.0.write("a.h", "#define N 5\n");
    project.reuses("", 1);
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_damaged_entry_is_a_miss_and_two_runs_can_share_the_cache() {
    let project = Project::new();
    let runs = [0, 1].map(|_| project.0.command("check db.json").spawn().unwrap());
    assert!(
        runs.into_iter()
            .all(|mut run| run.wait().unwrap().success())
    );
    let files = WalkDir::new(project.0.path("cache/regdiff/proofs-1")).into_iter();
    let files: Vec<_> = (files.map(|it| it.unwrap().into_path()))
        .filter(|it| it.is_file())
        .collect();
    let [first, second] = [0, 1].map(|place| fs::read(&files[place]).unwrap());
    let mut flipped = first.clone();
    flipped[first.len() / 2] ^= 1;
    for damaged in [&[], &first[..first.len() - 1], &flipped, &second] {
        fs::write(&files[0], damaged).unwrap();
        project.reuses("", 1);
        project.reuses("", 2);
    }
}

#[test]
fn a_resumed_sweep_takes_added_and_removed_cases() {
    let folder = Folder::with(&[
        ("cases/b.ll", CLEAN),
        ("cases/c.ll", FAULTY),
        ("cases/d.ll", CLEAN),
    ]);
    let sweep = "sweep cases --check preserved --format json";
    folder.run(&format!("{sweep} --out run")).exits(1);
    // Only a record that is kept can have this.
    let journal = folder.read("run/shard-1-of-1.jsonl");
    folder.write(
        "run/shard-1-of-1.jsonl",
        journal.replace("\"leaf\"", "\"kept\""),
    );
    folder.write("cases/a.ll", CLEAN);
    fs::remove_file(folder.path("cases/c.ll")).unwrap();
    let resumed = folder.run(&format!("{sweep} --out run --resume")).exits(0);
    let mut rows = resumed.columns(&["case", "function"]);
    rows.retain(|row| !row.ends_with("caller"));
    assert_eq!(
        rows,
        ["cases/a.ll leaf", "cases/b.ll kept", "cases/d.ll kept"]
    );
    assert_eq!(
        folder.run("report run --format json").records(),
        resumed.records()
    );
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_changed_file_that_a_flag_names_is_judged_again() {
    let project = Project::new();
    project.0.write("list", "!a\n");
    project.build("-O2 --target=x86_64-linux-gnu -fbasic-block-sections=list=list");
    fs::remove_file(project.0.path("a.o")).unwrap();
    project.reuses("", 0);
    project.reuses("", 2);
    project.0.write("list", "!other\n");
    project.reuses("", 1);
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_build_that_the_budget_cuts_short_is_incomplete() {
    let project = Project::new();
    let slow = "#!/bin/sh\nsleep 6\nexec clang-22 \"$@\"\n";
    project.0.write("clang", slow);
    let (first, sweep) = (
        project.0.read("db.json").replacen("./clang", "clang-22", 1),
        "sweep db.json -j1 --out run",
    );
    project.0.write("db.json", first);
    let run = project
        .0
        .run(&format!("{sweep} --budget 5 --junit junit.xml"));
    run.exits(3)
        .says("after 1 of 2 units")
        .says("the budget ended the sweep early");
    assert!(project.0.read("junit.xml").contains("the run is whole"));
    project.0.run("report run --allow skipped").exits(0);
    project.0.write("clang", slow.replace("sleep 6", ""));
    project.0.run(&format!("{sweep} --resume")).exits(0);
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_link_is_no_gap_and_another_compilers_unit_is() {
    let project = Project::new();
    let add = |file: &str, command: &str| {
        let entry = json!({"directory": ".", "file": file, "command": command});
        let database = project.0.read("db.json");
        project
            .0
            .write("db.json", database.replace(']', &format!(",{entry}]")));
    };
    add("a.o", "./clang a.o b.o -o app");
    let sweep = "sweep db.json --out run --resume";
    for _ in 0..2 {
        let run = project.0.run(sweep).exits(0).says("skipped: 1 step");
        assert!(!run.stdout.contains("not fully judged"), "{}", run.stdout);
        assert!(!run.stderr.contains("again"), "{}", run.stderr);
    }
    project.0.write("c.f95", "");
    add("c.f95", "true -c c.f95");
    project.0.run(sweep).exits(3).says("c.f95");
}

#[test]
#[ignore = "needs clang and llc 22"]
fn the_last_line_says_that_bitcode_has_no_object() {
    let project = Project::new();
    Run::of(
        project
            .0
            .program("clang-22")
            .args(["-O2", "-c", "-emit-llvm", "b.c"]),
    )
    .exits(0);
    let run = project.0.run("check b.bc").exits(0);
    assert!(
        run.stdout.ends_with("may not be the code that ships\n"),
        "{}",
        run.stdout
    );
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_damaged_object_is_not_taken_for_the_one_that_was_proved() {
    let project = Project::new();
    project.reuses("", 0);
    project.0.write("a.o", "junk");
    project
        .0
        .run("check db.json")
        .exits(3)
        .says("; 1 case not proved");
}
