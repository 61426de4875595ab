//! Evaluates lit's Boolean expressions over features, as in `REQUIRES:` and `%if`.

use regex_lite::Regex;

use crate::llc::Llc;

const MAX_DEPTH: usize = 64;
/// What LLVM's own lit configuration declares on every Linux machine.
const ALWAYS: [&str; 6] = [
    "shell",
    "system-linux",
    "object-emission",
    "native",
    "can-execute",
    "llvm-64-bits",
];

/// The features that lit would declare for an llc. Any other is absent.
pub(super) struct Features {
    names: Vec<String>,
    has_every_target: bool,
}

impl Features {
    /// Without an llc, those of a release build that has every target.
    pub(super) fn of(llc: Option<&Llc>) -> Self {
        let mut names = ALWAYS.map(str::to_owned).to_vec();
        if llc.is_none_or(|llc| !llc.default_triple.is_empty()) {
            names.push("default_triple".to_owned());
        }
        if let Some(llc) = llc {
            names.push(format!("target={}", llc.default_triple));
            names.extend(llc.has_assertions().then(|| "asserts".to_owned()));
            let registered = |name| format!("{name}-registered-target");
            names.extend(llc.back_ends().into_iter().map(registered));
            let triple = &llc.default_triple;
            if triple.starts_with("x86_64") && triple.contains("linux") {
                names.extend(["x86_64-linux", "target-x86_64"].map(str::to_owned));
            }
        }
        Self {
            names,
            has_every_target: llc.is_none(),
        }
    }

    pub(super) fn hold(&self, expression: &str) -> Result<bool, String> {
        let mut parser = Parser {
            rest: expression,
            features: self,
        };
        match parser.any(0) {
            Some(value) if parser.rest.trim().is_empty() => Ok(value),
            _ => Err(format!(
                "lit cannot read the condition `{}`",
                expression.trim()
            )),
        }
    }

    /// `pattern` is a name, in which `{{...}}` encloses a regular expression.
    fn has(&self, pattern: &str) -> Option<bool> {
        if !pattern.contains("{{") {
            let is_target = self.has_every_target && pattern.ends_with("-registered-target");
            return Some(
                pattern == "true" || is_target || self.names.iter().any(|name| name == pattern),
            );
        }
        let mut pieces = pattern.split("{{");
        let mut regex = regex_lite::escape(pieces.next()?);
        for piece in pieces {
            let (inside, after) = piece.split_once("}}")?;
            regex += &format!("(?:{inside}){}", regex_lite::escape(after));
        }
        let regex = Regex::new(&format!("^{regex}$")).ok()?;
        Some(self.names.iter().any(|name| regex.is_match(name)))
    }
}

struct Parser<'a> {
    rest: &'a str,
    features: &'a Features,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Some(value)
    }

    fn operand(&mut self, depth: usize) -> Option<bool> {
        if depth > MAX_DEPTH {
            return None;
        } else if self.eat("!") {
            return self.operand(depth + 1).map(|value| !value);
        } else if self.eat("(") {
            return self.any(depth + 1).filter(|_| self.eat(")"));
        }
        let start = self.rest.trim_start();
        let mut rest = start;
        loop {
            rest =
                rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            match rest.strip_prefix("{{") {
                Some(regex) => rest = regex.split_once("}}")?.1,
                None => break,
            }
        }
        self.rest = rest;
        let name = Some(&start[..start.len() - rest.len()]).filter(|name| !name.is_empty())?;
        self.features.has(name)
    }
}
