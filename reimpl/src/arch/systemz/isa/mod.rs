//! What SystemZ's instructions do. `facts` has the trait, and each other file a family of instructions.

mod conditions;
mod control;
mod facts;
mod fields;
mod integer;
mod memory;
mod names;
mod vector;

use super::SystemZ;
