//! How many bytes of arguments a callee takes off the stack, which the MIR of a call does not record.

use rustc_hash::FxHashMap;

use super::Caller;
use crate::mir::Instr;
use crate::mir::ir::{Call, Callee, FloatKind, Param, Type};
use crate::verify::layout::TypeLayout;
use crate::verify::semantics::{Abi, Pops, Signature};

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
    /// Where the types leave a choice, the callee's own code settles it.
    pub(crate) fn pops_of(&self, call: &Instr) -> Pops {
        let allowed = self.pops_by_types(call);
        let popped = self.callees.behaviour(call).and_then(|it| it.popped);
        popped
            .filter(|&bytes| allowed.allows(bytes))
            .map_or(allowed, Pops::exactly)
    }

    /// Whether a call's target pops just what this function does, however much that is.
    pub(crate) fn pops_alike(&self, call: &Instr) -> bool {
        self.callee(call).is_some_and(|callee| {
            let own = self.ir;
            self.calls_to(callee)
                .iter()
                .all(|call| call.convention == own.convention)
                && (callee.convention, callee.var_arg, &callee.result.ty)
                    == (own.convention, own.var_arg, &own.result.ty)
                && callee.params == own.params
        })
    }

    fn pops_by_types(&self, call: &Instr) -> Pops {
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
            // A named function's address may have been put in a register. And llc has calls of its
            // own through a pointer, as for a thread-local variable.
            None => {
                let unnamed = calls.indirect.unwrap_or(Pops::NOTHING);
                calls.direct.values().copied().fold(unnamed, Pops::or)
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

    /// The bytes that its arguments take on the stack, if each is a plain scalar that gets a `word`
    /// once the registers for `integers`, or those for `floats`, are used up.
    pub fn stacked_scalars(&self, word: u64, integers: u64, floats: Option<u64>) -> Option<u64> {
        const HARMLESS: [&str; 7] = [
            "noundef", "signext", "zeroext", "nonnull", "noalias", "align", "returned",
        ];
        let floats = floats.filter(|_| !self.has_feature("soft-float"));
        let is_float = |ty: &Type| match *ty {
            Type::Pointer => Some(false),
            Type::Int(bits) if u64::from(bits) <= word * 8 => Some(false),
            Type::Float(FloatKind::Float | FloatKind::Double) => floats.map(|_| true),
            _ => None,
        };
        (!self.var_arg).then_some(())?;
        if self.result.ty != Type::Void {
            is_float(&self.result.ty)?;
        }
        let mut counts = [0_u64; 2];
        for param in self.params {
            let mut names = param.attributes.0.iter();
            names.all(|it| HARMLESS.contains(&&*it.0)).then_some(())?;
            counts[usize::from(is_float(&param.ty)?)] += 1;
        }
        let left =
            counts[0].saturating_sub(integers) + counts[1].saturating_sub(floats.unwrap_or(0));
        Some(left * word)
    }

    /// More bytes than its arguments can take on the stack, padding and a hidden result address included.
    pub fn argument_bound(&self) -> Option<i64> {
        const PADDING: u64 = 16;
        let layout = TypeLayout::new(&self.module.ir, self.target);
        let bytes = |param: &Param| {
            // The parts of an aggregate or a vector may each get a slot of their own.
            let is_scalar = matches!(param.ty, Type::Pointer | Type::Int(_) | Type::Float(_));
            let size = layout
                .size(&param.ty)
                .filter(|_| is_scalar && !param.is_copied())?;
            Some(size.max(4) * 2)
        };
        let total: Option<u64> = self.params.iter().map(bytes).sum();
        i64::try_from(total? + 3 * PADDING).ok()
    }
}
