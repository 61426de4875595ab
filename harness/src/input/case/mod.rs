//! A case: an ordinary `.ll`, `.bc` or `.mir` file, whether written by hand, generated or reduced.

mod directive;
pub mod documents;
mod versions;

use std::path::{Path, PathBuf};

use regdiff_reimpl::text::MAX_NESTING;

use super::build::Secrets;
use super::{LineError, Obstacle, Shipped};
use crate::llc::{Flags, Input, Language, Llc};
pub use directive::{Directives, Exercise, Expectation};
pub use versions::Versions;

/// Why a file cannot serve as a case.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{case}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct CaseError {
    pub case: String,
    pub line: Option<usize>,
    pub cause: String,
}

/// How a compiler compiled the IR of a case, or would have.
#[derive(Clone, Debug, Default)]
pub(super) struct Compilation {
    pub flags: Flags,
    pub notes: Vec<&'static str>,
    /// False for a `.bc` file that no compiler wrote, which is an ordinary case.
    pub is_of_build: bool,
    /// The real path of the compiler's own llc, if that is installed.
    pub own_llc: Option<PathBuf>,
    pub shipped: Option<Shipped>,
    /// Why no code that llc makes of this IR is shipped.
    pub gap: Option<Obstacle>,
    pub secrets: Secrets,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub language: Language,
    /// Empty for bitcode.
    pub text: String,
    pub directives: Directives,
    /// Where llc can read the same text, if anywhere.
    pub(super) file: Option<PathBuf>,
    pub(super) compilation: Option<Compilation>,
    /// A shell command that prints what llc gets, where that is not the file called `name`.
    pub(super) pipeline: Option<String>,
}

impl Case {
    /// A case that exists only in memory. The extension of `name` says what the text is.
    pub fn from_text(name: &str, text: impl Into<String>) -> Result<Self, CaseError> {
        let text = text.into();
        let error = |line, cause: &str| CaseError {
            case: name.to_owned(),
            line,
            cause: cause.to_owned(),
        };
        let language = Language::of(Path::new(name))
            .ok_or_else(|| error(None, "the name of a case must end in .ll, .bc or .mir"))?;
        if text.trim().is_empty() {
            return Err(error(None, "the file is empty"));
        }
        if text.contains('\0') {
            return Err(error(
                None,
                "the file is binary, not IR or MIR; bitcode must be named .bc",
            ));
        }
        let directives = check_nesting(&text)
            .and_then(|()| Directives::read(&text))
            .map_err(|(line, cause)| error(Some(line), &cause))?;
        Ok(Self {
            name: name.to_owned(),
            language,
            text,
            directives,
            file: None,
            compilation: None,
            pipeline: None,
        })
    }

    /// This case with other text, which exists only in memory.
    pub fn with_text(&self, text: String) -> Self {
        let language = if self.language == Language::Mir {
            Language::Mir
        } else {
            Language::Ir
        };
        Self {
            name: self.name.clone(),
            language,
            text,
            directives: self.directives.clone(),
            file: None,
            compilation: self.compilation.clone().map(|it| Compilation {
                shipped: None,
                ..it
            }),
            pipeline: self.pipeline.clone(),
        }
    }

    /// What starts a comment in a case of this name.
    pub fn comment_mark(name: &str) -> char {
        match Language::of(Path::new(name)) {
            Some(Language::Mir) => '#',
            _ => ';',
        }
    }

    pub fn input(&self) -> Input<'_> {
        self.file
            .as_deref()
            .map_or(Input::Text(self.language, &self.text), Input::File)
    }

    /// Whether this is a unit of a build: a source file, an object, or an entry of a database or an archive.
    pub fn is_from_build(&self) -> bool {
        self.compilation.as_ref().is_some_and(|it| it.is_of_build)
    }

    /// Whether this is a unit of a build, and `llc` is not that of its compiler.
    pub fn is_foreign_to(&self, llc: &Llc) -> bool {
        let is_foreign = |it: &Compilation| it.is_of_build && it.own_llc != llc.real_path();
        self.compilation.as_ref().is_some_and(is_foreign)
    }

    /// The build's object, if there is one and `llc` should write the same.
    pub fn shipped(&self, llc: &Llc) -> Option<&Shipped> {
        let shipped = self.compilation.as_ref()?.shipped.as_ref();
        shipped.filter(|_| !self.is_foreign_to(llc))
    }

    /// Whether these are the compiler's flags, as far as those are known.
    pub fn is_compiled_with(&self, flags: &Flags) -> bool {
        self.compilation
            .as_ref()
            .is_some_and(|it| it.flags == *flags)
    }

    /// Why the build ships other code than any llc makes of this IR.
    pub fn gap(&self) -> Option<&Obstacle> {
        self.compilation.as_ref()?.gap.as_ref()
    }

    /// Sentences that say in what this compilation may differ from the one that is shipped.
    pub fn notes(&self) -> &[&'static str] {
        self.compilation.as_ref().map_or(&[], |it| &it.notes)
    }

    /// A shell command that prints what llc gets, where that is not the file called `name`.
    pub fn pipeline(&self) -> Option<&str> {
        self.pipeline.as_deref()
    }
}

/// The text of each line that is only a comment, in IR or in MIR, with its number.
fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut counted, mut number) = (0, 1);
    let marks = memchr::memchr2_iter(b';', b'#', text.as_bytes());
    marks
        .filter(|&mark| starts_line(text, mark))
        .map(move |mark| {
            number += line_feeds(&text[counted..mark]);
            counted = mark;
            (number, text[mark + 1..].lines().next().unwrap_or_default())
        })
}

fn starts_line(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches(|c: char| c != '\n' && c.is_whitespace());
    before.is_empty() || before.ends_with('\n')
}

fn line_feeds(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// llc's parsers recurse without a limit, and their stack overflow would pass for a finding.
fn check_nesting(text: &str) -> Result<(), LineError> {
    static MATTERS: [bool; 256] = {
        let (mut table, mut bytes) = ([false; 256], b"\";#([{<)]}>".as_slice());
        while let [byte, rest @ ..] = bytes {
            (table[*byte as usize], bytes) = (true, rest);
        }
        table
    };
    let bytes = text.as_bytes();
    let (mut depth, mut next) = (0usize, 0);
    while let Some(skipped) = bytes[next..]
        .iter()
        .position(|&byte| MATTERS[usize::from(byte)])
    {
        let offset = next + skipped;
        next = offset + 1;
        let past = |end| {
            memchr::memchr2(end, b'\n', &bytes[next..]).map_or(bytes.len(), |at| next + at + 1)
        };
        match bytes[offset] {
            b'"' => next = past(b'"'),
            b'#' if !starts_line(text, offset) => {}
            b'#' | b';' => next = past(b'\n'),
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            _ => depth = depth.saturating_sub(1),
        }
        if depth > MAX_NESTING {
            let cause = format!("brackets nest deeper than the limit of {MAX_NESTING}");
            return Err((line_feeds(&text[..offset]) + 1, cause));
        }
    }
    Ok(())
}
