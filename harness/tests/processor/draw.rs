//! Draws the operands of an opcode.

use regdiff_reimpl::mir::{Instr, Operand, RegFlags, RegOperand};
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::{Class, Opcode};
use regdiff_reimpl::verify::meanings::Step;

use crate::bench::Bench;
use crate::platforms::{Choice, Slot};
use crate::random::Random;

/// The block that a branch goes to.
pub const TARGET: Operand = Operand::Block(2);

fn register(reg: PhysReg, def: bool, implicit: bool) -> RegOperand {
    let flags = RegFlags {
        def: def && reg != PhysReg::NONE,
        implicit,
        ..RegFlags::default()
    };
    RegOperand::new(reg, flags)
}

/// For an operand of which nothing is known: codes, counts and offsets are mostly small.
fn any_immediate(random: &mut Random) -> i64 {
    match random.below(8) {
        0 => 0,
        1..=3 => random.below(16) as i64,
        4 => random.below(256) as i64,
        5 => random.below(8192) as i64,
        6 => random.word() as i8 as i64,
        _ => random.word() as i64 >> random.pick(&[0, 32, 48]),
    }
}

impl Bench<'_> {
    /// The members of a class that the layout has.
    pub fn drawable(&self, class: &Class) -> Vec<PhysReg> {
        let is_placed = |reg| {
            let lanes = self.meanings.lanes(reg);
            let is_free = |lane| self.layout.holds(lane) && !self.undrawn.contains(lane.whole);
            self.meanings.is_zero(reg) || !lanes.is_empty() && lanes.iter().copied().all(is_free)
        };
        class.members.iter().filter(|&reg| is_placed(reg)).collect()
    }

    /// An instruction whose immediates are within the fields of its step. `key` alone decides the
    /// other immediates, so that opcodes which share a name get the same.
    pub fn draw(&self, opcode: Opcode, key: (u64, u64)) -> Option<(Instr, Step)> {
        let mut random = Random::of((key, self.target.tables.opcode_name(opcode)));
        // The immediates that stay as they are, if their fields hold them.
        let mut drawn = Vec::new();
        let operands = self.explicit_operands(opcode, key, &mut random, &mut drawn)?;
        let mut instr = Instr::new(opcode, operands);
        let desc = self.target.tables.desc(opcode);
        // An optional def stands for the declared one.
        let has_optional = desc.operands.iter().any(|it| it.is_optional_def);
        let defs = desc.implicit_defs.iter().filter(|_| !has_optional);
        let implied = (defs.map(|&reg| register(reg, true, true)))
            .chain((desc.implicit_uses.iter()).map(|&reg| register(reg, false, true)));
        instr.operands.extend(implied.map(Operand::Reg));
        // One field's range may depend on the value of another.
        for _ in 0..4 {
            let (step, mut is_settled) = (self.meanings.step(&instr), true);
            for field in &step.fields {
                let Some(value) = instr.imm(field.operand) else {
                    continue;
                };

                if field.holds(value) && drawn.contains(&field.operand) {
                    continue;
                }
                let mut random = Random::of((key, desc.operands.len() - field.operand, 0));
                let (least, most) = (*field.range.start(), *field.range.end());
                let span = (most.abs_diff(least) / field.multiple as u64).saturating_add(1);
                let steps = [0, span - 1, random.word() % span, random.below(span)];
                let steps = steps[random.pick(&[0, 1, 2, 2, 3, 3, 3])] as i64;
                let value = least.wrapping_add(steps.wrapping_mul(field.multiple));
                instr.operands[field.operand] = Operand::imm(value);
                drawn.push(field.operand);
                is_settled = false;
            }
            if is_settled {
                return Some((instr, step));
            }
        }
        None
    }

    fn explicit_operands(
        &self,
        opcode: Opcode,
        key: (u64, u64),
        random: &mut Random,
        chosen: &mut Vec<usize>,
    ) -> Option<Vec<Operand>> {
        let tables = &self.target.tables;
        let desc = tables.desc(opcode);
        let (mut operands, mut previous) = (Vec::<Operand>::new(), None);
        let mut free_immediates = Vec::new();
        for (index, declared) in desc.operands.iter().enumerate() {
            let slot = Slot {
                opcode: tables.opcode_name(opcode),
                desc,
                index,
                previous,
            };
            previous = (self.platform.operand)(&slot, random);
            let is_def = index < desc.def_count || declared.is_optional_def;
            let reg = match (declared.tied_to, previous, self.classes.of(opcode, index)) {
                (Some(def), ..) => operands.get(usize::from(def))?.as_reg()?.reg,
                (_, Some(Choice::Reg(name)), _) => tables.reg(name).unwrap_or(PhysReg::NONE),
                (_, Some(Choice::Imm(value)), _) => {
                    chosen.push(index);
                    operands.push(Operand::imm(value));
                    continue;
                }
                (_, Some(Choice::After(step)), class) => {
                    let number = tables.encoding(operands.last()?.as_reg()?.reg) + step;
                    let mut members = self.members[usize::from(class?.0)].iter();
                    *members.find(|&&reg| tables.encoding(reg) == number)?
                }
                (_, Some(list), _) => {
                    operands.extend(self.list(list, random)?);
                    continue;
                }
                (_, None, Some(class)) => self.member(
                    &self.members[usize::from(class.0)],
                    &operands,
                    is_def,
                    random,
                )?,
                (_, None, None) if is_def => return None,
                (_, None, None) => {
                    let mut random = Random::of((key, desc.operands.len() - index));
                    free_immediates.push(index);
                    // A step has fields only if its first immediates make sense, as these mostly do.
                    let value = if key.1 % 4 < 2 {
                        key.1 as i64 % 4
                    } else {
                        any_immediate(&mut random)
                    };
                    operands.push(Operand::imm(value));
                    continue;
                }
            };
            let mut operand = register(reg, is_def, false);
            operand.flags.early_clobber = declared.early_clobber && is_def;
            operand.tied_def = declared.tied_to;
            operands.push(Operand::Reg(operand));
        }
        // The tables do not say which operand of a branch is its target.
        if desc.is_branch() && !free_immediates.is_empty() {
            let ends = [0, free_immediates.len() - 1];
            let is_indirect = desc.is_barrier() && operands.iter().any(|it| it.as_reg().is_some());
            if !is_indirect || random.one_in(2) {
                operands[free_immediates[random.pick(&ends)]] = TARGET;
            }
        }
        Some(operands)
    }

    /// Sometimes it is the register of an earlier operand, but two results never share one.
    fn member(
        &self,
        members: &[PhysReg],
        earlier: &[Operand],
        is_def: bool,
        random: &mut Random,
    ) -> Option<PhysReg> {
        let earlier = || earlier.iter().filter_map(Operand::as_reg);
        let is_free = |reg: &PhysReg| {
            let mut taken = earlier().filter(|it| it.flags.early_clobber || is_def && it.flags.def);
            !taken.any(|it| self.target.tables.overlaps(it.reg, *reg))
        };
        let repeated = earlier().next_back().map(|it| it.reg);
        let repeated = repeated.filter(|reg| members.contains(reg) && random.one_in(5));
        let drawn = std::iter::repeat_with(|| random.pick(members)).take(members.len().min(1) * 8);
        repeated.into_iter().chain(drawn).find(is_free)
    }

    fn list(&self, list: Choice, random: &mut Random) -> Option<Vec<Operand>> {
        let Choice::List {
            class,
            are_defs,
            are_consecutive,
        } = list
        else {
            return None;
        };
        let tables = &self.target.tables;
        let mut regs = self.drawable(tables.class_named(class)?);
        regs.sort_by_key(|&reg| tables.encoding(reg));
        let length = 2 + random.below(4) as usize;
        while regs.len() > length {
            let gone = match are_consecutive {
                true => random.pick(&[0, regs.len() - 1]),
                false => random.below(regs.len() as u64) as usize,
            };
            regs.remove(gone);
        }
        let operand = |reg| Operand::Reg(register(reg, are_defs, false));
        Some(regs.into_iter().map(operand).collect())
    }
}
