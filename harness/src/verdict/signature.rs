//! Builds the signature that names a finding's cause: `CHECK/VERDICT/RULE/ARCHITECTURE`, then the
//! conditions of the fault, then its pass.

use super::{CheckName, Outcome};
use crate::llc::Pass;

/// What `callmask` gives as the cause when the fault is that of the callee.
pub const BROKEN_PROMISE: &str = "broken-promise";

pub(super) fn of(check: Option<CheckName>, arch: Option<&str>, outcome: &Outcome) -> String {
    with_needs(check, arch, outcome, &outcome.needs)
}

/// Without what only an experiment shows.
pub(super) fn evident(check: Option<CheckName>, arch: Option<&str>, outcome: &Outcome) -> String {
    with_needs(check, arch, outcome, &[])
}

fn with_needs(
    check: Option<CheckName>,
    arch: Option<&str>,
    outcome: &Outcome,
    needs: &[String],
) -> String {
    let conditions = outcome.evident_conditions().iter().chain(needs);
    let pass = outcome.pass.as_deref().map(Pass::lasting_name);
    joined(
        check,
        arch,
        outcome,
        conditions.map(String::as_str).chain(pass),
    )
}

/// As baselines of format 1 have it: with the check's own `cause`, and no other condition.
pub(super) fn broad(check: Option<CheckName>, arch: Option<&str>, outcome: &Outcome) -> String {
    joined(
        check,
        arch,
        outcome,
        outcome.cause.iter().map(String::as_str),
    )
}

fn joined<'a>(
    check: Option<CheckName>,
    arch: Option<&str>,
    outcome: &Outcome,
    rest: impl Iterator<Item = &'a str>,
) -> String {
    let check = check.map_or("-".to_owned(), |check| check.to_string());
    let (rule, arch) = (outcome.rule.as_deref().unwrap_or("-"), arch.unwrap_or("-"));
    let start = format!("{check}/{}/{rule}/{arch}", outcome.verdict);
    rest.fold(start, |text, part| text + "/" + part)
}

/// The same for all signatures of one fault. A crash stops every check alike, a function that
/// breaks a promise shows again in each caller, and a mask that is trusted too far also costs the
/// caller its own promises.
pub fn root_cause(signature: &str) -> String {
    let parts: Vec<_> = signature.split('/').collect();
    match parts[..] {
        [_, "llc-crash" | "timeout", ..] => parts[1..].join("/"),
        [_, verdict, _, arch, BROKEN_PROMISE, rule, ref rest @ ..] => {
            [&["preserved", verdict, rule, arch], rest]
                .concat()
                .join("/")
        }
        ["preserved", _, "replaceable-callee" | "linker-thunk", ..] => {
            format!("callmask/{}", parts[1..].join("/"))
        }
        _ => signature.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Verdict;

    #[test]
    fn a_renamed_pass_keeps_its_signature() {
        for pass in ["simple-register-coalescing", "register-coalescer,1"] {
            let outcome = Outcome::new(Verdict::Inexact, "rule", "").pass(pass);
            assert_eq!(
                of(None, Some("x86"), &outcome),
                "-/inexact/rule/x86/register-coalescer"
            );
        }
    }

    #[test]
    fn a_broken_promise_goes_back_to_the_callee() {
        assert_eq!(
            root_cause("callmask/unsound/callee-clobbers/x86/broken-promise/callee-saved/coldcc"),
            "preserved/unsound/callee-saved/x86/coldcc"
        );
    }
}
