//! Which of PowerPC's instructions do the same.

use super::PowerPc;

use crate::verify::semantics::{Equalities, Lifter, Position, Rest, Term, after_one_of};

impl Equalities for PowerPc {
    fn lift(&self, m: &Lifter) -> Option<()> {
        match m.name {
            // The predicate has the bit's place in its field above five bits that say how to branch.
            "BCC" => m.only_if(
                m.slice(m.get(1), 3 - (m.imm(0)? as u32 >> 5 & 3), 1),
                m.imm(0)? & 8 != 0,
            ),
            "BC" | "BCn" => m.only_if(m.get(0), m.name == "BC"),
            "BDNZ" | "BDZ" | "BDNZ8" | "BDZ8" => {
                let counter = if m.name.ends_with('8') { "ctr8" } else { "ctr" };
                let left = m.offset(m.named(counter), -1);
                m.set_named(counter, left);
                m.only_if(m.apply("is zero", &[left], 1), m.name.starts_with("BDZ"));
            }
            "CRSET" | "CRUNSET" => m.set(0, m.constant(i64::from(m.name == "CRSET"), 1)),
            "CROR" | "XSCPSGNDP" if m.same(1, 2) => m.set(0, m.get(1)),
            "PLI" | "PLI8" => m.set(0, m.constant(m.imm(1)?, m.width(0))),
            // Some versions print a negative immediate as an unsigned word.
            "ADDI" | "ADDI8" if m.imm(2).is_some() => {
                m.set(0, m.offset(m.low(1, m.width(0)), (m.imm(2)? as i32).into()))
            }
            "PADDI" | "PADDI8" => m.set(0, m.sum_of(1..3)),
            "MFOCRF" | "MFOCRF8" => {
                m.set(0, m.insert(m.undefined(32), field_place(m, 1)?, m.get(1)))
            }
            "MTOCRF" | "MTOCRF8" => m.set(0, m.slice(m.get(1), field_place(m, 0)?, 4)),
            // Both make the result negative just if the bit is set, which is how a bit is spilled.
            "SETNBC" | "SETNBC8" | "SETB" | "SETB8" => {
                let bit = m.slice(m.get(1), m.bits(m.get(1)).checked_sub(1)?, 1);
                m.set(
                    0,
                    m.insert(m.result(&m.operation(), 0, m.width(0)), 31, bit),
                )
            }
            "RLWINM" | "RLWINM8" => m.set(0, rotate_and_mask(m, 1, m.constant(0, m.width(0)))?),
            "RLWIMI" | "RLWIMI8" => m.set(0, rotate_and_mask(m, 2, m.get(1))?),
            // The back chain is no value of the program, and neither is the return address's hash.
            "STDU" | "STWU" | "STDUX" | "STWUX"
                if m.instr
                    .reg(0)
                    .is_some_and(|reg| matches!(m.tables.reg_name(reg), "x1" | "r1")) =>
            {
                m.set(0, address(m, 2))
            }
            "UNENCODED_NOP" | "HASHST" | "HASHST8" | "HASHCHK" | "HASHCHK8" | "HASHSTP8"
            | "HASHCHKP8" => {}
            "DYNALLOC" | "DYNALLOC8" => {
                let pointer = if m.name.ends_with('8') { "x1" } else { "r1" };
                let lowered = m.add(m.named(pointer), aligned(m, m.get(1)));
                m.set_named(pointer, lowered);
                m.set(0, m.offset(lowered, m.max_call_frame()));
            }
            // Its first result is the back chain.
            name if name.starts_with("PREPARE_PROBED_ALLOCA") => {
                m.set(0, m.undefined(m.word()));
                m.set(1, aligned(m, m.get(2)));
                m.pass_over_defs();
            }
            "DYNAREAOFFSET" | "DYNAREAOFFSET8" => {
                m.set(0, m.constant(m.max_call_frame(), m.word()))
            }
            _ if m.desc().may_load() || m.desc().may_store() => return access(m),
            _ => return multiply_add(m),
        }
        Some(())
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_32", Position::From(0)),
            ("sub_64", Position::Top),
            ("sub_lt", Position::From(3)),
            ("sub_gt", Position::From(2)),
            ("sub_eq", Position::From(1)),
            ("sub_un", Position::From(0)),
        ]
    }

    fn register_bits(&self, register: &str) -> Option<u32> {
        let field = register
            .strip_prefix("cr")
            .filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))?;
        Some(if field.len() == 1 { 4 } else { 1 })
    }

    /// A float is held in the format of a double.
    fn fills_register(&self, class: &str) -> bool {
        matches!(class, "f4rc" | "vssrc")
    }

    fn rest(&self, whole: &str, _: u32, _: &str) -> Rest {
        if whole.starts_with("cr") {
            Rest::Kept
        } else {
            Rest::Undefined
        }
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["rm"]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["x2", "x13", "rm", "fp8", "bp8"]
    }

    fn frame_placeholders(&self) -> &'static [&'static str] {
        &["fp8", "bp8"]
    }

    /// The area for arguments is always part of the frame.
    fn call_frame(&self, _: &Lifter, _: bool) -> i64 {
        0
    }
}

/// The negative size of a dynamic `alloca`, which keeps a realigned stack pointer aligned.
fn aligned(m: &Lifter, size: Term) -> Term {
    let and = if m.word() == 64 { "AND8" } else { "AND" };
    m.realignment().map_or(size, |bytes| {
        m.apply(and, &[size, m.constant(-bytes, m.word())], m.word())
    })
}

/// The lowest bit that a physical condition field has in the word of all eight.
fn field_place(m: &Lifter, index: usize) -> Option<u32> {
    let number: u32 = m
        .tables
        .reg_name(m.instr.reg(index)?)
        .strip_prefix("cr")?
        .parse()
        .ok()?;
    Some(28 - 4 * number)
}

/// Rotates a word, and takes the bits from MB to ME of that, counted from the top, and the rest from `around`.
fn rotate_and_mask(m: &Lifter, source: usize, around: Term) -> Option<Term> {
    let [count, begin, end] =
        [1, 2, 3].map(|place| m.imm(source + place).map(|value| value as u32 & 31));
    let (from_begin, to_end) = (
        u64::from(u32::MAX >> begin?),
        u64::from(u32::MAX << (31 - end?)),
    );
    // A mask that wraps around also takes the upper word, where the rotated word is repeated.
    let mask = if begin <= end {
        from_begin & to_end
    } else {
        from_begin | to_end | u64::MAX << 32
    };
    let word = m.rotate_left(m.low(source, 32), count?);
    Some(m.select(
        mask,
        m.resize(m.concat(&[word, word]), m.bits(around)),
        around,
    ))
}

/// A displacement and a base, or two registers.
fn address(m: &Lifter, first: usize) -> Term {
    let is_base_first = m
        .instr
        .operands
        .get(first)
        .is_some_and(|operand| operand.reg_flags().is_some());
    m.sum_of(if is_base_first {
        [first, first + 1]
    } else {
        [first + 1, first]
    })
}

/// A far offset turns an access into its indexed form, and the choice of register into its VSX form.
fn access(m: &Lifter) -> Option<()> {
    let operands = &m.desc().operands;
    let stem = m.name.trim_end_matches("_32").trim_end_matches('8');
    let stem = stem.strip_prefix('P').unwrap_or(stem);
    let stem = stem.strip_suffix('X').unwrap_or(stem);
    if operands.len() != 3
        || m.desc().is_call()
        || operands[1..]
            .iter()
            .any(|operand| operand.tied_to.is_some())
    {
        return None;
    }
    let at = address(m, 1);
    let zero_extending = |bits| m.set(0, m.zero_extend(m.load(at, bits), m.width(0)));
    let sign_extending = |bits| m.set(0, m.sign_extend(m.load(at, bits), m.width(0)));
    match stem {
        "LBZ" => zero_extending(8),
        "LHZ" => zero_extending(16),
        "LWZ" | "LIWZ" | "LFIWZ" | "LXSIWZ" => zero_extending(32),
        "LHA" => sign_extending(16),
        "LWA" | "LIWA" | "LFIWA" | "LXSIWA" => sign_extending(32),
        "STB" => m.transfer(0, at, 8),
        "STH" => m.transfer(0, at, 16),
        "STW" | "STIW" | "STFIW" | "STXSIW" | "SPELWZ" | "SPESTW" => m.transfer(0, at, 32),
        "LFS" | "STFS" | "LXSSP" | "STXSSP" | "DFLOADf32" | "DFSTOREf32" | "XFLOADf32"
        | "XFSTOREf32" => m.transfer_packed(0, at, 32),
        "LD" | "STD" | "LFD" | "STFD" | "LXSD" | "STXSD" | "DFLOADf64" | "DFSTOREf64"
        | "XFLOADf64" | "XFSTOREf64" | "SPILLTOVSR_LD" | "SPILLTOVSR_ST" | "EVLDD" | "EVSTDD" => {
            m.transfer(0, at, 64)
        }
        "LV" | "STV" | "LXV" | "STXV" => m.transfer(0, at, 128),
        "LXVD2" | "STXVD2" => {
            // The first doubleword goes to the lower address on either byte order.
            let ordered = |vector| {
                m.rotate_left(
                    vector,
                    if m.target.triple.is_little_endian() {
                        64
                    } else {
                        0
                    },
                )
            };
            match m.flags(0).def {
                true => m.set(0, ordered(m.load(at, 128))),
                false => m.store(at, ordered(m.get(0))),
            }
        }
        "LXVP" | "STXVP" => m.transfer(0, at, 256),
        // A field or a bit is spilled as the top of a word.
        "SPILL_CR" | "SPILL_CRBIT" => m.store(
            at,
            m.concat(&[m.undefined(32 - m.width(0).min(32)), m.get(0)]),
        ),
        "RESTORE_CR" | "RESTORE_CRBIT" => m.set(
            0,
            m.slice(m.load(at, 32), 32 - m.width(0).min(32), m.width(0)),
        ),
        _ if operands[1..].iter().all(|operand| operand.is_memory) => {
            let mut inputs = m.inputs(0..1);
            inputs.push(at);
            m.perform(m.as_opcode(m.name, &inputs));
        }
        _ => return None,
    }
    Some(())
}

/// `ppc-vsx-fma-mutate` picks the form that overwrites the addend (A) or a factor (M).
fn multiply_add(m: &Lifter) -> Option<()> {
    let rest =
        after_one_of("XSN XVN XS XV", m.name).and_then(|rest| after_one_of("MADD MSUB", rest))?;
    let order = match rest {
        "ASP" | "ADP" => [2, 3, 1],
        "MSP" | "MDP" => [1, 2, 3],
        _ => return None,
    };
    let name = format!("{}A{}", &m.name[..m.name.len() - 3], &rest[1..]);
    m.perform(
        m.as_opcode(&name, &order.map(|index| m.get(index)))
            .commuting(0b11),
    );
    Some(())
}
