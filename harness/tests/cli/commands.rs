//! Valid builds whose commands or code are out of the ordinary.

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
        (
            "--target=arm-linux-gnueabihf -funwind-tables",
            "f unsupported",
        ),
    ] {
        let options = "--llc 22 --check unwind --format json";
        let checked = folder.run(&format!("check a.c --cflags '-O2 -g {flags}' {options}"));
        assert_eq!(checked.columns(&["function", "verdict"])[1], verdict);
    }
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
