//! What AArch64's instructions do. `facts` has the trait, and each other file a family of instructions.

mod atomic;
mod control;
mod facts;
mod frame;
mod integer;
mod memory;
mod predicated;
mod scalable;
mod tags;
mod vector;

use super::AArch64;
