//! What the records of one llc mean in the light of another's.

use std::collections::HashMap;

use crate::verdict::{Record, Verdict};

/// `records` are those of one case, oldest llc first.
pub fn across_versions(records: &mut [Record]) {
    excuse_older_versions(records);
    let mut done = 0;
    while let Some(first) = records.get(done) {
        let count = (records[done..].iter())
            .take_while(|it| it.origin.llc == first.origin.llc)
            .count();
        let (older, rest) = records.split_at_mut(done);
        note_earlier_proofs(older, &mut rest[..count]);
        done += count;
    }
}

/// A proof that used to go through is the likeliest to fail for a fault.
pub(super) fn note_earlier_proofs(older: &[Record], records: &mut [Record]) {
    for record in records
        .iter_mut()
        .filter(|it| it.verdict() == Verdict::Unproved)
    {
        let is_its_proof = |old: &&Record| {
            old.verdict() == Verdict::Sound
                && (old.check, &old.outcome.function) == (record.check, &record.outcome.function)
                && (old.origin.configuration == record.origin.configuration || record.in_build)
        };
        let proof = older.iter().rfind(is_its_proof);
        record.proved_with = proof
            .map(|it| it.origin.llc.clone())
            .or(record.proved_with.take());
    }
}

/// An llc that refuses what a newer one judges is too old for the case, and the case is not at fault.
fn excuse_older_versions(records: &mut [Record]) {
    let judged = records
        .iter()
        .filter(|record| record.verdict().is_judgement());
    let newest: HashMap<_, _> = judged
        .map(|record| (&record.origin.configuration, &record.origin.llc))
        .collect();
    let is_too_old = |record: &Record| {
        let refused = matches!(
            record.outcome.rule.as_deref(),
            Some("syntax" | "cpu" | "flags" | "refused" | "verifier")
        );
        let newer = newest
            .get(&record.origin.configuration)
            .is_some_and(|&llc| *llc > record.origin.llc);
        // Bitcode that cannot be read tells no flags, so any configuration of a newer llc counts.
        let is_unreadable = record.outcome.rule.as_deref() == Some("bitcode")
            && newest.values().any(|&llc| *llc > record.origin.llc);
        record.verdict() == Verdict::Invalid
            && (refused && newer || is_unreadable)
            && !record.expected
    };
    let too_old: Vec<_> = (0..records.len())
        .filter(|&index| is_too_old(&records[index]))
        .collect();
    for index in too_old {
        records[index].outcome.verdict = Verdict::Skipped;
        // The code that ships is the newer one's.
        records[index].in_build = false;
    }
}
