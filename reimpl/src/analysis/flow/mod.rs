//! Control flow and calls.
