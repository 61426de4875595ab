//! Describes how to link and run code for one target, and where its assembly stub stores the registers.
//! Each `arch/NAME/exec.rs` fills this in.

use std::ops::Range;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::{Arch, ObjectFormat, Target};

pub(crate) struct Platform {
    /// As qemu spells it, and as a triple starts.
    pub name: &'static str,
    pub is_64_bit: bool,
    pub is_little_endian: bool,
    pub clang_flags: &'static [&'static str],
    /// qemu's name for the processor with the most extensions.
    pub cpu: &'static str,
    /// Put before llc's assembly, which does not say which extensions it uses.
    pub directives: &'static str,
    /// Rewrites what today's assembler refuses in an older llc's assembly.
    pub prepare: fn(&str) -> String,
    /// Defines the runtime's entry points and the macros `regdiff_enter` and `regdiff_leave`.
    pub stub: &'static str,
    pub call: &'static str,
    /// How many bytes that call puts on the stack.
    pub pushed: i64,
    /// Patterns of the target's own sections that the link leaves out.
    pub discarded: &'static str,
    /// The feature with which the stub moves the wide vector registers.
    pub wide_feature: Option<&'static str>,
    /// Whether a direct call's reach is so short that the linker adds thunks.
    pub has_thunks: bool,
    /// Registers that only stand for others until the prologue is in, and have the encoding 0.
    pub stand_ins: &'static [&'static str],
    pub banks: &'static [Bank],
}

/// The first `count` registers of a class, each at `start + stride * encoding`.
pub(crate) struct Bank {
    pub class: &'static str,
    pub count: usize,
    pub start: usize,
    pub stride: usize,
    pub size: usize,
}

/// One register's bytes in the image.
pub(crate) struct Cell {
    pub reg: PhysReg,
    pub bytes: Range<usize>,
    pub is_integer: bool,
}

pub(crate) const fn integers(class: &'static str, count: usize, size: usize) -> Bank {
    Bank {
        class,
        count,
        start: 0,
        stride: 8,
        size,
    }
}

pub(crate) const fn vectors(class: &'static str, count: usize, size: usize) -> Bank {
    Bank {
        class,
        count,
        start: 256,
        stride: 32,
        size,
    }
}

impl Platform {
    /// The fields that most platforms share.
    pub const PLAIN: Self = Self {
        name: "",
        is_64_bit: true,
        is_little_endian: true,
        clang_flags: &[],
        cpu: "max",
        directives: "",
        prepare: str::to_owned,
        stub: "",
        call: "",
        pushed: 0,
        discarded: "",
        wide_feature: None,
        has_thunks: false,
        stand_ins: &[],
        banks: &[],
    };

    pub fn all() -> impl Iterator<Item = &'static Self> {
        Arch::ALL.into_iter().flat_map(Self::of_arch)
    }

    pub fn of(target: &Target) -> Option<&'static Self> {
        let triple = &target.triple;
        Self::of_arch(triple.arch).iter().find(|platform| {
            triple.object_format() == ObjectFormat::Elf
                && [triple.is_64_bit(), triple.has_wide_pointers()] == [platform.is_64_bit; 2]
                && triple.is_little_endian() == platform.is_little_endian
        })
    }

    pub fn emulator(&self) -> String {
        format!("qemu-{}", self.name)
    }

    /// Each register before those that are part of it.
    pub fn cells(&self, target: &Target) -> Vec<Cell> {
        let tables = &target.tables;
        let mut cells = Vec::new();
        for bank in self.banks {
            let members = tables
                .class_named(bank.class)
                .into_iter()
                .flat_map(|class| class.members.iter());
            for reg in members.filter(|&reg| !self.stand_ins.contains(&tables.reg_name(reg))) {
                let number = usize::from(tables.encoding(reg));
                let start = bank.start + bank.stride * number;
                if number < bank.count {
                    cells.push(Cell {
                        reg,
                        bytes: start..start + bank.size,
                        is_integer: start < 256,
                    });
                }
            }
        }
        cells
    }

    pub fn runs_natively(&self) -> bool {
        cfg!(target_os = "linux") && self.name == std::env::consts::ARCH
    }
}
