//! Compares two operations, which are equal if they are of one kind and their inputs are equal.

use smallvec::SmallVec;

use super::{Reasoner, Way};
use crate::verify::equivalence::demands::{Demand, Link, Site};
use crate::verify::equivalence::meaning::AT_LEAST;
use crate::verify::equivalence::memory::Sight;
use crate::verify::equivalence::term::{Access, Kind, List, Node, Term, When};

impl Reasoner<'_> {
    /// Both terms are made in this segment, or are the same everywhere.
    pub(super) fn compare_operations(
        &mut self,
        demand: Demand,
        number: u8,
        way: &mut Way,
    ) -> Option<()> {
        let terms = self.terms;
        let bits = terms.bits(demand.terms[0]);
        let [(before, low), (after, other_low)] = demand.terms.map(|term| terms.unsliced(term));
        let [one, other] = [before, after].map(|term| terms.node(term));
        let site = demand.site;
        let is_sum = |kind| matches!(kind, Kind::Add | Kind::Offset(_));
        let is_arithmetic =
            |kind| is_sum(kind) || matches!(kind, Kind::Scale(_) | Kind::SignExtend | Kind::Masked);
        // One version may have folded constants that the other brings into the segment.
        let may_fold = |open: &Node, closed: &Node| {
            is_arithmetic(open.kind) && open.is_open && !closed.is_open && open.kind != closed.kind
        };
        if may_fold(&one, &other) || may_fold(&other, &one) {
            return self.carry(demand, way);
        }
        if low != other_low {
            return None;
        }
        // The low bits of a sum depend only on the low bits of its parts.
        if low > 0 && (is_sum(one.kind) || is_sum(other.kind)) {
            let terms = [before, after].map(|term| terms.resize(term, low + bits));
            way.parts.push((Demand { site, terms }, Link::Bits(0)));
            return Some(());
        }
        let mut inputs = [before, after].map(|term| terms.arguments(term));
        let commuting = match (one.kind, other.kind) {
            (Kind::Address(area, at), Kind::Address(other_area, other_at)) => {
                let places = [(area, at), (other_area, other_at)];
                let agrees = self.layout.agrees(&mut self.placement, places, low + bits);
                return agrees.then_some(());
            }
            (Kind::Load(access), Kind::Load(other_access)) => {
                self.compare_loads(site, [access, other_access], inputs[0].first().copied())?;
                0
            }
            (Kind::Add, Kind::Add) => {
                inputs = inputs.map(|inputs| {
                    inputs
                        .iter()
                        .map(|&input| terms.resize(input, bits))
                        .collect()
                });
                0b11
            }
            // Zero is at least as much as a value just if that value is zero.
            (Kind::Apply { name, .. }, Kind::Equal) if name == terms.name(AT_LEAST) => {
                let zero = terms.constant(0, terms.bits(inputs[0][0]));
                inputs[0].push(zero);
                inputs[1].insert(0, zero);
                0
            }
            (kind, other_kind) if kind != other_kind || kind == Kind::Undefined => return None,
            (Kind::Apply { commuting, .. }, _) => commuting,
            (Kind::Equal, _) if terms.bits(inputs[0][0]) == terms.bits(inputs[1][0]) => {
                // Part of a stack address's offset may have moved into the constant.
                if let [Some(one), Some(other)] =
                    [0, 1].map(|side| terms.as_constant(inputs[side][1]))
                    && one != other
                {
                    if let Some(number) = number.checked_sub(1) {
                        return self.compare_inputs(site, inputs, 0b11, number, way);
                    }
                    let moved = terms.offset(inputs[1][0], one.wrapping_sub(other));
                    let terms = [inputs[0][0], moved];
                    way.parts.push((Demand { site, terms }, Link::Input));
                    way.has_more = true;
                    return Some(());
                }
                0b11
            }
            (Kind::Pack, _) if one.bits != other.bits => return None,
            _ if inputs[0]
                .iter()
                .zip(&inputs[1])
                .any(|(&one, &other)| terms.bits(one) != terms.bits(other)) =>
            {
                return None;
            }
            _ => 0,
        };
        self.compare_inputs(site, inputs, commuting, number, way)
    }

    fn compare_loads(
        &self,
        site: Site,
        [before, after]: [Access; 2],
        address: Option<Term>,
    ) -> Option<()> {
        // On a big-endian target, loads of different sizes start with different bits.
        if before.bytes != after.bytes && !self.before.signature.target.triple.is_little_endian() {
            return None;
        }
        let sight = match (site, before.when, after.when) {
            (_, When::Whenever, _) | (Site::Call, When::After(0), When::After(0)) => Sight::Same,
            (Site::Segment(segment), When::After(one), When::After(other)) => {
                let segment = &self.product.segments[segment as usize];
                segment
                    .order
                    .compare(&segment.states, address, before.bytes.into(), [one, other])
            }
            _ => Sight::Differs,
        };
        // What lies past the bytes that the program reads may not be mapped, unless it is the stack.
        let is_on_stack =
            address.is_some_and(|at| matches!(self.terms.kind(at), Kind::Address(..)));
        let sight = match sight {
            Sight::Same if after.bytes > before.bytes && !is_on_stack => Sight::Unclear,
            sight => sight,
        };
        (sight == Sight::Same || sight == Sight::Unclear && self.is_lenient()).then_some(())
    }

    fn compare_inputs(
        &self,
        site: Site,
        [before, after]: [List; 2],
        commuting: u8,
        number: u8,
        way: &mut Way,
    ) -> Option<()> {
        let terms = self.terms;
        let immediate =
            |term: Term| Some(terms.kind(term)).filter(|kind| matches!(kind, Kind::Immediate(_)));
        if before.len() != after.len()
            || before
                .iter()
                .zip(&after)
                .any(|(&one, &other)| immediate(one) != immediate(other))
        {
            return None;
        }
        let mut orders: SmallVec<[(usize, usize); 4]> = [(0, 0)].into_iter().collect();
        let is_free = |index: usize| commuting >> index & 1 == 1;
        let may_swap = |one: usize, other: usize| {
            // An opcode that is not known to commute may still do so.
            let is_suspect = self.is_lenient()
                && immediate(before[one]).is_none()
                && immediate(before[other]).is_none()
                && terms.bits(before[one]) == terms.bits(before[other]);
            is_free(one) && is_free(other) || is_suspect
        };
        for other in 1..before.len().min(5) {
            orders.extend(
                (0..other)
                    .filter(|&one| may_swap(one, other))
                    .map(|one| (one, other)),
            );
        }
        let partner = |(one, other): (usize, usize), index: usize| match index {
            _ if index == one => after[other],
            _ if index == other => after[one],
            _ => after[index],
        };
        if orders.len() > 1 {
            let shape = |term| terms.node(term).shape;
            orders.sort_by_key(|&order| {
                let unlike = (0..before.len())
                    .filter(|&index| shape(before[index]) != shape(partner(order, index)));
                (
                    order != (0, 0) && !(is_free(order.0) && is_free(order.1)),
                    unlike.count(),
                )
            });
        }
        let order = *orders.get(usize::from(number))?;
        way.has_more = usize::from(number) + 1 < orders.len();
        let pairs = before
            .iter()
            .enumerate()
            .map(|(index, &input)| [input, partner(order, index)]);
        way.parts
            .extend(pairs.map(|terms| (Demand { site, terms }, Link::Input)));
        Some(())
    }
}
