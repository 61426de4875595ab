//! Relocatable objects as data: ELF, COFF and Mach-O in one form, cut into functions with their
//! unwind tables.

mod compare;
mod functions;
mod image;
mod read;
mod tables;

use std::collections::BTreeSet;
use std::ops::Range;

use object::{RelocationFlags, RelocationKind, SectionIndex, SymbolFlags, SymbolIndex};

pub use compare::{Comparison, Difference, compare};
pub use image::Image;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(String);

impl From<object::Error> for Unreadable {
    fn from(error: object::Error) -> Self {
        Self(error.to_string())
    }
}

#[derive(Debug)]
pub struct Object {
    pub sections: Vec<Section>,
    /// In the order of their places. With their leads, they cover every byte of code.
    pub functions: Vec<Function>,
    layout: read::Layout,
}

#[derive(Debug)]
pub struct Section {
    pub name: String,
    pub role: Role,
    /// Zero except in Mach-O.
    address: u64,
    size: u64,
    pub alignment: u64,
    /// Empty for a section of zeros. A field whose addend was moved to its relocation holds zero.
    pub bytes: Vec<u8>,
    /// In the order of their offsets.
    pub relocations: Vec<Relocation>,
    /// In the order of their offsets, without the assembler's own labels.
    pub symbols: Vec<Symbol>,
    /// Where a datum starts, as far as symbols and references tell.
    cuts: BTreeSet<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Code,
    Constants,
    Variables,
    Unwind(Format),
    /// Debug information, and what else the program does not load.
    Other,
}

/// A format of unwind tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    EhFrame,
    DebugFrame,
    Exidx,
    Pdata,
    Compact,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub offset: u64,
    /// Zero where the format does not say.
    pub size: u64,
    is_function: bool,
    marks: Marks,
}

/// What a symbol tells the linker besides its place: its binding, its local entry point, and the
/// bit of its value that selects an instruction set.
type Marks = (SymbolFlags<SectionIndex, SymbolIndex>, bool);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: Kind,
    /// As the format's own documents spell it. Empty if it is not known.
    pub type_name: &'static str,
    /// How the linker computes a field of data, and its bits.
    formula: (RelocationKind, u8),
    /// The symbol, if the linker looks it up by name.
    pub name: Option<String>,
    /// Where the target is, if this object defines it.
    pub place: Option<Place>,
    pub addend: i64,
    /// Whether the linker ignores what the field holds.
    pub overwrites: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain(RelocationFlags),
    /// Mach-O: the distance from the field to the target.
    Distance,
    /// Mach-O: the target is subtracted from that of the relocation before.
    Subtracted,
    /// Mach-O: the type, length and mode of a relocation that names its target by address.
    Scattered(u8),
}

/// Bytes, with relocations whose offsets count from the first.
#[derive(Clone, Debug)]
pub struct Piece {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// A function, or a part of one that has a symbol of its own.
#[derive(Debug)]
pub struct Function {
    /// Its symbol and the aliases, in sorted order. Code without a symbol goes by its section's name.
    pub names: Vec<String>,
    marks: Vec<Marks>,
    pub section: usize,
    pub range: Range<u64>,
    /// Where the padding and the prefix data before it start.
    lead: u64,
    /// Its entries of the unwind tables. An FDE is followed by its CIE.
    pub tables: Vec<(Format, Piece)>,
    /// Where each of those entries starts.
    pub entries: Vec<(Format, Place)>,
}

impl Object {
    pub fn read(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (mut sections, layout) = read::sections(bytes)?;
        let entries = tables::entries(&mut sections, layout)?;
        let mut object = Self {
            functions: functions::find(&sections),
            sections,
            layout,
        };
        object.cut_data();
        for entry in entries {
            if let Some(index) = object.function_at(entry.code) {
                let (function, format) = (&mut object.functions[index], entry.format);
                function.entries.push((format, entry.start));
                function
                    .tables
                    .extend(entry.pieces.into_iter().map(|piece| (format, piece)));
            }
        }
        for function in &mut object.functions {
            function.tables.sort_by_key(|(format, _)| *format);
        }
        Ok(object)
    }

    pub fn code(&self, function: &Function) -> Piece {
        self.sections[function.section].piece(function.range.clone())
    }

    /// The last function of the section that starts at or before the place, else its first.
    pub fn function_at(&self, place: Place) -> Option<usize> {
        let after = (self.functions)
            .partition_point(|it| (it.section, it.range.start) <= (place.section, place.offset));
        let is_in_section = |&index: &usize| {
            (self.functions.get(index)).is_some_and(|it| it.section == place.section)
        };
        (after.checked_sub(1).into_iter().chain([after])).find(is_in_section)
    }

    /// Jump tables and literals have no symbols, so each starts where something points.
    fn cut_data(&mut self) {
        let relocations = self.sections.iter().flat_map(|it| &it.relocations);
        let targets: Vec<Place> = relocations.filter_map(|it| it.place).collect();
        for Place { section, offset } in targets {
            let section = &mut self.sections[section];
            let around = section.symbol_before(offset);
            if around.is_none_or(|it| offset - it.offset >= it.size) {
                section.cuts.insert(offset);
            }
        }
        for section in &mut self.sections {
            let bounds = |it: &Symbol| [it.offset, it.offset.saturating_add(it.size)];
            section.cuts.extend(section.symbols.iter().flat_map(bounds));
        }
    }
}

impl Function {
    /// ELF's `st_other` of each of its symbols.
    pub fn other_flags(&self) -> impl Iterator<Item = u8> {
        self.marks.iter().filter_map(|it| match it.0 {
            SymbolFlags::Elf { st_other, .. } => Some(st_other.0),
            _ => None,
        })
    }
}

impl Relocation {
    /// That of its type in ELF.
    pub fn number(&self) -> Option<u32> {
        match self.kind {
            Kind::Plain(RelocationFlags::Elf { r_type }) => Some(r_type.0),
            _ => None,
        }
    }
}

impl Section {
    pub fn piece(&self, range: Range<u64>) -> Piece {
        let index = |offset| self.relocations.partition_point(|it| it.offset < offset);
        let moved = |it: &Relocation| Relocation {
            offset: it.offset - range.start,
            ..it.clone()
        };
        let bytes = self.bytes.get(range.start as usize..range.end as usize);
        let relocations = &self.relocations[index(range.start)..index(range.end)];
        Piece {
            bytes: bytes.unwrap_or_default().to_vec(),
            relocations: relocations.iter().map(moved).collect(),
        }
    }

    /// The datum that holds this offset.
    fn datum(&self, offset: u64) -> Range<u64> {
        let start = self.cuts.range(..=offset).next_back().map_or(0, |&it| it);
        let end = self.cuts.range(offset + 1..).next();
        start..end.map_or(self.size, |&end| end.min(self.size))
    }

    fn symbol_before(&self, offset: u64) -> Option<&Symbol> {
        self.symbols[..self.symbols.partition_point(|it| it.offset <= offset)].last()
    }

    /// The place in this object that the field at `offset` points to.
    fn target_at(&self, offset: u64) -> Option<Place> {
        let rest = &self.relocations[self.relocations.partition_point(|it| it.offset < offset)..];
        let mut here = rest.iter().take_while(|it| it.offset == offset);
        here.find_map(|it| {
            let place = it.place?;
            let offset = place.offset.checked_add_signed(it.addend)?;
            Some(Place { offset, ..place })
        })
    }
}
