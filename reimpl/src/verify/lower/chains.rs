//! If-conversion makes one branch of several, by comparing on a condition. This takes them apart again.

use super::blocks::{BlockBuilder, Located};
use super::{Control, Graph, Label, NodeId, Purpose};
use crate::mir::Instr;
use crate::verify::semantics::{Answer, Cell, Op, Role, Term, Terms, satisfy};

/// How many nodes are copied for one leg.
const LONGEST: usize = 40;
/// The tests are of four flags.
const CONFLICTS: usize = 100;

/// Which predicated instructions share one branch. Each way is sound, and one may fit the earlier version where another does not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forking {
    /// Those that lead up to a comparison on the same predicate.
    Chains,
    /// Also those among which there is an access.
    Runs,
    Single,
}

/// The nodes that run where a test of the flags holds, for as long as that is known.
#[derive(Default)]
struct ChainLeg {
    way: Vec<NodeId>,
    end: NodeId,
    /// It ends where the flags are written.
    compares: bool,
    /// It has passed a branch whose outcome follows from the test, or ends in an exit.
    has_left: bool,
}

impl<'v> BlockBuilder<'_, 'v> {
    /// A branch on `test` to stand in front of `first`, which is the first instruction with that predicate, if
    /// each leg compares anew or leaves.
    pub(super) fn unchain(&mut self, at: Located<'v>, test: Term, first: NodeId) -> Option<NodeId> {
        let (machine, terms) = (self.scope().machine, self.scope().terms);
        let flags = machine.isa.predicate(at.instr, machine.tables)?.flags;
        let is_predicated = |it: &Instr| machine.isa.predicate(it, machine.tables).is_some();
        let writes_flags = |it: &&Instr| it.defs().any(|def| def.reg == flags);
        let (before, rest) = self.block.instrs.split_at(at.place);
        let mut on_same_flags = before.iter().rev().take_while(|it| !writes_flags(it));
        let is_chain = self.forking != Forking::Single
            && rest.iter().find(writes_flags).is_some_and(is_predicated);
        let accesses = |it: &Instr| is_predicated(it) && !it.mem_operands.is_empty();
        let is_wanted = self.forking == Forking::Runs
            && rest.iter().take_while(|it| !writes_flags(it)).any(accesses);
        if !is_chain && !is_wanted || on_same_flags.any(is_predicated) {
            return None;
        }
        let (facts, flags) = ([test, terms.not(test)], Cell::Register(flags));
        let legs = facts.map(|it| follow(self.graph, first, it, flags));
        (is_wanted || legs.iter().all(|it| it.compares || it.has_left)).then_some(())?;
        let starts = [0, 1].map(|side| {
            let (old, known) = (self.graph.nodes.len(), [terms.consequences(facts[side])[0]]);
            let start = self.graph.copy_way(&legs[side].way, legs[side].end);
            let mut settle = terms.settler(&known);
            for node in &mut self.graph.nodes[old..] {
                node.step
                    .writes
                    .iter_mut()
                    .for_each(|it| it.1 = settle(it.1));
            }
            start
        });
        let head = self.push_test(at, test, starts);
        self.graph.nodes[head as usize - 1].purpose = Purpose::Branch;
        Some(head)
    }
}

fn follow(graph: &Graph, start: NodeId, fact: Term, flags: Cell) -> ChainLeg {
    let (terms, blocks) = (graph.scope.terms, graph.scope.function.blocks.len());
    let known = [terms.consequences(fact)[0]];
    let mut settle = terms.settler(&known);
    let mut leg = ChainLeg {
        end: start,
        ..ChainLeg::default()
    };
    // The head of a block is not built yet.
    while leg.way.len() < LONGEST && leg.end as usize >= blocks && !leg.compares && !leg.has_left {
        let node = graph.node(leg.end);
        let written = |cell| {
            node.step
                .writes
                .iter()
                .find(|it| it.0 == cell)
                .map(|it| it.1)
        };
        let Control::Goto(next) = node.control else {
            leg.has_left = matches!(node.control, Control::End);
            break;
        };
        if node.step.event.is_some() {
            break;
        }
        if let Some(test) = written(Cell::Test) {
            let label = outcome(terms, fact, test).filter(|_| node.step.writes.len() == 1);
            let mut legs = graph.legs(next).iter();
            let Some(&(_, taken)) = legs.find(|it| Some(it.0) == label) else {
                break;
            };
            (leg.end, leg.has_left) = (taken, graph.node(next).purpose == Purpose::Branch);
            continue;
        }
        leg.compares = written(flags).is_some_and(|it| terms.op(settle(it)) != Op::Entry(flags));
        leg.way.push(leg.end);
        leg.end = next;
    }
    leg
}

/// The leg that a fork takes where `fact` holds.
fn outcome(terms: &Terms, fact: Term, test: Term) -> Option<Label> {
    let role = &mut |term| match terms.op(term) {
        Op::Entry(_) | Op::Loaded(_) => Role::Free(None),
        _ => Role::Computed,
    };
    let mut is_sure = |&truth: &bool| {
        matches!(
            satisfy(terms, &[fact, terms.is(test, !truth)], CONFLICTS, role),
            Answer::Impossible
        )
    };
    let truth = [true, false]
        .into_iter()
        .filter(|_| terms.bits(test) == 1)
        .find(|it| is_sure(it))?;
    Some(Label::Test(truth))
}
