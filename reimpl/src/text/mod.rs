//! Reading and printing MIR.
