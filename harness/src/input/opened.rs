//! A source that has been read or compiled, and is not yet a case. Its compiler may decide which llc
//! judges it.

use super::build::{self, Bitcode};
use super::case::Case;
use super::{Obstacle, Source, lit};
use crate::llc::{self, Flags, Language, Llc};
use crate::process::Limits;

/// A source before its llc is chosen.
pub struct Opened {
    name: String,
    content: Content,
}

enum Content {
    Case(Box<Case>),
    /// A bare `.bc` file.
    Bitcode(Bitcode),
    Unit(Bitcode),
}

impl Source {
    /// For a unit of a build, this runs its compiler.
    pub fn open(&self, limits: Limits) -> Result<Opened, Obstacle> {
        let content = match self {
            Self::Unit(unit) => Content::Unit(unit.bitcode(limits)?),
            Self::File(path) if Language::of(path) == Some(Language::Bitcode) => {
                match Bitcode::of_file(path) {
                    Some(bitcode) => Content::Bitcode(bitcode),
                    None => Content::Case(self.load()?.into()),
                }
            }
            _ => Content::Case(self.load()?.into()),
        };
        Ok(Opened {
            name: self.name(),
            content,
        })
    }
}

impl Opened {
    /// The llc for a user who names none: that of the compiler which made the input, else `default`.
    pub fn own_llc(&self, default: &Llc) -> Result<Llc, Obstacle> {
        let (major, folder) = match &self.content {
            // A test keeps the name of the clang that once wrote it, and is meant for any llc.
            Content::Case(case) => {
                let of_clang = || {
                    build::clang_major(&case.text).filter(|_| {
                        case.language == Language::Ir && !lit::has_run_lines(&case.text)
                    })
                };
                (case.directives.default_llc.or_else(of_clang), None)
            }
            Content::Bitcode(bitcode) | Content::Unit(bitcode) => {
                (bitcode.major(), bitcode.tools.as_deref())
            }
        };
        let Some(major) =
            major.filter(|&major| folder.is_some() || major != default.version.major())
        else {
            return Ok(default.clone());
        };
        let may_stand_in = match &self.content {
            Content::Case(case) => case.directives.default_llc.is_none(),
            Content::Bitcode(_) => major < default.version.major(),
            Content::Unit(_) => false,
        };
        let found =
            llc::of_producer(major, folder).or_else(|| may_stand_in.then(|| default.clone()));
        found.ok_or_else(|| {
            let of_rust = match &self.content {
                Content::Unit(bitcode) if bitcode.rustc.is_some() => "`rustup component add llvm-tools`, or ",
                _ => "",
            };
            let advice = format!(
                "made by LLVM {major}, and there is no llc {major}: install it ({of_rust}on Debian, \
                 `apt install llvm-{major}`), or name another with --llc"
            );
            Obstacle::invalid("llc", advice).naming(&self.name)
        })
    }

    /// The llc that belongs to the compiler of this bitcode, if it is installed.
    pub fn compilers_llc(&self) -> Option<Llc> {
        let (Content::Bitcode(bitcode) | Content::Unit(bitcode)) = &self.content else {
            return None;
        };
        llc::of_producer(bitcode.major()?, bitcode.tools.as_deref())
    }

    /// The major version of the LLVM that wrote this bitcode.
    pub fn producer(&self) -> Option<u32> {
        match &self.content {
            Content::Case(_) => None,
            Content::Bitcode(bitcode) | Content::Unit(bitcode) => bitcode.major(),
        }
    }

    /// The case that `llc` is given.
    pub fn into_case(self, llc: &Llc, limits: Limits) -> Result<Case, Obstacle> {
        match self.content {
            Content::Case(case) => Ok(*case),
            Content::Bitcode(bitcode) | Content::Unit(bitcode) => {
                bitcode.case(&self.name, llc, limits)
            }
        }
    }
}

impl Case {
    /// Names the compiler's own llc.
    pub fn belongs_to(&mut self, llc: &Llc) {
        if let Some(compilation) = &mut self.compilation {
            compilation.own_llc = llc.real_path();
        }
    }

    /// Where bitcode does not tell how it was compiled, lets the shipped object decide. `added` are the user's flags.
    pub fn settle_flags(&mut self, llc: &Llc, added: &Flags) {
        if !self.is_foreign_to(llc)
            && let Some(compilation) = &mut self.compilation
            && let Some(shipped) = &mut compilation.shipped
        {
            compilation.flags = shipped.settle(&self.text, &compilation.flags, added, llc);
        }
    }

    /// The text of an ordinary case that compiles as this unit does, with `added` on top.
    pub fn as_imported(&self, llc: &Llc, added: &Flags) -> Result<String, Obstacle> {
        let Some(compilation) = &self.compilation else {
            return Err(Obstacle::skipped("case", "it is a case already"));
        };
        let flags = compilation.flags.overridden_by(added);
        let command = format!("llc {flags}");
        let (major, name) = (llc.version.major(), self.name.escape_debug());
        // After `END.`, lit takes nothing in the program for a command.
        let mut text = format!(
            "; RUN: {} %s -o -\n; END.\n; regdiff-default-llc: {major}\n; Imported from {name}\n",
            command.trim_end()
        );
        text.extend(self.notes().iter().map(|note| format!("; {note}.\n")));
        Ok(text + &compilation.secrets.hide_in_ir(&self.text))
    }

    /// This case without the secrets of its command, for whatever is made from it and then written.
    pub fn without_secrets(self) -> Self {
        match &self.compilation {
            Some(compilation) => self.with_text(compilation.secrets.hide_in_ir(&self.text)),
            None => self,
        }
    }
}
