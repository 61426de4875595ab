//! Whether a function takes or returns a value in scalable registers, and so has to keep z8 to z23 and
//! p4 to p15. AAPCS64, "Parameter passing rules", C.1 to C.8, and "Result return".

use crate::mir::Ir;
use crate::mir::ir::{CallConv, Type};
use crate::verify::semantics::Signature;

/// Beyond these, a pure scalable type goes by reference.
const VECTOR_REGISTERS: u64 = 8;
const PREDICATE_REGISTERS: u64 = 4;
/// A named structure can contain itself, or double in size at each level.
const MAX_VISITS: u32 = 4096;

/// The registers that a value asks for.
#[derive(Clone, Copy, Default)]
struct Demand {
    floats: u64,
    short_vectors: u64,
    scalable_vectors: u64,
    predicates: u64,
}

impl Demand {
    /// Adds that of `count` values of a type.
    fn add(&mut self, ty: &Type, count: u64, ir: &Ir, visits: &mut u32) {
        *visits += 1;
        let (total, each) = match ir.resolve(ty) {
            _ if *visits > MAX_VISITS => return,
            Type::Struct(fields) => {
                return (fields.iter()).for_each(|field| self.add(field, count, ir, visits));
            }
            Type::Array {
                count: length,
                element,
            } => {
                return self.add(element, count.saturating_mul(*length), ir, visits);
            }
            Type::Float(kind) if kind.bits() <= 64 => (&mut self.floats, 1),
            Type::Float(_) => (&mut self.short_vectors, 1),
            Type::Target(name) if &**name == "aarch64.svcount" => (&mut self.predicates, 1),
            Type::Vector {
                count: lanes,
                scalable,
                element,
            } => {
                let bits = match **element {
                    Type::Int(bits) => bits,
                    Type::Float(kind) => kind.bits(),
                    _ => 64,
                };
                let quadwords = lanes.saturating_mul(bits.max(8).into()).div_ceil(128);
                match (scalable, bits) {
                    (true, 1) => (&mut self.predicates, quadwords),
                    (true, _) => (&mut self.scalable_vectors, quadwords),
                    (false, _) => (&mut self.short_vectors, quadwords),
                }
            }
            _ => return,
        };
        *total = total.saturating_add(count.saturating_mul(each));
    }

    /// Whether it is scalable and finds its registers, when `taken` of v0 to v7 are in use.
    fn is_met_by_scalable_registers(self, taken: u64) -> bool {
        (self.scalable_vectors > 0 || self.predicates > 0)
            && self.scalable_vectors <= VECTOR_REGISTERS.saturating_sub(taken)
            && self.predicates <= PREDICATE_REGISTERS
    }
}

pub(super) fn uses_scalable_registers(function: &Signature) -> bool {
    let ir = &function.module.ir;
    let demand_of = |ty: &Type| {
        let mut demand = Demand::default();
        demand.add(ty, 1, ir, &mut 0);
        demand
    };
    // Windows passes the floats of a variadic function in general registers.
    let floats_are_general = function.var_arg
        && (function.target.triple.is_windows() || function.convention == CallConv::WIN64);
    // The fields of a structure in the IR are arguments of their own. An array is one argument.
    let mut arguments = (function.params.iter()).flat_map(|param| match ir.resolve(&param.ty) {
        Type::Struct(fields) => fields,
        ty => std::slice::from_ref(ty),
    });
    let mut taken = 0_u64;
    demand_of(&function.result.ty).is_met_by_scalable_registers(0)
        || arguments.any(|ty| {
            let demand = demand_of(ty);
            let is_met = demand.is_met_by_scalable_registers(taken);
            let floats = if floats_are_general { 0 } else { demand.floats };
            taken = taken
                .saturating_add(floats)
                .saturating_add(demand.short_vectors);
            is_met
        })
}
