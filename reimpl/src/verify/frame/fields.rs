//! A word into which small registers are packed to be saved, as PowerPC's condition fields are.

use super::evaluate::Evaluator;
use super::lifted::unextended;
use super::value::{Base, Value};
use crate::reg::PhysReg;
use crate::verify::semantics::{Machine, Term};

const FIELD_BITS: u32 = 4;
const WORD_BITS: u32 = 32;

/// For each four bits of a word, which field's entry value they are, counted from 1. Otherwise 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fields(u32);

impl Fields {
    /// Whether `field` is where an instruction that packs all fields puts it.
    pub fn has_in_place(self, field: PhysReg, machine: &Machine) -> bool {
        let place = machine.fields().position(|it| it == field);
        let low = place.map(|place| WORD_BITS - FIELD_BITS * (place as u32 + 1));
        low.is_some_and(|low| self.slice(low, FIELD_BITS, machine) == Value::entry(field))
    }

    pub(super) fn slice(self, low: u32, bits: u32, machine: &Machine) -> Value {
        let shifted = self
            .0
            .checked_shr(low)
            .filter(|_| low.is_multiple_of(FIELD_BITS));
        let kept = u32::MAX.checked_shl(bits - bits % FIELD_BITS).unwrap_or(0);
        match shifted.unwrap_or(0) & !kept {
            0 => Value::Other,
            number if bits == FIELD_BITS => {
                let field = machine.fields().nth(number as usize - 1);
                field.map_or(Value::Other, Value::entry)
            }
            word => Value::Fields(Self(word)),
        }
    }
}

impl Evaluator<'_, '_> {
    pub fn may_be_packed(&self, term: Term) -> bool {
        self.terms.bits(term) == WORD_BITS && self.caller.machine().fields().next().is_some()
    }

    /// Whether `term`, which has `value`, may be such a word with zeros above it.
    pub fn is_packed_word(&self, term: Term, value: Value) -> bool {
        matches!(value, Value::Fields(_) | Value::Untracked)
            && self.may_be_packed(unextended(self.terms, term))
    }

    /// The value of a concatenation whose parts have `values`, if a field is among them.
    pub fn packed(&self, term: Term, values: &[Value]) -> Option<Value> {
        let (machine, mut word) = (self.caller.machine(), 0);
        machine.fields().next()?;
        let parts = self.terms.parts(term).zip(values);
        for ((low, part), value) in
            parts.filter(|it| it.0.0 < WORD_BITS && it.0.0.is_multiple_of(FIELD_BITS))
        {
            word |= match *value {
                Value::Untracked if self.may_be_packed(part) => return Some(Value::Untracked),
                Value::Fields(Fields(inner)) => inner << low,
                Value::At(Base::Entry(reg), 0) => {
                    let place = machine.fields().position(|field| field == reg);
                    place.map_or(0, |place| (place as u32 + 1) << low)
                }
                _ => 0,
            };
        }
        (word != 0).then_some(Value::Fields(Fields(word)))
    }
}
