//! Holds what lies at an address against MIR: the entries of the constant pool, jump tables and private variables.

use super::{Ledger, misses};
use crate::mir::Operand;
use crate::objects::Role;
use crate::text::parse_constant;
use crate::verify::emitted::encoder::{AddressField, Entries, Holding};
use crate::verify::emitted::pairing::Sighting;
use crate::verify::emitted::reference::{Referent, Resolved};
use crate::verify::emitted::symbols::Discrepancy;
use crate::verify::emitted::{Flaw, Reader};

impl Ledger<'_, '_> {
    pub(super) fn hold_contents(&mut self, sighting: &Sighting, address: u64) -> Result<(), Flaw> {
        let referent = &sighting.reference.referent;
        match referent {
            &Referent::Pool(entry) => self.hold_pool_entry(entry, address)?,
            &Referent::Table(id) => self.hold_table(id, address)?,
            Referent::Global(name) => self.reader.symbols.hold(name, address, 0).map_err(
                |discrepancy| match discrepancy {
                    Some(it) => wrong_constant(&format!("@{name}"), &it),
                    None => self.astray(
                        sighting,
                        address.wrapping_add_signed(sighting.reference.offset),
                    ),
                },
            )?,
            _ => {}
        }
        self.found.insert(referent.clone(), address);
        Ok(())
    }

    pub(super) fn hold_pool_entry(&mut self, entry: u32, address: u64) -> Result<(), Flaw> {
        let Reader {
            context,
            symbols,
            encoder,
            image,
            ..
        } = *self.reader;
        let (name, function) = (format!("%const.{entry}"), context.function);
        let value = function
            .constants
            .iter()
            .find(|it| it.0 == entry)
            .map_or("", |it| &it.1);
        if let Some(reference) = encoder.pool_address(value) {
            let stored = image.unlinked_number(address, 4).unwrap_or(0);
            let slot = AddressField {
                role: if reference.base.is_some() {
                    "distance"
                } else {
                    "word"
                },
                offset: 0,
                content: Holding::Addend(stored),
            };
            let reach = match encoder
                .links()
                .reach(&reference.flags, &slot, address, image)
                .0
            {
                // The lowest bit of a function's address selects its instruction set.
                Resolved::Literal(distance) => Resolved::Literal(distance & !1),
                reach => reach,
            };
            let sighting = Sighting {
                item: 0,
                address,
                operand: None,
                reference: &reference,
                reach,
            };
            return self.hold(&sighting).map_err(|flaw| match flaw {
                Flaw::Doubt(_) if matches!(reach, Resolved::Whole(..)) => wrong_constant(
                    &name,
                    &Discrepancy {
                        offset: 0,
                        bytes: None,
                    },
                ),
                flaw => flaw,
            });
        }
        // For an entry that SystemZ makes for itself, MIR has only an address in llc.
        let constant = parse_constant(value)
            .filter(|_| !value.starts_with("0x") && !value.contains("blockaddress("));
        if let Some(constant) = constant {
            if let Some(discrepancy) = symbols.compare(&constant, address, 0) {
                return Err(wrong_constant(&name, &discrepancy));
            }
            if !symbols.reads_all_of(&constant, address) {
                return Err(Flaw::Doubt(format!(
                    "uses {name}, whose value cannot be read"
                )));
            }
        }
        let alignment = function
            .constant_alignments
            .iter()
            .find(|it| it.0 == entry)
            .map_or(1, |it| it.1);
        // Among code, it may be the linker that aligns.
        let (section, alignment) = (
            image
                .place(address)
                .map(|it| &image.object.sections[it.section]),
            alignment.clamp(1, 64),
        );
        match section.is_some_and(|it| {
            it.role == Role::Code || address.is_multiple_of(alignment) && it.alignment >= alignment
        }) {
            true => Ok(()),
            false => Err(Flaw::Doubt(format!(
                "uses {name}, which lacks its alignment in the object"
            ))),
        }
    }

    pub(super) fn hold_table(&self, id: u32, address: u64) -> Result<(), Flaw> {
        let Reader {
            context,
            encoder,
            image,
            ..
        } = *self.reader;
        let (function, name) = (context.function, format!("%jump-table.{id}"));
        let names_table =
            |it: &Operand| matches!(it, Operand::Other(text) if text.ends_with(&name));
        let users = self
            .reader
            .items
            .iter()
            .filter_map(|it| it.source)
            .filter(|it| it.0.operands.iter().any(names_table));
        let mut readings = Vec::from_iter(users.filter_map(|it| encoder.entries(it.0, context)));
        if readings.is_empty() {
            let (bytes, is_relative) = match function.properties.text("jumpTable.kind") {
                Some("label-difference32") => (4, true),
                Some("label-difference64") => (8, true),
                Some("custom32") => (4, false),
                _ => (image.pointer_bytes(), false),
            };
            readings.push(Entries {
                bytes,
                is_signed: true,
                scale: 1,
                base: is_relative.then(|| name.clone()),
                bias: 0,
            });
        }
        readings
            .iter()
            .try_for_each(|entries| self.hold_entries(id, address, entries))
    }

    fn hold_entries(&self, id: u32, address: u64, entries: &Entries) -> Result<(), Flaw> {
        let (image, function, name) = (
            self.reader.image,
            self.reader.context.function,
            format!("%jump-table.{id}"),
        );
        let base = match &entries.base {
            Some(label) if *label == name => address,
            Some(label) => self
                .label(0, label)
                .ok_or_else(|| Flaw::Doubt(format!("uses {name}, whose base is not known")))?,
            None => 0,
        };
        let targets = function
            .jump_tables
            .iter()
            .filter(|it| it.0 == id)
            .flat_map(|it| &it.1);
        for (&block, place) in targets.zip(0..) {
            let (entry, spare) = (
                image.number(address.wrapping_add(place * entries.bytes), entries.bytes),
                64 - 8 * entries.bytes,
            );
            let entry = entry.map(|it| {
                if entries.is_signed {
                    ((it << spare) as i64 >> spare) as u64
                } else {
                    it
                }
            });
            let target = entry.map(|it| {
                base.wrapping_add(it.wrapping_mul(entries.scale))
                    .wrapping_add_signed(entries.bias)
            });
            let is_pointer = entries.base.is_none()
                && entries.bias == 0
                && entries.bytes == image.pointer_bytes();
            if !target.is_some_and(|it| self.is_block_at(block, it)) {
                let found = target.map_or("lies outside its section".to_owned(), |it| {
                    format!("leads to {}", self.place_name(it))
                });
                return Err(misses(format!(
                    "uses {name}, whose entry {place} is for bb.{block}, but in the object {found}"
                )));
            }
            if is_pointer
                && image
                    .whole_pointee(address.wrapping_add(place * entries.bytes))
                    .is_none()
            {
                return Err(misses(format!(
                    "uses {name}, whose entry {place} is no whole address in the object"
                )));
            }
        }
        Ok(())
    }
}

fn wrong_constant(name: &str, &Discrepancy { offset, bytes }: &Discrepancy) -> Flaw {
    let text = match bytes {
        Some([wanted, found]) => format!(
            "uses {name}, whose byte {offset} is {wanted:#04x}, but the object has {found:#04x} there"
        ),
        None => format!("uses {name}, but from its byte {offset} on the object has something else"),
    };
    Flaw::Fault {
        rule: "constant",
        register: None,
        text,
    }
}
