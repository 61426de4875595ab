//! The check `shipped`, on correct and on damaged objects, and link-time optimization.

use std::fs;

use object::{Object, ObjectSection, ObjectSymbol};
use regdiff_reimpl::objects;
use serde_json::json;

use crate::builds::{files_under, run, tool};
use crate::support::Folder;

/// Each function has one thing that the others lack.
const PROGRAM: &str = r#"
extern "C" {
int one(int), other(int), say(const char *);
struct Guard { ~Guard(); };
static int count;
int plain(int x) noexcept { return x * 77 + count++; }
int calls(int x) { return one(x) + 1; }
int greets() { return say("good morning") + 1; }
int parts() { return say("good night") + 1; }
double scales(double x) noexcept { return x * 1.2345678; }
int jumps(int x) {
  switch (x) {
  case 0: return one(3) + 1; case 1: return other(9) * 3; case 2: return one(x) - other(x);
  case 3: return other(1) ^ 5; case 4: return one(8) << 2; case 5: return other(4) | 64;
  }
  return 0;
}
int catches(int x) { Guard guard; try { return one(x); } catch (int y) { return y; } }
__attribute__((weak)) int yields(int x) { return other(x) + 2; }
}
template <int N> __attribute__((noinline)) int shared(int x) { return one(x) + N; }
int uses(int x) { return shared<4>(x) + 1; }
"#;

const TARGETS: [&str; 21] = [
    "x86_64-linux-gnu -fPIC",
    "x86_64-linux-gnu -fno-pic -ffunction-sections -fbasic-block-sections=all",
    "x86_64-linux-gnu -fno-exceptions -fno-asynchronous-unwind-tables -gz -Dtry= '-Dcatch(x)=for(x=0;;)'",
    "i686-linux-gnu -fPIC",
    "aarch64-linux-gnu -fpatchable-function-entry=3,2",
    "armv7a-linux-gnueabihf",
    "armv7a-linux-gnueabihf -mthumb -ffunction-sections",
    "powerpc64le-linux-gnu",
    "powerpc64-linux-gnu",
    "powerpc-linux-gnu",
    "riscv64-linux-gnu",
    "s390x-linux-gnu",
    "loongarch64-linux-gnu -mrelax",
    "x86_64-pc-windows-msvc -gcodeview",
    "x86_64-w64-windows-gnu",
    "i686-pc-windows-msvc -gcodeview",
    "i686-w64-windows-gnu",
    "aarch64-pc-windows-msvc -gcodeview",
    "x86_64-apple-macos12",
    "arm64-apple-macos12",
    "i386-apple-macos10.13",
];

/// `p/a.cpp` with its object and its database.
fn built(flags: &str) -> Folder {
    let folder = Folder::with(&[("p/a.cpp", PROGRAM)]);
    let command = format!("clang++-22 -O2 -g --target={flags} -c p/a.cpp -o p/a.o");
    let database = json!([{"directory": "..", "file": "p/a.cpp", "command": command}]);
    folder.write("p/db.json", database.to_string());
    tool(&folder, &command);
    folder
}

/// The function and the rule of each record that is no pass.
fn gaps(folder: &Folder, arguments: &str) -> Vec<String> {
    let checked = run(
        folder,
        &format!("check --check shipped --format json {arguments}"),
    );
    let rows = checked.columns(&["function", "rule"]);
    let gaps: Vec<_> = rows
        .iter()
        .filter(|it| !it.ends_with(" -"))
        .cloned()
        .collect();
    assert!(!rows.is_empty(), "{}", checked.stderr);
    checked.exits(if gaps.is_empty() { 0 } else { 3 });
    gaps
}

fn read(folder: &Folder) -> Vec<u8> {
    fs::read(folder.path("p/a.o")).unwrap()
}

fn differs(correct: &objects::Object, bytes: &[u8]) -> bool {
    objects::Object::read(bytes).map_or(true, |it| objects::compare(correct, &it).differences() > 0)
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn every_format_passes_and_any_changed_byte_of_code_or_table_is_seen() {
    for target in TARGETS {
        let folder = built(target);
        let checked = run(&folder, "check p/db.json --check shipped --format json").exits(0);
        let rows = checked.columns(&["function", "verdict"]);
        for name in ["plain", "jumps", "catches", "yields"] {
            assert!(
                rows.contains(&format!("{name} sound")),
                "{target}: {rows:?}"
            );
        }
        let bytes = read(&folder);
        let correct = objects::Object::read(&bytes).unwrap();
        for section in object::File::parse(&*bytes).unwrap().sections() {
            let name = section.name().unwrap();
            let watched = [
                "text",
                "rodata",
                "rdata",
                "cstring",
                "literal",
                "except_tab",
                "exidx",
                "extab",
                "pdata",
                ".xdata",
                "compact_unwind",
            ];
            let is_loaded = watched.iter().any(|it| name.contains(it)) && !name.starts_with(".rel");
            let (start, length) = section
                .file_range()
                .filter(|_| is_loaded)
                .unwrap_or_default();
            for offset in start..start + length {
                let mut damaged = bytes.clone();
                damaged[offset as usize] ^= 4;
                assert!(
                    differs(&correct, &damaged),
                    "{target}: {name}+{}",
                    offset - start
                );
            }
        }
    }
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn a_difference_is_put_down_to_its_function() {
    let folder = built("x86_64-linux-gnu -fPIC");
    let bytes = read(&folder);
    let file = object::File::parse(&*bytes).unwrap();
    let start = |name| file.section_by_name(name).unwrap().file_range().unwrap().0 as usize;
    let find = |part: &[u8]| memchr::memmem::find(&bytes, part).unwrap();
    let plain = file.symbol_by_name("plain").unwrap().address() as usize;
    // The second FDE starts after the CIE and the first, and its rules after 17 bytes.
    let next = |at: usize| at + 4 + usize::from(bytes[at]);
    for (offset, expected) in [
        (start(".text") + plain + 2, "plain code"),
        (start(".rela.text") + 2 * 24 + 8, "calls relocation"),
        (start(".rela.text") + 2 * 24 + 16, "calls relocation"),
        (find(b"good night"), "parts constant"),
        (find(&1.2345678_f64.to_le_bytes()), "scales constant"),
        (start(".rela.rodata") + 16, "jumps constant"),
        (next(next(start(".eh_frame"))) + 19, "calls unwind-table"),
        (start(".gcc_except_table") + 6, "catches unwind-table"),
        (0, "- object"),
    ] {
        let mut damaged = bytes.clone();
        damaged[offset] ^= 1;
        folder.write("p/a.o", damaged);
        assert_eq!(gaps(&folder, "p/db.json"), [expected]);
    }
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn no_damage_to_an_object_makes_the_reader_panic() {
    for target in [TARGETS[0], TARGETS[6], TARGETS[13], TARGETS[18]] {
        let bytes = read(&built(&format!("{target} -g0")));
        let correct = objects::Object::read(&bytes).unwrap();
        let is_seen = |&offset: &usize| {
            let mut damaged = bytes.clone();
            damaged[offset] ^= 0x81;
            differs(&correct, &damaged)
        };
        assert!((0..bytes.len()).filter(is_seen).count() > bytes.len() / 4);
    }
}

#[test]
#[ignore = "needs clang 22 and llc 22"]
fn the_object_is_the_one_on_disk_or_else_the_compilers() {
    let folder = built("x86_64-linux-gnu -ffunction-sections");
    folder.write("p/a.cpp", PROGRAM.replace("parts", "leaves"));
    assert_eq!(
        gaps(&folder, "p/db.json"),
        ["leaves missing", "parts missing"]
    );
    run(&folder, "check p/db.json --check shipped --llc 22")
        .exits(3)
        .says("build again");
    assert!(gaps(&folder, "p/db.json --cflags -O1").is_empty());

    fs::remove_file(folder.path("p/a.o")).unwrap();
    let before = files_under(&folder, "p");
    assert!(gaps(&folder, "p/db.json").is_empty());
    assert_eq!(files_under(&folder, "p"), before);
    run(&folder, "check p/db.json --check shipped -- -O0")
        .exits(3)
        .says("other flags than the compiler had");

    tool(
        &folder,
        "clang++-22 -O2 -c -fembed-bitcode p/a.cpp -o old.o",
    );
    assert!(gaps(&folder, "old.o").is_empty());
    folder.write("other", "#!/bin/sh\nexec llc-22 \"$@\"");
    tool(&folder, "chmod +x other");
    let foreign = run(
        &folder,
        "check old.o --check shipped,preserved --llc ./other",
    )
    .exits(0);
    assert!(
        foreign
            .stdout
            .lines()
            .last()
            .unwrap()
            .contains("judged the code of llc 22")
    );
}

#[test]
fn a_crash_in_the_printer_is_seen() {
    let ir = "; RUN: llc -mtriple=aarch64-linux-gnu -O2 -enable-ipra < %s
        define internal i32 @orphan(i32 %x) nounwind { ret i32 %x }
        define i32 @used(i32 %x) nounwind { ret i32 %x }";
    let folder = Folder::with(&[("a.ll", ir), ("b.ll", &ir.replace("internal", ""))]);
    let rows = |name| {
        folder
            .run(&format!("check {name} --check build --format json"))
            .columns(&["check", "verdict"])
    };
    assert!(rows("a.ll").contains(&"shipped llc-crash".to_owned()));
    assert!(
        rows("b.ll")
            .iter()
            .all(|row| row.ends_with(" sound") && !row.starts_with("shipped"))
    );
}

#[test]
#[ignore = "needs clang 22, lld 22 and llc 22"]
fn the_code_of_an_lto_link_is_compiled_as_lld_did() {
    let thunk = r#"volatile long sink;
        __attribute__((noinline)) static void distant(void) { sink = 1; }
        long _start(long seed) {
          register long v asm("x16");
          asm volatile("mov %0, %1" : "=r"(v) : "r"(seed));
          long keep = v;
          distant();
          register long u asm("x16") = keep;
          long w;
          asm volatile("mov %0, %1" : "=r"(w) : "r"(u));
          return w;
        }"#;
    let two_modules =
        "struct A { virtual int f(); }; int A::f() { return 1; } int call(A *a) { return a->f(); }";
    let folder = Folder::with(&[
        ("thunk.c", thunk),
        ("a.cpp", PROGRAM),
        ("two.cpp", two_modules),
    ]);
    for line in [
        "clang-22 --target=aarch64-linux-gnu -O2 -flto -fuse-ld=lld -nostdlib -Wl,--save-temps,-mllvm,-enable-ipra thunk.c -o thunk",
        "clang++-22 -O3 -flto=thin -fPIC -c a.cpp",
        "clang++-22 -O3 -flto=thin -fuse-ld=lld -shared -nostdlib -Wl,--save-temps a.o -o a.so",
        "clang++-22 -O2 -flto=thin -fwhole-program-vtables -fvisibility=hidden -c two.cpp",
    ] {
        tool(&folder, line);
    }
    assert!(gaps(&folder, "thunk.0.5.precodegen.bc a.o.5.precodegen.bc").is_empty());
    run(&folder, "check thunk.0.5.precodegen.bc")
        .exits(1)
        .says("unsound callmask");
    for unit in ["a.o", "two.o", "a.o.3.import.bc", "a.cpp --cflags -flto"] {
        assert_eq!(gaps(&folder, unit), ["- lto"]);
    }
    run(&folder, "check two.o")
        .exits(3)
        .says("-Wl,--save-temps")
        .says("precodegen.bc");
    fs::copy(folder.path("thunk.lto.o"), folder.path("a.so.lto.a.o")).unwrap();
    assert!(gaps(&folder, "a.o.5.precodegen.bc").contains(&"plain missing".to_owned()));
}
