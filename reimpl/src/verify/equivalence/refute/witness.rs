//! A witness as data, for a program that calls the function on it.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::compare::Mismatch;
use super::describe;
use super::record::{Execution, Touch};
use super::world::World;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::equivalence::prove::EARLIER;
use crate::verify::lower::{self, Label};
use crate::verify::semantics::{Area, Number, Op, Term};

const SPACING: usize = 0x4000;
/// An index into a global is kept below this, where the path allows it.
const GLOBAL_BYTES: i64 = 1024;

/// Inputs on which two versions of a function differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    /// The inputs that matter, and the difference that they bring out.
    pub words: String,
    /// What registers hold on entry, under each of their names. The lowest byte comes first.
    pub registers: BTreeMap<PhysReg, Vec<u8>>,
    /// The calls that the earlier version makes, up to the event at which the two differ.
    pub calls: Vec<Answered>,
    /// That event is the last of `calls`.
    pub ends_at_call: bool,
    /// Where two overlap, the first counts.
    pub memory: Vec<Preset>,
    /// The bytes of globals that either version writes.
    pub stored: Vec<(Spot, u32)>,
    /// The registers in which the earlier version returns, if it gets that far.
    pub results: Vec<PhysReg>,
    /// Inline assembly jumps to one of its labels on the way.
    pub takes_label: bool,
    /// What else it takes to get onto the path. The text completes "it needs".
    pub detour: Option<&'static str>,
    /// In words, an input that the other fields cannot express.
    pub unexpressed: Option<String>,
}

/// A call, and what it returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answered {
    pub callee: String,
    /// Its result registers, one after the other. The lowest byte comes first.
    pub result: Vec<u8>,
}

/// Bytes that the function finds in memory once it has made so many calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preset {
    pub calls: usize,
    pub spot: Spot,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    /// Within [`Witness::WINDOW`].
    Absolute(u64),
    /// An argument, counted from the stack pointer on entry.
    Stack(i64),
    Global(String, i64),
}

impl Witness {
    /// Where its pointers lead, if the path allows that. Any process can map these addresses.
    pub const WINDOW: Range<u64> = 0x1_0000..0x11_0000;
}

/// The two runs that show a mismatch.
pub struct Evidence<'e, 'w> {
    pub world: &'e World<'w>,
    pub runs: &'e [Execution; 2],
    pub mismatch: &'e Mismatch,
}

fn bytes(value: &Number) -> impl DoubleEndedIterator<Item = u8> {
    (0..value.bits().div_ceil(8)).map(|place| value.word_at(8 * place) as u8)
}

impl Evidence<'_, '_> {
    fn touches(&self) -> impl Iterator<Item = &Touch> {
        let visits = self
            .runs
            .iter()
            .flat_map(|run| run.visits_through(self.mismatch.interval));
        let all = visits.flat_map(|it| it.loads.iter().chain(&it.stores));
        all.filter(|it| it.access.extent.count() > 0)
    }

    /// For each address outside the stack, a test that a program could put memory there.
    pub fn tests_of_mapping(&self) -> Vec<Term> {
        let (terms, mut seen) = (self.world.terms, FxHashSet::default());
        let outside = self
            .touches()
            .filter(|it| !terms.traits(it.key).has_address && seen.insert(it.key));
        let test = |touch: &Touch| {
            let (global, rest) = self.world.split(touch.key);
            let Range { start, end } = Witness::WINDOW;
            let (start, length) =
                global.map_or((start as i64, (end - start) as i64), |_| (0, GLOBAL_BYTES));
            let room = length - i64::from(touch.access.extent.count()) + 1;
            terms.below(
                terms.offset(rest, -start),
                terms.constant(room.max(0), terms.bits(rest)),
            )
        };
        outside
            .map(test)
            .filter(|&it| terms.as_truth(it).is_none())
            .collect()
    }

    /// Tests that give each pointer a part of the window for itself, since the solver would put all in one place.
    pub fn tests_of_spacing(&self) -> Vec<Term> {
        let (terms, mut seen) = (self.world.terms, FxHashSet::default());
        let summands = self
            .touches()
            .filter(|it| !terms.traits(it.key).has_address && self.world.split(it.key).0.is_none());
        // An index has a factor or is narrower, or else it is the younger summand.
        let pointers = summands.filter_map(|it| {
            let parts = terms.linear(it.key).parts.into_iter();
            parts
                .filter(|part| part.1 == 1 && self.world.is_input(part.0))
                .map(|part| part.0)
                .min()
        });
        let places = Witness::WINDOW.step_by(SPACING).skip(1);
        let tests = pointers.filter(|&it| seen.insert(it)).zip(places);
        tests
            .map(|(pointer, place)| {
                terms.equal(pointer, terms.constant(place as i64, terms.bits(pointer)))
            })
            .collect()
    }

    fn spot(&self, address: Term) -> Option<Spot> {
        let terms = self.world.terms;
        if terms.traits(address).has_address {
            return match lower::place(terms, address)? {
                (Area::Incoming, offset @ 0..) => Some(Spot::Stack(offset)),
                _ => None,
            };
        }
        let (global, rest) = self.world.split(address);
        let rest = self.world.valuation.value(rest);
        match global {
            Some((name, offset)) => Some(Spot::Global(
                name.strip_prefix('@')?.trim_matches('"').to_owned(),
                offset.wrapping_add(rest.signed() as i64),
            )),
            None => Some(rest.word_at(0))
                .filter(|it| Witness::WINDOW.contains(it))
                .map(Spot::Absolute),
        }
    }

    /// The earlier version's events, each with its instruction.
    fn events(&self) -> impl Iterator<Item = (usize, &Instr)> {
        let (run, graph) = (&self.runs[EARLIER], &self.world.graphs[EARLIER]);
        let intervals = run
            .intervals
            .iter()
            .take(self.mismatch.interval + 1)
            .enumerate();
        intervals.filter_map(|(number, it)| {
            Some((
                number,
                graph.node(run.visits[it.event.as_ref()?.1].node).instr?,
            ))
        })
    }

    /// `whole` gives the value of a register that is part of no other.
    fn register(&self, reg: PhysReg, whole: impl Fn(PhysReg, u32) -> Term) -> Vec<u8> {
        let lanes = &self.world.graphs[EARLIER].scope.machine.lanes;
        let value = lanes.of(reg).iter().fold(Number::default(), |low, lane| {
            let all = self
                .world
                .valuation
                .value(whole(lane.whole, lanes.bits(lane.whole)));
            low.below(&all.slice(lane.low, lane.bits))
        });
        bytes(&value).collect()
    }

    fn answered(&self, number: usize, call: &Instr) -> Answered {
        let (terms, machine) = (self.world.terms, self.world.graphs[EARLIER].scope.machine);
        let event = terms.constant(number as i64, 64);
        let outcome = |whole: PhysReg, bits| {
            terms.build(Op::Outcome(256 + u32::from(whole.0)), &[event], bits)
        };
        let results = call.defs().filter(|it| {
            !it.flags.dead
                && machine.tables.in_allocatable_class(it.reg)
                && !machine.is_stack(it.reg)
        });
        Answered {
            callee: call
                .symbol()
                .map(|it| it.name.to_string())
                .unwrap_or_default(),
            result: results
                .flat_map(|it| self.register(it.reg, outcome))
                .collect(),
        }
    }

    pub fn witness(&self) -> Witness {
        let (world, earlier) = (self.world, &self.runs[EARLIER]);
        let (terms, machine) = (world.terms, world.graphs[EARLIER].scope.machine);
        let calls = Vec::from_iter(self.events().filter(|it| machine.is_call(it.1)));
        let mut witness = Witness {
            words: describe::describe(world, earlier, self.mismatch),
            calls: calls
                .iter()
                .map(|&(number, call)| self.answered(number, call))
                .collect(),
            ends_at_call: calls
                .last()
                .is_some_and(|it| it.0 == self.mismatch.interval),
            takes_label: earlier
                .choices_through(self.mismatch.interval)
                .any(|it| matches!(it, Label::Operand(_))),
            ..Witness::default()
        };
        witness.detour = match () {
            _ if witness.calls.iter().any(|it| it.callee.is_empty()) => {
                Some("a call through a pointer")
            }
            _ if earlier
                .choices_through(self.mismatch.interval)
                .any(|it| matches!(it, Label::Unwinds | Label::Pad(..))) =>
            {
                Some("a call that throws")
            }
            _ => None,
        };
        if let Some((_, exit)) = self.events().last().filter(|it| {
            !machine.is_call(it.1) && earlier.has_left && it.0 + 2 == earlier.intervals.len()
        }) {
            let is_result = |reg: &PhysReg| {
                machine.tables.in_allocatable_class(*reg)
                    && !machine.is_stack(*reg)
                    && machine.lanes.whole(*reg) != machine.link_cell()
            };
            witness.results = exit.uses().map(|it| it.reg).filter(is_result).collect();
        }
        let stores = self.touches().filter(|it| it.is_store);
        witness.stored = stores
            .filter_map(|it| Some((self.spot(it.key)?, it.access.extent.count())))
            .collect();
        witness.stored.retain(|it| matches!(it.0, Spot::Global(..)));

        let relevant = describe::relevant(world, earlier, self.mismatch).concat();
        let visits = self
            .runs
            .iter()
            .flat_map(|run| run.visits_through(self.mismatch.interval));
        let values = visits.flat_map(|it| it.written.iter().copied());
        let touched = self.touches().flat_map(|it| [it.key, it.value]);
        let mut inputs = world
            .inputs(&Vec::from_iter(values.chain(touched)), true)
            .into_vec();
        inputs.extend(&relevant);
        // A term is younger than those of the loads before it.
        inputs.sort_unstable();
        inputs.dedup();
        for input in inputs {
            let is_expressed = match (terms.op(input), world.contents.get(&input)) {
                (Op::Initial(whole), _) => {
                    for &reg in machine.tables.sub_regs(whole).iter().chain([&whole]) {
                        witness
                            .registers
                            .insert(reg, self.register(reg, |_, _| input));
                    }
                    true
                }
                (Op::Outcome(_), _) => calls
                    .iter()
                    .any(|it| terms.as_constant(terms.argument(input)) == Some(it.0 as i64)),
                (_, Some(content))
                    if content.is_constant
                        && !terms.traits(content.address).has_address
                        && self.world.split(content.address).0.is_some() =>
                {
                    self.world.global(input).is_some()
                }
                (_, Some(content)) => {
                    let mut bytes = Vec::from_iter(bytes(&world.valuation.value(input)));
                    if !machine.target.triple.is_little_endian() {
                        bytes.reverse();
                    }
                    let calls = calls.partition_point(|it| it.0 < content.epoch as usize);
                    let preset =
                        self.spot(content.address)
                            .map(|spot| Preset { calls, spot, bytes });
                    preset.map(|it| witness.memory.push(it)).is_some()
                }
                _ => false,
            };
            if !is_expressed && witness.unexpressed.is_none() && relevant.contains(&input) {
                witness.unexpressed = describe::input(world, earlier, input);
            }
        }
        witness
    }
}
