//! A function as the maker of calls: its subtarget, its callees and their conventions.

mod callees;
mod facts;
mod popping;
mod reserved;
mod split;
mod typed;

pub(crate) use callees::{Behaviour, Callees};
pub(crate) use facts::CallFacts;

pub use split::split_calls;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::semantics::assembly::DroppedClobbers;
use super::semantics::{Kind, Machine, Pops, Signature, StackAlignment, UnitSet};
use crate::mir::ir::{Call, CallConv, Callee};
use crate::mir::{FrameObject, Function, Instr, IrFunction, MaskOperand};
use crate::target::{ObjectFormat, Subtarget};
use popping::CallPops;
use reserved::Reserved;
use typed::Promises;

/// An outlined body may itself call one.
pub(crate) const MOST_NESTED_BODIES: u32 = 8;

/// These decide what is preserved, whatever the convention.
const OVERRIDING_ATTRIBUTES: [&str; 3] = [
    "no_caller_saved_registers",
    "no_callee_saved_registers",
    "interrupt",
];

/// A function, as the maker of calls.
pub(crate) struct Caller<'p, 'a> {
    pub callees: &'p Callees<'a>,
    pub function: &'a Function,
    pub ir: &'a IrFunction,
    pub subtarget: Subtarget<'a>,
    absent: UnitSet,
    pub reserved: Reserved,
    pub dropped_clobbers: DroppedClobbers,
    promises: OnceCell<Promises>,
    pub red_zone: i64,
    pub stack_alignment: StackAlignment,
    pub own_pops: Pops,
    call_pops: CallPops<'a>,
    /// It calls through pointers, and each such call returns twice.
    pointers_return_twice: bool,
    /// One call for each way in which a function is called by name.
    direct_calls: FxHashMap<&'a str, Vec<&'a Call>>,
    /// The objects of the frame, by the names of their `alloca`s.
    pub locals: FxHashMap<&'a str, &'a FrameObject>,
}

impl<'p, 'a> Caller<'p, 'a> {
    pub fn new(callees: &'p Callees<'a>, function: &'a Function) -> Self {
        let (ir, machine) = (callees.module.ir_function(function), &callees.machine);
        let mut direct_calls = FxHashMap::<_, Vec<&Call>>::default();
        for call in &ir.calls {
            if let Callee::Direct(name) = &call.callee {
                let ways = direct_calls.entry(&**name).or_default();
                if !ways.iter().any(|way| {
                    (way.convention, &way.attributes) == (call.convention, &call.attributes)
                        && (&way.args, &way.result) == (&call.args, &call.result)
                }) {
                    ways.push(call);
                }
            }
        }
        let subtarget = ir.subtarget(machine.target);
        let signature = Signature::new(ir, &subtarget, machine.target, callees.module);
        let is_indirect = |call: &&Call| matches!(call.callee, Callee::Indirect(_));
        let mut indirect = ir.calls.iter().filter(is_indirect).peekable();
        Self {
            pointers_return_twice: indirect.peek().is_some()
                && indirect.all(|call| call.attributes.has("returns_twice")),
            locals: (function.frame.objects.iter())
                .map(|object| (&*object.name, object))
                .collect(),
            callees,
            function,
            ir,
            absent: machine.absent(&signature),
            reserved: Reserved::new(ir, &signature, machine),
            dropped_clobbers: DroppedClobbers::new(function, ir, &signature, machine),
            promises: OnceCell::new(),
            red_zone: machine.abi.red_zone(&signature),
            stack_alignment: machine.abi.stack_alignment(&signature, machine),
            own_pops: machine.abi.pops(&signature),
            call_pops: CallPops::new(&ir.calls, signature, machine.abi),
            subtarget,
            direct_calls,
        }
    }

    pub fn signature(&self) -> Signature<'_> {
        self.signature_of(self.ir)
    }

    /// That of `function`, were it compiled for this function's subtarget.
    pub fn signature_of<'s>(&'s self, function: &'s IrFunction) -> Signature<'s> {
        Signature::new(
            function,
            &self.subtarget,
            self.machine().target,
            self.callees.module,
        )
    }

    pub fn calls_to(&self, callee: &IrFunction) -> &[&'a Call] {
        self.direct_calls
            .get(&*callee.name)
            .map_or(&[], Vec::as_slice)
    }

    /// Whether the program itself gives the stack pointer a value.
    pub fn sets_stack_pointer(&self) -> bool {
        let setters = [
            "llvm.stackrestore",
            "llvm.write_register",
            "llvm.eh.sjlj",
            "llvm.call.preallocated",
        ];
        let mut callees = self.direct_calls.keys();
        callees.any(|name| setters.iter().any(|setter| name.starts_with(setter)))
    }

    /// Whether the callee is an ordinary function. The routines that a prologue calls are not in
    /// the IR, have no mask and call nothing.
    pub fn follows_convention(&self, instr: &Instr) -> bool {
        let machine = self.machine();
        machine.is_call(instr)
            && !instr.frame_setup
            && (instr.masks().next().is_some() || self.callee(instr).is_some())
            && !machine.is_empty_patch_point(instr)
            && machine.kind(instr) != Kind::LongJump
    }

    pub fn machine(&self) -> &'p Machine<'a> {
        &self.callees.machine
    }

    /// The IR function that a call names.
    pub fn callee(&self, instr: &Instr) -> Option<&'a IrFunction> {
        self.callees
            .callee(instr)
            .map(|index| &self.callees.module.ir.functions[index])
    }

    pub fn outlined_body(&self, instr: &Instr) -> Option<&'a [Instr]> {
        let body = self
            .callees
            .body(instr)
            .map(|index| &self.callees.module.functions[index]);
        Some(&body.filter(|body| is_outlined(body))?.blocks[0].instrs)
    }

    /// What callers of `function` assume of it, were it compiled for this function's subtarget.
    pub fn convention_of(&self, function: &IrFunction) -> UnitSet {
        self.machine()
            .abi
            .preserved(&self.signature_of(function), self.machine())
    }

    /// The same for a function of which only the convention is known.
    pub fn convention(&self, convention: CallConv) -> UnitSet {
        self.convention_of(&IrFunction {
            convention,
            ..IrFunction::default()
        })
    }

    /// A name for the rules that bind `function`, for messages and signatures.
    pub fn convention_name(&self, function: &IrFunction) -> String {
        OVERRIDING_ATTRIBUTES
            .into_iter()
            .find(|name| function.attributes.has(name))
            .map_or_else(|| function.convention.to_string(), str::to_owned)
    }

    /// The same, but that conventions which differ from C only in their arguments go by its name.
    pub fn convention_cause(&self, function: &IrFunction) -> String {
        let plain = IrFunction {
            convention: CallConv::C,
            params: function.params.clone(),
            result: function.result.clone(),
            ..IrFunction::default()
        };
        match !self
            .signature_of(function)
            .pops_arguments(self.machine().abi)
            && self.convention_of(function) == self.convention_of(&plain)
            && !function.attributes.has("interrupt")
        {
            true => CallConv::C.to_string(),
            false => self.convention_name(function),
        }
    }

    /// What gave a call its mask, for signatures.
    pub fn cause_of_call(&self, instr: &Instr) -> String {
        let is_custom = matches!(instr.masks().next(), Some(MaskOperand::Custom(_)));
        match self.callee(instr) {
            Some(callee)
                if is_custom && callee.is_definition && self.machine().target.options.ipra() =>
            {
                "ipra".to_owned()
            }
            Some(callee) => self.convention_cause(callee),
            None if self
                .callees
                .symbol(instr)
                .is_some_and(|symbol| symbol.external) =>
            {
                CallConv::C.to_string()
            }
            None => {
                let indirect = self
                    .ir
                    .calls
                    .iter()
                    .filter(|call| is_custom || matches!(call.callee, Callee::Indirect(_)));
                let is_on_a_call =
                    |name: &&str| indirect.clone().any(|call| call.attributes.has(name));
                match OVERRIDING_ATTRIBUTES.into_iter().find(is_on_a_call) {
                    Some(name) => name.to_owned(),
                    None => indirect
                        .map(|call| call.convention)
                        .max()
                        .unwrap_or_default()
                        .to_string(),
                }
            }
        }
    }

    /// Why another body than this module's may answer a call to `callee`.
    pub fn replaceable(&self, callee: &IrFunction) -> Option<&'static str> {
        let target = self.machine().target;
        let in_shared_object = target.options.get("relocation-model") == Some("pic")
            && target.triple.object_format() == ObjectFormat::Elf
            && self
                .callees
                .module
                .ir
                .module_flags
                .get("PIE Level")
                .is_none_or(|level| level == "0");
        if !callee.is_definition {
            Some("declared")
        } else if callee.binding.linkage.is_replaceable() {
            Some(callee.binding.linkage.keyword())
        } else {
            (in_shared_object && !callee.binding.dso_local).then_some("preemptible")
        }
    }
}

pub(crate) const OUTLINED_PREFIX: &str = "OUTLINED_FUNCTION_";

/// Made by the outliner or as a shared prologue: a piece of its callers, with no convention.
pub(crate) fn is_outlined(function: &Function) -> bool {
    function.blocks.len() == 1
        && (function.name.starts_with(OUTLINED_PREFIX) || function.properties.flag("isOutlined"))
}
