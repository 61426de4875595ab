//! Whether a mismatch is one on the processor, or may come from two spellings of one thing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mismatch, RunComparison, Symptom};
use crate::verify::equivalence::prove::{EARLIER, LATER};
use crate::verify::equivalence::refute::record::{Execution, Touch};
use crate::verify::equivalence::refute::world::World;
use crate::verify::lower::{self, Graph, NodeId};
use crate::verify::semantics::{Area, Name, Op, Term};

/// An event that is no other spelling of another one of these.
#[derive(Clone, Copy, PartialEq)]
enum Landmark<'a> {
    Return,
    Trap,
    Call(&'a str),
}

/// How often these nodes have each opaque operation and each symbol.
fn census(graph: &Graph, nodes: impl Iterator<Item = NodeId>) -> FxHashMap<Name, usize> {
    let (terms, mut times, mut counts) = (
        graph.scope.terms,
        FxHashMap::<NodeId, usize>::default(),
        FxHashMap::default(),
    );
    nodes.for_each(|id| *times.entry(id).or_default() += 1);
    for (id, times) in times {
        let (step, mut names) = (&graph.node(id).step, FxHashSet::default());
        terms.visit(
            &Vec::from_iter(step.uses().chain(step.writes.iter().map(|it| it.1))),
            |part| {
                if let Op::Opaque { name, .. } | Op::Symbol(name) = terms.op(part) {
                    names.insert(name);
                }
                true
            },
        );
        names
            .into_iter()
            .for_each(|name| *counts.entry(name).or_default() += times);
    }
    counts
}

pub type Census = [FxHashMap<Name, usize>; 2];

pub fn census_of(graphs: &[Graph; 2]) -> Census {
    graphs
        .each_ref()
        .map(|graph| census(graph, 0..graph.nodes.len() as NodeId))
}

/// The opaque operations and the labels that only one version has, or that it has traded for others.
pub fn lopsided(world: &World, runs: [&Execution; 2], written: &Census) -> FxHashSet<Name> {
    let terms = world.terms;
    let ran = [EARLIER, LATER].map(|side| {
        census(
            &world.graphs[side],
            runs[side].visits.iter().map(|it| it.node),
        )
    });
    let differs =
        |counts: &Census, name: &Name| counts[EARLIER].get(name) != counts[LATER].get(name);
    let is_traded = |name: &Name| {
        let others = |counts: &Census, is_more: bool| {
            ran[usize::from(is_more)].keys().any(|other| {
                other != name
                    && differs(written, other)
                    && counts[usize::from(is_more)].get(other)
                        > counts[usize::from(!is_more)].get(other)
            })
        };
        differs(&ran, name) && others(&ran, ran[EARLIER].get(name) > ran[LATER].get(name))
    };
    let is_lopsided = |name: &&Name| {
        let text = terms.spelling(**name);
        // A constant of the pool is known by its number and its value.
        let is_entry = |other: &Name| {
            other != *name
                && text
                    .split_once(" = ")
                    .is_some_and(|it| terms.spelling(*other).starts_with(&format!("{} = ", it.0)))
        };
        let is_plain =
            text.starts_with(['@', '&']) || written.iter().flat_map(|it| it.keys()).any(is_entry);
        !is_plain && (written.iter().any(|it| !it.contains_key(name)) || is_traded(name))
    };
    let names = written
        .iter()
        .flat_map(|it| it.keys())
        .filter(|name| differs(written, name));
    names.filter(is_lopsided).copied().collect()
}

impl RunComparison<'_, '_> {
    /// Whether a value rests on something that the two versions may only spell differently.
    fn is_doubtful(&self, roots: &[Term]) -> bool {
        let (terms, is_built, mut found) = (self.world.terms, self.world.layout.is_built, false);
        let is_dynamic = self.world.graphs[LATER].scope.has_dynamic_stack();
        let is_split = |it: &[Term]| {
            terms.traits(it[0]).has_address && matches!(terms.op(it[1]), Op::Immediate(_))
        };
        terms.visit(roots, |part| {
            found |= match terms.op(part) {
                // A frame's offset may be shared out in any way between an opaque access's base and its immediate.
                Op::Opaque { .. } if is_built && terms.arguments(part).windows(2).any(is_split) => {
                    true
                }
                Op::Opaque { name, .. } | Op::Symbol(name) => self.lopsided.contains(&name),
                Op::Address(Area::Object(_) | Area::Body(_) | Area::Outgoing(_)) => is_built,
                Op::Canary | Op::Forgotten => true,
                // How a call sequence moves a stack pointer that is no constant is only known roughly.
                Op::Sum(_) => {
                    is_built
                        && is_dynamic
                        && terms.traits(part).has_address
                        && lower::place(terms, part).is_none()
                }
                _ => false,
            };
            !found
        });
        found
    }

    fn is_argument(&self, address: Term) -> bool {
        matches!(
            lower::place(self.world.terms, address),
            Some((Area::Outgoing(_), _))
        )
    }

    /// Whether the path or an address of either run rests on such a thing before this interval ends.
    pub fn has_doubtful_path(&self, interval: usize) -> bool {
        self.runs.iter().any(|run| {
            let intervals = &run.intervals[..run.intervals.len().min(interval + 1)];
            let scope = self.world.graphs[run.side].scope;
            let is_slot = |it: &&Touch| {
                lower::place(self.world.terms, it.key).is_some_and(|it| scope.is_spill_area(it.0))
            };
            let touches = run
                .visits_through(interval)
                .iter()
                .flat_map(|visit| visit.loads.iter().chain(&visit.stores));
            let keys = touches
                .filter(|it| {
                    !is_slot(it)
                        && !self.is_argument(it.key)
                        && (it.is_store || it.access.extent.count() > 0)
                })
                .map(|it| it.key);
            let is_dynamic = |key: &Term| {
                self.world.graphs[LATER].scope.has_dynamic_stack()
                    && self.world.terms.traits(*key).has_address
            };
            self.is_doubtful(&Vec::from_iter(
                intervals
                    .iter()
                    .flat_map(|it| &it.tests)
                    .map(|it| it.0)
                    .chain(keys.filter(|it| !is_dynamic(it))),
            ))
        })
    }

    /// Whether the later version has just what a register held on entry or after an event, and the
    /// earlier value does not depend on that. Whatever an opaque operation makes of the latter, it is
    /// wrong for some value of the register.
    fn is_left_alone(&self, [ours, theirs]: [Term; 2]) -> bool {
        let (terms, machine) = (self.world.terms, self.world.graphs[LATER].scope.machine);
        let input = terms.unsliced(theirs).0;
        let is_free = match terms.op(input) {
            Op::Initial(reg) => {
                (!machine.lanes.fixed.contains(reg) || machine.float_control.contains(&reg))
                    && !machine.is_stack(reg)
                    && reg != machine.link_cell()
            }
            op => matches!(op, Op::Outcome(_)),
        };
        is_free
            && !terms.traits(ours).has_address
            && !self.world.inputs(&[ours], true).contains(&input)
    }

    /// What one side of a mismatch is, if it is the event of its interval.
    fn landmark(&self, side: usize, mismatch: &Mismatch) -> Option<Landmark<'_>> {
        let (run, graph) = (self.runs[side], &self.world.graphs[side]);
        let (terms, machine) = (self.world.terms, graph.scope.machine);
        let (event, visit) = run.intervals[mismatch.interval]
            .event
            .as_ref()
            .filter(|it| Some(it.1) == mismatch.visits[side])?;
        let instr = graph.node(run.visits[*visit].node).instr?;
        // A routine that a prologue calls, or an outlined one, is not in the earlier version's IR.
        let known = &self.world.graphs[EARLIER].scope.module.ir;
        let callee = instr.symbol().filter(|it| {
            machine.is_call(instr) && !it.external && known.function(&it.name).is_some()
        });
        match terms.op(event.operation) {
            Op::Opaque { name, .. } if terms.spelling(name) == "return" => Some(Landmark::Return),
            _ if machine
                .isa
                .traps()
                .contains(&machine.tables.opcode_name(instr.opcode)) =>
            {
                Some(Landmark::Trap)
            }
            _ => callee.map(|it| Landmark::Call(&it.name)),
        }
    }

    fn has_other_landmark(&self, mismatch: &Mismatch) -> bool {
        let landmarks = [EARLIER, LATER].map(|side| self.landmark(side, mismatch));
        matches!(landmarks, [Some(ours), Some(theirs)] if ours != theirs)
    }

    /// Whether a run is impossible, or the later version has changed accesses to
    /// the same bytes that alias analysis may have told apart.
    fn rests_on_aliases(&self, interval: usize) -> bool {
        let shared = &self.runs[EARLIER].aliased;
        let [ours, theirs] = self.runs.map(|run| {
            let mut orders = FxHashMap::<u64, Vec<_>>::default();
            for touch in run
                .visits_through(interval)
                .iter()
                .flat_map(|it| it.loads.iter().chain(&it.stores))
            {
                for byte in touch.bytes().filter(|it| shared.contains(it)) {
                    orders
                        .entry(byte)
                        .or_default()
                        .push((touch.key, touch.is_store));
                }
            }
            orders
        });
        ours != theirs || self.runs.iter().any(|run| run.is_impossible)
    }

    /// Whether a mismatch is sure to be one on the processor.
    pub fn is_convincing(&self, mismatch: &Mismatch) -> bool {
        let lacks_input = |[ours, theirs]: [Term; 2]| {
            let is_address = [ours, theirs].map(|it| self.world.terms.traits(it).has_address);
            let theirs = self.world.inputs(&[theirs], true);
            let mut ours = self.world.inputs(&[ours], true).into_iter();
            match is_address {
                [true, is_other] => !is_other,
                _ => ours.any(|it| !theirs.contains(&it)),
            }
        };
        let is_same_event =
            |pair: [Term; 2]| self.world.terms.op(pair[0]) == self.world.terms.op(pair[1]);
        let is_event = |pair: [Term; 2]| {
            matches!(self.world.terms.op(pair[1]), Op::Opaque { result: 256, .. })
        };
        // An object of a realigned frame may lie above the gap, and be written there.
        let place = mismatch
            .address
            .and_then(|it| lower::place(self.world.terms, it));
        let may_be_elsewhere = mismatch.symptom == Symptom::LostStore
            && matches!(place, Some((Area::Realigned(_), _)));
        // A return may list the register that a frame only perhaps takes for its base.
        let is_unused_base = mismatch.terms.is_some_and(|pair| {
            matches!(pair.map(|it| self.world.terms.op(it)), [Op::Address(Area::Body(a)), Op::Initial(b)] if a == b)
                && self.landmark(EARLIER, mismatch) == Some(Landmark::Return)
        });
        // A proof that fails early may not have learnt how the canary is loaded.
        let is_canary = |[ours, theirs]: [Term; 2]| {
            let (terms, theirs) = (self.world.terms, self.world.terms.unsliced(theirs).0);
            let address = terms
                .arguments(theirs)
                .pop()
                .filter(|_| matches!(terms.op(theirs), Op::Load(_)));
            terms.op(ours) == Op::Canary
                && address.is_some_and(|it| self.world.graphs[EARLIER].scope.is_canarys_address(it))
        };
        // The processor has some value there, which may be the right one.
        let is_forgotten = |[_, theirs]: [Term; 2]| self.world.terms.traits(theirs).is_forgotten;
        !may_be_elsewhere
            && !mismatch.terms.is_some_and(is_forgotten)
            && !mismatch.terms.is_some_and(is_canary)
            && !is_unused_base
            && !self.rests_on_aliases(mismatch.interval)
            && !self.has_doubtful_path(mismatch.interval)
            && !self.is_doubtful(
                mismatch
                    .address
                    .filter(|&it| !self.is_argument(it))
                    .as_slice(),
            )
            && mismatch.terms.is_none_or(|pair| {
                !self.is_doubtful(&pair)
                    || self.is_left_alone(pair)
                    || self.has_other_landmark(mismatch)
                    || lacks_input(pair) && (!is_event(pair) || is_same_event(pair))
            })
    }
}
