//! Traces a mismatch back to the instruction that needed a value, and the one that lost it.

use rustc_hash::FxHashSet;

use super::compare::{Mismatch, Symptom};
use super::execution::Execution;
use super::world::World;
use crate::mir::{FrameRef, Instr, Operand};
use crate::reg::PhysReg;
use crate::verify::equivalence::prove::{EARLIER, LATER, Span};
use crate::verify::lower::{self, Node};
use crate::verify::semantics::{Cell, Lifter, Op, Term};

pub enum Cause<'a> {
    Operand(LostOperand<'a>),
    /// The second gets the values that the first got, and does something else.
    OtherOperation([&'a Instr; 2]),
    /// The store of the earlier version would stand before this instruction of the later.
    LostStore(&'a Instr, Option<&'a Instr>),
    AddedStore(&'a Instr),
    /// It has changed places with a store to the same bytes.
    Reordered(&'a Instr),
    /// A store of the frame's own has hit a stack object, or else an argument.
    Overwrite(&'a Instr, Option<FrameRef>),
    SpillBelowStack(&'a Instr),
    StrayLoad(&'a Instr),
    Misaligned(&'a Instr),
}

/// A value that an instruction of the later version does not get.
pub struct LostOperand<'a> {
    pub value: Origin<'a>,
    pub reader: &'a Instr,
    /// The operand of `reader` that should hold it, if one does.
    pub operand: Option<&'a Operand>,
    /// What wrote the bits that it gets instead. `None` if nothing in the function did.
    pub writer: Option<&'a Instr>,
    /// Without a writer, the register that those bits came in.
    pub incoming: Option<PhysReg>,
    /// The copies, spills and reloads that brought those bits from the writer, in order.
    pub moves: Vec<&'a Instr>,
    /// The numbers of the blocks from the writer to the reader.
    pub path: Vec<u32>,
}

/// A value, as the earlier version makes it.
pub enum Origin<'a> {
    Result(&'a Instr),
    Incoming(PhysReg),
    Constant(i64),
    StackAddress,
    Unnamed,
}

/// Where a bit is before a visit.
#[derive(Clone, Copy, PartialEq)]
enum Location {
    Cell(Cell, u32),
    /// In what this load of the visit reads.
    Loaded(usize, u32),
}

/// Something that a visit reads.
#[derive(Clone)]
struct Input {
    operand: Option<usize>,
    value: Term,
    /// Its lowest bit and where that is, for each of its lanes.
    lanes: Vec<(u32, Location)>,
}

/// Where a bit comes from: the visit that made it, and the moves since, from the last.
struct Source {
    maker: Option<usize>,
    moves: Vec<usize>,
}

pub struct Explainer<'e, 'w> {
    pub world: &'e World<'w>,
    pub runs: [&'e Execution; 2],
}

impl<'w> Explainer<'_, 'w> {
    fn node(&self, side: usize, visit: usize) -> &'w Node<'w> {
        self.world.graphs[side].node(self.runs[side].visits[visit].node)
    }

    fn instr(&self, side: usize, visit: usize) -> Option<&'w Instr> {
        self.node(side, visit).instr
    }

    pub fn explain(&self, mismatch: &Mismatch) -> Option<Cause<'w>> {
        if let Some(cause) = self
            .forks(mismatch)
            .and_then(|visits| self.operands(visits, None))
        {
            return Some(cause);
        }
        let [ours, theirs] = mismatch.visits;
        let later = || self.instr(LATER, theirs?);
        match mismatch.symptom {
            Symptom::Operands => self.operands([ours?, theirs?], mismatch.terms),
            Symptom::LostStore => {
                let event = self.runs[LATER].intervals[mismatch.interval].event.as_ref();
                Some(Cause::LostStore(
                    self.instr(EARLIER, ours?)?,
                    event.and_then(|it| self.instr(LATER, it.1)),
                ))
            }
            Symptom::AddedStore => self
                .overwrite(theirs?)
                .or_else(|| later().map(Cause::AddedStore)),
            Symptom::OtherByte if self.is_frames_own(theirs?) => self
                .overwrite(theirs?)
                .or_else(|| Some(Cause::Overwrite(later()?, None))),
            Symptom::OtherByte
                if self.pushes(theirs?)
                    && let Some(cause) = self.overwrite(theirs?)
                    && matches!(cause, Cause::Overwrite(_, Some(_))) =>
            {
                Some(cause)
            }
            Symptom::OtherByte if self.is_made_elsewhere(ours?, theirs?) => {
                later().map(Cause::Reordered)
            }
            Symptom::OtherByte => self.operands([ours?, theirs?], mismatch.terms),
            Symptom::StrayLoad => later().map(Cause::StrayLoad),
            Symptom::Misaligned => later().map(Cause::Misaligned),
        }
    }

    /// The first two branches that go different ways, if any do before the mismatch.
    fn forks(&self, mismatch: &Mismatch) -> Option<[usize; 2]> {
        let terms = self.world.terms;
        let [ours, theirs] = self.runs.map(|run| {
            run.intervals
                .iter()
                .take(mismatch.interval + 1)
                .flat_map(|it| &it.tests)
        });
        let is_alike = |a: Term, b: Term| {
            terms.bits(a) != 1
                || terms.bits(b) != 1
                || a == terms.not(b)
                || self.world.holds(a) == self.world.holds(b)
        };
        ours.zip(theirs)
            .find(|(a, b)| !is_alike(a.0, b.0))
            .map(|(a, b)| [a.1, b.1])
    }

    fn is_frames_own(&self, visit: usize) -> bool {
        let node = self.node(LATER, visit);
        node.names_slot(self.world.graphs[LATER].scope) && self.world.layout.is_built
            || node.instr.is_some_and(|it| it.frame_setup)
    }

    fn pushes(&self, visit: usize) -> bool {
        let stack = Cell::Register(self.world.graphs[LATER].scope.machine.stack_cell());
        self.node(LATER, visit)
            .step
            .writes
            .iter()
            .any(|it| it.0 == stack)
    }

    fn overwrite(&self, visit: usize) -> Option<Cause<'w>> {
        let store = self.runs[LATER].visits[visit].stores.first()?;
        let span = Span::new(
            lower::place(self.world.terms, store.key)?,
            store.access.extent.count().into(),
        );
        let object = self.world.layout.local(span).map(|it| it.1);
        (object.is_some() || self.world.layout.has_argument(span))
            .then_some(Cause::Overwrite(self.instr(LATER, visit)?, object))
    }

    /// Whether each version also makes the store that the other makes last.
    fn is_made_elsewhere(&self, ours: usize, theirs: usize) -> bool {
        [(EARLIER, ours), (LATER, theirs)]
            .into_iter()
            .all(|(side, visit)| {
                let mut others = self.runs[1 - side].visits.iter().flat_map(|it| &it.stores);
                self.runs[side].visits[visit]
                    .stores
                    .first()
                    .is_some_and(|own| others.any(|it| (it.key, it.value) == (own.key, own.value)))
            })
    }

    /// What a cell holds before a visit.
    fn held(&self, side: usize, visit: usize, entry: Term) -> Term {
        let (scope, terms) = (self.world.graphs[side].scope, self.world.terms);
        let Op::Entry(cell) = terms.op(entry) else {
            return entry;
        };
        let written = |at: usize| {
            Some((
                at + 1,
                self.runs[side].visits[at].written[self
                    .node(side, at)
                    .step
                    .writes
                    .iter()
                    .position(|it| it.0 == cell)?],
            ))
        };
        let (since, value) = (0..visit)
            .rev()
            .find_map(written)
            .unwrap_or_else(|| (0, self.world.placement.fill(scope, scope.on_entry(entry))));
        let Cell::Register(whole) = cell else {
            return value;
        };
        let masks = (since..visit).filter_map(|at| self.node(side, at).step.keeps.as_ref());
        masks.fold(value, |value, kept| {
            scope.after_call(whole, value, kept, None)
        })
    }

    fn inputs(&self, side: usize, visit: usize) -> Vec<Input> {
        let (scope, terms) = (self.world.graphs[side].scope, self.world.terms);
        let Some(instr) = self.instr(side, visit) else {
            return Vec::new();
        };
        let lifter = Lifter::new(scope, instr, &[]);
        let is_use = |&index: &usize| {
            instr.operands[index].reg_flags().is_some_and(|it| !it.def) && !lifter.is_absent(index)
        };
        let registers = (0..instr.operands.len()).filter(is_use).map(|index| {
            let read =
                |term, _: &[Term]| Some(self.held(side, visit, term)).filter(|&it| it != term);
            let value = terms
                .rewriter(|_, traits| traits.is_open, read)
                .rewrite(lifter.get(index));
            let lanes = lifter
                .view(index)
                .lanes
                .into_iter()
                .scan(0, |low, (cell, lane)| {
                    Some((
                        std::mem::replace(low, *low + lane.bits),
                        Location::Cell(cell, lane.low),
                    ))
                });
            Input {
                operand: Some(index),
                value,
                lanes: lanes.collect(),
            }
        });
        let loads = self.runs[side].visits[visit]
            .loads
            .iter()
            .enumerate()
            .filter(|it| it.1.access.extent.count() > 0);
        let loads = loads.map(|(place, load)| Input {
            operand: None,
            value: load.value,
            lanes: vec![(0, Location::Loaded(place, 0))],
        });
        let mut inputs: Vec<Input> = registers.chain(loads).collect();
        // Only one version's calls and returns list the stack pointer and the saved registers.
        inputs.retain(|input| {
            input
                .operand
                .and_then(|it| instr.reg(it))
                .is_none_or(|reg| !scope.machine.is_stack(reg))
        });
        inputs
    }

    /// The first bit in which the later value differs, where the earlier is defined.
    fn first_wrong_bit(&self, ours: Term, theirs: Term) -> Option<u32> {
        let (terms, valuation) = (self.world.terms, &self.world.valuation);
        let bits = terms.bits(ours).min(terms.bits(theirs));
        let [ours, theirs] = [ours, theirs].map(|it| terms.resize(it, bits));
        let (free, values) = (
            valuation.undefined(ours),
            [ours, theirs].map(|it| valuation.value(it)),
        );
        let shown =
            (0..bits).find(|&bit| !free.bit(bit) && values[0].bit(bit) != values[1].bit(bit));
        shown.or((ours != theirs && free.is_zero() && !self.world.forced.is_empty()).then_some(0))
    }

    /// Of two visits that stand for each other. `differing` is what was seen to differ.
    fn operands(
        &self,
        mut visits: [usize; 2],
        mut differing: Option<[Term; 2]>,
    ) -> Option<Cause<'w>> {
        let terms = self.world.terms;
        let made = self.runs.map(|run| {
            let values = run.visits.iter().flat_map(|it| it.written.iter().copied());
            FxHashSet::from_iter(
                values.flat_map(|it| terms.parts(it).map(|part| terms.unsliced(part.1).0)),
            )
        });
        let is_alien = |side: usize, value: Term| {
            terms.parts(value).any(|part| {
                !terms.arguments(part.1).is_empty()
                    && !made[1 - side].contains(&terms.unsliced(part.1).0)
                    || matches!(
                        terms.op(part.1),
                        Op::Variable { .. } | Op::Constant(_) | Op::Symbol(_)
                    ) && !made[1 - side].contains(&part.1)
            })
        };
        loop {
            let instrs = [
                self.instr(EARLIER, visits[0])?,
                self.instr(LATER, visits[1])?,
            ];
            let [ours, theirs] = [EARLIER, LATER].map(|side| self.inputs(side, visits[side]));
            let is_same = |a: &Input, b: &Input| self.first_wrong_bit(a.value, b.value).is_none();
            let register = |side: usize, input: &Input| {
                input
                    .operand
                    .filter(|&it| {
                        instrs[side].operands[it].is_implicit()
                            || self.node(side, visits[side]).step.event.is_some()
                    })
                    .and_then(|it| instrs[side].reg(it))
            };
            let counterpart = |a: &Input| {
                theirs.iter().find(|b| {
                    register(EARLIER, a).is_some() && register(EARLIER, a) == register(LATER, b)
                })
            };
            let is_missing = |a: &&Input| {
                counterpart(a)
                    .map_or_else(|| !theirs.iter().any(|b| is_same(a, b)), |b| !is_same(a, b))
            };
            let seen = ours
                .iter()
                .filter(is_missing)
                .find(|a| differing.is_some_and(|pair| pair[0] == a.value));
            let Some(missing) = seen.or_else(|| ours.iter().find(is_missing)) else {
                let lost =
                    differing.and_then(|pair| self.lost_address(visits[LATER], pair[0], &theirs));
                return lost.or(Some(Cause::OtherOperation(instrs)));
            };
            let strangers = theirs.iter().filter(|b| {
                !ours
                    .iter()
                    .any(|a| is_same(a, b) && !terms.is_undefined(a.value))
            });
            let likeness = |b: &&Input| {
                (
                    terms.traits(b.value).has_address != terms.traits(missing.value).has_address,
                    terms.bits(b.value) != terms.bits(missing.value),
                    b.operand != missing.operand,
                )
            };
            let wrong = counterpart(missing)
                .or_else(|| strangers.min_by_key(likeness))
                .or_else(|| theirs.iter().find(|b| b.operand == missing.operand));
            let bit = wrong
                .and_then(|b| self.first_wrong_bit(missing.value, b.value))
                .unwrap_or(0);
            let source = |side: usize, input: &Input| {
                let &(low, start) = input.lanes.iter().rfind(|lane| lane.0 <= bit)?;
                Some(self.source(
                    side,
                    visits[side],
                    match start {
                        Location::Cell(cell, at) => Location::Cell(cell, at + bit - low),
                        Location::Loaded(place, _) => Location::Loaded(place, bit),
                    },
                ))
            };
            let (wanted, found) = (
                source(EARLIER, missing),
                wrong.and_then(|b| source(LATER, b)),
            );
            let makers = [&wanted, &found].map(|it| it.as_ref().and_then(|it| it.maker));
            if let ([Some(a), Some(b)], Some(wrong)) = (makers, wrong) {
                if [a, b] == visits {
                    return self.loads(visits);
                }
                let computes = |side: usize, at: usize| {
                    self.node(side, at).step.event.is_none()
                        && self
                            .instr(side, at)
                            .is_some_and(|it| !it.frame_setup && !it.frame_destroy)
                };
                if is_alien(EARLIER, missing.value)
                    && is_alien(LATER, wrong.value)
                    && computes(EARLIER, a)
                    && computes(LATER, b)
                {
                    (visits, differing) = ([a, b], None);
                    continue;
                }
            }
            return self.lost(visits[LATER], missing.value, makers[EARLIER], wrong, found);
        }
    }

    /// The earlier version names a stack object where the later has a register with garbage.
    fn lost_address(&self, at: usize, operation: Term, inputs: &[Input]) -> Option<Cause<'w>> {
        let terms = self.world.terms;
        let address = terms
            .arguments(operation)
            .into_iter()
            .find(|&it| terms.traits(it).has_address)?;
        let wrong = inputs.iter().find(|it| terms.traits(it.value).is_wild)?;
        let source = self.source(LATER, at, wrong.lanes.first()?.1);
        self.lost(at, address, None, Some(wrong), Some(source))
    }

    /// Two loads from one address have read different values.
    fn loads(&self, visits: [usize; 2]) -> Option<Cause<'w>> {
        let [ours, theirs] =
            [EARLIER, LATER].map(|side| self.runs[side].visits[visits[side]].loads.first());
        let instrs = [
            self.instr(EARLIER, visits[0])?,
            self.instr(LATER, visits[1])?,
        ];
        match theirs?.source {
            _ if (ours?.address, ours?.access.extent.count())
                != (theirs?.address, theirs?.access.extent.count()) =>
            {
                Some(Cause::OtherOperation(instrs))
            }
            Some((store, _)) if self.is_frames_own(store) => self.overwrite(store),
            _ => Some(Cause::Reordered(instrs[LATER])),
        }
    }

    fn lost(
        &self,
        at: usize,
        value: Term,
        maker: Option<usize>,
        wrong: Option<&Input>,
        found: Option<Source>,
    ) -> Option<Cause<'w>> {
        let (terms, reader) = (self.world.terms, self.instr(LATER, at)?);
        let Source {
            maker: writer,
            moves,
        } = found.unwrap_or(Source {
            maker: Some(at),
            moves: Vec::new(),
        });
        let is_garbage = wrong.is_some_and(|it| terms.traits(it.value).is_wild);
        if let Some(spill) = moves
            .iter()
            .find(|&&it| is_garbage && self.is_below_stack(it, at))
        {
            return Some(Cause::SpillBelowStack(self.instr(LATER, *spill)?));
        }
        let operand = wrong.and_then(|it| it.operand);
        let is_own = operand.is_some_and(|it| self.is_early_clobbered(reader, it));
        let (writer, moves) = if is_own {
            (Some(at), Vec::new())
        } else {
            (writer, moves)
        };
        let mut path: Vec<u32> = (writer.unwrap_or(0)..=at)
            .map(|it| self.node(LATER, it).block)
            .collect();
        path.dedup();
        let value = match (
            terms.as_constant(value),
            self.incoming(value),
            maker.and_then(|it| self.instr(EARLIER, it)),
        ) {
            (Some(constant), ..) => Origin::Constant(constant),
            (_, Some(reg), _) => Origin::Incoming(reg),
            _ if lower::place(terms, value).is_some() => Origin::StackAddress,
            (.., maker) => maker.map_or(Origin::Unnamed, Origin::Result),
        };
        Some(Cause::Operand(LostOperand {
            value,
            reader,
            operand: operand.map(|it| &reader.operands[it]),
            writer: writer.and_then(|it| self.instr(LATER, it)),
            incoming: wrong.and_then(|it| self.incoming(it.value)),
            moves: moves
                .iter()
                .rev()
                .filter_map(|&it| self.instr(LATER, it))
                .collect(),
            path,
        }))
    }

    /// Whether a spill lies where a signal handler, or a callee before the visit `until`, may write.
    fn is_below_stack(&self, visit: usize, until: usize) -> bool {
        let stores = self.runs[LATER].visits[visit].stores.iter();
        let mut spans =
            stores.filter_map(|it| Some(Span::new(lower::place(self.world.terms, it.key)?, 1)));
        spans.any(|span| {
            let mut calls = (visit..until)
                .map(|it| self.node(LATER, it))
                .filter(|it| it.step.keeps.is_some());
            self.world
                .layout
                .is_exposed(span, self.node(LATER, visit).stack)
                || calls.any(|it| {
                    it.stack
                        .is_some_and(|top| top.0 == span.area && span.start < top.1)
                })
        })
    }

    fn is_early_clobbered(&self, instr: &Instr, index: usize) -> bool {
        let lifter = Lifter::new(self.world.graphs[LATER].scope, instr, &[]);
        let is_tied = instr.operands[index]
            .as_reg()
            .is_none_or(|reg| reg.tied_def.is_some());
        let mut early = (0..instr.operands.len()).filter(|&def| lifter.flags(def).early_clobber);
        !is_tied && early.any(|def| lifter.view(def).overlaps(&lifter.view(index)))
    }

    /// Follows a bit back through copies, spills and reloads.
    fn source(&self, side: usize, mut at: usize, mut location: Location) -> Source {
        let (terms, scope, mut moves) =
            (self.world.terms, self.world.graphs[side].scope, Vec::new());
        let visits = &self.runs[side].visits;
        loop {
            let (template, bit) = match location {
                Location::Cell(cell, bit) => {
                    let write = |it: usize| {
                        self.node(side, it)
                            .step
                            .writes
                            .iter()
                            .find(|write| write.0 == cell)
                            .map(|write| write.1)
                    };
                    let is_clobbered = |it: usize| match (cell, &self.node(side, it).step.keeps) {
                        (Cell::Register(whole), Some(kept)) => {
                            let all = terms.constant(0, scope.machine.lanes.bits(whole));
                            terms.is_undefined(
                                terms.bit(scope.after_call(whole, all, kept, None), bit),
                            )
                        }
                        _ => false,
                    };
                    let changes = |&it: &usize| {
                        write(it).map_or_else(
                            || is_clobbered(it),
                            |value| {
                                terms.bit(value, bit)
                                    != terms
                                        .bit(terms.leaf(Op::Entry(cell), terms.bits(value)), bit)
                            },
                        )
                    };
                    let Some(writer) = (0..at).rev().find(changes) else {
                        return Source { maker: None, moves };
                    };
                    at = writer;
                    (write(at), bit)
                }
                Location::Loaded(place, bit) => {
                    let load = &visits[at].loads[place];
                    let is_spill = match lower::place(terms, load.key) {
                        Some(_) if self.node(side, at).names_slot(scope) => true,
                        place => {
                            side == LATER
                                && place
                                    .is_some_and(|it| self.world.layout.is_free(Span::new(it, 1)))
                        }
                    };
                    if !is_spill {
                        moves.pop_if(|last| *last == at);
                        return Source {
                            maker: Some(at),
                            moves,
                        };
                    }
                    let is_little = scope.signature.target.triple.is_little_endian();
                    let flip = |offset: u32, count: u32| {
                        if is_little {
                            offset
                        } else {
                            count.saturating_sub(1 + offset)
                        }
                    };
                    let address = load
                        .address
                        .wrapping_add(flip(bit / 8, load.access.extent.count()).into());
                    let store = |it: usize| {
                        Some((
                            it,
                            visits[it]
                                .stores
                                .iter()
                                .position(|store| store.bytes().any(|byte| byte == address))?,
                        ))
                    };
                    let Some((writer, place)) = (0..at).rev().find_map(store) else {
                        return Source { maker: None, moves };
                    };
                    let touch = &visits[writer].stores[place];
                    at = writer;
                    (
                        Some(self.node(side, at).step.stores[place].1),
                        8 * flip(
                            (address - touch.address) as u32,
                            touch.access.extent.count(),
                        ) + bit % 8,
                    )
                }
            };
            let mut moved = template.map(|it| terms.bit(it, bit));
            while let Some(inner) = moved
                .map(|it| terms.unsliced(it).0)
                .filter(|&it| matches!(terms.op(it), Op::Residue | Op::Pack | Op::Unpack))
            {
                moved = Some(terms.resize(terms.argument(inner), 1));
            }
            location = match moved
                .map(|it| terms.unsliced(it))
                .map(|(whole, low)| (terms.op(whole), low))
            {
                Some((Op::Entry(cell), low)) if self.only_moves(side, at) => {
                    Location::Cell(cell, low)
                }
                Some((Op::Loaded(place), low)) => Location::Loaded(place.into(), low),
                _ => {
                    return Source {
                        maker: Some(at),
                        moves,
                    };
                }
            };
            moves.push(at);
        }
    }

    /// A shift or a mask moves bits too, and is what makes its result.
    fn only_moves(&self, side: usize, visit: usize) -> bool {
        let (terms, step) = (self.world.terms, &self.node(side, visit).step);
        let values = step.writes.iter().map(|it| it.1);
        !step.stores.is_empty()
            || values.into_iter().all(|value| {
                let mut parts = terms.parts(value);
                parts.all(|(low, part)| {
                    matches!(
                        terms.op(terms.unsliced(part).0),
                        Op::Entry(_) | Op::Residue | Op::Undefined | Op::Loaded(_)
                    ) && terms.bits(part) % 4 == 0
                        || low >= 32 && terms.as_constant(part) == Some(0)
                })
            })
    }

    /// The smallest register that holds these bits of what a register has on entry.
    fn incoming(&self, term: Term) -> Option<PhysReg> {
        let (terms, machine) = (self.world.terms, self.world.graphs[LATER].scope.machine);
        let (whole, low) = terms.unsliced(term);
        let Op::Initial(whole) = terms.op(whole) else {
            return None;
        };
        let holds = |reg: &PhysReg| matches!(*machine.lanes.of(*reg), [lane] if lane.low <= low && low + terms.bits(term) <= lane.low + lane.bits);
        let parts = machine.tables.sub_regs(whole).iter().copied().filter(holds);
        Some(
            parts
                .min_by_key(|&reg| machine.lanes.bits(reg))
                .unwrap_or(whole),
        )
    }
}
