//! `values` proves the work of the allocator and the late passes, and notices one wrong instruction in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::mir::{Function, Module};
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

/// Work for the late passes: a jump table, short arms, neighbouring accesses, an atomic loop, and an
/// end that all such functions share.
fn branchy(number: usize, g: &mut Gen) -> String {
    let [mut cases, mut arms, mut phis] = [const { String::new() }; 3];
    for (case, operation) in ["add", "xor", "sub", "mul", "shl"].iter().enumerate() {
        let operand = 2 + u8::arbitrary(g) % 29;
        writeln!(cases, "i32 {case}, label %arm{case}").unwrap();
        writeln!(arms, "arm{case}:\n%v{case} = {operation} i32 %low, {operand}\nstore volatile i32 %v{case}, i32* %p\nbr label %join").unwrap();
        write!(phis, ", [%v{case}, %arm{case}]").unwrap();
    }
    let size = if number > 0 { "minsize optsize" } else { "" };
    format!(
        "define i32 @late{number}(i32* %p, i32* %q, i32 %k) nounwind {size} {{\nentry:\n\
         %next = getelementptr i32, i32* %q, i32 1\n%low = load i32, i32* %q\n%high = load i32, i32* %next\n\
         switch i32 %k, label %join [\n{cases}]\n{arms}join:\n%v = phi i32 [%high, %entry]{phis}\n\
         %less = icmp slt i32 %v, %high\nbr i1 %less, label %keep, label %swap\n\
         keep:\nstore i32 %v, i32* %q\nbr label %swap\n\
         swap:\n%old = atomicrmw nand i32* %p, i32 %v monotonic\n%a = call i32 @more(i32 %old, i32 {number})\n\
         %b = sub i32 %a, %k\n%c = mul i32 %b, %a\n%d = xor i32 %c, 77\n%e = sub i32 %d, %b\n\
         store i32 %d, i32* %q\nstore i32 %e, i32* %next\nret i32 %c\n}}\n"
    )
}

/// With atomic instructions and the outliner, on the targets that have them.
pub fn generated_for_late_passes(g: &mut Gen) -> Vec<Source> {
    let mut sources = generated(g);
    let thumb = "thumbv7-linux-gnueabihf".to_owned();
    sources.push(Source {
        name: thumb.clone(),
        triple: thumb,
        flags: Vec::new(),
        ir: sources[0].ir.clone(),
    });
    for source in &mut sources {
        source.ir.extend((0..3).map(|number| branchy(number, g)));
        if source.triple.starts_with("riscv") {
            source.flags.push("-mattr=+m,+a".to_owned());
        }
        if !source.triple.starts_with("i686") {
            source.flags.push("-enable-machine-outliner".to_owned());
        }
    }
    sources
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

const ALLOCATION: [&str; 3] = ["register-coalescer", "prologepilog", "postrapseudos"];
pub const WHOLE_SPAN: [&str; 2] = ["phi-node-elimination", THE_END];
/// This pass is in no pipeline, so llc runs all the others.
const THE_END: &str = "machineinstr-printer";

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

pub fn target_of(source: &Source) -> Target {
    let flags: Vec<&str> = source.flags.iter().map(String::as_str).collect();
    Target::new(major(), &source.triple, options(&flags)).unwrap()
}

/// The code before each of the passes. `REGDIFF_CORPUS_FUNCTIONS` keeps only so many functions of
/// a file, which are drawn in proportion to their size, and those that the outliner adds.
pub fn snapshots(source: &Source, target: &Target, passes: &[&str], g: &mut Gen) -> Vec<Module> {
    let mut modules = Vec::from_iter(passes.iter().map(|pass| {
        let stop = format!("-stop-before={}", LLC.spell_pass(pass));
        let flags = Vec::from_iter(source.flags.iter().chain([&stop]).map(String::as_str));
        let text = llc(&source.triple, &flags, &source.ir);
        parse_printed(std::str::from_utf8(&text).unwrap(), target).unwrap()
    }));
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
            (module.functions).retain(|it| drawn.contains(&it.name) || is_outlined(it));
        }
    }
    modules
}

fn is_outlined(function: &Function) -> bool {
    function.name.starts_with("OUTLINED_FUNCTION")
}

/// A damage to a function, or to outlined code that it calls.
struct Wound {
    judged: usize,
    /// The function with the damaged instruction.
    holder: usize,
    damage: Damage,
}

/// A correct module at two points of its compilation.
struct Versions<'a> {
    name: &'a str,
    target: &'a Target,
    before: &'a Module,
    after: &'a Module,
    /// The pass that follows the later one.
    end: &'a str,
}

impl Versions<'_> {
    fn report(&self, index: usize, what: &str, kept: &Kept) {
        let function = &self.after.functions[index].name;
        let (name, end) = (self.name, self.end);
        println!("{name} {function} up to {end}, {what}: {kept:?}");
    }

    /// The functions that are proved without damage.
    fn proved(&self) -> Vec<usize> {
        let comparison = Comparison::new(self.before, self.after, self.target);
        let is_proved = |&index: &usize| {
            let names = [self.before, self.after].map(|it| &it.functions[index].name);
            assert_eq!(names[0], names[1]);
            assert_eq!(comparison.unsupported(index), None);
            let kept = comparison.values([index; 2], Reading::Hardware);
            assert!(!matches!(kept, Kept::Lost(_)), "{}: {kept:?}", self.name);
            if kept != Kept::All {
                self.report(index, "undamaged", &kept);
            }
            kept == Kept::All
        };
        (0..self.before.functions.len()).filter(is_proved).collect()
    }

    fn wound(&self, slip: Slip, judged: usize, holder: usize, g: &mut Gen) -> Option<Wound> {
        Some(Wound {
            judged,
            holder,
            damage: slip.choose(&self.after.functions[holder], self.target, g)?,
        })
    }

    /// One damage in the outlined code that any of `callers` calls.
    fn outlined_wound(&self, slip: Slip, callers: &[usize], g: &mut Gen) -> Option<Wound> {
        let (functions, mut wounds) = (&self.after.functions, Vec::new());
        for &caller in callers {
            for callee in functions[caller].instrs().filter_map(|it| it.symbol()) {
                let is_body = |it: &Function| is_outlined(it) && *it.name == *callee.name;
                let body = functions.iter().position(is_body);
                wounds.extend(body.and_then(|body| self.wound(slip, caller, body, g)));
            }
        }
        (!wounds.is_empty()).then(|| wounds.swap_remove(usize::arbitrary(g) % wounds.len()))
    }

    /// No function may have two of the wounds.
    fn fates(&self, slip: Slip, wounds: &[Wound]) -> Vec<Fate> {
        let mut damaged = self.after.clone();
        for wound in wounds {
            wound.damage.apply(&mut damaged.functions[wound.holder]);
        }
        let comparison = Comparison::new(self.before, &damaged, self.target);
        let fate = |wound: &Wound| {
            let victim = wound.damage.victim(&self.after.functions[wound.holder]);
            let kept = comparison.values([wound.judged; 2], Reading::Hardware);
            let fate = match kept {
                Kept::Lost(_) => return Fate::Unsound,
                Kept::Unproved(_) => Fate::Unproved,
                Kept::All => self.fate_of_proved(&damaged, wound.judged, victim.line),
            };
            let (text, line) = (print_instr(victim, self.target), victim.line);
            let what = format!("{slip:?} at line {line}, `{text}`, {fate:?}");
            self.report(wound.judged, &what, &kept);
            fate
        };
        wounds.iter().map(fate).collect()
    }

    fn fate_of_proved(&self, damaged: &Module, index: usize, line: u32) -> Fate {
        let preserved =
            |module| Program::new(module, self.target, Stage::PrologueInserted).preserved(index);
        if self.end != ALLOCATION[1]
            && matches!(
                [self.after, damaged].map(preserved),
                [Judgement::Sound, Judgement::Faults(_)]
            )
        {
            return Fate::LeftToPreserved;
        }
        let runs = Comparison::new(self.after, damaged, self.target).runs_through([index; 2], line);
        println!("runs through line {line}: {runs:?}");
        match runs {
            Ok(1..) => Fate::Harmless,
            _ => Fate::Missed,
        }
    }
}

/// Damages the code before each pass but the first, and holds it against the code before the previous
/// one. Of the damages that do harm, 80% must be `unsound`, and of each kind the given percentage for
/// generated or for real code. Returns how many of the damages were in outlined code.
fn assert_damage_is_noticed(
    passes: &[&str],
    generate: fn(&mut Gen) -> Vec<Source>,
    [of_generated, of_real]: [usize; 2],
) -> usize {
    let g = &mut Gen::from_size_and_seed(100, 13);
    let real = corpus::sources();
    let (least_proved, least_caught) = match real {
        Some(_) => (97, of_real),
        None => (100, of_generated),
    };
    let (mut proved, mut outlined) = (Share::default(), 0);
    let mut fates = BTreeMap::<Slip, BTreeMap<Fate, usize>>::new();
    for source in real.unwrap_or_else(|| generate(g)) {
        let target = target_of(&source);
        let modules = snapshots(&source, &target, passes, g);
        for (pair, end) in modules.windows(2).zip(&passes[1..]) {
            let versions = Versions {
                name: &source.name,
                target: &target,
                before: &pair[0],
                after: &pair[1],
                end,
            };
            let sound = versions.proved();
            (0..pair[0].functions.len()).for_each(|it| proved.count(sound.contains(&it)));
            for slip in Slip::ALL {
                let own = sound
                    .iter()
                    .filter_map(|&it| versions.wound(slip, it, it, g));
                let mut all = versions.fates(slip, &Vec::from_iter(own));
                if let Some(wound) = versions.outlined_wound(slip, &sound, g) {
                    all.extend(versions.fates(slip, &[wound]));
                    outlined += 1;
                }
                for fate in all {
                    *fates.entry(slip).or_default().entry(fate).or_default() += 1;
                }
            }
        }
    }
    println!("proved without damage: {} of {}", proved.0, proved.1);
    println!("damages in outlined code: {outlined}");
    fates
        .iter()
        .for_each(|(slip, counts)| println!("{slip:?}: {counts:?}"));
    assert!(proved.reaches(least_proved));
    let total = |fate| fates.values().filter_map(|it| it.get(&fate)).sum();
    let (unsound, unproved) = (total(Fate::Unsound), total(Fate::Unproved));
    println!("all: {unsound} unsound, {unproved} unproved");
    assert!(Share(unsound, unsound + unproved).reaches(80));
    for slip in Slip::ALL {
        let count = |fate| fates[&slip].get(&fate).copied().unwrap_or(0);
        assert_eq!(count(Fate::Missed), 0, "{slip:?} was proved");
        let harmful = count(Fate::Unsound) + count(Fate::Unproved);
        assert!(
            Share(count(Fate::Unsound), harmful).reaches(least_caught),
            "{slip:?}"
        );
    }
    outlined
}

#[test]
fn one_wrong_instruction_of_the_allocator_is_unsound() {
    assert_damage_is_noticed(&ALLOCATION, generated, [95, 80]);
}

/// A file has one span here, so the kinds that need a spill are few, and come from the largest functions.
#[test]
fn one_wrong_instruction_in_the_final_code_is_unsound() {
    let outlined = assert_damage_is_noticed(&WHOLE_SPAN, generated_for_late_passes, [80, 70]);
    assert!(outlined > 0 || corpus::sources().is_some());
}

/// A proof that fails on correct code is followed by this search, which must then find nothing.
#[test]
fn correct_code_has_no_witness() {
    let (g, mut runs) = (&mut Gen::from_size_and_seed(100, 14), 0);
    for source in corpus::sources().unwrap_or_else(|| generated_for_late_passes(g)) {
        let target = target_of(&source);
        let modules = snapshots(&source, &target, &WHOLE_SPAN, g);
        let comparison = Comparison::new(&modules[0], &modules[1], &target);
        let functions = &modules[0].functions;
        for index in BTreeSet::from([0, functions.len() - 1]) {
            let function = &functions[index];
            let line = g.choose(&Vec::from_iter(function.instrs())).unwrap().line;
            let outcome = comparison.runs_through([index; 2], line);
            assert!(
                !matches!(outcome, Err(Kept::Lost(_))),
                "{} {}: {outcome:?}",
                source.name,
                function.name
            );
            runs += outcome.unwrap_or(0);
        }
    }
    println!("{runs} runs");
    assert!(runs > 0);
}
