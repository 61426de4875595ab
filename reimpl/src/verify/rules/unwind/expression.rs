//! Runs a DWARF expression on a symbolic state.
//!
//! gimli computes with numbers, so each symbolic base gets a stretch of the number line to itself.

use gimli::{Encoding, EndianSlice, EvaluationResult, Expression, Format, LittleEndian, Location};

use crate::verify::calls::Caller;
use crate::verify::frame::{Base, FrameState, Value};

const STRETCH_BITS: u32 = 48;
/// An expression may loop.
const MAX_STEPS: u32 = 256;
const ENCODING: Encoding = Encoding {
    address_size: 8,
    format: Format::Dwarf32,
    version: 5,
};

/// The expression's value, with `initial` on its stack to begin with.
pub fn evaluate(
    bytes: &[u8],
    initial: Option<Value>,
    state: &FrameState,
    caller: &Caller,
) -> Value {
    run(bytes, initial, state, caller).unwrap_or_else(|value| value)
}

/// Fails with what stands for the result if the expression reads something that has no number.
fn run(
    bytes: &[u8],
    initial: Option<Value>,
    state: &FrameState,
    caller: &Caller,
) -> Result<Value, Value> {
    let (machine, mut numbers) = (caller.machine(), Numbers::default());
    let mut evaluation = Expression(EndianSlice::new(bytes, LittleEndian)).evaluation(ENCODING);
    evaluation.set_max_iterations(MAX_STEPS);
    if let Some(initial) = initial {
        evaluation.set_initial_value(numbers.of(initial)?);
    }
    let mut result = evaluation.evaluate();
    loop {
        result = match result.map_err(|_| Value::Untracked)? {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresRegister { register, .. } => {
                let name = machine
                    .abi
                    .dwarf_register(register.0, machine.target)
                    .ok_or(Value::Untracked)?;
                let value = match machine.abi.vector_measure(&name, &caller.signature()) {
                    Some(measure) => Value::Const(measure),
                    None => state.read(machine.tables.reg(&name).ok_or(Value::Untracked)?, machine),
                };
                evaluation.resume_with_register(gimli::Value::Generic(numbers.of(value)?))
            }
            EvaluationResult::RequiresMemory { address, .. } => {
                // The walk does not remember every slot, so one that it does not know proves nothing.
                let slot = state
                    .slot_at(numbers.value(address))
                    .ok_or(Value::Untracked)?;
                evaluation.resume_with_memory(gimli::Value::Generic(numbers.of(slot.value)?))
            }
            _ => return Err(Value::Untracked),
        };
    }
    match evaluation.as_result() {
        [
            gimli::Piece {
                location: Location::Address { address },
                ..
            },
        ] => Ok(numbers.value(*address)),
        _ => Err(Value::Untracked),
    }
}

#[derive(Default)]
struct Numbers(Vec<Base>);

impl Numbers {
    fn of(&mut self, value: Value) -> Result<u64, Value> {
        match value {
            Value::Const(number) => Ok(number as u64),
            Value::At(base, offset) => {
                if !self.0.contains(&base) {
                    self.0.push(base);
                }
                let stretch = self.0.iter().take_while(|&&known| known != base).count() as u64 + 1;
                Ok((stretch << STRETCH_BITS).wrapping_add_signed(offset))
            }
            _ => Err(value),
        }
    }

    fn value(&self, number: u64) -> Value {
        let stretch = number.wrapping_add(1 << (STRETCH_BITS - 1)) >> STRETCH_BITS;
        match (stretch as usize)
            .checked_sub(1)
            .and_then(|index| self.0.get(index))
        {
            Some(&base) => Value::At(base, number.wrapping_sub(stretch << STRETCH_BITS) as i64),
            None => Value::Other,
        }
    }
}
