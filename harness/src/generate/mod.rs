//! Generators of cases.
