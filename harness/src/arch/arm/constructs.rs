//! Recognizes the constructs behind the known faults of LLVM's ARM back end, so that each fault gets
//! its own signature.

use regdiff_reimpl::mir::ir::CallConv;

use crate::run::conditions::constructs::{CALLEE_SAVED, Construct, FRAME_ADDRESS, RETURN_ADDRESS};

pub(super) const CONSTRUCTS: &[Construct] = &[
    Construct::new("high-registers", FRAME_ADDRESS, |it| {
        let saves = |name| it.target.tables.reg(name).is_some_and(|reg| it.saves(reg));
        !it.ir.subtarget(it.target).has_feature("thumb2")
            && it.has_opcode("tPUSH")
            && ["r8", "r9", "r10", "r11"].into_iter().any(saves)
    }),
    Construct::new("returns-twice", RETURN_ADDRESS, |it| {
        it.calls(|call| it.call_has(call, "returns_twice")) && !it.saves(it.registers[0])
    })
    .in_any_convention(),
    Construct::new("tail-call", CALLEE_SAVED, |it| {
        it.ir.convention == CallConv::CXX_FAST_TLS && it.has_tail_call()
    }),
    Construct::new("windows-alloca", &["object-alignment"], |it| {
        it.target.triple.is_windows() && it.function.frame.has_variable_sized_objects()
    }),
];
