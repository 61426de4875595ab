//! Wrong proofs that `align` never proposes, and that `prove` has to refuse all the same.

use super::prove::{self, Cut, EARLIER, Move, Placement, Proposal, Readable, Setting, Version};
use crate::target::Target;
use crate::text::parse_module;
use crate::verify::budget::Budget;
use crate::verify::lower::{Addresses, Forking, Graph, NodeId};
use crate::verify::semantics::{Comparer, Scope, Terms};
use crate::verify::{Program, Stage};

const SPINS_AND_RETURNS: &str = "
---
name: spins
body: |
  bb.0:
  bb.1:
    BNE $x5, $x11, %bb.1
  bb.2:
    $x6 = ADDI $x6, 1
    PseudoBR %bb.1
...
---
name: returns
body: |
  bb.0:
    PseudoRET
...
";

#[test]
fn the_later_version_may_not_stand_still_while_the_earlier_goes_round() {
    let target = Target::new(
        22,
        "riscv64-linux-gnu",
        std::iter::empty::<(&str, &str)>().collect(),
    )
    .unwrap();
    let module = parse_module(SPINS_AND_RETURNS, &target).unwrap();
    let program = Program::new(&module, &target, Stage::Final);
    let callers = [0, 1].map(|index| program.caller(index));
    let terms = Terms::new(Budget::of(callers[EARLIER].function));
    let scopes = callers
        .each_ref()
        .map(|it| Scope::new(it.machine(), &terms, (&module, it.function), it.signature()));
    let addresses = Addresses::default();
    let graphs = scopes
        .each_ref()
        .map(|it| Graph::new(it, &addresses, Forking::Chains));
    let versions = graphs
        .each_ref()
        .map(|it| Version::new(it, |_, _, _, _| true));
    let comparer = Comparer::new(&terms, true);
    let setting = Setting::new(
        versions.each_ref(),
        &comparer,
        Placement::default(),
        [true, false],
    );

    let mut nodes = 0..graphs[EARLIER].nodes.len() as NodeId;
    let fork = nodes
        .find(|&id| !graphs[EARLIER].legs(id).is_empty())
        .unwrap();
    let to_fork = [Move::Advance(EARLIER), Move::Arrive(1)];
    let split = [Move::Advance(EARLIER), Move::Split(EARLIER)];
    let entry = Cut {
        moves: to_fork.to_vec(),
        ..Cut::default()
    };
    let head = Cut {
        nodes: [fork, 0],
        level: 1,
        moves: [split, to_fork, to_fork].concat(),
        ..Cut::default()
    };
    let proposal = Proposal {
        cuts: vec![entry, head],
        readable: Readable::default(),
    };
    let refusal = prove::check(&setting, &proposal)
        .err()
        .map(|gap| gap.reason);
    assert_eq!(
        refusal,
        Some("stands still while the earlier version goes on")
    );
}
