//! Looks up each instruction of a function in the object's tables, and finds what is wrong with the entries themselves.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::judge::{Findings, Rows};
use crate::mir::Instr;
use crate::objects::Format;
use crate::target::ObjectFormat;
use crate::verify::calls::Caller;
use crate::verify::emitted::Whereabouts;
use crate::verify::fault::Rule;
use crate::verify::unwind::{
    Entry, Handler, Index, Listed, Listing, Order, Refusal, Row, Table, Unwinder,
};

/// What the object has for one function.
#[derive(Default)]
pub struct Shipped<'s> {
    pub tables: Vec<Rows>,
    /// For each call, once for each table through which an exception can pass.
    pub passages: Vec<Passage<'s>>,
    pub findings: Findings,
}

/// A call, as an unwinder comes upon it.
pub struct Passage<'s> {
    pub site: usize,
    /// The address that it looks up.
    pub address: u64,
    pub listing: &'s Listing,
    pub listed: &'s Listed,
    pub handler: Option<Handler>,
}

struct Lookup<'l, 'a> {
    caller: &'l Caller<'l, 'a>,
    unwinder: Unwinder<'l>,
    whereabouts: &'l Whereabouts,
    /// Those with bytes, each with its site and whether it is a call that an unwinder may pass.
    instrs: Vec<(usize, &'a Instr, bool)>,
}

impl<'s> Shipped<'s> {
    pub fn new(caller: &Caller, index: &'s Index, whereabouts: &Whereabouts) -> Self {
        let machine = caller.machine();
        let all = caller.function.instrs().enumerate();
        let with_bytes = all.filter(|(site, _)| !whereabouts.instrs[*site].is_empty());
        let lookup = Lookup {
            caller,
            unwinder: Unwinder {
                image: index.image,
                machine,
                vector_bytes: machine.abi.vector_bytes(&caller.signature()),
                signs_by_default: caller.ir.attributes.has("ptrauth-returns"),
            },
            whereabouts,
            instrs: with_bytes
                .map(|(site, it)| (site, it, caller.is_unwound_at(it)))
                .collect(),
        };
        let mut shipped = Self::default();
        for listing in &index.listings {
            lookup.add(listing, &mut shipped);
        }
        if caller.has_table_for_exceptions() {
            lookup.require_entries(&mut shipped);
        }
        shipped
    }
}

impl Lookup<'_, '_> {
    fn add<'s>(&self, listing: &'s Listing, shipped: &mut Shipped<'s>) {
        let (caller, unwinder, format) = (self.caller, &self.unwinder, listing.format);
        let mut entries = BTreeMap::<u64, Result<Entry, Refusal>>::new();
        let mut rows = vec![None; self.whereabouts.instrs.len()];
        let mut uncovered = None;
        for &(site, instr, is_call) in &self.instrs {
            let bytes = self.whereabouts.instrs[site].clone();
            let address = match is_call {
                true => listing
                    .reader
                    .address_of_call(bytes.clone(), unwinder.image),
                false => bytes.start,
            };
            let own = listing.at(bytes.start).map(|it| it.address);
            let covers = |it: &&Listed| {
                let is_last = || unwinder.image.code(it.range.end).is_empty();
                Some(it.address) == own && (bytes.end <= it.range.end || is_last())
            };
            let Some(listed) = listing.at(address).filter(covers) else {
                uncovered.get_or_insert((instr, is_call && own.is_some()));
                continue;
            };
            let read = || match listed.flaw {
                Some(flaw) => Err(Refusal::malformed(flaw)),
                None => listing.reader.read(listed.address, unwinder),
            };
            let subject = |text: &str| format!("the entry of {} {text}", format.name());
            match &*entries.entry(listed.address).or_insert_with(read) {
                Ok(entry) => {
                    rows[site] = entry.row(address - listed.range.start).cloned();
                    if is_call && rows[site].is_some() && format != Format::DebugFrame {
                        shipped.passages.push(Passage {
                            site,
                            address,
                            listing,
                            listed,
                            handler: entry.handler,
                        });
                    }
                }
                Err(Refusal::Malformed(text)) => {
                    shipped
                        .findings
                        .add(caller, instr, (Rule::TableEntry, "malformed"), || {
                            subject(text)
                        })
                }
                Err(Refusal::Unfollowed(text)) => {
                    shipped
                        .findings
                        .obstacle
                        .get_or_insert_with(|| subject(text));
                }
            }
        }
        // llc gives a function either no entry, or entries for all its code.
        if let Some((instr, has_start)) = uncovered.filter(|it| it.1 || !entries.is_empty()) {
            let part = if has_start {
                "return address"
            } else {
                "instruction"
            };
            let text = || {
                format!(
                    "the function's entry of {} does not cover the {part}",
                    format.name()
                )
            };
            shipped
                .findings
                .add(caller, instr, (Rule::TableEntry, "range"), text);
        }
        if rows.iter().any(Option::is_some) {
            let stated = match format {
                Format::Pdata => Table::of_codes(caller.function, listing.reader, unwinder),
                _ => Table::new(caller.function, Order::Layout, unwinder.machine).ok(),
            };
            shipped.tables.push(Rows {
                format: Some(format),
                has_one_row: listing.reader.has_one_row(),
                rows,
                stated,
            });
        }
    }

    /// An exception has to be able to pass each call.
    fn require_entries(&self, shipped: &mut Shipped) {
        if !shipped.findings.is_empty() {
            return;
        }
        let machine = self.unwinder.machine;
        let tables = shipped.tables.iter();
        let for_exceptions =
            Vec::from_iter(tables.filter(|it| it.format != Some(Format::DebugFrame)));
        // The unwinders of Windows and Darwin take code without an entry for a leaf that has no frame.
        let has_default = machine.target.triple.object_format() != ObjectFormat::Elf;
        let mut needy = self.instrs.iter().filter(|it| it.2 || !has_default);
        let is_bare = |site: usize| for_exceptions.iter().all(|it| it.rows[site].is_none());
        if let Some(&(_, instr, _)) = needy.find(|it| is_bare(it.0)) {
            let text = || "no table has an entry that lets an unwinder pass".to_owned();
            shipped
                .findings
                .add(self.caller, instr, (Rule::TableEntry, "missing"), text);
        } else if for_exceptions.is_empty() {
            shipped.tables.push(Rows {
                format: None,
                has_one_row: false,
                rows: vec![Some(Rc::new(Row::initial(machine))); self.whereabouts.instrs.len()],
                stated: None,
            });
        }
    }
}
