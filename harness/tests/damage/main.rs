//! The checker catches each kind of damage to correct code, on every target.

mod alignment;
mod assembly;
mod clobbers;
mod corpus;
mod emitted;
mod entries;
mod fields;
mod frames;
mod reserved;
mod saves;
mod slips;
mod status;
mod support;
mod tables;
mod targets;
mod values;
mod witness;
