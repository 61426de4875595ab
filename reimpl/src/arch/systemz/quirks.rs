//! Where LLVM's SystemZ back end differs between versions.

use crate::target::Target;

pub struct Quirks {
    /// `llvm.stacksave` forces a frame pointer.
    pub stack_save_needs_frame_pointer: bool,
    /// On z/OS, the prologue of a variadic function stores the registers that may hold further arguments.
    pub stores_variadic_registers: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        Self::of_major(target.dialect.major)
    }

    fn of_major(major: u32) -> Self {
        Self {
            stack_save_needs_frame_pointer: major < 14,
            stores_variadic_registers: major >= 18,
        }
    }
}
