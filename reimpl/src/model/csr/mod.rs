//! Callee-saved registers.
