//! Bitwise operations on vectors and masks. They are not opaque, since LLVM applies them to scalars
//! and short masks, whose result would otherwise depend on the undefined bits above.

use super::folding::Form;
use super::spellings::parse;
use super::widths::element_bits;
use crate::verify::semantics::{Lifter, Term};

pub fn value(m: &Lifter, form: &Form) -> Option<Term> {
    let (stem, operands) = parse(form.name);
    if !matches!(operands, "rr" | "kk" | "") {
        return None;
    }
    // A mask's opcode ends in the letter of its width, and clears the rest.
    let (operator, bits) = match stem.strip_prefix('K') {
        Some(rest) => {
            let (operator, letter) = rest.split_at(rest.len().checked_sub(1)?);
            (operator, element_bits(letter)?)
        }
        None => (operator(stem.trim_start_matches("MMX_"))?, form.bits),
    };
    let input = |place: usize| Some(m.resize(*form.inputs.get(place)?, bits));
    let differ = || match form.repeats_input {
        true => Some(m.constant(0, bits)),
        false => Some(m.xor(input(0)?, input(1)?)),
    };
    let value = match operator {
        "AND" => m.and(input(0)?, input(1)?),
        "ANDN" => m.and(m.not(input(0)?), input(1)?),
        "OR" => m.or(input(0)?, input(1)?),
        "XOR" => differ()?,
        "XNOR" => m.not(differ()?),
        "NOT" => m.not(input(0)?),
        "SET1" => m.constant(-1, bits),
        _ => return None,
    };
    Some(m.zero_extend(value, form.bits))
}

/// A vector opcode's stem without the type that it gives to the bits.
fn operator(stem: &str) -> Option<&'static str> {
    Some(match stem {
        "ANDPS" | "ANDPD" | "PAND" | "PANDD" | "PANDQ" => "AND",
        "ANDNPS" | "ANDNPD" | "PANDN" | "PANDND" | "PANDNQ" => "ANDN",
        "ORPS" | "ORPD" | "POR" | "PORD" | "PORQ" => "OR",
        "XORPS" | "XORPD" | "PXOR" | "PXORD" | "PXORQ" => "XOR",
        _ => return None,
    })
}

/// A truth table of three inputs, the first of which is the highest bit of a row's number. As an
/// exclusive or of products, it names no input that makes no difference.
pub fn ternary(m: &Lifter, inputs: [Term; 3], table: i64) -> Term {
    let constant = |value| m.constant(value, m.bits(inputs[0]));
    let is_term = |&set: &usize| {
        let rows = (0..8).filter(|row| row & !set == 0 && table >> row & 1 == 1);
        rows.count() % 2 == 1
    };
    let product = |set: usize| {
        let factors = (0..3).filter(|place| set >> (2 - place) & 1 == 1);
        factors.fold(constant(-1), |so_far, place| m.and(so_far, inputs[place]))
    };
    let products = (0..8).filter(is_term).map(product);
    products.fold(constant(0), |so_far, product| m.xor(so_far, product))
}
