//! Where the branches lead that name no single block.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{BlockBuilder, Located};
use super::{Control, Label, NodeId};
use crate::mir::{Block, Instr, Operand};
use crate::verify::semantics::{Cell, Lifter, Step, Term};

impl<'v> BlockBuilder<'_, 'v> {
    /// A jump out of inline assembly skips the rest of its block. The virtual registers that are defined
    /// there are then undefined, even if an earlier turn of a loop gave them a value.
    pub(super) fn skipping(&mut self, rest: usize, next: NodeId) -> NodeId {
        let (scope, terms) = (self.scope(), self.scope().terms);
        let instrs = self.block.instrs[rest..]
            .iter()
            .filter(|_| scope.is_earlier);
        let writes = instrs.flat_map(|instr| Lifter::new(scope, instr, &[]).lift().writes);
        let writes = writes.filter(|(cell, _)| matches!(cell, Cell::Virtual { .. }));
        let writes = writes.map(|(cell, value)| (cell, terms.undefined(terms.bits(value))));
        self.push_writes(writes.collect(), next)
    }

    /// Up to LLVM 14 the labels are addresses of IR blocks.
    pub(super) fn labels_of(&mut self, asm: &Instr) -> Vec<(Label, NodeId)> {
        let numbers = asm.operands.iter().filter_map(|operand| match operand {
            Operand::Block(number) => Some(*number),
            _ => None,
        });
        let legs: Vec<_> = (numbers.zip(0..))
            .filter_map(|(number, place)| {
                Some((Label::Operand(place), self.edge_to_number(number)?))
            })
            .collect();
        if legs.is_empty() {
            self.addressed_targets()
        } else {
            legs
        }
    }

    /// The legs of an indirect branch: the entries of each jump table that fits the block's successors.
    pub(super) fn computed_targets(&mut self) -> Vec<(Label, NodeId)> {
        let numbers: FxHashSet<u32> = self.block.successors.iter().map(|to| to.number).collect();
        let (mut edges, mut legs) = (FxHashMap::default(), Vec::new());
        // If-conversion may have put other branches into the block.
        let named = FxHashSet::from_iter(self.block.instrs.iter().filter_map(block_operand));
        for (table, targets) in &self.scope().function.jump_tables {
            let listed: FxHashSet<u32> = targets.iter().copied().collect();
            if !listed.is_subset(&numbers)
                || !numbers
                    .iter()
                    .all(|it| listed.contains(it) || named.contains(it))
            {
                continue;
            }
            for (&number, index) in targets.iter().zip(0..) {
                let edge = *edges
                    .entry(number)
                    .or_insert_with(|| self.edge_to_number(number));
                legs.extend(edge.map(|edge| {
                    (
                        Label::Entry {
                            table: *table,
                            index,
                        },
                        edge,
                    )
                }));
            }
        }
        if legs.is_empty() {
            self.addressed_targets()
        } else {
            legs
        }
    }

    /// A relaxed branch builds the address of the block's only successor, and jumps to that.
    pub(super) fn far_target(&mut self, at: Located<'v>, destination: Term) -> Option<NodeId> {
        let scope = self.scope();
        let (&[successor], false) = (&self.block.successors[..], scope.is_earlier) else {
            return None;
        };
        let name = format!("%bb.{}", successor.number);
        let mut operands = self.block.instrs.iter().flat_map(|it| &it.operands);
        operands.find(|it| matches!(it, Operand::Other(text) if text.ends_with(&name)))?;
        let address = (scope.machine.isa).far_address(&Lifter::new(scope, at.instr, &[]), &name)?;
        let elsewhere = Control::Stuck("does not jump to its block's successor");
        let legs = [
            self.edge(successor.index),
            self.push_node(at, Step::default(), elsewhere),
        ];
        Some(self.push_test(at, scope.terms.equal(destination, address), legs))
    }

    fn addressed_targets(&mut self) -> Vec<(Label, NodeId)> {
        let taken = self
            .successors()
            .filter(|(_, block)| block.label_suffix.contains("address-taken"));
        let label = |block: &Block| Label::Address(self.scope().terms.name(ir_name(block)));
        let targets: Vec<_> = taken.map(|(index, block)| (label(block), index)).collect();
        targets
            .into_iter()
            .map(|(label, index)| (label, self.edge(index)))
            .collect()
    }
}

/// The name or number of the IR block that a block was made from.
pub fn ir_name(block: &Block) -> &str {
    let name = block.label_suffix.rsplit("%ir-block.").next();
    let name = name.and_then(|it| it.split([' ', ',', ')']).next());
    name.unwrap_or_default().trim_start_matches('.')
}

/// The number of the first block that an instruction names.
pub fn block_operand(instr: &Instr) -> Option<u32> {
    instr.operands.iter().find_map(|operand| match operand {
        Operand::Block(number) => Some(*number),
        Operand::Other(text) => text.rsplit_once(") %bb.")?.1.parse().ok(),
        _ => None,
    })
}
