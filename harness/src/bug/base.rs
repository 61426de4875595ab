//! What the base makes of the reduced input, which is what a test for a patch has to check.

use regdiff_reimpl::verify::Rule;

use crate::check::{Halt, Job, Listing};
use crate::llc::{Llc, Version};
use crate::run::{self, Settings};
use crate::verdict::Record;

pub(super) struct Expected {
    pub llc: Version,
    pub listing: Listing,
    /// The wrong mask as the base prints it in a dump. Neither assembly nor MIR shows what a mask holds.
    pub mask: Option<String>,
}

impl Expected {
    pub fn of(base: &Llc, job: &Job, finding: &Record, settings: &Settings) -> Result<Self, Halt> {
        let target = run::target_of(job.case, job.flags, base, settings)?;
        let (tables, outcome) = (&target.tables, &finding.outcome);
        let is_of_mask = outcome.rule.as_deref() == Some(Rule::MaskExceedsAbi.name());
        let mask =
            (outcome.cause.first().filter(|_| is_of_mask)).and_then(|name| tables.mask(name));
        let print = |mask| {
            let sigil = target.dialect.syntax.register_sigil;
            let registers = tables.named_mask(mask).1.preserved().iter();
            let names = registers.map(|reg| format!(" {sigil}{}", tables.reg_name(reg)));
            format!("<regmask{}>", names.collect::<String>())
        };
        Ok(Self {
            llc: base.version.clone(),
            listing: Listing::of(&Job::new(job.case, job.flags, base, &target, job.limits))?,
            mask: mask.map(print),
        })
    }
}
