//! An address as MIR names it, and as a field of the object with its relocation gives it.

use super::encoder::{AddressField, Holding, Link, Links, Mode, is_like};
use crate::mir::Operand;
use crate::objects::{Image, Place, Relocation};
use crate::text::unescape;

/// The flags that choose a symbol, each with what they put before its name.
const STUBS: [(&str, &str); 2] = [("dllimport", "__imp_"), ("coffstub", ".refptr.")];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    Block(u32),
    Global(Box<str>),
    External(Box<str>),
    Pool(u32),
    Table(u32),
    /// An `mcsymbol`, a `blockaddress` or a label of a template.
    Label(Box<str>),
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub referent: Referent,
    pub offset: i64,
    /// As in [`Link::flags`].
    pub flags: Box<str>,
    pub stub: &'static str,
    /// The label that it counts from, in place of that of its [`Mode::From`].
    pub base: Option<Box<str>>,
}

impl Reference {
    pub fn to(referent: Referent) -> Self {
        Self {
            referent,
            offset: 0,
            flags: "-".into(),
            stub: "",
            base: None,
        }
    }

    pub(super) fn of(operand: &Operand) -> Option<Self> {
        let text = match operand {
            &Operand::Block(number) => return Some(Self::to(Referent::Block(number))),
            Operand::Symbol(symbol) => &symbol.text,
            Operand::Other(text) => text,
            _ => return None,
        };
        let flagged = text
            .strip_prefix("target-flags(")
            .and_then(|it| it.split_once(") "));
        let (flags, text) = flagged.unwrap_or(("", text));
        let sum = [(" + ", 1), (" - ", -1)]
            .into_iter()
            .find_map(|(sign, factor)| {
                let (start, amount) = text.rsplit_once(sign)?;
                Some((start, amount.parse::<i64>().ok()?.wrapping_mul(factor)))
            });
        let (name, offset) = sum.unwrap_or((text, 0));
        let number = |prefix| name.strip_prefix(prefix)?.split('.').next()?.parse().ok();
        let referent = match operand.as_symbol() {
            Some(symbol) if symbol.external => Referent::External(symbol.name.clone()),
            Some(symbol) => Referent::Global(symbol.name.clone()),
            None if name.starts_with("blockaddress(") => Referent::Label(name.into()),
            None => (number("%bb.").map(Referent::Block))
                .or(number("%const.").map(Referent::Pool))
                .or(number("%jump-table.").map(Referent::Table))
                .or_else(|| Some(Referent::Label(label_name(name)?)))?,
        };
        let words = flags
            .split(", ")
            .map(|it| it.split_once('-').map_or(it, |it| it.1));
        let stub = STUBS
            .iter()
            .find(|stub| words.clone().any(|it| it == stub.0));
        let kept = words.filter(|&it| it != "relax" && stub.is_none_or(|stub| stub.0 != it));
        let flags = Vec::from_iter(kept).join(",");
        Some(Self {
            referent,
            offset,
            flags: if flags.is_empty() { "-" } else { &flags }.into(),
            stub: stub.map_or("", |it| it.1),
            base: None,
        })
    }
}

/// What stands in `<mcsymbol NAME>`.
pub fn label_name(text: &str) -> Option<Box<str>> {
    let name = text.strip_prefix("<mcsymbol ")?.strip_suffix('>')?;
    Some(unescape(name.trim_matches('"')).into())
}

/// What the object says of an address.
#[derive(Clone, Copy)]
pub enum Resolved {
    Whole(u64, Mode),
    /// See [`Holding::Most`].
    Most(u64),
    Rest(i64),
    /// A number without a relocation.
    Literal(i64),
    /// The field has a relocation of this type, or none, which is not what the flags ask for.
    Unfit(&'static str),
}

impl Links {
    pub(super) fn has(&self, list: &str, relocation: &Relocation) -> bool {
        let name = self
            .prefixes
            .split(' ')
            .find_map(|it| relocation.type_name.strip_prefix(it));
        let is_number = |it: &str| {
            it.strip_prefix('#')
                .is_some_and(|it| it.parse().ok() == relocation.number())
        };
        list.split(' ').any(|it| Some(it) == name || is_number(it))
    }

    pub(super) fn is_marker(&self, relocation: &Relocation) -> bool {
        self.has(self.markers, relocation)
    }

    /// For a field of the instruction or the word at `address`. With it comes its relocation.
    pub(super) fn reach<'i>(
        &self,
        flags: &str,
        slot: &AddressField,
        address: u64,
        image: &'i Image,
    ) -> (Resolved, Option<&'i Relocation>) {
        let place = address + slot.offset;
        let mut here = image.relocations(place..place + 1).map(|it| it.1);
        let relocation = here.find(|it| !self.is_marker(it));
        let fits = |row: &&Link| {
            is_like(row.flags, flags)
                && is_like(row.roles, slot.role)
                && relocation.map_or(is_like(row.relocations, "-"), |it| {
                    self.has(row.relocations, it)
                })
        };
        let mode = self.rows.iter().find(fits).map(|row| row.mode);
        let Some(relocation) = relocation else {
            let reach = match (slot.content, mode) {
                (Holding::Distance(bytes), Some(mode)) => {
                    Resolved::Whole(address.wrapping_add_signed(bytes), mode)
                }
                (Holding::Most(bytes), Some(_)) => {
                    Resolved::Most(address.wrapping_add_signed(bytes))
                }
                (Holding::Rest(bytes), Some(_)) => Resolved::Rest(bytes),
                (Holding::Addend(value), Some(Mode::InSection(name, offset))) => {
                    let section = image.object.sections.iter().position(|it| it.name == name);
                    let start =
                        section.map_or(0, |section| image.address(Place { section, offset }));
                    Resolved::Whole(start.wrapping_add_signed(value), Mode::Indirect)
                }
                (Holding::Addend(value), _) => Resolved::Literal(value),
                _ => Resolved::Unfit("no relocation"),
            };
            return (reach, None);
        };
        let target = image.target(relocation);
        let reached = match slot.content {
            Holding::Distance(bytes) | Holding::Most(bytes) => {
                target.wrapping_add_signed(bytes).wrapping_sub(slot.offset)
            }
            Holding::Addend(value) | Holding::Rest(value) => target.wrapping_add_signed(value),
        };
        // These lead to the global offset table, whichever symbol they name.
        let is_to_table = is_like(
            "*_GOTPC *_GOTPC32 *_GOTPC64 *_GOTPCDBL",
            relocation.type_name,
        );
        let reach = match mode {
            _ if is_to_table && relocation.name.as_deref() != Some("_GLOBAL_OFFSET_TABLE_") => {
                Resolved::Unfit(relocation.type_name)
            }
            Some(mode @ Mode::From(_)) => Resolved::Whole(reached.wrapping_sub(place), mode),
            Some(mode) => Resolved::Whole(reached, mode),
            None if relocation.type_name.is_empty() => {
                Resolved::Unfit("a relocation of an unknown type")
            }
            None => Resolved::Unfit(relocation.type_name),
        };
        (reach, Some(relocation))
    }
}
