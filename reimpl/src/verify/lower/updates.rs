//! The loop that an atomic pseudo-instruction stands for: load and reserve, store if still reserved,
//! and start again if that failed.

use super::blocks::{BlockBuilder, Located};
use super::{Control, Label, NodeId};
use crate::verify::semantics::{Cell, Event, Op, Otherwise, Step, Term, Update};

impl<'v> BlockBuilder<'_, 'v> {
    /// `done` writes the instruction's results. Returns the head of the loop.
    pub(super) fn update(&mut self, at: Located<'v>, update: &Update, done: NodeId) -> NodeId {
        let terms = self.scope().terms;
        let event = |operation, write: (Cell, Term)| Step {
            event: Some(Box::new(Event {
                operation,
                reads: Vec::new(),
            })),
            writes: [write].into_iter().collect(),
            ..Step::default()
        };
        let load = event(
            update.load,
            (Cell::RESERVED, terms.leaf(Op::Outcome(0), update.bits)),
        );
        let head = self.push_node(at, load, Control::End);
        let store = |this: &mut Self, operation, retries: bool| {
            let step = event(operation, (Cell::Test, terms.leaf(Op::Outcome(0), 1)));
            let legs = vec![(Label::Test(true), head), (Label::Test(false), done)];
            let next = match retries {
                true => this.push_implied_fork(at, legs),
                false => done,
            };
            this.push_node(at, step, Control::Goto(next))
        };
        let mut next = store(self, update.stores[0], true);
        if let Some((test, otherwise)) = update.test {
            let other = match otherwise {
                Otherwise::Leaves => done,
                Otherwise::StoresBack { retries } => store(self, update.stores[1], retries),
            };
            next = self.push_test(at, test, [next, other]);
        }
        let node = &mut self.graph.nodes[head as usize];
        (node.control, node.joins) = (Control::Goto(next), true);
        head
    }
}
