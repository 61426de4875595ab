//! Valid builds whose commands or code are out of the ordinary.

use crate::support::Folder;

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
