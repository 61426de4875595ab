//! ARM's call masks and saves.
//!
//! Beyond what it writes, a function that needs a frame pushes lr so that the pop can return, one
//! more register to keep the stack aligned, and more again if it may need a scratch register.

use super::convention::{Split, mask_family};
use super::frame;
use super::thumb1;
use crate::arch::arm::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::model::csr::calls::{CallMask, Site, named, of_convention};
use crate::model::csr::frame_size::{self, Stack};
use crate::model::csr::prologue_list;
use crate::model::csr::saves::{BASE_POINTER, Cause, FRAME_RECORD, SCRATCH, STACK_PROBE, Saves};
use crate::model::hooks::Context;
use crate::model::hooks::frame_registers::frame_pointer_policy;
use crate::reg::{PhysReg, RegSet};

/// Two where FastISel, which knows nothing of `returned`, may or may not have taken the call.
pub(super) fn call_masks<'a>(context: &Context<'a>, site: Site) -> Vec<CallMask<'a>> {
    let mut masks = Vec::new();
    let returns_this = site.returns_this
        && site.returns_word
        && site.convention != CallConv::GHC
        && !context.used_global_isel();
    if returns_this {
        let name = format!("{}_thisreturn", mask_family(context));
        masks.extend(named(context, site.convention, name));
    }
    if !returns_this || context.tries_fast_isel() {
        masks.extend(of_convention(context, site.convention));
    }
    masks
}

pub(super) fn has_floats(context: &Context) -> bool {
    ["fpregs", "vfp2"]
        .iter()
        .any(|name| context.has_feature(name))
        && context.attribute("use-soft-float") != Some("true")
        && !context.has_feature("soft-float")
        && !frame::is_thumb1(context)
}

pub(super) fn has_doubles(context: &Context) -> bool {
    has_floats(context) && (context.has_feature("fpregs64") || context.has_feature("vfp2"))
}

pub(super) fn has_hard_float_abi(context: &Context) -> bool {
    let triple = context.triple;
    let is_default = ["eabihf", "gnueabihf", "musleabihf"]
        .iter()
        .any(|name| triple.has(name))
        || triple.is_windows()
        || frame::stack_alignment(context) == 16;
    (context.target.options.get("float-abi")).map_or(is_default, |abi| abi == "hard")
}

/// What survives a `longjmp` to the dispatcher of setjmp-based exceptions.
pub(super) fn dispatch_mask(context: &Context) -> &'static str {
    match has_floats(context) {
        true => "csr_noregs",
        false => "csr_fpregs",
    }
}

/// The general registers of the prologue's pushes, as they are being chosen.
pub(super) struct Pushes<'s, 'a> {
    pub saves: &'s mut Saves<'a>,
    /// Not yet saved, in the list's order: those of the first push, and those of the second.
    unsaved: [Vec<PhysReg>; 2],
    /// LLVM's count, which takes a frame pointer that is also written twice.
    count: usize,
    first_is_used: bool,
    has_lr: bool,
    /// Saved although the function never touches them.
    scratch: usize,
    reserved: RegSet,
    lr: PhysReg,
    is_thumb1: bool,
}

impl<'s, 'a> Pushes<'s, 'a> {
    fn new(context: &Context, saves: &'s mut Saves<'a>, list: &[PhysReg]) -> Self {
        let is_split = Split::of(context) == Split::AtR7;
        let lr = context.reg("lr");
        let push_of = |reg| usize::from(is_split && reg != lr && context.tables.encoding(reg) > 7);
        let general = context.members(&["gpr"]);
        let (saved, rest): (Vec<_>, Vec<_>) = list
            .iter()
            .filter(|&&reg| general.contains(reg))
            .partition(|&&reg| saves.has(reg));
        Self {
            unsaved: [0, 1].map(|push| {
                rest.iter()
                    .copied()
                    .filter(|&reg| push_of(reg) == push)
                    .collect()
            }),
            count: saved.len(),
            first_is_used: saved.iter().any(|&reg| push_of(reg) == 0),
            has_lr: saved.contains(&lr),
            scratch: 0,
            reserved: frame::reserved(context),
            lr,
            is_thumb1: frame::is_thumb1(context),
            saves,
        }
    }

    fn add(&mut self, reg: PhysReg, cause: Cause) {
        self.saves.mark(reg, cause);
        self.unsaved[0].retain(|&other| other != reg);
        self.count += 1;
        self.has_lr |= reg == self.lr;
    }

    /// Adds a register to the first push, where it may serve as a scratch register.
    pub fn add_spare(&mut self, reg: PhysReg, cause: Cause) {
        self.add(reg, cause);
        self.first_is_used = true;
        self.note_scratch(reg);
    }

    fn note_scratch(&mut self, reg: PhysReg) {
        let is_usable = !(self.reserved.contains(reg) || self.is_thumb1 && reg == self.lr);
        self.scratch += usize::from(is_usable && !self.saves.writes.touches(reg));
    }

    fn add_frame_record(&mut self, context: &Context) {
        let needs_lr = frame::must_keep_frame_pointer(context) || needs_frame_chain(context);
        if needs_lr && !self.has_lr {
            self.add(self.lr, FRAME_RECORD);
        }
        let frame_pointer = frame::frame_pointer(context);
        self.add(frame_pointer, FRAME_RECORD);
        self.first_is_used |= frame_pointer == context.reg("r7");
    }

    /// The register stays among the unsaved, so that it can be picked again as a scratch register.
    fn pad(&mut self, context: &Context, can_pop_lr: bool) {
        let can_push = |reg: &&PhysReg| match context.tables.encoding(**reg) {
            _ if !frame::is_thumb(context) => true,
            11 => context.triple.is_windows(),
            14 => can_pop_lr,
            number => number <= 7,
        };
        let padding = match self.first_is_used && !self.unsaved[0].is_empty() {
            true => self.unsaved[0].iter().find(can_push),
            false => self.unsaved[1].first().filter(|_| !self.is_thumb1),
        };
        if let Some(&reg) = padding {
            self.saves.mark(
                reg,
                Cause::Rule("an even number of pushes keeps the stack aligned"),
            );
            self.note_scratch(reg);
        }
    }

    /// Enough registers to keep the stack aligned, or none.
    fn add_scratch(&mut self, context: &Context) {
        let wanted = frame::stack_alignment(context) as usize / 4;
        let is_usable = |reg: &&PhysReg| {
            !self.reserved.contains(**reg)
                && (!self.is_thumb1 || context.tables.encoding(**reg) <= 7)
        };
        let candidates = self.unsaved.iter().flat_map(|push| push.iter().rev());
        let extras: Vec<_> = candidates.filter(is_usable).take(wanted).collect();
        if extras.len() == wanted {
            extras
                .into_iter()
                .for_each(|&reg| self.saves.mark(reg, SCRATCH));
        }
    }
}

pub(super) fn add_saves(context: &Context, saves: &mut Saves) {
    let function = context.function;
    let quirks = Quirks::of(context.target);
    let (is_thumb1, has_frame_pointer) =
        (frame::is_thumb1(context), frame::has_frame_pointer(context));
    let stack = Stack {
        alignment: frame::stack_alignment(context),
        leaf_alignment: 4,
        reserves_call_frame: frame::has_reserved_call_frame(context),
        is_realigned: frame::realigns(context),
    };
    let locals = frame_size::estimate(context, &stack);
    add_prologue_temporaries(context, saves, &stack, locals);

    let list = prologue_list(context).regs;
    let saves_any = list.iter().any(|&reg| saves.has(reg));
    let doubles = list
        .iter()
        .filter(|&&reg| saves.has(reg) && context.in_class(reg, "dpr"))
        .count();
    let mut pushes = Pushes::new(context, saves, &list);
    let has_far_jumps = is_thumb1 && !pushes.has_lr && thumb1::may_have_far_jumps(context);
    let size = locals + 4 * pushes.count as u64 + 8 * doubles as u64;
    let is_far = super::reach::is_out_of_reach(context, size);
    let is_kept = frame::must_keep_frame_pointer(context);
    let needs_frame = saves_any
        || is_far
        || has_far_jumps
        || is_secure_entry(context)
        || frame::signs_return_address(context, frame::knows_lr_is_spilled(context))
        || has_frame_pointer && needs_frame_chain(context)
        || is_kept && (quirks.leaves_keep_frame_record || frame_size::adjusts_stack(context))
        || function.frame.has_variable_sized_objects()
        || function.frame.frame_address_taken
        || stack.is_realigned;
    if !needs_frame {
        return;
    }
    if has_frame_pointer {
        pushes.add_frame_record(context);
    }
    if is_thumb1 {
        thumb1::add_low_registers(context, &mut pushes);
    }
    // Thumb1 cannot pop into lr, which a tail call would need.
    let can_pop_lr = !(is_thumb1 && function.frame.has_tail_call);
    if !pushes.has_lr && pushes.first_is_used && can_pop_lr {
        pushes.add_spare(
            pushes.lr,
            Cause::Rule("the pop of the other registers can then return"),
        );
    }
    if stack.alignment >= 8 && pushes.count % 2 == 1 {
        pushes.pad(context, can_pop_lr);
    }
    if thumb1::scratch_registers_needed(context, is_far) > pushes.scratch {
        pushes.add_scratch(context);
    }
    if has_far_jumps {
        saves.mark(
            context.reg("lr"),
            Cause::Rule("a far jump in Thumb1 code is a `bl`"),
        );
    }
}

/// The registers that the prologue and the epilogue themselves write.
fn add_prologue_temporaries(context: &Context, saves: &mut Saves, stack: &Stack, locals: u64) {
    let (r4, lr) = (context.reg("r4"), context.reg("lr"));
    let restores_from_frame_pointer =
        context.function.frame.has_variable_sized_objects() || stack.is_realigned;
    if frame::is_thumb(context) && restores_from_frame_pointer
        || frame::is_thumb1(context) && locals > 508
    {
        saves.mark(
            r4,
            Cause::Rule("Thumb code needs a temporary to adjust the stack pointer"),
        );
    }
    let has_protector = context
        .function
        .properties
        .text("frameInfo.stackProtector")
        .is_some_and(|slot| !matches!(slot, "" | "%stack.0") && !slot.starts_with("%stack.0."));
    if Quirks::of(context.target).probe_saves_registers
        && frame_size::needs_windows_probe(context, locals, if has_protector { 4080 } else { 4096 })
    {
        saves.mark(r4, STACK_PROBE);
        saves.mark(lr, STACK_PROBE);
    }
    if frame::is_thumb1(context) && super::reach::argument_save_area(context) > 0 {
        saves.mark(
            lr,
            Cause::Rule("Thumb1 code returns through it after dropping the saved arguments"),
        );
    }
    let aligns_doubles = context.target.options.switch("align-neon-spills") != Some(false)
        && context.has_feature("neon")
        && stack.alignment < 8
        && !context.has_attribute("no-realign-stack")
        && (frame::has_frame_pointer(context) || frame_pointer_policy(context).is_reserved)
        && (stack.reserves_call_frame || frame::has_base_pointer(context))
        && ["d8", "d9"].iter().all(|name| saves.has(context.reg(name)));
    if aligns_doubles {
        saves.mark(
            r4,
            Cause::Rule("it addresses the aligned area in which d8 and up are saved"),
        );
    }
    if frame::has_base_pointer(context) {
        saves.mark(context.reg("r6"), BASE_POINTER);
    }
}

fn needs_frame_chain(context: &Context) -> bool {
    context.has_feature("aapcs-frame-chain")
        && (context.function.frame.has_calls
            || Quirks::of(context.target).frame_chain_covers_leaves
            || context.has_feature("aapcs-frame-chain-leaf"))
}

pub(super) fn is_secure_entry(context: &Context) -> bool {
    context.has_feature("v8.1m.main") && context.has_attribute("cmse_nonsecure_entry")
}

pub(super) fn assign_slots(context: &Context, saves: &mut Saves) {
    if is_secure_entry(context) {
        saves.record(
            context.reg("fpcxtns"),
            Cause::Rule("a secure entry point keeps its caller's floating-point context"),
        );
    }
    if frame::signs_return_address(context, saves.has(context.reg("lr"))) {
        saves.record(
            context.reg("r12"),
            Cause::Rule("it holds the signature of the return address"),
        );
    }
}
