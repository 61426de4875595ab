//! Proposes a proof. Nothing here is trusted: a wrong guess can only make `prove` fail.
//!
//! It runs both versions forwards from the entry, and puts a cut wherever they stand at paired forks
//! or have had an event after a join. A cut's facts start as all that holds on the first way to it, and
//! are weakened as more ways arrive, as in optimistic value numbering (Simpson, 1996).

mod explore;
mod hints;
mod liveness;
mod merge;
mod placing;
mod tactic;
mod trail;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::prove::{
    Cut, EARLIER, Facts, Gap, LATER, Move, Placement, Proposal, Readable, Run, Setting,
};
use crate::verify::lower::{Label, NodeId};
use crate::verify::semantics::{Comparer, List, Term};
use explore::{Explorer, Snag, Way};
use hints::{formulas, upcoming};
pub use liveness::Liveness;
use merge::Merger;
pub use placing::{declared, first_guess, has_locals_among_saves, last_guess, without_calls};
pub use tactic::{TACTICS, Tactic};
pub use trail::Waypoint;

/// After this many changes of a cut's facts, they only get weaker.
const PATIENCE: u32 = 24;

const MOST_GAPS: usize = 60;
const MOST_TRAILS: usize = 8;
const LEVELS_PER_NODE: u32 = 64;

pub enum Aligned {
    Proposed(Proposal),
    /// The waypoints lead the earlier version from its entry to the gap, and the variables have a part in that or in another.
    Stuck(Gap, Vec<Waypoint>, Vec<Term>),
    /// It is worth another try with this.
    Learnt(Placement),
}

pub struct Aligner<'a> {
    setting: &'a Setting<'a>,
    liveness: &'a [Liveness; 2],
    /// The first is the entry.
    points: Vec<Point>,
    by_nodes: FxHashMap<[NodeId; 2], u32>,
    levels: FxHashSet<u32>,
    readable: Readable,
    /// By level, the points whose arrivals have changed.
    stale: BTreeSet<(u32, u32)>,
    /// The call sequences that have been given another place.
    moved: FxHashSet<u32>,
    tactic: Tactic,
    /// The variables that had a part in an earlier try's gaps.
    suspects: &'a FxHashSet<Term>,
    /// For the many pairs that are only tried.
    comparer: Comparer<'a>,
    /// What each variable stands for on the ways to its cut.
    sources: FxHashMap<Term, List>,
    formulas: FxHashMap<Term, Term>,
    gaps: usize,
}

#[derive(Default)]
struct Point {
    cut: Cut,
    /// By the point that each comes from and the place of its move there, with its first leg.
    arrivals: BTreeMap<(u32, usize), (Facts, Option<Label>)>,
    /// The point that each of its ways arrives at, with the place of that move.
    targets: Vec<(u32, usize)>,
    changes: u32,
    gap: Option<(Gap, Option<Label>)>,
}

impl<'a> Aligner<'a> {
    pub fn new(
        setting: &'a Setting<'a>,
        liveness: &'a [Liveness; 2],
        tactic: Tactic,
        suspects: &'a FxHashSet<Term>,
    ) -> Self {
        Self {
            setting,
            liveness,
            points: vec![Point::default()],
            by_nodes: FxHashMap::default(),
            levels: FxHashSet::default(),
            readable: Readable::default(),
            stale: BTreeSet::from([(0, 0)]),
            moved: FxHashSet::default(),
            tactic,
            suspects,
            comparer: Comparer::new(setting.terms, false),
            formulas: match tactic.is_tolerant {
                true => formulas(setting.versions[EARLIER].graph),
                false => FxHashMap::default(),
            },
            gaps: 0,
            sources: FxHashMap::default(),
        }
    }

    pub fn align(mut self) -> Aligned {
        let graphs = self.setting.versions.map(|it| it.graph);
        // Wrongly paired branches can go on to pair every branch with every other.
        let most_points = graphs[EARLIER].nodes.len() + graphs[LATER].nodes.len();
        let mut next = (0, 0);
        while let Some(&(level, index)) = self.next_stale(next) {
            let most_gaps = if self.tactic.is_tolerant {
                MOST_GAPS
            } else {
                0
            };
            if self.setting.terms.budget().is_spent()
                || self.points.len() > most_points
                || self.gaps > most_gaps
            {
                break;
            }
            self.stale.remove(&(level, index));
            next = (level, index + 1);
            if (index == 0 || self.merge(index))
                && let Some(placement) = self.explore(index)
            {
                return Aligned::Learnt(placement);
            }
        }
        let gaps = self
            .points
            .iter()
            .zip(0..)
            .filter_map(|(point, index)| Some((point.cut.level, index, point.gap?)));
        let mut gaps = Vec::from_iter(gaps);
        gaps.sort_by_key(|it| (it.0, it.1));
        let mut suspects = Vec::new();
        let mut trails = gaps
            .iter()
            .take(MOST_TRAILS)
            .map(|&(_, index, (gap, leg))| (gap, self.trail(index, gap, leg, &mut suspects)));
        let Some((gap, trail)) = trails.next() else {
            return Aligned::Proposed(self.proposal());
        };
        trails.for_each(drop);
        Aligned::Stuck(gap, trail, suspects)
    }

    /// It sweeps through a nest of loops until that has settled, so that what follows is explored once.
    fn next_stale(&self, cursor: (u32, u32)) -> Option<&(u32, u32)> {
        let (first, earlier) = (self.stale.first()?, &self.liveness[EARLIER]);
        let nest = |it: &(u32, u32)| {
            let node = self.points[it.1 as usize].cut.nodes[EARLIER];
            earlier.loop_ends[earlier.ranks[node as usize] as usize]
        };
        let next = self.stale.range(cursor..).next();
        next.filter(|it| nest(it) <= nest(first)).or(Some(first))
    }

    /// Without the cuts that no way reaches any more.
    fn proposal(self) -> Proposal {
        let mut places = FxHashMap::from_iter([(0, 0)]);
        let (mut order, mut cuts, mut points) = (vec![0], Vec::new(), self.points);
        while let Some(&index) = order.get(cuts.len()) {
            let mut cut = std::mem::take(&mut points[index as usize].cut);
            for next in &mut cut.moves {
                if let Move::Arrive(to) = next {
                    *to = *places.entry(*to).or_insert_with(|| {
                        order.push(*to);
                        order.len() as u32 - 1
                    });
                }
            }
            cuts.push(cut);
        }
        Proposal {
            cuts,
            readable: self.readable,
        }
    }

    fn merger<'m>(
        &'m self,
        point: &'m Point,
        upcoming: &'m dyn Fn(usize) -> Rc<[Term]>,
    ) -> Merger<'m> {
        let is_forward = |source: u32| self.points[source as usize].cut.level < point.cut.level;
        let (forward, back): (Vec<_>, Vec<_>) =
            point.arrivals.iter().partition(|it| is_forward(it.0.0));
        Merger {
            terms: self.setting.terms,
            scope: self.setting.versions[EARLIER].graph.scope,
            comparer: &self.comparer,
            solving: self.setting.comparer,
            cut: &point.cut,
            suspects: self.suspects,
            sources: &self.sources,
            forward: if forward.is_empty() {
                back.len()
            } else {
                forward.len()
            },
            arrivals: forward.into_iter().chain(back).map(|it| &it.1.0).collect(),
            is_cautious: point.changes > PATIENCE,
            is_worn: point.changes > 4 * PATIENCE,
            tactic: self.tactic,
            formulas: &self.formulas,
            upcoming,
        }
    }

    fn is_reached(&self, index: u32) -> bool {
        let (mut seen, mut stack) = (FxHashSet::default(), vec![index]);
        while let Some(index) = stack.pop().filter(|_| !seen.contains(&0)) {
            let sources = self.points[index as usize].arrivals.keys().map(|it| it.0);
            stack.extend(sources.filter(|&it| seen.insert(it)));
        }
        self.setting.terms.budget().spend(seen.len());
        seen.contains(&0)
    }

    /// Returns whether the ways from the point have to be followed again.
    fn merge(&mut self, index: u32) -> bool {
        let point = &self.points[index as usize];
        // A loop that has lost its way in would go on by itself.
        let is_forward = |it: &(u32, usize)| self.points[it.0 as usize].cut.level < point.cut.level;
        if !point.arrivals.keys().any(is_forward)
            && (point.arrivals.is_empty() || !self.is_reached(index))
        {
            self.withdraw(index, Vec::new());
            let point = &mut self.points[index as usize];
            (point.cut.moves, point.cut.facts, point.gap) = Default::default();
            return false;
        }
        let upcoming =
            |side: usize| upcoming(self.setting.versions[side].graph, point.cut.nodes[side]);
        let merger = self.merger(point, &upcoming);
        let ((facts, classes), has_loop) = (merger.merge(), merger.forward < merger.arrivals.len());
        let point = &mut self.points[index as usize];
        point.cut.homes = classes.iter().map(|class| class.0).collect();
        self.sources.extend(
            classes
                .into_iter()
                .map(|(home, values)| (home.variable, values)),
        );
        if facts == point.cut.facts && !point.cut.moves.is_empty() {
            return false;
        }
        point.changes += u32::from(facts != point.cut.facts);
        point.cut.facts = facts;
        // What came round the loop was a guess at what comes round now.
        self.stale
            .extend(has_loop.then_some((point.cut.level, index)));
        true
    }

    fn explore(&mut self, index: u32) -> Option<Placement> {
        let (outcome, mut moves, arrivals) = loop {
            let mut explorer = Explorer {
                aligner: self,
                moves: Vec::new(),
                arrivals: Vec::new(),
                claimed: Vec::new(),
                splits: 0,
                gap: None,
            };
            let cut = Some(&self.points[index as usize].cut).filter(|_| index > 0);
            let outcome = explorer.follow_all(Run::new(self.setting, &self.readable, cut));
            let Explorer {
                moves,
                arrivals,
                claimed,
                gap,
                ..
            } = explorer;
            if self.readable.extend(claimed) {
                // The later version may have loaded it before the earlier one said that it is constant.
                let stuck = self
                    .points
                    .iter_mut()
                    .zip(0..)
                    .filter(|it| it.0.gap.is_some());
                self.stale.extend(stuck.map(|(point, index)| {
                    point.cut.moves.clear();
                    (point.cut.level, index)
                }));
                if outcome.is_err() || gap.is_some() {
                    continue;
                }
            }
            match outcome {
                Err(Snag::Learnt(placement)) => return Some(placement),
                Err(Snag::MovedCall(line)) if self.moved.insert(line) => {}
                Err(Snag::MovedCall(_)) => return Some(self.setting.placement().clone()),
                Err(Snag::Gap(last, leg)) => break (gap.or(Some((last, leg))), moves, arrivals),
                Ok(()) => break (gap, moves, arrivals),
            }
        };
        self.gaps += usize::from(outcome.is_some());
        let mut kept = Vec::new();
        for arrival in arrivals {
            let new = self.points.len() as u32;
            let to = *self.by_nodes.entry(arrival.nodes).or_insert(new);
            if to == new {
                // It comes after the point that first leads to it, even where that is later in the code.
                let rank = self.liveness[EARLIER].ranks[arrival.nodes[EARLIER] as usize];
                let level = rank
                    .saturating_mul(LEVELS_PER_NODE)
                    .max(self.points[index as usize].cut.level.saturating_add(2));
                // Variables are named by their level, so no two cuts share one.
                let level = (level..u32::MAX)
                    .step_by(2)
                    .find(|&it| self.levels.insert(it))
                    .unwrap_or(level);
                self.points.push(Point {
                    cut: Cut {
                        nodes: arrival.nodes,
                        level,
                        ..Cut::default()
                    },
                    ..Point::default()
                });
            }
            moves[arrival.place] = Move::Arrive(to);
            kept.push((to, arrival.place));
            let (point, value) = (&mut self.points[to as usize], (arrival.facts, arrival.leg));
            if point.arrivals.get(&(index, arrival.place)) != Some(&value) {
                point.arrivals.insert((index, arrival.place), value);
                self.stale.insert((point.cut.level, to));
            }
        }
        // Without the ways that a gap has cut off, the facts would get stronger again, and so on for ever.
        kept.extend(
            self.points[index as usize]
                .targets
                .iter()
                .filter(|_| outcome.is_some()),
        );
        kept.sort_unstable();
        kept.dedup();
        self.withdraw(index, kept);
        let point = &mut self.points[index as usize];
        (point.cut.moves, point.gap) = (moves, outcome);
        None
    }

    /// Takes back the arrivals of a point's old moves, apart from those that are `kept`.
    fn withdraw(&mut self, index: u32, kept: Vec<(u32, usize)>) {
        for (to, place) in std::mem::take(&mut self.points[index as usize].targets) {
            if kept.binary_search(&(to, place)).is_err() {
                let point = &mut self.points[to as usize];
                point.arrivals.remove(&(index, place));
                self.stale.insert((point.cut.level, to));
            }
        }
        self.points[index as usize].targets = kept;
    }
}

impl Explorer<'_, '_> {
    fn follow_all(&mut self, run: Run) -> Result<(), Snag> {
        self.follow(run, Way::default())
    }
}
