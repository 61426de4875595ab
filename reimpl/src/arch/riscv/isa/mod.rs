//! RISC-V. Vectors are followed at one length, 128 bits, since layouts scale alike.

use crate::mir::MaskOperand;
use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::Triple;
use crate::verify::frame::{Step, Value};
use crate::verify::isa::{Isa, Roles, Signature, calls_routine};
use crate::verify::machine::{Machine, UnitSet};

const VECTOR_BYTES: i64 = 16;
const VLENB_CSR: i64 = 0xc22;
const SAVE: &str = "__riscv_save_";
const RESTORE: &str = "__riscv_restore_";
/// ra and s0 to s11, in the order in which the save routines and `cm.push` take them.
const SAVED: [&str; 13] = [
    "x1", "x8", "x9", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",
];

pub(crate) static ISA: Isa = Isa {
    roles,
    convention,
    execute,
    predicate: |_, _| None,
    is_return_helper: |instr| calls_routine(instr, RESTORE),
    tuple_indices: &["sub_gpr_", "sub_32_hi", "sub_vrm"],
    wide_classes: &[("fpr64", &["d"]), ("fpr128", &["q"])],
};

fn roles(_: &Triple) -> Roles {
    Roles {
        stack_pointer: "x2",
        link: "x1",
        // LLVM moved it from x18 to x3.
        shadow_stacks: &["x3", "x18"],
        frame_pointers: &["x8", "x9"],
        scratch: &["x10", "x11", "x12", "x13", "x14", "x15"],
        ..Roles::default()
    }
}

fn convention(signature: &Signature, machine: &Machine) -> UnitSet {
    let stated = machine.target.options.get("target-abi").or(signature
        .module
        .ir
        .module_flags
        .get("target-abi"));
    let abi = stated
        .and_then(|abi| abi.chars().last())
        .or_else(|| abi_in_use(signature, machine));
    let base = match abi {
        _ if signature.convention == CallConv::GHC => "csr_noregs",
        _ if signature.has_feature("e") || abi == Some('e') => "csr_ilp32e_lp64e",
        Some('d') if signature.has_feature("d") => "csr_ilp32d_lp64d",
        Some('f') if signature.has_feature("f") => "csr_ilp32f_lp64f",
        _ => "csr_ilp32_lp64",
    };
    let has_vectors = signature.has_feature("zve32x");
    match signature.convention {
        CallConv::RISCV_VECTOR if has_vectors => machine.named_mask(&[&format!("{base}_v"), base]),
        CallConv::PRESERVE_MOST if base != "csr_ilp32e_lp64e" => {
            machine.named_mask(&["csr_rt_mostregs", base])
        }
        _ => machine.named_mask(&[base]),
    }
}

/// The default ABI differs between releases, so it is read from the masks of the function's calls.
fn abi_in_use(signature: &Signature, machine: &Machine) -> Option<char> {
    let function = signature
        .module
        .functions
        .iter()
        .take(64)
        .flat_map(|function| function.instrs());
    let mut names = function
        .flat_map(|instr| instr.masks())
        .filter_map(|mask| match mask {
            MaskOperand::Named(id) => machine.tables.named_mask(*id).0.strip_prefix("csr_ilp32"),
            MaskOperand::Custom(_) => None,
        });
    names.next()?.chars().next()
}

fn execute(step: &mut Step) {
    let word = if step.machine.target.triple.is_64_bit() {
        8
    } else {
        4
    };
    let address = |step: &Step| step.value(1).sum(step.value(2));
    match step.name {
        "ADDI" | "ADD" => step.set(0, address(step)),
        "ADDIW" => step.set(0, address(step).map(|sum| i64::from(sum as i32))),
        "SUB" => step.set(0, step.value(1).minus(step.value(2))),
        "LUI" => step.set(0, step.value(1).map(|high| i64::from((high << 12) as i32))),
        "SLLI" => step.set(
            0,
            step.scaled(1, 1 << (step.instr.imm(2).unwrap_or(0) & 63)),
        ),
        "MUL" => step.set(
            0,
            if let Value::Const(factor) = step.value(2) {
                step.scaled(1, factor)
            } else {
                Value::Other
            },
        ),
        "SH1ADD" => step.set(0, step.scaled(1, 2).sum(step.value(2))),
        "SH2ADD" => step.set(0, step.scaled(1, 4).sum(step.value(2))),
        "SH3ADD" => step.set(0, step.scaled(1, 8).sum(step.value(2))),
        "PseudoReadVLENB" => step.set(0, Value::Const(VECTOR_BYTES)),
        "CSRRS" if step.instr.imm(1) == Some(VLENB_CSR) => step.set(0, Value::Const(VECTOR_BYTES)),
        "FSGNJ_D" | "FSGNJ_S" if step.reg(1) == step.reg(2) => step.copy(0, 1),
        "LD" | "FLD" | "SD" | "FSD" => {
            step.transfer(step.name.contains('L'), step.reg(0), address(step), 8)
        }
        "FLW" | "FSW" => step.transfer(step.name == "FLW", step.reg(0), address(step), 4),
        "LW" | "SW" if word == 4 => step.transfer(step.name == "LW", step.reg(0), address(step), 4),
        "SW" | "SH" | "SB" | "FSH" => step.scribble(address(step)),
        "JALR" if step.reg(0) == step.named("x0") => step.returns_to(address(step)),
        "CM_PUSH" | "CM_POP" | "CM_POPRET" | "CM_POPRETZ" | "QC_CM_PUSH" | "QC_CM_POP"
        | "QC_CM_POPRET" | "QC_CM_POPRETZ" => {
            // The list's code is 4 for ra alone, and there is none for s10 without s11.
            let code = step.instr.imm(0).unwrap_or(4).clamp(4, 15) as usize;
            let mut regs = saved(step, if code == 15 { 13 } else { code - 3 });
            if step.name.starts_with("CM") {
                regs.reverse();
            }
            save_area(
                step,
                !step.name.ends_with("PUSH"),
                &regs,
                step.instr.imm(1).unwrap_or(0),
                word,
            );
        }
        name if name.starts_with("QC_C_MI") || name == "QC_CM_PUSHFP" => {
            step.cannot_follow("is a vendor's way to save registers")
        }
        name if name.starts_with("VS") && name.ends_with("R_V")
            || name.starts_with("VL") && name.contains("RE") && name.ends_with("_V") =>
        {
            let count = name[2..3].parse().unwrap_or(1);
            step.transfer(
                name.starts_with("VL"),
                step.reg(0),
                step.value(1),
                count * VECTOR_BYTES,
            );
        }
        _ => save_routine(step, word),
    }
}

fn saved(step: &Step, count: usize) -> Vec<PhysReg> {
    SAVED
        .iter()
        .take(count)
        .map(|name| step.named(name))
        .collect()
}

fn save_routine(step: &mut Step, word: i64) {
    let Some(symbol) = step.instr.symbol() else {
        return;
    };
    let Some(count) = [SAVE, RESTORE]
        .iter()
        .find_map(|prefix| symbol.name.strip_prefix(prefix)?.parse::<usize>().ok())
    else {
        return;
    };
    let regs = saved(step, count.saturating_add(1));
    save_area(step, symbol.name.starts_with(RESTORE), &regs, 0, word);
}

/// Saves `regs` downwards from the stack pointer, in an area rounded up to 16 bytes plus `extra`.
fn save_area(step: &mut Step, is_restore: bool, regs: &[PhysReg], extra: i64, word: i64) {
    let size = ((regs.len() as i64 * word + 15) & !15).wrapping_add(extra);
    let top = if is_restore {
        step.stack().plus(size)
    } else {
        step.stack()
    };
    for (&reg, count) in regs.iter().zip(1..) {
        step.transfer(is_restore, reg, top.plus(-count * word), word);
    }
    step.move_stack(if is_restore {
        size
    } else {
        size.wrapping_neg()
    });
}
