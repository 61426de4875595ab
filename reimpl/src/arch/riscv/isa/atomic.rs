//! `lr` and `sc`, and the pseudo-instructions that become a loop of them.

use crate::arch::reservations::{self, SEQUENTIAL};
use crate::arch::riscv::quirks::Quirks;
use crate::verify::semantics::{Lifter, Reservation, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let Some(form) = after_one_of("LR_ SC_", m.name) else {
        // The psABI's table for Ztso marks only sequentially consistent operations.
        let has_total_order = || {
            ["ztso", "experimental-ztso"]
                .iter()
                .any(|it| m.scope.signature.has_feature(it))
        };
        return reservations::lift(m, m.word(), |it| it == SEQUENTIAL || !has_total_order());
    };
    let is_load = m.name.starts_with('L');
    let is_last = !is_load && Quirks::of(m.target).conditional_store_ends_in_address;
    let at = Reservation {
        address: m.get(1 + usize::from(is_last)),
        bits: if form.starts_with('W') { 32 } else { 64 },
        acquires: form.contains("AQ"),
        releases: form.contains("RL"),
    };
    match is_load {
        true => m.set(0, m.sign_extend(m.load_reserved(at), m.word())),
        // The code of a failure is only ever compared with zero.
        false => m.set(
            0,
            m.zero_extend(
                m.store_reserved(at, m.get(2 - usize::from(is_last))),
                m.word(),
            ),
        ),
    }
    Some(())
}
