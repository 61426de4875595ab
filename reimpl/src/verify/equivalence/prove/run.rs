//! Runs both versions on symbols, one move at a time, and notes what must be equal.

use std::cell::{Ref, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::memory::{Readable, Region, Window};
use super::state::{Call, State, Version};
use super::{Checked, Cut, EARLIER, Gap, LATER, Layout, Leg, Move, Placement, Span};
use crate::verify::lower::{Control, Label, Node, NodeId};
use crate::verify::semantics::{Area, Cell, Comparer, Event, Garbage, List, Op, Term, Terms};

/// What all ways of one proof share.
pub struct Setting<'s> {
    pub terms: &'s Terms,
    pub versions: [&'s Version<'s>; 2],
    pub comparer: &'s Comparer<'s>,
    placement: RefCell<Placement>,
    pub layout: Layout,
}

impl<'s> Setting<'s> {
    pub fn new(
        versions: [&'s Version<'s>; 2],
        comparer: &'s Comparer<'s>,
        mut placement: Placement,
    ) -> Self {
        let earlier = versions[EARLIER].graph.scope;
        placement
            .canary
            .take_if(|&mut canary| !earlier.may_be_canary(canary));
        let layout = Layout::new(earlier, &placement);
        Self {
            terms: earlier.terms,
            versions,
            comparer,
            placement: placement.into(),
            layout,
        }
    }

    pub fn placement(&self) -> Ref<'_, Placement> {
        self.placement.borrow()
    }

    /// Moves the stack pointer of the call sequence that starts on `line`. It is checked at the call.
    pub fn place_call(&self, line: u32, place: (Area, i64)) {
        self.placement
            .borrow_mut()
            .areas
            .insert(Area::Outgoing(line), place);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It may go on.
    Ready,
    Fork,
    Event,
    /// It has gone round a loop that has no fork and no event.
    Circle,
    End,
}

/// Two terms that have to be equal, because of these nodes.
#[derive(Clone, Copy)]
pub struct Duty {
    pub terms: [Term; 2],
    pub node: NodeId,
}

#[derive(Clone)]
pub struct Side<'r> {
    pub(super) state: State<'r>,
    pub stop: Stop,
    /// `None` after its exit.
    pub next: Option<NodeId>,
    pub last: NodeId,
    pub event: Option<Event>,
}

#[derive(Clone)]
pub struct Run<'r> {
    pub setting: &'r Setting<'r>,
    pub sides: [Side<'r>; 2],
    pub(super) window: Window,
    pub(super) readable: &'r Readable,
    /// What the earlier version has said of memory since these were last taken, and what the later has relied on.
    pub claimed: Vec<Region>,
    pub relied: Vec<Region>,
    /// The constant memory that the earlier version has read on this way.
    pub(super) constants: Vec<Region>,
    pub duties: Vec<Duty>,
    /// The first access that the later version must not make.
    lapse: Option<Gap>,
    pub arguments: Vec<Span>,
    pub uses_locals: bool,
    pub has_joined: bool,
    /// The tests that hold on this way.
    pub assumed: List,
    /// Those of the forks that only one version has, each with its value.
    decided: Vec<[Term; 2]>,
    /// Terms that the earlier version has promised to be equal to others.
    promised: Vec<[Term; 2]>,
    garbage: Garbage,
    /// That of the variables that this way brings in, and how many it has.
    level: u32,
    turns: u32,
}

impl<'r> Run<'r> {
    /// From a cut, or else from the entry.
    pub fn new(setting: &'r Setting<'r>, readable: &'r Readable, cut: Option<&'r Cut>) -> Self {
        let side = |side: usize| {
            let known = cut.map(|cut| (&*cut.facts.cells[side], &*cut.facts.values[side]));
            let next = cut.map_or(0, |cut| cut.nodes[side]);
            let state = State::new(setting.versions[side].graph.scope, known);
            Side {
                state,
                stop: Stop::Ready,
                next: Some(next),
                last: next,
                event: None,
            }
        };
        Self {
            setting,
            sides: [EARLIER, LATER].map(side),
            window: Window::default(),
            readable,
            claimed: Vec::new(),
            relied: Vec::new(),
            constants: Vec::new(),
            duties: Vec::new(),
            lapse: None,
            arguments: cut
                .map(|cut| cut.facts.arguments.clone())
                .unwrap_or_default(),
            uses_locals: cut.is_some_and(|cut| cut.facts.uses_locals),
            has_joined: false,
            assumed: cut.map(|cut| cut.facts.assumed.clone()).unwrap_or_default(),
            decided: Vec::new(),
            promised: Vec::new(),
            garbage: Garbage::default(),
            level: cut.map_or(0, |cut| cut.level).saturating_add(1),
            turns: 0,
        }
    }

    pub fn nodes(&self) -> [NodeId; 2] {
        self.sides
            .each_ref()
            .map(|side| side.next.unwrap_or(NodeId::MAX))
    }

    /// The one that it has run last, or the fork at which it stands.
    pub fn node(&self, side: usize) -> &'r Node<'r> {
        self.setting.versions[side]
            .graph
            .node(self.sides[side].last)
    }

    pub fn gap(&self, side: usize, reason: &'static str) -> Gap {
        Gap {
            side,
            node: self.sides[side].last,
            reason,
            terms: None,
        }
    }

    pub fn require(&self, holds: bool, reason: &'static str) -> Checked {
        holds.then_some(()).ok_or_else(|| self.gap(LATER, reason))
    }

    /// The same, but the run goes on until its duties are discharged.
    pub(super) fn insist(&mut self, holds: bool, reason: &'static str) {
        self.lapse = self.lapse.or(self.require(holds, reason).err());
    }

    /// One that no fact and no earlier part of this way mentions.
    pub(super) fn fresh(&mut self, bits: u32) -> Term {
        self.turns += 1;
        let (level, name) = (self.level, [self.sides[EARLIER].last, self.turns]);
        self.setting.terms.leaf(
            Op::Variable {
                level,
                name,
                is_wild: false,
            },
            bits,
        )
    }

    pub(super) fn read(&self, side: usize, entry: Term) -> Term {
        self.sides[side].state.read(entry, || {
            let scope = self.setting.versions[side].graph.scope;
            self.setting.placement().fill(scope, scope.on_entry(entry))
        })
    }

    /// Reads cells. What the other version chooses by a test is settled once one has branched on that.
    pub fn reader(&self) -> impl FnMut(usize, Term) -> Term {
        let mut settle = self.setting.terms.settler(&self.decided);
        move |side, entry| settle(self.read(side, entry))
    }

    pub fn refines(&self, pair: [Term; 2]) -> bool {
        self.setting.comparer.refines_if(pair, &self.assumed)
    }

    pub(super) fn demand(&mut self, terms: [Term; 2]) {
        if terms[0] != terms[1] || self.setting.terms.traits(terms[0]).is_forgotten {
            self.duties.push(Duty {
                terms,
                node: self.sides[LATER].last,
            });
        }
    }

    pub fn discharge(&self) -> Checked {
        match self.duties.iter().find(|duty| !self.refines(duty.terms)) {
            Some(duty) => Err(Gap {
                side: LATER,
                node: duty.node,
                reason: "may get another value than before",
                terms: Some(duty.terms),
            }),
            None => self.lapse.map_or(Ok(()), Err),
        }
    }

    /// What the fork at which a version stands goes by. It is a constant if this way has settled it.
    pub fn test(&self, side: usize) -> Option<Term> {
        let (terms, graph) = (self.setting.terms, self.setting.versions[side].graph);
        let test = self.reader()(side, graph.test(self.sides[side].last)?);
        let is_assumed = |&truth: &bool| {
            terms.bits(test) == 1
                && !terms.traits(test).is_wild
                && self.assumed.contains(&terms.is(test, truth))
        };
        Some(
            [true, false]
                .into_iter()
                .find(is_assumed)
                .map_or(test, |truth| terms.truth(truth)),
        )
    }

    /// After a move at a fork, the legs that have to be followed.
    pub fn make(&mut self, next: Move) -> Checked<Option<Vec<Leg>>> {
        let stops = self.sides.each_ref().map(|side| side.stop);
        let has_moved = self.sides[EARLIER].state.time > 0;
        match (next, stops) {
            (Move::Advance(side), _) if stops.get(side) == Some(&Stop::Ready) => {
                self.advance(side)?
            }
            (Move::Meet, [Stop::Event, Stop::Event] | [Stop::Circle, Stop::Circle]) => {
                self.meet()?
            }
            (Move::Branch { crossed }, [Stop::Fork, Stop::Fork]) => {
                return self.branch(crossed).map(Some);
            }
            (Move::Split(side), _) if stops.get(side) == Some(&Stop::Fork) => {
                return Ok(Some(self.legs(side)));
            }
            (Move::Arrive(_), [Stop::Ready | Stop::Fork, Stop::Ready | Stop::Fork])
                if has_moved =>
            {
                self.close_window()?
            }
            (Move::End, [Stop::End, _]) => self.require(
                !self.window.awaits_ordered(),
                "lacks a volatile or atomic access",
            )?,
            _ => return Err(self.gap(EARLIER, "has no counterpart in the other version")),
        }
        Ok(None)
    }

    fn meet(&mut self) -> Checked {
        self.garbage = Garbage::default();
        self.close_window()?;
        if let [Some(before), Some(after)] = self.sides.each_mut().map(|side| side.event.take()) {
            self.demand([before.operation, after.operation]);
            for (reg, value) in before.reads {
                let garbage = || self.setting.terms.undefined(self.setting.terms.bits(value));
                let given = after.reads.iter().find(|read| read.0 == reg);
                self.demand([value, given.map_or_else(garbage, |read| read.1)]);
            }
        }
        for side in &mut self.sides {
            side.stop = if side.next.is_some() {
                Stop::Ready
            } else {
                Stop::End
            };
        }
        Ok(())
    }

    /// Those of one version that its test does not rule out.
    fn legs(&self, side: usize) -> Vec<Leg> {
        let (terms, test) = (self.setting.terms, self.test(side));
        let legs = self.setting.versions[side]
            .graph
            .legs(self.sides[side].last)
            .iter();
        let legs = legs.map(|&(label, node)| {
            let test = match label {
                Label::Test(truth) => test.map(|test| terms.is(test, truth)),
                _ => None,
            };
            Leg {
                label,
                nodes: [EARLIER, LATER].map(|it| (it == side).then_some(node)),
                test,
            }
        });
        legs.filter(|leg| leg.test.and_then(|test| terms.as_truth(test)) != Some(false))
            .collect()
    }

    fn branch(&mut self, crossed: bool) -> Checked<Vec<Leg>> {
        self.close_window()?;
        let (terms, later) = (self.setting.terms, self.setting.versions[LATER].graph);
        match [EARLIER, LATER].map(|side| self.test(side)) {
            [Some(before), Some(after)] if !crossed || terms.bits(after) == 1 => {
                self.demand([before, terms.is(after, !crossed)])
            }
            tests => self.require(tests == [None, None], "branches in another way")?,
        }
        let offered: FxHashMap<Label, NodeId> =
            later.legs(self.sides[LATER].last).iter().copied().collect();
        let (mut legs, mut seen) = (self.legs(EARLIER), FxHashSet::default());
        for leg in &mut legs {
            let label = if let Label::Test(truth) = leg.label {
                Label::Test(truth != crossed)
            } else {
                leg.label
            };
            leg.nodes[LATER] = Some(
                *offered
                    .get(&label)
                    .ok_or(self.gap(LATER, "lacks one of its targets"))?,
            );
        }
        legs.retain(|leg| leg.test.is_some() || seen.insert(leg.nodes));
        Ok(legs)
    }

    pub fn taking(&self, leg: Leg) -> Self {
        let (terms, mut run) = (self.setting.terms, self.clone());
        for (side, node) in run
            .sides
            .iter_mut()
            .zip(leg.nodes)
            .filter(|it| it.1.is_some())
        {
            (side.next, side.stop) = (node, Stop::Ready);
            side.state.time += 1;
        }
        // A test of what is undefined shows nothing.
        let is_telling = |&test: &Term| {
            terms.as_truth(test).is_none()
                && !terms.traits(test).is_forgotten
                && !terms.is_undefined(test)
        };
        if let Some(test) = leg.test.filter(is_telling) {
            run.assumed.push(test);
            let (test, truth) = terms.positive(test);
            run.decided.extend(
                leg.nodes
                    .contains(&None)
                    .then(|| [test, terms.truth(truth)]),
            );
        }
        run
    }

    fn advance(&mut self, side: usize) -> Checked {
        let graph = self.setting.versions[side].graph;
        let mut joins = FxHashSet::default();
        // A circle of nodes with one predecessor each is out of reach, unless the lists are wrong.
        for _ in 0..2 * graph.nodes.len() + 1 {
            let Some(id) = self.sides[side].next else {
                self.sides[side].stop = Stop::End;
                return Ok(());
            };
            let node = graph.node(id);
            self.sides[side].last = id;
            self.has_joined |= node.joins;
            self.sides[side].stop = match node.control {
                _ if node.joins && !joins.insert(id) => Stop::Circle,
                Control::Stuck(reason) => return Err(self.gap(side, reason)),
                Control::Fork { .. } => Stop::Fork,
                _ => self.perform(side, id),
            };
            if self.sides[side].stop != Stop::Ready {
                return Ok(());
            }
        }
        Err(self.gap(
            side,
            "is in a loop that the lists of successors do not show",
        ))
    }

    /// A term of the next step, in terms of the cut. `read` gives what each cell holds.
    fn instance(
        &self,
        side: usize,
        template: Term,
        step: (&[Term], Option<Term>),
        read: &mut dyn FnMut(Term) -> Term,
    ) -> (Term, Option<[Term; 2]>) {
        let (setting, terms, (loaded, event), mut promise) =
            (self.setting, self.setting.terms, step, None);
        let is_placed = side == EARLIER && setting.layout.is_built;
        let replace = |term, arguments: &[Term]| match terms.op(term) {
            Op::Entry(_) => Some(read(term)),
            Op::Loaded(place) => loaded.get(usize::from(place)).copied(),
            op @ Op::Outcome(_) => Some(terms.build(op, &[event?], terms.bits(term))),
            Op::Address(_) | Op::Canary if side == EARLIER => Some(
                setting
                    .placement()
                    .fill(setting.versions[side].graph.scope, term),
            ),
            Op::Either if side == EARLIER => {
                promise = terms
                    .as_constant(arguments[1])
                    .is_none()
                    .then(|| [arguments[1], arguments[0]]);
                Some(arguments[0])
            }
            Op::Either if arguments[0] != arguments[1] => Some(terms.either_of(arguments)),
            _ if side == EARLIER || self.promised.is_empty() => None,
            _ => {
                let built = terms.rebuild(term, arguments);
                // A write of a register's low part is joined with the rest of the register.
                let low = |it: Term| terms.resize(built, terms.bits(it).min(terms.bits(built)));
                let is_kept = |it: &&[Term; 2]| {
                    it[0] == built || terms.op(built) == Op::Concat && it[0] == low(it[0])
                };
                Some(
                    self.promised
                        .iter()
                        .find(is_kept)
                        .map_or(built, |it| terms.insert(built, 0, it[1])),
                )
            }
        };
        let value = terms
            .rewriter(
                |_, traits| traits.is_open || is_placed && traits.has_address,
                replace,
            )
            .rewrite(template);
        (value, promise)
    }

    fn evaluate(&mut self, side: usize, template: Term, step: (&[Term], Option<Term>)) -> Term {
        let (terms, mut entries, mut cells) = (self.setting.terms, List::new(), List::new());
        let (value, promise) = self.instance(side, template, step, &mut |entry| {
            entries.push(entry);
            cells.push(self.read(side, entry));
            cells[cells.len() - 1]
        });
        self.promised.extend(promise);
        let is_moved = |part: (u32, Term)| {
            matches!(
                terms.op(terms.unsliced(part.1).0),
                Op::Entry(_) | Op::Loaded(_) | Op::Residue
            ) || !terms.traits(part.1).is_open
        };
        match side {
            EARLIER if terms.traits(value).is_wild && !terms.parts(template).all(is_moved) => {
                self.garbage.note(terms, value, &cells)
            }
            LATER if self.garbage.is_around() && !terms.parts(template).all(is_moved) => {
                let weaker =
                    self.garbage
                        .forget(terms, self.setting.comparer, value, &cells, |others| {
                            let read = &mut |entry| {
                                entries
                                    .iter()
                                    .position(|&it| it == entry)
                                    .map_or_else(|| self.read(side, entry), |place| others[place])
                            };
                            self.instance(side, template, step, read).0
                        });
                // The rest of a register that it writes a part of may hold another value.
                let kept = terms
                    .parts(template)
                    .filter(|&it| terms.traits(it.1).is_open && is_moved(it));
                return kept.fold(weaker, |all, (low, part)| {
                    terms.insert(all, low, terms.slice(value, low, terms.bits(part)))
                });
            }
            _ => {}
        }
        value
    }

    fn perform(&mut self, side: usize, id: NodeId) -> Stop {
        let (version, terms) = (self.setting.versions[side], self.setting.terms);
        let (node, step) = (version.graph.node(id), &version.graph.node(id).step);
        terms.budget().spend(1);
        let mut loaded = List::new();
        for access in &step.loads {
            let key = self.evaluate(side, access.extent.key(), (&loaded, None));
            loaded.push(self.load(side, access, key));
        }
        let outcome = match side {
            _ if step.event.is_none() => None,
            EARLIER => Some(self.fresh(64)),
            _ => Some(self.memory()),
        };
        let mut values: SmallVec<[Term; 8]> =
            version.writes(id).iter().map(|write| write.1).collect();
        values.extend(step.uses().skip(step.loads.len()));
        values
            .iter_mut()
            .for_each(|it| *it = self.evaluate(side, *it, (&loaded, outcome)));
        let (written, used) = values.split_at(version.writes(id).len());
        let (stored, passed) = used.split_at(2 * step.stores.len());
        self.sides[side].state.time += 1;
        for ((access, _), pair) in step.stores.iter().zip(stored.chunks(2)) {
            self.store(side, access, [pair[0], pair[1]], written);
        }
        if let (Some(event), Some((&operation, reads))) = (&step.event, passed.split_last()) {
            let reads = event
                .reads
                .iter()
                .zip(reads)
                .map(|(read, &value)| (read.0, value))
                .collect();
            self.sides[side].event = Some(Event { operation, reads });
        }
        let is_call = node
            .instr
            .is_some_and(|it| version.graph.scope.machine.is_call(it));
        let is_tail = !matches!(node.control, Control::Goto(_));
        let floor = match side == LATER && is_call && outcome.is_some() && !is_tail {
            true => self.pass_arguments(),
            false => None,
        };
        let state = &mut self.sides[side].state;
        if step.keeps.is_some() || floor.is_some() {
            state.call(Call {
                keeps: step.keeps.clone(),
                floor,
                event: outcome,
                time: state.time,
            });
        }
        for (write, &value) in version.writes(id).iter().zip(written) {
            state.write(write.0, value);
        }
        if let Some(outcome) = outcome.filter(|_| side == EARLIER) {
            state.write(terms.leaf(Op::Entry(Cell::Memory), 64), outcome);
        }
        self.sides[side].next = version.graph.successors(id).next();
        if outcome.is_some() {
            Stop::Event
        } else {
            Stop::Ready
        }
    }
}
