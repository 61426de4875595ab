//! Repairs MIR that llc prints and then refuses to read. No repair affects the breaker's rules, and the
//! model and llc both get the repaired code.

use std::collections::HashSet;

use regdiff_reimpl::mir::{Function, Instr, Module, Operand, RegFlags, RegOperand};
use regdiff_reimpl::target::{Tables, Target};

pub(super) fn known_faults(function: &mut Function, target: &Target) {
    blank_constants(function);
    for instr in function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.instrs)
    {
        restore_implicit_operands(instr, &target.tables);
        replace_unreadable_text(instr);
    }
}

fn replace_unreadable_text(instr: &mut Instr) {
    for operand in &mut instr.operands {
        if matches!(operand, Operand::Other(text) if text.starts_with("<unserializable cfi")) {
            *operand = Operand::Other("def_cfa_offset 0".into());
        }
    }
    for access in &mut instr.mem_operands {
        // Metadata that was made after the IR was numbered is printed as `, !range <0x55d0>`.
        while let Some(address) = access.text.find(" <0x")
            && let Some(start) = access.text[..address].rfind(", !")
            && let Some((_, rest)) = access.text[address..].split_once('>')
        {
            access.text = [&access.text[..start], rest].concat().into();
        }
        if access.text.contains(" poison`") {
            access.text = access.text.replace(" poison`", " undef`").into();
        }
    }
}

/// llc cannot read every constant that it prints, and the pass looks at none.
fn blank_constants(function: &mut Function) {
    let mut in_constants = false;
    rewrite_header(function, |line| {
        if !line.starts_with(' ') {
            in_constants = line.starts_with("constants:");
        }
        (in_constants && line.starts_with("    value:")).then_some("    value: i8 0\n")
    });
}

/// The x87 stackifier changes opcodes without adding the registers that the new ones declare.
fn restore_implicit_operands(instr: &mut Instr, tables: &Tables) {
    let desc = tables.desc(instr.opcode);
    if desc.is_call() {
        return;
    }
    for (def, declared) in [(true, &desc.implicit_defs), (false, &desc.implicit_uses)] {
        for &reg in declared {
            let is_it = |operand: &RegOperand| {
                operand.reg == reg && operand.flags.implicit && operand.flags.def == def
            };
            if !instr.regs().any(is_it) {
                let flags = RegFlags {
                    def,
                    implicit: true,
                    undef: !def,
                    ..RegFlags::default()
                };
                instr
                    .operands
                    .push(Operand::Reg(RegOperand::new(reg, flags)));
            }
        }
    }
}

/// Keeps llc's verifier from looking for undefined registers. The pass still reads the live-ins.
/// Returns whether anything changed.
pub(super) fn skip_liveness(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        rewrite_header(function, |line| {
            let is_on = line.trim_end() == "tracksRegLiveness: true";
            changed |= is_on;
            is_on.then_some("tracksRegLiveness: false\n")
        });
    }
    changed
}

fn rewrite_header(function: &mut Function, mut replace: impl FnMut(&str) -> Option<&'static str>) {
    let lines = function.header.split_inclusive('\n');
    function.header = lines.map(|line| replace(line).unwrap_or(line)).collect();
}

/// A block for each IR function that has no machine code, since some versions crash on none.
pub(super) fn missing_functions(module: &Module) -> String {
    let present: HashSet<usize> = module
        .functions
        .iter()
        .map(|function| function.ir_index)
        .collect();
    let functions = module.ir.functions.iter().enumerate();
    functions
        .filter(|(index, function)| {
            module.ir_text.is_some() && function.is_definition && !present.contains(index)
        })
        // A number is the slot of a function that has no name, which MIR cannot refer to.
        .filter(|(_, function)| function.name.parse::<u32>().is_err())
        .map(|(_, function)| {
            format!(
                "---\nname: '{}'\nbody: |\n  bb.0:\n...\n",
                function.name.replace('\'', "''")
            )
        })
        .collect()
}
