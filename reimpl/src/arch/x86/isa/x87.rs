//! The x87 unit. Until the stackifier runs, its pseudo-instructions name flat registers. Afterwards
//! st0 to st7 are cells whose contents move on each push and pop.

use super::memory;
use crate::verify::semantics::{Lifter, Term};

const BITS: u32 = 80;
const STACK: [&str; 8] = ["st0", "st1", "st2", "st3", "st4", "st5", "st6", "st7"];

/// A value's format in memory.
#[derive(Clone, Copy)]
enum Format {
    Float(u32),
    Integer(u32),
}

pub fn lift(m: &Lifter) -> Option<()> {
    let (stem, form) = match m.name {
        "FNSTCW16m" | "FLDCW16m" => return control_word(m),
        "FCOMPP" => ("COM", "PPr"),
        name => name.split_once("_F")?,
    };
    match form.strip_prefix('p') {
        Some(form) => flat(m, stem, form)?,
        None => stacked(m, stem, form)?,
    }
    // Only comparisons set the bits of the status word that are read.
    m.pass_over_defs();
    Some(())
}

fn control_word(m: &Lifter) -> Option<()> {
    match m.name {
        "FNSTCW16m" => m.store(address(m)?, m.resize(m.named("fpcw"), 16)),
        _ => m.set_named("fpcw", m.zero_extend(m.load(address(m)?, 16), 64)),
    }
    m.pass_over_defs();
    Some(())
}

pub fn leave(m: &Lifter) {
    m.perform(m.operation());
    hand_over_results(m);
}

pub fn hand_over_results(m: &Lifter) {
    hand_over(m, &STACK[..2]);
    // Once the stackifier has run, only the function's type says that a result is on the stack.
    let is_stacked = |opcode: &str| opcode.contains("LD_F") && !opcode.contains("LD_Fp");
    if m.is_earlier() && m.returns_float() && m.function_has(is_stacked) {
        m.hand_over(STACK[0], m.named(STACK[0]), None);
    }
}

/// A call takes at most one argument here, and afterwards the stack holds just its results.
pub fn call(m: &Lifter) {
    hand_over(m, &STACK[..1]);
    m.set_named("st0", m.outcome("fp0"));
    m.set_named("st1", m.outcome("fp1"));
}

/// The stackifier takes these operands off a call or a return, and leaves them on top of the stack.
fn hand_over(m: &Lifter, places: &[&str]) {
    let is_value = |&index: &usize| {
        !m.flags(index).def && m.bank(index).starts_with("fp") && m.width(index) == BITS
    };
    let mut values = (0..m.instr.operands.len()).filter(is_value);
    for name in places {
        match values.next() {
            Some(index) => m.hand_over(name, m.get(index), Some(index)),
            None if !m.is_earlier() => m.hand_over(name, m.named(name), None),
            None => {}
        }
    }
}

fn address(m: &Lifter) -> Option<Term> {
    Some(memory::address(m, memory::memory_operand(m)?))
}

fn load(m: &Lifter, format: Format) -> Option<Term> {
    let at = address(m)?;
    Some(match format {
        Format::Float(BITS) => m.load(at, BITS),
        Format::Float(bits) => m.unpack(m.load(at, bits), BITS),
        Format::Integer(bits) => m.apply(
            "x87 from integer",
            &[m.immediate(bits.into()), m.load(at, bits)],
            BITS,
        ),
    })
}

fn store(m: &Lifter, stem: &str, format: Format, value: Term) -> Option<()> {
    let stored = match format {
        Format::Float(BITS) => value,
        Format::Float(bits) => m.pack(value, bits),
        Format::Integer(bits) => m.apply(
            stem,
            &[m.immediate(bits.into()), value, m.named("fpcw")],
            bits,
        ),
    };
    address(m).map(|at| m.store(at, stored))
}

/// `SUBR` and `DIVR` take their inputs the other way round.
fn arithmetic(m: &Lifter, stem: &str, one: Term, other: Term) -> Option<Term> {
    let (name, inputs, commuting) = match stem {
        "ADD" | "MUL" => (stem, [one, other], 0b11),
        "SUB" | "DIV" => (stem, [one, other], 0),
        "SUBR" | "DIVR" => (&stem[..3], [other, one], 0),
        _ => return None,
    };
    let operation = m.pure(
        &format!("x87 {name}"),
        &[inputs[0], inputs[1], m.named("fpcw")],
    );
    Some(m.result(&operation.commuting(commuting), 0, BITS))
}

fn unary(m: &Lifter, stem: &str, value: Term) -> Term {
    m.apply(&format!("x87 {stem}"), &[value], BITS)
}

fn conditional_move(m: &Lifter, stem: &str, old: Term, new: Term) -> Term {
    m.apply(&format!("x87 {stem}"), &[old, new, m.named("eflags")], BITS)
}

/// Sets the flags, or else the status word.
fn compare(m: &Lifter, stem: &str, sets_flags: bool, inputs: &[Term]) {
    let register = if sets_flags { "eflags" } else { "fpsw" };
    m.set_named(
        register,
        m.apply(&format!("x87 {stem} into {register}"), inputs, 32),
    );
}

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok()
}

/// A pseudo-instruction, such as `ADD_Fp80m32`, whose `form` is then `80m32`.
fn flat(m: &Lifter, stem: &str, form: &str) -> Option<()> {
    let last = m.explicit_count().checked_sub(1)?;
    let (first, second) = form
        .trim_start_matches('P')
        .split_once('m')
        .unwrap_or((form, ""));
    let float = || number(second).or(number(first)).map(Format::Float);
    match stem {
        "LD" if !form.contains('m') => {
            m.set(0, m.apply(&format!("x87 {}", form.get(..1)?), &[], BITS))
        }
        "LD" => m.set(0, load(m, Format::Float(number(first)?))?),
        "ILD" => m.set(0, load(m, Format::Integer(number(first)?))?),
        "ST" => store(m, stem, float()?, m.get(last))?,
        "IST" | "ISTT" => store(m, stem, Format::Integer(number(first)?), m.get(last))?,
        "CHS" | "ABS" | "SQRT" => m.set(0, unary(m, stem, m.get(1))),
        "TST" | "XAM" => compare(m, stem, false, &[m.get(0)]),
        "UCOM" | "COM" => compare(m, stem, form.starts_with('I'), &[m.get(0), m.get(1)]),
        _ if stem.starts_with("CMOV") => m.set(0, conditional_move(m, stem, m.get(1), m.get(2))),
        _ => {
            let other = match first.strip_prefix('I') {
                Some(bits) => load(m, Format::Integer(number(bits)?))?,
                None if form.contains('m') => load(m, float()?)?,
                None => m.get(2),
            };
            m.set(0, arithmetic(m, stem, m.get(1), other)?);
        }
    }
    Some(())
}

/// A real instruction, such as `ADD_FPrST0`, whose `form` is then `PrST0`.
fn stacked(m: &Lifter, stem: &str, form: &str) -> Option<()> {
    if !m.desc().implicit_defs.contains(&m.tables.reg("fpsw")?) {
        return None;
    }
    let old = STACK.map(|name| m.named(name));
    let mut stack = old;
    let place = STACK
        .iter()
        .position(|name| m.explicit_count() == 1 && m.bank(0) == *name);
    let bits = || number(form.trim_start_matches(['P', 'I']).strip_suffix('m')?);
    let mut pushed = None;
    match (stem, form) {
        ("LD", "0" | "1") => pushed = Some(m.apply(&format!("x87 {form}"), &[], BITS)),
        ("LD", "rr") => pushed = Some(old[place?]),
        ("LD", _) => pushed = Some(load(m, Format::Float(bits()?))?),
        ("ILD", _) => pushed = Some(load(m, Format::Integer(bits()?))?),
        ("ST", "rr" | "Prr") => stack[place?] = old[0],
        ("ST", _) => store(m, stem, Format::Float(bits()?), old[0])?,
        ("IST" | "ISTT", _) => store(m, stem, Format::Integer(bits()?), old[0])?,
        ("XCH", _) => stack.swap(0, place?),
        ("CHS" | "ABS" | "SQRT", _) => stack[0] = unary(m, stem, old[0]),
        ("TST" | "XAM", _) => compare(m, stem, false, &[old[0]]),
        ("UCOM" | "COM" | "COMP", _) => {
            let other = old[if form == "PPr" { 1 } else { place? }];
            compare(
                m,
                stem.trim_end_matches('P'),
                form.starts_with('I'),
                &[old[0], other],
            );
        }
        _ if stem.starts_with("CMOV") => stack[0] = conditional_move(m, stem, old[0], old[place?]),
        (_, "ST0r") => stack[0] = arithmetic(m, stem, old[0], old[place?])?,
        (_, "rST0" | "PrST0") => stack[place?] = arithmetic(m, stem, old[place?], old[0])?,
        _ => {
            let format = if form.starts_with('I') {
                Format::Integer
            } else {
                Format::Float
            };
            stack[0] = arithmetic(m, stem, old[0], load(m, format(bits()?))?)?;
        }
    }
    if let Some(value) = pushed {
        stack.rotate_right(1);
        stack[0] = value;
    }
    for _ in 0..form.matches('P').count() + usize::from(stem == "COMP") {
        stack.rotate_left(1);
        stack[7] = m.undefined(BITS);
    }
    for ((name, new), old) in STACK.iter().zip(stack).zip(old) {
        if new != old {
            m.set_named(name, new);
        }
    }
    Some(())
}
