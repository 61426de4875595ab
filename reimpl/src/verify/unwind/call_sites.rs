//! The LSDA of the Itanium C++ ABI, as libc++abi's personality routine reads it.

use std::ops::Range;

use gimli::{DwEhPe, EndianSlice, LittleEndian, Reader, constants as dw};

use crate::objects::Image;

/// A chain of actions may be a loop.
const MOST_ACTIONS: usize = 1 << 12;

pub struct CallSites<'i> {
    image: &'i Image,
    sites: Vec<CallSite>,
    /// Where the actions start.
    actions: u64,
    /// Where the types end, and the size of each.
    types: Option<(u64, u64)>,
}

pub struct CallSite {
    range: Range<u64>,
    pub pad: Option<u64>,
    action: u64,
}

pub enum Action {
    Cleanup,
    /// The address of the field that names the type.
    Catch(u64),
    Filter,
}

struct FieldReader<'i> {
    image: &'i Image,
    address: u64,
}

impl FieldReader<'_> {
    fn fixed(&mut self, bytes: u64) -> Option<u64> {
        let number = self.image.number(self.address, bytes)?;
        self.address += bytes;
        Some(number)
    }

    fn encoding(&mut self) -> Option<DwEhPe> {
        Some(DwEhPe(self.fixed(1)? as u8))
    }

    fn variable(&mut self, is_signed: bool) -> Option<u64> {
        let all = self.image.data(self.address);
        let mut rest = EndianSlice::new(all, LittleEndian);
        let number = match is_signed {
            true => rest.read_sleb128().ok()? as u64,
            false => rest.read_uleb128().ok()?,
        };
        self.address += (all.len() - rest.len()) as u64;
        Some(number)
    }

    fn encoded(&mut self, encoding: DwEhPe) -> Option<u64> {
        let (field, is_signed) = (self.address, encoding.0 & 8 != 0);
        let number = match width(encoding, self.image) {
            Some(bytes) if is_signed => {
                let unused = 64 - 8 * bytes;
                ((self.fixed(bytes)? as i64) << unused >> unused) as u64
            }
            Some(bytes) => self.fixed(bytes)?,
            None if encoding.0 & 7 == dw::DW_EH_PE_uleb128.0 => self.variable(is_signed)?,
            None => return None,
        };
        match encoding.application() {
            _ if encoding.is_indirect() => None,
            dw::DW_EH_PE_absptr => Some(number),
            dw::DW_EH_PE_pcrel => {
                let mask = u64::MAX >> (64 - 8 * self.image.pointer_bytes());
                Some(field.wrapping_add(number) & mask)
            }
            _ => None,
        }
    }
}

fn width(encoding: DwEhPe, image: &Image) -> Option<u64> {
    match encoding.0 & 7 {
        0 => Some(image.pointer_bytes()),
        size @ 2..=4 => Some(1 << (size - 1)),
        _ => None,
    }
}

impl<'i> CallSites<'i> {
    /// `start` is that of the code which the unwind table's entry describes.
    pub fn read(address: u64, start: u64, image: &'i Image) -> Option<Self> {
        let mut fields = FieldReader { image, address };
        let pads = match fields.encoding()? {
            dw::DW_EH_PE_omit => start,
            encoding => fields.encoded(encoding)?,
        };
        let types = match fields.encoding()? {
            dw::DW_EH_PE_omit => None,
            encoding => {
                let distance = fields.variable(false)?;
                Some((
                    fields.address.checked_add(distance)?,
                    width(encoding, image)?,
                ))
            }
        };
        let (encoding, length) = (fields.encoding()?, fields.variable(false)?);
        let actions = fields.address.checked_add(length)?;
        // The tables of a function's sections share their end, so another's header may follow the last site.
        let next = || {
            (fields.address < actions).then_some(())?;
            let first = start.wrapping_add(fields.encoded(encoding)?);
            let range = first..first.wrapping_add(fields.encoded(encoding)?);
            let (pad, action) = (fields.encoded(encoding)?, fields.variable(false)?);
            let pad = (pad != 0).then(|| pads.wrapping_add(pad));
            Some(CallSite { range, pad, action })
        };
        let sites = std::iter::from_fn(next).collect();
        Some(Self {
            image,
            sites,
            actions,
            types,
        })
    }

    /// The search ends at the first site that starts after the address.
    pub fn at(&self, address: u64) -> Option<&CallSite> {
        let mut before = self.sites.iter().take_while(|it| it.range.start <= address);
        before.find(|it| it.range.contains(&address))
    }

    pub fn actions(&self, site: &CallSite) -> Option<Vec<Action>> {
        let Some(offset) = site.action.checked_sub(1) else {
            return Some(vec![Action::Cleanup]);
        };
        // Without types there are no actions either, and what follows is another table.
        self.types?;
        let (image, address) = (self.image, self.actions.checked_add(offset)?);
        let (mut fields, mut actions) = (FieldReader { image, address }, Vec::new());
        while actions.len() < MOST_ACTIONS {
            actions.push(match fields.variable(true)? as i64 {
                0 => Action::Cleanup,
                ..0 => Action::Filter,
                number => {
                    let (end, width) = self.types?;
                    Action::Catch(end.checked_sub(width.checked_mul(number as u64)?)?)
                }
            });
            let link = fields.address;
            match fields.variable(true)? {
                0 => return Some(actions),
                distance => fields.address = link.wrapping_add(distance),
            }
        }
        None
    }
}
