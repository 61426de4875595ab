//! What RISC-V's instructions do. `facts` has the trait, and each other file a family of instructions.

mod atomic;
mod conditional;
mod control;
mod facts;
mod float;
mod frame;
mod integer;
mod memory;
mod vector;
mod vsetvli;

use super::RiscV;

pub(super) use frame::RESTORE;
