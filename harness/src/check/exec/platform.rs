//! What it takes to run code of each architecture, and where its stub keeps the registers.

use std::ops::Range;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::{Arch, ObjectFormat, Target};

pub(super) struct Platform {
    /// As qemu spells it, and as a triple starts.
    pub name: &'static str,
    pub clang_flags: &'static [&'static str],
    /// qemu's name for the processor with the most extensions.
    pub cpu: &'static str,
    /// Put before llc's assembly, which does not say which extensions it uses.
    pub directives: &'static str,
    /// Defines the runtime's entry points and the macros `regdiff_enter` and `regdiff_leave`.
    pub stub: &'static str,
    pub call: &'static str,
    /// The feature with which the stub moves the wide vector registers.
    pub wide_feature: Option<&'static str>,
    /// Whether a direct call's reach is so short that the linker adds thunks.
    pub has_thunks: bool,
    banks: &'static [Bank],
}

/// The first `count` registers of a class, each at `start + stride * encoding`.
struct Bank {
    class: &'static str,
    count: usize,
    start: usize,
    stride: usize,
    size: usize,
}

/// One register's bytes in the image.
pub(super) struct Cell {
    pub reg: PhysReg,
    pub bytes: Range<usize>,
    pub is_integer: bool,
}

const fn integers(class: &'static str, count: usize, size: usize) -> Bank {
    Bank {
        class,
        count,
        start: 0,
        stride: 8,
        size,
    }
}

const fn vectors(class: &'static str, count: usize, size: usize) -> Bank {
    Bank {
        class,
        count,
        start: 256,
        stride: 32,
        size,
    }
}

/// Registers that only stand for others until the prologue is in, and have the encoding 0.
const STAND_INS: [&str; 4] = ["fp8", "bp8", "zero8", "rip"];

const X86_64: Platform = Platform {
    name: "x86_64",
    cpu: "max",
    clang_flags: &["--target=x86_64-linux-gnu"],
    directives: "",
    stub: include_str!("stubs/x86_64.s"),
    call: "call",
    wide_feature: Some("avx"),
    has_thunks: false,
    banks: &[
        integers("gr64", 16, 8),
        integers("gr32", 16, 4),
        vectors("vr256", 16, 32),
        vectors("vr128", 16, 16),
    ],
};

const I386: Platform = Platform {
    name: "i386",
    clang_flags: &["--target=i686-linux-gnu"],
    stub: include_str!("stubs/i386.s"),
    banks: &[
        integers("gr32", 8, 4),
        vectors("vr256", 8, 32),
        vectors("vr128", 8, 16),
    ],
    ..X86_64
};

const AARCH64: Platform = Platform {
    name: "aarch64",
    cpu: "max",
    clang_flags: &["--target=aarch64-linux-gnu"],
    directives: ".arch armv9-a+crypto+sve2+sme+memtag\n",
    stub: include_str!("stubs/aarch64.s"),
    call: "bl",
    wide_feature: None,
    has_thunks: true,
    banks: &[
        integers("gpr64sp", 32, 8),
        integers("gpr32common", 31, 4),
        vectors("fpr128", 32, 16),
        vectors("fpr64", 32, 8),
    ],
};

const SYSTEMZ: Platform = Platform {
    name: "s390x",
    cpu: "max",
    clang_flags: &["--target=s390x-linux-gnu"],
    directives: ".machine z15\n",
    stub: include_str!("stubs/systemz.s"),
    call: "brasl %r14,",
    wide_feature: None,
    has_thunks: false,
    banks: &[
        integers("gr64bit", 16, 8),
        Bank {
            start: 4,
            ..integers("gr32bit", 16, 4)
        },
        vectors("vr128bit", 32, 16),
        vectors("fp64bit", 16, 8),
    ],
};

const POWERPC64: Platform = Platform {
    name: "ppc64le",
    cpu: "power10",
    clang_flags: &["--target=powerpc64le-linux-gnu"],
    directives: "",
    stub: include_str!("stubs/powerpc64.s"),
    call: "bl",
    wide_feature: None,
    has_thunks: true,
    banks: &[
        integers("g8rc", 32, 8),
        vectors("vrrc", 32, 16),
        Bank {
            start: 272,
            ..vectors("f8rc", 32, 8)
        },
        Bank {
            start: 1280,
            stride: 1,
            ..vectors("crrc", 8, 1)
        },
    ],
};

const ARM: Platform = Platform {
    name: "arm",
    cpu: "max",
    clang_flags: &["--target=armv7-linux-gnueabi"],
    directives: "",
    stub: include_str!("stubs/arm.s"),
    call: "bl",
    wide_feature: None,
    has_thunks: true,
    banks: &[
        integers("gpr", 14, 4),
        Bank {
            stride: 8,
            ..vectors("dpr", 32, 8)
        },
    ],
};

const RISCV64: Platform = Platform {
    name: "riscv64",
    cpu: "rv64,v=true,vext_spec=v1.0",
    clang_flags: &["--target=riscv64-linux-gnu"],
    directives: "",
    stub: include_str!("stubs/riscv64.s"),
    call: "call",
    wide_feature: None,
    has_thunks: false,
    banks: &[
        integers("gpr", 32, 8),
        vectors("fpr64", 32, 8),
        vectors("fpr32", 32, 4),
    ],
};

impl Platform {
    pub fn of(target: &Target) -> Option<&'static Self> {
        let triple = &target.triple;
        if triple.object_format() != ObjectFormat::Elf || triple.is_x32() {
            return None;
        }
        match (triple.arch, triple.is_64_bit(), triple.is_little_endian()) {
            (Arch::X86, true, _) => Some(&X86_64),
            (Arch::X86, false, _) => Some(&I386),
            (Arch::AArch64, true, true) => Some(&AARCH64),
            (Arch::SystemZ, ..) => Some(&SYSTEMZ),
            (Arch::PowerPc, true, true) => Some(&POWERPC64),
            (Arch::Arm, _, true) => Some(&ARM),
            (Arch::RiscV, true, true) => Some(&RISCV64),
            _ => None,
        }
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
            for reg in members.filter(|&reg| !STAND_INS.contains(&tables.reg_name(reg))) {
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
