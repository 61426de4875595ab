//! The signature that names a finding's cause: `CHECK/VERDICT/RULE/ARCHITECTURE`, then the
//! conditions of the fault, then its pass.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CheckName, Outcome, Verdict};
use crate::llc::Pass;

/// What `callmask` gives as the cause when the fault is that of the callee.
pub const BROKEN_PROMISE: &str = "broken-promise";
const ABSENT: &str = "-";

/// It is stored and ordered as its text. A baseline may hold any text, so a part that is missing or
/// unknown is `None` or empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Signature {
    text: String,
    check: Option<CheckName>,
    verdict: Option<Verdict>,
    rule: String,
    arch: String,
    details: Vec<String>,
}

impl Signature {
    pub(super) fn of(check: Option<CheckName>, arch: Option<&str>, outcome: &Outcome) -> Self {
        Self::with_needs(check, arch, outcome, &outcome.needs)
    }

    /// Without what only an experiment shows.
    pub(super) fn evident(check: Option<CheckName>, arch: Option<&str>, outcome: &Outcome) -> Self {
        Self::with_needs(check, arch, outcome, &[])
    }

    fn with_needs(
        check: Option<CheckName>,
        arch: Option<&str>,
        outcome: &Outcome,
        needs: &[String],
    ) -> Self {
        let conditions = outcome.evident_conditions().iter().chain(needs);
        // The rule and the conditions of `preserved` name its cause, and its pass is not always sought.
        let pass = outcome
            .pass
            .as_deref()
            .filter(|_| check != Some(CheckName::Preserved));
        let pass = pass.map(Pass::lasting_name);
        Self::with_details(
            check,
            arch,
            outcome,
            conditions.map(String::as_str).chain(pass),
        )
    }

    /// As baselines of format 1 have it: with the check's own `cause`, and no other condition.
    pub(super) fn broad(check: Option<CheckName>, arch: Option<&str>, outcome: &Outcome) -> Self {
        Self::with_details(
            check,
            arch,
            outcome,
            outcome.cause.iter().map(String::as_str),
        )
    }

    fn with_details<'a>(
        check: Option<CheckName>,
        arch: Option<&str>,
        outcome: &Outcome,
        details: impl Iterator<Item = &'a str>,
    ) -> Self {
        // A checker's cause may have two parts, which must be the same two once they were stored.
        let details = details.flat_map(|it| it.split('/')).map(str::to_owned);
        let parts = Self {
            text: String::new(),
            check,
            verdict: Some(outcome.verdict),
            rule: outcome.rule.as_deref().unwrap_or(ABSENT).to_owned(),
            arch: arch.unwrap_or(ABSENT).to_owned(),
            details: details.collect(),
        };
        parts.spelled()
    }

    fn spelled(self) -> Self {
        let text = format!("{}/{}", word(self.check), self.text_after_check());
        Self { text, ..self }
    }

    fn text_after_check(&self) -> String {
        let start = format!("{}/{}/{}", word(self.verdict), self.rule, self.arch);
        (self.details.iter()).fold(start, |text, part| text + "/" + part)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn check(&self) -> Option<CheckName> {
        self.check
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    pub fn rule(&self) -> &str {
        &self.rule
    }

    pub fn arch(&self) -> &str {
        &self.arch
    }

    /// The conditions, then the pass if the finding has one.
    pub fn details(&self) -> &[String] {
        &self.details
    }

    /// Without the check, if it names a failure of llc that stops every check alike.
    #[must_use]
    pub fn for_any_check(&self) -> Self {
        match self.verdict {
            Some(Verdict::LlcCrash | Verdict::Timeout) => Self {
                text: self.text_after_check(),
                check: None,
                ..self.clone()
            },
            _ => self.clone(),
        }
    }

    /// The same for all signatures of one fault. A function that breaks a promise shows again in
    /// each caller, and a mask that is trusted too far also costs the caller its own promises.
    #[must_use]
    pub fn root_cause(&self) -> Self {
        let blamed = |check, rule: &str, details: &[String]| {
            let parts = Self {
                check: Some(check),
                rule: rule.to_owned(),
                details: details.to_vec(),
                ..self.clone()
            };
            parts.spelled()
        };
        match (self.check, &*self.rule, &self.details[..]) {
            (_, _, [cause, rule, rest @ ..]) if cause == BROKEN_PROMISE => {
                blamed(CheckName::Preserved, rule, rest)
            }
            (Some(CheckName::Preserved), rule @ ("replaceable-callee" | "linker-thunk"), all) => {
                blamed(CheckName::Callmask, rule, all)
            }
            _ => self.for_any_check(),
        }
    }
}

fn word(part: Option<impl ToString>) -> String {
    part.map_or(ABSENT.to_owned(), |part| part.to_string())
}

impl From<String> for Signature {
    fn from(text: String) -> Self {
        let mut parts = text.split('/');
        let mut next = || parts.next().unwrap_or_default();
        Self {
            check: next().parse().ok(),
            verdict: next().parse().ok(),
            rule: next().to_owned(),
            arch: next().to_owned(),
            details: parts.map(str::to_owned).collect(),
            text,
        }
    }
}

impl From<Signature> for String {
    fn from(signature: Signature) -> Self {
        signature.text
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Signature {}

impl Ord for Signature {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.text.cmp(&other.text)
    }
}

impl PartialOrd for Signature {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_pass_keeps_its_signature() {
        for pass in ["simple-register-coalescing", "register-coalescer,1"] {
            let outcome = Outcome::new(Verdict::Inexact, "rule", "").pass(pass);
            assert_eq!(
                Signature::of(None, Some("x86"), &outcome).as_str(),
                "-/inexact/rule/x86/register-coalescer"
            );
        }
    }

    #[test]
    fn the_signatures_of_one_fault_have_one_root() {
        for (signature, root) in [
            (
                "callmask/unsound/callee-clobbers/x86/broken-promise/callee-saved/coldcc",
                "preserved/unsound/callee-saved/x86/coldcc",
            ),
            (
                "preserved/unsound/linker-thunk/arm/ipra",
                "callmask/unsound/linker-thunk/arm/ipra",
            ),
            ("csr/llc-crash/rule/x86/greedy", "llc-crash/rule/x86/greedy"),
            (
                "values/unsound/lost-value/x86",
                "values/unsound/lost-value/x86",
            ),
        ] {
            let signature = Signature::from(signature.to_owned());
            assert_eq!(signature.root_cause().as_str(), root);
        }
    }

    #[test]
    fn a_stored_signature_comes_back_with_its_parts_and_any_text_is_kept() {
        let outcome = Outcome::new(Verdict::Unsound, "rule", "").cause("ccc/xmm");
        let made = Signature::of(Some(CheckName::Preserved), Some("x86"), &outcome);
        let read = Signature::from(String::from(made.clone()));
        assert_eq!(format!("{read:?}"), format!("{made:?}"));
        for text in ["", "no slash", "future/verdict/a/b//c/"] {
            assert_eq!(Signature::from(text.to_owned()).to_string(), text);
        }
    }
}
