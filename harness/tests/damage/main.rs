//! The checker catches each kind of damage to correct code, on every target.

mod frames;
mod saves;
mod support;
mod tables;
mod values;
mod witness;
