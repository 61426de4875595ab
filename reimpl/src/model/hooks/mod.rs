//! The trait `Hooks`: what the modelled passes ask of a target. Each `arch/NAME/model` implements it,
//! with the help of the submodules here.

pub mod callee_saved;
mod context;
pub mod convention;
pub mod frame_registers;

pub use context::{Context, Origin};

use super::View;
use super::csr::calls::{Site, of_convention};
use super::csr::{CallMask, Saves};
use super::writes::Writes;
use crate::mir::ir::{Call, CallConv, Param};
use crate::mir::{Block, Instr};
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

/// The first five are required. Lists and masks go by the names that the tables give to masks.
pub(crate) trait Hooks: Sync {
    /// The function's callee-saved list, as `getCalleeSavedRegs` picks it.
    fn list(&self, context: &Context) -> String;

    /// The members of a list.
    fn registers(&self, context: &Context, list: &str) -> Vec<PhysReg>;

    /// The mask of a call, as `getCallPreservedMask` picks it.
    fn mask(&self, context: &Context, convention: CallConv) -> String;

    /// `getReservedRegs`.
    fn reserved(&self, context: &Context) -> RegSet;

    /// What `determineCalleeSaves` adds to the listed registers that the function writes.
    fn add_saves(&self, context: &Context, saves: &mut Saves);

    /// Notes the saves that get no frame object, or another register's.
    fn assign_slots(&self, _context: &Context, _saves: &mut Saves) {}

    /// What instruction selection takes off the function's list, or adds to it.
    fn finish_list(&self, _context: &Context, _list: &mut Vec<PhysReg>) {}

    /// What is left of a list when the function keeps the rest in virtual registers.
    fn list_without_copies(&self, list: &str) -> String {
        format!("{list}_pe")
    }

    /// What a function still saves when IPRA lets it skip its saves. None if it never skips them.
    fn list_under_ipra(&self, _context: &Context) -> Option<&'static str> {
        Some("csr_ipra")
    }

    /// Whether a function that neither returns nor unwinds saves nothing.
    fn noreturn_skips_saves(&self, _context: &Context) -> bool {
        false
    }

    /// The masks that the call made for an IR call may have.
    fn call_masks<'a>(
        &self,
        context: &Context<'a>,
        site: Site,
        _call: &Instr,
    ) -> Vec<CallMask<'a>> {
        Vec::from_iter(of_convention(context, site.convention))
    }

    /// Whether a `returned` argument of this type keeps the register that it is passed in.
    fn returns_word<'a>(&self, _context: &Context<'a>, _result: &'a Param) -> bool {
        false
    }

    /// Whether an argument or the result of the call travels in a scalable register.
    fn uses_scalable_registers(&self, _context: &Context, _call: &Call) -> bool {
        false
    }

    /// The mask of a run-time routine that has a convention of its own.
    fn helper_mask(&self, _routine: &str) -> Option<&'static str> {
        None
    }

    /// The mask of an instruction that is no call, such as the target of a `longjmp`.
    fn pseudo_mask(&self, _context: &Context, _opcode: &str) -> &'static str {
        "csr_noregs"
    }

    /// The mask of the call through which Darwin reaches a thread-local.
    fn thread_local_mask(&self, _context: &Context) -> Option<&'static str> {
        None
    }

    /// Whether a callee's address may come from the constant pool.
    fn pools_callees(&self) -> bool {
        false
    }

    /// What a landing pad gets back, where that is less than a callee keeps.
    fn unwinder_mask(&self, _view: View, _pad: &Block) -> Option<&'static str> {
        None
    }

    /// What the collector knows to be handed back although no frame object says so.
    fn unrecorded_saves(&self, _view: View, _writes: &Writes) -> Vec<PhysReg> {
        Vec::new()
    }

    /// The register that the collector leaves to the linker's veneers.
    fn veneer_register(&self, _target: &Target) -> Option<&'static str> {
        None
    }

    /// Whether a pass over the whole module runs between propagation and the collector.
    fn collects_last(&self, _target: &Target) -> bool {
        false
    }

    /// Whether a tail call sets the frame's `hasTailCall`.
    fn notes_tail_calls(&self) -> bool {
        true
    }
}
