//! Addresses, stores, and the instructions that move several registers or a run of bytes.

use super::conditions::{compared, condition, of_logic, set_code};
use super::fields::operator;
use super::integer::immediate;
use crate::arch::systemz::abi::arguments_offset;
use crate::verify::semantics::{Lifter, Op, Term};

/// `Has20BitOffset` among an opcode's target flags.
const LONG_DISPLACEMENT: u64 = 4;

/// How many operands the address from `first` has: a base, a displacement and perhaps an index.
pub fn address_length(m: &Lifter, first: usize) -> usize {
    let operand = |place: usize| {
        m.desc()
            .operands
            .get(first + place)
            .filter(|it| it.is_memory)
    };
    let has_index =
        operand(2).is_some_and(|index| index.class(true).is_some()) && operand(3).is_none();
    2 + usize::from(has_index)
}

pub fn address(m: &Lifter, first: usize) -> Term {
    match m.tables.target_flags(m.instr.opcode) & LONG_DISPLACEMENT {
        _ if m.desc().is_pseudo() => None,
        0 => m.unsigned_field(first + 1, 12, 1),
        _ => m.signed_field(first + 1, 20, 1),
    };
    m.sum_of(first..first + address_length(m, first))
}

/// The address of an operand that is relative to the instruction, which LLVM gives as a symbol.
pub fn relative(m: &Lifter, index: usize) -> Option<Term> {
    m.imm(index).is_none().then(|| m.get(index))
}

pub fn lift(m: &Lifter, name: &str) -> Option<()> {
    let store = |bits| m.store(address(m, 1), m.low(0, bits));
    let store_reversed = |bits| m.store(address(m, 1), m.reverse(m.low(0, bits), 8));
    let store_constant =
        |encoded, bits| m.store(address(m, 0), immediate(m, 2, (encoded, true), bits));
    match name {
        "LA" | "LAY" => m.set(0, address(m, 1)),
        "LARL" => m.set(0, relative(m, 1)?),
        "ADJDYNALLOC" => {
            let above = m.offset(
                m.sum_of(1..3),
                m.max_call_frame() + arguments_offset(m.target),
            );
            m.set(0, m.plus(above, 3))
        }
        "STC" | "STCY" | "STCH" | "STCMux" => store(8),
        "STH" | "STHY" | "STHH" | "STHMux" => store(16),
        "ST" | "STY" | "STFH" | "STMux" => store(32),
        "STG" => store(64),
        "STRVH" => store_reversed(16),
        "STRV" => store_reversed(32),
        "STRVG" => store_reversed(64),
        "STHRL" | "STRL" | "STGRL" => {
            let bits = if name == "STHRL" { 16 } else { m.width(0) };
            m.store(relative(m, 1)?, m.low(0, bits));
            m.require_alignment(bits / 8);
        }
        "STOC" | "STOCG" | "STOCFH" | "STOCMux" => {
            m.guard(condition(m, 3)?);
            store(m.width(0))
        }
        "MVI" | "MVIY" => store_constant(8, 8),
        "MVHHI" => store_constant(16, 16),
        "MVHI" => store_constant(16, 32),
        "MVGHI" => store_constant(16, 64),
        "LE" | "LEY" | "LDE32" | "LD" | "LDY" | "VL" | "VLAlign" | "VL16" | "VL32" | "VL64"
        | "STE" | "STEY" | "STD" | "STDY" | "VST" | "VSTAlign" | "VST16" | "VST32" | "VST64" => {
            m.transfer(0, address(m, 1), m.width(0))
        }
        // These move a word, of which a half-precision number is the top.
        "LE16" | "LE16Y" => m.set(0, m.slice(m.load(address(m, 1), 32), 16, 16)),
        "STE16" | "STE16Y" => m.store(address(m, 1), m.concat(&[m.undefined(16), m.low(0, 16)])),
        "LLGT" => m.set(
            0,
            m.zero_extend(m.resize(m.load(address(m, 1), 32), 31), 64),
        ),
        "L128" | "ST128" | "LX" | "STX" => m.transfer_members(0, address(m, 1), 8),
        "STMG" | "LMG" => multiple(m)?,
        "MVC" | "XC" | "NC" | "OC" | "CLC" => run_of_bytes(m)?,
        // The def is a scratch register for the canary's address.
        "MOV_STACKGUARD" | "CMP_STACKGUARD" => {
            let (slot, canary) = (m.sum_of(1..3), m.leaf(Op::Canary, 64));
            m.set(0, m.undefined(64));
            match m.name {
                "MOV_STACKGUARD" => m.store(slot, canary),
                _ => set_code(m, compared(m, false, m.load(slot, 64), canary)),
            }
        }
        "LOAD_TLS_BLOCK_ADDR" => m.set(0, m.apply("the thread pointer", &[], 64)),
        "LOAD_GLOBAL_STACKGUARD_ADDR" => m.set(0, m.symbol("@__stack_chk_guard")),
        // The prologue probes the stack by a comparison with nothing in particular.
        "CG" if m.flags(0).undef && m.bank(1) == "r15d" => m.set_named("cc", m.undefined(4)),
        _ => return None,
    }
    Some(())
}

/// The processor moves every register in the range, listed or not, and wraps after r15.
fn multiple(m: &Lifter) -> Option<()> {
    let [first, last] = [m.instr.reg(0)?, m.instr.reg(1)?].map(|reg| m.tables.encoding(reg));
    let start = address(m, 2);
    for place in 0..=last.wrapping_sub(first) % 16 {
        let name = format!("r{}d", (first + place) % 16);
        let at = m.offset(start, 8 * i64::from(place));
        match m.desc().may_load() {
            true => m.set_named(&name, m.load(at, 64)),
            false => m.store(at, m.named(&name)),
        }
    }
    Some(())
}

/// These go byte by byte, so runs that overlap are special. Runs are taken to be apart unless the
/// operands show otherwise, as LLVM itself takes them.
fn run_of_bytes(m: &Lifter) -> Option<()> {
    let bytes = m
        .field(2, 1..=256, 1)
        .filter(|bytes| (1..=256).contains(bytes))?;
    let [to, from] = [0, 3].map(|first| {
        m.unsigned_field(first + 1, 12, 1);
        m.sum_of(first..first + 2)
    });
    let (bits, distance) = (8 * bytes as u32, m.subtract(to, from));
    let overlap = m.as_constant(distance).filter(|it| (1..bytes).contains(it));
    let load = |at| m.load(at, bits);
    let value = match m.name {
        "CLC" if bytes <= 8 => {
            set_code(m, compared(m, false, load(to), load(from)));
            return Some(());
        }
        "CLC" => {
            m.define_rest(&m.pure("CLC", &[load(to), load(from)]));
            return Some(());
        }
        // A load that is spilled at once, or a reload that is stored, is folded into this.
        "MVC" if matches!(bytes, 1 | 2 | 4 | 8 | 16) && overlap.is_none() => load(from),
        // The only overlap that LLVM makes is that of a `memset`, which spreads the first byte.
        "MVC" if overlap.is_none_or(|it| it == 1) => {
            let filled = m.concat(&vec![m.slice(load(from), bits - 8, 8); bytes as usize]);
            m.choose(m.equal(distance, m.constant(1, 64)), filled, load(from))
        }
        "XC" if to == from => m.constant(0, bits),
        name if overlap.is_none() => m.build(operator(name)?, &[load(to), load(from)], bits),
        name => m.apply(name, &[distance, load(to), load(from)], bits),
    };
    m.store(to, value);
    if m.name != "MVC" {
        set_code(m, of_logic(m, value));
    }
    Some(())
}
