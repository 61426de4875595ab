//! The registers that inline assembly overwrites by its constraints in the IR.
//!
//! llc drops a clobber whose name it does not know, or whose class is not legal, without a word. So
//! the operands in the MIR can say less than the program does.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::{Kind, Signature};
use crate::mir::ir::Callee;
use crate::mir::{Function, Instr, IrFunction};
use crate::reg::PhysReg;

/// What a function's assembly overwrites beyond its operands, by the instruction's line.
#[derive(Default)]
pub(crate) struct DroppedClobbers(FxHashMap<u32, Vec<PhysReg>>);

/// One statement of assembly in the IR.
struct Statement<'a> {
    block: &'a str,
    clobbers: Vec<PhysReg>,
    /// Those that name their register. Their type says how much of it they take.
    outputs: Vec<PhysReg>,
}

impl DroppedClobbers {
    pub fn new(
        function: &Function,
        ir: &IrFunction,
        signature: &Signature,
        machine: &Machine,
    ) -> Self {
        let mut statements = FxHashMap::<&str, Vec<Statement>>::default();
        for call in &ir.calls {
            if let Callee::Asm { text, constraints } = &call.callee {
                let statement = Statement::new(&call.block, constraints, signature, machine);
                statements.entry(text).or_default().push(statement);
            }
        }
        let mut instrs = FxHashMap::<&str, Vec<(u32, &Instr)>>::default();
        for block in function.blocks.iter().filter(|_| !statements.is_empty()) {
            for instr in &block.instrs {
                if let (Kind::InlineAsm, Some(text)) = (machine.kind(instr), instr.symbol()) {
                    let alike = instrs.entry(&text.name).or_default();
                    alike.push((block.number, instr));
                }
            }
        }
        let mut dropped = Self::default();
        for (text, instrs) in instrs {
            if let Some(statements) = statements.get(text) {
                dropped.compare(&instrs, statements, machine);
            }
        }
        dropped
    }

    pub fn of(&self, instr: &Instr) -> &[PhysReg] {
        self.0.get(&instr.line).map_or(&[], Vec::as_slice)
    }

    /// All of these have one text, and the MIR does not say which statement became which instruction.
    /// Within one block the order does. Otherwise only what all possible sources agree on counts.
    fn compare(&mut self, instrs: &[(u32, &Instr)], statements: &[Statement], machine: &Machine) {
        let named_by = |statement: &Statement| {
            machine.units_of(statement.clobbers.iter().chain(&statement.outputs).copied())
        };
        let named: Vec<_> = statements.iter().map(named_by).collect();
        let mut named_by_any = machine.no_units();
        named.iter().for_each(|it| named_by_any.union_with(it));
        let may_be_source = |index: usize, instr: &Instr| {
            (instr.defs())
                .filter(|def| def.flags.implicit && def.flags.early_clobber)
                .filter(|def| machine.touches(def.reg, &named_by_any))
                .all(|def| machine.touches(def.reg, &named[index]))
        };
        let are_in_step = instrs.len() == statements.len()
            && instrs.iter().enumerate().all(|(index, &(block, instr))| {
                (block, statements[index].block) == (instrs[0].0, statements[0].block)
                    && may_be_source(index, instr)
            });
        for (place, &(_, instr)) in instrs.iter().enumerate() {
            let is_source = |&index: &usize| match are_in_step {
                true => index == place,
                false => may_be_source(index, instr),
            };
            let mut sources = (0..statements.len()).filter(is_source);
            let Some(first) = sources.next() else {
                continue;
            };
            let mut dropped = statements[first].missing_from(instr, machine);
            for other in sources {
                dropped.retain(|&reg| machine.lies_within(reg, &named[other]));
            }
            if !dropped.is_empty() {
                self.0.insert(instr.line, dropped);
            }
        }
    }
}

impl<'a> Statement<'a> {
    fn new(block: &'a str, constraints: &str, signature: &Signature, machine: &Machine) -> Self {
        let named = |prefixes: &[&str]| {
            let register = |constraint: &str| {
                let name = prefixes.iter().find_map(|it| constraint.strip_prefix(it))?;
                machine.named_by_program(name.strip_suffix('}')?, signature)
            };
            constraints.split(',').filter_map(register).collect()
        };
        Self {
            block,
            clobbers: named(&["~{"]),
            outputs: named(&["={", "=&{"]),
        }
    }

    fn missing_from(&self, instr: &Instr, machine: &Machine) -> Vec<PhysReg> {
        // An output that the allocator put in a clobbered register does not stand for the clobber.
        let implicit = instr.defs().filter(|def| def.flags.implicit);
        let listed = machine.units_written(implicit.map(|def| def.reg));
        let written = machine.units_written(instr.defs().map(|def| def.reg));
        let clobbers = (self.clobbers.iter()).filter(|&&reg| !machine.lies_within(reg, &listed));
        let outputs = (self.outputs.iter()).filter(|&&reg| !machine.touches(reg, &written));
        let is_kept_by_rule = |reg: PhysReg| machine.is_stack(reg) || machine.is_zero(reg);
        (clobbers.chain(outputs).copied())
            .filter(|&reg| !is_kept_by_rule(reg))
            .collect()
    }
}

impl Machine<'_> {
    /// The register that a constraint or `llvm.write_register` means, if the subtarget has it.
    pub fn named_by_program(&self, name: &str, function: &Signature) -> Option<PhysReg> {
        let name = name.to_ascii_lowercase();
        let holds_values = |reg: &PhysReg| self.tables.in_allocatable_class(*reg);
        let reg = match self.abi.register_alias(&name, self.target) {
            Some(own_name) => self.tables.reg(&own_name),
            None => self.tables.reg(&name).filter(holds_values),
        };
        reg.filter(|&reg| !self.touches(reg, &self.missing_banks(function)))
    }
}

/// The registers that constraints name for inputs, directly or through the output that one is tied to.
pub(crate) fn named_inputs(constraints: &str) -> impl Iterator<Item = &str> {
    constraints.split(',').filter_map(|constraint| {
        let constraint = match constraint.parse() {
            Ok(output) => constraints
                .split(',')
                .nth(output)?
                .trim_start_matches(['=', '&']),
            Err(_) => constraint,
        };
        constraint.strip_prefix('{')?.strip_suffix('}')
    })
}

/// Splits a name such as `x30` into its bank and its number.
pub(crate) fn numbered(name: &str) -> Option<(&str, u32)> {
    let bank = name.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((bank, name[bank.len()..].parse().ok()?))
}
