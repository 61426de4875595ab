//! What PowerPC's instructions do. `facts` has the trait, and each other file a family of instructions.

mod atomic;
mod conditions;
mod control;
mod facts;
mod frame;
mod integer;
mod memory;
mod vector;

use super::PowerPc;
