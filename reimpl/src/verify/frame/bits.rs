//! Follows the low bits of the stack pointer, and of the values that it is made from.
//!
//! Where the stack pointer only moves by constants, its distance from the entry's says all. In any
//! other function, each register and spill slot is followed too.

use super::evaluate::Evaluator;
use super::state::{MAX_SLOTS, State};
use super::value::Value;
use super::walk::Walk;
use crate::mir::{Instr, MemBase, MemOperand, Operand, RegOperand};
use crate::reg::PhysReg;
use crate::verify::effect::{
    Bits, Doubt, Effect, Expr, Inputs, Kind, Location, Operator, Sum, low_mask,
};
use crate::verify::machine::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    entry: (Value, Bits),
    /// A value that the stack pointer has had, with its bits.
    stack: (Value, Bits),
    /// By whole register. One that is not here can hold anything, and no address on the stack.
    pub registers: Vec<(PhysReg, Bits)>,
    /// The words that llc itself has stored, by their address.
    pub slots: Vec<(Value, Bits)>,
}

/// What one instruction writes.
#[derive(Default)]
pub struct WrittenBits {
    pub registers: Vec<(PhysReg, Bits)>,
    /// With the address and the size.
    slots: Vec<(Value, i64, Bits)>,
}

impl WrittenBits {
    pub fn stack(&self, machine: &Machine) -> Option<Bits> {
        let written = self.registers.iter().rfind(|it| machine.is_stack(it.0));
        written.map(|it| it.1)
    }
}

impl KnownBits {
    pub fn on_entry(entry: Bits, machine: &Machine) -> Self {
        let entry = (Value::entry(machine.stack_pointer), entry);
        Self {
            entry,
            stack: entry,
            registers: Vec::new(),
            slots: Vec::new(),
        }
    }

    /// A base is not recorded only after a callee has popped an unknown amount.
    fn of_stack(&self, stack: Value) -> Bits {
        let from = |known| match (stack, known) {
            (Value::At(base, offset), (Value::At(known, at), bits)) if base == known => {
                Some(Bits::from(offset.wrapping_sub(at)) + bits)
            }
            _ => None,
        };
        let known = from(self.stack).or_else(|| from(self.entry));
        known.unwrap_or(address(Doubt::Trusted))
    }

    /// Keeps what holds in both, where the stack pointers are `stacks` and become `joined`.
    pub fn join(&mut self, other: &Self, stacks: [Value; 2], joined: Value) -> bool {
        let before = self.clone();
        let stack = self.of_stack(stacks[0]).either(other.of_stack(stacks[1]));
        self.stack = (joined, stack);
        let free = Bits::unknown(Doubt::Free);
        for (reg, bits) in &mut self.registers {
            *bits = bits.either(find(&other.registers, *reg).unwrap_or(free));
        }
        for &(reg, bits) in &other.registers {
            if find(&self.registers, reg).is_none() {
                self.registers.push((reg, free.either(bits)));
            }
        }
        self.slots.retain_mut(|(place, bits)| {
            let other = find(&other.slots, *place);
            *bits = bits.either(other.unwrap_or(*bits));
            other.is_some()
        });
        *self != before
    }
}

fn find<K: PartialEq>(list: &[(K, Bits)], key: K) -> Option<Bits> {
    list.iter().find(|it| it.0 == key).map(|it| it.1)
}

fn address(doubt: Doubt) -> Bits {
    let mut bits = Bits::unknown(doubt);
    bits.is_address = true;
    bits
}

impl State {
    /// Those of an address at a known distance from the entry's stack pointer.
    pub fn bits_at(&self, height: i64) -> Bits {
        self.bits.entry.1 + height
    }

    /// The state on an edge that is taken only if the stack pointer equals `reg`.
    pub fn with_stack_equal_to(&self, reg: PhysReg, machine: &Machine) -> Option<Self> {
        let bits = self.bits_of(reg, machine);
        (bits.known_low() > self.bits_of(machine.stack_pointer, machine).known_low()).then(|| {
            let mut state = self.clone();
            state.bits.stack = (self.stack, bits);
            state
        })
    }

    pub fn bits_of(&self, reg: PhysReg, machine: &Machine) -> Bits {
        let whole = match machine.is_stack(reg) {
            true => machine.stack_pointer,
            false => machine.general(reg),
        };
        let value = self.read(whole, machine);
        match (value, value.height(machine)) {
            _ if machine.is_zero(reg) => 0.into(),
            (_, Some(height)) => self.bits_at(height),
            _ if whole == machine.stack_pointer => self.bits.of_stack(value),
            (Value::Const(value), _) => value.into(),
            _ => find(&self.bits.registers, whole).unwrap_or(match value {
                Value::Untracked => Bits::unknown(Doubt::Lost),
                _ if value.is_followed(machine) => self.bits.of_stack(value),
                _ => Bits::unknown(Doubt::Free),
            }),
        }
    }
}

impl Evaluator<'_, '_> {
    pub fn bits(&self, location: Location) -> Bits {
        let machine = self.caller.machine();
        match location {
            Location::Reg(reg) => self.state.bits_of(reg, machine),
            Location::Operand(index) => match self.instr.operands.get(usize::from(index)) {
                Some(Operand::Reg(operand)) => self.state.bits_of(operand.reg, machine),
                Some(Operand::Imm(immediate)) => immediate.value.into(),
                _ => Bits::unknown(Doubt::Lost),
            },
        }
    }

    pub fn bits_of_sum(&self, sum: &Sum) -> Bits {
        let mut terms: Vec<(Location, i64)> = Vec::new();
        for (location, factor) in sum.terms() {
            // A register that is added to itself gains a zero.
            let location = location
                .register(self.instr)
                .map_or(location, Location::Reg);
            match terms.iter_mut().find(|term| term.0 == location) {
                Some(term) => term.1 += factor,
                None => terms.push((location, factor)),
            }
        }
        let add = |total: Bits, (location, factor)| total + self.bits(location) * factor;
        terms.into_iter().fold(sum.offset.into(), add)
    }

    fn bits_of_expr(&self, expr: &Expr) -> Option<Bits> {
        Some(match *expr {
            Expr::Sum(ref sum) => self.bits_of_sum(sum),
            Expr::SignedWord(ref sum) => self.bits_of_sum(sum).low(32),
            Expr::Insert { of, keep, set } => self.bits(of) & keep | set,
            Expr::Binary(operator, one, other) => match operator {
                Operator::And => self.bits(one) & self.bits(other),
                Operator::Multiply => self.bits(one) * self.bits(other),
                Operator::ShiftLeft => self.bits(one) << self.bits(other).constant(64)?,
            },
            _ => return None,
        })
    }

    fn loaded_bits(&self, sum: &Sum) -> Bits {
        let (machine, place) = (self.caller.machine(), self.sum(sum));
        let height = self.state.fetch(place, machine.word).height(machine);
        match find(&self.state.bits.slots, place) {
            _ if let Some(height) = height => self.state.bits_at(height),
            _ if self.instr.mem_operands.iter().any(is_the_programs) => Bits::unknown(Doubt::Free),
            known => known.unwrap_or(Bits::unknown(Doubt::Lost)),
        }
    }

    /// Those of a def that nothing describes.
    fn opaque_bits(&self, def: &RegOperand) -> Bits {
        let (machine, instr) = (self.caller.machine(), self.instr);
        let desc = machine.tables.desc(instr.opcode);
        let is_assembly = machine.kind(instr) == Kind::InlineAsm;
        if self.only_seems_lost(def) {
            return self.state.bits_of(def.reg, machine);
        }
        // llc knows what a runtime routine computes, such as the product in an array's size.
        if desc.is_call() && instr.symbol().is_some_and(|it| it.external) {
            return Bits::unknown(Doubt::Trusted);
        }
        if desc.is_call() || is_assembly && def.flags.implicit {
            return Bits::unknown(Doubt::Free);
        }
        // What is loaded is not made from its address.
        let mut inputs = instr
            .uses()
            .filter(|it| !desc.may_load() || it.reg == def.reg);
        match inputs.any(|it| self.state.bits_of(it.reg, machine).is_address) {
            true => address(Doubt::Lost),
            false => Bits::unknown(Doubt::Lost),
        }
    }

    pub fn written_bits(&self, effects: &[Effect]) -> WrittenBits {
        let (machine, instr) = (self.caller.machine(), self.instr);
        let (mut written, lost) = (WrittenBits::default(), Bits::unknown(Doubt::Lost));
        let mut loaded = lost;
        for effect in effects {
            let (to, bits) = match effect {
                Effect::Set(to, expr) => (*to, self.bits_of_expr(expr)),
                Effect::Load(load) => {
                    let bits = self.loaded_bits(&load.address);
                    (load.register, Some(bits.low(load.size * 8)))
                }
                Effect::Reads(address) => {
                    loaded = self.loaded_bits(address);
                    continue;
                }
                Effect::Store(store) => {
                    let bits = self.bits(store.register).low(store.size * 8);
                    written
                        .slots
                        .push((self.sum(&store.address), store.size, bits));
                    continue;
                }
                Effect::Writes(address, size) => {
                    written
                        .slots
                        .push((self.sum(address), size.unwrap_or(1), lost));
                    continue;
                }
                _ => continue,
            };
            written.registers.extend(to.register(instr).zip(bits));
        }
        let inputs = Inputs {
            instr,
            name: machine.opcode(instr),
            operand: &|index| self.bits(index.into()),
            loaded,
        };
        let result = instr
            .reg(0)
            .and_then(|reg| Some((reg, machine.isa.result_bits(&inputs)?)));
        written.registers.extend(result);
        for def in instr.defs() {
            let mut described = written.registers.iter();
            if !described.any(|it| machine.tables.overlaps(it.0, def.reg)) {
                written.registers.push((def.reg, self.opaque_bits(def)));
            }
        }
        written
    }
}

/// Whether it is to memory of the program's own, or to an argument.
fn is_the_programs(access: &MemOperand) -> bool {
    match access.base {
        MemBase::Ir(_) => true,
        MemBase::Frame(id) => id.fixed && access.load && access.invariant,
        _ => false,
    }
}

impl Walk<'_, '_, '_> {
    /// Applies `written` to a state that already has the instruction's other effects.
    pub fn write_bits(&self, written: &WrittenBits, moves_stack: bool, state: &mut State) {
        let machine = self.machine;
        for &(reg, bits) in written
            .registers
            .iter()
            .filter(|it| !machine.is_stack(it.0))
        {
            let whole = machine.general(reg);
            let bits = match machine.isa.zero_extends_into(reg, machine.target) {
                _ if reg == whole => bits,
                Some(_) => bits & low_mask(32),
                None => bits.low(8),
            };
            state.bits.registers.retain(|it| it.0 != whole);
            state.bits.registers.push((whole, bits));
        }
        for &(place, size, bits) in written.slots.iter().filter(|it| it.0.is_followed(machine)) {
            let overlaps = |other: Value| matches!((place, other), (Value::At(one, start), Value::At(two, at)) if one == two && (1 - machine.word..size).contains(&at.wrapping_sub(start)));
            let slots = &mut state.bits.slots;
            slots.retain(|slot| !overlaps(slot.0));
            if bits != Bits::unknown(Doubt::Lost) && slots.len() < MAX_SLOTS {
                slots.push((place, bits));
            }
        }
        if let Some(bits) = written.stack(machine).filter(|_| moves_stack) {
            let bits = match bits.is_address {
                true => bits,
                false if self.caller.sets_stack_pointer() => address(Doubt::Trusted),
                false => address(Doubt::Lost),
            };
            state.bits.stack = match state.stack.height(machine) {
                Some(_) => state.bits.entry,
                None => (state.stack, bits),
            };
        }
    }
}

/// Whether it sets the stack pointer other than by adding a constant or by reloading it.
pub fn computes_stack(instr: &Instr, effects: &[Effect], machine: &Machine) -> bool {
    let is_stack = |location: Location| {
        location
            .register(instr)
            .is_some_and(|reg| machine.is_stack(reg))
    };
    let plain = effects.iter().find_map(|effect| match *effect {
        Effect::Set(to, Expr::Sum(sum)) if is_stack(to) => {
            Some(sum.terms().all(|it| is_stack(it.0)))
        }
        Effect::Load(load) => is_stack(load.register).then_some(true),
        _ => None,
    });
    let is_opaque = || !machine.is_call(instr) && instr.defs().any(|def| machine.is_stack(def.reg));
    plain.map_or_else(is_opaque, |is_plain| !is_plain)
}
