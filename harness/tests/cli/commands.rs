//! Valid builds whose commands or code are out of the ordinary.

use serde_json::json;

use crate::support::{Folder, Run};

const LABEL_TWICE: &str = "
int run(const unsigned char *pc) {
  static const void *const table[] = {&&inc, &&halt, &&halt, &&halt};
  int acc = 0;
  goto *table[*pc++];
inc:
  acc++;
  goto *table[*pc++];
halt:
  return acc;
}";
/// The optimizer moves the label's address into `later`.
const LABEL_ELSEWHERE: &str = "
void use(void *);
static void later(void *);
void first(int x) { if (x) use(0); here: later(&&here); }
static __attribute__((noinline)) void later(void *label) { use(label); }";

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn the_address_of_a_label_may_stand_anywhere() {
    let folder = Folder::with(&[("a.c", LABEL_TWICE), ("b.c", LABEL_ELSEWHERE)]);
    let checked = folder.run("check a.c b.c --cflags=-O2 --llc 22 --check preserved --format json");
    assert_eq!(
        checked.exits(0).columns(&["function", "verdict"]),
        ["run sound", "first sound", "later sound"]
    );
}

const CALLS: &str =
    "int g(int); int leaf(int x) { return x; } int f(int x) { return g(x) + g(x + 1); }";

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_table_for_debuggers_alone_is_judged() {
    let folder = Folder::with(&[("a.c", CALLS)]);
    for (flags, verdict) in [
        ("--target=arm-linux-gnueabihf", "f sound"),
        (
            "--target=x86_64-linux-gnu -fno-asynchronous-unwind-tables",
            "f sound",
        ),
        ("--target=arm-linux-gnueabihf -funwind-tables", "f sound"),
    ] {
        let options = "--llc 22 --check unwind --format json";
        let checked = folder.run(&format!("check a.c --cflags '-O2 -g {flags}' {options}"));
        assert_eq!(checked.columns(&["function", "verdict"])[1], verdict);
    }
    let no_table =
        "check a.c --llc 22 --check preserved,unwind --cflags '-O2 -g --target=armv7-apple-ios'";
    folder.run(no_table).exits(0);
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_crash_of_the_mir_printer_alone_is_no_fault_of_a_build() {
    let check = |defect| {
        let folder = Folder::with(&[("a.c", CALLS)]).whose_stand_in(defect);
        let mut command =
            folder.command("check a.c --llc ./stand-in --check preserved --format json");
        Run::of(command.env("REAL_LLC", "llc-22")).columns(&["function", "verdict"])
    };
    assert_eq!(check("cannot-print-leaf"), ["leaf unsupported", "f sound"]);
    assert_eq!(check("cannot-compile-leaf"), ["leaf llc-crash", "f sound"]);
}

/// Writes `db.json`, whose entries each have a file and a command.
fn write_database(folder: &Folder, directory: &str, entries: &[(&str, &str)]) {
    let entry = |(file, command): &(&str, &str)| json!({"directory": directory, "file": file, "command": command});
    folder.write(
        "db.json",
        json!(entries.iter().map(entry).collect::<Vec<_>>()).to_string(),
    );
}

/// The verdict of `shipped` on each function `f`.
fn shipped(folder: &Folder, options: &str) -> Vec<String> {
    let mut command = folder.command(&format!(
        "check db.json --function f --format json {options}"
    ));
    let rows = Run::of(command.env_remove("LLC").env("CPATH", "/nowhere"))
        .exits(0)
        .columns(&["check", "verdict"]);
    rows.iter()
        .filter_map(|row| Some(row.strip_prefix("shipped ")?.to_owned()))
        .collect()
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn an_odd_command_gives_the_code_that_ships() {
    let branches = "int g(int); int f(int x) { if (x > 3) return g(x) + 1; return g(2) * x; }";
    let folder = Folder::with(&[("p/src/a.c", branches), ("p/list", "!f\n!!0\n")]);
    let entries = [
        "env -u CPATH -- clang-22 -O2 -c src/a.c",
        "env -i -C src A=1 clang-22 -O2 -c a.c",
        "clang-22 -O2 '-DA=one\ntwo error: $x' -c src/a.c",
        "clang-22 -O2 -working-directory src -c a.c",
        "clang-22 -O2 -fbasic-block-sections=list=list -c src/a.c",
        "clang-22 -O2 -g -fjmc -c src/a.c",
        "clang-22 -O2 -mllvm -enable-value-profiling -mllvm -regalloc -mllvm basic -c src/a.c",
    ];
    write_database(&folder, "p", &entries.map(|command| ("src/a.c", command)));
    assert_eq!(shipped(&folder, ""), ["sound"; 7]);

    write_database(
        &folder,
        "p",
        &[("list", "clang-22 -c src/a.c"), ("src/a.c", entries[0])],
    );
    folder
        .run("check db.json --llc 22")
        .exits(3)
        .says("compiles another file");
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn the_steps_of_ninja_that_compile_nothing_are_no_gap() {
    let folder = Folder::with(&[("a.c", CALLS)]);
    let steps = [
        ("a.c", "", "order_depends"),
        ("a.c", "cd . && ./generate a.c", "table.h"),
        ("a.c", "clang-22 -O2 -c a.c -o a.o", "a.o"),
        ("a.o", ": && clang-22 a.o -o app && :", "app"),
        ("a.o", "clang-22 @gone.rsp -o app", "app"),
        ("a.o", "rm -f liba.a && ar qc liba.a a.o", "liba.a"),
        ("CMakeLists.txt", "sh -c regenerate", "build.ninja"),
        ("a.c", "./generate a.c", "other.o"),
    ];
    let entries = steps.map(|(file, command, output)| json!({"directory": ".", "file": file, "command": command, "output": output}));
    folder.write("generate", "");
    folder.write("db.json", json!(entries[..7]).to_string());
    let checked = folder.run("check db.json --llc 22 --format json").exits(0);
    assert!(
        checked
            .columns(&["case", "verdict"])
            .contains(&"a.c sound".to_owned())
    );
    folder.write("db.json", json!(entries).to_string());
    folder
        .run("check db.json --llc 22")
        .exits(3)
        .says("compiled by `generate`");
}

#[test]
#[ignore = "needs clang 19, clang 22 and their llcs"]
fn reference_counting_is_lowered_as_clang_does() {
    let source =
        "id make(void); void use(id); id f(id a) { id x = make(); use(x); use(a); return x; }";
    let folder = Folder::with(&[("a.m", source)]);
    let command = "clang -O2 -fobjc-arc --target=arm64-apple-macos13 -c a.m";
    write_database(&folder, ".", &[("a.m", command)]);
    assert_eq!(
        shipped(&folder, "--clang 19 --clang 22 --check shipped,preserved"),
        ["sound"; 2]
    );
}

#[test]
#[ignore = "needs clang 19, clang 22 and their llcs"]
fn each_named_clang_compiles_the_build_for_its_own_llc() {
    let source = r#"
        #define JOIN(a, b) a##b
        #define NAME(major) JOIN(by_, major)
        extern "C" int NAME(__clang_major__)(int x) { return x + 1; }"#;
    let folder = Folder::with(&[("a.c", source), ("a.o", "not what these clangs make")]);
    write_database(
        &folder,
        ".",
        &[("a.c", "/gone/aarch64-linux-gnu-g++-12 -O2 -c a.c -o a.o")],
    );
    let options = "db.json --clang 22 --clang clang-19 --check shipped --format json";
    for command in ["check", "sweep --out run"] {
        let judged = folder.run(&format!("{command} {options}")).exits(0);
        assert_eq!(
            judged.columns(&["arch", "function", "verdict"]),
            ["aarch64 by_19 sound", "aarch64 by_22 sound"]
        );
        let llcs = judged.columns(&["llc"]);
        assert!(llcs[0].starts_with("19.") && llcs[1].starts_with("22."));
    }
    folder
        .run("check db.json --clang 999")
        .exits(2)
        .says("no clang 999");
    folder.run("check db.json --clang 22 --llc 22").exits(2);
}
