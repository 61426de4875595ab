//! `.eh_frame` and `.debug_frame` (DWARF 5, section 6.4, and the LSB's "Exception Frames").
//!
//! gimli parses the entries. Their instructions go through the same [`Row`] as directives do.

mod interpreter;

use std::borrow::Cow;
use std::ops::Range;

use gimli::{
    BaseAddresses, CallFrameInstruction as Op, CallFrameInstructionIter, DebugFrame, EhFrame,
    EndianSlice, FrameDescriptionEntry, Pointer, RunTimeEndian, UnwindSection, Vendor,
};

use super::{Entry, Handler, Refusal, Row, TableFormat, Unwinder};
use crate::objects::{Format, Image, Role};
use crate::reg::PhysReg;
use interpreter::Interpreter;

type Bytes<'b> = EndianSlice<'b, RunTimeEndian>;

/// The instructions that toggle the signing state, with and without the program counter. gimli lacks the first.
const NEGATE_WITH_PC: u8 = 0x2c;
const NEGATE: u8 = 0x2d;
/// Where a CIE's augmentation string starts.
const AUGMENTATION: usize = 9;

/// With the vendor whose instructions the target has.
pub struct Dwarf(pub Vendor);

/// An FDE with its CIE.
struct Parsed<'b> {
    fde: FrameDescriptionEntry<Bytes<'b>>,
    initial: Vec<Op<usize>>,
    own: Vec<Op<usize>>,
    /// What ended the instructions early.
    error: Option<gimli::Error>,
}

/// The section of an entry, which may have to be reworded for gimli.
struct FrameSection<'i> {
    image: &'i Image,
    bytes: Cow<'i, [u8]>,
    base: u64,
    offset: usize,
    is_for_debuggers: bool,
    vendor: Vendor,
}

impl<'i> FrameSection<'i> {
    /// The entries of `.debug_frame` have addresses of their own, since it is not loaded.
    fn new(entry: u64, image: &'i Image, vendor: Vendor) -> Option<Self> {
        let place = image.place_of_entry(entry)?;
        let role = image.object.sections[place.section].role;
        let mut source = Self {
            image,
            bytes: image.section(place.section).into(),
            base: entry - place.offset,
            offset: place.offset as usize,
            is_for_debuggers: role == Role::Unwind(Format::DebugFrame),
            vendor,
        };
        source.reword_augmentation();
        Some(source)
    }

    /// gimli refuses the letters for the second signing key and for tagged frames. Like `S`, they have no data.
    fn reword_augmentation(&mut self) -> Option<()> {
        let pointer = self.offset + 4;
        let distance = self.image.number(self.base + pointer as u64, 4)?;
        let start = pointer.checked_sub(distance as usize)? + AUGMENTATION;
        for place in (start..self.bytes.len()).filter(|_| !self.is_for_debuggers) {
            match self.bytes[place] {
                0 => break,
                b'B' | b'G' => self.bytes.to_mut()[place] = b'S',
                _ => {}
            }
        }
        Some(())
    }

    /// Puts [`NEGATE`] in the place of each [`NEGATE_WITH_PC`], which is the byte whose change lets gimli get further.
    fn reword_negations(&mut self) -> Option<bool> {
        let progress = |source: &Self| {
            let parsed = source.parse().ok()?;
            let unknown = gimli::Error::UnknownCallFrameInstruction(gimli::DwCfa(NEGATE_WITH_PC));
            let end = source.offset + 4 + parsed.fde.entry_len();
            Some((parsed.own.len(), parsed.error == Some(unknown), end))
        };
        let (mut count, mut is_stuck, end) = progress(self)?;
        let was_stuck = is_stuck;
        for place in self.offset..end.min(self.bytes.len()) {
            if is_stuck && self.bytes[place] == NEGATE_WITH_PC {
                self.bytes.to_mut()[place] = NEGATE;
                match progress(self).filter(|it| it.0 > count && it.2 == end) {
                    Some(further) => (count, is_stuck, _) = further,
                    None => self.bytes.to_mut()[place] = NEGATE_WITH_PC,
                }
            }
        }
        Some(was_stuck)
    }

    fn parse(&self) -> gimli::Result<Parsed<'_>> {
        let endian = match self.image.is_little_endian() {
            true => RunTimeEndian::Little,
            false => RunTimeEndian::Big,
        };
        let (size, vendor) = (self.image.pointer_bytes() as u8, self.vendor);
        if self.is_for_debuggers {
            let mut section = DebugFrame::new(&self.bytes, endian);
            section.set_address_size(size);
            section.set_vendor(vendor);
            self.parse_in(&section)
        } else {
            let mut section = EhFrame::new(&self.bytes, endian);
            section.set_address_size(size);
            section.set_vendor(vendor);
            self.parse_in(&section)
        }
    }

    fn parse_in<'b, S: UnwindSection<Bytes<'b>>>(&self, section: &S) -> gimli::Result<Parsed<'b>> {
        let bases = BaseAddresses::default().set_eh_frame(self.base);
        let fde = section.fde_from_offset(&bases, self.offset.into(), S::cie_from_offset)?;
        let mut error = None;
        let mut list = |mut ops: CallFrameInstructionIter<Bytes<'b>>| {
            let next = || ops.next().inspect_err(|it| error = Some(*it)).ok()?;
            Vec::from_iter(std::iter::from_fn(next))
        };
        let initial = list(fde.cie().instructions(section, &bases));
        let own = list(fde.instructions(section, &bases));
        Ok(Parsed {
            fde,
            initial,
            own,
            error,
        })
    }

    fn handler(&self, fde: &FrameDescriptionEntry<Bytes>) -> Option<Handler> {
        let cie = self.base + fde.cie().offset() as u64;
        // Only its relocation names the routine, and a CIE has no other.
        let mut fields = (self.image).relocations(cie..cie + 4 + fde.cie().entry_len() as u64);
        Some(Handler {
            is_indirect: matches!(fde.personality()?, Pointer::Indirect(_)),
            routine: fields.next()?.0,
            data: fde.lsda().and_then(|it| it.direct().ok()),
        })
    }
}

impl TableFormat for Dwarf {
    fn range(&self, entry: u64, image: &Image) -> Option<Range<u64>> {
        let source = FrameSection::new(entry, image, self.0)?;
        let fde = source.parse().ok()?.fde;
        Some(fde.initial_address()..fde.initial_address().checked_add(fde.len())?)
    }

    fn read(&self, entry: u64, unwinder: &Unwinder) -> Result<Entry, Refusal> {
        let mut source =
            FrameSection::new(entry, unwinder.image, self.0).ok_or_else(Refusal::cut_short)?;
        let with_pc = source.reword_negations() == Some(true);
        let refuse = |error| Refusal::Malformed(format!("cannot be parsed: {error}"));
        let parsed = source.parse().map_err(refuse)?;
        if let Some(error) = parsed.error {
            return Err(refuse(error));
        }
        let (machine, cie) = (unwinder.machine, parsed.fde.cie());
        if unwinder.register(cie.return_address_register().0)? != machine.link {
            return Err(Refusal::malformed(
                "takes another register for the return address",
            ));
        }
        let mut blank = Row::initial(machine);
        (blank.cfa, blank.rules) = ((PhysReg::NONE, 0), Vec::new());
        let program = Interpreter {
            unwinder,
            fde: &parsed.fde,
            section: &source.bytes,
            with_pc,
        };
        let mut initial = program.run(&parsed.initial, &blank)?;
        let initial = initial.pop().ok_or_else(Refusal::cut_short)?.1;
        let rows = program.run(&parsed.own, &initial)?;
        if rows.iter().any(|it| it.1.cfa.0 == PhysReg::NONE) {
            return Err(Refusal::malformed("defines no CFA"));
        }
        Ok(Entry {
            rows,
            handler: source.handler(&parsed.fde),
        })
    }
}
