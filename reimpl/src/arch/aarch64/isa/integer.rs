//! Arithmetic on general registers. A name such as `ADDSXrs` is a mnemonic, a width and a form.

use super::control::{condition, flags, set_flags};
use crate::arch::nzcv::{Nzcv, alternative, split, sum_with_flags};
use crate::arch::operator::{Operator, in_groups};
use crate::verify::semantics::{Lifter, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let (stem, form) = split(m.name);
    let value = match stem.split_at_checked(stem.len().checked_sub(1)?)? {
        (mnemonic, "W") => Integer { m, form, bits: 32 }.value(mnemonic)?,
        (mnemonic, "X") => Integer { m, form, bits: 64 }.value(mnemonic)?,
        _ => Some(without_width(m)?),
    };
    value.into_iter().for_each(|value| m.set(0, value));
    Some(())
}

fn without_width(m: &Lifter) -> Option<Term> {
    let signed = m.name.starts_with('S');
    let product = || {
        let [a, b] = [1, 2].map(|index| m.extend(signed, m.low(index, 32), 64));
        m.multiply(a, b)
    };
    Some(match m.name {
        "MOVi32imm" | "MOVi64imm" => m.get(1),
        // An immediate would count from the program counter.
        _ if m.imm(1).is_some() => return None,
        "ADRP" | "ADR" => m.get(1),
        "MOVaddr" | "MOVaddrBA" | "MOVaddrCP" | "MOVaddrEXT" | "MOVaddrJT" | "MOVaddrTLS" => {
            m.plus(tagged_page(m).unwrap_or_else(|| m.get(1)), 2)
        }
        "ADDlowTLS" => m.sum_of(1..3),
        "SMADDLrrr" | "UMADDLrrr" => m.add(m.get(3), product()),
        "SMSUBLrrr" | "UMSUBLrrr" => m.subtract(m.get(3), product()),
        "SMULHrr" | "UMULHrr" => m.multiply_high([signed; 2], m.low(1, 64), m.low(2, 64)),
        _ => return None,
    })
}

/// The page of a global that has a tag gets its top half word from a relocation of its own.
fn tagged_page(m: &Lifter) -> Option<Term> {
    m.instr
        .symbol()
        .filter(|it| it.target_flags.contains("aarch64-tagged"))?;
    let (symbol, _) = m.unoffset(m.argument(m.get(1)));
    let top = m.apply("aarch64-g3, aarch64-prel", &[m.offset(symbol, 1 << 32)], 64);
    Some(m.insert(m.get(1), 48, m.resize(top, 16)))
}

struct Integer<'i> {
    m: &'i Lifter<'i>,
    form: &'i str,
    bits: u32,
}

impl Integer<'_> {
    fn operand(&self, index: usize) -> Term {
        self.m.low(index, self.bits)
    }

    /// The place of a bit, in an immediate.
    fn place(&self, index: usize) -> Option<u32> {
        let place = self.m.unsigned_field(index, self.bits.ilog2(), 1)?;
        u32::try_from(place).ok().filter(|&place| place < self.bits)
    }

    /// The result, unless it only sets the flags.
    fn value(&self, mnemonic: &str) -> Option<Option<Term>> {
        let (m, bits) = (self.m, self.bits);
        let first = || self.operand(1);
        let apply = |operator: Operator| operator.apply(m, first(), self.operand(2));
        let signed = mnemonic.starts_with('S');
        Some(Some(match mnemonic {
            "ADD" => m.add(first(), self.addend()?),
            "SUB" => m.subtract(first(), self.addend()?),
            "ADDS" | "SUBS" => self.sum(signed, first(), self.addend()?, None, true),
            "ADC" | "ADCS" | "SBC" | "SBCS" => {
                let carry = Some(m.is(flags(m).carry, !signed));
                self.sum(signed, first(), self.operand(2), carry, mnemonic.len() == 4)
            }
            "AND" | "ANDS" | "BIC" | "BICS" | "ORR" | "ORN" | "EOR" | "EON" => {
                self.logic(mnemonic)?
            }
            "MOVZ" | "MOVN" | "MOVK" => self.move_half(mnemonic)?,
            "UBFM" | "SBFM" | "BFM" => self.bit_field(mnemonic)?,
            "EXTR" => m.slice(m.concat(&[self.operand(2), first()]), self.place(3)?, bits),
            "LSLV" => apply(Operator::ShiftLeft),
            "LSRV" => apply(Operator::ShiftRight { signed: false }),
            "ASRV" => apply(Operator::ShiftRight { signed: true }),
            "RORV" => apply(Operator::RotateRight),
            "MADD" => m.add(self.operand(3), apply(Operator::Multiply)),
            "MSUB" => m.subtract(self.operand(3), apply(Operator::Multiply)),
            "SDIV" | "UDIV" => {
                let quotient = apply(Operator::Divide { signed });
                m.choose(m.is_zero(self.operand(2)), m.constant(0, bits), quotient)
            }
            "SMIN" | "UMIN" => self.extreme(Operator::Least { signed }, signed)?,
            "SMAX" | "UMAX" => self.extreme(Operator::Greatest { signed }, signed)?,
            "ABS" => m.choose(m.sign(first()), m.negate(first()), first()),
            "CLZ" => m.leading_zeros(first()),
            "CLS" => {
                let changes = m.xor(first(), m.shift_right(true, first(), 1));
                m.offset(m.leading_zeros(changes), -1)
            }
            "CTZ" => m.trailing_zeros(first()),
            "CNT" => m.count_ones(first()),
            "RBIT" => m.reverse(first(), 1),
            "REV" => m.reverse(first(), 8),
            "REV16" => in_groups(m, first(), 16, |group| m.reverse(group, 8)),
            "REV32" => in_groups(m, first(), 32, |group| m.reverse(group, 8)),
            "CCMP" | "CCMN" => return self.compare_if(mnemonic == "CCMP").map(|()| None),
            "CSEL" | "CSINC" | "CSINV" | "CSNEG" => {
                let otherwise = alternative(m, mnemonic, self.operand(2))?;
                let value = m.choose(condition(m, 3)?, first(), otherwise);
                super::frame::taint(m).map_or(value, |taint| m.either(taint, value))
            }
            _ => return None,
        }))
    }

    /// `carry` is the borrow, of a subtraction.
    fn sum(&self, subtracts: bool, a: Term, b: Term, carry: Option<Term>, sets: bool) -> Term {
        let m = self.m;
        let (value, flags) = sum_with_flags(m, subtracts, a, b, carry);
        if sets {
            set_flags(m, flags);
        }
        value
    }

    fn addend(&self) -> Option<Term> {
        let m = self.m;
        Some(match self.form {
            "ri" => {
                m.unsigned_field(2, 12, 1);
                m.shift_left(self.operand(2), m.field(3, 0..=12, 12)? as u32 & 31)
            }
            "rr" => self.operand(2),
            "rs" => self.shifted(2)?,
            "rx" | "rx64" => {
                // Whether it has a sign, the logarithm of its bytes in two bits, and a shift in three.
                let code = m.field(3, 0..=60, 1).filter(|code| code & 7 <= 4)? as u32;
                let size = if self.form == "rx64" {
                    64
                } else {
                    8 << (code >> 3 & 3)
                };
                let part = (size <= 32 || self.form == "rx64" || self.bits == 32)
                    .then(|| m.low(2, size.min(self.bits)))?;
                m.shift_left(m.extend(code & 32 != 0, part, self.bits), code & 7)
            }
            _ => return None,
        })
    }

    /// The code has the kind of shift above a count of six bits.
    fn shifted(&self, last_kind: i64) -> Option<Term> {
        let (m, value) = (self.m, self.operand(2));
        let code = m.field(3, 0..=(last_kind << 6) + i64::from(self.bits) - 1, 1)?;
        let count = Some(code as u32 & 63).filter(|&count| count < self.bits)?;
        Some(match code >> 6 {
            0 => m.shift_left(value, count),
            1 => m.shift_right(false, value, count),
            2 => m.shift_right(true, value, count),
            3 => m.rotate_left(value, self.bits - count),
            _ => return None,
        })
    }

    fn logic(&self, mnemonic: &str) -> Option<Term> {
        let m = self.m;
        let second = match self.form {
            "ri" => {
                let code = m.unsigned_field(2, if self.bits == 64 { 13 } else { 12 }, 1)?;
                m.constant(pattern(code)?, self.bits)
            }
            "rr" => self.operand(2),
            "rs" => self.shifted(3)?,
            _ => return None,
        };
        let first = self.operand(1);
        let value = match &mnemonic[..3] {
            "AND" => m.and(first, second),
            "BIC" => m.and(first, m.not(second)),
            "ORR" => m.or(first, second),
            "ORN" => m.or(first, m.not(second)),
            "EOR" => m.xor(first, second),
            _ => m.xor(first, m.not(second)),
        };
        if mnemonic.len() == 4 {
            set_flags(m, Nzcv::of_sum(m.flags_of(value)));
        }
        Some(value)
    }

    fn move_half(&self, mnemonic: &str) -> Option<Term> {
        let (m, keeps) = (self.m, mnemonic == "MOVK");
        let half = 1 + usize::from(keeps);
        m.unsigned_field(half, 16, 1);
        let low = m.field(half + 1, 0..=i64::from(self.bits) - 16, 16)? as u32 & (self.bits - 16);
        let around = if keeps {
            self.operand(1)
        } else {
            m.constant(0, self.bits)
        };
        let value = m.insert(around, low, m.low(half, 16));
        Some(if mnemonic == "MOVN" {
            m.not(value)
        } else {
            value
        })
    }

    /// The source's bits up to `top`, rotated right.
    fn bit_field(&self, mnemonic: &str) -> Option<Term> {
        let (m, bits) = (self.m, self.bits);
        let source = 1 + usize::from(mnemonic == "BFM");
        let (right, top) = (self.place(source + 1)?, self.place(source + 2)?);
        let (from, to) = if top >= right {
            (right, 0)
        } else {
            (0, bits - right)
        };
        let field = m.slice(self.operand(source), from, top + 1 - from);
        Some(match mnemonic {
            "BFM" => m.insert(self.operand(1), to, field),
            _ => m.shift_left(m.extend(mnemonic == "SBFM", field, bits), to),
        })
    }

    fn extreme(&self, operator: Operator, signed: bool) -> Option<Term> {
        if self.form == "ri" {
            self.m
                .field(2, if signed { -128..=127 } else { 0..=255 }, 1)?;
        }
        Some(operator.apply(self.m, self.operand(1), self.operand(2)))
    }

    fn compare_if(&self, subtracts: bool) -> Option<()> {
        let m = self.m;
        if self.form == "i" {
            m.unsigned_field(1, 5, 1)?;
        }
        let (test, otherwise) = (
            condition(m, 3)?,
            Nzcv::of_code(m, m.unsigned_field(2, 4, 1)?),
        );
        let (_, compared) = sum_with_flags(m, subtracts, self.operand(0), self.operand(1), None);
        set_flags(m, compared.or_else(m, test, otherwise));
        Some(())
    }
}

/// The immediate of a logical instruction: a run of ones, rotated within an element that is repeated.
fn pattern(code: i64) -> Option<i64> {
    let size = 1_u32 << ((code >> 12 & 1) << 6 | !code & 63).checked_ilog2()?;
    let [ones, right] = [code, code >> 6].map(|field| field as u32 & (size - 1));
    let run = (ones + 1 < size).then(|| (2_u64 << ones) - 1)?;
    let repeated = (0..64)
        .step_by(size as usize)
        .fold(0, |all, low| all | run << low);
    Some(repeated.rotate_right(right) as i64)
}
