//! What the graphs of one batch may use. Each list is a random few of what the target offers, so
//! that rare combinations come up.

use quickcheck::Gen;
use regdiff_reimpl::target::{Arch, ObjectFormat, Subtarget, Target};

use crate::generate::dice::Dice;

pub(super) struct Palette {
    pub conventions: Vec<&'static str>,
    pub attributes: Vec<&'static str>,
    pub linkages: Vec<&'static str>,
    /// The first is the integer that fills a register.
    pub types: Vec<&'static str>,
    /// As inline assembly names them. None serves as a frame or base pointer.
    pub integer_registers: Vec<String>,
    pub clobbers: Vec<String>,
    /// Assembly that puts a constant in operand 0.
    pub load_constant: &'static str,
}

impl Palette {
    pub fn new(g: &mut Gen, target: &Target) -> Self {
        let offer = Offer {
            target,
            subtarget: Subtarget::new(target, |_| None),
        };
        let word = if target.triple.is_64_bit() {
            "i64"
        } else {
            "i32"
        };
        let (integers, others, load_constant) = offer.registers();
        let integer_registers = spelt_out(integers);
        let mut linkages = offer.few(g, "", 3, &offer.linkages());
        linkages.extend(["internal"; 2]);
        Self {
            conventions: offer.few(g, "", 3, &offer.conventions()),
            attributes: offer.few(g, "", 4, &offer.attributes()),
            linkages,
            types: offer.few(g, word, 4, &offer.types()),
            clobbers: [integer_registers.clone(), spelt_out(others)].concat(),
            integer_registers,
            load_constant,
        }
    }
}

/// Expands `r8-10` to `r8`, `r9` and `r10`.
fn spelt_out(list: &str) -> Vec<String> {
    let expand = |word: &str| -> Option<Vec<String>> {
        let (first, last) = word.split_once('-')?;
        let (prefix, first) = first.split_at(first.find(|c: char| c.is_ascii_digit())?);
        let numbers = first.parse::<u8>().ok()?..=last.parse().ok()?;
        Some(numbers.map(|number| format!("{prefix}{number}")).collect())
    };
    let words = list.split_whitespace();
    words
        .flat_map(|word| expand(word).unwrap_or_else(|| vec![word.to_owned()]))
        .collect()
}

/// Words of IR, each with whether this target takes it.
type Choices = Vec<(&'static str, bool)>;

struct Offer<'a> {
    target: &'a Target,
    subtarget: Subtarget<'a>,
}

impl Offer<'_> {
    fn few(
        &self,
        g: &mut Gen,
        plain: &'static str,
        most: usize,
        all: &Choices,
    ) -> Vec<&'static str> {
        let later = self.target.dialect.pipeline.later_syntax;
        let is_later = |word: &str| later.iter().any(|(new, _)| *new == word);
        let usable: Vec<&str> = all
            .iter()
            .filter(|(word, applies)| *applies && !word.split(['<', ' ']).any(is_later))
            .map(|(word, _)| *word)
            .collect();
        let drawn = (0..g.between(1, most)).map(|_| g.pick(&usable));
        [plain].into_iter().chain(drawn).collect()
    }

    fn is(&self, arch: Arch) -> bool {
        self.target.triple.arch == arch
    }

    fn has_mask(&self, name: &str) -> bool {
        self.target.tables.mask(name).is_some()
    }

    fn conventions(&self) -> Choices {
        let triple = &self.target.triple;
        let [x86, aarch64, arm] = [Arch::X86, Arch::AArch64, Arch::Arm].map(|arch| self.is(arch));
        let (x86_64, i386) = (x86 && triple.is_64_bit(), x86 && !triple.is_64_bit());
        let has_swift = x86_64 || aarch64 || arm || self.is(Arch::SystemZ);
        // Windows' unwind codes cannot describe the saves of AArch64's other conventions.
        let elf_aarch64 = aarch64 && !triple.is_windows();
        vec![
            ("fastcc", true),
            (
                "coldcc",
                x86 || self.is(Arch::PowerPc) && self.has_mask("csr_svr64_coldcc"),
            ),
            (
                "preserve_mostcc",
                x86_64 || elf_aarch64 || self.has_mask("csr_rt_mostregs"),
            ),
            (
                "preserve_allcc",
                x86_64 || elf_aarch64 && self.has_mask("csr_aarch64_rt_allregs"),
            ),
            ("preserve_nonecc", x86_64 || elf_aarch64),
            ("swiftcc", has_swift),
            // llc cannot yet move the return address for a tail call on Win64.
            ("swifttailcc", x86_64 && !triple.is_windows() || aarch64),
            (
                "tailcc",
                i386 || x86_64 && !triple.is_windows()
                    || aarch64 && self.has_mask("csr_aarch64_aapcs_swifttail"),
            ),
            ("cxx_fast_tlscc", triple.is_darwin()),
            ("win64cc", x86_64 || aarch64 && !triple.is_darwin()),
            ("x86_64_sysvcc", x86_64),
            ("x86_regcallcc", x86),
            ("x86_regcallcc", x86),
            ("x86_vectorcallcc", x86 && triple.is_windows()),
            ("intel_ocl_bicc", x86_64),
            ("x86_stdcallcc", i386),
            ("x86_fastcallcc", i386),
            ("aarch64_vector_pcs", elf_aarch64),
            ("arm_aapcscc", arm && !triple.is_darwin()),
            (
                "riscv_vector_cc",
                self.is(Arch::RiscV) && self.subtarget.has_feature("zve64d"),
            ),
        ]
    }

    fn attributes(&self) -> Choices {
        let triple = &self.target.triple;
        let is_elf = triple.object_format() == ObjectFormat::Elf;
        let [x86, aarch64, systemz] =
            [Arch::X86, Arch::AArch64, Arch::SystemZ].map(|arch| self.is(arch));
        let frame_pointer = match self.target.dialect.convention.frame_pointer_attribute {
            true => r#""frame-pointer"="all""#,
            false => r#""no-frame-pointer-elim"="true""#,
        };
        vec![
            (frame_pointer, true),
            (r#""frame-pointer"="non-leaf""#, true),
            ("minsize optsize", true),
            ("minsize optsize noredzone", true),
            ("optsize", true),
            ("noinline optnone", true),
            ("uwtable", true),
            ("sspreq", !triple.is_windows()),
            (r#""stackrealign""#, x86),
            (r#"section ".far""#, is_elf),
            (r#""no_caller_saved_registers""#, x86),
            (r#""no_caller_saved_registers""#, x86),
            (
                r#""no_callee_saved_registers""#,
                x86 && self.target.dialect.convention.x86_no_callee_saved_attribute,
            ),
            (
                r#""probe-stack"="inline-asm""#,
                is_elf && (x86 || aarch64 || systemz || self.is(Arch::PowerPc)),
            ),
            (r#""zero-call-used-regs"="all""#, x86 || aarch64),
            (r#""zero-call-used-regs"="used-gpr""#, x86 || aarch64),
            (r#""sign-return-address"="all""#, aarch64 && is_elf),
            (r#""backchain""#, systemz),
            (r#""interrupt"="machine""#, self.is(Arch::RiscV)),
            (r#""interrupt"="IRQ""#, self.is(Arch::Arm)),
        ]
    }

    fn linkages(&self) -> Choices {
        let is_elf = self.target.triple.object_format() == ObjectFormat::Elf;
        vec![
            ("internal", true),
            ("weak", true),
            ("linkonce_odr", true),
            ("dso_local", true),
            ("hidden", is_elf),
            ("protected", is_elf),
        ]
    }

    fn types(&self) -> Choices {
        let has = |feature| self.subtarget.has_feature(feature);
        let has_scalable = has("sve") && self.target.triple.object_format() == ObjectFormat::Elf;
        vec![
            ("i8", true),
            ("i16", true),
            ("i32", true),
            ("i32", true),
            ("i64", true),
            ("i128", true),
            ("float", true),
            ("double", true),
            ("<4 x i32>", true),
            ("<8 x float>", has("avx")),
            ("<16 x i32>", has("avx512f")),
            ("<vscale x 4 x i32>", has_scalable || has("zve64d")),
        ]
    }

    fn registers(&self) -> (&'static str, &'static str, &'static str) {
        let triple = &self.target.triple;
        let has = |feature| self.subtarget.has_feature(feature);
        match triple.arch {
            Arch::X86 if triple.is_64_bit() => {
                ("rax rcx rdx rsi rdi r8-15", "xmm0-15", "mov $$7, $0")
            }
            Arch::X86 => (
                "eax ecx edx edi",
                if has("sse") { "xmm0-7" } else { "" },
                "mov $$7, $0",
            ),
            Arch::AArch64 => ("x0-17 x20-28", "lr d0-15 q6-23", "mov $0, #7"),
            Arch::SystemZ => ("r0-10 r12-13", "r14 f0-15", "lghi $0, 7"),
            Arch::PowerPc => ("r3-12 r14-28", "lr cr0-7 f10-31", "li $0, 7"),
            Arch::Arm if has("neon") => ("r0-5 r8 r10 r12", "lr d4-17", "mov $0, #7"),
            Arch::Arm => ("r0-5", "lr r8 r10 r12", "movs $0, #7"),
            Arch::RiscV => (
                "x5-7 x10-31",
                if has("f") { "x1 f6-20" } else { "x1" },
                "li $0, 7",
            ),
        }
    }
}
