//! Writes the files that a user asks for. Each ends in a comment with a checksum of the rest, and only
//! a file whose checksum still fits is ever replaced: regdiff wrote it, and nobody has edited it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::llc::Language;
use crate::process::{create_file, replace_file};
use crate::verdict::Fingerprint;

const MARK: &str = "Written by regdiff, which replaces it only while this checksum fits:";

/// An output replaces only one of its own kind: in `--junit *.ll`, a case has become the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A `.ll` or `.mir` file.
    Case,
    JUnit,
    Page,
    BugReport,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct OutputError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("this is an input, which is never changed; name another output")]
    Input,
    #[error(
        "this is not an earlier {} that regdiff wrote and nobody edited, so it is not overwritten; \
         remove it, or name another output",
        .0.name()
    )]
    Foreign(Kind),
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Kind {
    /// Part of the checksum, so files that were written depend on these words.
    fn name(self) -> &'static str {
        match self {
            Self::Case => "case",
            Self::JUnit => "report",
            Self::Page => "page",
            Self::BugReport => "bug report",
        }
    }

    pub fn at(self, path: impl Into<PathBuf>) -> OutputFile {
        OutputFile {
            kind: self,
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct OutputFile {
    kind: Kind,
    pub path: PathBuf,
}

impl OutputFile {
    /// Refuses, before any long work, what [`Self::write`] would refuse. It also refuses any of
    /// `inputs`, by whichever name or link.
    pub fn spare(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), OutputError> {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let own = identity(&self.destination());
        if own.is_some() && (inputs.into_iter()).any(|input| identity(input.as_ref()) == own) {
            return Err(self.error(Cause::Input));
        }
        self.ensure_replaceable().map_err(|cause| self.error(cause))
    }

    pub fn write(&self, text: &str) -> Result<(), OutputError> {
        self.ensure_replaceable()
            .and_then(|()| Ok(replace_file(&self.destination(), &self.marked(text))?))
            .map_err(|cause| self.error(cause))
    }

    /// Replaces nothing: if `NAME.ll` holds something else, this tries `NAME-2.ll` and so on. Returns
    /// the file that holds `text`, and whether it is new.
    pub fn add(&self, text: &str) -> Result<(Self, bool), OutputError> {
        let (bytes, mut file) = (self.marked(text), self.clone());
        let stem = self.path.file_stem().unwrap_or_default().display();
        let extension = self.path.extension().unwrap_or_default().display();
        let mut number = 1;
        loop {
            match create_file(&file.path, &bytes) {
                Ok(()) => return Ok((file, true)),
                Err(error) if file.path.symlink_metadata().is_err() => {
                    return Err(file.error(error.into()));
                }
                Err(_)
                    if file.path.is_file() && fs::read(&file.path).is_ok_and(|it| it == bytes) =>
                {
                    return Ok((file, false));
                }
                Err(_) => number += 1,
            }
            file.path
                .set_file_name(format!("{stem}-{number}.{extension}"));
        }
    }

    fn ensure_replaceable(&self) -> Result<(), Cause> {
        let path = self.destination();
        let is_ours = match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => true,
            found => found?.is_file() && self.is_unedited(&fs::read(path)?),
        };
        is_ours.then_some(()).ok_or(Cause::Foreign(self.kind))
    }

    /// An empty file, as `mktemp` makes one, has nothing to lose.
    fn is_unedited(&self, bytes: &[u8]) -> bool {
        let before_last_break = &bytes[..bytes.len().saturating_sub(1)];
        let last_line = memchr::memrchr(b'\n', before_last_break).map_or(0, |at| at + 1);
        let (body, mark) = bytes.split_at(last_line);
        bytes.is_empty() || mark == self.mark(body).as_bytes()
    }

    fn marked(&self, text: &str) -> Vec<u8> {
        // A case that is made from an earlier output would carry that one's mark along.
        let is_old_mark = |line: &&str| line.get(2..).is_some_and(|rest| rest.starts_with(MARK));
        let lines = text.split_inclusive('\n').filter(|line| !is_old_mark(line));
        let mut body: String = lines.collect();
        if !body.ends_with('\n') {
            body.push('\n');
        }
        let mark = self.mark(body.as_bytes());
        (body + &mark).into_bytes()
    }

    fn mark(&self, body: &[u8]) -> String {
        let checksum = Fingerprint::default().and(self.kind.name()).and(body);
        match (self.kind, Language::of(&self.path)) {
            (Kind::Case, Some(Language::Mir)) => format!("# {MARK} {checksum}\n"),
            (Kind::Case, _) => format!("; {MARK} {checksum}\n"),
            _ => format!("<!-- {MARK} {checksum} -->\n"),
        }
    }

    /// Where a write lands. It follows links and makes missing folders, after which `new/../a.ll` is `a.ll`.
    fn destination(&self) -> PathBuf {
        let mut path = PathBuf::new();
        for part in self.path.components() {
            if part.as_os_str() == ".." && path.file_name().is_some() && !path.exists() {
                path.pop();
            } else {
                path.push(part);
            }
        }
        path.canonicalize().unwrap_or(path)
    }

    fn error(&self, cause: Cause) -> OutputError {
        OutputError {
            path: self.path.clone(),
            cause,
        }
    }
}
