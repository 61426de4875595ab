//! Turns one instruction into terms. [`super::Isa`] state their facts in these words.

mod exclusive;
mod flags;
mod generic;
mod memory;
mod operation;
mod outlined;
mod registers;
mod stack_maps;

use std::cell::RefCell;
use std::ops::{Deref, RangeInclusive};

use smallvec::SmallVec;

use super::isa::Kind;
use super::scope::Scope;
use super::step::{Field, Guard, Note, Step};
use super::term::{Op, Term, Terms};
use crate::mir::ir::Type;
use crate::mir::{Block, Instr, Operand};
use crate::reg::PhysReg;
use crate::target::{OpcodeDesc, Tables, Target};
pub use exclusive::Reservation;
pub use flags::Flags;
pub use operation::Operation;
pub use outlined::callee_operand;

/// The symbol for the address of the instruction itself.
pub const HERE: &str = ".";

/// Every read sees the state before the instruction.
pub struct Lifter<'m> {
    pub instr: &'m Instr,
    /// The opcode's.
    pub name: &'m str,
    pub target: &'m Target,
    pub tables: &'m Tables,
    pub scope: &'m Scope<'m>,
    /// The registers that are proved to hold a stack address here.
    addresses: &'m [(PhysReg, Term)],
    out: RefCell<Draft>,
}

#[derive(Default)]
struct Draft {
    step: Step,
    /// The operands that have been written.
    defined: SmallVec<[usize; 4]>,
}

impl Deref for Lifter<'_> {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        self.scope.terms
    }
}

impl<'m> Lifter<'m> {
    pub fn new(scope: &'m Scope<'m>, instr: &'m Instr, addresses: &'m [(PhysReg, Term)]) -> Self {
        let target = scope.signature.target;
        Self {
            instr,
            name: target.tables.opcode_name(instr.opcode),
            target,
            tables: &target.tables,
            scope,
            addresses,
            out: RefCell::default(),
        }
    }

    /// Asks those who may know the instruction, in turn.
    pub fn lift(self) -> Step {
        let machine = self.scope.machine;
        let attempt = |source: &dyn Fn() -> Option<()>| {
            self.forget_implied_lanes();
            source().or_else(|| {
                self.out.take();
                None
            })
        };
        let is_special =
            machine.kind(self.instr) != Kind::Ordinary || machine.pseudo(self.instr).is_some();
        let described = is_special.then(|| attempt(&|| self.generic())).flatten();
        if described
            .or_else(|| attempt(&|| machine.isa.lift(&self)))
            .is_none()
        {
            self.forget_implied_lanes();
            self.perform(self.operation());
        }
        // A def that was passed over still gets a value, so that a read of it has to be proved.
        if self.undefined_defs().next().is_some() {
            self.define_rest(&self.operation());
        }
        self.check_callee();
        self.clobber_unlisted_defs();
        self.hand_back_frame();
        self.finish();
        self.out.into_inner().step
    }

    fn finish(&self) {
        let step = &mut self.out.borrow_mut().step;
        if !step.loads.is_empty() || !step.stores.is_empty() {
            self.temper_claims(step);
        }
        let mask = self.instr.masks().next();
        step.keeps = mask.map(|mask| self.scope.machine.lanes.kept(mask.mask(self.tables)));
    }

    pub fn desc(&self) -> &'m OpcodeDesc {
        self.tables.desc(self.instr.opcode)
    }

    /// The width of an address.
    pub fn word(&self) -> u32 {
        self.scope.word()
    }

    pub fn imm(&self, index: usize) -> Option<i64> {
        self.instr.imm(index)
    }

    /// How many operands it has before the implicit ones.
    pub fn explicit_count(&self) -> usize {
        let operands = self.instr.operands.iter();
        operands
            .take_while(|operand| !operand.is_implicit())
            .count()
    }

    pub fn symbol(&self, text: &str) -> Term {
        self.leaf(Op::Symbol(self.scope.terms.name(text)), self.word())
    }

    pub fn immediate(&self, value: i64) -> Term {
        self.leaf(Op::Immediate(value), 64)
    }

    /// An operand's value. A register is as wide as the opcode reads it, and `$noreg` is 0.
    pub fn get(&self, index: usize) -> Term {
        match self.instr.operands.get(index) {
            Some(Operand::Reg(_) | Operand::Virtual(_)) => self.read_operand(index),
            Some(Operand::Imm(immediate)) => self.constant(immediate.value, 64),
            Some(Operand::Frame(id, _)) => self.scope.object_address(*id),
            Some(Operand::Symbol(symbol)) => self.relocated(&symbol.text),
            Some(Operand::Other(text)) => self.relocated(text),
            Some(Operand::Block(_)) => self.symbol("a block"),
            Some(Operand::Mask(_) | Operand::LiveOut(_)) | None => {
                self.cannot_follow("lacks an operand that its opcode has");
                self.undefined(self.word())
            }
        }
    }

    /// The value of an operand such as `target-flags(x86-gotoff) @g + 4`. The flags name an opaque
    /// function of the address.
    pub fn relocated(&self, text: &str) -> Term {
        let flagged = text.strip_prefix("target-flags(");
        if let Some((flags, rest)) = flagged.and_then(|rest| rest.split_once(") ")) {
            return self.apply(flags, &[self.relocated(rest)], self.word());
        }
        let sum = [(" + ", 1), (" - ", -1)]
            .into_iter()
            .find_map(|(sign, factor)| {
                let (start, amount) = text.rsplit_once(sign)?;
                Some((start, amount.parse::<i64>().ok()?.wrapping_mul(factor)))
            });
        let (start, offset) = sum.unwrap_or((text, 0));
        // An entry of the constant pool is another one if it has another value, and so is a jump table of another kind.
        let start = match self.pool_entry(start) {
            Some((value, _)) => self.symbol(&format!("{start} = {value}")),
            None if start.starts_with("%jump-table.") => {
                let kind = self.scope.function.properties.text("jumpTable.kind");
                self.symbol(&format!("{start} = {}", kind.unwrap_or_default()))
            }
            None => self.symbol(start),
        };
        self.offset(start, offset)
    }

    /// An immediate that the encoding holds only if it is a multiple of `multiple` within `range`.
    pub fn field(&self, index: usize, range: RangeInclusive<i64>, multiple: i64) -> Option<i64> {
        self.out.borrow_mut().step.fields.push(Field {
            operand: index,
            range,
            multiple,
        });
        self.imm(index)
    }

    /// The same for a field of `bits` with a sign, which counts in units of `multiple`.
    pub fn signed_field(&self, index: usize, bits: u32, multiple: i64) -> Option<i64> {
        let limit = multiple << (bits - 1);
        self.field(index, -limit..=limit - multiple, multiple)
    }

    pub fn unsigned_field(&self, index: usize, bits: u32, multiple: i64) -> Option<i64> {
        self.field(index, 0..=(multiple << bits) - multiple, multiple)
    }

    pub fn note(&self, note: Note) {
        self.out.borrow_mut().step.notes.push(note);
    }

    /// The low bits of an operand.
    pub fn low(&self, index: usize, bits: u32) -> Term {
        self.resize(self.get(index), bits)
    }

    /// `base` plus an operand, which may be an immediate, a symbol, a register or `$noreg`.
    pub fn plus(&self, base: Term, index: usize) -> Term {
        match self.instr.operands.get(index) {
            Some(Operand::Imm(immediate)) => self.offset(base, immediate.value),
            _ if self.is_absent(index) => base,
            _ => self.add(base, self.get(index)),
        }
    }

    /// The sum of these operands, as an address.
    pub fn sum_of(&self, indices: impl IntoIterator<Item = usize>) -> Term {
        let mut present = indices.into_iter().filter(|&index| !self.is_absent(index));
        let first = present.next().map(|index| self.low(index, self.word()));
        let first = first.unwrap_or_else(|| self.constant(0, self.word()));
        present.fold(first, |sum, index| self.plus(sum, index))
    }

    /// Whether an operand is `$noreg`.
    pub fn is_absent(&self, index: usize) -> bool {
        let reg = self.instr.operands.get(index).and_then(Operand::as_reg);
        reg.is_some_and(|operand| operand.reg == PhysReg::NONE)
    }

    /// The branch or exit happens only if `test` has this truth value.
    pub fn only_if(&self, test: Term, truth: bool) {
        self.out.borrow_mut().step.condition = Some(self.is(test, truth));
    }

    pub fn skip_one(&self) {
        self.out.borrow_mut().step.skips_one = true;
    }

    pub fn jump_to(&self, destination: Term) {
        self.out.borrow_mut().step.destination = Some(destination);
    }

    /// All that follows happens only if `test` holds. Call it before any write.
    pub fn guard(&self, test: Term) {
        let draft = self.out.take();
        for index in self.register_operands(false) {
            if let Some(def) = self.tied_def(index) {
                self.copy(def, index);
            }
        }
        let otherwise = self.out.replace(draft).step.writes;
        self.out.borrow_mut().step.guard = Some(Box::new(Guard { test, otherwise }));
    }

    /// A flag `nsw` would promise that `sum` is of no use if it `overflows`.
    pub fn may_wrap(&self, sum: Term, overflows: Term) {
        if self.scope.believes_wrap_flags && self.instr.has_flag("nsw") {
            self.out.borrow_mut().step.wraps = Some(Box::new([sum, overflows]));
        }
    }

    /// The first, where the opcode promises that the second is the same.
    pub fn either(&self, one: Term, other: Term) -> Term {
        self.build(Op::Either, &[one, other], self.bits(one))
    }

    /// The reason completes a sentence about the instruction.
    pub fn cannot_follow(&self, reason: &'static str) {
        self.out.borrow_mut().step.obstacle.get_or_insert(reason);
    }

    pub fn canonical_name(&self) -> std::rc::Rc<str> {
        self.scope.machine.spelling(self.name).0
    }

    pub fn is_earlier(&self) -> bool {
        self.scope.is_earlier
    }

    pub fn returns_float(&self) -> bool {
        let function = self.scope.ir();
        matches!(function.result.ty, Type::Float(_))
    }

    /// Whether some instruction of the function has such an opcode.
    pub fn function_has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        let mut opcodes = self.scope.opcodes(self.is_earlier()).iter();
        opcodes.any(|&opcode| is_wanted(self.tables.opcode_name(opcode)))
    }

    /// Its block, in its own function or an outlined one, and its place there.
    pub fn position(&self) -> Option<(&'m Block, usize)> {
        let (line, all) = (self.instr.line, &self.scope.module.functions);
        let outlined = || all[..all.partition_point(|it| it.lines.start <= line)].last();
        let own = Some(self.scope.function).filter(|it| it.lines.contains(&line));
        let blocks = &own.or_else(outlined)?.blocks;
        let block = blocks[..blocks.partition_point(|it| it.line <= line)].last()?;
        let place = block
            .instrs
            .binary_search_by_key(&line, |it| it.line)
            .ok()?;
        (block.instrs[place].opcode == self.instr.opcode).then_some((block, place))
    }

    /// The instructions before it in its block that have bytes, nearest first.
    pub fn preceding(&self) -> Option<impl Iterator<Item = &'m Instr>> {
        let (block, place) = self.position()?;
        Some(self.with_bytes(block.instrs[..place].iter().rev()))
    }

    /// Those after it.
    pub fn following(&self) -> Option<impl Iterator<Item = &'m Instr>> {
        let (block, place) = self.position()?;
        Some(self.with_bytes(block.instrs[place + 1..].iter()))
    }

    fn with_bytes(
        &self,
        instrs: impl Iterator<Item = &'m Instr>,
    ) -> impl Iterator<Item = &'m Instr> {
        instrs.filter(|it| !self.scope.machine.has_no_bytes(it))
    }

    pub fn is_outlined(&self) -> bool {
        !self.scope.function.lines.contains(&self.instr.line)
    }

    /// The size at which scalable vectors are followed.
    pub fn vector_bytes(&self) -> i64 {
        self.scope.machine.abi.vector_bytes(&self.scope.signature)
    }

    /// The size of the largest area of outgoing arguments, which is settled with the frame.
    pub fn max_call_frame(&self) -> i64 {
        self.scope.last_frame.max_call_frame_size.unwrap_or(0) as i64
    }

    /// What the prologue aligns the stack pointer to, if that is more than a call needs.
    pub fn realignment(&self) -> Option<i64> {
        self.scope.realignment()
    }

    /// The value of the constant pool's entry in an operand, as IR.
    pub fn pool_constant(&self, index: usize) -> Option<&'m str> {
        let Operand::Other(text) = self.instr.operands.get(index)? else {
            return None;
        };
        let (value, offset) = self.pool_entry(text)?;
        offset.is_empty().then_some(value)
    }

    /// The value of the entry that an operand names, and what follows the name.
    fn pool_entry<'t>(&self, operand: &'t str) -> Option<(&'m str, &'t str)> {
        let named = operand.rsplit_once("%const.")?.1;
        let (id, offset) = named.split_once(' ').unwrap_or((named, ""));
        let id: u32 = id.parse().ok()?;
        let mut pool = self.scope.function.constants.iter();
        let value = &*pool.find(|entry| entry.0 == id)?.1;
        // For a symbol, SystemZ prints its address in llc's own memory, which each run has anew.
        // Blocks are numbered anew by many passes.
        (!value.starts_with("0x") && !value.starts_with("%bb.")).then_some((value, offset))
    }
}
