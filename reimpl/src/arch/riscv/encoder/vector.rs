//! The instruction behind each of RISC-V's vector pseudo-instructions.

use crate::mir::Instr;
use crate::target::Tables;

/// The name gives the opcode, and the opcode's own operands say which of MIR's are encoded.
pub fn template(instr: &Instr, tables: &Tables) -> Option<String> {
    let name = tables.opcode_name(instr.opcode).strip_prefix("Pseudo")?;
    let plain = ["FPR16", "FPR32", "FPR64"]
        .iter()
        .fold(name.replace("_ALT", "").replace("_RM", ""), |name, it| {
            name.replace(it, "F")
        });
    let mut ends = plain
        .match_indices('_')
        .map(|it| it.0)
        .chain([plain.len()])
        .rev();
    let opcode = ends.find_map(|end| tables.opcode(&plain[..end]))?;
    let (pseudo, real) = (tables.desc(instr.opcode), tables.desc(opcode));
    let keeps_input = pseudo
        .operands
        .get(pseudo.def_count)
        .is_some_and(|it| it.tied_to.is_some());
    let reads_it = real
        .operands
        .get(real.def_count)
        .is_some_and(|it| it.tied_to.is_some())
        || name.contains("_TIED");
    // A load that may stop early also gives the length, which is no field.
    let mut places =
        (0..real.def_count).chain(pseudo.def_count + usize::from(keeps_input && !reads_it)..);
    let mut text = tables.opcode_name(opcode).to_owned();
    let is_carry = ["VVM", "VXM", "VIM", "VFM"]
        .iter()
        .any(|it| text.ends_with(it));
    for (index, operand) in real.operands.iter().enumerate() {
        let is_mask = index + 1 == real.operands.len()
            && operand
                .class(true)
                .is_some_and(|it| tables.class(it).name == "vmv0");
        text += &match is_mask && !is_carry && !name.contains("_MASK") {
            true => " _".to_owned(),
            false => format!(" {}", places.next()?),
        };
    }
    // Some disassemblers leave out the v0 of a carry, which has no field.
    let short = text
        .rsplit_once(' ')
        .filter(|_| is_carry)
        .map(|it| format!("| {}", it.0));
    Some(format!("{text} {}", short.unwrap_or_default()))
}
