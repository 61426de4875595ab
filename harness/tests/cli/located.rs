//! A finding in a build names its line in the source.

use crate::support::{FAULTY, Folder};

/// The epilogue of `answer`, which belongs to line 6, restores rax over the result.
const SOURCE: &str = r#"int fine(int x) { return x + 1; }

__attribute__((no_caller_saved_registers))
int answer(int x) {
  int y = x * 3;
  return y + 42;
}
"#;
const FLAGS: &str = "--target=x86_64-linux-gnu -mgeneral-regs-only";

#[test]
#[ignore = "needs clang and llc 22"]
fn every_report_gives_the_line_of_a_finding() {
    let folder = Folder::with(&[("src/a,b.c", SOURCE)]);
    for debug in ["", "-g", "-g -ffile-prefix-map=src=elsewhere"] {
        let input = format!("src/a,b.c --cflags '{FLAGS} {debug}' --llc 22");
        let run = folder.run(&format!("check {input} --format json")).exits(1);
        let mut rows = run.columns(&["verdict", "location"]);
        rows.retain(|row| row != "sound -");
        rows.dedup();
        assert_eq!(rows, ["unsound src/a,b.c:6"], "{debug}");
    }
    let input = format!("src/a,b.c --cflags '{FLAGS}' --llc 22");
    let sweep = folder.run(&format!(
        "sweep {input} --out run --html page --junit junit.xml"
    ));
    let markdown = folder.run("report run --format markdown").stdout;
    for report in [
        sweep.stdout,
        markdown,
        folder.read("page/index.html"),
        folder.read("junit.xml"),
    ] {
        assert!(report.contains("src/a,b.c:6"), "{report}");
    }
    for command in [&format!("check {input}"), "report run"] {
        let run = folder.run(&format!("{command} --format github")).exits(1);
        let start =
            "::error file=src/a%2Cb.c,line=6,title=preserved/unsound/result-overwritten/x86";
        assert!(run.stdout.starts_with(start), "{}", run.stdout);
        assert!(run.stdout.lines().last().unwrap().starts_with("FAILED: "));
    }
}

#[test]
#[ignore = "needs cargo, and the llc of rustc's LLVM"]
fn a_function_of_a_crate_gets_its_line_without_debug_information() {
    let manifest = "[package]\nname = \"lines\"\nversion = \"1.0.0\"\nedition = \"2021\"\n";
    let code = "// A function.\n#[inline(never)]\npub fn sum(all: &[u32]) -> u32 {\n    all.iter().sum()\n}\n";
    let folder = Folder::with(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    let run = folder.run("check Cargo.toml --check shipped --format json -- -O0");
    assert_eq!(
        run.exits(3).columns(&["verdict", "location"]),
        ["unproved src/lib.rs:3"]
    );
}

#[test]
fn a_name_cannot_give_the_runner_a_command() {
    let name = r#"@"a%0A\0A::stop-commands::x ##[error]""#;
    let folder = Folder::with(&[("a:b.ll", &FAULTY.replace("@answer", name))]);
    let run = folder
        .run("check a:b.ll --check preserved --format github")
        .exits(1);
    let (first, rest) = run.stdout.split_once('\n').unwrap();
    assert!(first.starts_with("::error file=a%3Ab.ll,title="), "{first}");
    assert!(first.contains(r"::In a%250A\0A::stop-commands"), "{first}");
    assert!(!rest.contains("::") && !rest.contains("##["), "{rest}");
}
