//! Chooses the target tables for an LLVM: those that the user dumped, else the embedded ones.

mod dump;
mod fit;
mod store;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use regdiff_reimpl::dialect::{Dialect, UnknownQuirk};
use regdiff_reimpl::reg::{RegMask, RegSet};
use regdiff_reimpl::target::{Arch, Tables, TablesError, Target, Triple, UnknownTriple};

use crate::llc::{Flags, Llc};
use crate::process::Limits;
pub use dump::{DumpError, dump};
pub use fit::Fitted;
pub use store::{dumped_versions, stamp};

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error(transparent)]
    Triple(#[from] UnknownTriple),
    #[error(transparent)]
    Tables(#[from] TablesError),
    #[error(transparent)]
    Quirk(#[from] UnknownQuirk),
}

/// The LLVM that tables are wanted for.
#[derive(Clone, Copy, Debug)]
pub enum Llvm<'a> {
    /// That of an llc, with the limits of the run that asks it for its masks.
    Of(&'a Llc, Limits),
    Major(u32),
}

pub fn target(
    llvm: Llvm,
    triple: &str,
    flags: &Flags,
    quirks: &[String],
) -> Result<Target, TargetError> {
    let triple = Triple::parse(triple)?;
    let (major, tables) = match llvm {
        Llvm::Of(llc, limits) => (llc.version.major(), for_llc(llc, &triple, limits)?.tables),
        Llvm::Major(major) => (major, for_major(major, triple.arch)?),
    };
    let dialect = quirks
        .iter()
        .try_fold(Dialect::of(major), |dialect, quirk| {
            dialect.with_quirk(quirk)
        })?;
    let options = flags
        .iter()
        .map(|(name, value)| (name, value.unwrap_or_default()))
        .collect();
    Ok(Target {
        triple,
        dialect,
        tables,
        options,
    })
}

/// Each llc is asked once for each architecture.
pub fn for_llc(llc: &Llc, triple: &Triple, limits: Limits) -> Result<Fitted, TablesError> {
    type Once = Arc<OnceLock<Result<Fitted, TablesError>>>;
    static FITTED: Mutex<BTreeMap<(PathBuf, &str), Once>> = Mutex::new(BTreeMap::new());
    let mut all = FITTED.lock().unwrap_or_else(PoisonError::into_inner);
    let own = Arc::clone(
        all.entry((llc.path.clone(), triple.arch.name()))
            .or_default(),
    );
    drop(all);
    own.get_or_init(|| Fitted::new(llc, triple, limits)).clone()
}

/// For when there is no llc to ask.
pub fn for_major(major: u32, arch: Arch) -> Result<Arc<Tables>, TablesError> {
    Tables::embedded(major, arch)
        .or_else(|missing| store::of_major(major, arch).unwrap_or(Err(missing)))
}

/// How the later of two masks differs, as in `no longer keeps r15`. Each comes with its tables, and
/// a register that only one of them has does not count.
pub fn mask_change([earlier, later]: [(&RegMask, &Tables); 2]) -> Vec<String> {
    let sides = [
        ("now keeps", later, earlier),
        ("no longer keeps", earlier, later),
    ];
    let describe =
        |(how, (mask, tables), (other, others)): (_, (&RegMask, &Tables), (&RegMask, &Tables))| {
            let is_extra =
                |reg: &_| (others.reg(tables.reg_name(*reg))).is_some_and(|it| other.clobbers(it));
            let extra: RegSet = mask.preserved().iter().filter(is_extra).collect();
            let names: Vec<_> = tables
                .outermost(&extra)
                .map(|reg| tables.reg_name(reg))
                .collect();
            (!names.is_empty()).then(|| format!("{how} {}", names.join(" ")))
        };
    sides.into_iter().filter_map(describe).collect()
}
