//! Machine functions and their blocks.

use std::ops::Range;

use super::{Frame, Instr, Operand};
use crate::reg::PhysReg;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// Where its IR function is in [`super::Ir::functions`].
    pub ir_index: usize,
    /// The lines of its YAML document, `---` included.
    pub lines: Range<u32>,
    /// The YAML fields as written, less `body` and `calleeSavedRegisters`.
    pub header: String,
    pub properties: Properties,
    pub tracks_liveness: bool,
    pub live_ins: Vec<PhysReg>,
    /// `calleeSavedRegisters` up to the first `$noreg`, in order and with any duplicates.
    /// Absent means the convention's own list; empty means that nothing is saved.
    pub callee_saved: Option<Vec<PhysReg>>,
    pub frame: Frame,
    /// The target block numbers of each jump table, by its id.
    pub jump_tables: Vec<(u32, Vec<u32>)>,
    /// The value of each entry of the constant pool, as IR, by its id.
    pub constants: Vec<(u32, Box<str>)>,
    /// Their alignments, where those are stated.
    pub constant_alignments: Vec<(u32, u64)>,
    /// The class of each virtual register that the header lists, by its number.
    pub virtual_classes: Vec<(Box<str>, Box<str>)>,
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.blocks.iter().flat_map(|block| &block.instrs)
    }

    pub fn instr_count(&self) -> usize {
        self.blocks.iter().map(|block| block.instrs.len()).sum()
    }

    pub fn has_virtual_registers(&self) -> bool {
        self.instrs()
            .flat_map(|instr| &instr.operands)
            .any(|operand| matches!(operand, Operand::Virtual(_)))
    }
}

/// Every scalar of the header outside lists, by dotted path, such as `frameInfo.hasCalls` or
/// `machineFunctionInfo.hasRedZone`. A list has its length under `PATH.len`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties(pub Vec<(Box<str>, Box<str>)>);

impl Properties {
    pub fn text(&self, path: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(key, _)| **key == *path)?;
        Some(value)
    }

    /// An absent flag is false.
    pub fn flag(&self, path: &str) -> bool {
        self.text(path).is_some_and(Self::is_true)
    }

    pub fn number(&self, path: &str) -> Option<i64> {
        self.text(path)?.parse().ok()
    }

    /// LLVM reads the booleans of YAML 1.1.
    pub(crate) fn is_true(value: &str) -> bool {
        ["true", "yes", "y", "on"]
            .iter()
            .any(|spelling| value.eq_ignore_ascii_case(spelling))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// The `N` of `bb.N`, by which operands refer to it.
    pub number: u32,
    /// What stands between `bb.N` and the colon, such as `.entry (align 16)`.
    pub label_suffix: String,
    pub line: u32,
    /// As listed, or as llc infers them from the branches and the fall-through.
    pub successors: Vec<Successor>,
    pub successors_listed: bool,
    pub live_ins: Vec<LiveIn>,
    pub instrs: Vec<Instr>,
}

impl Block {
    /// Whether the label has an attribute such as `landing-pad` or `ehfunclet-entry`.
    pub fn has_attribute(&self, name: &str) -> bool {
        let Some((_, attributes)) = self.label_suffix.split_once('(') else {
            return false;
        };
        attributes.split([',', ')', ' ']).any(|word| word == name)
    }

    /// The word after an attribute such as `align`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let mut words = self.label_suffix.split_once('(')?.1.split([',', ')', ' ']);
        words.find(|&word| word == name)?;
        words.next()
    }

    /// `None` in the function's own section.
    pub fn section(&self) -> Option<&str> {
        self.attribute("bbsections").filter(|&name| name != "0")
    }

    pub fn is_funclet(&self) -> bool {
        self.has_attribute("ehfunclet-entry")
    }

    pub fn is_landing_pad(&self) -> bool {
        self.has_attribute("landing-pad")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor {
    pub number: u32,
    /// Its place in [`Function::blocks`].
    pub index: usize,
    pub probability: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveIn {
    pub reg: PhysReg,
    /// `None` when all of the register is live.
    pub lanes: Option<u64>,
}
