//! The operands of inline assembly, which come in a group for each constraint.

use std::ops::Range;

use super::Instr;

pub struct AsmGroup {
    /// From the lowest bit: 3 bits of kind, 13 of count, 14 of class plus one, 1 that lets the
    /// operand be folded into memory, and 1 that makes the class a tie.
    word: u32,
    /// Its places among the instruction's operands.
    pub operands: Range<usize>,
}

impl AsmGroup {
    /// An input or an output in registers.
    fn has_registers(&self) -> bool {
        matches!(self.word & 7, 1..=3)
    }

    pub fn is_clobber(&self) -> bool {
        self.word & 7 == 4
    }

    pub fn is_memory(&self) -> bool {
        self.word & 7 == 6
    }

    /// The number of the class plus one, for registers that are not tied to others.
    fn choice(&self) -> Option<u16> {
        let is_tied = self.word >> 31 == 1;
        (self.has_registers() && !is_tied).then_some((self.word >> 16 & 0x3fff) as u16)
    }

    /// The number of the class that the allocator chooses from.
    pub fn class(&self) -> Option<u16> {
        self.choice()?.checked_sub(1)
    }

    /// Whether the constraint names its registers.
    pub fn is_fixed(&self) -> bool {
        self.choice() == Some(0)
    }
}

impl Instr {
    /// For inline assembly. What follows the last group only tells liveness.
    pub fn asm_groups(&self) -> impl Iterator<Item = AsmGroup> {
        // The text and the word of its properties come first.
        let mut next = 2;
        std::iter::from_fn(move || {
            let (word, first) = (self.imm(next)? as u32, next + 1);
            next = first + (word >> 3 & 0x1fff) as usize;
            let operands = first..next;
            Some(AsmGroup { word, operands })
        })
    }
}
