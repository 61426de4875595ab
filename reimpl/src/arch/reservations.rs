//! The atomic pseudo-instructions that RISC-V and LoongArch share. A masked one changes some bytes of a word.

use super::operator::Operator;
use crate::verify::semantics::{Lifter, Otherwise, Reservation};

/// LLVM's numbers for the orderings.
const ACQUIRE: i64 = 4;
const RELEASE: i64 = 5;
const ACQUIRE_RELEASE: i64 = 6;
pub const SEQUENTIAL: i64 = 7;

/// `marks` says whether an ordering is left to the load and the store, and not to fences or the memory model.
/// A signed field is extended by shifts of `shift_bits` bits.
pub fn lift(m: &Lifter, shift_bits: u32, marks: impl Fn(i64) -> bool) -> Option<()> {
    let name = m.name.strip_prefix("Pseudo")?;
    let (name, is_masked) = name
        .strip_prefix("Masked")
        .map_or((name, false), |it| (it, true));
    let (operation, bits) = (name.strip_suffix("32").map(|it| (it, 32)))
        .or(name.strip_suffix("64").map(|it| (it, 64)))?;
    let (first, word) = (m.desc().def_count, m.word());
    let operation = match operation {
        "CmpXchg" => operation,
        _ => operation.strip_prefix("Atomic")?.trim_start_matches("Load"),
    };
    // Before LLVM 17, LoongArch's compare-and-swap has no ordering.
    let ordering = m
        .imm(m.explicit_count().checked_sub(1)?)
        .filter(|&it| marks(it));
    let is_at_least = |half| ordering.is_some_and(|it| it == half || it >= ACQUIRE_RELEASE);
    let at = Reservation {
        address: m.low(first, word),
        bits,
        acquires: is_at_least(ACQUIRE),
        releases: is_at_least(RELEASE),
    };
    let (old, input) = (m.sign_extend(m.before_update(at), word), |place| {
        m.low(first + place, word)
    });
    let mask = is_masked.then(|| input(if operation == "CmpXchg" { 3 } else { 2 }));
    let field = mask.map_or(old, |mask| m.and(old, mask));
    let merged = |new| mask.map_or(new, |mask| m.xor(old, m.and(m.xor(old, new), mask)));
    m.set(0, old);
    let new = match operation {
        "CmpXchg" => {
            let test = (m.equal(field, input(1)), Otherwise::Leaves);
            m.update(at, merged(input(2)), Some(test));
            return Some(());
        }
        "Swap" => merged(input(1)),
        "Add" => merged(m.add(old, input(1))),
        "Sub" => merged(m.subtract(old, input(1))),
        "And" => merged(m.and(old, input(1))),
        "Or" => merged(m.or(old, input(1))),
        "Xor" => merged(m.xor(old, input(1))),
        "Nand" => merged(m.not(m.and(old, input(1)))),
        "Max" | "Min" | "UMax" | "UMin" => {
            let signed = !operation.starts_with('U');
            let current = match is_masked && signed {
                true => {
                    let [field, count] = [field, input(3)].map(|it| m.resize(it, shift_bits));
                    let high = Operator::ShiftLeft.apply(m, field, count);
                    m.sign_extend(Operator::ShiftRight { signed }.apply(m, high, count), word)
                }
                false => field,
            };
            let changes = match operation.ends_with("Max") {
                true => m.less_as(signed, current, input(1)),
                false => m.less_as(signed, input(1), current),
            };
            m.choose(changes, merged(input(1)), old)
        }
        _ => return None,
    };
    m.update(at, new, None);
    Some(())
}
