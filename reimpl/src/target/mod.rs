//! Decoded target tables.
