//! A parsed module together with its text, so that a finding can show its lines.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use regdiff_reimpl::mir::{Function, Module};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::print_instr;

use super::Lines;
use super::final_code::Judgements;
use crate::compare::abbreviate_masks;
use crate::llc::Output;
use crate::verdict::{Excerpt, Outcome};

pub struct Mir {
    pub module: Module,
    /// The shell command that prints this MIR.
    pub command: String,
    pub(super) judgements: OnceCell<Vec<Judgements>>,
    output: Rc<Output>,
    target: Target,
    line_starts: OnceCell<Vec<usize>>,
}

impl Mir {
    pub(super) fn new(
        module: Module,
        output: Rc<Output>,
        target: &Target,
        command: String,
    ) -> Self {
        Self {
            module,
            command,
            judgements: OnceCell::new(),
            output,
            target: target.clone(),
            line_starts: OnceCell::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.output.stdout
    }

    /// The text to give back to llc. It has inline assembly in numbers, since llc 23 misreads its
    /// own words for a group of several operands.
    pub fn text_for_llc(&self) -> String {
        let (mut text, mut next) = (String::new(), 1);
        for instr in self.module.functions.iter().flat_map(Function::instrs) {
            if (self.target.tables.opcode_name(instr.opcode)).starts_with("INLINEASM") {
                let line = self.lines(instr.line..instr.line + 1);
                let opens_bundle = line.trim_end().ends_with('{');
                text += self.lines(next..instr.line);
                text += &line[..line.len() - line.trim_start().len()];
                text += &print_instr(instr, &self.target);
                text += if opens_bundle { " {\n" } else { "\n" };
                next = instr.line + 1;
            }
        }
        text + self.lines(next..u32::MAX)
    }

    /// What llc wrote to standard error in the same run.
    pub fn stderr(&self) -> &str {
        &self.output.stderr
    }

    /// The lines with these numbers, counted from 1, each with its line break.
    pub fn lines(&self, numbers: Range<u32>) -> &str {
        let text = self.text();
        let starts = self.line_starts.get_or_init(|| {
            [0, 0]
                .into_iter()
                .chain(text.match_indices('\n').map(|(index, _)| index + 1))
                .collect()
        });
        let start_of = |number: u32| starts.get(number as usize).copied().unwrap_or(text.len());
        &text[start_of(numbers.start)..start_of(numbers.end)]
    }

    /// That of the instruction on `line`, if the debug information gives one.
    fn source_of(&self, function: &Function, line: Option<u32>) -> Option<String> {
        let instr = function.instrs().find(|instr| Some(instr.line) == line)?;
        let location = instr.annotation("debug-location")?;
        // The embedded IR comes before the first function.
        let end = self.module.functions.first()?.lines.start;
        Lines::new(self.lines(1..end)).of_instruction(location)
    }

    /// Ties a finding to a function of this module: adds its name, its code with `line` marked,
    /// and the command unless the finding has one.
    pub fn locate(&self, outcome: Outcome, function: &Function, line: Option<u32>) -> Outcome {
        let body = function
            .blocks
            .first()
            .map_or(function.lines.start, |block| block.line);
        let first = line.map_or(body, |line| line.min(body));
        let lines = first as usize..function.lines.end as usize;
        let excerpt = Excerpt::new(lines, line.map(|line| line as usize), |number| {
            let number = number as u32;
            abbreviate_masks(
                self.lines(number..number + 1).trim_end(),
                &self.target.tables,
            )
        });
        let command = outcome
            .command
            .clone()
            .unwrap_or_else(|| self.command.clone());
        let location = self.source_of(function, line);
        Outcome {
            location,
            ..outcome
        }
        .in_function(&function.name)
        .excerpt(excerpt)
        .command(command)
    }
}
