//! The model: a reimplementation of some of LLVM's passes, which predicts exactly what llc will do,
//! bugs included. It never sees what llc did.

pub mod anti_dep;
pub mod csr;
pub mod hooks;
pub mod reg_usage;
mod view;
pub(crate) mod writes;

pub use hooks::Origin;
pub use view::{View, functions_in_pass_order};
pub use writes::Write;
