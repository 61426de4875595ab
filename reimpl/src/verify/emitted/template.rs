//! Templates say which instructions one of MIR stands for, as in `AUIPC $x1 0; JALR $x1 $x1 ?`.
//!
//! `|` separates alternatives, and `;` instructions. An alternative whose opcode this LLVM lacks is left out. Before an
//! opcode, `@NAME` is a label, and `+WORD` a prefix. A label that starts with a dot belongs to one use of the template,
//! and `.end` follows its last instruction.
//!
//! | Operand | Is |
//! |---|---|
//! | `2`, `2..` | That operand of the original; all of its explicit ones from there on |
//! | `2:FLAGS` | The same with other target flags |
//! | `2:FLAGS/NAME/8` | The same, counted from 8 bytes after a label |
//! | `$NAME`, `_`, `#5` | A register, none, an immediate |
//! | `&NAME:FLAGS`, `%bb.3`, `@NAME` | The address of a symbol, a block, a label |
//! | `>NAME` | Any address, which then has that label |
//! | `?` | Anything |

use smallvec::SmallVec;

use super::reference::{Reference, Referent};
use crate::mir::{Instr, Operand, RegFlags, RegOperand};
use crate::reg::PhysReg;
use crate::target::{Opcode, Tables};

/// One instruction that the object should have.
pub struct Shape {
    pub label: Option<Box<str>>,
    pub prefix: Box<str>,
    pub opcode: Opcode,
    /// Each with the operand of the original that it comes from.
    pub operands: SmallVec<[(Want, Option<u8>); 6]>,
}

pub enum Want {
    Any,
    Register(PhysReg),
    Immediate(i64),
    Address(Box<Reference>),
    Captured(Box<str>),
    /// An operand that no instruction can hold.
    Impossible,
}

pub type Rendering = SmallVec<[Shape; 1]>;

fn explicit(instr: &Instr, first: usize) -> impl Iterator<Item = (Want, Option<u8>)> {
    let is_encoded = |it: &Operand| match it {
        // A label for the linker, with which it may join two instructions.
        Operand::Other(text) => !text.contains("opt-pcrel"),
        other => !matches!(other, Operand::Mask(_) | Operand::LiveOut(_)),
    };
    let operands = instr
        .operands
        .iter()
        .take_while(|it| !it.is_implicit())
        .zip(0..=u8::MAX)
        .skip(first);
    operands
        .filter(move |it| is_encoded(it.0))
        .map(|(operand, place)| (want(operand), Some(place)))
}

fn want(operand: &Operand) -> Want {
    match operand {
        Operand::Reg(it) => Want::Register(it.reg),
        Operand::Imm(it) => Want::Immediate(it.value),
        _ => Reference::of(operand).map_or(Want::Impossible, |it| Want::Address(it.into())),
    }
}

pub fn itself(instr: &Instr) -> Rendering {
    let shape = Shape {
        label: None,
        prefix: Box::default(),
        opcode: instr.opcode,
        operands: explicit(instr, 0).collect(),
    };
    Rendering::from_buf([shape])
}

pub fn spellings<'t>(
    template: &'t str,
    instr: &'t Instr,
    tables: &'t Tables,
) -> impl Iterator<Item = Rendering> + 't {
    let spelling = |text: &str| {
        let parts = text.split(';').filter(|it| !it.trim().is_empty());
        parts.map(|it| shape(it, instr, tables)).collect()
    };
    template.split('|').filter_map(spelling)
}

fn shape(text: &str, instr: &Instr, tables: &Tables) -> Option<Shape> {
    let mut words = text.split_ascii_whitespace().peekable();
    let mut marked = |mark| {
        words
            .next_if(|it| it.starts_with(mark))
            .map(|it| Box::from(&it[1..]))
    };
    let (label, prefix) = (marked('@'), marked('+').unwrap_or_default());
    let opcode = tables.opcode(words.next()?)?;
    let mut operands = SmallVec::new();
    for word in words {
        if let Some(first) = word.strip_suffix("..") {
            operands.extend(explicit(instr, first.parse().ok()?));
            continue;
        }
        let (word, flags) = word
            .split_once(':')
            .map_or((word, None), |it| (it.0, Some(it.1)));
        let address = |referent| Want::Address(Reference::to(referent).into());
        let (mut want, origin) = match word.split_at(1) {
            ("?", _) => (Want::Any, None),
            ("_", _) => (Want::Register(PhysReg::NONE), None),
            ("$", name) => (Want::Register(tables.reg(name)?), None),
            ("#", number) => (Want::Immediate(number.parse().ok()?), None),
            ("&", name) => (address(Referent::External(name.into())), None),
            ("@", name) => (address(Referent::Label(name.into())), None),
            (">", name) => (Want::Captured(name.into()), None),
            ("%", _) => (want(&Operand::Other(word.into())), None),
            _ => {
                let place: u8 = word.parse().ok()?;
                (want(instr.operands.get(usize::from(place))?), Some(place))
            }
        };
        if let (Want::Address(reference), Some(flags)) = (&mut want, flags) {
            let mut parts = flags.split('/');
            (reference.flags, reference.base) = (
                parts.next()?.into(),
                parts.next().filter(|it| !it.is_empty()).map(Box::from),
            );
            reference.offset = reference
                .offset
                .wrapping_sub(parts.next().map_or(Some(0), |it| it.parse().ok())?);
        }
        operands.push((want, origin));
    }
    Some(Shape {
        label,
        prefix,
        opcode,
        operands,
    })
}

/// The instruction that a template of registers and immediates makes of another.
pub fn respelt(template: &str, instr: &Instr, tables: &Tables) -> Option<Instr> {
    let shape = shape(template, instr, tables)?;
    let operand = |(want, _): (Want, _)| match want {
        Want::Register(reg) => Some(Operand::Reg(RegOperand::new(reg, RegFlags::default()))),
        Want::Immediate(value) => Some(Operand::imm(value)),
        _ => None,
    };
    Some(Instr::new(
        shape.opcode,
        shape
            .operands
            .into_iter()
            .map(operand)
            .collect::<Option<_>>()?,
    ))
}
