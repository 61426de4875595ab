//! Exclusive loads and stores, and the pseudo-instructions that become a loop of them.

use super::operands::{Set, parts};
use crate::verify::semantics::{Lifter, Otherwise, Reservation, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let (set, stem, _) = parts(m.name);
    if let Some(bits) = stem.strip_prefix("CMP_SWAP_") {
        return compare_and_swap(m, bits.parse().ok()?);
    }
    let size = after_one_of("LDREX LDAEX STREX STLEX", stem)?;
    let bits = match size {
        "B" => 8,
        "H" => 16,
        "" => 32,
        "D" => 64,
        _ => return None,
    };
    // Thumb names the two registers of a pair, which need not be neighbours.
    let count = 1 + usize::from(bits == 64 && set != Set::Arm);
    let (is_load, is_ordered) = (stem.starts_with('L'), !stem.contains("REX"));
    let base = usize::from(!is_load) + count;
    let offset = match m.name {
        "t2LDREX" | "t2STREX" => 4 * m.unsigned_field(base + 1, 8, 1)?,
        _ => 0,
    };
    let at = Reservation {
        address: m.offset(m.get(base), offset),
        bits,
        acquires: is_ordered,
        releases: is_ordered,
    };
    if is_load {
        let all = m.zero_extend(m.load_reserved(at), 64);
        (0..count).for_each(|it| m.set(it, m.slice(all, 32 * it as u32, m.width(it))));
    } else {
        let value = m.concat(&Vec::from_iter((1..=count).map(|it| m.get(it))));
        m.set(0, m.zero_extend(m.store_reserved(at, value), 32));
    }
    Some(())
}

/// Its address may come in a pair, whose first member then keeps it.
fn compare_and_swap(m: &Lifter, bits: u32) -> Option<()> {
    let at = Reservation {
        address: m.low(2, 32),
        bits,
        acquires: false,
        releases: false,
    };
    let old = m.before_update(at);
    m.set(0, m.zero_extend(old, m.width(0)));
    let word = |low| {
        let [ours, wanted] = [old, m.low(3, bits)].map(|it| m.slice(it, low, bits.min(32)));
        m.equal(ours, wanted)
    };
    let test = (0..bits).step_by(32).map(word).reduce(|a, b| m.and(a, b))?;
    m.update(at, m.low(4, bits), Some((test, Otherwise::Leaves)));
    Some(())
}
