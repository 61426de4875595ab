//! The input of a modelled pass: a function with its IR and target, and the order in which llc's passes
//! visit a module's functions.

use std::borrow::Cow;

use crate::mir::ir::Linkage;
use crate::mir::{Function, Ir, IrFunction, Module};
use crate::model::hooks::{Context, Hooks, Origin};
use crate::target::Target;

/// What a pass sees.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub ir: &'a Ir,
    pub function: &'a Function,
    pub target: &'a Target,
    pub origin: Origin,
}

impl<'a> View<'a> {
    pub fn ir_function(&self) -> &'a IrFunction {
        &self.ir.functions[self.function.ir_index]
    }

    pub(crate) fn context(&self) -> Context<'a> {
        Context::new(self.ir, self.function, self.target, self.origin)
    }

    pub(super) fn hooks(&self) -> &'static dyn Hooks {
        self.target.triple.arch.hooks()
    }

    pub(crate) fn in_pipeline(&self) -> bool {
        self.origin == Origin::Pipeline
    }
}

/// A pipeline prints functions in the order in which it compiled them. On a file, passes follow
/// the order of the IR, and a definition that has no MIR gets an empty body.
pub fn functions_in_pass_order(module: &Module, origin: Origin) -> Vec<Cow<'_, Function>> {
    if origin == Origin::Pipeline {
        return module.functions.iter().map(Cow::Borrowed).collect();
    }
    let mut bodies = vec![None; module.ir.functions.len()];
    for function in &module.functions {
        bodies[function.ir_index] = Some(function);
    }
    let is_compiled = |(_, function): &(usize, &IrFunction)| {
        function.is_definition && function.binding.linkage != Linkage::AvailableExternally
    };
    let compiled = module.ir.functions.iter().enumerate().filter(is_compiled);
    compiled
        .map(|(ir_index, function)| match bodies[ir_index] {
            Some(body) => Cow::Borrowed(body),
            None => Cow::Owned(Function {
                name: function.name.to_string(),
                ir_index,
                ..Function::default()
            }),
        })
        .collect()
}
