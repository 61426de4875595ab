//! Splits the unwind tables into entries, and finds the code that each describes. What an entry points
//! to, such as an LSDA or `.xdata`, is an ordinary constant.

use std::ops::Range;

use object::RelocationKind;

use super::read::{Layout, place_of};
use super::{Format, Kind, Piece, Place, Relocation, Role, Section, Unreadable};

pub(super) struct Entry {
    pub code: Place,
    pub format: Format,
    pub start: Place,
    pub pieces: Vec<Piece>,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::EhFrame => ".eh_frame",
            Self::DebugFrame => ".debug_frame",
            Self::Exidx => "EHABI",
            Self::Pdata => ".pdata",
            Self::Compact => "compact unwind",
        }
    }
}

pub(super) fn entries(sections: &mut [Section], layout: Layout) -> Result<Vec<Entry>, Unreadable> {
    let mut entries = Vec::new();
    for number in 0..sections.len() {
        let Role::Unwind(format) = sections[number].role else {
            continue;
        };
        let section = &sections[number];
        let is_code = |place: Place| sections[place.section].role == Role::Code;
        let width = match format {
            Format::EhFrame | Format::DebugFrame => None,
            // Only one of Windows' layouts gives the end of the function.
            Format::Pdata if section.target_at(4).is_some_and(is_code) => Some(12),
            Format::Pdata | Format::Exidx => Some(8),
            Format::Compact => Some(3 * layout.pointer + 8),
        };
        let found = match width {
            Some(width) => rows(section, number, format, width),
            None => frames(sections, number, format, layout),
        };
        let damaged = || Unreadable(format!("its section {} is damaged", sections[number].name));
        entries.extend(found.ok_or_else(damaged)?);
    }
    Ok(entries)
}

fn rows(section: &Section, number: usize, format: Format, width: u64) -> Option<Vec<Entry>> {
    let row = |offset| {
        Some(Entry {
            code: section.target_at(offset)?,
            format,
            start: Place {
                section: number,
                offset,
            },
            pieces: vec![section.piece(offset..offset + width)],
        })
    };
    let starts = (0..section.bytes.len() as u64).step_by(width as usize);
    starts.map(row).collect()
}

/// A CIE or an FDE.
struct Frame {
    start: u64,
    /// The field that tells the two apart, and in an FDE points to the CIE.
    id: Range<u64>,
    end: u64,
}

impl Frame {
    fn at(section: &Section, start: u64, layout: Layout) -> Option<Self> {
        let (id, length) = match layout.number(&section.bytes, start, 4)? {
            -1 => (
                start + 12..start + 20,
                layout.number(&section.bytes, start + 4, 8)?,
            ),
            length => (start + 4..start + 8, length),
        };
        let end = id.start.checked_add(length.try_into().ok()?)?;
        (end <= section.size).then_some(Self { start, id, end })
    }

    /// Without the length, the pointer and the padding, which depend on the entries around it.
    fn contents(&self, section: &Section) -> Piece {
        let mut piece = section.piece(self.id.end.min(self.end)..self.end);
        let last = piece.bytes.iter().rposition(|&byte| byte != 0);
        piece.bytes.truncate(last.map_or(0, |last| last + 1));
        piece
    }
}

fn frames(
    sections: &mut [Section],
    number: usize,
    format: Format,
    layout: Layout,
) -> Option<Vec<Entry>> {
    let (mut fdes, mut start) = (Vec::new(), 0);
    let section = &sections[number];
    while start < section.size {
        let frame = Frame::at(section, start, layout)?;
        start = frame.end;
        // A length of zero ends a list.
        if frame.end == frame.id.start {
            continue;
        }
        let id = layout.number(
            &section.bytes,
            frame.id.start,
            frame.id.end - frame.id.start,
        )?;
        let cie = match (format, section.target_at(frame.id.start)) {
            (Format::EhFrame, _) if id == 0 => continue,
            (Format::EhFrame, _) => frame.id.start.checked_sub(id.try_into().ok()?)?,
            (_, Some(place)) => place.offset,
            (_, None) if id == -1 => continue,
            (_, None) => id.try_into().ok()?,
        };
        fdes.push((frame, Frame::at(section, cie, layout)?));
    }
    if layout.is_mach_o && format == Format::EhFrame {
        let pointers = fdes
            .iter()
            .map(|(fde, _)| pointers(&sections[number], fde, layout));
        for (field, width) in pointers.flatten().collect::<Vec<_>>() {
            imply_relocation(sections, number, field, width, layout)?;
        }
    }
    let section = &sections[number];
    let mut entries = Vec::new();
    for (fde, cie) in fdes {
        entries.push(Entry {
            code: section.target_at(fde.id.end)?,
            format,
            start: Place {
                section: number,
                offset: fde.start,
            },
            pieces: [fde, cie].map(|frame| frame.contents(section)).into(),
        });
    }
    Some(entries)
}

/// The offsets and widths of the fields of a Mach-O FDE that point to the code and to the LSDA.
fn pointers(section: &Section, fde: &Frame, layout: Layout) -> Vec<(u64, u64)> {
    let augmentation = fde.id.end + 2 * layout.pointer;
    let lsda = match section.bytes.get(augmentation as usize) {
        Some(&width @ (4 | 8)) => Some((augmentation + 1, u64::from(width))),
        _ => None,
    };
    [(fde.id.end, layout.pointer)]
        .into_iter()
        .chain(lsda)
        .collect()
}

/// Mach-O may leave out the relocation of such a field, since the linker knows the format.
fn imply_relocation(
    sections: &mut [Section],
    number: usize,
    field: u64,
    width: u64,
    layout: Layout,
) -> Option<()> {
    let section = &mut sections[number];
    let Err(index) = (section.relocations).binary_search_by_key(&field, |it| it.offset) else {
        return Some(());
    };
    let distance = layout.take(&mut section.bytes, field, width)?;
    let address = (section.address.wrapping_add(field)).wrapping_add_signed(distance);
    let relocation = Relocation {
        offset: field,
        kind: Kind::Distance,
        type_name: "",
        formula: (RelocationKind::Relative, 8 * width as u8),
        name: None,
        place: Some(place_of(sections, address)?),
        addend: 0,
        overwrites: false,
    };
    sections[number].relocations.insert(index, relocation);
    Some(())
}
