//! What a single instruction demands of its registers, whatever they hold.

use super::semantics::{Kind, Machine};
use crate::mir::{Instr, Operand, RegOperand};
use crate::reg::PhysReg;
use crate::target::{ClassId, OperandClasses, Subtarget};

/// A demand that an instruction does not meet. It names operands by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unmet {
    Class {
        operand: usize,
        class: ClassId,
    },
    Tie {
        read: usize,
        def: usize,
    },
    EarlyClobber {
        read: usize,
        def: usize,
    },
    /// `cause` needs a prefix under which `register` cannot be encoded.
    Prefix {
        register: PhysReg,
        cause: PhysReg,
    },
}

pub(super) struct Encoding<'r, 'a> {
    pub machine: &'r Machine<'a>,
    pub classes: OperandClasses<'a>,
}

impl Unmet {
    /// The register that is wrong, and the one that it is wrong with.
    pub fn registers(self, instr: &Instr) -> [PhysReg; 2] {
        let of = |indices: [usize; 2]| indices.map(|index| instr.reg(index).unwrap_or_default());
        match self {
            Self::Class { operand, .. } => of([operand; 2]),
            Self::Tie { read, def } | Self::EarlyClobber { read, def } => of([read, def]),
            Self::Prefix { register, cause } => [register, cause],
        }
    }
}

impl<'r, 'a> Encoding<'r, 'a> {
    pub fn new(machine: &'r Machine<'a>, subtarget: &Subtarget) -> Self {
        Self {
            machine,
            classes: OperandClasses::new(machine.target, subtarget),
        }
    }

    pub fn unmet(&self, instr: &Instr) -> Vec<Unmet> {
        let tables = self.machine.tables;
        let mut unmet = self.outside_classes(instr);
        for (read, operand) in registers(instr).filter(|it| !it.1.flags.def) {
            for (def, written) in registers(instr).filter(|it| it.1.flags.def) {
                if operand.tied_def == Some(def as u16) {
                    unmet.extend((operand.reg != written.reg).then_some(Unmet::Tie { read, def }));
                } else if written.flags.early_clobber
                    && !operand.flags.undef
                    && !self.machine.isa.encodes_anyway(instr, read, tables)
                    && tables.overlaps(operand.reg, written.reg)
                {
                    unmet.push(Unmet::EarlyClobber { read, def });
                }
            }
        }
        let clash = self.machine.isa.register_clash(instr, tables);
        unmet.extend(clash.map(|[register, cause]| Unmet::Prefix { register, cause }));
        unmet
    }

    fn outside_classes(&self, instr: &Instr) -> Vec<Unmet> {
        let is_outside = |(operand, class): (usize, ClassId)| {
            // Inline assembly may give any number as a class.
            let members = &self.machine.tables.classes().nth(class.0.into())?.1.members;
            let reg = instr.reg(operand)?;
            // x87 names its registers by their place on a stack.
            let is_plain = || {
                self.machine
                    .isa
                    .is_plain_operand(self.machine.tables.reg_name(reg))
            };
            (!members.contains(reg)
                && (self.machine.kind(instr) != Kind::InlineAsm || is_plain())
                && !(self.machine.isa).encodes_anyway(instr, operand, self.machine.tables))
            .then_some(Unmet::Class { operand, class })
        };
        if self.machine.kind(instr) == Kind::InlineAsm {
            let groups = instr
                .asm_groups()
                .filter_map(|it| Some((ClassId(it.class()?), it.operands)));
            let operands =
                groups.flat_map(|(class, places)| places.map(move |place| (place, class)));
            return operands.filter_map(is_outside).collect();
        }
        let explicit = instr.operands.iter().take_while(|it| !it.is_implicit());
        let classed = |index| Some((index, self.classes.of(instr.opcode, index)?));
        (0..explicit.count())
            .filter_map(classed)
            .filter_map(is_outside)
            .collect()
    }

    /// Completes a sentence about the register that is wrong.
    pub fn why(&self, unmet: Unmet, instr: &Instr) -> String {
        let other = self.machine.name(unmet.registers(instr)[1]);
        match unmet {
            Unmet::Class { class, .. } => {
                let class = &self.machine.tables.class(class).name;
                format!("is not in the class {class}, which the operand needs")
            }
            Unmet::Tie { .. } => format!("is tied to {other}, and the two must be one register"),
            Unmet::EarlyClobber { .. } => {
                format!(
                    "is an input, and overlaps {other}, which is written before the inputs are read"
                )
            }
            Unmet::Prefix { .. } => format!("cannot be encoded together with {other}"),
        }
    }
}

fn registers(instr: &Instr) -> impl Iterator<Item = (usize, &RegOperand)> {
    let operands = instr.operands.iter().map(Operand::as_reg).enumerate();
    operands
        .filter_map(|(index, operand)| Some((index, operand.filter(|it| it.reg != PhysReg::NONE)?)))
}
