//! An object as a linker would load it: each section has an address, and data has its relocations applied.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use object::RelocationKind;

use super::{Format, Function, Kind, Object, Place, Relocation, Role};

/// Sections start at multiples of this, with at least as much room between them.
const PAGE: u64 = 4096;
/// Each undefined symbol has this much room, beyond all sections.
const ABROAD: u64 = 1 << 44;
const UNLOADED: u64 = 1 << 63;

pub struct Image {
    pub object: Object,
    bases: Vec<u64>,
    /// The sections that are loaded, by their addresses.
    by_address: Vec<usize>,
    undefined: HashMap<String, u64>,
    linked: Vec<OnceCell<Vec<u8>>>,
}

impl Image {
    /// Where the global offset table is taken to start, below every section.
    pub const OFFSET_TABLE: u64 = PAGE / 2;

    pub fn new(object: Object) -> Self {
        let sections = &object.sections;
        // Fields of 32 bits have to reach code and constants, however large the variables are.
        let mut by_address = Vec::from_iter(0..sections.len());
        by_address.retain(|&it| sections[it].role != Role::Unwind(Format::DebugFrame));
        by_address.sort_by_key(|&it| (sections[it].bytes.is_empty(), sections[it].size));
        let (mut bases, mut next) = (vec![0; sections.len()], PAGE);
        for &number in &by_address {
            bases[number] = next;
            next += sections[number]
                .size
                .min(ABROAD >> 8)
                .next_multiple_of(PAGE)
                + PAGE;
        }
        let mut undefined = HashMap::new();
        let relocations = sections.iter().flat_map(|it| &it.relocations);
        for name in relocations
            .filter(|it| it.place.is_none())
            .flat_map(|it| &it.name)
        {
            if !undefined.contains_key(name) {
                undefined.insert(
                    name.clone(),
                    (undefined.len() as u64 + 2).wrapping_mul(ABROAD),
                );
            }
        }
        let linked = sections.iter().map(|_| OnceCell::new()).collect();
        Self {
            object,
            bases,
            by_address,
            undefined,
            linked,
        }
    }

    pub fn address(&self, place: Place) -> u64 {
        self.bases[place.section].wrapping_add(place.offset)
    }

    /// An address that stands for an entry of an unwind table, even in a section that is not loaded.
    pub fn address_of_entry(&self, place: Place) -> u64 {
        match self.bases[place.section] {
            0 => UNLOADED | (place.section as u64) << 32 | place.offset,
            _ => self.address(place),
        }
    }

    pub fn place_of_entry(&self, address: u64) -> Option<Place> {
        match address.checked_sub(UNLOADED) {
            Some(rest) => Some(Place {
                section: (rest >> 32) as usize,
                offset: rest & u64::from(u32::MAX),
            }),
            None => self.place(address),
        }
    }

    /// The end of a section counts as a place in it.
    pub fn place(&self, address: u64) -> Option<Place> {
        let before = self
            .by_address
            .partition_point(|&it| self.bases[it] <= address);
        let section = *self.by_address[..before].last()?;
        let offset = address - self.bases[section];
        (offset <= self.object.sections[section].size).then_some(Place { section, offset })
    }

    pub fn extent(&self, function: &Function) -> Range<u64> {
        let base = self.bases[function.section];
        base + function.range.start..base + function.range.end
    }

    pub fn function_at(&self, address: u64) -> Option<&Function> {
        Some(&self.object.functions[self.object.function_at(self.place(address)?)?])
    }

    /// Every symbol that is defined or used.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, u64)> {
        let sections = self.object.sections.iter().zip(&self.bases);
        let defined = sections.flat_map(|(section, base)| {
            section
                .symbols
                .iter()
                .map(move |it| (&*it.name, base + it.offset))
        });
        let undefined = self
            .undefined
            .iter()
            .map(|(name, &address)| (&**name, address));
        undefined.chain(defined)
    }

    /// The symbol at or before an address, else its section, with the distance from that.
    pub fn describe(&self, address: u64) -> (&str, i64) {
        let near = self
            .undefined
            .iter()
            .find(|it| it.1.abs_diff(address) < ABROAD / 2);
        let defined = self.place(address).map(|place| {
            let section = &self.object.sections[place.section];
            let (name, offset) = section
                .symbol_before(place.offset)
                .map_or((&section.name, 0), |it| (&it.name, it.offset));
            (&**name, (place.offset - offset) as i64)
        });
        let undefined = near.map(|(name, &start)| (&**name, address.wrapping_sub(start) as i64));
        defined.or(undefined).unwrap_or(("", address as i64))
    }

    /// The address of its symbol, plus its addend.
    pub fn target(&self, relocation: &Relocation) -> u64 {
        let undefined = || self.undefined.get(relocation.name.as_ref()?).copied();
        let symbol = relocation
            .place
            .map(|it| self.address(it))
            .or_else(undefined);
        symbol.unwrap_or(0).wrapping_add_signed(relocation.addend)
    }

    /// Those in a range of one section, each with its address.
    pub fn relocations(
        &self,
        range: Range<u64>,
    ) -> impl Iterator<Item = (u64, &Relocation)> + Clone {
        self.place(range.start).into_iter().flat_map(move |place| {
            let (all, base) = (
                &self.object.sections[place.section].relocations,
                self.bases[place.section],
            );
            let rest = all[all.partition_point(|it| it.offset < place.offset)..].iter();
            let end = range.end;
            rest.map(move |it| (base + it.offset, it))
                .take_while(move |it| it.0 < end)
        })
    }

    /// Where the pointer at an address leads, however narrow it is.
    pub fn pointee(&self, address: u64) -> Option<u64> {
        let mut here = self.relocations(address..address + 1);
        here.find(|it| !it.1.type_name.ends_with("_NONE"))
            .map(|it| self.target(it.1))
    }

    /// The same, if the linker will put a whole address there.
    pub fn whole_pointee(&self, address: u64) -> Option<u64> {
        let (_, relocation) = self.relocations(address..address + 1).next()?;
        let bits = 8 * self.pointer_bytes();
        let is_whole = match relocation.formula {
            (RelocationKind::Unknown, _) => {
                matches!(relocation.type_name.rsplit('_').next(), Some(it) if it.parse() == Ok(bits))
            }
            (kind, size) => kind == RelocationKind::Absolute && u64::from(size) == bits,
        };
        is_whole.then(|| self.target(relocation))
    }

    /// The names of what the pointer at an address leads to, or with `is_indirect` of what the pointer there
    /// does. An entry of the global offset table counts as such a pointer.
    pub fn symbols_behind(&self, address: u64, is_indirect: bool) -> Option<Vec<&str>> {
        let mut here = self.relocations(address..address + 1).map(|it| it.1);
        let relocation = here.find(|it| !it.type_name.ends_with("_NONE"))?;
        let is_through_table = relocation.type_name.contains("GOT");
        if is_indirect && !is_through_table {
            return self.symbols_behind(self.target(relocation), false);
        }
        let place = match is_through_table {
            true => relocation.place,
            false => self.place(self.target(relocation)),
        };
        let defined = place.into_iter().flat_map(|place| {
            let all = &self.object.sections[place.section].symbols;
            let rest = all[all.partition_point(|it| it.offset < place.offset)..].iter();
            rest.take_while(move |it| it.offset == place.offset)
        });
        let named = relocation
            .name
            .as_deref()
            .filter(|_| is_through_table || relocation.addend == 0);
        Some(defined.map(|it| &*it.name).chain(named).collect())
    }

    /// From an address to the end of its section, before relocation.
    pub fn code(&self, address: u64) -> &[u8] {
        let rest = |it: Place| {
            self.object.sections[it.section]
                .bytes
                .get(it.offset as usize..)
        };
        self.place(address).and_then(rest).unwrap_or_default()
    }

    /// The same after it.
    pub fn data(&self, address: u64) -> &[u8] {
        let rest = |it: Place| self.section(it.section).get(it.offset as usize..);
        self.place(address).and_then(rest).unwrap_or_default()
    }

    /// The number in so many bytes, without a sign.
    pub fn number(&self, address: u64, bytes: u64) -> Option<u64> {
        let signed = self.object.layout.number(self.data(address), 0, bytes)?;
        Some(signed as u64 & u64::MAX >> (64 - 8 * bytes))
    }

    /// The same before relocation, with a sign.
    pub fn unlinked_number(&self, address: u64, bytes: u64) -> Option<i64> {
        self.object.layout.number(self.code(address), 0, bytes)
    }

    pub fn is_little_endian(&self) -> bool {
        self.object.layout.is_little_endian
    }

    pub fn pointer_bytes(&self) -> u64 {
        self.object.layout.pointer
    }

    /// The bytes of a section, with its data relocated.
    pub fn section(&self, number: usize) -> &[u8] {
        self.linked[number].get_or_init(|| {
            let section = &self.object.sections[number];
            let mut bytes = section.bytes.clone();
            for relocation in &section.relocations {
                let field = bytes
                    .get_mut(relocation.offset as usize..)
                    .unwrap_or_default();
                self.apply(relocation, self.bases[number] + relocation.offset, field);
            }
            bytes
        })
    }

    fn apply(&self, relocation: &Relocation, address: u64, field: &mut [u8]) -> Option<()> {
        let target = self.target(relocation);
        // Where the linker may shorten code, a distance is left to it as a pair of relocations.
        let step = relocation
            .type_name
            .splitn(3, '_')
            .nth(2)
            .unwrap_or_default();
        let (verb, size) = step.split_at_checked(3).unwrap_or_default();
        let changed = |old: u64| match verb {
            "ADD" => Some(old.wrapping_add(target)),
            "SUB" => Some(old.wrapping_sub(target)),
            "SET" => Some(target),
            _ => None,
        };
        if size == "_ULEB128" {
            let length = field.iter().take(9).position(|byte| byte & 0x80 == 0)? + 1;
            let old = field[..length]
                .iter()
                .rev()
                .fold(0, |all, &it| all << 7 | u64::from(it & 0x7f));
            let new = changed(old)?;
            for (byte, place) in field[..length].iter_mut().zip(0..) {
                *byte = *byte & 0x80 | (new >> (7 * place)) as u8 & 0x7f;
            }
            return Some(());
        }
        let layout = self.object.layout;
        let old = |bits: u8| {
            layout
                .number(field, 0, bits.div_ceil(8).into())
                .map(|it| it as u64)
        };
        let (value, bits) = match (size.parse(), step, relocation.formula) {
            (Ok(bits @ 1..=64), ..) if changed(0).is_some() => (changed(old(bits)?)?, bits),
            (_, "PREL31", _) => (target.wrapping_sub(address).wrapping_add(old(32)?), 31),
            // Where the crate does not know the machine, the addend is still in the field.
            (_, "PC32", (RelocationKind::Unknown, _)) => {
                (target.wrapping_sub(address).wrapping_add(old(32)?), 32)
            }
            (_, "32", (RelocationKind::Unknown, _)) => (target.wrapping_add(old(32)?), 32),
            (_, "32_PCREL" | "REL32", (RelocationKind::Unknown, _)) => {
                (target.wrapping_sub(address), 32)
            }
            (_, "64_PC64" | "64_PCREL" | "REL64", (RelocationKind::Unknown, _)) => {
                (target.wrapping_sub(address), 64)
            }
            (.., (_, bits)) if !matches!(bits, 32 | 64) => return None,
            (.., (_, bits)) if relocation.kind == Kind::Subtracted => {
                (old(bits)?.wrapping_sub(target), bits)
            }
            (.., (RelocationKind::Relative | RelocationKind::PltRelative, bits)) => {
                (target.wrapping_sub(address), bits)
            }
            (.., (RelocationKind::SectionOffset, bits)) => (
                target.wrapping_sub(self.bases[relocation.place?.section]),
                bits,
            ),
            (.., (RelocationKind::GotBaseOffset, bits)) => {
                (target.wrapping_sub(Self::OFFSET_TABLE), bits)
            }
            // The image starts at 0.
            (.., (RelocationKind::Absolute | RelocationKind::ImageOffset, bits)) => (target, bits),
            _ => return None,
        };
        let mask = u64::MAX >> (64 - bits);
        let all = (old(bits)? & !mask | value & mask).to_le_bytes();
        let field = &mut field[..bits.div_ceil(8).into()];
        field.copy_from_slice(&all[..field.len()]);
        if !layout.is_little_endian {
            field.reverse();
        }
        Some(())
    }
}
