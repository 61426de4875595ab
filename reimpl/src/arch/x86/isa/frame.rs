//! Pushes, pops and the other instructions that only prologues, epilogues and the stack protector use.

use super::ADDRESS_OPERANDS;
use super::flags::Status;
use super::memory::address;
use crate::mir::ir::CallConv;
use crate::verify::semantics::{Area, Framing, Lifter, Mark, Note, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let word = m.word();
    let (pointer, frame_pointer) = if word == 64 {
        ("rsp", "rbp")
    } else {
        ("esp", "ebp")
    };
    let slot = |words: i64| m.offset(m.named(pointer), words * i64::from(word / 8));
    let push = |value| {
        m.store(slot(-1), value);
        m.set_named(pointer, slot(-1));
    };
    let pop = || {
        m.set_named(pointer, slot(1));
        m.load(slot(0), word)
    };
    match m.name {
        "PUSH32r" | "PUSH64r" | "PUSHP64r" | "PUSH32rmr" | "PUSH64rmr" => push(m.low(0, word)),
        "PUSH32i8" | "PUSH64i8" => push(immediate(m, 8)),
        "PUSH32i" | "PUSHi32" | "PUSH64i32" => push(immediate(m, 32)),
        "PUSH32rmm" | "PUSH64rmm" => push(m.load(address(m, 0), word)),
        "POP32r" | "POP64r" | "POPP64r" | "POP32rmr" | "POP64rmr" => m.set(0, pop()),
        "PUSH2" | "PUSH2P" => {
            m.store(slot(-2), m.get(1));
            m.require_alignment(16);
            m.store(slot(-1), m.get(0));
            m.set_named(pointer, slot(-2));
        }
        "POP2" | "POP2P" => {
            m.set_named(pointer, slot(2));
            m.set(0, m.load(slot(0), word));
            m.require_alignment(16);
            m.set(1, m.load(slot(1), word));
        }
        "LEAVE" | "LEAVE64" => {
            let frame = m.named(frame_pointer);
            m.set_named(frame_pointer, m.load(frame, word));
            m.set_named(pointer, m.offset(frame, (word / 8).into()));
        }
        "PUSHF32" | "PUSHF64" => push(all_flags(m)),
        "POPF32" | "POPF64" => write_all_flags(m, pop()),
        "RDFLAGS32" | "RDFLAGS64" => {
            // Nothing keeps the status flags for it.
            m.set(
                0,
                m.apply("all flags", &[m.undefined(32), m.named("df")], word),
            );
            m.pass_over_defs();
        }
        "WRFLAGS32" | "WRFLAGS64" => {
            m.set_named(pointer, slot(0));
            write_all_flags(m, m.get(0));
        }
        "STACKALLOC_W_PROBING" => m.set_named(pointer, m.subtract(slot(0), m.get(0))),
        // The prologue replaces this, and takes the address of the arguments before it realigns the stack.
        "PLEA32r" | "PLEA64r" if m.scope.framing == Framing::Ahead => {
            m.set(0, m.scope.address(Area::Incoming, m.imm(4)?))
        }
        // A caller of a variadic function says in al whether it has passed any vectors.
        "VASTART_SAVE_XMM_REGS" => {
            if m.scope.ir().convention != CallConv::WIN64 {
                m.guard(m.not(m.is_zero(m.get(0))));
            }
            let (first, count) = (ADDRESS_OPERANDS + 2, m.explicit_count());
            let start = m.offset(address(m, 1), m.imm(first - 1)?);
            for (index, place) in (first..count).zip(0..) {
                m.store(m.offset(start, 16 * place), m.low(index, 128));
            }
            m.require_alignment(16);
            Status::default().write(m);
        }
        // Where rbx is the base pointer, the pseudo-instruction keeps that in another register meanwhile.
        "LCMPXCHG16B_SAVE_RBX" => {
            let saved = m.get(ADDRESS_OPERANDS + 2);
            m.set(0, saved);
            m.set_named("rbx", saved);
            swap_pair(m, address(m, 1), m.get(ADDRESS_OPERANDS + 1));
        }
        "LCMPXCHG16B" => swap_pair(m, address(m, 0), m.named("rbx")),
        "WAIT" => {
            m.pass_over_defs();
            m.perform_in_order(&m.pure("WAIT", &[]));
        }
        "CLD" => m.set_named("df", m.constant(0, 32)),
        "ENDBR32" | "ENDBR64" | "NOOP" => {}
        "VZEROUPPER" => {
            for &reg in &m.desc().implicit_defs {
                m.set_register(reg, m.zero_extend(m.resize(m.register(reg), 128), 256));
            }
        }
        "MOVPC32r" => m.set(0, m.apply("the PIC base", &[], 32)),
        // A probe touches the top of the stack and leaves it as it was. With a lock, that is a fence.
        "XOR32mi" | "XOR32mi8" | "XOR64mi8" | "XOR64mi32" | "OR32mi" | "OR32mi8" | "OR64mi8"
        | "OR64mi32" | "OR32mi8Locked"
            if m.imm(ADDRESS_OPERANDS) == Some(0)
                && m.bank(0) == "rsp"
                && m.is_absent(2)
                && m.imm(3).is_some_and(|offset| (-64..=0).contains(&offset))
                && m.instr.mem_operands.is_empty() =>
        {
            Status::default().write(m);
            if m.name.ends_with("Locked") {
                m.perform_in_order(&m.pure("locked probe", &[]));
            }
        }
        // Windows mixes the canary with the frame's address, which the expansion reads as `undef`.
        "XOR32_FP" | "XOR64_FP" => mix_with_frame(m),
        "XOR32rr" | "XOR64rr"
            if m.flags(2).undef
                && matches!(m.bank(2), "rsp" | "rbp")
                && !m.same(1, 2)
                && !m.flags(2).renamable =>
        {
            mix_with_frame(m)
        }
        // Swift's runtime gives the tag as a symbol, whose entry in the GOT never changes.
        "OR64rm"
            if m.instr
                .symbol()
                .is_some_and(|it| &*it.name == "swift_async_extendedFramePointerFlags") =>
        {
            m.set(0, m.or(m.get(1), m.apply("Swift's tag", &[], 64)));
            Status::default().write(m);
        }
        _ => return None,
    }
    Some(())
}

/// Swift tags the frame pointer that it saves in an asynchronous frame.
pub fn note_tag(m: &Lifter) {
    match (m.name, m.instr.reg(0)) {
        ("BTS64ri8" | "OR64rm", Some(reg)) if m.instr.frame_setup => {
            m.note(Note::Marks(reg, Mark::Tag))
        }
        ("BTR64ri8", Some(reg)) if m.instr.frame_destroy => m.note(Note::Unmarks(reg, Mark::Tag)),
        _ => {}
    }
}

fn swap_pair(m: &Lifter, at: Term, low: Term) {
    let inputs = [at, m.named("rax"), m.named("rdx"), low, m.named("rcx")];
    m.perform_in_order(&m.pure("LCMPXCHG16B", &inputs));
}

fn immediate(m: &Lifter, encoded: u32) -> Term {
    super::integer::immediate(m, 0, encoded, m.word())
}

fn all_flags(m: &Lifter) -> Term {
    m.apply("all flags", &[m.named("eflags"), m.named("df")], m.word())
}

/// Some of them steer the processor, so this is an event.
fn write_all_flags(m: &Lifter, value: Term) {
    m.perform_in_order(&m.pure("write all flags", &[value]));
}

fn mix_with_frame(m: &Lifter) {
    m.define_rest(&m.pure("xor with the frame's address", &[m.get(1)]));
}
