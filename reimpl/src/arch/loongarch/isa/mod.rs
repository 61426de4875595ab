//! What LoongArch's instructions do. `facts` has the trait, and each other file a family of instructions.

mod atomic;
mod control;
mod facts;
mod float;
mod integer;
mod memory;

use super::LoongArch;
