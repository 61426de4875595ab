//! Runs both versions on symbols, one move at a time, and notes what must be equal.

use std::cell::{Ref, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::window::Window;
use super::{Checked, Cut, EARLIER, Gap, LATER, Layout, Move, Placement, Readable, Region};
use crate::verify::lower::{Control, Graph, Label, Node, NodeId, Span, Version};
use crate::verify::semantics::{Area, Comparer, Event, Garbage, List, Place, State, Term, Terms};

pub const UNPAIRED: &str = "has no counterpart in the other version";

/// What all ways of one proof share.
pub struct Setting<'s> {
    pub terms: &'s Terms,
    pub versions: [&'s Version<'s>; 2],
    pub comparer: &'s Comparer<'s>,
    placement: RefCell<Placement>,
    pub layout: Layout,
    /// Whether the later version forgets the garbage that it computes with. Either way is sound.
    pub forgets: bool,
    /// Whether a load of the earlier version gets the value of the store that it reads. Either way is sound.
    pub forwards: bool,
}

impl<'s> Setting<'s> {
    pub fn new(
        versions: [&'s Version<'s>; 2],
        comparer: &'s Comparer<'s>,
        mut placement: Placement,
        [forgets, forwards]: [bool; 2],
    ) -> Self {
        let earlier = versions[EARLIER].graph.scope;
        placement.canary = placement.canary.filter(|&it| earlier.may_be_canary(it));
        let layout = Layout::new(earlier, &placement);
        Self {
            terms: earlier.terms,
            versions,
            comparer,
            placement: placement.into(),
            layout,
            forgets,
            forwards,
        }
    }

    pub fn placement(&self) -> Ref<'_, Placement> {
        self.placement.borrow()
    }

    /// Moves the stack pointer of the call sequence that starts on `line`. It is checked at the call.
    pub fn place_call(&self, line: u32, place: Place) {
        let areas = &mut self.placement.borrow_mut().areas;
        areas.insert(Area::Outgoing(line), place);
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

/// One way on from a fork, for each version that takes it.
#[derive(Clone, Copy)]
pub struct Leg {
    pub label: Label,
    nodes: [Option<NodeId>; 2],
    /// What holds on it.
    test: Option<Term>,
}

/// Two terms that have to be equal, because of this node of the later version.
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
    pub window: Window,
    pub(super) readable: &'r Readable,
    /// What the earlier version has said of memory since these were last taken, and what the later has relied on.
    pub claimed: Vec<Region>,
    pub relied: Vec<Region>,
    /// The constant memory that the earlier version has read on this way.
    pub(super) constants: Vec<Region>,
    pub duties: Vec<Duty>,
    /// The first access that the later version must not make.
    lapse: Option<Gap>,
    /// As in the facts of a cut.
    pub arguments: Vec<(Span, bool)>,
    pub uses_locals: bool,
    pub has_joined: bool,
    /// The tests that hold on this way.
    pub assumed: List,
    /// Those of the forks that only one version has, each with its value.
    decided: Vec<[Term; 2]>,
    /// Terms that the earlier version has promised to be equal to others.
    pub(super) promised: Vec<[Term; 2]>,
    pub(super) garbage: Garbage,
    /// That of the variables that this way brings in, and how many it has.
    pub(super) level: u32,
    pub(super) turns: u32,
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
        let facts = cut.map(|cut| &cut.facts);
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
            arguments: facts.map(|it| it.arguments.clone()).unwrap_or_default(),
            uses_locals: facts.is_some_and(|it| it.uses_locals),
            has_joined: false,
            assumed: facts.map(|it| it.assumed.clone()).unwrap_or_default(),
            decided: Vec::new(),
            promised: Vec::new(),
            garbage: Garbage::default(),
            level: cut.map_or(0, |cut| cut.level).saturating_add(1),
            turns: 0,
        }
    }

    pub fn nodes(&self) -> [NodeId; 2] {
        [EARLIER, LATER].map(|side| self.sides[side].next.unwrap_or(NodeId::MAX))
    }

    pub fn graph(&self, side: usize) -> &'r Graph<'r> {
        self.setting.versions[side].graph
    }

    /// The one that it has run last, or the fork at which it stands.
    pub fn node(&self, side: usize) -> &'r Node<'r> {
        self.graph(side).node(self.sides[side].last)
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

    pub(super) fn read(&self, side: usize, entry: Term) -> Term {
        self.sides[side].state.read(entry, || {
            let scope = self.graph(side).scope;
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
            let node = self.sides[LATER].last;
            self.duties.push(Duty { terms, node });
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
        let (terms, graph) = (self.setting.terms, self.graph(side));
        let test = self.reader()(side, graph.test(self.sides[side].last)?);
        let is_assumed = |&truth: &bool| {
            terms.bits(test) == 1
                && !terms.traits(test).is_wild
                && self.assumed.contains(&terms.is(test, truth))
        };
        let truth = [true, false].into_iter().find(is_assumed);
        Some(truth.map_or(test, |truth| terms.truth(truth)))
    }

    /// After a move at a fork, the legs that have to be followed.
    pub fn make(&mut self, next: Move) -> Checked<Option<Vec<Leg>>> {
        let stops = self.sides.each_ref().map(|side| side.stop);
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
            (Move::Arrive(_), [Stop::Ready | Stop::Fork, Stop::Ready | Stop::Fork]) => {
                self.close_window()?
            }
            (Move::End, [Stop::End, _]) => {
                let is_done = !self.window.awaits_ordered();
                self.require(is_done, "lacks a volatile or atomic access")?
            }
            _ => return Err(self.gap(EARLIER, UNPAIRED)),
        }
        Ok(None)
    }

    fn close_window(&mut self) -> Checked {
        if let Some(lost) = self.window.awaited() {
            let (node, gap) = (lost.node, self.gap(EARLIER, UNPAIRED));
            return Err(Gap { node, ..gap });
        }
        self.window = Window::default();
        Ok(())
    }

    fn meet(&mut self) -> Checked {
        self.garbage = Garbage::default();
        self.close_window()?;
        let terms = self.setting.terms;
        if let [Some(before), Some(after)] = self.sides.each_mut().map(|side| side.event.take()) {
            self.demand([before.operation, after.operation]);
            for (reg, value) in before.reads {
                let garbage = || terms.undefined(terms.bits(value));
                let given = after.reads.iter().find(|read| read.0 == reg);
                self.demand([value, given.map_or_else(garbage, |read| read.1)]);
            }
        }
        for side in &mut self.sides {
            side.stop = side.next.map_or(Stop::End, |_| Stop::Ready);
        }
        Ok(())
    }

    /// Those of one version that its test does not rule out.
    fn legs(&self, side: usize) -> Vec<Leg> {
        let (terms, test) = (self.setting.terms, self.test(side));
        let legs = self.graph(side).legs(self.sides[side].last).iter();
        let legs = legs.map(|&(label, node)| {
            let test = match label {
                Label::Test(truth) => test.map(|test| terms.is(test, truth)),
                _ => None,
            };
            let nodes = [EARLIER, LATER].map(|it| (it == side).then_some(node));
            Leg { label, nodes, test }
        });
        legs.filter(|leg| leg.test.and_then(|test| terms.as_truth(test)) != Some(false))
            .collect()
    }

    fn branch(&mut self, crossed: bool) -> Checked<Vec<Leg>> {
        self.close_window()?;
        let (terms, later) = (self.setting.terms, self.graph(LATER));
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
            let node = offered.get(&match leg.label {
                Label::Test(truth) => Label::Test(truth != crossed),
                label => label,
            });
            self.require(node.is_some(), "lacks one of its targets")?;
            leg.nodes[LATER] = node.copied();
        }
        legs.retain(|leg| leg.test.is_some() || seen.insert(leg.nodes));
        Ok(legs)
    }

    pub fn taking(&self, leg: Leg) -> Self {
        let (terms, mut run) = (self.setting.terms, self.clone());
        let takers = run.sides.iter_mut().zip(leg.nodes);
        for (side, node) in takers.filter(|it| it.1.is_some()) {
            (side.next, side.stop) = (node, Stop::Ready);
            side.state.time += 1;
        }
        // A test of garbage shows nothing. The earlier version is undefined if it has one.
        let is_telling = |&test: &Term| {
            let traits = terms.traits(test);
            let is_garbage = traits.is_wild && leg.nodes[EARLIER].is_none()
                || traits.is_forgotten
                || terms.is_undefined(test);
            terms.as_truth(test).is_none() && !is_garbage
        };
        if let Some(test) = leg.test.filter(is_telling) {
            run.assumed.push(test);
            if leg.nodes.contains(&None) {
                let (test, truth) = terms.positive(test);
                run.decided.push([test, terms.truth(truth)]);
            }
        }
        run
    }

    fn advance(&mut self, side: usize) -> Checked {
        let (graph, mut joins) = (self.graph(side), FxHashSet::default());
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
        let reason = "is in a loop that the lists of successors do not show";
        Err(self.gap(side, reason))
    }
}
