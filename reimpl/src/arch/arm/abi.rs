//! The Procedure Call Standard for the Arm Architecture (AAPCS), and Apple's variant.
//!
//! AAPCS, "Universal stack constraints", allows no red zone.

use super::Arm;
use crate::mir::ir::CallConv;
use crate::target::{ObjectFormat, Target};
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{
    Abi, Machine, Pops, Roles, Signature, StackAlignment, TableLimits, UnitSet,
};

/// AAPCS, "Core registers" and "VFP register usage conventions".
const AAPCS: &str = "r4-11 d8-15";
/// On Apple's systems, r9 is scratch.
const APPLE: &str = "r4-8 r10 r11 d8-15";

impl Abi for Arm {
    fn roles(&self, _: &Target) -> Roles {
        Roles {
            stack_pointer: "sp",
            link: "lr",
            frame_pointers: &["r7", "r11", "r6"],
            // AAPCS, "Use of IP by the linker", as in lld's `ARMV7PILongThunk`.
            thunk_scratch: &["r12"],
            scratch: &["r0", "r1", "r2", "r3"],
            landing_pad: &["r0", "r1"],
            unjudged: &["pc", "itstate"],
            ..Roles::default()
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("csr_aapcs csr_aapcs_swifterror", AAPCS),
            ("csr_aapcs_thisreturn", "r0 r4-11 d8-15"),
            ("csr_ios csr_ios_swifterror", APPLE),
            ("csr_ios_thisreturn", "r0 r4-8 r10 r11 d8-15"),
        ]
    }

    fn masks_of_helpers(&self) -> &'static [&'static str] {
        &["tlscall", "cfguard"]
    }

    fn other_conventions(&self) -> &'static [CallConv] {
        &[
            CallConv::ARM_APCS,
            CallConv::ARM_AAPCS,
            CallConv::ARM_AAPCS_VFP,
        ]
    }

    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[("fpregs vfp2", "d0-15"), ("d32 neon", "d16-31")]
    }

    /// AAPCS, "Core registers".
    fn register_alias(&self, name: &str, _: &Target) -> Option<String> {
        let number = match (name, numbered(name)) {
            ("cc", _) => return Some("cpsr".to_owned()),
            ("r13", _) => return Some("sp".to_owned()),
            ("r14", _) => return Some("lr".to_owned()),
            ("sb", _) => 9,
            ("sl", _) => 10,
            ("fp", _) => 11,
            ("ip", _) => 12,
            (_, Some(("a", number @ 1..=4))) => number - 1,
            (_, Some(("v", number @ 1..=8))) => number + 3,
            _ => return None,
        };
        Some(format!("r{number}"))
    }

    /// AAPCS, "The Frame Pointer".
    fn has_frame_records(&self, _: &Signature) -> bool {
        true
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        let darwin = function.target.triple.is_darwin();
        let mut units = match function.convention {
            CallConv::GHC => machine.no_units(),
            CallConv::CXX_FAST_TLS if darwin => machine.named_mask(&["csr_ios_cxx_tls"]),
            CallConv::SWIFT_TAIL if darwin => machine.named_mask(&["csr_ios_swifttail"]),
            CallConv::SWIFT_TAIL => machine.named_mask(&["csr_aapcs_swifttail"]),
            _ => machine.listed(if darwin { APPLE } else { AAPCS }),
        };
        if function.has_swift_error() {
            units.difference_with(&machine.listed("r8"));
        }
        if let Some(kept) = self.handler_preserves(function, machine) {
            units.intersect_with(&kept);
        }
        units
    }

    /// On an exception, an M-profile processor saves what
    /// AAPCS lets a function change. The others save nothing, but bank r8 to r12 for FIQ. clang
    /// documents that their handlers leave the floating-point registers to the author.
    fn handler_preserves(&self, function: &Signature, machine: &Machine) -> Option<UnitSet> {
        let kind = function.attributes.get("interrupt")?;
        let core = if kind == "FIQ" { "r0-7" } else { "r0-12" };
        let lists: &[(&str, &str)] = match function.has_attribute("save-fp") {
            true => &[("", core), ("fpregs", "d0-15"), ("d32", "d16-31")],
            false => &[("", core)],
        };
        (!function.has_feature("mclass")).then(|| machine.listed_for(function, lists))
    }

    /// AAPCS, "Core registers": r9 is the static base of position-independent data. LLVM also
    /// leaves it to Darwin before ARMv6.
    fn fixed(&self, function: &Signature) -> &'static [&'static str] {
        let model = function.target.options.get("relocation-model");
        let is_darwins = function.target.triple.is_darwin() && !function.has_feature("v6");
        if is_darwins || model.is_some_and(|model| model.ends_with("rwpi")) {
            &["r9"]
        } else {
            &[]
        }
    }

    fn frame_registers(&self, function: &Signature) -> &'static [&'static str] {
        let triple = &function.target.triple;
        let is_low = function.has_feature("thumb-mode")
            && !triple.is_windows()
            && !function.has_feature("aapcs-frame-chain");
        match is_low || triple.is_darwin() {
            true => &["r7", "r6"],
            false => &["r11", "r6"],
        }
    }

    /// AAPCS, "Universal stack constraints", has only a word between calls, which is all that a
    /// handler can count on. llc leaves it to the front end to say so, with `alignstack`.
    fn stack_alignment(&self, function: &Signature, _: &Machine) -> StackAlignment {
        let usual = StackAlignment::always(public_alignment(function));
        match function.has_attribute("alignstack") {
            true => usual.forced(function, 4),
            false => usual,
        }
    }

    fn pops(&self, function: &Signature) -> Pops {
        let may_pop = matches!(
            function.convention,
            CallConv::FAST | CallConv::TAIL | CallConv::SWIFT_TAIL
        );
        match may_pop && function.guarantees_tail_calls() && !function.passes_only_words(4) {
            true => function.stacked_scalars(4, 4, None).map_or_else(
                || Pops::up_to(function.argument_bound()),
                |bytes| Pops::exactly(bytes.next_multiple_of(public_alignment(function)) as i64),
            ),
            false => Pops::NOTHING,
        }
    }

    /// "DWARF for the Arm Architecture", "DWARF register names".
    fn dwarf_register(&self, number: u16, _: &Target) -> Option<String> {
        Some(match number {
            0..=12 => format!("r{number}"),
            13 => "sp".to_owned(),
            14 => "lr".to_owned(),
            256..=287 => format!("d{}", number - 256),
            _ => return None,
        })
    }

    fn table_limits(&self, function: &Signature) -> TableLimits {
        let (triple, model) = (
            &function.target.triple,
            function.target.options.get("exception-model"),
        );
        let is_dwarf =
            model == Some("dwarf") || triple.has("netbsd") || triple.arch_name().ends_with("v7k");
        let is_elf = triple.object_format() == ObjectFormat::Elf;
        let has_ehabi = is_elf && (triple.text.contains("eabi") || triple.has("android"));
        TableLimits {
            ships_other_format: has_ehabi,
            other_format: match triple.object_format() {
                _ if is_dwarf => None,
                ObjectFormat::Elf if !has_ehabi => Some(
                    "llc puts no instructions in its EHABI entries unless the triple names an EABI",
                ),
                ObjectFormat::Elf => Some(
                    "ARM's EHABI directives are made by the assembly printer and are not in the MIR",
                ),
                _ => Some("exceptions on this target use setjmp and longjmp, and no table"),
            },
            epilogue: Some("ARM's unwind tables do not describe epilogues"),
            ..TableLimits::default()
        }
    }
}

/// AAPCS, "Stack constraints at a public interface", has 8 bytes, the older APCS 4 and watchOS 16.
/// The data layout tells which of them a module is for.
fn public_alignment(function: &Signature) -> u64 {
    let (layout, triple) = (&function.module.ir.data_layout, &function.target.triple);
    let mut parts = layout.iter().flat_map(|layout| layout.split('-'));
    let bits = parts.find_map(|part| part.strip_prefix('S')?.parse::<u64>().ok());
    match bits.filter(|&bits| bits >= 32 && bits.is_power_of_two()) {
        Some(bits) => bits / 8,
        None if triple.arch_name().ends_with("v7k") => 16,
        None if triple.is_darwin() => 4,
        None => 8,
    }
}
