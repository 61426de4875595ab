//! What a rename may not do to a single instruction, whatever its registers hold.

use super::FunctionFacts;
use super::fault::{RenameFault, RenameRule, name, quote};
use crate::mir::{Instr, RegOperand};
use crate::reg::PhysReg;
use crate::verify::encoding::{Encoding, Unmet};

pub(super) struct Limits<'r, 'a> {
    pub facts: &'r FunctionFacts,
    pub encoding: Encoding<'r, 'a>,
}

/// The same operand in both versions.
#[derive(Clone, Copy)]
struct OperandPair<'a> {
    index: usize,
    old: &'a RegOperand,
    new: &'a RegOperand,
}

impl OperandPair<'_> {
    fn is_rename(&self) -> bool {
        self.old.reg != self.new.reg
    }
}

/// A rule, the register that breaks it and the other that is involved, and the end of a sentence.
type Broken = (RenameRule, [PhysReg; 2], String);

impl Limits<'_, '_> {
    pub fn faults(&self, before: &Instr, after: &Instr) -> Vec<RenameFault> {
        let operands = before.operands.iter().zip(&after.operands).enumerate();
        let changes = operands.filter_map(|(index, (old, new))| {
            Some(OperandPair {
                index,
                old: old.as_reg()?,
                new: new.as_reg()?,
            })
        });
        let mut broken = Vec::new();
        for change in changes.clone().filter(OperandPair::is_rename) {
            broken.extend(self.refusal(after, change));
            // Each pair of operands is looked at once.
            let is_new = |other: &OperandPair| !other.is_rename() || other.index > change.index;
            for other in changes.clone().filter(is_new) {
                let conflict = self
                    .conflict(after, change, other)
                    .or_else(|| self.conflict(after, other, change));
                broken.extend(conflict.map(|(rule, how)| {
                    let registers = [change.new.reg, other.new.reg];
                    let [one, two] = registers.map(|reg| self.name(reg));
                    (rule, registers, format!("{one} and {two} {how}"))
                }));
            }
        }
        if changes.clone().any(|change| change.is_rename()) {
            let is_refused = |new: &Broken| {
                new.0 == RenameRule::Class && broken.iter().any(|old| old.1 == new.1)
            };
            let unmet = self.newly_unmet(before, after).filter(|it| !is_refused(it));
            broken.extend(unmet.collect::<Vec<_>>());
        }
        let fault = |(rule, registers, what): Broken| RenameFault {
            rule,
            registers: registers.to_vec(),
            line: after.line,
            crosses_blocks: false,
            message: format!("in {}, {what}", quote(after, self.encoding.machine.target)),
        };
        broken.into_iter().map(fault).collect()
    }

    fn name(&self, reg: PhysReg) -> String {
        name(reg, self.encoding.machine.target)
    }

    /// The demands of the encoding that held before and do not now. Each names a new register first.
    fn newly_unmet(&self, before: &Instr, after: &Instr) -> impl Iterator<Item = Broken> {
        let inherited = self.encoding.unmet(before);
        let is_clash = |unmet: &Unmet| matches!(unmet, Unmet::Prefix { .. });
        let is_new = move |unmet: &Unmet| {
            !(inherited.iter()).any(|old| old == unmet || is_clash(old) && is_clash(unmet))
        };
        self.encoding
            .unmet(after)
            .into_iter()
            .filter(is_new)
            .map(|unmet| {
                let ([old, _], [wrong, other]) = (unmet.registers(before), unmet.registers(after));
                let pair = if wrong == old {
                    [other, wrong]
                } else {
                    [wrong, other]
                };
                let (rule, registers) = match unmet {
                    Unmet::Class { .. } => (RenameRule::Class, [wrong, old]),
                    Unmet::Tie { .. } => (RenameRule::Tie, pair),
                    Unmet::EarlyClobber { .. } => (RenameRule::EarlyClobber, pair),
                    Unmet::Prefix { .. } => (RenameRule::HighByteRex, [wrong, other]),
                };
                let why = self.encoding.why(unmet, after);
                (rule, registers, format!("{} {why}", self.name(wrong)))
            })
    }

    /// Why an operand may not have its new register, although that may be encodable.
    fn refusal(&self, instr: &Instr, OperandPair { old, new, .. }: OperandPair) -> Option<Broken> {
        let tables = self.encoding.machine.tables;
        let desc = tables.desc(instr.opcode);
        let declared = if old.flags.def {
            &desc.implicit_defs
        } else {
            &desc.implicit_uses
        };
        let is_abi = desc.is_call()
            || desc.is_return()
            || tables.opcode_name(instr.opcode).starts_with("INLINEASM");
        let registers = [new.reg, old.reg];
        let reserved = registers
            .into_iter()
            .find(|reg| self.facts.reserved.contains(*reg));
        let mut classes = tables.classes().map(|(_, class)| &class.members);
        let (rule, why) = if old.flags.implicit && (is_abi || declared.contains(&old.reg)) {
            (
                RenameRule::FixedRegister,
                "that register is fixed".to_owned(),
            )
        } else if let Some(reserved) = reserved {
            (
                RenameRule::Reserved,
                format!("{} is reserved", self.name(reserved)),
            )
        } else if !classes.any(|members| members.contains(old.reg) && members.contains(new.reg)) {
            (RenameRule::Class, "no class has both".to_owned())
        } else {
            return None;
        };
        let [new, old] = registers.map(|reg| self.name(reg));
        Some((
            rule,
            registers,
            format!("{new} cannot replace {old}: {why}"),
        ))
    }

    /// The rule between a def and another operand that only the original shows, and that is broken now.
    fn conflict(
        &self,
        instr: &Instr,
        def: OperandPair,
        other: OperandPair,
    ) -> Option<(RenameRule, &'static str)> {
        let (tables, flags) = (self.encoding.machine.tables, other.old.flags);
        if !def.old.flags.def {
            return None;
        }
        if flags.def {
            let meet = !tables.overlaps(def.old.reg, other.old.reg)
                && tables.overlaps(def.new.reg, other.new.reg);
            return meet.then_some((RenameRule::OverlappingDefs, "overlap, and both are written"));
        }
        // A predicated write says with an implicit read that it may leave the old value in place.
        let may_keep = flags.implicit
            && !flags.undef
            && other.old.tied_def.is_none()
            && !def.old.flags.implicit
            && other.old.reg == def.old.reg
            && !tables
                .desc(instr.opcode)
                .implicit_uses
                .contains(&other.old.reg);
        (may_keep && def.new.reg != other.new.reg)
            .then_some((RenameRule::Tie, "are tied, and must be one register"))
    }
}
