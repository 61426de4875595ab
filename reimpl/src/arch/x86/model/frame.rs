//! x86's frame pointer, base pointer and reserved registers.

use crate::arch::x86::quirks::Quirks;
use crate::mir::ir::{CallConv, Linkage};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers;
use crate::model::hooks::frame_registers::{frame_pointer_policy, reserved_by_user};
use crate::reg::{PhysReg, RegSet};
use crate::target::Os;

pub fn has_frame_pointer(context: &Context) -> bool {
    let frame = &context.function.frame;
    frame_pointer_policy(context).is_kept
        || realigns(context)
        || stack_pointer_moves(context)
        || frame.frame_address_taken
        || frame.has_stack_map
        || frame.has_patch_point
        || context.calls_unwind_init()
        || context.calls_eh_return()
        || context.has_funclets()
        || context.in_pipeline() && selection_forces_frame_pointer(context)
}

/// The cases that instruction selection notes and MIR does not print.
fn selection_forces_frame_pointer(context: &Context) -> bool {
    let triple = context.triple;
    let is_cygwin_main = triple.is_windows()
        && ["gnu", "mingw", "cyg"].iter().any(|name| triple.has(name))
        && context.function.name == "main"
        && context.source.binding.linkage == Linkage::External;
    let pushes_flags = context.calls("llvm.x86.flags.")
        && (triple.is_windows() && triple.is_64_bit()
            || Quirks::of(context.target).flag_copies_need_frame_pointer);
    is_cygwin_main || pushes_flags || has_preallocated_call(context)
}

fn has_preallocated_call(context: &Context) -> bool {
    context.in_pipeline() && context.calls("llvm.call.preallocated.setup")
}

pub fn has_base_pointer(context: &Context) -> bool {
    let is_allowed = context.target.options.switch("x86-use-base-pointer") != Some(false);
    has_preallocated_call(context)
        || is_allowed && stack_pointer_moves(context) && realigns(context)
}

fn stack_pointer_moves(context: &Context) -> bool {
    let frame = &context.function.frame;
    frame.has_variable_sized_objects() || frame.has_opaque_sp_adjustment
}

fn realigns(context: &Context) -> bool {
    let triple = context.triple;
    let is_aligned =
        triple.is_64_bit() || matches!(triple.os, Os::Linux | Os::Darwin) || triple.has("kfreebsd");
    let overridden = (context.ir.module_flags.get("override-stack-alignment"))
        .or(context.target.options.get("stack-alignment"))
        .and_then(|bytes| bytes.parse().ok());
    let given = overridden
        .filter(|&bytes| bytes > 0)
        .unwrap_or(if is_aligned { 16 } else { 4 });
    // A 32-bit interrupt arrives with any alignment.
    let is_interrupt = !triple.is_64_bit()
        && context.convention() == CallConv::X86_INTR
        && Quirks::of(context.target).interrupts_realign;
    let given = if is_interrupt { 0 } else { given };
    frame_registers::realigns(context, given)
        && (is_interrupt || !frame_registers::is_aligned_too_late(context, given))
}

pub(super) fn reserved(context: &Context) -> RegSet {
    let (tables, is_64_bit) = (context.tables, context.triple.is_64_bit());
    let mut reserved = RegSet::new();
    let mut reserve =
        |reg: PhysReg| reserved.extend(tables.aliases(reg).iter().copied().chain([reg]));

    reserved_by_user(context, "").iter().for_each(&mut reserve);
    let mut names = vec![
        "rsp", "rip", "ssp", "fpcw", "fpsw", "mxcsr", "cs", "ss", "ds", "es", "fs", "gs",
    ];
    let stays_reserved = Quirks::of(context.target).reserves_unused_frame_pointer
        && frame_pointer_policy(context).is_reserved;
    if has_frame_pointer(context) || stays_reserved {
        names.push("rbp");
    }
    if has_base_pointer(context) {
        names.push(if is_64_bit { "rbx" } else { "rsi" });
    }
    if context.convention() == CallConv::GRAAL {
        names.extend(["r14", "r15"]);
    }
    names
        .into_iter()
        .filter_map(|name| tables.reg(name))
        .for_each(&mut reserve);

    let members = |class| {
        tables
            .class_named(class)
            .into_iter()
            .flat_map(|class| class.members.iter())
    };
    let count = |feature| match is_64_bit {
        true if context.has_feature(feature) => 32,
        true => 16,
        false => 8,
    };
    for (class, count) in [
        ("rst", 0),
        ("gr64", count("egpr")),
        ("vr512", count("avx512f")),
    ] {
        members(class)
            .filter(|&reg| tables.encoding(reg) >= count)
            .for_each(&mut reserve);
    }
    if !is_64_bit {
        // These bytes need a REX prefix, although the registers that they are part of do not.
        reserved.extend(
            ["sil", "dil", "bpl", "sih", "dih", "bph"]
                .into_iter()
                .filter_map(|name| tables.reg(name)),
        );
    }
    reserved
}
