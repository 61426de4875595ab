//! The registers that are not llc's to use: the platform's, the user's and a reserved frame pointer.

use crate::mir::IrFunction;
use crate::mir::ir::{Call, Callee, Value};
use crate::reg::PhysReg;
use crate::verify::semantics::assembly::named_inputs;
use crate::verify::semantics::{Machine, Signature, UnitSet};

pub(crate) struct Reserved {
    /// The platform's and the user's. Only the program may change them.
    pub all: UnitSet,
    /// Those that `-ffixed-REG` sets aside.
    pub by_user: UnitSet,
    /// The user's that serve as global variables, which any callee may set.
    pub variables: UnitSet,
    /// The registers that the function sets with `llvm.write_register`, or as an input of assembly.
    pub assigned: UnitSet,
    /// The frame pointer, if the chain of frames has to be whole at each call.
    pub frame_pointer: Option<PhysReg>,
}

impl Reserved {
    pub fn new(ir: &IrFunction, signature: &Signature, machine: &Machine) -> Self {
        let named = |name: &str| machine.tables.reg(name);
        let platform = machine.abi.fixed(signature).iter();
        let mut all = machine.units_of(platform.filter_map(|name| named(name)));
        let features = signature.subtarget.features();
        let by_user = features.filter_map(|feature| named(feature.strip_prefix("reserve-")?));
        let by_user: Vec<PhysReg> = by_user.collect();

        let mut variables = machine.units_of(by_user.iter().copied());
        variables.difference_with(&machine.exempt);
        let platforms = all.clone();
        all.union_with(&variables);
        variables.difference_with(&platforms);
        if signature.has_attribute("shadowcallstack") {
            variables.difference_with(&machine.units_written(machine.shadow_stacks.clone()));
        }

        let mut assigned = machine.no_units();
        for call in ir.calls.iter().filter(|call| writes_register(call)) {
            let name = match call.values.first() {
                Some(Value::Constant(node)) => signature.module.ir.metadata_strings.get(node),
                _ => None,
            };
            match name {
                Some(name) => assigned
                    .union_with(&machine.units_written(machine.named_by_program(name, signature))),
                None => assigned.union_with(&all),
            }
        }

        let frame_pointer = (signature.frame_pointer_policy())
            .filter(|&policy| policy != "none")
            .and_then(|_| named(machine.abi.frame_registers(signature).first()?))
            .filter(|&reg| !machine.touches(reg, &assigned));
        for call in &ir.calls {
            if let Callee::Asm { constraints, .. } = &call.callee {
                let inputs = named_inputs(constraints);
                let inputs = inputs.filter_map(|name| machine.named_by_program(name, signature));
                let mut set = &machine.units_written(inputs) & &all;
                set.difference_with(&machine.exempt);
                assigned.union_with(&set);
            }
        }
        Self {
            all,
            by_user: machine.units_written(by_user),
            variables,
            assigned,
            frame_pointer,
        }
    }
}

fn writes_register(call: &Call) -> bool {
    matches!(&call.callee, Callee::Direct(name) if name.starts_with("llvm.write_register"))
}
