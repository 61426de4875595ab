//! Where LLVM's PowerPC back end differs between versions.

use crate::target::Target;

pub struct Quirks {
    /// A call that returns twice forces a frame pointer.
    pub setjmp_needs_frame_pointer: bool,
    /// Big-endian 64-bit code without `-mcpu` is for the CPU `ppc64`, which has AltiVec.
    pub default_cpu_follows_triple: bool,
    /// A 64-bit SPE register whose upper half is untouched is saved as its lower half.
    pub narrows_spe_saves: bool,
    /// A call's mask follows SPE, as the function's list does.
    pub calls_know_spe: bool,
    /// Pairs of callee-saved vector registers are saved as their halves.
    pub saves_vector_halves: bool,
    /// Big-endian code follows ELFv2 on the systems that use it, without `-target-abi`.
    pub system_picks_abi: bool,
    /// A compare-and-swap of 128 bits that fails gives up its reservation with a store.
    pub failed_swap_stores_back: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        Self::of_major(target.dialect.major)
    }

    fn of_major(major: u32) -> Self {
        Self {
            setjmp_needs_frame_pointer: major >= 13,
            default_cpu_follows_triple: major >= 20,
            narrows_spe_saves: major >= 17,
            calls_know_spe: major >= 11,
            saves_vector_halves: major >= 15,
            system_picks_abi: major >= 16,
            failed_swap_stores_back: major < 18,
        }
    }
}
