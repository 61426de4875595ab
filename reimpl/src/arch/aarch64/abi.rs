//! The Procedure Call Standard for the Arm 64-bit Architecture (AAPCS64), with Apple's and
//! Microsoft's additions.

mod scalable;

use super::AArch64;
use super::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::target::Target;
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{
    Abi, FuncletCall, Machine, Pops, Roles, Signature, TableLimits, UnitSet,
};
use scalable::uses_scalable_registers;

/// AAPCS64, "General-purpose Registers" and "SIMD and Floating-Point registers".
const BASE: &str = "x19-28 fp d8-15";
/// The Vector Function ABI, "Vector Procedure Call Standard".
const VECTOR: &str = "x19-28 fp q8-23";
/// AAPCS64, "Scalable vector registers" and "Scalable Predicate Registers".
const SCALABLE: &str = "x19-28 fp z8-23 p4-15";

/// Scalable frames are followed at this `vscale`, at which no scalable size passes for a fixed one.
const SOME_VSCALE: i64 = 13;

impl Abi for AArch64 {
    fn roles(&self, _: &Target) -> Roles {
        Roles {
            stack_pointer: "sp",
            link: "lr",
            shadow_stacks: &["x18"],
            frame_pointers: &["fp", "x19"],
            // AAPCS64, "Use of IP0 and IP1 by the linker". lld's `AArch64ADRPThunk` takes the first.
            thunk_scratch: &["x16", "x17"],
            scratch: &["x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15"],
            landing_pad: &["x0", "x1"],
            unjudged: &["vg"],
            ..Roles::default()
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[
            (
                "csr_aarch64_aapcs csr_darwin_aarch64_aapcs csr_win_aarch64_aapcs",
                BASE,
            ),
            (
                "csr_aarch64_aapcs_swifterror csr_darwin_aarch64_aapcs_swifterror",
                BASE,
            ),
            (
                "csr_aarch64_aapcs_thisreturn csr_darwin_aarch64_aapcs_thisreturn",
                "x0 x19-28 fp d8-15",
            ),
            (
                "csr_aarch64_aavpcs csr_darwin_aarch64_aavpcs csr_win_aarch64_aavpcs",
                VECTOR,
            ),
            (
                "csr_aarch64_sve_aapcs csr_darwin_aarch64_sve_aapcs csr_win_aarch64_sve_aapcs",
                SCALABLE,
            ),
            ("csr_aarch64_aapcs_scs", "x18-28 fp d8-15"),
            ("csr_aarch64_aavpcs_scs", "x18-28 fp q8-23"),
            ("csr_aarch64_sve_aapcs_scs", "x18-28 fp z8-23 p4-15"),
        ]
    }

    fn masks_of_helpers(&self) -> &'static [&'static str] {
        &["_tls", "cfguard", "_sme_", "stackprobe"]
    }

    fn other_conventions(&self) -> &'static [CallConv] {
        &[
            CallConv::WIN64,
            CallConv::AARCH64_VECTOR,
            CallConv::AARCH64_SVE_VECTOR,
        ]
    }

    fn vector_routines(&self) -> &'static [&'static str] {
        &["_ZGV", "armpl_"]
    }

    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[("fp-armv8", "z0-31"), ("sve sme", "p0-15")]
    }

    fn register_alias(&self, name: &str, _: &Target) -> Option<String> {
        Some(match (name, numbered(name)) {
            ("cc", _) => "nzcv".to_owned(),
            ("ip0", _) => "x16".to_owned(),
            ("ip1", _) => "x17".to_owned(),
            (_, Some(("x" | "r", 29))) => "fp".to_owned(),
            (_, Some(("x" | "r", 30))) => "lr".to_owned(),
            (_, Some(("r", number))) => format!("x{number}"),
            (_, Some(("v", number))) => format!("q{number}"),
            (_, Some(("pn", number))) => format!("p{number}"),
            _ => return None,
        })
    }

    /// AAPCS64, "The Frame Pointer".
    /// The runtime loads the callee-saved registers of the frame that it unwinds. A `__finally` block
    /// also gets the frame pointer as its second argument.
    fn funclet_call(&self, target: &Target, is_structured: bool) -> Option<FuncletCall> {
        target.triple.is_windows().then_some(FuncletCall {
            frame: is_structured.then_some("x1"),
            frame_home: None,
            restores_pointers: true,
            owned: 0,
            continuation: "x0",
        })
    }

    fn has_frame_records(&self, _: &Signature) -> bool {
        true
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        let has_swift_error = function.has_swift_error();
        let mask = |name| machine.named_mask(&[name, "csr_aarch64_aapcs"]);
        let mut units = match function.convention {
            CallConv::GHC => machine.no_units(),
            CallConv::PRESERVE_NONE => mask("csr_aarch64_noneregs"),
            CallConv::ANY_REG => mask("csr_aarch64_allregs"),
            CallConv::CXX_FAST_TLS if function.target.triple.is_darwin() => {
                mask("csr_darwin_aarch64_cxx_tls")
            }
            CallConv::AARCH64_VECTOR => machine.listed(VECTOR),
            CallConv::AARCH64_SVE_VECTOR => machine.listed(SCALABLE),
            CallConv::C | CallConv::FAST
                if uses_scalable_registers(function) && !has_swift_error =>
            {
                machine.listed(SCALABLE)
            }
            CallConv::AARCH64_SME_FROM_X0 => {
                mask("csr_aarch64_sme_abi_support_routines_preservemost_from_x0")
            }
            CallConv::AARCH64_SME_FROM_X1 => {
                mask("csr_aarch64_sme_abi_support_routines_preservemost_from_x1")
            }
            CallConv::AARCH64_SME_FROM_X2 => {
                mask("csr_aarch64_sme_abi_support_routines_preservemost_from_x2")
            }
            CallConv::SWIFT_TAIL => mask("csr_aarch64_aapcs_swifttail"),
            CallConv::PRESERVE_MOST if !has_swift_error => mask("csr_aarch64_rt_mostregs"),
            CallConv::PRESERVE_ALL if !has_swift_error => mask("csr_aarch64_rt_allregs"),
            _ => machine.listed(BASE),
        };
        let features = function.subtarget.features();
        let extra =
            features.filter_map(|feature| machine.tables.reg(feature.strip_prefix("call-saved-")?));
        units.union_with(&machine.units_of(extra));
        if has_swift_error {
            units.difference_with(&machine.listed("x21"));
        }
        units
    }

    /// AAPCS64, "General-purpose Registers", leaves r18 to the platform. These keep it for themselves.
    fn fixed(&self, function: &Signature) -> &'static [&'static str] {
        let triple = &function.target.triple;
        let others = ["android", "fuchsia", "ohos", "liteos"];
        if triple.is_darwin() || triple.is_windows() || others.iter().any(|os| triple.has(os)) {
            &["x18"]
        } else {
            &[]
        }
    }

    /// AAPCS64, "Universal stack constraints", allows none. Apple grants one, and a flag of llc assumes it.
    fn red_zone(&self, function: &Signature) -> i64 {
        match function.target.triple.is_darwin() || function.target.options.is_on("aarch64-redzone")
        {
            true if !function.has_attribute("noredzone") => 128,
            _ => 0,
        }
    }

    fn pops(&self, function: &Signature) -> Pops {
        let may_pop = matches!(
            function.convention,
            CallConv::FAST | CallConv::TAIL | CallConv::SWIFT_TAIL
        );
        match may_pop && function.guarantees_tail_calls() && !function.passes_only_words(8) {
            // Apple packs narrow arguments.
            true => (function.stacked_scalars(8, 8, function.has_feature("fp-armv8").then_some(8)))
                .filter(|&bytes| bytes == 0 || !function.target.triple.is_darwin())
                .map_or_else(
                    || Pops::up_to(function.argument_bound()),
                    |bytes| Pops::exactly(bytes.next_multiple_of(16) as i64),
                ),
            false => Pops::NOTHING,
        }
    }

    fn vector_bytes(&self, function: &Signature) -> i64 {
        let stated = function
            .target
            .options
            .get("aarch64-sve-vector-bits-max")
            .and_then(|bits| bits.parse::<i64>().ok());
        let stated = stated
            .filter(|bits| (128..=2048).contains(bits))
            .map(|bits| bits / 128);
        16 * function.fixed_vscale().or(stated).unwrap_or(SOME_VSCALE)
    }

    fn vscale(&self, function: &Signature) -> i64 {
        self.vector_bytes(function) / 16
    }

    /// VG counts a vector's 64-bit granules.
    fn vector_measure(&self, register: &str, function: &Signature) -> Option<i64> {
        (register == "vg").then(|| self.vector_bytes(function) / 8)
    }

    /// "DWARF for the Arm 64-bit Architecture", "DWARF register names".
    fn dwarf_register(&self, number: u16, _: &Target) -> Option<String> {
        Some(match number {
            0..=28 => format!("x{number}"),
            29 => "fp".to_owned(),
            30 => "lr".to_owned(),
            31 => "sp".to_owned(),
            46 => "vg".to_owned(),
            48..=63 => format!("p{}", number - 48),
            64..=95 => format!("d{}", number - 64),
            96..=127 => format!("z{}", number - 96),
            _ => return None,
        })
    }

    fn table_limits(&self, function: &Signature) -> TableLimits {
        let between_calls = if !Quirks::of(function.target).is_asynchronous {
            Some("this llc's unwind tables for AArch64 are only meant to hold at calls")
        } else if function.has_attribute("minsize") {
            Some("AArch64's unwind tables for `minsize` functions are only meant to hold at calls")
        } else {
            None
        };
        TableLimits {
            between_calls,
            ..TableLimits::default()
        }
    }
}
