//! Groups versions of llc by what they do with one case.

use std::collections::{BTreeMap, BTreeSet};

use regdiff_reimpl::target::Arch;
use serde::Serialize;

use super::registers::shortened;
use crate::llc::Version;
use crate::tables;
use crate::verdict::Record;

/// How the versions that could judge a case differ on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Grouping {
    pub case: String,
    /// Runs of consecutive versions that behave alike, from old to new.
    pub groups: Vec<Vec<Version>>,
    pub first_changed: Option<Version>,
    pub changes: Vec<Change>,
}

/// How one version differs from the one before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub llc: Version,
    /// Real changes. Without any, the version is in the group of the one before.
    pub differences: Vec<String>,
    /// Registers that show up in the results only because the target gained or lost them.
    pub target_registers: Vec<String>,
}

/// For each configuration, function and aspect (`clobbers`, or a finding): the registers, if any.
type Behaviour<'a> = BTreeMap<(&'a str, &'a str, String), (&'a Record, BTreeSet<&'a str>)>;

impl Grouping {
    /// `records` are those of one case, oldest llc first. `None` when no version differs.
    pub fn of(records: &[Record]) -> Option<Self> {
        let by_llc = records.chunk_by(|a, b| a.origin.llc == b.origin.llc);
        let judged: Vec<_> = by_llc
            .filter(|own| own.iter().any(|record| record.verdict().is_judgement()))
            .collect();
        let [oldest, _, ..] = judged[..] else {
            return None;
        };
        let mut groups = vec![vec![oldest[0].origin.llc.clone()]];
        let mut changes = Vec::new();
        for pair in judged.windows(2) {
            let change = Change::between(pair[0], pair[1]);
            match groups.last_mut() {
                Some(group) if change.differences.is_empty() => group.push(change.llc.clone()),
                _ => groups.push(vec![change.llc.clone()]),
            }
            if !change.differences.is_empty() || !change.target_registers.is_empty() {
                changes.push(change);
            }
        }
        let first_changed = groups.get(1).map(|group| group[0].clone());
        (!changes.is_empty()).then(|| Self {
            case: oldest[0].origin.case.clone(),
            groups,
            first_changed,
            changes,
        })
    }
}

impl Change {
    fn between(older: &[Record], newer: &[Record]) -> Self {
        let versions = [&older[0].origin.llc, &newer[0].origin.llc];
        let (old, new) = (behaviour(older), behaviour(newer));
        let (mut differences, mut target_registers) = (Vec::new(), BTreeSet::new());
        for key @ (_, function, aspect) in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (old.get(key), new.get(key));
            let (Some((record, before)), Some((_, after))) = (before, after) else {
                let (record, _) = before.or(after).expect("the key is from one of them");
                let other = if before.is_some() { newer } else { older };
                if record
                    .signature
                    .as_ref()
                    .is_some_and(|it| it.as_str() == aspect)
                    && could_have_shown(other, record)
                {
                    let how = if before.is_some() { "no longer" } else { "now" };
                    differences.push(format!("{function}: {how} {aspect}"));
                }
                continue;
            };
            let arch = Arch::ALL
                .into_iter()
                .find(|arch| record.origin.arch.as_deref() == Some(arch.name()));
            let tables = versions.map(|version| tables::for_major(version.major(), arch?).ok());
            let in_both = |name: &&str| {
                tables
                    .iter()
                    .flatten()
                    .all(|tables| tables.reg(name).is_some())
            };
            for (how, extra) in [("no longer", before - after), ("now", after - before)] {
                let (real, added): (Vec<_>, Vec<_>) = extra.into_iter().partition(in_both);
                let real: Vec<_> = real.into_iter().map(str::to_owned).collect();
                target_registers.extend(added);
                if !real.is_empty() {
                    differences.push(format!("{function}: {how} {aspect} {}", shortened(&real)));
                }
            }
        }
        let target_registers = target_registers.into_iter().map(str::to_owned).collect();
        Self {
            llc: versions[1].clone(),
            differences,
            target_registers,
        }
    }
}

fn behaviour(records: &[Record]) -> Behaviour<'_> {
    let mut behaviour = Behaviour::new();
    for record in records {
        let function = record.outcome.function.as_deref().unwrap_or("the file");
        let observed = record
            .outcome
            .observed
            .iter()
            .map(|(what, names)| ((*what).to_owned(), names.as_slice()));
        for (aspect, names) in observed.chain(
            record
                .signature
                .clone()
                .map(|signature| (signature.into(), &[][..])),
        ) {
            let entry = behaviour.entry((&record.origin.configuration, function, aspect));
            entry
                .or_insert((record, BTreeSet::new()))
                .1
                .extend(names.iter().map(String::as_str));
        }
    }
    behaviour
}

/// Whether another llc's `records` would hold this finding if that llc had the fault. They would
/// not if its check never got as far as the function.
pub fn could_have_shown(records: &[Record], finding: &Record) -> bool {
    let same_check = records.iter().filter(|record| {
        record.check == finding.check && record.origin.configuration == finding.origin.configuration
    });
    let mut judged = false;
    for record in same_check {
        let stopped = !record.verdict().is_conclusive();
        if stopped
            && (record.outcome.function.is_none()
                || record.outcome.function == finding.outcome.function)
        {
            return false;
        }
        judged |= !stopped;
    }
    judged
}
