//! What the checks conclude, as data: verdicts, outcomes, the records that reports read, and totals.

mod changes;
mod coverage;
mod fingerprint;
mod outcome;
mod policy;
mod record;
mod signature;
mod summary;
mod text;

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use changes::{Aspect, Change, Changes};
pub use coverage::{Coverage, LeftOut, Open};
pub use fingerprint::Fingerprint;
pub use outcome::{Counters, Excerpt, Outcome, without_particulars};
pub use policy::Policy;
pub use record::{Origin, Record};
pub use signature::{BROKEN_PROMISE, Signature};
pub use summary::{BEFORE_OPTIMIZER, NO_OBJECT, OTHER_LLC, Status, Summary};
pub use text::{printable, printable_lines};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Agree,
    Sound,
    Wasteful,
    Unreadable,
    Unsupported,
    Skipped,
    Diverge,
    Unsound,
    LlcCrash,
    Timeout,
    Invalid,
    Inexact,
    Unproved,
}

impl Verdict {
    pub fn is_pass(self) -> bool {
        matches!(self, Self::Agree | Self::Sound)
    }

    /// Fails a run even without `--deny`.
    pub fn is_fault(self) -> bool {
        matches!(
            self,
            Self::Diverge | Self::Unsound | Self::LlcCrash | Self::Timeout
        )
    }

    /// Says something bad about llc, or may do so, and has a signature.
    pub fn is_finding(self) -> bool {
        self.is_fault()
            || matches!(
                self,
                Self::Wasteful | Self::Inexact | Self::Unreadable | Self::Unproved
            )
    }

    pub fn is_judgement(self) -> bool {
        self.is_pass() || self.is_finding()
    }

    /// The check came to an end, so a fault that it does not report is not there.
    pub fn is_conclusive(self) -> bool {
        self.is_judgement() && !matches!(self, Self::LlcCrash | Self::Timeout | Self::Unproved)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum CheckName {
    /// Do the model and llc read, refuse and print masks and register lists alike?
    Regmask,
    /// Do the model and llc agree on the callee-saved registers, the masks of calls, and the saves?
    Csr,
    /// Under IPRA, do the model and llc agree on what each function clobbers?
    Regusage,
    /// Do the model and llc agree on what the anti-dependence breaker renames?
    Antidep,
    /// After the anti-dependence breaker, does every read still see the same value, in a legal register?
    Renames,
    /// Does each exit keep the return address, the callee-saved registers and the results?
    Preserved,
    /// Do the callee and the linker really preserve every register in a call's mask?
    Callmask,
    /// Is a register spilled, marked as clobbered or renamed for no reason?
    Waste,
    /// Can llc read and verify the MIR that it printed?
    Reload,
    /// Do the preserved registers survive a real call? This executes the code, so it is off by default
    Exec,
    /// Does the unwind table say where the frame, the return address and the saved registers are?
    Unwind,
    /// Does every call, store, branch and return see the values that it saw before register allocation?
    Values,
    /// Are llc's bytes, relocations and unwind tables those of the build's own object?
    Shipped,
    /// Do the bytes of llc's object do what its final MIR does?
    Emitted,
    /// Short for values, emitted, preserved, callmask, unwind and shipped, which judge the code as it is shipped
    Build,
}

impl CheckName {
    /// What `build` stands for. None of them adds a flag to the compilation.
    pub const BUILD: &[Self] = &[
        Self::Preserved,
        Self::Callmask,
        Self::Unwind,
        Self::Values,
        Self::Emitted,
        Self::Shipped,
    ];

    /// Every check. `build`, which is last, is only a name for several.
    pub fn all() -> &'static [Self] {
        let names = Self::value_variants();
        &names[..names.len() - 1]
    }

    /// The checks that these names stand for.
    pub fn expand(names: &[Self]) -> Vec<Self> {
        let members = |name| {
            if name == &Self::Build {
                Self::BUILD
            } else {
                std::slice::from_ref(name)
            }
        };
        names.iter().flat_map(members).copied().collect()
    }
}

/// Gives an enum the spelling that it has on the command line.
macro_rules! spelled_as_on_the_command_line {
    ($type:ty, $noun:literal) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(
                    self.to_possible_value()
                        .expect("no variant is hidden")
                        .get_name(),
                )
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                ValueEnum::from_str(word, false).map_err(|_| {
                    let known: Vec<_> =
                        Self::value_variants().iter().map(Self::to_string).collect();
                    format!(
                        "unknown {} `{word}`; expected one of {}",
                        $noun,
                        known.join(", ")
                    )
                })
            }
        }
    };
}

spelled_as_on_the_command_line!(Verdict, "verdict");
spelled_as_on_the_command_line!(CheckName, "check");
