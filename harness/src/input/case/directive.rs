//! Reads directives: the `regdiff-` comments, in which a case says what it needs and expects. See
//! docs/cases.md.

use std::fmt;

use regdiff_reimpl::dialect::Dialect;

use super::{LineError, Versions, comments};
use crate::llc::Pass;
use crate::verdict::{CheckName, Record, Verdict};

/// The newest version of this syntax that we read. A case without `regdiff-format` has version 1.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default)]
pub struct Directives {
    pub requires: Vec<Versions>,
    /// The only checks that the case is about. Empty means all.
    pub checks: Vec<CheckName>,
    pub expectations: Vec<Expectation>,
    pub exercises: Vec<Exercise>,
    /// Switched on in the model, as by `--quirk`.
    pub quirks: Vec<String>,
    /// The major version of the llc to take when the user names none.
    pub default_llc: Option<u32>,
}

/// `CHECK[|CHECK] VERDICT [RULE [REGISTER...]][, llc VERSIONS][, function NAME][, pass NAME]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    pub line: usize,
    /// Any one of these may report it.
    pub checks: Vec<CheckName>,
    pub verdict: Verdict,
    /// `None`, written `*`, is any rule.
    pub rule: Option<String>,
    pub registers: Vec<String>,
    pub versions: Versions,
    pub function: Option<String>,
    /// The pass at fault, by any of its names.
    pub pass: Option<String>,
}

/// `NAME[=COUNT][, llc VERSIONS]`, where the name is that of a counter or of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exercise {
    pub line: usize,
    pub name: String,
    /// `None` is at least one.
    pub count: Option<u64>,
    pub versions: Versions,
}

impl Directives {
    pub(super) fn read(text: &str) -> Result<Self, LineError> {
        let mut directives = Self::default();
        for (line, comment) in comments(text) {
            let comment = comment.trim_start_matches([';', '#']).trim();
            let prefix = comment.split_at_checked("regdiff-".len());
            if let Some((_, rest)) =
                prefix.filter(|(prefix, _)| prefix.eq_ignore_ascii_case("regdiff-"))
            {
                directives.add(line, rest).map_err(|cause| (line, cause))?;
            }
        }
        Ok(directives)
    }

    fn add(&mut self, line: usize, text: &str) -> Result<(), String> {
        let (name, body) = text
            .split_once(':')
            .ok_or("a directive needs a colon after its name")?;
        match name {
            "requires" => match body.trim().strip_prefix("llc ") {
                Some(versions) => self.requires.push(versions.parse()?),
                None => {
                    return Err(
                        "write the requirement as `llc VERSIONS`, such as `llc 14..`".to_owned(),
                    );
                }
            },
            "default-llc" => {
                let major = body.trim().parse();
                self.default_llc = Some(major.map_err(|_| "expected a major version, such as 22")?);
            }
            "checks" => {
                for check in body.split(',') {
                    self.checks.push(check.trim().parse()?);
                }
            }
            "quirk" => {
                let known = Dialect::of(u32::MAX).with_quirk(body.trim());
                known.map_err(|error| error.to_string())?;
                self.quirks.push(body.trim().to_owned());
            }
            "expect" => self.expectations.push(Expectation::read(line, body)?),
            "exercises" => {
                let (names, only) = split_qualifiers(body)?;
                for (given, what) in [(only.function, "function"), (only.pass, "pass")] {
                    if given.is_some() {
                        return Err(format!(
                            "`regdiff-exercises` counts over the whole file, not one {what}"
                        ));
                    }
                }
                for word in names.split_whitespace() {
                    let (name, count) = word
                        .split_once('=')
                        .map_or((word, None), |(name, n)| (name, Some(n)));
                    let count = count
                        .map(str::parse)
                        .transpose()
                        .map_err(|_| format!("bad count in `{word}`"))?;
                    self.exercises.push(Exercise {
                        line,
                        name: name.to_owned(),
                        count,
                        versions: only.versions.clone(),
                    });
                }
            }
            "format"
                if body
                    .trim()
                    .parse()
                    .is_ok_and(|format| (1..=FORMAT).contains(&format)) => {}
            "format" => {
                return Err(format!(
                    "the case has format {}, and this regdiff reads up to {FORMAT}",
                    body.trim()
                ));
            }
            _ => {
                return Err(format!(
                    "unknown directive `regdiff-{name}`; expected requires, default-llc, checks, expect, exercises, quirk or format"
                ));
            }
        }
        Ok(())
    }
}

impl Expectation {
    fn read(line: usize, body: &str) -> Result<Self, String> {
        let (head, only) = split_qualifiers(body)?;
        let mut words = head.split_whitespace();
        let (Some(checks), Some(verdict)) = (words.next(), words.next()) else {
            return Err("write an expectation as `CHECK VERDICT [RULE [REGISTER...]]`".to_owned());
        };
        Ok(Self {
            line,
            checks: CheckName::expand(
                &checks
                    .split('|')
                    .map(str::parse)
                    .collect::<Result<Vec<_>, _>>()?,
            ),
            verdict: verdict.parse()?,
            rule: words.next().filter(|&rule| rule != "*").map(str::to_owned),
            registers: words
                .map(|name| name.trim_start_matches(['$', '%']).to_owned())
                .collect(),
            versions: only.versions,
            function: only.function.map(str::to_owned),
            pass: only.pass.map(str::to_owned),
        })
    }

    pub fn matches(&self, record: &Record) -> bool {
        let outcome = &record.outcome;
        let blamed = outcome.pass.as_deref().map(Pass::lasting_name);
        let is_blamed = |pass| blamed.is_some_and(|it| Pass::same(it, pass));
        self.versions.contains(record.origin.llc.major())
            && record
                .check
                .is_some_and(|check| self.checks.contains(&check))
            // In format 1, `unsupported` has always covered a proof that failed.
            && (self.verdict == outcome.verdict
                || (self.verdict, outcome.verdict) == (Verdict::Unsupported, Verdict::Unproved))
            && (self.rule.is_none() || self.rule == outcome.rule)
            && (self.function.is_none() || self.function == outcome.function)
            && self.pass.as_deref().is_none_or(is_blamed)
            && self
                .registers
                .iter()
                .all(|register| outcome.registers.contains(register))
    }
}

/// As it is written after `regdiff-expect:`.
impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let checks: Vec<_> = self.checks.iter().map(CheckName::to_string).collect();
        write!(f, "{} {}", checks.join("|"), self.verdict)?;
        if self.rule.is_some() || !self.registers.is_empty() {
            write!(f, " {}", self.rule.as_deref().unwrap_or("*"))?;
        }
        self.registers
            .iter()
            .try_for_each(|register| write!(f, " {register}"))?;
        if self.versions != Versions::default() {
            write!(f, ", llc {}", self.versions)?;
        }
        if let Some(function) = &self.function {
            write!(f, ", function {function}")?;
        }
        (self.pass.iter()).try_for_each(|pass| write!(f, ", pass {pass}"))
    }
}

/// What narrows a directive.
#[derive(Default)]
struct Qualifiers<'t> {
    versions: Versions,
    function: Option<&'t str>,
    pass: Option<&'t str>,
}

/// Splits `HEAD, llc VERSIONS, function NAME, pass NAME`.
fn split_qualifiers(body: &str) -> Result<(&str, Qualifiers<'_>), String> {
    let mut parts = body.split(',').map(str::trim);
    let head = parts
        .next()
        .filter(|head| !head.is_empty())
        .ok_or("the directive is empty")?;
    let mut only = Qualifiers::default();
    for part in parts {
        match part.split_once(' ') {
            Some(("llc", rest)) => only.versions = rest.parse()?,
            Some(("function", name)) => only.function = Some(name.trim()),
            Some(("pass", name)) => only.pass = Some(name.trim()),
            _ => {
                return Err(format!(
                    "expected `llc VERSIONS`, `function NAME` or `pass NAME` after the comma, not `{part}`"
                ));
            }
        }
    }
    Ok((head, only))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expectation_prints_as_it_was_written() {
        let written = "preserved|callmask unsound * lr, llc 7 14..19, function relay, pass greedy";
        let directives = Directives::read(&format!("; regdiff-expect: {written}")).unwrap();
        let expectation = &directives.expectations[0];
        assert_eq!(expectation.to_string(), written);
        assert!(expectation.versions.contains(19) && !expectation.versions.contains(13));
    }

    #[test]
    fn misspellings_are_refused_with_their_line() {
        for directive in [
            "regdiff-expects: csr diverge",
            "regdiff-expect csr diverge",
            "regdiff-expect: csr divrge",
            "regdiff-expect: csr diverge, llvm 14",
            "regdiff-requires: llc 19..14",
            "regdiff-checks: rename",
            "regdiff-exercises: renames=many",
            "regdiff-exercises: renames, pass greedy",
            "regdiff-format: 2",
        ] {
            assert_eq!(
                Directives::read(&format!("\n# {directive}")).unwrap_err().0,
                2,
                "{directive}"
            );
        }
    }
}
