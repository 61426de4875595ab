//! Finds the entries of an object's tables by address, as an unwinder does.

use std::collections::BTreeMap;
use std::ops::Range;

use super::TableFormat;
use crate::objects::{Format, Image};
use crate::target::Target;

pub struct Index<'i> {
    pub(crate) image: &'i Image,
    /// Those in a format that is read for this target.
    pub(crate) listings: Vec<Listing>,
}

/// The entries of one format.
pub(crate) struct Listing {
    pub format: Format,
    pub reader: &'static dyn TableFormat,
    /// In the order of their ranges.
    entries: Vec<Listed>,
}

pub(crate) struct Listed {
    pub address: u64,
    pub range: Range<u64>,
    /// What is wrong with the range, as the end of a sentence about the entry.
    pub flaw: Option<&'static str>,
}

impl<'i> Index<'i> {
    pub fn new(image: &'i Image, target: &Target) -> Self {
        let mut listings = BTreeMap::new();
        for function in &image.object.functions {
            for &(format, place) in &function.entries {
                let Some(reader) = target.triple.arch.table_format(format, &target.triple) else {
                    continue;
                };
                let (address, extent) = (image.address_of_entry(place), image.extent(function));
                let section = |address| image.place(address).map(|it| it.section);
                let is_inside = |it: &Range<u64>| {
                    it.start <= it.end
                        && [it.start, it.end].map(section) == [Some(function.section); 2]
                };
                let (range, flaw) = match reader.range(address, image) {
                    Some(range) if is_inside(&range) => (range, None),
                    Some(_) => (extent, Some("reaches beyond the section of its code")),
                    None => (extent, Some("cannot be parsed")),
                };
                let listing = listings.entry(format).or_insert(Listing {
                    format,
                    reader,
                    entries: Vec::new(),
                });
                listing.entries.push(Listed {
                    address,
                    range,
                    flaw,
                });
            }
        }
        let mut listings = Vec::from_iter(listings.into_values());
        listings.iter_mut().for_each(Listing::sort);
        Self { image, listings }
    }
}

impl Listing {
    fn sort(&mut self) {
        self.entries.retain(|it| !it.range.is_empty());
        self.entries.sort_by_key(|it| it.range.start);
        for next in 1..self.entries.len() {
            if self.entries[next - 1].range.end > self.entries[next].range.start {
                let flaw = &mut self.entries[next - 1].flaw;
                flaw.get_or_insert("overlaps the next entry");
            }
        }
    }

    pub fn at(&self, address: u64) -> Option<&Listed> {
        let before = self.entries.partition_point(|it| it.range.start <= address);
        (self.entries[..before].last()).filter(|it| it.range.contains(&address))
    }
}
