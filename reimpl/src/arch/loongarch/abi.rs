//! The Procedure Call Standard for the LoongArch Architecture, version 20231219.
//!
//! There is no red zone ("The stack"), and lld makes no range-extension thunks.

use super::LoongArch;
use crate::mir::ir::CallConv;
use crate::target::Target;
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{Abi, Machine, Roles, Signature, TableLimits, UnitSet};

/// "Subroutine Calling Sequence", "The registers". fs0 to fs7 are preserved as far as the ABI's FRLEN,
/// so the upper parts of the LSX and LASX registers never are.
const SOFT: &str = "r22-31";
const SINGLE: &str = "r22-31 f24-31";
const DOUBLE: &str = "r22-31 f24-31_64";

impl Abi for LoongArch {
    fn roles(&self, _: &Target) -> Roles {
        Roles {
            stack_pointer: "r3",
            link: "r1",
            frame_pointers: &["r22", "r31"],
            scratch: &["r4", "r5", "r6", "r7", "r8", "r9"],
            landing_pad: &["r4", "r5"],
            ..Roles::default()
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("csr_ilp32s_lp64s", SOFT),
            ("csr_ilp32f_lp64f", SINGLE),
            ("csr_ilp32d_lp64d", DOUBLE),
        ]
    }

    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[("f", "xr0-31 f0-31_64 fcc0-7")]
    }

    /// "General-purpose register convention" and "Floating-point register convention".
    fn register_alias(&self, name: &str, _: &Target) -> Option<String> {
        let name = name.trim_start_matches('$');
        let (bank, number) = match (name, numbered(name)) {
            ("ra", _) => ("r", 1),
            ("tp", _) => ("r", 2),
            ("sp", _) => ("r", 3),
            ("fp" | "s9", _) => ("r", 22),
            (_, Some(("a", number @ 0..=7))) => ("r", number + 4),
            (_, Some(("t", number @ 0..=8))) => ("r", number + 12),
            (_, Some(("s", number @ 0..=8))) => ("r", number + 23),
            (_, Some(("fa", number @ 0..=7))) => ("f", number),
            (_, Some(("ft", number @ 0..=15))) => ("f", number + 8),
            (_, Some(("fs", number @ 0..=7))) => ("f", number + 24),
            (_, plain) => plain?,
        };
        Some(format!("{bank}{number}"))
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        let llvms_own = match function.convention {
            CallConv::GHC => Some("csr_noregs"),
            CallConv::PRESERVE_MOST => Some("csr_mostregs"),
            CallConv::PRESERVE_NONE => Some("csr_noneregs"),
            _ => None,
        };
        match llvms_own.filter(|name| machine.tables.mask(name).is_some()) {
            Some(name) => machine.named_mask(&[name]),
            None => machine.listed(static_registers(function)),
        }
    }

    /// "General-purpose register convention": neither tp nor r21 is ever allocated.
    fn fixed(&self, _: &Signature) -> &'static [&'static str] {
        &["r2", "r21"]
    }

    /// "DWARF for the LoongArch Architecture", "DWARF Register Numbers".
    fn dwarf_register(&self, number: u16, _: &Target) -> Option<String> {
        match number {
            0..=31 => Some(format!("r{number}")),
            32..=63 => Some(format!("f{}_64", number - 32)),
            _ => None,
        }
    }

    fn table_limits(&self, _: &Signature) -> TableLimits {
        TableLimits {
            epilogue: Some("LoongArch's unwind tables do not describe epilogues"),
            ..TableLimits::default()
        }
    }
}

/// "The base ABI variants". Where none is named, the triple's environment implies one. No
/// variant speaks for bits that the processor lacks.
fn static_registers(function: &Signature) -> &'static str {
    let (flags, target) = (&function.module.ir.module_flags, function.target);
    let named = flags.get("target-abi").or(target.options.get("target-abi"));
    match named.and_then(|abi| abi.chars().last()) {
        _ if !function.has_feature("f") => SOFT,
        Some('s') => SOFT,
        None if target.triple.text.ends_with("sf") => SOFT,
        Some('f') => SINGLE,
        None if target.triple.text.ends_with("f32") => SINGLE,
        _ if !function.has_feature("d") => SINGLE,
        _ => DOUBLE,
    }
}
