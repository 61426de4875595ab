//! What LoongArch's registers are, and where each family of instructions is described.

use super::{LoongArch, atomic, control, float, integer, memory};
use crate::mir::{Instr, Symbol};
use crate::target::Tables;
use crate::verify::semantics::{Isa, Lifter, Position, Signature, Term};

impl Isa for LoongArch {
    fn lift(&self, m: &Lifter) -> Option<()> {
        integer::lift(m)
            .or_else(|| memory::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| atomic::lift(m))
            .or_else(|| float::lift(m))
    }

    fn far_address(&self, m: &Lifter, block: &str) -> Option<Term> {
        let part = |flags| m.apply(flags, &[m.symbol(block)], m.word());
        let page = m.apply("PCALAU12I", &[part("loongarch-pcrel-hi")], m.word());
        Some(m.add(page, part("loongarch-pcrel-lo")))
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fcsr0"]
    }

    /// A condition register is spilled as a word.
    fn register_bits(&self, register: &str) -> Option<u32> {
        register.starts_with("fcc").then_some(1)
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("sub_32", Position::From(0)),
            ("sub_64", Position::From(0)),
            ("sub_128", Position::From(0)),
        ]
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["r2", "r21"]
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
