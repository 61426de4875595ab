//! What LLVM's SystemZ back end answers to the passes that the model follows.

mod convention;
mod frame;
mod saves;

use super::SystemZ;
use crate::mir::ir::CallConv;
use crate::model::csr::Saves;
use crate::model::hooks::frame_registers::with_unallocatable;
use crate::model::hooks::{Context, Hooks};
use crate::reg::{PhysReg, RegSet};

impl Hooks for SystemZ {
    fn list(&self, context: &Context) -> String {
        convention::mask(context, context.convention())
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

    fn pseudo_mask(&self, _context: &Context, _opcode: &str) -> &'static str {
        "csr_systemz_noregs"
    }

    fn notes_tail_calls(&self) -> bool {
        false
    }
}
