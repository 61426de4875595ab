//! The model: what llc will do, exactly. It never sees what llc did.

pub mod anti_dep;
pub mod csr;
pub mod reg_usage;
