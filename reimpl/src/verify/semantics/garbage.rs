//! Where the earlier version computes with undefined bits, the later one computes with garbage, and
//! the two terms may be simplified in different ways. The later version may forget any bits, so it
//! takes the earlier term whenever that is its own less some garbage.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Comparer;
use crate::verify::semantics::{List, Op, Term, Terms};

/// What the earlier version has computed from partly undefined cells since its last event.
#[derive(Clone, Default)]
pub struct Garbage {
    results: FxHashSet<Term>,
    /// By its first defined part, each such cell with what was computed from it.
    by_part: FxHashMap<Term, SmallVec<[[Term; 2]; 2]>>,
    /// Where those parts lie.
    shapes: SmallVec<[(u32, u32); 4]>,
}

fn is_open(terms: &Terms, part: Term) -> bool {
    matches!(terms.op(part), Op::Undefined | Op::Residue | Op::Forgotten)
}

impl Garbage {
    pub fn is_around(&self) -> bool {
        !self.shapes.is_empty()
    }

    pub fn note(&mut self, terms: &Terms, result: Term, cells: &[Term]) {
        let is_made = |part: Term| {
            terms.traits(part).is_wild
                && !is_open(terms, part)
                && !terms.arguments(terms.unsliced(part).0).is_empty()
        };
        if !terms.traits(result).is_wild || !terms.parts(result).any(|part| is_made(part.1)) {
            return;
        }
        self.results.insert(result);
        for &cell in cells
            .iter()
            .filter(|&&it| terms.parts(it).any(|part| is_open(terms, part.1)))
        {
            if let Some((low, part)) = terms.parts(cell).find(|part| !is_open(terms, part.1)) {
                self.by_part.entry(part).or_default().push([cell, result]);
                let shape = (low, terms.bits(part));
                self.shapes
                    .extend((!self.shapes.contains(&shape)).then_some(shape));
            }
        }
    }

    /// For a `result` that the later version computes from `cells`. `again` computes it from others.
    pub fn forget(
        &self,
        terms: &Terms,
        comparer: &Comparer,
        result: Term,
        cells: &[Term],
        mut again: impl FnMut(&[Term]) -> Term,
    ) -> Term {
        if self.results.contains(&result) {
            return result;
        }
        let weaker = |cell: Term| {
            let parts = self
                .shapes
                .iter()
                .map(move |&(low, bits)| terms.slice(cell, low, bits));
            let noted = parts.filter_map(|part| self.by_part.get(&part)).flatten();
            noted
                .filter(move |noted| comparer.refines([noted[0], cell]))
                .take(16)
        };
        let mut wanted = cells
            .iter()
            .flat_map(|&cell| weaker(cell))
            .map(|noted| noted[1]);
        let is_reached = |&wanted: &Term| {
            let cell = |&cell: &Term| {
                weaker(cell)
                    .find(|noted| noted[1] == wanted)
                    .map_or(cell, |noted| noted[0])
            };
            terms.bits(wanted) == terms.bits(result)
                && comparer.refines([wanted, again(&List::from_iter(cells.iter().map(cell)))])
        };
        wanted.find(is_reached).unwrap_or(result)
    }
}
