//! Recognizes the constructs for which llc has special code, such as `vzeroupper`, when one of them
//! causes a fault.
//!
//! A construct counts only if it accounts for every register of the fault. One that is merely in the
//! same function would split a cause into many signatures, and cover faults that are not its own.

use regdiff_reimpl::mir::Function;
use regdiff_reimpl::mir::ir::Callee;
use regdiff_reimpl::target::{Subtarget, Target};

use super::scene::Scene;
use crate::verdict::{CheckName, Outcome};

pub(crate) const CALLEE_SAVED: &[&str] = &["callee-saved"];
pub(crate) const RETURN_ADDRESS: &[&str] = &["return-address"];
pub(crate) const STACK_POINTER: &[&str] = &["stack-pointer"];
pub(crate) const FRAME_ADDRESS: &[&str] = &["frame-address"];
pub(crate) const CLOBBERS: &[&str] = &["callee-clobbers"];

pub(crate) struct Construct {
    pub name: &'static str,
    /// The convention of the function plays no part, and stays out of the signature.
    pub in_any_convention: bool,
    rules: &'static [&'static str],
    is_at_work: fn(&Scene) -> bool,
}

impl Construct {
    pub const fn new(
        name: &'static str,
        rules: &'static [&'static str],
        is_at_work: fn(&Scene) -> bool,
    ) -> Self {
        Self {
            name,
            in_any_convention: false,
            rules,
            is_at_work,
        }
    }

    pub const fn in_any_convention(self) -> Self {
        Self {
            in_any_convention: true,
            ..self
        }
    }
}

/// The first that is at work names the fault. Those of its architecture come after these.
static CONSTRUCTS: &[Construct] = &[
    Construct::new("builtin-setjmp", RETURN_ADDRESS, |it| {
        it.calls(
            |call| matches!(&call.callee, Callee::Direct(name) if &**name == "llvm.eh.sjlj.setjmp"),
        )
    })
    .in_any_convention(),
    Construct::new(
        "patch-point",
        &["return-address", "return-address-rule"],
        |it| it.has_opcode("PATCHPOINT"),
    )
    .in_any_convention(),
    Construct::new("landing-pad", CALLEE_SAVED, |it| it.trusts_invoke()).in_any_convention(),
    Construct::new("funclet", &["callee-saved", "stack-pointer"], |it| {
        it.is_in_funclet()
    })
    .in_any_convention(),
    Construct::new("sections", FRAME_ADDRESS, |it| {
        it.function
            .blocks
            .iter()
            .any(|block| block.has_attribute("bbsections"))
    }),
    Construct::new("scalable", FRAME_ADDRESS, |it| {
        it.function
            .frame
            .objects
            .iter()
            .any(|object| object.stack_id.is_some())
    }),
    Construct::new("saved-half", CLOBBERS, |it| {
        let is_saved_in_part = |reg, callee: &Function| {
            let mut saved = callee.frame.saved_registers();
            saved.any(|part| part != reg && it.target.tables.overlaps(part, reg))
        };
        it.cause.starts_with("ipra-write")
            && it
                .callee
                .is_some_and(|callee| it.all(|reg, _| is_saved_in_part(reg, callee)))
    }),
];

/// A crash leaves no code to look at, only the pass and the options.
pub(crate) struct Crash {
    pub name: &'static str,
    /// As llc's stack dump names it.
    pub pass: &'static str,
    pub needs: Needs,
}

pub(crate) enum Needs {
    Ipra,
    AnyFeature(&'static [&'static str]),
}

pub(super) fn of_crash(crash: &Outcome, check: CheckName, target: &Target) -> Option<&'static str> {
    let has = |feature: &&str| Subtarget::new(target, |_| None).has_feature(feature);
    let is_met = |needs: &Needs| match needs {
        Needs::Ipra => target.options.ipra() || check == CheckName::Regusage,
        Needs::AnyFeature(features) => features.iter().any(has),
    };
    let pass = crash.cause.first()?;
    let mut known = Crash::of_arch(target.triple.arch).iter();
    Some(known.find(|it| it.pass == pass && is_met(&it.needs))?.name)
}

impl Scene<'_> {
    pub fn construct(&self) -> Option<&'static Construct> {
        let own = Construct::of_arch(self.target.triple.arch);
        CONSTRUCTS.iter().chain(own).find(|construct| {
            // A function that IPRA relieves of its saves needs no construct to lose a register.
            !self.registers.is_empty()
                && self.cause != "ipra"
                && construct.rules.contains(&self.rule.as_str())
                && (construct.is_at_work)(self)
        })
    }
}
