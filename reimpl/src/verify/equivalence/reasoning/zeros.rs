//! An operation with an input that is known to be zero may have become a move.

use super::{Reasoner, Way};
use crate::verify::equivalence::demands::{Demand, Link};
use crate::verify::equivalence::facts::OnZero;
use crate::verify::equivalence::term::{Kind, Term};

/// The operations that have laws have two inputs, and so two orders, which are tried first.
const PLAIN_WAYS: u8 = 2;

impl Reasoner<'_> {
    /// The ways of `plain`, and then one for each input of the earlier term that may be zero.
    pub(super) fn or_simplified(
        &mut self,
        demand: Demand,
        number: u8,
        way: &mut Way,
        plain: impl FnOnce(&mut Self, &mut Way) -> Option<()>,
    ) -> Option<()> {
        let (terms, site, [before, after]) = (self.terms, demand.site, demand.terms);
        let (operation, low) = terms.unsliced(before);
        let Some(laws) = self.laws_of(before) else {
            return plain(self, way);
        };
        let Some(zero) = number.checked_sub(PLAIN_WAYS).map(usize::from) else {
            let outcome = plain(self, way);
            way.has_more = true;
            return outcome;
        };
        way.has_more = zero == 0;
        let inputs = terms.arguments(operation);
        let nothing = |term| terms.constant(0, terms.bits(term));
        let result = match laws[zero]? {
            OnZero::Other => *inputs.get(1 - zero)?,
            OnZero::Zero => nothing(operation),
        };
        let pairs = [
            [*inputs.get(zero)?, nothing(inputs[zero])],
            [terms.slice(result, low, terms.bits(before)), after],
        ];
        way.parts
            .extend(pairs.map(|terms| (Demand { site, terms }, Link::Input)));
        Some(())
    }

    /// What an operation gives when its first input is zero, and when its second is.
    pub(super) fn laws_of(&self, term: Term) -> Option<[Option<OnZero>; 2]> {
        match self.terms.kind(self.terms.unsliced(term).0) {
            Kind::Add => Some([Some(OnZero::Other); 2]),
            Kind::Apply {
                name, result: 0, ..
            } => self.laws.get(&name).copied(),
            _ => None,
        }
    }
}
