//! What a function's first instruction does, written out as in the processor's manual.
//!
//! `[sp + 8]:4` is four bytes of memory. `part` marks a load that extends or a store that truncates.

use super::table::{Row, tables};
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::Target;
use crate::text::print_operand;
use crate::verify::effect::{Effect, Expr, Kind, Location, Sum, Transfer};
use crate::verify::{Program, Stage};

tables!("effects", answer: aarch64 arm loongarch powerpc riscv systemz x86);

fn answer(row: &Row, text: &str) -> String {
    let (module, target) = (row.module(text), &*row.target);
    let program = Program::new(&module, target, Stage::Final);
    let (caller, machine) = (program.caller(0), &program.machine);
    let instr = caller.function.instrs().next().unwrap();
    let mut effects = Vec::new();
    machine.decode(instr, &caller.signature(), &mut effects);
    let words = Words { instr, target };
    let mut all = Vec::from_iter(effects.iter().map(|effect| words.effect(effect)));
    let (isa, tables) = (machine.isa, machine.tables);
    if let Some(constant) = isa.pooled_constant(instr, caller.function, tables) {
        all.push(format!("loads {constant}"));
    }
    if let Some(predicate) = isa.predicate(instr, tables) {
        all.push(format!(
            "if test {} is {}",
            predicate.test, predicate.outcome
        ));
    }
    if isa.calls_through_variable(instr, tables) && machine.is_call(instr) {
        all.push("calls through a variable".to_owned());
    }
    if let Some([high, cause]) = isa.prefix_clash(instr, tables) {
        all.push(format!(
            "{} clashes with {}",
            words.name(high),
            words.name(cause)
        ));
    }
    if machine.kind(instr) != Kind::Ordinary {
        all.push(format!("{:?}", machine.kind(instr)));
    }
    all.join("; ")
}

struct Words<'w> {
    instr: &'w Instr,
    target: &'w Target,
}

impl Words<'_> {
    fn name(&self, reg: PhysReg) -> &str {
        self.target.tables.reg_name(reg)
    }

    fn place(&self, location: Location) -> String {
        match (location.register(self.instr), location) {
            (Some(reg), _) => self.name(reg).to_owned(),
            (None, Location::Operand(index)) => {
                print_operand(&self.instr.operands[usize::from(index)], self.target)
            }
            (None, Location::Reg(_)) => "nothing".to_owned(),
        }
    }

    fn sum(&self, sum: &Sum) -> String {
        let term = |(location, factor)| match factor {
            1 => self.place(location),
            -1 => format!("-{}", self.place(location)),
            _ => format!("{factor}*{}", self.place(location)),
        };
        let mut terms = Vec::from_iter(sum.terms().map(term));
        if sum.offset != 0 || terms.is_empty() {
            terms.push(sum.offset.to_string());
        }
        terms.join(" + ").replace("+ -", "- ")
    }

    fn expr(&self, expr: &Expr) -> String {
        match *expr {
            Expr::Sum(sum) => self.sum(&sum),
            Expr::Binary(operator, one, other) => {
                format!("{operator:?}({}, {})", self.place(one), self.place(other))
            }
            Expr::Insert { of, keep, set } => format!("{} & {keep:#x} | {set:#x}", self.place(of)),
            Expr::SignedWord(sum) => format!("signed word of {}", self.sum(&sum)),
            Expr::BitsOf(of) => format!("bits of {}", self.place(of)),
            Expr::RotatedWord(of, by) => format!("{} rotated by {by}", self.place(of)),
            Expr::Packed(fields) => format!("fields {fields:08b}"),
            Expr::Field(of, bit) => format!("field {bit:08b} of {}", self.place(of)),
            Expr::Opaque => "unknown".to_owned(),
        }
    }

    fn memory(&self, transfer: &Transfer) -> String {
        let part = if transfer.whole { "" } else { " part" };
        format!("[{}]:{}{part}", self.sum(&transfer.address), transfer.size)
    }

    fn effect(&self, effect: &Effect) -> String {
        match *effect {
            Effect::Set(to, expr) => format!("{} = {}", self.place(to), self.expr(&expr)),
            Effect::Load(it) => format!("{} = {}", self.place(it.register), self.memory(&it)),
            Effect::Store(it) => format!("{} = {}", self.memory(&it), self.place(it.register)),
            Effect::Reads(at) => format!("reads [{}]", self.sum(&at)),
            Effect::Writes(at, None) => format!("writes [{}]", self.sum(&at)),
            Effect::Writes(at, Some(size)) => format!("writes [{}]:{size}", self.sum(&at)),
            Effect::Marks(reg, mark) => format!("{} gets {mark:?}", self.name(reg)),
            Effect::Unmarks(reg, mark) => format!("{} loses {mark:?}", self.name(reg)),
            Effect::Compares(one, other) => {
                format!("compares {}, {}", self.place(one), self.place(other))
            }
            Effect::Branches { to, if_equal } => {
                format!("to {to} if {}equal", if if_equal { "" } else { "not " })
            }
            Effect::CountsDown(reg) => format!("counts {} down", self.name(reg)),
            Effect::ReturnsTo(at) => format!("returns to {}", self.sum(&at)),
            Effect::ReturnsThrough(at) => format!("returns to [{}]", self.sum(&at)),
            Effect::Unfollowable(_) => "cannot be followed".to_owned(),
            other => format!("{other:?}"),
        }
    }
}
