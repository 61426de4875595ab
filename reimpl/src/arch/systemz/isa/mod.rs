//! SystemZ.

use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::Triple;
use crate::verify::frame::{Step, Value};
use crate::verify::isa::{Isa, Roles, Signature};
use crate::verify::machine::{Machine, UnitSet};

pub(crate) static ISA: Isa = Isa {
    roles,
    convention,
    execute,
    predicate: |_, _| None,
    is_return_helper: |_| false,
    tuple_indices: &["subreg_l64"],
    wide_classes: &[("vr128bit", &["vector"])],
};

fn roles(_: &Triple) -> Roles {
    Roles {
        stack_pointer: "r15d",
        link: "r14d",
        frame_pointers: &["r11d"],
        scratch: &["r1d", "r2d", "r3d", "r4d", "r5d"],
        ..Roles::default()
    }
}

fn convention(signature: &Signature, machine: &Machine) -> UnitSet {
    machine.named_mask(match signature.convention {
        CallConv::GHC => &[],
        CallConv::ANY_REG if signature.has_feature("vector") => &["csr_systemz_allregs_vector"],
        CallConv::ANY_REG => &["csr_systemz_allregs"],
        _ if signature.has_swift_error() => &["csr_systemz_swifterror"],
        _ => &["csr_systemz_elf", "csr_systemz"],
    })
}

fn execute(step: &mut Step) {
    // Base, displacement and index.
    let address = |step: &Step| step.value(1).sum(step.value(2)).sum(step.value(3));
    match step.name {
        "LGR" | "LR" | "LDR" | "VLR" | "LDGR" | "LGDR" | "LGHI" | "LGFI" => step.copy(0, 1),
        "AGHI" | "AGFI" | "AGHIK" | "AGR" | "AGRK" => step.set(0, step.value(1).sum(step.value(2))),
        "LA" | "LAY" => step.set(0, address(step)),
        "LG" | "LD" | "LDY" => step.load(step.reg(0), address(step), 8),
        "STG" | "STD" | "STDY" => step.store(step.value(0), address(step), 8),
        "VL" | "VLAlign" => step.load(step.reg(0), address(step), 16),
        "VST" | "VSTAlign" => step.store(step.value(0), address(step), 16),
        "ST" | "STY" | "STH" | "STHY" | "STC" | "STCY" | "STE" | "STEY" => {
            step.scribble(address(step))
        }
        "MVI" | "MVIY" | "MVHHI" | "MVHI" | "MVGHI" => {
            step.scribble(step.value(0).sum(step.value(1)))
        }
        "STMG" | "LMG" => {
            // The processor moves every register in the range, listed or not, and wraps after r15.
            let [first, last] = [0, 1].map(|index| step.machine.tables.encoding(step.reg(index)));
            let numbers = (0..=last.wrapping_sub(first) % 16).map(|count| (first + count) % 16);
            let regs: Vec<PhysReg> = numbers
                .map(|number| step.named(&format!("r{number}d")))
                .collect();
            let start: Value = step.value(2).sum(step.value(3));
            step.transfer_all(step.name == "LMG", &regs, start, 8);
        }
        _ => {}
    }
}
