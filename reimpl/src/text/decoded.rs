//! Reads the instructions that `llvm-mc --disassemble --show-inst` prints.

use crate::mir::{Instr, Operand, RegFlags, RegOperand};
use crate::reg::PhysReg;
use crate::target::Tables;

/// Each has only its explicit operands, without flags. One that the tables do not know is `None`.
pub fn parse_decoded<'t>(
    text: &'t str,
    tables: &'t Tables,
) -> impl Iterator<Item = Option<Instr>> + 't {
    let starts = memchr::memmem::find_iter(text.as_bytes(), "<MCInst #");
    starts.map(|start| instruction(&text[start..], tables))
}

fn instruction(text: &str, tables: &Tables) -> Option<Instr> {
    let mut lines = text.lines();
    let head = lines.next()?.rsplit(' ').next()?;
    let mut instr = Instr::new(tables.opcode(head.trim_end_matches('>'))?, Vec::new());
    let mut is_closed = head.ends_with('>');
    while !is_closed {
        let (kind, value) = lines.next()?.rsplit_once(' ')?.1.split_once(':')?;
        is_closed = value.ends_with(">>");
        let value = value.trim_end_matches('>');
        instr.operands.push(match kind {
            "Imm" => Operand::imm(value.parse().ok()?),
            "Reg" => Operand::Reg(RegOperand::new(
                register(value, tables)?,
                RegFlags::default(),
            )),
            _ => return None,
        });
    }
    Some(instr)
}

/// Older versions print a register's number.
fn register(text: &str, tables: &Tables) -> Option<PhysReg> {
    match text.parse() {
        Ok(number) => (usize::from(number) < tables.reg_count()).then_some(PhysReg(number)),
        Err(_) if text.is_empty() => Some(PhysReg::NONE),
        Err(_) => tables.reg(&text.to_ascii_lowercase()),
    }
}
