//! The object that a build ships for a unit, and what it takes for llc to write the same one.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regdiff_reimpl::objects::{self, Object};

use super::clang::Recipe;
use super::{CommandLine, read};
use crate::llc::{Flags, Input, Language, Llc, Request, Vocabulary};
use crate::process::{self, Limits};

const REBUILD: &str = "The object is older than its source file: build again";
const FROM_DISK: &str = "If a header or a flag has changed, build again. Otherwise the code uses \
    __TIME__, or the compiler has a setting that regdiff does not pass to llc";
const FROM_COMPILER: &str = "The compiler probably has a setting that regdiff does not pass to llc; if you know it, add it after `--`";
const FROM_BITCODE: &str = "Saved bitcode lacks the order of each value's uses, which breaks ties, unless \
    lld 22 or newer gets `-mllvm -preserve-bc-uselistorder`. Or the code generator had a flag, which you can add after `--`";
const FROM_RUSTC: &str = "rustc tells the order of each value's uses, which breaks ties, only from LLVM 22 on, \
    and only when you check Cargo.toml. Or it has a setting that regdiff does not pass to llc";

/// Where the object comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The output of a command, with its source file.
    Output {
        path: PathBuf,
        source: PathBuf,
    },
    /// A file that the compiler or the linker saved next to the bitcode.
    Beside(PathBuf),
    /// It was read together with the bitcode.
    Saved {
        name: String,
        bytes: Arc<[u8]>,
    },
    Compiler(Arc<Recipe>),
}

impl Origin {
    /// The object, or else the compiler and the command that would make it. `None` if it cannot be read.
    pub(super) fn basis(&self) -> Option<Cow<'_, [u8]>> {
        Some(match self {
            Self::Output { path, .. } | Self::Beside(path) => read(path).ok()?.into(),
            Self::Saved { bytes, .. } => bytes[..].into(),
            Self::Compiler(recipe) => {
                let compiler = process::digest(&recipe.compiler).ok()?;
                format!("{compiler} {recipe:?}").into_bytes().into()
            }
        })
    }
}

#[derive(Clone, Debug)]
pub struct Shipped {
    pub(super) origin: Origin,
    /// Flags that matter only when llc writes an object.
    pub assembler: Flags,
    /// Settings that the compiler may have had, although the bitcode does not show them.
    pub(super) doubts: Vec<Flags>,
    /// The identification of the LLVM that made the bitcode, such as `22.1.8`.
    pub(super) producer: String,
    pub(super) limits: Limits,
    /// The object that llc wrote while the doubts were settled, after its flags.
    pub(super) trial: Option<(Flags, Arc<[u8]>)>,
}

impl Shipped {
    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Output { path, .. } | Origin::Beside(path) => path.display().to_string(),
            Origin::Saved { name, .. } => name.clone(),
            Origin::Compiler(_) => "the compiler's object".to_owned(),
        }
    }

    /// Changes when the object may have, and runs no compiler.
    pub fn basis(&self) -> Option<Cow<'_, [u8]>> {
        self.origin.basis()
    }

    fn bytes(&self) -> Result<Cow<'_, [u8]>, String> {
        match &self.origin {
            Origin::Output { path, .. } | Origin::Beside(path) => {
                read(path).map(Cow::Owned).map_err(|it| it.to_string())
            }
            Origin::Saved { bytes, .. } => Ok(Cow::Borrowed(bytes)),
            Origin::Compiler(recipe) => recipe.object(self.limits).map(Cow::Owned),
        }
    }

    /// This may run the compiler.
    pub fn object(&self) -> Result<Object, String> {
        Object::read(&self.bytes()?).map_err(|cause| cause.to_string())
    }

    /// What the compiler's llc writes with these flags, if that is known already.
    pub fn object_of_llc(&self, flags: &Flags) -> Option<Arc<[u8]>> {
        let (_, bytes) = self.trial.as_ref().filter(|(tried, _)| tried == flags)?;
        Some(Arc::clone(bytes))
    }

    /// A sentence on why llc's code differs.
    pub fn likely_reason(&self, llc: &Llc) -> String {
        let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let reason = match &self.origin {
            Origin::Output { path, source } if changed(path) < changed(source) => REBUILD,
            Origin::Output { .. } => FROM_DISK,
            Origin::Compiler(_) => FROM_COMPILER,
            _ if self.producer.contains("rust") => FROM_RUSTC,
            Origin::Beside(_) | Origin::Saved { .. } => FROM_BITCODE,
        };
        match self.producer.starts_with(llc.version.release()) {
            true => reason.to_owned(),
            false => format!(
                "{reason}. The compiler has LLVM {}, and llc is {}",
                self.producer, llc.version
            ),
        }
    }

    /// `flags` with each doubt that brings llc's object closer to this one. The user's flags, `added`, win.
    pub(in crate::input) fn settle(
        &mut self,
        ir: &str,
        flags: &Flags,
        added: &Flags,
        llc: &Llc,
    ) -> Flags {
        let mut best = flags.clone();
        let Some(theirs) = (!self.doubts.is_empty())
            .then(|| self.object().ok())
            .flatten()
        else {
            return best;
        };
        let request = Request::object(&self.assembler);
        let mut fewest = usize::MAX;
        for doubt in [Flags::default()].iter().chain(&self.doubts) {
            let next = best.overridden_by(doubt);
            let all = next.overridden_by(added);
            if self.trial.as_ref().is_some_and(|(tried, _)| *tried == all) {
                continue;
            }
            let command = llc.command(&all, &request, Input::Text(Language::Ir, ir));
            let bytes = llc.run_for_bytes(command, &all, self.limits).ok();
            let count = bytes.as_ref().and_then(|(bytes, _)| {
                Some(objects::compare(&Object::read(bytes).ok()?, &theirs).differences())
            });
            if let Some((count, (bytes, _))) = count.zip(bytes).filter(|(count, _)| *count < fewest)
            {
                (best, fewest, self.trial) = (next, count, Some((all, bytes.into())));
            }
            // Where llc fails from the start, the checks report that.
            if fewest == 0 || self.trial.is_none() {
                break;
            }
        }
        best
    }
}

/// The settings of the assembler that a `clang -cc1` of this major version has.
pub(super) fn assembler_of_clang(cc1: &[String], major: u32) -> Flags {
    let has = |flag: &str| cc1.iter().any(|word| word == flag);
    let relaxes = match major {
        ..16 => has("--mrelax-relocations"),
        _ => !has("-mrelax-relocations=no"),
    };
    let respelt = cc1.iter().filter_map(|word| match word.as_str() {
        "-mrelax-all" => Some("-mc-relax-all".to_owned()),
        "-femit-compact-unwind-non-canonical" => Some(format!("-{}", &word[2..])),
        _ => Some(format!(
            "-emit-dwarf-unwind={}",
            word.strip_prefix("-femit-dwarf-unwind=")?
        )),
    });
    relaxed_loads(relaxes, major)
        .overridden_by(&Flags::from_user(&respelt.collect::<Vec<_>>()).unwrap_or_default())
}

/// Says whether the linker may turn a load from the GOT into a direct reference.
pub(super) fn relaxed_loads(is_allowed: bool, major: u32) -> Flags {
    let names = Vocabulary::all().flat_map(|it| it.relaxed_load_flags);
    let name = names.filter(|(since, _)| *since <= major).max();
    Flags::from_compiler(
        name.map(|(_, name)| format!("-{name}={is_allowed}"))
            .as_slice(),
    )
}

/// The object that a command writes, if it writes one.
pub(super) fn output_of(command: &CommandLine) -> Option<PathBuf> {
    let driver = command.driver().ok()?;
    let words = &driver.arguments;
    let has = |flag: &str| words.iter().any(|word| word == flag);
    if !(has("-c") || has("-emit-obj"))
        || ["-S", "-E", "-emit-llvm", "-fsyntax-only"]
            .into_iter()
            .any(has)
    {
        return None;
    }
    let value = |(index, word): (usize, &String)| match word
        .strip_prefix("--output=")
        .or(word.strip_prefix("-o"))?
    {
        "" => words.get(index + 1).map(PathBuf::from),
        // Other flags start so too.
        joined => joined.ends_with(".o").then(|| joined.into()),
    };
    let named = words.iter().enumerate().rev().find_map(value);
    let default = || Some(Path::new(command.file.file_name()?).with_extension("o"));
    let output = named.or(command.output.clone()).or_else(default)?;
    Some(driver.working_folder().join(output))
}
