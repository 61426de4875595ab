//! One function cannot use up the machine, since each proof has a budget of work.

use crate::support::{Folder, Run};

/// An interpreter with computed gotos, each of which llc 14 gives an edge to every label.
fn interpreter(labels: usize) -> String {
    let table: String = (0..labels).map(|label| format!("&&L{label},")).collect();
    let loads: String = (0..8).map(|r| format!("long r{r} = m[{r}];")).collect();
    let handler = |label: usize| {
        let [a, b, c] = [label % 8, label / 8 % 8, label / 3 % 8];
        let work = match label % 3 {
            0 => format!("r{a} += r{b} ^ {label};"),
            1 => format!("m[{label}] = r{a} - r{c};"),
            _ => format!("r{a} = outside(r{b}, {label});"),
        };
        format!("L{label}: {work} goto *table[*pc++];\n")
    };
    format!(
        "long outside(long, long);\nlong small(long x) {{ return x + 1; }}\n\
         long huge(const unsigned short *pc, long *m) {{ static void *table[] = {{{table} &&end}};\n\
         {loads} goto *table[*pc++];\n{}end: return r0 ^ r1 ^ r2 ^ r3 ^ r4 ^ r5 ^ r6 ^ r7; }}\n",
        (0..labels).map(handler).collect::<String>()
    )
}

#[test]
#[ignore = "needs clang and llc 14"]
fn a_proof_that_runs_out_is_unproved_and_the_other_functions_are_judged() {
    let folder = Folder::with(&[("a.c", &interpreter(400))]);
    let command = "ulimit -d 1200000; regdiff sweep a.c --cflags=-O2 --llc 14 --check values --out run --format json";
    let run = Run::of(folder.program("bash").args(["-c", command])).exits(3);
    let verdicts = run.columns(&["function", "verdict"]);
    assert_eq!(verdicts, ["small sound", "huge unproved"]);
    run.says("ran out of its budget of work");
}
