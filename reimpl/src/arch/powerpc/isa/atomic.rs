//! The atomic operations on 128 bits. Narrower ones are loops from the start. A pair has its upper half first.

use crate::arch::powerpc::quirks::Quirks;
use crate::verify::semantics::{Lifter, Otherwise, Reservation, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let at = |first: usize| Reservation {
        address: m.sum_of(first..first + 2),
        bits: 128,
        acquires: false,
        releases: false,
    };
    match m.name {
        "BUILD_QUADWORD" => m.set(0, m.concat(&[m.get(2), m.get(1)])),
        "LQARX" => m.set(0, m.load_reserved(at(1))),
        "STQCX" => {
            let succeeded = m.not(m.store_reserved(at(1), m.get(0)));
            m.set_named(
                "cr0",
                m.concat(&[m.undefined(1), succeeded, m.constant(0, 2)]),
            );
        }
        name => {
            let operation = name.strip_prefix("ATOMIC_")?.strip_suffix("_I128")?;
            update(m, operation, at(2))?
        }
    }
    Some(())
}

fn update(m: &Lifter, operation: &str, at: Reservation) -> Option<()> {
    let old = m.before_update(at);
    let ([high, low], [given_low, given_high]) = (
        [0, 64].map(|it| m.slice(old, it, 64)),
        [4, 5].map(|it| m.get(it)),
    );
    let each =
        |apply: &dyn Fn(Term, Term) -> Term| [apply(high, given_high), apply(low, given_low)];
    let mut test = None;
    let new = match operation {
        "SWAP" => [given_high, given_low],
        "LOAD_AND" => each(&|a, b| m.and(a, b)),
        "LOAD_OR" => each(&|a, b| m.or(a, b)),
        "LOAD_XOR" => each(&|a, b| m.xor(a, b)),
        "LOAD_NAND" => each(&|a, b| m.not(m.and(a, b))),
        "LOAD_ADD" => {
            let sum = m.addition(low, given_low, None);
            [
                m.addition(high, given_high, Some(sum.carry)).value,
                sum.value,
            ]
        }
        "LOAD_SUB" => {
            let difference = m.subtraction(low, given_low, None);
            [
                m.addition(high, m.not(given_high), Some(m.not(difference.carry)))
                    .value,
                difference.value,
            ]
        }
        "CMP_SWAP" => {
            let [upper, lower] = each(&|a, b| m.xor(a, b));
            let otherwise = match Quirks::of(m.target).failed_swap_stores_back {
                true => Otherwise::StoresBack { retries: false },
                false => Otherwise::Leaves,
            };
            test = Some((m.is_zero(m.or(upper, lower)), otherwise));
            [m.get(7), m.get(6)]
        }
        _ => return None,
    };
    m.set(0, old);
    m.update(at, m.concat(&new), test);
    Some(())
}
