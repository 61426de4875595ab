//! One platform with its llc's tables, and a round of the test on it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regdiff::llc::Llc;
use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::{Opcode, OperandClasses, Options, Target};
use regdiff_reimpl::text::{parse_module, print_instr};
use regdiff_reimpl::verify::meanings::{Cell, Meanings, Name, Op, Term, Terms};
use regex_lite::Regex;

use crate::assemble::assemble;
use crate::compare::{Run, Verdict};
use crate::inputs::Inputs;
use crate::layout::{Layout, Spot};
use crate::meaning::{Bytes, Meaning};
use crate::platforms::Platform;
use crate::program::Program;
use crate::random::Random;
use crate::tally::Tally;
use crate::twins::Twins;

/// How many instructions of an opcode a round has, and how many runs of each: for a real meaning,
/// and for an opaque one.
const REAL: (usize, u64) = (6, 6);
const OPAQUE: (usize, u64) = (2, 4);
/// An opcode counts as opaque if so many of its instructions in a row are.
const FIRST_TRIES: u64 = 6;
const MOST_TRIES: u64 = 40;

pub static LLC: LazyLock<Llc> = LazyLock::new(|| {
    let name = std::env::var("LLC").unwrap_or("22".to_owned());
    let found = regdiff::llc::select(&[name]).unwrap_or_else(|error| panic!("{error}"));
    found[0].clone()
});

pub struct Bench<'a> {
    pub platform: &'a Platform,
    pub target: &'a Target,
    pub meanings: &'a Meanings<'a>,
    pub classes: OperandClasses<'a>,
    pub layout: Layout<'a>,
    /// The registers that have bits in each word of the image.
    pub owners: BTreeMap<u32, Vec<(PhysReg, Spot)>>,
    /// What may be drawn, by class.
    pub members: Vec<Vec<PhysReg>>,
    pub undrawn: RegSet,
    pub status: RegSet,
}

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

pub fn options<'f>(flags: impl IntoIterator<Item = &'f str>) -> Options {
    let names = flags.into_iter().map(|flag| &flag[1..]);
    (names.map(|name| name.split_once('=').unwrap_or((name, "")))).collect()
}

impl<'a> Bench<'a> {
    pub fn with<T>(platform: &Platform, work: impl FnOnce(&Bench) -> T) -> T {
        let options = options(platform.flags.iter().copied());
        let target = &Target::new(LLC.version.major(), platform.triple, options).unwrap();
        let module = parse_module("---\nname: f\nbody: |\n  bb.0:\n...\n", target).unwrap();
        let subtarget = module.ir_function(&module.functions[0]).subtarget(target);
        Meanings::within(&module, target, |meanings| {
            let wholes = |names: &str| {
                let regs = names.split(' ').filter_map(|name| target.tables.reg(name));
                let lanes = regs.flat_map(|reg| meanings.lanes(reg));
                lanes.map(|lane| lane.whole).collect()
            };
            let mut bench = Bench {
                platform,
                target,
                meanings,
                classes: OperandClasses::new(target, &subtarget),
                layout: Layout::new(target, meanings),
                owners: BTreeMap::new(),
                members: Vec::new(),
                undrawn: wholes(platform.undrawn),
                status: wholes(platform.status),
            };
            (platform.layout)(&mut bench.layout);
            for (&whole, pieces) in &bench.layout.pieces {
                for spot in pieces.iter().map(|piece| piece.spot) {
                    (bench.owners.entry(spot.word).or_default()).push((whole, spot));
                }
            }
            let classes = target.tables.classes();
            bench.members = classes.map(|(_, class)| bench.drawable(class)).collect();
            work(&bench)
        })
    }

    pub fn terms(&self) -> &'a Terms {
        self.meanings.terms()
    }

    pub fn name_of(&self, instr: &Instr) -> &str {
        self.target.tables.opcode_name(instr.opcode)
    }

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

    /// Real ones if the opcode has any, and otherwise some that are opaque.
    pub fn trials_of(&self, opcode: Opcode, seed: u64) -> Vec<Trial> {
        let (mut real, mut opaque) = (Vec::new(), Vec::new());
        let desc = self.target.tables.desc(opcode);
        let first_tries = if desc.is_branch() {
            MOST_TRIES
        } else {
            FIRST_TRIES
        };
        let is_plain = !desc.is_branch() && !desc.is_pseudo();
        for attempt in 0..MOST_TRIES {
            if real.len() == REAL.0 || real.is_empty() && attempt == first_tries {
                break;
            }
            let Some((instr, step)) = self.draw(opcode, (seed, attempt)) else {
                continue;
            };
            let Some(meaning) = Meaning::of(&step) else {
                continue;
            };
            if self.meanings.has_no_bytes(&instr) {
                break;
            }
            // A result that goes to a zero register says nothing of the opcode. Some pseudo-instructions
            // are only the assembler's, and declare no result.
            let is_idle =
                meaning.writes.is_empty() && meaning.stores.is_empty() && !desc.is_branch();
            if is_idle && meaning.destination.is_none() && (desc.def_count > 0 || desc.is_pseudo())
            {
                continue;
            }
            let has_target = instr.operands.contains(&crate::draw::TARGET);
            if desc.is_branch() && has_target == meaning.destination.is_some() {
                continue;
            }
            if meaning.is_real(self) {
                real.push(self.trial(instr, meaning));
            } else if is_plain && !meaning.is_event && opaque.len() < OPAQUE.0 {
                opaque.push(self.trial(instr, meaning));
            }
        }
        real.into_iter().chain(opaque).collect()
    }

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
            let count = if trial.is_real { REAL.1 } else { OPAQUE.1 };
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
