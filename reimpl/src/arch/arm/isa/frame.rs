//! What prologues and epilogues hold besides moves and arithmetic: hashes, probes, the profiler's
//! call, and the saves of a call into the non-secure state.

use super::control::operation;
use crate::verify::semantics::{Hash, HashPlace, Lifter, Note};

pub fn lift(m: &Lifter) -> Option<()> {
    let (link, stack) = (|| m.named("lr"), || m.named("sp"));
    let hash = || {
        Some(Hash {
            of: link(),
            modifier: stack(),
            place: HashPlace::Register(m.tables.reg("r12")?),
        })
    };
    match m.name {
        "t2BTI" => {}
        "HINT" | "tHINT" | "t2HINT" if m.imm(0)? == 0 => {}
        "t2PAC" | "t2PACBTI" => {
            m.note(Note::Hashes(hash()?));
            m.set_named("r12", m.apply("t2PAC", &[link(), stack()], 32));
        }
        "t2AUT" => m.note(Note::ChecksHash(hash()?)),
        "t2BXAUT_RET" => {
            m.note(Note::ChecksHash(hash()?));
            m.leave();
        }
        // They become a push of lr, and a call of a routine that pops it.
        "BL_PUSHLR" | "tBL_PUSHLR" => {
            m.set_named("lr", link());
            m.perform(operation(m));
        }
        "BL" | "tBL" if is_profiler(m) => {
            m.set_named("lr", m.load(stack(), 32));
            m.set_named("sp", m.offset(stack(), 4));
            m.perform(operation(m));
        }
        // Windows' stack probe turns the count of words in r4 into bytes.
        "tBL" | "tBLXr" | "tBLXr_noip" if is_stack_probe(m) => {
            m.set_named("r4", m.scale(m.named("r4"), 4));
            m.routine();
        }
        "VLSTM" | "VLLDM" | "VLSTM_T2" | "VLLDM_T2" => secure_registers(m),
        "VSTR_FPCXTNS_pre" | "VSTR_FPCXTS_pre" => {
            let address = m.offset(m.get(1), m.field(2, -508..=508, 4)?);
            m.store(address, m.result(&operation(m), 1, 32));
            m.set(0, address);
        }
        "VLDR_FPCXTNS_post" | "VLDR_FPCXTS_post" => {
            m.set(0, m.offset(m.get(1), m.field(2, -508..=508, 4)?));
            m.define_rest(&m.pure(m.name, &[m.load(m.get(1), 32)]));
        }
        _ => return None,
    }
    Some(())
}

/// A call that the IR itself makes to the routine is an ordinary one, with no push before it.
fn is_profiler(m: &Lifter) -> bool {
    (m.instr.symbol()).is_some_and(|it| it.external && it.name.ends_with("__gnu_mcount_nc"))
}

/// Of a prologue or of an `alloca`. Neither has a mask.
fn is_stack_probe(m: &Lifter) -> bool {
    m.target.triple.is_windows()
        && m.instr.masks().next().is_none()
        && m.instr.symbol().is_none_or(|symbol| symbol.external)
        && m.instr.uses().any(|it| m.tables.reg_name(it.reg) == "r4")
}

/// Of all that these keep across a call, only d8 to d15 have to survive it.
fn secure_registers(m: &Lifter) {
    for number in 8..16 {
        let (name, address) = (format!("d{number}"), m.offset(m.get(0), 8 + 8 * number));
        match m.name.starts_with("VLLDM") {
            true => m.set_named(&name, m.load(address, 64)),
            false => m.store(address, m.named(&name)),
        }
    }
    m.perform_in_order(&operation(m));
}
