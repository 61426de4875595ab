//! An instruction with a memory operand is its register form, after a load or before a store.

use super::memory::{address, memory_operand, start};
use super::{ADDRESS_OPERANDS, spellings, vector, widths};
use crate::target::Opcode;
use crate::verify::semantics::{Lifter, List, Term, after_one_of};

/// An instruction as its register form, where it has one.
pub struct Form<'m> {
    pub name: &'m str,
    pub inputs: List,
    /// The width of its first result.
    pub bits: u32,
    pub memory: Memory,
    /// Its first two inputs are one register.
    pub repeats_input: bool,
}

/// What is left to do to memory, once the loads are among the inputs.
pub enum Memory {
    Nothing,
    /// This many bits of the first result go to the address.
    Store(Term, u32),
    /// The operation touches it in a way of its own.
    Near(Term),
}

/// All that is no scalar integer, control or x87 instruction.
pub fn lift(m: &Lifter) {
    let form = Form::of(m);
    let (name, mut inputs) = (form.name, form.inputs.clone());
    let known = vector::value(m, &form);
    let operation =
        spellings::operation(m, name, &mut inputs).unwrap_or_else(|| m.as_opcode(name, &inputs));
    match (form.memory, known) {
        (Memory::Store(address, bits), _) => {
            let value = known.unwrap_or_else(|| m.result(&operation, 0, form.bits));
            m.store(address, m.resize(value, bits));
            require_alignment(m, bits);
            m.define_rest(&operation);
        }
        (Memory::Near(address), _) => m.perform_at(operation, address),
        (Memory::Nothing, Some(value)) => {
            m.set(0, value);
            m.define_rest(&operation);
        }
        (Memory::Nothing, None) => m.perform(operation),
    }
}

impl<'m> Form<'m> {
    fn of(m: &Lifter<'m>) -> Self {
        // These suffixes only steer the choice of registers or of the encoding.
        let suffixes = ["_NOREX", "_NOVLX", "_REV", "_TC", "_EVEX"].iter();
        let name = suffixes.fold(m.name, |name, suffix| {
            name.strip_suffix(suffix).unwrap_or(name)
        });
        let (count, defs) = (m.explicit_count(), m.desc().def_count);
        let as_written = |inputs, memory| Self {
            name,
            inputs,
            bits: if defs > 0 { m.width(0) } else { 0 },
            memory,
            repeats_input: false,
        };
        let Some(first) = memory_operand(m) else {
            return Self {
                repeats_input: m.same(defs, defs + 1),
                ..as_written(m.inputs(0..count), Memory::Nothing)
            };
        };
        let around = |middle: &[Term]| -> List {
            (m.inputs(0..first).into_iter().chain(middle.iter().copied()))
                .chain(m.inputs(first + ADDRESS_OPERANDS..count))
                .collect()
        };
        // A gather has a vector of indices, and a tile's index is a stride.
        if m.bank(first + 2).starts_with("zmm") || name.contains("TILE") {
            let parts = [start(m, first), m.input(first + 1), m.get(first + 2)];
            return as_written(around(&parts), Memory::Nothing);
        }
        let at = address(m, first);
        if let Some(form) = vector::partial_move(m, name, first, at) {
            return form;
        }
        let Some((opcode, bits, element)) = register_form(m, name, first) else {
            return as_written(around(&[at]), Memory::Near(at));
        };
        let touched = widths::touched_bits(name, bits);
        let loaded = m.desc().may_load().then(|| match element {
            Some(element) => vector::broadcast(m, load(m, first, at, element), touched),
            None => load(m, first, at, touched),
        });
        Self {
            name: m.tables.opcode_name(opcode),
            inputs: around(loaded.map(|it| m.resize(it, bits)).as_slice()),
            bits: m.width_in(opcode, 0).unwrap_or(0),
            memory: match stores(m) {
                true => Memory::Store(at, touched),
                false => Memory::Nothing,
            },
            repeats_input: false,
        }
    }
}

/// LLVM does not mark some of these as stores.
fn stores(m: &Lifter) -> bool {
    m.desc().may_store() || m.name.starts_with("VEXTRACT")
}

fn require_alignment(m: &Lifter, bits: u32) {
    let is_lenient = || m.scope.signature.has_feature("sse-unaligned-mem");
    if bits >= 128 && widths::needs_alignment(m.name, is_lenient()) {
        m.require_alignment(bits / 8);
    }
}

/// The register allocator turns a zero or all-ones vector into a load from the constant pool, and a
/// late pass loads other constants from shorter entries.
pub fn load(m: &Lifter, first: usize, at: Term, bits: u32) -> Term {
    let pooled = m
        .pool_constant(first + 3)
        .filter(|_| m.is_absent(first + 2));
    let pooled = pooled
        .and_then(|it| m.ir_constant(it))
        .filter(|&it| bits <= m.bits(it));
    match pooled {
        Some(all) if matches!(m.as_constant(all), Some(0 | -1)) => m.resize(all, bits),
        _ => {
            let loaded = m.load(at, bits);
            require_alignment(m, bits);
            // Other masked operations may have been folded from a plain load, and unfolded again.
            if after_one_of("VMOV VBLENDM VPBLENDM", m.name).is_some() && m.name.contains("mk") {
                m.mask_loads();
            }
            pooled
                .filter(|_| m.scope.reads_pool)
                .map_or(loaded, |it| m.resize(it, bits))
        }
    }
}

/// The opcode with a register in place of the memory operand at `first`, that register's width, and
/// the width of the element if one is broadcast.
fn register_form(m: &Lifter, name: &str, first: usize) -> Option<(Opcode, u32, Option<u32>)> {
    // These reach past the operand, or touch it atomically or only on a condition.
    if after_one_of("BT LOCK XCHG XADD CMPXCHG CFCMOV", name).is_some()
        || name.contains("EXPAND") && name.contains('k')
    {
        return None;
    }
    let (plain, element) = match name.find("mb").or(name.find("mib").map(|place| place + 1)) {
        Some(place) => (
            [&name[..=place], &name[place + 2..]].concat(),
            Some(widths::broadcast_bits(name)?),
        ),
        None => (name.to_owned(), None),
    };
    let place = plain.rfind('m')?;
    let desc = m.desc();
    let (more_defs, fewer_operands) = match (desc.may_load(), stores(m)) {
        (true, false) => (0, 4),
        (false, true) if desc.def_count == 0 => (1, 4),
        (true, true) if desc.def_count == 0 => (1, 3),
        _ => return None,
    };
    ["r", "k"].into_iter().find_map(|letter| {
        let opcode = m
            .tables
            .opcode(&[&plain[..place], letter, &plain[place + 1..]].concat())?;
        let other = m.tables.desc(opcode);
        let fits = other.def_count == desc.def_count + more_defs
            && other.operands.len() + fewer_operands == desc.operands.len()
            && (more_defs == 0 || first == 0);
        Some((opcode, m.width_in(opcode, first).filter(|_| fits)?, element))
    })
}
