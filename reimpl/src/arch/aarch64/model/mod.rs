//! What LLVM's AArch64 back end answers to the passes that the model follows.

mod convention;
mod frame;
mod saves;
mod scalable;
mod streaming;

use super::AArch64;
use crate::mir::ir::{Call, CallConv, Param};
use crate::mir::{Block, Instr};
use crate::model::View;
use crate::model::csr::Saves;
use crate::model::csr::calls::{CallMask, Site};
use crate::model::csr::returned::{Words, fills_first_register};
use crate::model::hooks::frame_registers::with_unallocatable;
use crate::model::hooks::{Context, Hooks};
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

impl Hooks for AArch64 {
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
        streaming::record_granule(context, saves);
    }

    fn finish_list(&self, context: &Context, list: &mut Vec<PhysReg>) {
        list.extend(convention::custom_saved(context));
    }

    fn call_masks<'a>(&self, context: &Context<'a>, site: Site, call: &Instr) -> Vec<CallMask<'a>> {
        saves::call_masks(context, site, call)
    }

    fn returns_word<'a>(&self, context: &Context<'a>, result: &'a Param) -> bool {
        let general = Words {
            bits: 64,
            result_registers: 8,
            extends_fully: false,
            holds_floats: false,
        };
        fills_first_register(context, result, &general)
    }

    fn uses_scalable_registers(&self, context: &Context, call: &Call) -> bool {
        scalable::is_sve_call(context, call)
    }

    fn helper_mask(&self, routine: &str) -> Option<&'static str> {
        saves::helper_mask(routine)
    }

    fn pseudo_mask(&self, _context: &Context, opcode: &str) -> &'static str {
        saves::pseudo_mask(opcode)
    }

    fn thread_local_mask(&self, context: &Context) -> Option<&'static str> {
        context
            .known("csr_darwin_aarch64_tls")
            .or(context.known("csr_aarch64_tls_darwin"))
    }

    fn unwinder_mask(&self, view: View, _pad: &Block) -> Option<&'static str> {
        let target = view.target;
        (target.triple.has("linux") && target.dialect.convention.unwinder_has_mask)
            .then_some("csr_aarch64_aapcs")
    }

    fn collects_last(&self, target: &Target) -> bool {
        target.options.is_on("homogeneous-prolog-epilog")
    }
}
