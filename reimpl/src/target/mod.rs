//! What is being compiled for: a triple, llc's options, and the tables of one LLVM back end.

mod arch;
mod dump;
mod embedded;
mod opcode;
mod operand_classes;
mod options;
pub mod sched;
mod subtarget;
mod tables;
mod triple;

use std::sync::Arc;

pub(crate) use arch::BackEnd;
pub use arch::{Arch, UnknownTriple};
pub use dump::{Class, ClassId, MaskId, TablesError};
pub use embedded::embedded_majors;
pub use opcode::{Opcode, OpcodeDesc, OperandDesc};
pub(crate) use operand_classes::NarrowAddresses;
pub use operand_classes::OperandClasses;
pub use options::Options;
pub use subtarget::Subtarget;
pub use tables::Tables;
pub use triple::{ObjectFormat, Os, Triple};

use crate::dialect::Dialect;

#[derive(Clone, Debug)]
pub struct Target {
    pub triple: Triple,
    pub dialect: Dialect,
    pub tables: Arc<Tables>,
    pub options: Options,
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error(transparent)]
    Triple(#[from] UnknownTriple),
    #[error(transparent)]
    Tables(#[from] TablesError),
}

impl Target {
    /// A target with the embedded tables of a released major.
    pub fn new(major: u32, triple: &str, options: Options) -> Result<Self, TargetError> {
        let triple = Triple::parse(triple)?;
        let tables = Tables::embedded(major, triple.arch)?;
        Ok(Self {
            triple,
            dialect: Dialect::of(major),
            tables,
            options,
        })
    }
}
