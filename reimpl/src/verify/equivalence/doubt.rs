//! Tells a value that is lost from a rewrite that the proof does not know.
//!
//! A lost value leaves another of the program's values, or garbage, in its place. A rewrite leaves
//! an operation that the earlier version does not have there, and takes away one that it has.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::code::Code;
use super::demands::{Demand, Site};
use super::meaning::CHOOSE;
use super::product::Product;
use super::step::StepId;
use super::term::{Area, Kind, Term, Terms};

/// What a census counts additions under.
const ADDITION: u64 = 0;

/// How often each operation occurs, and a step that has it.
type Census = FxHashMap<u64, (u32, StepId)>;

pub struct Doubts<'d> {
    product: &'d Product<'d>,
    codes: [&'d Code<'d>; 2],
    in_function: [Census; 2],
    in_segment: FxHashMap<u32, [Census; 2]>,
    /// The version and step of the first rewrite that was let pass.
    pub first: Option<(usize, StepId)>,
}

impl<'d> Doubts<'d> {
    pub fn new(product: &'d Product<'d>) -> Self {
        let codes = product.segments[0]
            .states
            .each_ref()
            .map(|state| state.code);
        Self {
            product,
            codes,
            in_function: codes.map(|code| census(code, 0..code.steps.len() as StepId)),
            in_segment: FxHashMap::default(),
            first: None,
        }
    }

    /// Whether the later version has an operation in a segment that the earlier has nowhere.
    pub fn has_new_operation(&self, segment: usize) -> bool {
        let state = &self.product.segments[segment].states[1];
        let steps = state
            .path
            .iter()
            .copied()
            .filter(|&step| !state.code.step(step).builds_frame);
        census(state.code, steps)
            .keys()
            .any(|operation| *operation != ADDITION && !self.in_function[0].contains_key(operation))
    }

    /// Whether two terms that differ as they stand may be one value in two spellings.
    pub fn excuses(&mut self, demand: Demand) -> bool {
        let version = self.codes[0].version;
        let terms = version.terms;
        let cores = demand.terms.map(|term| core(terms, term));
        // How a call sequence moves a stack pointer that is no constant is only known roughly.
        if matches!(terms.kind(cores[0]), Kind::Address(Area::Body(_), _))
            && version.has_dynamic_stack()
        {
            return true;
        }
        // A far offset may be built by operations that are known by name only.
        let is_opaque_constant = |input: &Term| {
            let node = terms.node(*input);
            !node.is_open
                && !node.is_local
                && !matches!(
                    node.kind,
                    Kind::Constant(_) | Kind::Address(..) | Kind::Undefined | Kind::Initial(_)
                )
        };
        if matches!(
            cores.map(|core| terms.kind(core)),
            [Kind::Address(..), Kind::Add]
        ) && terms.arguments(cores[1]).iter().any(is_opaque_constant)
        {
            return true;
        }
        if matches!(terms.kind(cores[0]), Kind::Apply { name, .. } if name == terms.name(CHOOSE))
            && self
                .product
                .segments
                .iter()
                .any(|segment| segment.states[0].selects != segment.states[1].selects)
        {
            return true;
        }
        let [before, after] = cores.map(|term| identity(terms, term));
        let is_computed = |term| {
            !matches!(
                terms.kind(term),
                Kind::Undefined | Kind::Entry(_) | Kind::Initial(_) | Kind::Outcome { .. }
            )
        };
        let local = match demand.site {
            Site::Segment(index) => Some(&*self.in_segment.entry(index).or_insert_with(|| {
                let states = &self.product.segments[index as usize].states;
                states
                    .each_ref()
                    .map(|state| census(state.code, state.path.iter().copied()))
            })),
            _ => None,
        };
        // A step of one version with an operation that the other has less often.
        let excess = |censuses: &[Census; 2], side: usize, operation: Option<u64>| {
            let &(count, step) = censuses[side].get(&operation?)?;
            let other = censuses[1 - side]
                .get(&operation?)
                .map_or(0, |found| found.0);
            (count > other).then_some((side, step, other))
        };
        let only = |side, operation| {
            excess(&self.in_function, side, operation).filter(|found| found.2 == 0)
        };
        let here = |side, operation| excess(local?, side, operation);
        let (is_new, is_gone) = (
            only(1, after),
            only(0, before).filter(|_| is_computed(cores[1])),
        );
        let is_traded = match (before, after) {
            (Some(_), Some(_)) => here(0, before).and(here(1, after)),
            (Some(_), None) => here(0, before).filter(|_| is_computed(cores[1])),
            (None, _) => here(1, after).filter(|_| is_computed(cores[0])),
        };
        let may_simplify = !version.prover.facts.laws_of_zero().is_empty()
            && terms.arguments(cores[0]).iter().any(|&input| {
                let input = if matches!(terms.kind(input), Kind::Scale(_)) {
                    terms.argument(input)
                } else {
                    input
                };
                terms.as_constant(input) == Some(0) || terms.node(input).is_pending
            });
        let is_simplified = excess(
            &self.in_function,
            0,
            before.or((terms.kind(cores[0]) == Kind::Add).then_some(ADDITION)),
        )
        .filter(|_| may_simplify);
        let found = is_new.or(is_traded).or(is_gone).or(is_simplified);
        self.first = self.first.or(found.map(|(side, step, _)| (side, step)));
        found.is_some()
    }
}

/// What a term is cut from or offset from.
fn core(terms: &Terms, mut term: Term) -> Term {
    while matches!(
        terms.kind(term),
        Kind::Slice(_) | Kind::Offset(_) | Kind::Residue
    ) {
        term = terms.argument(term);
    }
    term
}

/// A hash of an operation's name and immediates, or of a symbol. The other kinds are understood in full.
fn identity(terms: &Terms, term: Term) -> Option<u64> {
    match terms.kind(term) {
        Kind::Apply { name, .. } => {
            let kinds = terms
                .arguments(term)
                .into_iter()
                .map(|input| terms.kind(input));
            let immediates =
                kinds.map(|kind| Some(kind).filter(|kind| matches!(kind, Kind::Immediate(_))));
            Some(FxBuildHasher.hash_one((name, immediates.collect::<Vec<_>>())))
        }
        kind @ (Kind::Symbol(_)
        | Kind::Canary
        | Kind::Masked
        | Kind::SignExtend
        | Kind::Scale(_)
        | Kind::Equal) => Some(FxBuildHasher.hash_one(kind)),
        _ => None,
    }
}

fn census(code: &Code, steps: impl Iterator<Item = StepId>) -> Census {
    let terms = code.version.terms;
    let (mut census, mut seen) = (Census::default(), FxHashSet::default());
    for id in steps {
        let mut stack: Vec<Term> = code.step(id).terms().collect();
        seen.clear();
        while let Some(term) = stack.pop() {
            let addition = (terms.kind(term) == Kind::Add).then_some(ADDITION);
            if let Some(operation) = identity(terms, term)
                .or(addition)
                .filter(|&operation| seen.insert(operation))
            {
                census.entry(operation).or_insert((0, id)).0 += 1;
            }
            stack.extend(terms.arguments(term));
        }
    }
    census
}
