//! Memory tagging. Each granule of 16 bytes has a tag, which the pointers to it have to carry.
//!
//! The prologue's pass merges stores of tags and splits them anew, so each granule gets a store of its own.

use super::memory::{Offset, displaced, perform_at};
use crate::mir::{Block, Instr, ObjectKind, Operand};
use crate::verify::semantics::{Area, Framing, Lifter, Op, Term};

/// A pointer's tag has four bits from here.
const TAG: u32 = 56;
const GRANULE: i64 = 16;
/// A longer loop is one opaque operation.
const MOST_GRANULES: i64 = 4096;

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        "IRG" => random_tag(m, m.get(1)),
        "IRGstack"
            if m.scope.framing == Framing::Ahead
                && !m.scope.opcodes(false).contains(&m.instr.opcode) =>
        {
            random_tag(m, tagged_base(m, 0)?)
        }
        "ADDG" | "SUBG" => {
            let amount = m
                .unsigned_field(2, 6, 1)?
                .wrapping_mul(if m.name == "ADDG" { GRANULE } else { -GRANULE });
            later_tag(m, m.offset(m.get(1), amount), 3);
        }
        "TAGPstack" => {
            let start = match m.instr.operands.get(1)? {
                Operand::Frame(..) if m.scope.framing == Framing::Ahead => {
                    m.add(m.get(3), m.subtract(m.get(1), tagged_base(m, 3)?))
                }
                Operand::Frame(..) => return None,
                _ => m.get(1),
            };
            let pointer = m.offset(start, m.field(2, -63..=63, 1)?.wrapping_mul(GRANULE));
            later_tag(m, pointer, 4);
        }
        "LDG" => perform_at(m, m.name, displaced(m, 2, Offset::Signed(9), GRANULE)),
        name => return store(m, name.strip_prefix("ST")?),
    }
    Some(())
}

fn random_tag(m: &Lifter, pointer: Term) {
    let seen = m.observation(&m.pure("a random tag", &[pointer, m.get(2)]));
    m.set(
        0,
        m.insert(pointer, TAG, m.apply("the tag that is drawn", &[seen], 4)),
    );
}

/// An operand says how many tags to go on.
fn later_tag(m: &Lifter, pointer: Term, count: usize) {
    let tag = m.apply("a later tag", &[pointer, m.input(count)], 4);
    m.set(0, m.insert(pointer, TAG, tag));
}

/// Where the pointer that `IRGstack` gives a tag points, which the MIR does not record. If the program uses it
/// as an object's address, llc lays that object out lowest. Otherwise it is the bottom of the frame.
fn tagged_base(m: &Lifter, operand: usize) -> Option<Term> {
    let (scope, frame) = (m.scope, m.scope.last_frame);
    let Operand::Virtual(base) = m.instr.operands.get(operand)? else {
        return None;
    };
    let is_base = |it: &Operand| matches!(it, Operand::Virtual(reg) if reg.name == base.name && !reg.flags.def);
    let is_other_use = |instr: &Instr| {
        scope.machine.opcode(instr) != "TAGPstack"
            && !scope.machine.is_annotation(instr)
            && instr.operands.iter().any(is_base)
    };
    if !scope.function.instrs().any(is_other_use) {
        return Some(scope.address(Area::Incoming, (frame.stack_size as i64).wrapping_neg()));
    }
    let locals = frame.objects.iter().filter(|it| {
        !it.id.fixed && it.kind == ObjectKind::Default && scope.first_frame.object(it.id).is_some()
    });
    Some(scope.object_address(locals.min_by_key(|it| it.offset)?.id))
}

/// The name is `Z` if the bytes are cleared, `2` for two granules, `G`, `P` if a pair is stored, and the form.
fn store(m: &Lifter, name: &str) -> Option<()> {
    let (kind, form) = name.split_once('G')?;
    let clears = matches!(kind, "Z" | "Z2");
    let mut count = match kind {
        "" | "Z" => 1,
        "2" | "Z2" => 2,
        _ => return None,
    };
    let moved = |base, bits| displaced(m, base, Offset::Signed(bits), GRANULE);
    let (start, source) = match form {
        "i" | "Offset" => (moved(1, 9), m.get(0)),
        "PreIndex" | "PostIndex" => {
            if form == "PostIndex"
                && !m.is_earlier()
                && m.position().is_some_and(|it| is_expanded_loop(it.0))
            {
                m.cannot_follow("tags memory in a loop");
            }
            let end = moved(2, 9);
            m.set(0, end);
            (if form == "PreIndex" { end } else { m.get(2) }, m.get(1))
        }
        "Pi" | "Ppre" | "Ppost" => {
            let first = usize::from(form != "Pi");
            let end = moved(first + 2, 7);
            let start = if form == "Ppost" { m.get(3) } else { end };
            for (index, offset) in [(first, 0), (first + 1, 8)] {
                let value = m
                    .instr
                    .reg(index)
                    .map_or_else(|| m.get(index), |it| m.register(it));
                m.store(m.offset(start, offset), value);
            }
            if first == 1 {
                m.set(0, end);
            }
            (start, start)
        }
        "loop" | "loop_wback" => {
            let (bytes, start) = (m.imm(2)?, m.get(3));
            let end = m.offset(start, bytes);
            m.set(0, m.undefined(64));
            m.set(1, if form == "loop" { m.undefined(64) } else { end });
            if m.instr
                .defs()
                .any(|def| m.tables.reg_name(def.reg) == "nzcv")
            {
                m.set_named("nzcv", m.undefined(32));
            }
            count = bytes / GRANULE;
            if bytes % GRANULE != 0 || !(1..=MOST_GRANULES).contains(&count) {
                let name = format!("a loop of ST{kind}G");
                m.store_opaquely(m.apply(&name, &[start, m.input(2)], 64), m.truth(true));
                return Some(());
            }
            (start, start)
        }
        _ => return None,
    };
    for address in (0..count).map(|place| m.offset(start, GRANULE * place)) {
        let tag = relative_tag(m, source, address);
        m.store_opaquely(m.apply("the tag at", &[address], 64), tag);
        if clears {
            m.store(address, m.constant(0, 128));
        }
    }
    Some(())
}

/// What `STGloop` becomes: a store, a count and a branch.
fn is_expanded_loop(block: &Block) -> bool {
    block.instrs.len() == 3 && block.successors.iter().any(|it| it.number == block.number)
}

/// The tag of `source` less that of `address`. Below their tags, no two pointers are 2^55 bytes apart.
fn relative_tag(m: &Lifter, source: Term, address: Term) -> Term {
    let is_on_stack = matches!(m.op(m.unoffset(address).0), Op::Address(_));
    match is_on_stack && source == m.named("sp") {
        true => m.constant(0, 4),
        false => m.slice(
            m.offset(m.subtract(source, address), 1 << (TAG - 1)),
            TAG,
            4,
        ),
    }
}
