//! Arithmetic on general registers, in ARM, Thumb-1 and Thumb-2.

use super::control::{flags, predicate, set_flags};
use super::operands::{Set, Shift, Shifted, half, part, parts};
use crate::arch::nzcv::{Nzcv, alternative, sum_with_flags};
use crate::arch::operator::in_groups;
use crate::verify::semantics::{Lifter, Term};

struct Integer<'i> {
    m: &'i Lifter<'i>,
    set: Set,
    form: &'i str,
    /// The first operand that is no def.
    first: usize,
}

/// The pseudo-instructions that become a predicated move. Their first input is the old value.
pub fn select(m: &Lifter) -> Option<()> {
    let (set, stem, form) = parts(m.name);
    let by = |shift| Shifted::by_constant(m, m.get(2), shift, m.field(3, 1..=31, 1)?);
    let value = match (stem, form) {
        ("MOVCC", "r") | ("VMOVS" | "VMOVD" | "VMOVH", "cc") => m.get(2),
        ("MOVCC", "i32imm") => m.low(2, 32),
        ("MOVCC", "i16") => m.zero_extend(half(m, 2), 32),
        ("MOVCC", "i") => Shifted::immediate(m, set, 2)?.value(m),
        ("MVNCC", "i") => m.not(Shifted::immediate(m, set, 2)?.value(m)),
        ("MOVCC", "si") => Shifted::coded(m, 2)?.value(m),
        ("MOVCC", "sr") => Shifted::by_register(m, 2)?.value(m),
        ("MOVCC", "lsl") => by(Shift::Left)?.value(m),
        ("MOVCC", "lsr") => by(Shift::Right { signed: false })?.value(m),
        ("MOVCC", "asr") => by(Shift::Right { signed: true })?.value(m),
        ("MOVCC", "ror") => by(Shift::Rotate)?.value(m),
        _ => return None,
    };
    m.set(
        0,
        predicate(m).map_or(value, |test| m.choose(test, value, m.get(1))),
    );
    Some(())
}

pub fn lift(m: &Lifter) -> Option<()> {
    let (set, stem, form) = parts(m.name);
    let first = m.desc().def_count;
    if first > 0
        && m.instr
            .reg(0)
            .is_some_and(|reg| m.tables.reg_name(reg) == "pc")
    {
        // The return from an exception, which also undoes the offset that the processor added to lr.
        (m.name == "SUBri").then(|| m.leave_to(m.get(1), &[m.input(2)]))?;
        return Some(());
    }
    let it = Integer {
        m,
        set,
        form,
        first,
    };
    (it.arithmetic(stem))
        .or_else(|| it.logic(stem))
        .or_else(|| it.multiplication(stem))
        .or_else(|| it.bits(stem).map(|value| m.set(0, value)))
}

impl Integer<'_> {
    fn input(&self, place: usize) -> Term {
        self.m.low(self.first + place, 32)
    }

    /// A short instruction sets them unless it is in an IT block, whatever its operand says.
    fn sets_flags(&self) -> bool {
        let (m, desc) = (self.m, self.m.desc());
        match desc.operands.iter().position(|it| it.is_optional_def) {
            Some(_) if self.set == Set::Thumb1 => predicate(m).is_none(),
            Some(index) => m.instr.reg(index).is_some(),
            None => !desc.implicit_defs.is_empty(),
        }
    }

    fn finish(&self, value: Term, new_flags: impl FnOnce() -> Nzcv) -> Option<()> {
        let m = self.m;
        if self.first > 0 {
            m.set(0, value);
        }
        match self.sets_flags() {
            // What these become depends on their operand.
            true if matches!(m.name, "tADDframe" | "tMOVi32imm") => {
                m.set_named("cpsr", m.undefined(32))
            }
            true => set_flags(m, new_flags()),
            false => m.pass_over_defs(),
        }
        Some(())
    }

    /// The old flags, with N and Z for `value`.
    fn tested(&self, value: Term) -> Nzcv {
        let m = self.m;
        Nzcv {
            negative: m.sign(value),
            zero: m.is_zero(value),
            ..flags(m)
        }
    }

    /// The last input, which starts at this place among them.
    fn last(&self, place: usize) -> Option<Shifted> {
        let (m, index) = (self.m, self.first + place);
        let unsigned = |bits, scale: i64| {
            // Execute-only code builds an address from its bytes.
            m.unsigned_field(index, bits, 1);
            Some(Shifted::plain(m.scale(part(m, index, 32), scale)))
        };
        match self.form {
            "" | "r" | "rr" | "z" | "zrr" | "hir" | "hirr" | "spr" | "rSP" | "r_TC" | "frame"
            | "i32imm" => Some(Shifted::plain(self.input(place))),
            "i" | "ri" | "spImm" => Shifted::immediate(m, self.set, index),
            "i3" => unsigned(3, 1),
            "i8" => unsigned(8, 1),
            "ri12" | "spImm12" => unsigned(12, 1),
            "spi" => unsigned(7, 4),
            "rSPi" => unsigned(8, 4),
            "i16" => Some(Shifted::plain(m.zero_extend(half(m, index), 32))),
            "si" | "rsi" | "zrsi" if self.set == Set::Arm => Shifted::coded(m, index),
            "rs" | "zrs" | "s" => Shifted::coded(m, index),
            "sr" | "rsr" | "zrsr" if self.set == Set::Arm => Shifted::by_register(m, index),
            _ => None,
        }
    }

    fn arithmetic(&self, stem: &str) -> Option<()> {
        let m = self.m;
        let (subtracts, is_reversed, has_carry) = match stem {
            "ADD" | "CMN" => (false, false, false),
            "ADC" => (false, false, true),
            "SUB" | "CMP" => (true, false, false),
            "SBC" => (true, false, true),
            "RSB" => (true, true, false),
            "RSC" => (true, true, true),
            _ => return None,
        };
        let last = if m.name == "tRSB" {
            m.constant(0, 32)
        } else {
            self.last(1)?.value(m)
        };
        // Its encoding has one field for the result and the register that it adds.
        let last = m
            .instr
            .reg(0)
            .filter(|_| m.name == "tADDrSP")
            .map_or(last, |reg| m.register(reg));
        let [a, b] = if is_reversed {
            [last, self.input(0)]
        } else {
            [self.input(0), last]
        };
        let carry = has_carry.then(|| m.is(flags(m).carry, !subtracts));
        let combine = |a, b| {
            if subtracts {
                m.subtract(a, b)
            } else {
                m.add(a, b)
            }
        };
        let value = carry.into_iter().fold(combine(a, b), |sum, bit| {
            combine(sum, m.zero_extend(bit, 32))
        });
        self.finish(value, || sum_with_flags(m, subtracts, a, b, carry).1)
    }

    fn logic(&self, stem: &str) -> Option<()> {
        let m = self.m;
        let last = match (stem, self.form) {
            ("AND" | "TST" | "BIC" | "ORR" | "ORN" | "EOR" | "TEQ", _) => self.last(1)?,
            ("MOV", "srl_flag" | "srl_glue") | ("LSR", "s1") => {
                self.by_one(Shift::Right { signed: false })?
            }
            ("MOV", "sra_flag" | "sra_glue") | ("ASR", "s1") => {
                self.by_one(Shift::Right { signed: true })?
            }
            ("MOV" | "MVN", _) | ("MOVS", "r") => self.last(0)?,
            ("RRX", "") => self.by_one(Shift::Extend)?,
            ("LSL", _) => self.shifted(Shift::Left, 0..=31)?,
            ("LSR", _) => self.shifted(Shift::Right { signed: false }, 1..=32)?,
            ("ASR", _) => self.shifted(Shift::Right { signed: true }, 1..=32)?,
            ("ROR", _) => self.shifted(Shift::Rotate, 1..=31)?,
            _ => return None,
        };
        let second = last.value(m);
        let value = match stem {
            "AND" | "TST" => m.and(self.input(0), second),
            "BIC" => m.and(self.input(0), m.not(second)),
            "ORR" => m.or(self.input(0), second),
            "ORN" => m.or(self.input(0), m.not(second)),
            "EOR" | "TEQ" => m.xor(self.input(0), second),
            "MVN" => m.not(second),
            _ => second,
        };
        self.finish(value, || Nzcv {
            carry: last.carry(m),
            ..self.tested(value)
        })
    }

    fn by_one(&self, shift: Shift) -> Option<Shifted> {
        Shifted::by_constant(self.m, self.input(0), shift, 1)
    }

    fn shifted(&self, shift: Shift, counts: std::ops::RangeInclusive<i64>) -> Option<Shifted> {
        let (m, count) = (self.m, self.first + 1);
        match self.form {
            "ri" => Shifted::by_constant(m, self.input(0), shift, m.field(count, counts, 1)?),
            "rr" | "" => Some(Shifted::by(self.input(0), shift, m.low(count, 8))),
            _ => None,
        }
    }

    fn multiplication(&self, stem: &str) -> Option<()> {
        let (m, signed) = (self.m, stem.starts_with('S'));
        let product = || m.multiply(self.input(0), self.input(1));
        let high = || m.multiply_high([signed; 2], self.input(0), self.input(1));
        let of_halves = || {
            let [a, b] = [0, 1].map(|place| {
                let low = if stem.as_bytes()[4 + place] == b'T' {
                    16
                } else {
                    0
                };
                m.sign_extend(m.slice(self.input(place), low, 16), 32)
            });
            m.multiply(a, b)
        };
        let value = match stem {
            "MUL" => product(),
            "MLA" => m.add(self.input(2), product()),
            "MLS" => m.subtract(self.input(2), product()),
            "SMMUL" => high(),
            "SMMLA" => m.add(self.input(2), high()),
            "SMULBB" | "SMULBT" | "SMULTB" | "SMULTT" => of_halves(),
            "SMLABB" | "SMLABT" | "SMLATB" | "SMLATT" => m.add(self.input(2), of_halves()),
            "SDIV" | "UDIV" => {
                let quotient = m.divide(signed, self.input(0), self.input(1));
                m.choose(m.is_zero(self.input(1)), m.constant(0, 32), quotient)
            }
            "SMULL" | "UMULL" | "SMLAL" | "UMLAL" | "UMAAL" => self.long_product(stem),
            _ => return None,
        };
        if m.bits(value) == 64 {
            m.set(1, m.slice(value, 32, 32));
        }
        self.finish(value, || self.tested(value))
    }

    fn long_product(&self, stem: &str) -> Term {
        let m = self.m;
        let wide = |place| m.extend(stem.starts_with('S'), self.input(place), 64);
        let product = m.multiply(wide(0), wide(1));
        match stem {
            "UMAAL" => m.add(product, m.add(wide(2), wide(3))),
            "SMLAL" | "UMLAL" => m.add(product, m.concat(&[self.input(2), self.input(3)])),
            _ => product,
        }
    }

    /// The operations that set no flags.
    fn bits(&self, stem: &str) -> Option<Term> {
        let (m, signed) = (self.m, stem.starts_with('S'));
        let place = |index| m.unsigned_field(index, 5, 1).map(|it| it as u32 & 31);
        Some(match stem {
            "MOVT" if self.form == "i16" => m.insert(self.input(0), 16, half(m, 2)),
            "SXTB" | "UXTB" | "SXTH" | "UXTH" => self.extended(stem, 0)?,
            "SXTAB" | "UXTAB" | "SXTAH" | "UXTAH" => m.add(self.input(0), self.extended(stem, 1)?),
            "SBFX" | "UBFX" => {
                let low = place(2)?;
                let last = m.field(3, 0..=31 - i64::from(low), 1)? as u32 & 31;
                m.extend(signed, m.slice(self.input(0), low, last + 1), 32)
            }
            "BFC" | "BFI" => {
                // The mask is clear in the field.
                let field = !m.imm(if stem == "BFC" { 2 } else { 3 })? as u32;
                let (low, bits) = (field.trailing_zeros(), field.count_ones());
                (bits > 0 && low + bits + field.leading_zeros() == 32).then_some(())?;
                let new = if stem == "BFC" {
                    m.constant(0, bits)
                } else {
                    m.low(2, bits)
                };
                m.insert(self.input(0), low, new)
            }
            "PKHBT" => m.insert(m.shift_left(self.input(1), place(3)?), 0, m.low(1, 16)),
            "PKHTB" => {
                let count = m
                    .field(3, 1..=32, 1)
                    .filter(|count| (1..=32).contains(count))?;
                let low = m.shift_right(true, self.input(1), count.min(31) as u32);
                m.insert(self.input(0), 0, m.resize(low, 16))
            }
            "CLZ" => m.leading_zeros(self.input(0)),
            "RBIT" => m.reverse(self.input(0), 1),
            "REV" => m.reverse(self.input(0), 8),
            "REV16" => in_groups(m, self.input(0), 16, |group| m.reverse(group, 8)),
            "REVSH" => m.sign_extend(m.reverse(m.low(1, 16), 8), 32),
            "CSEL" | "CSINC" | "CSINV" | "CSNEG" => {
                let is_zero = |index| {
                    m.instr
                        .reg(index)
                        .is_some_and(|it| m.tables.reg_name(it) == "zr")
                };
                let [a, b] = [1, 2].map(|it| {
                    if is_zero(it) {
                        m.constant(0, 32)
                    } else {
                        m.get(it)
                    }
                });
                let test = flags(m).condition(m, m.field(3, 0..=13, 1)?);
                m.choose(test, a, alternative(m, stem, b)?)
            }
            _ => return None,
        })
    }

    /// A byte or a half of an input, after a rotation by whole bytes.
    fn extended(&self, stem: &str, place: usize) -> Option<Term> {
        let m = self.m;
        let bytes = match self.set {
            Set::Thumb1 => 0,
            _ => m.unsigned_field(self.first + place + 1, 2, 1)? as u32 & 3,
        };
        let rotated = m.rotate_left(self.input(place), 32 - 8 * bytes);
        let part = m.resize(rotated, if stem.ends_with('B') { 8 } else { 16 });
        Some(m.extend(stem.starts_with('S'), part, 32))
    }
}
