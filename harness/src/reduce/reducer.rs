//! Runs the reducer's passes over a draft. It saves a result only after that has shown the finding in a
//! file of its own.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::num::NonZeroUsize;

use super::draft::{Draft, Size};
use super::passes::{CYCLE, Context, Edit, OPENING, Pass};
use super::search::{Judge, Sites, search};
use super::trial::{Candidate, Trial};
use crate::run;

/// The lines of IR that llc compiles in the time that it takes to start twice.
const LINES_IN_A_FILE: usize = 1000;
/// MIR goes through one or two passes, not all.
const MIR_LINES_IN_A_FILE: usize = 3000;
const MAX_WIDTH: usize = 32;

/// What is told of each step.
pub trait Observer {
    /// `text` shows the finding, and is the smallest so far.
    fn improved(&mut self, text: &str) -> io::Result<()>;

    fn trying(&mut self, what: &str, lines: usize);
}

pub struct Reducer<'a> {
    trial: &'a Trial<'a>,
    context: Context<'a>,
    jobs: NonZeroUsize,
    observer: &'a mut dyn Observer,
    best: Candidate,
    /// The best that has shown the finding in a file of its own.
    confirmed: Candidate,
    /// Whether the finding shows in a draft that shares a file. `None` until that is tried.
    can_share: Option<bool>,
    /// The hashes of texts that lost the finding.
    failures: HashSet<u64>,
    error: Option<io::Error>,
}

impl Candidate {
    pub fn of(draft: Draft) -> Self {
        let text = draft.write();
        Self { draft, text }
    }

    fn size(&self) -> Size {
        self.draft.size(&self.text)
    }

    fn lines(&self) -> usize {
        self.text.lines().count()
    }

    fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.text.hash(&mut hasher);
        hasher.finish()
    }
}

impl<'a> Reducer<'a> {
    pub fn new(
        trial: &'a Trial<'a>,
        draft: Draft,
        jobs: NonZeroUsize,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let best = Candidate::of(draft);
        Self {
            trial,
            context: Context {
                target: trial.probe.target,
                culprit: trial.probe.finding.outcome.function.as_deref(),
            },
            jobs,
            observer,
            confirmed: best.clone(),
            best,
            can_share: None,
            failures: HashSet::new(),
            error: None,
        }
    }

    /// The smallest text, or `None` if the draft does not show the finding even as it was read.
    pub fn run(mut self) -> io::Result<Option<String>> {
        let start = self.best.size();
        OPENING.iter().try_for_each(|pass| self.pass(pass))?;
        // The input can be large, so it is judged again only if no part of it has been.
        if self.best.size() == start && !self.trial.is_shown_by(&self.best.text) {
            return Ok(None);
        }
        let mut idle = 0;
        for pass in CYCLE.iter().cycle() {
            let before = self.best.size();
            self.pass(pass)?;
            idle = if self.best.size() < before {
                1
            } else {
                idle + 1
            };
            let has_shrunk_much = 2 * self.best.lines() <= self.confirmed.lines();
            if (idle >= CYCLE.len() || has_shrunk_much) && !self.confirm()? {
                idle = 0;
            }
            if idle >= CYCLE.len() {
                break;
            }
        }
        Ok(Some(self.best.text))
    }

    /// If the best showed the finding only in company, goes back and shares no more files.
    fn confirm(&mut self) -> io::Result<bool> {
        if self.best.text == self.confirmed.text {
            return Ok(true);
        }
        let holds = self.trial.is_shown_by(&self.best.text);
        if holds {
            self.save()?;
        } else {
            self.best = self.confirmed.clone();
            self.can_share = Some(false);
            self.failures.clear();
        }
        Ok(holds)
    }

    fn save(&mut self) -> io::Result<()> {
        self.confirmed = self.best.clone();
        self.observer.improved(&self.best.text)
    }

    fn pass(&mut self, pass: &Pass) -> io::Result<()> {
        let base = self.best.draft.clone();
        let mut sites = Sites::default();
        (pass.edit).apply(&mut base.clone(), &mut sites, &self.context);
        let mut round = Round {
            reducer: self,
            pass,
            base,
        };
        search(sites.asked(), &mut round);
        self.error.take().map_or(Ok(()), Err)
    }

    fn lines_in_a_file(&self) -> usize {
        match self.best.draft.is_mir {
            true => MIR_LINES_IN_A_FILE,
            false => LINES_IN_A_FILE,
        }
    }

    fn can_share(&mut self) -> bool {
        *self
            .can_share
            .get_or_insert_with(|| self.trial.can_share(&self.best))
    }
}

/// One pass at work on the draft that it started from.
struct Round<'r, 'a> {
    reducer: &'r mut Reducer<'a>,
    pass: &'r Pass,
    base: Draft,
}

impl Round<'_, '_> {
    fn may_share(&self) -> bool {
        !matches!(self.pass.edit, Edit::Module(_)) && self.reducer.can_share != Some(false)
    }

    /// `None` if the edit gains nothing, or is known to lose the finding.
    fn candidate(&self, choice: &[bool]) -> Option<Candidate> {
        let Reducer {
            context,
            best,
            failures,
            ..
        } = &*self.reducer;
        let mut draft = self.base.clone();
        (self.pass.edit).apply(&mut draft, &mut Sites::new(choice), context);
        draft.tidy(context.target);
        let candidate = Candidate::of(draft);
        (candidate.size() < best.size() && !failures.contains(&candidate.hash()))
            .then_some(candidate)
    }

    /// Groups candidates, in order, into files.
    fn pack<'c>(&mut self, candidates: &'c [(usize, Candidate)]) -> Vec<&'c [(usize, Candidate)]> {
        let limit = self.reducer.lines_in_a_file();
        let fits = 2 * self.reducer.best.lines() <= limit && candidates.len() > 1;
        let limit = match fits && self.may_share() && self.reducer.can_share() {
            true => limit,
            false => 0,
        };
        let (mut files, mut start, mut lines) = (Vec::new(), 0, 0);
        for (index, (_, candidate)) in candidates.iter().enumerate() {
            lines += candidate.lines();
            if lines > limit && index > start {
                files.push(&candidates[start..index]);
                (start, lines) = (index, candidate.lines());
            }
        }
        files.extend(Some(&candidates[start..]).filter(|rest| !rest.is_empty()));
        files
    }
}

impl Judge for Round<'_, '_> {
    fn width(&self) -> usize {
        let drafts = self.reducer.lines_in_a_file() / self.reducer.best.lines().max(1);
        match self.may_share() {
            true => (drafts * 2 / 3).clamp(1, MAX_WIDTH),
            false => 1,
        }
    }

    fn judge(&mut self, choices: &[Vec<bool>], runs: usize) -> Vec<Option<bool>> {
        let mut answers = vec![Some(false); choices.len()];
        if self.reducer.error.is_some() {
            return answers;
        }
        let lines = self.reducer.best.lines();
        self.reducer.observer.trying(self.pass.name, lines);
        let candidates: Vec<(usize, Candidate)> = (choices.iter().enumerate())
            .filter_map(|(index, choice)| Some((index, self.candidate(choice)?)))
            .collect();
        candidates.iter().for_each(|it| answers[it.0] = None);
        let files = self.pack(&candidates);

        let (trial, base, reducer) = (self.reducer.trial, &self.base, &mut *self.reducer);
        let sift = |file: &'_ [(usize, Candidate)]| {
            let members: Vec<&Candidate> = file.iter().map(|member| &member.1).collect();
            trial.sift(base, &members)
        };
        let mut judged = files.iter();
        // The first file with a good run ends the round, so the result is the same for any `-j`.
        let winner = run::each_in_order(files.iter().copied(), reducer.jobs, sift, |found| {
            let file = judged.next().copied().unwrap_or_default();
            let mut winner = None;
            for ((index, candidate), answer) in file.iter().zip(found) {
                answers[*index] = answer;
                match answer {
                    Some(true) if *index < runs => _ = winner.get_or_insert(candidate),
                    Some(false) => _ = reducer.failures.insert(candidate.hash()),
                    _ => {}
                }
            }
            winner.map_or(Ok(()), |winner| Err((winner, file.len() == 1)))
        });
        if let Err((winner, was_alone)) = winner {
            reducer.best = winner.clone();
            if was_alone {
                reducer.error = reducer.save().err();
            }
        }
        answers
    }
}
