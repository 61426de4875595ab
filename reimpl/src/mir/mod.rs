//! Machine IR as data.
