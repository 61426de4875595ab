//! The instructions that are tried for an opcode.

use std::collections::BTreeSet;

use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Opcode;
use regdiff_reimpl::text::print_instr;
use regdiff_reimpl::verify::meanings::{Cell, Op, Term};

use crate::bench::Bench;
use crate::draw::TARGET;
use crate::meaning::{Bytes, Meaning};

/// How many instructions of an opcode a round has with a real meaning, and with an opaque one.
const REAL: usize = 6;
const OPAQUE: usize = 2;
/// An opcode counts as opaque if so many of its instructions in a row are.
const FIRST_TRIES: u64 = 6;
const MOST_TRIES: u64 = 40;

/// An instruction, with the meaning that it is held to.
pub struct Trial {
    pub instr: Instr,
    pub text: String,
    pub meaning: Meaning,
    pub comparable: Meaning,
    pub is_real: bool,
    /// The whole registers that it names, reads or writes, as far as the layout has them.
    pub registers: BTreeSet<PhysReg>,
    /// The term for what each load reads.
    pub loaded: Vec<(Term, Bytes)>,
    /// Its opaque operations.
    pub operations: Vec<Term>,
    /// Pairs of terms that its opcode promises to be equal.
    pub promises: Vec<[Term; 2]>,
}

impl Bench<'_> {
    pub fn trial(&self, instr: Instr, meaning: Meaning) -> Trial {
        let terms = self.terms();
        let named = instr.regs().flat_map(|it| self.meanings.lanes(it.reg));
        let mut trial = Trial {
            text: print_instr(&instr, self.target),
            comparable: meaning.comparable(self),
            is_real: meaning.is_real(self),
            registers: (named.map(|lane| lane.whole))
                .chain(meaning.writes.iter().map(|write| write.0))
                .chain(self.status.iter())
                .collect(),
            loaded: Vec::new(),
            operations: Vec::new(),
            promises: Vec::new(),
            instr,
            meaning,
        };
        for part in trial.meaning.parts(terms) {
            match terms.op(part) {
                Op::Entry(Cell::Register(whole)) => drop(trial.registers.insert(whole)),
                Op::Loaded(load) => {
                    (trial.loaded).push((part, trial.meaning.loads[usize::from(load)]))
                }
                Op::Opaque { .. } => trial.operations.push(part),
                Op::Either => (trial.promises).push([0, 1].map(|it| terms.arguments(part)[it])),
                _ => {}
            }
        }
        (trial.registers).retain(|whole| self.layout.pieces.contains_key(whole));
        trial
    }

    pub fn trials_of(&self, opcode: Opcode, seed: u64) -> Vec<Trial> {
        let (mut real, mut opaque) = (Vec::new(), Vec::new());
        let desc = self.target.tables.desc(opcode);
        // A branch's target is found by trying its operands.
        let first_tries = if desc.is_branch() {
            MOST_TRIES
        } else {
            FIRST_TRIES
        };
        let is_plain = !desc.is_branch() && !desc.is_pseudo();
        for attempt in 0..MOST_TRIES {
            if real.len() == REAL || real.is_empty() && attempt == first_tries {
                break;
            }
            let drawn = self.draw(opcode, (seed, attempt));
            let drawn = drawn.and_then(|(instr, step)| Some((instr, Meaning::of(&step)?)));
            match drawn.filter(|(instr, meaning)| self.is_telling(instr, meaning)) {
                Some((instr, meaning)) if meaning.is_real(self) => {
                    real.push(self.trial(instr, meaning))
                }
                Some((instr, meaning))
                    if is_plain && !meaning.is_event && opaque.len() < OPAQUE =>
                {
                    opaque.push(self.trial(instr, meaning))
                }
                _ => {}
            }
        }
        real.into_iter().chain(opaque).collect()
    }

    /// Whether a run of it would say anything of its opcode.
    fn is_telling(&self, instr: &Instr, meaning: &Meaning) -> bool {
        let desc = self.target.tables.desc(instr.opcode);
        let is_idle =
            meaning.writes.is_empty() && meaning.stores.is_empty() && meaning.destination.is_none();
        match desc.is_branch() {
            true => instr.operands.contains(&TARGET) != meaning.destination.is_some(),
            false if self.meanings.has_no_bytes(instr) => false,
            // Its result goes to a zero register, or it is the assembler's and declares none.
            false => !is_idle || desc.def_count == 0 && !desc.is_pseudo(),
        }
    }
}
