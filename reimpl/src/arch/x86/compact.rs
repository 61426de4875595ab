//! The compact encodings of x86-64, as libunwind's `CompactUnwinder_x86_64` follows them.

use macho_unwind_info::opcodes::{OpcodeX86_64 as Opcode, RegisterNameX86_64 as Name};

use crate::verify::unwind::undo::Undo;
use crate::verify::unwind::{Refusal, Unwinder};

pub fn decode(
    encoding: u32,
    start: u64,
    unwinder: &Unwinder,
) -> Result<Option<Vec<Undo>>, Refusal> {
    let register = |name| {
        unwinder.register(match name {
            Name::Rbx => 3,
            Name::Rbp => 6,
            Name::R12 => 12,
            Name::R13 => 13,
            Name::R14 => 14,
            Name::R15 => 15,
        })
    };
    let (size, saved) = match Opcode::parse(encoding) {
        Opcode::Null | Opcode::Dwarf { .. } => return Ok(None),
        Opcode::FrameBased {
            stack_offset_in_bytes: depth,
            saved_regs,
        } => {
            if (0..5).any(|slot| encoding >> (3 * slot) & 7 > 5) {
                return Err(Refusal::malformed(
                    "saves a register that it has no number for",
                ));
            }
            let rbp = register(Name::Rbp)?;
            let mut steps = vec![Undo::From(rbp, 0)];
            // The crate lists the highest slot first.
            for (name, slot) in saved_regs.into_iter().rev().zip(0..) {
                let reg = name.map(register).transpose()?;
                steps.extend(reg.map(|reg| Undo::Load(reg, 8 * slot - i64::from(depth))));
            }
            steps.extend([Undo::Load(rbp, 0), Undo::Add(8)]);
            return Ok(Some(steps));
        }
        Opcode::FramelessImmediate {
            stack_size_in_bytes,
            saved_regs,
        } => (stack_size_in_bytes.into(), saved_regs),
        // The size is too large for the entry, which points at the operand of the `sub` instead.
        Opcode::FramelessIndirect {
            immediate_offset_from_function_start: offset,
            stack_adjust_in_bytes: pushed,
            saved_regs,
        } => {
            let operand = unwinder.word(start + u64::from(offset))?;
            (operand.wrapping_add(pushed.into()), saved_regs)
        }
        Opcode::InvalidFrameless | Opcode::UnrecognizedKind(_) => {
            return Err(Refusal::malformed("has an encoding that means nothing"));
        }
    };
    // The size counts the return address.
    let mut steps = vec![Undo::Add(i64::from(size) - 8)];
    for (name, slot) in saved.into_iter().flatten().rev().zip(1..) {
        steps.push(Undo::Load(register(name)?, -8 * slot));
    }
    Ok(Some(steps))
}
