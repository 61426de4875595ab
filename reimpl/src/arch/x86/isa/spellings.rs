//! The names of x86's vector opcodes, and the opaque operations that have several of them.

use std::borrow::Cow;

use super::widths::touched_bits;
use crate::verify::semantics::{
    Lifter, List, Op, Operation, Term, after_one_of, first_of_group, is_one_of,
};

/// An opcode's upper-case mnemonic, and the rest, which tells its operands.
pub fn split(opcode: &str) -> (&str, &str) {
    let is_form = |&(place, letter): &(usize, char)| {
        // Some versions write the shape in `VINSERTF32x4` in lower case.
        letter.is_ascii_lowercase() && !(letter == 'x' && opcode[..place].ends_with(['2', '4']))
    };
    let form = opcode.char_indices().find(is_form);
    opcode.split_at(form.map_or(opcode.len(), |form| form.0))
}

/// The mnemonic without the marks of its encoding and length, and what tells the operands.
pub fn parse(opcode: &str) -> (&str, &str) {
    let (mnemonic, form) = split(opcode);
    let mnemonic = mnemonic.strip_prefix('V').unwrap_or(mnemonic);
    let stem = ["Z128", "Z256", "Z", "Y"]
        .iter()
        .find_map(|length| mnemonic.strip_suffix(length));
    (stem.unwrap_or(mnemonic), form)
}

/// An operation whose spelling depends on the order of its inputs.
pub fn operation<'m>(m: &Lifter<'m>, name: &str, inputs: &mut List) -> Option<Operation<'m>> {
    let (stem, form) = parse(name);
    narrow_short(m, stem, inputs);
    // The first source only fills the rest of the register, which a scalar result does not have.
    let fills_rest = "CVTSI CVTUSI CVTSS2SD CVTSD2SS SQRTS RCPS RSQRTS ROUNDS RNDSCALES";
    if name.starts_with('V')
        && after_one_of(fills_rest, stem).is_some()
        && m.width(0) <= 64
        && !inputs.is_empty()
    {
        inputs.remove(0);
    }
    if let Some(digits) = ["132", "213", "231"]
        .into_iter()
        .find(|digits| stem.starts_with('F') && stem.contains(digits))
    {
        return fused(m, name, digits, inputs);
    }
    // A late pass makes an addition of a shift by one.
    if let Some(size) = stem
        .strip_prefix("PSLL")
        .filter(|it| is_one_of("W D Q", it))
        && let [.., source, count] = inputs[..]
        && form.starts_with("ri")
        && count == m.immediate(1)
    {
        let sum = name
            .replacen(&format!("PSLL{size}"), &format!("PADD{size}"), 1)
            .replacen("ri", "rr", 1);
        inputs.pop();
        inputs.push(source);
        return Some(m.as_opcode(&sum, inputs));
    }
    // The two differ in whether the result takes the register of the indices or of the first table.
    if stem.starts_with("PERMT2") && is_one_of("rr rrkz", form) && inputs.len() > 2 {
        let indices = inputs.len() - 2;
        inputs.swap(0, indices);
        return Some(m.as_opcode(&name.replacen("PERMT2", "PERMI2", 1), inputs));
    }
    // Only `vrndscale` reads the upper bits of the immediate, so with them it is no `vround`.
    let scales = |input: &Term| matches!(m.op(*input), Op::Immediate(mode) if mode & !15 != 0);
    if stem.starts_with("RNDSCALE") && inputs.iter().any(scales) {
        inputs.push(m.immediate(1));
    }
    narrow_last(m, name, inputs);
    let is_float = is_one_of("CMPPS CMPPD CMPSS CMPSD CMPPH", stem) && !form.contains("_Int");
    let is_integer = stem
        .strip_prefix("PCMP")
        .is_some_and(|rest| is_one_of("B W D Q UB UW UD UQ", rest));
    let first = inputs
        .len()
        .checked_sub(3)
        .filter(|_| is_float || is_integer)?;
    let Op::Immediate(predicate) = m.op(inputs[first + 2]) else {
        return None;
    };
    // Equality and orderedness hold both ways round. The other predicates have a mirror image.
    let mirror = match predicate & 3 {
        0 | 3 => return Some(m.as_opcode(name, inputs).commuting(0b11 << first)),
        _ if is_float => predicate ^ 15,
        _ => predicate ^ 7,
    };
    if mirror < predicate {
        inputs.swap(first, first + 1);
        inputs[first + 2] = m.immediate(mirror);
    }
    None
}

/// The digits name the two factors and then the addend. The first input may also supply what a
/// mask or a scalar operation leaves as it is.
fn fused<'m>(m: &Lifter<'m>, name: &str, digits: &str, inputs: &[Term]) -> Option<Operation<'m>> {
    let (stem, form) = parse(name);
    let mut sources = List::from_slice(inputs.get(2).map(|_| inputs)?);
    let mask = form
        .contains('k')
        .then(|| sources.drain(1..2.min(inputs.len())).next())
        .flatten();
    let is_scalar = form.contains("_Int");
    let kept =
        Some(*sources.first()?).filter(|_| is_scalar || mask.is_some() && !form.contains("kz"));
    let bits = match stem.chars().last() {
        Some('S') if is_scalar => 32,
        Some('D') if is_scalar => 64,
        Some('H') if is_scalar => 16,
        _ => m.bits(sources[0]),
    };
    let source = |digit: u8| Some(m.resize(*sources.get(usize::from(digit - b'1'))?, bits));
    let mut ordered: List = digits.bytes().map(source).collect::<Option<_>>()?;
    ordered.extend(sources.iter().skip(3).copied().chain(mask).chain(kept));
    // With a broadcast, the last source is an address.
    let is_plain = !form.contains('m');
    is_plain.then(|| {
        m.as_opcode(&name.replacen(digits, "213", 1), &ordered)
            .commuting(0b11)
    })
}

/// A byte, a word and a half-precision number come in 32 bits, of which the rest are not read.
fn narrow_short(m: &Lifter, stem: &str, inputs: &mut List) {
    let bits = match stem {
        "PINSRB" => 8,
        "PINSRW" => 16,
        _ if stem.ends_with("SH") && !stem.starts_with("CVT") => 16,
        _ => return,
    };
    for input in inputs.iter_mut().filter(|input| m.bits(**input) == 32) {
        *input = m.resize(*input, bits);
    }
}

/// An operation reads no more of its last source than its form with memory does.
fn narrow_last(m: &Lifter, name: &str, inputs: &mut List) {
    // These store a part of their result, have their memory operand in either place, or end in a general register.
    let (stem, form) = parse(name);
    let is_truncation = stem.starts_with("PMOV") && after_one_of("PMOVZX PMOVSX", stem).is_none();
    if is_truncation
        || after_one_of("CVTPS2PH PEXTR PINSR MOVS", stem).is_some()
        || stem.ends_with('4')
        || form.starts_with("rZ")
    {
        return;
    }
    if let Some(last) = inputs.iter_mut().rfind(|input| m.bits(**input) >= 128) {
        *last = m.resize(*last, touched_bits(name, m.bits(*last)));
    }
}

/// Mnemonics that differ only in the type that they give to the same bits, or in their encoding.
const SAME_BITS: &[&str] = &[
    "INSERTF64X4 INSERTI64X4 INSERTF32X8 INSERTI32X8",
    "EXTRACTF64X4 EXTRACTI64X4 EXTRACTF32X8 EXTRACTI32X8",
    "PERMPD PERMQ",
    "PERMPS PERMD",
    "EXTRACTPS PEXTRD",
    "ROUNDPS RNDSCALEPS",
    "ROUNDPD RNDSCALEPD",
    "ROUNDSS RNDSCALESS",
    "ROUNDSD RNDSCALESD",
    "INSERTF128 INSERTI128 INSERTF32X4 INSERTI32X4 INSERTF64X2 INSERTI64X2",
    "EXTRACTF128 EXTRACTI128 EXTRACTF32X4 EXTRACTI32X4 EXTRACTF64X2 EXTRACTI64X2",
];

/// An EVEX instruction without a mask is its VEX counterpart.
pub fn canonical(opcode: &str) -> Cow<'_, str> {
    let opcode_name = opcode.replace("x4", "X4").replace("x2", "X2");
    let ((stem, form), mnemonic) = (parse(&opcode_name), split(&opcode_name).0);
    // A comparison into a mask is not one into a vector.
    let makes_mask = after_one_of("CMP PCMP", stem).is_some() && mnemonic.contains('Z');
    if form.is_empty() || form.contains(['k', 'b']) || makes_mask {
        return opcode.into();
    }
    let is_short = ["SS", "SD"]
        .iter()
        .any(|kind| stem.ends_with(kind) || stem.starts_with("CVT") && stem.contains(kind))
        && !stem.contains("CAST")
        && !stem.starts_with('P')
        || after_one_of("PEXTR PINSR EXTRACTPS INSERTPS MOV", stem).is_some()
            && !stem.contains("DUP")
            && !stem.contains("NT");
    let group = first_of_group(SAME_BITS, stem);
    let length = match &mnemonic[usize::from(mnemonic.starts_with('V')) + stem.len()..] {
        _ if group.ends_with("F128") && !mnemonic.ends_with('Z') => "",
        "Z256" | "Y" => "Y",
        "Z" if !is_short => "Z",
        _ => "",
    };
    let form = if group.ends_with("F128") || group.starts_with("ROUND") {
        form.replacen('i', "", 1).replacen("rr", "r", 1)
    } else if form == "r" && after_one_of("PDP PMADD52", stem).is_some() {
        "rr".to_owned()
    } else {
        form.to_owned()
    };
    format!(
        "{}{group}{length}{form}",
        if mnemonic.starts_with('V') { "V" } else { "" }
    )
    .into()
}

pub fn commuting(opcode: &str) -> u8 {
    let (stem, form) = parse(opcode);
    let prefixes = "ADDP ADDS MULP MULS MAXC MINC ANDP ORP XORP PADD PMUL PAND POR PXOR PCMPEQ PMAX PMIN PAVG \
                    PMADDWD PSADBW PTESTM PTESTNM GF2P8MULB KORTEST KADD MMX_PADD MMX_PMUL";
    let is_one_sided =
        stem.contains("ANDN") || stem.starts_with("ADDSUB") || stem.starts_with("PMULTI");
    match form {
        // These add a product to their first input.
        "r" | "rr" if after_one_of("PDPWSSD PMADD52", stem).is_some() => 0b110,
        _ if after_one_of(prefixes, stem).is_none() || is_one_sided => 0,
        "rr" | "kk" => 0b11,
        // A comparison has a mask and nothing to merge with.
        "rrk" if stem.starts_with("PCMP") || stem.starts_with("PTEST") => 0b110,
        "rrkz" => 0b110,
        "rrk" => 0b1100,
        _ => 0,
    }
}
