//! Writes the blocks of a plan as MIR text.

use std::fmt::Write;

use regdiff_reimpl::mir::{Instr, Operand, RegOperand};
use regdiff_reimpl::text::{print_instr, print_reg};

use super::flow::{Block, Flow};
use super::lower::{Line, register};
use super::plan::Plan;
use super::{AntiDep, Feature};

impl AntiDep {
    pub(super) fn body(&self, plan: &Plan) -> String {
        let mut blocks: Vec<Block> = (0..plan.blocks.len())
            .map(|index| self.block(plan, index))
            .collect();
        let flow = Flow {
            tables: &self.target.tables,
            reserved: &self.reserved,
        };
        flow.settle(&mut blocks, self.has(Feature::DeadFlags));
        let mut out = String::new();
        for (number, block) in blocks.iter_mut().enumerate() {
            // Writing to a string cannot fail.
            let _ = writeln!(out, "  bb.{number}:");
            if !block.live_ins.is_empty() {
                let names: Vec<_> = block
                    .live_ins
                    .iter()
                    .map(|reg| print_reg(reg, &self.target))
                    .collect();
                let _ = writeln!(out, "    liveins: {}", names.join(", "));
            }
            for bundle in block.lines.chunk_by_mut(|_, next| next.instr.bundled) {
                match self.bundle_head(bundle) {
                    Some(head) => {
                        let _ = writeln!(out, "    {} {{", print_instr(&head, &self.target));
                        bundle
                            .iter()
                            .for_each(|line| self.write_line(&mut out, "      ", line));
                        out.push_str("    }\n");
                    }
                    None => bundle
                        .iter()
                        .for_each(|line| self.write_line(&mut out, "    ", line)),
                }
            }
        }
        out
    }

    fn write_line(&self, out: &mut String, indent: &str, line: &Line) {
        let separator = if line.access.is_empty() { "" } else { " :: " };
        out.extend([
            indent,
            &print_instr(&line.instr, &self.target),
            separator,
            &line.access,
            "\n",
        ]);
    }

    fn block(&self, plan: &Plan, index: usize) -> Block {
        let (own, count) = (&plan.blocks[index], plan.blocks.len());
        let mut lines: Vec<Line> = own
            .steps
            .iter()
            .filter_map(|step| self.lower(step))
            .collect();
        let mut successors = Vec::from_iter((index + 1 < count).then_some(index + 1));
        let taken = usize::from(own.branch) % count;
        let end = if successors.is_empty() {
            let results = plan
                .results
                .iter()
                .map(|&pick| register(self.palette.register(pick), false, true));
            self.instr(
                "RET",
                [Operand::imm(0)].into_iter().chain(results).collect(),
            )
        } else if taken != 0 && taken != index + 1 {
            successors.push(taken);
            let block = Operand::Block(taken as u32);
            (self.instr("JCC_1", vec![block.clone(), Operand::imm(4)]))
                .or_else(|| self.instr("JE_1", vec![block]))
        } else {
            None
        };
        lines.extend(end.map(|instr| Line {
            instr,
            access: String::new(),
        }));
        Block {
            lines,
            successors,
            live_ins: Default::default(),
        }
    }

    /// The header that sums up a bundle's operands. `None` if these lines cannot be one.
    fn bundle_head(&self, lines: &mut [Line]) -> Option<Instr> {
        let tables = &self.target.tables;
        let [first, second] = lines else {
            return None;
        };
        let opcode = tables.desc(first.instr.opcode);
        let writes_part = |read: &RegOperand| {
            let mut defs = first.instr.defs();
            defs.any(|def| def.reg != read.reg && tables.overlaps(def.reg, read.reg))
        };
        if opcode.is_pseudo() || opcode.is_call() || second.instr.uses().any(writes_part) {
            return None;
        }
        for operand in &mut second.instr.operands {
            if let Operand::Reg(read) = operand {
                read.flags.internal =
                    !read.flags.def && first.instr.defs().any(|def| def.reg == read.reg);
            }
        }
        let outer = lines
            .iter()
            .flat_map(|line| line.instr.regs())
            .filter(|operand| !operand.flags.internal);
        let implicit = |operand: &RegOperand| {
            let mut operand = *operand;
            (operand.flags.implicit, operand.flags.dead) = (true, false);
            Operand::Reg(operand)
        };
        self.instr("BUNDLE", outer.map(implicit).collect())
    }
}
