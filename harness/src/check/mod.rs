//! The checks. Each is a function from a [`Job`], which is one compilation, to a list of outcomes.
//!
//! A check gives an outcome for every function that it applies to, and none for the others.

mod added_flags;
mod antidep;
pub(crate) mod bisection;
mod breaker;
pub(crate) mod broken_promise;
mod callmask;
mod csr;
mod emitted;
pub(crate) mod exec;
mod final_code;
mod halt;
mod job;
mod lines;
mod listing;
mod mir;
mod preserved;
mod regmask;
mod regusage;
mod reload;
mod renames;
mod shipped;
pub(crate) mod snapshots;
mod unwind;
mod values;
mod waste;

use crate::verdict::{CheckName, Outcome};
pub(crate) use csr::PrologueRun;
pub use exec::emulators;
pub use halt::Halt;
pub use job::Job;
pub use lines::Lines;
pub use listing::{Body, Listing};
pub use mir::Mir;
pub(crate) use regusage::CollectorRun;
pub use renames::compare_renames;
pub use values::compare_values;

pub struct Check {
    pub run: fn(&Job) -> Result<Vec<Outcome>, Halt>,
    /// The names that its outcomes count under, which a case may give in `regdiff-exercises`.
    pub counters: &'static [&'static str],
}

impl Check {
    pub fn named(name: CheckName) -> Self {
        match name {
            CheckName::Regmask => regmask::CHECK,
            CheckName::Csr => csr::CHECK,
            CheckName::Regusage => regusage::CHECK,
            CheckName::Antidep => antidep::CHECK,
            CheckName::Renames => renames::CHECK,
            CheckName::Preserved => preserved::CHECK,
            CheckName::Callmask => callmask::CHECK,
            CheckName::Waste => waste::CHECK,
            CheckName::Reload => reload::CHECK,
            CheckName::Unwind => unwind::CHECK,
            CheckName::Exec => exec::CHECK,
            CheckName::Values => values::CHECK,
            CheckName::Emitted => emitted::CHECK,
            CheckName::Shipped => shipped::CHECK,
            CheckName::Build => Self {
                run: run_build,
                counters: &[],
            },
        }
    }
}

fn run_build(job: &Job) -> Result<Vec<Outcome>, Halt> {
    let members = CheckName::BUILD
        .iter()
        .map(|&check| (Check::named(check).run)(job));
    Ok(members.collect::<Result<Vec<_>, _>>()?.concat())
}
