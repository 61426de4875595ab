//! Whether a term of the later version has the value of one of the earlier, wherever that is defined.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::verify::semantics::{Answer, List, Op, Role, Term, Terms, Valuation, deeper, satisfy};

/// How many parts the solver looks into that only one term has, and how many shared ones in each try.
const MOST_OWN: usize = 300;
const MOST_SHARED: [usize; 2] = [0, 24];
const MOST_CHOICES: usize = 8;
const SAMPLES: usize = 12;
/// How often the solver may fail on the parts of one pair, and filling in undefined bits too.
const MOST_FAILURES: [u32; 2] = [4, 12];
const SOLVING: usize = 0;
const FILLING: usize = 1;
const CONFLICTS: usize = 1_000;

pub struct Comparer<'t> {
    terms: &'t Terms,
    samples: [Valuation<'t>; SAMPLES],
    asks_solver: bool,
    failures_left: [Cell<u32>; 2],
    answers: RefCell<FxHashMap<[Term; 2], bool>>,
}

impl<'t> Comparer<'t> {
    pub fn new(terms: &'t Terms, asks_solver: bool) -> Self {
        let samples = std::array::from_fn(|seed| match seed % 2 {
            0 => Valuation::new(terms, seed as u64 / 2),
            _ => Valuation::with_small_inputs(terms, seed as u64 / 2),
        });
        Self {
            terms,
            samples,
            asks_solver,
            failures_left: Default::default(),
            answers: RefCell::default(),
        }
    }

    pub fn refines(&self, pair: [Term; 2]) -> bool {
        self.start();
        self.holds(pair)
    }

    fn start(&self) {
        for (left, most) in self.failures_left.iter().zip(MOST_FAILURES) {
            left.set(most);
        }
    }

    /// A costly means would else be tried again at each level above a difference.
    fn attempt(&self, means: usize, succeeds: impl FnOnce() -> bool) -> bool {
        let left = &self.failures_left[means];
        let has_succeeded = left.get() > 0 && !self.terms.budget().is_spent() && succeeds();
        left.set(left.get().saturating_sub(u32::from(!has_succeeded)));
        has_succeeded
    }

    fn holds(&self, pair @ [earlier, later]: [Term; 2]) -> bool {
        let terms = self.terms;
        if terms.bits(earlier) != terms.bits(later) {
            return false;
        }
        if earlier == later && !terms.traits(later).is_forgotten || terms.is_undefined(earlier) {
            return true;
        }
        if let Some(&known) = self.answers.borrow().get(&pair) {
            return known;
        }
        // A question about a term's low bits can lead back to the term.
        self.answers.borrow_mut().insert(pair, false);
        let holds = !terms.budget().is_spent()
            && !self.differ_on_sample(pair, &[], 2)
            && (deeper(|| self.part_by_part(pair))
                || terms.traits(earlier).is_wild
                    && self.attempt(FILLING, || {
                        self.once_filled(pair) || self.below_garbage(pair)
                    })
                || self.by_solver(pair, &[]));
        self.answers.borrow_mut().insert(pair, holds);
        holds
    }

    /// Where each of `assumed` holds.
    pub fn refines_if(&self, pair: [Term; 2], assumed: &[Term]) -> bool {
        let under_tests = || {
            let constants =
                Vec::from_iter(assumed.iter().flat_map(|&it| self.terms.consequences(it)));
            let settled = pair.map(self.terms.settler(&constants));
            settled != pair && self.refines(settled)
                || self.asks_solver
                    && (self.terms.bits(pair[0]) == 1 && self.by_tests(pair, assumed)
                        || self.once_chosen(settled, assumed))
        };
        self.refines(pair)
            || !assumed.is_empty()
                && self.terms.bits(pair[0]) == self.terms.bits(pair[1])
                && under_tests()
    }

    /// If-conversion leaves choices whose tests the earlier version has not made on this way, but which follow from those that it has.
    fn once_chosen(&self, pair: [Term; 2], assumed: &[Term]) -> bool {
        let (terms, mut tests) = (self.terms, Vec::new());
        let shared = self.inputs(&pair[..1]);
        let mut left = MOST_OWN;
        terms.visit(&pair[1..], |part| {
            let is_own = left > 0 && !shared.contains(&part);
            left = left.saturating_sub(1);
            tests.extend((is_own && terms.op(part) == Op::Choose).then(|| terms.argument(part)));
            is_own
        });
        if tests.is_empty() || self.differ_on_sample(pair, assumed, SAMPLES) {
            return false;
        }
        let outcome = |&test: &Term| {
            let truths = [true, false].map(|it| terms.truth(it));
            let truth = truths
                .into_iter()
                .find(|&it| self.by_tests([it, test], assumed))?;
            Some([test, truth])
        };
        let known = Vec::from_iter(tests.iter().take(MOST_CHOICES).filter_map(outcome));
        !known.is_empty() && self.refines(pair.map(terms.settler(&known)))
    }

    /// Most pairs that get here differ, and the solver is slow to say so.
    fn by_tests(&self, pair: [Term; 2], assumed: &[Term]) -> bool {
        let inputs = self.inputs(&pair);
        let bears = |&test: &Term| !self.inputs(&[test]).is_disjoint(&inputs);
        self.start();
        let tests = List::from_iter(assumed.iter().copied().filter(bears));
        !tests.is_empty()
            && !self.differ_on_sample(pair, &tests, SAMPLES)
            && self.by_solver(pair, &tests)
    }

    /// Those near the top, which is as far as the solver looks.
    fn inputs(&self, roots: &[Term]) -> FxHashSet<Term> {
        let (terms, mut inputs) = (self.terms, FxHashSet::default());
        terms.visit(roots, |part| {
            inputs.extend(terms.as_constant(part).is_none().then_some(part));
            !is_input(terms, part) && inputs.len() < MOST_OWN
        });
        inputs
    }

    /// On one of the first `count` samples, of those that pass the `tests`.
    fn differ_on_sample(&self, [earlier, later]: [Term; 2], tests: &[Term], count: usize) -> bool {
        let passes = |sample: &&Valuation| tests.iter().all(|&it| sample.value(it).bit(0));
        self.samples[..count].iter().filter(passes).any(|sample| {
            let difference = sample
                .value(earlier)
                .zip(&sample.value(later), |a, b| a ^ b);
            !difference
                .zip(&sample.undefined(earlier), |bits, free| bits & !free)
                .is_zero()
        })
    }

    /// Each operation gives a more defined result for more defined arguments.
    fn part_by_part(&self, pair @ [earlier, later]: [Term; 2]) -> bool {
        let terms = self.terms;
        if let Some(joined) = pair.into_iter().find(|&it| terms.op(it) == Op::Concat) {
            let mut parts = terms.parts(joined);
            return parts.all(|(low, part)| {
                self.holds(pair.map(|it| terms.slice(it, low, terms.bits(part))))
            });
        }
        let [ours, mut theirs] = pair.map(|it| terms.arguments(it));
        if pair.map(|it| terms.op(it)) == [Op::Equal; 2]
            && terms.traits(earlier).is_wild
            && terms.bits(ours[0]) <= 64
        {
            // Two ways to write one test share their difference, up to its sign.
            let wanted = terms.subtract(ours[0], ours[1]);
            let is_alike =
                |(a, b): (usize, usize)| self.holds([wanted, terms.subtract(theirs[a], theirs[b])]);
            if terms.bits(theirs[0]) <= 64 && [(0, 1), (1, 0)].into_iter().any(is_alike) {
                return true;
            }
        }
        // A choice on garbage may go either way.
        if terms.op(earlier) == Op::Choose && terms.is_undefined(ours[0]) {
            let offered = if terms.op(later) == Op::Choose {
                &theirs[1..]
            } else {
                &[later]
            };
            if offered
                .iter()
                .all(|&it| self.holds([ours[1], it]) || self.holds([ours[2], it]))
            {
                return true;
            }
        }
        let commuting: u64 = match terms.op(earlier) {
            Op::Residue if terms.op(later) != Op::Residue => {
                return terms.as_constant(later) == Some(0) || self.holds([ours[0], later]);
            }
            op if op != terms.op(later) || ours.len() != theirs.len() || ours.is_empty() => {
                return false;
            }
            Op::Sum(_) | Op::Multiply | Op::And | Op::Or | Op::Xor | Op::Equal => u64::MAX,
            Op::Opaque { commuting, .. } => commuting.into(),
            _ => 0,
        };
        let commutes = |place: usize| commuting >> place.min(63) & 1 == 1;
        (0..ours.len()).all(|place| {
            let offered =
                || (place..ours.len()).filter(|&it| it == place || commutes(place) && commutes(it));
            let is_needed = |it: usize| commutes(it) && ours[place + 1..].contains(&theirs[it]);
            let fits = |it: &usize| self.holds([ours[place], theirs[*it]]);
            let found = (offered().filter(|&it| !is_needed(it)).find(fits))
                .or_else(|| offered().find(fits));
            found.map(|it| theirs.swap(place, it)).is_some()
        })
    }

    /// The later term may have been simplified with the bits that the earlier one leaves undefined. Those
    /// are mostly zeros, or the rest of what the defined bits were cut from.
    fn once_filled(&self, [earlier, later]: [Term; 2]) -> bool {
        let terms = self.terms;

        [false, true].into_iter().any(|takes_rest| {
            let fill = |term, arguments: &[Term]| match (terms.op(term), arguments) {
                (Op::Concat, &[ref below @ .., last, top])
                    if takes_rest && terms.is_undefined(top) =>
                {
                    let (whole, start) = terms.unsliced(last);
                    let wider = terms.slice(whole, start, terms.bits(last) + terms.bits(top));
                    Some(terms.concat(&[terms.concat(below), wider]))
                }
                (Op::Concat, _) => {
                    let is_open = |it: Term| matches!(terms.op(it), Op::Undefined | Op::Residue);
                    let parts = arguments.iter().map(|&it| {
                        if is_open(it) {
                            terms.constant(0, terms.bits(it))
                        } else {
                            it
                        }
                    });
                    Some(terms.concat(&parts.collect::<List>()))
                }
                _ => None,
            };
            let filled = terms
                .rewriter(|_, traits| traits.is_wild, fill)
                .rewrite(earlier);
            filled != earlier
                && (filled == later && !terms.traits(later).is_forgotten
                    || !terms.traits(filled).is_wild && self.holds([filled, later]))
        })
    }

    /// Arithmetic on a value whose upper bits are undefined has no defined bits above them.
    fn below_garbage(&self, pair @ [earlier, _]: [Term; 2]) -> bool {
        let terms = self.terms;
        let defined = (terms.op(earlier) != Op::Concat).then(|| defined_bits(terms, earlier));
        defined.is_some_and(|bits| {
            bits < terms.bits(earlier) && self.holds(pair.map(|it| terms.resize(it, bits)))
        })
    }

    /// Where each of `assumed` holds. What both terms are made of is first taken for unknown, since
    /// they mostly differ only near the top.
    fn by_solver(&self, pair: [Term; 2], assumed: &[Term]) -> bool {
        let terms = self.terms;
        // The solver asks for equality whatever the undefined bits are.
        let is_hopeless = || {
            pair.iter().any(|&it| terms.traits(it).is_forgotten)
                || !self.samples[0].undefined(pair[0]).is_zero()
        };
        if !self.asks_solver || self.failures_left[SOLVING].get() == 0 || is_hopeless() {
            return false;
        }
        let is_tame = |test: &&Term| !terms.traits(**test).is_wild;
        let mut tests: List = assumed.iter().filter(is_tame).copied().collect();
        let mut tried = FxHashSet::default();
        tests.push(terms.differ(pair));
        MOST_SHARED.into_iter().any(|most_shared| {
            let Some(opened) = self
                .opened(pair, &tests, most_shared)
                .filter(|it| *it != tried)
            else {
                return false;
            };
            tried = opened;
            let role = &mut |term| {
                if tried.contains(&term) {
                    Role::Computed
                } else {
                    Role::Free(None)
                }
            };
            self.attempt(SOLVING, || {
                matches!(satisfy(terms, &tests, CONFLICTS, role), Answer::Impossible)
            })
        })
    }

    /// The parts that the solver looks into. `None` if there is no hope, or if the later term uses a wild
    /// part twice, for the solver would give both uses one value.
    fn opened(
        &self,
        pair: [Term; 2],
        tests: &[Term],
        most_shared: usize,
    ) -> Option<FxHashSet<Term>> {
        let terms = self.terms;
        let (goal, assumed) = tests.split_last()?;
        let mut opened = FxHashSet::from_iter([*goal, terms.argument(*goal)]);
        // By term, how often each of the two, and the assumptions, use it.
        let mut open = BTreeMap::<Term, [u32; 3]>::new();
        for (user, &term) in pair
            .iter()
            .enumerate()
            .chain(assumed.iter().map(|it| (2, it)))
        {
            open.entry(term).or_default()[user] += 1;
        }
        let mut left = [MOST_OWN, most_shared];
        while let Some((term, uses)) = open.pop_last() {
            if uses[1] > 1 && terms.traits(term).is_wild {
                return None;
            }
            let is_shared = uses.iter().filter(|&&count| count > 0).count() > 1;
            let is_wiring = matches!(
                terms.op(term),
                Op::Constant(_)
                    | Op::Immediate(_)
                    | Op::Slice(_)
                    | Op::Concat
                    | Op::Repeat
                    | Op::Not
            );
            let left = &mut left[usize::from(is_shared)];
            let is_opened = is_wiring || *left > 0 && !is_input(terms, term);
            // It is not worth asking whether a value is the same without one of its inputs.
            let is_garbage =
                terms.is_undefined(term) || uses[1] > 0 && terms.traits(pair[0]).is_wild;
            if !is_opened && !is_shared && uses[2] == 0 && !is_garbage {
                return None;
            }
            if is_opened {
                *left -= usize::from(!is_wiring);
                opened.insert(term);
                for argument in terms.arguments(term) {
                    let counts = open.entry(argument).or_default();
                    (0..3).for_each(|user| counts[user] += uses[user].min(1));
                }
            }
        }
        Some(opened)
    }
}

fn is_input(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::Load(_) | Op::Outcome(_)) || terms.arguments(term).is_empty()
}

/// From which bit up a term is undefined.
fn defined_bits(terms: &Terms, term: Term) -> u32 {
    let bits = terms.bits(term);
    let least = || {
        terms.budget().spend(1);
        let all = terms.arguments(term).into_iter();
        all.map(|it| deeper(|| defined_bits(terms, it)))
            .fold(bits, u32::min)
    };
    match terms.op(term) {
        _ if !terms.traits(term).is_wild || terms.budget().is_spent() => bits,
        Op::Concat => terms
            .parts(term)
            .last()
            .filter(|top| terms.is_undefined(top.1))
            .map_or(bits, |top| top.0),
        Op::Sum(_) | Op::Multiply => least(),
        Op::Scale(factor) => bits.min(least() + factor.trailing_zeros()),
        _ => bits,
    }
}
