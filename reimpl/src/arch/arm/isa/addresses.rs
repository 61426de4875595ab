//! The addresses of symbols, and the words of the constant pool.
//!
//! Position-independent code has the distance from a label to a symbol, and adds the program counter at that label.

use crate::mir::{Instr, Operand};
use crate::verify::semantics::{Lifter, Term};

pub fn lift(m: &Lifter) -> Option<()> {
    let at_label = |base| Some(m.add(m.low(base, 32), counter(m, m.imm(2)?)));
    match m.name {
        "LDRLIT_ga_abs" | "tLDRLIT_ga_abs" | "LDRLIT_ga_pcrel" | "tLDRLIT_ga_pcrel"
        | "t2LDRLIT_ga_pcrel" => m.set(0, pooled_symbol(m)?),
        "LDRLIT_ga_pcrel_ldr" => m.set(0, m.load(pooled_symbol(m)?, 32)),
        "MOV_ga_pcrel" | "t2MOV_ga_pcrel" => m.set(0, m.get(1)),
        "MOV_ga_pcrel_ldr" => m.set(0, m.load(m.get(1), 32)),
        "MOVi16_ga_pcrel" | "t2MOVi16_ga_pcrel" => {
            m.set(0, m.zero_extend(distance_half(m, 1)?, 32))
        }
        "MOVTi16_ga_pcrel" | "t2MOVTi16_ga_pcrel" => {
            m.set(0, m.insert(m.get(1), 16, distance_half(m, 2)?))
        }
        "tLDRpci_pic" | "t2LDRpci_pic" => m.set(
            0,
            m.add(pooled_word(m, pool_operand(m, 1)?), counter(m, m.imm(2)?)),
        ),
        "PICADD" | "tPICADD" => m.set(0, at_label(1)?),
        name => {
            let (action, size) = name.strip_prefix("PIC")?.split_at_checked(3)?;
            let bits = match size.trim_start_matches('S') {
                "B" => 8,
                "H" => 16,
                _ => 32,
            };
            match action {
                "LDR" => m.set(
                    0,
                    m.extend(size.starts_with('S'), m.load(at_label(1)?, bits), 32),
                ),
                "STR" => m.store(at_label(1)?, m.low(0, bits)),
                _ => return None,
            }
        }
    }
    Some(())
}

/// What the program counter reads as at a label.
fn counter(m: &Lifter, label: i64) -> Term {
    m.offset(
        m.symbol(&format!("LPC{label}")),
        if m.name.starts_with('t') { 4 } else { 8 },
    )
}

/// A symbol as the pool spells it. That has no name for `@0` and its like, and does not show Darwin's stubs.
fn named(m: &Lifter, name: &str, modifier: &str) -> Term {
    let symbol = m.symbol(&format!("@{name}"));
    match modifier {
        "" => symbol,
        _ => m.apply(modifier, &[symbol], 32),
    }
}

fn pooled_symbol(m: &Lifter) -> Option<Term> {
    let symbol = m.instr.symbol()?;
    let is_unnamed = !symbol.text.contains('"') && symbol.name.parse::<u32>().is_ok();
    let modifier = if symbol.target_flags.contains("arm-got") {
        "GOT_PREL"
    } else {
        ""
    };
    Some(named(
        m,
        if is_unnamed { "" } else { &symbol.name },
        modifier,
    ))
}

/// The whole address in an operand whose flags pick a part of it, and the lowest bit and the width of that part.
pub fn part_of_address(m: &Lifter, index: usize) -> Option<(Term, u32, u32)> {
    const PARTS: [(&str, u32, u32); 6] = [
        ("arm-lo16", 0, 16),
        ("arm-hi16", 16, 16),
        ("arm-lo-0-7", 0, 8),
        ("arm-lo-8-15", 8, 8),
        ("arm-hi-0-7", 16, 8),
        ("arm-hi-8-15", 24, 8),
    ];
    let text = match m.instr.operands.get(index)? {
        Operand::Symbol(symbol) => &symbol.text,
        Operand::Other(text) => text,
        _ => return None,
    };
    let (flags, address) = text.strip_prefix("target-flags(")?.split_once(") ")?;
    let (first, others) = flags.split_once(", ").unwrap_or((flags, ""));
    let &(_, low, bits) = PARTS.iter().find(|it| it.0 == first)?;
    let whole = match others {
        "" => m.relocated(address),
        _ => m.apply(others, &[m.relocated(address)], 32),
    };
    Some((whole, low, bits))
}

fn distance_half(m: &Lifter, index: usize) -> Option<Term> {
    let (address, low, bits) = part_of_address(m, index)?;
    Some(m.slice(
        m.subtract(address, counter(m, m.imm(index + 1)?)),
        low,
        bits,
    ))
}

/// The operand with the address of a constant, as it was before the pool was put among the code.
/// A copy of an entry has a label of its own, and names the entry.
pub fn pool_operand<'m>(m: &Lifter<'m>, index: usize) -> Option<&'m str> {
    let text = |instr: &'m Instr, index: usize| match instr.operands.get(index)? {
        Operand::Other(text) => Some(&**text),
        _ => None,
    };
    let (named, function) = (text(m.instr, index)?, m.scope.function);
    let label: u32 = named.strip_prefix("%const.")?.parse().ok()?;
    let is_entry = |instr: &Instr| m.tables.opcode_name(instr.opcode) == "CONSTPOOL_ENTRY";
    let islands = function.blocks.iter().rev();
    let islands = islands.filter(|it| it.instrs.first().is_some_and(is_entry));
    let mut entries = islands.flat_map(|block| &block.instrs).peekable();
    match entries.peek() {
        Some(_) => text(entries.find(|entry| entry.imm(0) == Some(label.into()))?, 1),
        None => function
            .constants
            .iter()
            .any(|it| it.0 == label)
            .then_some(named),
    }
}

/// The pool is always there and never changes, so reading it is no access.
pub fn pooled_word(m: &Lifter, entry: &str) -> Term {
    let id = entry.strip_prefix("%const.").and_then(|id| id.parse().ok());
    let mut pool = m.scope.function.constants.iter();
    let value = pool.find(|it| Some(it.0) == id).map(|it| &*it.1);
    let known = value.and_then(|text| match text.split_once(' ') {
        Some(("i32", number)) => Some(m.constant(number.parse().ok()?, 32)),
        Some(_) => None,
        None => expression(m, text),
    });
    known.unwrap_or_else(|| m.apply("the pool's word", &[m.relocated(entry)], 32))
}

/// The value of `name(modifier)-(LPC3+8)`, in which all but the name may be missing. A final `-.` only
/// undoes what the modifier's relocation subtracts.
fn expression(m: &Lifter, text: &str) -> Option<Term> {
    let (start, label) = text
        .rsplit_once("-(LPC")
        .map_or((text, None), |it| (it.0, Some(it.1)));
    let modified = start.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    let (name, modifier) = modified.unwrap_or((start, ""));
    let address = (!name.starts_with("%bb.")).then(|| named(m, name, modifier))?;
    let Some(label) = label else {
        return Some(address);
    };
    let (number, ahead) = label.trim_end_matches([')', '.', '-']).split_once('+')?;
    let counter = m.offset(m.symbol(&format!("LPC{number}")), ahead.parse().ok()?);
    Some(m.subtract(address, counter))
}
