//! One round of the test: every opcode's instructions, in one program.

use std::collections::{BTreeSet, HashMap};

use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::target::Opcode;
use regdiff_reimpl::verify::meanings::{Name, Op};
use regex_lite::Regex;

use crate::assemble::assemble;
use crate::bench::Bench;
use crate::compare::{Run, Verdict};
use crate::inputs::Inputs;
use crate::program::Program;
use crate::random::Random;
use crate::tally::Tally;
use crate::trial::Trial;
use crate::twins::Twins;

/// How often an instruction runs with a real meaning, and with an opaque one.
const REAL_RUNS: u64 = 6;
const OPAQUE_RUNS: u64 = 4;

impl Bench<'_> {
    pub fn round(&self, seed: u64, only: Option<&Regex>, tally: &mut Tally) {
        let tables = &self.target.tables;
        let is_tried = |&opcode: &Opcode| {
            let (name, desc) = (tables.opcode_name(opcode), tables.desc(opcode));
            !desc.is_call()
                && !desc.is_return()
                && !self.meanings.is_generic(opcode)
                && (self.platform.has_opcode)(name)
                && only.is_none_or(|pattern| pattern.is_match(name))
        };
        let opcodes = tables.opcodes().filter(is_tried);
        let mut trials: Vec<Trial> = opcodes.flat_map(|it| self.trials_of(it, seed)).collect();
        let mut shared = self.shared_names(&trials);
        let rounds = if only.is_some() {
            1
        } else {
            self.platform.twin_rounds
        };
        shared
            .retain(|&name| Random::of(self.terms().spelling(name)).below(rounds) == seed % rounds);
        trials.retain(|trial| trial.is_real || self.names(trial).any(|it| shared.contains(&it.0)));
        self.judge(&trials, seed, tally);
    }

    /// Of a trial's opaque operations, each with whether it commutes.
    fn names(&self, trial: &Trial) -> impl Iterator<Item = (Name, bool)> {
        (trial.operations.iter()).filter_map(|&operation| match self.terms().op(operation) {
            Op::Opaque {
                name, commuting, ..
            } => Some((name, commuting != 0)),
            _ => None,
        })
    }

    /// The names that several opcodes have, or that commute.
    fn shared_names(&self, trials: &[Trial]) -> BTreeSet<Name> {
        let (mut users, mut shared) = (HashMap::new(), BTreeSet::new());
        for trial in trials {
            for (name, commutes) in self.names(trial) {
                if *users.entry(name).or_insert(trial.instr.opcode) != trial.instr.opcode
                    || commutes
                {
                    shared.insert(name);
                }
            }
        }
        shared
    }

    pub fn judge(&self, trials: &[Trial], seed: u64, tally: &mut Tally) {
        let instrs: Vec<&Instr> = trials.iter().map(|trial| &trial.instr).collect();
        let (mut program, mut runs) = (Program::new(self), Vec::new());
        for (trial, code) in trials.iter().zip(assemble(self, &instrs)) {
            let record = tally.of(self.name_of(&trial.instr));
            let site = match code {
                Ok(code) => program.add_code(&code),
                Err(reason) => {
                    record.obstacle = Some(reason);
                    continue;
                }
            };
            let count = if trial.is_real {
                REAL_RUNS
            } else {
                OPAQUE_RUNS
            };
            let chosen =
                (0..4 * count).filter_map(|run| Inputs::choose(self, trial, site, (seed, run)));
            let before = runs.len();
            for inputs in chosen.take(count as usize) {
                program.add_run(site, &inputs);
                runs.push((trial, site, inputs));
            }
            if runs.len() == before {
                (record.obstacle).get_or_insert("no inputs keep it within the program".to_owned());
            }
        }
        let (outcomes, mut twins) = (program.run(), Twins::default());
        assert_eq!(outcomes.len(), runs.len(), "each run has an outcome");
        for ((trial, site, inputs), outcome) in runs.iter().zip(&outcomes) {
            let run = Run::new((self, &program), trial, inputs, outcome);
            let record = tally.of(self.name_of(&trial.instr));
            match run.verdict(*site) {
                Verdict::Differs(text) => record.fail(text),
                Verdict::NotRun(reason) => record.obstacle = Some(reason.to_owned()),
                Verdict::Agrees if trial.is_real => record.agreed += 1,
                Verdict::Agrees => twins.observe(&run, tally),
            }
        }
    }
}
