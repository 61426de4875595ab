//! Follows the stack pointer and the registers' entry values forwards through one function.
//!
//! **The idea.** Run the code on symbols. A register or stack slot holds some register's entry
//! value, an address at a known distance from the entry's stack pointer, a constant, or something
//! else. A register is preserved if it holds its own entry value at every exit. Nothing here knows
//! what a prologue looks like, so shrink-wrapping, outlining and saves in other registers need no
//! rules of their own.
//!
//! **The lattice.** Each unit has a [`Fate`], from kept to lost, and a join takes the worse. Copies
//! and slots survive a join only if both sides have them. All of that can only get worse, so the
//! walk ends.
//!
//! **Transfer.** An instruction does what its step says: `evaluate` gives each term a [`Value`]. A call loses
//! what its mask clobbers, and the slots below the stack pointer. A landing pad starts from the
//! state in which the unwinder leaves the call that threw. `jumps` has the rule for `setjmp`,
//! `funclets` those for Windows, and `low_bits` follows what is known of each pointer's low bits.
//!
//! **What it cannot see.** Stores through pointers that are not stack addresses are taken to miss
//! the save slots. Inline assembly does what its operands and constraints say. `stack` tells
//! what is assumed where the stack pointer moves by an amount that the MIR does not state.

mod addresses;
mod alignment;
mod bits;
mod body;
mod evaluate;
mod fields;
mod funclets;
mod inspect;
mod jumps;
pub(crate) mod lifted;
mod loops;
mod low_bits;
mod objects;
mod paths;
mod pointers;
mod reserved;
mod seals;
mod sequence;
mod stack;
mod state;
mod summary;
mod transfer;
mod value;
mod walk;

pub(crate) use addresses::{OutlinedPoint, StackAddress, StackAddresses};
pub(crate) use bits::Skew;
pub(crate) use seals::FailedCheck;
pub(crate) use stack::Drift;
pub(crate) use state::{FrameState, Restore};
pub(crate) use summary::{ExitPoint, Loss, Summary};
pub(crate) use value::{Base, Fate, Site, Value};

use std::rc::Rc;

use super::calls::Caller;
use body::Body;
use funclets::Viewpoint;
use walk::FrameWalk;

/// With `keeps_steps`, a later walk need not lift the function again.
pub(crate) fn summarize<'a>(caller: &Caller<'_, 'a>, keeps_steps: bool) -> Summary<'a> {
    let body = Rc::new(Body::new(caller));
    let settled = |viewpoint| {
        let mut walk = FrameWalk::new(caller, &body, viewpoint);
        walk.settle();
        walk.summary
    };
    let mut summary = settled(Viewpoint::Parent);
    if let Some(routes) = &body.routes {
        if routes.funclets.are_tangled {
            summary.distrust("some of its code belongs to two funclets".to_owned());
        }
        let funclets = settled(Viewpoint::EachFunclet);
        summary.assumed.extend(&funclets.assumed);
        summary.funclets = Some(Box::new(funclets));
    }
    summary.body = keeps_steps.then(|| Rc::clone(&body));
    summary
}

#[derive(Clone, Copy)]
pub(crate) enum FramePoint {
    Before(Site),
    /// Of a block.
    End,
}

/// Shows `visit` the state at each point that can be reached, in layout order, less annotations.
/// A predicated stretch of code is shown once for each outcome of its test. The function's summary
/// saves working out its anchors again. In a funclet, the entry values are those of the funclet's own entry.
pub(crate) fn visit<'a>(
    caller: &Caller<'_, 'a>,
    summary: Option<&Summary<'a>>,
    visit: &mut dyn FnMut(FramePoint, &FrameState),
) {
    let kept = summary.and_then(|summary| summary.body.clone());
    let body = kept.unwrap_or_else(|| Rc::new(Body::new(caller)));
    let mut walk = FrameWalk::new(caller, &body, Viewpoint::EachPart);
    walk.assumed = summary
        .map(|summary| summary.assumed.clone())
        .unwrap_or_default();
    let inputs = walk.solve();
    walk.visitor = Some(visit);
    walk.replay(inputs);
}
