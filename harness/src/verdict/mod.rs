//! What the checks conclude, as data: verdicts, outcomes, the records that reports read, and totals.

mod coverage;
mod fingerprint;
mod outcome;
mod record;
mod signature;
mod summary;
mod text;

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use coverage::{Coverage, LeftOut};
pub use fingerprint::Fingerprint;
pub use outcome::{Counters, Excerpt, Outcome, without_particulars};
pub use record::{Origin, Record};
pub use signature::{BROKEN_PROMISE, root_cause};
pub use summary::{Status, Summary};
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

    /// Says something bad about llc, and so has a signature.
    pub fn is_finding(self) -> bool {
        self.is_fault() || matches!(self, Self::Wasteful | Self::Inexact | Self::Unreadable)
    }

    pub fn is_judgement(self) -> bool {
        self.is_pass() || self.is_finding()
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum CheckName {
    /// Are masks, live-out sets and callee-saved lists read, refused and printed as llc does?
    Regmask,
    /// Which registers does the convention preserve, and which does the prologue save?
    Csr,
    /// Which registers does each function clobber, and which mask does each caller get?
    Regusage,
    /// Which registers does the critical anti-dependence breaker rename, and to what?
    Antidep,
    /// Does every read still see the same value, in a legal register?
    Renames,
    /// Does each exit keep the return address, the promised registers and the results?
    Preserved,
    /// Does a call's mask promise no more than the callee and the linker keep?
    Callmask,
    /// Is something spilled, or called clobbered, for no reason?
    Waste,
    /// Can llc read and verify what it printed?
    Reload,
    /// Do the claimed registers survive a real call? Executes the case, so runs only when named
    Exec,
    /// Does the unwind table say where the frame, the return address and the saved registers are?
    Unwind,
    /// Does every call, store, branch and return see the values that it saw before register allocation?
    Values,
    /// The checks of the code that is shipped: values, preserved, callmask and unwind
    Build,
}

impl CheckName {
    /// What `build` stands for. None of them adds a flag to the compilation.
    pub const BUILD: &[Self] = &[Self::Preserved, Self::Callmask, Self::Unwind, Self::Values];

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
