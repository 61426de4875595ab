//! Sets of LLVM majors, written as in `7 14..19 22..`. Both ends of a range are included.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Versions(Vec<RangeInclusive<u32>>);

impl Versions {
    pub fn contains(&self, major: u32) -> bool {
        self.0.iter().any(|range| range.contains(&major))
    }

    /// Exactly these majors, which must come in rising order.
    pub fn of(majors: impl IntoIterator<Item = u32>) -> Self {
        Self::joining(majors.into_iter().map(|major| major..=major))
    }

    fn joining(sorted: impl IntoIterator<Item = RangeInclusive<u32>>) -> Self {
        let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
        for range in sorted {
            match ranges.last_mut() {
                Some(last) if *range.start() <= last.end().saturating_add(1) => {
                    *last = *last.start()..=*range.end().max(last.end())
                }
                _ => ranges.push(range),
            }
        }
        Self(ranges)
    }

    /// This set, corrected by whether something is present on each of some majors, in rising order.
    /// A major that lies between two on which it is present is taken to have it too.
    pub fn revised(&self, evidence: &[(u32, bool)]) -> Self {
        let mut ranges = self.0.clone();
        for (index, &(major, present)) in evidence.iter().enumerate() {
            if present {
                let next = evidence.get(index + 1).filter(|next| next.1);
                ranges.push(major..=next.map_or(major, |next| next.0));
            } else {
                let around = |range: RangeInclusive<u32>| {
                    let below = major
                        .checked_sub(1)
                        .map(|last| *range.start()..=last.min(*range.end()));
                    let above = major
                        .checked_add(1)
                        .map(|first| first.max(*range.start())..=*range.end());
                    below
                        .into_iter()
                        .chain(above)
                        .filter(|part| !part.is_empty())
                };
                ranges = ranges.into_iter().flat_map(around).collect();
            }
        }
        ranges.sort_by_key(|range| *range.start());
        Self::joining(ranges)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Every version.
impl Default for Versions {
    fn default() -> Self {
        Self(vec![0..=u32::MAX])
    }
}

impl FromStr for Versions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |word: &str| {
            let (low, high) = word.split_once("..").unwrap_or((word, word));
            let bound = |text: &str, open| {
                if text.is_empty() {
                    Some(open)
                } else {
                    text.parse().ok()
                }
            };
            Some(bound(low, 0)?..=bound(high, u32::MAX)?).filter(|range| !range.is_empty())
        };
        let ranges: Option<Vec<_>> = text.split_whitespace().map(range).collect();
        ranges.filter(|ranges| !ranges.is_empty()).map(Self).ok_or_else(|| {
            format!("`{}` is not a set of major versions, such as `19`, `14..`, `..19` or `7 14..16`", text.trim())
        })
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = self
            .0
            .iter()
            .map(|range| match (*range.start(), *range.end()) {
                (0, u32::MAX) => "..".to_owned(),
                (0, high) => format!("..{high}"),
                (low, u32::MAX) => format!("{low}.."),
                (low, high) if low == high => low.to_string(),
                (low, high) => format!("{low}..{high}"),
            });
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}

impl TryFrom<String> for Versions {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Versions> for String {
    fn from(versions: Versions) -> Self {
        versions.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_revises_only_the_majors_that_it_bears_on() {
        let revised = |old: &str, evidence: &[_]| {
            old.parse::<Versions>()
                .unwrap()
                .revised(evidence)
                .to_string()
        };
        assert_eq!(
            revised("7", &[(14, true), (19, true), (22, false)]),
            "7 14..19"
        );
        assert_eq!(revised("14..", &[(19, false)]), "14..18 20..");
        assert_eq!(revised("19", &[(19, false)]), "");
    }
}
