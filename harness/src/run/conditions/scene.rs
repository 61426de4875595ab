//! A scene: a fault together with the final code that has it. Its methods are the tests by which a
//! construct is recognized.

use std::collections::HashMap;

use regdiff_reimpl::mir::ir::{Call, Callee};
use regdiff_reimpl::mir::{Block, Function, Instr, IrFunction, Module};
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::split_calls;

use super::constructs::Construct;
use crate::verdict::Outcome;

/// The final code of a compilation.
pub(super) struct Code<'a> {
    module: &'a Module,
    target: &'a Target,
    functions: HashMap<&'a str, &'a Function>,
}

impl<'a> Code<'a> {
    pub fn new(module: &'a Module, target: &'a Target) -> Self {
        let functions = module
            .functions
            .iter()
            .map(|it| (it.name.as_str(), it))
            .collect();
        Self {
            module,
            target,
            functions,
        }
    }

    pub fn scene(&self, fault: &Outcome) -> Option<Scene<'a>> {
        let function = *self.functions.get(fault.function.as_deref()?)?;
        let line = fault.excerpt.as_ref().and_then(|excerpt| excerpt.line);
        let blamed = function
            .instrs()
            .find(|instr| Some(instr.line as usize) == line);
        let symbol = blamed.and_then(Instr::symbol).or_else(|| {
            let mut split = split_calls(function, self.target).into_iter();
            Some(split.find(|(call, _)| Some(call.line as usize) == line)?.1)
        });
        let registers = fault
            .registers
            .iter()
            .filter_map(|name| self.target.tables.reg(name));
        Some(Scene {
            module: self.module,
            target: self.target,
            function,
            ir: self.module.ir_function(function),
            callee: symbol.and_then(|symbol| self.functions.get(&*symbol.name).copied()),
            blamed,
            rule: fault.rule.clone()?,
            cause: fault.cause.join("/"),
            registers: registers.collect(),
        })
    }
}

/// A fault in the code that has it.
pub(crate) struct Scene<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub function: &'a Function,
    pub ir: &'a IrFunction,
    blamed: Option<&'a Instr>,
    /// The function that the blamed instruction calls.
    pub callee: Option<&'a Function>,
    pub rule: String,
    pub cause: String,
    pub registers: Vec<PhysReg>,
}

impl Scene<'_> {
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// The same registers, as ones that the callee did not keep.
    pub fn in_callee(&self) -> Option<Self> {
        let function = self.callee?;
        let ir = self.module.ir_function(function);
        let attribute = Some("no_caller_saved_registers").filter(|name| ir.attributes.has(name));
        Some(Self {
            function,
            ir,
            blamed: None,
            callee: None,
            rule: "callee-saved".to_owned(),
            cause: attribute.map_or(ir.convention.to_string(), str::to_owned),
            registers: self.registers.clone(),
            ..*self
        })
    }

    /// The call's mask gives up the low part of each register for a value, and promises the rest.
    pub fn mask_splits_registers(&self) -> bool {
        let tables = &self.target.tables;
        let Some(mask) = self.blamed.and_then(|call| call.masks().next()) else {
            return false;
        };
        let is_lost = |&part: &PhysReg| {
            tables.sub_regs(part).is_empty() && !mask.mask(tables).preserved().contains(part)
        };
        Construct::masks_split_registers(self.target.triple.arch)
            && self.all(|reg, _| {
                let mut wholes = tables.super_regs(reg).iter().chain([&reg]);
                wholes.any(|&whole| tables.sub_regs(whole).iter().any(is_lost))
            })
    }

    /// The registers are left to the mask of a call that may throw, and are not saved.
    pub fn trusts_invoke(&self) -> bool {
        let blocks = &self.function.blocks;
        let unwinds = |block: &&Block| {
            let mut successors = block.successors.iter();
            successors.any(|successor| blocks[successor.index].is_landing_pad())
        };
        let instrs = blocks
            .iter()
            .filter(unwinds)
            .flat_map(|block| &block.instrs);
        let mut masks = instrs
            .filter(|&instr| self.blamed.is_none_or(|blamed| std::ptr::eq(blamed, instr)))
            .flat_map(Instr::masks);
        masks.any(|mask| {
            self.all(|reg, _| mask.mask(&self.target.tables).preserves(reg) && !self.saves(reg))
        })
    }

    /// The blamed instruction is in a funclet. They are laid out after their parent.
    pub fn is_in_funclet(&self) -> bool {
        let blocks = self.function.blocks.iter();
        let mut instrs = blocks
            .skip_while(|block| !block.is_funclet())
            .flat_map(|block| &block.instrs);
        self.blamed
            .is_some_and(|blamed| instrs.any(|instr| std::ptr::eq(blamed, instr)))
    }

    pub fn overlaps(&self, names: &[String]) -> bool {
        let tables = &self.target.tables;
        let mut others = names.iter().filter_map(|name| tables.reg(name));
        others.any(|other| {
            self.registers
                .iter()
                .any(|&own| tables.overlaps(own, other))
        })
    }

    pub fn all(&self, fits: impl Fn(PhysReg, &str) -> bool) -> bool {
        (self.registers.iter()).all(|&reg| fits(reg, self.target.tables.reg_name(reg)))
    }

    pub fn saves(&self, reg: PhysReg) -> bool {
        let mut saved = self.function.frame.saved_registers();
        saved.any(|saved| saved == reg || self.target.tables.sub_regs(saved).contains(&reg))
    }

    pub fn calls(&self, fits: impl Fn(&Call) -> bool) -> bool {
        self.ir.calls.iter().any(fits)
    }

    pub fn call_has(&self, call: &Call, attribute: &str) -> bool {
        let callee = match &call.callee {
            Callee::Direct(name) => self.module.ir.function(name),
            _ => None,
        };
        call.attributes.has(attribute)
            || callee.is_some_and(|callee| callee.attributes.has(attribute))
    }

    pub fn opcode(&self, instr: &Instr) -> &str {
        self.target.tables.opcode_name(instr.opcode)
    }

    pub fn has_opcode(&self, name: &str) -> bool {
        self.function
            .instrs()
            .any(|instr| self.opcode(instr) == name)
    }

    pub fn has_tail_call(&self) -> bool {
        let mut descs = self
            .function
            .instrs()
            .map(|instr| self.target.tables.desc(instr.opcode));
        descs.any(|desc| desc.is_call() && desc.is_return())
    }

    pub fn has_guaranteed_tail_call(&self) -> bool {
        self.target.options.is_on("tailcallopt") && self.has_tail_call()
    }

    pub fn is_unoptimized(&self) -> bool {
        self.target.options.opt_level() == 0 || self.ir.attributes.has("optnone")
    }

    /// In any one block.
    pub fn most_pops_into(&self, reg: PhysReg) -> usize {
        let pops = |instr: &&Instr| {
            self.opcode(instr).starts_with("POP") && instr.defs().any(|def| def.reg == reg)
        };
        let counts = self
            .function
            .blocks
            .iter()
            .map(|block| block.instrs.iter().filter(pops).count());
        counts.max().unwrap_or(0)
    }
}
