//! The checker: whether what llc did is correct. It never imports the model.

pub mod renames;
