//! Holds what one run did against what its step says.

use std::collections::BTreeMap;

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::verify::meanings::{Number, Valuation};

use crate::bench::Bench;
use crate::inputs::{Inputs, addresses, with_bits};
use crate::layout::{REGION, Spot};
use crate::program::{MEMORY, Outcome, Program, Site};
use crate::trial::Trial;

const SIGILL: u32 = 4;
const SIGBUS: u32 = 7;
const SIGSEGV: u32 = 11;

pub enum Verdict {
    Agrees,
    NotRun(&'static str),
    Differs(String),
}

pub struct Run<'a> {
    pub bench: &'a Bench<'a>,
    pub trial: &'a Trial,
    pub inputs: &'a Inputs,
    program: &'a Program<'a>,
    outcome: &'a Outcome,
    /// The words of the image that the inputs are in.
    patched: BTreeMap<u32, u32>,
}

impl<'a> Run<'a> {
    pub fn new(
        (bench, program): (&'a Bench<'a>, &'a Program<'a>),
        trial: &'a Trial,
        inputs: &'a Inputs,
        outcome: &'a Outcome,
    ) -> Self {
        let mut patched = BTreeMap::new();
        for (spot, value) in program.patches(inputs) {
            let word = (patched.entry(spot.word)).or_insert_with(|| program.background[&spot.word]);
            *word = *word & !spot.mask() | value << spot.shift;
        }
        Self {
            bench,
            trial,
            inputs,
            program,
            outcome,
            patched,
        }
    }

    fn before(&self, spot: Spot) -> u32 {
        let patched = self.patched.get(&spot.word);
        spot.read(*patched.unwrap_or_else(|| &self.program.background[&spot.word]))
    }

    fn after(&self, spot: Spot) -> u32 {
        let changed = self.outcome.changed.get(&spot.word);
        changed.map_or_else(|| self.before(spot), |&word| spot.read(word))
    }

    /// What a register holds afterwards, with the bits that the layout lacks taken from `others`.
    pub fn register(&self, whole: PhysReg, others: &Number) -> Number {
        let pieces = self.bench.layout.pieces[&whole].iter();
        pieces.fold(others.clone(), |value, piece| {
            let bits = (piece.decode)(self.after(piece.spot));
            match u64::from(bits) == value.word_at(piece.low) & (u64::MAX >> (64 - piece.bits)) {
                true => value,
                false => with_bits(&value, piece.low, &Number::new(bits.into(), piece.bits)),
            }
        })
    }

    /// What the memory holds afterwards.
    pub fn bytes(&self, start: u64, count: u32) -> Number {
        let bytes = addresses(self.bench, start, count).into_iter();
        let bytes = bytes.map(|at| Number::new(self.after(self.program.spot_of(at)).into(), 8));
        bytes.fold(Number::default(), |low, high| low.below(&high))
    }

    pub fn verdict(&self, site: Site) -> Verdict {
        let Outcome {
            signal, address, ..
        } = *self.outcome;
        let exit = site.exits.iter().position(|&exit| exit == address);
        let difference = match (signal, exit) {
            (SIGILL, Some(exit)) => self.difference(exit == 1),
            (SIGILL, None) => return Verdict::NotRun("the processor lacks it"),
            (SIGSEGV | SIGBUS, _) => {
                Some(format!("it faults with signal {signal} at {address:#x}"))
            }
            _ => return Verdict::NotRun("it traps"),
        };
        difference.map_or(Verdict::Agrees, |text| {
            Verdict::Differs(format!(
                "{}\n    {text}\n    {}",
                self.trial.text,
                self.shown_inputs()
            ))
        })
    }

    fn shown_inputs(&self) -> String {
        let tables = &self.bench.target.tables;
        let registers = self.inputs.registers.iter();
        let registers =
            registers.map(|(&reg, value)| format!("{} = {value}", tables.reg_name(reg)));
        let bytes = self.inputs.memory.values();
        let bytes: String = bytes.map(|byte| format!(" {byte:02x}")).collect();
        let start = self.inputs.memory.keys().next();
        let memory = start.map(|start| format!("{start:#x}:{bytes}"));
        let all: Vec<String> = registers.chain(memory).collect();
        format!("with {}", all.join(", "))
    }

    fn difference(&self, is_taken: bool) -> Option<String> {
        let known = &self.trial.comparable;
        let values = &self.inputs.valuation(self.bench, self.trial);
        let runs = known.guard.is_none_or(|test| values.value(test).bit(0));
        let is_branch = self
            .bench
            .target
            .tables
            .desc(self.trial.instr.opcode)
            .is_branch();
        let condition = known.condition;
        let is_open = condition.is_some_and(|test| !values.undefined(test).is_zero());
        let takes = runs
            && (is_branch || known.destination.is_some())
            && condition.is_none_or(|test| values.value(test).bit(0));
        if !is_open && takes != is_taken {
            return Some(format!("the branch is taken: {is_taken}, and not {takes}"));
        }
        (self.in_registers(values, runs)).or_else(|| self.in_memory(values, runs))
    }

    fn in_registers(&self, values: &Valuation, runs: bool) -> Option<String> {
        let (layout, tables) = (&self.bench.layout, &self.bench.target.tables);
        let writes = self.trial.comparable.writes.iter();
        let writes = writes.filter(|write| runs && layout.pieces.contains_key(&write.0));
        for &(whole, term) in writes.clone() {
            let expected = values.value(term);
            let found = self.register(whole, &expected);
            if differ(&found, &expected, &values.undefined(term)) {
                let name = tables.reg_name(whole);
                return Some(format!("{name} is {found}, and not {expected}"));
            }
        }
        let words = self.outcome.changed.keys();
        let mut owners = words
            .filter_map(|word| self.bench.owners.get(word))
            .flatten();
        let (whole, _) = owners.find(|&&(whole, spot)| {
            self.before(spot) != self.after(spot) && !writes.clone().any(|it| it.0 == whole)
        })?;
        Some(format!("{} changes too", tables.reg_name(*whole)))
    }

    fn in_memory(&self, values: &Valuation, runs: bool) -> Option<String> {
        let mut stored = Vec::new();
        for &(access, term) in self.trial.comparable.stores.iter().filter(|_| runs) {
            let (start, expected) = (values.value(access.address).word_at(0), values.value(term));
            let found = self.bytes(start, access.count).slice(0, expected.bits());
            if differ(&found, &expected, &values.undefined(term)) {
                return Some(format!(
                    "it stores {found} at {start:#x}, and not {expected}"
                ));
            }
            stored.push(start..start + u64::from(access.count));
        }
        let words = self.outcome.changed.range(REGION / 4..2 * REGION / 4);
        let starts = words.map(|(word, _)| MEMORY.start + u64::from(4 * word - REGION));
        let address = starts.flat_map(|start| start..start + 4).find(|address| {
            let spot = self.program.spot_of(*address);
            self.before(spot) != self.after(spot) && !stored.iter().any(|it| it.contains(address))
        })?;
        Some(format!("it also stores at {address:#x}"))
    }
}

fn differ(found: &Number, expected: &Number, undefined: &Number) -> bool {
    let different = found.zip(expected, |one, other| one ^ other);
    !different
        .zip(undefined, |bits, free| bits & !free)
        .is_zero()
}
