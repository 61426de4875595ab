//! Damage to the directives of unwind tables.

use std::collections::BTreeMap;

use quickcheck::Gen;
use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::verify::{Judgement, Order, Rule, Unwinding};

use crate::corpus::{self, Share, Source};
use crate::support::{Compiled, FUNCTIONS, clobber_some, targets};

/// ARM writes a DWARF table only for debuggers.
pub const FLAGS: &[&str] = &["-force-dwarf-frame-section"];

/// Functions with saves, and with frames that are plain, large, realigned, dynamic or made on one path only.
pub fn functions(saved: &str, g: &mut Gen) -> String {
    let locals = ["i8", "i8, i32 70000", "i8, i32 96, align 64", "i8, i32 %n"];
    let function = |number: usize| {
        let (frame, local) = (
            g.choose(&["all", "none"]).unwrap(),
            locals[number % locals.len()],
        );
        let clobber = clobber_some(saved, g);
        format!(
            "define void @f{number}(i32 %n) uwtable \"frame-pointer\"=\"{frame}\" {{\n\
             %local = alloca {local}\n%skip = icmp eq i32 %n, 0\nbr i1 %skip, label %out, label %work\n\
             work:\n{clobber}\ncall void @outside(i8* %local)\nbr label %out\nout:\nret void\n}}\n"
        )
    };
    let functions: String = (0..FUNCTIONS).map(function).collect();
    format!("declare void @outside(i8*)\n{functions}")
}

/// Takes a directive and those after it. An empty answer drops it.
type Damage = fn(&str, &[&str]) -> Option<String>;

/// The lines before a function's first call that `damage` makes wrong, each with what takes its place.
fn damaged_lines(code: &Compiled, index: usize, damage: Damage) -> Vec<(u32, String)> {
    let (function, tables) = (&code.module.functions[index], &code.target.tables);
    let is_call =
        |instr: &&Instr| instr.masks().next().is_some() && !tables.desc(instr.opcode).is_return();
    let mut before_epilogue = function.instrs().take_while(|instr| !instr.frame_destroy);
    let Some(call) = before_epilogue.find(is_call) else {
        return Vec::new();
    };
    let up_to_call = || {
        function
            .instrs()
            .take_while(|instr| instr.line <= call.line)
    };
    let directives = up_to_call().filter_map(|instr| {
        Some((
            instr.line,
            code.line(instr.line).split_once("CFI_INSTRUCTION ")?.1,
        ))
    });
    let (numbers, texts): (Vec<u32>, Vec<&str>) = directives.unzip();
    // A register that is saved as padding, and never changed, needs no rule.
    let needs_rule = |directive: &str| {
        let name = directive.split([' ', ',']).nth(1);
        let column = name.and_then(|name| tables.reg(name.strip_prefix('$')?));
        column.is_some_and(|column| {
            let mut written = up_to_call().flat_map(Instr::defs);
            tables.reg_name(column).starts_with("lr")
                || written.any(|def| tables.overlaps(def.reg, column))
        })
    };
    let replace = |(place, number): (usize, u32)| match damage(texts[place], &texts[place + 1..])? {
        text if text.is_empty() => needs_rule(texts[place]).then_some((number, text)),
        text => Some((number, format!("    CFI_INSTRUCTION {text}"))),
    };
    numbers
        .into_iter()
        .enumerate()
        .filter_map(replace)
        .collect()
}

fn is_right(unwinding: &Unwinding) -> bool {
    unwinding.judgement == Judgement::Sound || unwinding.is_inexact
}

fn breaks(unwinding: &Unwinding, rules: &[Rule]) -> bool {
    matches!(&unwinding.judgement, Judgement::Faults(faults) if rules.contains(&faults[0].rule))
        && !unwinding.is_inexact
}

fn damage_each(seed: u64, rules: &[Rule], damage: Damage) {
    let g = &mut Gen::from_size_and_seed(8, seed);
    if let Some(sources) = corpus::sources() {
        return damage_real_code(&sources, rules, damage, g);
    }
    for (triple, saved, _) in targets() {
        let (code, mut count) = (Compiled::new(triple, FLAGS, &functions(saved, g)), 0);
        for index in 0..code.module.functions.len() {
            let before = code.program().unwind(index, Order::Layout);
            // Some LLVMs do not describe the doubles that they save in a realigned frame on ARM.
            if triple.starts_with("arm") && code.shown(index).contains("VST1") {
                continue;
            }
            assert!(is_right(&before), "{before:?}:\n{}", code.shown(index));
            for (number, line) in damaged_lines(&code, index, damage) {
                let damaged = code.replacing(number, &[line.trim()]);
                let after = damaged.program().unwind(index, Order::Layout);
                assert!(
                    breaks(&after, rules),
                    "{after:?}:\n{}",
                    damaged.shown(index)
                );
                count += 1;
            }
        }
        assert!(count >= FUNCTIONS / 2, "{triple}: only {count} directives");
    }
}

/// One directive of each function, drawn at random.
fn damage_real_code(sources: &[Source], rules: &[Rule], damage: Damage, g: &mut Gen) {
    let mut caught = BTreeMap::<&str, Share>::new();
    for source in sources {
        let flags = source
            .flags
            .iter()
            .map(String::as_str)
            .chain(FLAGS.iter().copied());
        let code = Compiled::new(&source.triple, &Vec::from_iter(flags), &source.ir);
        let program = code.program();
        let changes: Vec<_> = (0..code.module.functions.len())
            .filter(|&index| is_right(&program.unwind(index, Order::Layout)))
            .filter_map(|index| {
                Some((
                    index,
                    g.choose(&damaged_lines(&code, index, damage))?.clone(),
                ))
            })
            .collect();
        let mut lines: Vec<&str> = code.text.lines().collect();
        for (_, (number, line)) in &changes {
            lines[*number as usize - 1] = line;
        }
        let damaged = code.with_lines(&lines);
        let program = damaged.program();
        for &(index, (number, _)) in &changes {
            let is_caught = breaks(&program.unwind(index, Order::Layout), rules);
            caught.entry(&source.triple).or_default().count(is_caught);
            if !is_caught {
                let name = &code.module.functions[index].name;
                println!("{} {name}: missed {}", source.name, code.line(number));
            }
        }
    }
    for (triple, share) in &caught {
        println!("{rules:?} on {triple}: {} of {}", share.0, share.1);
    }
    assert!(!caught.is_empty() && caught.values().all(|share| share.reaches(97)));
}

fn shifted(directive: &str, by: i64) -> String {
    let (head, number) = directive.rsplit_once(' ').unwrap();
    format!("{head} {}", number.parse::<i64>().unwrap() + by)
}

fn sets_frame_size(directive: &str) -> bool {
    directive.starts_with("def_cfa_offset ") || directive.starts_with("def_cfa ")
}

#[test]
fn a_wrong_frame_size_is_caught() {
    damage_each(9, &[Rule::FrameAddress], |directive, later| {
        let is_final =
            sets_frame_size(directive) && !later.iter().any(|other| sets_frame_size(other));
        is_final.then(|| shifted(directive, 16))
    });
}

#[test]
fn a_wrong_place_for_a_save_is_caught() {
    damage_each(
        10,
        &[Rule::RegisterRule, Rule::ReturnAddressRule],
        |directive, later| is_last_rule(directive, later).then(|| shifted(directive, -8)),
    );
}

#[test]
fn a_missing_rule_is_caught() {
    damage_each(
        11,
        &[Rule::RegisterRule, Rule::ReturnAddressRule],
        |directive, later| is_last_rule(directive, later).then(String::new),
    );
}

fn is_last_rule(directive: &str, later: &[&str]) -> bool {
    let column = directive.split(',').next().unwrap();
    directive.starts_with("offset ")
        && !later
            .iter()
            .any(|other| other.split(',').next() == Some(column))
}

#[test]
fn the_frame_is_followed_through_a_probing_loop() {
    let ir = "declare void @outside(i8*)\n\
              define void @f() uwtable \"probe-stack\"=\"inline-asm\" {\n\
              %local = alloca i8, i32 200000\ncall void @outside(i8* %local)\nret void\n}";
    for triple in [
        "x86_64-linux-gnu",
        "i686-linux-gnu",
        "powerpc64le-linux-gnu",
        "s390x-linux-gnu",
    ] {
        let code = Compiled::new(triple, &[], ir);
        assert!(
            code.module.functions[0].blocks.len() > 1,
            "{}",
            code.shown(0)
        );
        let unwinding = code.program().unwind(0, Order::Layout);
        assert!(
            unwinding.judgement == Judgement::Sound || unwinding.is_inexact,
            "{unwinding:?}"
        );
        // With half the step, a loop with a count makes half the frame, and the others are as right as before.
        let mut numbers = code.module.functions[0].blocks[1]
            .instrs
            .iter()
            .map(|instr| instr.line);
        let step = numbers
            .find(|&number| code.line(number).contains("4096"))
            .unwrap();
        let halved = code.replacing(step, &[&code.line(step).replace("4096", "2048")]);
        let after = halved.program().unwind(0, Order::Layout);
        let is_unsound = matches!(after.judgement, Judgement::Faults(_)) && !after.is_inexact;
        assert_eq!(is_unsound, triple.starts_with("powerpc"), "{after:?}");
    }
}

#[test]
fn a_wrong_signing_state_and_a_wrong_expression_are_caught() {
    let ir = "declare void @outside(<vscale x 4 x i32>*)\n\
              define void @f() uwtable \"sign-return-address\"=\"all\" {\n\
              %v = alloca <vscale x 4 x i32>\ncall void @outside(<vscale x 4 x i32>* %v)\nret void\n}";
    let code = Compiled::new("aarch64-linux-gnu", &["-mattr=+sve"], ir);
    let at_calls = |code: &Compiled| match code.program().unwind(0, Order::Layout) {
        unwinding if unwinding.is_inexact => None,
        unwinding => match unwinding.judgement {
            Judgement::Faults(faults) => Some(faults[0].rule),
            judgement => {
                assert_eq!(judgement, Judgement::Sound);
                None
            }
        },
    };
    let first = |word| {
        let mut numbers = code.module.functions[0].instrs().map(|instr| instr.line);
        numbers
            .find(|&number| code.line(number).contains(word))
            .unwrap()
    };
    assert_eq!(at_calls(&code), None);
    assert_eq!(
        at_calls(&code.replacing(first("negate_ra"), &[])),
        Some(Rule::SigningState)
    );
    assert_eq!(
        at_calls(&code.replacing(first("escape"), &[])),
        Some(Rule::FrameAddress)
    );
    // The last operation adds the scalable part, and now subtracts it.
    let subtracting = format!(
        "{}1c",
        code.line(first("escape")).strip_suffix("22").unwrap()
    );
    assert_eq!(
        at_calls(&code.replacing(first("escape"), &[&subtracting])),
        Some(Rule::FrameAddress)
    );
}
