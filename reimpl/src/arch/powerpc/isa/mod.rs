//! PowerPC, 32-bit and 64-bit.

use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::Triple;
use crate::verify::frame::{Base, Step, Value};
use crate::verify::isa::{Isa, Roles, Signature};
use crate::verify::machine::{Machine, UnitSet};

pub(crate) static ISA: Isa = Isa {
    roles,
    convention,
    execute,
    predicate: |_, _| None,
    is_return_helper: |_| false,
    tuple_indices: &["sub_gp8", "sub_vsx", "sub_pair", "sub_fp"],
    wide_classes: &[("vslrc", &["vsx"]), ("sperc", &["spe"])],
};

fn roles(triple: &Triple) -> Roles {
    let (stack_pointer, link, frame_pointers, thunk_scratch): (_, _, &[&str], &[&str]) =
        match triple.is_64_bit() {
            true => ("x1", "lr8", &["x31", "x30"], &["x12"]),
            false => ("r1", "lr", &["r31", "r30", "r29"], &["r12"]),
        };
    // The linker and the caller restore the table of contents between them.
    Roles {
        stack_pointer,
        link,
        frame_pointers,
        thunk_scratch,
        unjudged: &["x2", "lr", "lr8", "zero8"],
        ..Roles::default()
    }
}

fn convention(signature: &Signature, machine: &Machine) -> UnitSet {
    let (wide, altivec) = (
        machine.target.triple.is_64_bit(),
        signature.has_feature("altivec"),
    );
    machine.named_mask(match signature.convention {
        CallConv::ANY_REG if signature.has_feature("vsx") => &["csr_64_allregs_vsx"],
        CallConv::ANY_REG if altivec => &["csr_64_allregs_altivec"],
        CallConv::ANY_REG => &["csr_64_allregs"],
        CallConv::COLD if wide && signature.has_feature("paired-vector-memops") => {
            &["csr_svr64_coldcc_vsrp", "csr_svr64_coldcc_altivec"]
        }
        CallConv::COLD if wide && altivec => &["csr_svr64_coldcc_altivec", "csr_svr464_altivec"],
        CallConv::COLD if wide => &["csr_svr64_coldcc", "csr_svr464"],
        CallConv::COLD if altivec => &["csr_svr32_coldcc_altivec", "csr_svr432_altivec"],
        CallConv::COLD if signature.has_feature("spe") => &["csr_svr32_coldcc_common"],
        CallConv::COLD => &["csr_svr32_coldcc", "csr_svr432"],
        _ if wide && altivec => &["csr_ppc64_altivec", "csr_svr464_altivec"],
        _ if wide => &["csr_ppc64", "csr_svr464"],
        _ if signature.has_feature("spe") => &["csr_svr432_spe_no_s30_31", "csr_svr432_comm"],
        _ if altivec => &["csr_svr432_altivec"],
        _ => &["csr_svr432"],
    })
}

fn execute(step: &mut Step) {
    let link = step.machine.link;
    match step.name {
        "MFLR" | "MFLR8" => step.set(0, step.read(link)),
        "MTLR" | "MTLR8" => step.write(link, step.value(0)),
        "OR" | "OR8" | "VOR" | "XXLOR" | "XXLORf" | "EVOR" if step.reg(1) == step.reg(2) => {
            step.copy(0, 1)
        }
        "FMR" | "MTVSRD" | "MFVSRD" | "MCRF" | "LI" | "LI8" => step.copy(0, 1),
        "MTVSRDD"
            if step.instr.frame_setup
                || step
                    .machine
                    .target
                    .options
                    .is_on("ppc-enable-pe-vector-spills") =>
        {
            step.cannot_follow("keeps two registers in one vector")
        }
        "LIS" | "LIS8" => step.set(0, step.value(1).map(|high| i64::from(high as i16) << 16)),
        "ORI" | "ORI8" => step.set(
            0,
            step.instr.imm(2).map_or(Value::Other, |low| {
                step.value(1).map(|high| high | low & 0xffff)
            }),
        ),
        "ADDI" | "ADDI8" | "ADD4" | "ADD8" | "ADDIC" | "ADDIC8" => {
            step.set(0, operand(step, 1).sum(step.value(2)))
        }
        "ADDIS" | "ADDIS8" => step.set(0, operand(step, 1).sum(step.scaled(2, 1 << 16))),
        "SUBF" | "SUBF8" | "SUBFC" | "SUBFC8" => step.set(
            0,
            match step.value(1) {
                Value::Lowering(offset) if step.value(2) == step.stack() => {
                    Value::entry(step.machine.stack_pointer).plus(offset)
                }
                amount => step.value(2).minus(amount),
            },
        ),
        "MFCR" | "MFCR8" | "MFOCRF" | "MFOCRF8" => {
            let only = step.instr.reg(1).filter(|_| step.name.starts_with("MFO"));
            let intact = fields(step).filter(|&(_, field)| {
                only.is_none_or(|only| only == field) && step.read(field) == Value::entry(field)
            });
            step.set(0, Value::Fields(intact.map(|(bit, _)| bit).sum(), 0));
        }
        "RLWINM" | "RLWINM8" => {
            if let (Value::Fields(intact, so_far), [Some(by), Some(0), Some(31)]) =
                (step.value(1), [2, 3, 4].map(|index| step.instr.imm(index)))
            {
                step.set(0, Value::Fields(intact, so_far.wrapping_add(by as u8) % 32));
            }
        }
        "MTOCRF" | "MTOCRF8" | "MTCRF" | "MTCRF8" => {
            let chosen = |&(bit, field): &(u8, PhysReg)| {
                step.instr
                    .imm(0)
                    .map_or(field == step.reg(0), |mask| mask as u8 & bit != 0)
            };
            for (bit, field) in fields(step).filter(chosen).collect::<Vec<_>>() {
                step.write(
                    field,
                    match step.value(1) {
                        Value::Fields(intact, 0) if intact & bit != 0 => Value::entry(field),
                        Value::Untracked => Value::Untracked,
                        _ => Value::Other,
                    },
                );
            }
        }
        "STDU" | "STWU" | "STDUX" | "STWUX" => {
            let address = step.value(2).sum(step.value(3));
            let size = if step.name.starts_with("STD") { 8 } else { 4 };
            step.set(0, address);
            if step.reg(0) != step.machine.stack_pointer || step.is_stack_address(address) {
                return step.store(step.value(1), address, size);
            }
            step.store_at_new_stack(step.value(1), size);
            if let Value::At(Base::Entry(_), offset) = step.stack() {
                step.set(3, Value::Lowering(offset));
            }
        }
        name => access(step, name),
    }
}

/// Where r0 would stand for zero, LLVM writes `$zero`.
fn operand(step: &Step, index: usize) -> Value {
    match step.machine.tables.reg_name(step.reg(index)) {
        "zero" | "zero8" => Value::Const(0),
        _ => step.value(index),
    }
}

/// The condition register's fields, each with its bit in the mask of `mtcrf`.
fn fields<'s>(step: &'s Step) -> impl Iterator<Item = (u8, PhysReg)> + 's {
    let names = ["cr0", "cr1", "cr2", "cr3", "cr4", "cr5", "cr6", "cr7"];
    names
        .into_iter()
        .enumerate()
        .map(|(number, name)| (0x80 >> number, step.named(name)))
}

fn access(step: &mut Step, name: &str) {
    // A displacement and a base, or two registers: either way their sum.
    let address = operand(step, 1).sum(operand(step, 2));
    let size = match name {
        "LWZ" | "STW" | "LWZX" | "STWX" => 4,
        "LWZ8" | "STW8" | "LWZX8" | "STWX8" => {
            // Half of a register is all that the condition register needs.
            let stores = name.starts_with("ST");
            let value = if stores {
                step.value(0)
            } else {
                step.fetch(address, 4)
            };
            match (stores, value) {
                (true, Value::Fields(..)) => step.store(value, address, 4),
                (true, _) => step.store(Value::Other, address, 4),
                (_, Value::Fields(..) | Value::Untracked) => step.load(step.reg(0), address, 4),
                _ => {}
            }
            return;
        }
        "LD" | "STD" | "LDX" | "STDX" | "PLD" | "PSTD" | "LFD" | "STFD" | "LFDX" | "STFDX"
        | "PLFD" | "PSTFD" => 8,
        "LXSD" | "STXSD" | "LXSDX" | "STXSDX" | "DFLOADf64" | "DFSTOREf64" | "EVLDD" | "EVSTDD"
        | "EVLDDX" | "EVSTDDX" => 8,
        "LVX" | "STVX" | "LXV" | "STXV" | "LXVX" | "STXVX" | "PLXV" | "PSTXV" | "LXVD2X"
        | "STXVD2X" | "LXVW4X" | "STXVW4X" => 16,
        "LXVP" | "STXVP" | "LXVPX" | "STXVPX" | "PLXVP" | "PSTXVP" => {
            let parts = step.machine.tables.indexed_sub_regs(step.reg(0));
            let mut halves: Vec<PhysReg> = parts
                .filter(|(index, _)| matches!(*index, "sub_vsx0" | "sub_vsx1"))
                .map(|(_, half)| half)
                .collect();
            if step.machine.target.triple.is_little_endian() {
                halves.reverse();
            }
            return step.transfer_all(!name.contains("ST"), &halves, address, 16);
        }
        "STB" | "STB8" | "STH" | "STH8" | "STFS" => return step.scribble(address),
        _ => return,
    };
    step.transfer(!name.contains("ST"), step.reg(0), address, size);
}
