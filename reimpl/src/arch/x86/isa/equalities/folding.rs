//! An instruction with a memory operand is its register form, after a load or before a store.

use std::borrow::Cow;

use super::{ADDRESS_OPERANDS, vector};
use crate::target::Opcode;
use crate::verify::semantics::{Lifter, List, Term, after_one_of};

/// An instruction as its register form, where it has one.
pub struct Form<'m> {
    pub name: Cow<'m, str>,
    pub inputs: List,
    /// The width of its first result.
    pub bits: u32,
    /// Where that result goes in memory, and how much of it.
    pub stored: Option<(Term, u32)>,
    /// Its first two inputs are one register.
    pub repeats_input: bool,
}

impl<'m> Form<'m> {
    pub fn of(m: &Lifter<'m>) -> Self {
        // These suffixes only steer the choice of registers or of the encoding.
        let name = ["_NOREX", "_NOVLX", "_REV", "_TC"]
            .iter()
            .fold(m.name, |name, suffix| {
                name.strip_suffix(suffix).unwrap_or(name)
            });
        let (count, defs) = (m.explicit_count(), m.desc().def_count);
        let plain = |inputs| Self {
            name: name.into(),
            inputs,
            bits: if defs > 0 { m.width(0) } else { 0 },
            stored: None,
            repeats_input: m.same(defs, defs + 1),
        };
        let Some(first) = memory_operand(m) else {
            return plain(m.inputs(0..count));
        };
        let at = address(m, first, m.word());
        let around = |middle: Option<Term>| -> List {
            (m.inputs(0..first).into_iter().chain(middle))
                .chain(m.inputs(first + ADDRESS_OPERANDS..count))
                .collect()
        };
        if let Some(form) = vector::scalar_move(m, name, first, at) {
            return form;
        }
        let Some((opcode, bits)) = register_form(m, name, first) else {
            return Self {
                repeats_input: false,
                ..plain(around(Some(at)))
            };
        };
        let loaded = m.desc().may_load().then(|| match broadcast_bits(m, name) {
            Some(element) => vector::broadcast(m, load(m, first, at, element), bits),
            None => load(m, first, at, bits),
        });
        Self {
            name: m.tables.opcode_name(opcode).into(),
            inputs: around(loaded),
            bits: m.width_in(opcode, 0).unwrap_or(0),
            stored: (m.desc().may_store()).then(|| (at, touched_bits(m, true, bits))),
            repeats_input: false,
        }
    }
}

/// The first operand of the address.
pub fn memory_operand(m: &Lifter) -> Option<usize> {
    let mut runs = m.desc().operands.windows(ADDRESS_OPERANDS);
    runs.position(|run| run.iter().all(|operand| operand.is_memory))
}

/// The register allocator turns a zero or all-ones vector into a load from the constant pool.
pub fn load(m: &Lifter, first: usize, at: Term, bits: u32) -> Term {
    let pooled = m
        .pool_constant(first + 3)
        .filter(|_| m.is_absent(first + 2))
        .unwrap_or_default();
    let elements = pooled.split_once("> ").map_or("", |(_, elements)| elements);
    let is_ones = |element: &str| {
        element
            .trim_matches([' ', '<', '>', ')'])
            .ends_with("i32 -1")
    };
    let pooled_bits = m.accessed_bits(false, bits);
    let value = match () {
        _ if pooled.ends_with("zeroinitializer") || pooled.ends_with(" 0.000000e+00") => {
            m.constant(0, pooled_bits)
        }
        _ if !elements.is_empty() && elements.split(',').all(is_ones) => {
            m.constant(-1, pooled_bits)
        }
        _ => m.load(at, touched_bits(m, false, bits)),
    };
    m.resize(value, bits)
}

/// How much memory stands for a register of `bits`. The memory operand is believed only in the
/// families of opcodes that touch a part: it still has the old size after a wrong fold.
fn touched_bits(m: &Lifter, stores: bool, bits: u32) -> u32 {
    let (stem, form) = vector::parse(m.name);
    if let Some(element) = vector::scalar_bits(stem).filter(|_| form.contains("_Int")) {
        return element;
    }
    let is_scalar =
        !stem.starts_with('P') && ["SS", "SD", "SH"].iter().any(|end| stem.ends_with(end));
    let families = "PMOV CVT BROADCAST PBROADCAST MOVDDUP MMX_ EXPAND PEXPAND";
    match stem {
        "PEXTRB" | "PINSRB" => 8,
        "PEXTRW" | "PINSRW" | "LAR32" | "LAR64" | "LSL32" | "LSL64" => 16,
        _ if is_scalar || after_one_of(families, stem).is_some() => m.accessed_bits(stores, bits),
        _ => bits,
    }
}

/// The size of the element that `b` broadcasts, if the opcode and the memory operand agree on it.
fn broadcast_bits(m: &Lifter, name: &str) -> Option<u32> {
    let bits = name
        .contains("mb")
        .then(|| vector::broadcast_bits(name))??;
    (m.accessed_bits(false, u32::MAX) == bits).then_some(bits)
}

/// The opcode with a register in place of the memory operand at `first`, and that register's width.
fn register_form(m: &Lifter, name: &str, first: usize) -> Option<(Opcode, u32)> {
    let plain = name.replacen("mb", "m", 1);
    // With memory, a bit index reaches past the operand.
    let is_unlike = after_one_of("BT LOCK XCHG", name).is_some()
        || plain != name && broadcast_bits(m, name).is_none();
    let name = &plain;
    let place = name.rfind('m').filter(|_| !is_unlike)?;
    let desc = m.desc();
    let (more_defs, fewer_operands) = match (desc.may_load(), desc.may_store()) {
        (true, false) => (0, 4),
        (false, true) if desc.def_count == 0 => (1, 4),
        (true, true) if desc.def_count == 0 => (1, 3),
        _ => return None,
    };
    ["r", "k"].into_iter().find_map(|letter| {
        let opcode = m
            .tables
            .opcode(&[&name[..place], letter, &name[place + 1..]].concat())?;
        let other = m.tables.desc(opcode);
        let fits = other.def_count == desc.def_count + more_defs
            && other.operands.len() + fewer_operands == desc.operands.len()
            && (more_defs == 0 || first == 0);
        Some((opcode, m.width_in(opcode, first).filter(|_| fits)?))
    })
}

/// Of the five operands from `first`: base, scale, index, displacement and segment.
pub fn address(m: &Lifter, first: usize, bits: u32) -> Term {
    let is_relative = m.bank(first) == "rip";
    let register = |index| {
        let value = Some(index)
            .filter(|&index| !m.is_absent(index))
            .map(|index| m.get(index))?;
        // x32 addresses its stack through the low half of the stack pointer.
        let (whole, _) = m.unsliced(value);
        Some(if m.traits(whole).has_address {
            whole
        } else {
            m.zero_extend(value, m.word())
        })
    };
    let base = register(first).filter(|_| !is_relative);
    let scale = m.imm(first + 1).unwrap_or(1);
    let index = register(first + 2).map(|index| m.scale(m.resize(index, bits), scale));
    let displacement = m.imm(first + 3);
    let symbol = displacement.is_none().then(|| m.get(first + 3));
    let mut parts = [base, index, symbol, register(first + 4)]
        .into_iter()
        .flatten();
    let start = parts.next().unwrap_or_else(|| m.constant(0, bits));
    let start = m.resize(m.offset(start, displacement.unwrap_or(0)), bits);
    parts.fold(start, |sum, part| m.add(sum, part))
}
