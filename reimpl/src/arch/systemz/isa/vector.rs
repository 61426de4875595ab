//! Moves of floating-point and vector registers, and the opaque operations. One with a memory
//! operand is its register form after a load.

use super::conditions::set_code;
use super::memory::{address, address_length};
use super::names;
use crate::verify::semantics::{Lifter, Term, is_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        "LER" | "LER16" | "LDR" | "LDR16" | "LDR32" | "LXR" | "VLR" | "VLR16" | "VLR32"
        | "VLR64" | "LDGR" | "LGDR" | "LEFR" | "LFER" | "CPYA" | "SAR" | "EAR" => {
            m.set(0, m.zero_extend(m.get(1), m.width(0)))
        }
        "LZER" | "LZER_16" | "LZDR" | "LZXR" | "VZERO" => m.set(0, m.constant(0, 128)),
        "VONE" => m.set(0, m.constant(-1, 128)),
        _ => {
            return doublewords(m)
                .or_else(|| sign_change(m))
                .or_else(|| operation(m));
        }
    }
    Some(())
}

/// A copy between a vector and a pair of other registers becomes these. Element 0 is the upper half.
fn doublewords(m: &Lifter) -> Option<()> {
    let element = |index, number: i64| m.slice(m.get(index), 64 * (1 - number as u32), 64);
    let value = match m.name {
        "VLVGP" => m.concat(&[m.get(2), m.get(1)]),
        "VMRHG" => m.concat(&[element(2, 0), element(1, 0)]),
        "VREPG" => m.concat(&[element(1, m.imm(2).filter(|it| (0..2).contains(it))?); 2]),
        "VLGVG" => m.choose(m.bit(m.sum_of(2..4), 0), element(1, 1), element(1, 0)),
        _ => return None,
    };
    m.set(0, value);
    Some(())
}

/// A late pass picks the form that sets the code, in place of a comparison with zero.
fn sign_change(m: &Lifter) -> Option<()> {
    let (stem, rest) = m.name.trim_start_matches("WF").split_at_checked(2)?;
    let is_scalar = is_one_of("SB DB", rest) && m.name.starts_with('W')
        || is_one_of("DFR DFR_32 EBR DBR XBR", rest.split("Compare").next()?);
    let source =
        (is_scalar && is_one_of("LC LP LN LT", stem)).then(|| m.get(m.explicit_count() - 1))?;
    // A pair has its upper half first.
    let place = m.bits(source).min(64) - 1;
    let sign = match stem {
        "LC" => m.not(m.bit(source, place)),
        "LT" => m.bit(source, place),
        _ => m.truth(stem == "LN"),
    };
    let value = m.insert(source, place, sign);
    if m.flags(0).def {
        m.set(0, value);
    }
    if rest.contains("BR") {
        test_result(m, value);
        if stem == "LT" {
            m.raise_exceptions(&m.pure("a test of", &[source]));
        }
    }
    Some(())
}

fn test_result(m: &Lifter, value: Term) {
    let name = match m.bits(value) {
        32 => "CEBR",
        64 => "CDBR",
        _ => "CXBR",
    };
    compare(m, name, value, m.constant(0, m.bits(value)));
}

fn operation(m: &Lifter) -> Option<()> {
    let (desc, count, name) = (m.desc(), m.explicit_count(), &*m.canonical_name());
    let touches_memory = desc.may_load() || desc.may_store();
    if desc.is_terminator() || desc.is_call() {
        return None;
    }
    let Some(first) = desc
        .operands
        .iter()
        .position(|it| it.is_memory)
        .filter(|_| touches_memory)
    else {
        perform(m, name, &mut m.inputs(0..count));
        return Some(());
    };
    let rest = first + address_length(m, first);
    // A gather's index is a vector, and a run of bytes has a length and a second address.
    if m.width(rest - 1) > 64 || desc.operands[rest..].iter().any(|it| it.is_memory) {
        return None;
    }
    let (at, mut inputs) = (address(m, first), m.inputs(0..first));
    match names::register_form(m, name).filter(|_| !desc.may_store() && rest == count) {
        Some((form, bits)) => {
            inputs.push(m.load(at, bits));
            perform(m, &form, &mut inputs);
        }
        None => {
            inputs.push(at);
            inputs.extend(m.inputs(rest..count));
            m.perform_at(m.as_opcode(name, &inputs), at);
        }
    }
    Some(())
}

fn perform(m: &Lifter, name: &str, inputs: &mut [Term]) {
    // The vector form of a multiply-add has its addend last.
    if m.name.starts_with("WFM") && inputs.len() == 3 {
        inputs.rotate_right(1);
    }
    // And that of a rounding has its mode last.
    if m.name.starts_with('W') && is_one_of("FIEBRA FIDBRA LEDBRA", name) {
        inputs.rotate_right(1);
    }
    match *inputs {
        [one, other] if is_one_of("CEBR CDBR CXBR KEBR KDBR", name) => {
            compare(m, name, one, other);
            m.raise_exceptions(&m.as_opcode(name, &[one, other]).commuting(0b11));
        }
        _ if is_one_of("AEBR ADBR AXBR SEBR SDBR SXBR", name) && !m.name.starts_with('W') => {
            let operation = m.as_opcode(name, inputs);
            test_result(m, m.result(&operation, 0, m.width(0)));
            m.perform(operation);
        }
        _ => m.perform(m.as_opcode(name, inputs)),
    }
}

/// To fold a reload, LLVM swaps the operands and mirrors the masks of the users.
fn compare(m: &Lifter, name: &str, one: Term, other: Term) {
    let outcome = |outcome: &str, inputs: [Term; 2], commuting| {
        m.result(
            &m.pure(&format!("{name} {outcome}"), &inputs)
                .commuting(commuting),
            0,
            1,
        )
    };
    let ordered = m.not(outcome("unordered", [one, other], 0b11));
    // Whatever the opaque bits are, just one code results.
    let [less, greater] = [[one, other], [other, one]].map(|inputs| outcome("less", inputs, 0));
    let equal = m.not(m.xor(less, greater));
    let [less, greater] = [[less, greater], [greater, less]].map(|[a, b]| m.and(a, m.not(b)));
    let [equal, less, greater] = [equal, less, greater].map(|it| m.and(ordered, it));
    set_code(m, [equal, less, greater, m.not(ordered)]);
}
