//! `values` proves the allocator's work, and notices one wrong instruction in it.

use std::collections::BTreeMap;
use std::fmt::Write;

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::mir::Module;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::parse_printed;
use regdiff_reimpl::verify::{Comparison, Kept, Reading};

use crate::corpus::{self, Share, Source};
use crate::slips::Slip;
use crate::support::{FUNCTIONS, LLC, llc, major, options, targets};

const VALUES: usize = 36;

/// More values than any target has registers go round a loop with a call, and each is stored in the end.
fn crowded(number: usize, g: &mut Gen) -> String {
    let [mut entry, mut phis, mut body, mut exit] = [const { String::new() }; 4];
    for value in 0..VALUES {
        let operation = g.choose(&["add", "xor", "sub", "mul"]).unwrap();
        let other = (value + 1 + usize::arbitrary(g) % (VALUES - 1)) % VALUES;
        writeln!(entry, "%in{value} = load volatile i32, i32* %p").unwrap();
        writeln!(
            phis,
            "%old{value} = phi i32 [%in{value}, %entry], [%new{value}, %loop]"
        )
        .unwrap();
        writeln!(
            body,
            "%new{value} = {operation} i32 %old{value}, %old{other}"
        )
        .unwrap();
        writeln!(exit, "%out{value} = getelementptr i32, i32* %p, i32 {value}\n%sum{value} = add i32 %new{value}, {}\nstore volatile i32 %sum{value}, i32* %out{value}", 2 + value).unwrap();
    }
    format!(
        "define void @f{number}(i32* %p) nounwind {{\nentry:\n{entry}br label %loop\nloop:\n{phis}\
         %r = call i32 @more(i32 %old1, i32 %old2)\n{body}%c = icmp eq i32 %r, 0\nbr i1 %c, label %exit, label %loop\n\
         exit:\n{exit}ret void\n}}\n"
    )
}

pub fn generated(g: &mut Gen) -> Vec<Source> {
    let source = |(triple, ..): (&str, _, _)| {
        let functions: String = (0..FUNCTIONS / 2)
            .map(|number| crowded(number, g))
            .collect();
        Source {
            name: triple.to_owned(),
            triple: triple.to_owned(),
            flags: Vec::new(),
            ir: format!("declare i32 @more(i32, i32)\n{functions}"),
        }
    };
    targets().into_iter().map(source).collect()
}

#[test]
fn correct_code_is_proved_and_one_wrong_instruction_is_unsound() {
    let g = &mut Gen::from_size_and_seed(100, 13);
    let real = corpus::sources();
    let (least_proved, least_caught) = if real.is_some() { (99, 80) } else { (100, 95) };
    let points = ["register-coalescer", "prologepilog", "postrapseudos"];
    let mut proved = [Share::default(); 2];
    let mut caught = BTreeMap::<(usize, Slip), Share>::new();
    for source in real.unwrap_or_else(|| generated(g)) {
        let flags: Vec<&str> = source.flags.iter().map(String::as_str).collect();
        let target = Target::new(major(), &source.triple, options(&flags)).unwrap();
        let snapshots: [Module; 3] = points.map(|pass| {
            let stop = format!("-stop-before={}", LLC.spell_pass(pass));
            let text = llc(&source.triple, &[&flags[..], &[&stop]].concat(), &source.ir);
            parse_printed(std::str::from_utf8(&text).unwrap(), &target).unwrap()
        });
        for (span, pair) in snapshots.windows(2).enumerate() {
            let (before, after) = (&pair[0], &pair[1]);
            let report = |index: usize, what: &str, kept: &Kept| {
                let (name, end) = (&after.functions[index].name, points[span + 1]);
                println!("{} {name} up to {end}, {what}: {kept:?}", source.name);
            };
            let comparison = Comparison::new(before, after, &target);
            let mut sound: Vec<usize> = (0..after.functions.len()).collect();
            sound.retain(|&index| {
                let kept = comparison.values([index; 2], Reading::Hardware);
                proved[span].count(kept == Kept::All);
                if kept != Kept::All {
                    report(index, "undamaged", &kept);
                }
                kept == Kept::All
            });
            for slip in Slip::ALL {
                let mut damaged = after.clone();
                let damage = |&index: &usize| {
                    Some((index, slip.make(&mut damaged.functions[index], &target, g)?))
                };
                let places: Vec<_> = sound.iter().filter_map(damage).collect();
                let comparison = Comparison::new(before, &damaged, &target);
                for (index, place) in places {
                    let kept = comparison.values([index; 2], Reading::Hardware);
                    let is_caught = matches!(kept, Kept::Lost(_));
                    caught.entry((span, slip)).or_default().count(is_caught);
                    if !is_caught {
                        report(index, &format!("{slip:?} at {place}"), &kept);
                    }
                }
            }
        }
    }
    let mut in_all = [Share::default(); 2];
    for (&(span, slip), share) in &caught {
        println!(
            "{slip:?} up to {}: {} of {}",
            points[span + 1],
            share.0,
            share.1
        );
        in_all[span] = Share(in_all[span].0 + share.0, in_all[span].1 + share.1);
    }
    for (proved, end) in proved.iter().zip(&points[1..]) {
        println!("proved up to {end}: {} of {}", proved.0, proved.1);
    }
    assert_eq!(caught.len(), 2 * Slip::ALL.len());
    assert!(proved.iter().all(|share| share.reaches(least_proved)));
    // A copy or reload may fetch what its register still holds, and nothing is lost with it.
    assert!(in_all.iter().all(|share| share.reaches(least_caught)));
}
