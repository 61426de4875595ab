//! The fields of an object's unwind tables, each with a wrong value for one of its bytes.
//!
//! Padding is not listed, nor a field whose change mostly leaves the table right, such as the place of a rule
//! for a register that is still intact.

use regdiff_reimpl::objects::{Format, Function, Image, Place};

pub struct Field {
    /// The table, for the tally.
    pub table: &'static str,
    pub name: &'static str,
    pub place: Place,
    pub change: Change,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Flip(u8),
    Add(i8),
    Set(u8),
    /// Of a whole word, with its lowest byte first.
    Word(u32),
}

use Change::{Add, Flip, Set, Word};

pub struct Lister<'i> {
    image: &'i Image,
    table: &'static str,
    at: Place,
    /// The entry is that of a function with a pad, and not that of a funclet.
    has_pad: bool,
    fields: Vec<Field>,
}

impl<'i> Lister<'i> {
    /// `personality` is the function's, if it has a pad.
    pub fn list(image: &'i Image, function: &Function, personality: Option<&str>) -> Vec<Field> {
        let is_funclet = ["?catch$", "?dtor$"]
            .iter()
            .any(|it| function.names[0].starts_with(it));
        let (personality, mut fields) = (personality.filter(|_| !is_funclet), Vec::new());
        for &(format, at) in &function.entries {
            let mut lister = Self {
                image,
                table: format.name(),
                at,
                has_pad: personality.is_some(),
                fields,
            };
            let data = match format {
                Format::EhFrame | Format::DebugFrame => lister.dwarf(format),
                Format::Exidx => lister.ehabi(),
                Format::Compact => lister.compact(),
                Format::Pdata
                    if image.pointee(lister.address() + 8).is_some()
                        && lister.points_to_code(4) =>
                {
                    lister.wide_pdata()
                }
                Format::Pdata => lister.narrow_pdata(),
            };
            match (data.and_then(|it| image.place(it)), personality) {
                (None, _) | (_, None) => {}
                (Some(at), Some("__CxxFrameHandler3")) => _ = lister.states(at),
                (Some(at), Some("__C_specific_handler")) => lister.scopes(at),
                (Some(at), _) => lister.call_sites(at),
            }
            fields = lister.fields;
        }
        fields
    }

    fn address(&self) -> u64 {
        self.image.address(self.at)
    }

    fn points_to_code(&self, offset: u64) -> bool {
        let target = self.image.pointee(self.address() + offset);
        target.and_then(|it| self.image.function_at(it)).is_some()
    }

    fn peek(&self, offset: u64) -> u8 {
        self.image.section(self.at.section)[(self.at.offset + offset) as usize]
    }

    fn word(&self, offset: u64) -> u32 {
        let bytes = [0, 1, 2, 3].map(|it| self.peek(offset + it));
        match self.image.is_little_endian() {
            true => u32::from_le_bytes(bytes),
            false => u32::from_be_bytes(bytes),
        }
    }

    fn add(&mut self, name: &'static str, offset: u64, change: Change) {
        let (table, mut place) = (self.table, self.at);
        place.offset += offset;
        self.fields.push(Field {
            table,
            name,
            place,
            change,
        });
    }

    fn follow(&mut self, offset: u64) -> Option<()> {
        self.at = self
            .image
            .place(self.image.pointee(self.address() + offset)?)?;
        Some(())
    }

    /// Where the linker may shorten code, it works out distances itself.
    fn is_relocated(&self, offset: u64) -> bool {
        let mut all = self.image.object.sections[self.at.section]
            .relocations
            .iter();
        all.any(|it| it.offset == self.at.offset + offset && it.type_name.contains("SUB"))
    }

    /// A length becomes shorter, or else much longer.
    fn length(&mut self, offset: u64, step: i8) {
        if !self.is_relocated(offset) {
            self.add("length", offset, Add(-step));
        }
    }

    fn skip_number(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.peek(0);
            self.at.offset += 1;
            number |= u64::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 {
                return number;
            }
        }
    }

    fn number(&mut self, name: &'static str, change: Change) {
        self.add(name, 0, change);
        self.skip_number();
    }

    fn dwarf(&mut self, format: Format) -> Option<u64> {
        let (start, end) = (self.at.offset, self.at.offset + 4 + u64::from(self.word(0)));
        let is_mach_o = self.image.object.sections[self.at.section]
            .name
            .starts_with("__");
        let width = if format == Format::DebugFrame || is_mach_o {
            self.image.pointer_bytes()
        } else {
            4
        };
        let low = if self.image.is_little_endian() {
            0
        } else {
            width - 1
        };
        self.length(8 + width + low, 16);
        self.at.offset = start + 8 + 2 * width;
        let mut data = None;
        if format == Format::EhFrame {
            let length = self.skip_number();
            data = self.image.pointee(self.address()).filter(|_| length > 0);
            self.at.offset += length;
        }
        let mut previous = None;
        while self.at.offset < end {
            let opcode = self.peek(0);
            match opcode {
                0x40..=0x7b if self.peek(1) == 0x0e && !self.is_relocated(0) => {
                    self.add("advance", 0, Add(4))
                }
                // A save that only fills a pair needs no rule, so the wrong register is one that has one.
                0x80..=0xbf => self.add(
                    "register",
                    0,
                    previous
                        .replace(opcode)
                        .filter(|&it| it != opcode)
                        .map_or(Flip(1), Set),
                ),
                _ => {}
            }
            self.at.offset += 1;
            match opcode {
                0x80..=0xbf => self.number("offset", Flip(1)),
                0x02..=0x04 => self.at.offset += 1 << (opcode - 2),
                0x05 | 0x11 => {
                    self.number("register", Flip(1));
                    self.number("offset", Flip(1));
                }
                0x0c => {
                    self.number("CFA's register", Flip(4));
                    self.number("CFA's offset", Flip(16));
                }
                0x0d => self.number("CFA's register", Flip(4)),
                0x0e => self.number("CFA's offset", Flip(16)),
                0x06..=0x08 | 0x2e => _ = self.skip_number(),
                0x00 | 0x0a | 0x0b | 0x2d | 0x40.. => {}
                _ => break,
            }
        }
        data
    }

    fn ehabi(&mut self) -> Option<u64> {
        let (mut skipped, mut words) = (1, 1);
        if self.word(4) == 1 {
            return None;
        } else if self.follow(4).is_none() {
            self.at.offset += 4;
            self.add("permission to unwind", 0, Word(1));
        } else if self.word(0) >> 31 == 0 {
            self.at.offset += 4;
            words += u64::from(self.peek(3));
        } else if self.peek(3) != 0x80 {
            (skipped, words) = (2, 1 + u64::from(self.peek(2)));
        }
        for place in (skipped..4 * words).map(|it| it ^ 3) {
            if self.peek(place) != 0xb0 {
                self.add("instruction", place, Flip(1));
            }
        }
        Some(self.address() + 4 * words)
    }

    fn compact(&mut self) -> Option<u64> {
        let encoding = self.word(12);
        let is_narrow = self
            .image
            .object
            .sections
            .iter()
            .flat_map(|it| &it.relocations)
            .any(|it| it.type_name.starts_with("ARM64"));
        self.length(8, if self.word(8) == 4 { -4 } else { 4 });
        let fields: &[_] = match (is_narrow, encoding >> 24 & 15) {
            (true, 3) | (false, 0 | 4) => return None,
            (true, 2) => &[("size", 13, 0x10), ("mode", 15, 6)],
            (true, _) => &[("registers", 12, 1), ("registers", 13, 1), ("mode", 15, 6)],
            (false, 1) if encoding & 0x7fff == 0 => &[("mode", 15, 3)],
            (false, 1) => &[("registers", 12, 1), ("offset", 14, 1), ("mode", 15, 3)],
            (false, _) => &[("registers", 13, 4), ("size", 14, 1), ("mode", 15, 1)],
        };
        for &(name, offset, bits) in fields {
            self.add(name, offset, Flip(bits));
        }
        let data = self.image.pointee(self.address() + 24);
        if data.is_some() && self.has_pad {
            self.add("flag of the LSDA", 15, Flip(0x40));
        }
        data
    }

    fn wide_pdata(&mut self) -> Option<u64> {
        self.length(4, 4);
        self.follow(8)?;
        let (count, mut slot) = (u64::from(self.peek(2)), 0);
        if self.peek(0) >> 3 != 0 && self.has_pad {
            self.add("flag of the handler", 0, Flip(0x10));
        }
        if self.peek(3) != 0 {
            self.add("frame's register", 3, Flip(2));
            self.add("frame's offset", 3, Flip(0x10));
        }
        while slot < count {
            let at = 4 + 2 * slot;
            let (operation, info) = (self.peek(at + 1) & 15, self.peek(at + 1) >> 4);
            // The frame register may be announced at any point after it is set.
            if operation <= 2 {
                self.add("place", at, Set(0));
            }
            if matches!(operation, 0 | 2 | 4 | 8) {
                self.add("operand", at + 1, Flip(0x10));
            }
            if matches!(operation, 1 | 4 | 8) {
                self.add("operand", at + 2, Flip(1));
            }
            slot += match operation {
                1 => 2 + u64::from(info),
                4 | 8 => 2,
                5 | 9 => 3,
                _ => 1,
            };
        }
        (self.peek(0) >> 3 != 0).then(|| self.address() + 8 + 2 * count.next_multiple_of(2))
    }

    fn narrow_pdata(&mut self) -> Option<u64> {
        if self.follow(4).is_none() {
            self.length(4, 4);
            self.add("doubles", 5, Flip(0x20));
            self.add("registers", 6, Flip(1));
            self.add("chain", 6, Flip(0x20));
            self.add("size", 6, Flip(0x80));
            return None;
        }
        let header = self.word(0);
        self.length(0, 1);
        let scopes = if header >> 21 & 1 == 0 {
            u64::from(header >> 22 & 31)
        } else {
            0
        };
        for scope in 1..=scopes {
            self.add("epilogue", 4 * scope, Flip(1));
        }
        let (mut at, end) = (4 + 4 * scopes, 4 + 4 * scopes + 4 * u64::from(header >> 27));
        while at < end {
            let length = match self.peek(at) {
                0xc0..=0xdf | 0xe2 => 2,
                0xe0 => 4,
                0xe7 => 3,
                _ => 1,
            };
            // What the stack pointer does after the frame pointer is set decides nothing.
            let is_moot = matches!(self.peek(at), ..0x20 | 0xc0..=0xc7 | 0xe0)
                && (at + length..end)
                    .map(|it| self.peek(it))
                    .take_while(|&it| it != 0xe4)
                    .any(|it| matches!(it, 0xe1 | 0xe2));
            if !is_moot && (length > 1 || self.peek(at) < 0xc0) {
                self.add("code", at + length - 1, Flip(1));
            }
            at += length;
        }
        (header >> 20 & 1 == 1).then(|| self.address() + end + 4)
    }

    fn call_sites(&mut self, at: Place) {
        (self.table, self.at) = ("LSDA", at);
        let has_types = self.peek(1) != 0xff;
        self.at.offset += 2;
        if has_types {
            self.skip_number();
        }
        // Where the linker shortens code, the fields are left to relocations.
        let is_plain = self.peek(0) == 1
            && self
                .image
                .relocations(self.address()..self.address() + 8)
                .next()
                .is_none();
        self.at.offset += 1;
        let length = self.skip_number();
        let end = self.at.offset + length;
        while is_plain && self.at.offset < end {
            let fields = [0; 4].map(|_| (self.at, self.skip_number()));
            let next = self.at;
            if fields[2].1 != 0 {
                // The start moves as far as the range is long.
                let shift = fields[1].1;
                let fits = (fields[0].1 & 0x7f) + shift < 0x80;
                let action = if fields[3].1 == 0 { 1 } else { 0 };
                let changes = [
                    ("start", Add(shift as i8)),
                    ("length", Set(0)),
                    ("pad", Flip(4)),
                    ("action", Set(action)),
                ];
                for (place, (name, change)) in changes.into_iter().enumerate() {
                    self.at = fields[place].0;
                    if place > 1 || place == 0 && fits || place == 1 && shift < 0x80 {
                        self.add(name, 0, change);
                    }
                }
            } else {
                self.at = fields[2].0;
                self.add("pad", 0, Set(4));
            }
            self.at = next;
        }
    }

    fn scopes(&mut self, at: Place) {
        (self.table, self.at) = ("scopes", at);
        self.add("count", 0, Add(-1));
        for record in (0..u64::from(self.word(0))).map(|it| 4 + 16 * it) {
            self.add("start", record, Add(16));
            self.add("end", record + 4, Add(-8));
            self.add("routine", record + 8, Add(4));
            self.add("handler", record + 12, Add(4));
        }
    }

    fn states(&mut self, at: Place) -> Option<()> {
        (self.table, self.at) = ("states", at);
        self.follow(0)?;
        let info = self.at;
        let arrays: [(_, _, &[_]); 3] = [
            (4, 8, &[("outer state", 0), ("cleanup", 4)]),
            (12, 20, &[("first state", 0), ("handlers", 12)]),
            (20, 8, &[("state", 4)]),
        ];
        for (field, size, fields) in arrays {
            self.at = info;
            let count = u64::from(self.word(field));
            if count > 0 {
                self.follow(field + 4)?;
            }
            for record in (0..count).map(|it| it * size) {
                for &(name, offset) in fields {
                    if name == "state" && self.word(record + offset) == u32::MAX {
                        continue;
                    }
                    self.add(
                        name,
                        record + offset,
                        Add(if name == "cleanup" { 4 } else { 1 }),
                    );
                }
            }
        }
        Some(())
    }
}
