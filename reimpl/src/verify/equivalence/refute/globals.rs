//! Tells which global an address lies in, however the target forms it.

use super::world::World;
use crate::verify::equivalence::prove::EARLIER;
use crate::verify::semantics::{Op, Term};

impl World<'_> {
    /// The global, and the offset in it, that a summand of an address names through any relocations.
    pub fn global(&self, summand: Term) -> Option<(String, i64)> {
        let (terms, mut found) = (self.terms, None);
        // A constant that is loaded by way of a symbol is taken for the symbol's entry in a table of addresses.
        let entry = self.contents.get(&summand).filter(|it| it.is_constant);
        let root = entry.map_or(summand, |it| it.address);
        terms.visit(&[root], |part| {
            let (base, offset) = terms.unoffset(part);
            if let Op::Symbol(name) = terms.op(base) {
                found = Some((terms.spelling(name), offset));
            }
            found.is_none()
        });
        found.filter(|_| self.graphs[EARLIER].scope.is_fixed(root))
    }

    /// An address outside the stack, as the symbol that it starts from and the rest.
    pub fn split(&self, address: Term) -> (Option<(String, i64)>, Term) {
        let terms = self.terms;
        let mut linear = terms.linear(address);
        let global = linear.parts.iter().find_map(|it| self.global(it.0));
        linear.parts.retain(|it| self.global(it.0).is_none());
        (global, terms.total(&linear, terms.bits(address)))
    }
}
