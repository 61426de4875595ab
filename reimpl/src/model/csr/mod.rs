//! Callee-saved registers: the list that instruction selection leaves on a function, the mask that
//! it gives each call, and the saves that `PrologEpilogInserter` then decides on.
//!
//! The saves are predicted from the list that the MIR has, so that a wrong list is one finding.
//! Where the saves go, and in which order, is not modelled.

pub(crate) mod calls;
pub(crate) mod frame_size;
pub(crate) mod returned;
pub(crate) mod saves;

use std::fmt::Write;

pub use calls::{CallMask, CallMasks};
pub use saves::{Cause, Saves, skips_saves};

use super::{Origin, functions_in_pass_order};
use crate::mir::Module;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::convention::SaveList;
use crate::target::Target;
use crate::text::print_reg;

/// The function's list after instruction selection, which is what `calleeSavedRegisters` prints
/// once it has been changed.
pub fn selected_list(context: &Context) -> SaveList {
    let mut list = prologue_list(context);
    context.hooks().finish_list(context, &mut list.regs);
    list
}

/// The part of the convention's list that is the prologue's concern. An accessor of a C++
/// thread-local keeps the rest in virtual registers, so that only its slow path pays for them.
pub(crate) fn prologue_list(context: &Context) -> SaveList {
    let list = SaveList::of(context);
    let uses_copies = context.in_pipeline()
        && context.convention() == CallConv::CXX_FAST_TLS
        && context.has_attribute("nounwind")
        && context.is_optimized();
    let reduced = uses_copies.then(|| context.hooks().list_without_copies(&list.name));
    let reduced = reduced.and_then(|name| context.known(name));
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
