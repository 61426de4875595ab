//! Which functions take their arguments off the stack, which the MIR of a call does not record.

use super::calls::Caller;
use crate::mir::ir::{Call, CallConv, Param, Type};
use crate::mir::{Instr, Symbol};
use crate::target::{Arch, Target};

impl Caller<'_, '_> {
    pub(crate) fn may_pop(&self, instr: &Instr) -> bool {
        let target = self.machine().target;
        // A runtime routine's convention is not in the IR, and on i386 several of them pop.
        if let Some(routine) = instr
            .symbol()
            .filter(|symbol| symbol.external && is_i386(target))
        {
            let pops_nothing = ["memcpy", "memmove", "memset", "__rust_probestack"];
            return !(pops_nothing.contains(&&*routine.name) || is_allocating_probe(routine));
        }
        match self.callee(instr).map(|callee| self.calls_to(callee)) {
            _ if self.function.frame.max_call_frame_size == Some(0) => false,
            None | Some([]) => self.some_callee_pops,
            Some(calls) => calls.iter().any(|call| callee_pops(call, target)),
        }
    }
}

/// Whether a function of this convention takes its stack arguments with it when it returns.
pub(crate) fn pops_arguments(convention: CallConv, target: &Target) -> bool {
    match convention {
        CallConv::TAIL | CallConv::SWIFT_TAIL => true,
        CallConv::X86_STDCALL
        | CallConv::X86_FASTCALL
        | CallConv::X86_THISCALL
        | CallConv::X86_VECTORCALL => !target.triple.is_64_bit(),
        CallConv::C => false,
        _ => target.options.is_on("tailcallopt"),
    }
}

pub(crate) fn callee_pops(call: &Call, target: &Target) -> bool {
    pops_arguments(call.convention, target) || pops_result_address(&call.result, &call.args, target)
}

/// The routines with which 32-bit Windows makes a large frame, of the size in eax.
pub(crate) fn is_allocating_probe(routine: &Symbol) -> bool {
    routine.external && matches!(&*routine.name, "_chkstk" | "_alloca")
}

fn is_i386(target: &Target) -> bool {
    target.triple.arch == Arch::X86 && !target.triple.is_64_bit()
}

/// On i386, a function that may return its result in memory takes the address with it.
pub(crate) fn pops_result_address(result: &Param, params: &[Param], target: &Target) -> bool {
    let fits_registers = matches!(result.ty, Type::Void | Type::Pointer | Type::Int(0..=64));
    is_i386(target) && (!fits_registers || params.iter().any(|param| param.attributes.has("sret")))
}
