//! How many bytes of arguments a callee takes off the stack, which the MIR of a call does not record.

use rustc_hash::FxHashMap;

use super::Caller;
use crate::mir::Instr;
use crate::mir::ir::{Call, Callee, Param, Type};
use crate::verify::effect::{Abi, Pops, Signature};
use crate::verify::layout::Layout;

/// What the calls in one function's IR pop. A machine call is matched to them by its callee's name.
pub(crate) struct CallPops<'a> {
    direct: FxHashMap<&'a str, Pops>,
    indirect: Option<Pops>,
}

impl<'a> CallPops<'a> {
    pub fn new(calls: &'a [Call], function: Signature, abi: &dyn Abi) -> Self {
        let (mut direct, mut indirect) = (FxHashMap::<_, Pops>::default(), None::<Pops>);
        for call in calls {
            let pops = abi.pops(&function.of_call(call));
            match &call.callee {
                Callee::Direct(name) => {
                    let known = direct.entry(&**name).or_insert(pops);
                    *known = known.or(pops);
                }
                Callee::Indirect(_) => {
                    indirect = Some(indirect.map_or(pops, |known| known.or(pops)))
                }
                Callee::Asm { .. } => {}
            }
        }
        Self { direct, indirect }
    }
}

impl Caller<'_, '_> {
    pub(crate) fn pops_of(&self, call: &Instr) -> Pops {
        let (machine, calls) = (self.machine(), &self.call_pops);
        let callee = self.callee(call);
        let names_callee = !machine.isa.calls_through_variable(call, machine.tables);
        match call
            .symbol()
            .filter(|_| names_callee && !machine.is_patch_point(call))
        {
            Some(routine) if routine.external => {
                machine.abi.routine_pops(&routine.name, machine.target)
            }
            Some(symbol) if calls.direct.contains_key(&*symbol.name) => calls.direct[&*symbol.name],
            // It is called through a cast, or the file's IR has no body.
            Some(_) => {
                let declared = callee.map(|callee| machine.abi.pops(&self.signature_of(callee)));
                let ways = calls.indirect.into_iter().chain(declared);
                ways.reduce(Pops::or).unwrap_or(Pops::NOTHING)
            }
            // A named function's address may have been put in a register.
            None => {
                let named = calls.direct.values().copied();
                named
                    .chain(calls.indirect)
                    .reduce(Pops::or)
                    .unwrap_or(Pops::NOTHING)
            }
        }
    }
}

impl Signature<'_> {
    /// Whether its convention has callees pop their arguments, however few there are.
    pub fn pops_arguments(&self, abi: &dyn Abi) -> bool {
        self.guarantees_tail_calls() || abi.is_popping_convention(self)
    }

    /// Whether it has at most `registers` arguments, all of a size that any register holds.
    pub fn passes_only_words(&self, registers: usize) -> bool {
        let is_word = |param: &Param| {
            matches!(param.ty, Type::Pointer | Type::Int(0..=32)) && !param.attributes.has("byval")
        };
        let is_small = matches!(
            self.result.ty,
            Type::Void | Type::Pointer | Type::Int(0..=64)
        );
        is_small
            && !self.var_arg
            && self.params.len() <= registers
            && self.params.iter().all(is_word)
    }

    /// More bytes than its arguments can take on the stack, padding and a hidden result address included.
    pub fn argument_bound(&self) -> Option<i64> {
        const PADDING: u64 = 16;
        let layout = Layout::new(&self.module.ir, self.target);
        let bytes = |param: &Param| {
            let is_copied = ["byval", "inalloca", "preallocated"]
                .iter()
                .any(|name| param.attributes.has(name));
            // The parts of an aggregate or a vector may each get a slot of their own.
            let is_scalar = matches!(param.ty, Type::Pointer | Type::Int(_) | Type::Float(_));
            let size = layout.size(&param.ty).filter(|_| is_scalar && !is_copied)?;
            Some(size.max(4) * 2)
        };
        let total: Option<u64> = self.params.iter().map(bytes).sum();
        i64::try_from(total? + 3 * PADDING).ok()
    }
}
