//! Turns llc's assembly into a program that calls its functions, and runs that.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use regdiff_reimpl::mir::{IrFunction, Module, Operand};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::{Claim, returns_plainly};

use super::platform::{Cell, Platform};
use crate::check::Halt;
use crate::process::{Command, Ending, Finished, Limits, Scratch, find_tool};

const RUNTIME: &str = include_str!("runtime.c");
/// Beyond the reach of any direct call, and a few of them still fit 32 bits.
const FAR: usize = 0x1000_0000;
const MAX_FAR_SECTIONS: usize = 7;

/// One call from the stub.
pub(super) struct Probe<'a> {
    pub function: usize,
    pub claim: &'a Claim,
}

/// How one call with made-up arguments ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Run {
    /// With the bytes of the image that changed.
    Returned(Vec<usize>),
    /// On this signal, with the return address in no register or memory.
    Stranded(usize),
    Stopped(usize),
}

pub(super) struct Program<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub platform: &'a Platform,
    pub cells: &'a [Cell],
    pub probes: &'a [Probe<'a>],
}

/// Whether it can stand between quotes in assembly and in a linker script, where it is a pattern.
pub(super) fn is_quotable(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_control() || "\"\\*?[".contains(c))
}

impl Program<'_> {
    /// The runs of each probe.
    pub fn run(&self, assembly: &str, limits: Limits) -> Result<Vec<Vec<Run>>, Halt> {
        let platform = self.platform;
        let assembly = (platform.prepare)(assembly);
        let code = format!(
            "{}{assembly}\n{}{}",
            platform.directives,
            platform.stub,
            self.calls()
        );
        let files = [("case.s", code), ("runtime.c", RUNTIME.to_owned())];
        let finished = link_and_run(platform, &files, &self.layout(), limits)?;
        if !finished.succeeded() && finished.ending != Ending::TimedOut {
            return Err(Halt::unsupported(
                "run",
                format!(
                    "the stub did not run to its end: {}",
                    finished.stderr.trim()
                ),
            ));
        }
        let mut runs = vec![Vec::new(); self.probes.len()];
        for (probe, run) in finished.text().lines().filter_map(read_line) {
            runs.get_mut(probe)
                .into_iter()
                .for_each(|runs| runs.push(run.clone()));
        }
        Ok(runs)
    }

    /// The probes, each in the section that its claim's calls come from, and the table of them.
    fn calls(&self) -> String {
        let (mut code, mut table, mut arguments) = (String::new(), String::new(), String::new());
        for (number, Probe { function, claim }) in self.probes.iter().enumerate() {
            let ir = self.module.ir_function(&self.module.functions[*function]);
            let section = claim
                .section
                .as_deref()
                .filter(|name| is_quotable(name))
                .unwrap_or(".text");
            code += &probe(self.platform, self.target, ir, number, section);
            let _ = writeln!(
                table,
                ".dc.a regdiff_probe_{number}, regdiff_resume_{number}, regdiff_arguments_{number}"
            );
            let _ = writeln!(arguments, "regdiff_arguments_{number}:");
            for &reg in &claim.arguments {
                let around = self.cells.iter().rfind(|cell| {
                    cell.reg == reg || self.target.tables.sub_regs(cell.reg).contains(&reg)
                });
                if let Some(cell) = around.filter(|cell| cell.is_integer) {
                    let _ = writeln!(
                        arguments,
                        ".short {}, {}",
                        cell.bytes.start,
                        cell.bytes.len()
                    );
                }
            }
            arguments.push_str(".short 0, 0\n");
        }
        format!(
            "{code}.data\n.p2align 3\n.globl regdiff_probes\nregdiff_probes:\n{table}.dc.a 0\n{arguments}{}",
            reserve(0x8_0000)
        )
    }

    /// Named sections lie far apart, and whatever the module only declares gets a stand-in.
    fn layout(&self) -> String {
        let mut script = format!(
            "ENTRY(_start)\nSECTIONS {{\n{}",
            sections(self.platform, 0x2_0000)
        );
        let definitions = self
            .module
            .ir
            .functions
            .iter()
            .filter(|function| function.is_definition);
        let sections: BTreeSet<&str> = definitions
            .filter_map(|function| function.section.as_deref())
            .collect();
        let far = sections
            .into_iter()
            .filter(|name| self.platform.has_thunks && is_quotable(name) && *name != ".text");
        for (name, place) in far.zip(1..=MAX_FAR_SECTIONS) {
            let _ = writeln!(
                script,
                ".regdiff_far_{place} {0:#x} : AT({0:#x}) {{ *(\"{name}\") }}",
                place * FAR
            );
        }
        script.push_str("}\n");
        let ir = &self.module.ir;
        for name in symbols(self.module) {
            let stand_in = match ir.function(name) {
                _ if ir.globals.contains_key(name) => "regdiff_memory + 0x10000",
                Some(function) if returns_plainly(function, self.target) => "regdiff_return",
                // The compiler's own routines may save registers or move the stack.
                None if !name.starts_with('_') => "regdiff_return",
                _ => "regdiff_give_up",
            };
            let _ = writeln!(script, "PROVIDE(\"{name}\" = {stand_in});");
        }
        script
    }
}

/// The code that fills the registers, calls a function and stores them again.
pub(super) fn probe(
    platform: &Platform,
    target: &Target,
    ir: &IrFunction,
    number: usize,
    section: &str,
) -> String {
    let prefix = if ir.binding.linkage.keyword() == "private" {
        ".L"
    } else {
        ""
    };
    let wide =
        (platform.wide_feature).is_some_and(|feature| ir.subtarget(target).has_feature(feature));
    let (call, name, wide) = (platform.call, &ir.name, u8::from(wide));
    format!(
        ".section \"{section}\", \"ax\", %progbits\n.p2align 4\nregdiff_probe_{number}:\nregdiff_enter {wide}\n\
         .set regdiff_callee_{number}, \"{prefix}{name}\"\n{call} regdiff_callee_{number}\nregdiff_resume_{number}:\nregdiff_leave {wide}\n"
    )
}

/// Assembly for the stack of a probe, and for so many bytes of memory.
pub(super) fn reserve(bytes: u64) -> String {
    format!(
        ".section .regdiff_memory, \"aw\", %progbits\n.zero {bytes:#x}\n.section .regdiff_stack, \"aw\", %progbits\n.zero 0x100000\n"
    )
}

/// The part of a linker script that places those and the ordinary sections.
pub(super) fn sections(platform: &Platform, memory: u64) -> String {
    format!(
        ".regdiff_memory {memory:#x} : {{ regdiff_memory = .; *(.regdiff_memory) }}\n\
         .regdiff_stack 0x200000 : {{ regdiff_stack = .; *(.regdiff_stack) regdiff_entry_stack = . - 4096; }}\n\
         .text 0x400000 : {{ *(.text) }}\n.rodata ALIGN(0x10000) : {{ *(.rodata .rodata.*) }}\n\
         .data ALIGN(0x10000) : {{ *(.data .data.*) }}\n.got : {{ *(.got .toc) }}\n.bss : {{ *(.bss .bss.*) }}\n\
         /DISCARD/ : {{ *({} .eh_frame .note*) }}\n",
        platform.discarded
    )
}

/// All that a module's assembly may name, and that a linker script can provide.
pub(super) fn symbols(module: &Module) -> BTreeSet<&str> {
    let instrs = module
        .functions
        .iter()
        .flat_map(|function| function.instrs());
    let used = instrs
        .flat_map(|instr| &instr.operands)
        .filter_map(Operand::as_symbol);
    let functions = module.ir.functions.iter().map(|function| &function.name);
    let names = used
        .map(|symbol| &symbol.name)
        .chain(module.ir.globals.keys())
        .chain(functions);
    names
        .map(|name| &**name)
        .filter(|name| is_quotable(name) && *name != "_GLOBAL_OFFSET_TABLE_")
        .collect()
}

/// Builds `files`, each a name and a text, into a program without a C library, and runs that.
pub(super) fn link_and_run(
    platform: &Platform,
    files: &[(&str, String)],
    script: &str,
    limits: Limits,
) -> Result<Finished, Halt> {
    // Emulators and linkers reserve far more address space than they use.
    let limits = Limits {
        memory: None,
        ..limits
    };
    let scratch = Scratch::new()?;
    let path = |name: &str| scratch.path().join(name);
    for (name, text) in files {
        fs::write(path(name), text)?;
    }
    fs::write(path("layout.ld"), script)?;
    let mut linker = std::ffi::OsString::from("--ld-path=");
    linker.push(tool("ld.lld")?);
    let link = Command::new(tool("clang")?)
        .args(platform.clang_flags)
        .args([
            "-O1",
            "-ffreestanding",
            "-fno-pic",
            "-fno-stack-protector",
            "-fno-strict-aliasing",
            "-nostdlib",
            "-static",
            "-Wl,--build-id=none,-z,norelro",
            "-w",
        ])
        .args([linker, "-T".into(), path("layout.ld").into()])
        .args(files.iter().map(|(name, _)| path(name)))
        .args(["-o".into(), path("program")])
        .run(limits)?;
    if !link.succeeded() {
        let error = link
            .stderr
            .lines()
            .find_map(|line| Some(line.split_once("error: ")?.1));
        return Err(Halt::unsupported(
            "link",
            format!(
                "the code cannot be assembled and linked: {}",
                error.unwrap_or("no reason given")
            ),
        ));
    }
    let command = match platform.runs_natively() {
        true => Command::new(path("program")),
        false => Command::new(tool(&platform.emulator())?)
            .args(["-cpu", platform.cpu])
            .arg(path("program")),
    };
    Ok(command.run(limits)?)
}

fn tool(name: &str) -> Result<PathBuf, Halt> {
    let missing = || {
        Halt::system(format!(
            "`exec` needs {name}, which `scripts/install-tools exec` installs"
        ))
    };
    find_tool(name).ok_or_else(missing)
}

fn read_line(line: &str) -> Option<(usize, Run)> {
    let mut words = line.split(' ');
    let number = |word: &str| usize::from_str_radix(word, 16).ok();
    let (probe, kind) = (number(words.next()?)?, words.next()?);
    let numbers: Vec<usize> = words.map(number).collect::<Option<_>>()?;
    match kind {
        "returned" => Some((probe, Run::Returned(numbers))),
        "stranded" => Some((probe, Run::Stranded(*numbers.first()?))),
        "stopped" => Some((probe, Run::Stopped(*numbers.first()?))),
        _ => None,
    }
}
