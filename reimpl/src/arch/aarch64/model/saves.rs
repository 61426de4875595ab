//! AArch64's call masks and saves.

use super::convention::{custom_saved, is_sve_function, mask_family};
use super::frame::{self as frame, SAFE_DISPLACEMENT, STACK_ALIGNMENT};
use super::streaming;
use crate::arch::aarch64::quirks::Quirks;
use crate::mir::Instr;
use crate::mir::ir::CallConv;
use crate::model::csr::calls::{CallMask, Site, named, of_convention};
use crate::model::csr::frame_size::{self, Stack};
use crate::model::csr::saves::{BASE_POINTER, Cause, FRAME_RECORD, SCRATCH, STACK_PROBE, Saves};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::{is_scalable, max_alignment, reserved_by_user};
use crate::reg::{PhysReg, RegMask};
use crate::target::ObjectFormat;

/// Two where FastISel, which knows nothing of `returned`, may or may not have taken the call.
pub(super) fn call_masks<'a>(
    context: &Context<'a>,
    site: Site,
    instr: &Instr,
) -> Vec<CallMask<'a>> {
    let is_upgraded =
        site.uses_scalable_registers && matches!(site.convention, CallConv::C | CallConv::FAST);
    let convention =
        if context.used_global_isel() && Quirks::of(context.target).global_isel_masks_by_caller {
            context.convention()
        } else if is_upgraded {
            CallConv::AARCH64_SVE_VECTOR
        } else {
            site.convention
        };
    let mut masks = Vec::new();
    let is_tail_call = context.tables.desc(instr.opcode).is_return();
    let returns_this = site.returns_this
        && match context.used_global_isel() {
            true => !is_tail_call && Quirks::of(context.target).global_isel_knows_returned,
            false => site.returns_word,
        };
    if returns_this {
        masks.extend(named(
            context,
            convention,
            format!("{}_aapcs_thisreturn", mask_family(context)),
        ));
    }
    if !returns_this || context.tries_fast_isel() {
        masks.extend(of_convention(context, convention));
    }
    let custom = custom_saved(context);
    for mask in masks.iter_mut().filter(|_| !custom.is_empty()) {
        let mut preserved = mask.mask.preserved().clone();
        for &reg in &custom {
            preserved.extend(context.tables.sub_regs(reg).iter().copied().chain([reg]));
        }
        *mask.mask.to_mut() = RegMask::preserving(preserved);
    }
    masks
}

const FROM_X0: &str = "csr_aarch64_sme_abi_support_routines_preservemost_from_x0";

/// The run-time helpers that have a convention of their own.
pub(super) fn helper_mask(name: &str) -> Option<&'static str> {
    Some(match name {
        "__chkstk" => "csr_aarch64_stackprobe_windows",
        "__arm_tpidr2_save" | "__arm_tpidr2_restore" | "__arm_za_disable" => FROM_X0,
        "__arm_get_current_vg"
        | "__arm_sme_state_size"
        | "__arm_sme_save"
        | "__arm_sme_restore" => "csr_aarch64_sme_abi_support_routines_preservemost_from_x1",
        "__arm_sme_state" => "csr_aarch64_sme_abi_support_routines_preservemost_from_x2",
        _ => return None,
    })
}

pub(super) fn pseudo_mask(opcode: &str) -> &'static str {
    if opcode.starts_with("MSRpstate") {
        "csr_aarch64_smstartstop"
    } else {
        FROM_X0
    }
}

pub(super) fn add_saves(context: &Context, saves: &mut Saves) {
    if context.convention() == CallConv::GHC {
        return;
    }
    let spare = complete_pairs(context, saves);
    if context.convention() == CallConv::WIN64
        && !context.triple.is_windows()
        && context.known("csr_aarch64_aapcs_x18").is_some()
    {
        saves.mark(
            context.reg("x18"),
            Cause::Rule("a Windows caller keeps its thread's data in it"),
        );
    }
    add_predicate_for_pairs(context, saves);
    let scalable = context.members(&["zpr", "ppr"]);
    let counts_parts = Quirks::of(context.target).estimate_counts_parts;
    let is_part = |reg| (saves.marked()).any(|whole| context.tables.sub_regs(whole).contains(&reg));
    let saved_bytes: u64 = saves
        .marked()
        .filter(|&reg| !scalable.contains(reg) && (counts_parts || !is_part(reg)))
        .map(|reg| spill_bytes(context, reg))
        .sum();
    let stack = Stack {
        alignment: STACK_ALIGNMENT,
        leaf_alignment: STACK_ALIGNMENT,
        reserves_call_frame: !context.function.frame.has_variable_sized_objects(),
        is_realigned: max_alignment(context) > STACK_ALIGNMENT,
    };
    let size = frame_size::estimate(context, &stack)
        + saved_bytes
        + streaming::granule_bytes(context)
        + streaming::hazard_padding(context, saves);
    let record_cause = match frame::has_frame_pointer(context) {
        true => Some(FRAME_RECORD),
        false => frame_size::needs_windows_probe(context, size + 16, 4096).then_some(STACK_PROBE),
    };
    if let Some(cause) = record_cause {
        saves.mark(context.reg("fp"), cause);
        saves.mark(context.reg("lr"), cause);
    }
    streaming::keep_return_address(context, saves);
    let mut objects = context.function.frame.objects.iter();
    let has_scalable_area = saves.marked().any(|reg| scalable.contains(reg))
        || objects.any(|object| object.size > 0 && is_scalable(object));
    if let Some((reg, partner)) =
        spare.filter(|_| has_scalable_area || exceeds_reach(context, size))
    {
        match partner {
            _ if !saves_in_pairs(context, saves) => saves.mark(reg, SCRATCH),
            Some(partner) => {
                saves.mark(reg, SCRATCH);
                saves.mark(partner, Cause::PairedWith(reg));
            }
            None if has_compact_unwind(context)
                && Quirks::of(context.target).pairs_keep_to_a_class => {}
            None => saves.mark(reg, SCRATCH),
        }
    }
}

/// The store of two SVE registers takes one of p8 to p15, which must then be saved itself.
fn add_predicate_for_pairs(context: &Context, saves: &mut Saves) {
    let has_pair_stores = context.has_feature("sve2p1")
        || context.has_feature("sme2") && context.has_attribute("aarch64_pstate_sm_enabled");
    let is_saved = |prefix, number| saves.has(context.reg(&format!("{prefix}{number}")));
    if Quirks::of(context.target).saves_vector_pairs
        && has_pair_stores
        && !(context.target.options).is_on("aarch64-disable-multivector-spill-fill")
        && context.convention() == CallConv::AARCH64_SVE_VECTOR
        && (8..24)
            .step_by(2)
            .any(|even| is_saved('z', even) && is_saved('z', even + 1))
        && !(8..16).any(|number| is_saved('p', number))
    {
        let cause = Cause::Rule("the prologue needs a predicate to store two vectors at once");
        saves.mark(context.reg("p8"), cause);
    }
}

fn spill_bytes(context: &Context, reg: PhysReg) -> u64 {
    let classes = [
        ("gpr64", 8),
        ("fpr64", 8),
        ("fpr128", 16),
        ("fpr16", 2),
        ("fpr8", 1),
    ];
    classes
        .iter()
        .find(|(class, _)| context.in_class(reg, class))
        .map_or(4, |(_, bytes)| *bytes)
}

/// Darwin's compact unwind information describes only pairs.
fn has_compact_unwind(context: &Context) -> bool {
    context.triple.object_format() == ObjectFormat::MachO
        && !context.has_swift_error()
        && context.convention() != CallConv::SWIFT_TAIL
        && !(Quirks::of(context.target).sve_frames_are_not_compact
            && (frame::changes_mode(context) && context.has_feature("sve")
                || context.convention() == CallConv::AARCH64_SVE_VECTOR))
        && !(Quirks::of(context.target).sve_signatures_are_not_compact && is_sve_function(context))
}

fn saves_in_pairs(context: &Context, saves: &Saves) -> bool {
    let lr = context.reg("lr");
    let before_record = saves.list.iter().take_while(|&&reg| reg != lr);
    let has_windows_unwind = context.triple.is_windows() && context.needs_unwind_table();
    let mut params = context.source.params.iter();
    let is_async = params.any(|param| param.attributes.has("swiftasync"));
    let shares_prologues = context.has_attribute("minsize")
        && context.target.options.is_on("homogeneous-prolog-epilog")
        && !context.target.options.is_on("aarch64-redzone")
        && !has_windows_unwind
        && !frame::changes_mode(context)
        && !is_async
        && !context.function.frame.has_variable_sized_objects()
        && max_alignment(context) <= STACK_ALIGNMENT
        && before_record.count() % 2 == 0;
    has_compact_unwind(context) || shares_prologues
}

/// Adds the base pointer and any partners. Unless a partner is already free to serve as a scratch
/// register, returns the last unsaved one that could, with its own partner.
fn complete_pairs(context: &Context, saves: &mut Saves) -> Option<(PhysReg, Option<PhysReg>)> {
    let (general, pairable) = (
        context.members(&["gpr64"]),
        context.members(&["gpr64", "fpr64", "fpr128"]),
    );
    let reserved = frame::reserved(context);
    let is_free = |reg| general.contains(reg) && !reserved.contains(reg);
    let (list, in_pairs) = (saves.list.clone(), saves_in_pairs(context, saves));
    let base_pointer = frame::has_base_pointer(context).then(|| context.reg("x19"));
    let (mut spare, mut has_scratch, mut is_shifted) = (None, false, false);
    let (by_user, quirks) = (reserved_by_user(context, "x"), Quirks::of(context.target));
    for (index, &reg) in list.iter().enumerate() {
        if base_pointer == Some(reg) {
            saves.mark(reg, BASE_POINTER);
        }
        // A partner that comes later in the list can still bring it back.
        if quirks.user_reserved_are_not_saved && by_user.contains(reg) {
            saves.unmark(reg);
            continue;
        }
        // After a general register without a partner, pairs start at odd places.
        let place = if is_shifted {
            ((index + 1) ^ 1) - 1
        } else {
            index ^ 1
        };
        let mut partner = list.get(place).copied().filter(|_| pairable.contains(reg));
        if quirks.pairs_keep_to_a_class
            && general.contains(reg)
            && !partner.is_some_and(|partner| general.contains(partner))
        {
            (partner, is_shifted) = (None, true);
        }
        if !saves.has(reg) {
            spare = is_free(reg).then_some((reg, partner)).or(spare);
        } else if let Some(partner) = partner.filter(|&partner| in_pairs && !saves.has(partner)) {
            saves.mark(partner, Cause::PairedWith(reg));
            has_scratch |= is_free(partner);
        }
    }
    spare.filter(|_| !has_scratch)
}

fn exceeds_reach(context: &Context, size: u64) -> bool {
    // Some vector loads and stores take no offset at all.
    let takes_no_offset = |(instr, index): (&Instr, usize)| {
        !context.tables.desc(instr.opcode).is_pseudo() && instr.imm(index + 1).is_none()
    };
    let reach = if frame_size::frame_accesses(context).any(takes_no_offset) {
        0
    } else {
        SAFE_DISPLACEMENT
    };
    let arguments =
        frame_size::fixed_objects(context).map(|object| object.offset.max(0).unsigned_abs());
    let arguments = arguments
        .max()
        .filter(|_| Quirks::of(context.target).reach_counts_arguments);
    size + arguments.unwrap_or(0) > reach
}
