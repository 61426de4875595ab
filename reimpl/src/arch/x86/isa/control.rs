//! Branches, calls and returns. A pseudo-instruction means the same as the jump or return that it becomes.

use super::super::abi::is_allocating_probe;
use super::flags::condition;
use super::memory::{address, memory_operand};
use super::{ADDRESS_OPERANDS, x87};
use crate::mir::{Instr, Operand, RegFlags, RegOperand};
use crate::target::Tables;
use crate::verify::semantics::{Lifter, Note, Term, after_one_of, is_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let desc = m.desc();
    match m.name {
        "JMP_1" | "JMP_2" | "JMP_4" => {}
        "JCC_1" | "JCC_2" | "JCC_4" => m.only_if(condition(m, 1)?, true),
        "JMP64r" if follows_pop(m).is_some() => {
            m.note(Note::Releases(-8));
            m.leave_to(m.get(0), &[]);
            x87::hand_over_results(m);
        }
        "TAILJMPd" | "TAILJMPd64" if is_return_thunk(m) => {
            m.leave();
            x87::hand_over_results(m);
        }
        name if after_one_of("JMP32 JMP64", name).is_some() => m.jump_to(destination(m).0),
        // These become calls, whose result does not depend on the stack pointer that they list.
        name if name.starts_with("TLS_") => m.define_rest(&m.pure(name, &[address(m, 0)])),
        _ if desc.is_call() && desc.is_return() => tail_call(m)?,
        _ if desc.is_call() => call(m)?,
        _ if desc.is_return() => leave(m),
        _ => return None,
    }
    Some(())
}

/// Hardening against load value injection spells a return as a pop, a fence and a jump.
fn follows_pop(m: &Lifter) -> Option<()> {
    let mut earlier = m
        .preceding()?
        .skip_while(|it| m.tables.opcode_name(it.opcode) == "LFENCE");
    let pop = earlier
        .next()
        .filter(|it| m.tables.opcode_name(it.opcode) == "POP64r")?;
    (pop.frame_destroy && m.scope.signature.has_feature("lvi-cfi")).then_some(())
}

fn is_return_thunk(m: &Lifter) -> bool {
    (m.instr.symbol())
        .is_some_and(|it| it.external && m.scope.machine.abi.is_return_helper(&it.name))
}

/// Objective-C's runtime gets the result of a call in its first argument, which is rcx on Windows.
pub fn unmarked_calls(call: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
    let (runtime, operands) = call.operands.split_first()?;
    let plain = |name: &str, operands| {
        Some(Instr {
            opcode: tables.opcode(name)?,
            operands,
            ..call.clone()
        })
    };
    let register = |name, def, implicit| {
        let flags = RegFlags {
            def,
            implicit,
            ..RegFlags::default()
        };
        Some(Operand::Reg(RegOperand::new(tables.reg(name)?, flags)))
    };
    let mask = call.masks().next()?;
    let is_windows = mask.mask(tables).preserved().contains(tables.reg("rdi")?);
    let argument = if is_windows { "rcx" } else { "rdi" };
    let second = vec![
        runtime.clone(),
        Operand::Mask(mask.clone()),
        register(argument, false, true)?,
        register("rax", true, true)?,
    ];
    Some(vec![
        plain(
            tables.opcode_name(call.opcode).strip_suffix("_RVMARKER")?,
            operands.to_vec(),
        )?,
        plain(
            "MOV64rr",
            vec![
                register(argument, true, false)?,
                register("rax", false, false)?,
            ],
        )?,
        plain("CALL64pcrel32", second)?,
    ])
}

/// With the index of the operand after it.
fn destination(m: &Lifter) -> (Term, usize) {
    match memory_operand(m) {
        Some(first) => (
            m.load(address(m, first), m.word()),
            first + ADDRESS_OPERANDS,
        ),
        None => (m.zero_extend(m.get(0), m.word()), 1),
    }
}

fn call(m: &Lifter) -> Option<()> {
    if frame_routine(m).is_some() {
        m.routine();
        return Some(());
    }
    let name = match after_one_of("CALL32 CALL64 CALL", m.name)? {
        "pcrel32" | "r" | "m" => "call",
        "r_NT" | "m_NT" => "untracked call",
        _ => return None,
    };
    m.perform_in_order(&m.pure(name, &[destination(m).0]));
    // The expansion of a marked call does not list this argument.
    if m.instr.bundled
        || m.instr
            .symbol()
            .is_some_and(|it| it.name.starts_with("objc_"))
    {
        ["rdi", "rcx"]
            .iter()
            .filter(|_| m.word() == 64 && !m.is_earlier())
            .for_each(|it| m.hand_over(it, m.named(it), None));
    }
    x87::call(m);
    Some(())
}

/// A stack probe takes its size in `eax` and keeps every register. `__morestack` runs the function on a new stack.
fn frame_routine(m: &Lifter) -> Option<()> {
    if m.instr.masks().next().is_some() {
        return None;
    }
    let (stack, size) = match m.word() {
        64 => ("rsp", "rax"),
        _ => ("esp", "eax"),
    };
    let move_stack = |amount| m.set_named(stack, m.add(m.named(stack), amount));
    let function = m.scope.module.ir_function(m.scope.function);
    let is_own_probe = |name| function.attributes.get("probe-stack") == Some(name);
    match m.instr.symbol().map(|symbol| &*symbol.name) {
        // On i386 it pops the sizes of the frame and of the arguments.
        Some("__morestack") if m.word() == 32 => move_stack(m.constant(8, 32)),
        Some("__morestack") => {}
        Some(name)
            if m.word() == 32
                && (is_allocating_probe(name)
                    || is_own_probe(name) && m.target.triple.is_windows()) =>
        {
            move_stack(m.negate(m.named(size)))
        }
        Some(name)
            if is_one_of("__chkstk ___chkstk_ms __rust_probestack", name) || is_own_probe(name) =>
        {
            m.set_named(size, m.named(size))
        }
        // The large code model calls the probe through r11.
        None if m.bank(0) == "r11"
            && m.instr.uses().any(|it| Some(it.reg) == m.tables.reg(size)) =>
        {
            m.set_named(size, m.named(size))
        }
        _ => return None,
    }
    Some(())
}

fn tail_call(m: &Lifter) -> Option<()> {
    let is_pseudo = m.name.starts_with("TCRETURN");
    if !is_pseudo && !m.name.starts_with("TAILJMP") {
        return None;
    }
    let (callee, next) = destination(m);
    let operation = m.pure("tail call", &[callee]);
    if m.desc().is_branch() {
        m.only_if(condition(m, next + usize::from(is_pseudo))?, true);
    }
    m.perform_in_order(&operation);
    if is_pseudo && let spare @ 1.. = m.imm(next)?.wrapping_sub(lowest_return_address(m)) {
        let pointer = m.scope.machine.stack_pointer;
        m.set_register(pointer, m.offset(m.register(pointer), spare));
    }
    Some(())
}

/// A tail call with more arguments than its caller moves the return address down. Each epilogue leaves room
/// for the furthest such move, and the expansion of a tail call gives back what that call does not need.
fn lowest_return_address(m: &Lifter) -> i64 {
    let exits = m
        .scope
        .function
        .blocks
        .iter()
        .flat_map(|it| it.instrs.last());
    let moves = exits.filter_map(|exit| {
        let form = m.tables.opcode_name(exit.opcode).strip_prefix("TCRETURN")?;
        exit.imm(if form.contains("mi") {
            ADDRESS_OPERANDS
        } else {
            1
        })
    });
    moves.fold(0, i64::min)
}

fn leave(m: &Lifter) {
    let released = || m.note(Note::Releases(m.imm(0).unwrap_or(0)));
    match m.name {
        "RET" => {
            let is_expanded = !m.scope.opcodes(false).contains(&m.instr.opcode);
            if is_expanded && m.imm(0) > Some(u16::MAX.into()) {
                m.cannot_follow("pops more than one instruction can");
            }
            released()
        }
        "RETI32" | "RETI64" | "RETIL" | "RETIQ" | "LRETI32" | "LRETI64" => {
            m.unsigned_field(0, 16, 1);
            released()
        }
        // With an error code, the return address is not where a call would put it.
        "IRET" | "IRET32" | "IRET64" | "UIRET" => {
            m.note(Note::ReturnsTo(m.register(m.scope.machine.link)));
            released()
        }
        _ => {}
    }
    x87::leave(m);
    if m.name.starts_with("EH_RETURN") {
        m.hand_over("ecx", m.get(0), None);
    }
}
