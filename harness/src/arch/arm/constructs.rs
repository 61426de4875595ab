//! The constructs that the known faults of LLVM's ARM back end need.

use regdiff_reimpl::mir::ir::CallConv;

use crate::run::conditions::constructs::{CALLEE_SAVED, Construct, RETURN_ADDRESS};

pub(super) const CONSTRUCTS: &[Construct] = &[
    Construct::new("returns-twice", RETURN_ADDRESS, |it| {
        it.calls(|call| it.call_has(call, "returns_twice")) && !it.saves(it.registers[0])
    })
    .in_any_convention(),
    Construct::new("tail-call", CALLEE_SAVED, |it| {
        it.ir.convention == CallConv::CXX_FAST_TLS && it.has_tail_call()
    }),
];
