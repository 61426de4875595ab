//! What LoongArch's moves, additions, loads and stores do.

mod bits;
mod control;
mod facts;
mod float;
mod integer;
mod memory;

use super::LoongArch;
use crate::mir::{Instr, Symbol};
use crate::target::Tables;
use crate::verify::effect::{Bits, Decoder, Effect, Expr, Inputs, Isa, Signature, Sum};

impl Isa for LoongArch {
    fn decode(&self, d: &mut Decoder) {
        let sum = |d: &Decoder| d.value(1) + d.value(2);
        let is_narrow = d.word() == 4;
        match d.name {
            "ADDI_D" | "ADD_D" => d.set(0, sum(d)),
            "ADDI_W" | "ADD_W" if is_narrow => d.set(0, sum(d)),
            "ADDI_W" => d.set(0, Expr::SignedWord(sum(d))),
            "SUB_D" => d.set(0, d.value(1) - d.value(2)),
            "SUB_W" if is_narrow => d.set(0, d.value(1) - d.value(2)),
            "ADDU16I_D" => d.set(0, d.value(1) + (d.imm(2) << 16)),
            "ALSL_D" => d.set(0, d.value(1) * (1 << d.imm(3).clamp(1, 4)) + d.value(2)),
            "OR" if d.is_zero(2) => d.copy(0, 1),
            "FMOV_S" | "FMOV_D" => d.copy(0, 1),
            "VORI_B" | "XVORI_B" if d.instr.imm(2) == Some(0) => d.copy(0, 1),
            "LU12I_W" if d.instr.imm(1).is_some() => {
                d.set(0, Sum::constant(((d.imm(1) << 12) as i32).into()))
            }
            "ORI" => insert(d, -1, 0),
            "LU32I_D" => insert(d, (1 << 32) - 1, 32),
            "LU52I_D" => insert(d, (1 << 52) - 1, 52),
            "BSTRINS_D" | "BSTRINS_W" | "AND" | "SRLI_D" | "SRLI_W" | "SLLI_D" | "SLLI_W" => {
                d.set(0, Expr::BitsOf(1.into()))
            }
            "JIRL" if d.is_zero(0) => d.emit(Effect::ReturnsTo(sum(d))),
            "BEQ" | "BNE" => {
                d.compare(0, 1);
                d.branch(2, d.name == "BEQ");
            }
            name => match access(name) {
                Some(Access::Whole(bytes)) => d.transfer(0, sum(d), bytes),
                Some(Access::Integer(bytes)) if bytes == d.word() => d.transfer(0, sum(d), bytes),
                Some(Access::Integer(bytes)) => d.transfer_part(0, sum(d), bytes),
                Some(Access::Element(bytes)) => d.emit(Effect::Writes(sum(d), Some(bytes))),
                None => {}
            },
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    fn zero_registers(&self) -> &'static [&'static str] {
        &["r0"]
    }

    fn splits_direct_calls(&self) -> bool {
        true
    }

    /// The medium code model builds the address in one step. The large one ends by joining a page
    /// and an offset, or by loading from their sum in the GOT.
    fn callee_before<'i>(
        &self,
        call: &Instr,
        earlier: &'i [Instr],
        tables: &Tables,
    ) -> Option<&'i Symbol> {
        let (last, before) = source(call, 0, earlier, tables)?;
        match tables.opcode_name(last.opcode) {
            "PCADDU18I" => last.symbol(),
            "ADD_D" | "LDX_D" => {
                let [one, other] =
                    [1, 2].map(|index| source(last, index, before, tables)?.0.symbol());
                one.filter(|one| other.is_some_and(|other| one.name == other.name))
            }
            _ => None,
        }
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        function.lacking(&[
            ("fpr32", "f"),
            ("fpr64", "d"),
            ("lsx128", "lsx"),
            ("lasx256", "lasx"),
        ])
    }
}

/// The instruction that wrote a register operand since the last call, and those before that one.
fn source<'i>(
    reader: &Instr,
    index: usize,
    earlier: &'i [Instr],
    tables: &Tables,
) -> Option<(&'i Instr, &'i [Instr])> {
    let reg = reader.reg(index)?;
    let is_call = |instr: &Instr| tables.desc(instr.opcode).is_call();
    let place = earlier
        .iter()
        .rposition(|instr| is_call(instr) || instr.defs().any(|def| def.reg == reg))?;
    (!is_call(&earlier[place])).then(|| (&earlier[place], &earlier[..place]))
}

/// One step of building a constant: the immediate, shifted, over the bits of operand 1 that it keeps.
fn insert(d: &mut Decoder, keep: i64, shift: u32) {
    let Some(set) = d.instr.imm(2).map(|imm| imm << shift) else {
        return;
    };
    match d.is_zero(1) {
        true => d.set(0, Sum::constant(set)),
        false => d.set(
            0,
            Expr::Insert {
                of: 1.into(),
                keep,
                set,
            },
        ),
    }
}

/// A load or store of operand 0 at the sum of the next two, with its size in bytes.
enum Access {
    Integer(i64),
    /// Of a floating-point or vector register.
    Whole(i64),
    /// A store of one element of a vector.
    Element(i64),
}

fn access(opcode: &str) -> Option<Access> {
    let (family, format) = opcode.split_once('_').unwrap_or((opcode, ""));
    let bytes = match format {
        "B" | "BU" => Some(1),
        "H" | "HU" => Some(2),
        "W" | "WU" | "S" => Some(4),
        "D" => Some(8),
        _ => None,
    };
    Some(match family {
        "LD" | "LDX" | "LDPTR" | "ST" | "STX" | "STPTR" => Access::Integer(bytes?),
        "FLD" | "FLDX" | "FST" | "FSTX" => Access::Whole(bytes?),
        "VLD" | "VLDX" | "VST" | "VSTX" => Access::Whole(16),
        "XVLD" | "XVLDX" | "XVST" | "XVSTX" => Access::Whole(32),
        "VSTELM" | "XVSTELM" => Access::Element(bytes?),
        _ => return None,
    })
}
