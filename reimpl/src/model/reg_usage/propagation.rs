//! Decides which calls get the mask that was collected for their callee, as `RegUsageInfoPropagation`
//! does.

use crate::mir::ir::Linkage;
use crate::mir::{Function, Instr, Ir, IrFunction, Operand};
use crate::model::View;
use crate::reg::RegMask;
use crate::target::Tables;

/// The masks of the functions compiled so far.
pub struct Collected(Vec<Option<RegMask>>);

/// Why a call keeps the mask of its convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoMask {
    /// The call is indirect, or goes to an alias or a library routine.
    UnknownCallee,
    /// The linker may pick another definition.
    Replaceable,
    /// The callee is only declared, or is compiled later, as in a cycle of calls.
    NotCollected,
    /// The caller's frame information says that it makes no calls, so the pass skips it.
    CallerSkipped,
    /// A pass over the whole module runs between propagation and the collector.
    CollectorRunsLast,
}

impl Collected {
    pub fn new(ir: &Ir) -> Self {
        Self(vec![None; ir.functions.len()])
    }

    pub fn insert(&mut self, view: View, mask: RegMask) {
        self.0[view.function.ir_index] = Some(mask);
    }

    /// The mask that propagation puts on a call of this caller.
    pub fn mask_for(&self, caller: View, call: &Instr) -> Result<&RegMask, NoMask> {
        if caller.in_pipeline() && caller.hooks().collects_last(caller.target) {
            return Err(NoMask::CollectorRunsLast);
        }
        let index = callee(caller.ir, call).ok_or(NoMask::UnknownCallee)?;
        let mask = self.0[index].as_ref().ok_or(NoMask::NotCollected)?;
        if !is_exact(caller, &caller.ir.functions[index]) {
            return Err(NoMask::Replaceable);
        }
        match is_visited(caller) {
            true => Ok(mask),
            false => Err(NoMask::CallerSkipped),
        }
    }
}

/// The index of the function that the first symbol of a call names.
pub fn callee(ir: &Ir, call: &Instr) -> Option<usize> {
    ir.function_index(&call.symbol()?.name)
}

/// Whether a call through memory may have gone through a register when propagation saw it, which `early`
/// shows: the caller before register allocation. The spiller folds such a load into the call.
pub fn may_be_folded(call: &Instr, early: &Function, tables: &Tables) -> bool {
    let Some(callee) = call.symbol() else {
        return false;
    };
    let others = early
        .instrs()
        .filter(|instr| !tables.desc(instr.opcode).is_call());
    let operands = others.flat_map(|instr| &instr.operands);
    operands
        .filter_map(Operand::as_symbol)
        .any(|symbol| symbol.name == callee.name)
}

fn is_exact(caller: View, callee: &IrFunction) -> bool {
    let quirks = &caller.target.dialect.reg_usage;
    let may_be_interposed = !callee.binding.dso_local
        && caller.ir.module_flags.get("SemanticInterposition") == Some("1");
    let is_inexact = callee.binding.linkage.is_replaceable()
        || callee.binding.linkage == Linkage::External && may_be_interposed
        || quirks.nobuiltin_is_inexact && callee.attributes.has("nobuiltin");
    !(is_inexact && quirks.needs_exact_definition)
}

fn is_visited(caller: View) -> bool {
    let function = caller.function;
    // Old versions do not print the flag.
    let has_unprinted_flag = caller.in_pipeline()
        && function.properties.text("frameInfo.hasTailCall").is_none()
        && caller.hooks().notes_tail_calls();
    function.frame.has_calls || function.frame.has_tail_call || has_unprinted_flag
}
