//! The RISC-V ELF psABI.
//!
//! There is no red zone, and `call` spans 4 GiB, so lld makes no thunks.

use super::RiscV;
use super::isa::RESTORE;
use super::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::mir::{Function, MaskOperand};
use crate::target::Target;
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{
    Abi, Machine, Roles, Signature, StackAlignment, TableLimits, UnitSet,
};

/// "Register Convention". A floating-point register is preserved as far as the ABI's FLEN.
const INTEGER: &str = "x8 x9 x18-27";
const SINGLE: &str = "x8 x9 x18-27 f8-9_f f18-27_f";
const DOUBLE: &str = "x8 x9 x18-27 f8-9_d f18-27_d";
/// "ILP32E Calling Convention".
const EMBEDDED: &str = "x8 x9";
/// "Vector Register Convention", "Calling Convention Variant". "Standard Fixed-length Vector Calling
/// Convention Variant" has the same.
const VECTORS: &str = "v1-7 v24-31";

/// Scalable frames are followed at this length, at which no scalable size passes for a usual fixed one.
const SOME_VECTOR_BYTES: i64 = 8192;

impl Abi for RiscV {
    fn roles(&self, _: &Target) -> Roles {
        Roles {
            stack_pointer: "x2",
            link: "x1",
            // LLVM moved it from x18 to x3.
            shadow_stacks: &["x3", "x18"],
            frame_pointers: &["x8", "x9"],
            scratch: &["x10", "x11", "x12", "x13", "x14", "x15"],
            landing_pad: &["x10", "x11"],
            ..Roles::default()
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("csr_ilp32e_lp64e", EMBEDDED),
            ("csr_ilp32_lp64", INTEGER),
            ("csr_ilp32f_lp64f", SINGLE),
            ("csr_ilp32d_lp64d", DOUBLE),
            ("csr_ilp32_lp64_v", "x8 x9 x18-27 v1-7 v24-31"),
            (
                "csr_ilp32f_lp64f_v",
                "x8 x9 x18-27 f8-9_f f18-27_f v1-7 v24-31",
            ),
            (
                "csr_ilp32d_lp64d_v",
                "x8 x9 x18-27 f8-9_d f18-27_d v1-7 v24-31",
            ),
        ]
    }

    fn other_conventions(&self) -> &'static [CallConv] {
        &[CallConv::RISCV_VECTOR, CallConv::RISCV_VLS]
    }

    fn vector_routines(&self) -> &'static [&'static str] {
        &["_ZGV", "Sleef_"]
    }

    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[("f", "f0-31_d"), ("zve32x v", "v0-31")]
    }

    /// "Integer Register Convention" and "Floating-Point Register Convention".
    fn register_alias(&self, name: &str, _: &Target) -> Option<String> {
        let integer = |number: u32| format!("x{number}");
        let float = |number: u32| format!("f{number}_f");
        Some(match (name, numbered(name)) {
            ("ra", _) => integer(1),
            ("sp", _) => integer(2),
            ("gp", _) => integer(3),
            ("tp", _) => integer(4),
            ("fp", _) => integer(8),
            (_, Some(("t", number @ 0..=2))) => integer(number + 5),
            (_, Some(("t", number @ 3..=6))) => integer(number + 25),
            (_, Some(("s", number @ 0..=1))) => integer(number + 8),
            (_, Some(("s", number @ 2..=11))) => integer(number + 16),
            (_, Some(("a", number @ 0..=7))) => integer(number + 10),
            (_, Some(("f", number) | ("ft", number @ 0..=7))) => float(number),
            (_, Some(("ft", number @ 8..=11))) => float(number + 20),
            (_, Some(("fs", number @ 0..=1))) => float(number + 8),
            (_, Some(("fs", number @ 2..=11))) => float(number + 16),
            (_, Some(("fa", number @ 0..=7))) => float(number + 10),
            _ => return None,
        })
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        let abi = abi_letter(function, machine);
        let base = match abi {
            _ if function.convention == CallConv::GHC => return machine.no_units(),
            _ if function.has_feature("e") || abi == Some('e') => EMBEDDED,
            Some('d') if function.has_feature("d") => DOUBLE,
            Some('f') if function.has_feature("f") => SINGLE,
            _ => INTEGER,
        };
        let has_most = machine.tables.mask("csr_rt_mostregs").is_some();
        match function.convention {
            CallConv::RISCV_VECTOR | CallConv::RISCV_VLS => {
                machine.listed_for(function, &[("", base), ("zve32x", VECTORS)])
            }
            CallConv::PRESERVE_MOST if has_most && base != EMBEDDED => {
                machine.named_mask(&["csr_rt_mostregs"])
            }
            _ => machine.listed(base),
        }
    }

    /// A trap saves no register, so the handler saves all that it changes.
    fn handler_preserves(&self, function: &Signature, machine: &Machine) -> Option<UnitSet> {
        let integer = if function.has_feature("e") {
            "x5-15"
        } else {
            "x5-31"
        };
        let lists = [
            ("", integer),
            ("f", "f0-31_f"),
            ("d", "f0-31_d"),
            ("zve32x", "v0-31"),
            ("v", "v0-31"),
        ];
        function
            .has_attribute("interrupt")
            .then(|| machine.listed_for(function, &lists))
    }

    /// "Integer Register Convention": a signal handler may rely on gp and tp.
    fn fixed(&self, _: &Signature) -> &'static [&'static str] {
        &["x3", "x4"]
    }

    /// "Integer Calling Convention" keeps the stack aligned throughout, so a handler can count on
    /// that too. The embedded ABIs keep only a word.
    fn stack_alignment(&self, function: &Signature, machine: &Machine) -> StackAlignment {
        let is_embedded = function.has_feature("e") || abi_letter(function, machine) == Some('e');
        StackAlignment::always(if is_embedded { machine.word as u64 } else { 16 })
    }

    fn is_return_helper(&self, routine: &str) -> bool {
        routine.starts_with(RESTORE)
    }

    fn vector_bytes(&self, function: &Signature) -> i64 {
        let stated = function
            .target
            .options
            .get("riscv-v-vector-bits-max")
            .and_then(|bits| bits.parse::<i64>().ok());
        let stated = stated
            .filter(|bits| (64..=65536).contains(bits))
            .map(|bits| bits / 8);
        function
            .fixed_vscale()
            .map(|vscale| vscale * 8)
            .or(stated)
            .unwrap_or(SOME_VECTOR_BYTES)
    }

    fn vscale(&self, function: &Signature) -> i64 {
        self.vector_bytes(function) / 8
    }

    fn vector_measure(&self, register: &str, function: &Signature) -> Option<i64> {
        (register == "vlenb").then(|| self.vector_bytes(function))
    }

    /// "DWARF Register Numbers".
    fn dwarf_register(&self, number: u16, _: &Target) -> Option<String> {
        Some(match number {
            0..=31 => format!("x{number}"),
            32..=63 => format!("f{}_d", number - 32),
            96..=127 => format!("v{}", number - 96),
            0x1c22 => "vlenb".to_owned(),
            _ => return None,
        })
    }

    fn table_limits(&self, function: &Signature) -> TableLimits {
        let lacks_epilogues = !Quirks::of(function.target).describes_epilogues;
        TableLimits {
            epilogue: lacks_epilogues
                .then_some("this llc's unwind tables for RISC-V do not describe epilogues"),
            ..TableLimits::default()
        }
    }
}

/// The last letter of the ABI's name.
fn abi_letter(function: &Signature, machine: &Machine) -> Option<char> {
    let flags = &function.module.ir.module_flags;
    let stated = function.target.options.get("target-abi");
    (stated.or(flags.get("target-abi")))
        .and_then(|abi| abi.chars().last())
        .or_else(|| abi_in_use(function, machine))
}

/// The default ABI differs between releases, and follows the features, so it is read from the masks
/// in the functions that have the same features.
fn abi_in_use(function: &Signature, machine: &Machine) -> Option<char> {
    let has_same_features = |other: &&Function| {
        let other = function
            .module
            .ir_function(other)
            .subtarget(function.target);
        ["f", "d", "e"]
            .iter()
            .all(|name| other.has_feature(name) == function.has_feature(name))
    };
    let instrs = function
        .module
        .functions
        .iter()
        .take(64)
        .filter(|other| other.instrs().any(|instr| instr.masks().next().is_some()))
        .filter(has_same_features)
        .flat_map(|function| function.instrs());
    let mut names = instrs
        .flat_map(|instr| instr.masks())
        .filter_map(|mask| match mask {
            MaskOperand::Named(id) => machine.tables.named_mask(*id).0.strip_prefix("csr_ilp32"),
            MaskOperand::Custom(_) => None,
        });
    names.next()?.chars().next()
}
