//! Reads the sections of an object, and gives each relocation an explicit target and addend, so that
//! nothing depends on the numbering of symbols or on where a section lies.

use std::collections::{BTreeSet, HashMap};

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use object::read::coff::CoffHeader;
use object::read::macho::MachOFile32;
use object::{
    BinaryFormat, CompressedData, CompressionFormat, File, Object as _, ObjectKind, ObjectSection,
    ObjectSymbol, RelocationEncoding, RelocationFlags, RelocationKind, RelocationTarget,
    SectionIndex, SectionKind, SymbolKind,
};
use object::{elf, macho, pe};

use super::{Format, Kind, Place, Relocation, Role, Section, Symbol, Unreadable};

/// Writable only until the loader has filled in the addresses.
const RELOCATED_CONSTANTS: [&str; 5] =
    [".data.rel.ro", ".ldata.rel.ro", ".toc", ".got2", "__const"];

/// The scattered relocations of Mach-O before this type apply to a whole word.
const FIRST_INSTRUCTION_TYPE: u8 = 5;
const MAX_EXPANDED: u64 = 1 << 30;

/// How the object stores numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub is_little_endian: bool,
    pub pointer: u64,
    pub is_mach_o: bool,
}

impl Layout {
    /// The signed number in a field of 4 or 8 bytes.
    pub fn number(self, bytes: &[u8], offset: u64, width: u64) -> Option<i64> {
        let field = bytes.get(offset as usize..)?.get(..width as usize)?;
        let push = |value: i64, &byte: &u8| value << 8 | i64::from(byte);
        let value = match self.is_little_endian {
            true => field.iter().rev().fold(0, push),
            false => field.iter().fold(0, push),
        };
        Some(value << (64 - 8 * width) >> (64 - 8 * width))
    }

    /// The same, leaving zero in its place.
    pub fn take(self, bytes: &mut [u8], offset: u64, width: u64) -> Option<i64> {
        let value = self.number(bytes, offset, width)?;
        bytes[offset as usize..][..width as usize].fill(0);
        Some(value)
    }
}

pub(super) fn place_of(sections: &[Section], address: u64) -> Option<Place> {
    let holds = |it: &Section| {
        address
            .checked_sub(it.address)
            .is_some_and(|at| at < it.size)
    };
    let section = sections.iter().position(holds)?;
    let offset = address - sections[section].address;
    Some(Place { section, offset })
}

struct Reader<'a> {
    file: &'a File<'a>,
    layout: Layout,
    sections: Vec<Section>,
    numbers: HashMap<SectionIndex, usize>,
    /// The lowest bit of a function's value selects its instruction set, as a mapping symbol `$t` shows.
    has_mode_bit: bool,
}

pub(super) fn sections(bytes: &[u8]) -> Result<(Vec<Section>, Layout), Unreadable> {
    let file = &File::parse(bytes)?;
    if file.kind() != ObjectKind::Relocatable {
        return Err(Unreadable("it is linked already".to_owned()));
    }
    let is_mode = |name: &str| name == "$t" || name.starts_with("$t.");
    let mut reader = Reader {
        file,
        layout: Layout {
            is_little_endian: file.is_little_endian(),
            pointer: match file.architecture().address_size() {
                // COFF has one layout for all targets.
                Some(size) if file.format() == BinaryFormat::Coff => size.bytes().into(),
                _ if file.is_64() => 8,
                _ => 4,
            },
            is_mach_o: file.format() == BinaryFormat::MachO,
        },
        sections: file.sections().map(section).collect::<Result<_, _>>()?,
        numbers: file.sections().map(|it| it.index()).zip(0..).collect(),
        has_mode_bit: file.symbols().any(|it| it.name().is_ok_and(is_mode)),
    };
    reader.add_symbols()?;
    for (number, section) in file.sections().enumerate() {
        if reader.sections[number].role != Role::Other {
            for (offset, relocation) in section.relocations() {
                reader.add_relocation(number, offset, &relocation)?;
            }
        }
    }
    if let File::MachO32(file) = file {
        reader.add_scattered(file)?;
    }
    for section in &mut reader.sections {
        section.relocations.sort_by_key(|it| it.offset);
        (section.symbols).sort_by(|a, b| (a.offset, &a.name).cmp(&(b.offset, &b.name)));
    }
    Ok((reader.sections, reader.layout))
}

fn section(section: object::Section) -> Result<Section, Unreadable> {
    let name = String::from_utf8_lossy(section.name_bytes()?).into_owned();
    let role = role(&name, section.kind());
    let bytes = match role {
        Role::Other => Vec::new(),
        _ => contents(section.compressed_data()?)?,
    };
    Ok(Section {
        name,
        role,
        address: section.address(),
        size: match bytes.len() {
            0 => section.size().min(i64::MAX as u64),
            length => length as u64,
        },
        alignment: section.align(),
        bytes,
        relocations: Vec::new(),
        symbols: Vec::new(),
        cuts: BTreeSet::new(),
    })
}

/// `-gz` compresses `.debug_frame`.
fn contents(stored: CompressedData) -> Result<Vec<u8>, Unreadable> {
    let limit = stored.uncompressed_size.min(MAX_EXPANDED) as usize;
    let bytes = match stored.format {
        CompressionFormat::None => Some(stored.data.to_vec()),
        CompressionFormat::Zlib => decompress_to_vec_zlib_with_limit(stored.data, limit).ok(),
        _ => zstd::bulk::decompress(stored.data, limit).ok(),
    };
    bytes.ok_or_else(|| Unreadable("a compressed section is damaged".to_owned()))
}

fn role(name: &str, kind: SectionKind) -> Role {
    let stem = name.trim_start_matches(['.', '_']);
    let is = |wanted| stem.split(['.', '$']).next() == Some(wanted);
    match kind {
        SectionKind::Text => Role::Code,
        _ if is("eh_frame") => Role::Unwind(Format::EhFrame),
        _ if is("debug_frame") => Role::Unwind(Format::DebugFrame),
        _ if is("pdata") => Role::Unwind(Format::Pdata),
        _ if is("compact_unwind") => Role::Unwind(Format::Compact),
        SectionKind::Unknown if name.contains(".exidx") => Role::Unwind(Format::Exidx),
        SectionKind::ReadOnlyData
        | SectionKind::ReadOnlyDataWithRel
        | SectionKind::ReadOnlyString => Role::Constants,
        _ if RELOCATED_CONSTANTS.iter().any(|it| name.starts_with(it)) => Role::Constants,
        SectionKind::Data
        | SectionKind::UninitializedData
        | SectionKind::Tls
        | SectionKind::UninitializedTls
        | SectionKind::TlsVariables => Role::Variables,
        _ => Role::Other,
    }
}

fn name(symbol: &object::Symbol) -> Result<String, Unreadable> {
    Ok(String::from_utf8_lossy(symbol.name_bytes()?).into_owned())
}

fn type_name(file: &File, flags: RelocationFlags) -> Option<&'static str> {
    let of_elf = |machine, kind| elf::machine_names(machine).r.name(kind);
    let of_coff = |machine, kind| Some(pe::machine_names(machine).rel.name(kind)?.1);
    match (file, flags) {
        (File::Elf32(it), RelocationFlags::Elf { r_type }) => {
            of_elf(it.elf_header().e_machine.get(it.endian()), r_type)
        }
        (File::Elf64(it), RelocationFlags::Elf { r_type }) => {
            of_elf(it.elf_header().e_machine.get(it.endian()), r_type)
        }
        (File::Coff(it), RelocationFlags::Coff { typ }) => of_coff(it.coff_header().machine(), typ),
        (File::CoffBig(it), RelocationFlags::Coff { typ }) => {
            of_coff(it.coff_header().machine(), typ)
        }
        (File::MachO64(it), RelocationFlags::MachO { r_type, .. }) => {
            macho::machine_names(it.macho_header().cputype.get(it.endian()))
                .reloc
                .name(r_type)
        }
        _ => None,
    }
}

impl Reader<'_> {
    fn mode_bit(&self, symbol: &object::Symbol) -> u64 {
        symbol.address() & u64::from(self.has_mode_bit && symbol.kind() == SymbolKind::Text)
    }

    fn place(&self, symbol: &object::Symbol) -> Option<Place> {
        let section = *self.numbers.get(&symbol.section_index()?)?;
        let address = symbol.address() - self.mode_bit(symbol);
        let Section {
            address: start,
            size,
            ..
        } = self.sections[section];
        let offset = address.saturating_sub(start).min(size);
        Some(Place { section, offset })
    }

    /// Which of these an object has depends on its debug information.
    fn is_label(&self, symbol: &object::Symbol, name: &str) -> bool {
        let is_private = match self.layout.is_mach_o {
            true => name.starts_with(['l', 'L']),
            false => {
                name.starts_with(".L") || name.starts_with('$') && symbol.kind() != SymbolKind::Text
            }
        };
        name.is_empty()
            || is_private && symbol.is_local()
            || matches!(symbol.kind(), SymbolKind::Section | SymbolKind::Label)
    }

    fn add_symbols(&mut self) -> Result<(), Unreadable> {
        for symbol in self.file.symbols() {
            let name = name(&symbol)?;
            if let Some(place) = self
                .place(&symbol)
                .filter(|_| !self.is_label(&symbol, &name))
            {
                let marks = (symbol.flags(), self.mode_bit(&symbol) == 1);
                self.sections[place.section].symbols.push(Symbol {
                    name,
                    offset: place.offset,
                    size: symbol.size(),
                    is_function: symbol.kind() == SymbolKind::Text,
                    marks,
                });
            }
        }
        Ok(())
    }

    fn add_relocation(
        &mut self,
        number: usize,
        offset: u64,
        raw: &object::Relocation,
    ) -> Result<(), Unreadable> {
        let mut relocation = Relocation {
            offset,
            kind: Kind::Plain(raw.flags()),
            type_name: type_name(self.file, raw.flags()).unwrap_or_default(),
            formula: (raw.kind(), raw.size()),
            name: None,
            place: None,
            addend: raw.addend(),
            overwrites: self.file.format() == BinaryFormat::Elf && !raw.has_implicit_addend(),
        };
        let mut is_by_section = false;
        match raw.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = self.file.symbol_by_index(index)?;
                let name = name(&symbol)?;
                is_by_section = symbol.kind() == SymbolKind::Section
                    || self.layout.is_mach_o && name.starts_with("ltmp");
                // The crate counts the bytes after the field, which the stored addend has done already.
                if self.layout.is_mach_o && relocation.type_name.contains("SIGNED_") {
                    relocation.addend = -4;
                }
                relocation.place = self.place(&symbol);
                relocation.name =
                    (!symbol.is_local() || relocation.place.is_none()).then_some(name);
            }
            RelocationTarget::Section(index) => {
                is_by_section = true;
                let section = self.numbers.get(&index);
                relocation.place = section.map(|&section| Place { section, offset: 0 });
            }
            _ => {}
        }
        if let Some(stored) = self.take_addend(number, offset, raw, is_by_section) {
            relocation.addend = relocation.addend.wrapping_add(stored);
            // The field holds an address, or the distance to one.
            if let (RelocationTarget::Section(_), Some(place)) = (raw.target(), relocation.place) {
                let mut base = self.sections[place.section].address;
                if raw.addend() < 0 {
                    let field = self.sections[number].address.wrapping_add(offset);
                    base = base.wrapping_sub(field).wrapping_add_signed(raw.addend());
                }
                relocation.addend = relocation.addend.wrapping_sub_unsigned(base);
            }
        }
        let subtracted = self.subtract(number, raw, &mut relocation)?;
        if let Some(place) = relocation.place.as_mut().filter(|_| is_by_section) {
            let meant = (relocation.addend).saturating_add(self.bias(number, raw));
            let meant = place.offset.saturating_add_signed(meant);
            let meant = meant.min(self.sections[place.section].size);
            let step = meant as i64 - place.offset as i64;
            relocation.addend = relocation.addend.wrapping_sub(step);
            place.offset = meant;
        }
        let relocations = &mut self.sections[number].relocations;
        relocations.extend([relocation].into_iter().chain(subtracted));
        Ok(())
    }

    /// An addend that is stored in a whole word. One that is spread over an instruction stays there.
    fn take_addend(
        &mut self,
        number: usize,
        offset: u64,
        raw: &object::Relocation,
        is_by_section: bool,
    ) -> Option<i64> {
        let (layout, section) = (self.layout, &mut self.sections[number]);
        if section.role == Role::Unwind(Format::Exidx) && is_by_section {
            return layout.take(&mut section.bytes, offset, 4);
        }
        let is_word = match raw.flags() {
            RelocationFlags::MachO { .. } => {
                raw.kind() == RelocationKind::Absolute || raw.addend() < 0
            }
            _ => raw.kind() != RelocationKind::Unknown,
        };
        (raw.has_implicit_addend() && is_word && matches!(raw.size(), 32 | 64))
            .then(|| layout.take(&mut section.bytes, offset, u64::from(raw.size() / 8)))?
    }

    /// What to add to the addend of an instruction's operand to get the byte that it means. This is
    /// a guess, which decides only to which function a difference is put down.
    fn bias(&self, number: usize, raw: &object::Relocation) -> i64 {
        let is_relative = matches!(
            raw.kind(),
            RelocationKind::Relative | RelocationKind::PltRelative
        );
        let is_operand = self.sections[number].role == Role::Code && raw.size() == 32;
        match raw.encoding() {
            _ if !(is_relative && is_operand) => 0,
            RelocationEncoding::Generic => 4,
            _ if self.layout.is_little_endian => 4,
            // The distance counts from the start of the instruction.
            _ => -2,
        }
    }

    /// Mach-O writes `A - B` as a pair. With B in the field's own section, that is a distance.
    fn subtract(
        &self,
        number: usize,
        raw: &object::Relocation,
        relocation: &mut Relocation,
    ) -> Result<Option<Relocation>, Unreadable> {
        let Some(index) = raw.subtractor() else {
            return Ok(None);
        };
        let symbol = self.file.symbol_by_index(index)?;
        let place = self.place(&symbol);
        if let Some(place) = place.filter(|place| place.section == number) {
            let ahead = relocation.offset as i64 - place.offset as i64;
            relocation.kind = Kind::Distance;
            relocation.formula.0 = RelocationKind::Relative;
            relocation.addend = relocation.addend.wrapping_add(ahead);
            return Ok(None);
        }
        Ok(Some(Relocation {
            offset: relocation.offset,
            kind: Kind::Subtracted,
            type_name: "",
            formula: relocation.formula,
            name: place.is_none().then(|| name(&symbol)).transpose()?,
            place,
            addend: 0,
            overwrites: false,
        }))
    }

    /// The crate `object` passes over these.
    fn add_scattered(&mut self, file: &MachOFile32) -> Result<(), Unreadable> {
        let endian = file.endian();
        let cpu = file.macho_header().cputype.get(endian);
        for (number, section) in file.sections().enumerate() {
            let all = section.macho_relocations()?.iter();
            let is_loaded = self.sections[number].role != Role::Other;
            let mut previous = 0;
            for raw in all.filter(|it| is_loaded && it.r_scattered(endian, cpu)) {
                let info = raw.scattered_info(endian);
                let kind = (raw.r_word0.get(endian) >> 24) as u8;
                // The second of a pair names what is subtracted, and has no offset of its own.
                let is_subtracted = info.r_type == macho::GENERIC_RELOC_PAIR;
                let offset = if is_subtracted {
                    previous
                } else {
                    info.r_address.into()
                };
                previous = offset;
                let place = place_of(&self.sections, info.r_value.into());
                let section = &mut self.sections[number];
                let word = section
                    .bytes
                    .get_mut(offset as usize..)
                    .and_then(|it| it.first_chunk_mut());
                let is_word =
                    info.r_length == 2 && !info.r_pcrel && kind & 0xf < FIRST_INSTRUCTION_TYPE;
                // What remains does not depend on where the sections lie.
                if let Some(word) = word.filter(|_| is_word && self.layout.is_little_endian) {
                    let address = if is_subtracted {
                        info.r_value.wrapping_neg()
                    } else {
                        info.r_value
                    };
                    *word = u32::from_le_bytes(*word)
                        .wrapping_sub(address)
                        .to_le_bytes();
                }
                section.relocations.push(Relocation {
                    offset,
                    kind: Kind::Scattered(kind),
                    type_name: "",
                    formula: (RelocationKind::Unknown, 0),
                    name: None,
                    place,
                    overwrites: false,
                    addend: if is_subtracted {
                        info.r_address.into()
                    } else {
                        0
                    },
                });
            }
        }
        Ok(())
    }
}
