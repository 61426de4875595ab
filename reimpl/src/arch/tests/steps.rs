//! What `frame` reads of a function's first instruction, written out as in the processor's manual.
//! The processor test confirms the arithmetic. It cannot run calls, returns and what only marks a frame.
//!
//! `[sp + 8]:4` is four bytes of memory, `x[0..8]` the low byte of `x`, and `{a, b}` is `b` above `a`.
//! Writes to flags are left out.

use super::table::{Row, tables};
use crate::reg::PhysReg;
use crate::verify::budget::Budget;
use crate::verify::frame::lifted::{Lifted, place_of};
use crate::verify::semantics::{
    Access, Cell, Hash, HashPlace, Kind, Machine, Note, Op, Scope, Term, Terms,
};
use crate::verify::{Program, Stage};

tables!("steps", answer: aarch64 arm loongarch powerpc riscv systemz x86);

fn answer(row: &Row, text: &str) -> String {
    let module = row.module(text);
    let program = Program::new(&module, &row.target, Stage::Final);
    let (caller, machine) = (program.caller(0), &program.callees.machine);
    let terms = &Terms::new(Budget::of(caller.function));
    let scope = Scope::new(
        machine,
        terms,
        (&module, caller.function),
        caller.signature(),
    );
    let instr = caller.function.instrs().next().unwrap();
    let lifted = &Lifted::new(instr, &scope);
    let words = Words {
        machine,
        terms,
        lifted,
    };
    let mut all = words.step();
    let (isa, tables) = (machine.isa, machine.tables);
    if let Some(predicate) = isa.predicate(instr, tables) {
        all.push(format!(
            "if test {} is {}",
            predicate.test, predicate.outcome
        ));
    }
    if isa.calls_through_variable(instr, tables) && machine.is_call(instr) {
        all.push("calls through a variable".to_owned());
    }
    if let Some([high, cause]) = isa.register_clash(instr, tables) {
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
    machine: &'w Machine<'w>,
    terms: &'w Terms,
    lifted: &'w Lifted<'w>,
}

impl Words<'_> {
    fn step(&self) -> Vec<String> {
        let (machine, step, mut all) = (self.machine, &self.lifted.step, Vec::new());
        for (access, value) in &step.stores {
            all.push(format!("{} = {}", self.memory(access), self.term(*value)));
        }
        let is_flags = |reg| ["eflags", "nzcv", "cpsr", "cc", "carry"].contains(&self.name(reg));
        for write in self.lifted.writes.iter().filter(|it| !is_flags(it.reg)) {
            let set = |&(reg, value)| format!("{} = {}", self.name(reg), self.term(value));
            let is_named = |it: &&(PhysReg, Term)| it.0 == write.reg;
            let is_scalar = machine
                .scalar_register(machine.lanes.whole(write.reg), self.lifted.instr)
                .is_some();
            match (write.values.iter().find(is_named), &write.values[..]) {
                (Some(named), _) if is_scalar => all.push(set(named)),
                (_, []) => all.push(format!("{} = unknown", self.name(write.reg))),
                (_, values) => all.extend(values.iter().map(set)),
            }
        }
        let is_shown = |load: &String| all.iter().any(|it| it.contains(load));
        let loads = step.loads.iter().map(|load| self.memory(load));
        let loads = Vec::from_iter(loads.filter(|load| !is_shown(load)));
        all.extend(loads.iter().map(|load| format!("reads {load}")));
        all.extend(step.condition.map(|test| format!("if {}", self.term(test))));
        all.extend(step.notes.iter().map(|&note| self.note(note)));
        all
    }

    fn name(&self, reg: PhysReg) -> &str {
        self.machine.tables.reg_name(reg)
    }

    fn term(&self, term: Term) -> String {
        let terms = self.terms;
        if let Some(reg) = self.lifted.register(term, terms, self.machine) {
            return self.name(reg).to_owned();
        }
        let arguments = Vec::from_iter(terms.arguments(term).iter().map(|&it| self.term(it)));
        let arguments = arguments.join(", ");
        match terms.op(term) {
            Op::Entry(Cell::Register(whole)) => self.name(whole).to_owned(),
            Op::Constant(value) => value.to_string(),
            Op::Symbol(name) => terms.spelling(name),
            Op::Loaded(index) => self.memory(&self.lifted.step.loads[usize::from(index)]),
            Op::Undefined | Op::Opaque { .. } | Op::Outcome(_) => "unknown".to_owned(),
            Op::Slice(low) => format!("{arguments}[{low}..{}]", low + terms.bits(term)),
            Op::Concat => format!("{{{arguments}}}"),
            Op::Repeat => "sign".to_owned(),
            Op::Sum(_) | Op::Scale(_) => self.sum(term),
            Op::Less { signed } => {
                format!("{}({arguments})", if signed { "Less" } else { "Below" })
            }
            op => format!("{op:?}({arguments})"),
        }
    }

    fn sum(&self, sum: Term) -> String {
        let linear = self.terms.linear(sum);
        let part = |&(part, factor)| match factor {
            1 => self.term(part),
            -1 => format!("-{}", self.term(part)),
            _ => format!("{factor}*{}", self.term(part)),
        };
        let mut parts = Vec::from_iter(linear.parts.iter().map(part));
        parts.extend((linear.constant != 0).then(|| linear.constant.to_string()));
        parts.join(" + ").replace("+ -", "- ")
    }

    fn memory(&self, access: &Access) -> String {
        match place_of(access) {
            Some((address, Some(size))) => format!("[{}]:{size}", self.term(address)),
            Some((address, None)) => format!("[{}]", self.term(address)),
            None => "[unknown]".to_owned(),
        }
    }

    fn hash(&self, hash: Hash) -> String {
        let place = match hash.place {
            HashPlace::Register(reg) => self.name(reg).to_owned(),
            HashPlace::Memory(address) => format!("[{}]", self.term(address)),
        };
        format!(
            "hash of {} and {} in {place}",
            self.term(hash.of),
            self.term(hash.modifier)
        )
    }

    fn note(&self, note: Note) -> String {
        match note {
            Note::Marks(reg, mark) => format!("{} gets {mark:?}", self.name(reg)),
            Note::Unmarks(reg, mark) => format!("{} loses {mark:?}", self.name(reg)),
            Note::Hashes(hash) => format!("puts the {}", self.hash(hash)),
            Note::ChecksHash(hash) => format!("checks the {}", self.hash(hash)),
            Note::ReturnsTo(address) => format!("returns to {}", self.term(address)),
            Note::HidesFrame(_) => "cannot be followed".to_owned(),
            Note::Leaves | Note::Releases(_) => format!("{note:?}"),
        }
    }
}
