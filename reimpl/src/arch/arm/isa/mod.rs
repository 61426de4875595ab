//! What ARM's and Thumb's instructions do. `facts` has the trait, and each other file a family of instructions.

mod addresses;
mod atomic;
mod blocks;
mod control;
mod facts;
mod frame;
mod integer;
mod loops;
mod memory;
mod operands;
mod structures;
mod vector;

use super::Arm;
use crate::arch::nzcv::ALWAYS;
