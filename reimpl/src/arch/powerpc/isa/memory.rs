//! Loads and stores. A far offset turns one into its indexed form, and the choice of register into its VSX form.

use crate::verify::semantics::{Framing, Lifter, Term};

/// How a register's value lies in memory.
#[derive(Clone, Copy)]
enum Format {
    /// Its low bits. A load clears the others.
    Unsigned(u32),
    Signed(u32),
    Reversed(u32),
    /// A double as a float.
    Single,
    /// AltiVec ignores the low four bits of the address.
    AlignedVector,
    /// The first element of this size goes to the lowest address on either byte order.
    Elements(u32),
    VectorPair,
    /// A condition field or bit, as the top of a word.
    Condition,
}

/// With what a displacement must be a multiple of.
fn format(stem: &str) -> Option<(Format, i64)> {
    use Format::*;
    Some(match stem {
        "LBZ" | "STB" | "LXSIBZ" | "STXSIB" => (Unsigned(8), 1),
        "LHZ" | "STH" | "LXSIHZ" | "STXSIH" => (Unsigned(16), 1),
        "LWZ" | "LIWZ" | "LFIWZ" | "LXSIWZ" | "SPELWZ" => (Unsigned(32), 1),
        "STW" | "STIW" | "STFIW" | "STXSIW" | "SPESTW" => (Unsigned(32), 1),
        "LHA" => (Signed(16), 1),
        "LWA" | "LIWA" | "LFIWA" | "LXSIWA" => (Signed(32), 4),
        "LHBR" | "STHBR" => (Reversed(16), 1),
        "LWBR" | "STWBR" => (Reversed(32), 1),
        "LDBR" | "STDBR" => (Reversed(64), 1),
        "LFS" | "STFS" | "DFLOADf32" | "DFSTOREf32" | "XFLOADf32" | "XFSTOREf32" => (Single, 1),
        "LXSSP" | "STXSSP" => (Single, 4),
        "LFD" | "STFD" | "DFLOADf64" | "DFSTOREf64" | "XFLOADf64" | "XFSTOREf64" => {
            (Unsigned(64), 1)
        }
        "LD" | "STD" | "LXSD" | "STXSD" | "SPILLTOVSR_LD" | "SPILLTOVSR_ST" => (Unsigned(64), 4),
        "EVLDD" | "EVSTDD" => (Unsigned(64), 8),
        "LV" | "STV" => (AlignedVector, 1),
        "LXV" | "STXV" => (Unsigned(128), 16),
        "LXVB16" | "STXVB16" => (Elements(8), 1),
        "LXVH8" | "STXVH8" => (Elements(16), 1),
        "LXVW4" | "STXVW4" => (Elements(32), 1),
        "LXVD2" | "STXVD2" => (Elements(64), 1),
        "LXVP" | "STXVP" => (VectorPair, 16),
        "SPILL_CR" | "SPILL_CRBIT" | "RESTORE_CR" | "RESTORE_CRBIT" => (Condition, 1),
        _ => return None,
    })
}

/// A displacement and a base, or two registers.
pub fn address(m: &Lifter, first: usize) -> Term {
    m.sum_of([first + 1, first])
}

pub fn lift(m: &Lifter) -> Option<()> {
    let desc = m.desc();
    if !desc.may_load() && !desc.may_store() || desc.is_call() {
        return None;
    }
    if let Some(kind) = toc_relocation(m.name) {
        let entry = m.add(m.low(2, m.word()), m.apply(kind, &[m.get(1)], m.word()));
        m.transfer(0, entry, m.width(0));
        return Some(());
    }
    let name = m.name.trim_end_matches("_32");
    let name = name.strip_suffix('8').unwrap_or(name);
    let (name, is_relative) = name
        .strip_suffix("pc")
        .map_or((name, false), |it| (it.trim_end_matches('8'), true));
    let (name, is_prefixed) = name
        .strip_prefix('P')
        .map_or((name, false), |it| (it, true));
    let name = name.strip_suffix('X').unwrap_or(name);
    let (stem, updates) = name
        .strip_suffix('U')
        .map_or((name, false), |it| (it, true));
    let first = 1 + usize::from(updates);
    let Some((format, multiple)) = format(stem).filter(|_| desc.operands.len() == first + 2) else {
        return located(m);
    };
    if is_relative && m.imm(first).is_some() {
        return None;
    }
    match () {
        _ if m.imm(first).is_none() => None,
        _ if is_prefixed => m.signed_field(first, 34, 1),
        _ if stem.starts_with("EV") => m.unsigned_field(first, 5, multiple),
        _ => m.field(first, -0x8000..=0x8000 - multiple, multiple),
    };
    let (at, index) = (address(m, first), usize::from(updates && desc.may_store()));
    if !(index == 1 && realigns(m)) {
        transfer(m, index, at, format);
    }
    if updates {
        m.set(1 - index, at);
    }
    // The linker may join the load of an address with its use, whose register the load therefore lists.
    if is_relative {
        m.pass_over_defs();
    }
    Some(())
}

/// Whether this is a `stdux` that lowers the stack pointer of a realigned frame. The back chain that it
/// stores is no value of the program, and a proof knows its address only after the step.
fn realigns(m: &Lifter) -> bool {
    m.scope.framing == Framing::Built
        && m.scope.is_realigned()
        && m.name.ends_with('X')
        && [0, 2]
            .iter()
            .all(|&index| m.instr.reg(index) == Some(m.scope.machine.stack_pointer))
}

fn toc_relocation(opcode: &str) -> Option<&'static str> {
    match opcode {
        "LDtocL" | "LWZtocL" => Some("toc@l of the entry"),
        "LDtoc" | "LWZtoc" | "LDtocBA" | "LDtocCPT" | "LDtocJTI" => Some("toc of the entry"),
        _ => None,
    }
}

fn transfer(m: &Lifter, index: usize, at: Term, format: Format) {
    let (is_load, width) = (m.flags(index).def, m.width(index));
    // `arrange` must be its own inverse.
    let arranged = |at, bits, signed, arrange: &dyn Fn(Term) -> Term| match is_load {
        true => m.set(index, m.extend(signed, arrange(m.load(at, bits)), width)),
        false => m.store(at, arrange(m.low(index, bits))),
    };
    let is_little = m.target.triple.is_little_endian();
    match format {
        Format::Unsigned(bits) => arranged(at, bits, false, &|value| value),
        Format::Signed(bits) => arranged(at, bits, true, &|value| value),
        Format::Reversed(bits) => arranged(at, bits, false, &|value| m.reverse(value, 8)),
        Format::Single => m.transfer_packed(index, at, 32),
        // Where the address is said to be aligned, that becomes a duty, and the address stays simple.
        Format::AlignedVector
            if m.instr.mem_operands.iter().map(|it| it.alignment()).min() >= Some(16) =>
        {
            m.transfer(index, at, 128);
            m.require_alignment(16);
        }
        Format::AlignedVector => m.transfer(index, m.and(at, m.constant(-16, m.word())), 128),
        Format::Elements(size) => arranged(at, 128, false, &|value| {
            m.reverse(value, if is_little { size } else { 128 })
        }),
        Format::VectorPair => {
            let places =
                if is_little { [16, 0] } else { [0, 16] }.map(|offset| m.offset(at, offset));
            match is_load {
                true => m.set(index, m.concat(&places.map(|at| m.load(at, 128)))),
                false => (places.into_iter().zip([0, 128]))
                    .for_each(|(at, low)| m.store(at, m.slice(m.get(index), low, 128))),
            }
        }
        Format::Condition => {
            let spare = 32 - width.min(32);
            match is_load {
                true => m.set(index, m.slice(m.load(at, 32), spare, width)),
                false => m.store(at, m.concat(&[m.undefined(spare), m.get(index)])),
            }
        }
    }
}

/// Any other access whose last two operands are its address.
fn located(m: &Lifter) -> Option<()> {
    let operands = &m.desc().operands;
    let first = operands.iter().position(|operand| operand.is_memory)?;
    let [_, last] = &operands[first..] else {
        return None;
    };
    last.is_memory.then(|| {
        let (at, mut inputs) = (address(m, first), m.inputs(0..first));
        inputs.push(at);
        m.perform_at(m.as_opcode(m.name, &inputs), at);
    })
}
