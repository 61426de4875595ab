//! AArch64's frame pointer, base pointer and reserved registers.

use crate::arch::aarch64::quirks::Quirks;
use crate::mir::Instr;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::{
    frame_pointer_policy, max_call_frame_size, realigns, reserved_by_user,
};
use crate::reg::RegSet;

pub const STACK_ALIGNMENT: u64 = 16;
/// How far from the stack pointer every kind of load and store reaches.
pub const SAFE_DISPLACEMENT: u64 = 255;

pub fn has_frame_pointer(context: &Context) -> bool {
    let frame = &context.function.frame;
    context.has_funclets()
        || frame_pointer_policy(context).is_kept
            && (frame.has_calls || Quirks::of(context.target).leaves_keep_frame_pointer)
        || frame.has_variable_sized_objects()
        || frame.frame_address_taken
        || frame.has_stack_map
        || frame.has_patch_point
        || frame.has_stack_protector
            && context.triple.is_windows()
            && Quirks::of(context.target).canary_is_mixed_with_frame
        || realigns(context, STACK_ALIGNMENT)
        || Quirks::of(context.target).granule_needs_frame_pointer
            && has_dwarf_unwind(context)
            && (context.has_attribute("aarch64_pstate_sm_body") || saves_granule(context))
        || Quirks::of(context.target).far_calls_need_frame_pointer
            && max_call_frame_size(context) > SAFE_DISPLACEMENT
}

pub fn is_streaming(context: &Context) -> bool {
    context.has_attribute("aarch64_pstate_sm_enabled")
        || context.has_attribute("aarch64_pstate_sm_body")
}

/// In the versions that save the vector granule for it.
pub fn changes_mode(context: &Context) -> bool {
    let switches = |instr: &Instr| {
        instr.masks().next().is_some() && context.opcode_name(instr).starts_with("MSRpstate")
    };
    Quirks::of(context.target).saves_vector_granule
        && context.flag_or("machineFunctionInfo.hasStreamingModeChanges", || {
            context.function.instrs().any(switches)
        })
}

pub fn saves_granule(context: &Context) -> bool {
    let quirks = Quirks::of(context.target);
    let is_exempt = context.triple.is_darwin() && !context.has_feature("sve")
        || quirks.granule_is_for_unwinding && !has_dwarf_unwind(context);
    !is_exempt && changes_mode(context)
}

fn has_dwarf_unwind(context: &Context) -> bool {
    let is_wanted = context.needs_unwind_table()
        || context.target.options.is_on("force-dwarf-frame-section")
        || context.ir.module_flags.has("Debug Info Version");
    is_wanted && !context.triple.is_windows()
}

/// How far apart, in bytes, streaming code keeps its general and its floating-point stack slots.
pub fn hazard_size(context: &Context) -> u64 {
    let options = &context.target.options;
    let asked = (options.get("aarch64-streaming-hazard-size"))
        .or(options.get("aarch64-stack-hazard-size"))
        .and_then(|bytes| bytes.parse::<u32>().ok());
    let is_default = Quirks::of(context.target).pads_hazards_by_default
        && context.has_feature("sme")
        && context.has_feature("sve")
        && !context.has_feature("sme-fa64");
    asked.map_or(if is_default { 1024 } else { 0 }, u64::from)
}

/// Before the prologue is in, when the size of the scalable area is not known yet.
pub fn has_base_pointer(context: &Context) -> bool {
    let function = context.function;
    let quirks = Quirks::of(context.target);
    let may_be_scalable = quirks.sve_needs_base_pointer && context.has_feature("sve")
        || quirks.streaming_needs_base_pointer && is_streaming(context);
    let locals = function
        .properties
        .number("frameInfo.localFrameSize")
        .unwrap_or(0);
    (function.frame.has_variable_sized_objects() || context.has_funclets())
        && (realigns(context, STACK_ALIGNMENT) || may_be_scalable || locals >= 256)
}

/// Of the general registers.
pub fn reserved(context: &Context) -> RegSet {
    let triple = context.triple;
    let quirks = Quirks::of(context.target);
    let platform_has_x18 = triple.is_darwin()
        || triple.is_windows()
        || ["android", "fuchsia", "ohos"]
            .iter()
            .any(|name| triple.has(name));
    let keeps_fp = triple.is_darwin()
        || has_frame_pointer(context)
        || quirks.reserves_unused_frame_pointer
            && (triple.is_windows() || frame_pointer_policy(context).is_reserved);
    let is_graal = context.convention() == CallConv::GRAAL;
    let rules = [
        ("sp", true),
        ("xzr", true),
        ("fp", keeps_fp),
        ("x16", context.has_attribute("speculative_load_hardening")),
        ("x18", platform_has_x18),
        ("x19", has_base_pointer(context)),
        ("x27", is_graal),
        ("x28", is_graal),
        ("lr", context.has_feature("reserve-x30")),
    ];
    let mut reserved = reserved_by_user(context, "x");
    reserved.extend(
        rules
            .iter()
            .filter(|(_, applies)| *applies)
            .map(|(name, _)| context.reg(name)),
    );
    reserved
}
