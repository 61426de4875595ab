//! Turns one module of bitcode into a case, using what is known of the command that made it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{MAX_BYTES, backend, module, read};
use crate::input::Obstacle;
use crate::input::case::{Case, Compilation, Directives, documents};
use crate::llc::{Flags, Input, Language, Llc, Request};
use crate::process::{Limits, Scratch, quote};
use crate::verdict::Verdict;

pub(super) const MAGIC: &[u8] = b"BC\xc0\xde";
/// Darwin puts a header before the bitcode.
pub(super) const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const BEFORE_LINK: &str = "LTO bitcode is not yet what the code generator will get, since the linker \
    optimizes it further. Link with -Wl,--save-temps and check the *.precodegen.bc files";
const BEFORE_OPTIMIZER: &str = "Some bitcode is not optimized yet, so it is not what the code generator \
    will get. Check the source file or compile_commands.json instead";
const EMBEDDED_BY_RUSTC: &str = "The bitcode that rustc embeds is meant for LTO, and is not yet what the \
    code generator will get. Build with --emit=llvm-bc and check the .bc files";
/// How the linker names a module at the stages before the last.
const EARLY_STAGES: [&str; 4] = [".preopt.bc", ".promote.bc", ".internalize.bc", ".import.bc"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::input) struct Bitcode {
    pub(super) bytes: Arc<[u8]>,
    /// The `clang -cc1` command that generates its code.
    pub(super) cc1: Option<Vec<String>>,
    pub(super) is_embedded: bool,
    /// The folder of the compiler that made it.
    pub tools: Option<PathBuf>,
    /// A shell command that prints it. A bare `.bc` file needs none.
    pipeline: Option<String>,
}

impl Bitcode {
    pub(super) fn new(bytes: &[u8], pipeline: String) -> Self {
        Self {
            bytes: bytes.into(),
            cc1: None,
            is_embedded: false,
            tools: None,
            pipeline: Some(pipeline),
        }
    }

    pub(in crate::input) fn of_file(path: &Path) -> Option<Self> {
        let bitcode = Self::new(&read(path).ok()?, quote(&path.to_string_lossy()));
        Some(Self {
            pipeline: None,
            ..bitcode
        })
        .filter(|bitcode| bitcode.major().is_some())
    }

    /// The major version of the LLVM that wrote it.
    pub(in crate::input) fn major(&self) -> Option<u32> {
        let start = memchr::memmem::find(&self.bytes[..self.bytes.len().min(64)], MAGIC)?;
        let producer = identification(&self.bytes[start..])?;
        producer
            .strip_prefix("LLVM")?
            .split('.')
            .next()?
            .parse()
            .ok()
    }

    /// The module as text that `llc` reads, without debug information, which makes llc ten times
    /// slower at printing MIR and changes no instruction.
    pub(in crate::input) fn case(
        &self,
        name: &str,
        llc: &Llc,
        limits: Limits,
    ) -> Result<Case, Obstacle> {
        let limits = Limits {
            output: MAX_BYTES,
            ..limits
        };
        let text = match llc.print_without_debug_info(&self.bytes, limits) {
            Some(printed) => printed.map(|mut text| {
                module::keep_unwind_directives(&mut text);
                text
            }),
            None => self.disassemble(llc, limits)?,
        };
        let text = text.map_err(|cause| self.unreadable(llc, &cause).naming(name))?;
        let flags = match &self.cc1 {
            Some(cc1) => backend::flags(cc1, &text, llc.version.major()),
            None => module::flags(&text),
        };
        let note = self.note(name, &text);
        if let Some((note, intrinsic)) =
            note.and_then(|note| Some((note, module::unlowered_intrinsic(&text)?)))
        {
            let reason = format!("llc cannot compile its calls of `{intrinsic}`. {note}");
            return Err(Obstacle::new(Verdict::Unsupported, "bitcode-stage", reason));
        }
        let compilation = Compilation {
            flags,
            notes: note.into_iter().collect(),
            is_of_build: self.pipeline.is_some(),
        };
        Ok(Case {
            name: name.to_owned(),
            language: Language::Ir,
            text,
            directives: Directives::default(),
            file: None,
            compilation: Some(compilation),
            pipeline: self.pipeline.clone(),
        })
    }

    /// For an llc that has no opt. The debug information stays.
    fn disassemble(&self, llc: &Llc, limits: Limits) -> std::io::Result<Result<String, String>> {
        let scratch = Scratch::new()?;
        let file = scratch.path().join("unit.bc");
        std::fs::write(&file, &self.bytes)?;
        let command = llc.command(
            &Flags::default(),
            &Request::disassembly(),
            Input::File(&file),
        );
        let mir = command.output(limits).map(crate::process::into_text);
        Ok(mir.map(|mir| documents::embedded_ir(&mir)))
    }

    fn unreadable(&self, llc: &Llc, cause: &str) -> Obstacle {
        let own = llc.version.major();
        let cause = cause.rsplit("error: ").next().unwrap_or_default();
        let advice = match self.major() {
            Some(major) if major > own => {
                format!(
                    "; it was written by LLVM {major}, which is newer than llc {own}, so use llc {major}"
                )
            }
            _ => String::new(),
        };
        Obstacle::invalid(
            "bitcode",
            format!("LLVM {own} cannot read the bitcode: {cause}{advice}"),
        )
    }

    fn note(&self, name: &str, text: &str) -> Option<&'static str> {
        let has = |cc1: &[String], flag: &str| cc1.iter().any(|word| word == flag);
        match self.cc1.as_deref() {
            _ if name.ends_with(".precodegen.bc") || name.ends_with(".opt.bc") => None,
            _ if module::awaits_link(text)
                || EARLY_STAGES.iter().any(|end| name.ends_with(end)) =>
            {
                Some(BEFORE_LINK)
            }
            // `-cc1` embeds the module as it is before its own passes run.
            Some(cc1)
                if self.is_embedded
                    && backend::level(cc1) != "0"
                    && !has(cc1, "-disable-llvm-passes") =>
            {
                Some(BEFORE_OPTIMIZER)
            }
            Some(_) => None,
            None if name.ends_with(".no-opt.bc") || module::awaits_optimizer(text) => {
                Some(BEFORE_OPTIMIZER)
            }
            None => (self.is_embedded && module::is_from_rustc(text)).then_some(EMBEDDED_BY_RUSTC),
        }
    }
}

/// The files that a linker joined into one section. Each is a magic number and then blocks, whose
/// second word is their length in words.
pub(super) fn split(mut section: &[u8]) -> Vec<&[u8]> {
    let mut files = Vec::new();
    while section.starts_with(MAGIC) {
        let mut end = MAGIC.len();
        while let Some([first, _, _, _, length @ ..]) =
            section.get(end..).and_then(<[u8]>::first_chunk::<8>)
            && first & 0b11 == 1
        {
            end += 8 + 4 * u32::from_le_bytes(*length) as usize;
        }
        let (file, rest) = section.split_at(end.min(section.len()));
        files.push(file);
        section = &rest[rest.iter().take_while(|&&padding| padding == 0).count()..];
    }
    files.extend(section.starts_with(WRAPPER_MAGIC).then_some(section));
    files
}

/// The string in the identification block, which comes first: `LLVM22.1.8`, or with rustc's suffix.
fn identification(file: &[u8]) -> Option<String> {
    const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    const ABBREVIATION_BITS: usize = 5;
    const UNABBREVIATED: u64 = 3;
    // The definition of an abbreviation for an array of six-bit characters.
    const DEFINITION_BITS: usize = ABBREVIATION_BITS + 5 + 9 + 4 + 4;
    let mut bits = Bits {
        bytes: file.get(MAGIC.len() + 8..)?,
        position: DEFINITION_BITS,
    };
    let is_plain = bits.fixed(ABBREVIATION_BITS)? == UNABBREVIATED;
    if is_plain {
        bits.variable()?;
    }
    let length = bits.variable()?;
    let character = |_| match is_plain {
        true => char::from_u32(bits.variable()?.try_into().ok()?),
        false => Some(char::from(CHAR6[bits.fixed(6)? as usize])),
    };
    (0..length.min(64)).map(character).collect()
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<u64> {
        let mut value = 0;
        for bit in 0..width {
            value |=
                u64::from(self.bytes.get(self.position / 8)? >> (self.position % 8) & 1) << bit;
            self.position += 1;
        }
        Some(value)
    }

    /// Five bits at a time, while a sixth says that more follow.
    fn variable(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..60).step_by(5) {
            value |= self.fixed(5)? << shift;
            if self.fixed(1)? == 0 {
                return Some(value);
            }
        }
        None
    }
}
