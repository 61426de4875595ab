//! Whether a signature puts a value in an SVE register, which makes a C function follow SVE's
//! convention. A scalable value that finds no free register goes by reference, and does not count.

use crate::arch::aarch64::quirks::Quirks;
use crate::mir::ir::{Call, CallConv, Param, Type};
use crate::model::csr::returned::leaves;
use crate::model::hooks::Context;

/// v0 to v7, which floats, NEON vectors and scalable vectors share.
const VECTOR_REGISTERS: u64 = 8;
const PREDICATE_REGISTERS: u64 = 4;

/// The registers that one scalar or vector asks for.
#[derive(Clone, Copy)]
enum Need {
    General,
    /// Of up to 64 bits.
    Float,
    Fixed(u64),
    Scalable(u64),
    Predicates(u64),
}

impl Need {
    fn of(ty: &Type) -> Self {
        match *ty {
            Type::Float(kind) if kind.bits() <= 64 => Self::Float,
            Type::Float(_) => Self::Fixed(1),
            Type::Target(ref name) if name.ends_with(".svcount") => Self::Predicates(1),
            Type::Vector {
                count,
                scalable,
                ref element,
            } => Self::of_vector(count, scalable, element),
            _ => Self::General,
        }
    }

    fn of_vector(count: u64, is_scalable: bool, element: &Type) -> Self {
        let element_bits: u64 = match *element {
            Type::Int(1) if is_scalable => return Self::Predicates(count.div_ceil(16)),
            Type::Int(bits) => u64::from(bits).max(8).next_power_of_two(),
            Type::Float(kind) => kind.bits().into(),
            _ => 64,
        };
        let registers = count.saturating_mul(element_bits).div_ceil(128);
        let is_native = !matches!(*element, Type::Int(bits) if u64::from(bits) != element_bits);
        // LLVM may widen the elements, or add elements, but not both.
        let stays_vector = match (count.is_power_of_two(), is_native) {
            _ if element_bits > 64 => false,
            (true, true) => true,
            (true, false) => count > 1 && registers == 1,
            (false, true) => registers == 1 && count * element_bits > 32,
            (false, false) => false,
        };
        match element {
            _ if is_scalable => Self::Scalable(registers),
            _ if stays_vector => Self::Fixed(registers),
            // The elements go one by one, and one of 64 bits is still a vector.
            Type::Float(_) => Self::Fixed(count),
            _ if element_bits == 64 => Self::Fixed(count),
            _ => Self::General,
        }
    }

    fn is_scalable(self) -> bool {
        matches!(self, Self::Scalable(_) | Self::Predicates(_))
    }
}

fn needs(context: &Context, value: &Param) -> Vec<Need> {
    let takes_vectors = Quirks::of(context.target).predicate_arrays_take_vectors
        && matches!(value.ty, Type::Array { .. });
    let need = |ty| match Need::of(ty) {
        Need::Predicates(count) if takes_vectors => Need::Scalable(count),
        need => need,
    };
    leaves(context, &value.ty).into_iter().map(need).collect()
}

/// Whether the value is scalable, or holds one that is.
pub(super) fn is_scalable(context: &Context, value: &Param) -> bool {
    needs(context, value).into_iter().any(Need::is_scalable)
}

/// Whether all of them find a register, when `taken` vector registers are in use.
fn fit(needs: &[Need], taken: u64) -> bool {
    let (mut vectors, mut predicates) = (taken, 0u64);
    for need in needs {
        match *need {
            Need::Fixed(count) | Need::Scalable(count) => vectors = vectors.saturating_add(count),
            Need::Predicates(count) => predicates = predicates.saturating_add(count),
            Need::Float => vectors = vectors.saturating_add(1),
            Need::General => {}
        }
    }
    predicates <= PREDICATE_REGISTERS && (vectors == taken || vectors <= VECTOR_REGISTERS)
}

pub(super) fn passes_in_register(
    context: &Context,
    arguments: &[Param],
    convention: CallConv,
    is_variadic: bool,
) -> bool {
    let floats_are_general =
        is_variadic && (context.triple.is_windows() || convention == CallConv::WIN64);
    let mut taken = 0u64;
    for argument in arguments {
        let needs = needs(context, argument);
        // An array or a long vector takes all its registers or none. A structure goes field by field.
        let block = match context.ir.resolve(&argument.ty) {
            Type::Struct(_) => 1,
            _ => needs.len().max(1),
        };
        for needs in needs.chunks(block) {
            if needs.iter().any(|need| need.is_scalable()) && fit(needs, taken) {
                return true;
            }
            let fixed = needs.iter().map(|need| match need {
                Need::Float => u64::from(!floats_are_general),
                Need::Fixed(count) => *count,
                _ => 0,
            });
            taken = fixed.fold(taken, u64::saturating_add);
        }
    }
    false
}

pub(super) fn is_sve_call(context: &Context, call: &Call) -> bool {
    if Quirks::of(context.target).sve_from_signature {
        let mut values = call.args.iter().chain([&call.result]);
        return values.any(|value| is_scalable(context, value));
    }
    is_scalable(context, &call.result) && fit(&needs(context, &call.result), 0)
        || passes_in_register(
            context,
            &call.args,
            call.convention,
            call.fixed_args.is_some(),
        )
}
