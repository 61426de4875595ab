//! What a call may count on by its convention and its type in the IR, whatever its mask says.

use super::{Caller, OVERRIDING_ATTRIBUTES};
use crate::mir::ir::{Call, CallConv, Callee, Value};
use crate::mir::{Instr, MaskOperand};
use crate::verify::semantics::{Kind, Signature, UnitSet};

/// These keep what C does, on every target.
const LIKE_C: [CallConv; 4] = [CallConv::C, CallConv::FAST, CallConv::TAIL, CallConv::SWIFT];

/// The C standard says so, and llc may count on it.
const RETURN_THEIR_ARGUMENT: [&str; 3] = ["memcpy", "memmove", "memset"];

/// The most that any of a function's calls promises. None if a psABI does not speak for all of them.
#[derive(Default)]
pub(super) struct Promises {
    through_pointers: Option<UnitSet>,
    through_constants: Option<UnitSet>,
    any: Option<UnitSet>,
}

impl Caller<'_, '_> {
    /// The most that the callee has to keep. None where only the mask can say.
    pub fn promised_to(&self, instr: &Instr) -> Option<UnitSet> {
        let machine = self.machine();
        let is_own_definition = match instr.masks().next()? {
            MaskOperand::Custom(_) => machine.target.options.ipra(),
            MaskOperand::Named(mask) => {
                let name = machine.tables.named_mask(*mask).0;
                let mut helpers = machine.abi.masks_of_helpers().iter();
                self.callee(instr).is_none() && helpers.any(|part| name.contains(part))
            }
        };
        // Beside MIR that was written by hand, the IR is a stub.
        let has_types = self.ir.statements > 1;
        if is_own_definition || !has_types || machine.kind(instr) != Kind::Ordinary {
            return None;
        }
        let promises = self.promises.get_or_init(|| self.promises());
        let symbol = (self.callees.symbol(instr))
            .filter(|_| !machine.isa.calls_through_variable(instr, machine.tables));
        let Some(symbol) = symbol else {
            // A named function's address may have been put in a register.
            return promises.any.clone();
        };
        let name = &*symbol.name;
        let (own, others) = match (self.direct_calls.get(name), self.callee(instr)) {
            // Such a thunk stands in for a call through a pointer.
            _ if name.contains("thunk") || name.contains("retpoline") => {
                return promises.any.clone();
            }
            (Some(calls), _) => (
                self.promise_of_calls(calls.iter().copied()),
                &promises.through_constants,
            ),
            // The IR does not have this call, so the callee's code is all there is to go by.
            (None, _) if self.callees.body(instr).is_some() => return None,
            (None, Some(callee)) => (
                self.promise_of(&self.signature_of(callee)),
                &promises.through_pointers,
            ),
            _ if machine
                .abi
                .vector_routines()
                .iter()
                .any(|it| name.starts_with(it)) =>
            {
                return None;
            }
            _ => (
                Some(self.convention(CallConv::C)),
                &promises.through_pointers,
            ),
        };
        let mut promise = &own? | others.as_ref()?;
        if RETURN_THEIR_ARGUMENT.iter().any(|it| name.ends_with(it)) {
            promise.union_with(&self.returned_argument());
        }
        Some(promise)
    }

    fn promises(&self) -> Promises {
        let of_those = |is_wanted: fn(&Callee) -> bool| {
            self.promise_of_calls(self.ir.calls.iter().filter(|call| is_wanted(&call.callee)))
        };
        let any = of_those(|callee| match callee {
            Callee::Direct(name) => !name.starts_with("llvm."),
            Callee::Indirect(_) => true,
            Callee::Asm { .. } => false,
        });
        Promises {
            through_pointers: of_those(|callee| matches!(callee, Callee::Indirect(_))),
            through_constants: of_those(|callee| {
                matches!(callee, Callee::Indirect(Value::Expression(_)))
            }),
            // llc adds calls of its own, in the C convention, such as those of `memcpy`.
            any: any.map(|any| &(&any | &self.convention(CallConv::C)) | &self.returned_argument()),
        }
    }

    fn promise_of_calls<'c>(&self, calls: impl Iterator<Item = &'c Call>) -> Option<UnitSet> {
        let mut promise = self.machine().no_units();
        for call in calls {
            if let Callee::Direct(name) = &call.callee
                && let Some(callee) = self.callees.module.ir.function(name)
            {
                let declared = self.signature_of(callee);
                if self.has_own_rules(&declared) {
                    return None;
                }
                // A declaration's attributes hold for each call of it.
                promise.union_with(&self.promise_of_returned(&declared));
            }
            promise.union_with(&self.promise_of(&self.signature().of_call(call))?);
        }
        Some(promise)
    }

    fn promise_of(&self, callee: &Signature) -> Option<UnitSet> {
        if self.has_own_rules(callee) {
            return None;
        }
        let machine = self.machine();
        Some(&machine.abi.preserved(callee, machine) | &self.promise_of_returned(callee))
    }

    fn promise_of_returned(&self, callee: &Signature) -> UnitSet {
        match (callee.params.iter()).any(|param| param.attributes.has("returned")) {
            true => self.returned_argument(),
            false => self.machine().no_units(),
        }
    }

    /// The first register of a result, on a target whose masks can say that it still holds the argument.
    pub fn returned_argument(&self) -> UnitSet {
        let machine = self.machine();
        let result = machine.listed(machine.roles.landing_pad[0]);
        let mut promises = machine.abi.masks_of_psabi().iter();
        match promises.any(|(_, promise)| result.is_subset(&machine.listed(promise))) {
            true => result,
            false => machine.no_units(),
        }
    }

    /// Whether no psABI speaks for it, so that LLVM's mask is the definition.
    fn has_own_rules(&self, callee: &Signature) -> bool {
        let mut known = LIKE_C.iter().chain(self.machine().abi.other_conventions());
        !known.any(|&convention| convention == callee.convention)
            || (OVERRIDING_ATTRIBUTES.iter()).any(|name| callee.has_attribute(name))
    }
}
