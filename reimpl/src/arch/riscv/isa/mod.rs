//! What RISC-V's moves, additions, loads and stores do.

mod bits;
mod control;
mod facts;
mod float;
mod frame;
mod integer;
mod memory;
mod vector;

use super::RiscV;
use crate::mir::Operand;
use crate::reg::PhysReg;
use crate::verify::effect::{
    Bits, Decoder, Effect, Expr, Inputs, Isa, Mark, Operator, Signature, Sum,
};

const VLENB_CSR: i64 = 0xc22;
const SAVE: &str = "__riscv_save_";
pub(super) const RESTORE: &str = "__riscv_restore_";
/// ra and s0 to s11, in the order in which the save routines and `cm.push` take them.
const SAVED: [&str; 13] = [
    "x1", "x8", "x9", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",
];

impl Isa for RiscV {
    fn decode(&self, d: &mut Decoder) {
        let address = |d: &Decoder| d.value(1) + d.value(2);
        match d.name {
            "ADDI" | "ADD" => d.set(0, address(d)),
            "ADDIW" => d.set(0, Expr::SignedWord(address(d))),
            "SUB" => d.set(0, d.value(1) - d.value(2)),
            "LUI" if d.instr.imm(1).is_some() => {
                d.set(0, Sum::constant(((d.imm(1) << 12) as i32).into()))
            }
            "SLLI" => d.set(0, Expr::Binary(Operator::ShiftLeft, 1.into(), 2.into())),
            "MUL" => d.set(0, Expr::Binary(Operator::Multiply, 1.into(), 2.into())),
            "ANDI" | "SRLI" => d.set(0, Expr::BitsOf(1.into())),
            "SH1ADD" => d.set(0, d.value(1) * 2 + d.value(2)),
            "SH2ADD" => d.set(0, d.value(1) * 4 + d.value(2)),
            "SH3ADD" => d.set(0, d.value(1) * 8 + d.value(2)),
            "PseudoReadVLENB" => d.set(0, Sum::constant(d.vector_bytes())),
            "CSRRS" if d.imm(1) == VLENB_CSR => d.set(0, Sum::constant(d.vector_bytes())),
            "CSRRW" if d.machine.is_stack(d.reg(0)) => d.cannot_follow("switches to another stack"),
            name if name.ends_with("SSPUSH") => d.emit(Effect::Marks(d.reg(0), Mark::Shadow)),
            name if name.ends_with("SSPOPCHK") => d.emit(Effect::Unmarks(d.reg(0), Mark::Shadow)),
            "FSGNJ_D" | "FSGNJ_S" if d.same(1, 2) => d.copy(0, 1),
            "LD" | "FLD" | "SD" | "FSD" => d.transfer(0, address(d), 8),
            "FLW" | "FSW" => d.transfer(0, address(d), 4),
            "LW" | "SW" if d.word() == 4 => d.transfer(0, address(d), 4),
            "LW" | "LWU" | "SW" => d.transfer_part(0, address(d), 4),
            "LH" | "LHU" | "SH" | "FLH" | "FSH" => d.transfer_part(0, address(d), 2),
            "LB" | "LBU" | "SB" => d.transfer_part(0, address(d), 1),
            "JALR" if d.is_zero(0) => d.emit(Effect::ReturnsTo(address(d))),
            "BEQ" | "BNE" => {
                d.compare(0, 1);
                d.branch(2, d.name == "BEQ");
            }
            "BGE" => {
                d.compare(0, 1);
                if let Some(&Operand::Block(to)) = d.instr.operands.get(2) {
                    d.emit(Effect::BranchesIfAtLeast(to));
                }
            }
            "CM_PUSH" | "CM_POP" | "CM_POPRET" | "CM_POPRETZ" | "QC_CM_PUSH" | "QC_CM_POP"
            | "QC_CM_POPRET" | "QC_CM_POPRETZ" => {
                // The list's code is 4 for ra alone, and there is none for s10 without s11.
                let code = d.imm(0).clamp(4, 15) as usize;
                let mut regs = saved(d, if code == 15 { 13 } else { code - 3 });
                if d.name.starts_with("CM") {
                    regs.reverse();
                }
                save_area(d, !d.name.ends_with("PUSH"), &regs, d.imm(1));
            }
            name if name.starts_with("QC_C_MI") || name == "QC_CM_PUSHFP" => {
                d.cannot_follow("is a vendor's way to save registers")
            }
            name if name.starts_with("VS") && name.ends_with("R_V")
                || name.starts_with("VL") && name.contains("RE") && name.ends_with("_V") =>
            {
                d.transfer(
                    0,
                    d.value(1),
                    name[2..3].parse().unwrap_or(1) * d.vector_bytes(),
                )
            }
            // The assembly printer makes a call of it, which its operands do not show.
            "PATCHPOINT" if !d.machine.is_empty_patch_point(d.instr) => {
                d.set(d.machine.link, Expr::Opaque)
            }
            name if d.desc().is_call() => {
                save_routine(d);
                if name == "PseudoTAIL" {
                    d.set(tail_scratch(d), Expr::Opaque);
                }
            }
            _ => {}
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    fn zero_registers(&self) -> &'static [&'static str] {
        &["x0"]
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sub_gpr_", "sub_32_hi", "sub_vrm"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        function.lacking(&[
            ("fpr64", "d"),
            ("fpr128", "q"),
            ("fpr256", "xaifet"),
            ("ygpr", "experimental-y"),
        ])
    }
}

/// The assembly manual, "Pseudoinstructions": `tail` builds the address in t1, or with landing pads
/// in t2.
fn tail_scratch(d: &Decoder) -> PhysReg {
    d.named(if has_landing_pads(d.function) {
        "x7"
    } else {
        "x6"
    })
}

fn has_landing_pads(function: &Signature) -> bool {
    function.has_feature("experimental-zicfilp") || function.has_feature("zicfilp")
}

fn saved(d: &Decoder, count: usize) -> Vec<PhysReg> {
    SAVED.iter().take(count).map(|name| d.named(name)).collect()
}

fn save_routine(d: &mut Decoder) {
    let Some(symbol) = d.instr.symbol() else {
        return;
    };
    let count = |prefix: &&str| symbol.name.strip_prefix(prefix)?.parse::<usize>().ok();
    if let Some(count) = [SAVE, RESTORE].iter().find_map(count) {
        let (is_restore, regs) = (d.calls(RESTORE), saved(d, count.saturating_add(1)));
        save_area(d, is_restore, &regs, 0);
        // From LLVM 23, the call also lists as defs the registers that the epilogue has restored itself.
        let written = [d.machine.stack_pointer, tail_scratch(d)];
        let listed = d.instr.defs().filter(|_| is_restore);
        for def in listed.filter(|def| !regs.contains(&def.reg) && !written.contains(&def.reg)) {
            d.keep(def.reg);
        }
    }
}

/// Saves `regs` downwards from the stack pointer, in an area rounded up to 16 bytes plus `extra`.
fn save_area(d: &mut Decoder, is_restore: bool, regs: &[PhysReg], extra: i64) {
    let word = d.word();
    let size = ((regs.len() as i64 * word + 15) & !15).wrapping_add(extra);
    for (&reg, count) in regs.iter().zip(1..) {
        match is_restore {
            true => d.load(reg, d.stack() + size + -count * word, word),
            false => d.store(reg, d.stack() + -count * word, word),
        }
    }
    d.move_stack(if is_restore {
        size
    } else {
        size.wrapping_neg()
    });
}
