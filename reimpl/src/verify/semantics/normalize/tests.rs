//! Random expressions have the value of what they are simplified to.

use crate::reg::PhysReg;
use crate::verify::budget::Budget;
use crate::verify::semantics::eval::{Valuation, scrambled};
use crate::verify::semantics::{Number, Op, Term, Terms};

pub struct Drawer<'t> {
    pub terms: &'t Terms,
    pub state: u64,
}

impl Drawer<'_> {
    pub fn below(&mut self, bound: u32) -> u32 {
        self.state = scrambled(self.state);
        (self.state % u64::from(bound)) as u32
    }

    pub fn value(&mut self) -> i64 {
        let edges = [0, 1, -1, 2, 4, 8, 0xff, -16, 127, -128, i64::MIN, i64::MAX];
        let place = self.below(edges.len() as u32 + 4) as usize;
        edges.get(place).copied().unwrap_or(self.state as i64)
    }

    pub fn inputs(&mut self) -> Vec<(Term, Number)> {
        let input = |number| {
            (
                self.terms.leaf(Op::Initial(PhysReg(number)), 64),
                Number::new(self.value().into(), 64),
            )
        };
        (0..3).map(input).collect()
    }

    /// One expression as it is drawn, and simplified.
    pub fn expression(&mut self, bits: u32, depth: u32) -> [Term; 2] {
        let terms = self.terms;
        let signed = self.below(2) == 0;
        let other = [1, 8, 16, 32, 64][self.below(5) as usize];
        let (op, widths) = match self.below(if depth == 0 { 3 } else { 24 }) {
            0 => return [terms.constant(self.value(), bits); 2],
            1 | 2 => {
                let input = terms.leaf(Op::Initial(PhysReg(self.below(3) as u16)), 64);
                return [terms.resize(input, bits); 2];
            }
            3..=5 if other > bits => (
                Op::Slice(self.below(2) * self.below(other - bits + 1)),
                vec![other],
            ),
            6..=8 if bits > 1 => {
                let low = if other < bits {
                    other
                } else {
                    1 + self.below(bits - 1)
                };
                (Op::Concat, vec![low, bits - low])
            }
            9 => (Op::Repeat, vec![1]),
            10 => (Op::Scale(self.value()), vec![bits]),
            11 => (Op::Multiply, vec![bits; 2]),
            12 => (Op::Not, vec![bits]),
            13 => (Op::And, vec![bits; 2]),
            14 => (Op::Or, vec![bits; 2]),
            15 => (Op::Xor, vec![bits; 2]),
            16 => (Op::ShiftLeft, vec![bits, other.min(6)]),
            17 => (Op::ShiftRight { signed }, vec![bits, other.min(6)]),
            18 => (Op::Choose, vec![1, bits, bits]),
            19 if signed => (Op::CountOnes, vec![bits]),
            20 if bits <= 8 => (Op::Divide { signed }, vec![bits; 2]),
            draw if bits == 1 && draw % 2 == 0 => (Op::Equal, vec![other; 2]),
            _ if bits == 1 => (Op::Less { signed }, vec![other; 2]),
            _ => (Op::Sum(self.value()), vec![bits; 2]),
        };
        let drawn: Vec<_> = widths
            .iter()
            .map(|&it| self.expression(it, depth - 1))
            .collect();
        let side = |side: usize| Vec::from_iter(drawn.iter().map(|pair| pair[side]));
        [
            terms.intern(op, &side(0), bits),
            terms.build(op, &side(1), bits),
        ]
    }
}

pub fn terms() -> Terms {
    Terms::new(Budget::of(&Default::default()))
}

#[test]
fn simplifying_keeps_the_value() {
    for seed in 0..40_000 {
        let terms = &terms();
        let mut drawer = Drawer { terms, state: seed };
        let bits = [1, 1, 8, 32, 64][drawer.below(5) as usize];
        let [drawn, simple] = drawer.expression(bits, 1 + seed as u32 % 4);
        for _ in 0..4 {
            let mut valuation = Valuation::new(terms, 0);
            valuation.give(drawer.inputs());
            let [a, b] = [drawn, simple].map(|term| valuation.value(term));
            assert_eq!(a, b, "{}\n{}", terms.show(drawn, 9), terms.show(simple, 9));
        }
    }
}

#[test]
fn what_may_be_undefined_does_not_cancel() {
    let t = terms();
    let wild = t.concat(&[t.leaf(Op::Initial(PhysReg(1)), 8), t.undefined(24)]);
    for term in [
        t.xor(wild, wild),
        t.subtract(wild, wild),
        t.equal(wild, wild),
        t.less(wild, wild),
    ] {
        assert!(t.traits(term).is_wild, "{}", t.show(term, 4));
    }
}

#[test]
fn spellings_of_one_value_are_one_term() {
    let t = terms();
    let [x, y] = [1, 2].map(|number| t.leaf(Op::Initial(PhysReg(number)), 64));
    let sum = t.offset(t.add(x, y), 5);
    assert_eq!(t.concat(&[t.slice(sum, 0, 32), t.slice(sum, 32, 32)]), sum);
    assert_eq!(t.rotate_left(t.rotate_left(sum, 12), 52), sum);
    assert_eq!(t.add(t.offset(y, 5), x), sum);
    assert_eq!(t.add(x, x), t.shift_left(x, 1));
    assert_eq!(t.is_zero(t.subtract(y, x)), t.equal(x, y));
    assert_eq!(
        t.and(x, t.constant(0xff, 64)),
        t.zero_extend(t.resize(x, 8), 64)
    );
    assert_eq!(t.or(t.less(x, y), t.equal(x, y)), t.not(t.less(y, x)));
}
