//! Recognizes the constructs behind the known faults of LLVM's AArch64 back end, so that each fault
//! gets its own signature.

use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::mir::ir::{Call, CallConv, Callee, Type};

use crate::run::conditions::constructs::{CALLEE_SAVED, CLOBBERS, Construct, RETURN_ADDRESS};

pub(super) const CONSTRUCTS: &[Construct] = &[
    Construct::new("x30-clobber", RETURN_ADDRESS, |it| {
        let names_it = |call: &Call| {
            matches!(&call.callee, Callee::Asm { constraints, .. } if constraints.contains("~{x30}"))
        };
        it.calls(names_it) && !it.saves(it.registers[0])
    })
    .in_any_convention(),
    Construct::new("returned", CLOBBERS, |it| {
        let callee = it.callee.map_or(it.ir, |callee| it.module.ir_function(callee));
        !it.cause.starts_with("ipra") && callee.params.iter().any(|param| param.attributes.has("returned"))
    }),
    Construct::new("frame-scratch", CALLEE_SAVED, |it| {
        let sets_up = |instr: &Instr| instr.frame_setup && instr.defs().any(|def| def.reg == it.registers[0]);
        it.all(|_, name| name == "x9") && it.function.instrs().any(sets_up)
    }).in_any_convention(),
    Construct::new("scalable-result", CALLEE_SAVED, |it| {
        matches!(it.ir.result.ty, Type::Vector { scalable: true, .. })
            && it.is_unoptimized()
            && it.all(|reg, name| name.starts_with(['p', 'z', 'q']) && !it.saves(reg))
    })
    .in_any_convention(),
    Construct::new("tailcallopt", &["stack-pointer", "callee-saved"], |it| {
        it.has_guaranteed_tail_call() && it.all(|_, name| name == "sp")
    })
    .in_any_convention(),
    Construct::new("popping-call", &["callee-saved", "return-address", "stack-object"], |it| {
        let pops = |call: &Call| match call.convention {
            CallConv::FAST => it.target.options.is_on("tailcallopt"),
            other => other == CallConv::TAIL || other == CallConv::SWIFT_TAIL,
        };
        (it.is_unoptimized() || it.rule == "stack-object") && it.calls(pops)
    })
    .in_any_convention(),
    Construct::new("returned-call", CALLEE_SAVED, |it| {
        let returns_argument = |call: &Call| {
            call.convention != it.ir.convention && call.args.iter().any(|arg| arg.attributes.has("returned"))
        };
        it.calls(returns_argument) && it.all(|reg, _| !it.saves(reg))
    }).in_any_convention(),
    Construct::new("streaming-body", RETURN_ADDRESS, |it| {
        it.ir.attributes.has("aarch64_pstate_sm_body") && !it.saves(it.registers[0])
    }),
    Construct::new("predicate-counter", CALLEE_SAVED, |it| {
        let has_counters = (it.module.ir_text.as_ref()).is_some_and(|ir| ir.contains("aarch64.svcount"));
        has_counters && it.all(|reg, name| name.starts_with('p') && !it.saves(reg))
    }),
    Construct::new("windows-probe", &["object-alignment"], |it| {
        it.target.triple.is_windows() && it.function.frame.stack_size >= 4096
    }),
];
