//! The model: what llc will do, exactly. It never sees what llc did.

pub mod anti_dep;
pub mod csr;
pub mod reg_usage;
mod view;
mod writes;

pub use crate::analysis::Origin;
pub use view::{View, functions_in_pass_order};
pub use writes::Write;
