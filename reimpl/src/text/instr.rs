//! Reads one machine instruction.

use super::cursor::Cursor;
use super::error::{Cause, ParseError, Result};
use super::memory::mem_operand;
use super::operand::uninterpreted;
use super::registers::Reader;
use crate::mir::{Instr, Operand};

const ANNOTATIONS: [&str; 8] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-location",
];

impl Reader<'_> {
    /// Stops at the end of the line, or at the `{` that opens a bundle.
    pub fn instr(&mut self, cursor: &mut Cursor) -> Result<Instr> {
        let start = *cursor;
        self.operands.clear();
        while let Some(def) = self.register_operand(cursor, true)? {
            self.operands.push(def);
            if !cursor.eat_token(b',') {
                cursor.expect(b'=')?;
                break;
            }
        }
        let mut instr = self.flags_and_opcode(cursor)?;
        instr.line = start.position().line;
        self.operands_and_annotations(cursor, &mut instr)?;
        if cursor.eat_prefix("::") {
            let mut mem_operands = Vec::with_capacity(1);
            cursor.skip_blanks();
            while !cursor.at_line_end() && cursor.peek() != Some(b'{') {
                mem_operands.push(mem_operand(cursor, self.pointer_bytes())?);
                cursor.eat_token(b',');
            }
            instr.mem_operands = mem_operands.into();
        }
        instr.operands = self.operands.drain(..).collect();
        self.apply_opcode_constraints(&mut instr)
            .map_err(|message| start.error(message))?;
        Ok(instr)
    }

    fn pointer_bytes(&self) -> u64 {
        if self.target.triple.is_64_bit() { 8 } else { 4 }
    }

    fn flags_and_opcode(&self, cursor: &mut Cursor) -> Result<Instr> {
        let mut flags = Vec::new();
        let (mut frame_setup, mut frame_destroy) = (false, false);
        loop {
            let position = cursor.position();
            let word = cursor.word();
            cursor.skip_blanks();
            if let Some(opcode) = self.target.tables.opcode(word) {
                let other_flags = flags.join(" ").into();
                return Ok(Instr {
                    frame_setup,
                    frame_destroy,
                    other_flags,
                    ..Instr::new(opcode, Vec::new())
                });
            }
            // Each release adds flags, so any lower-case word that another word follows is one.
            let is_flag = word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
                && cursor.peek().is_some_and(|byte| byte.is_ascii_alphabetic());
            match word {
                "" => return Err(ParseError::syntax(position, "expected an instruction")),
                "frame-setup" => frame_setup = true,
                "frame-destroy" => frame_destroy = true,
                _ if is_flag => flags.push(word),
                _ => {
                    return Err(ParseError::new(
                        position,
                        Cause::UnknownOpcode(word.to_owned()),
                    ));
                }
            }
        }
    }

    fn operands_and_annotations(&mut self, cursor: &mut Cursor, instr: &mut Instr) -> Result<()> {
        let at_end = |cursor: &Cursor| {
            cursor.at_line_end() || cursor.peek() == Some(b'{') || cursor.rest().starts_with("::")
        };
        let mut annotations = Vec::new();
        let opcode = self.target.tables.opcode_name(instr.opcode);
        let (is_cfi, is_asm) = (opcode == "CFI_INSTRUCTION", opcode.starts_with("INLINEASM"));
        let mut worded_groups = Vec::new();
        while !at_end(cursor) {
            if cursor.eat_word("debug-instr-number") {
                instr.tag = Some(cursor.number()?).filter(|&tag| tag != 0);
            } else if at_annotation(cursor) {
                annotations.push(uninterpreted(cursor)?.into());
            } else if is_cfi {
                self.operands.push(cfi_directive(cursor)?);
            } else if is_asm && let Some(operand) = self.assembly_words(cursor)? {
                worded_groups.extend(Some(self.operands.len()).filter(|&place| place > 1));
                self.operands.push(operand);
            } else {
                let operand = self.operand(cursor)?;
                self.operands.push(operand);
            }
            if !cursor.eat_token(b',') && !at_end(cursor) {
                let error = cursor.error("expected `,` before the next operand");
                let after_list = matches!(
                    self.operands.last(),
                    Some(Operand::Mask(_) | Operand::LiveOut(_))
                );
                return Err(if after_list {
                    error.in_register_list()
                } else {
                    error
                });
            }
        }
        self.count_assembly_groups(&worded_groups);
        instr.annotations = annotations.into();
        Ok(())
    }

    /// Does what LLVM does as it adds operands: orders them, and applies the opcode's ties and
    /// early clobbers, which the text leaves out.
    fn apply_opcode_constraints(&self, instr: &mut Instr) -> std::result::Result<(), String> {
        let tables = &self.target.tables;
        let is_asm = tables.opcode_name(instr.opcode).starts_with("INLINEASM");
        if !is_asm && !instr.operands.is_sorted_by_key(Operand::is_implicit) {
            instr.operands.sort_by_key(Operand::is_implicit);
        }
        for (operand, declared) in instr
            .operands
            .iter_mut()
            .zip(tables.desc(instr.opcode).operands.iter())
        {
            let Operand::Reg(operand) = operand else {
                continue;
            };
            if operand.flags.implicit {
                break;
            }
            operand.flags.early_clobber |= declared.early_clobber && operand.flags.def;
            if !operand.flags.def && !operand.tie_written {
                operand.tied_def = declared.tied_to;
            }
        }
        let is_def = |index: u16| {
            let flags = instr
                .operands
                .get(usize::from(index))
                .and_then(Operand::reg_flags);
            flags.is_some_and(|flags| flags.def)
        };
        let written = instr
            .operands
            .iter()
            .filter_map(Operand::as_reg)
            .filter(|reg| reg.tie_written);
        match written
            .filter_map(|reg| reg.tied_def)
            .find(|&index| !is_def(index))
        {
            Some(index) => Err(format!(
                "`tied-def {index}` names no register def of this instruction"
            )),
            None => Ok(()),
        }
    }
}

fn at_annotation(cursor: &Cursor) -> bool {
    cursor.peek().is_some_and(|byte| byte.is_ascii_lowercase())
        && ANNOTATIONS.contains(&cursor.peek_word())
}

/// A directive is one operand, although it holds commas.
fn cfi_directive(cursor: &mut Cursor) -> Result<Operand> {
    let start = *cursor;
    loop {
        uninterpreted(cursor)?;
        let mut next = *cursor;
        if !next.eat_token(b',') || at_annotation(&next) {
            return Ok(Operand::Other(cursor.since(&start).trim_ascii_end().into()));
        }
        *cursor = next;
    }
}
