//! Correct code from the llc at hand, to be damaged.

use std::sync::LazyLock;

use quickcheck::{Arbitrary, Gen};
use regdiff::llc::Llc;
use regdiff_reimpl::mir::Module;
use regdiff_reimpl::target::{Options, Target};
use regdiff_reimpl::text::parse_printed;
use regdiff_reimpl::verify::{Program, Stage};

pub const FUNCTIONS: usize = 8;

/// A triple, registers that its C convention preserves, and registers that it does not.
const TARGETS: [(&str, &str, &str); 8] = [
    ("x86_64-linux-gnu", "rbx r12 r13 r14 r15", "rcx rsi r8 xmm3"),
    ("i686-linux-gnu", "ebx esi edi", "eax ecx edx"),
    (
        "aarch64-linux-gnu",
        "x19 x20 x23 x24 x27 x28 d8 d9 d14",
        "x2 x9 x15 q20",
    ),
    (
        "armv7-linux-gnueabihf",
        "r4 r5 r8 d8 d10 d12 d14",
        "r1 r3 d2",
    ),
    (
        "powerpc64le-linux-gnu",
        "r14 r20 r29 f14 f30 v25",
        "r5 r9 f3",
    ),
    ("riscv64-linux-gnu", "x9 x18 x22 x27", "x12 x15 x29"),
    ("s390x-linux-gnu", "r6 r9 r13 f8 f9 f15", "r3 r5 f3"),
    ("loongarch64-linux-gnu", "$r23 $r26 $r30", "$r6 $r12 $r19"),
];

/// Those that the llc at hand has. Only the last is missing from some that the tests support.
pub fn targets() -> Vec<(&'static str, &'static str, &'static str)> {
    let has_all = LLC.back_ends().contains("loongarch");
    TARGETS[..TARGETS.len() - usize::from(!has_all)].to_vec()
}

pub struct Compiled {
    pub target: Target,
    pub module: Module,
    pub text: String,
}

/// The llc at hand.
static LLC: LazyLock<Llc> = LazyLock::new(|| {
    let found = regdiff::llc::select(&[]).unwrap_or_else(|error| panic!("{error}"));
    found[0].clone()
});

pub fn major() -> u32 {
    LLC.version.major()
}

/// What llc prints for `ir`.
pub fn llc(triple: &str, flags: &[&str], ir: &str) -> Vec<u8> {
    let triple_flag = format!("-mtriple={triple}");
    let arguments = [triple_flag.as_str()]
        .into_iter()
        .chain(flags.iter().copied());
    let llc = duct::cmd(LLC.path.as_os_str(), arguments);
    llc.stdin_bytes(ir).stdout_capture().run().unwrap().stdout
}

pub fn options(flags: &[&str]) -> Options {
    let names = flags.iter().map(|flag| &flag[1..]);
    names
        .map(|name| name.split_once('=').unwrap_or((name, "")))
        .collect()
}

impl Compiled {
    pub fn new(triple: &str, flags: &[&str], ir: &str) -> Self {
        // That pass is in no pipeline, so every pass runs.
        let mir = llc(
            triple,
            &[flags, &["-stop-after=machineinstr-printer"]].concat(),
            ir,
        );
        let target = Target::new(major(), triple, options(flags)).unwrap();
        let text = String::from_utf8(mir).unwrap();
        let module = parse_printed(&text, &target).unwrap();
        Self {
            target,
            module,
            text,
        }
    }

    pub fn program(&self) -> Program<'_> {
        Program::new(&self.module, &self.target, Stage::Final)
    }

    /// The line with this number, which counts from 1.
    pub fn line(&self, number: u32) -> &str {
        self.text.lines().nth(number as usize - 1).unwrap().trim()
    }

    /// The same code with other lines in place of one.
    pub fn replacing(&self, number: u32, replacement: &[&str]) -> Self {
        let indented: Vec<String> = replacement
            .iter()
            .map(|line| format!("    {line}"))
            .collect();
        let mut lines: Vec<&str> = self.text.lines().collect();
        lines.splice(
            number as usize - 1..number as usize,
            indented.iter().map(String::as_str),
        );
        let text = lines.join("\n") + "\n";
        Self {
            module: parse_printed(&text, &self.target).unwrap(),
            target: self.target.clone(),
            text,
        }
    }

    /// The function at `index`, for a message.
    pub fn shown(&self, index: usize) -> String {
        let function = &self.module.functions[index];
        let lines: Vec<&str> = (function.blocks[0].line..function.lines.end)
            .map(|number| self.line(number))
            .collect();
        lines.join("\n")
    }
}

pub fn clobber_some(names: &str, g: &mut Gen) -> String {
    let chosen = names.split(' ').filter(|_| u8::arbitrary(g) % 3 > 0);
    let list: Vec<String> = chosen.map(|name| format!("~{{{name}}}")).collect();
    format!("call void asm sideeffect \"\", \"{}\"()", list.join(","))
}
