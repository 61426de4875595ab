//! The 64-bit ELF ABIs for PowerPC, versions 1 and 2, and the 32-bit System V supplement.

use super::PowerPc;
use super::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::{ObjectFormat, Target};
use crate::verify::semantics::assembly::numbered;
use crate::verify::semantics::{Abi, Machine, Pops, Roles, Signature, TableLimits, UnitSet};

/// ELFv2, "Register Roles". LLVM's masks for the other two ABIs agree.
const PRESERVED_64: &[(&str, &str)] = &[("", "x14-31 f14-31 cr2-4"), ("altivec", "v20-31")];
const PRESERVED_32: &[(&str, &str)] = &[("", "r14-31 f14-31 cr2-4"), ("altivec", "v20-31")];

impl Abi for PowerPc {
    fn roles(&self, target: &Target) -> Roles {
        // Masks do not speak for the TOC pointer: the linker and the caller restore it between them.
        let common = Roles {
            unjudged: &["x2", "lr", "lr8", "zero8"],
            ..Roles::default()
        };
        match target.triple.is_64_bit() {
            true => Roles {
                stack_pointer: "x1",
                link: "lr8",
                // The back chain, and the words for the condition register and the link register.
                callee_area: 24,
                canary_offset: -0x7010,
                frame_pointers: &["x31", "x30"],
                // lld's `writePPC64LoadAndBranch`, and `PPC64R12SetupStub` for a caller without a TOC.
                thunk_scratch: &["x11", "x12", "ctr8"],
                landing_pad: &["x3", "x4"],
                ..common
            },
            false => Roles {
                stack_pointer: "r1",
                link: "lr",
                // AIX saves the condition register too.
                callee_area: if target.triple.text.contains("aix") {
                    12
                } else {
                    8
                },
                canary_offset: -0x7008,
                frame_pointers: &["r31", "r30", "r29"],
                // lld's `PPC32LongThunk`, whose position-independent form parks the link register in r0.
                thunk_scratch: if is_pic(target) {
                    &["r0", "r12", "ctr"]
                } else {
                    &["r12", "ctr"]
                },
                landing_pad: &["r3", "r4"],
                ..common
            },
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[
            (
                "csr_ppc64 csr_ppc64_r2 csr_svr464 csr_svr464_r2",
                "x14-31 f14-31 cr2-4",
            ),
            (
                "csr_ppc64_altivec csr_ppc64_r2_altivec csr_svr464_altivec csr_svr464_r2_altivec csr_svr464_vsrp csr_svr464_r2_vsrp",
                "x14-31 f14-31 cr2-4 v20-31",
            ),
            ("csr_svr432", "r14-31 f14-31 cr2-4"),
            (
                "csr_svr432_altivec csr_svr432_vsrp",
                "r14-31 f14-31 cr2-4 v20-31",
            ),
            ("csr_svr432_spe csr_svr432_spe_no_s30_31", "s14-31 cr2-4"),
        ]
    }

    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[("fpu", "f0-31"), ("altivec", "v0-31")]
    }

    /// ELFv2, "Register Roles": the floating-point and vector registers are parts of the VSX registers.
    fn register_alias(&self, name: &str, target: &Target) -> Option<String> {
        let wide = if target.triple.is_64_bit() { "8" } else { "" };
        Some(match (name, numbered(name)) {
            ("cc", _) => "cr0".to_owned(),
            ("lr" | "ctr", _) => format!("{name}{wide}"),
            (_, Some(("", number))) => format!("r{number}"),
            (_, Some(("fr", number))) => format!("f{number}"),
            (_, Some(("vs", number @ 0..32))) => format!("vsl{number}"),
            (_, Some(("vs", number))) => format!("v{}", number - 32),
            _ => return None,
        })
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        let wide = function.target.triple.is_64_bit();
        let [altivec, spe] = ["altivec", "spe"].map(|feature| function.has_feature(feature));
        machine.named_mask(match function.convention {
            CallConv::ANY_REG if function.has_feature("vsx") => &["csr_64_allregs_vsx"],
            CallConv::ANY_REG if altivec => &["csr_64_allregs_altivec"],
            CallConv::ANY_REG => &["csr_64_allregs"],
            CallConv::COLD if wide && function.has_feature("paired-vector-memops") => {
                &["csr_svr64_coldcc_vsrp", "csr_svr64_coldcc_altivec"]
            }
            CallConv::COLD if wide && altivec => {
                &["csr_svr64_coldcc_altivec", "csr_svr464_altivec"]
            }
            CallConv::COLD if wide => &["csr_svr64_coldcc", "csr_svr464"],
            CallConv::COLD if altivec => &["csr_svr32_coldcc_altivec", "csr_svr432_altivec"],
            CallConv::COLD if spe => &["csr_svr32_coldcc_common"],
            CallConv::COLD => &["csr_svr32_coldcc", "csr_svr432"],
            _ if wide => return machine.listed_for(function, PRESERVED_64),
            // SPE widens r14 to r31. Recent masks give up the upper half of r31, and in position-independent
            // code that of r30, so no function that calls could keep those.
            _ if spe && !Quirks::of(function.target).calls_know_spe => &["csr_svr432_comm"],
            _ if spe && is_pic(function.target) => &["csr_svr432_spe_no_s30_31", "csr_svr432_spe"],
            _ if spe => &["csr_svr432_spe"],
            _ => return machine.listed_for(function, PRESERVED_32),
        })
    }

    /// "Register Roles": the TOC and thread pointers, or the thread pointer and the small data area.
    /// ELFv2, "Symbol Values", lets a function with PC-relative addressing give up the TOC pointer.
    fn fixed(&self, function: &Signature) -> &'static [&'static str] {
        match function.target.triple.is_64_bit() {
            true if function.has_feature("pcrelative-memops") => &["x13"],
            true => &["x2", "x13"],
            false => &["r2", "r13"],
        }
    }

    /// ELFv2, "Protected Zone". In 32 bits only AIX has one, for 19 general and 18 floating-point registers.
    fn red_zone(&self, function: &Signature) -> i64 {
        match &function.target.triple {
            triple if triple.is_64_bit() => 288,
            triple if triple.object_format() == ObjectFormat::XCoff => 220,
            _ => 0,
        }
    }

    fn pops(&self, function: &Signature) -> Pops {
        match function.convention == CallConv::FAST && function.guarantees_tail_calls() {
            true => Pops::up_to(None),
            false => Pops::NOTHING,
        }
    }

    /// ELFv2, "DWARF Definition".
    fn dwarf_register(&self, number: u16, target: &Target) -> Option<String> {
        let bank = if target.triple.is_64_bit() { 'x' } else { 'r' };
        Some(match number {
            0..=31 => format!("{bank}{number}"),
            32..=63 => format!("f{}", number - 32),
            65 => self.roles(target).link.to_owned(),
            68..=75 => format!("cr{}", number - 68),
            77..=108 => format!("v{}", number - 77),
            1200..=1231 => format!("s{}", number - 1200),
            _ => return None,
        })
    }

    fn column(&self, reg: PhysReg, target: &Target) -> PhysReg {
        let is_link = matches!(target.tables.reg_name(reg), "lr" | "lr8");
        let link = is_link.then(|| target.tables.reg(self.roles(target).link));
        link.flatten().unwrap_or(reg)
    }

    /// SPE's 64-bit registers have their upper halves in the columns from 1200.
    fn lower_column(&self, reg: PhysReg, target: &Target) -> Option<PhysReg> {
        let number = target.tables.reg_name(reg).strip_prefix('s')?;
        target.tables.reg(&format!("r{number}"))
    }

    /// Before ELFv2, the rule of cr2 stands for the whole condition register.
    fn shares_rule_with(&self, reg: PhysReg, target: &Target) -> Option<PhysReg> {
        let is_field = matches!(target.tables.reg_name(reg), "cr3" | "cr4");
        target
            .tables
            .reg("cr2")
            .filter(|_| is_field && !is_version_2(target))
    }

    fn table_limits(&self, _: &Signature) -> TableLimits {
        TableLimits {
            prologue: Some("PowerPC's unwind tables describe a prologue in one batch"),
            epilogue: Some("PowerPC's unwind tables do not describe epilogues"),
            ..TableLimits::default()
        }
    }
}

/// Whether the code follows ELFv2, which musl, OpenBSD and FreeBSD from 13 on also use when big-endian.
fn is_version_2(target: &Target) -> bool {
    let triple = &target.triple;
    let is_recent_freebsd = |part: &str| {
        let major = part.strip_prefix("freebsd")?.split('.').next()?;
        Some(!matches!(major.parse(), Ok(1..13_u32)))
    };
    let is_systems_choice = triple.has("musl")
        || triple.has("openbsd")
        || triple.text.split('-').find_map(is_recent_freebsd) == Some(true);
    match target.options.get("target-abi") {
        _ if !triple.is_64_bit() => false,
        Some(abi) if abi.starts_with("elfv") => abi.starts_with("elfv2"),
        _ => triple.is_little_endian() || is_systems_choice && Quirks::of(target).system_picks_abi,
    }
}

fn is_pic(target: &Target) -> bool {
    target.options.get("relocation-model") == Some("pic")
}
