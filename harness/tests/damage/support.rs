//! Correct code from the llc at hand, to be damaged.

use std::sync::LazyLock;

use regdiff::llc::Llc;
use regdiff_reimpl::mir::Module;
use regdiff_reimpl::target::{Options, Target};
use regdiff_reimpl::text::parse_printed;
use regdiff_reimpl::verify::{Judgement, Program, Rule, Stage};

pub use crate::targets::clobber_some;
use crate::targets::targets_of;

pub const FUNCTIONS: usize = 8;

pub fn targets() -> Vec<(&'static str, &'static str, &'static str)> {
    targets_of(&LLC)
}

pub struct Compiled {
    pub target: Target,
    pub module: Module,
    pub text: String,
}

/// The llc at hand.
pub static LLC: LazyLock<Llc> = LazyLock::new(|| {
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

    /// The same code, held against other IR or other flags: what llc would give if it overlooked them.
    pub fn held_to(&self, (old, new): (&str, &str), flags: &[&str]) -> Self {
        let (ir, code) = self.text.split_once("\n...\n").unwrap();
        assert!(ir.contains(old), "no `{old}` in\n{ir}");
        let text = format!("{}\n...\n{code}", ir.replace(old, new));
        let target = Target::new(major(), &self.target.triple.text, options(flags)).unwrap();
        Self {
            module: parse_printed(&text, &target).unwrap(),
            target,
            text,
        }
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
        self.with_lines(&lines)
    }

    pub fn with_lines(&self, lines: &[&str]) -> Self {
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

#[track_caller]
pub fn assert_breaks(judgement: Judgement, rule: Rule, code: &Compiled) {
    let is_caught = matches!(&judgement, Judgement::Faults(faults) if faults.iter().any(|fault| fault.rule == rule));
    assert!(is_caught, "{judgement:?}, not {rule:?}:\n{}", code.text);
}
