//! The inputs that both versions run on: registers, memory, and what each call does.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::verify::equivalence::prove::{EARLIER, LATER, Layout, Placement, Span};
use crate::verify::lower::{self, Graph, Label};
use crate::verify::semantics::{
    Answer, Area, List, Number, Op, Role, Term, Terms, Valuation, satisfy,
};

const CONFLICTS: usize = 400;
/// Of the tests that share inputs with a new one, only the latest go to the solver.
const MOST_RELATED: usize = 120;

/// Bytes that the function finds in memory.
#[derive(Clone, Copy)]
pub struct Content {
    pub input: Term,
    pub address: Term,
    /// How many events came before.
    pub epoch: u32,
    pub is_constant: bool,
}

pub struct World<'w> {
    pub terms: &'w Terms,
    pub graphs: &'w [Graph<'w>; 2],
    pub placement: &'w Placement,
    pub layout: &'w Layout,
    arguments: Rc<[Span]>,
    pub valuation: Valuation<'w>,
    /// The tests that have held so far, and for each input those that read it.
    pub path: Vec<Term>,
    readers: FxHashMap<Term, Vec<usize>>,
    /// The legs that no test decides, in their order.
    pub choices: Vec<Label>,
    /// Tests that were taken to hold although no values were found for that.
    pub forced: FxHashSet<Term>,
    pub contents: FxHashMap<Term, Content>,
    pub solver_calls: usize,
}

/// The bytes above the frame that the earlier version names, unless only the later one stores there.
/// Then they may be where the prologue saves something, and otherwise they are arguments.
pub fn arguments_of(graphs: &[Graph; 2]) -> Rc<[Span]> {
    let scope = graphs[EARLIER].scope;
    let is_stored = |side: usize, span: Span| {
        let mut stores = graphs[side]
            .nodes
            .iter()
            .flat_map(|it| &it.step.stores)
            .map(|it| it.0.extent);
        stores.any(|it| {
            lower::place(scope.terms, it.key())
                .is_some_and(|at| Span::new(at, it.count().into()).overlaps(span))
        })
    };
    let above = scope
        .function
        .frame
        .objects
        .iter()
        .filter(|it| it.id.fixed && it.offset >= 0);
    let spans = above.map(|it| Span::new(scope.object_place(it.id), it.size));
    spans
        .filter(|&it| is_stored(EARLIER, it) || !is_stored(LATER, it))
        .collect()
}

impl<'w> World<'w> {
    pub fn new(
        graphs: &'w [Graph<'w>; 2],
        placement: &'w Placement,
        layout: &'w Layout,
        arguments: Rc<[Span]>,
        seed: u64,
    ) -> Self {
        let scope = graphs[0].scope;
        let (terms, mut valuation) = (scope.terms, Valuation::new(scope.terms, seed));
        let incoming = scope.address(Area::Incoming, 0);
        let top = valuation.value(incoming).signed() - i128::from(scope.machine.roles.cfa_offset);
        valuation.give([(incoming, Number::new(top, scope.word()))]);
        Self {
            terms,
            graphs,
            placement,
            layout,
            arguments,
            valuation,
            path: Vec::new(),
            readers: FxHashMap::default(),
            choices: Vec::new(),
            forced: FxHashSet::default(),
            contents: FxHashMap::default(),
            solver_calls: 0,
        }
    }

    /// Whether a witness may choose its value.
    pub fn is_input(&self, term: Term) -> bool {
        matches!(
            self.terms.op(term),
            Op::Initial(_)
                | Op::Variable { .. }
                | Op::Outcome(_)
                | Op::Load(_)
                | Op::Opaque { .. }
                | Op::Pack
                | Op::Unpack
        )
    }

    /// With `through_opaque`, what the opaque operations are made of in place of their results.
    pub fn inputs(&self, roots: &[Term], through_opaque: bool) -> List {
        let mut inputs = List::new();
        self.terms.visit(roots, |part| {
            let is_made = matches!(
                self.terms.op(part),
                Op::Opaque { .. } | Op::Pack | Op::Unpack | Op::Load(_)
            );
            let is_input = self.is_input(part) && !(through_opaque && is_made);
            inputs.extend(is_input.then_some(part));
            !is_input
        });
        inputs
    }

    /// The inputs that two results of one opaque operation do not share, if the earlier merges its result
    /// into an undefined vector. That leaves open only the elements which the operation does not compute.
    pub fn merged_inputs(&self, pair: [Term; 2]) -> Option<Vec<[Term; 2]>> {
        let terms = self.terms;
        let [ours, theirs] = pair.map(|it| terms.arguments(it));
        let merges = matches!(pair.map(|it| terms.op(it)), [op @ Op::Opaque { .. }, other] if op == other)
            && ours.len() == theirs.len()
            && ours
                .first()
                .is_some_and(|&it| terms.is_undefined(it) && terms.bits(it) == terms.bits(pair[0]));
        merges.then(|| {
            // They may have been swapped.
            let lone = |all: &[Term], others: &[Term]| {
                Vec::from_iter(all[1..].iter().copied().filter(|it| !others.contains(it)))
            };
            let lone = lone(&ours, &theirs).into_iter().zip(lone(&theirs, &ours));
            lone.map(<[Term; 2]>::from).collect()
        })
    }

    /// Whether the later version may keep its own data there.
    pub fn is_free(&self, span: Span) -> bool {
        self.layout.is_free(span) && !self.arguments.iter().any(|it| it.overlaps(span))
    }

    pub fn holds(&self, test: Term) -> bool {
        match self.terms.positive(test) {
            _ if self.forced.contains(&test) => true,
            _ if !self.forced.is_empty() && self.forced.contains(&self.terms.not(test)) => false,
            _ => self.valuation.value(test).bit(0),
        }
    }

    /// Makes a test hold as well as those before it, by changing few inputs. Returns whether it could.
    pub fn assume(&mut self, test: Term) -> bool {
        if let Some(truth) = self.terms.as_truth(test) {
            return truth;
        }
        let inputs = self.inputs(&[test], false);
        if !self.holds(test) && !self.solve(test, &inputs) {
            return false;
        }
        // An opaque result would change with its arguments.
        for input in inputs {
            self.valuation.pin(input);
            self.readers.entry(input).or_default().push(self.path.len());
        }
        self.path.push(test);
        true
    }

    fn solve(&mut self, test: Term, inputs: &[Term]) -> bool {
        self.solver_calls += 1;
        let terms = self.terms;
        // First only the new test's own inputs may change, which keeps most of the path out of it.
        let mut free: FxHashSet<Term> = inputs.iter().copied().collect();
        for _ in 0..2 {
            let mut related: Vec<usize> = free
                .iter()
                .filter_map(|it| self.readers.get(it))
                .flatten()
                .copied()
                .collect();
            related.sort_unstable();
            related.dedup();
            let latest = &related[related.len().saturating_sub(MOST_RELATED)..];
            let tests: Vec<Term> = latest
                .iter()
                .map(|&it| self.path[it])
                .chain([test])
                .collect();
            let role = &mut |term| match terms.op(term) {
                _ if free.contains(&term) => Role::Free(Some(self.valuation.value(term))),
                _ if self.is_input(term) || terms.arguments(term).is_empty() => {
                    Role::Fixed(self.valuation.value(term))
                }
                Op::Residue => Role::Fixed(self.valuation.value(term)),
                _ => Role::Computed,
            };
            match satisfy(terms, &tests, CONFLICTS, role) {
                Answer::Possible(values) => {
                    self.valuation.give(values);
                    return true;
                }
                Answer::GaveUp => return false,
                Answer::Impossible => {}
            }
            let known = free.len();
            free.extend(self.inputs(&tests, false));
            if free.len() == known {
                break;
            }
        }
        false
    }
}
