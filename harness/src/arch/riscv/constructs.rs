//! Recognizes the constructs behind the known faults of LLVM's RISC-V back end, so that each fault gets
//! its own signature.

use regdiff_reimpl::mir::Instr;

use crate::run::conditions::constructs::{CALLEE_SAVED, Construct, Crash, Needs, STACK_POINTER};

pub(super) const CONSTRUCTS: &[Construct] = &[
    Construct::new("landing-pad", STACK_POINTER, |it| {
        it.function
            .blocks
            .iter()
            .any(|block| block.is_landing_pad())
            && it.ir.subtarget(it.target).has_feature("v")
    })
    .in_any_convention(),
    Construct::new("save-routine", CALLEE_SAVED, |it| {
        it.has_opcode("PseudoCALLReg") && it.all(|_, name| ["x5", "x6"].contains(&name))
    }),
    Construct::new("register-group", CALLEE_SAVED, |it| {
        let in_group = |reg| {
            let mut defs = it.function.instrs().flat_map(Instr::defs);
            defs.any(|def| it.target.tables.super_regs(reg).contains(&def.reg))
        };
        it.all(|reg, name| name.starts_with('v') && !it.saves(reg) && in_group(reg))
    }),
];

pub(super) const CRASHES: &[Crash] = &[Crash {
    name: "save-routine",
    pass: "MIR Printing Pass",
    needs: Needs::AnyFeature(&["save-restore", "zcmp"]),
}];
