//! Finds a way on which a gap should show: where the values that differ there came apart.

use rustc_hash::FxHashMap;

use super::Aligner;
use crate::verify::equivalence::prove::{EARLIER, Gap};
use crate::verify::lower::{Label, NodeId};
use crate::verify::semantics::{Op, Term};

const LONGEST: usize = 40;

/// A node of the earlier version, and the leg to take if it is a fork.
#[derive(Clone, Copy, Debug)]
pub struct Waypoint {
    pub node: NodeId,
    pub leg: Option<Label>,
}

impl Aligner<'_> {
    pub(super) fn trail(
        &self,
        index: u32,
        gap: Gap,
        leg: Option<Label>,
        suspects: &mut Vec<Term>,
    ) -> Vec<Waypoint> {
        let terms = self.setting.terms;
        let waypoint = |index: u32, leg| Waypoint {
            node: self.points[index as usize].cut.nodes[EARLIER],
            leg,
        };
        let mut owners = FxHashMap::default();
        for (point, index) in self.points.iter().zip(0..) {
            owners.extend(point.cut.homes.iter().map(|home| (home.variable, index)));
        }
        let (mut trail, mut differing) = (vec![waypoint(index, leg)], gap.terms);
        let mut taken = Vec::new();
        while let Some(pair) = differing.take().filter(|_| trail.len() < LONGEST) {
            let [ours, theirs] = pair.map(|term| {
                let mut variables = Vec::<Term>::new();
                terms.visit(&[term], |part| {
                    variables.extend(matches!(terms.op(part), Op::Variable { .. }).then_some(part));
                    terms.traits(part).level > 0
                });
                variables
            });
            let lone = ours
                .iter()
                .chain(&theirs)
                .filter(|it| ours.contains(it) != theirs.contains(it) && owners.contains_key(it));
            suspects.extend(lone.clone());
            let Some(owner) = lone
                .max_by_key(|&&it| terms.traits(it).level)
                .map(|it| owners[it])
            else {
                break;
            };
            let point = &self.points[owner as usize];
            let mut arrivals: Vec<_> = point
                .arrivals
                .iter()
                .filter(|it| !taken.contains(&(owner, *it.0)))
                .collect();
            arrivals.sort_by_key(|it| self.points[it.0.0 as usize].cut.level);
            for (&key, (facts, leg)) in arrivals {
                let value = |term: Term, _: &[Term]| {
                    let home = point.cut.homes.iter().find(|home| home.variable == term)?;
                    let place = facts.cells[home.side]
                        .binary_search_by_key(&home.cell, |it| it.0)
                        .ok()?;
                    Some(terms.slice(facts.values[home.side][place], home.low, terms.bits(term)))
                };
                let mut instance =
                    terms.rewriter(|_, traits| traits.level >= point.cut.level, value);
                let earlier = pair.map(|term| instance.rewrite(term));
                if !self.setting.comparer.refines(earlier) {
                    taken.push((owner, key));
                    trail.push(waypoint(key.0, *leg));
                    differing = Some(earlier);
                    break;
                }
            }
        }
        trail.reverse();
        trail
    }
}
