//! Branches, tail calls, returns and traps, on the condition code or fused with a comparison.

use super::conditions::{accepts, compared, condition, packed};
use super::memory::address;
use crate::mir::{Instr, Operand, RegFlags, RegOperand};
use crate::reg::PhysReg;
use crate::target::Tables;
use crate::verify::semantics::{Lifter, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let tail_call = |index| m.perform_in_order(&m.pure("tail call", &[m.get(index)]));
    let trap = || m.perform_in_order(&m.pure("trap", &[]));
    match m.name {
        "J" | "JG" => {}
        "BR" => m.jump_to(m.get(0)),
        "BI" => m.jump_to(m.load(address(m, 0), 64)),
        "BRC" | "BRCL" => m.only_if(condition(m, 0)?, true),
        "BRCT" | "BRCTG" | "BRCTH" => {
            let left = m.offset(m.get(1), -1);
            m.set(0, left);
            m.only_if(m.is_zero(left), false);
            m.pass_over_defs();
        }
        "CondReturn" | "CondReturn_XPLINK" => {
            m.only_if(condition(m, 0)?, true);
            m.leave();
        }
        "CallJG" | "CallBR" => tail_call(0),
        "CallBRCL" | "CallBCR" => {
            m.only_if(condition(m, 0)?, true);
            tail_call(2);
        }
        "CallBRASL" if calls_profiler(m) => m.routine(),
        "CallBASR_STACKEXT" => m.routine(),
        // On z/OS a routine does the work of an `alloca`.
        "CallBASR_XPLINK64" | "CallBRASL_XPLINK64" if lowers_stack(m) => {
            let pointer = m.scope.machine.stack_pointer;
            m.perform(m.operation());
            m.set_register(pointer, m.subtract(m.register(pointer), m.outcome("r4d")));
        }
        "Trap" => trap(),
        "CondTrap" => {
            m.guard(condition(m, 0)?);
            trap();
        }
        name => {
            let (test, action) = fused(m, name)?;
            // The code is listed as a def, in case the branch has to be split.
            m.pass_over_defs();
            match action {
                "T" => m.guard(test),
                _ => m.only_if(test, true),
            }
            match action {
                "T" => trap(),
                "BReturn" => m.leave(),
                "BCall" => tail_call(3),
                _ => {}
            }
        }
    }
    Some(())
}

/// A load that traps on zero, or a comparison with memory that traps. The second is taken to lose the condition code.
pub fn access_and_trap(outer: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
    const EQUAL: i64 = 8;
    const ANY_COMPARISON: i64 = 14;
    let (name, mut operands) = (
        tables.opcode_name(outer.opcode),
        outer.operands.get(..4)?.to_vec(),
    );
    let read = |reg| Operand::Reg(RegOperand::new(reg, RegFlags::default()));
    let (access, trap, tested) = match name {
        "CLT" | "CLGT" => {
            let mask = std::mem::replace(&mut operands[3], read(PhysReg::NONE));
            (
                if name == "CLT" { "CLY" } else { "CLG" },
                "CondTrap",
                vec![Operand::imm(ANY_COMPARISON), mask],
            )
        }
        _ => {
            let load = if name == "LAT" {
                "LY"
            } else {
                name.strip_suffix("AT")?
            };
            let trap = if name.contains('G') { "CGIT" } else { "CIT" };
            (
                load,
                trap,
                vec![read(outer.reg(0)?), Operand::imm(0), Operand::imm(EQUAL)],
            )
        }
    };
    let member = |name, operands| {
        Some(Instr {
            opcode: tables.opcode(name)?,
            operands,
            ..outer.clone()
        })
    };
    Some(vec![member(access, operands)?, member(trap, tested)?])
}

fn lowers_stack(m: &Lifter) -> bool {
    m.instr.defs().any(|def| m.scope.machine.is_stack(def.reg))
}

/// The prologue itself calls `mcount` where an attribute asks for that.
fn calls_profiler(m: &Lifter) -> bool {
    let function = || m.scope.module.ir_function(m.scope.function);
    (m.instr.symbol()).is_some_and(|symbol| symbol.external && &*symbol.name == "mcount")
        && function()
            .attributes
            .has("systemz-instrument-function-entry")
}

/// The test of an opcode such as `CLGIJ`, and what follows its comparison in the name.
fn fused<'n>(m: &Lifter, name: &'n str) -> Option<(Term, &'n str)> {
    let rest = name.strip_prefix('C')?;
    let (rest, signed) = rest
        .strip_prefix('L')
        .map_or((rest, true), |it| (it, false));
    let (form, action) = rest.trim_start_matches(['G', 'F']).split_at_checked(1)?;
    if !matches!(form, "R" | "I") || !matches!(action, "J" | "T" | "BReturn" | "BCall") {
        return None;
    }
    let immediate_bits = if action == "T" { 16 } else { 8 };
    match (form, signed) {
        ("I", true) => m.signed_field(1, immediate_bits, 1),
        ("I", false) => m.unsigned_field(1, immediate_bits, 1),
        _ => None,
    };
    let code = packed(m, compared(m, signed, m.get(0), m.low(1, m.width(0))));
    Some((accepts(m, code, m.unsigned_field(2, 4, 1)?), action))
}
