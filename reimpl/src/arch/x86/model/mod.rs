//! What LLVM's x86 back end answers to the passes that the model follows.

mod arguments;
mod convention;
mod frame;
mod parts;
mod saves;

use super::X86;
use crate::mir::Instr;
use crate::mir::ir::CallConv;
use crate::model::csr::Saves;
use crate::model::csr::calls::{CallMask, Site};
use crate::model::hooks::{Context, Hooks};
use crate::reg::{PhysReg, RegSet};

impl Hooks for X86 {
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
        frame::reserved(context)
    }

    fn add_saves(&self, context: &Context, saves: &mut Saves) {
        saves::add_saves(context, saves);
    }

    fn assign_slots(&self, context: &Context, saves: &mut Saves) {
        saves::assign_slots(context, saves);
    }

    fn finish_list(&self, context: &Context, list: &mut Vec<PhysReg>) {
        saves::drop_unkept(context, list);
    }

    fn list_without_copies(&self, list: &str) -> String {
        match list {
            "csr_64_tls_darwin" => "csr_64_cxx_tls_darwin_pe".to_owned(),
            _ => format!("{list}_pe"),
        }
    }

    fn list_under_ipra(&self, context: &Context) -> Option<&'static str> {
        Some(match context.triple.is_64_bit() {
            true => "csr_ipra_64",
            false => "csr_ipra_32",
        })
    }

    fn call_masks<'a>(&self, context: &Context<'a>, site: Site, call: &Instr) -> Vec<CallMask<'a>> {
        Vec::from_iter(saves::call_mask(context, site, call))
    }

    fn thread_local_mask(&self, context: &Context) -> Option<&'static str> {
        context
            .known("csr_64_tls_darwin")
            .filter(|_| context.triple.is_64_bit())
    }
}
