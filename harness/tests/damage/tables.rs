//! Damage to the directives of unwind tables.

use quickcheck::Gen;
use regdiff_reimpl::verify::{Judgement, Order, Rule};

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

/// Gives `damage` each directive before a function's call, with those after it. An empty answer drops it.
fn damage_each(seed: u64, rules: &[Rule], damage: impl Fn(&str, &[&str]) -> Option<String>) {
    let g = &mut Gen::from_size_and_seed(8, seed);
    for (triple, saved, _) in targets() {
        let (code, mut count) = (Compiled::new(triple, FLAGS, &functions(saved, g)), 0);
        for (index, function) in code.module.functions.iter().enumerate() {
            let before = code.program().unwind(index, Order::Layout);
            // Some LLVMs do not describe the doubles that they save in a realigned frame on ARM.
            if triple.starts_with("arm") && code.shown(index).contains("VST1") {
                continue;
            }
            let is_right = before.judgement == Judgement::Sound || before.is_inexact;
            assert!(is_right, "{before:?}:\n{}", code.shown(index));
            let tables = &code.target.tables;
            let call = function
                .instrs()
                .find(|instr| instr.masks().next().is_some())
                .unwrap();
            let before_call = function.instrs().take_while(|instr| instr.line < call.line);
            let lines = before_call.map(|instr| (instr.line, code.line(instr.line)));
            let directives = lines.filter_map(|(number, line)| {
                Some((number, line.split_once("CFI_INSTRUCTION ")?.1))
            });
            let (numbers, texts): (Vec<u32>, Vec<&str>) = directives.unzip();
            for (place, number) in numbers.into_iter().enumerate() {
                let Some(text) = damage(texts[place], &texts[place + 1..]) else {
                    continue;
                };
                // A register that is saved as padding, and never changed, needs no rule.
                let column = texts[place]
                    .split([' ', ','])
                    .nth(1)
                    .and_then(|name| tables.reg(name.strip_prefix('$')?));
                let mut written = function
                    .instrs()
                    .take_while(|instr| instr.line <= call.line)
                    .flat_map(|instr| instr.defs());
                let is_changed = |column| {
                    tables.reg_name(column).starts_with("lr")
                        || written.any(|def| tables.overlaps(def.reg, column))
                };
                if text.is_empty() && !column.is_some_and(is_changed) {
                    continue;
                }
                let line = format!("CFI_INSTRUCTION {text}");
                let damaged =
                    code.replacing(number, &[line.as_str()][..usize::from(!text.is_empty())]);
                let after = damaged.program().unwind(index, Order::Layout);
                let is_caught = matches!(&after.judgement, Judgement::Faults(faults) if rules.contains(&faults[0].rule));
                assert!(
                    is_caught && !after.is_inexact,
                    "{after:?}:\n{}",
                    damaged.shown(index)
                );
                count += 1;
            }
        }
        assert!(count >= FUNCTIONS / 2, "{triple}: only {count} directives");
    }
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
