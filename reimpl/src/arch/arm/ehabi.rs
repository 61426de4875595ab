//! `.ARM.exidx` and `.ARM.extab` ("Exception Handling ABI for the Arm Architecture", sections 6, 7 and 10).

use std::ops::Range;
use std::rc::Rc;

use crate::objects::Image;
use crate::verify::unwind::undo::{self, Undo};
use crate::verify::unwind::{Entry, Handler, Refusal, TableFormat, Unwinder};

const CANNOT_UNWIND: u32 = 1;
/// Set in a word that holds instructions, and clear in one that holds a distance.
const COMPACT: u32 = 1 << 31;
const FINISH: u8 = 0xb0;
const LR: u16 = 14;
const PC: u16 = 15;
const D0: u16 = 256;

pub struct Ehabi;

impl TableFormat for Ehabi {
    /// An entry holds up to the next one.
    fn range(&self, entry: u64, image: &Image) -> Option<Range<u64>> {
        let start = image.pointee(entry)?;
        let section_end = start + image.code(start).len() as u64;
        let next = image.pointee(entry + 8).filter(|&it| it <= section_end);
        Some(start..next.unwrap_or(section_end))
    }

    fn read(&self, entry: u64, unwinder: &Unwinder) -> Result<Entry, Refusal> {
        let mut address = entry + 4;
        let is_inline = match unwinder.word(address)? {
            CANNOT_UNWIND => return Ok(Entry::default()),
            word if word & COMPACT != 0 => true,
            word => {
                address = address.wrapping_add_signed(i64::from((word << 1) as i32 >> 1));
                false
            }
        };
        let first = unwinder.word(address)?;
        let routine = (first & COMPACT == 0).then_some(address);
        // The routines of GCC and LLVM put a count of further words, and then instructions, after their address.
        let (head, skipped, more) = match first >> 24 {
            _ if routine.is_some() => {
                address += 4;
                let word = unwinder.word(address)?;
                (word, 1, word >> 24)
            }
            0x80 => (first, 1, 0),
            0x81 | 0x82 if !is_inline => (first, 2, first >> 16 & 0xff),
            _ => return Err(Refusal::malformed("names no personality routine")),
        };
        let mut bytes = head.to_be_bytes()[skipped..].to_vec();
        for _ in 0..more {
            address += 4;
            bytes.extend(unwinder.word(address)?.to_be_bytes());
        }
        let row = undo::row(Decoder::run(&bytes, unwinder)?, unwinder.machine)?;
        Ok(Entry {
            rows: vec![(0, Rc::new(row))],
            handler: routine.map(|routine| Handler {
                routine,
                is_indirect: false,
                data: Some(address + 4),
            }),
        })
    }

    fn has_one_row(&self) -> bool {
        true
    }
}

struct Decoder<'d> {
    unwinder: &'d Unwinder<'d>,
    bytes: std::slice::Iter<'d, u8>,
    steps: Vec<Undo>,
    /// Once pc is popped, lr no longer gives the return address.
    has_pc: bool,
}

impl<'d> Decoder<'d> {
    fn run(bytes: &'d [u8], unwinder: &'d Unwinder) -> Result<Vec<Undo>, Refusal> {
        let mut decoder = Self {
            unwinder,
            bytes: bytes.iter(),
            steps: Vec::new(),
            has_pc: false,
        };
        while let Some(&code) = decoder.bytes.next().filter(|it| **it != FINISH) {
            decoder.instruction(code)?;
        }
        Ok(decoder.steps)
    }

    fn operand(&mut self) -> Result<u16, Refusal> {
        let byte = self.bytes.next().ok_or_else(Refusal::cut_short)?;
        Ok(u16::from(*byte))
    }

    fn instruction(&mut self, code: u8) -> Result<(), Refusal> {
        let spare = || Refusal::Malformed(format!("has the spare instruction {code:#04x}"));
        let low = |bits: u8| u16::from(code) & ((1 << bits) - 1);
        let step = match code {
            0x00..=0x3f => Undo::Add(4 * i64::from(low(6)) + 4),
            0x40..=0x7f => Undo::Add(-4 * i64::from(low(6)) - 4),
            0x80..=0x8f => {
                return match low(4) << 8 | self.operand()? {
                    0 => Err(Refusal::malformed("refuses to unwind")),
                    mask => self.pop(mask << 4),
                };
            }
            0x90..=0x9c | 0x9e => Undo::From(self.unwinder.register(low(4))?, 0),
            0xa0..=0xaf => return self.pop(((2 << low(3)) - 1) << 4 | low(4) >> 3 << LR),
            0xb1 => {
                return match self.operand()? {
                    mask @ 1..=15 => self.pop(mask),
                    _ => Err(spare()),
                };
            }
            0xb2 => Undo::Add(0x204 + 4 * self.number()?),
            // What FSTMFDX saved ends with a spare word.
            0xb3 => {
                let range = self.operand()?;
                self.pop_doubles(range >> 4, range & 15)?;
                Undo::Add(4)
            }
            0xb8..=0xbf => {
                self.pop_doubles(8, low(3))?;
                Undo::Add(4)
            }
            // The return address's authentication code.
            0xb4 => Undo::Add(4),
            // The stack pointer here is that code's modifier.
            0xb5 => return Ok(()),
            0xc0..=0xc7 => return Err(Refusal::Unfollowed("pops registers of Wireless MMX")),
            0xc8 | 0xc9 => {
                let (range, bank) = (self.operand()?, if code == 0xc8 { 16 } else { 0 });
                return self.pop_doubles(bank + (range >> 4), range & 15);
            }
            0xd0..=0xd7 => return self.pop_doubles(8, low(3)),
            _ => return Err(spare()),
        };
        self.steps.push(step);
        Ok(())
    }

    /// A ULEB128 of up to 32 bits.
    fn number(&mut self) -> Result<i64, Refusal> {
        let mut number = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.operand()?;
            number |= i64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Refusal::malformed("has an offset of more than 32 bits"))
    }

    fn pop(&mut self, mask: u16) -> Result<(), Refusal> {
        for number in (0..=PC).filter(|number| mask >> number & 1 == 1) {
            if number != LR || !self.has_pc {
                let reg = self.unwinder.register(number.min(LR))?;
                self.steps.push(Undo::Load(reg, 0));
            }
            self.steps.push(Undo::Add(4));
            self.has_pc |= number == PC;
        }
        Ok(())
    }

    fn pop_doubles(&mut self, first: u16, more: u16) -> Result<(), Refusal> {
        for number in first..=first + more {
            let reg = self.unwinder.register(D0 + number)?;
            self.steps.extend([Undo::Load(reg, 0), Undo::Add(8)]);
        }
        Ok(())
    }
}
