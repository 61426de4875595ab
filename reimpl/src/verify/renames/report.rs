//! A lost value, put into words.

use super::fault::{RenameFault, RenameRule, name, quote};
use super::matching::Matching;
use super::values::UnitValue;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::Target;
use crate::verify::semantics::units::{Unit, Units};

/// A place in the second version that needs a register to hold what it held in the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    pub block: usize,
    pub position: usize,
    pub rule: RenameRule,
    pub reg: PhysReg,
}

/// What `unit` should hold, and does hold, before instruction `end` of the second version's block.
#[derive(Clone, Copy)]
pub(super) struct WrongContent {
    pub block: usize,
    pub end: usize,
    pub unit: Unit,
    pub wanted: UnitValue,
    pub found: UnitValue,
}

impl Need {
    pub fn fault(
        &self,
        loss: &WrongContent,
        matching: &Matching,
        units: &Units,
        target: &Target,
    ) -> RenameFault {
        let home = &matching.after.blocks[self.block];
        let reg = name(self.reg, target);
        let (line, needs) = match (self.rule, home.instrs.get(self.position)) {
            (RenameRule::ChangedValue, Some(instr)) => {
                (instr.line, format!("{} reads {reg}", quote(instr, target)))
            }
            (RenameRule::CalleeSaved, Some(instr)) => (
                instr.line,
                format!(
                    "{} returns with the callee-saved {reg}",
                    quote(instr, target)
                ),
            ),
            _ => (
                home.line,
                format!("bb.{} has the live-in {reg}", home.number),
            ),
        };

        let block = &matching.after.blocks[loss.block];
        let code = || block.instrs.iter().zip(matching.origins(loss.block));
        let wanted = match loss.wanted {
            UnitValue::Written { instr, .. } => {
                let writer = code().find(|(_, origin)| **origin == Some(instr as usize));
                let writer = writer.map_or_else(String::new, |(writer, _)| quote(writer, target));
                format!("the result of {writer}")
            }
            _ => format!("the value that it had on entry to bb.{}", block.number),
        };
        let writes_unit = |instr: &Instr| {
            let mut masks = instr.masks().map(|mask| mask.mask(&target.tables));
            instr
                .defs()
                .any(|def| units.written_by(def.reg).contains(&loss.unit))
                || masks.any(|mask| !mask.preserves(units.owner(loss.unit)))
        };
        let mut above = code().take(loss.end).rev();
        let found = match above.find(|(instr, origin)| origin.is_some() && writes_unit(instr)) {
            Some((culprit, _)) => format!("the last to write it is {}", quote(culprit, target)),
            None => format!("bb.{} leaves in it what was there on entry", block.number),
        };
        let wanted = match (loss.wanted, loss.found) {
            (UnitValue::Entry(unit), _) if unit != loss.unit => {
                let owner = name(units.owner(unit), target);
                format!(
                    "what was in the register of {owner} on entry to bb.{}",
                    block.number
                )
            }
            _ => wanted,
        };
        RenameFault {
            rule: self.rule,
            registers: vec![self.reg],
            line,
            crosses_blocks: loss.block != self.block,
            message: format!("{needs}, which should hold {wanted}, but {found}"),
        }
    }
}
