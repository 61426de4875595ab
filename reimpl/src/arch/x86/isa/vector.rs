//! x86's vector instructions that only move bits, in their register forms.

use super::folding::{self, Form, Memory};
use super::spellings::parse;
use super::{ADDRESS_OPERANDS, bitwise, shuffles};
use crate::verify::semantics::{Lifter, List, Op, Term, after_one_of, is_one_of};

/// How many low bits a move between a vector and memory or another bank takes. It zeroes the rest.
fn moved_bits(opcode: &str) -> Option<u32> {
    let name = opcode
        .strip_prefix('V')
        .unwrap_or(opcode)
        .replace("Z128", "Z")
        .replace("Zr", "r")
        .replace("Zm", "m");
    let (stem, form) = name
        .trim_end_matches("_alt")
        .split_at_checked(name.trim_end_matches("_alt").len().checked_sub(2)?)?;
    let is_memory = form.contains('m');
    Some(match stem {
        _ if !is_one_of("rr rm mr kk kr rk km mk", form) => return None,
        "MOVSH" if is_memory => 16,
        "MOVSS" if is_memory => 32,
        "MOVSD" if is_memory => 64,
        "MOVLPS" | "MOVLPD" if form == "mr" => 64,
        "KMOVB" => 8,
        "KMOVW" | "MOVZPWILo2PWI" => 16,
        "KMOVD" | "MOVZPDILo2PDI" | "MOVDI2PDI" | "MOVPDI2DI" | "MOVDI2SS" | "MOVSS2DI" => 32,
        "KMOVQ" | "MOV64toPQI" | "MOVPQIto64" | "MOV64toSD" | "MOVSDto64" | "MOVQI2PQI"
        | "MOVPQI2QI" | "MOVZPQILo2PQI" => 64,
        "MMX_MOVQ64" | "MMX_MOVD64to64" | "MMX_MOVD64from64" => 64,
        _ => return None,
    })
}

/// A load or store that has no register form which does the same.
pub fn partial_move<'m>(m: &Lifter<'m>, name: &str, first: usize, at: Term) -> Option<Form<'m>> {
    let form = |value, stored: Option<u32>| Form {
        name: "MOVAPSrr",
        inputs: List::from_slice(&[value]),
        bits: stored.unwrap_or_else(|| m.width(0)),
        memory: stored.map_or(Memory::Nothing, |bits| Memory::Store(at, bits)),
        repeats_input: false,
    };
    let store = |low, bits| form(m.slice(m.get(ADDRESS_OPERANDS), low, bits), Some(bits));
    let load = |bits| folding::load(m, first, at, bits);
    Some(match (moved_bits(name), parse(name)) {
        (Some(bits), _) if first == 0 => store(0, bits),
        (Some(bits), _) => form(m.zero_extend(load(bits), m.width(0)), None),
        (_, ("MOVLPS" | "MOVLPD", "rm")) => form(m.insert(m.get(1), 0, load(64)), None),
        (_, ("MOVHPS" | "MOVHPD", "rm")) => form(m.insert(m.get(1), 64, load(64)), None),
        (_, ("MOVHPS" | "MOVHPD", "mr")) => store(64, 64),
        (_, ("MOVNTPS" | "MOVNTPD" | "MOVNTDQ", "mr")) => store(0, m.width(ADDRESS_OPERANDS)),
        (_, ("MOVNTDQA" | "LDDQU", "rm")) => form(load(m.width(0)), None),
        (_, (stem, "rm")) if broadcast_part(stem) >= Some(128) => {
            form(broadcast(m, load(broadcast_part(stem)?), m.width(0)), None)
        }
        (_, ("INSERTPS", "rm" | "rmi")) => {
            let control = m.imm(first + ADDRESS_OPERANDS)?;
            form(inserted(m, m.get(1), load(32), control), None)
        }
        _ => return None,
    })
}

/// The control of `insertps` picks the element to replace, and those to clear.
fn inserted(m: &Lifter, vector: Term, element: Term, control: i64) -> Term {
    let vector = m.insert(
        m.resize(vector, 128),
        32 * (control as u32 >> 4 & 3),
        element,
    );
    let cleared = (0..4).filter(|place| control >> place & 1 == 1);
    cleared.fold(vector, |vector, place| {
        m.insert(vector, 32 * place, m.constant(0, 32))
    })
}

/// The width of what an opcode such as `VBROADCASTF32X4` repeats.
fn broadcast_part(stem: &str) -> Option<u32> {
    let shape = after_one_of("BROADCASTF BROADCASTI", stem)?;
    let mut factors = shape
        .split(['X', 'x'])
        .map(|factor| factor.parse::<u32>().ok());
    factors.try_fold(1, |product, factor| Some(product * factor?))
}

pub fn broadcast(m: &Lifter, element: Term, bits: u32) -> Term {
    m.concat(&List::from_elem(element, (bits / m.bits(element)) as usize))
}

/// The first result, where other instructions can compute it too.
pub fn value(m: &Lifter, form: &Form) -> Option<Term> {
    let (name, bits) = (form.name, form.bits);
    if bits == 0 {
        return None;
    }
    let input = |index: usize| Some(m.resize(*form.inputs.get(index)?, bits));
    let immediate = || match m.op(*form.inputs.last()?) {
        Op::Immediate(value) => Some(value),
        _ => None,
    };
    let blend = |size: u32, choice: i64| {
        let element = |place: u32| {
            Some(m.slice(
                input((choice >> (place % 8) & 1) as usize)?,
                place * size,
                size,
            ))
        };
        Some(m.concat(&(0..bits / size).map(element).collect::<Option<List>>()?))
    };
    let signs = |size: u32| {
        let vector = *form.inputs.first()?;
        let signs = (1..=m.bits(vector) / size).map(|count| m.bit(vector, count * size - 1));
        Some(m.zero_extend(m.concat(&signs.collect::<List>()), bits))
    };
    let merge = |stem: &str, mask: usize, old: Term, new: Term| {
        let sizes = [
            ("8 MB", 8),
            ("16 MW", 16),
            ("32 PS MD GD", 32),
            ("64 PD MQ GQ", 64),
        ];
        let (_, size) = sizes
            .iter()
            .find(|size| size.0.split(' ').any(|end| stem.ends_with(end)))?;
        let mask = m.resize(*form.inputs.get(mask)?, bits / size);
        Some(m.apply(
            "merge",
            &[m.immediate((*size).into()), mask, old, new],
            bits,
        ))
    };
    if name.contains("SET0") || name.contains("FLD0") {
        return Some(m.constant(0, bits));
    }
    if let Some(value) = bitwise::value(m, form) {
        return Some(value);
    }
    if name.contains("SEXT_MASK") {
        return merge(name, 0, m.constant(0, bits), m.constant(-1, bits));
    }
    if name.ends_with("SETALLONES") {
        return Some(m.constant(-1, bits));
    }
    if let Some(moved) = moved_bits(name) {
        return Some(m.zero_extend(m.resize(*form.inputs.first()?, moved), bits));
    }
    match parse(name) {
        (stem, "rr") if after_one_of("MOVAP MOVUP MOVDQ", stem).is_some() => input(0),
        // A masked move is a blend whose result has the register of its first vector.
        (stem, "rrk") if after_one_of("MOVAP MOVUP MOVDQ", stem).is_some() => {
            merge(stem, 1, input(0)?, input(2)?)
        }
        (stem, "rrk") if stem.contains("BLENDM") => merge(stem, 0, input(1)?, input(2)?),
        ("PCMPEQD", "rr") if form.repeats_input && !name.contains('Z') => {
            Some(m.constant(-1, bits))
        }
        ("CMPPS", "rri") if immediate()? == 15 && !name.contains('Z') => Some(m.constant(-1, bits)),
        ("PTERNLOGD" | "PTERNLOGQ", "rri") => Some(bitwise::ternary(
            m,
            [input(0)?, input(1)?, input(2)?],
            immediate()?,
        )),
        (stem @ ("PTERNLOGD" | "PTERNLOGQ"), masking @ ("rrik" | "rrikz")) => {
            let value = bitwise::ternary(m, [input(0)?, input(2)?, input(3)?], immediate()?);
            let old = if masking == "rrik" {
                input(0)?
            } else {
                m.constant(0, bits)
            };
            merge(stem, 1, old, value)
        }
        ("BROADCASTSS" | "PBROADCASTD", "rr") => Some(broadcast(m, m.resize(input(0)?, 32), bits)),
        ("BROADCASTSD" | "PBROADCASTQ", "rr") => Some(broadcast(m, m.resize(input(0)?, 64), bits)),
        (stem, "rr") if broadcast_part(stem).is_some() => Some(broadcast(
            m,
            m.resize(input(0)?, broadcast_part(stem)?),
            bits,
        )),
        ("PBROADCASTW", "rr") => Some(broadcast(m, m.resize(input(0)?, 16), bits)),
        ("PBROADCASTB", "rr") => Some(broadcast(m, m.resize(input(0)?, 8), bits)),
        ("INSERTPS", "rr" | "rri") => {
            let element = m.slice(input(1)?, 32 * (immediate()? as u32 >> 6 & 3), 32);
            Some(inserted(m, input(0)?, element, immediate()?))
        }
        ("MOVSS", "rr") => blend(32, 1),
        ("MOVSD", "rr") => blend(64, 1),
        ("BLENDPS" | "PBLENDD", "rri") => blend(32, immediate()?),
        ("BLENDPD", "rri") => blend(64, immediate()?),
        ("PBLENDW", "rri") => blend(16, immediate()?),
        ("PMOVB2M", "kr" | "rr") | ("PMOVMSKB", "rr") => signs(8),
        ("PMOVD2M", "kr" | "rr") | ("MOVMSKPS", "rr") => signs(32),
        ("PMOVQ2M", "kr" | "rr") | ("MOVMSKPD", "rr") => signs(64),
        parsed => shuffles::value(m, form, parsed, immediate()),
    }
}
