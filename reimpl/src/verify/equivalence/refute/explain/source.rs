//! Where the bits that an instruction reads have come from.

use super::Explainer;
use crate::reg::PhysReg;
use crate::verify::equivalence::prove::{LATER, Span};
use crate::verify::lower;
use crate::verify::semantics::{Cell, Op, Term};

/// Where a bit is before a visit.
#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Cell(Cell, u32),
    /// In what this load of the visit reads.
    Loaded(usize, u32),
}

/// Where a bit comes from: the visit that made it, and the moves since, from the last.
pub struct Source {
    pub maker: Option<usize>,
    pub moves: Vec<usize>,
}

impl Explainer<'_, '_> {
    /// What a cell holds before a visit.
    pub(super) fn held(&self, side: usize, visit: usize, entry: Term) -> Term {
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

    /// Follows a bit back through copies, spills and reloads.
    pub(super) fn source(&self, side: usize, mut at: usize, mut location: Location) -> Source {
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
    pub(super) fn incoming(&self, term: Term) -> Option<PhysReg> {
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
