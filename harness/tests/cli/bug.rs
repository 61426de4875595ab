//! `regdiff bug`

use std::fs;

use crate::support::{CLEAN, FAULTY, Folder, Run, default_llc};

const SETJMP: &str = r#"
void *buffer[5];
int unrelated_sum(int *a, int n) { int s = 0; while (n--) s += *a++; return s; }
int mark(void) { return __builtin_setjmp(buffer); }
void greet(const char *);
void unrelated_greeting(void) { greet("unrelated text"); }
"#;
const LIT_CONFIGURATION: &str = "import lit.formats
config.name = 'bugs'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.ll', '.mir']
";

fn folders(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path("bugs")).unwrap();
    (entries.map(|entry| format!("bugs/{}", entry.unwrap().file_name().display()))).collect()
}

#[track_caller]
fn marked(report: &str) -> &str {
    assert!(report.lines().count() <= 80, "{report}");
    let line = report.lines().find(|line| line.contains("<-- wrong"));
    line.unwrap_or_else(|| panic!("nothing is marked in\n{report}"))
}

#[test]
fn two_findings_of_one_cause_give_one_report() {
    let twin = FAULTY.replace("answer", "other_answer");
    let folder = Folder::with(&[("a.ll", FAULTY), ("b.ll", &twin), ("c.ll", CLEAN)]);
    folder
        .run("bug a.ll b.ll c.ll -o bugs --check preserved")
        .exits(0);
    let [name] = &folders(&folder)[..] else {
        panic!("{:?}", folders(&folder));
    };
    let report = folder.read(&format!("{name}/report.md"));
    let pass = default_llc().spell_pass("prologepilog");
    assert!(report.starts_with(&format!(
        "# [x86_64][{pass}] The epilogue overwrites the result"
    )));
    assert!(marked(&report).contains("%rax"), "{report}");
    let test = format!("{name}/test.ll");
    assert!(folder.read(&test).contains("; CHECK-LABEL: answer:"));
    (folder
        .run(&format!("check {test} --check preserved"))
        .exits(1))
    .says("result-overwritten");
}

fn title(case: &str, options: &str) -> String {
    let folder = Folder::with(&[("a.ll", case)]);
    folder
        .run(&format!("bug a.ll -o bugs --check preserved{options}"))
        .exits(0);
    let report = folder.read(&format!("{}/report.md", folders(&folder)[0]));
    report.lines().next().unwrap().to_owned()
}

#[test]
#[ignore = "needs llc 19"]
fn a_pass_after_the_prologue_is_found() {
    let title = title(
        include_str!("../../../cases/preserved/thumb-guarded-setjmp.ll"),
        " --llc 19",
    );
    assert!(
        title.starts_with("# [thumbv8.1m.main][arm-pseudo] "),
        "{title}"
    );
}

#[test]
fn the_neighbour_of_a_pass_without_a_name_is_not_blamed() {
    let title = title(
        include_str!("../../../cases/preserved/x86_64-preserve-all-vzeroupper.ll"),
        "",
    );
    assert!(
        title.starts_with("# [x86_64] ") || title.contains("vzeroupper] "),
        "{title}"
    );
}

#[test]
fn correct_code_gives_no_report_and_bad_input_an_error() {
    let folder = Folder::with(&[("a.ll", CLEAN), ("bad.ll", "define oops\n")]);
    (folder.run("bug a.ll -o bugs --check preserved").exits(0)).says("nothing to report");
    folder.run("bug bad.ll -o bugs").exits(2).says("bad.ll:1");
    folder
        .run("bug a.ll -o a.ll")
        .exits(2)
        .says("must be a folder");
    assert!(!folder.path("bugs").exists());
}

#[test]
#[ignore = "needs clang, llc, lit and FileCheck of LLVM 22, and llc 19"]
fn a_build_gives_a_report_of_one_function_and_a_test_that_lit_passes() {
    let database = r#"[{"directory": ".", "file": "a.c",
        "command": "clang-22 --target=powerpc64le-linux-gnu -O2 -g -c a.c -o a.o"}]"#;
    let folder = Folder::with(&[("a.c", SETJMP), ("compile_commands.json", database)]);
    folder
        .run("bug compile_commands.json -o bugs --llc 19 --llc 22")
        .exits(0);
    let [name] = &folders(&folder)[..] else {
        panic!("{:?}", folders(&folder));
    };
    let [report, test] = ["report.md", "test.ll"].map(|it| folder.read(&format!("{name}/{it}")));
    assert!(marked(&report).contains("bcl 20, 31"), "{report}");
    assert!(report.contains("**Affected:** llc 19.") && report.contains(", 22."));
    assert!(!report.contains("unrelated") && !test.contains("unrelated"));

    folder.write("bugs/lit.cfg.py", LIT_CONFIGURATION);
    let tools = Run::of(folder.program("llvm-config-22").arg("--bindir")).stdout;
    let lit = || {
        Run::of(
            folder
                .program("lit-22")
                .args(["-v", "--path", tools.trim(), "bugs"]),
        )
    };
    lit().exits(0).says("PASS: bugs");
    folder.write(&format!("{name}/test.ll"), test.replace("bcl 20", "bcl 21"));
    lit().exits(1);
}
