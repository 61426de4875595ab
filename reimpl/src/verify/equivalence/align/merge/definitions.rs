//! Replaces a variable by a term over others, where one version computes what the other one holds.

use std::cell::LazyCell;
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Piece;
use super::classes::{Class, Classes};
use crate::verify::equivalence::prove::{EARLIER, LATER};
use crate::verify::semantics::{Cell, List, Op, Term};

/// How many definitions in a row are put into each other.
const DEEPEST: usize = 4;

impl Class {
    fn as_piece(&self) -> Piece {
        Piece {
            side: self.home.side,
            cell: self.home.cell,
            place: 0,
            low: self.home.low,
            values: self.values.clone(),
            fact: None,
        }
    }
}

impl Classes<'_> {
    /// `kept` has the bits that stay.
    pub(super) fn define(&self, pieces: &mut [Piece], kept: &[Vec<Term>; 2]) {
        let (terms, level) = (self.merger.terms, self.merger.cut.level);
        let definitions = self.definitions(pieces, kept);
        for _ in 0..definitions.len().min(DEEPEST) {
            let mut rewriter = terms.rewriter(
                |_, traits| traits.level == level,
                |term, _| definitions.get(&term).copied(),
            );
            for piece in pieces.iter_mut() {
                piece.fact = piece.fact.map(|it| rewriter.rewrite(it));
            }
        }
    }

    fn definitions(&self, pieces: &[Piece], kept: &[Vec<Term>; 2]) -> FxHashMap<Term, Term> {
        let (merger, terms) = (self.merger, self.merger.terms);
        let mut definitions = FxHashMap::default();
        let holdings =
            LazyCell::new(|| [EARLIER, LATER].map(|side| self.holdings(side, pieces, kept)));
        let upcoming =
            [EARLIER, LATER].map(|side| LazyCell::new(move || self.upcoming(side, pieces, kept)));
        let is_lone = |class: &Class| {
            class.is_held != [true; 2] && terms.op(class.home.cell) != Op::Entry(Cell::Memory)
        };
        let held = LazyCell::new(|| self.held(EARLIER, pieces, kept));
        for index in self.by_complexity(|class| merger.formulas.contains_key(&class.home.cell)) {
            let variable = self.all[index].home.variable;
            let fact = self.by_formula(&self.all[index], &held);
            definitions.extend(
                fact.filter(|&it| self.leaves_out(it, variable, &definitions))
                    .map(|fact| (variable, fact)),
            );
        }
        // What only one version holds may be part of something else, or made of it.
        for index in self.by_complexity(is_lone) {
            let (piece, variable) = (self.all[index].as_piece(), self.all[index].home.variable);
            if definitions.contains_key(&variable) {
                continue;
            }
            let other = 1 - piece.side;
            let is_partnered =
                |place: usize, class: &Class| place != index && class.is_held == [true; 2];
            let is_kept = |&value: &Term| {
                terms.as_constant(value).is_none()
                    && kept[other]
                        .iter()
                        .any(|&it| terms.parts(it).any(|part| part.1 == value))
            };
            let only = self.only_value(&piece);
            let fact = only
                .filter(is_kept)
                .or_else(|| self.spanned(&piece, &is_partnered))
                .or(only)
                .or_else(|| self.derived(index, &holdings, &definitions))
                .or_else(|| {
                    self.computed(&piece, &upcoming[other])
                        .filter(|&it| self.leaves_out(it, variable, &definitions))
                });
            definitions.extend(fact.map(|fact| (variable, fact)));
        }
        if merger.tactic.is_thorough {
            // The later version may compute a value again although it has that too.
            let is_suspect = |class: &Class| {
                merger.tactic.later_leads || merger.suspects.contains(&class.home.variable)
            };
            for index in self.by_complexity(is_suspect) {
                let variable = self.all[index].home.variable;
                if !definitions.contains_key(&variable) {
                    let fact = self.derived(index, &holdings, &definitions);
                    definitions.extend(fact.map(|fact| (variable, fact)));
                }
            }
            let tested = self.tested(pieces, &holdings[LATER]);
            definitions.extend(tested.filter(|it| !definitions.contains_key(&it.0)));
        }
        definitions
    }

    /// What is wider or younger comes first, since it is more likely to be made of the others than the reverse.
    fn by_complexity(&self, is_wanted: impl Fn(&Class) -> bool) -> Vec<usize> {
        let mut indices =
            Vec::from_iter((0..self.all.len()).filter(|&it| is_wanted(&self.all[it])));
        indices.sort_by_key(|&it| {
            Reverse((
                self.merger.terms.bits(self.all[it].home.variable),
                self.all[it].values.iter().max(),
            ))
        });
        indices
    }

    /// The fact of each cell that has `pieces`, or of each of those where some bits are forgotten, with its values.
    fn holdings(&self, side: usize, pieces: &[Piece], kept: &[Vec<Term>; 2]) -> Vec<(Term, List)> {
        let (merger, terms) = (self.merger, self.merger.terms);
        let (held, mut all) = (self.held(side, pieces, kept), Vec::new());
        for piece in pieces.iter().filter(|it| it.side == side) {
            let whole = held[piece.place];
            if piece.low == 0
                && terms.bits(whole) > merger.width(piece)
                && !terms.traits(whole).is_forgotten
            {
                let values = merger
                    .arrivals
                    .iter()
                    .map(|it| it.values[side][piece.place]);
                all.push((whole, values.collect()));
            }
            all.extend(piece.fact.map(|fact| (fact, piece.values.clone())));
        }
        all
    }

    /// What the cells of a version hold, by the facts so far.
    fn held(&self, side: usize, pieces: &[Piece], kept: &[Vec<Term>; 2]) -> Vec<Term> {
        let mut held = kept[side].clone();
        for piece in pieces.iter().filter(|piece| piece.side == side) {
            held[piece.place] = piece.fact.map_or(held[piece.place], |it| {
                self.merger.terms.insert(held[piece.place], piece.low, it)
            });
        }
        held
    }

    /// A variable as what its register was computed from, where the earlier version still `held` that.
    fn by_formula(&self, class: &Class, held: &[Term]) -> Option<Term> {
        let (merger, terms) = (self.merger, self.merger.terms);
        let cells = &merger.arrivals[0].cells[EARLIER];
        let mut fact = *merger.formulas.get(&class.home.cell)?;
        for _ in 0..DEEPEST {
            let read = |term, _: &[Term]| match cells.binary_search_by_key(&term, |it| it.0) {
                Ok(place) => Some(held[place]),
                Err(_) => merger.formulas.get(&term).copied(),
            };
            fact = terms
                .rewriter(|_, traits| traits.is_open, read)
                .rewrite(fact);
        }
        let fact = terms.slice(fact, class.home.low, terms.bits(class.home.variable));
        let traits = terms.traits(fact);
        (!traits.is_open && !traits.is_wild && self.is_on_every_way(&class.as_piece(), fact))
            .then_some(fact)
    }

    /// A variable as another plus what does not change, or as what it is made of on one way.
    fn derived(
        &self,
        index: usize,
        holdings: &[Vec<(Term, List)>; 2],
        definitions: &FxHashMap<Term, Term>,
    ) -> Option<Term> {
        let (terms, Class { home, values, .. }) = (self.merger.terms, &self.all[index]);
        let (bits, piece) = (terms.bits(home.variable), self.all[index].as_piece());
        let mut others =
            Vec::from_iter(holdings[1 - home.side].iter().filter(|it| it.1 != *values));
        others.sort_by_key(|it| it.1.iter().max());
        let offset = |&(fact, held): &&(Term, List)| {
            let is_alike = terms.bits(*fact) >= bits && (8..=64).contains(&bits);
            let difference = is_alike.then(|| terms.subtract(values[0], held[0]))?;
            let is_plain = terms.as_constant(difference).is_some()
                || self.merger.suspects.contains(&home.variable);
            (is_plain && terms.traits(difference).level < self.merger.cut.level)
                .then(|| terms.add(difference, *fact))
        };
        let made = |way: usize| {
            let held = || {
                others
                    .iter()
                    .map(|it| (it.0, it.1[way]))
                    .filter(|it| terms.as_constant(it.1).is_none())
            };
            let variable = |term: Term, _: &[Term]| Some(held().find(|it| it.1 == term)?.0);
            let oldest = held().map(|it| it.1).min()?;
            Some(
                terms
                    .rewriter(|term, _| term >= oldest, variable)
                    .rewrite(values[way]),
            )
            .filter(|&it| it != values[way])
        };
        terms.budget().spend(self.all.len());
        let candidates = others
            .iter()
            .filter_map(offset)
            .chain([0, values.len() - 1].into_iter().filter_map(made));
        let is_possible = |it: &Term| {
            terms.traits(*it).level <= self.merger.cut.level
                && self.leaves_out(*it, home.variable, definitions)
        };
        candidates
            .filter(is_possible)
            .find(|&it| self.is_on_every_way(&piece, it))
    }

    /// Whether a definition of `variable` goes round in no circle.
    fn leaves_out(&self, fact: Term, variable: Term, definitions: &FxHashMap<Term, Term>) -> bool {
        let (terms, mut holds) = (self.merger.terms, true);
        terms.visit(&[fact], |part| {
            holds &= part != variable
                && definitions
                    .get(&part)
                    .is_none_or(|&it| self.leaves_out(it, variable, definitions));
            terms.traits(part).level == self.merger.cut.level
        });
        holds
    }

    /// One value that will do on every way, as where the others are undefined.
    fn only_value(&self, piece: &Piece) -> Option<Term> {
        let (merger, terms) = (self.merger, self.merger.terms);
        let is_old = |it: &Term| {
            terms.traits(*it).level < merger.cut.level
                && !matches!(terms.op(*it), Op::Undefined | Op::Residue)
                && !merger.is_cautious
        };
        let fits = |&one: &Term| {
            piece
                .values
                .iter()
                .enumerate()
                .all(|(way, &it)| self.fits(piece.side, way, it, one))
        };
        piece
            .values
            .iter()
            .copied()
            .filter(is_old)
            .take(3)
            .find(fits)
    }

    /// What a version is about to compute, in terms of the facts so far.
    fn upcoming(&self, side: usize, pieces: &[Piece], kept: &[Vec<Term>; 2]) -> Vec<Term> {
        let (terms, cells) = (self.merger.terms, &self.merger.arrivals[0].cells[side]);
        let held = self.held(side, pieces, kept);
        let read = |term, _: &[Term]| {
            cells
                .binary_search_by_key(&term, |it| it.0)
                .ok()
                .map(|place| held[place])
        };
        let mut rewriter = terms.rewriter(|_, traits| traits.is_open, read);
        let all = (self.merger.upcoming)(side);
        let all = all.iter().map(|&it| rewriter.rewrite(it));
        let is_useful = |it: &Term| {
            let traits = terms.traits(*it);
            traits.level == self.merger.cut.level
                && terms.op(*it) != Op::Residue
                && !traits.is_open
                && !traits.is_forgotten
        };
        all.flat_map(|it| terms.parts(it).map(|part| part.1).chain([it]))
            .filter(is_useful)
            .collect()
    }

    fn is_on_every_way(&self, piece: &Piece, fact: Term) -> bool {
        let (terms, level) = (self.merger.terms, self.merger.cut.level);
        piece.values.iter().enumerate().rev().all(|(way, &value)| {
            let instance = |term, _: &[Term]| {
                self.all
                    .iter()
                    .find(|it| it.home.variable == term)
                    .map(|it| it.values[way])
            };
            self.fits(
                piece.side,
                way,
                value,
                terms
                    .rewriter(|_, traits| traits.level == level, instance)
                    .rewrite(fact),
            )
        })
    }

    /// A piece that the other version has yet to compute.
    fn computed(&self, piece: &Piece, upcoming: &[Term]) -> Option<Term> {
        let (terms, width) = (self.merger.terms, self.merger.width(piece));
        let wide = upcoming.iter().filter(|&&it| terms.bits(it) >= width);
        wide.map(|&it| terms.resize(it, width))
            .find(|&it| self.is_on_every_way(piece, it))
    }

    /// The next fork's test, if that compares a live value with a constant, so that its legs can use that.
    fn tested(&self, pieces: &[Piece], holdings: &[(Term, List)]) -> Option<(Term, Term)> {
        let terms = self.merger.terms;
        let piece = pieces
            .iter()
            .find(|it| terms.op(it.cell) == Op::Entry(Cell::Test))?;
        let (variable, is_plain) = terms.positive(piece.fact.filter(|&it| terms.bits(it) == 1)?);
        let values = holdings.iter().filter(|it| terms.bits(it.0) > 1);
        let values = values
            .flat_map(|it| [terms.bits(it.0), terms.bits(it.0).min(32)].map(|bits| (it, bits)));
        let tests = values.map(|(other, bits)| {
            let constant = |(&test, &value): (&Term, &Term)| {
                let (test, value) = (terms.positive(test).0, terms.resize(value, bits));
                let known = terms.consequences(test);
                terms
                    .as_constant(terms.settler(&known)(value))
                    .filter(|_| terms.as_constant(value).is_none())
            };
            let constant = piece
                .values
                .iter()
                .zip(&other.1)
                .find_map(constant)
                .unwrap_or(0);
            terms.equal(terms.resize(other.0, bits), terms.constant(constant, bits))
        });
        let test = tests
            .flat_map(|it| [it, terms.not(it)])
            .find(|&it| self.is_on_every_way(piece, it))?;
        matches!(terms.op(variable), Op::Variable { .. })
            .then(|| (variable, terms.is(test, is_plain)))
    }
}
