//! Stack pointers whose distance from the entry's is not in the MIR.
//!
//! A realignment, an `alloca` and paths that disagree make the distance vary, so the code has to
//! set the stack pointer back from another register. A callee that pops, a loop without a known limit
//! and `llvm.stackrestore` move it by one amount that the MIR does not state. Such a stack pointer is
//! *anchored* where an exit needs it, as far as the callee's types allow, and the walk is repeated
//! so that the restores are checked against that. What llc itself computes is never anchored.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::state::Slot;
use super::summary::ExitPoint;
use super::value::{Base, Site, Value};
use super::walk::FrameWalk;
use crate::verify::semantics::Pops;

/// Each round anchors at least one stack pointer, and real code needs a few.
const MAX_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub enum StackMove {
    /// By an amount that is settled at run time.
    Dynamic,
    /// By a callee, from this value.
    Popped(Value, Pops),
    /// To what is stored at this address.
    Loaded(Value),
    /// To a value that is not made from the stack pointer.
    Foreign,
    /// To what the program gives it, in a frame of one size.
    Restored,
    Unread,
}

/// Why the stack pointer is not at one distance from the entry's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    Dynamic(Site),
    Foreign(Site),
    /// Paths reach the block of this index with stack pointers that are this far apart.
    Paths(usize, u64),
}

#[derive(Clone, Debug, Default)]
pub struct Assumed {
    /// By their distance from the entry's stack pointer.
    anchors: BTreeMap<Base, i64>,
    /// A callee whose types leave a choice is not taken to pop what the code after the call suggests.
    pub ignores_hints: bool,
    /// The saves that are gone when the call at this site returns for the second time.
    pub spoiled: Vec<(Site, Slot)>,
}

impl Assumed {
    /// Adds what a walk over other blocks of the function has assumed.
    pub fn extend(&mut self, other: &Self) {
        self.anchors.extend(&other.anchors);
        self.spoiled.extend(&other.spoiled);
    }
}

impl FrameWalk<'_, '_, '_> {
    /// Walks the function until nothing more can be anchored.
    pub fn settle(&mut self) {
        self.run();
        if self.took_hint && !self.is_consistent() {
            self.assumed.ignores_hints = true;
            self.run();
        }
        for _ in 0..MAX_ROUNDS {
            let anchors = self.implied_anchors();
            if anchors.is_empty() {
                break;
            }
            self.assumed.anchors.extend(anchors);
            self.run();
        }
        while self.spoil_saves() {
            self.run();
        }
        let bases = self.moves.keys().map(|&site| Base::Moved(site));
        let joins = (0..self.arrivals.len()).filter(|&block| self.disagrees(block));
        let bases = bases.chain(joins.map(|block| Base::Joined(block as u32)));
        self.summary.drifts = self.drifts(bases);
        self.summary.assumed = self.assumed.clone();
    }

    /// The stack pointer after an instruction that moves it by an unknown amount.
    pub fn moved(&mut self, site: Site, how: StackMove) -> Value {
        self.moves.insert(site, how);
        self.anchored(Base::Moved(site))
    }

    pub fn anchored(&self, base: Base) -> Value {
        match self.assumed.anchors.get(&base) {
            Some(&height) => Value::entry(self.machine.stack_pointer).plus(height),
            None => Value::At(base, 0),
        }
    }

    pub fn has_constant_size(&self) -> bool {
        !self.function.frame.has_variable_sized_objects()
            && !self
                .moves
                .values()
                .any(|how| matches!(how, StackMove::Dynamic))
    }

    fn disagrees(&self, block: usize) -> bool {
        let mut values = self.arrivals[block].values();
        let first = values.next();
        values.any(|value| Some(value) != first)
    }

    fn is_consistent(&self) -> bool {
        let own = self.caller.own_pops;
        let mut exits = self.summary.exits.iter();
        self.summary.stray.is_none()
            && self.summary.misaligned.is_empty()
            && exits.all(|exit| {
                exit.stack
                    .height(self.machine)
                    .is_some_and(|height| exit.allows(height, own))
                    // Where its own types leave a choice too, only this shows a wrong height.
                    && exit.destination == Value::entry(self.machine.link)
            })
            && !(0..self.arrivals.len()).any(|block| self.disagrees(block))
    }

    fn implied_anchors(&self) -> BTreeMap<Base, i64> {
        let machine = self.machine;
        let mut implied = Vec::new();
        // Paths that meet agree on the stack pointer, which tells how much a callee on one of them popped.
        for arrivals in &self.arrivals {
            let known = arrivals.values().find_map(|value| value.height(machine));
            let is_popped = |value: &&Value| matches!(value, Value::At(Base::Moved(site), _) if matches!(self.moves.get(site), Some(StackMove::Popped(..))));
            implied.extend(
                arrivals
                    .values()
                    .filter(is_popped)
                    .filter_map(|&value| Some((value, known?))),
            );
        }
        // Those come first: if the callee cannot make the paths agree, no exit may anchor their join.
        let at_joins = self.anchors_for(implied);
        if !at_joins.is_empty() {
            return at_joins;
        }
        let required = |exit: &ExitPoint| {
            let height = exit.required_height(self.caller.own_pops, machine)?;
            Some((exit.stack, height))
        };
        self.anchors_for(self.summary.exits.iter().filter_map(required).collect())
    }

    /// The anchors that put each of these stack pointers at its height, or as near as they can.
    fn anchors_for(&self, implied: Vec<(Value, i64)>) -> BTreeMap<Base, i64> {
        let bases = implied.iter().filter_map(|(value, _)| match value {
            Value::At(base, _) => Some(*base),
            _ => None,
        });
        let drifts = self.drifts(bases);
        let anchor = |(value, height): (Value, i64)| match value {
            Value::At(base, offset) if !drifts.contains_key(&base) && self.may_anchor(base) => {
                let (least, most) = self.bounds(base);
                Some((base, height.wrapping_sub(offset).clamp(least, most)))
            }
            _ => None,
        };
        implied.into_iter().filter_map(anchor).collect()
    }

    fn may_anchor(&self, base: Base) -> bool {
        let is_fixed_size = !self.function.frame.has_variable_sized_objects();
        match base {
            Base::Entry(_) | Base::Funclet(_) => false,
            Base::Joined(_) => {
                let is_unread =
                    |how: &StackMove| matches!(how, StackMove::Unread | StackMove::Loaded(_));
                is_fixed_size && !self.moves.values().any(is_unread)
            }
            Base::Moved(site) => match self.moves.get(&site) {
                Some(StackMove::Restored) => true,
                Some(&StackMove::Popped(Value::At(from, _), _)) => {
                    is_fixed_size && !self.is_unread(from)
                }
                _ => false,
            },
        }
    }

    /// Whether it is made, through callees that pop, from a move that cannot be followed.
    fn is_unread(&self, base: Base) -> bool {
        let how = |base| match base {
            Base::Moved(site) => self.moves.get(&site),
            _ => None,
        };
        let earlier = |later: &&StackMove| match later {
            StackMove::Popped(Value::At(from, _), _) => how(*from),
            _ => None,
        };
        let mut chain = std::iter::successors(how(base), earlier).take(self.moves.len());
        chain.any(|how| matches!(how, StackMove::Unread | StackMove::Loaded(_)))
    }

    /// The lowest and highest distance from the entry's stack pointer that the callees allow.
    fn bounds(&self, mut base: Base) -> (i64, i64) {
        let (mut least, mut most) = (0_i64, 0_i64);
        for _ in 0..=self.moves.len() {
            match base {
                Base::Entry(_) => return (least, most),
                Base::Moved(site) => {
                    let Some(&StackMove::Popped(Value::At(from, offset), pops)) =
                        self.moves.get(&site)
                    else {
                        break;
                    };
                    least = least.saturating_add(offset).saturating_add(pops.least);
                    most = most.saturating_add(offset).saturating_add(pops.most);
                    base = from;
                }
                Base::Joined(_) | Base::Funclet(_) => break,
            }
        }
        (i64::MIN, i64::MAX)
    }

    /// Those of `bases` that provably vary.
    fn drifts(&self, bases: impl Iterator<Item = Base>) -> BTreeMap<Base, Drift> {
        let mut known: BTreeMap<Base, Option<Drift>> = BTreeMap::new();
        for root in bases {
            // Depth first, and without recursion, since a chain can be as long as the function.
            let mut pending = vec![(root, false)];
            while let Some((base, is_expanded)) = pending.pop() {
                if is_expanded {
                    let inherited = self.sources(base).find_map(|source| known[&source]);
                    known.insert(base, self.own_drift(base).or(inherited));
                } else if let Entry::Vacant(entry) = known.entry(base) {
                    entry.insert(None);
                    pending.push((base, true));
                    pending.extend(self.sources(base).map(|source| (source, false)));
                }
            }
        }
        known
            .into_iter()
            .filter_map(|(base, drift)| Some((base, drift?)))
            .collect()
    }

    /// The stack pointers that `base` is made from.
    fn sources(&self, base: Base) -> impl Iterator<Item = Base> {
        let values: Vec<Value> = match base {
            Base::Joined(block) => {
                let arrivals = self.arrivals.get(block as usize);
                arrivals
                    .into_iter()
                    .flat_map(BTreeMap::values)
                    .copied()
                    .collect()
            }
            Base::Moved(site) => match self.moves.get(&site) {
                Some(&StackMove::Popped(from, _)) => vec![from],
                // In a frame of varying size, what is loaded may be a back chain that we lost.
                Some(&StackMove::Loaded(address)) if self.has_constant_size() => vec![address],
                _ => Vec::new(),
            },
            Base::Entry(_) | Base::Funclet(_) => Vec::new(),
        };
        values.into_iter().filter_map(|value| match value {
            Value::At(source, _) => Some(source),
            _ => None,
        })
    }

    fn own_drift(&self, base: Base) -> Option<Drift> {
        let block = match base {
            Base::Entry(_) | Base::Funclet(_) => return None,
            Base::Moved(site) => {
                return match self.moves.get(&site)? {
                    StackMove::Dynamic => Some(Drift::Dynamic(site)),
                    StackMove::Foreign => Some(Drift::Foreign(site)),
                    _ => None,
                };
            }
            Base::Joined(block) => block as usize,
        };
        if self.body.blocks.get(block)?.is_tight_loop {
            return None;
        }
        let mut offsets = BTreeMap::from([(base, 0)]);
        self.arrivals[block].values().find_map(|&value| {
            let Value::At(source, offset) = value else {
                return None;
            };
            let gap = offset.abs_diff(*offsets.entry(source).or_insert(offset));
            (gap != 0).then_some(Drift::Paths(block, gap))
        })
    }
}
