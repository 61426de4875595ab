//! The model: what llc will do, exactly. It never sees what llc did.

pub mod anti_dep;
pub mod csr;
pub mod reg_usage;
mod view;
mod writes;

pub use view::{Origin, View, functions_in_pass_order};
pub use writes::Write;
