//! Finds a large set of edits that can be made together without losing the finding. A site is a place
//! where a pass can make its edit.
//!
//! It is delta debugging, arranged for a judge that takes many candidates at once. The open sites
//! wait in chunks. A round tries each run of chunks from the front, longest first, and each chunk
//! alone. It takes the longest run that keeps the finding, and splits the chunks that lose it.

use std::collections::VecDeque;
use std::ops::Range;

/// The places at which a pass can make its edit. It must ask about each in the same order, whatever
/// the answers are.
#[derive(Default)]
pub struct Sites<'a> {
    chosen: &'a [bool],
    asked: usize,
}

impl<'a> Sites<'a> {
    pub fn new(chosen: &'a [bool]) -> Self {
        Self { chosen, asked: 0 }
    }

    /// Whether to make the edit at the next site.
    pub fn pick(&mut self) -> bool {
        self.asked += 1;
        self.chosen.get(self.asked - 1) == Some(&true)
    }

    pub fn asked(&self) -> usize {
        self.asked
    }
}

pub trait Judge {
    /// How many chunks a round should try.
    fn width(&self) -> usize;

    /// Whether each choice of sites keeps the finding, or `None` where that is still open. The
    /// first `runs` are the runs of chunks: the first of them that keeps it becomes the best so far.
    /// Up to that one, none may be left open.
    fn judge(&mut self, choices: &[Vec<bool>], runs: usize) -> Vec<Option<bool>>;
}

pub fn search(site_count: usize, judge: &mut impl Judge) {
    let mut chosen = vec![false; site_count];
    let mut open: VecDeque<Range<usize>> = (site_count > 0)
        .then_some(0..site_count)
        .into_iter()
        .collect();
    while !open.is_empty() {
        let width = judge.width();
        widen(&mut open, width);
        let chunks: Vec<Range<usize>> = open.drain(..width.min(open.len())).collect();
        let with = |chunks: &[Range<usize>]| {
            let mut choice = chosen.clone();
            (chunks.iter()).for_each(|chunk| choice[chunk.clone()].fill(true));
            choice
        };
        let runs = (1..=chunks.len()).rev().map(|end| with(&chunks[..end]));
        let singles = chunks[1..].chunks(1).map(with);
        let choices: Vec<Vec<bool>> = runs.chain(singles).collect();
        let answers = judge.judge(&choices, chunks.len());

        let (of_runs, of_singles) = answers.split_at(chunks.len());
        let best = of_runs.iter().position(|&answer| answer == Some(true));
        let taken = best.map_or(0, |best| chunks.len() - best);
        chosen = with(&chunks[..taken]);
        let mut untried = Vec::new();
        for (index, chunk) in chunks.into_iter().enumerate().skip(taken) {
            match index == taken || of_singles[index - 1] == Some(false) {
                true if chunk.len() > 1 => open.extend(halves(chunk)),
                true => {}
                false => untried.push(chunk),
            }
        }
        untried.into_iter().rev().for_each(|it| open.push_front(it));
    }
}

fn halves(chunk: Range<usize>) -> [Range<usize>; 2] {
    let middle = chunk.start + chunk.len() / 2;
    [chunk.start..middle, middle..chunk.end]
}

/// Splits the largest chunks until there are `width`.
fn widen(open: &mut VecDeque<Range<usize>>, width: usize) {
    while open.len() < width
        && let Some((index, chunk)) = (open.iter().cloned().enumerate()).max_by_key(|it| it.1.len())
        && chunk.len() > 1
    {
        let [front, back] = halves(chunk);
        open[index] = front;
        open.insert(index + 1, back);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Like a crash, it hides the answers after the first that shows it.
    struct Needs {
        sites: Vec<usize>,
        best: Vec<bool>,
        rounds: usize,
    }

    impl Judge for Needs {
        fn width(&self) -> usize {
            16
        }

        fn judge(&mut self, choices: &[Vec<bool>], runs: usize) -> Vec<Option<bool>> {
            self.rounds += 1;
            let shows = |choice: &Vec<bool>| self.sites.iter().all(|&site| !choice[site]);
            let first = choices.iter().position(shows).unwrap_or(choices.len());
            if first < runs {
                self.best.clone_from(&choices[first]);
            }
            (0..choices.len())
                .map(|index| (index <= first).then_some(index == first))
                .collect()
        }
    }

    #[test]
    fn exactly_the_needed_sites_stay_after_few_rounds() {
        let mut judge = Needs {
            sites: vec![0, 417, 418, 999],
            best: Vec::new(),
            rounds: 0,
        };
        search(1000, &mut judge);
        let kept: Vec<usize> = (0..1000).filter(|&site| !judge.best[site]).collect();
        assert_eq!(kept, judge.sites);
        assert!(judge.rounds <= 20, "{} rounds", judge.rounds);
    }
}
