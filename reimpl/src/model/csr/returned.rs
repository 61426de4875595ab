//! Decides whether a `returned` argument lets a call count the first general register as preserved.

use crate::mir::ir::{Param, Type};
use crate::model::hooks::Context;

/// How a target passes values in its general registers.
pub(crate) struct Words {
    pub bits: u32,
    pub result_registers: u32,
    /// `zeroext` and `signext` define a whole register.
    pub extends_fully: bool,
    pub holds_floats: bool,
}

/// Named structures can nest to any size, or refer to themselves.
const MAX_VISITS: usize = 64;

/// The types of a value's scalars and vectors, in order.
pub(crate) fn leaves<'a>(context: &Context<'a>, ty: &'a Type) -> Vec<&'a Type> {
    let (mut leaves, mut pending) = (Vec::new(), vec![ty]);
    for _ in 0..MAX_VISITS {
        match pending.pop().map(|ty| context.ir.resolve(ty)) {
            Some(Type::Array { count, element }) => {
                pending.extend((0..*count).take(MAX_VISITS).map(|_| &**element));
            }
            Some(Type::Struct(fields)) => pending.extend(fields.iter().take(MAX_VISITS).rev()),
            leaf => leaves.extend(leaf),
        }
    }
    leaves
}

/// Whether a call passes the start of the value in the first general register, and leaves no bit of
/// that undefined. The value must come back in registers too.
pub(crate) fn fills_first_register<'a>(
    context: &Context<'a>,
    value: &'a Param,
    general: &Words,
) -> bool {
    let word = general.bits;
    let is_extended = value.attributes.has("zeroext") || value.attributes.has("signext");
    let words = |ty: &Type| match ty {
        Type::Pointer => 1,
        Type::Int(bits) => bits.div_ceil(word),
        _ => 0,
    };
    let leaves = leaves(context, &value.ty);
    let is_filled = match leaves.first() {
        _ if matches!(value.ty, Type::Vector { .. }) => false,
        Some(Type::Pointer) => true,
        Some(Type::Int(bits)) => bits % word == 0 || is_extended && general.extends_fully,
        Some(Type::Float(_)) => general.holds_floats,
        _ => false,
    };
    is_filled && leaves.into_iter().map(words).sum::<u32>() <= general.result_registers
}
