//! Dynamic allocations, and the instructions that only prologues and epilogues use.

use super::memory::address;
use crate::verify::semantics::{Hash, HashPlace, Lifter, Note, Term};

pub fn lift(m: &Lifter, name: &str) -> Option<()> {
    let hash = || {
        m.field(1, -512..=-8, 8);
        Hash {
            of: m.get(0),
            modifier: m.get(2),
            place: HashPlace::Memory(address(m, 1)),
        }
    };
    match name {
        "NOP" | "UNENCODED" => {}
        "HASHST" | "HASHSTP" => m.note(Note::Hashes(hash())),
        "HASHCHK" | "HASHCHKP" => m.note(Note::ChecksHash(hash())),
        "DYNALLOC" => {
            let pointer = if m.name.ends_with('8') { "x1" } else { "r1" };
            let lowered = m.add(m.named(pointer), aligned(m, m.get(1)));
            m.set_named(pointer, lowered);
            m.set(0, m.offset(lowered, m.max_call_frame()));
        }
        // Its first result is the back chain.
        "PREPARE" => {
            m.set(0, m.undefined(m.word()));
            m.set(1, aligned(m, m.get(2)));
            m.pass_over_defs();
        }
        "DYNAREAOFFSET" => m.set(0, m.constant(m.max_call_frame(), m.word())),
        _ => return None,
    }
    Some(())
}

/// The negative size of a dynamic `alloca`, which keeps a realigned stack pointer aligned.
fn aligned(m: &Lifter, size: Term) -> Term {
    (m.realignment()).map_or(size, |bytes| m.and(size, m.constant(-bytes, m.word())))
}
