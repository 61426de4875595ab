//! Interprocedural register allocation: LLVM's `RegUsageInfoCollector`, which notes what a function
//! clobbers, and `RegUsageInfoPropagation`, which gives that mask to the calls compiled after it.
//!
//! The collector's set of registers that calls clobber dates from register allocation and is not in
//! the text. It is rebuilt from the mask operands, as llc's own MIR reader does.

mod collector;
mod propagation;
mod saved;

use std::fmt::Write;

pub use collector::{Reason, Usage};
pub use propagation::{Collected, NoMask, callee, may_be_folded};

use super::{Origin, View, functions_in_pass_order};
use crate::mir::Module;
use crate::reg::RegSet;
use crate::target::Target;

/// What `-print-regusage` prints.
pub fn print(module: &Module, target: &Target, origin: Origin) -> String {
    let functions = functions_in_pass_order(module, origin);
    let views = functions.iter().map(|function| View {
        ir: &module.ir,
        function,
        target,
        origin,
    });
    let mut entries: Vec<(&str, RegSet)> = views
        .filter_map(|view| Some((&*view.function.name, Usage::collect(view)?.clobbered)))
        .collect();
    entries.sort_by_key(|(name, _)| *name);
    let mut text = String::new();
    for (name, clobbered) in entries {
        _ = write!(text, "{name} Clobbered Registers: ");
        for reg in clobbered.iter() {
            text.push(target.dialect.syntax.register_sigil);
            text.push_str(target.tables.reg_name(reg));
            text.push(' ');
        }
        text.push('\n');
    }
    text
}
