//! What SME's streaming mode adds to an AArch64 frame: a saved vector granule, and padding that keeps
//! the accesses of the CPU and of the SME unit apart.

use crate::arch::aarch64::quirks::Quirks;
use rustc_hash::FxHashMap;

use super::frame::{hazard_size, is_streaming, saves_granule};
use crate::mir::ir::{Definition, Value};
use crate::mir::{FrameObject, Instr, MemBase, Operand};
use crate::model::csr::saves::{Cause, Saves};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::is_scalable;

const FLOAT_CLASSES: [&str; 5] = ["fpr8", "fpr16", "fpr32", "fpr64", "fpr128"];
/// How many address computations LLVM looks through to find an `alloca`.
const MAX_LOOKUP: usize = 6;

pub(super) fn granule_bytes(context: &Context) -> u64 {
    let streams_only_inside = context.has_attribute("aarch64_pstate_sm_body")
        && !context.has_attribute("aarch64_pstate_sm_enabled");
    match saves_granule(context) {
        true if streams_only_inside && !Quirks::of(context.target).granule_is_for_unwinding => 16,
        true => 8,
        false => 0,
    }
}

/// In bytes: one gap among the saves, and one among the locals.
pub(super) fn hazard_padding(context: &Context, saves: &Saves) -> u64 {
    let size = hazard_size(context);
    let may_stream = is_streaming(context)
        || context.has_attribute("aarch64_pstate_sm_compatible")
        || (context.target.options).is_on("aarch64-stack-hazard-in-non-streaming");
    if size == 0 || !size.is_multiple_of(16) || !may_stream {
        return 0;
    }
    let vectors = context.members(&["fpr64", "fpr128", "zpr", "ppr"]);
    match saves.marked().any(|reg| vectors.contains(reg)) || has_float_object(context) {
        true => 2 * size,
        false => 0,
    }
}

/// Whether some local is accessed by floating-point and vector instructions alone.
fn has_float_object(context: &Context) -> bool {
    let floats = context.members(&FLOAT_CLASSES);
    let objects = context.function.frame.objects.iter();
    let by_name = objects.map(|object| (&*object.name, object)).collect();
    let mut is_float = FxHashMap::default();
    for instr in context.function.instrs() {
        if let Some(object) = accessed(context, instr, &by_name).filter(|object| !object.id.fixed) {
            *is_float.entry(object.id).or_insert(true) &=
                is_scalable(object) || instr.regs().any(|operand| floats.contains(operand.reg));
        }
    }
    is_float.into_values().any(|is_float| is_float)
}

fn accessed<'a>(
    context: &Context<'a>,
    instr: &'a Instr,
    by_name: &FxHashMap<&str, &'a FrameObject>,
) -> Option<&'a FrameObject> {
    let frame = &context.function.frame;
    let mut pointer = match &instr.mem_operands.first()?.base {
        MemBase::Frame(id) => return frame.object(*id),
        MemBase::Ir(pointer) => pointer,
        _ => return None,
    };
    for _ in 0..=MAX_LOOKUP {
        let Value::Local(name) = pointer else { break };
        pointer = match context.source.definitions.get(name)? {
            Definition::GetElementPtr(operands) => operands.first()?,
            Definition::Cast(source) => source,
            // An `alloca` without a name shows only in the instruction's own operands.
            Definition::Alloca => {
                let own = instr.operands.iter().find_map(|operand| match operand {
                    Operand::Frame(id, _) => frame.object(*id),
                    _ => None,
                });
                return by_name.get(&**name).copied().or(own);
            }
            _ => break,
        };
    }
    None
}

/// Without SVE, the prologue learns the granule from a call of `__arm_get_current_vg`.
pub(super) fn keep_return_address(context: &Context, saves: &mut Saves) {
    if Quirks::of(context.target).granule_call_saves_lr
        && saves_granule(context)
        && !context.has_feature("sve")
    {
        let rule = "the prologue makes a call to learn the vector length";
        saves.mark(context.reg("lr"), Cause::Rule(rule));
    }
}

pub(super) fn record_granule(context: &Context, saves: &mut Saves) {
    if saves_granule(context) && !saves.recorded().is_empty() {
        let rule = "the unwinder needs the vector length from before a switch of streaming mode";
        saves.record(context.reg("vg"), Cause::Rule(rule));
    }
}
