//! Takes one source to its records in two steps. After the first it is known what they depend on, so
//! that records which are already there can be reused.

use super::cache::{Cache, Proved};
use super::killed::unless_killed;
use super::{Key, Settings, judge, locate, repeat};
use crate::input::case::Case;
use crate::input::{Obstacle, Source};
use crate::llc::Llc;
use crate::verdict::{CheckName, OTHER_LLC, Origin, Record, Verdict};

pub fn judge_source(source: &Source, llc: &Llc, settings: &Settings) -> Vec<Record> {
    Judging::begin(source, llc, settings).finish()
}

pub struct Judging<'a> {
    source: Source,
    /// The llc that the user named, or the default.
    llc: &'a Llc,
    settings: &'a Settings,
    /// That of what the unit ships, from before anything was compiled.
    object_key: Option<String>,
    state: State,
}

enum State {
    /// With their key, if they have one.
    Done(Vec<Record>, Option<String>),
    /// With the llc that judges it.
    Ready(Box<(Case, Llc)>),
}

impl<'a> Judging<'a> {
    /// Runs the compiler, unless the object on disk has been proved.
    pub fn begin(source: &Source, llc: &'a Llc, settings: &'a Settings) -> Self {
        let mut judging = Self {
            source: settings.discovery.for_llc(source, llc),
            llc,
            settings,
            object_key: None,
            state: State::Done(Vec::new(), None),
        };
        judging.object_key = judging.object_key();
        let remembered = judging.cache().zip(judging.object_key.as_ref());
        judging.state = match remembered.and_then(|(cache, key)| cache.get(key, llc)) {
            Some(proved) => State::Done(proved.records, Some(proved.key)),
            None => judging.prepare(),
        };
        judging
    }

    fn prepare(&self) -> State {
        let (settings, mut prepared) = (self.settings, None);
        let obstacles = unless_killed(&self.source.name(), self.llc, || {
            let opened = settings.open(&self.source);
            match opened.and_then(|opened| settings.prepare(opened, self.llc)) {
                Ok(ready) => prepared = Some(ready),
                Err(obstacle) => return vec![self.record_of(obstacle)],
            }
            Vec::new()
        });
        match prepared.filter(|_| obstacles.is_empty()) {
            Some(ready) => State::Ready(ready.into()),
            None => {
                let key = serde_json::to_vec(&obstacles).ok().zip(Key::of(settings));
                State::Done(obstacles, key.map(|(json, key)| key.and(json).finish()))
            }
        }
    }

    fn record_of(&self, obstacle: Obstacle) -> Record {
        let origin = Origin::of_case(&self.source.name(), &self.llc.version);
        let mut record = Record::new(origin, None, obstacle.into());
        if matches!(self.source, Source::Unit(_)) || record.verdict() == Verdict::Unsupported {
            record.place_in_build();
        }
        record
    }

    /// What the base does, or a part of a unit, is not worth remembering.
    fn cache(&self) -> Option<&'a Cache> {
        let settings = self.settings;
        (settings.cache.as_ref()).filter(|_| settings.base.is_none() && settings.function.is_none())
    }

    fn object_key(&self) -> Option<String> {
        let (Some(_), Source::Unit(unit)) = (self.cache(), &self.source) else {
            return None;
        };
        let key = Key::of(self.settings)?.and(self.llc.version.as_str());
        let key = match self.settings.llc_follows_input {
            true => key,
            false => key.and_llc(self.llc)?,
        };
        Some(key.and_object_of(unit)?.finish())
    }

    /// Differs when the records may. `None` when that cannot be known.
    pub fn key(&self) -> Option<String> {
        match &self.state {
            State::Done(_, key) => key.clone(),
            State::Ready(ready) => Some(
                Key::of(self.settings)?
                    .and_case(&ready.0, &ready.1, self.settings)?
                    .finish(),
            ),
        }
    }

    pub fn finish(self) -> Vec<Record> {
        let (case, llc) = match &self.state {
            State::Done(records, _) => return records.clone(),
            State::Ready(ready) => &**ready,
        };
        if (self.settings.function.as_ref()).is_some_and(|it| !it.is_in(case)) {
            return Vec::new();
        }
        let judge = || unless_killed(&case.name, llc, || self.records(case, llc));
        let Some((cache, key)) =
            (self.cache().filter(|_| case.is_from_build())).and_then(|it| Some((it, self.key()?)))
        else {
            return judge();
        };
        let records = cache
            .get(&key, llc)
            .map_or_else(judge, |proved| proved.records);
        // An object that was rebuilt meanwhile is not the one that was judged.
        let is_unchanged =
            self.key().as_ref() == Some(&key) && self.object_key() == self.object_key;
        if let Some(proved) = Proved::new(key, llc, &records).filter(|_| is_unchanged) {
            cache.put(
                self.object_key
                    .as_ref()
                    .filter(|_| self.speaks_of_object(&records))
                    .unwrap_or(&proved.key),
                &proved,
            );
        }
        records
    }

    /// Only `shipped` ties the proofs of what a command compiles to the object on disk.
    fn speaks_of_object(&self, records: &[Record]) -> bool {
        matches!(&self.source, Source::Unit(unit) if unit.is_bitcode())
            || records.is_empty()
            || records
                .iter()
                .any(|it| it.check == Some(CheckName::Shipped))
    }

    fn records(&self, case: &Case, llc: &Llc) -> Vec<Record> {
        let mut records = judge(case, llc, self.settings);
        if let Some(first) = records.first_mut() {
            let notes = case.notes().iter().copied();
            let notes = notes.chain(case.is_foreign_to(llc).then_some(OTHER_LLC));
            first.outcome.notes.extend(notes.map(str::to_owned));
        }
        locate::in_source(&self.source, case, llc, self.settings, &mut records);
        if let Source::Unit(unit) = &self.source {
            for record in records.iter_mut().filter(|it| it.outcome.command.is_some()) {
                record.outcome.command = Some(repeat::command(unit, record, llc, self.settings));
            }
        }
        if let Some(gap) = case.gap() {
            let origin = Origin::of_case(&case.name, &llc.version);
            let mut record = Record::new(origin, None, gap.clone().into());
            record.place_in_build();
            records.push(record);
        }
        records
    }
}
