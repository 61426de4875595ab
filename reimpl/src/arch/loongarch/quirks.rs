//! Where LLVM's LoongArch back end differs between versions.

use crate::target::Target;

pub(super) struct Quirks {
    /// `target-abi` and the triple choose the ABI. Before, it was always the one with doubles.
    pub abi_can_be_chosen: bool,
    /// An ABI whose floating-point registers the subtarget lacks is passed over.
    pub abi_needs_features: bool,
    /// `muslsf` and `muslf32` choose an ABI, as `gnusf` and `gnuf32` do.
    pub musl_names_abis: bool,
    /// A vector for which no register is left goes on the stack. Before, its address did.
    pub vectors_go_on_stack: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        let major = target.dialect.major;
        Self {
            abi_can_be_chosen: major >= 17,
            abi_needs_features: major >= 19,
            musl_names_abis: major >= 20,
            vectors_go_on_stack: major >= 22,
        }
    }
}
