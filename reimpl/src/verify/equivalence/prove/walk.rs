//! Follows the moves of a proposal from each cut, and checks the facts where they arrive.

use rustc_hash::FxHashMap;

use super::{
    Checked, Cut, EARLIER, Gap, LATER, Leg, Move, Proposal, Readable, Region, Run, Setting,
};
use crate::verify::semantics::{Op, Term, deeper};

const FORGETS_FRAME: &str = "has a proof that forgets part of the frame";

pub fn check(setting: &Setting, proposal: &Proposal) -> Checked {
    let start = Run::new(setting, &proposal.readable, None);
    let is_possible = setting.layout.is_possible(start.graph(LATER));
    start.require(
        is_possible,
        "has a frame without proper room for its objects",
    )?;
    start.require(!proposal.cuts.is_empty(), "has no proof")?;
    let mut walk = Walk {
        proposal,
        moves: [].iter(),
        claimed: Readable::default(),
        relied: Vec::new(),
    };
    for (index, cut) in proposal.cuts.iter().enumerate() {
        let run = Run::new(setting, &proposal.readable, (index > 0).then_some(cut));
        let values = cut.facts.values.iter().flat_map(|it| it.iter());
        let is_older = |&value: &Term| setting.terms.traits(value).level <= cut.level;
        let is_wellformed = values.chain(&cut.facts.assumed).all(is_older);
        run.require(is_wellformed, "has facts about its own future")?;
        walk.moves = cut.moves.iter();
        walk.follow(run)?;
    }
    let is_backed = walk.relied.iter().all(|read| walk.claimed.has(read));
    let reason = "relies on memory of which the earlier version says nothing";
    start.require(is_backed, reason)
}

struct Walk<'w> {
    proposal: &'w Proposal,
    moves: std::slice::Iter<'w, Move>,
    claimed: Readable,
    relied: Vec<Region>,
}

impl Walk<'_> {
    fn follow(&mut self, mut run: Run) -> Checked {
        loop {
            let is_funded = !run.setting.terms.budget().is_spent();
            let next = self.moves.next().filter(|_| is_funded);
            let next = *next.ok_or(run.gap(EARLIER, "has no proof"))?;
            let legs = run.make(next)?;
            self.claimed.extend(run.claimed.drain(..));
            self.relied.append(&mut run.relied);
            run.discharge()?;
            run.duties.clear();
            match (next, legs) {
                (Move::End, _) => return Ok(()),
                (Move::Arrive(index), _) => {
                    let cut = self.proposal.cuts.get(index as usize);
                    let cut = cut.filter(|cut| index > 0 && cut.nodes == run.nodes());
                    let cut = cut.ok_or(run.gap(EARLIER, "is not where its proof says"))?;
                    return arrive(&run, cut);
                }
                (_, Some(legs)) => {
                    let take = |leg: Leg| deeper(|| self.follow(run.taking(leg)));
                    return legs.into_iter().try_for_each(take);
                }
                _ => {}
            }
        }
    }
}

fn arrive(run: &Run, cut: &Cut) -> Checked {
    let (terms, facts, mut held) = (run.setting.terms, &cut.facts, run.reader());
    // Levels cannot rise all the way round a circle of cuts.
    let has_moved = |side: usize| run.sides[side].state.time > 0;
    let advances = has_moved(EARLIER) && (has_moved(LATER) || cut.level >= run.level);
    run.require(advances, "stands still while the earlier version goes on")?;
    let keeps_watch = (facts.uses_locals || !run.uses_locals)
        && run.arguments.iter().all(|it| facts.arguments.contains(it));
    run.require(keeps_watch, FORGETS_FRAME)?;
    let is_known = |it: &Term| run.assumed.contains(it) && terms.traits(*it).level < cut.level;
    let are_known = facts.assumed.iter().all(is_known);
    run.require(are_known, "has a proof that assumes too much")?;
    let mut values = FxHashMap::default();
    for home in &cut.homes {
        let (variable, bits) = (home.variable, terms.bits(home.variable));
        let mut value = terms.slice(held(home.side, home.cell), home.low, bits);
        if home.side == LATER && terms.traits(value).is_forgotten {
            value = terms.undefined(bits);
        }
        let traits = terms.traits(value);
        let fits = matches!(terms.op(variable), Op::Variable { level, is_wild, .. }
            if level == cut.level && (is_wild || !traits.is_wild));
        run.require(fits, "has a proof that takes garbage for a value")?;
        run.require(facts.uses_locals || !traits.has_address, FORGETS_FRAME)?;
        values.insert(variable, value);
    }
    let mut instance = terms.rewriter(
        |_, traits| traits.level == cut.level,
        |term, _| values.get(&term).copied(),
    );
    for side in [EARLIER, LATER] {
        for (&(cell, _), &fact) in facts.cells[side].iter().zip(&*facts.values[side]) {
            let actual = held(side, cell);
            if actual == fact && terms.traits(fact).level < cut.level {
                continue;
            }
            let parts = terms.parts(fact);
            for (low, part) in parts.filter(|it| terms.op(it.1) != Op::Forgotten) {
                let mut pair = [instance.rewrite(part); 2];
                pair[side] = terms.slice(actual, low, terms.bits(part));
                if !run.refines(pair) {
                    let gap = run.gap(side, "does not keep what its proof expects");
                    let terms = Some(pair);
                    return Err(Gap { terms, ..gap });
                }
            }
        }
    }
    Ok(())
}
