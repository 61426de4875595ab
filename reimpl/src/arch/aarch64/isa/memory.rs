//! Loads and stores of one register or a pair. A name such as `LDRSHWpost` is a mnemonic, a size and
//! a way to form the address.

use crate::arch::nzcv::split;
use crate::mir::MemBase;
use crate::verify::semantics::{Lifter, Op, Term};

/// What an access does with each of its registers.
#[derive(Clone, Copy)]
struct Size {
    bytes: i64,
    /// A load extends the sign.
    signed: bool,
}

fn size(letters: &str) -> Option<Size> {
    let (bytes, signed) = match letters {
        "Q" => (16, false),
        "X" | "D" => (8, false),
        "W" | "S" => (4, false),
        "H" | "HH" => (2, false),
        "B" | "BB" => (1, false),
        "SW" => (4, true),
        "SHW" | "SHX" => (2, true),
        "SBW" | "SBX" => (1, true),
        _ => return None,
    };
    Some(Size { bytes, signed })
}

pub fn lift(m: &Lifter) -> Option<()> {
    let (stem, form) = split(m.name);
    let (count, letters) = match stem.as_bytes() {
        [b'L', b'D', rest @ ..] | [b'S', b'T', rest @ ..] => match rest {
            [b'R', ..] => (1, &stem[3..]),
            [b'U', b'R', ..] => (1, &stem[4..]),
            [b'P', ..] => (2, &stem[3..]),
            [b'N', b'P', ..] => (2, &stem[4..]),
            _ => return opaque(m),
        },
        [b'P', b'R', b'F', ..] => return opaque(m),
        _ => return (m.name == "LOADgot").then(|| entry_of_symbol(m))?,
    };
    let size = size(letters)?;
    let first = usize::from(matches!(form, "pre" | "post"));
    let base = first + count;
    let moved = match (form, count) {
        ("ui", 1) if is_in_table(m, base + 1) => return table_entry(m, m.sum_of(1..3)),
        ("ui", 1) if m.name == "LDRXui" && pooled_block(m).is_some() => {
            m.set(0, pooled_block(m)?);
            return Some(());
        }
        // This only has the processor fault if the return address was not authentic.
        ("ui", 1) if m.name == "LDRWui" && checks_return_address(m) => {
            m.set(0, m.undefined(32));
            return Some(());
        }
        ("ui", 1) => displaced(m, base, Offset::Unsigned, size.bytes),
        ("i" | "pre" | "post", 1) => displaced(m, base, Offset::Signed(9), 1),
        ("i" | "pre" | "post", 2) => displaced(m, base, Offset::Signed(7), size.bytes),
        ("roW" | "roX", 1) => indexed(m, size.bytes)?,
        ("l", 1) if is_in_table(m, 1) => return entry_of_symbol(m),
        ("l", 1) if m.imm(1).is_none() => m.get(1),
        _ => return None,
    };
    let start = if form == "post" { m.get(base) } else { moved };
    let bits = size.bytes as u32 * 8;
    for (index, place) in (first..base).zip(0..) {
        let address = m.offset(start, place * size.bytes);
        match stem.starts_with('L') {
            true => m.set(
                index,
                m.extend(size.signed, m.load(address, bits), m.width(index)),
            ),
            false => m.store(address, m.low(index, bits)),
        }
    }
    if first == 1 {
        m.set(0, moved);
    }
    Some(())
}

#[derive(Clone, Copy)]
pub enum Offset {
    /// Of 12 bits.
    Unsigned,
    Signed(u32),
}

/// A base plus the next operand, which counts in units of `scale` unless it is a symbol.
pub fn displaced(m: &Lifter, base: usize, offset: Offset, scale: i64) -> Term {
    let (amount, held) = match offset {
        Offset::Unsigned => {
            let amount = m.unsigned_field(base + 1, 12, 1);
            (amount, amount.map(|amount| amount & 0xfff))
        }
        Offset::Signed(bits) => {
            let amount = m.signed_field(base + 1, bits, 1);
            (amount, amount.map(|it| it << (64 - bits) >> (64 - bits)))
        }
    };
    // The object writer keeps only the bits that the field has. A stack object is not placed yet.
    match if m.instr.reg(base).is_some() {
        held
    } else {
        amount
    } {
        Some(amount) => m.offset(m.get(base), amount.wrapping_mul(scale)),
        None => m.sum_of(base..base + 2),
    }
}

/// A base, an index, whether that has a sign, and whether it counts in units of the access.
fn indexed(m: &Lifter, bytes: i64) -> Option<Term> {
    let [signed, scaled] = [3, 4].map(|index| m.unsigned_field(index, 1, 1));
    let index = m.extend(signed? != 0, m.get(2), 64);
    Some(m.add(
        m.get(1),
        m.scale(index, if scaled? != 0 { bytes } else { 1 }),
    ))
}

/// An opaque operation whose last two operands are an address, which may name a stack object.
pub fn perform_at(m: &Lifter, name: &str, address: Term) {
    let mut inputs = m.inputs(0..m.explicit_count().saturating_sub(2));
    inputs.push(address);
    m.perform_at(m.as_opcode(name, &inputs), address);
}

fn opaque(m: &Lifter) -> Option<()> {
    let unscaled = || displaced(m, 1, Offset::Signed(9), 1);
    match m.name {
        "PRFMui" => perform_at(m, "PRFMui", displaced(m, 1, Offset::Unsigned, 8)),
        "PRFUMi" => perform_at(m, "PRFMui", unscaled()),
        name if name.starts_with("LDAPUR") || name.starts_with("STLUR") => {
            perform_at(m, name, unscaled())
        }
        _ => return None,
    }
    Some(())
}

/// Whether an operand is the offset of a symbol's entry in its page. On Windows, a thread's variable has such flags itself.
fn is_in_table(m: &Lifter, index: usize) -> bool {
    let symbol = m.instr.operands.get(index).and_then(|it| it.as_symbol());
    let is_entry = |flags: &str| {
        flags.contains("-got") || flags.contains("-tls") && !m.target.triple.is_windows()
    };
    let load = if m.target.triple.has_wide_pointers() {
        "LDRX"
    } else {
        "LDRW"
    };
    m.name.starts_with(load) && symbol.is_some_and(|it| is_entry(&it.target_flags))
}

/// `LOADgot` becomes an `adrp` and a load, or in the tiny code model one load.
fn entry_of_symbol(m: &Lifter) -> Option<()> {
    let symbol = m.instr.symbol()?;
    let flagged = Some(m.get(1)).filter(|&it| matches!(m.op(it), Op::Opaque { .. }))?;
    let kind = &symbol.target_flags;
    // The flags are printed in a fixed order.
    let place = kind
        .find("aarch64-got")
        .map_or(0, |it| it + "aarch64-got".len());
    let offset = match place {
        0 => format!("aarch64-pageoff, aarch64-nc, {kind}"),
        _ => format!(
            "aarch64-pageoff, {}, aarch64-nc{}",
            &kind[..place],
            &kind[place..]
        ),
    };
    let [page, offset] = [format!("aarch64-page, {kind}"), offset]
        .map(|it| m.apply(&it, &[m.argument(flagged)], 64));
    table_entry(m, m.add(page, offset))
}

fn checks_return_address(m: &Lifter) -> bool {
    !m.is_earlier()
        && m.instr.reg(1) == Some(m.scope.machine.link)
        && m.imm(2) == Some(0)
        && m.following().is_some_and(|mut it| {
            it.next()
                .is_some_and(|it| m.scope.machine.opcode(it).starts_with("TCRETURN"))
        })
        && m.function_has(|it| it.starts_with("AUTI"))
        && m.instr
            .mem_operands
            .iter()
            .any(|it| it.volatile && !matches!(it.base, MemBase::Ir(_)))
}

/// On Darwin, the address of a block comes from the pool. Any other base than the entry's page gives something else.
fn pooled_block(m: &Lifter) -> Option<Term> {
    let block = m.pool_constant(2)?.split_once(' ').map(|it| it.1);
    let block = block
        .filter(|it| it.starts_with("blockaddress("))?
        .replacen(", %", ", %ir-block.", 1);
    let page = |of| m.apply("aarch64-page", &[of], 64);
    let address = m.add(
        page(m.symbol(&block)),
        m.apply("aarch64-pageoff, aarch64-nc", &[m.symbol(&block)], 64),
    );
    Some(m.add(address, m.subtract(m.get(1), page(m.argument(m.get(2))))))
}

/// The global offset table is always there and never changes, so reading it is no access.
fn table_entry(m: &Lifter, address: Term) -> Option<()> {
    let bits = if m.target.triple.has_wide_pointers() {
        64
    } else {
        32
    };
    m.set(
        0,
        m.zero_extend(m.apply("the GOT's entry", &[address], bits), m.width(0)),
    );
    Some(())
}
