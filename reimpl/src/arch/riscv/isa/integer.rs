//! RISC-V's integer instructions: the base set, M, Zba, Zbb, Zbkb, Zbs and Zicond.

use crate::arch::operator::{Operator, in_groups};
use crate::verify::semantics::{Lifter, Term};

/// What the second source of a binary operation is.
#[derive(Clone, Copy)]
enum Source {
    Register,
    /// Twelve bits with a sign.
    Immediate,
    /// The number of a bit.
    Count,
}

pub fn lift(m: &Lifter) -> Option<()> {
    let value = of_two(m, m.name, 1).or_else(|| other(m))?;
    m.set(0, m.sign_extend(value, m.word()));
    Some(())
}

/// What a binary operation makes of the two operands from `first`.
pub fn of_two(m: &Lifter, name: &str, first: usize) -> Option<Term> {
    Some(match decode(name) {
        Some(decoded) => binary(m, m.word(), first, decoded),
        None => binary(m, 32, first, decode(name.strip_suffix('W')?)?),
    })
}

/// A `W` after the name makes it work on 32 bits.
fn decode(name: &str) -> Option<(Operator, Source)> {
    use {Operator::*, Source::*};
    let high = |one, other| MultiplyHigh {
        signed: [one, other],
    };
    Some(match name {
        "ADDI" => (Add, Immediate),
        "ADD" => (Add, Register),
        "SUB" => (Subtract, Register),
        "ANDI" => (And, Immediate),
        "AND" => (And, Register),
        "ORI" => (Or, Immediate),
        "OR" => (Or, Register),
        "XORI" => (Xor, Immediate),
        "XOR" => (Xor, Register),
        "ANDN" => (AndNot, Register),
        "ORN" => (OrNot, Register),
        "XNOR" => (Xnor, Register),
        "SLTI" | "SLTIU" => (
            Less {
                signed: name == "SLTI",
            },
            Immediate,
        ),
        "SLT" | "SLTU" => (
            Less {
                signed: name == "SLT",
            },
            Register,
        ),
        "MIN" | "MINU" => (
            Least {
                signed: name == "MIN",
            },
            Register,
        ),
        "MAX" | "MAXU" => (
            Greatest {
                signed: name == "MAX",
            },
            Register,
        ),
        "SLLI" => (ShiftLeft, Count),
        "SLL" => (ShiftLeft, Register),
        "SRLI" | "SRAI" => (
            ShiftRight {
                signed: name == "SRAI",
            },
            Count,
        ),
        "SRL" | "SRA" => (
            ShiftRight {
                signed: name == "SRA",
            },
            Register,
        ),
        "ROL" => (RotateLeft, Register),
        "RORI" => (RotateRight, Count),
        "ROR" => (RotateRight, Register),
        "MUL" => (Multiply, Register),
        "MULH" => (high(true, true), Register),
        "MULHSU" => (high(true, false), Register),
        "MULHU" => (high(false, false), Register),
        "DIV" | "DIVU" => (
            Divide {
                signed: name == "DIV",
            },
            Register,
        ),
        "REM" | "REMU" => (
            Remainder {
                signed: name == "REM",
            },
            Register,
        ),
        "CZERO_EQZ" | "VT_MASKC" => (ClearIf { zero: true }, Register),
        "CZERO_NEZ" | "VT_MASKCN" => (ClearIf { zero: false }, Register),
        "BSETI" => (SetBit, Count),
        "BSET" => (SetBit, Register),
        "BCLRI" => (ClearBit, Count),
        "BCLR" => (ClearBit, Register),
        "BINVI" => (InvertBit, Count),
        "BINV" => (InvertBit, Register),
        "BEXTI" => (ExtractBit, Count),
        "BEXT" => (ExtractBit, Register),
        _ => return None,
    })
}

fn binary(m: &Lifter, bits: u32, first: usize, (operator, source): (Operator, Source)) -> Term {
    match source {
        Source::Register => None,
        Source::Immediate => m.signed_field(first + 1, 12, 1),
        Source::Count => m.unsigned_field(first + 1, bits.ilog2(), 1),
    };
    let (a, b) = (m.low(first, bits), m.low(first + 1, bits));
    let value = operator.apply(m, a, b);
    match operator {
        Operator::Divide { signed: true } => m.choose(m.is_zero(b), m.constant(-1, bits), value),
        _ => value,
    }
}

/// A result that is narrower than a register has its sign extended.
fn other(m: &Lifter) -> Option<Term> {
    let word = m.word();
    let all = |index| m.low(index, word);
    let unsigned = |bits| m.zero_extend(m.low(1, bits), word);
    let shifted_sum = |value| Some(m.add(m.shift_left(value, m.name[2..3].parse().ok()?), all(2)));
    let packed = |bits| m.concat(&[m.low(1, bits), m.low(2, bits)]);
    let upper = || m.sign_extend(m.shift_left(m.low(1, 32), 12), word);
    Some(match m.name {
        "LUI" => {
            m.unsigned_field(1, 20, 1);
            upper()
        }
        "PseudoMovAddr" => m.add(upper(), all(2)),
        "PseudoMovImm" => all(1),
        "SH1ADD" | "SH2ADD" | "SH3ADD" => shifted_sum(all(1))?,
        "SH1ADD_UW" | "SH2ADD_UW" | "SH3ADD_UW" => shifted_sum(unsigned(32))?,
        "ADD_UW" => m.add(unsigned(32), all(2)),
        "SLLI_UW" => m.shift_left(unsigned(32), m.unsigned_field(2, 6, 1)? as u32),
        "SEXT_B" => m.low(1, 8),
        "SEXT_H" => m.low(1, 16),
        "ZEXT_H_RV32" | "ZEXT_H_RV64" => unsigned(16),
        "CLZ" => m.leading_zeros(all(1)),
        "CLZW" => m.leading_zeros(m.low(1, 32)),
        "CTZ" => m.trailing_zeros(all(1)),
        "CTZW" => m.trailing_zeros(m.low(1, 32)),
        "CPOP" => m.count_ones(all(1)),
        "CPOPW" => m.count_ones(m.low(1, 32)),
        "REV8_RV32" | "REV8_RV64" => m.reverse(all(1), 8),
        "BREV8" => in_groups(m, all(1), 8, |byte| m.reverse(byte, 1)),
        "ORC_B" => in_groups(m, all(1), 8, |byte| m.repeat(m.not(m.is_zero(byte)), 8)),
        "TH_MVEQZ" => m.choose(m.is_zero(all(3)), all(2), all(1)),
        "TH_MVNEZ" => m.choose(m.is_zero(all(3)), all(1), all(2)),
        "PACK" => packed(word / 2),
        "PACKW" => packed(16),
        "PACKH" => m.zero_extend(packed(8), word),
        _ => return None,
    })
}
