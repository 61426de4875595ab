//! What LLVM's RISC-V back end answers to the passes that the model follows.

mod convention;
mod frame;
mod saves;

use super::RiscV;
use crate::mir::ir::CallConv;
use crate::model::View;
use crate::model::csr::Saves;
use crate::model::hooks::frame_registers::with_unallocatable;
use crate::model::hooks::{Context, Hooks};
use crate::model::writes::Writes;
use crate::reg::{PhysReg, RegSet};

impl Hooks for RiscV {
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

    fn unrecorded_saves(&self, view: View, _writes: &Writes) -> Vec<PhysReg> {
        saves::unrecorded(&view.context())
    }
}
