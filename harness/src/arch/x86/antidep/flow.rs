//! Makes any generated sequence of instructions valid MIR. A register that is read and not written
//! becomes a live-in or a call's result, and one that is written and not read is marked dead.

use regdiff_reimpl::mir::{Instr, Operand};
use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::Tables;

use super::lower::{Line, register};

pub struct Block {
    pub lines: Vec<Line>,
    pub successors: Vec<usize>,
    pub live_ins: RegSet,
}

pub struct Flow<'a> {
    pub tables: &'a Tables,
    /// Hold a value everywhere, as the stack pointer does.
    pub reserved: &'a RegSet,
}

impl Flow<'_> {
    pub fn settle(&self, blocks: &mut [Block], marks_dead: bool) {
        let mut changed = blocks.len() > 1;
        while std::mem::take(&mut changed) {
            for index in (0..blocks.len()).rev() {
                let mut live = live_out(blocks, index);
                blocks[index]
                    .lines
                    .iter()
                    .rev()
                    .for_each(|line| self.pass(&line.instr, &mut live));
                changed |= !live.is_subset(&blocks[index].live_ins);
                blocks[index].live_ins.union_with(&live);
            }
        }
        for index in 0..blocks.len() {
            let mut live = live_out(blocks, index);
            for Line { instr, .. } in blocks[index].lines.iter_mut().rev() {
                let results: Vec<PhysReg> = self
                    .widest(&live)
                    .filter(|&reg| self.is_clobbered(instr, reg))
                    .collect();
                instr
                    .operands
                    .extend(results.into_iter().map(|reg| register(reg, true, true)));
                if marks_dead {
                    self.mark_dead(instr, &live);
                }
                self.pass(instr, &mut live);
            }
            blocks[index].live_ins.union_with(&live);
        }
        for block in blocks {
            block.live_ins = self.widest(&block.live_ins).collect();
        }
    }

    fn widest(&self, regs: &RegSet) -> impl Iterator<Item = PhysReg> {
        regs.iter().filter(|&reg| {
            !self
                .tables
                .super_regs(reg)
                .iter()
                .any(|&whole| regs.contains(whole))
        })
    }

    fn is_clobbered(&self, instr: &Instr, reg: PhysReg) -> bool {
        instr
            .masks()
            .any(|mask| mask.mask(self.tables).clobbers(reg))
    }

    fn mark_dead(&self, instr: &mut Instr, live: &RegSet) {
        for operand in &mut instr.operands {
            if let Operand::Reg(def) = operand
                && def.flags.def
                && !self.reserved.contains(def.reg)
            {
                def.flags.dead = !live.iter().any(|reg| self.tables.overlaps(reg, def.reg));
            }
        }
    }

    /// Moves `live` above an instruction. A register stays live above a write to only a part of it.
    fn pass(&self, instr: &Instr, live: &mut RegSet) {
        if instr.masks().next().is_some() {
            let results: Vec<PhysReg> = live
                .iter()
                .filter(|&reg| self.is_clobbered(instr, reg))
                .collect();
            results.into_iter().for_each(|reg| self.write(reg, live));
        }
        instr.defs().for_each(|def| self.write(def.reg, live));
        let reads = instr
            .uses()
            .filter(|read| !read.flags.undef && !read.flags.debug);
        live.extend(
            reads
                .map(|read| read.reg)
                .filter(|&reg| !self.reserved.contains(reg)),
        );
    }

    fn write(&self, reg: PhysReg, live: &mut RegSet) {
        let units = self.tables.units(reg);
        let is_covered = |other: &&PhysReg| {
            self.tables
                .units(**other)
                .iter()
                .all(|unit| units.contains(unit))
        };
        for &other in self.tables.aliases(reg).iter().filter(is_covered) {
            live.remove(other);
        }
        live.remove(reg);
    }
}

fn live_out(blocks: &[Block], index: usize) -> RegSet {
    let successors = blocks[index].successors.iter();
    successors
        .flat_map(|&next| blocks[next].live_ins.iter())
        .collect()
}
