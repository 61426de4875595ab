//! Runs one version from its entry on the world's values. Each cell keeps its term, so that the
//! search can tell which inputs to change.

mod memory;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::record::{Byte, Execution, Interval, Touch, Visit};
use super::steering::Steering;
use super::world::World;
use crate::verify::equivalence::prove::{EARLIER, Span};
use crate::verify::lower::{Control, Graph, Label, NodeId};
use crate::verify::semantics::{Area, Cell, Event, List, Number, Op, State, Step, Term, Wipe};

/// What the two executions share of memory.
#[derive(Default)]
pub struct Shared {
    found: FxHashMap<(u32, u64), (Term, u32)>,
    /// The stack objects whose address the earlier version has given away, each with the epoch of that.
    escaped: FxHashMap<i64, u32>,
    constant: FxHashSet<u64>,
    /// The bytes that the earlier version has read as an event left them.
    changed: FxHashSet<u64>,
    /// Whether each byte was first touched by an address that is computed from the frame's.
    is_stack: FxHashMap<u64, bool>,
    /// The first opaque result with these arguments, so that equal arguments give equal results.
    results: FxHashMap<(Op, u32, Vec<Number>), Term>,
}

pub struct Executor<'e, 'w, 's> {
    pub world: &'e mut World<'w>,
    pub shared: &'e mut Shared,
    /// Chooses the legs. Without it, the values do.
    pub steering: Option<&'e mut Steering<'s, 'w>>,
    /// That of the earlier version, when this is the later.
    pub earlier: Option<&'e Execution>,
    pub most_events: usize,
    pub most_steps: usize,
}

struct Running<'r, 'e, 'w, 's> {
    with: &'r mut Executor<'e, 'w, 's>,
    graph: &'w Graph<'w>,
    done: Execution,
    interval: Interval,
    cells: State<'w>,
    memory: FxHashMap<u64, Byte>,
    /// The bytes of the stack that a call has yet to overwrite.
    on_stack: BTreeSet<u64>,
    addresses: FxHashMap<Term, u64>,
    /// The base of each access since the last fork, by byte, and whether it stores.
    recent: FxHashMap<u64, (Term, bool)>,
    choices: usize,
}

impl Executor<'_, '_, '_> {
    /// It ends early where the earlier version is undefined.
    pub fn run(&mut self) -> Execution {
        let side = usize::from(self.earlier.is_some());
        let graph = &self.world.graphs[side];
        let mut running = Running {
            graph,
            with: self,
            done: Execution {
                side,
                visits: Vec::new(),
                intervals: Vec::new(),
                has_left: false,
                runs_on: false,
                is_impossible: false,
                aliased: FxHashSet::default(),
            },
            interval: Interval::default(),
            cells: State::new(graph.scope, None),
            memory: FxHashMap::default(),
            on_stack: BTreeSet::new(),
            addresses: FxHashMap::default(),
            recent: FxHashMap::default(),
            choices: 0,
        };
        let mut next = Some(0);
        while let Some(id) = next {
            let is_enough = running.done.intervals.len() >= running.with.most_events
                || running.done.visits.len() > running.with.most_steps
                || running.graph.scope.terms.budget().is_spent();
            next = if is_enough { None } else { running.visit(id) };
        }
        running.done.runs_on = running.done.visits.len() > running.with.most_steps;
        running.done.intervals.push(running.interval);
        running.done
    }
}

impl Running<'_, '_, '_, '_> {
    fn epoch(&self) -> u32 {
        self.done.intervals.len() as u32
    }

    fn read(&self, entry: Term) -> Term {
        let (scope, placement) = (self.graph.scope, self.with.world.placement);
        (self.cells).read(entry, || placement.fill(scope, scope.on_entry(entry)))
    }

    fn evaluate(&mut self, template: Term, loaded: &[Touch]) -> Term {
        let (scope, terms) = (self.graph.scope, self.graph.scope.terms);
        let event = terms.constant(self.epoch().into(), 64);
        let mut results = std::mem::take(&mut self.with.shared.results);
        let world = &*self.with.world;
        let replace = |term, arguments: &[Term]| match terms.op(term) {
            Op::Entry(_) => Some(self.read(term)),
            Op::Loaded(place) => Some(loaded.get(usize::from(place))?.value),
            op @ Op::Outcome(_) => Some(terms.build(op, &[event], terms.bits(term))),
            Op::Address(_) | Op::Canary => Some(world.placement.fill(scope, term)),
            Op::Either
                if world.valuation.value(arguments[0]) == world.valuation.value(arguments[1]) =>
            {
                Some(arguments[0])
            }
            Op::Either => Some(terms.undefined(terms.bits(term))),
            op @ Op::Opaque { .. } if self.with.steering.is_none() => {
                let built = terms.rebuild(term, arguments);
                let values = terms
                    .arguments(built)
                    .iter()
                    .map(|&it| world.valuation.value(it))
                    .collect();
                Some(if terms.traits(built).is_wild {
                    built
                } else {
                    *results
                        .entry((op, terms.bits(term), values))
                        .or_insert(built)
                })
            }
            _ => None,
        };
        let value = terms
            .rewriter(|_, traits| traits.is_open || traits.has_address, replace)
            .rewrite(template);
        self.with.shared.results = results;
        value
    }

    /// The step that stands for a probing loop forgets the stack pointer, which the processor does not.
    fn reads_lost_stack_pointer(&self, step: &Step) -> bool {
        let (terms, machine) = (self.graph.scope.terms, self.graph.scope.machine);
        let whole = machine.stack_cell();
        let entry = terms.leaf(Op::Entry(Cell::Register(whole)), machine.lanes.bits(whole));
        let mut found = false;
        if terms.is_undefined(self.read(entry)) {
            let roots = step.uses().chain(step.writes.iter().map(|it| it.1));
            terms.visit(&Vec::from_iter(roots), |part| {
                found |= part == entry;
                !found
            });
        }
        found
    }

    /// `None` where the run ends.
    fn visit(&mut self, id: NodeId) -> Option<NodeId> {
        let (scope, terms, node) = (
            self.graph.scope,
            self.graph.scope.terms,
            self.graph.node(id),
        );
        terms.budget().spend(1);
        if let Some(steering) = &mut self.with.steering {
            steering.pass(id, self.done.intervals.len(), &mut self.with.most_events);
        }
        match node.control {
            Control::Stuck(_) => return None,
            _ if self.reads_lost_stack_pointer(&node.step) => return None,
            Control::Fork { .. } => return self.fork(id),
            _ => {}
        }
        let (step, visit) = (&node.step, self.done.visits.len());
        let mut loads = Vec::new();
        for access in &step.loads {
            let key = self.evaluate(access.extent.key(), &loads);
            let touch = self.touch(access, key, None)?;
            loads.push(self.load(touch, id)?);
        }
        let written: List = step
            .writes
            .iter()
            .map(|write| self.evaluate(write.1, &loads))
            .collect();
        let mut stores = Vec::new();
        for (access, value) in &step.stores {
            let [key, value] = [access.extent.key(), *value].map(|it| self.evaluate(it, &loads));
            let touch = self.touch(access, key, Some(value))?;
            let is_outside = |span: Span| {
                matches!(
                    span.area,
                    Area::Incoming | Area::Realigned(_) | Area::Funclet(_)
                ) && self.with.world.layout.is_built
                    && self
                        .with
                        .world
                        .layout
                        .local(span)
                        .is_none_or(|it| span.start < it.0.start || it.0.end < span.end)
                    && !self.with.world.layout.has_argument(span)
            };
            if self.done.side == EARLIER
                && self.span(&touch).is_some_and(is_outside)
                && !self.graph.stores_by_frame(id)
            {
                return None;
            }
            stores.push(touch);
        }
        let event = step.event.as_ref().map(|event| Event {
            operation: self.evaluate(event.operation, &loads),
            reads: event
                .reads
                .iter()
                .map(|read| (read.0, self.evaluate(read.1, &loads)))
                .collect(),
        });
        stores.iter().for_each(|&touch| self.store(touch, id));
        let outcome = event
            .is_some()
            .then(|| terms.constant(self.epoch().into(), 64));
        let wipe = Wipe {
            keeps: step.keeps.clone(),
            floor: None,
            event: outcome,
        };
        let entry = |cell, value| terms.leaf(Op::Entry(cell), terms.bits(value));
        let writes = step.writes.iter().zip(&written);
        (self.cells).finish(wipe, writes.map(|(write, &it)| (entry(write.0, it), it)));
        self.done.visits.push(Visit {
            node: id,
            written,
            loads,
            stores,
        });
        let next = self.graph.successors(id).next();
        if let Some(event) = event {
            let is_pointer = |read: &&(_, Term)| read.0 != scope.machine.stack_pointer;
            event
                .reads
                .iter()
                .filter(is_pointer)
                .map(|it| it.1)
                .chain([event.operation])
                .for_each(|it| self.give_away(it));
            self.lose_stack(id);
            self.interval.event = Some((event, visit));
            self.done.intervals.push(std::mem::take(&mut self.interval));
            self.done.has_left = next.is_none();
            self.recent.clear();
        }
        next
    }

    fn fork(&mut self, id: NodeId) -> Option<NodeId> {
        let (terms, legs) = (self.graph.scope.terms, self.graph.legs(id));
        let test = self.graph.test(id).map(|entry| self.read(entry));
        self.recent.clear();
        self.interval
            .tests
            .extend(test.map(|test| (test, self.done.visits.len().saturating_sub(1))));
        let world = &mut *self.with.world;
        if self.done.side == EARLIER
            && test.is_some_and(|test| !world.valuation.undefined(test).is_zero())
        {
            return None;
        }
        let label = match (
            &mut self.with.steering,
            test.filter(|&test| terms.bits(test) == 1),
        ) {
            (Some(steering), _) => steering.choose(world, id, test, &self.done.visits)?,
            (None, Some(test)) => Label::Test(world.holds(test)),
            (None, None) => {
                self.choices += 1;
                *world.choices.get(self.choices - 1)?
            }
        };
        self.interval
            .choices
            .extend((!matches!(label, Label::Test(_))).then_some(label));
        Some(legs.iter().find(|leg| leg.0 == label)?.1)
    }
}
