//! The ways in which one demand can hold.

mod carrying;
mod laws;
mod operations;

use rustc_hash::FxHashMap;

use super::demands::{Demand, Link, Site};
use super::doubt::Doubts;
use super::meaning::CHOOSE;
use super::placement::{Layout, Placement};
use super::product::Product;
use super::term::{Cell, Kind, Name, Node, Term, Terms};
use super::version::Version;

/// A larger term is not carried into an earlier segment. No pass moves that much across a branch.
const LARGEST_CARRIED: u16 = 120;

/// One way: it holds if all of its parts do.
#[derive(Default)]
pub struct Way {
    pub parts: Vec<(Demand, Link)>,
    pub fails: bool,
    pub has_more: bool,
    /// No doubt lets its parts pass. It starts as that of the demand, and a law sets it.
    pub is_exact: bool,
}

pub struct Reasoner<'r> {
    product: &'r Product<'r>,
    layout: &'r Layout<'r>,
    before: &'r Version<'r>,
    terms: &'r Terms,
    laws: FxHashMap<Name, laws::Laws>,
    pub placement: Placement,
    /// With these, a demand holds if it fails only for something that may be an unknown rewrite.
    pub doubts: Option<Doubts<'r>>,
}

impl<'r> Reasoner<'r> {
    pub fn new(
        product: &'r Product<'r>,
        layout: &'r Layout<'r>,
        doubts: Option<Doubts<'r>>,
    ) -> Self {
        let before = product.segments[0].states[0].code.version;
        Self {
            product,
            laws: laws::by_name(before),
            layout,
            before,
            terms: before.terms,
            placement: Placement::default(),
            doubts,
        }
    }

    pub fn is_lenient(&self) -> bool {
        self.doubts.is_some()
    }

    pub fn is_trivial(
        &self,
        Demand {
            terms: [before, after],
            ..
        }: Demand,
    ) -> bool {
        let node = self.terms.node(before);
        node.kind == Kind::Undefined || before == after && !node.is_open
    }

    /// A digest of the operations in a demand. `None` if it has none.
    pub fn outline(&self, demand: Demand) -> Option<u32> {
        let [one, other] = demand.terms.map(|term| self.terms.node(term));
        let is_plain = |node: &Node| node.is_pending || !node.is_open;
        let outline = one.shape.rotate_left(1)
            ^ other.shape
            ^ u32::from(one.size)
            ^ u32::from(other.size) << 16;
        let constant = |node: &Node| match node.kind {
            Kind::Constant(value) | Kind::Address(_, value) => Some(value as u32),
            _ => None,
        };
        match constant(&one).or(constant(&other)) {
            Some(value) => Some(outline ^ value.rotate_left(9)),
            None => (!is_plain(&one) || !is_plain(&other)).then_some(outline),
        }
    }

    pub fn way(&mut self, demand: Demand, number: u8, way: &mut Way) {
        way.parts.clear();
        way.has_more = false;
        way.fails = match demand.site {
            Site::Junction(junction, held) => {
                self.at_junction(demand.terms, junction as usize, held, way);
                false
            }
            _ => self.compare(demand, number, way).is_none() && !self.is_excused(demand, way),
        };
    }

    /// The one way that is left when the later term cannot be followed: the earlier one is undefined.
    pub fn as_garbage(&self, mut demand: Demand, way: &mut Way) {
        let garbage = self.terms.undefined(self.terms.bits(demand.terms[1]));
        way.fails = std::mem::replace(&mut demand.terms[1], garbage) == garbage;
        way.has_more = false;
        way.parts.clear();
        way.parts.push((demand, Link::Bits(0)));
    }

    fn is_excused(&mut self, demand: Demand, way: &mut Way) -> bool {
        way.parts.clear();
        (self.doubts.as_mut().filter(|_| !way.is_exact))
            .is_some_and(|doubts| doubts.excuses(demand))
    }

    /// `None` if the terms are of different kinds, and nothing can change that.
    fn compare(&mut self, demand: Demand, number: u8, way: &mut Way) -> Option<()> {
        let terms = self.terms;
        let [before, after] = demand.terms;
        let [one, other] = demand.terms.map(|term| terms.node(term));
        let site = demand.site;
        let mut need = |before, after, link| {
            way.parts.push((
                Demand {
                    site,
                    terms: [before, after],
                },
                link,
            ))
        };
        if one.bits != other.bits {
            need(before, terms.resize(after, one.bits), Link::Bits(0));
            return (one.bits < other.bits).then_some(());
        }
        for (side, term) in demand.terms.into_iter().enumerate() {
            let (whole, low) = terms.unsliced(term);
            if terms.kind(whole) == Kind::Either {
                let mut pair = demand.terms;
                pair[side] =
                    terms.slice(terms.arguments(whole)[usize::from(number)], low, one.bits);
                need(pair[0], pair[1], Link::Bits(0));
                way.has_more = number == 0;
                return Some(());
            }
        }
        if let Some(&(test, truth)) = self.assumed(demand).get(usize::from(number)) {
            let inputs = terms.arguments(before);
            need(inputs[0], test, Link::Input);
            need(inputs[if truth { 1 } else { 2 }], after, Link::Bits(0));
            way.has_more = true;
            return Some(());
        }
        let number = number - self.assumed(demand).len() as u8;
        let is_split = |kind| kind == Kind::Concat;
        if is_split(one.kind) || is_split(other.kind) && !matches!(one.kind, Kind::Offset(_)) {
            for (low, part) in terms.parts(if is_split(one.kind) { before } else { after }) {
                let [before, after] = demand
                    .terms
                    .map(|term| terms.slice(term, low, terms.bits(part)));
                need(before, after, Link::Bits(low));
            }
            return Some(());
        }
        match (one.kind, other.kind) {
            (Kind::Offset(amount), _) => need(
                terms.argument(before),
                terms.offset(after, amount.wrapping_neg()),
                Link::Input,
            ),
            (Kind::Residue, Kind::Constant(0)) => {}
            (Kind::Constant(0), Kind::Slice(32..))
                if self.is_short_address(terms.argument(after)) => {}
            (Kind::Constant(0), Kind::Residue) => {
                need(before, terms.argument(after), Link::Bits(0))
            }
            (Kind::Constant(_) | Kind::Address(..), Kind::Offset(amount)) => need(
                terms.offset(before, amount.wrapping_neg()),
                terms.argument(after),
                Link::Input,
            ),
            (Kind::Canary, _) if self.is_canary(after) => {}
            _ => {
                let is_pending = one.is_pending || terms.node(terms.unoffset(after).0).is_pending;
                return self.or_simplified(demand, number, way, |this, way| match is_pending {
                    true => (number == 0).then(|| this.carry(demand, way))?,
                    false => this.compare_operations(demand, number, way),
                });
            }
        }
        Some(())
    }

    /// Where pointers have 32 bits, so has every address on the stack.
    fn is_short_address(&self, term: Term) -> bool {
        matches!(self.terms.kind(term), Kind::Address(..))
            && !self.before.signature.target.triple.has_wide_pointers()
    }

    /// For a conditional move of the earlier version, the branches that may stand for it.
    fn assumed(&self, demand: Demand) -> &'r [(Term, bool)] {
        let assumed = match demand.site {
            Site::Segment(segment) => &self.product.segments[segment as usize].assumed[..],
            _ => &[],
        };
        match self.terms.kind(demand.terms[0]) {
            Kind::Apply { name, .. } if !assumed.is_empty() && name == self.terms.name(CHOOSE) => {
                assumed
            }
            _ => &[],
        }
    }

    /// Targets load the canary from a symbol or through the thread pointer, and so from no register of the program.
    fn is_canary(&self, term: Term) -> bool {
        let (terms, prover) = (self.terms, self.before.prover);
        let lanes = &prover.lanes;
        let is_mixed = prover.facts.mixes_canary_with_frame(prover.machine.target);
        let mut stack = vec![term];
        while let Some(part) = stack
            .pop()
            .filter(|_| terms.node(term).size < LARGEST_CARRIED)
        {
            match terms.kind(part) {
                Kind::Entry(Cell::Register(reg)) | Kind::Initial(reg)
                    if lanes.fixed.contains(reg) => {}
                Kind::Address(..) if is_mixed => {}
                Kind::Entry(_)
                | Kind::Initial(_)
                | Kind::Outcome { .. }
                | Kind::Address(..)
                | Kind::Undefined => return false,
                _ => stack.extend(terms.arguments(part)),
            }
        }
        stack.is_empty() && matches!(terms.kind(term), Kind::Load(_) | Kind::Apply { .. })
    }
}
