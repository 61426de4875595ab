//! Notes what the relocations of an instruction lead to, and doubts those that a linker would read otherwise than MIR means.

use std::ops::Range;

use super::encoder::{Fetched, Mode, is_like};
use super::pairing::{Pairing, Sighting};
use super::reference::{Referent, Resolved};
use super::template::{Shape, Want};
use super::{Flaw, Reader};
use crate::mir::Instr;

impl<'p> Reader<'p> {
    pub(super) fn note_addresses(
        &self,
        item: usize,
        shape: &'p Shape,
        at: &Fetched,
        pairing: &mut Pairing<'p>,
    ) {
        let (links, address, mut used) = (self.encoder.links(), at.address, 0);
        pairing
            .labels
            .extend(shape.label.as_deref().map(|name| (item, name, address)));
        let mut doubt = |text: &str| pairing.flaws.push((item, Flaw::Doubt(text.to_owned())));
        for (place, (want, operand)) in shape.operands.iter().enumerate() {
            let flags = match want {
                Want::Address(reference) => &reference.flags,
                Want::Captured(_) => "-",
                _ => continue,
            };
            let (reach, relocation) =
                links.reach(flags, &self.encoder.field(at, place), address, self.image);
            used += usize::from(relocation.is_some());
            if relocation.is_some_and(|it| it.overwrites) && at.imm(place) != 0 {
                doubt("has a number in a field that the linker overwrites");
            }
            match (want, reach) {
                (Want::Address(reference), _) => {
                    let is_bound = matches!(reach, Resolved::Whole(_, Mode::Plain))
                        && relocation.is_none_or(|it| it.name.is_none());
                    if is_bound
                        && matches!(&reference.referent, Referent::Global(name) if self.symbols.is_replaceable(name))
                    {
                        doubt("is bound in the object to a definition that the linker may replace");
                    }
                    pairing.sightings.push(Sighting {
                        item,
                        address,
                        operand: *operand,
                        reference,
                        reach,
                    });
                }
                (Want::Captured(name), Resolved::Whole(target, _)) => {
                    pairing.labels.push((item, name, target))
                }
                _ => doubt("has an address that cannot be read"),
            }
        }
        let all = self.image.relocations(address..at.end());
        if let Some((_, extra)) = all.filter(|it| !links.is_marker(it.1)).nth(used) {
            doubt(&format!(
                "has a relocation {} that MIR does not ask for",
                extra.type_name
            ));
        }
    }

    /// The linker rewrites a thread-local access piece by piece, so each piece needs its mark, and nothing else may have one.
    pub(super) fn hold_marks(&self, instr: &Instr, span: &Range<u64>) -> Result<(), Flaw> {
        let Some((opcodes, marks)) = self.encoder.thread_marks() else {
            return Ok(());
        };
        let is_marked =
            (self.image.relocations(span.clone())).any(|it| self.encoder.links().has(marks, it.1));
        let text = match (
            is_like(opcodes, self.context.machine.opcode(instr)),
            is_marked,
        ) {
            (true, false) => "lacks the relocation that marks it as a thread-local access",
            (false, true) => "has a relocation that marks it as a thread-local access",
            _ => return Ok(()),
        };
        Err(Flaw::Doubt(text.to_owned()))
    }
}
