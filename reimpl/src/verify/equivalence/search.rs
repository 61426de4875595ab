//! Has `align` try its tactics in turn, until `prove` accepts what it proposes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{self, Aligned, Aligner, Liveness, Tactic, Waypoint};
use super::prove::{self, EARLIER, Gap, LATER, Placement, Setting, Version};
use crate::verify::lower::Graph;
use crate::verify::semantics::Comparer;

/// How often the frame's layout is guessed anew.
const MOST_PLACEMENTS: usize = 40;

pub struct Failure {
    pub gap: Gap,
    pub trail: Vec<Waypoint>,
    pub placement: Placement,
    pub is_spent: bool,
}

/// Most functions are proved at the first try, which gives up at its first gap. `None` for a proof.
pub fn search(graphs: &[Graph; 2], mut placement: Placement, tries: &[Tactic]) -> Option<Failure> {
    let terms = graphs[EARLIER].scope.terms;
    let prepare = |live_bits| {
        let liveness = graphs.each_ref().map(|it| Liveness::new(it, live_bits));
        let versions = [EARLIER, LATER].map(|side| {
            Version::new(&graphs[side], |node, write, low, bits| {
                liveness[side].is_used(&graphs[side], node, write, low, bits)
            })
        });
        (liveness, versions)
    };
    let mut prepared = FxHashMap::default();
    let comparer = Comparer::new(terms, true);
    let mut failures = Vec::new();
    let (mut suspects, mut known) = (FxHashSet::default(), 0);
    for (turn, &tactic) in tries.iter().enumerate() {
        if tries[..turn].contains(&tactic) && suspects.len() == known {
            continue;
        }
        known = suspects.len();
        terms.budget().renew();
        let (liveness, versions) = &*prepared
            .entry(tactic.live_bits)
            .or_insert_with(|| prepare(tactic.live_bits));
        for _ in 0..MOST_PLACEMENTS {
            let options = [!tactic.later_leads, tactic.forwards];
            let setting = Setting::new(versions.each_ref(), &comparer, placement, options);
            let aligned = Aligner::new(&setting, liveness, tactic, &suspects).align();
            placement = setting.placement().clone();
            let (gap, trail) = match aligned {
                Aligned::Learnt(better) => {
                    placement = better;
                    continue;
                }
                Aligned::Proposed(proposal) => match prove::check(&setting, &proposal) {
                    Ok(()) => return None,
                    Err(gap) => (gap, Vec::new()),
                },
                Aligned::Stuck(gap, trail, more) => {
                    suspects.extend(more);
                    (gap, trail)
                }
            };
            let is_spent = terms.budget().is_spent();
            failures.push(Failure {
                gap,
                trail,
                placement: placement.clone(),
                is_spent,
            });
            if is_spent && (turn == 0 || failures.iter().filter(|it| it.is_spent).count() > 1) {
                return Some(failures.remove(usize::from(turn > 1)));
            }
            break;
        }
        if tactic.is_tolerant {
            align::last_guess(&graphs[LATER], &mut placement);
        }
    }
    let gap = Gap {
        side: LATER,
        node: 0,
        reason: "has a frame whose layout was not found",
        terms: None,
    };
    // The second try is the least likely to fail for the wrong reason.
    let first = failures.len().min(1);
    failures.rotate_left(first);
    let best = failures
        .into_iter()
        .min_by_key(|it| (it.is_spent, it.trail.is_empty()));
    Some(best.unwrap_or(Failure {
        gap,
        trail: Vec::new(),
        placement,
        is_spent: false,
    }))
}
