//! What LLVM's LoongArch back end answers to the passes that the model follows.

mod convention;
mod frame;

use super::LoongArch;
use crate::mir::ir::CallConv;
use crate::model::csr::saves::{BASE_POINTER, FRAME_RECORD, Saves};
use crate::model::hooks::convention::outermost;
use crate::model::hooks::frame_registers::with_unallocatable;
use crate::model::hooks::{Context, Hooks};
use crate::reg::{PhysReg, RegSet};

impl Hooks for LoongArch {
    fn list(&self, context: &Context) -> String {
        convention::mask(context, context.convention())
    }

    fn registers(&self, context: &Context, list: &str) -> Vec<PhysReg> {
        outermost(context, list, &["gpr", "fpr32", "fpr64"])
    }

    fn mask(&self, context: &Context, convention: CallConv) -> String {
        convention::mask(context, convention)
    }

    fn reserved(&self, context: &Context) -> RegSet {
        with_unallocatable(context, &frame::reserved(context))
    }

    fn add_saves(&self, context: &Context, saves: &mut Saves) {
        if frame::has_frame_pointer(context) {
            saves.mark(context.reg("r1"), FRAME_RECORD);
            saves.mark(context.reg(frame::FRAME_POINTER), FRAME_RECORD);
        }
        if frame::has_base_pointer(context) {
            saves.mark(context.reg(frame::BASE_POINTER), BASE_POINTER);
        }
    }
}
