//! The invariants of ARCHITECTURE.md that can be read off the source.

use std::collections::BTreeMap;
use std::fs;

use regdiff_reimpl::target::{Arch, Tables};
use regex_lite::Regex;
use walkdir::WalkDir;

use crate::support::repository;

const REIMPL: &str = "dialect reg objects target mir text model verify arch";
const HARNESS: &str = "process llc tables verdict output input baseline compare check run explain reduce generate bug sweep report trials arch";
const VERIFY: &str = "budget layout semantics fault encoding liveness calls unwind frame program claims lower equivalence emitted activity meanings renames rules";

struct File {
    path: String,
    /// The top-level module that it belongs to.
    module: String,
    /// How many `super::` lead from it to the crate's root.
    depth: usize,
    /// Without comments, unit tests and white space.
    code: String,
}

fn files(package: &str) -> Vec<File> {
    let root = repository().join(package).join("src");
    let read = |path: &std::path::Path| {
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .to_str()?
            .strip_suffix(".rs")?;
        let name = name.trim_end_matches("/mod");
        let text = fs::read_to_string(path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        Some(File {
            path: format!("{package}/src/{name}"),
            module: name.split('/').next()?.to_owned(),
            depth: name.split('/').count(),
            code: lines
                .map(str::trim)
                .filter(|line| !line.starts_with("//"))
                .collect(),
        })
    };
    let files = WalkDir::new(&root)
        .into_iter()
        .filter_map(|entry| read(entry.unwrap().path()));
    files
        .filter(|file| {
            !["lib", "bin"].contains(&file.module.as_str()) && !file.path.contains("/tests")
        })
        .collect()
}

impl File {
    fn imports(&self, module: &str) -> bool {
        self.imports_from(
            &["crate::".to_owned(), "super::".repeat(self.depth)],
            module,
        )
    }

    /// Whether a path goes from one of `roots` to `module`.
    fn imports_from(&self, roots: &[String], module: &str) -> bool {
        roots.iter().any(|root| {
            self.code.split(root.as_str()).skip(1).any(|rest| {
                let paths = rest.strip_prefix('{').map_or(vec![rest], |group| {
                    group.split(';').next().unwrap().split(',').collect()
                });
                paths.iter().any(|path| {
                    path.trim()
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .next()
                        == Some(module)
                })
            })
        })
    }
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    for (package, order) in [("reimpl", REIMPL), ("harness", HARNESS)] {
        for file in files(package) {
            let mut later = order.split(' ').skip_while(|module| *module != file.module);
            assert!(
                later.next().is_some(),
                "give `{}` its place in the order",
                file.module
            );
            for module in later {
                assert!(!file.imports(module), "{} imports `{module}`", file.path);
            }
        }
    }
}

fn files_of_verify() -> Vec<File> {
    let mut files = files("reimpl");
    files.retain(|file| file.module == "verify" && file.depth > 1);
    files
}

#[test]
fn a_module_of_verify_imports_only_from_those_before_it() {
    let mut earlier_imports = 0;
    for file in files_of_verify() {
        let own = file.path.split('/').nth(3).unwrap();
        let order = Vec::from_iter(VERIFY.split(' '));
        let place = order.iter().position(|module| *module == own);
        let place = place.unwrap_or_else(|| panic!("give `{own}` its place in the order"));
        let roots = [
            "crate::verify::".to_owned(),
            format!("use {}", "super::".repeat(file.depth - 1)),
        ];
        let imports = |module: &&&str| file.imports_from(&roots, module);
        earlier_imports += order[..place].iter().filter(imports).count();
        assert_eq!(
            order[place + 1..].iter().find(imports),
            None,
            "{}",
            file.path
        );
        // What `verify` exports may come from any of them, so only the last may use that.
        let exports = ["Program", "Stage", "Comparison", "Unwinding"];
        assert!(
            own == "rules" || !exports.iter().any(|name| imports(&name)),
            "{}",
            file.path
        );
    }
    assert!(earlier_imports > 100);
}

#[test]
fn no_two_types_of_verify_share_a_name() {
    let declaration = Regex::new(r"(?:struct|enum|trait|type) ([A-Z]\w*)").unwrap();
    let mut homes = BTreeMap::new();
    for file in files_of_verify() {
        let names = declaration
            .captures_iter(&file.code)
            .map(|it| it[1].to_owned());
        // The standard traits dictate these.
        for name in names.filter(|name| !["Output", "Target", "Item"].contains(&name.as_str())) {
            let other = homes.insert(name.clone(), file.path.clone());
            assert_eq!(other, None, "{} has a `{name}` too", file.path);
        }
    }
    assert!(homes.contains_key("Step"));
}

/// `verify`, and each architecture's `isa` and `abi`.
fn checker() -> Vec<File> {
    let is_checker = |file: &File| {
        let part = file.path.split('/').nth(4);
        file.module == "verify" || file.module == "arch" && matches!(part, Some("isa" | "abi"))
    };
    files("reimpl").into_iter().filter(is_checker).collect()
}

#[test]
fn the_checker_knows_nothing_of_the_model() {
    let checker = checker();
    assert!(
        checker
            .iter()
            .any(|file| file.module == "arch" && file.imports("mir"))
    );
    for file in checker {
        assert!(!file.code.contains("model::"), "{}", file.path);
        assert!(!file.code.contains("hooks()"), "{}", file.path);
    }
}

#[test]
fn the_model_knows_nothing_of_the_checker() {
    let is_hook =
        |file: &File| file.module == "arch" && file.path.split('/').nth(4) == Some("model");
    let hooks: Vec<File> = files("reimpl").into_iter().filter(is_hook).collect();
    assert!(hooks.len() >= Arch::ALL.len());
    for file in hooks {
        let reaches = ["isa::", "abi::", "checker()"]
            .iter()
            .any(|path| file.code.contains(path));
        assert!(!file.imports("verify") && !reaches, "{}", file.path);
    }
}

/// IR's own types and keywords do not count, since a module for any target may have them.
fn names_an_architecture(file: &File) -> bool {
    const IR_WORDS: &str = "x86_fp80 x86fp80 x86_mmx x86_amx ppc_fp128 ppcfp128 aarch64_vector_pcs riscv_vector_cc libmvec-x86";
    const SPELLINGS: &[&str] = &["i386", "i686", "amd64", "arm64", "thumb", "s390", "ppc"];
    let code = IR_WORDS
        .split(' ')
        .fold(file.code.to_lowercase(), |code, word| {
            code.replace(word, "")
        });
    let mut words = code.split(|c: char| !c.is_alphanumeric());
    let names = || {
        Arch::ALL
            .iter()
            .map(|arch| arch.name())
            .chain(SPELLINGS.iter().copied())
    };
    !file.path.ends_with("mir/ir/convention")
        && words.any(|word| names().any(|name| word.starts_with(name)))
}

#[test]
fn at_most_two_files_outside_arch_name_an_architecture() {
    let all = ["reimpl", "harness"].into_iter().flat_map(files);
    let outside = all.filter(|file| file.module != "arch" && names_an_architecture(file));
    let paths: Vec<String> = outside.map(|file| file.path).collect();
    // The list of targets, and the features that lit defines for its host.
    assert_eq!(
        paths,
        ["reimpl/src/target/arch", "harness/src/input/lit/condition"]
    );
}

#[test]
fn a_folder_under_arch_knows_no_other() {
    for file in ["reimpl", "harness"].into_iter().flat_map(files) {
        let Some(own) = file
            .path
            .split('/')
            .nth(3)
            .filter(|_| file.module == "arch")
        else {
            continue;
        };
        for other in Arch::ALL.map(Arch::name) {
            assert!(
                other == own || !file.code.contains(&format!("{other}::")),
                "{} imports `{other}`",
                file.path
            );
        }
    }
}

#[test]
fn the_analyses_name_no_architecture_and_no_opcode() {
    let [tables, other] =
        [Arch::X86, Arch::SystemZ].map(|arch| Tables::embedded(22, arch).unwrap());
    let is_neutral = |file: &File| file.module == "verify";
    for file in checker().into_iter().filter(is_neutral) {
        assert!(!file.code.contains("Arch::"), "{}", file.path);
        for text in file.code.split('"').skip(1).step_by(2) {
            // `renames` reads no steps, and so knows a few opcodes that every target has.
            let is_shared = file.path.contains("/renames") && other.opcode(text).is_some();
            assert!(
                tables.opcode(text).is_none() || is_shared,
                "{} names {text}",
                file.path
            );
        }
    }
}

#[test]
fn the_core_does_no_input_or_output() {
    for file in files("reimpl") {
        for outside in [
            "std::fs",
            "std::process",
            "std::env",
            "std::time",
            "println!",
        ] {
            assert!(!file.code.contains(outside), "{} uses {outside}", file.path);
        }
    }
}

#[test]
fn only_one_module_starts_programs() {
    for file in files("harness")
        .iter()
        .filter(|file| file.module != "process")
    {
        assert!(
            !file.code.contains("duct::") && !file.code.contains("std::process::Command"),
            "{}",
            file.path
        );
    }
}
