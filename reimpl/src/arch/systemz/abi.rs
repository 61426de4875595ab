//! The ELF Application Binary Interface s390x Supplement.
//!
//! There is no red zone, and a branch spans 4 GiB, so lld makes no thunks.

use super::SystemZ;
use crate::mir::ir::CallConv;
use crate::target::Target;
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{
    Abi, Machine, Roles, Signature, StackAlignment, TableLimits, UnitSet,
};

/// "Register Preservation Rules".
const PRESERVED: &str = "r6-13d f8-15d";

impl Abi for SystemZ {
    fn roles(&self, _: &Target) -> Roles {
        Roles {
            stack_pointer: "r15d",
            link: "r14d",
            // "The Stack Frame": the caller provides the register save area.
            cfa_offset: 160,
            frame_pointers: &["r11d"],
            scratch: &["r1d", "r2d", "r3d", "r4d", "r5d"],
            landing_pad: &["r6d", "r7d"],
            ..Roles::default()
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[(
            "csr_systemz csr_systemz_elf csr_systemz_swifterror",
            PRESERVED,
        )]
    }

    fn register_alias(&self, name: &str, _: &Target) -> Option<String> {
        match (name, numbered(name)) {
            ("cc", _) => Some(name.to_owned()),
            (_, Some(("r" | "f", _))) => Some(format!("{name}d")),
            (_, Some(("a", _))) => Some(name.to_owned()),
            _ => None,
        }
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        match function.convention {
            CallConv::GHC => machine.no_units(),
            CallConv::ANY_REG if function.has_feature("vector") => {
                machine.named_mask(&["csr_systemz_allregs_vector"])
            }
            CallConv::ANY_REG => machine.named_mask(&["csr_systemz_allregs"]),
            _ if function.has_swift_error() => machine.named_mask(&["csr_systemz_swifterror"]),
            _ => machine.listed(PRESERVED),
        }
    }

    /// "Register Preservation Rules" reserves the first two access registers.
    fn fixed(&self, _: &Signature) -> &'static [&'static str] {
        &["a0", "a1"]
    }

    /// "The Stack Frame".
    fn stack_alignment(&self, _: &Signature, _: &Machine) -> StackAlignment {
        StackAlignment::always(8)
    }

    /// "DWARF Register Numbers".
    fn dwarf_register(&self, number: u16, _: &Target) -> Option<String> {
        const FLOATS: [u16; 16] = [0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15];
        match number.checked_sub(16) {
            None => Some(format!("r{number}d")),
            Some(place) => Some(format!("f{}d", FLOATS.get(usize::from(place))?)),
        }
    }

    fn table_limits(&self, _: &Signature) -> TableLimits {
        TableLimits {
            epilogue: Some("SystemZ's unwind tables do not describe epilogues"),
            ..TableLimits::default()
        }
    }
}
