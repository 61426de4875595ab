//! What a single instruction demands of its registers, whatever they hold.

use super::Facts;
use super::fault::{Fault, Rule, name, quote};
use crate::mir::{Instr, RegOperand};
use crate::reg::{PhysReg, RegSet};
use crate::target::{OperandClasses, Target};
use crate::verify::effect::Isa;

pub(super) struct Encoding<'a> {
    pub target: &'a Target,
    pub facts: &'a Facts,
    pub classes: OperandClasses<'a>,
    pub isa: &'a dyn Isa,
}

/// The same operand in both versions.
#[derive(Clone, Copy)]
struct Change<'a> {
    index: usize,
    old: &'a RegOperand,
    new: &'a RegOperand,
}

impl Encoding<'_> {
    pub fn faults(&self, before: &Instr, after: &Instr) -> Vec<Fault> {
        let operands = before.operands.iter().zip(&after.operands).enumerate();
        let changes = operands.filter_map(|(index, (old, new))| {
            Some(Change {
                index,
                old: old.as_reg()?,
                new: new.as_reg()?,
            })
        });
        let is_renamed = |change: &Change| change.old.reg != change.new.reg;
        let mut faults = Vec::new();
        let mut report = |rule, registers: &[PhysReg], what: String| {
            faults.push(Fault {
                rule,
                registers: registers.to_vec(),
                line: after.line,
                crosses_blocks: false,
                message: format!("in {}, {what}", quote(after, self.target)),
            });
        };
        for change in changes.clone().filter(is_renamed) {
            let reg = change.new.reg;
            let (old, new) = (self.name(change.old.reg), self.name(reg));
            if let Some((rule, why)) = self.refusal(after, change) {
                report(
                    rule,
                    &[reg, change.old.reg],
                    format!("{new} cannot replace {old}: {why}"),
                );
            }
            // Each pair of operands is looked at once.
            let is_new = |other: &Change| !is_renamed(other) || other.index > change.index;
            for other in changes.clone().filter(is_new) {
                if let Some((rule, how)) = self
                    .conflict(after, change, other)
                    .or_else(|| self.conflict(after, other, change))
                {
                    let what = format!("{new} and {} {how}", self.name(other.new.reg));
                    report(rule, &[reg, other.new.reg], what);
                }
            }
        }
        if changes.clone().any(|change| is_renamed(&change))
            && let [None, Some([high, cause])] =
                [before, after].map(|instr| self.isa.prefix_clash(instr, &self.target.tables))
        {
            let what = format!(
                "{} needs a REX prefix, with which {} cannot be encoded",
                self.name(cause),
                self.name(high)
            );
            report(Rule::HighByteRex, &[high, cause], what);
        }
        faults
    }

    fn name(&self, reg: PhysReg) -> String {
        name(reg, self.target)
    }

    /// Why an operand may not have its new register.
    fn refusal(&self, instr: &Instr, Change { index, old, new }: Change) -> Option<(Rule, String)> {
        let tables = &*self.target.tables;
        let desc = tables.desc(instr.opcode);
        let declared = if old.flags.def {
            &desc.implicit_defs
        } else {
            &desc.implicit_uses
        };
        let is_abi = desc.is_call()
            || desc.is_return()
            || tables.opcode_name(instr.opcode).starts_with("INLINEASM");
        if old.flags.implicit && (is_abi || declared.contains(&old.reg)) {
            return Some((Rule::FixedRegister, "that register is fixed".into()));
        }
        if let Some(reserved) = [new.reg, old.reg]
            .into_iter()
            .find(|reg| self.facts.reserved.contains(*reg))
        {
            return Some((
                Rule::Reserved,
                format!("{} is reserved", self.name(reserved)),
            ));
        }
        let holds = |members: &RegSet| members.contains(old.reg) && members.contains(new.reg);
        let why = match self
            .classes
            .of(instr.opcode, index)
            .map(|class| tables.class(class))
        {
            Some(class) if class.members.contains(old.reg) => {
                (!holds(&class.members)).then(|| format!("it is not in the class {}", class.name))
            }
            _ => (!tables.classes().any(|(_, class)| holds(&class.members)))
                .then(|| "no class has both".into()),
        };
        Some((Rule::Class, why?))
    }

    /// The rule between a def and another operand that held before and does not now.
    fn conflict(&self, instr: &Instr, def: Change, other: Change) -> Option<(Rule, &'static str)> {
        let tables = &self.target.tables;
        if !def.old.flags.def {
            return None;
        }
        // A predicated write says with an implicit read that it may leave the old value in place.
        let flags = other.old.flags;
        let may_keep = flags.implicit
            && !flags.def
            && !flags.undef
            && !def.old.flags.implicit
            && other.old.reg == def.old.reg
            && !tables
                .desc(instr.opcode)
                .implicit_uses
                .contains(&other.old.reg);
        if may_keep || other.old.tied_def.map(usize::from) == Some(def.index) {
            let broke = def.old.reg == other.old.reg && def.new.reg != other.new.reg;
            return broke.then_some((Rule::Tie, "are tied, and must be one register"));
        }
        if tables.overlaps(def.old.reg, other.old.reg)
            || !tables.overlaps(def.new.reg, other.new.reg)
        {
            None
        } else if other.old.flags.def {
            Some((Rule::OverlappingDefs, "overlap, and both are written"))
        } else if def.old.flags.early_clobber && !other.old.flags.undef {
            Some((
                Rule::EarlyClobber,
                "overlap, and the early clobber is written before the other is read",
            ))
        } else {
            None
        }
    }
}
