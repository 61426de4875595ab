//! The model and the checker behind `regdiff`, with the MIR reader and target tables they share.
//!
//! This crate touches no process, file, environment, clock or source of randomness. It is an
//! implementation detail of `regdiff`, which pins its exact version: nothing here is a stable API.

pub mod arch;
pub mod dialect;
pub mod mir;
pub mod model;
pub mod objects;
pub mod reg;
pub mod target;
pub mod text;
pub mod verify;
