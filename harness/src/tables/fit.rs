//! Fits tables to one llc: picks the best that there are, and gives them that llc's own masks.

use std::collections::BTreeSet;
use std::sync::Arc;

use regdiff_reimpl::reg::{PhysReg, RegMask, RegSet};
use regdiff_reimpl::target::{MaskId, Tables, TablesError, Triple, embedded_majors};

use super::{mask_change, store};
use crate::llc::Llc;
use crate::process::Limits;

const ADVICE: &str = "`regdiff tables --llvm-config PATH` with this llc's llvm-config";

/// The tables by which one llc is judged.
#[derive(Clone)]
pub struct Fitted {
    pub tables: Arc<Tables>,
    /// Whether they were dumped from this very build.
    pub is_own: bool,
    /// How this llc differs from what was stored, and what to do about it.
    pub notes: Vec<String>,
}

/// What llc says of the masks that some tables have.
#[derive(Default)]
struct Answer {
    changed: Vec<(MaskId, RegMask)>,
    unknown_registers: BTreeSet<String>,
}

impl Answer {
    fn of(llc: &Llc, tables: &Tables, triple: &Triple, limits: Limits) -> Option<Self> {
        let names = tables.masks().map(|(_, name, _)| name).collect();
        let mut answer = Self::default();
        for (name, registers) in llc.named_masks(&triple.text, names, limits)? {
            let id = tables.mask(name)?;
            let own: RegSet = registers.iter().filter_map(|it| tables.reg(it)).collect();
            let unknown = registers.into_iter().filter(|it| tables.reg(it).is_none());
            answer.unknown_registers.extend(unknown);
            if own != *tables.named_mask(id).1.preserved() {
                answer.changed.push((id, RegMask::preserving(own)));
            }
        }
        Some(answer)
    }

    fn agrees(&self) -> bool {
        self.changed.is_empty() && self.unknown_registers.is_empty()
    }
}

impl Fitted {
    pub(super) fn new(llc: &Llc, triple: &Triple, limits: Limits) -> Result<Self, TablesError> {
        let newest = embedded_majors().last().copied().unwrap_or_default();
        let released = Tables::embedded(llc.version.major().min(newest), triple.arch);
        let own = store::of_build(llc, triple.arch);
        let is_own = own.is_some();
        let dumped = own.or_else(|| store::of_version(&llc.version, triple.arch));
        let ask =
            |tables: &Arc<Tables>| (Arc::clone(tables), Answer::of(llc, tables, triple, limits));
        let agrees =
            |(_, answer): &(_, Option<Answer>)| answer.as_ref().is_some_and(Answer::agrees);
        let (stored, answer) = match dumped.transpose()?.as_ref().map(ask) {
            Some(dumped) if is_own || agrees(&dumped) => dumped,
            // They may be from a patched build of this version.
            Some(dumped) => (released.as_ref().ok().map(ask).filter(agrees)).unwrap_or(dumped),
            None => ask(&released.clone()?),
        };

        let mut notes = remarks(llc, &stored, answer.as_ref());
        if !is_own
            && !stored
                .version()
                .starts_with(&format!("{}.", llc.version.major()))
        {
            notes.push(format!(
                "llc {} is newer than this regdiff, and is judged by the tables of LLVM {}; run {ADVICE}",
                llc.version,
                stored.version()
            ));
        }
        let changed = answer.unwrap_or_default().changed;
        let patched = released.map(|released| patched_masks(&stored, &changed, &released));
        let tables = match (&changed[..], patched.unwrap_or_default()) {
            ([], patched) if patched.is_empty() => stored,
            (_, patched) => Arc::new(stored.with_masks(changed, patched)),
        };
        Ok(Self {
            tables,
            is_own,
            notes,
        })
    }
}

/// What the release has for each mask that llc has otherwise, in the numbers of `stored`.
fn patched_masks(
    stored: &Tables,
    changed: &[(MaskId, RegMask)],
    released: &Tables,
) -> Vec<(MaskId, RegMask)> {
    let renumbered = |reg: PhysReg| stored.reg(released.reg_name(reg));
    let patched = |(id, name, mask): (MaskId, &str, &RegMask)| {
        let own = changed
            .iter()
            .find(|it| it.0 == id)
            .map_or(mask, |it| &it.1);
        let before = released.named_mask(released.mask(name)?).1.preserved();
        let before: RegSet = before.iter().filter_map(renumbered).collect();
        (before != *own.preserved()).then(|| (id, RegMask::preserving(before)))
    };
    stored.masks().filter_map(patched).collect()
}

fn remarks(llc: &Llc, stored: &Tables, answer: Option<&Answer>) -> Vec<String> {
    let (program, version) = (llc.path.display(), stored.version());
    let Some(answer) = answer else {
        return vec![format!(
            "{program} did not say what its masks hold, so it is judged by those of LLVM {version}; if it is patched, run {ADVICE}"
        )];
    };
    if let Some(register) = answer.unknown_registers.first() {
        return vec![format!(
            "the masks of {program} have registers that the tables of LLVM {version} lack, such as {register}; run {ADVICE}"
        )];
    }
    let describe = |(id, own): &(MaskId, RegMask)| {
        let (name, mask) = stored.named_mask(*id);
        let change = mask_change([(mask, stored), (own, stored)]).join(" and ");
        format!("the mask `{name}` of {program} differs from that of LLVM {version}: it {change}")
    };
    let mut notes: Vec<_> = answer.changed.iter().map(describe).collect();
    if !notes.is_empty() {
        notes.push(format!(
            "this llc is judged by its own masks; if its patch also changes registers, opcodes or scheduling models, run {ADVICE}"
        ));
    }
    notes
}
