//! Turns the steps of a plan into instructions. Their `dead` flags come later, from liveness.

use regdiff_reimpl::mir::{Instr, MaskOperand, Operand, RegFlags, RegOperand};
use regdiff_reimpl::reg::{PhysReg, RegMask, RegSet};

use super::palette::Form;
use super::plan::{Action, Pick, Step, Twist};
use super::{AntiDep, Feature};

// The words before the operands of inline assembly, each for one register.
const ASM_USE: i64 = 9;
const ASM_DEF: i64 = 10;
const ASM_EARLY_CLOBBER: i64 = 11;
const ASM_CLOBBER: i64 = 12;
/// No effect, a side effect, a load and a store.
const ASM_EFFECTS: [i64; 4] = [0, 1, 8, 16];

/// An instruction, with what follows its `::`.
pub struct Line {
    pub instr: Instr,
    pub access: String,
}

pub fn register(reg: PhysReg, def: bool, implicit: bool) -> Operand {
    Operand::Reg(RegOperand::new(
        reg,
        RegFlags {
            def,
            implicit,
            ..RegFlags::default()
        },
    ))
}

fn early_clobber(reg: PhysReg, implicit: bool) -> Operand {
    Operand::Reg(RegOperand::new(
        reg,
        RegFlags {
            def: true,
            implicit,
            early_clobber: true,
            ..RegFlags::default()
        },
    ))
}

fn text(words: &str) -> Operand {
    Operand::Other(words.into())
}

impl AntiDep {
    /// `None` for a step whose feature is off in this batch.
    pub(super) fn lower(&self, step: &Step) -> Option<Line> {
        let subject = self.palette.register(step.subject);
        let instr = match step.action {
            Action::Write | Action::Read | Action::Update => {
                return Some(self.ordinary(
                    self.palette.form(step.action, step.subject, step.variant)?,
                    step,
                ));
            }
            Action::Call if self.has(Feature::Calls) => self.call(step),
            Action::Assembly if self.has(Feature::Assembly) => self.assembly(step),
            Action::Kill if self.has(Feature::Markers) => self.kill(subject, step.variant),
            Action::ImplicitDef if self.has(Feature::Markers) => {
                self.instr("IMPLICIT_DEF", vec![register(subject, true, false)])
            }
            Action::DebugValue if self.has(Feature::DebugValues) => {
                let flags = RegFlags {
                    debug: true,
                    ..RegFlags::default()
                };
                self.instr(
                    "DBG_VALUE",
                    vec![
                        Operand::Reg(RegOperand::new(subject, flags)),
                        Operand::imm(0),
                    ],
                )
            }
            Action::Boundary if self.has(Feature::Boundaries) => {
                self.instr("CFI_INSTRUCTION", vec![text("def_cfa_offset 16")])
            }
            _ => None,
        };
        Some(Line {
            instr: instr?,
            access: String::new(),
        })
    }

    /// Adds the registers that the opcode declares. `None` if this LLVM lacks it.
    pub(super) fn instr(&self, name: &str, operands: Vec<Operand>) -> Option<Instr> {
        Some(self.with_declared(Instr::new(self.target.tables.opcode(name)?, operands)))
    }

    fn with_declared(&self, mut instr: Instr) -> Instr {
        let desc = self.target.tables.desc(instr.opcode);
        let defs = desc
            .implicit_defs
            .iter()
            .map(|&reg| register(reg, true, true));
        let uses = desc
            .implicit_uses
            .iter()
            .map(|&reg| register(reg, false, true));
        instr.operands.extend(defs.chain(uses));
        instr
    }

    fn ordinary(&self, form: &Form, step: &Step) -> Line {
        let tables = &self.target.tables;
        let desc = tables.desc(form.opcode);
        let twist = Some(step.twist)
            .filter(|&twist| self.allows(twist))
            .unwrap_or(Twist::None);
        let is_undef = matches!(twist, Twist::Undef | Twist::UndefWiden);
        let mut others = step.others.into_iter().cycle();
        let mut operands: Vec<Operand> = Vec::with_capacity(desc.operands.len() + 2);
        let mut address = 0..;
        for (index, operand) in desc.operands.iter().enumerate() {
            let part = operand.is_memory.then(|| address.next()).flatten();
            let Some(class) = form.classes[index] else {
                operands.push(Operand::imm(if part == Some(3) { 8 } else { 1 }));
                continue;
            };
            let mut pick = |is_subject: bool| {
                let other = if is_subject { None } else { others.next() };
                self.palette.in_class(class, other.unwrap_or(step.subject))
            };
            let holds_stack = tables.class(class).members.contains(self.stack_pointer);
            let computed = self.has(Feature::Addresses).then_some(step.access % 9);
            let reg = match (operand.tied_to, part, computed) {
                (Some(def), ..) => operands[usize::from(def)]
                    .as_reg()
                    .map_or(PhysReg::NONE, |def| def.reg),
                (_, None, _) => pick(index == form.subject || twist == Twist::Same || is_undef),
                (_, Some(0), Some(4)) => pick(step.action == Action::Read),
                (_, Some(0), Some(3 | 5 | 6)) | (_, Some(2), Some(2)) => pick(false),
                (_, Some(0), _) if holds_stack => self.stack_pointer,
                _ => PhysReg::NONE,
            };
            let def = index < desc.def_count;
            let undef = is_undef && !def && part.is_none();
            let flags = RegFlags {
                def,
                undef,
                early_clobber: operand.early_clobber,
                ..RegFlags::default()
            };
            operands.push(Operand::Reg(RegOperand::new(reg, flags)));
        }
        let mut instr = self.with_declared(Instr::new(form.opcode, operands));
        let other = self.palette.register(step.others[1]);
        let is_apart = instr
            .regs()
            .all(|operand| !tables.overlaps(operand.reg, other));
        let widened = instr
            .defs()
            .next()
            .and_then(|def| self.wider(def.reg).last());
        instr.operands.extend(match twist {
            Twist::Widen | Twist::UndefWiden => widened.map(|whole| register(whole, true, true)),
            Twist::ImplicitUse => Some(register(other, false, true)),
            Twist::ImplicitDef if is_apart => Some(register(other, true, true)),
            Twist::EarlyClobber if is_apart => Some(early_clobber(other, true)),
            _ => None,
        });
        instr.frame_setup = twist == Twist::FrameSetup;
        instr.bundled = twist == Twist::Bundled;
        Line {
            instr,
            access: self.access(desc, step.access),
        }
    }

    /// The registers that hold `reg` and exist in this mode, narrowest first.
    fn wider(&self, reg: PhysReg) -> impl Iterator<Item = PhysReg> + use<> {
        let tables = &self.target.tables;
        let limit = tables
            .class_named("gr64")
            .filter(|_| !self.target.triple.is_64_bit());
        let mut wholes = tables.super_regs(reg).to_vec();
        wholes.retain(|&whole| limit.is_none_or(|class| !class.members.contains(whole)));
        wholes.sort_by_key(|&whole| tables.sub_regs(whole).len());
        wholes.into_iter()
    }

    /// As the allocator leaves it where a value changes its width.
    fn kill(&self, part: PhysReg, variant: u8) -> Option<Instr> {
        let wholes: Vec<PhysReg> = self.wider(part).collect();
        let whole = *wholes.get(usize::from(variant / 2).checked_rem(wholes.len())?)?;
        let widens = variant.is_multiple_of(2);
        self.instr(
            "KILL",
            vec![
                register(part, true, false),
                register(part, false, false),
                register(whole, widens, true),
            ],
        )
    }

    fn call(&self, step: &Step) -> Option<Instr> {
        let named = self.masks[usize::from(step.variant) % self.masks.len()];
        let mask = match self.has(Feature::CustomMasks) && step.access % 2 == 1 {
            true => MaskOperand::Custom(Box::new(self.mask_keeping(&step.others))),
            false => MaskOperand::Named(named),
        };
        let name = if self.target.triple.is_64_bit() {
            "CALL64pcrel32"
        } else {
            "CALLpcrel32"
        };
        let mut call = self.instr(name, vec![text("&callee"), Operand::Mask(mask)])?;
        let argument = (step.variant >= 128)
            .then(|| register(self.palette.register(step.subject), false, true));
        call.operands.extend(argument);
        Some(call)
    }

    /// It keeps each register with its parts, but not the wider ones.
    fn mask_keeping(&self, picks: &[Pick]) -> RegMask {
        let kept = picks
            .iter()
            .map(|&pick| self.palette.register(pick))
            .chain([self.stack_pointer]);
        let with_parts = |reg| {
            self.target
                .tables
                .sub_regs(reg)
                .iter()
                .copied()
                .chain([reg])
        };
        RegMask::preserving(kept.flat_map(with_parts).collect::<RegSet>())
    }

    fn assembly(&self, step: &Step) -> Option<Instr> {
        let [subject, other] =
            [step.subject, step.others[0]].map(|pick| self.palette.register(pick));
        let effect = ASM_EFFECTS[usize::from(step.access) % ASM_EFFECTS.len()];
        let mut operands = vec![text("&\"\""), Operand::imm(effect)];
        let is_apart = !self.target.tables.overlaps(subject, other);
        let (kind, written) = match step.variant % 3 {
            1 if is_apart => (ASM_EARLY_CLOBBER, early_clobber(other, false)),
            2 if is_apart => (ASM_CLOBBER, early_clobber(other, true)),
            _ => (ASM_DEF, register(other, true, false)),
        };
        let (written, read) = (
            [Operand::imm(kind), written],
            [Operand::imm(ASM_USE), register(subject, false, false)],
        );
        operands.extend(
            if kind == ASM_CLOBBER {
                [read, written]
            } else {
                [written, read]
            }
            .concat(),
        );
        self.instr("INLINEASM", operands)
    }
}
