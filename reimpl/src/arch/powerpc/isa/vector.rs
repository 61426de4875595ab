//! Moves and constants in the floating-point and vector registers, and the operations that have several spellings.

use crate::verify::semantics::{Lifter, Note, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let value = match m.name {
        "VOR" | "XXLOR" | "XXLORf" | "EVOR" | "XSCPSGNDP" if m.same(1, 2) => m.get(1),
        "FMR" | "MTVSRD" | "MFVSRD" | "MFVSRWZ" | "MFVSRLD" | "KILL_PAIR" | "BUILD_UACC" => {
            m.get(1)
        }
        // An accumulator has a format of its own, which is taken off for a spill or a copy.
        "XXMFACC" | "XXMTACC" => m.xor(
            m.get(1),
            m.apply("an accumulator's format", &[], m.width(0)),
        ),
        "MTVSRWZ" | "MTVSRWA" => m.extend(m.name == "MTVSRWA", m.get(1), 64),
        "MTVSRDD" => {
            if m.instr.frame_setup || m.target.options.is_on("ppc-enable-pe-vector-spills") {
                m.note(Note::HidesFrame("keeps two registers in one vector"));
            }
            m.concat(&[m.get(2), m.get(1)])
        }
        "VXOR" | "XXLXOR" if m.same(1, 2) => m.constant(0, 128),
        "XXLXORz" | "XXLXORdpz" | "XXLXORspz" | "V_SET0" | "V_SET0B" | "V_SET0H" => {
            m.constant(0, 128)
        }
        "XXLEQVOnes" | "V_SETALLONES" | "V_SETALLONESB" | "V_SETALLONESH" => m.constant(-1, 128),
        _ => return multiply_add(m),
    };
    m.set(0, value);
    Some(())
}

/// `ppc-vsx-fma-mutate` picks the form that overwrites the addend (A) or a factor (M).
fn multiply_add(m: &Lifter) -> Option<()> {
    let rest =
        after_one_of("XSN XVN XS XV", m.name).and_then(|rest| after_one_of("MADD MSUB", rest))?;
    let order = match rest {
        "ASP" | "ADP" => [2, 3, 1],
        "MSP" | "MDP" => [1, 2, 3],
        _ => return None,
    };
    let name = format!("{}A{}", &m.name[..m.name.len() - 3], &rest[1..]);
    m.perform(
        m.as_opcode(&name, &order.map(|index| m.get(index)))
            .commuting(0b11),
    );
    Some(())
}
