//! x86's integer instructions, in their register forms.

use std::borrow::Cow;

use super::{Form, condition, split};
use crate::verify::semantics::{Lifter, Op, Operation, Term, is_one_of};

/// The mnemonic without its width, and what tells the operands, without APX's suffixes.
fn parse(opcode: &str) -> Option<(&str, &str)> {
    let (mnemonic, form) = split(opcode);
    let stem = ["8", "16", "32", "64"]
        .iter()
        .find_map(|width| mnemonic.strip_suffix(width))?;
    Some((stem, form.trim_end_matches("_ND").trim_end_matches("_NF")))
}

/// The first result, where other instructions can compute it too.
pub fn value(m: &Lifter, form: &Form) -> Option<Term> {
    let bits = form.bits;
    let immediate = |index: usize| match m.op(*form.inputs.get(index)?) {
        Op::Immediate(value) => Some(value),
        _ => None,
    };
    let input = |index: usize| match immediate(index) {
        Some(value) => Some(m.constant(value, bits)),
        None => Some(m.resize(*form.inputs.get(index)?, bits)),
    };
    let sum = || match immediate(1) {
        Some(amount) => Some(m.offset(input(0)?, amount)),
        None => Some(m.add(input(0)?, input(1)?)),
    };
    match &*form.name {
        "MOV32r0" => return Some(m.constant(0, bits)),
        "MOV32r1" => return Some(m.constant(1, bits)),
        "MOV32r_1" => return Some(m.constant(-1, bits)),
        "MOV32ImmSExti8" | "MOV64ImmSExti8" => return input(0),
        "MOV32ri64" => return Some(m.zero_extend(m.resize(input(0)?, 32), bits)),
        "SETB_C32r" | "SETB_C64r" => return Some(borrow_mask(m, bits)),
        _ => {}
    }
    let count = || {
        immediate(2)
            .map(|count| count as u32)
            .filter(|count| (1..bits).contains(count))
    };
    Some(match parse(&form.name)? {
        ("MOV", "rr" | "ri" | "ri32") => input(0)?,
        ("MOVZX", "rr8" | "rr16") => m.zero_extend(*form.inputs.first()?, bits),
        ("XOR", "rr") if form.repeats_input => m.constant(0, bits),
        ("SBB", "rr") if form.repeats_input => borrow_mask(m, bits),
        ("ADD", "rr" | "ri" | "ri8" | "ri32") => sum()?,
        // The operands have no set bit in common, so this becomes either an `or` or an `lea`.
        ("ADD", operands) if operands.ends_with("_DB") => {
            m.either(sum()?, m.or(input(0)?, input(1)?))
        }
        ("OR", "rr" | "ri" | "ri8" | "ri32") => m.or(input(0)?, input(1)?),
        ("SUB", "ri" | "ri8" | "ri32") => m.offset(input(0)?, immediate(1)?.wrapping_neg()),
        ("INC", "r") => m.offset(input(0)?, 1),
        ("DEC", "r") => m.offset(input(0)?, -1),
        ("SHL", "r1") => m.shift_left(input(0)?, 1),
        ("SHL", "ri") => m.shift_left(
            input(0)?,
            immediate(1).filter(|count| (1..=3).contains(count))? as u32,
        ),
        ("SHLD", "rri8") => m.slice(m.concat(&[input(1)?, input(0)?]), bits - count()?, bits),
        ("SHRD", "rri8") => m.slice(m.concat(&[input(0)?, input(1)?]), count()?, bits),
        ("CMOV", "rr") => m.choose_if(condition(m, immediate(2)?), input(1)?, input(0)?),
        _ => return None,
    })
}

/// All ones if the carry flag is set, and zero otherwise.
fn borrow_mask(m: &Lifter, bits: u32) -> Term {
    m.apply("borrow mask", &[m.named("eflags")], bits)
}

/// A comparison with zero sets the flags that conditions read as a test of the value does.
pub fn operation<'m>(m: &Lifter<'m>, name: &str, inputs: &[Term]) -> Option<Operation<'m>> {
    let (("CMP", "ri" | "ri8" | "ri32"), &[value, zero]) = (parse(name)?, inputs) else {
        return None;
    };
    (zero == m.immediate(0))
        .then(|| m.as_opcode(&format!("TEST{}rr", m.bits(value)), &[value, value]))
}

pub fn canonical(opcode: &str) -> Option<Cow<'_, str>> {
    let (stem, _) = parse(opcode).filter(|_| !opcode.starts_with('V'))?;
    let plain = opcode.trim_end_matches("_ND").trim_end_matches("_EVEX");
    Some(match plain.strip_suffix("_DB") {
        Some(addition) if stem == "ADD" => addition.replacen("ADD", "OR", 1).into(),
        _ => plain.into(),
    })
}

pub fn commuting(opcode: &str) -> u8 {
    match parse(opcode) {
        Some((stem, "rr")) if is_one_of("ADD ADC ADCX ADOX AND OR XOR TEST IMUL", stem) => 0b11,
        _ => 0,
    }
}
