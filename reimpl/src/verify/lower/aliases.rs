//! How far two memory operands can vouch that their accesses do not overlap.
//!
//! LLVM's alias analysis is believed, and is not repeated here. But it has nothing to go on where
//! a pointer from a plain argument, a load or a call meets another, a global or an escaped local and no
//! metadata tells them apart, or where the two show the same bytes.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Graph, NodeId, type_tags};
use crate::mir::ir::{Attributes, Call, Callee, Definition, Param, Type, Value};
use crate::mir::{IrFunction, MemBase, MemOperand};
use crate::verify::semantics::{Op, Scope, Term};

/// How many values are looked at on the way from a pointer to its roots.
const MOST_VALUES: usize = 12;

/// What one memory operand says.
pub struct Pointer {
    operand: MemOperand,
    /// The values that it is an offset from. There are none if they are not known.
    roots: Vec<Value>,
    /// For all that the IR says, it may be equal to its one root.
    may_be_root: bool,
    /// Each root is an argument or the result of a load or a call, of which no more is known.
    is_plain: bool,
    /// Its one root is a local whose address a load or a call may return.
    has_escaped: bool,
    type_tag: Option<Box<str>>,
    has_scope: bool,
    excludes_scopes: bool,
}

impl Pointer {
    fn new(operand: &MemOperand, graph: &Graph) -> Self {
        let (scope, ir) = (graph.scope, graph.scope.ir());
        let is_local = |it: &Value| definition(it, ir) == Some(&Definition::Alloca);
        let (roots, may_be_root) = match &operand.base {
            MemBase::Ir(value) => roots_of(value, scope),
            &MemBase::Frame(id) => {
                let object = scope.function.frame.object(id);
                let local = object.map(|it| Value::Local(it.name.as_str().into()));
                (Vec::from_iter(local.filter(is_local)), true)
            }
            _ => (Vec::new(), false),
        };
        let escaped = || graph.escaped.get_or_init(|| escaped_locals(scope));
        let tag = operand.text.split_once("!tbaa ").map(|it| it.1);
        Self {
            operand: operand.clone(),
            may_be_root: may_be_root && roots.len() == 1,
            is_plain: !roots.is_empty() && roots.iter().all(|it| is_plain(it, scope)),
            has_escaped: matches!(&roots[..], [root] if is_local(root) && escaped().contains(root)),
            roots,
            type_tag: tag
                .and_then(|tag| tag.split([',', ')']).next())
                .map(Box::from),
            has_scope: operand.text.contains("!alias.scope "),
            excludes_scopes: operand.text.contains("!noalias "),
        }
    }

    fn bytes_from(&self, start: i64) -> Range<i64> {
        start..start.saturating_add_unsigned(self.operand.size.unwrap_or(1))
    }

    fn global(&self) -> Option<&Value> {
        match &self.roots[..] {
            [global @ Value::Global(_)] => Some(global),
            _ => None,
        }
    }

    /// Whether it may point to the other's global or local. It misses one that is too small for what is
    /// known to lie behind it, and an argument is older than any local.
    fn may_be_object(&self, other: &Self, ir: &IrFunction) -> bool {
        let is_sized = |param: &Param| {
            let mut attributes = param.attributes.0.iter();
            attributes.any(|it| it.0.starts_with("dereferenceable"))
        };
        let may_lead_there = |root| match definition(root, ir) {
            Some(&Definition::Argument(index)) => {
                !other.has_escaped && !is_sized(&ir.params[index])
            }
            Some(&Definition::Call(index)) => !is_sized(&ir.calls[index].result),
            _ => true,
        };
        let end = |it: &Self| it.bytes_from(it.operand.offset).end;
        (other.global().is_some() || other.has_escaped)
            && self.is_plain
            && self.may_be_root
            && end(self) <= end(other)
            && self.roots.iter().all(may_lead_there)
    }

    /// Whether no analysis of the IR could keep the two apart.
    fn may_alias(&self, other: &Self, scope: &Scope) -> bool {
        let (ir, tags) = (
            scope.ir(),
            self.type_tag.as_deref().zip(other.type_tag.as_deref()),
        );
        let has_other_type =
            tags.is_some_and(|it| type_tags::are_apart(it.into(), &scope.module.ir));
        let is_scoped =
            self.has_scope && other.excludes_scopes || other.has_scope && self.excludes_scopes;
        let is_same = self.operand.base == other.operand.base
            || self.may_be_root && other.may_be_root && self.roots == other.roots;
        match () {
            _ if has_other_type || is_scoped => false,
            _ if is_same => overlap([self, other].map(|it| it.bytes_from(it.operand.offset))),
            _ if self.roots.iter().any(|it| other.roots.contains(it)) => false,
            _ => {
                self.is_plain && other.is_plain
                    || self.may_be_object(other, ir)
                    || other.may_be_object(self, ir)
            }
        }
    }
}

fn definition<'a>(value: &'a Value, ir: &'a IrFunction) -> Option<&'a Definition> {
    match value {
        Value::Local(name) => ir.definitions.get(name),
        Value::Expression(definition) => Some(definition),
        _ => None,
    }
}

fn is_plain(value: &Value, scope: &Scope) -> bool {
    let ir = scope.ir();
    match definition(value, ir) {
        Some(&Definition::Argument(index)) => {
            let param = &ir.params[index];
            !param.is_copied() && !param.attributes.has("noalias")
        }
        Some(&Definition::Call(index)) => returns_plain(&ir.calls[index], scope),
        other => matches!(other, Some(Definition::Load(_))),
    }
}

/// The values that a pointer is an offset from, and whether each such offset may be 0.
fn roots_of(pointer: &Value, scope: &Scope) -> (Vec<Value>, bool) {
    let (mut roots, mut seen) = (Vec::new(), SmallVec::<[&Value; 4]>::new());
    let (mut pending, mut may_be_root) = (SmallVec::<[&Value; 4]>::from_elem(pointer, 1), true);
    while let Some(value) = pending.pop() {
        if seen.contains(&value) {
            continue;
        } else if seen.len() == MOST_VALUES {
            return (Vec::new(), false);
        }
        seen.push(value);
        match definition(value, scope.ir()) {
            Some(Definition::GetElementPtr(parts)) => {
                let mut indices = parts.iter().skip(1);
                may_be_root &= indices.all(|it| *it == Value::Int(0) || is_plain(it, scope));
                pending.extend(parts.first());
            }
            Some(Definition::Cast(source)) => pending.push(source),
            Some(Definition::Select(one, other)) => pending.extend([one, other]),
            Some(Definition::Phi(incoming)) => pending.extend(incoming),
            _ => roots.push(value.clone()),
        }
    }
    (roots, may_be_root)
}

/// Those whose address is stored, or is passed to a call that may keep it.
fn escaped_locals(scope: &Scope) -> Vec<Value> {
    let ir = scope.ir();
    let passed = ir.calls.iter().flat_map(|call| {
        let places = (0..call.values.len()).filter(|&place| may_keep(call, place, scope));
        places.map(|place| &call.values[place])
    });
    let pointers = ir.stored_pointers.values().flatten().chain(passed);
    let roots = pointers.flat_map(|it| roots_of(it, scope).0);
    Vec::from_iter(roots.filter(|it| definition(it, ir) == Some(&Definition::Alloca)))
}

/// A callee keeps no argument that says so, and none at all if it neither writes nor returns anything.
fn may_keep(call: &Call, place: usize, scope: &Scope) -> bool {
    let callee = match &call.callee {
        Callee::Direct(name) if name.starts_with("llvm.") => return false,
        Callee::Direct(name) => scope.module.ir.function(name),
        _ => None,
    };
    let has_any =
        |attributes: &Attributes, names: &[&str]| names.iter().any(|it| attributes.has(it));
    let declared = callee.and_then(|it| it.params.get(place));
    let mut params = declared.into_iter().chain([&call.args[place]]);
    let mut effects = callee
        .map(|it| &it.attributes)
        .into_iter()
        .chain([&call.attributes]);
    let may_be_idle = call.result.ty == Type::Void
        && effects.any(|it| has_any(it, &["memory", "readonly", "readnone"]));
    !may_be_idle
        && !params.any(|it| it.is_copied() || has_any(&it.attributes, &["nocapture", "captures"]))
}

/// Whether its result may be any pointer: not a new object, and not one of its arguments.
fn returns_plain(call: &Call, scope: &Scope) -> bool {
    let callee = match &call.callee {
        Callee::Direct(name) if name.starts_with("llvm.") => return false,
        Callee::Direct(name) => scope.module.ir.function(name),
        _ => None,
    };
    let mut results = callee
        .map(|it| &it.result)
        .into_iter()
        .chain([&call.result]);
    let mut params = callee
        .into_iter()
        .flat_map(|it| &it.params)
        .chain(&call.args);
    !results.any(|it| it.attributes.has("noalias"))
        && !params.any(|it| it.attributes.has("returned"))
}

fn overlap([one, other]: [Range<i64>; 2]) -> bool {
    one.start < other.end && other.start < one.end
}

/// The offset of an address from the one symbol that it is made of. Where two relocations make
/// the address, the one for its high part may leave the offset out.
fn offset_from_symbol(scope: &Scope, address: Term) -> Option<i64> {
    let terms = scope.terms;
    let ((base, offset), mut inner) = (terms.unoffset(address), None::<i64>);
    terms.visit(&[base], |part| {
        let (start, more) = terms.unoffset(part);
        let is_symbol =
            matches!(terms.op(start), Op::Symbol(_)) && scope.pool_entry(start).is_none();
        if is_symbol && inner.is_none_or(|it| it == 0) {
            inner = Some(more);
        }
        terms.traits(part).level == 0 && !is_symbol
    });
    Some(inner.filter(|_| scope.is_fixed(base))?.wrapping_add(offset))
}

impl Graph<'_> {
    fn pointers(&self, id: NodeId) -> &[Pointer] {
        let node = self.node(id);
        node.pointers.get_or_init(|| {
            let operands = node.instr.iter().flat_map(|it| &it.mem_operands);
            (operands.map(|it| Pointer::new(it, self))).collect()
        })
    }

    /// Whether the memory operands of two nodes can be right that their accesses, which start at
    /// these addresses, do not overlap.
    pub fn may_be_apart(&self, accesses: [(NodeId, Term); 2]) -> bool {
        let (scope, addresses) = (self.scope, accesses.map(|it| it.1));
        let [ours, theirs] = accesses.map(|it| self.pointers(it.0));
        let [(base, start), (other_base, other_start)] =
            addresses.map(|it| scope.terms.unoffset(it));
        let collide = |one: &Pointer, other: &Pointer| {
            let starts = match one.global().filter(|&it| Some(it) == other.global()) {
                _ if base == other_base => Some((start, other_start)),
                Some(_) => offset_from_symbol(scope, addresses[0])
                    .zip(offset_from_symbol(scope, addresses[1])),
                None => None,
            };
            match starts {
                Some((a, b)) => overlap([one.bytes_from(a), other.bytes_from(b)]),
                None => one.may_alias(other, scope),
            }
        };
        let is_apart = |one: &Pointer| {
            let mut others = theirs
                .iter()
                .filter(|it| one.operand.store || it.operand.store);
            !others.any(|other| collide(one, other))
        };
        // One memory operand may stand for all accesses of its instruction.
        accesses[0].0 == accesses[1].0 || ours.iter().all(is_apart)
    }
}
