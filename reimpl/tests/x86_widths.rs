//! The width of an x86 access comes from the opcode's name. An EVEX opcode also has it in LLVM's
//! tables, as the unit of its short displacement, so the two can be held against each other.

use regdiff_reimpl::mir::{Instr, Operand, RegFlags, RegOperand};
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::{Opcode, Options, Target};
use regdiff_reimpl::text::parse_module;
use regdiff_reimpl::verify::meanings::Meanings;

/// Where LLVM 22's target flags hold 1 more than the logarithm of that unit.
const UNIT_SHIFT: u32 = 45;

fn unit(target: &Target, opcode: Opcode) -> Option<u32> {
    let code = target.tables.target_flags(opcode) >> UNIT_SHIFT & 7;
    Some(1 << code.checked_sub(1)?)
}

fn instance(target: &Target, opcode: Opcode) -> Instr {
    let desc = target.tables.desc(opcode);
    let operands = desc.operands.iter().enumerate().map(|(index, operand)| {
        let Some(class) = operand.class(true) else {
            return Operand::imm(1);
        };
        let first = target.tables.class(class).members.iter().next();
        let reg = first.filter(|_| !operand.is_memory);
        let flags = RegFlags {
            def: index < desc.def_count,
            ..RegFlags::default()
        };
        Operand::Reg(RegOperand::new(reg.unwrap_or(PhysReg::NONE), flags))
    });
    Instr::new(opcode, operands.collect())
}

#[test]
fn an_access_is_as_wide_as_the_unit_of_its_displacement() {
    let target = Target::new(22, "x86_64-linux-gnu", Options::default()).unwrap();
    let module = parse_module("---\nname: f\nbody: |\n  bb.0:\n...\n", &target).unwrap();
    let (mut agreed, mut wrong) = (0, Vec::new());
    Meanings::within(&module, &target, |meanings| {
        for opcode in target.tables.opcodes() {
            let name = target.tables.opcode_name(opcode);
            // The unit of these is one element, however many they move.
            let is_packing = name.contains("EXPAND") || name.contains("COMPRESS");
            let Some(unit) = unit(&target, opcode).filter(|_| name.starts_with('V') && !is_packing)
            else {
                continue;
            };
            let step = meanings.step(&instance(&target, opcode));
            let stores = step.stores.iter().map(|store| &store.0);
            for access in step.loads.iter().chain(stores) {
                match access.extent.count() {
                    0 => {}
                    count if count == unit => agreed += 1,
                    count => wrong.push(format!("{name} touches {count} bytes, not {unit}")),
                }
            }
        }
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(agreed > 5000, "only {agreed} opcodes have a known width");
}
