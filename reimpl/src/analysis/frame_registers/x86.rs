//! x86's frame pointer, base pointer and reserved registers.

use crate::mir::ir::CallConv;
use crate::mir::{Function, Ir};
use crate::reg::{PhysReg, RegSet};
use crate::target::{Os, Target};

pub fn has_frame_pointer(ir: &Ir, function: &Function, target: &Target) -> bool {
    let (frame, attributes) = (&function.frame, &ir.functions[function.ir_index].attributes);
    let asked_for = match attributes
        .get("frame-pointer")
        .or(target.options.get("frame-pointer"))
    {
        Some(kind) => kind == "all" || kind.starts_with("non-leaf") && frame.has_calls,
        None => false,
    };
    asked_for
        || realigns_stack(ir, function, target)
        || stack_pointer_moves(function)
        || frame.frame_address_taken
        || frame.has_stack_map
        || frame.has_patch_point
        || ["callsUnwindInit", "callsEHReturn", "hasEHFunclets"]
            .iter()
            .any(|key| function.properties.flag(key))
}

pub fn has_base_pointer(ir: &Ir, function: &Function, target: &Target) -> bool {
    stack_pointer_moves(function) && realigns_stack(ir, function, target)
}

fn stack_pointer_moves(function: &Function) -> bool {
    function.frame.has_variable_sized_objects() || function.frame.has_opaque_sp_adjustment
}

fn realigns_stack(ir: &Ir, function: &Function, target: &Target) -> bool {
    let (triple, ir_function) = (&target.triple, &ir.functions[function.ir_index]);
    let attributes = &ir_function.attributes;
    let is_aligned =
        triple.is_64_bit() || matches!(triple.os, Os::Linux | Os::Darwin) || triple.has("kfreebsd");
    let overridden = ir
        .module_flags
        .get("override-stack-alignment")
        .and_then(|bytes| bytes.parse().ok());
    let given = overridden
        .filter(|&bytes| bytes > 0)
        .unwrap_or(if is_aligned { 16 } else { 4 });
    let locals = function
        .frame
        .objects
        .iter()
        .filter(|object| !object.id.fixed);
    let needed = locals
        .map(|object| object.alignment)
        .fold(function.frame.max_alignment, u64::max);
    let forced = attributes.has("stackrealign")
        || attributes.has("alignstack")
        || target.options.is_on("stackrealign")
        || !triple.is_64_bit() && ir_function.convention == CallConv::X86_INTR;
    (forced || needed > given) && !attributes.has("no-realign-stack")
}

pub(super) fn reserved(ir: &Ir, function: &Function, target: &Target) -> RegSet {
    let (tables, is_64_bit) = (&*target.tables, target.triple.is_64_bit());
    let ir_function = &ir.functions[function.ir_index];
    let subtarget = ir_function.subtarget(target);
    let mut reserved = RegSet::new();
    let mut reserve =
        |reg: PhysReg| reserved.extend(tables.aliases(reg).iter().copied().chain([reg]));

    let mut names = vec![
        "rsp", "rip", "ssp", "fpcw", "fpsw", "mxcsr", "cs", "ss", "ds", "es", "fs", "gs",
    ];
    if has_frame_pointer(ir, function, target) {
        names.push("rbp");
    }
    if has_base_pointer(ir, function, target) {
        names.push(if is_64_bit { "rbx" } else { "rsi" });
    }
    if ir_function.convention == CallConv::GRAAL {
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
        true if subtarget.has_feature(feature) => 32,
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
