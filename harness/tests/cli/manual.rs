//! The commands in the manual, and the lit example, do what they say.

use std::fs;
use std::os::unix::fs::symlink;

use walkdir::WalkDir;

use crate::support::{Folder, Run, repository};

const PROGRAMS: [&str; 3] = ["regdiff ", "llc", "parallel "];

/// The commands of the `sh` blocks, each with the status that `# exits N` gives it, else 0.
fn commands(page: &str) -> Vec<(String, i32)> {
    let page = page.replace("\\\n", "");
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let status = |line: &str| {
        line.split_once("# exits ")
            .map_or(0, |(_, rest)| rest[..1].parse().unwrap())
    };
    blocks
        .flat_map(str::lines)
        .filter(|line| PROGRAMS.iter().any(|program| line.starts_with(program)))
        .map(|line| (line.to_owned(), status(line)))
        .collect()
}

fn pages() -> impl Iterator<Item = (std::path::PathBuf, String)> {
    let entries = ["README.md", "ARCHITECTURE.md", "docs"]
        .into_iter()
        .flat_map(|name| WalkDir::new(repository().join(name)));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .map(|path| {
            let text = fs::read_to_string(&path).unwrap();
            (path, text)
        })
}

#[test]
#[ignore = "needs llc 14, 19 and 22, and GNU parallel"]
fn the_commands_of_the_manual_run() {
    let mut count = 0;
    for (path, text) in pages() {
        let folder = Folder::with(&[]);
        for name in ["cases", "ci", "harness"] {
            symlink(repository().join(name), folder.path(name)).unwrap();
        }
        for (command, status) in commands(&text) {
            println!("{}: {command}", path.display());
            Run::of(
                folder
                    .program("bash")
                    .args(["-o", "pipefail", "-c", &command]),
            )
            .exits(status);
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    for (path, text) in pages() {
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(
                path.parent().unwrap().join(target).exists(),
                "{}: {target}",
                path.display()
            );
        }
    }
}

#[test]
#[ignore = "needs lit and FileCheck of LLVM 22"]
fn a_lit_test_can_call_regdiff() {
    let folder = Folder::with(&[]);
    let tools = Run::of(folder.program("llvm-config-22").arg("--bindir"))
        .exits(0)
        .stdout;
    let mut lit = folder.program("lit-22");
    lit.args(["-v", "--path", tools.trim()])
        .arg(repository().join("harness/examples/lit"));
    Run::of(&mut lit)
        .exits(0)
        .says("PASS: registers :: saves.ll");
}
