//! Which of SystemZ's instructions do the same.
//!
//! A `Mux` pseudo-instruction becomes one opcode for the low half of a register and another for the
//! high half. An operation with a memory operand is its register form after a load.

mod bits;
mod conditions;
mod names;

use std::borrow::Cow;

use super::SystemZ;
use crate::target::Target;
use crate::verify::semantics::{Equalities, Lifter, List, Position, Rest, Term, is_one_of};

/// The caller's register save area, which lies below the arguments.
const SAVE_AREA: i64 = 160;

impl Equalities for SystemZ {
    fn lift(&self, m: &Lifter) -> Option<()> {
        let name = &*m.canonical_name();
        (moves(m, name).or_else(|| bits::describe(m, name)))
            .or_else(|| conditions::describe(m, name))
            .or_else(|| operation(m, name))
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        names::canonical(opcode).into()
    }

    fn commuting(&self, opcode: &str) -> u8 {
        let names = "AR AGR ALR ALGR ALCR ALCGR NR NGR OR OGR XR XGR MSR MSGR MSRKC MSGRKC AEBR ADBR AXBR MEEBR MDBR MXBR";
        match opcode {
            "MAEBR" | "MADBR" | "MSEBR" | "MSDBR" => 0b110,
            _ if is_one_of(names, opcode) => 0b11,
            _ => 0,
        }
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("subreg_l32", Position::From(0)),
            ("subreg_h16", Position::Top),
            ("subreg_h32", Position::Top),
            ("subreg_h64", Position::Top),
            ("subreg_r32", Position::Top),
            ("subreg_r64", Position::Top),
        ]
    }

    /// The condition code is kept as one bit for each of its four values.
    fn register_bits(&self, register: &str) -> Option<u32> {
        match register {
            "cc" => Some(4),
            _ => (register.starts_with('f') && register.ends_with('h')).then_some(16),
        }
    }

    fn rest(&self, whole: &str, _: u32, _: &str) -> Rest {
        if whole.starts_with('r') {
            Rest::Kept
        } else {
            Rest::Undefined
        }
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpc"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["a0", "a1", "fpc"]
    }

    /// The area for arguments is always part of the frame.
    fn call_frame(&self, _: &Lifter, _: bool) -> i64 {
        0
    }

    /// On z/OS the stack pointer is r4.
    fn has_known_frames(&self, target: &Target) -> bool {
        !target.triple.has("zos")
    }
}

/// The first operand of the first address, and how many it has: base, displacement and perhaps an index.
fn memory_operand(m: &Lifter) -> Option<(usize, usize)> {
    let operands = &m.desc().operands;
    let first = operands.iter().position(|operand| operand.is_memory)?;
    let has_index = operands
        .get(first + 2)
        .is_some_and(|index| index.is_memory && index.class(true).is_some())
        && !operands.get(first + 3).is_some_and(|next| next.is_memory);
    Some((first, 2 + usize::from(has_index)))
}

fn address(m: &Lifter) -> Option<Term> {
    let (first, count) = memory_operand(m)?;
    Some(m.sum_of(first..first + count))
}

fn moves(m: &Lifter, name: &str) -> Option<()> {
    let store_constant = |bits| address(m).map(|at| m.store(at, m.low(2, bits)));
    match name {
        "LR" => m.set(0, m.get(1)),
        "LHI" => m.set(0, m.low(1, m.width(0))),
        "L" | "ST" => m.transfer(0, address(m)?, m.width(0)),
        "STC" => m.transfer(0, address(m)?, 8),
        "STH" => m.transfer(0, address(m)?, 16),
        "L128" | "ST128" => m.transfer_members(0, address(m)?, 8),
        "LA" => m.set(0, address(m)?),
        "ADJDYNALLOC" => {
            let above = m.offset(m.sum_of(1..3), m.max_call_frame() + SAVE_AREA);
            m.set(0, m.plus(above, 3))
        }
        "MVI" => store_constant(8)?,
        "MVHHI" => store_constant(16)?,
        "MVHI" => store_constant(32)?,
        "MVGHI" => store_constant(64)?,
        // A load that is spilled at once, or a reload that is stored, is folded into this.
        "MVC" => {
            let bytes = m
                .imm(2)
                .filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8 | 16))?;
            m.store(m.sum_of(0..2), m.load(m.sum_of(3..5), bytes as u32 * 8))
        }
        "AHI" | "AGHI" | "ALFI" | "ALGFI" | "SLFI" | "SLGFI" => {
            m.set(0, add_constant(m, name, m.get(1), m.imm(2)?))
        }
        "ASI" | "AGSI" | "ALSI" | "ALGSI" => {
            let bits = if name.contains('G') { 64 } else { 32 };
            let stem = if name.contains('L') { "ALFI" } else { "AHI" };
            m.store(
                address(m)?,
                add_constant(m, stem, m.load(address(m)?, bits), m.imm(2)?),
            )
        }
        // The prologue probes the stack by a comparison with nothing in particular.
        "CG" if m.flags(0).undef && m.bank(1) == "r15d" => m.set_named("cc", m.undefined(4)),
        _ => return None,
    }
    Some(())
}

/// Sets the condition code, and returns the sum.
fn add_constant(m: &Lifter, name: &str, value: Term, amount: i64) -> Term {
    let amount = if name.starts_with("SL") {
        amount.wrapping_neg()
    } else {
        amount
    };
    let kind = match &name[..2] {
        "AL" | "SL" => &name[..2],
        _ => "signed",
    };
    let amount = m
        .as_constant(m.constant(amount, m.bits(value)))
        .unwrap_or(amount);
    let inputs = [
        value,
        m.immediate(amount),
        m.immediate(m.bits(value).into()),
    ];
    m.set_named(
        "cc",
        m.apply(&format!("condition of {kind} addition"), &inputs, 4),
    );
    m.offset(value, amount)
}

/// Any other instruction, with its memory operand loaded or else reduced to an address.
fn operation(m: &Lifter, name: &str) -> Option<()> {
    let (desc, count) = (m.desc(), m.explicit_count());
    let touches_memory = desc.may_load() || desc.may_store();
    let (name, mut inputs): (Cow<str>, List) = match memory_operand(m).filter(|_| touches_memory) {
        None if touches_memory || desc.is_terminator() || desc.is_call() => return None,
        None => (name.into(), m.inputs(0..count)),
        Some(_) if is_one_of("STMG LMG", name) => return None,
        Some((first, length)) => {
            let (mut inputs, rest) = (m.inputs(0..first), first + length);
            let register_form =
                names::register_form(m, name).filter(|_| !desc.may_store() && rest == count);
            inputs.push(match &register_form {
                Some((_, bits)) => m.load(address(m)?, *bits),
                None => address(m)?,
            });
            // A move or comparison of two runs of bytes has a second address.
            let second = (rest..count).find(|&index| {
                desc.operands
                    .get(index)
                    .is_some_and(|base| base.is_memory && base.class(true).is_some())
            });
            let second = second.filter(|second| second + 2 == count);
            inputs.extend(m.inputs(rest..second.unwrap_or(count)));
            inputs.extend(second.map(|base| m.sum_of(base..count)));
            (
                register_form.map_or(name.into(), |form| form.0.into()),
                inputs,
            )
        }
    };
    // The vector form of a multiply-add has its addend last.
    if m.name.starts_with("WFM") && inputs.len() == 3 {
        inputs.rotate_right(1);
    }
    let name = names::canonical(&name);
    if bits::extend(m, name, &inputs)
        .or_else(|| conditions::compare(m, name, &inputs))
        .is_some()
    {
        return Some(());
    }
    if let ("AGR", &[one, other]) = (name, &inputs[..]) {
        m.set(0, m.add(one, other));
    }
    m.perform(m.as_opcode(name, &inputs));
    Some(())
}
