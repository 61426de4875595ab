//! Whether two versions of a function, from two points of one compilation, do the same.
//!
//! [`align`] proposes a proof and [`prove`] checks it; only the second is trusted. Where there is no
//! proof, [`refute`] looks for values on which the two differ.

mod align;
mod prove;
mod refute;
mod search;
#[cfg(test)]
mod tests;

use super::budget;
use super::frame::StackAddresses;
use super::lower::{self, Addresses, Forking, Graph};
use super::semantics::{
    Framing, Machine, OutlinedBodies, Pseudo, Reading, Scope, Signature, Terms,
};
use crate::mir::{FrameRef, Function, Instr, Module, ObjectKind};
use crate::reg::PhysReg;
use crate::verify::calls::OUTLINED_PREFIX;
use align::TACTICS;
use prove::{EARLIER, LATER, Layout};
pub use refute::{Answered, Preset, Spot, Witness};
pub(crate) use refute::{Cause, Difference, LostOperand, Origin};
use search::{Failure, search};

/// What the search for a witness may spend.
const REFUTATION_STEPS: u64 = 20_000_000;

pub struct Pair<'a> {
    /// The earlier, then the later.
    pub modules: [&'a Module; 2],
    pub functions: [&'a Function; 2],
    pub outlined: [&'a OutlinedBodies<'a>; 2],
    /// How the later version is read. The earlier one is always read by its flags.
    pub reading: Reading,
    pub goal: Goal,
    /// See [`Scope::read_at_exits`]. With any, both versions are final code, and are read as the hardware does.
    pub read_at_exits: &'a [PhysReg],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// One that the first try finds.
    QuickProof,
    Proof,
    ProofOrWitness,
    /// No proof, but runs of both versions through this line of the earlier one.
    RunsThrough(u32),
}

pub enum Conclusion<'a> {
    Proved {
        /// No instruction of the later version has an immediate that its field cannot hold.
        immediates_fit: bool,
    },
    /// It is a fault only if it has a witness.
    Differs(Difference<'a>),
    ObjectsOverlap([FrameRef; 2]),
    /// The text completes a sentence about the instruction, or else about the block.
    Unfollowed {
        is_earlier: bool,
        block: u32,
        instr: Option<&'a Instr>,
        reason: &'static str,
    },
    Unproved(&'static str),
    /// So many runs were made for [`Goal::RunsThrough`], and none differed.
    RanAlike(usize),
}

/// `frame` is asked only if the prologue was inserted in between. `report` words the conclusion.
pub fn compare<'f, T>(
    machine: &Machine,
    pair: &Pair,
    frame: impl FnOnce() -> Option<&'f StackAddresses>,
    report: impl FnOnce(Conclusion) -> T,
) -> T {
    let (terms, target) = (Terms::of(pair.functions[EARLIER]), machine.target);
    let ir = pair.modules[EARLIER].ir_function(pair.functions[EARLIER]);
    let subtarget = ir.subtarget(target);
    let signature = Signature::new(ir, &subtarget, target, pair.modules[EARLIER]);
    let framings = match lower::gains_frame(pair.functions, &signature, machine) {
        true => [Framing::Ahead, Framing::Built],
        false => [Framing::Same; 2],
    };
    let [before, after] = pair.functions;
    // A pass that believes `nsw` takes the flags from the addition. Without one, believing less is faster.
    let uses_flags =
        |it: &Instr| it.has_flag("nsw") && it.defs().any(|it| it.flags.implicit && !it.flags.dead);
    let is_by_flags = pair.reading == Reading::Flags;
    let is_final = !pair.read_at_exits.is_empty();
    let believes_wrap_flags = !is_final
        && pair.goal != Goal::QuickProof
        && (is_by_flags || after.instrs().any(uses_flags));
    let scopes = [EARLIER, LATER].map(|side| Scope {
        first_function: before,
        last_function: after,
        believes_wrap_flags: believes_wrap_flags && (side == EARLIER || is_by_flags),
        reads_pool: before.constants.len() < after.constants.len() || pair.goal != Goal::QuickProof,
        outlined: Some(pair.outlined[side]),
        is_earlier: side == EARLIER,
        reading: if side == EARLIER && !is_final {
            Reading::Flags
        } else {
            pair.reading
        },
        read_at_exits: pair.read_at_exits,
        framing: framings[side],
        canary: pair.functions[EARLIER]
            .instrs()
            .find(|it| matches!(machine.pseudo(it), Some(Pseudo::Canary { .. }))),
        first_frame: &pair.functions[EARLIER].frame,
        last_frame: &pair.functions[LATER].frame,
        ..Scope::new(
            machine,
            &terms,
            (pair.modules[side], pair.functions[side]),
            signature,
        )
    });
    let mut addresses = [Addresses::default(), Addresses::default()];
    if framings[LATER] == Framing::Built {
        let Some(known) = frame() else {
            return report(Conclusion::Unproved(
                "the stack pointer cannot be followed; `preserved` says where",
            ));
        };
        addresses[LATER] = Addresses::new(&scopes[LATER], known);
    }
    let lower = |forking| {
        [(EARLIER, Forking::Single), (LATER, forking)]
            .map(|(side, it)| Graph::new(&scopes[side], &addresses[side], it))
    };
    let graphs = lower(Forking::Chains);
    let placement = align::first_guess(&graphs[LATER], addresses[LATER].is_realigned);
    let tries = match pair.goal {
        Goal::QuickProof => &TACTICS[..1],
        Goal::Proof | Goal::ProofOrWitness => &TACTICS,
        Goal::RunsThrough(line) => {
            let layout = Layout::new(&scopes[EARLIER], &placement);
            let placement = align::without_calls(&placement);
            let runs = refute::through(&graphs, &placement, &layout, line);
            return report(runs.map_or_else(|it| Conclusion::Differs(*it), Conclusion::RanAlike));
        }
    };
    let is_predicated = |it: &Instr| machine.isa.predicate(it, machine.tables).is_some();
    let is_proved_otherwise = || {
        let is_proved = |forking| search(&lower(forking), placement.clone(), &tries[..3]).is_none();
        tries.len() > 1
            && after.instrs().any(is_predicated)
            && [Forking::Runs, Forking::Single].into_iter().any(is_proved)
    };
    let failure = search(&graphs, placement.clone(), tries);
    let Some(failure) = failure.filter(|_| !is_proved_otherwise()) else {
        return report(Conclusion::Proved {
            immediates_fit: graphs[LATER].immediates_fit,
        });
    };
    let layout = Layout::new(&scopes[EARLIER], &failure.placement);
    let placement = align::without_calls(&failure.placement);
    // Where scalable objects lie is only guessed.
    let mut objects = pair.functions[LATER].frame.objects.iter();
    let has_plain_frame = objects.all(|it| it.has_known_offset());
    let collision = layout
        .collision()
        .filter(|_| has_plain_frame && !failure.is_spent);
    report(match (addresses[LATER].unsteady, collision) {
        (Some(_), _) if failure.is_spent => Conclusion::Unproved(budget::SPENT),
        (Some(reason), _) => Conclusion::Unproved(reason),
        (_, Some(objects)) => Conclusion::ObjectsOverlap(objects),
        (None, None) => {
            let Failure { gap, trail, .. } = &failure;
            let node = graphs[gap.side].node(gap.node);
            terms.budget().renew_to(REFUTATION_STEPS);

            let difference = (pair.goal == Goal::ProofOrWitness)
                .then(|| refute::refute(&graphs, &placement, &layout, trail).0)
                .flatten();
            // A layout that was learnt from a wrong pairing makes correct code look wrong.
            let holds_as_declared = || {
                let mut other = placement.clone();
                let declared = align::declared(&graphs[LATER], addresses[LATER].is_realigned);
                other.areas.extend(declared.areas);
                terms.budget().renew_to(REFUTATION_STEPS);
                let layout = Layout::new(&scopes[EARLIER], &other);
                other.areas == placement.areas
                    || refute::refute(&graphs, &other, &layout, trail)
                        .0
                        .is_some_and(|it| it.witness.is_some())
            };
            // Code may reach a local among the saves from the realigned base too, and so have it elsewhere.
            let is_layout_sure =
                !addresses[LATER].is_realigned || !align::has_locals_among_saves(&graphs[LATER]);
            let difference = difference.map(|it| Difference {
                witness: it.witness.filter(|_| {
                    is_layout_sure && can_be_run(&scopes[EARLIER]) && holds_as_declared()
                }),
                ..it
            });
            let (is_earlier, block, instr, reason) =
                (gap.side == EARLIER, node.block, node.instr, gap.reason);
            match difference {
                // What was cut short shows nothing, but a witness needs no proof.
                Some(it) if it.witness.is_some() || !failure.is_spent => Conclusion::Differs(it),
                _ if failure.is_spent => Conclusion::Unproved(budget::SPENT),
                _ => Conclusion::Unfollowed {
                    is_earlier,
                    block,
                    instr,
                    reason,
                },
            }
        }
    })
}

/// Whether a difference between two runs would show a fault. Otherwise it may come from what the runs leave out.
fn can_be_run(earlier: &Scope) -> bool {
    let (machine, before, after) = (earlier.machine, earlier.function, earlier.last_function);
    // MIR that was written by hand may have a prologue, and get another.
    let has_frame = earlier.framing == Framing::Ahead
        && before.instrs().any(|it| {
            it.frame_setup
                && it.defs().any(|def| {
                    machine.is_stack(def.reg) || machine.frame_pointers.contains(&def.reg)
                })
        });
    // An added fence does no harm, but cannot be told from those that were there.
    let is_fence = |it: &&Instr| machine.isa.is_fence(machine.opcode(it), it);
    let [old, new] = [before, after].map(|it| it.instrs().filter(is_fence).count());
    // Where scalable objects lie is only guessed.
    let mut objects = before.frame.objects.iter();
    let has_scalable_object = earlier.framing == Framing::Ahead
        && objects.any(|it| it.stack_id.is_some() && it.kind == ObjectKind::Default);
    // Nor is the length of vectors followed into outlined code.
    let outlines_scalable_frame = after.frame.objects.iter().any(|it| it.stack_id.is_some())
        && (after.instrs().filter_map(Instr::symbol))
            .any(|it| it.name.starts_with(OUTLINED_PREFIX));
    let rebuilds_frame = (machine.abi.pads_rebuild_frame(machine.target)
        || earlier.has_opaque_stack(&before.frame))
        && before.blocks.iter().any(|it| it.is_landing_pad());
    // Load hardening keeps its state in the upper bits of the stack pointer.
    let taints_stack = earlier
        .signature
        .has_attribute("speculative_load_hardening")
        || machine
            .target
            .options
            .is_on("x86-speculative-load-hardening");
    !(has_frame
        || taints_stack
        || 0 < old && old < new
        || has_scalable_object
        || outlines_scalable_frame
        || rebuilds_frame
        || before.instrs().any(|it| machine.is_completed_later(it)))
}
