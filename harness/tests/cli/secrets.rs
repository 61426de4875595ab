//! The values of macros and of environment variables reach no report.

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{Folder, Run};

/// Every llc restores rax over the result of `answer`.
const SOURCE: &str = "
#include <key.h>
const char *token(void) { return TOKEN; }
__attribute__((no_caller_saved_registers)) int answer(int x) { return x + KEY; }";

fn project() -> Folder {
    let folder = Folder::with(&[
        ("p/it's a.c", SOURCE),
        ("p/bad.c", "int x = NAME;"),
        ("p/swordfish0/key.h", "#define KEY 42\n"),
        ("p/flags.rsp", "-D A=swordfish1"),
    ]);
    let good = "CPATH=swordfish0 clang-22 @flags.rsp '-DTOKEN=\"swordfish2\"' -Wp,-DB=swordfish3 -Xclang -DC=swordfish4 \
        -g -frecord-command-line -grecord-command-line -mgeneral-regs-only -MD -MF a.d -c \"it's a.c\"";
    let entry = |file, command| json!({"directory": ".", "file": file, "command": command});
    folder.write("p/my db.json", json!([entry("it's a.c", good)]).to_string());
    let bad = json!([
        entry("bad.c", "clang-22 -DNAME=1+swordfish5 -c bad.c"),
        entry("bad.c", "clang-22 -Xlinker -c bad.c -Wp,-DNAME=swordfish6"),
        {"directory": ".", "file": "bad.c", "arguments": "clang-22 -DNAME=swordfish7"},
    ]);
    folder.write("p/bad.json", bad.to_string());
    folder
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn no_output_holds_a_value() {
    let folder = project();
    let good = "'p/my db.json' --llc 22 --cflags -DD=swordfish8";
    for (command, status) in [
        (format!("check {good} --junit out/check.xml"), 1),
        (
            format!("sweep p/bad.json {good} --out out/run --html out --junit out/sweep.xml"),
            2,
        ),
        ("report out/run --format markdown".to_owned(), 2),
        ("report out/run --format json".to_owned(), 2),
        (format!("import {good} -o out/cases"), 0),
        (format!("reduce {good} -o out/small.ll"), 0),
        (format!("bug {good} -o out/bugs"), 0),
    ] {
        let run = folder.run(&command).exits(status);
        let printed = run.stdout + &run.stderr;
        assert!(!printed.contains("swordfish"), "{printed}");
    }
    for entry in WalkDir::new(folder.path("out")) {
        let path = entry.unwrap().into_path();
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(!text.contains("swordfish"), "{}", path.display());
    }
    folder
        .run("check out/cases --llc 22 --check preserved")
        .exits(1);
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn the_repeat_line_repeats_the_finding_and_writes_nothing() {
    let folder = project();
    let checked = folder
        .run("check 'p/my db.json' --clang 22 --cflags '-DD=1 -DE' -- -O0")
        .exits(1);
    let mut lines = checked.stdout.lines();
    let repeat = lines
        .find_map(|it| it.trim().strip_prefix("repeat: "))
        .unwrap();
    assert!(
        repeat.starts_with("regdiff check 'p/my db.json' --function answer --check "),
        "{repeat}"
    );
    let repeated = Run::of(folder.program("sh").args(["-c", repeat]).env("D_D", "1"));
    repeated
        .exits(1)
        .says(checked.stdout.lines().next().unwrap());
    assert!(!folder.path("p/a.d").exists());
}
