//! Finds the parts of a machine instruction, and the edges between blocks.

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::{OpcodeDesc, Tables};

use super::Function;
use crate::reduce::words::{covering, list, pieces, span, tokens};

/// Slices of an instruction, or of the first line of a bundle.
pub struct Parts<'a> {
    pub defs: Vec<&'a str>,
    /// Such as `frame-setup`.
    pub flags: Vec<&'a str>,
    pub opcode: &'a str,
    pub desc: &'a OpcodeDesc,
    pub operands: Vec<&'a str>,
    /// From the `::` on.
    pub memory: Option<&'a str>,
}

impl<'a> Parts<'a> {
    pub fn of(instr: &'a str, tables: &'a Tables) -> Option<Self> {
        let line = instr.lines().next()?.trim_end_matches('{');
        let pieces = pieces(line);
        let start = pieces.iter().position(|&piece| piece == "=");
        let (defs, rest) = pieces.split_at(start.map_or(0, |start| start + 1));
        let (at, opcode) =
            (rest.iter().enumerate()).find_map(|(at, word)| Some((at, tables.opcode(word)?)))?;
        let (operands, memory) = split_memory(line, &rest[at + 1..]);
        Some(Self {
            defs: list(covering(line, &defs[..defs.len().saturating_sub(1)])),
            flags: rest[..at].to_vec(),
            opcode: rest[at],
            desc: tables.desc(opcode),
            operands: list(operands),
            memory,
        })
    }

    /// Each operand, and whether it is a definition.
    pub fn all(&self) -> impl Iterator<Item = (&'a str, bool)> {
        let defines = |operand| has_flag(operand, "implicit-def") || has_flag(operand, "def");
        let operands = self.operands.iter().map(move |&it| (it, defines(it)));
        self.defs.iter().map(|&def| (def, true)).chain(operands)
    }
}

fn split_memory<'a>(line: &'a str, pieces: &[&'a str]) -> (&'a str, Option<&'a str>) {
    let start = pieces.windows(2).position(|pair| pair == [":", ":"]);
    let (operands, memory) = pieces.split_at(start.unwrap_or(pieces.len()));
    let memory = memory.first().map(|first| &line[span(line, first).start..]);
    (covering(line, operands), memory)
}

pub fn has_flag(operand: &str, flag: &str) -> bool {
    operand.contains(flag) && tokens(operand).any(|word| word == flag)
}

/// The name of the physical or virtual register that an operand is.
pub fn register_name(operand: &str) -> Option<&str> {
    let mut pieces = pieces(operand).into_iter();
    pieces.find(|piece| piece.starts_with(['$', '%']))
}

pub fn physical(operand: &str, tables: &Tables) -> Option<PhysReg> {
    let register = tables.reg(&register_name(operand)?[1..])?;
    (!tables.units(register).is_empty()).then_some(register)
}

/// The number in a name such as `%stack.3.x`.
pub fn number_after<'a>(kind: &str, name: &'a str) -> Option<&'a str> {
    let rest = name.strip_prefix(kind)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()
}

/// The blocks that a line names, as [`super::Block::name`] does.
pub fn blocks_in(line: &str) -> impl Iterator<Item = String> {
    let names = tokens(line).map(|token| token.trim_matches('\''));
    names.filter_map(|name| Some(format!("%bb.{}", number_after("%bb.", name)?)))
}

pub fn is_phi(instr: &str) -> bool {
    has_flag(instr, "PHI") || has_flag(instr, "G_PHI")
}

pub fn ends_flow(instr: &str, tables: &Tables) -> bool {
    Parts::of(instr, tables).is_some_and(|parts| parts.desc.is_barrier())
}

/// For each block, the names of those that it lists, else branches or falls to.
pub fn successors(function: &Function, tables: &Tables) -> Vec<Vec<String>> {
    let of_block = |(index, block): (usize, &super::Block)| {
        if let Some(listed) = &block.successors {
            return blocks_in(listed).collect();
        }
        let branches = block.instrs.iter().filter(|instr| !is_phi(instr));
        let falls = !(block.instrs.last()).is_some_and(|last| ends_flow(last, tables));
        let next = function.blocks.get(index + 1).filter(|_| falls);
        (branches.flat_map(|instr| blocks_in(instr)))
            .chain(next.map(super::Block::name))
            .collect()
    };
    function.blocks.iter().enumerate().map(of_block).collect()
}
