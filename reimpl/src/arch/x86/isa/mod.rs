//! i386 and x86-64.

use crate::mir::ir::CallConv;
use crate::reg::PhysReg;
use crate::target::Triple;
use crate::verify::frame::{Step, Value};
use crate::verify::isa::{Isa, Roles, Signature, calls_routine, without};
use crate::verify::machine::{Machine, UnitSet};
use crate::verify::popping::is_allocating_probe;

pub(crate) static ISA: Isa = Isa {
    roles,
    convention,
    execute,
    predicate: |_, _| None,
    is_return_helper: |instr| calls_routine(instr, "__x86_return_thunk"),
    tuple_indices: &["sub_mask_", "sub_t"],
    wide_classes: &[("vr256x", &["avx"]), ("vr512", &["avx512f"])],
};

fn roles(triple: &Triple) -> Roles {
    let (stack_pointer, link, frame_pointers): (_, _, &[&str]) = match triple.is_64_bit() {
        true => ("rsp", "rip", &["rbp", "rbx"]),
        false => ("esp", "eip", &["ebp", "esi"]),
    };
    Roles {
        stack_pointer,
        link,
        frame_pointers,
        unjudged: &["ssp", "rsp", "rip"],
        ..Roles::default()
    }
}

fn convention(signature: &Signature, machine: &Machine) -> UnitSet {
    let triple = &machine.target.triple;
    let [sse, avx, avx512] =
        ["sse", "avx", "avx512f"].map(|feature| signature.has_feature(feature));
    let windows = triple.is_windows() || triple.has("uefi");
    let convention = match signature.convention {
        _ if signature.has_attribute("no_callee_saved_registers") => CallConv::GHC,
        _ if signature.has_attribute("no_caller_saved_registers") => CallConv::X86_INTR,
        convention => convention,
    };
    let names: &[&str] = match (convention, triple.is_64_bit()) {
        (CallConv::GHC | CallConv::HIPE, _) => &[],
        (CallConv::X86_INTR, false) if avx512 => &["csr_32_allregs_avx512"],
        (CallConv::X86_INTR, false) if avx => &["csr_32_allregs_avx"],
        (CallConv::X86_INTR, false) if sse => &["csr_32_allregs_sse"],
        (CallConv::X86_INTR, false) => &["csr_32_allregs"],
        (CallConv::X86_REGCALL, false) => &["csr_32_regcall"],
        (_, false) => &["csr_32"],
        (CallConv::X86_INTR, _) if avx512 => &["csr_64_allregs_avx512"],
        (CallConv::X86_INTR | CallConv::ANY_REG, _) if avx => &["csr_64_allregs_avx"],
        (CallConv::X86_INTR | CallConv::ANY_REG, _) => &["csr_64_allregs"],
        (CallConv::PRESERVE_MOST, _) if windows => &["csr_win64_rt_mostregs", "csr_64_rt_mostregs"],
        (CallConv::PRESERVE_MOST, _) => &["csr_64_rt_mostregs"],
        (CallConv::PRESERVE_ALL, _) if avx => &["csr_64_rt_allregs_avx"],
        (CallConv::PRESERVE_ALL, _) => &["csr_64_rt_allregs"],
        (CallConv::PRESERVE_NONE, _) => &["csr_64_noneregs"],
        (CallConv::CXX_FAST_TLS, _) => &["csr_64_tls_darwin"],
        (CallConv::COLD, _) => &["csr_64_mostregs"],
        (CallConv::HHVM, _) => &["csr_64_hhvm", "csr_64"],
        (CallConv::INTEL_OCL_BI, _) if avx512 && windows => &["csr_win64_intel_ocl_bi_avx512"],
        (CallConv::INTEL_OCL_BI, _) if avx512 => &["csr_64_intel_ocl_bi_avx512"],
        (CallConv::INTEL_OCL_BI, _) if avx && windows => &["csr_win64_intel_ocl_bi_avx"],
        (CallConv::INTEL_OCL_BI, _) if avx => &["csr_64_intel_ocl_bi_avx"],
        (CallConv::INTEL_OCL_BI, _) if !windows => &["csr_64_intel_ocl_bi"],
        (CallConv::X86_REGCALL, _) if windows => &["csr_win64_regcall"],
        (CallConv::X86_REGCALL, _) => &["csr_sysv64_regcall"],
        (CallConv::SWIFT_TAIL, _) if windows => &["csr_win64_swifttail"],
        (CallConv::SWIFT_TAIL, _) => &["csr_64_swifttail"],
        (CallConv::X86_64_SYSV, _) => &["csr_64"],
        (CallConv::WIN64, _) => &["csr_win64"],
        _ if windows => &["csr_win64"],
        _ => &["csr_64"],
    };
    let mut units = machine.named_mask(names);
    if let Some(vectors) = machine.tables.class_named("vr128").filter(|_| !sse) {
        units.difference_with(&machine.units_written(vectors.members.iter()));
    }
    without(
        units,
        if signature.has_swift_error() {
            &["r12"]
        } else {
            &[]
        },
        machine,
    )
}

fn execute(step: &mut Step) {
    let word = if step.machine.target.triple.is_64_bit() {
        8
    } else {
        4
    };
    let name = step.name;
    let is_vector = |reg| step.machine.tables.reg_name(reg).starts_with("xmm");
    if !name.starts_with('V') && step.instr.defs().any(|def| is_vector(def.reg)) {
        step.leaves_upper_bits();
    }
    match name {
        "PUSH32r" | "PUSH64r" | "PUSHP64r" | "PUSH32rmr" | "PUSH64rmr" => {
            push(step, &[step.value(0)], word)
        }
        "PUSH2" | "PUSH2P" => push(step, &[step.value(0), step.value(1)], word),
        "POP32r" | "POP64r" | "POPP64r" | "POP32rmr" | "POP64rmr" => {
            pop(step, &[step.reg(0)], word)
        }
        "POP2" | "POP2P" => pop(step, &[step.reg(0), step.reg(1)], word),
        "POPF32" | "POPF64" | "POP32rmm" | "POP64rmm" => step.move_stack(word),
        _ if name.starts_with("PUSH") && !name.contains("16") => push(step, &[Value::Other], word),
        "LEAVE" | "LEAVE64" => {
            let frame_pointer = step.machine.frame_pointers[0];
            step.load(frame_pointer, step.read(frame_pointer), word);
            step.write(
                step.machine.stack_pointer,
                step.read(frame_pointer).plus(word),
            );
        }
        "XCHG64rr" | "XCHG32rr" => {
            step.copy(0, 3);
            step.copy(1, 2);
        }
        "XCHG64rm" | "XCHG32rm" => {
            let size = if name == "XCHG64rm" { 8 } else { 4 };
            step.load(step.reg(0), address(step, 2), size);
            step.store(step.value(1), address(step, 2), size);
        }
        "MOV64rr" | "MOV64rr_REV" => step.copy(0, 1),
        "MOV32rr" | "MOV32rr_REV" => match pointer(step, 1) {
            value if value != step.value(1) => set_pointer(step, value),
            _ => step.copy(0, 1),
        },
        "MOV64ri" | "MOV64ri32" => step.copy(0, 1),
        "MOV32ri" | "MOV32ri64" => set_pointer(
            step,
            step.value(1).map(|value| {
                if word == 8 {
                    i64::from(value as u32)
                } else {
                    value
                }
            }),
        ),
        "ADD64ri8" | "ADD64ri32" | "ADD64rr" => step.set(0, step.value(1).sum(step.value(2))),
        "SUB64ri8" | "SUB64ri32" | "SUB64rr" => step.set(0, step.value(1).minus(step.value(2))),
        "ADD32ri8" | "ADD32ri" | "ADD32rr" => {
            set_pointer(step, pointer(step, 1).sum(pointer(step, 2)))
        }
        "SUB32ri8" | "SUB32ri" | "SUB32rr" => {
            set_pointer(step, pointer(step, 1).minus(pointer(step, 2)))
        }
        "LEA64r" => step.set(0, address(step, 1)),
        "LEA32r" | "LEA64_32r" => set_pointer(step, address(step, 1)),
        // A stack probe touches memory and leaves it as it was.
        "XOR32mi" | "XOR32mi8" | "XOR64mi8" | "XOR64mi32" | "OR32mi" | "OR32mi8" | "OR64mi8"
        | "OR64mi32" | "OR32mi8Locked"
            if step.instr.imm(5) == Some(0) => {}
        // On x86-64 the routine only probes, and the caller then subtracts the same size.
        "CALL64pcrel32"
            if ["__chkstk", "___chkstk_ms", "__rust_probestack"]
                .iter()
                .any(|routine| calls_routine(step.instr, routine)) =>
        {
            let size = step.named("rax");
            step.write(size, step.read(size));
        }
        "CALLpcrel32" if calls_routine(step.instr, "__rust_probestack") => {
            let size = step.named("eax");
            step.write(size, step.read(size));
        }
        // On 32-bit Windows it also moves the stack.
        "CALLpcrel32" if step.instr.symbol().is_some_and(is_allocating_probe) => {
            let size = step.read(step.named("eax"));
            step.write(step.machine.stack_pointer, step.stack().minus(size));
        }
        "VZEROUPPER" => step.changes_only_upper_bits(),
        "STACKALLOC_W_PROBING" => step.write(
            step.machine.stack_pointer,
            step.stack().minus(step.value(0)),
        ),
        _ if name.starts_with("TCRETURN") => {
            let adjustment = step.value(if name.starts_with("TCRETURNmi") { 5 } else { 1 });
            if adjustment != Value::Const(0) {
                step.cannot_follow(
                    "moves the stack by an amount that is settled only when it is expanded",
                );
            }
        }
        _ => data_move(step),
    }
}

fn push(step: &mut Step, values: &[Value], word: i64) {
    for (&value, count) in values.iter().zip(1..) {
        step.store(value, step.stack().plus(-count * word), word);
    }
    step.move_stack(-(values.len() as i64) * word);
}

fn pop(step: &mut Step, regs: &[PhysReg], word: i64) {
    step.move_stack(regs.len() as i64 * word);
    step.transfer_all(true, regs, step.stack(), word);
}

/// x32 keeps addresses in the low halves, and a write to one zeroes the rest.
fn whole(step: &Step, index: usize) -> PhysReg {
    let reg = step.reg(index);
    let wider = step
        .machine
        .tables
        .super_regs(reg)
        .first()
        .filter(|_| step.machine.target.triple.is_64_bit());
    wider.copied().unwrap_or(reg)
}

fn pointer(step: &Step, index: usize) -> Value {
    match step.read(whole(step, index)) {
        value if step.machine.target.triple.is_x32() && step.is_stack_address(value) => value,
        _ => step.value(index),
    }
}

fn set_pointer(step: &mut Step, value: Value) {
    let triple = &step.machine.target.triple;
    let is_exact = !triple.is_64_bit()
        || triple.is_x32() && step.is_stack_address(value)
        || matches!(value, Value::Const(0..=0x7fff_ffff));
    if is_exact {
        step.write(whole(step, 0), value);
    }
}

/// Of the five operands from `first`: base, scale, index, displacement and segment.
fn address(step: &Step, first: usize) -> Value {
    if step.instr.reg(first + 4).is_some() {
        return Value::Other;
    }
    let index = step.scaled(first + 2, step.instr.imm(first + 1).unwrap_or(1));
    pointer(step, first).sum(index).sum(step.value(first + 3))
}

fn data_move(step: &mut Step) {
    let desc = step.machine.tables.desc(step.instr.opcode);
    let (stem, form) = step.name.split_at(step.name.len().saturating_sub(2));
    match (whole_move_size(stem), form) {
        (Some(size), "rm" | "km") => step.load(step.reg(0), address(step, 1), size),
        (Some(size), "mr" | "mk") => step.store(step.value(5), address(step, 0), size),
        (Some(_), "rr" | "kk") => step.copy(0, 1),
        // A tile's index register is a stride.
        _ if step.name.contains("TILE") => {}
        _ if desc.may_store() && desc.operands.len() >= 5 && desc.operands[0].is_memory => {
            step.scribble(address(step, 0))
        }
        _ => {}
    }
}

/// The size of a move that takes all of its register.
fn whole_move_size(stem: &str) -> Option<i64> {
    match stem {
        "MOV64" | "KMOVQ" => return Some(8),
        "MOV32" | "KMOVD" => return Some(4),
        "MOV16" | "KMOVW" => return Some(2),
        "MOV8" => return Some(1),
        _ => {}
    }
    let stem = stem.strip_prefix('V').unwrap_or(stem);
    let kinds = ["MOVAPS", "MOVUPS", "MOVAPD", "MOVUPD", "MOVDQA", "MOVDQU"];
    let width = kinds.iter().find_map(|kind| stem.strip_prefix(kind))?;
    match width.trim_start_matches(|digit: char| digit.is_ascii_digit()) {
        "" | "Z128" => Some(16),
        "Y" | "Z256" => Some(32),
        "Z" => Some(64),
        _ => None,
    }
}
