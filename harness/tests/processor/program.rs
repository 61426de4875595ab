//! Builds one program of many runs, and runs it natively or under qemu. `runtime.c` has the formats.

use std::collections::BTreeMap;
use std::fs;

use crate::assemble::Code;
use crate::bench::Bench;
use crate::inputs::Inputs;
use crate::layout::{REGION, Spot};
use crate::random::Random;

const CODE: u64 = 0x1000_0000;
/// Nothing is mapped after the memory, so an access that is wider than its step says can fault.
pub const MEMORY: std::ops::Range<u64> = 0x2001_0000 - 1024..0x2001_0000;

/// The addresses of one instruction's code.
#[derive(Clone, Copy)]
pub struct Site {
    pub start: u64,
    /// The illegal instructions that it falls into, and that it branches to.
    pub exits: [u64; 2],
}

pub struct Outcome {
    pub signal: u32,
    pub address: u64,
    /// The words of the image that changed.
    pub changed: BTreeMap<u32, u32>,
}

pub struct Program<'a> {
    bench: &'a Bench<'a>,
    code: Vec<u8>,
    runs: Vec<u32>,
    /// The words with which every run starts, where its inputs say nothing.
    pub background: BTreeMap<u32, u32>,
}

impl<'a> Program<'a> {
    pub fn new(bench: &'a Bench<'a>) -> Self {
        let mut program = Self {
            bench,
            code: Vec::new(),
            runs: Vec::new(),
            background: BTreeMap::new(),
        };
        let mut random = Random::of("background");
        let registers = bench.layout.pieces.values().flatten();
        let memory = MEMORY.step_by(4).map(|address| Spot {
            shift: 0,
            bits: 32,
            ..program.spot_of(address)
        });
        let spots = registers.map(|piece| piece.spot).chain(memory);
        let patches: Vec<_> = spots
            .map(|spot| (spot, spot.read(random.next() as u32)))
            .chain(bench.layout.constants.iter().copied())
            .collect();
        for &(spot, value) in &patches {
            *program.background.entry(spot.word).or_default() |= value << spot.shift;
        }
        program.push_patches(&patches);
        program
    }

    /// Of a byte of the memory.
    pub fn spot_of(&self, address: u64) -> Spot {
        let offset = (address - MEMORY.start) as u32;
        let is_little_endian = self.bench.target.triple.is_little_endian();
        Spot {
            word: (REGION + offset) / 4,
            shift: 8 * (if is_little_endian { offset } else { !offset } % 4),
            bits: 8,
        }
    }

    fn push_patches(&mut self, patches: &[(Spot, u32)]) {
        self.runs.push(patches.len() as u32);
        for &(spot, value) in patches {
            (self.runs).extend([spot.word, spot.mask(), value << spot.shift]);
        }
    }

    pub fn add_code(&mut self, code: &Code) -> Site {
        self.code.resize(self.code.len().next_multiple_of(64), 0);
        let start = CODE + self.code.len() as u64;
        self.code.extend(&code.bytes);
        Site {
            start,
            exits: code.exits.map(|exit| start + exit as u64),
        }
    }

    /// What the inputs make of the image.
    pub fn patches(&self, inputs: &Inputs) -> Vec<(Spot, u32)> {
        let mut patches = Vec::new();
        for (whole, value) in &inputs.registers {
            let pieces = self.bench.layout.pieces[whole].iter();
            patches.extend(pieces.map(|piece| (piece.spot, piece.encode(value))));
        }
        let bytes = inputs.memory.iter();
        patches.extend(bytes.map(|(&address, &byte)| (self.spot_of(address), byte.into())));
        patches
    }

    pub fn add_run(&mut self, site: Site, inputs: &Inputs) {
        let mut patches = self.patches(inputs);
        let counter = self.bench.layout.counter.iter().copied();
        patches.extend(counter.zip([site.start as u32, 0]));
        self.push_patches(&patches);
    }

    /// The outcome of each run, in their order.
    pub fn run(&self) -> Vec<Outcome> {
        let swap = match self.bench.target.triple.is_little_endian() {
            true => |word: u32| word,
            false => u32::swap_bytes,
        };
        let words = self.runs.iter().chain(&[0]);
        let output = self.execute(words.flat_map(|&word| swap(word).to_le_bytes()).collect());
        let chunks = output.chunks_exact(4);
        let mut words = chunks.map(|bytes| swap(u32::from_le_bytes(bytes.try_into().unwrap())));
        let outcome = || {
            let signal = words.next()?;
            let address = u64::from(words.next()?) | u64::from(words.next()?) << 32;
            let change = || Some((words.next().filter(|&it| it != u32::MAX)?, words.next()?));
            Some(Outcome {
                signal,
                address,
                changed: std::iter::from_fn(change).collect(),
            })
        };
        std::iter::from_fn(outcome).collect()
    }

    fn execute(&self, runs: Vec<u8>) -> Vec<u8> {
        let (platform, folder) = (self.bench.platform, tempfile::tempdir().unwrap());
        let data = ".section .trials, \"ax\"\n.incbin \"code\"\n\
                    .section .rodata\n.p2align 2\n.globl regdiff_runs\nregdiff_runs:\n.incbin \"runs\"\n";
        let script = format!(
            "SECTIONS {{ . = 0x400000; .text : {{ *(.text*) }} . = ALIGN(0x10000); .rodata : {{ *(.rodata*) }}
               . = ALIGN(0x10000); .data : {{ *(.data* .sdata*) }} .bss : {{ *(.bss* .sbss*) }}
               /DISCARD/ : {{ *(.ARM.exidx* .eh_frame) }}
               .trials {CODE:#x} : {{ *(.trials) }}
               .memory {:#x} : {{ *(.memory) }} regdiff_memory = {:#x}; }}",
            MEMORY.end - 0x10000,
            MEMORY.start
        );
        let memory = ".section .memory, \"aw\"\n.zero 0x10000\n";
        for (name, contents) in [
            ("runtime.c", include_bytes!("runtime.c").to_vec()),
            ("stub.s", platform.stub.into()),
            ("data.s", [data, memory].concat().into()),
            ("layout.ld", script.into()),
            ("code", self.code.clone()),
            ("runs", runs),
        ] {
            fs::write(folder.path().join(name), contents).unwrap();
        }
        let flags = "-O2 -ffreestanding -fno-pic -fno-stack-protector -fno-strict-aliasing -nostdlib \
                     -static -w --ld-path=ld.lld-22 -Wl,--build-id=none,-z,norelro -T layout.ld \
                     runtime.c stub.s data.s -o program";
        let context = format!("-DCONTEXT_WORDS={}", self.context_words());
        let flags = (platform.clang_flags.iter().copied())
            .chain(flags.split(' '))
            .chain([&*context]);
        let built = duct::cmd("clang-22", flags).dir(folder.path()).run();
        built.expect("clang-22 and lld-22 build the program");
        let (program, [architecture, cpu]) = (folder.path().join("program"), platform.emulator);
        let command = match cfg!(target_arch = "x86_64") && architecture == "x86_64" {
            true => duct::cmd!(program),
            false => duct::cmd!(format!("qemu-{architecture}"), "-cpu", cpu, program),
        };
        let output = command.dir(folder.path()).stdout_capture().run();
        output.expect("the program runs to its end").stdout
    }

    fn context_words(&self) -> u32 {
        let counter = self.bench.layout.counter.iter().map(|spot| spot.word);
        let words = self.background.keys().copied().chain(counter);
        words.filter(|&word| word < REGION / 4).max().unwrap() + 1
    }
}
