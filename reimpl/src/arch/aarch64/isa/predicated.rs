//! SVE's arithmetic under a predicate. A pseudo-instruction leaves its inactive elements undefined, and
//! becomes whichever form overwrites an input that is no longer needed.

use crate::mir::Instr;
use crate::verify::semantics::{Lifter, List, Term, is_one_of};

const COMMUTING: &str = "ADD MUL SMULH UMULH SMAX UMAX SMIN UMIN SABD UABD AND ORR EOR \
                         FADD FMUL FMULX FMAX FMIN FMAXNM FMINNM FABD FAMAX FAMIN";
/// With an `R` after the name, these take their inputs in the other order.
const REVERSIBLE: &str = "SUB FSUB FDIV SDIV UDIV ASR LSR LSL SQSUB UQSUB SHSUB UHSUB SRSHL URSHL SQSHL UQSHL SQRSHL UQRSHL";
/// Each that overwrites a factor, with the one that overwrites the addend.
const FUSED: [(&str, &str); 6] = [
    ("MAD", "MLA"),
    ("MSB", "MLS"),
    ("FMAD", "FMLA"),
    ("FMSB", "FMLS"),
    ("FNMAD", "FNMLA"),
    ("FNMSB", "FNMLS"),
];

pub fn lift(m: &Lifter) -> Option<()> {
    let (mut mnemonic, rest) = m.name.split_once('_')?;
    let (form, rest) = rest.split_once('_').unwrap_or((rest, ""));
    let size = rest.trim_start_matches("UNDEF_").trim_end_matches("_UNDEF");
    let mut inputs = m.inputs(0..m.explicit_count());
    match (m.name, form) {
        ("MOVPRFX_ZZ", _) => {
            if m.following()
                .is_some_and(|mut it| !it.next().is_some_and(|next| is_prefixed(m, next)))
            {
                m.cannot_follow("is no prefix that the next instruction may have");
            }
            m.set(0, m.get(1))
        }
        ("EXT_ZZI_CONSTRUCTIVE", _) => {
            m.perform(m.as_opcode("EXT_ZZI", &[m.get(1), m.get(1), m.input(2)]))
        }
        (_, "ZZI") if m.desc().is_pseudo() => {
            m.perform(m.as_opcode(&m.name.replace("_ZZI", "_ZI"), &inputs))
        }
        (_, "ZI") if rest.ends_with("PSEUDO") => {
            m.perform(m.as_opcode(m.name.trim_end_matches("_PSEUDO"), &inputs))
        }
        (_, "ZPZZ" | "ZPZI" | "ZPZZZ" | "ZPmZ" | "ZPmI" | "ZPmZZ")
            if !size.contains(['_', 'Z']) && inputs.len() >= 3 =>
        {
            // An operation on one input has an operand of its own for the inactive elements.
            let is_unary = !m.bank(1).starts_with('p');
            let (predicate, mut inactive) = match is_unary {
                true => (inputs.remove(1), inputs.remove(0)),
                false => (inputs.remove(0), inputs[0]),
            };
            if rest.contains("UNDEF") {
                inactive = m.undefined(m.width(0));
            }
            let plain = mnemonic
                .strip_suffix('R')
                .filter(|it| is_one_of(REVERSIBLE, it));
            if let Some(plain) = plain.filter(|_| !form.ends_with('I')) {
                mnemonic = plain;
                inputs.swap(0, 1);
            } else if let Some(fused) = FUSED.iter().find(|it| it.0 == mnemonic) {
                mnemonic = fused.1;
                inputs.rotate_right(1);
            }
            let commuting = match FUSED.iter().any(|it| it.1 == mnemonic) {
                true => 0b110,
                false if is_one_of(COMMUTING, mnemonic) && !form.ends_with('I') => 0b11,
                false => 0,
            };
            // These look at other elements, or keep a part of each active one.
            let reads_more = mnemonic.ends_with(['P', 'T'])
                && !is_one_of("NOT CNOT CNT RBIT FSQRT FRINTP FCVT", mnemonic)
                || mnemonic == "CPY";
            (!reads_more && m.width(0) > 128).then_some(())?;
            perform(
                m,
                (&format!("{mnemonic} of each {size}"), commuting),
                inputs,
                [predicate, inactive],
                size,
            );
        }
        _ => return None,
    }
    Some(())
}

/// It has to overwrite the prefix's result, and read that in no other operand.
fn is_prefixed(m: &Lifter, next: &Instr) -> bool {
    let uses = next
        .uses()
        .filter(|it| !it.flags.implicit && Some(it.reg) == m.instr.reg(0));
    next.reg(0) == m.instr.reg(0) && uses.count() == 1
}

fn perform(
    m: &Lifter,
    (name, commuting): (&str, u8),
    mut inputs: List,
    [predicate, inactive]: [Term; 2],
    size: &str,
) {
    let (bits, control) = (m.width(0), m.scope.machine.float_control.iter());
    // The pseudo-instructions do not say that they read this.
    inputs.extend(
        control
            .filter(|_| m.scope.is_strict)
            .map(|&it| m.register(it)),
    );
    let value = m.result(&m.pure(name, &inputs).commuting(commuting), 0, bits);
    m.raise_exceptions(&m.pure("under a predicate", &[value, predicate]));
    // A conversion has elements of the wider of its two sizes.
    let element = ["D", "S", "H", "B"]
        .into_iter()
        .find(|it| size.contains(it))
        .unwrap_or("B");
    let all = m.apply(
        &format!("PTRUE_{element}"),
        &[m.immediate(super::scalable::ALL_ELEMENTS)],
        m.bits(predicate),
    );
    let merged = m.apply(
        &format!("SEL_ZPZZ_{element}"),
        &[predicate, value, inactive],
        bits,
    );
    m.set(0, m.choose(m.equal(predicate, all), value, merged));
}
