//! Turns one instruction into terms. [`super::Equalities`] state their facts in these words.

mod effects;
mod generic;
mod memory;
mod operation;
mod registers;

use std::cell::RefCell;
use std::ops::Deref;

use smallvec::SmallVec;

use super::step::Step;
use super::term::{Kind, List, Term, Terms};
use super::version::Version;
use crate::mir::ir::Type;
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;
use crate::target::{OpcodeDesc, Tables, Target};
pub use operation::{AT_LEAST, CHOOSE, Operation};
pub(super) use registers::View;

/// Every read sees the state before the instruction.
pub struct Meaning<'m> {
    pub instr: &'m Instr,
    /// The opcode's.
    pub name: &'m str,
    pub target: &'m Target,
    pub tables: &'m Tables,
    version: &'m Version<'m>,
    /// The registers that are proved to hold a stack address here.
    addresses: &'m [(PhysReg, Term)],
    out: RefCell<Described<'m>>,
}

/// A step whose control flow is still to be linked.
#[derive(Default)]
pub struct Described<'m> {
    pub step: Step<'m>,
    /// A branch or exit happens if this term has this truth value.
    pub condition: Option<(Term, bool)>,
    pub obstacle: Option<&'static str>,
    /// The operands that have been written.
    defined: SmallVec<[usize; 4]>,
    /// The addresses and values of its volatile accesses, which together make one barrier.
    volatile: List,
}

impl Deref for Meaning<'_> {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        self.version.terms
    }
}

impl<'m> Meaning<'m> {
    pub(super) fn new(
        version: &'m Version<'m>,
        instr: &'m Instr,
        addresses: &'m [(PhysReg, Term)],
    ) -> Self {
        let target = version.signature.target;
        Self {
            instr,
            name: target.tables.opcode_name(instr.opcode),
            target,
            tables: &target.tables,
            version,
            addresses,
            out: RefCell::default(),
        }
    }

    /// For an instruction of a prologue or epilogue that the earlier version does not have. Only its
    /// moves and the registers that it overwrites matter, and it is no event unless it leaves.
    pub(super) fn describe_frame_code(self) -> Described<'m> {
        if self.desc().is_return() && !self.desc().is_call() {
            return self.describe();
        }
        if self.generic().is_none() && (self.desc().is_call() || self.by_effects().is_none()) {
            self.out.take();
            self.keep_unchanged_registers();
        }
        for def in self.undefined_defs() {
            self.set(def, self.undefined(self.width(def)));
        }
        // A routine that restores registers also returns.
        if self.desc().is_return() {
            self.leave();
        }
        let mut described = self.finish();
        described.step.builds_frame = true;
        described
    }

    /// Asks those who may know the instruction, in turn.
    pub(super) fn describe(self) -> Described<'m> {
        let facts = self.version.prover.facts;
        let sources: [&dyn Fn() -> Option<()>; 4] = [
            &|| self.generic(),
            &|| facts.describe(&self),
            &|| self.by_effects(),
            &|| {
                self.perform(self.operation());
                Some(())
            },
        ];
        for source in sources {
            self.out.take();
            self.forget_implied_lanes();
            if source().is_some() {
                break;
            }
        }
        // A def that was passed over still gets a value, so that a read of it has to be proved.
        if self.undefined_defs().next().is_some() {
            self.define_rest(&self.operation());
        }
        self.clobber_unlisted_defs();
        self.finish_volatile();
        self.finish()
    }

    fn finish(self) -> Described<'m> {
        let mut described = self.out.take();
        let mask = self.instr.masks().next();
        described.step.keeps =
            mask.map(|mask| self.version.prover.lanes.kept(mask.mask(self.tables)));
        described
    }

    pub fn desc(&self) -> &'m OpcodeDesc {
        self.tables.desc(self.instr.opcode)
    }

    /// The width of an address.
    pub fn word(&self) -> u32 {
        self.version.word()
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
        self.leaf(Kind::Symbol(self.version.terms.name(text)), self.word())
    }

    pub fn immediate(&self, value: i64) -> Term {
        self.leaf(Kind::Immediate(value), 64)
    }

    /// An operand's value. A register is as wide as the opcode reads it, and `$noreg` is 0.
    pub fn get(&self, index: usize) -> Term {
        match self.instr.operands.get(index) {
            Some(Operand::Reg(_) | Operand::Virtual(_)) => self.read_operand(index),
            Some(Operand::Imm(immediate)) => self.constant(immediate.value, 64),
            Some(Operand::Frame(id, _)) => self.version.object_address(*id),
            Some(Operand::Symbol(symbol)) => {
                let (start, offset) = symbol.plain_sum().unwrap_or((&symbol.text, 0));
                self.offset(self.symbol(start), offset)
            }
            // An entry of the constant pool is another one if it has another value.
            Some(Operand::Other(text)) => match self.pool_entry(text) {
                Some((value, _)) => self.symbol(&format!("{text} = {value}")),
                None => self.symbol(text),
            },
            Some(Operand::Block(_)) => self.symbol("a block"),
            Some(Operand::Mask(_) | Operand::LiveOut(_)) | None => {
                self.cannot_follow("lacks an operand that its opcode has");
                self.undefined(self.word())
            }
        }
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
        self.out.borrow_mut().condition = Some((test, truth));
    }

    /// Says that this conditional move may become a branch around a copy.
    pub fn may_branch(&self) {
        self.out.borrow_mut().step.may_branch = true;
    }

    pub fn equal(&self, one: Term, other: Term) -> Term {
        self.build(Kind::Equal, &[one, self.resize(other, self.bits(one))], 1)
    }

    /// Without signs.
    pub fn at_least(&self, one: Term, other: Term) -> Term {
        self.apply(AT_LEAST, &[one, other], 1)
    }

    /// A value that can be written in both ways.
    pub fn either(&self, one: Term, other: Term) -> Term {
        self.build(Kind::Either, &[one, other], self.bits(one))
    }

    /// The reason completes a sentence about the instruction.
    pub fn cannot_follow(&self, reason: &'static str) {
        self.out.borrow_mut().obstacle.get_or_insert(reason);
    }

    pub fn canonical_name(&self) -> std::rc::Rc<str> {
        self.version.prover.spelling(self.name).0
    }

    pub fn is_earlier(&self) -> bool {
        self.version.is_earlier
    }

    pub fn returns_float(&self) -> bool {
        let function = self.version.module.ir_function(self.version.function);
        matches!(function.result.ty, Type::Float(_))
    }

    /// Whether some instruction of the function has such an opcode.
    pub fn function_has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        let mut instrs = self.version.function.instrs();
        instrs.any(|instr| is_wanted(self.tables.opcode_name(instr.opcode)))
    }

    /// The size at which scalable vectors are followed.
    pub fn vector_bytes(&self) -> i64 {
        self.version
            .prover
            .machine
            .abi
            .vector_bytes(&self.version.signature)
    }

    /// The size of the largest area of outgoing arguments, which is settled with the frame.
    pub fn max_call_frame(&self) -> i64 {
        self.version.last_frame.max_call_frame_size.unwrap_or(0) as i64
    }

    /// What the prologue aligns the stack pointer to, if that is more than a call needs.
    pub fn realignment(&self) -> Option<i64> {
        self.version.realignment()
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
        let mut pool = self.version.function.constants.iter();
        let value = &*pool.find(|entry| entry.0 == id)?.1;
        // For a symbol, SystemZ prints its address in llc's own memory, which each run has anew.
        (!value.starts_with("0x")).then_some((value, offset))
    }
}
