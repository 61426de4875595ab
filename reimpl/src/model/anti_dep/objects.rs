//! The walk from an IR pointer to the objects that it may point into: LLVM's
//! `getUnderlyingObjectsForCodeGen`.

use rustc_hash::FxHashSet;

use crate::dialect::AntiDepQuirks;
use crate::mir::ir::{Call, Callee, Definition, GlobalKind, Linkage, Value};
use crate::mir::{Ir, IrFunction};

/// How many values LLVM looks at before it stops believing that memory is constant.
const CONSTANT_WALK_LIMIT: usize = 8;

pub(super) struct Pointers<'a> {
    ir: &'a Ir,
    function: &'a IrFunction,
    quirks: &'a AntiDepQuirks,
}

impl<'a> Pointers<'a> {
    pub fn new(ir: &'a Ir, function: &'a IrFunction, quirks: &'a AntiDepQuirks) -> Self {
        Self {
            ir,
            function,
            quirks,
        }
    }

    /// `None` unless every path ends in an object that is distinct from all others.
    pub fn underlying_objects(&self, pointer: &'a Value) -> Option<Vec<&'a Value>> {
        let mut objects = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![pointer];
        while let Some(pointer) = pending.pop() {
            let value = self.strip(pointer);
            if !seen.insert(value) {
                continue;
            }
            match self.definition(value) {
                Some(Definition::Select(first, second)) => pending.extend([first, second]),
                Some(Definition::Phi(incoming)) => pending.extend(incoming),
                Some(Definition::IntToPtr(integer)) => pending.push(self.pointer_behind(integer)?),
                _ if self.is_identified(value) => objects.push(value),
                _ => return None,
            }
        }
        Some(objects)
    }

    pub fn points_to_constant(&self, pointer: &'a Value) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![pointer];
        for budget in (1..=CONSTANT_WALK_LIMIT).rev() {
            let Some(pointer) = pending.pop() else { break };
            let value = self.strip(pointer);
            if !seen.insert(value) {
                return false;
            }
            match self.definition(value) {
                Some(Definition::Select(first, second)) => pending.extend([first, second]),
                Some(Definition::Phi(all)) if all.len() <= budget => pending.extend(all),
                _ if self.global(value) == Some(&GlobalKind::Variable { constant: true }) => {}
                _ => return false,
            }
        }
        pending.is_empty()
    }

    fn definition(&self, value: &'a Value) -> Option<&'a Definition> {
        match value {
            Value::Local(name) => self.function.definitions.get(name),
            Value::Expression(definition) => Some(definition),
            _ => None,
        }
    }

    fn global(&self, value: &Value) -> Option<&'a GlobalKind> {
        match value {
            Value::Global(name) => Some(&self.ir.globals.get(name)?.kind),
            _ => None,
        }
    }

    /// Follows address arithmetic and casts, for as many steps as LLVM does.
    fn strip(&self, pointer: &'a Value) -> &'a Value {
        let walk = std::iter::successors(Some(pointer), |value| self.source(value));
        let last = walk.take(self.quirks.pointer_walk_limit + 1).last();
        last.unwrap_or(pointer)
    }

    fn source(&self, value: &'a Value) -> Option<&'a Value> {
        if let Value::Global(name) = value {
            let global = self.ir.globals.get(name)?;
            let interposable = matches!(global.binding.linkage, Linkage::Weak | Linkage::LinkOnce);
            return match &global.kind {
                GlobalKind::Alias(aliasee) if !interposable => Some(aliasee),
                _ => None,
            };
        }
        match self.definition(value)? {
            Definition::GetElementPtr(operands) => operands.first(),
            Definition::Cast(source) => Some(source),
            Definition::Phi(incoming) if incoming.len() == 1 => incoming.first(),
            Definition::Call(index) => self.returned_argument(&self.function.calls[*index]),
            _ => None,
        }
    }

    fn callee(&self, call: &Call) -> Option<&'a IrFunction> {
        match &call.callee {
            Callee::Direct(name) => self.ir.function(name),
            _ => None,
        }
    }

    fn returned_argument(&self, call: &'a Call) -> Option<&'a Value> {
        let callee = self.callee(call);
        let declared = callee.map_or(&[][..], |callee| &callee.params);
        let marked = [&call.args[..], declared].into_iter().find_map(|params| {
            params
                .iter()
                .position(|param| param.attributes.has("returned"))
        });
        let is_transparent = |name: &str| {
            [
                "llvm.launder.invariant.group",
                "llvm.strip.invariant.group",
                "llvm.ptrmask",
            ]
            .iter()
            .any(|prefix| name.starts_with(prefix))
                || self.quirks.sees_through_thread_local
                    && name.starts_with("llvm.threadlocal.address")
        };
        let index = marked.or_else(|| is_transparent(&callee?.name).then_some(0))?;
        call.values.get(index)
    }

    /// The pointer that an integer was made from by `ptrtoint` and adding what looks like an offset.
    fn pointer_behind(&self, mut integer: &'a Value) -> Option<&'a Value> {
        // Unreachable code may add a value to itself.
        for _ in 0..=self.function.definitions.len() + 1 {
            match self.definition(integer)? {
                Definition::PtrToInt(pointer) => return Some(pointer),
                Definition::Add(base, offset) if self.looks_like_offset(offset) => integer = base,
                _ => return None,
            }
        }
        None
    }

    fn looks_like_offset(&self, value: &'a Value) -> bool {
        matches!(value, Value::Int(_))
            || matches!(
                self.definition(value),
                Some(Definition::Mul | Definition::Phi(_))
            )
    }

    fn is_identified(&self, value: &'a Value) -> bool {
        match self.definition(value) {
            Some(Definition::Alloca) => true,
            Some(Definition::Argument(index)) => {
                let attributes = &self.function.params[*index].attributes;
                attributes.has("noalias") || attributes.has("byval")
            }
            Some(Definition::Call(index)) => {
                let call = &self.function.calls[*index];
                let declared = self.callee(call).map(|callee| &callee.result);
                let mut results = declared.into_iter().chain([&call.result]);
                results.any(|result| result.attributes.has("noalias"))
            }
            _ => {
                matches!(value, Value::Global(_))
                    && !matches!(self.global(value), Some(GlobalKind::Alias(_)))
            }
        }
    }
}
