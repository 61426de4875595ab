//! `values` proves the allocator's work, and notices one wrong instruction in it.

use std::collections::BTreeMap;
use std::fmt::Write;

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::mir::Module;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::{parse_printed, print_instr};
use regdiff_reimpl::verify::{Comparison, Judgement, Kept, Program, Reading, Stage};

use crate::corpus::{self, Share, Source};
use crate::slips::{Damage, Slip};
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

const POINTS: [&str; 3] = ["register-coalescer", "prologepilog", "postrapseudos"];

/// What became of a damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Unsound,
    Unproved,
    /// It is a save or a restore, which `values` leaves to `preserved`, and that objects.
    LeftToPreserved,
    /// It is proved, and the code does the same with and without it on every run that is steered through it.
    Harmless,
    Missed,
}

/// The code at each of the [`POINTS`]. `REGDIFF_CORPUS_FUNCTIONS` keeps only so many functions of
/// a file, which are drawn in proportion to their size.
fn snapshots(source: &Source, target: &Target, g: &mut Gen) -> [Module; 3] {
    let mut modules = POINTS.map(|pass| {
        let stop = format!("-stop-before={}", LLC.spell_pass(pass));
        let flags = Vec::from_iter(source.flags.iter().chain([&stop]).map(String::as_str));
        let text = llc(&source.triple, &flags, &source.ir);
        parse_printed(std::str::from_utf8(&text).unwrap(), target).unwrap()
    });
    if let Ok(count) = std::env::var("REGDIFF_CORPUS_FUNCTIONS") {
        let functions = modules[0].functions.iter();
        let mut lots =
            Vec::from_iter(functions.flat_map(|it| it.instrs().map(|_| it.name.clone())));
        let mut drawn = Vec::new();
        while drawn.len() < count.parse().unwrap()
            && let Some(name) = g.choose(&lots).cloned()
        {
            lots.retain(|it| *it != name);
            drawn.push(name);
        }
        for module in &mut modules {
            module.functions.retain(|it| drawn.contains(&it.name));
        }
    }
    modules
}

/// Of a damage that `values` has proved.
fn fate_of_proved(
    modules: [&Module; 2],
    index: usize,
    damage: &Damage,
    target: &Target,
    has_frame: bool,
) -> Fate {
    let preserved = |module| Program::new(module, target, Stage::PrologueInserted).preserved(index);
    if has_frame
        && matches!(
            modules.map(preserved),
            [Judgement::Sound, Judgement::Faults(_)]
        )
    {
        Fate::LeftToPreserved
    } else {
        let line = damage.victim(&modules[0].functions[index]).line;
        let runs = Comparison::new(modules[0], modules[1], target).runs_through([index; 2], line);
        println!("runs through line {line}: {runs:?}");
        if matches!(runs, Ok(1..)) {
            Fate::Harmless
        } else {
            Fate::Missed
        }
    }
}

#[test]
fn correct_code_is_proved_and_one_wrong_instruction_is_unsound() {
    let g = &mut Gen::from_size_and_seed(100, 13);
    let real = corpus::sources();
    let (least_proved, least_caught) = if real.is_some() { (97, 80) } else { (100, 95) };
    let mut proved = Share::default();
    let mut fates = BTreeMap::<Slip, BTreeMap<Fate, usize>>::new();
    for source in real.unwrap_or_else(|| generated(g)) {
        let flags: Vec<&str> = source.flags.iter().map(String::as_str).collect();
        let target = Target::new(major(), &source.triple, options(&flags)).unwrap();
        for (pair, end) in snapshots(&source, &target, g).windows(2).zip(&POINTS[1..]) {
            let (before, after) = (&pair[0], &pair[1]);
            let report = |index: usize, what: &str, kept: &Kept| {
                let name = &after.functions[index].name;
                println!("{} {name} up to {end}, {what}: {kept:?}", source.name);
            };
            let comparison = Comparison::new(before, after, &target);
            let mut sound: Vec<usize> = (0..after.functions.len()).collect();
            sound.retain(|&index| {
                assert_eq!(comparison.unsupported(index), None);
                let kept = comparison.values([index; 2], Reading::Hardware);
                assert!(!matches!(kept, Kept::Lost(_)), "{}: {kept:?}", source.name);
                proved.count(kept == Kept::All);
                if kept != Kept::All {
                    report(index, "undamaged", &kept);
                }
                kept == Kept::All
            });
            for slip in Slip::ALL {
                let choose = |&index: &usize| {
                    Some((index, slip.choose(&after.functions[index], &target, g)?))
                };
                let damages: Vec<_> = sound.iter().filter_map(choose).collect();
                let mut damaged = after.clone();
                for (index, damage) in &damages {
                    damage.apply(&mut damaged.functions[*index]);
                }
                let comparison = Comparison::new(before, &damaged, &target);
                for (index, damage) in damages {
                    let kept = comparison.values([index; 2], Reading::Hardware);
                    let fate = match kept {
                        Kept::Lost(_) => Fate::Unsound,
                        Kept::Unproved(_) => Fate::Unproved,
                        Kept::All => fate_of_proved(
                            [after, &damaged],
                            index,
                            &damage,
                            &target,
                            *end == POINTS[2],
                        ),
                    };
                    *fates.entry(slip).or_default().entry(fate).or_default() += 1;
                    let victim = damage.victim(&after.functions[index]);
                    if fate != Fate::Unsound {
                        let text = print_instr(victim, &target);
                        report(
                            index,
                            &format!("{slip:?} at line {}, `{text}`, {fate:?}", victim.line),
                            &kept,
                        );
                    }
                }
            }
        }
    }
    println!("proved without damage: {} of {}", proved.0, proved.1);
    fates
        .iter()
        .for_each(|(slip, counts)| println!("{slip:?}: {counts:?}"));
    assert!(proved.reaches(least_proved));
    for slip in Slip::ALL {
        let count = |fate| fates[&slip].get(&fate).copied().unwrap_or(0);
        assert_eq!(count(Fate::Missed), 0, "{slip:?} was proved");
        let harmful = count(Fate::Unsound) + count(Fate::Unproved);
        assert!(
            Share(count(Fate::Unsound), harmful).reaches(least_caught),
            "{slip:?}"
        );
    }
}

/// A proof that fails on correct code is followed by this search, which must then find nothing.
#[test]
fn correct_code_has_no_witness() {
    let (g, mut runs) = (&mut Gen::from_size_and_seed(100, 14), 0);
    for source in corpus::sources().unwrap_or_else(|| generated(g)) {
        let flags: Vec<&str> = source.flags.iter().map(String::as_str).collect();
        let target = Target::new(major(), &source.triple, options(&flags)).unwrap();
        let [before, _, after] = snapshots(&source, &target, g);
        let function = &before.functions[0];
        let line = g.choose(&Vec::from_iter(function.instrs())).unwrap().line;
        let outcome = Comparison::new(&before, &after, &target).runs_through([0; 2], line);
        assert!(
            !matches!(outcome, Err(Kept::Lost(_))),
            "{} {}: {outcome:?}",
            source.name,
            function.name
        );
        runs += outcome.unwrap_or(0);
    }
    println!("{runs} runs");
    assert!(runs > 0);
}
