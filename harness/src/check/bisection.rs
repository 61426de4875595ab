//! Finds the point of a pipeline at which each of some functions first goes wrong.

use std::ops::Range;

/// Where a fault starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Onset {
    /// The first point at which it is known to show.
    pub point: usize,
    /// How many points just before that one told nothing.
    pub untold: usize,
}

/// Each suspect is right before the points in `open`, and wrong at their end. `shows` says of each
/// whether it is wrong at a point, if that can be told. Suspects share a point, since it costs a run of llc.
pub(crate) fn onsets<S: Copy>(
    open: Range<usize>,
    suspects: Vec<S>,
    mut shows: impl FnMut(usize, &[S]) -> Vec<Option<bool>>,
) -> Vec<(S, Onset)> {
    let (mut found, mut searches) = (Vec::new(), vec![(open, suspects, Vec::new())]);
    while let Some((open, suspects, mut untold)) = searches.pop() {
        if suspects.is_empty() {
            continue;
        }
        let middle = open.start + open.len() / 2;
        let points = open.clone().filter(|point| !untold.contains(point));
        let Some(point) = points.min_by_key(|point| point.abs_diff(middle)) else {
            let (point, untold) = (open.end, open.len());
            found.extend(suspects.into_iter().map(|it| (it, Onset { point, untold })));
            continue;
        };
        let answers = shows(point, &suspects);
        untold.push(point);
        for (answer, rest) in [
            (Some(true), open.start..point),
            (Some(false), point + 1..open.end),
            (None, open),
        ] {
            let alike = suspects.iter().zip(&answers).filter(|it| *it.1 == answer);
            searches.push((rest, alike.map(|it| *it.0).collect(), untold.clone()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_suspect_gets_its_own_point_and_silent_points_are_counted() {
        let mut asked = Vec::new();
        let mut found = onsets(1..10, (1..=10).collect(), |point, starts: &[usize]| {
            asked.push(point);
            let is_told = !(5..7).contains(&point);
            let answer = |&start| is_told.then_some(point >= start);
            starts.iter().map(answer).collect()
        });
        found.sort_by_key(|it| it.0);
        for (start, onset) in &found {
            let (point, untold) = if (5..=7).contains(start) {
                (7, 2)
            } else {
                (*start, 0)
            };
            assert_eq!(*onset, Onset { point, untold }, "{start}");
        }
        asked.sort_unstable();
        assert_eq!((found.len(), asked), (10, (1..10).collect()));
    }
}
