//! Follows the low bits of the stack pointer, and of the values that it is made from.
//!
//! Where the stack pointer only moves by constants, its distance from the entry's says all. In any
//! other function, each register and spill slot is followed too.

use super::bits::{Bits, Doubt};
use super::evaluate::Evaluator;
use super::lifted::{Lifted, is_load, lane_read_by, place_of, unextended};
use super::state::{FrameState, MAX_SLOTS};
use super::value::Value;
use super::walk::FrameWalk;
use crate::mir::{MemBase, MemOperand};
use crate::reg::PhysReg;
use crate::verify::semantics::{Kind, Lane, Machine, Op, Term, Terms};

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

    /// With the stack pointer moved to another stack.
    pub fn on_stack(self, stack: Value, bits: Bits) -> Self {
        let stack = (stack, bits);
        Self { stack, ..self }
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

impl FrameState {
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
    /// Those above the term's width mean nothing, but that a constant has its sign extended.
    pub fn bits(&self, term: Term) -> Bits {
        let (bits, width) = (self.low_bits(term), self.terms.bits(term).clamp(1, 64));
        match bits.constant(width) {
            Some(value) if width < 64 => value.into(),
            _ => bits,
        }
    }

    fn low_bits(&self, term: Term) -> Bits {
        let terms = self.terms;
        if let Some(lane) = lane_read_by(terms, term) {
            return self.lane_bits(lane);
        }
        let arguments = terms.arguments(term);
        let at = |index: usize| self.bits(arguments[index]);
        let count = || {
            let count = at(1).below(terms.bits(arguments[1]).min(63), 0.into());
            count
                .constant(64)
                .filter(|&count| count < terms.bits(term).min(64).into())
        };
        match terms.op(term) {
            Op::Constant(value) => value.into(),
            Op::Loaded(index) => self.loaded_bits(index, terms.bits(term)),
            // The hardware's garbage above a value does not hide where the value came from.
            Op::Undefined | Op::Residue => Bits::unknown(Doubt::Free),
            Op::Slice(0) | Op::Either => at(0),
            Op::Slice(low) if low + terms.bits(term) <= 64 => at(0) >> low.into(),
            Op::Concat => {
                let parts = arguments
                    .iter()
                    .rev()
                    .map(|&it| (terms.bits(it), self.bits(it)));
                let below = |high, (count, low): (u32, Bits)| match count {
                    64.. => low,
                    _ => low.below(count, high),
                };
                parts.fold(0.into(), below)
            }
            Op::Repeat => match at(0) {
                sign if sign.constant(1).is_some() => sign,
                sign => sign.low(0),
            },
            Op::Sum(_) | Op::Scale(_) if terms.bits(term) <= 64 => {
                let linear = terms.linear(term);
                let add = |total: Bits, (part, factor)| total + self.bits(part) * factor;
                linear.parts.into_iter().fold(linear.constant.into(), add)
            }
            Op::Multiply => at(0) * at(1),
            Op::Not => !at(0),
            Op::And => at(0) & at(1),
            Op::Or => at(0) | at(1),
            Op::Choose => at(1).either(at(2)),
            Op::ShiftLeft if count().is_some() => at(0) << count().unwrap_or_default(),
            _ if arguments.iter().any(|&it| self.bits(it).is_address) => address(Doubt::Lost),
            _ => Bits::unknown(Doubt::Lost),
        }
    }

    fn lane_bits(&self, lane: Lane) -> Bits {
        let (machine, instr) = (self.caller.machine(), self.lifted.instr);
        let Some(reg) = machine.scalar_register(lane.whole, instr) else {
            // A vector register is followed only while it keeps a general one.
            let reg = machine
                .lanes
                .register(lane, instr)
                .map(|reg| machine.general(reg));
            let known = reg.and_then(|reg| find(&self.state.bits.registers, reg));
            return known.unwrap_or(Bits::unknown(Doubt::Lost));
        };
        let bits = match self.register(reg) {
            Value::Const(value) => value.into(),
            _ => self.state.bits_of(reg, machine),
        };
        match lane.low {
            0 => bits,
            low => bits >> low.into(),
        }
    }

    fn loaded_bits(&self, index: u16, count: u32) -> Bits {
        let (machine, lost) = (self.caller.machine(), Bits::unknown(Doubt::Lost));
        let Some((address, Some(_))) = place_of(&self.lifted.step.loads[usize::from(index)]) else {
            return lost;
        };
        let (place, accesses) = (self.value(address), &self.lifted.instr.mem_operands);
        let height = self.state.fetch(place, machine.word).height(machine);
        let bits = match (height, find(&self.state.bits.slots, place)) {
            (Some(height), _) => self.state.bits_at(height),
            _ if accesses.iter().any(|it| it.load && is_the_programs(it)) => {
                Bits::unknown(Doubt::Free)
            }
            (_, known) => known.unwrap_or(lost),
        };
        bits.low(count.into())
    }

    /// Those of a def that no term is kept for.
    fn bits_of_def(&self, reg: PhysReg) -> Bits {
        let (machine, instr) = (self.caller.machine(), self.lifted.instr);
        let is_clobber = || instr.defs().any(|def| def.reg == reg && def.flags.implicit);
        let reads_address = || {
            instr
                .uses()
                .any(|it| self.state.bits_of(it.reg, machine).is_address)
        };
        match machine.kind(instr) {
            _ if self.only_seems_lost(reg) => self.state.bits_of(reg, machine),
            // llc knows what a runtime routine computes, such as the product in an array's size.
            _ if machine.is_call(instr) => match instr.symbol().is_some_and(|it| it.external) {
                true => Bits::unknown(Doubt::Trusted),
                false => Bits::unknown(Doubt::Free),
            },
            Kind::InlineAsm if is_clobber() => Bits::unknown(Doubt::Free),
            Kind::InlineAsm if reads_address() => address(Doubt::Lost),
            _ => Bits::unknown(Doubt::Lost),
        }
    }

    pub fn written_bits(&self) -> WrittenBits {
        let mut written = WrittenBits::default();
        for (access, value) in &self.lifted.step.stores {
            written
                .slots
                .extend(place_of(access).map(|(address, size)| {
                    let bits = size.map_or(Bits::unknown(Doubt::Lost), |size| {
                        self.bits(*value).low(size * 8)
                    });
                    (self.value(address), size.unwrap_or(1), bits)
                }));
        }
        for write in &self.lifted.writes {
            written.registers.push(match write.values.last() {
                Some(&(reg, term)) if !self.terms.is_undefined(term) => (reg, self.bits(term)),
                _ => (write.reg, self.bits_of_def(write.reg)),
            });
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

impl FrameWalk<'_, '_, '_> {
    /// Applies `written` to a state that already has the instruction's values.
    pub fn write_bits(&self, written: &WrittenBits, moves_stack: bool, state: &mut FrameState) {
        let machine = self.machine;
        for &(reg, bits) in written
            .registers
            .iter()
            .filter(|it| !machine.is_stack(it.0))
        {
            let whole = machine.general(reg);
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
pub fn computes_stack(lifted: &Lifted, terms: &Terms, machine: &Machine) -> bool {
    let is_reload = |term| is_load(terms, unextended(terms, term));
    lifted
        .new_stack(machine)
        .is_some_and(|term| !is_reload(term))
        && lifted.stack_change(terms, machine).is_none()
}
