//! `ll` and `sc`, and the pseudo-instructions that become a loop of them.

use crate::arch::reservations;
use crate::mir::Block;
use crate::verify::semantics::{Lifter, Reservation};

pub fn lift(m: &Lifter) -> Option<()> {
    let at = |base: usize| {
        m.signed_field(base + 1, 14, 4);
        Reservation {
            address: m.sum_of(base..base + 2),
            bits: if m.name.ends_with('W') { 32 } else { 64 },
            acquires: false,
            releases: false,
        }
    };
    match m.name {
        "LL_W" | "LL_D" => m.set(0, m.sign_extend(m.load_reserved(at(1)), m.word())),
        "SC_W" | "SC_D" => m.set(
            0,
            m.zero_extend(m.not(m.store_reserved(at(2), m.get(1))), m.word()),
        ),
        "DBAR" if belongs_to_loop(m) => {}
        _ => reservations::lift(m, 32, |_| false)?,
    }
    Some(())
}

/// The expansion has barriers of its own, at the head of a block of the loop or of the one that a failed
/// comparison leads to. Which of them it needs is not proved.
fn belongs_to_loop(m: &Lifter) -> bool {
    let blocks = &m.scope.function.blocks;
    let Some(own) = blocks
        .partition_point(|it| it.line < m.instr.line)
        .checked_sub(1)
    else {
        return false;
    };
    let has = |block: &Block, stem| {
        block
            .instrs
            .iter()
            .any(|it| m.tables.opcode_name(it.opcode).starts_with(stem))
    };
    let follows_comparison = blocks[own.saturating_sub(2)..own]
        .first()
        .is_some_and(|head| {
            has(head, "LL_")
                && head.successors.iter().any(|it| it.index == own)
                && blocks[own].instrs.len() == 1
        });
    // Up to LLVM 17, the loop of a minimum or a maximum is followed by one too.
    let follows_store = own > 0 && has(&blocks[own - 1], "SC_") && m.imm(0) == Some(0x700);
    has(&blocks[own], "LL_") || has(&blocks[own], "SC_") || follows_comparison || follows_store
}
