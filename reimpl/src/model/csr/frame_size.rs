//! Estimates a frame's size as LLVM does, when a back end decides whether to set a scratch register
//! aside.

use crate::mir::{FrameObject, Instr, Operand};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::{max_alignment, max_call_frame_size};

/// What the estimate needs to know of a target.
pub(crate) struct Stack {
    pub alignment: u64,
    /// What is enough in a function that makes no call.
    pub leaf_alignment: u64,
    pub reserves_call_frame: bool,
    pub is_realigned: bool,
}

pub(crate) fn adjusts_stack(context: &Context) -> bool {
    let is_marker = |instr| {
        context.opcode_name(instr).starts_with("ADJCALLSTACK")
            || context.opcode_name(instr).starts_with("tADJCALLSTACK")
    };
    context.function.frame.adjusts_stack || context.function.instrs().any(is_marker)
}

pub(crate) fn fixed_objects<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a FrameObject> {
    let objects = context.function.frame.objects.iter();
    objects.filter(|object| object.id.fixed)
}

/// In bytes, without the saves and the scalable area.
pub(crate) fn estimate(context: &Context, stack: &Stack) -> u64 {
    let frame = &context.function.frame;
    let round_up =
        |size: u64, alignment: u64| size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
    let fixed = fixed_objects(context).filter(|object| object.stack_id.is_none());
    let below = fixed.map(|object| object.offset.min(0).unsigned_abs());
    let locals = frame.objects.iter().filter(|object| !object.id.fixed);
    let mut size = (locals.clone().filter(|object| object.stack_id.is_none()))
        .fold(below.max().unwrap_or(0), |size, object| {
            round_up(size.saturating_add(object.size), object.alignment)
        });
    let adjusts = adjusts_stack(context);
    if adjusts && stack.reserves_call_frame {
        size = size.saturating_add(max_call_frame_size(context));
    }
    let needs_full_alignment = adjusts
        || frame.has_variable_sized_objects()
        || stack.is_realigned && locals.clone().count() > 0;
    let alignment = if needs_full_alignment {
        stack.alignment
    } else {
        stack.leaf_alignment
    };
    let alignment = (locals.filter(|object| object.stack_id.is_none()))
        .fold(alignment.max(max_alignment(context)), |most, object| {
            most.max(object.alignment)
        });
    // Far above every threshold, and low enough to add to.
    round_up(size, alignment).min(1 << 48)
}

/// Each instruction that refers to a stack object, with the index of its first such operand.
pub(crate) fn frame_accesses<'a>(
    context: &Context<'a>,
) -> impl Iterator<Item = (&'a Instr, usize)> {
    let tables = context.tables;
    context.function.instrs().filter_map(move |instr| {
        let index = instr
            .operands
            .iter()
            .position(|operand| matches!(operand, Operand::Frame(..)))?;
        (!tables.opcode_name(instr.opcode).starts_with("DBG_")).then_some((instr, index))
    })
}

/// Whether Windows wants the pages of a frame of this size touched in order.
pub(crate) fn needs_windows_probe(context: &Context, size: u64, page: u64) -> bool {
    let asked = context
        .attribute("stack-probe-size")
        .or(context.ir.module_flags.get("stack-probe-size"));
    context.triple.is_windows()
        && !context.has_attribute("no-stack-arg-probe")
        && size >= asked.and_then(|bytes| bytes.parse().ok()).unwrap_or(page)
}
