//! Does every call, store, branch and return still see the values that it saw before?

use std::cell::OnceCell;

use super::operands::first_breach;
use crate::mir::{FrameRef, Function, Instr, Module, Operand};
use crate::reg::PhysReg;
use crate::target::Target;
use crate::text::print_operand;
use crate::verify::activity::Activity;
use crate::verify::budget;
use crate::verify::effect::Kind;
use crate::verify::equivalence::{Conclusion, Loss, Pair, Prover, Pseudo, Reading, Value};
use crate::verify::fault::quote;
use crate::verify::{Program, Stage, stack_addresses};

/// A message lists this many blocks of a path at each end.
const PATH_ENDS: usize = 4;

/// A module at two points of one compilation.
pub struct Comparison<'a> {
    prover: Prover<'a>,
    modules: [&'a Module; 2],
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

impl Kept {
    /// Then another attempt would only spend as much again.
    pub fn is_over_budget(&self) -> bool {
        matches!(self, Self::Unproved(reason) if reason == budget::SPENT)
    }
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
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Module, after: &'a Module, target: &'a Target) -> Self {
        Self {
            prover: Prover::new(target),
            modules: [before, after],
            frames: OnceCell::new(),
        }
    }

    /// The passes after `postrapseudos` whose rewrites the proof knows, when they are run on their own.
    pub fn other_passes(target: &Target) -> &'static [&'static str] {
        target.triple.arch.equalities().other_passes()
    }

    /// Why no proof is tried for a function of the earlier module. The later version has no say, or
    /// damage to it could pass for such a reason.
    pub fn unsupported(&self, index: usize) -> Option<&'static str> {
        let mut blocks = self.modules[0].functions[index].blocks.iter();
        if blocks.any(|block| block.has_attribute("ehfunclet-entry")) {
            Some("Windows funclets are not followed")
        } else {
            let is_known = self.prover.facts.has_known_frames(self.target());
            (!is_known).then_some("the frames of this system are not known")
        }
    }

    /// For the functions at these places in the two modules. `reading` is how the later is read.
    pub fn values(&self, indices: [usize; 2], reading: Reading) -> Kept {
        let kept = self.prove(indices, reading);
        // Garbage can make terms too large to follow. Flags only make values less defined, so what
        // holds by them holds on the hardware.
        let needs_flags =
            kept != Kept::All && !kept.is_over_budget() && reading == Reading::Hardware;
        if kept != Kept::All && !(needs_flags && self.prove(indices, Reading::Flags) == Kept::All) {
            return kept;
        }
        let versions = [0, 1].map(|side| {
            (
                self.modules[side],
                &self.modules[side].functions[indices[side]],
            )
        });
        first_breach(&self.prover.machine, versions).map_or(Kept::All, |breach| {
            Kept::Lost(LostValue {
                rule: "operands",
                register: Some(breach.register),
                line: Some(breach.instr.line),
                lost_at: Some(breach.instr.line),
                construct: Some(breach.demand),
                message: breach.message,
            })
        })
    }

    fn prove(&self, indices: [usize; 2], reading: Reading) -> Kept {
        let pair = Pair {
            modules: self.modules,
            functions: [0, 1].map(|side| &self.modules[side].functions[indices[side]]),
            reading,
        };
        let frame = || {
            let analyse = || Program::new(self.modules[1], self.target(), Stage::PrologueInserted);
            stack_addresses(self.frames.get_or_init(analyse), indices[1])
        };
        self.prover
            .prove(&pair, frame, |conclusion| self.word(conclusion))
    }

    /// The passes after `postrapseudos` that the proof covers, and that may change a function of the later module.
    pub fn late_passes(&self, function: &Function) -> Vec<&'static str> {
        let subtarget = self.modules[1]
            .ir_function(function)
            .subtarget(self.target());
        let opcodes = self.opcodes(function);
        self.prover.facts.late_passes(&subtarget, &opcodes)
    }

    /// A pass among the allocators that rewrites a function of the earlier module in a way that the
    /// proof does not follow. The passes before and after it can still be proved.
    pub fn unfollowed_pass(&self, index: usize) -> Option<&'static str> {
        let opcodes = self.opcodes(&self.modules[0].functions[index]);
        self.prover.facts.unfollowed_pass(&opcodes)
    }

    fn opcodes(&self, function: &Function) -> Vec<&'a str> {
        let name = |instr: &Instr| self.target().tables.opcode_name(instr.opcode);
        function.instrs().map(name).collect()
    }

    /// What the allocator did to the functions at these places, as far as the two versions show it.
    pub fn activity(&self, indices: [usize; 2]) -> Activity {
        let functions = [0, 1].map(|side| &self.modules[side].functions[indices[side]]);
        Activity::of(&self.prover.machine, self.modules[0], functions)
    }

    fn target(&self) -> &'a Target {
        self.prover.machine.target
    }

    fn quote(&self, instr: &Instr) -> String {
        quote(instr, self.target())
    }

    fn word(&self, conclusion: Conclusion) -> Kept {
        let lost = |rule, instr: Option<&Instr>, message| {
            let line = instr.map(|instr| instr.line);
            Kept::Lost(LostValue {
                rule,
                register: None,
                line,
                lost_at: line,
                construct: None,
                message,
            })
        };
        let object = |id: FrameRef| format!("%stack.{}", id.id);
        match conclusion {
            Conclusion::Proved => Kept::All,
            Conclusion::Lost(loss) => Kept::Lost(self.word_loss(&loss)),
            Conclusion::LostStore(store, near) => lost(
                "lost-store",
                near,
                format!("the store {} is gone", self.quote(store)),
            ),
            Conclusion::PassedStore(store) => {
                let message = format!(
                    "{} has moved ahead of an earlier store to the same bytes",
                    self.quote(store)
                );
                lost("store-order", Some(store), message)
            }
            Conclusion::SpillOverObject(spill, id) => {
                let message = format!(
                    "{} overwrites the program's own {}",
                    self.quote(spill),
                    object(id)
                );
                lost("overlapping-slots", Some(spill), message)
            }
            Conclusion::SpillOverArgument(spill) => {
                let message = format!("{} spills over an argument on the stack", self.quote(spill));
                lost("overlapping-slots", Some(spill), message)
            }
            Conclusion::SpillsOverlap([inner, outer]) => {
                let message = format!(
                    "{} writes into the middle of what {} spills",
                    self.quote(inner),
                    self.quote(outer)
                );
                lost("overlapping-slots", Some(inner), message)
            }
            Conclusion::SpillBelowStack(spill) => {
                let message = format!(
                    "{} spills below the stack pointer of a call",
                    self.quote(spill)
                );
                lost("spill-below-stack", Some(spill), message)
            }
            Conclusion::ObjectsOverlap(ids) => {
                let message = format!(
                    "{} and {} share bytes of the frame",
                    object(ids[0]),
                    object(ids[1])
                );
                lost("overlapping-slots", None, message)
            }
            Conclusion::Unfollowed {
                is_earlier,
                block,
                instr,
                reason,
            } => {
                let subject = instr.map_or(format!("bb.{block}"), |instr| self.quote(instr));
                let version = if is_earlier { "earlier" } else { "later" };
                Kept::Unproved(format!("{subject} in the {version} version {reason}"))
            }
            Conclusion::Unproved(reason) => Kept::Unproved(reason.to_owned()),
        }
    }

    fn construct(&self, loss: &Loss) -> Option<&'static str> {
        let clobbers_early = |instr: &Instr| instr.defs().any(|def| def.flags.early_clobber);
        let machine = &self.prover.machine;
        let is_unlisted = |writer: &Instr| {
            let reg = loss
                .operand
                .and_then(Operand::as_reg)
                .filter(|_| loss.moves.is_empty());
            machine.kind(writer) == Kind::InlineAsm
                && reg.is_some_and(|it| {
                    let mut listed = writer.defs();
                    !listed.any(|def| machine.tables.overlaps(def.reg, it.reg))
                })
        };
        match (&loss.value, loss.writer) {
            (_, Some(writer)) if is_unlisted(writer) => Some("dropped-clobber"),
            (Value::Result(instr), _) if self.prover.pseudo(instr) == Some(Pseudo::AsmGoto) => {
                Some("asm-goto")
            }
            (_, Some(writer)) if self.prover.machine.kind(writer) == Kind::UnwindLabel => {
                Some("landing-pad")
            }
            (_, Some(writer)) if writer.frame_setup => Some("prologue"),
            (_, Some(writer)) if writer.frame_destroy => Some("epilogue"),
            (_, Some(writer)) if std::ptr::eq(writer, loss.reader) && clobbers_early(writer) => {
                Some("early-clobber")
            }
            _ => None,
        }
    }

    fn word_loss(&self, loss: &Loss) -> LostValue {
        let machine = &self.prover.machine;
        let value = match loss.value {
            Value::Result(instr) => format!("the result of {}", self.quote(instr)),
            Value::Incoming(reg) => format!("the incoming {}", machine.name(reg)),
            Value::Constant(value) => format!("the constant {value}"),
            Value::StackAddress => "the address of a stack object".to_owned(),
            Value::Unnamed => "an earlier value".to_owned(),
        };
        let place = match loss.operand {
            Some(Operand::Reg(operand)) => format!(" in {}", machine.name(operand.reg)),
            Some(Operand::Virtual(reg)) => format!(
                " in %{}{}",
                reg.name,
                reg.sub_register()
                    .map_or(String::new(), |part| format!(".{part}"))
            ),
            Some(other) => format!(" in {}", print_operand(other, self.target())),
            None => String::new(),
        };
        let found = match loss.writer {
            Some(writer)
                if std::ptr::eq(writer, loss.reader)
                    && loss.moves.is_empty()
                    && loss.path.len() <= 1 =>
            {
                match loss.operand {
                    Some(operand) if operand.reg_flags().is_some_and(|flags| flags.undef) => {
                        "reads it as `undef`".to_owned()
                    }
                    Some(_) => "overwrites that itself before it reads it".to_owned(),
                    None => "gets another".to_owned(),
                }
            }
            Some(writer) if machine.tables.desc(writer.opcode).is_call() => {
                format!("gets what the call {} leaves", self.quote(writer))
            }
            Some(writer) if machine.kind(writer) == Kind::UnwindLabel => {
                "gets what the unwinder leaves at the landing pad".to_owned()
            }
            Some(writer) => format!("gets what {} wrote", self.quote(writer)),
            None => match loss.incoming {
                Some(reg) => format!("gets the incoming {}", machine.name(reg)),
                None => "nothing puts it there".to_owned(),
            },
        };
        let by_way_of = match loss.moves.last() {
            Some(last) => format!(", by way of {}", self.quote(last)),
            None => String::new(),
        };
        let mut blocks: Vec<String> = loss
            .path
            .iter()
            .map(|number| format!("bb.{number}"))
            .collect();
        if blocks.len() > 2 * PATH_ENDS + 1 {
            blocks.splice(PATH_ENDS..blocks.len() - PATH_ENDS, ["...".to_owned()]);
        }
        LostValue {
            rule: "lost-value",
            register: loss
                .operand
                .and_then(Operand::as_reg)
                .map(|operand| operand.reg),
            line: Some(loss.reader.line),
            lost_at: loss.writer.map(|writer| writer.line),
            construct: self.construct(loss),
            message: format!(
                "{} needs {value}{place}, but {found}{by_way_of}, on the path {}",
                self.quote(loss.reader),
                blocks.join(" > ")
            ),
        }
    }
}
