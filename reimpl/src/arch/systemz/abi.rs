//! The ELF Application Binary Interface s390x Supplement, and the XPLINK convention of z/OS as LLVM has it.
//!
//! There is no red zone, and a branch spans 4 GiB, so lld makes no thunks.

use super::SystemZ;
use super::quirks::Quirks;
use crate::mir::ir::{CallConv, FloatKind, Type};
use crate::target::Target;
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{
    Abi, Machine, Roles, Signature, StackAlignment, TableLimits, UnitSet,
};

/// "Register Preservation Rules".
const PRESERVED: &str = "r6-13d f8-15d";

const SAVE_AREA: i64 = 160;

/// XPLINK's stack pointer lies this far below its frame. The frame starts with the function's own
/// saves, and then has room for all arguments of a call, also for those that go in registers.
const XPLINK_BIAS: i64 = 2048;
const XPLINK_SAVE_AREA: i64 = 128;
const XPLINK_REGISTER_ARGUMENTS: i64 = 24;

fn is_xplink(target: &Target) -> bool {
    target.triple.has("zos")
}

/// How far the area for the arguments of a call lies above the stack pointer.
pub(super) fn arguments_offset(target: &Target) -> i64 {
    match is_xplink(target) {
        true => XPLINK_BIAS + XPLINK_SAVE_AREA,
        false => SAVE_AREA,
    }
}

/// How many of XPLINK's general registers LLVM counts as taken by a named argument.
fn fixed_words(ty: &Type, function: &Signature) -> usize {
    let words = |ty| fixed_words(ty, function);
    match function.module.ir.resolve(ty) {
        Type::Vector { .. } if function.has_feature("vector") => 0,
        Type::Float(FloatKind::Fp128) => 2,
        Type::Array { count, element } | Type::Vector { count, element, .. } => {
            words(element).saturating_mul(*count as usize)
        }
        Type::Struct(fields) => fields.iter().map(words).fold(0, usize::saturating_add),
        _ => 1,
    }
}

impl Abi for SystemZ {
    fn roles(&self, target: &Target) -> Roles {
        if is_xplink(target) {
            return Roles {
                stack_pointer: "r4d",
                link: "r7d",
                cfa_offset: XPLINK_BIAS,
                callee_area: XPLINK_BIAS + XPLINK_SAVE_AREA + XPLINK_REGISTER_ARGUMENTS,
                frame_pointers: &["r8d"],
                scratch: &["r1d", "r2d", "r3d"],
                landing_pad: &["r1d", "r2d"],
                ..Roles::default()
            };
        }
        Roles {
            stack_pointer: "r15d",
            link: "r14d",
            // "The Stack Frame": the caller provides the register save area.
            cfa_offset: SAVE_AREA,
            callee_area: SAVE_AREA,
            canary_offset: 40,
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
            _ if is_xplink(function.target) => {
                machine.listed_for(function, &[("", "r8-15d f8-15d"), ("vector", "v16-23")])
            }
            CallConv::GHC => machine.no_units(),
            CallConv::ANY_REG if function.has_feature("vector") => {
                machine.named_mask(&["csr_systemz_allregs_vector"])
            }
            CallConv::ANY_REG => machine.named_mask(&["csr_systemz_allregs"]),
            _ if function.has_swift_error() => machine.named_mask(&["csr_systemz_swifterror"]),
            _ => machine.listed(PRESERVED),
        }
    }

    fn homed_arguments(&self, function: &Signature) -> Vec<(&'static str, i64)> {
        let target = function.target;
        if !function.var_arg || !is_xplink(target) || !Quirks::of(target).stores_variadic_registers
        {
            return Vec::new();
        }
        let words = function
            .params
            .iter()
            .map(|it| fixed_words(&it.ty, function));
        let homes = ["r1d", "r2d", "r3d"].into_iter();
        let homes = homes.zip((arguments_offset(target)..).step_by(8));
        homes.skip(words.fold(0, usize::saturating_add)).collect()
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
