//! x86's computed lists and masks, and its saves.

use super::arguments;
use super::convention::keeps_nothing;
use super::frame::{has_base_pointer, has_frame_pointer};
use crate::arch::x86::quirks::Quirks;
use crate::mir::Instr;
use crate::mir::ir::{CallConv, Type};
use crate::model::csr::calls::{CallMask, Site, named, of_convention};
use crate::model::csr::saves::{BASE_POINTER, Saves};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::reserved_by_user;
use crate::reg::{PhysReg, RegMask};

/// Which of a function's values take their registers out of its list, and out of its callers' masks.
struct Dropped {
    arguments: bool,
    results: bool,
}

impl Dropped {
    fn of(context: &Context, convention: CallConv, no_caller_saved: bool) -> Self {
        let arguments = convention == CallConv::X86_REGCALL || no_caller_saved;
        let preserves = matches!(convention, CallConv::PRESERVE_MOST | CallConv::PRESERVE_ALL);
        Self {
            arguments,
            results: arguments || preserves && Quirks::of(context.target).preserving_drops_results,
        }
    }
}

/// Takes out the arguments and results that the convention does not keep, or else what the user reserves.
pub(super) fn drop_unkept(context: &Context, list: &mut Vec<PhysReg>) {
    let convention = context.convention();
    let dropped = Dropped::of(
        context,
        convention,
        context.has_attribute("no_caller_saved_registers"),
    );
    let mut regs = Vec::new();
    // FastISel handles the simplest signatures, and forgets to do this.
    if dropped.arguments && !(context.tries_fast_isel() && arguments::are_simple(context)) {
        regs.extend(arguments::registers(context));
        regs.extend(&context.function.live_ins);
    }
    // The address of a result in memory comes back in rax, which the preserving conventions restore.
    let only_returns_address =
        matches!(convention, CallConv::PRESERVE_MOST | CallConv::PRESERVE_ALL)
            && (context.source.result.ty == Type::Void || arguments::returns_in_memory(context));
    if dropped.results && !only_returns_address {
        // FastISel forgets this too. Its returns are final opcodes, not this pseudo-instruction.
        let returns = context
            .function
            .instrs()
            .filter(|instr| context.opcode_name(instr) == "RET");
        regs.extend(returns.flat_map(Instr::uses).map(|operand| operand.reg));
    }
    if regs.is_empty() {
        regs.extend(reserved_by_user(context, "").iter());
    }
    list.retain(|&kept| !regs.iter().any(|&reg| context.tables.overlaps(kept, reg)));
}

/// A computed mask drops a register and its parts, but not the register that it is part of.
pub(super) fn call_mask<'a>(
    context: &Context<'a>,
    site: Site,
    instr: &Instr,
) -> Option<CallMask<'a>> {
    let no_caller_saved = site.no_caller_saved && !site.is_invoke;
    let mut mask = match site.convention {
        // A funclet of 32-bit Windows gets no register back.
        _ if site.is_invoke && !context.triple.is_64_bit() && context.has_funclet_personality() => {
            named(context, site.convention, "csr_noregs".into())
        }
        _ if keeps_nothing(context, site.no_callee_saved) => of_convention(context, CallConv::GHC),
        _ if no_caller_saved => of_convention(context, CallConv::X86_INTR),
        convention => of_convention(context, convention),
    }?;
    mask.convention = site.convention;
    let dropped = Dropped::of(context, site.convention, no_caller_saved);
    if dropped.results {
        let mut preserved = mask.mask.preserved().clone();
        let stack = context.reg("rsp");
        let values = instr.regs().filter(|operand| {
            operand.flags.implicit && !context.tables.overlaps(operand.reg, stack)
        });
        for operand in values.filter(|operand| operand.flags.def || dropped.arguments) {
            preserved.remove(operand.reg);
            context
                .tables
                .sub_regs(operand.reg)
                .iter()
                .for_each(|&part| preserved.remove(part));
        }
        *mask.mask.to_mut() = RegMask::preserving(preserved);
    }
    Some(mask)
}

pub(super) fn add_saves(context: &Context, saves: &mut Saves) {
    reserved_by_user(context, "")
        .iter()
        .for_each(|reg| saves.unmark(reg));
    if has_base_pointer(context) {
        saves.mark(
            context.reg(if context.triple.is_64_bit() {
                "rbx"
            } else {
                "esi"
            }),
            BASE_POINTER,
        );
    }
}

pub(super) fn assign_slots(context: &Context, saves: &mut Saves) {
    if has_frame_pointer(context) {
        let reg = context.reg(if context.triple.is_64_bit() {
            "rbp"
        } else {
            "ebp"
        });
        saves.keep_elsewhere(reg, "the prologue pushes it to set up the frame pointer");
    }
}
