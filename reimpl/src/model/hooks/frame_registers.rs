//! The rules that targets share about frame pointers, base pointers and reserved registers.

use super::{Context, Origin};
use crate::mir::{FrameObject, Function, Ir, ObjectKind};
use crate::reg::RegSet;
use crate::target::Target;

/// The registers that nothing may be allocated to, as llc works them out when it reads MIR.
pub fn reserved(ir: &Ir, function: &Function, target: &Target) -> RegSet {
    let context = &Context::new(ir, function, target, Origin::File);
    context.hooks().reserved(context)
}

/// The `named` registers with their aliases, and all that no allocatable class has.
pub(crate) fn with_unallocatable(context: &Context, named: &RegSet) -> RegSet {
    let tables = context.tables;
    let mut reserved: RegSet = tables
        .regs()
        .filter(|&reg| !tables.in_allocatable_class(reg))
        .collect();
    for reg in named.iter() {
        reserved.extend(tables.aliases(reg).iter().copied().chain([reg]));
    }
    reserved
}

/// What the `frame-pointer` attribute, or the flag that sets it, asks for.
#[derive(Clone, Copy, Debug)]
pub struct FramePointerPolicy {
    /// The function must set up a frame pointer.
    pub is_kept: bool,
    /// The register is not for other uses, even where the function sets up none.
    pub is_reserved: bool,
}

pub fn frame_pointer_policy(context: &Context) -> FramePointerPolicy {
    let options = &context.target.options;
    let kind = match context.quirks().frame_pointer_attribute {
        true => context
            .attribute("frame-pointer")
            .or(options.get("frame-pointer")),
        false if options.is_on("disable-fp-elim") => Some("all"),
        false if context.attribute("no-frame-pointer-elim") == Some("true") => Some("all"),
        false => context
            .attribute("no-frame-pointer-elim-non-leaf")
            .map(|_| "non-leaf"),
    };
    let kind = kind.unwrap_or("none");
    let is_kept = kind == "all" || kind.starts_with("non-leaf") && context.function.frame.has_calls;
    let can_reserve = context.quirks().frame_pointer_can_be_reserved;
    FramePointerPolicy {
        is_kept,
        is_reserved: is_kept || can_reserve && matches!(kind, "non-leaf" | "reserved"),
    }
}

/// The largest alignment that the frame needs.
pub fn max_alignment(context: &Context) -> u64 {
    let frame = &context.function.frame;
    // Only MIR's reader counts fixed objects.
    let counts = |object: &&FrameObject| {
        let is_on_stack = object.stack_id.is_none() || is_scalable(object);
        is_on_stack && !(object.id.fixed && context.in_pipeline())
    };
    (frame.objects.iter().filter(counts))
        .map(|object| object.alignment)
        .fold(frame.max_alignment.max(1), u64::max)
}

pub fn is_scalable(object: &FrameObject) -> bool {
    (object.stack_id.as_deref()).is_some_and(|id| id.starts_with("scalable") || id == "sve-vec")
}

/// Whether the prologue aligns the stack further than the `given` bytes that a caller provides.
pub(crate) fn realigns(context: &Context, given: u64) -> bool {
    (is_realignment_forced(context) || max_alignment(context) > given)
        && !context.has_attribute("no-realign-stack")
}

fn is_realignment_forced(context: &Context) -> bool {
    context.has_attribute("stackrealign")
        || context.has_attribute("alignstack")
        || context.target.options.is_on("stackrealign")
}

/// Whether only spill slots ask for more than the `given` alignment. By then it
/// is too late to reserve a frame or base pointer for it.
pub(crate) fn is_aligned_too_late(context: &Context, given: u64) -> bool {
    let objects = context.function.frame.objects.iter();
    let mut aligned = objects
        .filter(|object| !object.id.fixed && object.alignment > given)
        .peekable();
    context.in_pipeline()
        && (context.target.options.opt_level() == 0
            || !context.quirks().spill_slots_respect_alignment)
        && !is_realignment_forced(context)
        && aligned.peek().is_some()
        && aligned.all(|object| object.kind == ObjectKind::SpillSlot)
}

/// The most bytes that one call passes on the stack.
pub fn max_call_frame_size(context: &Context) -> u64 {
    let instrs = context.function.instrs();
    let markers = instrs.filter(|instr| context.opcode_name(instr).contains("ADJCALLSTACK"));
    let sizes = markers.filter_map(|instr| u64::try_from(instr.imm(0)?).ok());
    // The prologue pass removes the markers and leaves its result in the header.
    let frame = &context.function.frame;
    let noted = frame.max_call_frame_size.filter(|_| frame.stack_size > 0);
    sizes.max().or(noted).unwrap_or(0)
}

/// The registers `PREFIX0` and so on that a `reserve-PREFIXn` feature sets aside.
pub fn reserved_by_user(context: &Context, prefix: &str) -> RegSet {
    let names = context
        .features()
        .filter_map(|feature| feature.strip_prefix("reserve-"));
    let names = names.filter(|name| name.starts_with(prefix));
    names.filter_map(|name| context.tables.reg(name)).collect()
}
