//! Whether a pass that renames registers and reorders instructions kept a function's meaning.
//!
//! # The argument
//!
//! The two versions have the same instructions in the same blocks. If each instruction reads the
//! same values in both, it writes the same values too, so by induction over any execution the two
//! compute the same. That needs no knowledge of what an instruction does, or of why it was changed.
//!
//! Values are symbols, one for each unit of a register (see [`super::units`]). Within a block, a unit holds
//!
//! - `Entry(u)`: what unit `u` held when the block began,
//! - `Written(i, o, l)`: lane `l` of what operand `o` of instruction `i` wrote, or
//! - `Undefined`: what a mask, a dead def or an `IMPLICIT_DEF` left there.
//!
//! Each block is run once in each version, and each read compares its two symbols. `Undefined` in
//! the first version accepts anything, since the original promised nothing. Equal `Written` symbols
//! are equal values. `Entry(b)` against `Entry(a)` becomes a demand on the block: unit `b` of the
//! first version must enter it equal to unit `a` of the second. A demand is put to the end of every
//! predecessor, where the same comparison settles it or passes it on, and the function's entry
//! settles it if `b` is `a`. Every other pair is a fault. The sets of demands only grow and are
//! finite, so loops converge, on the greatest relation that holds.
//!
//! Live-ins that nothing reads, and callee-saved registers at a return, are demanded as if read.
//! `KILL` and `IMPLICIT_DEF` emit no code: they say what is undefined in the first version, and
//! change nothing in the second, wherever they moved. Apart from values, each instruction must
//! still be encodable; a rule that the original already broke is not held against the pass.
//!
//! # What it cannot see
//!
//! Memory, and so the order of loads, stores and side effects. Copies: a value read from a copy of
//! its register is a different symbol. Instructions that were added, removed, changed or moved to
//! another block, for which it gives no verdict. It trusts the original's `dead` and `undef` flags
//! and, where liveness is tracked, its live-ins.

mod facts;
mod fault;
mod flow;
mod limits;
mod matching;
mod report;
mod values;

pub use fault::{RenameFault, RenameRule};
pub use matching::{Matching, Unlike, is_inert};

use super::encoding::Encoding;
use super::semantics::Machine;
use crate::mir::{Instr, Ir};
use crate::reg::PhysReg;
use crate::target::Target;
use facts::FunctionFacts;
use limits::Limits;

/// The checker for one target.
pub struct RenameChecker<'a> {
    machine: Machine<'a>,
}

impl<'a> RenameChecker<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            machine: Machine::new(target),
        }
    }

    /// The faults of a pair of versions, in the order of the second one's lines. `ir` is the first
    /// version's.
    pub fn faults(&self, ir: &Ir, matching: &Matching) -> Vec<RenameFault> {
        if matching.is_identity() {
            return Vec::new();
        }
        let (function, machine) = (matching.before, &self.machine);
        let target = machine.target;
        let subtarget = ir.functions[function.ir_index].subtarget(target);
        let facts = FunctionFacts::of(ir, function, &subtarget, machine);
        let limits = Limits {
            facts: &facts,
            encoding: Encoding::new(machine, &subtarget),
        };
        let mut faults: Vec<RenameFault> = matching
            .pairs()
            .flat_map(|(before, after)| limits.faults(before, after))
            .collect();
        faults.extend(flow::faults(matching, &facts, &machine.units, target));
        faults.sort_by_key(|fault| fault.line);
        faults
    }
}

/// A write that moved to another part of the same hardware register, as from bl to bh. The CPU
/// tracks the whole register, so the write still waits for whatever it waited for.
#[derive(Clone, Copy, Debug)]
pub struct FutileRename<'a> {
    pub instr: &'a Instr,
    pub from: PhysReg,
    pub to: PhysReg,
}

pub fn futile_renames<'a>(matching: &Matching<'a>, target: &Target) -> Vec<FutileRename<'a>> {
    let (isa, _) = target.triple.arch.checker();
    let mut futile = Vec::new();
    for (before, instr) in matching.pairs() {
        for (old, new) in before.defs().zip(instr.defs()) {
            let (from, to) = (old.reg, new.reg);
            if from != to && isa.share_hardware(from, to, &target.tables) {
                futile.push(FutileRename { instr, from, to });
            }
        }
    }
    futile
}
