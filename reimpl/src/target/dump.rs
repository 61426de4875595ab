//! The stored form of the tables: what `tables.cpp` writes, compressed with zstd.

use serde::Deserialize;

use super::OpcodeDesc;
use crate::reg::{PhysReg, RegMask, RegSet, RegUnit};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TablesError {
    #[error(
        "regdiff has no {back_end} tables for LLVM {major}; dump them with `regdiff tables --llvm-config PATH`"
    )]
    Missing { major: u32, back_end: &'static str },
    #[error("the tables have format {0}, which is newer than this regdiff's {FORMAT}")]
    Format(u32),
    #[error("the tables are damaged; dump them again with `regdiff tables --llvm-config PATH`")]
    Damaged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct ClassId(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MaskId(pub u16);

/// What follows the format's number.
#[derive(Clone, Deserialize)]
pub(super) struct Dump {
    pub version: String,
    pub unit_count: usize,
    pub sub_reg_index_names: Vec<String>,
    pub registers: Vec<Register>,
    pub classes: Vec<Class>,
    pub masks: Vec<(String, RegMask)>,
    pub descs: Vec<OpcodeDesc>,
    pub desc_of_opcode: Vec<u32>,
    /// Each followed by a space.
    pub opcode_names: String,
    pub target_flags: Vec<u64>,
    pub features: Vec<Feature>,
    pub cpus: Vec<Cpu>,
    pub schedule: String,
}

#[derive(Clone, Deserialize)]
pub(super) struct Register {
    pub name: String,
    pub units: Vec<RegUnit>,
    #[expect(dead_code, reason = "the stored format has it")]
    pub unit_lanes: Vec<u64>,
    pub sub_regs: Vec<PhysReg>,
    pub sub_reg_indices: Vec<u16>,
    pub super_regs: Vec<PhysReg>,
    pub encoding: u16,
    pub constant: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Class {
    /// In lower case, as MIR writes it.
    pub name: String,
    pub members: RegSet,
    pub allocatable: bool,
    /// Whether each member is made up wholly of its sub-registers.
    pub covered_by_sub_regs: bool,
    order: [Vec<PhysReg>; 2],
    spill_bytes: [u32; 2],
}

impl Class {
    pub fn raw_order(&self, is_64_bit: bool) -> &[PhysReg] {
        &self.order[usize::from(is_64_bit)]
    }

    pub fn spill_bytes(&self, is_64_bit: bool) -> u32 {
        self.spill_bytes[usize::from(is_64_bit)]
    }
}

/// `implies` holds indices of features.
#[derive(Clone, Deserialize)]
pub(super) struct Feature {
    pub name: String,
    pub implies: Vec<usize>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Cpu {
    pub name: String,
    pub implies: Vec<usize>,
    pub tuning_implies: Vec<usize>,
}

impl Dump {
    pub fn decode(compressed: &[u8]) -> Result<Self, TablesError> {
        let bytes = zstd::decode_all(compressed).map_err(|_| TablesError::Damaged)?;
        match postcard::take_from_bytes(&bytes).map_err(|_| TablesError::Damaged)? {
            (FORMAT, rest) => postcard::from_bytes(rest).map_err(|_| TablesError::Damaged),
            (other, _) => Err(TablesError::Format(other)),
        }
    }
}
