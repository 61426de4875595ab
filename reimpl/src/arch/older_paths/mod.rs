//! The paths that the model's hooks had in version 0.1. New code uses [`crate::model::hooks`].

mod quirks;

pub use crate::mir::flow;
pub use crate::model::hooks::{Context, Origin, callee_saved};

pub mod convention {
    pub use crate::model::hooks::convention::{SaveList, call_mask};

    pub mod aarch64 {
        pub use crate::arch::aarch64::model::convention::*;
        pub use crate::model::hooks::convention::has_scalable;
    }

    pub mod arm {
        pub use crate::arch::arm::model::convention::*;
    }

    pub mod powerpc {
        pub use crate::arch::powerpc::model::convention::*;
    }

    pub mod riscv {
        pub use crate::arch::riscv::model::convention::*;
    }

    pub mod x86 {
        pub use crate::arch::x86::model::convention::*;
    }
}

pub mod frame_registers {
    pub use crate::arch::systemz::model::frame::has_frame_pointer as systemz_has_frame_pointer;
    pub use crate::model::hooks::frame_registers::*;

    pub mod aarch64 {
        pub use crate::arch::aarch64::model::frame::*;
    }

    pub mod arm {
        pub use crate::arch::arm::model::frame::*;
    }

    pub mod powerpc {
        pub use crate::arch::powerpc::model::frame::*;
    }

    pub mod riscv {
        pub use crate::arch::riscv::model::frame::*;
    }

    pub mod x86 {
        pub use crate::arch::x86::model::frame::*;
    }
}
