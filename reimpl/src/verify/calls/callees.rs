//! The functions of a module as their callers see them: which one a call names, and what it does.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::split_calls;
use crate::mir::{Instr, Module, Symbol};

use crate::verify::semantics::{Machine, UnitSet};

pub(crate) struct Callees<'a> {
    pub module: &'a Module,
    pub machine: Rc<Machine<'a>>,
    /// By the line of the call.
    split_callees: FxHashMap<u32, &'a Symbol>,
    /// The machine function of each IR function.
    bodies: Vec<Option<usize>>,
    /// By machine function. None until its code has been followed.
    behaviours: Vec<Option<Behaviour>>,
}

/// What a function's code shows that it does to its caller.
pub(crate) struct Behaviour {
    /// The units that some path provably changes.
    pub lost: UnitSet,
    /// Those that every path provably keeps.
    pub kept: UnitSet,
    /// How many bytes of arguments it takes off the stack, if that is known.
    pub popped: Option<i64>,
}

impl<'a> Callees<'a> {
    pub fn new(module: &'a Module, machine: Rc<Machine<'a>>) -> Self {
        let target = machine.target;
        let (functions, mut bodies) = (&module.functions, vec![None; module.ir.functions.len()]);
        for (index, function) in functions.iter().enumerate() {
            bodies[function.ir_index] = Some(index);
        }
        let split = functions
            .iter()
            .flat_map(|function| split_calls(function, target));
        Self {
            module,
            machine,
            split_callees: split.map(|(call, callee)| (call.line, callee)).collect(),
            bodies,
            behaviours: functions.iter().map(|_| None).collect(),
        }
    }

    pub fn learn(&mut self, body: usize, behaviour: Behaviour) {
        self.behaviours[body] = Some(behaviour);
    }

    /// That of the machine function that a call names.
    pub fn behaviour(&self, call: &Instr) -> Option<&Behaviour> {
        self.behaviours[self.body(call)?].as_ref()
    }

    /// The first symbol of an instruction, or the callee of a split call.
    pub fn symbol<'s>(&'s self, instr: &'s Instr) -> Option<&'s Symbol> {
        (instr.symbol()).or_else(|| self.split_callees.get(&instr.line).copied())
    }

    /// The IR function that a call names. The symbols on patch points and their like are data.
    pub fn callee(&self, instr: &Instr) -> Option<usize> {
        let (machine, symbol) = (&self.machine, self.symbol(instr)?);
        if !machine.is_call(instr)
            || machine.isa.calls_through_variable(instr, machine.tables)
            || machine.is_patch_point(instr)
        {
            return None;
        }
        let index = self.module.ir.function_index(&symbol.name)?;
        (!symbol.external || self.bodies[index].is_some()).then_some(index)
    }

    /// The machine function that a call names.
    pub fn body(&self, instr: &Instr) -> Option<usize> {
        self.bodies[self.callee(instr)?]
    }
}
