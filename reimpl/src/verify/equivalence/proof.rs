//! One proof, from two versions of a function to a conclusion.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::demands::{self, Failure, Settled};
use super::doubt::Doubts;
use super::explain::{self, Loss};
use super::frame_code::Addresses;
use super::pairing::{Misfit, MisfitKind};
use super::placement::Layout;
use super::product::{Guesses, Product};
use super::reasoning::Reasoner;
use super::state::Spill;
use super::step::StepId;
use super::term::Terms;
use super::version::{self, Framing, Reading, Version};
use super::{Prover, merged};
use crate::mir::{FrameRef, Function, Instr, Module};
use crate::reg::PhysReg;
use crate::verify::assembly::DroppedClobbers;
use crate::verify::budget::{self, Budget};
use crate::verify::effect::Signature;
use crate::verify::frame::StackAddresses;

/// How many guesses at dropped branches are tried.
const MOST_GUESSES: usize = 24;

pub struct Pair<'a> {
    /// The earlier, then the later.
    pub modules: [&'a Module; 2],
    pub functions: [&'a Function; 2],
    /// How the later version is read. The earlier one is always read by its flags.
    pub reading: Reading,
}

pub enum Conclusion<'a> {
    Proved,
    Lost(Loss<'a>),
    /// A store of the earlier version is gone, and would stand near this instruction of the later.
    LostStore(&'a Instr, Option<&'a Instr>),
    PassedStore(&'a Instr),
    SpillOverObject(&'a Instr, FrameRef),
    SpillOverArgument(&'a Instr),
    /// The first spill starts inside the slot of the second.
    SpillsOverlap([&'a Instr; 2]),
    ObjectsOverlap([FrameRef; 2]),
    SpillBelowStack(&'a Instr),
    /// The text completes a sentence about the instruction, or else about the block.
    Unfollowed {
        is_earlier: bool,
        block: u32,
        instr: Option<&'a Instr>,
        reason: &'static str,
    },
    Unproved(&'static str),
}

impl Prover<'_> {
    /// `frame` is asked only if the prologue was inserted in between. `report` words the conclusion.
    pub fn prove<T>(
        &self,
        pair: &Pair,
        frame: impl FnOnce() -> Option<StackAddresses>,
        report: impl FnOnce(Conclusion) -> T,
    ) -> T {
        let (terms, target) = (
            Terms::new(Budget::of(pair.functions[0])),
            self.machine.target,
        );
        let ir = pair.modules[0].ir_function(pair.functions[0]);
        let subtarget = ir.subtarget(target);
        let framings = match version::gains_frame(pair.functions[0], pair.functions[1], self) {
            true => [Framing::Ahead, Framing::Built],
            false => [Framing::Same; 2],
        };
        let signature = Signature::new(ir, &subtarget, target, pair.modules[0]);
        let is_written = |&reg: &PhysReg| {
            let instrs = pair.functions.into_iter().flat_map(Function::instrs);
            instrs.flat_map(Instr::defs).any(|def| def.reg == reg)
        };
        let rounding_mode = (self.facts.rounding_mode())
            .and_then(|name| target.tables.reg(name))
            .filter(is_written);
        let versions = [0, 1].map(|side| Version {
            prover: self,
            terms: &terms,
            module: pair.modules[side],
            function: pair.functions[side],
            signature,
            dropped_clobbers: DroppedClobbers::new(
                pair.functions[side],
                ir,
                &signature,
                &self.machine,
            ),
            is_earlier: side == 0,
            reading: [Reading::Flags, pair.reading][side],
            framing: framings[side],
            first_frame: &pair.functions[0].frame,
            last_frame: &pair.functions[1].frame,
            virtuals: version::virtuals(pair.functions[side], self),
            rounding_mode,
        });
        let mut addresses = [Addresses::default(), Addresses::default()];
        if framings[1] == Framing::Built {
            let Some(known) = frame().filter(|_| self.facts.has_known_frames(target)) else {
                return report(Conclusion::Unproved(
                    "the stack pointer cannot be followed; `preserved` says where",
                ));
            };
            addresses[1] = Addresses::new(&versions[1], &known);
        }
        let layout = Layout::new(&versions[1], addresses[1].is_realigned);
        let codes = [0, 1].map(|side| Code::new(&versions[side], &addresses[side]));
        let proof = Proof {
            codes: codes.each_ref(),
            layout: &layout,
        };
        report(match proof.conclude() {
            // What was cut short shows nothing, one way or the other.
            _ if terms.budget().is_spent() => Conclusion::Unproved(budget::SPENT),
            Conclusion::Proved => Conclusion::Proved,
            conclusion => addresses[1]
                .unsteady
                .map_or(conclusion, Conclusion::Unproved),
        })
    }
}

struct Proof<'p> {
    codes: [&'p Code<'p>; 2],
    layout: &'p Layout<'p>,
}

/// Where an attempt went wrong.
enum Setback {
    Misfit(Misfit),
    Demand(Failure),
    TooMany,
}

/// How many segments were paired before the versions first branched in different ways.
fn progress(product: &Product) -> usize {
    product.first_oddity.unwrap_or(usize::MAX)
}

impl<'p> Proof<'p> {
    fn product(&self, guesses: Guesses) -> Product<'p> {
        Product::new(self.codes, self.layout, guesses)
    }

    fn conclude(&self) -> Conclusion<'p> {
        let mut product = self.product(Guesses::default());
        let mut setback = match self.attempt(&product) {
            Ok(conclusion) => return conclusion,
            Err(setback) => setback,
        };
        if product.budget().is_spent() {
            return Conclusion::Unproved(budget::SPENT);
        }
        for (follows_constants, keeps_order) in [(true, false), (false, true)] {
            if follows_constants && !product.tests_constant {
                continue;
            }
            let follows_constants = follows_constants || product.guesses.follows_constants;
            let other = self.product(Guesses {
                follows_constants,
                keeps_order,
                ..Guesses::default()
            });
            match self.attempt(&other) {
                Ok(conclusion) => return conclusion,
                // The guess that pairs more branches is the one to explain.
                Err(later) if progress(&other) > progress(&product) => {
                    (product, setback) = (other, later)
                }
                Err(_) => {}
            }
        }
        let product = &product;
        if let Some(conclusion) = self.with_dropped_branches(product, &setback) {
            return conclusion;
        }
        // Once two branches are wrongly paired, every later difference may come from that.
        let is_paired = product
            .first_oddity
            .is_none_or(|first| first + 1 == product.segments.len() && product.misfit.is_some());
        match setback {
            Setback::Misfit(misfit) => self.misfit(product, misfit, is_paired),
            Setback::TooMany => Conclusion::Unproved("the proof grows too large"),
            Setback::Demand(failure) => self.failed_demand(product, &failure, is_paired),
        }
    }

    fn attempt(&self, product: &Product) -> Result<Conclusion<'p>, Setback> {
        if let Some(misfit) = product.misfit {
            return Err(Setback::Misfit(misfit));
        }
        let mut reasoner = Reasoner::new(product, self.layout, None);
        match demands::settle(product, &mut reasoner) {
            Settled::Holds => {}
            Settled::Fails(failure) => return Err(Setback::Demand(failure)),
            Settled::TooMany => return Err(Setback::TooMany),
        }
        let mut spills = product
            .segments
            .iter()
            .flat_map(|segment| &segment.states[1].spills);
        let overwrite = spills.find_map(|spill| {
            let step = self.codes[1].step(spill.step);
            match self
                .layout
                .overwritten(&reasoner.placement, spill.place, spill.bytes)
            {
                Some(object) => Some(Conclusion::SpillOverObject(step.instr?, object)),
                None => (step.is_spill() && self.layout.is_in_argument(spill.place, spill.bytes))
                    .then_some(Conclusion::SpillOverArgument(step.instr?)),
            }
        });
        Ok(overwrite
            .or_else(|| self.save_over_argument(product))
            .or_else(|| self.spill_inside_another(product))
            .or_else(|| self.spill_below_stack(product))
            .or(self.layout.collision().map(Conclusion::ObjectsOverlap))
            .unwrap_or(Conclusion::Proved))
    }

    fn save_over_argument(&self, product: &Product) -> Option<Conclusion<'p>> {
        let mut saves = product.segments.iter().flat_map(|it| &it.states[1].saves);
        let save = saves.find(|&&(place, bytes, _)| self.layout.is_in_argument(place, bytes))?;
        self.codes[1]
            .step(save.2)
            .instr
            .map(Conclusion::SpillOverArgument)
    }

    /// Values that share a slot start at the same place.
    fn spill_inside_another(&self, product: &Product) -> Option<Conclusion<'p>> {
        let states = product.segments.iter().map(|segment| &segment.states[1]);
        let mut spills: Vec<&Spill> = states.flat_map(|state| &state.spills).collect();
        spills.iter().find(|spill| spill.is_partial)?;
        spills.sort_by_key(|spill| (spill.place, spill.is_partial, spill.bytes));
        let is_inside = |pair: &&[&Spill]| {
            pair[0].is_partial && pair[0].place != pair[1].place && pair[0].overlaps(*pair[1])
        };
        let pair = spills.windows(2).find(is_inside)?;
        let [outer, inner] = [0, 1].map(|place| self.codes[1].step(pair[place].step).instr);
        Some(Conclusion::SpillsOverlap([inner?, outer?]))
    }

    /// A callee may overwrite all that lies below the stack pointer.
    fn spill_below_stack(&self, product: &Product) -> Option<Conclusion<'p>> {
        let stack_pointer = self.codes[1].version.prover.machine.stack_pointer;
        let mut highest = FxHashMap::default();
        for segment in product.segments.iter().filter(|_| self.layout.is_built()) {
            let at_calls = segment
                .needs
                .iter()
                .filter(|need| need.register == Some(stack_pointer));
            for (area, offset) in at_calls.filter_map(|need| segment.states[1].place(need.terms[1]))
            {
                let top = highest.entry(area).or_insert(offset);
                *top = offset.max(*top);
            }
        }
        let spills = product
            .segments
            .iter()
            .flat_map(|segment| &segment.states[1].spills);
        let below = spills.filter(|spill| {
            highest
                .get(&spill.place.0)
                .is_some_and(|&top| spill.place.1 < top)
        });
        let mut steps = below.map(|spill| self.codes[1].step(spill.step));
        steps
            .find(|step| step.is_spill())?
            .instr
            .map(Conclusion::SpillBelowStack)
    }

    /// Any guess at which branches were dropped is sound, since both legs are then proved.
    fn with_dropped_branches(
        &self,
        product: &Product,
        setback: &Setback,
    ) -> Option<Conclusion<'p>> {
        let guesses = |product: &Product, setback: &Setback, dropped: &FxHashSet<StepId>| {
            let segment = match setback {
                Setback::Demand(failure) => product
                    .first_oddity
                    .map_or(failure.segment, |first| first.min(failure.segment)),
                _ => product.first_oddity.unwrap_or(product.segments.len() - 1),
            };
            let suspects = merged::suspects(product, segment, dropped).into_iter();
            suspects
                .map(|fork| dropped.iter().copied().chain([fork]).collect())
                .collect::<Vec<FxHashSet<_>>>()
        };

        let mut open = guesses(product, setback, &FxHashSet::default());
        open.reverse();
        let mut best = progress(product);
        for _ in 0..MOST_GUESSES {
            let dropped = open.pop().filter(|_| !product.budget().is_spent())?;
            let product = self.product(Guesses {
                dropped: dropped.clone(),
                ..product.guesses.clone()
            });
            match self.attempt(&product) {
                Ok(conclusion) => return Some(conclusion),
                Err(setback) if progress(&product) >= best => {
                    best = progress(&product);
                    open.extend(guesses(&product, &setback, &dropped).into_iter().rev());
                }
                Err(_) => {}
            }
        }
        None
    }

    fn unfollowed(&self, side: usize, step: StepId, reason: &'static str) -> Conclusion<'p> {
        let step = self.codes[side].step(step);
        Conclusion::Unfollowed {
            is_earlier: side == 0,
            block: step.block,
            instr: step.instr,
            reason,
        }
    }

    fn misfit(&self, product: &Product, misfit: Misfit, is_paired: bool) -> Conclusion<'p> {
        let instr = |side: usize, step| self.codes[side].step(step).instr;
        let last = product.segments.len() - 1;
        let is_clear = || {
            is_paired
            && merged::suspects(product, last, &FxHashSet::default()).is_empty()
            && !Doubts::new(product).has_new_operation(last)
            // Branches that test different things may have been paired on the way.
            && matches!(
                demands::settle(product, &mut Reasoner::new(product, self.layout, None)),
                Settled::Holds
            )
        };
        match (misfit.kind, instr(misfit.side, misfit.step)) {
            (MisfitKind::Stuck(reason), _) => self.unfollowed(misfit.side, misfit.step, reason),
            (MisfitKind::LostStore, Some(store)) if is_clear() && !self.merges_volatile() => {
                Conclusion::LostStore(store, instr(1, misfit.near))
            }
            (MisfitKind::SpillOverArgument, Some(spill)) if is_paired => {
                Conclusion::SpillOverArgument(spill)
            }
            (MisfitKind::PassedStore, Some(store)) if is_clear() => Conclusion::PassedStore(store),
            _ => self.unfollowed(
                misfit.side,
                misfit.step,
                "has no counterpart in the other version",
            ),
        }
    }

    /// A merged tail may stand for a volatile access on one path, and for a plain one on another.
    fn merges_volatile(&self) -> bool {
        self.codes[1].version.function.instrs().any(|instr| {
            let mut pairs = instr.mem_operands.windows(2);
            pairs.any(|pair| pair[0].store == pair[1].store && pair[0].volatile != pair[1].volatile)
        })
    }

    fn failed_demand(
        &self,
        product: &Product<'p>,
        failure: &Failure,
        is_paired: bool,
    ) -> Conclusion<'p> {
        let unclear = product
            .segments
            .iter()
            .find_map(|segment| segment.states[1].unclear_load);
        if let Some(step) = unclear {
            return self.unfollowed(1, step, "may use a spill slot, and does not say so");
        }
        let mut reasoner = Reasoner::new(product, self.layout, Some(Doubts::new(product)));
        let lost = match demands::settle(product, &mut reasoner) {
            Settled::Fails(failure) if is_paired => {
                explain::explain(product, self.layout, &failure)
            }
            _ => None,
        };
        if let Some(loss) = lost {
            return Conclusion::Lost(loss);
        }
        const REWRITTEN: &str = "may have been rewritten in a way that is not known";
        let rewrite = reasoner.doubts.and_then(|doubts| doubts.first);
        match (rewrite, explain::explain(product, self.layout, failure)) {
            (Some((side, step)), _) => self.unfollowed(side, step, REWRITTEN),
            (None, Some(loss)) => Conclusion::Unfollowed {
                is_earlier: false,
                block: 0,
                instr: Some(loss.reader),
                reason: REWRITTEN,
            },
            (None, None) => self.unfollowed(
                1,
                product.segments[failure.segment].needs[failure.need].steps[1],
                REWRITTEN,
            ),
        }
    }
}
