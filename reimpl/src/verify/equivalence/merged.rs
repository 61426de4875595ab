//! Finds the branches that the later version may have dropped, because their legs became equal.

use rustc_hash::FxHashSet;

use super::code::Code;
use super::product::Product;
use super::step::{Control, Label, StepId};
use super::term::Kind;

/// How far back from a misfit the dropped branch is looked for, in branches.
const REACH: usize = 6;
/// How many steps of a leg are compared.
const LENGTH: usize = 200;

/// The branches on the way to a segment that might be dropped, nearest first.
pub fn suspects(product: &Product, segment: usize, dropped: &FxHashSet<StepId>) -> Vec<StepId> {
    let code = product.segments[segment].states[0].code;
    let earlier = std::iter::successors(Some(segment), |&segment| {
        let (junction, _) = product.segments[segment].from?;
        product.junctions[junction].incoming.first().copied()
    });
    let last_steps =
        earlier.filter_map(|segment| product.segments[segment].states[0].path.last().copied());
    let forks = last_steps.filter(|&step| matches!(code.step(step).control, Control::Fork { .. }));
    forks
        .take(REACH)
        .filter(|fork| !dropped.contains(fork) && has_like_legs(code, *fork))
        .collect()
}

/// Whether both legs do the same operations until they meet or leave. Only copies may differ.
pub fn has_like_legs(code: &Code, fork: StepId) -> bool {
    let Control::Fork { legs, .. } = &code.step(fork).control else {
        return false;
    };
    let [(Label::Test(_), one), (_, other)] = legs[..] else {
        return false;
    };
    let [one, other] = [one, other].map(|start| operations(code, start));
    // One leg may be unreachable, or the other's own start.
    one.is_none() || other.is_none() || one == other
}

/// A digest of the operations up to the next branch or exit. `None` if the program cannot get through.
fn operations(code: &Code, start: StepId) -> Option<u32> {
    let terms = code.version.terms;
    let (mut next, mut digest, mut has_event) = (start, 0u32, false);
    for _ in 0..LENGTH {
        let step = code.step(next);
        has_event |= step.barrier.is_some();
        let computed = step
            .terms()
            .filter(|&term| !matches!(terms.kind(term), Kind::Undefined));
        digest = computed.fold(digest, |digest, term| {
            digest.wrapping_add(terms.node(term).shape)
        });
        match step.control {
            Control::Goto(id) => next = id,
            Control::End if !has_event => return None,
            _ => break,
        }
    }
    Some(digest)
}

/// Whether a branch does no more than jump over one instruction, as an expanded conditional move does.
pub fn only_skips_copies(code: &Code, fork: StepId) -> bool {
    let Control::Fork { legs, .. } = &code.step(fork).control else {
        return false;
    };
    let [(Label::Test(_), one), (_, other)] = legs[..] else {
        return false;
    };
    let leads_to = |mut from: StepId, to: StepId| {
        (0..4).any(|_| match code.step(from).control {
            Control::Goto(next)
                if code.step(from).stores.is_empty() && code.step(from).barrier.is_none() =>
            {
                from = next;
                next == to
            }
            _ => false,
        })
    };
    leads_to(one, other) || leads_to(other, one)
}
