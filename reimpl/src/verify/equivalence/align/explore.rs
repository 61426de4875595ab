//! Chooses the moves from one cut to the next ones.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Aligner, placing};
use crate::verify::equivalence::prove::{
    EARLIER, Facts, Gap, LATER, Leg, Move, Placement, Run, Stop, UNPAIRED,
};
use crate::verify::lower::{Control, Graph, Label, NodeId, Purpose};
use crate::verify::semantics::{List, Op, Term, deeper};

/// How many forks that only one version has are followed from one cut, and how many in a row.
const MOST_SPLITS: usize = 150;
const MOST_NESTED: usize = 10;
/// A longer run of events is cut, so that a second try at its last window stays cheap.
const MOST_EVENTS: usize = 6;

const MOST_TESTS: usize = 4;

pub struct Arrival {
    pub nodes: [NodeId; 2],
    pub facts: Facts,
    /// That of its move.
    pub place: usize,
    /// The first leg that the earlier version took on the way.
    pub leg: Option<Label>,
}

pub enum Snag {
    Gap(Gap, Option<Label>),
    /// All has to be done again, with this.
    Learnt(Placement),
    /// This cut has to be done again, with the call sequence on this line in another place.
    MovedCall(u32),
}

pub struct Explorer<'e, 'a> {
    pub aligner: &'e Aligner<'a>,
    pub moves: Vec<Move>,
    pub arrivals: Vec<Arrival>,
    pub claimed: Vec<crate::verify::equivalence::prove::Region>,
    pub splits: usize,
    /// The first that it has gone on from.
    pub gap: Option<(Gap, Option<Label>)>,
}

/// How far a way has come.
#[derive(Clone, Copy, Default)]
pub struct Way {
    leg: Option<Label>,
    has_moved: bool,
    nesting: usize,
    /// It has just passed a conditional return, and is to be cut there.
    has_stayed: bool,
}

impl Explorer<'_, '_> {
    fn make(&mut self, run: &mut Run, next: Move) -> Result<Vec<Leg>, Gap> {
        self.moves.push(next);
        let legs = run.make(next);
        self.claimed.append(&mut run.claimed);
        run.relied.clear();
        Ok(legs?.unwrap_or_default())
    }

    /// It passes the implied forks whose outcome is settled, but none twice.
    fn advance_later(&mut self, run: &mut Run) -> Result<(), Gap> {
        let mut passed = FxHashSet::default();
        loop {
            self.make(run, Move::Advance(LATER))?;
            let is_implied = |side: usize| {
                run.sides[side].stop == Stop::Fork && run.node(side).purpose == Purpose::Implied
            };
            // Two versions of one instruction stay together, or a loop would be unrolled.
            let opcodes = [EARLIER, LATER].map(|side| run.node(side).instr.map(|it| it.opcode));
            let is_paired = || is_implied(EARLIER) && opcodes[EARLIER] == opcodes[LATER];
            if !is_implied(LATER)
                || !is_settled(run, LATER)
                || is_paired()
                || !passed.insert(run.sides[LATER].last)
            {
                return Ok(());
            }
            match self.make(run, Move::Split(LATER))?[..] {
                [only] => *run = run.taking(only),
                _ => return Err(run.gap(LATER, UNPAIRED)),
            }
        }
    }

    /// Instructions on one predicate need not stand together, and those that only compute have no fork.
    /// So a branch is paired with a predicate only where the way would not end otherwise.
    fn may_pair(&self, run: &Run, way: Way) -> bool {
        let [earlier, later] = [EARLIER, LATER].map(|side| run.node(side));
        let machine = run.graph(LATER).scope.machine;
        let leaves = || {
            later
                .instr
                .is_some_and(|it| machine.tables.desc(it.opcode).is_return())
        };
        let is_in_loop = || self.aligner.liveness[EARLIER].is_in_loop(run.sides[EARLIER].last);
        match [earlier.purpose, later.purpose] {
            [Purpose::Branch, Purpose::Implied] => {
                leaves() && (is_in_loop() || 2 * way.nesting > MOST_NESTED)
            }
            [ours, theirs] => (ours == Purpose::Promise) == (theirs == Purpose::Promise),
        }
    }

    fn take_all(
        &mut self,
        run: &Run,
        legs: Vec<Leg>,
        way: Way,
        is_earlier: bool,
    ) -> Result<(), Snag> {
        legs.into_iter().try_for_each(|leg| {
            let first = way.leg.or(Some(leg.label).filter(|_| is_earlier));
            let way = Way {
                leg: first,
                has_moved: way.has_moved || is_earlier,
                ..way
            };
            deeper(|| self.follow(run.taking(leg), way))
        })
    }

    pub fn follow(&mut self, mut run: Run, mut way: Way) -> Result<(), Snag> {
        let leg = way.leg;
        let snag = |gap| Snag::Gap(gap, leg);
        let exits = |id| matches!(run.graph(LATER).node(id).control, Control::End);
        if std::mem::take(&mut way.has_stayed) && !run.sides[LATER].next.is_none_or(exits) {
            return self.arrive(run, way, true).map_err(snag);
        }
        let (start, first) = (run.clone(), self.moves.len());
        for events in 1.. {
            let from = run.nodes()[EARLIER];
            if run.sides[EARLIER].stop == Stop::Ready {
                self.make(&mut run, Move::Advance(EARLIER)).map_err(snag)?;
            }
            way.has_moved |= run.nodes()[EARLIER] != from;
            let waiting = self.moves.len();
            let has_ended = run.sides[EARLIER].stop == Stop::End;
            if has_ended && run.clone().make(Move::End).is_ok() {
                self.moves.push(Move::End);
                return Ok(());
            }
            let advanced = match run.sides[LATER].stop {
                Stop::Ready => self.advance_later(&mut run),
                _ => Ok(()),
            };
            if let Some((line, place)) = placing::of_call(&run) {
                run.setting.place_call(line, place);
                return Err(Snag::MovedCall(line));
            }
            let stops = run.sides.each_ref().map(|side| side.stop);
            let tests =
                (stops == [Stop::Fork; 2]).then(|| [EARLIER, LATER].map(|side| run.test(side)));
            let paired =
                advanced.and_then(|()| match tests.is_none() || self.may_pair(&run, way) {
                    true => self.pair(&mut run, stops, tests),
                    false => Err(run.gap(LATER, "may run otherwise than before")),
                });
            let gap = match paired {
                Ok(Move::Meet) if run.sides[EARLIER].stop == Stop::End => {
                    return self.make(&mut run, Move::End).map(drop).map_err(snag);
                }
                Ok(Move::Meet) if run.sides[LATER].stop == Stop::End => continue,
                Ok(Move::Meet) if !run.has_joined && events < MOST_EVENTS => continue,
                Ok(Move::Meet)
                    if self.aligner.tactic.passes_events
                        && events < 4 * MOST_EVENTS
                        && stops[EARLIER] == Stop::Event =>
                {
                    continue;
                }
                // What runs on the predicate of a return is known only once that has been tested.
                Ok(next @ Move::Branch { .. })
                    if !way.has_moved || returns_in_place_of_branch(&run) =>
                {
                    way.has_stayed = way.has_moved;
                    let legs = self.make(&mut run, next).map_err(snag)?;
                    run.has_joined = false;
                    run.duties.clear();
                    return self.take_all(&run, legs, way, true);
                }
                Ok(Move::End) => return Ok(()),
                Ok(_) => return self.arrive(run, way, false).map_err(snag),
                Err(gap) => Gap {
                    terms: gap.terms.or_else(|| stray_addresses(&run, gap)),
                    ..gap
                },
            };
            let pairs = gap
                .terms
                .into_iter()
                .chain(tests.and_then(|[a, b]| Some([a?, b?])));
            let pairs = run.duties.iter().map(|duty| duty.terms).chain(pairs);
            if let Some(placement) = placing::learn(&run, pairs.chain(event_operands(&run))) {
                return Err(Snag::Learnt(placement));
            }
            let tried = self.moves.split_off(waiting);
            match self.split(start, first, &run, way) {
                Err(None) if way.nesting == 0 && self.aligner.tactic.is_tolerant => {}
                outcome => return outcome.map_err(|other| other.unwrap_or(snag(gap))),
            }
            // The facts may only be too strong so far, so the way goes on as if all were well.
            self.gap.get_or_insert((gap, way.leg));
            self.moves.truncate(waiting);
            self.moves.extend(tried);
            return match stops {
                [Stop::Fork, Stop::Fork] if !way.has_moved => {
                    let legs = self
                        .make(&mut run, Move::Branch { crossed: false })
                        .unwrap_or_default();
                    run.duties.clear();
                    self.take_all(&run, legs, way, true)
                }
                [Stop::Fork, Stop::Fork] | [Stop::Event, Stop::Event]
                    if !run.nodes().contains(&NodeId::MAX) =>
                {
                    self.moves.push(Move::Arrive(0));
                    self.record(&run, way, false);
                    Ok(())
                }
                _ => Ok(()),
            };
        }
        Ok(())
    }

    /// Meets or ends, or returns the branch that fits.
    fn pair(
        &mut self,
        run: &mut Run,
        stops: [Stop; 2],
        tests: Option<[Option<Term>; 2]>,
    ) -> Result<Move, Gap> {
        run.discharge()?;
        let Some(tests) = tests else {
            let next = if stops[EARLIER] == Stop::End {
                Move::End
            } else {
                Move::Meet
            };
            all_made(run)?;
            // What a failure can teach is gone once they have met.
            if let Some(terms) = event_operands(run)
                .into_iter()
                .find(|&pair| !run.refines(pair))
            {
                return Err(Gap {
                    terms: Some(terms),
                    ..run.gap(LATER, "may get another value than before")
                });
            }
            self.make(run, next)?;
            run.discharge()?;
            run.duties.clear();
            return Ok(next);
        };
        all_made(run)?;
        let (terms, graphs) = (run.setting.terms, run.setting.versions.map(|it| it.graph));
        let unlike = run.gap(LATER, "may branch otherwise than before");
        let [Some(before), Some(after)] = tests else {
            let label = |side: usize| {
                graphs[side]
                    .legs(run.sides[side].last)
                    .iter()
                    .map(|it| it.0)
                    .min_by_key(|it| *it != Label::Returns)
            };
            let is_alike = tests == [None, None]
                && (label(EARLIER) == Some(Label::Returns))
                    == (label(LATER) == Some(Label::Returns));
            return is_alike
                .then_some(Move::Branch { crossed: false })
                .ok_or(unlike);
        };
        let orders = || {
            [false, true]
                .into_iter()
                .take(1 + usize::from(terms.bits(after) == 1))
        };
        let crossed = (orders().find(|&crossed| {
            before == terms.is(after, !crossed) && !terms.traits(before).is_forgotten
        }))
        .or_else(|| {
            orders().find(|&crossed| {
                run.setting
                    .comparer
                    .refines([before, terms.is(after, !crossed)])
            })
        })
        .or_else(|| orders().find(|&crossed| run.refines([before, terms.is(after, !crossed)])));
        crossed.map(|crossed| Move::Branch { crossed }).ok_or(Gap {
            terms: Some([before, after]),
            ..unlike
        })
    }

    /// Lets one version take a fork on its own. The moves from `first` lead from `start` to the
    /// last window of `failed`, without the later version's part in it.
    fn split(
        &mut self,
        mut run: Run,
        first: usize,
        failed: &Run,
        way: Way,
    ) -> Result<(), Option<Snag>> {
        let graphs = run.setting.versions.map(|it| it.graph);
        let fork = |side: usize| {
            Some(failed.sides[side].last).filter(|_| failed.sides[side].stop == Stop::Fork)
        };
        let is_settled = |side: usize| is_settled(failed, side);
        let is_optional = |side: usize| {
            fork(side).is_some_and(|fork| match graphs[side].legs(fork) {
                [(Label::Test(_), one), (_, other)] => {
                    side == EARLIER
                        || is_settled(side)
                        || only_computes(graphs[side], [*one, *other])
                }
                _ => false,
            })
        };
        let is_promise =
            fork(EARLIER).is_some() && failed.node(EARLIER).purpose == Purpose::Promise;
        let sides = if is_settled(EARLIER) || is_promise {
            [EARLIER, LATER]
        } else {
            [LATER, EARLIER]
        };
        for &next in &self.moves[first..] {
            if let Some(&[only]) = run.make(next).map_err(|_| None)?.as_deref() {
                run = run.taking(only);
            }
        }
        let marks = (self.moves.len(), self.arrivals.len());
        for side in sides.into_iter().filter(|&side| is_optional(side)) {
            let way = Way {
                nesting: way.nesting + usize::from(!is_settled(side)),
                ..way
            };
            self.splits += 1;
            if self.splits > MOST_SPLITS || way.nesting > MOST_NESTED {
                break;
            }
            let mut run = run.clone();
            if side == LATER
                && run.sides[LATER].stop == Stop::Ready
                && self.advance_later(&mut run).is_err()
            {
                self.moves.truncate(marks.0);
                continue;
            }
            let legs = self.make(&mut run, Move::Split(side)).map_err(|_| None)?;
            match self.take_all(&run, legs, way, side == EARLIER) {
                Err(Snag::Gap(..)) if !is_settled(side) => {}
                outcome => return outcome.map_err(Some),
            }
            self.moves.truncate(marks.0);
            self.arrivals.truncate(marks.1);
        }
        Err(None)
    }

    fn arrive(&mut self, mut run: Run, way: Way, settles: bool) -> Result<(), Gap> {
        self.make(&mut run, Move::Arrive(0))?;
        self.record(&run, way, settles);
        Ok(())
    }

    /// If it `settles`, choices by the last test are made.
    fn record(&mut self, run: &Run, way: Way, settles: bool) {
        let (place, nodes) = (self.moves.len() - 1, run.nodes());
        let cells = [EARLIER, LATER].map(|side| self.aligner.liveness[side].before(nodes[side]));
        let mut held = run.reader();
        let terms = run.setting.terms;
        let tests = run.assumed.iter().filter(|_| self.aligner.tactic.settles);
        let mut constants = Vec::from_iter(tests.flat_map(|&it| terms.consequences(it)));
        constants.extend(
            run.assumed
                .last()
                .filter(|_| settles)
                .map(|&it| terms.consequences(it)[0]),
        );
        let mut settle = terms.settler(&constants);
        let values: [Rc<[Term]>; 2] = [EARLIER, LATER].map(|side| {
            cells[side]
                .iter()
                .map(|cell| settle(held(side, cell.0)))
                .collect()
        });
        run.setting
            .terms
            .budget()
            .spend(8 + (cells[0].len() + cells[1].len()) / 4);
        let assumed = useful_tests(run, &values);
        let facts = Facts {
            cells,
            values,
            assumed,
            arguments: run.arguments.clone(),
            uses_locals: run.uses_locals,
        };
        self.arrivals.push(Arrival {
            nodes,
            facts,
            place,
            leg: way.leg,
        });
    }
}

fn returns_in_place_of_branch(run: &Run) -> bool {
    [EARLIER, LATER].map(|side| run.node(side).purpose) == [Purpose::Branch, Purpose::Implied]
}

/// Whether a version stands at a fork whose outcome is known.
fn is_settled(run: &Run, side: usize) -> bool {
    let test = (run.sides[side].stop == Stop::Fork).then(|| run.test(side));
    test.flatten()
        .is_some_and(|it| run.setting.terms.as_constant(it).is_some())
}

/// The latest tests that show a live value to be a constant, which the later version may use as one.
fn useful_tests(run: &Run, values: &[Rc<[Term]>; 2]) -> List {
    let terms = run.setting.terms;
    let is_held = |known: &[Term; 2]| {
        let is_same = |it: Term| terms.unsliced(it).0 == terms.unsliced(known[0]).0;
        let is_near = |part: Term| match terms.op(part) {
            _ if terms.bits(known[0]) == 1 => part == known[0],
            Op::Sum(_) => {
                terms.unoffset(part).0 == known[0]
                    || is_same(part)
                    || terms.arguments(part).into_iter().any(is_same)
            }
            _ => is_same(part),
        };
        // A lone bit is a flag or a test, and stands for no constant.
        let mut wide = values[LATER].iter().filter(|&&it| terms.bits(it) >= 8);
        wide.any(|&it| terms.parts(it).any(|part| is_near(part.1)))
    };
    let is_useful = |test: &&Term| {
        let is_bit = matches!(terms.op(terms.positive(**test).0), Op::Slice(_));
        (is_bit || terms.op(**test) == Op::Equal) && terms.consequences(**test).iter().any(is_held)
    };
    // What follows an atomic operation may repeat its comparison.
    let keeps_all = run.node(EARLIER).purpose == Purpose::Implied;
    let mut useful: List = run
        .assumed
        .iter()
        .rev()
        .filter(|it| keeps_all || is_useful(it))
        .take(MOST_TESTS)
        .copied()
        .collect();
    useful.reverse();
    useful
}

/// The accesses of this window that have no partner, of the earlier version and of the later.
pub fn unpaired(run: &Run) -> [Vec<(NodeId, Term)>; 2] {
    let logged = run.window.log.iter().filter(|it| !it.has_partner);
    // The load of an instruction that stores too is mostly a reload that was folded into it.
    let only_loads = |node| {
        run.setting.versions[LATER]
            .graph
            .node(node)
            .step
            .stores
            .is_empty()
    };
    let strays = run
        .window
        .strays
        .iter()
        .filter(|it| it.2.is_some() || only_loads(it.0));
    [
        logged.map(|it| (it.node, it.key)).collect(),
        strays.map(|it| (it.0, it.1)).collect(),
    ]
}

/// Whether the window may close. If a store is missing, the gap has any other value that went there.
fn all_made(run: &Run) -> Result<(), Gap> {
    let Some(lost) = run.window.awaited() else {
        return Ok(());
    };
    let mut strays = run.window.strays.iter().rev();
    let other = strays.find_map(|it| it.2.filter(|_| it.1 == lost.key));
    Err(Gap {
        node: lost.node,
        terms: other.map(|other| [lost.value, other]),
        ..run.gap(EARLIER, UNPAIRED)
    })
}

/// The address of an access without a partner, and that of the one which was probably meant.
fn stray_addresses(run: &Run, gap: Gap) -> Option<[Term; 2]> {
    let accesses = |side: usize, node| {
        run.setting.versions[side]
            .graph
            .node(node)
            .instr
            .map(|it| &it.mem_operands)
    };
    let unpaired = unpaired(run);
    let own = unpaired[gap.side].iter().find(|it| it.0 == gap.node)?;
    let mut others = unpaired[1 - gap.side].iter();
    let mut pair = [others
        .find(|it| accesses(1 - gap.side, it.0) == accesses(gap.side, own.0))?
        .1; 2];
    pair[gap.side] = own.1;
    Some(pair)
}

fn event_operands(run: &Run) -> Vec<[Term; 2]> {
    let [Some(before), Some(after)] = run.sides.each_ref().map(|side| side.event.as_ref()) else {
        return Vec::new();
    };
    let reads = before
        .reads
        .iter()
        .filter_map(|one| Some([one.1, after.reads.iter().find(|it| it.0 == one.0)?.1]));
    reads.chain([[before.operation, after.operation]]).collect()
}

/// Whether two legs soon meet again and have no event on the way, as those of an expanded choice do.
fn only_computes(graph: &Graph, legs: [NodeId; 2]) -> bool {
    let [one, other] = legs.map(|leg| {
        let next = |&id: &NodeId| match graph.node(id).control {
            Control::Goto(next) if graph.node(id).step.event.is_none() => Some(next),
            _ => None,
        };
        Vec::from_iter(std::iter::successors(Some(leg), next).take(24))
    });
    one.iter().any(|id| other.contains(id))
}
