//! The compact encodings of arm64, as `compact_unwind_encoding.h` defines them.

use macho_unwind_info::opcodes::OpcodeArm64 as Opcode;

use crate::verify::unwind::undo::Undo;
use crate::verify::unwind::{Refusal, Unwinder};

/// Each pair's bit, and the DWARF number of its first register, from the top of the frame down. The crate
/// has other bits for d8 to d15, and none for a function without a frame record.
const PAIRS: [(u32, u16); 9] = [
    (0x1, 19),
    (0x2, 21),
    (0x4, 23),
    (0x8, 25),
    (0x10, 27),
    (0x100, 72),
    (0x200, 74),
    (0x400, 76),
    (0x800, 78),
];

pub fn decode(encoding: u32, _: u64, unwinder: &Unwinder) -> Result<Option<Vec<Undo>>, Refusal> {
    let (fp, lr) = (unwinder.register(29)?, unwinder.register(30)?);
    let (first, mut last) = match Opcode::parse(encoding) {
        Opcode::Null | Opcode::Dwarf { .. } => return Ok(None),
        Opcode::Frameless {
            stack_size_in_bytes: size,
        } => (Undo::Add(size.into()), Vec::new()),
        Opcode::FrameBased { .. } => {
            let record = vec![Undo::Load(fp, 0), Undo::Load(lr, 8), Undo::Add(16)];
            (Undo::From(fp, 0), record)
        }
        Opcode::UnrecognizedKind(_) => {
            return Err(Refusal::malformed("has an encoding that means nothing"));
        }
    };
    // No bit says so, since the unwinder of that ABI authenticates every return address.
    if !last.is_empty() && unwinder.signs_by_default {
        last.push(Undo::Authenticate);
    }
    let pairs = PAIRS.iter().filter(|pair| encoding & pair.0 != 0);
    let mut steps = vec![first];
    for (number, slot) in pairs.flat_map(|pair| [pair.1, pair.1 + 1]).zip(1..) {
        steps.push(Undo::Load(unwinder.register(number)?, -8 * slot));
    }
    steps.extend(last);
    Ok(Some(steps))
}
