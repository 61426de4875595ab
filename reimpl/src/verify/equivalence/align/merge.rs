//! Proposes the facts of a cut, from what the cells hold on each way to it.
//!
//! Bits that are the same on every way keep their term, so constants and what was computed before a
//! loop need no rule. Other bits get a variable, and bits share one if they agree way by way.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Tactic;
use super::liveness::{is_status, runs};

use crate::verify::equivalence::prove::{Cut, EARLIER, Facts, Home, LATER};
use crate::verify::semantics::{Cell, Comparer, List, Op, Scope, Term, Terms};

/// How many variables are looked through to see whether a value changes in a loop.
const MOST_INNER: usize = 48;

pub struct Merger<'m> {
    pub terms: &'m Terms,
    pub scope: &'m Scope<'m>,
    pub comparer: &'m Comparer<'m>,
    /// One that asks the solver too.
    pub solving: &'m Comparer<'m>,
    /// As it was proposed last, if it was.
    pub cut: &'m Cut,
    /// What each variable stands for on the ways to its cut.
    pub sources: &'m FxHashMap<Term, List>,
    /// The first `forward` do not depend on that proposal.
    pub arrivals: Vec<&'m Facts>,
    pub forward: usize,
    /// What changes gets a variable and keeps it, so that the search ends.
    pub is_cautious: bool,
    /// Even if it is the same on every way.
    pub is_worn: bool,
    pub tactic: Tactic,
    /// The variables that had a part in an earlier try's gap.
    pub suspects: &'m FxHashSet<Term>,
    /// What each version is about to compute from its cells.
    pub upcoming: &'m dyn Fn(usize) -> Rc<[Term]>,
}

/// Some bits of a cell that are not the same on every way.
struct Piece {
    side: usize,
    /// That of its cell among the facts.
    place: usize,
    low: u32,
    /// By arrival.
    values: List,
    fact: Option<Term>,
}

/// A variable, with its value on each way.
struct Class {
    home: Home,
    values: List,
    /// By side.
    is_held: [bool; 2],
}

impl Merger<'_> {
    pub fn merge(&self) -> (Facts, Vec<(Home, List)>) {
        let (terms, mut facts) = (self.terms, self.arrivals[0].clone());
        for arrival in &self.arrivals[1..] {
            facts.uses_locals |= arrival.uses_locals;
            facts.arguments.extend(&arrival.arguments);
            facts.assumed.retain(|test| arrival.assumed.contains(test));
        }
        facts
            .assumed
            .retain(|test| terms.traits(*test).level < self.cut.level);
        facts.arguments.sort_unstable();
        facts.arguments.dedup();
        let mut pieces = Vec::new();
        let mut values = [EARLIER, LATER].map(|side| {
            let cells = 0..facts.cells[side].len();
            Vec::from_iter(cells.map(|place| self.common(side, place, &mut pieces)))
        });
        terms
            .budget()
            .spend(self.arrivals.len() * (values[0].len() + values[1].len()) / 8);
        pieces.sort_by_key(|piece| (piece.side, Reverse(self.width(piece))));
        let mut classes = Classes {
            merger: self,
            all: Vec::new(),
            by_values: FxHashMap::default(),
        };
        classes.explain(&mut pieces, &values);
        facts.uses_locals |= classes
            .all
            .iter()
            .any(|class| class.values.iter().any(|&it| terms.traits(it).has_address));
        for piece in &pieces {
            let value = &mut values[piece.side][piece.place];
            *value = piece
                .fact
                .map_or(*value, |fact| terms.insert(*value, piece.low, fact));
        }
        for (side, values) in values.into_iter().enumerate() {
            if *values != *facts.values[side] {
                facts.values[side] = values.into();
            }
        }
        (
            facts,
            classes
                .all
                .into_iter()
                .map(|class| (class.home, class.values))
                .collect(),
        )
    }

    fn width(&self, piece: &Piece) -> u32 {
        self.terms.bits(piece.values[0])
    }

    /// Whether bits that have these values keep the first. `old` is their last fact.
    fn stays(&self, values: &[Term], old: Option<Term>) -> bool {
        let (first, terms) = (values[0], self.terms);
        let is_older = |term| terms.traits(term).level < self.cut.level;
        let (forward, back) = values.split_at(self.forward);
        is_older(first)
            && forward.iter().all(|&it| it == first)
            && back
                .iter()
                .all(|&it| self.comes_from(it, first, old.filter(|&old| !terms.is_undefined(old))))
            && !(self.is_cautious
                && old.is_some_and(|old| old != first)
                && (back.iter().any(|&it| it != first) || self.is_worn))
    }

    /// Whether a value that comes round a loop is only ever one of these two, by way of other cuts.
    fn comes_from(&self, value: Term, first: Term, old: Option<Term>) -> bool {
        let (mut seen, mut stack) = (List::new(), List::from_slice(&[value]));
        while let Some(value) = stack.pop() {
            if value == first || Some(value) == old || seen.contains(&value) {
                continue;
            }
            let is_inner =
                self.terms.traits(value).level > self.cut.level && seen.len() < MOST_INNER;
            let Some(sources) = self.sources.get(&value).filter(|_| is_inner) else {
                return false;
            };
            seen.push(value);
            stack.extend(sources.iter().copied());
        }
        true
    }

    /// The bits of a cell that stay. The others are forgotten, and become `pieces` if they are live.
    fn common(&self, side: usize, place: usize, pieces: &mut Vec<Piece>) -> Term {
        let (terms, (entry, live)) = (self.terms, self.arrivals[0].cells[side][place]);
        let whole: List = self
            .arrivals
            .iter()
            .map(|it| it.values[side][place])
            .collect();
        let old = self.cut.facts.values[side].get(place).copied();
        // Once its dead bits are forgotten they stay so, or they would come and go with each turn.
        let is_whole = |&old: &Term| !terms.traits(old).is_forgotten;
        if self.stays(&whole, old.filter(is_whole)) {
            return whole[0];
        }
        let mut common = terms.leaf(Op::Forgotten, terms.bits(entry));
        let is_status = is_status(self.scope, entry);
        let mut starts = SmallVec::<[u32; 8]>::new();
        // Neighbouring constants look like one, although only one of them may stay.
        let is_joined = |&it: &Term| matches!(terms.op(it), Op::Concat | Op::Constant(_));
        if terms.bits(entry) == 64 && whole.iter().all(is_joined) {
            let half_stays = |low| {
                self.stays(
                    &List::from_iter(whole.iter().map(|&it| terms.slice(it, low, 32))),
                    old.map(|it| terms.slice(it, low, 32)),
                )
            };
            starts.extend((half_stays(0) || half_stays(32)).then_some(32));
        }
        for &value in whole.iter().filter(|&&it| terms.op(it) == Op::Concat) {
            // Any other edge, as that of a shift, would move on with each turn of a loop.
            let is_open =
                |part| matches!(terms.op(part), Op::Undefined | Op::Forgotten | Op::Residue);
            let mut was_open = false;
            for (low, part) in terms.parts(value) {
                let is_edge = std::mem::replace(&mut was_open, is_open(part)) != is_open(part);
                starts.extend(
                    (low % 32 == 0 || is_edge && (low % 8 == 0 || low <= 4) || is_status)
                        .then_some(low),
                );
            }
        }
        starts.sort_unstable();
        starts.dedup();
        for (first, length) in runs(terms.bits(entry), live) {
            let inner = || {
                starts
                    .iter()
                    .copied()
                    .filter(|&it| first < it && it < first + length)
            };
            for (low, end) in std::iter::once(first)
                .chain(inner())
                .zip(inner().chain([first + length]))
            {
                let cut = |&value: &Term| terms.slice(value, low, end - low);
                let mut values: List = whole.iter().map(cut).collect();
                if self.stays(&values, old.as_ref().map(cut)) {
                    common = terms.insert(common, low, values[0]);
                    continue;
                }
                let is_lost = |it: &Term| terms.traits(*it).is_forgotten;
                if side == EARLIER && values.iter().any(is_lost) {
                    continue;
                }
                values
                    .iter_mut()
                    .filter(|it| is_lost(it))
                    .for_each(|it| *it = terms.undefined(end - low));
                pieces.push(Piece {
                    side,
                    place,
                    low,
                    values,
                    fact: None,
                });
            }
        }
        common
    }

    fn entry(&self, piece: &Piece) -> Term {
        self.arrivals[0].cells[piece.side][piece.place].0
    }
}

struct Classes<'c> {
    merger: &'c Merger<'c>,
    all: Vec<Class>,
    by_values: FxHashMap<List, usize>,
}

impl Classes<'_> {
    /// Gives each piece its fact. `kept` has the bits that stay.
    fn explain(&mut self, pieces: &mut [Piece], kept: &[Vec<Term>; 2]) {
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
        // What only one version holds may be part of something else, or made of it.
        let is_memory = |class: &Class| terms.op(class.home.cell) == Op::Entry(Cell::Memory);
        let lone = (0..self.all.len())
            .filter(|&it| self.all[it].is_held != [true; 2] && !is_memory(&self.all[it]));
        let mut definitions = FxHashMap::default();
        let mut upcoming = [None, None];
        let (holdings, all) = (OnceCell::new(), &*pieces);
        let holdings =
            || holdings.get_or_init(|| [EARLIER, LATER].map(|side| self.holdings(side, all, kept)));
        let mut lone = Vec::from_iter(lone);
        // What is wider or younger is more likely to be made of the others than the reverse.
        let complexity = |&it: &usize| {
            Reverse((
                terms.bits(self.all[it].home.variable),
                self.all[it].values.iter().max(),
            ))
        };
        lone.sort_by_key(complexity);
        for index in lone {
            let Class { home, values, .. } = &self.all[index];
            let (home, variable) = (*home, home.variable);
            let piece = Piece {
                side: home.side,
                place: 0,
                low: 0,
                values: values.clone(),
                fact: None,
            };
            let is_partnered =
                |other: usize, class: &Class| other != index && class.is_held == [true; 2];

            let only = self.only_value(&piece);
            let is_kept = |&value: &Term| {
                kept[1 - home.side]
                    .iter()
                    .any(|&it| terms.parts(it).any(|part| part.1 == value))
            };
            let mut fact = only
                .filter(is_kept)
                .or_else(|| self.spanned(&piece, &is_partnered))
                .or(only);
            fact = fact.or_else(|| self.derived(index, holdings(), &definitions));
            if fact.is_none() {
                let other = 1 - home.side;
                let all = upcoming[other].get_or_insert_with(|| self.upcoming(other, pieces, kept));
                fact = self
                    .computed(&piece, all)
                    .filter(|&it| self.leaves_out(it, variable, &definitions));
            }

            definitions.extend(fact.map(|fact| (variable, fact)));
        }
        if merger.tactic.is_thorough {
            // The later version may compute a value again although it has that too.
            let mut indices = Vec::from_iter(0..self.all.len());
            indices.sort_by_key(complexity);
            for index in indices {
                let class = &self.all[index];
                if (merger.tactic.relates_all || merger.suspects.contains(&class.home.variable))
                    && !definitions.contains_key(&class.home.variable)
                    && let Some(fact) = self.derived(index, holdings(), &definitions)
                {
                    definitions.insert(class.home.variable, fact);
                }
            }
        }
        if merger.tactic.is_thorough {
            let tested = self.tested(pieces, &holdings()[LATER]);
            definitions.extend(tested.filter(|it| !definitions.contains_key(&it.0)));
        }
        for _ in 0..definitions.len().min(4) {
            let is_own =
                |_, traits: crate::verify::semantics::Traits| traits.level == merger.cut.level;
            let mut rewriter = terms.rewriter(is_own, |term, _| definitions.get(&term).copied());
            pieces
                .iter_mut()
                .for_each(|piece| piece.fact = piece.fact.map(|it| rewriter.rewrite(it)));
        }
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

    /// A variable as another plus what does not change,or as what it is made of on one way.
    fn derived(
        &self,
        index: usize,
        holdings: &[Vec<(Term, List)>; 2],
        definitions: &FxHashMap<Term, Term>,
    ) -> Option<Term> {
        let (terms, Class { home, values, .. }) = (self.merger.terms, &self.all[index]);
        let (bits, piece) = (
            terms.bits(home.variable),
            Piece {
                side: home.side,
                place: 0,
                low: 0,
                values: values.clone(),
                fact: None,
            },
        );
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

    /// A new variable for some bits of a piece.
    fn add(&mut self, piece: &Piece, low: u32, bits: u32) -> Term {
        let (merger, terms) = (self.merger, self.merger.terms);
        let values: List = piece
            .values
            .iter()
            .map(|&it| terms.slice(it, low, bits))
            .collect();
        let (cell, low) = (merger.entry(piece), piece.low + low);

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
        self.all[index].is_held[piece.side] = true;
        Some(terms.is(self.all[index].home.variable, is_plain))
    }

    /// A value of the earlier version that nothing else of the later holds, computed in another way.
    fn rewritten(&mut self, piece: &Piece) -> Option<Term> {
        let (merger, terms) = (self.merger, self.merger.terms);
        let is_test = |cell| terms.op(cell) == Op::Entry(Cell::Test);
        let is_candidate = |class: &Class| {
            let is_wanted = merger.tactic.is_thorough
                || is_test(class.home.cell) && is_test(merger.entry(piece));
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

    fn fits(&self, side: usize, way: usize, own: Term, other: Term) -> bool {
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
                || shift(index, start) % 32 == 0
                    && (low == 0 || start == 0 || (piece.low + low) % 32 == 0))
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
    fn spanned(&self, piece: &Piece, is_offered: &dyn Fn(usize, &Class) -> bool) -> Option<Term> {
        let (terms, mut parts, mut low) = (self.merger.terms, List::new(), 0);
        while low < self.merger.width(piece) {
            parts.push(self.longest(piece, low, is_offered)?.1);
            low += terms.bits(parts[parts.len() - 1]);
        }
        Some(terms.concat(&parts))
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
            .find(|it| terms.op(self.merger.entry(it)) == Op::Entry(Cell::Test))?;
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
