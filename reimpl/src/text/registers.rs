//! Reads physical registers and the lists of them: masks, live-out sets and callee-saved lists.
//!
//! These are refused exactly where llc refuses them.

use super::cursor::{Cursor, is_word_byte};
use super::error::{Cause, ParseError, Result};
use super::yaml::Node;
use crate::mir::{Operand, Position, Warning};
use crate::reg::{PhysReg, RegSet};
use crate::target::Target;

/// What reading a file needs besides its text.
pub(super) struct Reader<'t> {
    pub target: &'t Target,
    pub accepts_empty_lists: bool,
    pub warnings: Vec<Warning>,
    /// The operands of the instruction being read, so that its own list gets no spare capacity.
    pub operands: Vec<Operand>,
}

impl Reader<'_> {
    /// Up to LLVM 6 a physical register shares its sigil with virtual ones and with references.
    pub fn at_physical_register(&self, cursor: &Cursor) -> bool {
        let Some(name) = cursor
            .rest()
            .strip_prefix(self.target.dialect.syntax.register_sigil)
        else {
            return false;
        };
        cursor.peek() == Some(b'$')
            || !name.starts_with(|first: char| first.is_ascii_digit()) && !at_reference(cursor)
    }

    pub fn physical_register(&self, cursor: &mut Cursor) -> Result<PhysReg> {
        if !self.at_physical_register(cursor) {
            let sigil = self.target.dialect.syntax.register_sigil;
            return Err(cursor.error(format!(
                "expected a physical register, written `{sigil}name`"
            )));
        }
        let position = cursor.position();
        cursor.bump();
        match cursor.take_while(|byte| is_word_byte(byte) && byte != b'.') {
            // Register 0 has the empty name in llc's table.
            "noreg" | "" => Ok(PhysReg::NONE),
            name => (self.target.tables.reg(name))
                .ok_or_else(|| ParseError::new(position, Cause::UnknownRegister(name.to_owned()))),
        }
    }

    /// A YAML scalar that holds one register.
    pub fn register_field(&self, node: &Node) -> Result<PhysReg> {
        let mut cursor = node.cursor();
        cursor.skip_blanks();
        let reg = self.physical_register(&mut cursor)?;
        cursor.skip_blanks();
        match cursor.peek() {
            None => Ok(reg),
            Some(_) => Err(cursor.error("expected nothing more after the register")),
        }
    }

    pub fn callee_saved_list(&mut self, list: &Node) -> Result<Vec<PhysReg>> {
        let mut seen = RegSet::default();
        let mut regs = Vec::new();
        for item in list.items()? {
            let reg = self.register_field(item)?;
            let position = item.cursor().position();
            if reg == PhysReg::NONE {
                let message =
                    "`$noreg` ends the list: llc ignores the registers after it".to_owned();
                self.warnings.push(Warning { position, message });
            }
            self.add_once(&mut seen, reg, position);
            regs.push(reg);
        }
        regs.truncate(
            regs.iter()
                .position(|&reg| reg == PhysReg::NONE)
                .unwrap_or(regs.len()),
        );
        Ok(regs)
    }

    /// The parenthesized registers of `CustomRegMask` or `liveout`. With `may_end_early`, the
    /// closing parenthesis may stand where a register is due.
    pub fn register_set(&mut self, cursor: &mut Cursor, may_end_early: bool) -> Result<RegSet> {
        let may_end_early = may_end_early || self.accepts_empty_lists;
        let mut read = || {
            let mut regs = RegSet::default();
            cursor.expect(b'(')?;
            while !(may_end_early && cursor.peek() == Some(b')')) {
                let position = cursor.position();
                let reg = self.physical_register(cursor)?;
                self.add_once(&mut regs, reg, position);
                if !cursor.eat_token(b',') {
                    break;
                }
            }
            cursor.expect(b')').map(|()| regs)
        };
        read().map_err(ParseError::in_register_list)
    }

    fn add_once(&mut self, regs: &mut RegSet, reg: PhysReg, position: Position) {
        if regs.contains(reg) {
            let name = super::print_reg(reg, self.target);
            let message = format!("{name} is listed twice, which llc accepts silently");
            self.warnings.push(Warning { position, message });
        }
        regs.insert(reg);
    }
}

/// Whether a `%` starts a reference to a block, a stack object or the like.
pub(super) fn at_reference(cursor: &Cursor) -> bool {
    let kinds = [
        "%bb.",
        "%stack.",
        "%fixed-stack.",
        "%const.",
        "%jump-table.",
        "%subreg.",
        "%ir.",
        "%ir-block.",
    ];
    kinds.iter().any(|kind| cursor.rest().starts_with(kind))
}
