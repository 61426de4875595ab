//! An operation may have become a move, once an input was known to be zero or both to be the same.

use rustc_hash::FxHashMap;

use super::{Reasoner, Way};
use crate::verify::equivalence::demands::{Demand, Link};
use crate::verify::equivalence::facts::OnZero;
use crate::verify::equivalence::meaning::CHOOSE;
use crate::verify::equivalence::term::{Kind, Name, Term};
use crate::verify::equivalence::version::Version;

/// The operations that have laws have two inputs that may be swapped, and so two orders, which are tried first.
const PLAIN_WAYS: u8 = 2;

#[derive(Clone, Copy, Default)]
pub struct Laws {
    /// What the operation gives when its first input is zero, and when its second is.
    on_zero: [Option<OnZero>; 2],
    /// The first of two neighbouring inputs from which each bit of the result is taken.
    same: Option<usize>,
}

pub fn by_name(version: &Version) -> FxHashMap<Name, Laws> {
    let (facts, mut all) = (version.prover.facts, FxHashMap::<Name, Laws>::default());
    let name = |opcode| version.terms.name(&version.prover.spelling(opcode).0);
    for &(opcodes, on_zero) in facts.laws_of_zero() {
        for opcode in opcodes.split(' ') {
            all.entry(name(opcode)).or_default().on_zero = on_zero;
        }
    }
    for opcode in facts.idempotent().split_whitespace() {
        all.entry(name(opcode)).or_default().same = Some(0);
    }
    all.insert(
        name(CHOOSE),
        Laws {
            same: Some(1),
            ..Laws::default()
        },
    );
    all
}

impl Reasoner<'_> {
    /// The ways of `plain`, and then one for each law of the earlier term.
    pub(super) fn or_simplified(
        &mut self,
        demand: Demand,
        number: u8,
        way: &mut Way,
        plain: impl FnOnce(&mut Self, &mut Way) -> Option<()>,
    ) -> Option<()> {
        let (terms, site, [before, after]) = (self.terms, demand.site, demand.terms);
        let Some(laws) = self.laws_of(before) else {
            return plain(self, way);
        };
        let Some(law) = number.checked_sub(PLAIN_WAYS).map(usize::from) else {
            let outcome = plain(self, way);
            way.has_more = true;
            // An operation may have only one order, and the lack of another is no sign of a rewrite.
            way.is_exact |= outcome.is_none() && number > 0;
            return outcome;
        };
        way.is_exact = self.is_lenient();
        way.has_more = law < laws.on_zero.len();
        let (operation, low) = terms.unsliced(before);
        let inputs = terms.arguments(operation);
        let nothing = |term| terms.constant(0, terms.bits(term));
        let gives = |result| [terms.slice(result, low, terms.bits(before)), after];
        let pairs = match laws.on_zero.get(law) {
            Some(&on_zero) => {
                let result = match on_zero? {
                    OnZero::Other => *inputs.get(1 - law)?,
                    OnZero::Zero => nothing(operation),
                };
                [[*inputs.get(law)?, nothing(inputs[law])], gives(result)]
            }
            None => {
                let first = laws.same?;
                // What follows them is a predicate, which names no flags if it always holds.
                let (pair, rest) = inputs.get(first..)?.split_first_chunk::<2>()?;
                let is_fixed = |&input: &Term| {
                    matches!(terms.kind(input), Kind::Immediate(_) | Kind::Constant(0))
                };
                rest.iter().all(is_fixed).then(|| pair.map(gives))?
            }
        };
        way.parts
            .extend(pairs.map(|terms| (Demand { site, terms }, Link::Input)));
        Some(())
    }

    fn laws_of(&self, term: Term) -> Option<Laws> {
        match self.terms.kind(self.terms.unsliced(term).0) {
            Kind::Add => Some(Laws {
                on_zero: [Some(OnZero::Other); 2],
                ..Laws::default()
            }),
            Kind::Apply {
                name, result: 0, ..
            } => self.laws.get(&name).copied(),
            _ => None,
        }
    }
}
