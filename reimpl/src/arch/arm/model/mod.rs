//! What LLVM's ARM back end answers to the passes that the model follows.

mod convention;
mod frame;
mod reach;
mod returned;
mod saves;
mod thumb1;

use super::Arm;
use super::quirks::Quirks;
use crate::mir::ir::{CallConv, Param};
use crate::mir::{Block, Instr};
use crate::model::View;
use crate::model::csr::Saves;
use crate::model::csr::calls::{CallMask, Site};
use crate::model::csr::returned::{Words, fills_first_register};
use crate::model::hooks::frame_registers::with_unallocatable;
use crate::model::hooks::{Context, Hooks};
use crate::model::writes::Writes;
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

impl Hooks for Arm {
    fn list(&self, context: &Context) -> String {
        convention::list(context)
    }

    fn registers(&self, context: &Context, list: &str) -> Vec<PhysReg> {
        convention::registers(context, list)
    }

    fn mask(&self, context: &Context, convention: CallConv) -> String {
        convention::mask(context, convention)
    }

    fn reserved(&self, context: &Context) -> RegSet {
        with_unallocatable(context, &frame::reserved(context))
    }

    fn add_saves(&self, context: &Context, saves: &mut Saves) {
        saves::add_saves(context, saves);
    }

    fn assign_slots(&self, context: &Context, saves: &mut Saves) {
        saves::assign_slots(context, saves);
    }

    fn list_under_ipra(&self, context: &Context) -> Option<&'static str> {
        (!Quirks::of(context.target).saves_under_ipra).then_some("csr_ipra")
    }

    fn noreturn_skips_saves(&self, context: &Context) -> bool {
        Quirks::of(context.target).noreturn_skips_saves
    }

    fn call_masks<'a>(
        &self,
        context: &Context<'a>,
        site: Site,
        _call: &Instr,
    ) -> Vec<CallMask<'a>> {
        saves::call_masks(context, site)
    }

    fn returns_word<'a>(&self, context: &Context<'a>, result: &'a Param) -> bool {
        let general = Words {
            bits: 32,
            result_registers: 4,
            extends_fully: true,
            holds_floats: !saves::has_floats(context),
        };
        fills_first_register(context, result, &general)
    }

    fn pseudo_mask(&self, context: &Context, _opcode: &str) -> &'static str {
        saves::dispatch_mask(context)
    }

    fn thread_local_mask(&self, context: &Context) -> Option<&'static str> {
        context.known("csr_ios_tlscall")
    }

    fn pools_callees(&self) -> bool {
        true
    }

    /// Only SjLj's pad has no label. llc remembers its mask after the instruction has gone.
    fn unwinder_mask(&self, view: View, pad: &Block) -> Option<&'static str> {
        let is_label = |instr: &Instr| view.target.tables.opcode_name(instr.opcode) == "EH_LABEL";
        let is_dispatch = !view.target.triple.is_windows() && !pad.instrs.iter().any(is_label);
        (view.in_pipeline() && is_dispatch).then(|| saves::dispatch_mask(&view.context()))
    }

    fn unrecorded_saves(&self, view: View, _writes: &Writes) -> Vec<PhysReg> {
        let keeps =
            Quirks::of(view.target).collector_adjusts && returned::keeps_r0(&view.context());
        Vec::from_iter(view.target.tables.reg("r0").filter(|_| keeps))
    }

    fn veneer_register(&self, target: &Target) -> Option<&'static str> {
        Quirks::of(target).collector_adjusts.then_some("r12")
    }
}
