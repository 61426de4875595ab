//! An outcome: one conclusion of one check, usually about one function.

use std::collections::BTreeMap;
use std::ops::Range;

use regdiff_reimpl::verify::Witness;
use serde::{Deserialize, Serialize};

use super::Verdict;

/// How often each named thing happened.
pub type Counters = BTreeMap<String, u64>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// `None` when it is about the whole file.
    pub function: Option<String>,
    pub verdict: Verdict,
    pub rule: Option<String>,
    /// Without sigils.
    pub registers: Vec<String>,
    pub message: Option<String>,
    /// The argument name of the pass at fault, as that llc spells it. Part of the signature.
    #[serde(default)]
    pub pass: Option<String>,
    /// Where it is in the source, as `FILE:LINE`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// What tells this cause from others under the same rule. Part of the signature.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cause: Vec<String>,
    /// What stands for `cause` in the signature, once the code around the fault has been read.
    #[serde(skip)]
    pub conditions: Option<Vec<String>>,
    /// The flags and attributes without which the fault went away. Part of the signature.
    #[serde(skip)]
    pub needs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// The shell command that repeats the llc run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Sentences that the summary states once, however many outcomes carry them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Counters::is_empty")]
    pub exercised: Counters,
    /// What llc did, by name, for telling its versions apart even where each agrees with the model.
    #[serde(skip)]
    pub observed: Vec<(&'static str, Vec<String>)>,
    /// The inputs that show a lost value, for `--allow-exec` to run.
    #[serde(skip)]
    pub witness: Option<Box<Witness>>,
}

impl Outcome {
    fn bare(verdict: Verdict) -> Self {
        Self {
            function: None,
            verdict,
            rule: None,
            registers: Vec::new(),
            message: None,
            pass: None,
            location: None,
            cause: Vec::new(),
            conditions: None,
            needs: Vec::new(),
            diff: None,
            excerpt: None,
            command: None,
            warnings: Vec::new(),
            notes: Vec::new(),
            exercised: Counters::new(),
            observed: Vec::new(),
            witness: None,
        }
    }

    /// About the whole file, until [`Self::in_function`] says otherwise.
    pub fn new(verdict: Verdict, rule: &str, message: impl Into<String>) -> Self {
        Self {
            rule: Some(rule.to_owned()),
            message: Some(message.into()),
            ..Self::bare(verdict)
        }
    }

    pub fn agree(function: &str) -> Self {
        Self::bare(Verdict::Agree).in_function(function)
    }

    pub fn sound(function: &str) -> Self {
        Self::bare(Verdict::Sound).in_function(function)
    }

    pub fn unsupported(function: &str, reason: impl Into<String>) -> Self {
        Self {
            message: Some(reason.into()),
            ..Self::bare(Verdict::Unsupported)
        }
        .in_function(function)
    }

    pub fn unproved(function: &str, reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Unproved,
            ..Self::unsupported(function, reason)
        }
    }

    pub fn in_function(self, function: &str) -> Self {
        Self {
            function: Some(function.to_owned()),
            ..self
        }
    }

    pub fn registers(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            registers: names.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Adds a part to the signature, such as a register's role or a calling convention. It must
    /// survive reduction and a new LLVM, so it is never a function's name, a position or a number.
    pub fn cause(mut self, part: impl Into<String>) -> Self {
        self.cause.push(part.into());
        self
    }

    /// Those that it takes no experiment to know.
    pub fn evident_conditions(&self) -> &[String] {
        self.conditions.as_ref().unwrap_or(&self.cause)
    }

    pub fn pass(self, name: impl Into<String>) -> Self {
        Self {
            pass: Some(name.into()),
            ..self
        }
    }

    /// States a limit that holds for many functions, so the sentence names none.
    pub fn note(mut self, sentence: impl Into<String>) -> Self {
        self.notes.push(sentence.into());
        self
    }

    pub fn diff(self, diff: String) -> Self {
        Self {
            diff: Some(diff),
            ..self
        }
    }

    pub fn excerpt(self, excerpt: Excerpt) -> Self {
        Self {
            excerpt: Some(excerpt),
            ..self
        }
    }

    pub fn command(self, command: String) -> Self {
        Self {
            command: Some(command),
            ..self
        }
    }

    pub fn warn(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// Notes the registers that llc, say, `clobbers` or `saves` in this function.
    pub fn observe(mut self, what: &'static str, registers: Vec<String>) -> Self {
        self.observed.push((what, registers));
        self
    }

    /// Adds to one of the counters that the check declares.
    pub fn count(mut self, counter: &str, times: usize) -> Self {
        if times > 0 {
            *self.exercised.entry(counter.to_owned()).or_default() += times as u64;
        }
        self
    }
}

/// Lines of a case or of llc's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The number of the first line of `text`, counted from 1.
    pub first_line: usize,
    pub text: String,
    /// The number of the offending line.
    pub line: Option<usize>,
    /// The offending byte of that line, counted from 1.
    pub column: Option<usize>,
}

impl Excerpt {
    /// Lines kept on each side of the offending one.
    const REACH: usize = 40;
    const MAX_WIDTH: usize = 400;

    /// The part of `lines` around `line`, or their end. `text_of` gives a line by its number.
    pub fn new<T: AsRef<str>>(
        lines: Range<usize>,
        line: Option<usize>,
        text_of: impl Fn(usize) -> T,
    ) -> Self {
        let centre = line.unwrap_or(lines.end);
        let shown = lines.start.max(centre.saturating_sub(Self::REACH))
            ..lines.end.min(centre + Self::REACH + 1);
        let mut text = String::new();
        for number in shown.clone() {
            let whole = text_of(number);
            let mut chars = whole.as_ref().chars();
            text.extend(chars.by_ref().take(Self::MAX_WIDTH));
            text.push_str(if chars.next().is_some() {
                " ...\n"
            } else {
                "\n"
            });
        }
        Self {
            first_line: shown.start,
            text,
            line,
            column: None,
        }
    }

    /// One line of a file, with its neighbours.
    pub fn of_line(text: &str, line: usize) -> Self {
        let first = line.saturating_sub(1).max(1);
        let near: Vec<_> = text.lines().skip(first - 1).take(3).collect();
        Self::new(first..first + near.len(), Some(line), |number| {
            near[number - first]
        })
    }

    pub fn at(text: &str, (line, column): (usize, usize)) -> Self {
        Self {
            column: Some(column),
            ..Self::of_line(text, line)
        }
    }

    /// What to point at in the offending `line`: its column, else where it names one of `registers`.
    pub fn marks(&self, line: &str, registers: &[String]) -> Vec<Range<usize>> {
        let start = self.column.map(|column| column.saturating_sub(1));
        if let Some(byte) = start
            .map(|start| start..start + 1)
            .filter(|byte| line.get(byte.clone()).is_some())
        {
            return vec![byte];
        }
        let names = line.match_indices(['$', '%']).map(|(start, _)| {
            let name = line[start + 1..]
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next();
            (start, name.unwrap_or_default())
        });
        let named = names.filter(|(_, name)| registers.iter().any(|register| register == name));
        named
            .map(|(start, name)| start..start + 1 + name.len())
            .collect()
    }

    pub fn numbered_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (self.first_line..).zip(self.text.lines())
    }
}

/// A message less the names and numbers that it quotes, which differ from case to case.
pub fn without_particulars(message: &str) -> String {
    let is_general =
        |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "'\"$%@".contains(c));
    message
        .split_whitespace()
        .filter(is_general)
        .collect::<Vec<_>>()
        .join(" ")
}
