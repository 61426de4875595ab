//! Checks renamed code.
