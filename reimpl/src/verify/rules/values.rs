//! Does every call, store, branch and return still see the values that it saw before?

use std::cell::OnceCell;
use std::rc::Rc;

use super::losses;
use super::operands::first_breach;
use crate::mir::{Block, Function, Module};
use crate::reg::PhysReg;
use crate::target::Target;
use crate::verify::activity::Activity;
use crate::verify::calls::is_outlined;
use crate::verify::equivalence::{self, Conclusion, Goal, Pair, Witness};
use crate::verify::fault::quote;
use crate::verify::semantics::{Funclets, Machine, OutlinedBodies, Reading, Signature};
use crate::verify::{Program, Stage};

/// A module at two points of one compilation.
pub struct Comparison<'a> {
    pub(super) machine: Rc<Machine<'a>>,
    modules: [&'a Module; 2],
    outlined: [OutlinedBodies<'a>; 2],
    /// The analysis of the later one's frames, once a proof needs it.
    frames: OnceCell<Program<'a>>,
}

/// The outcome for one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kept {
    All,
    Lost(LostValue),
    /// Nothing is known to be lost, and the proof does not go through.
    Unproved(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LostValue {
    pub rule: &'static str,
    /// Where the value should have been.
    pub register: Option<PhysReg>,
    /// The line, in the later version, of the instruction that needs the value.
    pub line: Option<u32>,
    /// The line of the instruction that put something else in its place.
    pub lost_at: Option<u32>,
    /// A construct with a part in the loss, which tells one cause in a pass from another.
    pub construct: Option<&'static str>,
    pub message: String,
    /// `None` for a fault that needs none.
    pub witness: Option<Box<Witness>>,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Module, after: &'a Module, target: &'a Target) -> Self {
        Self {
            machine: Rc::new(Machine::new(target)),
            modules: [before, after],
            outlined: [before, after].map(|module| {
                let outlined = module.functions.iter().filter(|it| is_outlined(it));
                outlined
                    .map(|it| (&*it.name, &*it.blocks[0].instrs))
                    .collect()
            }),
            frames: OnceCell::new(),
        }
    }

    /// Why no proof is tried for a function of the earlier module. The later version has no say, or
    /// damage to it could pass for such a reason.
    pub fn unsupported(&self, index: usize) -> Option<&'static str> {
        let (module, function) = (self.modules[0], &self.modules[0].functions[index]);
        let is_followed =
            Funclets::of(function, module.ir_function(function), &self.machine).is_some();
        if is_followed && module.ir.module_flags.has("eh-asynch") {
            return Some("exceptions that no call throws are not followed");
        }
        (!is_followed && function.blocks.iter().any(Block::is_funclet))
            .then_some("the funclets of this target or personality are not followed")
    }

    /// For the functions at these places in the two modules. `reading` is how the later is read.
    pub fn values(&self, indices: [usize; 2], reading: Reading) -> Kept {
        // Flags only make values less defined, so what holds by them holds on the hardware. They
        // leave less garbage to follow, which makes that proof the faster one.
        if reading == Reading::Hardware
            && self.prove(indices, Reading::Flags, Goal::QuickProof) == Kept::All
        {
            return Kept::All;
        }
        let goal = match reading {
            Reading::Hardware => Goal::ProofOrWitness,
            Reading::Flags => Goal::Proof,
        };
        let kept = self.prove(indices, reading, goal);
        if !matches!(kept, Kept::Unproved(_)) {
            return kept;
        }
        let by_flags = || self.prove(indices, Reading::Flags, Goal::Proof);
        match (reading == Reading::Hardware).then(by_flags) {
            Some(Kept::All) => Kept::All,
            _ => self.breach(indices, false).map_or(kept, Kept::Lost),
        }
    }

    /// For a function of the final MIR, and the same with the instructions that the object has. An outlined one is
    /// compared as a part of `caller`.
    pub(super) fn as_emitted(&self, caller: &Function, emitted: &Function) -> Kept {
        let (machine, module) = (&*self.machine, self.modules[0]);
        let (ir, mut bodies) = (module.ir_function(caller), self.outlined[0].clone());
        let is_part = emitted.name != caller.name;
        bodies.extend(is_part.then(|| (&*emitted.name, &*emitted.blocks[0].instrs)));
        let subtarget = ir.subtarget(machine.target);
        let promise = machine.abi.preserved(
            &Signature::new(ir, &subtarget, machine.target, module),
            machine,
        );
        let pair = Pair {
            modules: self.modules,
            outlined: [&self.outlined[0], &bodies],
            functions: [caller, if is_part { caller } else { emitted }],
            reading: Reading::Hardware,
            goal: Goal::ProofOrWitness,
            read_at_exits: &[
                vec![machine.stack_pointer],
                machine.registers(&promise, &promise),
            ]
            .concat(),
        };
        equivalence::compare(machine, &pair, || None, |conclusion| self.word(conclusion))
    }

    fn breach(&self, indices: [usize; 2], immediates_fit: bool) -> Option<LostValue> {
        let versions = [0, 1].map(|side| {
            (
                self.modules[side],
                &self.modules[side].functions[indices[side]],
            )
        });
        first_breach(&self.machine, versions, immediates_fit).map(|breach| LostValue {
            rule: "operands",
            register: breach.register,
            line: Some(breach.instr.line),
            lost_at: Some(breach.instr.line),
            construct: Some(breach.demand),
            message: breach.message,
            witness: None,
        })
    }

    /// A second opinion that rests on no proof: both versions run on inputs that lead through a line of
    /// the earlier one. Gives the number of runs, or how one of them differed.
    pub fn runs_through(&self, indices: [usize; 2], line: u32) -> Result<usize, Kept> {
        let report = |conclusion: Conclusion| match conclusion {
            Conclusion::RanAlike(runs) => Ok(runs),
            other => Err(self.word(other)),
        };
        self.compare(indices, Reading::Hardware, Goal::RunsThrough(line), report)
    }

    fn prove(&self, indices: [usize; 2], reading: Reading, goal: Goal) -> Kept {
        self.compare(indices, reading, goal, |conclusion| match conclusion {
            Conclusion::Proved { immediates_fit } => self
                .breach(indices, immediates_fit)
                .map_or(Kept::All, Kept::Lost),
            other => self.word(other),
        })
    }

    fn compare<T>(
        &self,
        indices: [usize; 2],
        reading: Reading,
        goal: Goal,
        report: impl FnOnce(Conclusion) -> T,
    ) -> T {
        let pair = Pair {
            modules: self.modules,
            outlined: self.outlined.each_ref(),
            functions: [0, 1].map(|side| &self.modules[side].functions[indices[side]]),
            reading,
            goal,
            read_at_exits: &[],
        };
        let frame = || {
            let (machine, stage) = (Rc::clone(&self.machine), Stage::PrologueInserted);
            let analyse = || Program::keeping(0, self.modules[1], machine, stage);
            self.frames.get_or_init(analyse).stack_addresses(indices[1])
        };
        equivalence::compare(&self.machine, &pair, frame, report)
    }

    fn word(&self, conclusion: Conclusion) -> Kept {
        match conclusion {
            Conclusion::RanAlike(_) => Kept::Unproved("no proof was tried".to_owned()),
            Conclusion::Proved { .. } => Kept::All,
            Conclusion::Unfollowed {
                is_earlier,
                block,
                instr,
                reason,
            } => {
                let subject =
                    instr.map_or(format!("bb.{block}"), |instr| quote(instr, self.target()));
                let version = if is_earlier { "earlier" } else { "later" };
                Kept::Unproved(format!("{subject} in the {version} version {reason}"))
            }
            Conclusion::Unproved(reason) => Kept::Unproved(reason.to_owned()),
            Conclusion::ObjectsOverlap(ids) => Kept::Lost(losses::overlap(ids)),
            Conclusion::Differs(difference) => {
                let loss = losses::Wording(&self.machine).cause(&difference.cause);
                match difference.witness {
                    Some(witness) => Kept::Lost(LostValue {
                        message: format!("{}; {}", loss.message, witness.words),
                        construct: loss
                            .construct
                            .or_else(|| losses::on_path(&difference.cause, &witness)),
                        witness: Some(witness),
                        ..loss
                    }),
                    None => Kept::Unproved(format!(
                        "{}, unless that is another way to write the same; no values were found that show it",
                        loss.message
                    )),
                }
            }
        }
    }

    /// What the allocator did to the functions at these places, as far as the two versions show it.
    pub fn activity(&self, indices: [usize; 2]) -> Activity {
        let functions = [0, 1].map(|side| &self.modules[side].functions[indices[side]]);
        Activity::of(&self.machine, self.modules[0], functions)
    }

    fn target(&self) -> &'a Target {
        self.machine.target
    }
}
