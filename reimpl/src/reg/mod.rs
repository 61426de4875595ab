//! Registers, units, sets and masks.
