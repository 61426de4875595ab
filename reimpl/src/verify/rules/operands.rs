//! Can each instruction be encoded with the registers that it was given? A proof of values follows
//! registers by their names, and so cannot see that the processor would read another, or refuse.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{Function, Instr, Module, Operand, RegOperand};
use crate::reg::PhysReg;
use crate::target::{ClassId, Opcode, OperandClasses};
use crate::verify::effect::Kind;
use crate::verify::fault::quote;
use crate::verify::machine::Machine;

/// A register that an operand may not have.
pub(super) struct Breach<'a> {
    pub instr: &'a Instr,
    pub register: PhysReg,
    /// Which demand it breaks.
    pub demand: &'static str,
    pub message: String,
}

/// The first breach of the later version. One that the earlier version has in an instruction with
/// the same opcode is not the fault of a pass in between.
pub(super) fn first_breach<'a>(
    machine: &Machine<'a>,
    [(module, earlier), (_, later)]: [(&'a Module, &'a Function); 2],
) -> Option<Breach<'a>> {
    let subtarget = module.ir_function(earlier).subtarget(machine.target);
    let rule = Operands {
        machine,
        classes: OperandClasses::new(machine.target, &subtarget),
    };
    let mut breaches = later.instrs().filter_map(|it| rule.breach(it)).peekable();
    let key = |breach: &Breach| (breach.instr.opcode, breach.demand);
    let inherited: FxHashSet<(Opcode, &str)> = match breaches.peek() {
        Some(_) => (earlier
            .instrs()
            .filter_map(|it| Some(key(&rule.breach(it)?))))
        .collect(),
        None => FxHashSet::default(),
    };
    (breaches.find(|it| !inherited.contains(&key(it))))
        .or_else(|| rule.moved_from_fixed(earlier, later))
}

struct Operands<'r, 'a> {
    machine: &'r Machine<'a>,
    classes: OperandClasses<'a>,
}

impl<'a> Operands<'_, 'a> {
    fn breach(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        if self.machine.is_annotation(instr) {
            return None;
        }
        (self.outside_class(instr))
            .or_else(|| self.untied(instr))
            .or_else(|| self.read_after_clobber(instr))
            .or_else(|| self.unencodable(instr))
    }

    fn report(
        &self,
        instr: &'a Instr,
        register: PhysReg,
        demand: &'static str,
        why: &str,
    ) -> Breach<'a> {
        let (quoted, name) = (
            quote(instr, self.machine.target),
            self.machine.name(register),
        );
        Breach {
            instr,
            register,
            demand,
            message: format!("in {quoted}, {name} {why}"),
        }
    }

    fn outside_class(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        let tables = self.machine.tables;
        let desc = tables.desc(instr.opcode);
        let is_outside = |(operand, class): (&Operand, ClassId)| {
            let (reg, class) = (
                physical(operand)?.reg,
                tables.classes().nth(class.0.into())?.1,
            );
            let why = || {
                format!(
                    "is not in the class {}, which the operand needs",
                    class.name
                )
            };
            (!class.members.contains(reg)).then(|| self.report(instr, reg, "class", &why()))
        };
        if self.machine.kind(instr) == Kind::InlineAsm {
            let classed = instr
                .asm_groups()
                .filter_map(|it| Some((ClassId(it.class()?), it.operands)));
            let mut operands = classed.flat_map(|(class, places)| {
                places.filter_map(move |place| Some((instr.operands.get(place)?, class)))
            });
            return operands.find_map(is_outside);
        }
        // The class of a tail call's target depends on the convention, which `preserved` follows.
        if desc.is_call() && desc.is_return() {
            return None;
        }
        let explicit = instr.operands.iter().take_while(|it| !it.is_implicit());
        let classed = |(index, operand)| Some((operand, self.classes.of(instr.opcode, index)?));
        explicit
            .enumerate()
            .filter_map(classed)
            .find_map(is_outside)
    }

    fn untied(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        instr.uses().find_map(|read| {
            let written = physical(instr.operands.get(usize::from(read.tied_def?))?)?.reg;
            let why = || {
                format!(
                    "is tied to {}, and the two must be one register",
                    self.machine.name(written)
                )
            };
            (written != read.reg).then(|| self.report(instr, read.reg, "tie", &why()))
        })
    }

    fn read_after_clobber(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        let operands = || {
            (0..)
                .zip(&instr.operands)
                .filter_map(|(index, it)| Some((index, physical(it)?)))
        };
        let explicit = || operands().filter(|(_, it)| !it.flags.implicit);
        let is_early = |(_, it): &(u16, &RegOperand)| it.flags.def && it.flags.early_clobber;
        explicit().filter(is_early).find_map(|(index, written)| {
            let is_harmed = |(_, read): &(u16, &RegOperand)| {
                !read.flags.def
                    && !read.flags.undef
                    && read.tied_def != Some(index)
                    && self.machine.tables.overlaps(read.reg, written.reg)
            };
            let why =
                "is an input, and overlaps a result that is written before the inputs are read";
            Some(self.report(
                instr,
                explicit().find(is_harmed)?.1.reg,
                "early-clobber",
                why,
            ))
        })
    }

    fn unencodable(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        let [register, cause] = self.machine.isa.prefix_clash(instr, self.machine.tables)?;
        let why = format!(
            "cannot be encoded together with {}",
            self.machine.name(cause)
        );
        Some(self.report(instr, register, "encoding", &why))
    }

    /// The text of inline assembly may name the register that a constraint fixes, so no pass may change it.
    fn moved_from_fixed(&self, earlier: &'a Function, later: &'a Function) -> Option<Breach<'a>> {
        let assembly = |function: &'a Function| {
            let instrs = function
                .instrs()
                .filter(|it| self.machine.kind(it) == Kind::InlineAsm);
            instrs.filter_map(|instr| Some((&*instr.symbol()?.name, instr)))
        };
        let mut originals = FxHashMap::<&str, Vec<&Instr>>::default();
        assembly(earlier).for_each(|(text, instr)| originals.entry(text).or_default().push(instr));
        assembly(later).find_map(|(text, instr)| {
            let mut moves = originals
                .get(text)?
                .iter()
                .map(|original| moved(original, instr));
            let [fixed, register] = moves.next()?.filter(|_| moves.all(|it| it.is_some()))?;
            let why = format!(
                "stands where a constraint names {}",
                self.machine.name(fixed)
            );
            Some(self.report(instr, register, "fixed-register", &why))
        })
    }
}

fn physical(operand: &Operand) -> Option<&RegOperand> {
    operand.as_reg().filter(|it| it.reg != PhysReg::NONE)
}

/// The first fixed register of `original` that is another in `instr`, and that other.
fn moved(original: &Instr, instr: &Instr) -> Option<[PhysReg; 2]> {
    let groups = original.asm_groups().zip(instr.asm_groups());
    let fixed = groups.filter(|(old, _)| old.is_fixed());
    let mut places = fixed.flat_map(|(old, new)| old.operands.zip(new.operands));
    places.find_map(|(old, new)| {
        Some([original.reg(old)?, instr.reg(new)?]).filter(|[old, new]| old != new)
    })
}
