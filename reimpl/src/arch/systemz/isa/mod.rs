//! What SystemZ's moves, additions, loads and stores do.

mod bits;
mod conditions;
mod control;
mod facts;
mod fields;
mod integer;
mod memory;
mod names;
mod vector;

use super::SystemZ;
use crate::mir::Operand;
use crate::verify::effect::{Bits, Decoder, Effect, Expr, Inputs, Isa, Signature, Sum};

/// The mask of condition code 2.
const HIGHER: i64 = 2;

impl Isa for SystemZ {
    fn decode(&self, d: &mut Decoder) {
        // Base, displacement and index.
        let address = |d: &Decoder| d.value(1) + d.value(2) + d.value(3);
        match d.name {
            "LGR" | "LR" | "LDR" | "VLR" | "LDGR" | "LGDR" | "LGHI" | "LGFI" => d.copy(0, 1),
            "LLILL" | "LLILF" => d.copy(0, 1),
            "LLILH" => d.set(0, Sum::constant(d.imm(1) << 16)),
            "AGHI" | "AGFI" | "AGHIK" | "AGR" | "AGRK" => d.set(0, d.value(1) + d.value(2)),
            "NILL" | "NILL64" | "NILF" | "NILF64" => d.set(0, Expr::BitsOf(1.into())),
            "LA" | "LAY" => d.set(0, address(d)),
            "LG" | "LD" | "LDY" | "STG" | "STD" | "STDY" => d.transfer(0, address(d), 8),
            "VL" | "VLAlign" | "VST" | "VSTAlign" => d.transfer(0, address(d), 16),
            "L" | "LY" | "LE" | "LEY" | "ST" | "STY" | "STE" | "STEY" => {
                d.transfer(0, address(d), 4)
            }
            "LGF" | "LLGF" => d.transfer_part(0, address(d), 4),
            "LH" | "LHY" | "LGH" | "LLH" | "LLGH" | "STH" | "STHY" => {
                d.transfer_part(0, address(d), 2)
            }
            "LB" | "LGB" | "LLC" | "LLGC" | "STC" | "STCY" => d.transfer_part(0, address(d), 1),
            "MVI" | "MVIY" | "MVHHI" | "MVHI" | "MVGHI" | "ASI" | "AGSI" => {
                d.access(d.value(0) + d.value(1))
            }
            "CLGR" => d.compare(0, 1),
            "BRC" if d.imm(1) == HIGHER => branch_if_higher(d, 2),
            "CLGRJ" if d.imm(2) == HIGHER => {
                d.compare(0, 1);
                branch_if_higher(d, 3);
            }
            "STMG" | "LMG" => {
                // The processor moves every register in the range, listed or not, and wraps after r15.
                let [first, last] = [0, 1].map(|index| d.machine.tables.encoding(d.reg(index)));
                let numbers = (0..=last.wrapping_sub(first) % 16).map(|count| (first + count) % 16);
                let regs: Vec<_> = numbers
                    .map(|number| d.named(&format!("r{number}d")))
                    .collect();
                d.transfer_all(regs, d.value(2) + d.value(3), 8);
            }
            _ => {}
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["subreg_l64"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        function.lacking(&[("vr128bit", "vector")])
    }

    fn sizes_call_frames_early(&self) -> bool {
        true
    }
}

fn branch_if_higher(d: &mut Decoder, target: usize) {
    if let Some(&Operand::Block(to)) = d.instr.operands.get(target) {
        d.emit(Effect::BranchesIfHigher(to));
    }
}
