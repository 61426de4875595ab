//! Has llc turn instructions into bytes, each in a function of its own.
//!
//! llc's object writer cuts an operand to its field without a word. So llc first prints the
//! instruction, and it is run only if the assembler takes that text.

use std::collections::HashMap;
use std::process::Output;
use std::sync::LazyLock;

use object::{Object, ObjectSection, ObjectSymbol};
use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::text::print_instr;
use regex_lite::Regex;

use crate::bench::{Bench, LLC};
use crate::draw::TARGET;

/// A crash repeats the work on at most this many.
const BATCH: usize = 1500;

#[derive(Clone)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// Where it goes on, and where it branches to.
    pub exits: [usize; 2],
}

struct Assembler<'a> {
    bench: &'a Bench<'a>,
    instrs: &'a [&'a Instr],
    /// Why an instruction has no code, by its number.
    refusals: HashMap<usize, String>,
}

/// The code of each, or why it has none.
pub fn assemble(bench: &Bench, instrs: &[&Instr]) -> Vec<Result<Code, String>> {
    let mut assembler = Assembler {
        bench,
        instrs,
        refusals: HashMap::new(),
    };
    // Only pseudo-instructions are likely to crash llc.
    let is_pseudo = |&number: &usize| bench.target.tables.desc(instrs[number].opcode).is_pseudo();
    let (pseudos, others): (Vec<_>, Vec<_>) = (0..instrs.len()).partition(is_pseudo);
    let mut codes = HashMap::new();
    for batch in pseudos.chunks(BATCH / 10).chain(others.chunks(BATCH)) {
        for text in assembler.compile(batch, "asm") {
            assembler.read_back(&String::from_utf8_lossy(&text));
        }
        for object in assembler.compile(batch, "obj") {
            codes.extend(assembler.functions_of(&object));
        }
    }
    let result = |number| match assembler.refusals.remove(&number) {
        Some(reason) => Err(reason),
        None => (codes.remove(&number)).ok_or("its code needs a linker".to_owned()),
    };
    (0..instrs.len()).map(result).collect()
}

fn first_error(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let mut lines = text.lines();
    let error = lines.find(|line| line.to_lowercase().contains("error:"));
    error.unwrap_or("it crashes").to_owned()
}

impl Assembler<'_> {
    fn llc(&self, flags: &[&str], input: String) -> Output {
        let platform = self.bench.platform;
        let triple = format!("-mtriple={}", platform.triple);
        let flags = [&[&*triple, "-O0"], platform.flags, flags].concat();
        let llc = duct::cmd(LLC.path.as_os_str(), flags).stdin_bytes(input);
        let llc = llc.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let llc = llc.stdout_capture().stderr_capture().unchecked();
        llc.run().expect("llc starts")
    }

    fn function(&self, number: usize) -> String {
        let (instr, bench) = (self.instrs[number], self.bench);
        let [next, taken] = ["next", "taken"].map(|exit| {
            let filler = bench.platform.filler;
            let comma = if filler.contains(' ') { "," } else { "" };
            format!("{filler}{comma} pre-instr-symbol <mcsymbol {exit}{number}>")
        });
        let text = print_instr(instr, bench.target);
        let desc = bench.target.tables.desc(instr.opcode);
        let is_jump = desc.is_barrier() && instr.operands.contains(&TARGET);
        let successors = if is_jump { "%bb.2" } else { "%bb.1, %bb.2" };
        let body = match desc.is_branch() {
            true => format!("successors: {successors}\n    {text}\n  bb.1:\n    {next}\n  bb.2:"),
            false => format!("{text}\n    {next}"),
        };
        format!("---\nname: trial{number}\nbody: |\n  bb.0:\n    {body}\n    {taken}\n...\n")
    }

    /// llc's outputs for those that are not refused yet. Those on which it fails are refused.
    fn compile(&mut self, numbers: &[usize], filetype: &str) -> Vec<Vec<u8>> {
        static CULPRIT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"function:? +'?@?trial(\d+)").unwrap());
        let mut numbers = numbers.to_vec();
        numbers.retain(|number| !self.refusals.contains_key(number));
        if numbers.is_empty() {
            return Vec::new();
        }
        let filetype_flag = format!("-filetype={filetype}");
        let flags = ["-x=mir", "-start-before=postrapseudos", &filetype_flag];
        let output = self.llc(
            &flags,
            numbers.iter().map(|&it| self.function(it)).collect(),
        );
        if output.status.success() {
            return vec![output.stdout];
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let named = (CULPRIT.captures(&errors)).map(|found| found[1].parse().unwrap());
        let culprit = named.or((numbers.len() == 1).then_some(numbers[0]));
        if let Some(culprit) = culprit {
            // A pseudo-instruction that needs an earlier pass fails with any operands.
            let opcode = self.instrs[culprit].opcode;
            let is_pseudo = self.bench.target.tables.desc(opcode).is_pseudo();
            for &number in &numbers {
                if number == culprit || is_pseudo && self.instrs[number].opcode == opcode {
                    let reason = format!("llc refuses it: {}", first_error(&output));
                    self.refusals.insert(number, reason);
                }
            }
            return self.compile(&numbers, filetype);
        }
        let halves = numbers.chunks(numbers.len().div_ceil(2));
        halves.flat_map(|it| self.compile(it, filetype)).collect()
    }

    /// Refuses each function of which the assembler refuses a line.
    fn read_back(&mut self, assembly: &str) {
        static ERROR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"<inline asm>:(\d+):\d+: (?:error: )?(.*)").unwrap());
        // This directive would turn extensions off again.
        let is_kept = |line: &&str| !line.starts_with("\t.fpu");
        let lines: Vec<&str> = assembly.lines().filter(is_kept).collect();
        let quoted = |line: &&str| {
            let escaped = line.replace('\\', "\\5c").replace('"', "\\22");
            format!("module asm \"{escaped}\"\n")
        };
        let flags = ["-filetype=obj", "--no-warn"];
        let output = self.llc(&flags, lines.iter().map(quoted).collect());
        let errors = String::from_utf8_lossy(&output.stderr);
        let mut is_explained = output.status.success();
        for error in ERROR.captures_iter(&errors) {
            let earlier = &lines[..error[1].parse().unwrap()];
            let label = |line: &&str| line.strip_prefix("trial")?.split_once(':')?.0.parse().ok();
            if let Some(number) = earlier.iter().rev().find_map(label) {
                let text = earlier[earlier.len() - 1].trim();
                let reason = format!("the assembler refuses `{text}`: {}", &error[2]);
                self.refusals.entry(number).or_insert(reason);
                is_explained = true;
            }
        }
        assert!(is_explained, "llc cannot read its own assembly:\n{errors}");
    }

    /// Those without a relocation, with a trap at each exit.
    fn functions_of(&self, object: &[u8]) -> Vec<(usize, Code)> {
        let file = object::File::parse(object).unwrap();
        let text = file.section_by_name(".text").unwrap();
        let relocated: Vec<u64> = text.relocations().map(|(offset, _)| offset).collect();
        let symbols = file.symbols();
        let symbols: HashMap<&str, u64> = symbols
            .map(|symbol| (symbol.name().unwrap(), symbol.address()))
            .collect();
        let trap = self.bench.platform.trap;
        let function = |(name, &start): (&&str, &u64)| {
            let number: usize = name.strip_prefix("trial")?.parse().ok()?;
            let start = start & !self.bench.platform.mode_bit;
            let exit = |name| Some((symbols.get(&*format!("{name}{number}"))? - start) as usize);
            let exits = [exit("next")?, exit("taken")?];
            let length = exits[1] + trap.len();
            let mut bytes = text.data().unwrap()[start as usize..][..length].to_vec();
            for exit in exits {
                bytes[exit..][..trap.len()].copy_from_slice(trap);
            }
            let is_inside = |offset| (start..start + length as u64).contains(offset);
            (!relocated.iter().any(is_inside)).then_some((number, Code { bytes, exits }))
        };
        symbols.iter().filter_map(function).collect()
    }
}
