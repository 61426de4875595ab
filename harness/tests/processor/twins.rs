//! An opaque operation has to be a function: all opcodes that share its name give one result for the
//! same arguments, in any order that it declares to be free.

use std::collections::HashMap;

use regdiff_reimpl::verify::meanings::{Name, Number, Op, Term, Terms};

use crate::compare::Run;
use crate::random::Random;
use crate::tally::Tally;
use crate::trial::Trial;

/// The top bit of the exponent in each floating-point format. LLVM does not keep which NaN wins.
const EXPONENTS: u64 = 0x4000_4000_4000_4000;

/// The places of an operation's arguments that may be swapped.
fn free_places(commuting: u8, count: usize) -> Vec<usize> {
    let places = 0..count.min(8);
    places.filter(|place| commuting >> place & 1 == 1).collect()
}

/// Values for the arguments of a trial's opaque operations, which every opcode with the same
/// operation gets too. Every second run repeats the one before, with the free arguments turned round.
pub fn arguments(terms: &Terms, trial: &Trial, (seed, run): (u64, u64)) -> Vec<(Term, Number)> {
    let mut chosen = Vec::new();
    for &operation in trial.operations.iter().filter(|_| !trial.is_real) {
        let Op::Opaque { commuting, .. } = terms.op(operation) else {
            continue;
        };
        let mut arguments = terms.arguments(operation);
        if let [first, .., last] = free_places(commuting, arguments.len())[..]
            && run % 2 == 1
        {
            arguments.swap(first, last);
        }
        for (place, argument) in arguments.into_iter().enumerate() {
            let mut random = Random::of((seed, run / 2, place));
            let word = |_| match run / 2 % 2 {
                0 => random.next() & !EXPONENTS | 0x0101_0101_0101_0101,
                _ => random.below(20),
            };
            chosen.push((argument, Number::from_words(terms.bits(argument), word)));
        }
    }
    chosen
}

/// An operation's name, its result's number, the bits of that, and its arguments.
type Question = (Name, u32, (u32, u32), Vec<Number>);

struct Answer {
    value: Number,
    opcode: String,
    text: String,
    /// The arguments, in the order of the instruction.
    arguments: Vec<Number>,
}

#[derive(Default)]
pub struct Twins {
    answers: HashMap<Question, Vec<Answer>>,
}

impl Twins {
    /// Notes each opaque result that a run left in a register or in memory.
    pub fn observe(&mut self, run: &Run, tally: &mut Tally) {
        let (bench, meaning) = (run.bench, &run.trial.meaning);
        let (terms, values) = (bench.terms(), run.inputs.valuation(bench, run.trial));
        if meaning.guard.is_some_and(|test| !values.value(test).bit(0)) {
            return;
        }
        let mut results = Vec::new();
        for &(whole, term) in &meaning.writes {
            if bench.layout.pieces.contains_key(&whole) {
                let nothing = Number::new(0, terms.bits(term));
                results.push((term, run.register(whole, &nothing)));
            }
        }
        for &(access, term) in &meaning.stores {
            let start = values.value(access.address).word_at(0);
            results.push((term, run.bytes(start, access.count)));
        }
        for (term, found) in results {
            for (low, part) in terms.parts(term) {
                let ((operation, first), bits) = (terms.unsliced(part), terms.bits(part));
                let Op::Opaque {
                    name,
                    result,
                    commuting,
                } = terms.op(operation)
                else {
                    continue;
                };
                if !values.undefined(operation).is_zero() {
                    continue;
                }
                let arguments = terms.arguments(operation).into_iter();
                let answer = Answer {
                    value: found.slice(low, bits),
                    opcode: bench.name_of(&run.trial.instr).to_owned(),
                    text: run.trial.text.clone(),
                    arguments: arguments.map(|it| values.value(it)).collect(),
                };
                let question = (name, result, (first, bits), sorted(&answer, commuting));
                self.note(question, answer, tally);
            }
        }
    }

    fn note(&mut self, question: Question, answer: Answer, tally: &mut Tally) {
        let earlier = self.answers.entry(question).or_default();
        for other in earlier.iter() {
            if other.value != answer.value {
                let arguments = answer.arguments.iter().map(Number::to_string);
                let text = format!(
                    "{}\n    gives {} for {}\n    but {} gives {}",
                    answer.text,
                    answer.value,
                    arguments.collect::<Vec<_>>().join(", "),
                    other.text,
                    other.value
                );
                return tally.of(&answer.opcode).fail(text);
            }
            if other.opcode != answer.opcode || other.arguments != answer.arguments {
                tally.of(&other.opcode).has_twin = true;
                tally.of(&answer.opcode).has_twin = true;
            }
        }
        if !earlier.iter().any(|other| other.opcode == answer.opcode) {
            earlier.push(answer);
        }
    }
}

fn sorted(answer: &Answer, commuting: u8) -> Vec<Number> {
    let mut arguments = answer.arguments.clone();
    let places = free_places(commuting, arguments.len());
    let mut free: Vec<Number> = places.iter().map(|&it| arguments[it].clone()).collect();
    free.sort_by_cached_key(Number::to_string);
    for (place, value) in places.into_iter().zip(free) {
        arguments[place] = value;
    }
    arguments
}
