//! The constructs for which llc has special code, and how to see that one is at work in a fault.
//!
//! A construct counts only if it accounts for every register of the fault. One that is merely in the
//! same function would split a cause into many signatures, and cover faults that are not its own.

use regdiff_reimpl::mir::ir::{Call, CallConv, Callee, TailMark, Type};
use regdiff_reimpl::mir::{Function, Instr};
use regdiff_reimpl::target::{Arch, Subtarget, Target};

use super::scene::Scene;
use crate::verdict::{CheckName, Outcome};

const CALLEE_SAVED: &[&str] = &["callee-saved"];
const RETURN_ADDRESS: &[&str] = &["return-address"];
const ANY_SAVE: &[&str] = &["callee-saved", "return-address"];
const CLOBBERS: &[&str] = &["callee-clobbers"];
const PAGE: u64 = 4096;

pub(super) struct Construct {
    pub name: &'static str,
    /// The convention of the function plays no part, and stays out of the signature.
    pub in_any_convention: bool,
    arch: Option<Arch>,
    rules: &'static [&'static str],
    is_at_work: fn(&Scene) -> bool,
}

impl Construct {
    const fn new(
        name: &'static str,
        arch: Option<Arch>,
        rules: &'static [&'static str],
        is_at_work: fn(&Scene) -> bool,
    ) -> Self {
        Self {
            name,
            in_any_convention: false,
            arch,
            rules,
            is_at_work,
        }
    }

    const fn in_any_convention(self) -> Self {
        Self {
            in_any_convention: true,
            ..self
        }
    }
}

/// The first that is at work names the fault.
static CONSTRUCTS: &[Construct] = &[
    Construct::new("builtin-setjmp", None, RETURN_ADDRESS, |it| {
        it.calls(|call| matches!(&call.callee, Callee::Direct(name) if &**name == "llvm.eh.sjlj.setjmp"))
    })
    .in_any_convention(),
    Construct::new("returns-twice", Some(Arch::Arm), RETURN_ADDRESS, |it| {
        it.calls(|call| it.call_has(call, "returns_twice")) && !it.saves(it.registers[0])
    })
    .in_any_convention(),
    Construct::new("x30-clobber", Some(Arch::AArch64), RETURN_ADDRESS, |it| {
        let names_it = |call: &Call| {
            matches!(&call.callee, Callee::Asm { constraints, .. } if constraints.contains("~{x30}"))
        };
        it.calls(names_it) && !it.saves(it.registers[0])
    })
    .in_any_convention(),
    Construct::new("saved-half", None, CLOBBERS, |it| {
        let is_saved_in_part = |reg, callee: &Function| {
            let mut saved = callee.frame.saved_registers();
            saved.any(|part| part != reg && it.target.tables.overlaps(part, reg))
        };
        it.cause.starts_with("ipra-write")
            && it.callee.is_some_and(|callee| it.all(|reg, _| is_saved_in_part(reg, callee)))
    }),
    Construct::new("returned", Some(Arch::AArch64), CLOBBERS, |it| {
        let callee = it.callee.map_or(it.ir, |callee| it.module.ir_function(callee));
        !it.cause.starts_with("ipra") && callee.params.iter().any(|param| param.attributes.has("returned"))
    }),
    Construct::new("to-no_callee_saved_registers", Some(Arch::X86), &["tail-call-clobbers", "callee-saved"], |it| {
        it.has_tail_call()
            && it.calls(|call| call.tail != TailMark::None && it.call_has(call, "no_callee_saved_registers"))
    })
    .in_any_convention(),
    Construct::new("vzeroupper", Some(Arch::X86), CALLEE_SAVED, |it| {
        it.all(|_, name| name.starts_with("ymm") || name.starts_with("zmm")) && it.has_opcode("VZEROUPPER")
    }).in_any_convention(),
    Construct::new("padding-pop", Some(Arch::X86), CALLEE_SAVED, |it| {
        it.all(|reg, _| it.most_pops_into(reg) > usize::from(it.saves(reg)))
    }),
    Construct::new("stack-probe", Some(Arch::X86), CALLEE_SAVED, |it| {
        let probes = it.ir.attributes.has("probe-stack") || it.target.triple.is_windows();
        probes && it.function.frame.stack_size >= PAGE && it.all(|_, name| ["rax", "eax", "r11"].contains(&name))
    }),
    Construct::new("tail-call", Some(Arch::X86), CALLEE_SAVED, |it| {
        it.ir.attributes.has("no_caller_saved_registers") && it.has_tail_call()
    }),
    Construct::new("frame-scratch", Some(Arch::AArch64), CALLEE_SAVED, |it| {
        let sets_up = |instr: &Instr| instr.frame_setup && instr.defs().any(|def| def.reg == it.registers[0]);
        it.all(|_, name| name == "x9") && it.function.instrs().any(sets_up)
    }).in_any_convention(),
    Construct::new("scalable-result", Some(Arch::AArch64), CALLEE_SAVED, |it| {
        matches!(it.ir.result.ty, Type::Vector { scalable: true, .. })
            && it.is_unoptimized()
            && it.all(|reg, name| name.starts_with(['p', 'z', 'q']) && !it.saves(reg))
    })
    .in_any_convention(),
    Construct::new("tailcallopt", Some(Arch::AArch64), &["stack-pointer", "callee-saved"], |it| {
        it.has_guaranteed_tail_call() && it.all(|_, name| name == "sp")
    })
    .in_any_convention(),
    Construct::new("popping-call", Some(Arch::AArch64), ANY_SAVE, |it| {
        let pops = |call: &Call| match call.convention {
            CallConv::FAST => it.target.options.is_on("tailcallopt"),
            other => other == CallConv::TAIL || other == CallConv::SWIFT_TAIL,
        };
        it.is_unoptimized() && it.calls(pops)
    })
    .in_any_convention(),
    Construct::new("tail-call", Some(Arch::Arm), CALLEE_SAVED, |it| {
        it.ir.convention == CallConv::CXX_FAST_TLS && it.has_tail_call()
    }),
    Construct::new("tailcallopt", Some(Arch::PowerPc), CALLEE_SAVED, |it| {
        it.has_guaranteed_tail_call() && it.all(|_, name| ["r31", "x31"].contains(&name))
    }),
    Construct::new("condition-slot", Some(Arch::PowerPc), CALLEE_SAVED, |it| {
        let saves = |name| it.target.tables.reg(name).is_some_and(|reg| it.saves(reg));
        !it.target.triple.is_64_bit() && !saves("cr2") && (saves("cr3") || saves("cr4"))
    })
    .in_any_convention(),
    Construct::new("save-below-stack", Some(Arch::PowerPc), CALLEE_SAVED, |it| {
        let frame = &it.function.frame;
        let lies_below = |reg| {
            let mut slots = frame.objects.iter().filter(|slot| slot.callee_saved == Some(reg));
            slots.any(|slot| slot.offset.saturating_add_unsigned(frame.stack_size) < 0)
        };
        frame.has_calls && it.all(|reg, _| lies_below(reg))
    }),
    Construct::new("vector-pairs", Some(Arch::PowerPc), CALLEE_SAVED, |it| {
        it.ir.subtarget(it.target).has_feature("paired-vector-memops")
            && it.all(|reg, name| name.starts_with('v') && !it.saves(reg))
    }),
    Construct::new("save-routine", Some(Arch::RiscV), CALLEE_SAVED, |it| {
        it.has_opcode("PseudoCALLReg") && it.all(|_, name| ["x5", "x6"].contains(&name))
    }),
    Construct::new("register-group", Some(Arch::RiscV), CALLEE_SAVED, |it| {
        let in_group = |reg| {
            let mut defs = it.function.instrs().flat_map(Instr::defs);
            defs.any(|def| it.target.tables.super_regs(reg).contains(&def.reg))
        };
        it.all(|reg, name| name.starts_with('v') && !it.saves(reg) && in_group(reg))
    }),
    Construct::new("returned-call", Some(Arch::AArch64), CALLEE_SAVED, |it| {
        let returns_argument = |call: &Call| {
            call.convention != it.ir.convention && call.args.iter().any(|arg| arg.attributes.has("returned"))
        };
        it.calls(returns_argument) && it.all(|reg, _| !it.saves(reg))
    }).in_any_convention(),
];

/// A crash leaves no code to look at, only the pass and the options.
pub(super) fn of_crash(crash: &Outcome, check: CheckName, target: &Target) -> Option<&'static str> {
    let has = |feature| Subtarget::new(target, |_| None).has_feature(feature);
    let has_ipra = target.options.ipra() || check == CheckName::Regusage;
    match crash.cause.first()?.as_str() {
        "X86 FP Stackifier" if has_ipra => Some("ipra"),
        "Prologue/Epilogue Insertion & Frame Finalization" if has("push2pop2") => Some("push2pop2"),
        "MIR Printing Pass" if has("save-restore") || has("zcmp") => Some("save-routine"),
        _ => None,
    }
}

impl Scene<'_> {
    pub fn construct(&self) -> Option<&'static Construct> {
        CONSTRUCTS.iter().find(|construct| {
            // A function that IPRA relieves of its saves needs no construct to lose a register.
            !self.registers.is_empty()
                && self.cause != "ipra"
                && construct
                    .arch
                    .is_none_or(|arch| arch == self.target.triple.arch)
                && construct.rules.contains(&self.rule.as_str())
                && (construct.is_at_work)(self)
        })
    }
}
