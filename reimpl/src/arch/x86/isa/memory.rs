//! Addresses: base, scale, index, displacement and segment.

use super::ADDRESS_OPERANDS;
use crate::verify::semantics::{Lifter, List, Term};

/// The first operand of the address.
pub fn memory_operand(m: &Lifter) -> Option<usize> {
    let mut runs = m.desc().operands.windows(ADDRESS_OPERANDS);
    runs.position(|run| run.iter().all(|operand| operand.is_memory))
}

/// Where the five operands from `first` point.
pub fn address(m: &Lifter, first: usize) -> Term {
    with_index(m, first, register(m, first + 2))
}

/// The same without the index, where that is a vector of indices or a stride.
pub fn start(m: &Lifter, first: usize) -> Term {
    with_index(m, first, None)
}

/// What `lea` computes, which knows no segment.
pub fn offset(m: &Lifter, first: usize, bits: u32) -> Term {
    sum(m, first, base(m, first), register(m, first + 2), bits)
}

fn register(m: &Lifter, index: usize) -> Option<Term> {
    (!m.is_absent(index)).then(|| m.get(index))
}

/// The linker makes a symbol's displacement relative to `rip`.
fn base(m: &Lifter, first: usize) -> Option<Term> {
    let is_relative = m.imm(first + 3).is_none() && m.bank(first) == "rip";
    register(m, first).filter(|_| !is_relative)
}

fn with_index(m: &Lifter, first: usize, index: Option<Term>) -> Term {
    let (word, base) = (m.word(), base(m, first));
    // x32 reaches its stack through the low half of the stack pointer. The upper half is zero.
    let on_stack = (m.instr.reg(first))
        .map(|reg| m.register(m.scope.machine.lanes.whole(reg)))
        .filter(|&whole| word == 64 && m.traits(whole).has_address);
    let bits = match on_stack {
        Some(_) => word,
        None => base.or(index).map_or(word, |it| m.bits(it).min(word)),
    };
    let offset = m.zero_extend(sum(m, first, on_stack.or(base), index, bits), word);
    match register(m, first + 4) {
        Some(segment) => m.add(offset, m.apply("segment base", &[segment], word)),
        None => offset,
    }
}

fn sum(m: &Lifter, first: usize, base: Option<Term>, index: Option<Term>, bits: u32) -> Term {
    // A displacement wraps around in an address of 32 bits.
    let highest = if bits < 64 {
        u32::MAX.into()
    } else {
        i32::MAX.into()
    };
    let displacement = m.field(first + 3, i32::MIN.into()..=highest, 1);
    let scale = m.imm(first + 1).unwrap_or(1);
    // The test of a split stack's limit has neither an index nor a scale.
    if !matches!((scale, index), (1 | 2 | 4 | 8, _) | (0, None)) {
        m.cannot_follow("has a scale that cannot be encoded");
    }
    let mut parts = List::new();
    parts.extend(base.map(|base| m.zero_extend(base, bits)));
    parts.extend(index.map(|index| m.scale(m.zero_extend(index, bits), scale)));
    parts.extend(displacement.is_none().then(|| m.low(first + 3, bits)));
    let constant = m.constant(displacement.unwrap_or(0), bits);
    parts
        .into_iter()
        .fold(constant, |sum, part| m.add(sum, part))
}
