//! Callee-saved registers: the list that instruction selection leaves on a function, the mask that
//! it gives each call, and the saves that `PrologEpilogInserter` then decides on.
//!
//! The saves are predicted from the list that the MIR has, so that a wrong list is one finding.
//! Where the saves go, and in which order, is not modelled.

mod aarch64;
mod aarch64_streaming;
mod arm;
mod arm_reach;
mod calls;
mod frame_size;
mod powerpc;
mod returned;
mod riscv;
mod saves;
mod systemz;
mod thumb1;
mod x86;
mod x86_arguments;
mod x86_parts;

use std::fmt::Write;

pub(super) use arm::dispatch_mask;
pub use calls::{CallMask, CallMasks};
pub(super) use powerpc::parks_saves;
pub(super) use returned::keeps_r0;
pub(super) use riscv::saves_without_objects;
pub use saves::{Cause, Saves, skips_saves};

use super::{Origin, functions_in_pass_order};
use crate::analysis::Context;
use crate::analysis::convention::{SaveList, aarch64::custom_saved};
use crate::mir::Module;
use crate::mir::ir::CallConv;
use crate::target::{Arch, Target};
use crate::text::print_reg;

/// The function's list after instruction selection, which is what `calleeSavedRegisters` prints
/// once it has been changed.
pub fn selected_list(context: &Context) -> SaveList {
    let mut list = prologue_list(context);
    match context.triple.arch {
        Arch::X86 => x86::drop_arguments_and_results(context, &mut list.regs),
        Arch::AArch64 => list.regs.extend(custom_saved(context)),
        _ => {}
    }
    list
}

/// The part of the convention's list that is the prologue's concern. An accessor of a C++
/// thread-local keeps the rest in virtual registers, so that only its slow path pays for them.
pub(super) fn prologue_list(context: &Context) -> SaveList {
    let list = SaveList::of(context);
    let uses_copies = context.in_pipeline()
        && context.convention() == CallConv::CXX_FAST_TLS
        && context.has_attribute("nounwind")
        && context.is_optimized();
    let reduced = match list.name.as_str() {
        _ if !uses_copies => None,
        "csr_64_tls_darwin" => context.known("csr_64_cxx_tls_darwin_pe".to_owned()),
        name => context.known(format!("{name}_pe")),
    };
    reduced.map_or(list, |name| SaveList::named(context, name))
}

/// A line per function, such as `f Saved Registers: $rbx $r14`.
pub fn print(module: &Module, target: &Target, origin: Origin) -> String {
    let mut text = String::new();
    for function in functions_in_pass_order(module, origin) {
        let context = Context::new(&module.ir, &function, target, origin);
        _ = write!(text, "{} Saved Registers:", function.name);
        for reg in Saves::decide(&context).recorded().iter() {
            _ = write!(text, " {}", print_reg(reg, target));
        }
        text.push('\n');
    }
    text
}
