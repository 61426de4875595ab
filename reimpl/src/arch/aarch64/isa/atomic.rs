//! Exclusive loads and stores, and the pseudo-instructions that become a loop of them.

use crate::verify::semantics::{Lifter, Otherwise, Reservation, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    if let Some(size) = m.name.strip_prefix("CMP_SWAP_") {
        return compare_and_swap(m, size);
    }
    let form = after_one_of("LDX LDAX STX STLX", m.name)?;
    let (count, each) = match form {
        "RB" => (1, 8),
        "RH" => (1, 16),
        "RW" => (1, 32),
        "RX" => (1, 64),
        "PW" => (2, 32),
        "PX" => (2, 64),
        _ => return None,
    };
    let (is_load, is_ordered) = (m.name.starts_with('L'), m.name.len() == 6);
    let first = usize::from(!is_load);
    let at = Reservation {
        address: m.get(first + count),
        bits: count as u32 * each,
        acquires: is_ordered,
        releases: is_ordered,
    };
    if is_load {
        let all = m.load_reserved(at);
        for (index, low) in (0..count).zip([0, each]) {
            m.set(
                index,
                m.zero_extend(m.slice(all, low, each), m.width(index)),
            );
        }
    } else {
        let value = m.concat(&Vec::from_iter((1..=count).map(|it| m.low(it, each))));
        m.set(0, m.zero_extend(m.store_reserved(at, value), 32));
    }
    Some(())
}

/// Two registers are read at once only if a store to them then succeeds.
fn compare_and_swap(m: &Lifter, size: &str) -> Option<()> {
    let (bits, ordering) = size.split_once('_').unwrap_or((size, ""));
    let bits: u32 = bits.parse().ok()?;
    let (count, each) = (bits.div_ceil(64) as usize, bits.min(64));
    let at = Reservation {
        address: m.get(count + 1),
        bits,
        acquires: matches!(ordering, "" | "ACQUIRE"),
        releases: matches!(ordering, "" | "RELEASE"),
    };
    let (old, mut test) = (m.before_update(at), m.truth(true));
    for (index, low) in (0..count).zip([0, 64]) {
        let part = m.slice(old, low, each);
        m.set(index, m.zero_extend(part, m.width(index)));
        test = m.and(test, m.equal(part, m.low(count + 2 + index, each)));
    }
    let new = Vec::from_iter((0..count).map(|it| m.low(2 * count + 2 + it, each)));
    let otherwise = match count {
        1 => Otherwise::Leaves,
        _ => Otherwise::StoresBack { retries: true },
    };
    m.update(at, m.concat(&new), Some((test, otherwise)));
    Some(())
}
