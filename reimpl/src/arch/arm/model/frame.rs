//! ARM's instruction sets, frame pointer, base pointer and reserved registers.

use crate::arch::arm::quirks::Quirks;
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers;
use crate::model::hooks::frame_registers::{
    frame_pointer_policy, max_call_frame_size, reserved_by_user,
};
use crate::reg::{PhysReg, RegSet};
use crate::target::ObjectFormat;

pub fn is_thumb(context: &Context) -> bool {
    context.has_feature("thumb-mode")
}

pub fn is_thumb1(context: &Context) -> bool {
    is_thumb(context) && !context.has_feature("thumb2")
}

fn is_mach_o(context: &Context) -> bool {
    context.triple.object_format() == ObjectFormat::MachO
}

/// In bytes: 4 under the old APCS, 8 under AAPCS and 16 on watchOS.
pub fn stack_alignment(context: &Context) -> u64 {
    let triple = context.triple;
    let is_eabi = triple.has("eabi") || triple.has("gnueabi") || triple.has("musleabi");
    let is_microcontroller = context
        .target
        .options
        .get("mcpu")
        .map_or(context.has_feature("mclass"), |cpu| {
            cpu.starts_with("cortex-m")
        });
    let default = match () {
        _ if is_mach_o(context) && (is_eabi || !triple.is_darwin() || is_microcontroller) => {
            "aapcs"
        }
        _ if is_mach_o(context) && triple.arch_name().ends_with("v7k") => "aapcs16",
        _ if is_mach_o(context) || triple.has("netbsd") && !is_eabi => "apcs",
        _ if triple.has("gnu")
            && !is_eabi
            && !triple.is_windows()
            && Quirks::of(context.target).plain_gnu_is_apcs =>
        {
            "apcs"
        }
        _ => "aapcs",
    };
    match context.target.options.get("target-abi").unwrap_or(default) {
        _ if triple.has("nacl") => 16,
        "aapcs16" => 16,
        abi if abi.starts_with("aapcs") => 8,
        _ => 4,
    }
}

pub fn realigns(context: &Context) -> bool {
    let given = stack_alignment(context);
    let has_the_registers = || needs_frame_pointer(context) && has_reserved_call_frame(context);
    frame_registers::realigns(context, given)
        && (!frame_registers::is_aligned_too_late(context, given) || has_the_registers())
}

pub fn frame_pointer(context: &Context) -> PhysReg {
    let thumb_uses_r7 = !context.triple.is_windows() && !context.has_feature("aapcs-frame-chain");
    let uses_r7 = context.triple.is_darwin() || is_thumb(context) && thumb_uses_r7;
    context.reg(if uses_r7 { "r7" } else { "r11" })
}

pub fn supports_fast_isel(context: &Context) -> bool {
    let is_tested = match is_mach_o(context) {
        true => !is_thumb1(context),
        false => (context.triple.has("linux") || context.triple.has("nacl")) && !is_thumb(context),
    };
    is_tested && context.has_feature("v6") || context.target.options.is_on("arm-force-fast-isel")
}

/// FastISel's code is only known to work with a frame pointer.
fn uses_fast_isel(context: &Context) -> bool {
    let options = &context.target.options;
    let is_enabled = options
        .switch("fast-isel")
        .unwrap_or(options.opt_level() == 0 && !options.is_on("global-isel"));
    options.is_on("arm-force-fast-isel")
        || context.in_pipeline() && is_enabled && supports_fast_isel(context)
}

/// Whether the function needs a whole frame record, whatever its frame holds.
pub fn must_keep_frame_pointer(context: &Context) -> bool {
    frame_pointer_policy(context).is_kept
        || Quirks::of(context.target).fast_isel_keeps_frame_record && uses_fast_isel(context)
}

pub fn has_frame_pointer(context: &Context) -> bool {
    needs_frame_pointer(context) || realigns(context)
}

/// Whatever the frame's alignment.
fn needs_frame_pointer(context: &Context) -> bool {
    let frame = &context.function.frame;
    frame_pointer_policy(context).is_kept
        || uses_fast_isel(context)
        || frame.has_variable_sized_objects()
        || frame.frame_address_taken
}

/// Whether the prologue makes room for all outgoing arguments at once.
pub fn has_reserved_call_frame(context: &Context) -> bool {
    let limit = if is_thumb1(context) { 510 } else { 2047 };
    max_call_frame_size(context) < limit && !context.function.frame.has_variable_sized_objects()
}

pub fn has_base_pointer(context: &Context) -> bool {
    let function = context.function;
    let locals = function
        .properties
        .number("frameInfo.localFrameSize")
        .unwrap_or(0);
    let is_far = is_thumb(context) && function.frame.has_variable_sized_objects() && locals >= 128;
    is_far || (realigns(context) || is_thumb1(context)) && !has_reserved_call_frame(context)
}

/// Set by an earlier look at the saves, which shrink-wrapping takes.
pub fn knows_lr_is_spilled(context: &Context) -> bool {
    context
        .function
        .properties
        .flag("machineFunctionInfo.isLRSpilled")
}

pub fn signs_return_address(context: &Context, spills_lr: bool) -> bool {
    let flag = |name| {
        context
            .ir
            .module_flags
            .get(name)
            .is_some_and(|value| value != "0")
    };
    let from_module =
        Quirks::of(context.target).signing_from_module_flags && flag("sign-return-address");
    let default = match from_module {
        true if flag("sign-return-address-all") => "all",
        true => "non-leaf",
        false => "none",
    };
    let scope = context.attribute("sign-return-address").unwrap_or(default);
    context.has_feature("mclass")
        && context.has_feature("v7")
        && (scope == "all" || scope == "non-leaf" && spills_lr)
}

/// Of the general registers.
pub fn reserved(context: &Context) -> RegSet {
    let model = context.target.options.get("relocation-model");
    let platform_has_r9 = is_mach_o(context) && !context.has_feature("v6")
        || model.is_some_and(|model| model.ends_with("rwpi"));
    let mut reserved = reserved_by_user(context, "r");
    let rules = [
        (context.reg("sp"), true),
        (context.reg("pc"), true),
        (context.reg("r9"), platform_has_r9),
        (context.reg("r6"), has_base_pointer(context)),
        (
            frame_pointer(context),
            has_frame_pointer(context) || frame_pointer_policy(context).is_reserved,
        ),
    ];
    reserved.extend(
        rules
            .iter()
            .filter(|(_, applies)| *applies)
            .map(|(reg, _)| *reg),
    );
    reserved
}
