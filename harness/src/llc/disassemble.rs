//! Has the llvm-mc that belongs to an llc decode instructions.

use std::fmt::Write;
use std::path::Path;

use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::parse_decoded;
use regdiff_reimpl::verify::Decoder;

use super::Llc;
use crate::process::{Command, Ending, Limits, into_text};

/// So many are asked about in one run, which bounds its output.
const BATCH: usize = 50_000;

struct Run<'r> {
    program: &'r Path,
    target: &'r Target,
    decoder: &'r Decoder,
    limits: Limits,
}

impl Llc {
    /// The instructions in each of `questions`, or why llvm-mc cannot tell.
    pub fn disassemble(
        &self,
        target: &Target,
        decoder: &Decoder,
        questions: &[Vec<u8>],
        limits: Limits,
    ) -> Result<Vec<Vec<Instr>>, String> {
        let program = &self.companion("llvm-mc").ok_or_else(|| {
            format!("llc's object is read with llvm-mc, and there is none beside {} and no llvm-mc-{} on PATH", self.path.display(), self.version.major())
        })?;
        let run = Run {
            program,
            target,
            decoder,
            limits,
        };
        let batches = questions.chunks(BATCH).map(|batch| run.answers(batch));
        Ok(batches
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect())
    }
}

impl Run<'_> {
    fn answers(&self, questions: &[Vec<u8>]) -> Result<Vec<Vec<Instr>>, String> {
        let separator = self.decoder.separator;
        let asked = questions.iter().filter(|it| *it != separator);
        let mut input = String::new();
        // Brackets keep an invalid instruction from running into the next.
        for bytes in [separator]
            .into_iter()
            .chain(asked.flat_map(|it| [&it[..], separator]))
        {
            input.push('[');
            bytes.iter().for_each(|byte| _ = write!(input, " {byte}"));
            input.push_str("]\n");
        }
        let flags = [
            format!("-triple={}", self.target.triple.text),
            format!("-mattr={}", self.decoder.features),
        ];
        let command = Command::new(self.program)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .args(["--disassemble", "--show-inst"])
            .args(flags);
        let failed = |cause: &str| {
            format!(
                "{} cannot decode llc's object: {cause}",
                self.program.display()
            )
        };
        let finished = command
            .stdin(input)
            .run(self.limits)
            .map_err(|error| failed(&error.to_string()))?;
        let (has_crashed, text) = (
            matches!(finished.ending, Ending::Exited(status) if status.code().is_none()),
            into_text(finished.stdout),
        );
        let decoded = Vec::from_iter(parse_decoded(&text, &self.target.tables));
        let mark = decoded.first().cloned().flatten();
        let mut groups = decoded.split(|it| it.is_some() && *it == mark).skip(1);
        let answer = |question: &Vec<u8>| match question == separator {
            true => Some(Vec::from_iter(mark.clone())),
            false => Some(groups.next()?.iter().map_while(Clone::clone).collect()),
        };
        let answers: Option<Vec<_>> = questions.iter().map(answer).collect();
        match (answers.filter(|_| groups.count() == 1), questions) {
            (Some(answers), _) => Ok(answers),
            // Data that is taken for code can crash it.
            (None, [_]) if has_crashed && self.answers(&[]).is_ok() => Ok(vec![Vec::new()]),
            (None, [_, _, ..]) if has_crashed => {
                let (first, second) = questions.split_at(questions.len() / 2);
                Ok([self.answers(first)?, self.answers(second)?].concat())
            }
            _ => Err(failed(
                finished
                    .stderr
                    .lines()
                    .next()
                    .unwrap_or("it gave no answer"),
            )),
        }
    }
}
