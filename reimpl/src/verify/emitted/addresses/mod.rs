//! Holds each address in a function's bytes against what MIR names there, once every item has its place.

mod contents;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::encoder::Mode;
use super::items::Portion;
use super::pairing::{Cursor, Pairing, Sighting};
use super::reference::{Reference, Referent, Resolved, label_name};
use super::{Flaw, Reader};
use crate::mir::Operand;

/// The sections whose entries only point to a symbol.
const POINTER_SECTIONS: [&str; 2] = [".toc", ".got2"];

pub struct Ledger<'l, 'p> {
    reader: &'l Reader<'p>,
    pairing: &'l Pairing<'p>,
    /// By number, the item of each block's head.
    heads: FxHashMap<u32, usize>,
    labels: FxHashMap<Box<str>, u64>,
    /// Where the function has found what has no symbol.
    found: FxHashMap<Referent, u64>,
    /// Whether it reaches each of these through a pointer.
    indirect: FxHashMap<(Referent, i64), bool>,
}

impl<'p> Reader<'p> {
    pub(super) fn settle(&self, pairing: &Pairing<'p>) -> Vec<(usize, Flaw)> {
        let (mut ledger, mut flaws) = (Ledger::new(self, pairing), Vec::new());
        // A part of an address can only be held against the whole.
        let is_partial = |it: &&Sighting| matches!(it.reach, Resolved::Whole(_, Mode::WithinPage));
        let (partial, whole): (Vec<_>, Vec<_>) = pairing.sightings.iter().partition(is_partial);
        for sighting in whole.into_iter().chain(partial) {
            flaws.extend(ledger.hold(sighting).err().map(|it| (sighting.item, it)));
        }
        for (index, (item, span)) in self.items.iter().zip(&pairing.spans).enumerate() {
            let outcome = match &item.portion {
                &Portion::Data {
                    entry: Some(entry), ..
                } => ledger.hold_pool_entry(entry, span.start),
                Portion::Data { .. }
                    if item
                        .source
                        .is_some_and(|it| self.context.machine.is_call(it.0))
                        && !self.follows_barrier(index) =>
                {
                    Err(Flaw::Doubt(
                        "is no instruction in the object, and no jump comes before it".to_owned(),
                    ))
                }
                Portion::Data { label, .. } => {
                    let table = label
                        .strip_prefix("%jump-table.")
                        .and_then(|it| it.parse().ok());
                    table.map_or(Ok(()), |id| ledger.hold_table(id, span.start))
                }
                Portion::Code(_, Some(executed)) => {
                    let address = ledger.label(index, ".out").unwrap_or(0);
                    let end = self.spell(
                        index,
                        executed,
                        Cursor { address, state: 0 },
                        &mut Pairing::default(),
                    );
                    end.map(drop).ok_or_else(|| {
                        Flaw::Doubt("executes another instruction than MIR names".to_owned())
                    })
                }
                Portion::Code(..) => match item.source {
                    Some((instr, _)) => self.hold_marks(instr, span),
                    None => self.hold_local_entry(span),
                },
                _ => Ok(()),
            };
            let is_intact = || pairing.flaws.iter().all(|it| it.0 != index);
            flaws.extend(
                outcome
                    .and_then(|()| self.hold_expansion(index, span))
                    .err()
                    .filter(|_| is_intact())
                    .map(|it| (index, it)),
            );
        }
        flaws
    }

    /// Calls from the same module skip the preamble, by as many bytes as the symbol says.
    fn hold_local_entry(&self, preamble: &Range<u64>) -> Result<(), Flaw> {
        let function = self
            .image
            .function_at(self.start)
            .filter(|it| self.image.extent(it).start == self.start);
        let length = preamble.end - self.start;
        match function
            .into_iter()
            .flat_map(|it| it.other_flags())
            .map(|it| self.encoder.local_entry(it))
            .find(|&it| it != length)
        {
            Some(entry) => Err(misses(format!(
                "has its local entry at byte {entry}, but its code starts at byte {length}"
            ))),
            None => Ok(()),
        }
    }

    /// The addresses at which a block can be entered. There are several where it starts with padding.
    pub(super) fn entrances(&self, head: usize, pairing: &Pairing) -> Range<u64> {
        let has_bytes = |&it: &usize| {
            !matches!(self.items[it].portion, Portion::Head { address: None })
                && !pairing.spans[it].is_empty()
        };
        let is_between_foreign = self.is_foreign(self.items[..head].iter().rev())
            && self.is_foreign(self.items[head..].iter());
        let from = pairing.spans[head].start;
        let next = (head + 1..self.items.len())
            .take_while(|&it| !matches!(self.items[it].portion, Portion::Head { address: Some(_) }))
            .find(has_bytes);
        let to = next
            .map(|it| &pairing.spans[it])
            .map(|it| if is_between_foreign { it.end } else { it.start });
        // Where the next item has no known start, the padding is still ahead.
        let is_ahead = next.is_none_or(|it| {
            !matches!(
                self.items[it].portion,
                Portion::Code(..) | Portion::Data { .. }
            )
        });
        let mut end = Cursor {
            address: to.unwrap_or(from),
            state: 0,
        };
        while is_ahead && self.skip_padding(&mut end, to.is_none()).is_some() {}
        from..end.address + 1
    }

    pub(super) fn enters(&self, head: usize, address: u64, pairing: &Pairing) -> bool {
        let entrances = self.entrances(head, pairing);
        let mut cursor = Cursor { address, state: 0 };
        while cursor.address + 1 < entrances.end && self.skip_padding(&mut cursor, false).is_some()
        {
        }
        let is_foreign = || self.is_foreign(self.items[head..].iter());
        entrances.contains(&address) && (cursor.address + 1 >= entrances.end || is_foreign())
    }
}

impl<'l, 'p> Ledger<'l, 'p> {
    fn new(reader: &'l Reader<'p>, pairing: &'l Pairing<'p>) -> Self {
        let function = reader.context.function;
        let shared = pairing
            .labels
            .iter()
            .map(|&(item, name, address)| (scoped(item, name), address));
        let (mut labels, mut heads) = (FxHashMap::from_iter(shared), FxHashMap::default());
        labels.extend(pairing.spans.first().map(|it| ("entry".into(), it.start)));
        for (index, (item, span)) in reader.items.iter().zip(&pairing.spans).enumerate() {
            match &item.portion {
                Portion::Head { .. } => _ = heads.insert(function.blocks[item.block].number, index),
                Portion::Data { label, .. } => _ = labels.insert(label.as_str().into(), span.start),
                _ => {}
            }
            for (keyword, address) in [
                ("pre-instr-symbol", span.start),
                ("post-instr-symbol", span.end),
            ] {
                let name = item
                    .source
                    .and_then(|it| label_name(it.0.annotation(keyword)?));
                // LLVM's name for the place that position-independent code counts from.
                labels.extend(
                    name.as_ref()
                        .filter(|it| it.ends_with("$pb"))
                        .map(|_| ("pic".into(), address)),
                );
                labels.extend(name.map(|name| (name, address)));
            }
        }
        Self {
            reader,
            pairing,
            heads,
            labels,
            found: FxHashMap::default(),
            indirect: FxHashMap::default(),
        }
    }

    fn label(&self, item: usize, name: &str) -> Option<u64> {
        match name {
            ".end" => Some(self.pairing.spans.get(item)?.end),
            _ => self.labels.get(&scoped(item, name)).copied(),
        }
    }

    fn is_block_at(&self, number: u32, address: u64) -> bool {
        self.heads
            .get(&number)
            .is_some_and(|&head| self.reader.enters(head, address, self.pairing))
    }

    fn hold(&mut self, sighting: &Sighting) -> Result<(), Flaw> {
        let (image, reference) = (self.reader.image, sighting.reference);
        let doubt = |text: &str| Flaw::Doubt(text.to_owned());
        let (address, mode) = match sighting.reach {
            Resolved::Unfit(kind) => {
                return Err(Flaw::Doubt(format!(
                    "has {kind} in the object, which does not fit its operand"
                )));
            }
            // The assembler gives some labels a number for a value.
            Resolved::Literal(_) if matches!(&reference.referent, Referent::Label(name) if name.contains('$')) =>
            {
                return Ok(());
            }
            Resolved::Literal(distance) if reference.base.is_some() => {
                return self.hold(&Sighting {
                    reach: Resolved::Whole(distance as u64, Mode::From("")),
                    ..sighting.clone()
                });
            }
            Resolved::Literal(value) => {
                return Err(self.with_operand(sighting, Operand::imm(value)));
            }
            Resolved::Most(_) => {
                let completes = |it: &Sighting| {
                    matches!(it.reach, Resolved::Rest(_))
                        && self.is_at(it.item, it.reference, sighting.address) == Some(true)
                };
                let is_completed = self.pairing.sightings.iter().any(completes);
                return is_completed
                    .then_some(())
                    .ok_or_else(|| doubt("has no relocation in the object"));
            }
            Resolved::Rest(bytes) => {
                let mut all = self.pairing.sightings.iter();
                let is_named =
                    |it: &&Sighting| self.is_at(sighting.item, reference, it.address) == Some(true);
                return match all.find(is_named) {
                    Some(
                        upper @ &Sighting {
                            reach: Resolved::Most(most),
                            ..
                        },
                    ) => self.hold(&Sighting {
                        reach: Resolved::Whole(most.wrapping_add_signed(bytes), Mode::Plain),
                        ..upper.clone()
                    }),
                    _ => Err(doubt("has no relocation in the object")),
                };
            }
            Resolved::Whole(distance, Mode::From(label)) => {
                let base = self
                    .label(sighting.item, reference.base.as_deref().unwrap_or(label))
                    .ok_or_else(|| doubt("counts from a label that is not known"))?;
                (distance.wrapping_add(base), Mode::Plain)
            }
            Resolved::Whole(address, mode @ (Mode::Indirect | Mode::PerhapsIndirect)) => {
                let section = image
                    .place(address)
                    .map(|it| &*image.object.sections[it.section].name);
                let pointee = section
                    .filter(|it| POINTER_SECTIONS.contains(it))
                    .and_then(|_| image.pointee(address));
                let key = (reference.referent.clone(), reference.offset);
                let is_usual =
                    *self.indirect.entry(key).or_insert(pointee.is_some()) == pointee.is_some();
                if !is_usual || mode == Mode::Indirect && pointee.is_none() {
                    return Err(doubt(
                        "confuses a symbol with a pointer to it in the object",
                    ));
                }
                (pointee.unwrap_or(address), mode)
            }
            Resolved::Whole(address, mode) => (address, mode),
        };
        let start = address.wrapping_sub(reference.offset as u64);
        let is_right = match mode {
            Mode::WithinPage => self.is_in_page(reference, start),
            _ => self.is_at(sighting.item, reference, start),
        };
        match is_right {
            Some(true) => Ok(()),
            None if mode != Mode::WithinPage && self.is_unnamed(&reference.referent) => {
                self.hold_contents(sighting, start)
            }
            // Another part of the same address has led to the right place. What is at this one shows the fault.
            Some(false) if matches!(reference.referent, Referent::Pool(_) | Referent::Table(_)) => {
                self.hold_contents(sighting, start)
                    .and_then(|()| Err(self.astray(sighting, address)))
            }
            _ => Err(self.astray(sighting, address)),
        }
    }

    /// `None` for what has no symbol and has not been found yet.
    fn is_at(&self, item: usize, reference: &Reference, address: u64) -> Option<bool> {
        if let Some(number) = self.block_of(&reference.referent) {
            return Some(self.is_block_at(number, address));
        }
        let label = match &reference.referent {
            Referent::Label(name) => self.label(item, name),
            Referent::Table(id) => self
                .label(item, &format!("%jump-table.{id}"))
                .or(self.label(item, &format!("branches-{id}"))),
            Referent::Pool(id) => self.label(item, &format!("%const.{id}")),
            _ => None,
        };
        let known = label.or_else(|| self.found.get(&reference.referent).copied());
        match (known, &reference.referent) {
            (Some(known), _) => Some(known == address),
            (_, Referent::Global(name)) if self.reader.symbols.is_unnamed(name) => None,
            (_, referent) => self
                .reader
                .symbols
                .is_named_at(referent, reference.stub, |it| it == address),
        }
    }

    fn is_in_page(&self, reference: &Reference, address: u64) -> Option<bool> {
        let agrees = |it: u64| (it ^ address).is_multiple_of(4096);
        if let Some(number) = self.block_of(&reference.referent) {
            return Some(
                self.reader
                    .entrances(*self.heads.get(&number)?, self.pairing)
                    .any(agrees),
            );
        }
        // Another symbol may have the same low bits, but lies far away.
        let is_near = |it: u64| agrees(it) && it.abs_diff(address) < 1 << 32;
        let found = self.found.get(&reference.referent).map(|&it| is_near(it));
        found.or_else(|| {
            self.reader
                .symbols
                .is_named_at(&reference.referent, reference.stub, is_near)
        })
    }

    /// A `blockaddress` may name a block of this function too.
    fn block_of(&self, referent: &Referent) -> Option<u32> {
        let (function, label) = match referent {
            &Referent::Block(number) => return Some(number),
            Referent::Label(label) => (self.reader.context.function, label),
            _ => return None,
        };
        let (owner, name) = label
            .strip_prefix("blockaddress(@")?
            .strip_suffix(')')?
            .rsplit_once(", ")?;
        let mut blocks = function
            .blocks
            .iter()
            .filter(|_| owner.trim_matches('"') == function.name);
        Some(
            blocks
                .find(|it| it.attribute("ir-block-address-taken") == Some(name))?
                .number,
        )
    }

    fn is_unnamed(&self, referent: &Referent) -> bool {
        match referent {
            Referent::Global(name) => self.reader.symbols.is_unnamed(name),
            Referent::External(name) => name.starts_with(".L"),
            _ => true,
        }
    }

    fn place_name(&self, address: u64) -> String {
        let mut numbers = self
            .reader
            .context
            .function
            .blocks
            .iter()
            .map(|it| it.number);
        let (symbol, offset) = self.reader.image.describe(address);
        match numbers.find(|&it| self.is_block_at(it, address)) {
            Some(number) => format!("bb.{number}"),
            None if symbol.is_empty() => "a place outside its section".to_owned(),
            None if offset == 0 => symbol.to_owned(),
            None => format!("{symbol}{offset:+}"),
        }
    }

    fn astray(&self, sighting: &Sighting, address: u64) -> Flaw {
        let (machine, source) = (
            self.reader.context.machine,
            self.reader.items[sighting.item].source,
        );
        let desc = source.map(|it| machine.tables.desc(it.0.opcode));
        let jumps = desc.is_some_and(|it| (it.is_branch() || it.is_call()) && !it.may_load());
        if jumps
            || sighting.reference.flags.starts_with("call")
            || matches!(sighting.reference.referent, Referent::Block(_))
        {
            return misses(format!("is encoded to go to {}", self.place_name(address)));
        }
        if sighting.reference.flags.contains("tagged") {
            return Flaw::Doubt("has an address with a tag, which is not followed".to_owned());
        }
        let written = source
            .zip(sighting.operand)
            .map(|(it, place)| &it.0.operands[usize::from(place)]);
        let text = written.map_or("", |it| match it {
            Operand::Symbol(symbol) => &symbol.text,
            Operand::Other(text) => text,
            _ => "",
        });
        let flags = text
            .split_inclusive(") ")
            .next()
            .filter(|it| it.starts_with("target-flags("));
        let (symbol, offset) = self.reader.image.describe(address);
        let sign = if offset < 0 { '-' } else { '+' };
        let text = format!(
            "{}&{symbol:?} {sign} {}",
            flags.unwrap_or_default(),
            offset.unsigned_abs()
        );
        self.with_operand(sighting, Operand::Other(text.into()))
    }

    fn with_operand(&self, sighting: &Sighting, operand: Operand) -> Flaw {
        let Some(((original, _), place)) = self.reader.items[sighting.item]
            .source
            .zip(sighting.operand)
        else {
            return Flaw::Doubt(
                "has an address in the object that MIR does not ask for".to_owned(),
            );
        };
        let mut revised = original.clone();
        revised.operands[usize::from(place)] = operand;
        Flaw::Change(vec![revised])
    }
}

fn scoped(item: usize, label: &str) -> Box<str> {
    match label.starts_with('.') && !label.starts_with(".L") {
        true => format!("{item}{label}").into(),
        false => label.into(),
    }
}

fn misses(text: String) -> Flaw {
    Flaw::Fault {
        rule: "branch-target",
        register: None,
        text,
    }
}
