//! Carries a demand from the start of a segment to what comes before it.

use super::{LARGEST_CARRIED, Reasoner, Way};
use crate::verify::equivalence::demands::{Demand, Link, Site};
use crate::verify::equivalence::step::Label;
use crate::verify::equivalence::term::{Access, Area, Cell, Kind, Term, When};
use crate::verify::equivalence::version::Framing;

impl Reasoner<'_> {
    /// Puts the demand to whatever comes before the segment.
    pub(super) fn carry(&self, demand: Demand, way: &mut Way) -> Option<()> {
        let terms = self.terms;
        let Site::Segment(segment) = demand.site else {
            return None;
        };
        let [before, after] = demand.terms;
        let node = terms.node(before);
        if node.is_local || node.size > LARGEST_CARRIED {
            return None;
        }
        // What has no meaning there is garbage, which is still good enough for an undefined value.
        let after = match terms.node(after) {
            node if node.size > LARGEST_CARRIED => terms.undefined(node.bits),
            node if !node.is_local => after,
            _ => terms.rewrite(after, &mut |kind, arguments, bits| match kind {
                Kind::Outcome { .. } => Some(terms.undefined(bits)),
                Kind::Load(
                    access @ Access {
                        when: When::After(1..),
                        ..
                    },
                ) => Some(terms.build(
                    Kind::Load(Access {
                        when: When::Later,
                        ..access
                    }),
                    arguments,
                    bits,
                )),
                _ => None,
            }),
        };
        let demand = match self.product.segments[segment as usize].from {
            Some((junction, label)) => {
                let tests_equality = |&index: &usize| {
                    self.product.segments[index]
                        .test
                        .is_some_and(|test| terms.kind(test) == Kind::Equal)
                };
                let held = label == Label::Test(true)
                    && self.product.junctions[junction]
                        .incoming
                        .first()
                        .is_some_and(tests_equality);
                Demand {
                    site: Site::Junction(junction as u32, held),
                    terms: [before, after],
                }
            }
            None => Demand {
                site: Site::Call,
                terms: [self.on_call(before, true), self.on_call(after, false)],
            },
        };
        way.parts.push((demand, Link::Bits(0)));
        Some(())
    }

    fn on_call(&self, term: Term, is_earlier: bool) -> Term {
        let (terms, version) = (self.terms, self.before);
        let (prover, frame) = (version.prover, &version.function.frame);
        // Before there is a frame, these name what the prologue will put there.
        let awaits_frame = |reg| {
            let mut pointers = prover
                .machine
                .frame_pointers
                .iter()
                .map(|&reg| prover.lanes.whole(reg));
            let is_pointer = pointers.any(|pointer| pointer == reg)
                || prover
                    .facts
                    .frame_placeholders()
                    .contains(&prover.machine.tables.reg_name(reg));
            let is_argument = version.function.blocks[0]
                .live_ins
                .iter()
                .any(|live| prover.lanes.whole(live.reg) == reg);
            reg == prover.stack_pointer()
                || is_pointer
                    && !is_argument
                    && (frame.frame_address_taken
                        || frame.has_variable_sized_objects()
                        || frame.return_address_taken
                        || frame.has_opaque_sp_adjustment
                        || frame.has_stack_protector
                            && prover.facts.mixes_canary_with_frame(prover.machine.target))
        };
        terms.rewrite(term, &mut |kind, _, bits| match kind {
            Kind::Entry(Cell::Register(reg))
                if version.framing == Framing::Ahead && is_earlier && awaits_frame(reg) =>
            {
                Some(terms.resize(version.address(Area::Body(reg), 0), bits))
            }
            Kind::Entry(Cell::Register(reg)) => {
                let tables = prover.machine.tables;
                let first_name = prover.facts.name_on_entry(tables.reg_name(reg));
                Some(terms.leaf(Kind::Initial(tables.reg(first_name).unwrap_or(reg)), bits))
            }
            Kind::Entry(_) => Some(terms.undefined(bits)),
            _ => None,
        })
    }

    pub(super) fn at_junction(&self, terms: [Term; 2], junction: usize, held: bool, way: &mut Way) {
        for &index in &self.product.junctions[junction].incoming {
            let segment = &self.product.segments[index];
            // No run takes the leg on which two different constants are equal.
            if held && segment.test.and_then(|test| self.terms.as_truth(test)) == Some(false) {
                continue;
            }
            let [before, mut after] = [0, 1].map(|side| segment.states[side].carry(terms[side]));
            if let Some(known) = segment
                .test
                .filter(|_| held)
                .and_then(|test| self.knowing(test, after))
            {
                after = self
                    .terms
                    .build(Kind::Either, &[after, known], self.terms.bits(after));
            }
            let site = Site::Segment(index as u32);
            way.parts.push((
                Demand {
                    site,
                    terms: [before, after],
                },
                Link::Bits(0),
            ));
        }
    }

    /// `value` as it is known to be where `test` holds, if that compares it with a constant.
    fn knowing(&self, test: Term, value: Term) -> Option<Term> {
        let terms = self.terms;
        let (Kind::Equal, &[one, other]) = (terms.kind(test), &terms.arguments(test)[..]) else {
            return None;
        };
        let [tested, constant] = if terms.as_constant(one).is_some() {
            [other, one]
        } else {
            [one, other]
        };
        terms.as_constant(constant)?;
        if let (whole, low @ 1..) = terms.unsliced(value) {
            return (whole == tested).then(|| terms.slice(constant, low, terms.bits(value)));
        }
        let bits = terms.bits(tested).min(terms.bits(value));
        let [(base, amount), (tested_base, tested_amount)] =
            [value, tested].map(|term| terms.unoffset(terms.resize(term, bits)));
        let known = terms.offset(
            terms.resize(constant, bits),
            amount.wrapping_sub(tested_amount),
        );
        if base == tested_base {
            return Some(terms.insert(value, 0, known));
        }
        let (tested, amount) = terms.unoffset(tested);
        let constant = terms.offset(constant, amount.wrapping_neg());
        let replaced = terms.rewrite(value, &mut |kind, arguments, bits| {
            (terms.build(kind, arguments, bits) == tested).then_some(constant)
        });
        (replaced != value).then_some(replaced)
    }
}
