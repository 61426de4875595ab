//! Recognizes the constructs behind the known faults of LLVM's x86 back end, so that each fault gets
//! its own signature.

use regdiff_reimpl::mir::Block;
use regdiff_reimpl::mir::ir::{Callee, TailMark};

use crate::run::conditions::constructs::{CALLEE_SAVED, Construct, Crash, Needs};

const PAGE: u64 = 4096;

pub(super) const CONSTRUCTS: &[Construct] = &[
    Construct::new(
        "to-no_callee_saved_registers",
        &["tail-call-clobbers", "callee-saved"],
        |it| {
            it.has_tail_call()
                && it.calls(|call| {
                    call.tail != TailMark::None && it.call_has(call, "no_callee_saved_registers")
                })
        },
    )
    .in_any_convention(),
    Construct::new("vzeroupper", CALLEE_SAVED, |it| {
        it.all(|_, name| name.starts_with("ymm") || name.starts_with("zmm"))
            && it.has_opcode("VZEROUPPER")
    })
    .in_any_convention(),
    Construct::new("padding-pop", CALLEE_SAVED, |it| {
        it.all(|reg, _| it.most_pops_into(reg) > usize::from(it.saves(reg)))
    }),
    Construct::new("stack-probe", CALLEE_SAVED, |it| {
        let probes = it.ir.attributes.has("probe-stack") || it.target.triple.is_windows();
        probes
            && it.function.frame.stack_size >= PAGE
            && it.all(|_, name| ["rax", "eax", "r11"].contains(&name))
    }),
    Construct::new("tail-call", CALLEE_SAVED, |it| {
        it.ir.attributes.has("no_caller_saved_registers") && it.has_tail_call()
    }),
    Construct::new("frame-pointer-clobber", &["stack-pointer"], |it| {
        it.calls(|call| {
            matches!(&call.callee, Callee::Asm { constraints, .. } if constraints.contains("bp}"))
        })
    }),
    Construct::new("catch-object", &["object-alignment"], |it| {
        it.function.blocks.iter().any(Block::is_funclet)
    })
    .in_any_convention(),
    Construct::new("uefi-swift-error", CALLEE_SAVED, |it| {
        let mut params = it.ir.params.iter();
        it.target.triple.has("uefi") && params.any(|param| param.attributes.has("swifterror"))
    }),
];

pub(super) const CRASHES: &[Crash] = &[
    Crash {
        name: "ipra",
        pass: "X86 FP Stackifier",
        needs: Needs::Ipra,
    },
    Crash {
        name: "push2pop2",
        pass: "Prologue/Epilogue Insertion & Frame Finalization",
        needs: Needs::AnyFeature(&["push2pop2"]),
    },
];
