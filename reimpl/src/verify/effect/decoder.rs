//! The instruction that an [`super::Isa`] is asked about, and the words in which it answers.

use super::{Effect, Expr, Kind, Location, Signature, Sum, Transfer};
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;
use crate::target::OpcodeDesc;
use crate::verify::machine::Machine;

pub struct Decoder<'d> {
    pub machine: &'d Machine<'d>,
    /// The function that the instruction is in.
    pub function: &'d Signature<'d>,
    pub instr: &'d Instr,
    /// The opcode's.
    pub name: &'d str,
    effects: &'d mut Vec<Effect>,
}

impl Machine<'_> {
    /// Appends the effects of `instr`, which is in `function`. A bundle's members are decoded one by one.
    pub fn decode(&self, instr: &Instr, function: &Signature, effects: &mut Vec<Effect>) {
        let mut decoder = Decoder {
            machine: self,
            function,
            instr,
            name: self.opcode(instr),
            effects,
        };
        match self.kind(instr) {
            Kind::Copy => decoder.copy(0, 1),
            _ if self.is_annotation(instr) => {}
            _ => self.isa.decode(&mut decoder),
        }
    }
}

impl<'d> Decoder<'d> {
    pub fn desc(&self) -> &'d OpcodeDesc {
        self.machine.tables.desc(self.instr.opcode)
    }

    /// The size of a general register.
    pub fn word(&self) -> i64 {
        self.machine.word
    }

    pub fn vector_bytes(&self) -> i64 {
        self.machine.abi.vector_bytes(self.function)
    }

    pub fn named(&self, name: &str) -> PhysReg {
        self.machine.tables.reg(name).unwrap_or_default()
    }

    /// The physical register of an operand, else `$noreg`.
    pub fn reg(&self, index: usize) -> PhysReg {
        self.instr.reg(index).unwrap_or_default()
    }

    /// An immediate operand, else 0.
    pub fn imm(&self, index: usize) -> i64 {
        self.instr.imm(index).unwrap_or(0)
    }

    /// Whether two operands name the same register.
    pub fn same(&self, one: usize, other: usize) -> bool {
        match [one, other].map(|index| self.instr.operands.get(index)) {
            [Some(Operand::Reg(one)), Some(Operand::Reg(other))] => one.reg == other.reg,
            [Some(Operand::Virtual(one)), Some(Operand::Virtual(other))] => {
                let [a, b] = [one, other].map(|reg| reg.suffix.split([':', '(']).next());
                one.name == other.name && a == b
            }
            _ => false,
        }
    }

    /// An operand's value. `$noreg` and a zero register count as 0.
    pub fn value(&self, index: usize) -> Sum {
        match self.instr.operands.get(index) {
            Some(Operand::Imm(immediate)) => Sum::constant(immediate.value),
            Some(Operand::Reg(operand)) if self.machine.is_zero(operand.reg) => Sum::constant(0),
            _ => Sum::of(index),
        }
    }

    pub fn is_zero(&self, index: usize) -> bool {
        self.value(index) == Sum::constant(0)
    }

    pub fn stack(&self) -> Sum {
        Sum::of(self.machine.stack_pointer)
    }

    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn set(&mut self, to: impl Into<Location>, value: impl Into<Expr>) {
        self.emit(Effect::Set(to.into(), value.into()));
    }

    pub fn copy(&mut self, to: usize, from: usize) {
        self.set(to, self.value(from));
    }

    /// Says that a register which the instruction lists as a def keeps its value.
    pub fn keep(&mut self, reg: PhysReg) {
        self.set(reg, Sum::of(reg));
    }

    pub fn move_stack(&mut self, amount: i64) {
        self.set(self.machine.stack_pointer, self.stack() + amount);
    }

    /// Loads all of a register if the opcode loads, and stores it otherwise.
    pub fn transfer(&mut self, register: impl Into<Location>, address: Sum, size: i64) {
        self.transfer_as(!self.desc().may_store(), register, address, size, true);
    }

    /// The same for a load that extends, or a store that truncates.
    pub fn transfer_part(&mut self, register: impl Into<Location>, address: Sum, size: i64) {
        self.transfer_as(!self.desc().may_store(), register, address, size, false);
    }

    /// The same for registers in consecutive slots.
    pub fn transfer_all<L: Into<Location>>(
        &mut self,
        registers: impl IntoIterator<Item = L>,
        address: Sum,
        size: i64,
    ) {
        for (register, index) in registers.into_iter().zip(0..) {
            self.transfer(register, address + index * size, size);
        }
    }

    pub fn load(&mut self, register: impl Into<Location>, address: Sum, size: i64) {
        self.transfer_as(true, register, address, size, true);
    }

    pub fn store(&mut self, register: impl Into<Location>, address: Sum, size: i64) {
        self.transfer_as(false, register, address, size, true);
    }

    fn transfer_as(
        &mut self,
        is_load: bool,
        register: impl Into<Location>,
        address: Sum,
        size: i64,
        whole: bool,
    ) {
        let transfer = Transfer {
            register: register.into(),
            address,
            size,
            whole,
        };
        self.emit(match is_load {
            true => Effect::Load(transfer),
            false => Effect::Store(transfer),
        });
    }

    /// An opaque operation on the memory at `address`.
    pub fn access(&mut self, address: Sum) {
        if self.desc().may_load() {
            self.emit(Effect::Reads(address));
        }
        if self.desc().may_store() {
            self.emit(Effect::Writes(address, None));
        }
    }

    pub fn compare(&mut self, one: usize, other: usize) {
        self.emit(Effect::Compares(one.into(), other.into()));
    }

    /// A branch on the last comparison, to the block in operand `target`.
    pub fn branch(&mut self, target: usize, if_equal: bool) {
        if let Some(&Operand::Block(to)) = self.instr.operands.get(target) {
            self.emit(Effect::Branches { to, if_equal });
        }
    }

    pub fn cannot_follow(&mut self, reason: &'static str) {
        self.emit(Effect::Unfollowable(reason));
    }

    /// Whether it names a routine whose name starts with `prefix`.
    pub fn calls(&self, prefix: &str) -> bool {
        self.instr
            .symbol()
            .is_some_and(|symbol| symbol.name.starts_with(prefix))
    }

    /// The parts of the physical register in an operand that have one of these sub-register indices.
    pub fn parts(&self, index: usize, indices: &[&str]) -> Vec<PhysReg> {
        let parts = self.machine.tables.indexed_sub_regs(self.reg(index));
        parts
            .filter(|(name, _)| indices.contains(name))
            .map(|(_, part)| part)
            .collect()
    }
}
