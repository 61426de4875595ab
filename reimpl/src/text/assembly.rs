//! Reads the words that LLVM 23 prints for the numbers of inline assembly, such as `reguse:GR64`.
//!
//! Each becomes the number of `InlineAsm.h` that it stands for. The words leave out how many operands
//! a group has, so those are counted.

use super::cursor::Cursor;
use super::error::Result;
use super::registers::Reader;
use crate::mir::{Immediate, Operand};

const PROPERTIES: [(&str, i64); 8] = [
    ("attdialect", 0),
    ("sideeffect", 1),
    ("alignstack", 2),
    ("inteldialect", 4),
    ("mayload", 8),
    ("maystore", 16),
    ("isconvergent", 32),
    ("unwind", 64),
];
/// In the order of their numbers, from 1.
const KINDS: [&str; 6] = ["reguse", "regdef", "regdef-ec", "clobber", "imm", "mem"];
const MEMORY_CONSTRAINTS: &str =
    "es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT";

const KIND_MASK: i64 = 7;
const CLOBBER: i64 = 4;
const MEMORY: i64 = 6;
/// The address of a callee, which llc also prints as `mem`.
const FUNCTION: i64 = 7;
const COUNT_SHIFT: u32 = 3;
const DETAIL_SHIFT: u32 = 16;
const FOLDABLE: i64 = 1 << 30;
const TIED: i64 = 1 << 31;

impl Reader<'_> {
    /// The next operand of inline assembly, if it is written in words. A group's count is still 0.
    pub(super) fn assembly_words(&self, cursor: &mut Cursor) -> Result<Option<Operand>> {
        let start = *cursor;
        let value = match self.operands.len() {
            1 => properties(cursor),
            _ => self.group(cursor)?,
        };
        Ok(value.map(|value| {
            let words = cursor.since(&start).trim_ascii_end();
            Operand::Imm(Immediate {
                value,
                comment: Some(format!("/* {words} */").into()),
            })
        }))
    }

    fn group(&self, cursor: &mut Cursor) -> Result<Option<i64>> {
        let Some(mut value) = number_among(KINDS, cursor.peek_word()) else {
            return Ok(None);
        };
        cursor.word();
        let constraint = if cursor.eat(b':') { cursor.word() } else { "" };
        let code = number_among(MEMORY_CONSTRAINTS.split(' '), constraint);
        match code.filter(|_| value == MEMORY) {
            Some(code) => value |= code << DETAIL_SHIFT,
            None => {
                value = if value == MEMORY { FUNCTION } else { value };
                value |= self.class_number(constraint, cursor)? << DETAIL_SHIFT;
            }
        }
        cursor.skip_blanks();
        loop {
            if cursor.eat_word("foldable") {
                value |= FOLDABLE;
            } else if cursor.eat_prefix("tiedto:$") {
                value |= TIED | i64::from(cursor.number()?) << DETAIL_SHIFT;
                cursor.skip_blanks();
            } else {
                return Ok(Some(value));
            }
        }
    }

    /// One more than the class's own number, and 0 for none.
    fn class_number(&self, name: &str, cursor: &Cursor) -> Result<i64> {
        if name.is_empty() {
            return Ok(0);
        }
        let mut classes = self.target.tables.classes();
        match classes.find(|(_, class)| class.name.eq_ignore_ascii_case(name)) {
            Some((id, _)) => Ok(i64::from(id.0) + 1),
            None => Err(cursor.error(format!("unknown constraint `{name}`"))),
        }
    }

    /// Completes each group that starts at one of these places with the number of its operands.
    pub(super) fn count_assembly_groups(&mut self, starts: &[usize]) {
        for (place, &start) in starts.iter().enumerate() {
            let Operand::Imm(Immediate { value, .. }) = self.operands[start] else {
                continue;
            };
            let count = match starts.get(place + 1) {
                Some(next) => next - start - 1,
                None => self.size_of_last_group(start + 1, value & KIND_MASK),
            };
            if let Operand::Imm(group) = &mut self.operands[start] {
                group.value |= (count as i64) << COUNT_SHIFT;
            }
        }
    }

    /// After the last group come a source location, and implicit operands that only tell liveness.
    fn size_of_last_group(&self, first: usize, kind: i64) -> usize {
        let (earlier, rest) = self.operands.split_at(first);
        let is_clobber_or_fixed_output = rest.first().is_some_and(Operand::is_implicit);
        let belongs = |(index, operand): &(usize, &Operand)| match operand {
            Operand::Other(text) if text.starts_with(['!', '<']) => false,
            _ if !is_clobber_or_fixed_output => {
                !operand.is_implicit() && (kind > CLOBBER || operand.reg_flags().is_some())
            }
            _ if *index == 0 => true,
            // An output in several fixed registers. A note of liveness overlaps another operand.
            Operand::Reg(output) if kind != CLOBBER && output.flags.def => {
                let mut others =
                    (earlier.iter().chain(&rest[..*index])).filter_map(Operand::as_reg);
                let tables = &self.target.tables;
                !others.any(|other| other.flags.def && tables.overlaps(other.reg, output.reg))
            }
            _ => false,
        };
        rest.iter().enumerate().take_while(belongs).count()
    }
}

fn properties(cursor: &mut Cursor) -> Option<i64> {
    let mut value = None;
    while let Some((_, bit)) = PROPERTIES.iter().find(|(word, _)| cursor.eat_word(word)) {
        value = Some(value.unwrap_or(0) | bit);
    }
    value
}

/// Counts from 1.
fn number_among<'a>(words: impl IntoIterator<Item = &'a str>, word: &str) -> Option<i64> {
    Some(words.into_iter().position(|known| known == word)? as i64 + 1)
}
