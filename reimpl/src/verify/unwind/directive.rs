//! Reads a directive: by its name in the MIR, or from the bytes of an `escape`.

use std::rc::Rc;

use gimli::{EndianSlice, LittleEndian, Reader, constants as dw};

use super::RegisterRule;
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::semantics::Machine;

pub const UNPRINTED: &str = "<unserializable cfi directive>";

pub enum Directive {
    Remember,
    Recall,
    Changes(Vec<Change>),
}

pub enum Change {
    /// A new register, and perhaps a new offset.
    Cfa(PhysReg, Option<i64>),
    CfaOffset(i64),
    AdjustCfa(i64),
    CfaExpression(Rc<[u8]>),
    /// Without a rule, the register holds the caller's value.
    Rule(PhysReg, Option<RegisterRule>),
    /// From the CFA's register, not from the CFA.
    RelativeOffset(PhysReg, i64),
    Restore(PhysReg),
    NegateSigning {
        with_pc: bool,
    },
}

pub fn text(instr: &Instr) -> Option<&str> {
    match instr.operands.first()? {
        Operand::Other(text) => Some(text),
        _ => None,
    }
}

impl Directive {
    pub fn read(instr: &Instr, machine: &Machine) -> Option<Self> {
        let text = text(instr)?;
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        // Some directives name a label, which stands at the same place.
        let label_end = rest
            .strip_prefix("<mcsymbol")
            .and_then(|label| label.split_once('>'));
        let rest = label_end.map_or(rest, |(_, after)| after);
        let operands: Vec<&str> = rest.split(',').map(str::trim).collect();
        let number = |place: usize| operands.get(place)?.parse::<i64>().ok();
        let reg = |place: usize| {
            let named = machine
                .tables
                .reg(operands.get(place)?.strip_prefix(['$', '%'])?)?;
            (named != PhysReg::NONE).then(|| machine.abi.column(named, machine.target))
        };
        let rule = |rule| Some(Change::Rule(reg(0)?, rule));
        let change = match name {
            "remember_state" => return Some(Self::Remember),
            "restore_state" => return Some(Self::Recall),
            "escape" => return escaped(&operands, machine).map(Self::Changes),
            // Those that llc writes and cannot print concern only the stack pointer at a landing pad.
            _ if text == UNPRINTED => return Some(Self::Changes(Vec::new())),
            "def_cfa" => Change::Cfa(reg(0)?, Some(number(1)?)),
            "def_cfa_register" => Change::Cfa(reg(0)?, None),
            "def_cfa_offset" => Change::CfaOffset(number(0)?),
            "adjust_cfa_offset" => Change::AdjustCfa(number(0)?),
            "offset" => rule(Some(RegisterRule::Offset(number(1)?)))?,
            "val_offset" => rule(Some(RegisterRule::ValueOffset(number(1)?)))?,
            "rel_offset" => Change::RelativeOffset(reg(0)?, number(1)?),
            "register" => rule(Some(RegisterRule::Register(reg(1)?)))?,
            "undefined" => rule(Some(RegisterRule::Undefined))?,
            "same_value" => rule(None)?,
            "restore" => Change::Restore(reg(0)?),
            "negate_ra_sign_state" => Change::NegateSigning { with_pc: false },
            "negate_ra_sign_state_with_pc" => Change::NegateSigning { with_pc: true },
            _ => return None,
        };
        Some(Self::Changes(vec![change]))
    }
}

/// DWARF 5, section 7.24. llc escapes only the instructions that take an expression.
fn escaped(operands: &[&str], machine: &Machine) -> Option<Vec<Change>> {
    let byte = |text: &&str| u8::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let bytes: Vec<u8> = operands.iter().map(byte).collect::<Option<_>>()?;
    let mut reader = EndianSlice::new(&bytes, LittleEndian);
    let block = |reader: &mut EndianSlice<LittleEndian>| {
        let length = reader.read_uleb128().ok()?.try_into().ok()?;
        Some(Rc::from(reader.split(length).ok()?.slice()))
    };
    let mut changes = Vec::new();
    while !reader.is_empty() {
        match gimli::DwCfa(reader.read_u8().ok()?) {
            dw::DW_CFA_def_cfa_expression => {
                changes.push(Change::CfaExpression(block(&mut reader)?))
            }
            opcode @ (dw::DW_CFA_expression | dw::DW_CFA_val_expression) => {
                let reg = machine.dwarf_register(reader.read_uleb128_u16().ok()?)?;
                let rule = match opcode {
                    dw::DW_CFA_expression => RegisterRule::Expression(block(&mut reader)?),
                    _ => RegisterRule::ValueExpression(block(&mut reader)?),
                };
                changes.push(Change::Rule(reg, Some(rule)));
            }
            dw::DW_CFA_GNU_args_size => reader.skip_leb128().ok()?,
            _ => return None,
        }
    }
    Some(changes)
}
