//! Says for each rule what is wrong and what was expected, in words that need no knowledge of regdiff.

use super::Facts;
use crate::llc::Pass;
use crate::verdict::{CheckName, Verdict};

/// Each rule, with what llc does and what it should do.
const RULES: &[(&str, &str, &str)] = &[
    (
        "return-address",
        "The return address is overwritten and not restored",
        "The function returns to its caller: the return address is saved before it is overwritten, and restored before each exit.",
    ),
    (
        "stack-pointer",
        "The stack pointer is wrong at an exit",
        "Each exit leaves the stack pointer where the calling convention puts it.",
    ),
    (
        "frame-pointer",
        "A frame pointer is overwritten while it is in use",
        "The register keeps the frame's address for as long as code relies on it.",
    ),
    (
        "callee-saved",
        "A callee-saved register is not preserved",
        "At each exit, every register that the calling convention preserves has the value that it had on entry.",
    ),
    (
        "result-overwritten",
        "The epilogue overwrites the result",
        "The caller receives the result: a register that holds it is not restored.",
    ),
    (
        "argument-overwritten",
        "The epilogue overwrites an operand of a tail call",
        "The tail call gets its target and its arguments: a register that holds one is not restored.",
    ),
    (
        "tail-call-clobbers",
        "A tail call clobbers a register that the caller preserves",
        "A call is a tail call only if the callee preserves all that the caller promises.",
    ),
    (
        "below-stack",
        "A saved value lies below the stack pointer",
        "A save stays inside the frame or the red zone until it is restored.",
    ),
    (
        "stack-object",
        "An access misses its stack object",
        "Each access to the frame lands inside the object that it is for.",
    ),
    (
        "fixed-register",
        "A register that the ABI reserves is overwritten",
        "The register has its value wherever a callee, an instruction or the caller needs it.",
    ),
    (
        "mask-exceeds-abi",
        "A register mask preserves a register that a callee may overwrite",
        "The mask of a call in a C convention preserves only the registers that the psABI makes callee-saved.",
    ),
    (
        "mask-exceeds-convention",
        "A call has the register mask of another convention",
        "The mask of a call preserves only what the psABI promises for the call's convention and type.",
    ),
    (
        "reserved-restored",
        "The epilogue restores a register that is reserved for the program",
        "A reserved register keeps what the function or its callees last put there.",
    ),
    (
        "frame-chain",
        "A reserved frame pointer holds something else at a call",
        "At each call, the frame pointer leads to this function's frame or to its caller's.",
    ),
    (
        "lost-store",
        "A store is deleted",
        "Every store of the program is still made after the pass.",
    ),
    (
        "operands",
        "An instruction gets an operand that it cannot encode",
        "Each register is in the class of its operand, tied operands are one register, an early clobber overlaps no input, and each immediate fits its field.",
    ),
    (
        "expansion",
        "The expansion of a pseudo-instruction overwrites a live register",
        "A pseudo-instruction declares every register that its expansion, or a routine that it calls, may overwrite.",
    ),
    (
        "branch-target",
        "A branch is encoded to another place than its target",
        "In the object that `-filetype=obj` writes, each branch, call and entry of a jump table leads where the assembly says.",
    ),
    (
        "constant",
        "A constant has other bytes in the object",
        "In the object that `-filetype=obj` writes, each address of a constant leads to that constant.",
    ),
    (
        "encoding",
        "An instruction is encoded as another",
        "The object that `-filetype=obj` writes has the instructions and the operands that llc chose.",
    ),
    (
        "store-order",
        "Two stores to the same bytes change places",
        "Stores that overlap keep their order.",
    ),
    (
        "overlapping-slots",
        "Two values share bytes of the frame",
        "A spill, a push or an argument stays out of the bytes that hold another live value.",
    ),
    (
        "spill-below-stack",
        "A spill lies below the stack pointer of a call",
        "A spilled value stays inside the frame, where no callee can overwrite it.",
    ),
];

/// For the other rules of each check.
fn of_check(check: Option<CheckName>) -> (&'static str, &'static str) {
    match check {
        Some(CheckName::Values | CheckName::Renames) => (
            "An instruction reads the wrong value",
            "Every call, store, branch and return sees the values that it saw before the pass.",
        ),
        Some(CheckName::Callmask) => (
            "A call's register mask preserves a register that is clobbered",
            "A call's mask preserves only what the callee and the linker really keep.",
        ),
        Some(CheckName::Unwind) => (
            "The unwind table does not describe the frame",
            "The CFI directives tell an unwinder where the CFA, the return address and each saved register are.",
        ),
        _ => (
            "A function breaks its calling convention",
            "The function keeps the registers and the stack as its calling convention promises.",
        ),
    }
}

fn sentences(facts: &Facts) -> (&'static str, &'static str) {
    let finding = &facts.finding;
    if finding.verdict() == Verdict::LlcCrash {
        let expected = "llc compiles the input, or refuses it with a diagnostic.";
        return ("llc crashes", expected);
    }
    let rule = finding.outcome.rule.as_deref();
    let known = RULES.iter().find(|(name, ..)| Some(*name) == rule);
    (known.filter(|_| finding.check != Some(CheckName::Unwind)))
        .map_or(of_check(finding.check), |&(_, wrong, right)| (wrong, right))
}

pub(super) fn fault(facts: &Facts) -> &'static str {
    sentences(facts).0
}

pub(super) fn expected(facts: &Facts) -> &'static str {
    sentences(facts).1
}

/// Such as `[powerpc64le][prologepilog] The return address is ... (builtin-setjmp)`.
pub(super) fn title(facts: &Facts) -> String {
    let arch = facts.triple.split('-').next().unwrap_or_default();
    let pass = facts.pass.iter().map(|pass| format!("[{pass}]"));
    let signature = facts.finding.signature.as_ref();
    let mut conditions = signature.map_or(Vec::new(), |it| it.details().to_vec());
    let own = facts.finding.outcome.pass.as_deref();
    conditions.pop_if(|last| own.is_some_and(|pass| Pass::same(Pass::lasting_name(pass), last)));
    let conditions = match conditions.is_empty() {
        true => String::new(),
        false => format!(" ({})", conditions.join(", ")),
    };
    let pass: String = pass.collect();
    format!("[{arch}]{pass} {}{conditions}", fault(facts))
}
