//! The proof of `values` on small pairs of versions. Each pair that is proved has a damaged twin.

mod facts;
mod flow;
mod frames;
mod kinds;
mod lanes;
mod memory;
mod operands;
mod vsetvli;

use regdiff_reimpl::target::{Options, Target};
use regdiff_reimpl::text::parse_module;
use regdiff_reimpl::verify::{Comparison, Kept, Reading};

const X86: &str = "x86_64-linux-gnu";
const AARCH64: &str = "aarch64-linux-gnu";
const RISCV: &str = "riscv64-linux-gnu";

/// A function's text. Instructions are separated by `;`, and what precedes a `|` is its header.
/// What precedes a `||` is a line of IR.
fn mir(function: &str) -> String {
    if let Some((ir, function)) = function.split_once("||") {
        return format!(
            "--- |\n  {ir}\n  define void @f() {{ ret void }}\n...\n{}",
            mir(function)
        );
    }
    let (header, body) = function.split_once('|').unwrap_or(("", function));
    let line = |text: &str| match text.trim() {
        label if label.starts_with("bb.") => format!("  {label}\n"),
        instr => format!("    {instr}\n"),
    };
    let entry = if body.trim().starts_with("bb.") {
        ""
    } else {
        "  bb.0:\n"
    };
    let lines: String = body.split(';').map(line).collect();
    format!("---\nname: f\n{header}\nbody: |\n{entry}{lines}...\n")
}

fn compare_as(triple: &str, before: &str, after: &str, reading: Reading) -> Kept {
    let target = Target::new(22, triple, Options::default()).unwrap();
    let [before, after] = [before, after].map(|text| {
        parse_module(&mir(text), &target).unwrap_or_else(|error| panic!("{error} in {text}"))
    });
    Comparison::new(&before, &after, &target).values([0, 0], reading)
}

fn compare(triple: &str, before: &str, after: &str) -> Kept {
    compare_as(triple, before, after, Reading::Hardware)
}

fn damaged(after: &str, (from, to): (&str, &str)) -> String {
    assert!(after.contains(from), "`{from}` is not in `{after}`");
    after.replacen(from, to, 1)
}

/// `after` is proved, and loses a value once the damage is done. Returns the message.
#[track_caller]
fn proved_until(triple: &str, before: &str, after: &str, damage: (&str, &str)) -> String {
    assert_eq!(compare(triple, before, after), Kept::All, "{after}");
    match compare(triple, before, &damaged(after, damage)) {
        Kept::Lost(loss) => loss.message,
        other => panic!("{other:?} for {damage:?} in {after}"),
    }
}
