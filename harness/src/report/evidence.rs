//! Works out which entries of a baseline a run confirms or shows to be fixed, and updates the baseline.
//!
//! An entry is fixed on a version only if a compilation that once showed it there, with the same
//! code and flags, was judged and is clean.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::baseline::{Baseline, Entry};
use crate::input::case::Versions;
use crate::verdict::{Origin, Record, Signature};

/// The compilations that are kept for each finding and major, to choose a witness from.
const MAX_SIGHTINGS: usize = 64;

#[derive(Default)]
pub(super) struct Evidence {
    /// By the root cause of the finding.
    shown: BTreeMap<Signature, Shown>,
    /// The signature of an entry, and a major on which its own compilation is clean.
    fixed: BTreeSet<(Signature, u32)>,
    /// The signature of an entry, and a build on which it is so.
    fixed_builds: BTreeSet<(Signature, String)>,
    /// By the signature of a broad entry.
    covered: BTreeMap<Signature, Covered>,
}

struct Shown {
    signature: Signature,
    /// The records are from a release that wrote broad signatures.
    is_broad: bool,
    /// It is no fault, but code that was not proved.
    is_gap: bool,
    /// For each major, the compilations with their cases, first seen first.
    sightings: BTreeMap<u32, Vec<(Option<String>, String)>>,
    /// Those of its cases and functions that an entry has to list.
    places: BTreeSet<(String, String)>,
    /// The builds that judged a case which shows it, each with its major and whether it showed it too.
    builds: BTreeMap<String, (u32, bool)>,
}

#[derive(Default)]
struct Covered {
    signatures: BTreeSet<Signature>,
    in_its_case: bool,
}

impl Evidence {
    pub fn add_finding(&mut self, record: &Record, signature: &Signature, baseline: &Baseline) {
        let origin = &record.origin;
        let is_broad = origin.compilation.is_none() && !record.is_gap();
        for entry in baseline
            .listing(record)
            .into_iter()
            .filter(|entry| entry.broad && !is_broad)
        {
            let covered = self.covered.entry(entry.signature.clone()).or_default();
            covered.signatures.insert(signature.clone());
            covered.in_its_case |= is_its_case(entry, record);
        }
        if record.expected && !record.known {
            return;
        }
        let shown = self
            .shown
            .entry(signature.root_cause())
            .or_insert_with(|| Shown {
                signature: signature.clone(),
                is_broad,
                is_gap: record.is_gap(),
                sightings: BTreeMap::new(),
                builds: BTreeMap::new(),
                places: BTreeSet::new(),
            });
        shown.places.extend(Entry::place_of(record));
        shown.builds.extend(
            origin
                .build
                .clone()
                .map(|it| (it, (origin.llc.major(), true))),
        );
        let sightings = shown.sightings.entry(origin.llc.major()).or_default();
        let sighting = (origin.compilation.clone(), origin.case.clone());
        if sightings.len() < MAX_SIGHTINGS && !sightings.contains(&sighting) {
            sightings.push(sighting);
        }
    }

    /// Notes an llc that judged a case in which the finding showed.
    pub fn add_bystander(&mut self, signature: &Signature, origin: &Origin) {
        if let (Some(shown), Some(build)) =
            (self.shown.get_mut(&signature.root_cause()), &origin.build)
        {
            shown
                .builds
                .entry(build.clone())
                .or_insert((origin.llc.major(), false));
        }
    }

    /// Takes in the records of one compilation, and says whether the entry looks fixed in it. For an
    /// entry that names its case and no compilation, that is a guess, which changes no baseline.
    pub fn looks_fixed(&mut self, entry: &Entry, records: &[Record]) -> bool {
        let origin = &records[0].origin;
        let major = origin.llc.major();
        if !entry.covers(origin) {
            return false;
        }
        if entry.seen_in.is_empty() {
            let lost = |flag| {
                entry.signature.as_str().contains(flag) && !origin.configuration.contains(flag)
            };
            return entry.case.is_some()
                && is_its_case(entry, &records[0])
                && !["ipra", "tailcallopt"].into_iter().any(lost)
                && is_clean(entry, records);
        }
        let is_witness = |own: &str| entry.witnesses(major).contains(&own);
        let is_fixed =
            origin.compilation.as_deref().is_some_and(is_witness) && is_clean(entry, records);
        self.fixed
            .extend(is_fixed.then(|| (entry.signature.clone(), major)));
        let build = origin.build.clone().filter(|_| is_fixed);
        self.fixed_builds
            .extend(build.map(|it| (entry.signature.clone(), it)));
        is_fixed
    }

    /// The majors on which the entry is proved fixed.
    pub fn fixed_on(&self, entry: &Entry) -> Vec<u32> {
        let covered = self
            .covered
            .get(&entry.signature)
            .into_iter()
            .flat_map(|it| &it.signatures);
        let causes: Vec<_> = covered
            .chain([&entry.signature])
            .map(Signature::root_cause)
            .collect();
        let is_shown = |major: &u32| {
            let mut shown = causes.iter().filter_map(|cause| self.shown.get(cause));
            shown.any(|shown| shown.sightings.contains_key(major))
        };
        let own = self
            .fixed
            .iter()
            .filter(|(signature, _)| *signature == entry.signature);
        own.map(|&(_, major)| major)
            .filter(|major| !is_shown(major))
            .filter(|&major| {
                entry
                    .builds
                    .iter()
                    .all(|(it, &own)| own != major || self.is_fixed_in(entry, it))
            })
            .collect()
    }

    fn is_fixed_in(&self, entry: &Entry, build: &str) -> bool {
        self.fixed_builds
            .contains(&(entry.signature.clone(), build.to_owned()))
    }

    /// The signatures, other than its own, of the findings that a broad entry covered.
    pub fn narrower(&self, entry: &Entry) -> Vec<&str> {
        let covered = self
            .covered
            .get(&entry.signature)
            .into_iter()
            .flat_map(|it| &it.signatures);
        let own = entry.signature.root_cause();
        covered
            .filter(|it| it.root_cause() != own)
            .map(Signature::as_str)
            .collect()
    }

    pub fn applied_to(&self, old: &Baseline) -> Baseline {
        let mut new = old.clone();
        for entry in &old.entries {
            let absent: Vec<_> = self
                .fixed_on(entry)
                .into_iter()
                .map(|major| (major, false))
                .collect();
            let builds = &mut new.entry_mut(&entry.signature).builds;
            builds.retain(|build, _| !self.is_fixed_in(entry, build));
            new.update(&entry.signature, None, &absent);
            self.narrow(entry, &mut new);
        }
        for (cause, shown) in &self.shown {
            let is_new = new.entry(&shown.signature).is_none();
            let entry = new.entry_mut(&shown.signature);
            entry.broad |= is_new && shown.is_broad;
            shown.name_builds(entry, old.entry(&shown.signature));
            let case = shown.choose_witnesses(entry);
            let present: Vec<_> = shown.sightings.keys().map(|&major| (major, true)).collect();
            new.update(&shown.signature, case, &present);
            // People may have written several entries for one cause.
            (new.entries.iter_mut())
                .filter(|entry| entry.signature.root_cause() == *cause)
                .for_each(|entry| shown.name_functions(entry));
        }
        new
    }

    /// Replaces a broad entry by one for each cause that it covered, once its own case was among them.
    fn narrow(&self, broad: &Entry, baseline: &mut Baseline) {
        let Some(covered) = self.covered.get(&broad.signature) else {
            return;
        };
        if covered.in_its_case {
            baseline
                .entries
                .retain(|entry| !entry.broad || entry.signature != broad.signature);
        }
        for signature in &covered.signatures {
            let entry = baseline.entry_mut(signature);
            if entry.llc.is_empty() {
                entry.llc.clone_from(&broad.llc);
                (entry.everywhere, entry.inherited) = (broad.everywhere, broad.inherited);
            }
            entry.link = entry.link.take().or(broad.link.clone());
            entry.note = entry.note.take().or(broad.note.clone());
        }
    }
}

impl Shown {
    fn name_functions(&self, entry: &mut Entry) {
        entry.inherited &= self.places.is_empty();
        let is_wide = entry.everywhere && !self.is_gap;
        for (case, function) in self.places.iter().filter(|_| !is_wide).cloned() {
            entry.functions.entry(case).or_default().insert(function);
        }
    }

    /// Limits the entry to the builds that show the finding, where another of their major does not.
    fn name_builds(&self, entry: &mut Entry, old: Option<&Entry>) {
        for (build, &(major, _)) in self.builds.iter().filter(|(_, it)| it.1) {
            if self.builds.values().any(|&it| it == (major, false))
                || old.is_some_and(|old| old.names_builds_of(major))
            {
                entry.builds.insert(build.clone(), major);
            }
        }
    }

    /// Gives each major a compilation that shows the finding, and keeps one that still does. Returns
    /// the case of the last.
    fn choose_witnesses(&self, entry: &mut Entry) -> Option<&str> {
        let mut last = None;
        for (&major, sightings) in &self.sightings {
            let is_kept = |(own, _): &&(Option<String>, String)| {
                own.as_ref()
                    .is_some_and(|own| entry.seen_in.contains_key(own))
            };
            let in_its_case = |(_, case): &&(_, String)| entry.case.as_ref() == Some(case);
            let preferred = sightings
                .iter()
                .find(is_kept)
                .or(sightings.iter().find(in_its_case));
            let (compilation, case) = preferred.unwrap_or(&sightings[0]);
            last = Some(case.as_str());
            let Some(compilation) = compilation else {
                continue;
            };
            entry
                .seen_in
                .entry(compilation.clone())
                .or_insert(Versions::of([]));
            for (own, llc) in &mut entry.seen_in {
                *llc = llc.revised(&[(major, own == compilation)]);
            }
        }
        last
    }
}

fn is_its_case(entry: &Entry, record: &Record) -> bool {
    let own = &record.origin.case;
    (entry.case.as_ref())
        .is_none_or(|case| Path::new(own).ends_with(case) || Path::new(case).ends_with(own))
}

/// Whether the entry's check judged all of a compilation, and found nothing under the entry's rule.
fn is_clean(entry: &Entry, records: &[Record]) -> bool {
    let signature = &entry.signature;
    let (check, rule, arch) = (signature.check(), signature.rule(), signature.arch());
    let mut own = records
        .iter()
        .filter(|record| record.check == check && record.origin.arch.as_deref() == Some(arch))
        .peekable();
    own.peek().is_some()
        && own.all(|record| {
            record.verdict().is_conclusive() && record.outcome.rule.as_deref() != Some(rule)
        })
}
