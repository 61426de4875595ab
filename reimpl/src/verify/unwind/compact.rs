//! Mach-O's compact entries, from which the linker makes `__unwind_info`. Each target has its own encodings.

use std::ops::Range;
use std::rc::Rc;

use super::undo::{self, Undo};
use super::{Entry, Handler, Refusal, TableFormat, Unwinder};
use crate::objects::Image;

const HAS_LSDA: u32 = 1 << 30;
/// The offsets of the fields after the start.
const LENGTH: u64 = 8;
const ENCODING: u64 = 12;
const PERSONALITY: u64 = 16;
const LSDA: u64 = 24;

/// Takes an encoding and the start of its function. No steps at all leave the function to `__eh_frame`.
pub type Decode = fn(u32, u64, &Unwinder) -> Result<Option<Vec<Undo>>, Refusal>;

pub struct Compact(pub Decode);

impl TableFormat for Compact {
    fn range(&self, entry: u64, image: &Image) -> Option<Range<u64>> {
        let start = image.pointee(entry)?;
        Some(start..start.checked_add(image.number(entry + LENGTH, 4)?)?)
    }

    fn read(&self, entry: u64, unwinder: &Unwinder) -> Result<Entry, Refusal> {
        let (image, encoding) = (unwinder.image, unwinder.word(entry + ENCODING)?);
        let start = image.pointee(entry).ok_or_else(Refusal::cut_short)?;
        let Some(steps) = self.0(encoding, start, unwinder)? else {
            return Ok(Entry::default());
        };
        let row = undo::row(steps, unwinder.machine)?;
        let handler = image.pointee(entry + PERSONALITY).map(|_| Handler {
            routine: entry + PERSONALITY,
            is_indirect: false,
            data: (image.pointee(entry + LSDA)).filter(|_| encoding & HAS_LSDA != 0),
        });
        Ok(Entry {
            rows: vec![(0, Rc::new(row))],
            handler,
        })
    }

    fn has_one_row(&self) -> bool {
        true
    }
}
