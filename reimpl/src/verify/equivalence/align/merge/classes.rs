//! Gives the bits that change their variables. Bits share one if they agree way by way.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Merger, Piece};
use crate::verify::equivalence::prove::{EARLIER, Home, LATER};
use crate::verify::semantics::{Cell, List, Op, Term};

/// A variable, with its value on each way.
pub struct Class {
    pub home: Home,
    pub values: List,
    /// By side.
    pub is_held: [bool; 2],
}

pub struct Classes<'c> {
    pub merger: &'c Merger<'c>,
    pub all: Vec<Class>,
    by_values: FxHashMap<List, usize>,
    /// Each cell that has the variable of another, with that other.
    links: Vec<[Term; 2]>,
}

impl<'c> Classes<'c> {
    pub fn new(merger: &'c Merger<'c>) -> Self {
        Self {
            merger,
            all: Vec::new(),
            by_values: FxHashMap::default(),
            links: Vec::new(),
        }
    }

    /// Gives each piece a fact that is made of variables alone.
    pub(super) fn share(&mut self, pieces: &mut [Piece]) {
        let (merger, terms) = (self.merger, self.merger.terms);
        let is_suspect = merger.tactic.is_thorough
            && (merger.suspects.iter()).any(|&it| terms.traits(it).level == merger.cut.level);
        let follows = |piece: &Piece| {
            merger.tactic.later_leads
                && piece.side == EARLIER
                && piece.values.iter().any(|&it| terms.traits(it).is_wild)
        };
        for piece in pieces.iter_mut().filter(|it| !follows(it)) {
            piece.fact = self.same(piece);
            if piece.fact.is_none() && is_suspect {
                piece.fact = self.overlapping(piece, |_, _| true);
            }
            if piece.fact.is_none() && piece.side == EARLIER {
                piece.fact = Some(self.add(piece, 0, merger.width(piece)));
            }
        }
        // What calls leave in registers that only the later version reads is of no use.
        let is_leftover = |&it: &Term| {
            matches!(terms.op(it), Op::Outcome(_) | Op::Undefined) && terms.bits(it) > 64
        };
        let (late, rest): (Vec<_>, Vec<_>) = pieces
            .iter_mut()
            .filter(|it| it.fact.is_none())
            .partition(|it| follows(it));
        for piece in rest.into_iter().chain(late) {
            if piece.side == LATER
                && piece.values.iter().all(is_leftover)
                && self.all.iter().all(|it| terms.bits(it.home.variable) <= 64)
            {
                continue;
            }
            let fact = (self.same(piece).or_else(|| self.packed(piece)))
                .or_else(|| self.overlapping(piece, |_, _| true));
            let fact = fact.or_else(|| (piece.side == LATER).then(|| self.rewritten(piece))?);
            piece.fact = Some(fact.unwrap_or_else(|| self.add(piece, 0, merger.width(piece))));
        }
    }

    /// A new variable for some bits of a piece.
    fn add(&mut self, piece: &Piece, low: u32, bits: u32) -> Term {
        let (merger, terms) = (self.merger, self.merger.terms);
        let values: List = piece
            .values
            .iter()
            .map(|&it| terms.slice(it, low, bits))
            .collect();
        let (cell, low) = (piece.cell, piece.low + low);

        let is_wild = values.iter().any(|&it| terms.traits(it).is_wild);
        let name = [cell.index() as u32, 2 * low + piece.side as u32];
        let variable = terms.leaf(
            Op::Variable {
                level: merger.cut.level,
                name,
                is_wild,
            },
            bits,
        );
        self.by_values.insert(values.clone(), self.all.len());
        let home = Home {
            variable,
            side: piece.side,
            cell,
            low,
        };
        self.all.push(Class {
            home,
            values,
            is_held: [EARLIER, LATER].map(|it| it == piece.side),
        });
        variable
    }

    fn same(&mut self, piece: &Piece) -> Option<Term> {
        let terms = self.merger.terms;
        let opposite = || {
            let values: List = piece.values.iter().map(|&it| terms.not(it)).collect();
            Some((*self.by_values.get(&values)?, false))
        };
        let found = self
            .by_values
            .get(&piece.values)
            .map(|&index| (index, true));
        let (index, is_plain) =
            found.or_else(|| (self.merger.width(piece) == 1).then(opposite)?)?;
        self.links.push([piece.cell, self.all[index].home.cell]);
        self.all[index].is_held[piece.side] = true;
        Some(terms.is(self.all[index].home.variable, is_plain))
    }

    /// A value of the earlier version that nothing else of the later holds, computed in another way.
    fn rewritten(&mut self, piece: &Piece) -> Option<Term> {
        let (merger, terms) = (self.merger, self.merger.terms);
        let is_test = |cell| terms.op(cell) == Op::Entry(Cell::Test);
        let is_candidate = |class: &Class| {
            let is_wanted =
                merger.tactic.is_thorough || is_test(class.home.cell) && is_test(piece.cell);
            is_wanted
                && class.is_held == [true, false]
                && terms.bits(class.home.variable) == merger.width(piece)
        };
        let classes = self.all.iter().enumerate().filter(|it| is_candidate(it.1));
        let polarities = [true, false]
            .into_iter()
            .take(1 + usize::from(merger.width(piece) == 1));
        let (index, is_plain) = classes
            .take(8)
            .flat_map(|(index, _)| polarities.clone().map(move |it| (index, it)))
            .find(|&(index, is_plain)| {
                let pairs = self.all[index].values.iter().zip(&piece.values);
                pairs.zip(&merger.arrivals).all(|((&other, &own), way)| {
                    merger
                        .solving
                        .refines_if([terms.is(other, is_plain), own], &way.assumed)
                })
            })?;
        self.all[index].is_held[LATER] = true;
        Some(terms.is(self.all[index].home.variable, is_plain))
    }

    /// A spill of a register in another format.
    fn packed(&mut self, piece: &Piece) -> Option<Term> {
        let (terms, width) = (self.merger.terms, self.merger.width(piece));
        let (packed, low) = piece
            .values
            .iter()
            .map(|&it| terms.unsliced(it))
            .find(|it| terms.op(it.0) == Op::Pack)?;
        let pack = |value| {
            terms.slice(
                terms.build(Op::Pack, &[value], terms.bits(packed)),
                low,
                width,
            )
        };
        let index = self.all.iter().position(|class| {
            let mut pairs = piece.values.iter().zip(&class.values).enumerate();
            terms.bits(class.home.variable) == terms.bits(terms.argument(packed))
                && pairs.all(|(way, (&own, &other))| self.fits(piece.side, way, own, pack(other)))
        })?;
        self.all[index].is_held[piece.side] = true;
        Some(pack(self.all[index].home.variable))
    }

    pub(super) fn fits(&self, side: usize, way: usize, own: Term, other: Term) -> bool {
        let pair = if side == EARLIER {
            [own, other]
        } else {
            [other, own]
        };
        let (comparer, terms) = (self.merger.comparer, self.merger.terms);
        let is_constant = pair.iter().any(|&it| terms.as_constant(it).is_some());
        let is_worth_tests = is_constant || self.merger.tactic.is_thorough;
        comparer.refines_if(
            pair,
            if is_worth_tests {
                &self.merger.arrivals[way].assumed
            } else {
                &[]
            },
        )
    }

    /// The class, and the bits of its variable, that go best with a piece from `low` on.
    fn longest(
        &self,
        piece: &Piece,
        low: u32,
        is_offered: &dyn Fn(usize, &Class) -> bool,
    ) -> Option<(usize, Term)> {
        let (terms, left) = (self.merger.terms, self.merger.width(piece) - low);
        let classes = self
            .all
            .iter()
            .enumerate()
            .filter(|it| is_offered(it.0, it.1));
        let candidates = classes.flat_map(|(index, class)| {
            let all = terms.bits(class.home.variable);
            let step = if all <= 4 {
                1
            } else {
                left.next_power_of_two().clamp(8, 32)
            };
            let starts = (0..all)
                .step_by(step as usize)
                .filter(move |&it| all <= 4 || it <= 8 || it % 32 == 0);
            let in_place = (piece.low + low)
                .checked_sub(class.home.low)
                .filter(|&it| it < all);
            let ends = [0, class.values.len() - 1].map(|way| class.values[way]);
            let of_parts = ends.into_iter().flat_map(|it| {
                terms
                    .parts(it)
                    .map(|part| part.0)
                    .filter(|&it| it % 32 != 0)
                    .take(4)
            });
            let spans = starts
                .chain(in_place)
                .chain(of_parts)
                .map(move |start| (start, left.min(all - start)));
            spans.flat_map(move |(start, bits)| {
                [true, false]
                    .into_iter()
                    .take(1 + usize::from(all == 1))
                    .map(move |is_plain| (index, start, bits, is_plain))
            })
        });
        let shift =
            |index: usize, start: u32| (self.all[index].home.low + start).abs_diff(piece.low + low);
        let fitting = candidates.filter(|&(index, start, bits, is_plain)| {
            terms.budget().spend(1);
            let mut pairs = piece
                .values
                .iter()
                .zip(&self.all[index].values)
                .enumerate()
                .rev();
            // A few bits agree by chance too often.
            let all = terms.bits(self.all[index].home.variable);
            let is_whole = low == 0 && bits == left || bits == all;
            (is_whole
                || all <= 4
                || shift(index, start).is_multiple_of(32)
                    && (low == 0 || start == 0 || (piece.low + low).is_multiple_of(32)))
                && (bits >= left.min(8) || bits == all && left <= 32)
                && pairs.all(|(way, (&own, &other))| {
                    self.fits(
                        piece.side,
                        way,
                        terms.slice(own, low, bits),
                        terms.is(terms.slice(other, start, bits), is_plain),
                    )
                })
        });
        let defined = |index: usize| {
            self.all[index]
                .values
                .iter()
                .filter(|&&it| !terms.is_undefined(it))
                .count()
        };
        let best = fitting.min_by_key(|it| {
            Reverse((
                defined(it.0),
                it.2,
                self.links.contains(&[piece.cell, self.all[it.0].home.cell])
                    || self.links.contains(&[self.all[it.0].home.cell, piece.cell]),
                shift(it.0, it.1).trailing_zeros().min(5),
                !self.all[it.0].is_held[piece.side],
            ))
        });
        best.map(|(index, start, bits, is_plain)| {
            (
                index,
                terms.is(
                    terms.slice(self.all[index].home.variable, start, bits),
                    is_plain,
                ),
            )
        })
    }

    /// A piece as parts of other variables, and new ones for the rest. `None` if none fits.
    fn overlapping(
        &mut self,
        piece: &Piece,
        is_offered: impl Fn(usize, &Class) -> bool,
    ) -> Option<Term> {
        let (terms, width) = (self.merger.terms, self.merger.width(piece));
        let (mut parts, mut done, mut low) = (List::new(), 0, 0);
        while low < width {
            let Some((index, part)) = self.longest(piece, low, &is_offered) else {
                low = match low {
                    _ if width <= 4 => low + 1,
                    ..32 => (low + 1).next_multiple_of(8),
                    _ => (low + 1).next_multiple_of(32),
                };
                continue;
            };
            self.all[index].is_held[piece.side] = true;
            parts.extend((done < low).then(|| self.add(piece, done, low - done)));
            parts.push(part);
            low += terms.bits(part);
            done = low;
        }
        parts.first()?;
        parts.extend((done < width).then(|| self.add(piece, done, width - done)));
        Some(terms.concat(&parts))
    }

    /// A piece as parts of other variables alone.
    pub(super) fn spanned(
        &self,
        piece: &Piece,
        is_offered: &dyn Fn(usize, &Class) -> bool,
    ) -> Option<Term> {
        let (terms, mut parts, mut low) = (self.merger.terms, List::new(), 0);
        while low < self.merger.width(piece) {
            parts.push(self.longest(piece, low, is_offered)?.1);
            low += terms.bits(parts[parts.len() - 1]);
        }
        Some(terms.concat(&parts))
    }
}
