//! What every format of unwind table comes down to.

use std::ops::Range;
use std::rc::Rc;

use super::Row;
use super::undo::Code;
use crate::mir::Instr;
use crate::objects::Image;
use crate::reg::PhysReg;
use crate::verify::semantics::Machine;

/// Each method takes the address of an entry of the table.
pub trait TableFormat {
    /// The code that the entry describes.
    fn range(&self, entry: u64, image: &Image) -> Option<Range<u64>>;

    fn read(&self, entry: u64, unwinder: &Unwinder) -> Result<Entry, Refusal>;

    /// Whether an entry has one row, for the body of its function.
    fn has_one_row(&self) -> bool {
        false
    }

    /// The address that an unwinder looks up for a call with these bytes.
    fn address_of_call(&self, call: Range<u64>, _image: &Image) -> u64 {
        call.end - 1
    }

    /// Whether an unwinder takes this address for a part of an epilogue, where it calls no handler.
    fn skips_handler(&self, _entry: u64, _address: u64, _image: &Image) -> bool {
        false
    }

    /// What a pseudo-instruction asks the assembler to put in an entry.
    fn code(&self, _instr: &Instr, _setting: &Unwinder) -> Option<Code> {
        None
    }
}

/// What an entry is read with.
pub struct Unwinder<'s> {
    pub image: &'s Image,
    pub machine: &'s Machine<'s>,
    /// The size of a scalable vector, at which the function's frame is followed.
    pub vector_bytes: i64,
    /// The function signs its return address because the platform's ABI has all do so.
    pub signs_by_default: bool,
}

#[derive(Default)]
pub struct Entry {
    /// Each holds from its offset in the entry's range. An entry without any lets no unwinder pass.
    pub rows: Vec<(u64, Rc<Row>)>,
    pub handler: Option<Handler>,
}

/// The personality routine, and its data.
#[derive(Clone, Copy)]
pub struct Handler {
    /// The address of the field that names the routine.
    pub routine: u64,
    /// Whether that field leads to a pointer to the routine.
    pub is_indirect: bool,
    pub data: Option<u64>,
}

/// Why an entry has no rows. Each text completes a sentence about the entry.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// An unwinder gives up on it too.
    Malformed(String),
    /// It means something that a row cannot say.
    Unfollowed(&'static str),
}

impl Refusal {
    pub fn malformed(text: &str) -> Self {
        Self::Malformed(text.to_owned())
    }

    pub fn cut_short() -> Self {
        Self::malformed("is cut short")
    }
}

impl Entry {
    pub fn row(&self, offset: u64) -> Option<&Rc<Row>> {
        let before = self.rows.partition_point(|it| it.0 <= offset);
        Some(&self.rows[..before].last()?.1)
    }
}

impl Unwinder<'_> {
    /// The register with a DWARF number.
    pub fn register(&self, number: u16) -> Result<PhysReg, Refusal> {
        let found = self.machine.dwarf_register(number);
        found.ok_or_else(|| Refusal::malformed("names a register that does not exist"))
    }

    pub fn word(&self, address: u64) -> Result<u32, Refusal> {
        let word = self.image.number(address, 4);
        word.map(|it| it as u32).ok_or_else(Refusal::cut_short)
    }
}
