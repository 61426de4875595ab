//! Loads or compiles a source, and chooses its llc and its limits.

use super::Settings;
use crate::input::case::Case;
use crate::input::{Obstacle, Opened, Source};
use crate::llc::Llc;
use crate::process::Limits;
use crate::verdict::CheckName;

/// What a unit of a build is asked, unless the user names the checks.
pub const BUILD_CHECKS: &[CheckName] = CheckName::BUILD;
/// A unit gets the limits of an llc run once more for each so many bytes of its IR.
const BYTES_PER_LIMIT: f64 = (2 << 20) as f64;
/// The size of a unit is not known before it is compiled.
const COMPILER_PATIENCE: u32 = 10;

impl Settings {
    /// Reads a source, or runs its compiler.
    pub fn open(&self, source: &Source) -> Result<Opened, Obstacle> {
        source.open(self.compiler_limits())
    }

    /// The case, and its llc: `llc`, unless the user named none and the input has one of its own.
    pub fn prepare(&self, opened: Opened, llc: &Llc) -> Result<(Case, Llc), Obstacle> {
        let llc = match self.llc_follows_input {
            true => opened.own_llc(llc)?,
            false => llc.clone(),
        };
        // The base has to read the case too.
        let older = self
            .base
            .as_ref()
            .filter(|it| it.version.major() < llc.version.major());
        let own = match self.llc_follows_input {
            true => Some(llc.clone()).filter(|it| opened.producer() == Some(it.version.major())),
            false => opened.compilers_llc(),
        };
        let mut case = opened.into_case(older.unwrap_or(&llc), self.compiler_limits())?;
        own.iter().for_each(|own| case.belongs_to(own));
        case.settle_flags(&llc, &self.flags);
        Ok((case, llc))
    }

    pub(super) fn compiler_limits(&self) -> Limits {
        let factor = if self.has_fixed_time {
            1
        } else {
            COMPILER_PATIENCE
        };
        Limits {
            time: self.limits.time * factor,
            ..self.limits
        }
    }

    /// The limits of an llc run on this case.
    pub fn limits_for(&self, case: &Case) -> Limits {
        let factor = 1.0 + (case.text.len() as f64 / BYTES_PER_LIMIT).floor();
        Limits {
            time: self
                .limits
                .time
                .mul_f64(if self.has_fixed_time { 1.0 } else { factor }),
            output: self.limits.output.saturating_mul(factor as u64),
            ..self.limits
        }
    }
}
