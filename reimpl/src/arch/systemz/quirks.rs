//! Where LLVM's SystemZ back end differs between versions.

use crate::target::Target;

pub(super) struct Quirks {
    /// `llvm.stacksave` forces a frame pointer.
    pub stack_save_needs_frame_pointer: bool,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        let major = target.dialect.major;
        Self {
            stack_save_needs_frame_pointer: major < 14,
        }
    }
}
