//! Notes what the object has where it does not have an item.

use super::encoder::Fetched;
use super::items::{Item, Portion};
use super::pairing::{CONFIRMATIONS, Cursor, Pairing};
use super::template::Rendering;
use super::{Flaw, Reader, revision};
use crate::mir::Instr;

/// How many items and instructions are passed over in search of a place where the two agree again.
const WIDEST_GAP: usize = 6;

impl<'p> Reader<'p> {
    /// Notes what stands in the place of an item, and of any after it up to where the two agree again.
    pub(super) fn take_another(
        &self,
        index: usize,
        mut cursor: Cursor,
        pairing: &mut Pairing<'p>,
    ) -> Option<Cursor> {
        let (Portion::Code(spellings, _), Some((original, _))) =
            (&self.items[index].portion, self.items[index].source)
        else {
            return None;
        };
        let unpadded = cursor;
        while self.skip_padding(&mut cursor, false).is_some() {}
        let (mut ends, mut fetched) = (vec![cursor], Vec::new());
        while fetched.len() < WIDEST_GAP
            && let Some(at) = self.fetch(&mut cursor)
        {
            ends.push(cursor);
            fetched.push(at);
        }
        let is_code = |it: &&Item| matches!(it.portion, Portion::Code(..)) && it.source.is_some();
        let most = self.items[index..]
            .iter()
            .take(WIDEST_GAP)
            .take_while(is_code)
            .count();
        let usual = spellings.iter().map(|it| (1, it.len()));
        let all = (1..most + ends.len())
            .flat_map(|sum| (1..=sum.min(most)).map(move |items| (items, sum - items)));
        let is_possible = |gap: &(usize, usize)| gap.1 < ends.len();
        let confirmed = (usual.clone().chain(all).filter(is_possible))
            .find(|gap| self.fit(index + gap.0, ends[gap.1], CONFIRMATIONS, pairing));
        let Some((items, instrs)) = confirmed.or_else(|| {
            // Two faults may stand side by side.
            let is_near =
                spellings
                    .first()?
                    .first()
                    .zip(fetched.first())
                    .is_some_and(|(shape, at)| {
                        self.has_opcode(at, shape) || self.fit(index + 1, ends[1], 1, pairing)
                    });
            usual.clone().find(is_possible).filter(|_| is_near)
        }) else {
            return self.take_invalid(index, ends[0], pairing);
        };
        let spelling = spellings.iter().find(|it| items == 1 && it.len() == instrs);
        let flaw = match spelling {
            Some(spelling) => self.difference(index, original, spelling, &fetched, pairing),
            None => self.replacement(original, &fetched[..instrs]),
        };
        pairing.flaws.push((index, flaw));
        let start = if instrs == 0 { unpadded } else { ends[0] };
        pairing.spans.push(start.address..ends[instrs].address);
        for other in index + 1..index + items {
            pairing.flaws.push((other, Flaw::Change(Vec::new())));
            pairing
                .spans
                .push(ends[instrs].address..ends[instrs].address);
        }
        Some(ends[instrs])
    }

    /// For bytes that are no instruction.
    fn take_invalid(
        &self,
        index: usize,
        cursor: Cursor,
        pairing: &mut Pairing<'p>,
    ) -> Option<Cursor> {
        let bytes = self.image.code(cursor.address);
        let bytes = bytes.get(..self.encoder.length(bytes, &self.dictionary.decoder))?;
        let end = Cursor {
            address: cursor.address + bytes.len() as u64,
            ..cursor
        };
        if self.fetch(&mut { cursor }).is_some()
            || !self.fit(index + 1, end, CONFIRMATIONS, pairing)
        {
            return None;
        }
        pairing.flaws.push((
            index,
            Flaw::Doubt(format!(
                "has the bytes {bytes:02x?}, which llvm-mc cannot decode"
            )),
        ));
        pairing.spans.push(cursor.address..end.address);
        Some(end)
    }

    /// For as many instructions as the spelling has.
    fn difference(
        &self,
        index: usize,
        original: &Instr,
        spelling: &'p Rendering,
        fetched: &[Fetched],
        pairing: &mut Pairing<'p>,
    ) -> Flaw {
        let machine = self.context.machine;
        let mut wrong = spelling
            .iter()
            .zip(fetched)
            .filter(|(shape, at)| !self.has_shape(at, shape));
        let (Some((shape, at)), None) = (wrong.next(), wrong.next()) else {
            return self.replacement(original, &fetched[..spelling.len()]);
        };
        let desc = machine.tables.desc(original.opcode);
        let jumps = desc.is_return() || desc.is_call() || desc.is_branch();
        if jumps
            && spelling.len() == 1
            && self.has_opcode(at, shape)
            && shape.operands.len() == at.instr.operands.len()
            && revision::with_operands(original, shape, at, machine).is_none()
            && shape.opcode != original.opcode
        {
            let text = format!(
                "is encoded as {}, which goes elsewhere or links another register",
                self.quoted(&fetched[..spelling.len()])
            );
            return Flaw::Fault {
                rule: "branch-target",
                register: None,
                text,
            };
        }
        let revised = match spelling.len() {
            _ if machine.tables.desc(shape.opcode).is_pseudo()
                || at.instr.other_flags != shape.prefix =>
            {
                None
            }
            1 => self.revised(original, shape, at),
            _ => self
                .has_opcode(at, shape)
                .then(|| revision::with_operands(original, shape, at, machine))
                .flatten(),
        };
        let Some(revised) =
            revised.filter(|it| !revision::may_be_aliases([original, it], self.scope))
        else {
            return self.replacement(original, &fetched[..spelling.len()]);
        };
        for (shape, at) in spelling.iter().zip(fetched) {
            self.note_addresses(index, shape, at, pairing);
        }
        Flaw::Change(vec![revised])
    }

    /// For instructions that have nothing in common with the original.
    fn replacement(&self, original: &Instr, fetched: &[Fetched]) -> Flaw {
        let machine = self.context.machine;
        let is_liftable = |at: &Fetched| {
            let desc = machine.tables.desc(at.instr.opcode);
            !desc.is_branch()
                && revision::is_wellformed(&at.instr, machine)
                && at.instr.other_flags.is_empty()
                && self
                    .image
                    .relocations(at.address..at.end())
                    .all(|it| self.encoder.links().is_marker(it.1))
        };
        let has_form = !matches!(
            self.encoder.form(original, self.context),
            super::Form::Itself
        ) || !machine.tables.desc(original.opcode).is_pseudo();
        let new = Vec::from_iter(
            fetched
                .iter()
                .map(|at| revision::in_place_of(original, &at.instr, machine)),
        );
        match has_form
            && fetched.iter().all(is_liftable)
            && !new
                .iter()
                .any(|it| revision::may_be_aliases([original, it], self.scope))
        {
            true => Flaw::Change(new),
            false => Flaw::Doubt(format!("is encoded as {}", self.quoted(fetched))),
        }
    }
}
