//! Which instruction of one version of a function is which in another.

use std::collections::VecDeque;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::quote;
use crate::mir::{Block, Function, Instr, Operand};
use crate::target::{Opcode, Tables, Target};

/// Why two functions are not the same but for registers and order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unlike {
    #[error("the function still has virtual registers")]
    VirtualRegisters,
    #[error("the blocks or their successors differ")]
    ControlFlow,
    #[error("{instr} is gone from bb.{block}")]
    Removed { instr: String, block: u32 },
    #[error("{instr} is new in bb.{block}")]
    Added { instr: String, block: u32 },
    #[error("{before} became {after}, which is more than a change of registers")]
    Changed { before: String, after: String },
}

pub struct Matching<'a> {
    pub before: &'a Function,
    pub after: &'a Function,
    /// For each block, where each instruction of `after` was. Those that emit no code have no place.
    origins: Vec<Vec<Option<usize>>>,
}

impl<'a> Matching<'a> {
    /// Matches by `debug-instr-number`, and the rest by their order among those of their opcode.
    pub fn new(before: &'a Function, after: &'a Function, target: &Target) -> Result<Self, Unlike> {
        if before.has_virtual_registers() || after.has_virtual_registers() {
            return Err(Unlike::VirtualRegisters);
        }
        let blocks = || before.blocks.iter().zip(&after.blocks);
        let same_edges = |(old, new): (&Block, &Block)| successors(old) == successors(new);
        if before.blocks.len() != after.blocks.len() || !blocks().all(same_edges) {
            return Err(Unlike::ControlFlow);
        }
        let tags = |function: &Function| -> FxHashSet<u32> {
            function.instrs().filter_map(|instr| instr.tag).collect()
        };
        let shared = &tags(before) & &tags(after);
        let origins = blocks()
            .map(|(old, new)| match_block(old, new, &shared, target))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            before,
            after,
            origins,
        })
    }

    pub(super) fn origins(&self, block: usize) -> &[Option<usize>] {
        &self.origins[block]
    }

    /// Each instruction that emits code, before and after, in the second version's order.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a Instr, &'a Instr)> {
        let blocks = self.before.blocks.iter().zip(&self.after.blocks);
        blocks.zip(&self.origins).flat_map(|((old, new), origins)| {
            let places = new.instrs.iter().zip(origins);
            places.filter_map(|(instr, origin)| Some((&old.instrs[(*origin)?], instr)))
        })
    }

    /// The first version's line for a line of the second that holds an instruction or a label.
    pub fn original_line(&self, line: u32) -> Option<u32> {
        let instrs = self.pairs().map(|(old, new)| (old.line, new.line));
        let blocks = self.before.blocks.iter().zip(&self.after.blocks);
        let mut lines = instrs.chain(blocks.map(|(old, new)| (old.line, new.line)));
        Some(lines.find(|(_, new)| *new == line)?.0)
    }

    /// How many values changed their register. A tied def only carries on the value that it reads.
    pub fn renamed_values(&self) -> usize {
        let starts = |(old, new): (&Instr, &Instr)| {
            let is_tied = |index| {
                old.regs()
                    .any(|read| read.tied_def.map(usize::from) == Some(index))
            };
            let is_renamed = |(index, pair): &(usize, (&Operand, &Operand))| {
                matches!(pair, (Operand::Reg(old), Operand::Reg(new))
                    if old.flags.def && old.reg != new.reg && !is_tied(*index))
            };
            let operands = old.operands.iter().zip(&new.operands);
            operands.enumerate().filter(is_renamed).count()
        };
        self.pairs().map(starts).sum()
    }

    pub(super) fn is_identity(&self) -> bool {
        let in_order = |origins: &Vec<Option<usize>>| origins.iter().flatten().is_sorted();
        self.origins.iter().all(in_order)
            && self.pairs().all(|(old, new)| {
                old.regs()
                    .map(|operand| operand.reg)
                    .eq(new.regs().map(|operand| operand.reg))
                    && old.masks().eq(new.masks())
            })
    }
}

fn successors(block: &Block) -> Vec<usize> {
    let mut indices: Vec<usize> = block.successors.iter().map(|next| next.index).collect();
    indices.sort_unstable();
    indices
}

/// Whether an instruction can neither use nor change what a register holds.
pub fn is_inert(instr: &Instr, tables: &Tables) -> bool {
    let name = tables.opcode_name(instr.opcode);
    matches!(
        name,
        "KILL" | "IMPLICIT_DEF" | "BUNDLE" | "CFI_INSTRUCTION" | "PSEUDO_PROBE"
    ) || matches!(name, "FAKE_USE" | "ARITH_FENCE")
        || name.starts_with("DBG_")
}

fn match_block(
    before: &Block,
    after: &Block,
    shared_tags: &FxHashSet<u32>,
    target: &Target,
) -> Result<Vec<Option<usize>>, Unlike> {
    let key = |instr: &Instr| {
        let tag = instr.tag.filter(|tag| shared_tags.contains(tag));
        (!is_inert(instr, &target.tables)).then_some((tag, instr.opcode))
    };
    let mut waiting: FxHashMap<(Option<u32>, Opcode), VecDeque<usize>> = FxHashMap::default();
    for (index, instr) in before.instrs.iter().enumerate() {
        if let Some(key) = key(instr) {
            waiting.entry(key).or_default().push_back(index);
        }
    }
    let block = after.number;
    let mut origins = Vec::with_capacity(after.instrs.len());
    for instr in &after.instrs {
        let Some(key) = key(instr) else {
            origins.push(None);
            continue;
        };
        let Some(origin) = waiting.get_mut(&key).and_then(VecDeque::pop_front) else {
            let instr = quote(instr, target);
            return Err(Unlike::Added { instr, block });
        };
        if !differs_only_in_registers(&before.instrs[origin], instr) {
            return Err(Unlike::Changed {
                before: quote(&before.instrs[origin], target),
                after: quote(instr, target),
            });
        }
        origins.push(Some(origin));
    }
    match waiting.values().flatten().min() {
        Some(&index) => {
            let instr = quote(&before.instrs[index], target);
            Err(Unlike::Removed { instr, block })
        }
        None => Ok(origins),
    }
}

/// The second may have gained implicit operands. What llc renumbers when it prints, such as
/// metadata and stack objects, is not compared.
fn differs_only_in_registers(before: &Instr, after: &Instr) -> bool {
    let Some((common, added)) = after.operands.split_at_checked(before.operands.len()) else {
        return false;
    };
    let corresponds = |pair: (&Operand, &Operand)| match pair {
        (Operand::Reg(old), Operand::Reg(new)) => old.flags.def == new.flags.def,
        (Operand::Imm(old), Operand::Imm(new)) => old.value == new.value,
        (Operand::Symbol(old), Operand::Symbol(new)) => old.name == new.name,
        (old, new) => discriminant(old) == discriminant(new),
    };
    before.operands.iter().zip(common).all(corresponds) && added.iter().all(Operand::is_implicit)
}
