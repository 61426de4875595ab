//! Cargo projects as input.

use crate::builds::{files_under, run, tool};
use crate::support::Folder;

const MANIFEST: &str = r#"
[package]
name = "app"
edition = "2021"
[features]
extra = []
[dependencies]
used = { path = "used" }
[build-dependencies]
tool = { path = "tool" }
[profile.linked]
inherits = "release"
lto = "fat"
panic = "abort"
"#;
const LIBRARY: &str = r#"
#![no_std]
#[no_mangle] pub fn index(a: &[u8], i: usize) -> u32 { used::count(a[i].into()) }
#[cfg(feature = "extra")] #[no_mangle] pub fn extra() {}
"#;

fn project() -> Folder {
    let package = |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    Folder::with(&[
        ("p/Cargo.toml", MANIFEST),
        ("p/src/lib.rs", LIBRARY),
        ("p/build.rs", "fn main() { tool::generate() }"),
        ("p/used/Cargo.toml", &package("used")),
        (
            "p/used/src/lib.rs",
            "#![no_std]\n#[no_mangle] #[inline(never)] pub fn count(x: u32) -> u32 { x.count_ones() }",
        ),
        ("p/tool/Cargo.toml", &package("tool")),
        ("p/tool/src/lib.rs", "#[no_mangle] pub fn generate() {}"),
        (
            "p/.cargo/config.toml",
            "[build]\nrustflags = [\"-Cforce-frame-pointers\", \"--cfg=configured\"]\n",
        ),
    ])
}

fn shipped(folder: &Folder, words: &str) -> Vec<String> {
    let checked = run(
        folder,
        &format!("check p/Cargo.toml --check shipped --format json {words}"),
    );
    let mut functions = checked.exits(0).columns(&["function"]);
    functions.sort();
    functions
}

#[test]
#[ignore = "needs the llc of rustc's LLVM"]
fn what_ships_is_judged_and_the_tree_is_untouched() {
    let folder = project();
    let before = files_under(&folder, "p");
    assert_eq!(shipped(&folder, ""), ["count", "index"]);
    assert_eq!(files_under(&folder, "p"), before);
    assert_eq!(
        shipped(&folder, "--cargo-args '--features extra'"),
        ["count", "extra", "index"]
    );
    assert_eq!(shipped(&folder, "--cargo-args '-p used'"), ["count"]);

    // Neither an earlier build nor rustc's incremental cache hides or adds a function.
    let is_ours = |name: &String| !name.starts_with('_');
    let in_dev = || {
        Vec::from_iter(
            shipped(&folder, "--cargo-args '--profile dev'")
                .into_iter()
                .filter(is_ours),
        )
    };
    assert_eq!(in_dev(), ["count", "index"]);
    folder.write(
        "p/src/lib.rs",
        LIBRARY.replace("feature = \"extra\"", "configured"),
    );
    assert_eq!(in_dev(), ["count", "extra", "index"]);
    folder.write("p/src/lib.rs", LIBRARY.replace("index", "pick"));
    assert_eq!(shipped(&folder, ""), ["count", "pick"]);

    tool(
        &folder,
        "cargo generate-lockfile --manifest-path p/Cargo.toml",
    );
    folder.write("p/Cargo.toml", MANIFEST.replace("\"app\"", "\"renamed\""));
    let lock = folder.read("p/Cargo.lock");
    run(&folder, "check p/Cargo.toml").exits(2).says("--locked");
    assert_eq!(folder.read("p/Cargo.lock"), lock);
}

#[test]
#[ignore = "needs the llc of rustc's LLVM"]
fn with_lto_the_linked_program_is_judged() {
    let folder = project();
    let words = "--cargo-args '--profile linked'";
    run(&folder, &format!("check p/Cargo.toml {words}"))
        .exits(3)
        .says("--bin NAME");
    folder.write(
        "p/src/main.rs",
        r#"#![no_std] #![no_main]
        #[link(name = "c")] extern "C" {}
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[no_mangle] extern "C" fn main(count: usize) -> u32 { app::index(b"text", count) }"#,
    );
    assert!(shipped(&folder, words).contains(&"main".to_owned()));
    folder.write("p/src/main.rs", "fn main() { 1 }");
    run(&folder, "check p/Cargo.toml")
        .exits(2)
        .says("mismatched types")
        .says("src/main.rs:1");
}

#[test]
#[ignore = "needs the llc of rustc's LLVM, 22 or newer"]
fn code_that_depends_on_the_order_of_uses_is_shipped() {
    let manifest = "[package]\nname = \"app\"\nedition = \"2021\"\n";
    let library = "#[no_mangle] pub fn pairs(all: &[char]) -> Vec<(char, char)> { all.iter().map(|&c| (c, c)).collect() }
        #[no_mangle] pub fn is_text(bytes: &[u8]) -> usize { bytes.utf8_chunks().map(|it| it.valid().chars().count()).sum() }";
    let folder = Folder::with(&[("p/Cargo.toml", manifest), ("p/src/lib.rs", library)]);
    assert!(shipped(&folder, "").contains(&"pairs".to_owned()));
    let cache = files_under(&folder, "cache");
    let dumps = cache
        .iter()
        .filter(|(path, _)| path.to_string_lossy().ends_with(".rcgu.ll"));
    let has_order = |text: &Vec<u8>| String::from_utf8_lossy(text).contains("uselistorder");
    assert!(dumps.flat_map(|(_, text)| text).any(has_order));
}

#[test]
#[ignore = "needs the llc of rustc's LLVM, and cc"]
fn code_that_a_build_script_compiles_makes_the_run_incomplete() {
    let folder = project();
    folder.write("p/c.c", "int c(void) { return 1; }\n");
    let archive = "ar rc $OUT_DIR/libc1.a $OUT_DIR/c.o; echo cargo:rustc-link-search=$OUT_DIR";
    for (link, name) in [
        ("echo cargo:rustc-link-arg=$OUT_DIR/c.o".to_owned(), "c.o"),
        (
            format!("{archive}; echo cargo:rustc-link-lib=static=c1"),
            "libc1.a",
        ),
        (
            format!("{archive}; echo cargo:rustc-link-lib=c1"),
            "libc1.a",
        ),
    ] {
        let start =
            format!(r#"Command::new("sh").args(["-c", "cc -c c.c -o $OUT_DIR/c.o; {link}"])"#);
        folder.write(
            "p/build.rs",
            format!("fn main() {{ std::process::{start}.status().unwrap(); }}"),
        );
        let checked = run(&folder, "check p/Cargo.toml").exits(3);
        checked.says(&format!("p/Cargo.toml({name})"));
    }
    run(&folder, "check p/Cargo.toml --allow skipped").exits(0);
}
