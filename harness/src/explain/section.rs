//! One section of an explanation: the answer for one pass, and the reasons that lead to it.

use std::fmt;

use regdiff_reimpl::mir::{Function, Instr, MaskOperand};
use regdiff_reimpl::model::Write;
use regdiff_reimpl::reg::PhysReg;

use super::Question;
use crate::check::Mir;
use crate::compare::abbreviate_masks;
use crate::verdict::printable;

pub(super) struct Section {
    topic: &'static str,
    answer: &'static str,
    steps: Vec<Step>,
}

/// A sentence, with the line of MIR that it is about.
#[derive(Clone)]
pub(super) struct Step {
    pub sentence: String,
    code: Option<String>,
}

impl Section {
    pub fn new(answer: &'static str, steps: Vec<Step>) -> Self {
        Self {
            topic: "",
            answer,
            steps,
        }
    }

    pub fn unknown(reason: String) -> Self {
        Self::new("unknown", vec![Step::new(reason)])
    }

    pub fn under(self, topic: &'static str) -> Self {
        Self { topic, ..self }
    }
}

impl Step {
    pub fn new(sentence: String) -> Self {
        Self {
            sentence,
            code: None,
        }
    }

    pub fn showing(self, code: &str, question: Question) -> Self {
        let code = abbreviate_masks(code.trim(), question.tables());
        Self {
            code: Some(code.into_owned()),
            ..self
        }
    }

    pub fn at(self, mir: &Mir, line: u32, question: Question) -> Self {
        self.showing(mir.lines(line..line + 1), question)
    }

    /// How `function` comes to write `reg`.
    pub fn of_write(
        question: Question,
        mir: &Mir,
        function: &str,
        reg: PhysReg,
        write: Write,
    ) -> Self {
        let name = question.name(reg);
        let (sentence, line) = match write {
            Write::Def(instr, def) if def == reg => (format!("writes {name}"), instr.line),
            Write::Def(instr, def) => (
                format!("writes {}, which overlaps {name}", question.name(def)),
                instr.line,
            ),
            Write::Mask(instr) => (
                format!("{}, which does not keep {name}", call(question, instr)),
                instr.line,
            ),
            Write::LandingPad(block) => (
                format!("has a landing pad, and the unwinder does not restore {name}"),
                block.line,
            ),
        };
        Self::new(format!("{function} {sentence}")).at(mir, line, question)
    }
}

/// Such as `calls f with the mask csr_64`.
pub(super) fn call(question: Question, instr: &Instr) -> String {
    let tables = question.tables();
    let action = match instr.symbol() {
        _ if !tables.desc(instr.opcode).is_call() => "has an instruction".to_owned(),
        Some(symbol) => format!("calls {}", symbol.name),
        None => "calls through a pointer".to_owned(),
    };
    match instr.masks().next() {
        Some(MaskOperand::Named(id)) => {
            format!("{action} with the mask {}", tables.named_mask(*id).0)
        }
        _ => format!("{action} with a custom mask"),
    }
}

/// The store with which a prologue saves `reg`.
pub(super) fn save_of<'a>(
    question: Question,
    function: &'a Function,
    reg: PhysReg,
) -> Option<&'a Instr> {
    let tables = question.tables();
    let reads_it = |instr: &&Instr| instr.uses().any(|used| tables.overlaps(used.reg, reg));
    let mut readers = function.instrs().filter(reads_it);
    readers.find(|instr| tables.desc(instr.opcode).may_store())
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.topic, printable(self.answer))?;
        for step in &self.steps {
            writeln!(f, "  {}", printable(&step.sentence))?;
            if let Some(code) = &step.code {
                writeln!(f, "    | {}", printable(code))?;
            }
        }
        Ok(())
    }
}
