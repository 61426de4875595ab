//! AArch64. Scalable vectors are followed at one length, 128 bits, since layouts scale alike.

use crate::mir::ir::{CallConv, Type};
use crate::target::Triple;
use crate::verify::frame::{Step, Value};
use crate::verify::isa::{Isa, Roles, Signature, without};
use crate::verify::machine::{Machine, UnitSet};

const VECTOR_BYTES: i64 = 16;
const PREDICATE_BYTES: i64 = VECTOR_BYTES / 8;

pub(crate) static ISA: Isa = Isa {
    roles,
    convention,
    execute,
    predicate: |_, _| None,
    is_return_helper: |_| false,
    tuple_indices: &["sube", "x8sub", "dsub0", "qsub0", "zsub0", "psub0"],
    wide_classes: &[("zpr", &["sve", "sme"])],
};

fn roles(_: &Triple) -> Roles {
    Roles {
        stack_pointer: "sp",
        link: "lr",
        shadow_stacks: &["x18"],
        frame_pointers: &["fp", "x19"],
        thunk_scratch: &["x16", "x17"],
        scratch: &["x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15"],
        unjudged: &["vg"],
    }
}

fn convention(signature: &Signature, machine: &Machine) -> UnitSet {
    let is_scalable = |ty: &Type| matches!(ty, Type::Vector { scalable: true, .. });
    let passes_scalable = signature.function.is_some_and(|function| {
        function
            .params
            .iter()
            .chain([&function.result])
            .any(|param| is_scalable(&param.ty))
    });
    let name = match signature.convention {
        CallConv::GHC => "csr_aarch64_noregs",
        CallConv::PRESERVE_NONE => "csr_aarch64_noneregs",
        CallConv::ANY_REG => "csr_aarch64_allregs",
        CallConv::CXX_FAST_TLS if machine.target.triple.is_darwin() => "csr_darwin_aarch64_cxx_tls",
        CallConv::AARCH64_VECTOR => "csr_aarch64_aavpcs",
        CallConv::AARCH64_SVE_VECTOR => "csr_aarch64_sve_aapcs",
        CallConv::C | CallConv::FAST if passes_scalable && !signature.has_swift_error() => {
            "csr_aarch64_sve_aapcs"
        }
        CallConv::AARCH64_SME_FROM_X0 => {
            "csr_aarch64_sme_abi_support_routines_preservemost_from_x0"
        }
        CallConv::AARCH64_SME_FROM_X1 => {
            "csr_aarch64_sme_abi_support_routines_preservemost_from_x1"
        }
        CallConv::AARCH64_SME_FROM_X2 => {
            "csr_aarch64_sme_abi_support_routines_preservemost_from_x2"
        }
        CallConv::SWIFT_TAIL => "csr_aarch64_aapcs_swifttail",
        _ if signature.has_swift_error() => "csr_aarch64_aapcs",
        CallConv::PRESERVE_MOST => "csr_aarch64_rt_mostregs",
        CallConv::PRESERVE_ALL => "csr_aarch64_rt_allregs",
        _ => "csr_aarch64_aapcs",
    };
    let mut units = machine.named_mask(&[name, "csr_aarch64_aapcs"]);
    let extra = signature
        .subtarget
        .features()
        .filter_map(|feature| machine.tables.reg(feature.strip_prefix("call-saved-")?));
    units.union_with(&machine.units_of(extra));
    without(
        units,
        if signature.has_swift_error() {
            &["x21"]
        } else {
            &[]
        },
        machine,
    )
}

fn execute(step: &mut Step) {
    let shifted = |step: &Step, index: usize| {
        step.scaled(index, 1 << (step.instr.imm(index + 1).unwrap_or(0) & 63))
    };
    let extended = |step: &Step| step.scaled(2, 1 << (step.instr.imm(3).unwrap_or(0) & 7));
    match step.name {
        "ADDXri" => step.set(0, step.value(1).sum(shifted(step, 2))),
        "SUBXri" => step.set(0, step.value(1).minus(shifted(step, 2))),
        "ADDXrx64" => step.set(0, step.value(1).sum(extended(step))),
        "SUBXrx64" => step.set(0, step.value(1).minus(extended(step))),
        "ADDVL_XXI" | "ADDSVL_XXI" => step.set(0, step.value(1).sum(step.scaled(2, VECTOR_BYTES))),
        "ADDPL_XXI" | "ADDSPL_XXI" => {
            step.set(0, step.value(1).sum(step.scaled(2, PREDICATE_BYTES)))
        }
        "MOVZXi" => step.set(0, shifted(step, 1)),
        "MOVKXi" => {
            let (bits, shift) = (step.instr.imm(2), step.instr.imm(3).unwrap_or(0) & 63);
            step.set(
                0,
                bits.map_or(Value::Other, |bits| {
                    step.value(1)
                        .map(|old| old & !(0xffff << shift) | bits << shift)
                }),
            );
        }
        "ORRXrs" | "ORRWrs" if step.value(1) == Value::Const(0) && step.instr.imm(3) == Some(0) => {
            step.copy(0, 2)
        }
        "ORRXrr" | "ORRWrr" if step.value(1) == Value::Const(0) => step.copy(0, 2),
        "ORRv16i8" | "ORRv8i8" | "ORR_ZZZ" if step.reg(1) == step.reg(2) => step.copy(0, 1),
        "MOVi64imm" | "FMOVDr" | "FMOVSr" | "FMOVXDr" | "FMOVDXr" => step.copy(0, 1),
        // Hardening masks values with x16, which is all ones unless the path is only speculated.
        "CSINVXr"
            if step.reg(0) == step.named("x16")
                && [1, 2].map(|index| step.reg(index)) == [step.named("xzr"); 2] =>
        {
            step.set(0, Value::Const(-1))
        }
        "CSELXr"
            if step.reg(0) == step.named("x16")
                && step.reg(1) == step.reg(0)
                && step.reg(2) == step.named("xzr") =>
        {
            step.copy(0, 1)
        }
        "ANDXrs" if step.value(2) == Value::Const(-1) && step.instr.imm(3) == Some(0) => {
            step.copy(0, 1)
        }
        "RET" => step.returns_to(step.value(0)),
        "HOM_Prolog" | "HOM_Epilog" => {
            step.cannot_follow("stands for saves that are not expanded yet")
        }
        "STR_ZXI" | "LDR_ZXI" => scalable_access(step, VECTOR_BYTES),
        "STR_PXI" | "LDR_PXI" => scalable_access(step, PREDICATE_BYTES),
        "ST1B_2Z_IMM" | "LD1B_2Z_IMM" => {
            let is_half = |(index, _): &(&str, _)| matches!(*index, "zsub0" | "zsub1");
            let halves: Vec<_> = step
                .machine
                .tables
                .indexed_sub_regs(step.reg(0))
                .filter(is_half)
                .map(|(_, half)| half)
                .collect();
            let address = step.value(2).sum(step.scaled(3, 2 * VECTOR_BYTES));
            step.transfer_all(step.name.starts_with('L'), &halves, address, VECTOR_BYTES);
        }
        "STGPostIndex" | "ST2GPostIndex" | "STGPreIndex" | "ST2GPreIndex" => {
            step.set(0, step.value(2).sum(step.scaled(3, 16)))
        }
        // Signing, authenticating and stripping leave the address that a return goes to.
        name if ["PAC", "AUT", "XPAC", "PAUTH_", "RETA"]
            .iter()
            .any(|prefix| name.starts_with(prefix)) =>
        {
            let link = step.machine.link;
            if step.instr.defs().any(|def| def.reg == link) {
                step.write(link, step.read(link));
            }
        }
        _ => access(step),
    }
}

fn scalable_access(step: &mut Step, size: i64) {
    step.transfer(
        step.name.starts_with('L'),
        step.reg(0),
        step.value(1).sum(step.scaled(2, size)),
        size,
    );
}

/// `LDRXui`, `STURQi`, `STPDpre` and the rest of their family, read from the name.
fn access(step: &mut Step) {
    let kinds = [
        ("LDR", 1),
        ("STR", 1),
        ("LDUR", 1),
        ("STUR", 1),
        ("LDP", 2),
        ("STP", 2),
    ];
    let Some((kind, count, rest)) = kinds
        .iter()
        .find_map(|&(kind, count)| Some((kind, count, step.name.strip_prefix(kind)?)))
    else {
        return;
    };
    let (width, form) = rest.split_at(
        rest.find(|letter: char| letter.is_ascii_lowercase())
            .unwrap_or(0),
    );
    let (size, is_whole) = match width {
        "Q" => (16, true),
        "X" | "D" => (8, true),
        "W" | "S" => (4, true),
        "H" | "HH" => (2, false),
        "B" | "BB" => (1, false),
        _ => return,
    };
    let first = match form {
        "ui" | "i" => 0,
        "pre" | "post" => 1,
        _ => return,
    };
    let base = step.value(first + count);
    let moved = base.sum(step.scaled(
        first + count + 1,
        if count == 2 || form == "ui" { size } else { 1 },
    ));
    let address = if form == "post" { base } else { moved };
    let is_load = kind.starts_with('L');
    if is_whole {
        step.transfer_all(
            is_load,
            &[step.reg(first), step.reg(first + 1)][..count],
            address,
            size,
        );
    } else if !is_load {
        step.store(Value::Other, address, size);
    }
    if first == 1 {
        step.set(0, moved);
    }
}
