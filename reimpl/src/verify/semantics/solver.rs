//! Finds values that make tests true, or shows that there are none, by turning terms into clauses.

use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;

use super::number::Number;
use super::term::{Op, Term, Terms, deeper};

/// A larger formula is not put to the solver.
const MOST_GATES: usize = 120_000;
/// In steps of the budget.
const GATE_COST: usize = 10;
const CONFLICT_COST: usize = 100;

pub enum Answer {
    /// A value for each input that the tests depend on.
    Possible(Vec<(Term, Number)>),
    Impossible,
    GaveUp,
}

/// What the solver is to make of a term.
pub enum Role {
    /// What its operation says. An opaque one gives equal results for equal arguments.
    Computed,
    /// Any value, whatever its arguments are, but this one if that will do.
    Free(Option<Number>),
    Fixed(Number),
}

/// Whether all of `tests` can hold at once. It gives up after `conflicts`, and never looks at a clock.
pub fn satisfy(
    terms: &Terms,
    tests: &[Term],
    conflicts: usize,
    role: &mut dyn FnMut(Term) -> Role,
) -> Answer {
    if terms.budget().is_spent() {
        return Answer::GaveUp;
    }
    let mut sat = batsat::Solver::new(SolverOpts::default(), Patience(conflicts));
    let one = Lit::new(sat.new_var_default(), true);
    sat.add_clause_reuse(&mut vec![one]);
    let mut circuit = Circuit {
        terms,
        role,
        sat,
        one,
        gates: FxHashMap::default(),
        wires: FxHashMap::default(),
        inputs: Vec::new(),
        opaque: FxHashMap::default(),
    };
    for &test in tests {
        let wire = circuit.wires(test)[0];
        circuit.clause(&[wire]);
    }
    terms.budget().spend(GATE_COST * circuit.gates.len());
    if circuit.gates.len() > MOST_GATES || terms.budget().is_spent() {
        return Answer::GaveUp;
    }
    let answer = circuit.sat.solve_limited(&[]);
    (terms.budget())
        .spend((CONFLICT_COST + circuit.gates.len() / 16) * circuit.sat.num_conflicts() as usize);
    if answer != lbool::TRUE {
        return if answer == lbool::FALSE {
            Answer::Impossible
        } else {
            Answer::GaveUp
        };
    }
    let is_set = |&wire: &Lit| circuit.sat.value_lit(wire) == lbool::TRUE;
    let value = |input: &Term| {
        (
            *input,
            Number::from_bits(circuit.wires[input].iter().map(is_set)),
        )
    };
    Answer::Possible(circuit.inputs.iter().map(value).collect())
}

/// How many more clauses may be learnt.
struct Patience(usize);

impl Callbacks for Patience {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self
            .0
            .saturating_sub(usize::from(matches!(kind, ClauseKind::Learnt)));
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

struct Circuit<'c> {
    terms: &'c Terms,
    role: &'c mut dyn FnMut(Term) -> Role,
    sat: batsat::Solver<Patience>,
    one: Lit,
    /// The output of each choice, by its test and its two sides. All gates are choices.
    gates: FxHashMap<[Lit; 3], Lit>,
    wires: FxHashMap<Term, Rc<[Lit]>>,
    inputs: Vec<Term>,
    opaque: FxHashMap<Op, Vec<Term>>,
}

impl Circuit<'_> {
    fn clause(&mut self, literals: &[Lit]) {
        self.sat.add_clause_reuse(&mut literals.to_vec());
    }

    fn choose(&mut self, test: Lit, yes: Lit, no: Lit) -> Lit {
        let one = self.one;
        let known = |side: Lit, if_same: Lit| match side.var() == test.var() {
            true => {
                if side == test {
                    if_same
                } else {
                    !if_same
                }
            }
            false => side,
        };
        let (yes, no) = (known(yes, one), known(no, !one));
        match () {
            _ if test == one || yes == no => return yes,
            _ if test == !one => return no,
            _ if (yes, no) == (one, !one) => return test,
            _ if (yes, no) == (!one, one) => return !test,
            _ if !test.sign() => return self.choose(!test, no, yes),
            _ if self.gates.len() > MOST_GATES => return one,
            _ => {}
        }
        if let Some(&out) = self.gates.get(&[test, yes, no]) {
            return out;
        }
        let out = Lit::new(self.sat.new_var(lbool::UNDEF, true), true);
        for (taken, side) in [(test, yes), (!test, no)] {
            self.clause(&[!taken, !side, out]);
            self.clause(&[!taken, side, !out]);
        }
        self.gates.insert([test, yes, no], out);
        out
    }

    fn gate(&mut self, op: Op, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        match op {
            Op::And => self.choose(a, b, !self.one),
            Op::Or => self.choose(a, self.one, b),
            _ => self.choose(a, !b, b),
        }
    }

    fn constant(&self, value: &Number) -> Vec<Lit> {
        let wire = |place| {
            if value.bit(place) {
                self.one
            } else {
                !self.one
            }
        };
        (0..value.bits()).map(wire).collect()
    }

    fn choose_all(&mut self, test: Lit, yes: &[Lit], no: &[Lit]) -> Vec<Lit> {
        let pairs = yes.iter().zip(no);
        pairs
            .map(|(&yes, &no)| self.choose(test, yes, no))
            .collect()
    }

    /// The sum, and the carry out of it.
    fn add(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Vec<Lit>, Lit) {
        let mut sum = Vec::new();
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.gate(Op::Xor, a, b);
            sum.push(self.gate(Op::Xor, differ, carry));
            carry = self.choose(differ, carry, a);
        }
        (sum, carry)
    }

    /// The difference, and whether `a` is at least `b`.
    fn subtract(&mut self, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Lit) {
        self.add(a, &Vec::from_iter(b.iter().map(|&wire| !wire)), self.one)
    }

    fn negate_if(&mut self, test: Lit, a: &[Lit]) -> Vec<Lit> {
        let negative = self.subtract(&vec![!self.one; a.len()], a).0;
        self.choose_all(test, &negative, a)
    }

    fn multiply(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let mut product = vec![!self.one; a.len()];
        for (place, &digit) in b.iter().enumerate() {
            let row = self.choose_all(digit, a, &vec![!self.one; a.len() - place]);
            let sum = self.add(&product[place..], &row, !self.one).0;
            product[place..].copy_from_slice(&sum);
        }
        product
    }

    fn divide(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let divisor = [b, &[!self.one]].concat();
        let (mut rest, mut quotient) = (vec![!self.one; divisor.len()], a.to_vec());
        for digit in quotient.iter_mut().rev() {
            rest.rotate_right(1);
            rest[0] = *digit;
            let (less, fits) = self.subtract(&rest, &divisor);
            (rest, *digit) = (self.choose_all(fits, &less, &rest), fits);
        }
        quotient
    }

    /// Towards the first wire.
    fn shift(&mut self, mut a: Vec<Lit>, count: &[Lit], fill: Lit) -> Vec<Lit> {
        for (place, &digit) in count.iter().enumerate() {
            let mut moved = a[a.len().min(1 << place.min(31))..].to_vec();
            moved.resize(a.len(), fill);
            a = self.choose_all(digit, &moved, &a);
        }
        a
    }

    fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(self.one, |so_far, (&a, &b)| {
            let differ = self.gate(Op::Xor, a, b);
            self.gate(Op::And, so_far, !differ)
        })
    }

    fn input(&mut self, term: Term, preferred: Option<Number>) -> Vec<Lit> {
        self.inputs.push(term);
        let wire = |place| {
            let polarity =
                (preferred.as_ref()).map_or(lbool::UNDEF, |it| lbool::new(it.bit(place)));
            Lit::new(self.sat.new_var(polarity, true), true)
        };
        (0..self.terms.bits(term)).map(wire).collect()
    }

    fn wires(&mut self, term: Term) -> Rc<[Lit]> {
        if let Some(known) = self.wires.get(&term) {
            return Rc::clone(known);
        }
        let wires: Rc<[Lit]> = match (self.role)(term) {
            _ if self.gates.len() > MOST_GATES => vec![self.one; self.terms.bits(term) as usize],
            Role::Computed => deeper(|| self.compute(term)),
            Role::Free(preferred) => self.input(term, preferred),
            Role::Fixed(value) => self.constant(&value),
        }
        .into();
        self.wires.insert(term, Rc::clone(&wires));
        wires
    }

    fn compute(&mut self, term: Term) -> Vec<Lit> {
        let (op, bits, zero) = (self.terms.op(term), self.terms.bits(term), !self.one);
        let arguments = self.terms.arguments(term).into_iter();
        let arguments: Vec<Rc<[Lit]>> = arguments.map(|it| self.wires(it)).collect();
        let constant = |this: &Self, value: i64| this.constant(&Number::new(value.into(), bits));
        let top = |wires: &[Lit]| wires.last().copied().unwrap_or(zero);
        match (op, &arguments[..]) {
            (Op::Constant(value) | Op::Immediate(value), _) => constant(self, value),
            (Op::Slice(low), [a]) => a[low as usize..][..bits as usize].to_vec(),
            (Op::Concat, _) => arguments.concat(),
            (Op::Repeat, [a]) => vec![a[0]; bits as usize],
            (Op::Sum(value), _) => (arguments.iter()).fold(constant(self, value), |sum, part| {
                self.add(&sum, part, zero).0
            }),
            (Op::Scale(factor), [a]) => {
                let product = self.multiply(
                    a,
                    &self.constant(&Number::new(i128::from(factor).abs(), bits)),
                );
                self.negate_if(if factor < 0 { self.one } else { zero }, &product)
            }
            (Op::Multiply, [a, b]) => self.multiply(a, b),
            (Op::Divide { signed }, [a, b]) => {
                let signs = [a, b].map(|it| if signed { top(it) } else { zero });
                let [a, b] = [self.negate_if(signs[0], a), self.negate_if(signs[1], b)];
                let (quotient, sign) =
                    (self.divide(&a, &b), self.gate(Op::Xor, signs[0], signs[1]));
                self.negate_if(sign, &quotient)
            }
            (Op::Not, [a]) => a.iter().map(|&wire| !wire).collect(),
            (Op::And | Op::Or | Op::Xor, [a, b]) => {
                (a.iter().zip(b.iter()).map(|(&a, &b)| self.gate(op, a, b))).collect()
            }
            (Op::ShiftLeft, [a, count]) => {
                let shifted = self.shift(a.iter().rev().copied().collect(), count, zero);
                shifted.into_iter().rev().collect()
            }
            (Op::ShiftRight { signed }, [a, count]) => {
                self.shift(a.to_vec(), count, if signed { top(a) } else { zero })
            }
            (Op::CountOnes, [a]) => {
                let none = constant(self, 0);
                (a.iter()).fold(none.clone(), |count, &wire| self.add(&count, &none, wire).0)
            }
            (Op::Equal, [a, b]) => vec![self.equal(a, b)],
            (Op::Less { signed }, [a, b]) => {
                let below = !self.subtract(a, b).1;
                let signs_differ = if signed {
                    self.gate(Op::Xor, top(a), top(b))
                } else {
                    zero
                };
                vec![self.gate(Op::Xor, below, signs_differ)]
            }
            (Op::Choose, [test, a, b]) => self.choose_all(test[0], a, b),
            (Op::Either, [a, _]) => a.to_vec(),
            _ => self.opaque(term, &arguments.concat()),
        }
    }

    fn opaque(&mut self, term: Term, arguments: &[Lit]) -> Vec<Lit> {
        let (terms, wires) = (self.terms, self.input(term, None));
        let widths = |term| Vec::from_iter(terms.arguments(term).iter().map(|&it| terms.bits(it)));
        let mut others = self.opaque.remove(&terms.op(term)).unwrap_or_default();
        let is_alike = |&&other: &&Term| {
            terms.bits(other) == terms.bits(term) && widths(other) == widths(term)
        };
        for &other in others.iter().filter(is_alike) {
            let theirs = terms.arguments(other).into_iter().map(|it| self.wires(it));
            let (theirs, result) = (Vec::from_iter(theirs).concat(), self.wires(other));
            let (same_arguments, same_result) =
                (self.equal(arguments, &theirs), self.equal(&wires, &result));
            self.clause(&[!same_arguments, same_result]);
        }
        others.push(term);
        self.opaque.insert(terms.op(term), others);
        wires
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reg::PhysReg;
    use crate::verify::semantics::Valuation;
    use crate::verify::semantics::normalize::tests::{Drawer, terms};

    #[test]
    fn a_circuit_computes_what_eval_does() {
        for seed in 0..3_000 {
            let terms = &terms();
            let mut drawer = Drawer { terms, state: seed };
            let bits = [1, 8, 32, 64][drawer.below(4) as usize];
            let [drawn, _] = drawer.expression(bits, 1 + seed as u32 % 3);
            let mut valuation = Valuation::new(terms, 0);
            valuation.give(drawer.inputs());
            let value = terms.number(&valuation.value(drawn));
            let test = terms.intern(Op::Equal, &[drawn, value], 1);
            let role = &mut |term| {
                valuation
                    .given(term)
                    .cloned()
                    .map_or(Role::Computed, Role::Fixed)
            };
            let answer = satisfy(terms, &[terms.intern(Op::Not, &[test], 1)], 10, role);
            assert!(
                matches!(answer, Answer::Impossible),
                "{}",
                terms.show(drawn, 9)
            );
        }
    }

    #[test]
    fn a_solution_makes_the_test_true() {
        let mut solved = 0;
        for seed in 0..400 {
            let terms = &terms();
            let [test, _] = Drawer { terms, state: seed }.expression(1, 3);
            if let Answer::Possible(inputs) = satisfy(terms, &[test], 200, &mut |_| Role::Computed)
            {
                let mut valuation = Valuation::new(terms, 0);
                valuation.give(inputs);
                assert!(valuation.value(test).bit(0), "{}", terms.show(test, 9));
                solved += 1;
            }
        }
        assert!(solved > 250, "{solved}");
    }

    #[test]
    fn an_opaque_operation_is_a_function_and_no_more() {
        let t = &terms();
        let [x, y] = [1, 2].map(|number| t.leaf(Op::Initial(PhysReg(number)), 8));
        let op = Op::Opaque {
            name: t.name("f"),
            result: 0,
            commuting: 0,
        };
        let differ = t.not(t.equal(t.build(op, &[x], 8), t.build(op, &[y], 8)));
        let answer = |tests: &[Term]| satisfy(t, tests, 1000, &mut |_| Role::Computed);
        assert!(matches!(answer(&[differ]), Answer::Possible(_)));
        assert!(matches!(
            answer(&[differ, t.equal(x, y)]),
            Answer::Impossible
        ));
    }
}
