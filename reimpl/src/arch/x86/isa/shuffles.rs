//! The instructions that pick elements or lanes of 128 bits, or widen them. Late passes exchange them freely.

use super::folding::Form;
use super::widths::element_bits;
use crate::verify::semantics::{Lifter, List, Term, after_one_of};

pub fn value(
    m: &Lifter,
    form: &Form,
    (stem, operands): (&str, &str),
    control: Option<i64>,
) -> Option<Term> {
    if let Some(sizes) = after_one_of("PMOVZX PMOVSX", stem).filter(|_| operands == "rr") {
        let (from, to) = sizes.split_at_checked(1)?;
        let (from, to, source) = (
            element_bits(from)?,
            element_bits(to)?,
            *form.inputs.first()?,
        );
        let widen = |place| {
            m.extend(
                stem.starts_with("PMOVS"),
                m.slice(source, place * from, from),
                to,
            )
        };
        return Some(m.concat(&List::from_iter((0..form.bits / to).map(widen))));
    }
    let control = control.unwrap_or(0) as u32;
    if let (&[one, other, _], "rr" | "rri") = (&form.inputs[..], operands)
        && let Some(value) = across_inputs(
            m,
            stem,
            [one, other].map(|it| m.resize(it, form.bits)),
            control,
        )
    {
        return Some(value);
    }
    // By an element's place in the result, the input that it comes from and its place in that lane.
    let (size, pick): (u32, &dyn Fn(u32) -> (u32, u32)) = match (stem, operands) {
        ("UNPCKLPS" | "PUNPCKLDQ", "rr") => (32, &|it| (it % 2, it % 4 / 2)),
        ("UNPCKHPS" | "PUNPCKHDQ", "rr") => (32, &|it| (it % 2, 2 + it % 4 / 2)),
        ("MOVLHPS" | "UNPCKLPD" | "PUNPCKLQDQ", "rr") => (64, &|it| (it % 2, 0)),
        ("UNPCKHPD" | "PUNPCKHQDQ", "rr") => (64, &|it| (it % 2, 1)),
        ("MOVHLPS", "rr") => (64, &|it| (1 - it % 2, 1)),
        ("MOVDDUP", "rr") => (64, &|_| (0, 0)),
        ("SHUFPD", "rri") => (64, &|it| (it % 2, control >> it & 1)),
        ("PERMILPD", "ri") => (64, &|it| (0, control >> it & 1)),
        ("SHUFPS", "rri") => (32, &|it| (it % 4 / 2, control >> (it % 4 * 2) & 3)),
        ("PSHUFD" | "PERMILPS", "ri") => (32, &|it| (0, control >> (it % 4 * 2) & 3)),
        _ => return None,
    };
    let element = |place: u32| {
        let ((input, inside), lane) = (pick(place), place * size / 128);
        Some(m.slice(
            *form.inputs.get(input as usize)?,
            128 * lane + inside * size,
            size,
        ))
    };
    let elements: Option<List> = (0..form.bits / size).map(element).collect();
    Some(m.concat(&elements?))
}

/// Those that pick whole lanes of two inputs, or shift the two as one.
fn across_inputs(m: &Lifter, stem: &str, inputs: [Term; 2], control: u32) -> Option<Term> {
    let bits = m.bits(inputs[0]);
    let lanes = bits / 128;
    let lane = |input: u32, place: u32| m.slice(inputs[input as usize], 128 * place, 128);
    let each = |value: &dyn Fn(u32) -> Term| m.concat(&List::from_iter((0..lanes).map(value)));
    Some(match stem {
        "PERM2F128" | "PERM2I128" => each(&|it| match control >> (4 * it) {
            code if code & 8 != 0 => m.constant(0, 128),
            code => lane(code >> 1 & 1, code & 1),
        }),
        _ if after_one_of("SHUFF32 SHUFF64 SHUFI32 SHUFI64", stem).is_some() => each(&|it| {
            lane(
                2 * it / lanes,
                control >> (it * lanes.ilog2()) & (lanes - 1),
            )
        }),
        "PALIGNR" => each(&|it| {
            let both = m.concat(&[lane(1, it), lane(0, it), m.constant(0, 128)]);
            m.slice(both, 8 * (control & 0xff).min(32), 128)
        }),
        "ALIGND" | "ALIGNQ" => {
            let size = element_bits(&stem[5..])?;
            m.slice(
                m.concat(&[inputs[1], inputs[0]]),
                control % (bits / size) * size,
                bits,
            )
        }
        _ => return None,
    })
}
