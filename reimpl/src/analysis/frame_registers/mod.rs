//! Frame pointers, base pointers and reserved registers.
