//! Machine instructions.

use super::{MaskOperand, MemOperand, Operand, RegOperand, Symbol};
use crate::reg::PhysReg;
use crate::target::Opcode;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instr {
    pub opcode: Opcode,
    pub line: u32,
    pub frame_setup: bool,
    pub frame_destroy: bool,
    /// Inside the braces of a bundle, whose head is the nearest earlier instruction without this.
    pub bundled: bool,
    /// The other flags before the opcode, such as `nofpexcept`, separated by spaces.
    pub other_flags: Box<str>,
    /// In LLVM's order: defs, other explicit operands and masks, then implicit registers.
    pub operands: Vec<Operand>,
    /// `debug-instr-number`.
    pub tag: Option<u32>,
    /// `pre-instr-symbol`, `pcsections`, `debug-location` and the like, each as written.
    pub annotations: Box<[Box<str>]>,
    pub mem_operands: Box<[MemOperand]>,
}

impl Instr {
    pub fn new(opcode: Opcode, operands: Vec<Operand>) -> Self {
        Self {
            opcode,
            line: 0,
            frame_setup: false,
            frame_destroy: false,
            bundled: false,
            other_flags: Box::default(),
            operands,
            tag: None,
            annotations: Box::default(),
            mem_operands: Box::default(),
        }
    }

    /// The operands that name a physical register other than `$noreg`.
    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands
            .iter()
            .filter_map(Operand::as_reg)
            .filter(|operand| operand.reg != PhysReg::NONE)
    }

    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|operand| operand.flags.def)
    }

    pub fn uses(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|operand| !operand.flags.def)
    }

    /// The register of operand `index`, unless that is `$noreg` or no physical register.
    pub fn reg(&self, index: usize) -> Option<PhysReg> {
        let reg = self.operands.get(index)?.as_reg()?.reg;
        (reg != PhysReg::NONE).then_some(reg)
    }

    pub fn imm(&self, index: usize) -> Option<i64> {
        self.operands.get(index)?.as_imm()
    }

    pub fn masks(&self) -> impl Iterator<Item = &MaskOperand> {
        self.operands.iter().filter_map(Operand::as_mask)
    }

    /// The first `@global` or `&external` operand: on a call, the callee.
    pub fn symbol(&self) -> Option<&Symbol> {
        self.operands.iter().find_map(Operand::as_symbol)
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.other_flags.split(' ').any(|word| word == flag)
    }

    /// What follows `keyword` among the annotations, such as `!12` for `debug-location`.
    pub fn annotation(&self, keyword: &str) -> Option<&str> {
        self.annotations
            .iter()
            .find_map(|text| text.strip_prefix(keyword))
            .map(str::trim_start)
    }
}
