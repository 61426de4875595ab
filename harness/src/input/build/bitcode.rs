//! Turns one module of bitcode into a case, using what is known of the command that made it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::secrets::Secrets;
use super::shipped::{self, Origin, Shipped};
use super::{MAX_BYTES, backend, lto, module, read};
use crate::input::Obstacle;
use crate::input::case::{Case, Compilation, Directives, documents};
use crate::llc::{self, Flags, Input, Language, Llc, Request, readable};
use crate::process::{Limits, Scratch};
use crate::verdict::{BEFORE_OPTIMIZER, NO_OBJECT, Verdict};

pub(super) const MAGIC: &[u8] = b"BC\xc0\xde";
/// Darwin puts a header before the bitcode.
pub(super) const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const MODULE_BLOCK: u16 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::input) struct Bitcode {
    pub(super) bytes: Arc<[u8]>,
    /// The same module as text, with the order of uses that the bitcode lacks.
    pub(super) printed: Option<Arc<[u8]>>,
    /// The `clang -cc1` command that generates its code.
    pub(super) cc1: Option<Vec<String>>,
    /// The llc flags that the command of rustc implies.
    pub rustc: Option<Flags>,
    pub(super) is_embedded: bool,
    /// It stands in for an object, as input to LTO.
    pub(super) is_for_linker: bool,
    pub(super) shipped: Option<Origin>,
    /// The folder of the compiler that made it.
    pub tools: Option<PathBuf>,
    /// It is a `.bc` file that the user named.
    pub(super) is_bare: bool,
    pub(super) secrets: Secrets,
}

impl Bitcode {
    pub(super) fn new(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.into(),
            printed: None,
            cc1: None,
            rustc: None,
            is_embedded: false,
            is_for_linker: false,
            shipped: None,
            tools: None,
            is_bare: false,
            secrets: Secrets::default(),
        }
    }

    pub(in crate::input) fn of_file(path: &Path) -> Option<Self> {
        let mut bitcode = Self {
            is_bare: true,
            ..Self::new(&read(path).ok()?)
        };
        let of_rustc = path
            .to_string_lossy()
            .ends_with(".rcgu.bc")
            .then(|| path.with_extension("o"));
        if let Some(object) = lto::object_beside(path).or(of_rustc.filter(|it| it.is_file())) {
            // Read later, so that one which cannot be read is reported.
            bitcode.shipped = Some(Origin::Beside(object));
        }
        bitcode.major().and(Some(bitcode))
    }

    /// Reads the object that was made from it.
    pub(super) fn ship_as(&mut self, object: &Path) -> std::io::Result<()> {
        self.shipped = Some(Origin::Saved {
            name: object.display().to_string(),
            bytes: read(object)?.into(),
        });
        Ok(())
    }

    /// Past any wrapper.
    fn file(&self) -> Option<&[u8]> {
        let start = memchr::memmem::find(&self.bytes[..self.bytes.len().min(64)], MAGIC)?;
        Some(&self.bytes[start..])
    }

    /// The version of the LLVM that wrote it, with any suffix.
    fn producer(&self) -> Option<String> {
        Some(
            identification(self.file()?)?
                .strip_prefix("LLVM")?
                .to_owned(),
        )
    }

    pub(in crate::input) fn major(&self) -> Option<u32> {
        self.producer()?.split('.').next()?.parse().ok()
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
        // ThinLTO puts what whole-program optimization needs into a second module.
        let blocks = blocks(self.file().unwrap_or_default());
        if blocks.filter(|&(id, _)| id == MODULE_BLOCK).count() > 1 {
            return Err(lto::before_link(self.major()));
        }
        // Unlike bitcode, text is for one version only.
        let printed =
            (self.printed.as_deref()).filter(|_| self.major() == Some(llc.version.major()));
        let printed = printed.map(|text| readable(text.to_vec()));
        let source = printed.as_ref().map_or(&*self.bytes, String::as_bytes);
        let text = match self.print(source, llc, limits) {
            Some(printed) => printed,
            None => self.disassemble(llc, limits)?,
        };
        let text = text.map_err(|cause| self.unreadable(llc, &cause).naming(name))?;
        let compilation = self.compilation(name, &text, llc, limits);
        if let Some(intrinsic) = module::unlowered_intrinsic(&text) {
            if let Some(gap) = compilation.gap {
                return Err(gap);
            } else if self.awaits_optimizer(name, &text) {
                let reason =
                    format!("llc cannot compile its calls of `{intrinsic}`. {BEFORE_OPTIMIZER}");
                return Err(Obstacle::new(Verdict::Unsupported, "bitcode-stage", reason));
            }
        }
        Ok(Case {
            name: name.to_owned(),
            language: Language::Ir,
            text,
            directives: Directives::default(),
            file: None,
            compilation: Some(compilation),
            pipeline: None,
        })
    }

    /// `None` if this llc has no opt.
    fn print(&self, source: &[u8], llc: &Llc, limits: Limits) -> Option<Result<String, String>> {
        // This instruments the functions that have debug information.
        let strips = !self.cc1.iter().flatten().any(|word| word == "-fjmc");
        let is_optimized = self
            .cc1
            .as_deref()
            .is_none_or(|it| backend::level(it) != "0");
        let printed = llc.print_module(source, strips, is_optimized, limits)?;
        Some(printed.map(|mut text| {
            if strips {
                module::keep_unwind_directives(&mut text);
            }
            text
        }))
    }

    fn compilation(&self, name: &str, ir: &str, llc: &Llc, limits: Limits) -> Compilation {
        let major = llc.version.major();
        // Another version must not silently go without a flag that the compiler's own llc knows.
        let is_for_llc = |flag: &str| {
            let own =
                (self.major()).and_then(|major| llc::of_producer(major, self.tools.as_deref()));
            llc.knows(flag) || own.is_some_and(|own| own.knows(flag))
        };
        let is_rust = module::is_from_rustc(ir) && !lto::is_last_stage(name);
        let (flags, assembler) = match &self.cc1 {
            Some(cc1) => (
                backend::flags(cc1, ir, major, is_for_llc),
                shipped::assembler_of_clang(cc1, major),
            ),
            None => (
                module::flags(ir, major),
                shipped::relaxed_loads(!is_rust, major),
            ),
        };
        let (flags, doubts) = match &self.rustc {
            Some(own) => (flags.overridden_by(own), Vec::new()),
            None if self.cc1.is_some() => (flags, Vec::new()),
            None if lto::is_last_stage(name) => {
                let doubts = lto::doubts(ir, &flags);
                (flags.overridden_by(&lto::flags()), doubts)
            }
            None => (
                flags,
                ["-O3", "-O0", "-O1"]
                    .map(|it| Flags::from_compiler(&[it]))
                    .into(),
            ),
        };
        let gap = self
            .awaits_link(name, ir)
            .then(|| lto::before_link(self.major()));
        let shipped = (self.shipped.clone().filter(|_| gap.is_none())).map(|origin| Shipped {
            origin,
            assembler,
            doubts,
            producer: self.producer().unwrap_or_default(),
            limits,
            trial: None,
        });
        let is_of_build = !self.is_bare
            || self.shipped.is_some()
            || gap.is_some()
            || module::is_from_rustc(ir)
            || module::clang_major(ir).is_some();
        let note = match gap {
            Some(_) => None,
            None if self.awaits_optimizer(name, ir) => Some(BEFORE_OPTIMIZER),
            None => (is_of_build && shipped.is_none()).then_some(NO_OBJECT),
        };
        Compilation {
            flags,
            notes: note.into_iter().collect(),
            is_of_build,
            own_llc: None,
            secrets: self.secrets.clone(),
            shipped,
            gap,
        }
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

    fn awaits_link(&self, name: &str, ir: &str) -> bool {
        let is_lto = |word: &String| word == "-flto" || word.starts_with("-flto=");
        let is_late = lto::is_last_stage(name) || name.ends_with(".opt.bc") || self.rustc.is_some();
        !is_late
            && (self.is_for_linker
                || lto::is_early_stage(name)
                || module::awaits_link(ir)
                || self.cc1.iter().flatten().any(is_lto))
    }

    fn awaits_optimizer(&self, name: &str, ir: &str) -> bool {
        match self.cc1.as_deref() {
            _ if lto::is_last_stage(name) || name.ends_with(".opt.bc") => false,
            // `-cc1` embeds the module as it is before its own passes run.
            Some(cc1) => {
                self.is_embedded
                    && backend::level(cc1) != "0"
                    && !cc1.iter().any(|word| word == "-disable-llvm-passes")
            }
            None => name.ends_with(".no-opt.bc") || module::awaits_optimizer(ir),
        }
    }
}

/// The ID and the end of each block at the top of a file. The second word of a block is its length in words.
fn blocks(file: &[u8]) -> impl Iterator<Item = (u16, usize)> {
    let mut end = MAGIC.len();
    std::iter::from_fn(move || {
        let [first, second, _, _, length @ ..] = *file.get(end..)?.first_chunk::<8>()?;
        end += 8 + 4 * u32::from_le_bytes(length) as usize;
        (first & 0b11 == 1).then_some((u16::from_le_bytes([first, second]) >> 2 & 0xff, end))
    })
}

/// The files that a linker joined into one section. Each is a magic number and then blocks.
pub(super) fn split(mut section: &[u8]) -> Vec<&[u8]> {
    let mut files = Vec::new();
    while section.starts_with(MAGIC) {
        let end = blocks(section).last().map_or(MAGIC.len(), |(_, end)| end);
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
