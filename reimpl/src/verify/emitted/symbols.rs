//! Finds what MIR names in the object: by its symbol, or else by its contents.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::reference::Referent;
use crate::mir::ir::{Binding, Constant, Global, GlobalKind, Ir, Linkage, Type, Value};
use crate::objects::Image;
use crate::target::{ObjectFormat, Target};
use crate::verify::layout::TypeLayout;

/// How far pointers between private variables are followed.
const MOST_HOPS: u32 = 3;

pub struct Symbols<'i> {
    pub image: &'i Image,
    ir: &'i Ir,
    layout: TypeLayout<'i>,
    has_underscores: bool,
    is_coff: bool,
    is_elf: bool,
    by_name: FxHashMap<String, u64>,
    /// Where the code of each function starts, under the same names.
    code: FxHashMap<String, u64>,
    /// Where each global without a symbol has been found.
    pub unnamed: RefCell<FxHashMap<Box<str>, u64>>,
}

/// The first byte at which the object has another value than a constant.
pub struct Discrepancy {
    pub offset: u64,
    pub bytes: Option<[u8; 2]>,
}

/// Why a comparison with a constant stops.
enum Ending {
    Differs(Discrepancy),
    /// The text of the constant does not give the rest of its layout.
    Unread,
}

impl<'i> Symbols<'i> {
    pub fn new(image: &'i Image, ir: &'i Ir, target: &Target) -> Self {
        let (format, triple) = (target.triple.object_format(), &target.triple);
        let mangling = ir
            .data_layout
            .iter()
            .flat_map(|it| it.split('-'))
            .find_map(|it| it.strip_prefix("m:"));
        let mut symbols = Self {
            image,
            ir,
            layout: TypeLayout::new(ir, target),
            has_underscores: format == ObjectFormat::MachO || mangling == Some("x"),
            is_coff: triple.is_coff(),
            is_elf: format == ObjectFormat::Elf,
            by_name: FxHashMap::default(),
            code: FxHashMap::default(),
            unnamed: RefCell::default(),
        };
        symbols.by_name = image
            .symbols()
            .map(|(name, address)| (symbols.undecorated(name), address))
            .collect();
        let functions = image.object.functions.iter();
        let starts = functions.flat_map(|it| {
            it.names
                .iter()
                .map(move |name| (name, image.extent(it).start))
        });
        let body = |name: &str| {
            let weak = name
                .strip_prefix(".weak.")
                .and_then(|it| it.rsplit_once(".default"));
            symbols.undecorated(weak.map_or(name, |it| it.0))
        };
        let code = starts
            .map(|(name, address)| (body(name), address))
            .collect();
        Self { code, ..symbols }
    }

    /// Without the size of the arguments that some conventions of Windows add.
    fn undecorated(&self, name: &str) -> String {
        let sized = name
            .rsplit_once('@')
            .filter(|it| self.is_coff && it.1.parse::<u32>().is_ok());
        let Some((name, _)) = sized else {
            return name.to_owned();
        };
        match name.strip_suffix('@') {
            Some(bare) if self.has_underscores => format!("_{bare}"),
            Some(bare) => bare.to_owned(),
            None => name.replacen('@', "_", 1),
        }
    }

    fn mangled(&self, stub: &str, name: &str) -> String {
        let has_underscore = self.has_underscores && !(self.is_coff && name.starts_with('?'));
        self.undecorated(&match name.strip_prefix('\u{1}') {
            Some(name) => format!("{stub}{name}"),
            None => format!("{stub}{}{name}", if has_underscore { "_" } else { "" }),
        })
    }

    pub fn code_of(&self, name: &str) -> Option<u64> {
        let unnamed = || self.unnamed.borrow().get(name).copied();
        self.code
            .get(&self.mangled("", name))
            .copied()
            .or_else(unnamed)
    }

    /// Whether the object has no symbol for a global of the IR.
    pub fn is_unnamed(&self, name: &str) -> bool {
        let is_label = [".L", "\u{1}.L", "\u{1}L", "\u{1}l"]
            .iter()
            .any(|it| name.starts_with(it));
        self.binding(name).is_some_and(|it| {
            it.linkage == Linkage::Private
                || name.parse::<u32>().is_ok()
                || is_label && it.linkage.is_local()
        })
    }

    /// `None` if the object has no such symbol.
    pub fn is_named_at(
        &self,
        referent: &Referent,
        stub: &str,
        is_at: impl Fn(u64) -> bool,
    ) -> Option<bool> {
        let names = match referent {
            Referent::Global(name) => [Some(self.mangled(stub, name)), None],
            Referent::External(name) | Referent::Label(name) => {
                [Some(self.mangled(stub, name)), Some(self.undecorated(name))]
            }
            _ => return None,
        };
        let addresses = names
            .iter()
            .flatten()
            .flat_map(|name| [self.by_name.get(name), self.code.get(name)]);
        addresses
            .flatten()
            .map(|&it| is_at(it))
            .reduce(|one, other| one || other)
    }

    /// For a global without a symbol. Its first use settles where it is.
    pub fn hold(&self, name: &str, address: u64, hops: u32) -> Result<(), Option<Discrepancy>> {
        if let Some(&known) = self.unnamed.borrow().get(name) {
            return if known == address { Ok(()) } else { Err(None) };
        }
        match self.ir.globals.get(name) {
            Some(Global {
                kind: GlobalKind::Alias(Value::Global(other)),
                ..
            }) if hops < MOST_HOPS => {
                return self
                    .is_global_at(other, address, hops + 1)
                    .then_some(())
                    .ok_or(None);
            }
            Some(Global {
                kind: GlobalKind::Variable { constant },
                initializer,
                ..
            }) => {
                if let Some(discrepancy) = initializer
                    .as_ref()
                    .and_then(|it| self.compare(it, address, hops))
                {
                    return Err(Some(discrepancy));
                }
                let is_taken = || self.unnamed.borrow().values().any(|&it| it == address);
                if self.image.place(address).is_none() || !constant && is_taken() {
                    return Err(None);
                }
            }
            // A function is found by its code, which comes first.
            None => return Ok(()),
            Some(_) => {}
        }
        self.unnamed.borrow_mut().insert(name.into(), address);
        Ok(())
    }

    fn is_global_at(&self, name: &str, address: u64, hops: u32) -> bool {
        match self.is_unnamed(name) {
            true => hops >= MOST_HOPS || self.hold(name, address, hops).is_ok(),
            false => {
                self.is_named_at(&Referent::Global(name.into()), "", |it| it == address)
                    == Some(true)
            }
        }
    }

    pub fn compare(&self, constant: &Constant, address: u64, hops: u32) -> Option<Discrepancy> {
        match self.follow(constant, address, &mut 0, hops) {
            Err(Ending::Differs(discrepancy)) => Some(discrepancy),
            _ => None,
        }
    }

    /// Whether [`Self::compare`] looks at every byte of a constant that it finds no fault with.
    pub fn reads_all_of(&self, constant: &Constant, address: u64) -> bool {
        fn is_spelt_out(constant: &Constant) -> bool {
            match constant {
                Constant::Members { members, .. } => members.iter().all(is_spelt_out),
                other => !matches!(other, Constant::Unread(_)),
            }
        }
        let is_flat = matches!(constant, Constant::Number { .. } | Constant::Undefined(_));
        is_flat || is_spelt_out(constant) && self.follow(constant, address, &mut 0, 0).is_ok()
    }

    /// Whether the linker may take another definition that does something else.
    pub fn is_replaceable(&self, name: &str) -> bool {
        self.is_elf
            && self
                .binding(name)
                .is_some_and(|it| matches!(it.linkage, Linkage::Weak | Linkage::LinkOnce))
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        let function = self.ir.function(name).map(|it| it.binding);
        function.or_else(|| Some(self.ir.globals.get(name)?.binding))
    }

    fn follow(
        &self,
        constant: &Constant,
        start: u64,
        offset: &mut u64,
        hops: u32,
    ) -> Result<(), Ending> {
        let address = start.wrapping_add(*offset);
        let mut expect = |wanted: &mut dyn Iterator<Item = u8>| {
            let (mut found, place) = (self.image.data(address).iter(), self.image.place(address));
            // A section of zeros has no bytes.
            let zeros = place
                .map(|it| &self.image.object.sections[it.section])
                .filter(|it| it.bytes.is_empty());
            for byte in wanted {
                match found.next().copied().or(zeros.map(|_| 0)) {
                    Some(other) if other == byte => *offset += 1,
                    other => {
                        return Err(Ending::Differs(Discrepancy {
                            offset: *offset,
                            bytes: other.map(|it| [byte, it]),
                        }));
                    }
                }
            }
            Ok(())
        };
        match constant {
            &Constant::Number { bits, value } => {
                let mut bytes = value.to_le_bytes().into_iter().take(bits as usize / 8);
                match self.image.is_little_endian() {
                    true => expect(&mut bytes)?,
                    false => expect(&mut bytes.rev())?,
                }
                bits.is_power_of_two().then_some(()).ok_or(Ending::Unread)
            }
            Constant::Text(bytes) => expect(&mut bytes.iter().copied()),
            Constant::Zero(ty) => {
                let size = self.size(ty)?;
                expect(&mut std::iter::repeat_n(0, size.min(PROBED) as usize))?;
                *offset += size - size.min(PROBED);
                Ok(())
            }
            Constant::Undefined(ty) | Constant::Unread(ty) => {
                *offset = offset.saturating_add(self.size(ty)?);
                Ok(())
            }
            Constant::Address(name, ahead) => {
                let start = self
                    .image
                    .whole_pointee(address)
                    .map(|it| it.wrapping_sub(*ahead as u64));
                if !start.is_some_and(|it| self.is_global_at(name, it, hops + 1)) {
                    return Err(Ending::Differs(Discrepancy {
                        offset: *offset,
                        bytes: None,
                    }));
                }
                *offset += self.image.pointer_bytes();
                Ok(())
            }
            Constant::Members { members, is_packed } => {
                let (first, mut widest) = (*offset, 1);
                for member in members {
                    let alignment = if *is_packed {
                        1
                    } else {
                        self.alignment(member)?
                    };
                    widest = alignment.max(widest);
                    *offset = first + self.padded(*offset - first, alignment)?;
                    self.follow(member, start, offset, hops)?;
                }
                *offset = first + self.padded(*offset - first, widest)?;
                Ok(())
            }
        }
    }

    /// Targets differ in how they align what is wider than a pointer.
    fn padded(&self, size: u64, alignment: u64) -> Result<u64, Ending> {
        let padded = size.checked_next_multiple_of(alignment);
        padded
            .filter(|&it| it == size || alignment <= self.image.pointer_bytes())
            .ok_or(Ending::Unread)
    }

    /// Of a number, a pointer, or an array or a vector of those.
    fn size(&self, ty: &Type) -> Result<u64, Ending> {
        let is_plain = match ty {
            Type::Vector { count, .. } if !count.is_power_of_two() => false,
            Type::Array { element, .. } | Type::Vector { element, .. } => {
                self.size(element).is_ok()
            }
            Type::Int(bits) => matches!(bits, 8 | 16 | 32 | 64 | 128),
            Type::Float(kind) => kind.bits().is_power_of_two(),
            other => *other == Type::Pointer,
        };
        self.layout
            .size(ty)
            .filter(|_| is_plain)
            .ok_or(Ending::Unread)
    }

    fn alignment(&self, member: &Constant) -> Result<u64, Ending> {
        match member {
            Constant::Number { bits, .. } => Ok(u64::from(bits / 8)),
            Constant::Text(_) => Ok(1),
            Constant::Address(..) => Ok(self.image.pointer_bytes()),
            Constant::Zero(ty) | Constant::Undefined(ty) | Constant::Unread(ty)
                if !matches!(ty, Type::Array { .. }) =>
            {
                self.size(ty)
            }
            _ => Err(Ending::Unread),
        }
    }
}

/// Of a run of zeros, so many bytes are looked at.
const PROBED: u64 = 4096;
