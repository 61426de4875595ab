//! SystemZ's ELF conventions.

use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::convention::outermost;
use crate::reg::PhysReg;

pub(super) fn registers(context: &Context, name: &str) -> Vec<PhysReg> {
    outermost(context, name, &["gr64bit", "fp64bit", "vr128bit"])
}

/// A function's own list has the same name.
pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    let has_vectors = context.has_feature("vector") && !context.has_feature("soft-float");
    let special = match convention {
        CallConv::GHC => context.known("csr_systemz_noregs"),
        CallConv::ANY_REG if has_vectors => context.known("csr_systemz_allregs_vector"),
        CallConv::ANY_REG => context.known("csr_systemz_allregs"),
        _ => None,
    };
    let swift = context
        .has_swift_error()
        .then_some("csr_systemz_swifterror");
    let plain = || context.known("csr_systemz_elf").unwrap_or("csr_systemz");
    special.or(swift).unwrap_or_else(plain).into()
}
