//! Builds as input: compilation databases, source files, objects and archives.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{Folder, Run};

const THREAD_LOCAL: &str =
    "extern __thread long counter;\nlong bump(long by) { return counter + by; }\n";
const SORT: &str = r#"
#include "size.h"
extern int table[SIZE];
void report(const char *, int *);
static int __attribute__((noinline)) weigh(int x) { return table[x % SIZE] * x; }
void sort(int *a, int n) {
  int copy[SIZE];
  for (int i = 1; i < n; i++)
    for (int j = i; j && weigh(a[j - 1]) > weigh(a[j]); j--) { copy[j % SIZE] = a[j]; a[j] = a[j - 1]; }
  report(NAME, copy);
}
double mix(double a, double b, double c) { return a * b + c; }
"#;
const GUARD: &str = "
namespace shapes {
struct Guard { ~Guard(); };
int measure(int);
int area(int side) { Guard guard; return measure(side) * side; }
}";

/// Each unit has other flags, and each way to write a file beside the object is among them.
fn project() -> Folder {
    let folder = Folder::with(&[
        ("p/src/tls.c", THREAD_LOCAL),
        ("p/src/my sort.c", SORT),
        ("p/src/guard.cpp", GUARD),
        ("p/my headers/size.h", "#define SIZE 40\n"),
        (
            "p/build/flags.rsp",
            "\u{feff}'-I../my headers'\r\n-DNAME=\\\"n\\\" -MJ entry.json\r\n",
        ),
    ]);
    let sort = |flags: &str| {
        let command = format!("clang-22 @flags.rsp {flags} -c \"../src/my sort.c\" -o sort.o");
        json!({"directory": "build", "file": "../src/my sort.c", "command": command})
    };
    let arguments = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let database = json!([
        {"directory": folder.path("p/build"), "file": "../src/tls.c", "arguments": arguments(
            "ccache clang-22 -O2 -g -fPIC -MD -MF tls.d -gsplit-dwarf -ftime-trace -fstack-usage -c ../src/tls.c -o tls.o")},
        {"directory": "build", "file": folder.path("p/src/guard.cpp"), "arguments": arguments(
            "env A=1 clang++-22 -O3 -g -save-temps=obj --serialize-diagnostics g.dia -fsave-optimization-record -c ../src/guard.cpp")},
        sort("-O2 -g -fPIC -fstack-protector-strong -fcf-protection -ffunction-sections -Wp,-MD,sort.d"),
        sort("-Os -g -fno-pic -fno-asynchronous-unwind-tables -mcmodel=large -mllvm -enable-ipra"),
        sort("-O0 --coverage"),
        sort("--target=aarch64-linux-gnu -O1 -g -ffp-contract=fast -mbranch-protection=standard"),
        sort("--target=riscv64-linux-gnu -O2 -g -fPIC"),
        sort("--target=armv7a-linux-gnueabihf -O2 -g -mthumb"),
        sort("--target=powerpc64le-linux-gnu -O2 -g"),
        sort("--target=s390x-linux-gnu -O2 -g -march=z14"),
    ]);
    folder.write("p/compile_commands.json", format!("\u{feff}{database:#}"));
    folder
}

pub fn files_under(folder: &Folder, name: &str) -> BTreeMap<std::path::PathBuf, Option<Vec<u8>>> {
    let paths = WalkDir::new(folder.path(name))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.clone(), fs::read(path).ok()))
        .collect()
}

/// Instructions and unwind directives, without the local labels that debug information renumbers.
fn code(assembly: &str) -> Vec<String> {
    let is_code = |line: &&str| {
        let is_unwind = line.starts_with("\t.cfi_");
        is_unwind
            || line
                .strip_prefix('\t')
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    let without_labels = |line: &str| {
        let mut parts = line.split(" # ").next().unwrap().split(".Ltmp");
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |all, part| {
            all + part.trim_start_matches(char::is_numeric)
        })
    };
    assembly
        .lines()
        .filter(is_code)
        .map(without_labels)
        .collect()
}

pub fn tool(folder: &Folder, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    Run::of(folder.program(&words[0]).args(&words[1..]))
        .exits(0)
        .stdout
}

/// As for a user who has not set `$LLC`.
pub fn run(folder: &Folder, arguments: &str) -> Run {
    Run::of(folder.command(arguments).env_remove("LLC"))
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_database_is_judged_with_its_own_llc_and_its_tree_is_untouched() {
    let folder = project();
    let before = files_under(&folder, "p");
    let checked = run(
        &folder,
        "check p/compile_commands.json --check preserved --format json",
    )
    .exits(0);
    let rows = checked.columns(&["case", "arch", "function", "verdict"]);
    for row in [
        "p/src/tls.c x86 bump sound",
        "p/src/guard.cpp x86 _ZN6shapes4areaEi sound",
        "p/src/my sort.c#4 aarch64 sort sound",
    ] {
        assert!(
            rows.iter().any(|found| found == row),
            "no `{row}` in {rows:#?}"
        );
    }
    assert!(
        checked
            .columns(&["llc"])
            .iter()
            .all(|llc| llc.starts_with("22."))
    );
    assert_eq!(files_under(&folder, "p"), before);
    assert_eq!(files_under(&folder, "tmp").len(), 1);
    run(&folder, "check p").exits(2).says("nothing was judged");
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn an_imported_case_compiles_to_the_code_of_clang() {
    let folder = project();
    run(&folder, "import p/compile_commands.json -o cases")
        .exits(0)
        .says("10 written");
    let database: Vec<Value> =
        serde_json::from_str(&folder.read("p/compile_commands.json")[3..]).unwrap();
    let sorts = (2..).map(|number| format!("my sort-{number}"));
    let names = ["tls", "guard", "my sort"]
        .map(str::to_owned)
        .into_iter()
        .chain(sorts);
    for (entry, name) in database.iter().zip(names) {
        let mut words = match entry["command"].as_str() {
            Some(command) => shlex::split(command).unwrap(),
            None => serde_json::from_value(entry["arguments"].clone()).unwrap(),
        };
        words.retain(|word| !["ccache", "env", "A=1", "-save-temps=obj"].contains(&word.as_str()));
        let mut clang = folder.program(&words[0]);
        clang
            .current_dir(folder.path("p/build"))
            .args(&words[1..])
            .args(["-S", "-o", "own.s"]);
        Run::of(&mut clang).exits(0);
        let theirs = code(&folder.read("p/build/own.s"));

        let case = folder.read(&format!("cases/{name}.ll"));
        assert!(!case.contains("!DILocation"));
        let run_line = case.lines().next().unwrap().replace("; RUN: llc", "llc-22");
        let ours = tool(
            &folder,
            &run_line.replace("%s", &format!("'cases/{name}.ll'")),
        );
        assert!(theirs.len() > 5);
        assert_eq!(code(&ours), theirs, "{name}");
    }
    run(&folder, "check cases --check preserved --deny unsupported").exits(0);
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_bad_unit_says_why_and_the_others_are_judged() {
    let folder = Folder::with(&[
        ("good.c", THREAD_LOCAL),
        ("bad.c", "\nint f( {"),
        ("start.S", ""),
        ("all.h", ""),
    ]);
    let entry =
        |file, command| json!({"directory": ".", "file": file, "command": command}).to_string();
    let entries = [
        entry("bad.c", "clang-22 -c bad.c"),
        entry("gone.c", "clang-22 -c gone.c"),
        entry("good.c", "/nowhere/clang -c good.c"),
        json!({"directory": ".", "file": "good.c"}).to_string(),
        entry("good.c", "clang-22 @gone.rsp -c good.c"),
        entry("good.c", "clang-22 -c good.c ; touch ran"),
        entry("good.c", "touch ran"),
        entry("good.c", "gcc -c good.c"),
        entry("start.S", "clang-22 -c start.S"),
        entry("all.h", "clang-22 -x c-header all.h -o all.pch"),
        entry("good.c", "clang-22 -c good.c"),
    ];
    folder.write("db.json", format!("[{}]", entries.join(",\n")));
    run(&folder, "check db.json --check preserved")
        .exits(2)
        .says("bad.c: does not compile: bad.c:2:")
        .says("gone.c: cannot read the source file")
        .says("good.c: cannot find its compiler, `/nowhere/clang`")
        .says("db.json:4: broken entry")
        .says("response file gone.rsp")
        .says("compiled by gcc")
        .says("assembly")
        .says("in 1 function of 1 case")
        .says("3 cases not fully judged");
    assert!(!folder.path("ran").exists() && !folder.path("all.pch").exists());
}

#[test]
fn a_broken_build_file_is_refused_with_its_cause() {
    for (name, text, message) in [
        (
            "db.json",
            "[\n{\"file\": ",
            "db.json: not a compilation database: EOF while parsing a value at line 2",
        ),
        ("db.json", "[]", "db.json: the database lists no commands"),
        (
            "db.json",
            "[\n{\"file\": \"a.c\"}]",
            "db.json:2: broken entry: missing field `directory`",
        ),
        (
            "a.a",
            "!<arch>\na.o/   ",
            "a.a: the archive is truncated or damaged",
        ),
        ("a.o", "text", "a.o: not an object file"),
    ] {
        Folder::with(&[(name, text)])
            .run(&format!("check {name}"))
            .exits(2)
            .says(message);
    }
}

#[test]
#[ignore = "needs clang 22, lld 22, llc 14 and llc 22"]
fn bitcode_is_found_in_objects_and_archives() {
    let folder = Folder::with(&[("a.c", THREAD_LOCAL)]);
    for line in [
        "clang-22 -O2 -fPIC -c a.c -o plain.o",
        "clang-22 -O2 -fPIC -c a.c -o lto.o -flto=thin",
        "clang-22 -O2 -fPIC -c a.c -o fat.o -flto -ffat-lto-objects",
        "clang-22 -O1 -fPIC -c a.c -o embedded.o -fembed-bitcode",
        "clang-22 -O2 -fPIC -c a.c -o temps.o -save-temps",
        "llvm-ar-22 rc all.a embedded.o plain.o fat.o lto.o",
        "llvm-ar-22 rc --thin thin.a embedded.o",
        "ld.lld-22 -shared lto.o -o a.so --save-temps",
    ] {
        tool(&folder, line);
    }
    let check = |name: &str| {
        run(
            &folder,
            &format!("check {name} --check preserved --format json"),
        )
    };
    assert_eq!(
        check("all.a thin.a").exits(3).columns(&["case", "verdict"]),
        [
            "all.a(embedded.o) sound",
            "all.a(plain.o) skipped",
            "all.a(fat.o) sound",
            "all.a(fat.o) unsupported",
            "all.a(lto.o) sound",
            "all.a(lto.o) unsupported",
            "thin.a(embedded.o) sound"
        ]
    );
    check("plain.o").exits(2).says("-fembed-bitcode");
    check("lto.o").exits(3).says("-Wl,--save-temps");
    check("a.bc").exits(0).says("not optimized yet");
    for ready in ["embedded.o", "lto.o.5.precodegen.bc"] {
        let checked = check(ready).exits(0).says("-relocation-model=pic");
        assert!(!checked.stdout.contains("code generator will get"));
    }
    folder.write("cfi.c", "void call(void (*f)(void)) { f(); }");
    tool(
        &folder,
        "clang-22 -O2 -c cfi.c -flto -fsanitize=cfi-icall -fno-sanitize-ignorelist",
    );
    assert_eq!(check("cfi.o").columns(&["verdict"]), ["unsupported"]);
    check("lto.o --llc 14").exits(2).says("use llc 22");
    assert_eq!(
        check("lto.o --llc 14 --llc 22").columns(&["verdict"]),
        ["skipped", "sound", "unsupported"]
    );

    let archive = fs::read(folder.path("all.a")).unwrap();
    let last = archive.len() - fs::read(folder.path("lto.o")).unwrap().len();
    for length in [archive.len() - 100, last - 30, last - 60] {
        folder.write("cut.a", &archive[..length]);
        check("cut.a").exits(2).says("truncated").says("\"sound\"");
    }
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_finding_in_a_source_file_is_swept_explained_and_reduced() {
    let source = "int outside(int);
        static __attribute__((noinline)) int relay(int v) { return outside(v) ^ 85; }
        int main(int count, char **) { return relay(count) + 9; }";
    let folder = Folder::with(&[("a.cpp", source)]);
    let input = "a.cpp --llc 22 --cflags '--target=aarch64-linux-gnu -O2 -g -fomit-frame-pointer \
        -fno-optimize-sibling-calls -mllvm -enable-ipra'";
    let checked = run(&folder, &format!("check {input}"))
        .exits(1)
        .says("in relay(int)");
    let repeat = checked
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix("repeat: "));
    Run::of(folder.program("sh").args(["-c", repeat.unwrap()]))
        .exits(1)
        .says("in relay(int)");
    run(&folder, &format!("sweep --out run {input}"))
        .exits(1)
        .says("return-address");
    run(
        &folder,
        &format!("explain {input} --function relay --register lr"),
    )
    .says("lr in relay(int)");
    run(&folder, &format!("reduce {input} -o small.ll")).exits(0);
    assert!(folder.read("small.ll").lines().count() < 30);
    run(&folder, "check small.ll --llc 22")
        .exits(0)
        .says("expected");
}

#[test]
fn the_pic_level_counts_unless_a_flag_or_a_run_line_says_otherwise() {
    let ir = "define void @f() { ret void }\n!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"PIC Level\", i32 2}\n";
    let folder = Folder::with(&[("a.ll", ir), ("b.ll", &format!("; RUN: llc -O1 %s\n{ir}"))]);
    let flags = |arguments| {
        let run = folder.run(&format!(
            "check --check preserved --format json {arguments}"
        ));
        run.exits(0).columns(&["configuration"])
    };
    assert_eq!(flags("a.ll b.ll"), ["-relocation-model=pic", "-O1"]);
    assert_eq!(
        flags("a.ll -- -relocation-model=static"),
        ["-relocation-model=static"]
    );
}

#[test]
#[ignore = "needs opt 22"]
fn a_run_line_is_judged_on_what_llc_really_reads() {
    let test = "\
; RUN: split-file %s %t
; RUN: opt -passes=rpo-function-attrs %t/relay.ll | llc -mtriple=aarch64 -enable-ipra
; RUN: llc -mtriple=aarch64 -enable-ipra < %t/relay.ll
; RUN: not --crash llc -mtriple=aarch64 -code-model=kernel %t/relay.ll
;--- other.ll
this is no IR
;--- relay.ll
declare i32 @outside()
define internal i32 @relay() noinline nounwind {
  %r = call i32 @outside()
  ret i32 %r
}
define i32 @entry() norecurse nounwind {
  %r = call i32 @relay()
  ret i32 %r
}";
    let checked =
        Folder::with(&[("a.ll", test)]).run("check a.ll --llc 22 --check preserved --format json");
    assert_eq!(
        checked.exits(1).columns(&["function", "verdict"]),
        [
            "relay unsound",
            "entry sound",
            "relay sound",
            "entry sound",
            "- unsupported"
        ]
    );
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn every_source_of_a_command_that_also_links_is_judged() {
    let entry = |file| json!({"directory": ".", "file": file, "command": "clang-22 -include h.c a.c b.c -o app"});
    let folder = Folder::with(&[
        ("a.c", "int a(void) { return 1; }\n"),
        ("b.c", "int b(void) { return 2; }\n"),
        ("h.c", ""),
    ]);
    for entries in [json!([entry("a.c")]), json!([entry("a.c"), entry("b.c")])] {
        folder.write("db.json", entries.to_string());
        let checked = run(&folder, "check db.json --check shipped --format json").exits(0);
        assert_eq!(checked.columns(&["case", "function"]), ["a.c a", "b.c b"]);
    }
}
