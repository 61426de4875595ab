//! Finds the operand in which two instructions that stand for each other get different values.

use rustc_hash::FxHashSet;

use super::source::{Location, Source};
use super::{Cause, Explainer, LostOperand, Origin};
use crate::mir::Instr;
use crate::verify::equivalence::prove::{EARLIER, LATER, Span};
use crate::verify::lower;
use crate::verify::semantics::{Cell, Lifter, Op, Term};

/// Something that a visit reads.
#[derive(Clone)]
struct Input {
    operand: Option<usize>,
    value: Term,
    /// Its lowest bit and where that is, for each of its lanes.
    lanes: Vec<(u32, Location)>,
}

impl<'w> Explainer<'_, 'w> {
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
        // An event also hands over the floating-point control, which no operand names.
        let mut events = self.runs[side]
            .intervals
            .iter()
            .filter_map(|it| it.event.as_ref());
        let reads = events
            .find(|it| it.1 == visit)
            .into_iter()
            .flat_map(|it| &it.0.reads);
        let controls = reads.filter(|it| {
            scope.machine.float_control.contains(&it.0) && instr.uses().all(|used| used.reg != it.0)
        });
        let controls = controls.map(|&(reg, value)| Input {
            operand: None,
            value,
            lanes: Vec::from_iter(
                scope
                    .machine
                    .lanes
                    .of(reg)
                    .first()
                    .map(|it| (0, Location::Cell(Cell::Register(it.whole), it.low))),
            ),
        });
        let mut inputs: Vec<Input> = registers.chain(loads).chain(controls).collect();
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
        if let Some(inputs) = self.world.merged_inputs([ours, theirs]) {
            return inputs
                .into_iter()
                .any(|[a, b]| self.first_wrong_bit(a, b).is_some())
                .then_some(0);
        }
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
    pub(super) fn operands(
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
}
