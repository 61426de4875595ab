//! Code that overlooks a clobber in the IR, or gives a call the mask of another convention.

use regdiff_reimpl::mir::MaskOperand;
use regdiff_reimpl::verify::{Comparison, Judgement, Kept, Reading, Rule};

use crate::support::{Compiled, LLC, assert_breaks, llc, targets};

/// For each of the [`targets`], its features, and other names and widths of registers that C preserves.
const SPELLINGS: [(&str, &str); 8] = [
    ("", "bl bh bx ebx RBX r12b r13w r14d r15l rbp"),
    ("", "bl si di rbx ebp"),
    ("", "w19 r20 x29 w29 fp b8 h9 s10 q11 v12 z13"),
    ("+neon", "v1 v5 sb sl fp s16 s31 q4 q7"),
    ("", "14 r31 fr14 vs15 vs52 cr2"),
    ("", "s0 fp s1 s2 s11"),
    ("", "v8 v15"),
    ("", "r23 s0 $s8 $fp $s9"),
];

fn assembly(constraints: &str) -> String {
    format!("call void asm sideeffect \"\", \"{constraints}\"()")
}

#[test]
fn a_dropped_clobber_is_caught_under_every_name() {
    for ((triple, saved, _), (features, others)) in targets().into_iter().zip(SPELLINGS) {
        let flag = format!("-mattr={features}");
        // The second statement has the same text, and must not hide the first.
        let (first, second) = (assembly("~{memory}"), assembly(""));
        let ir = format!("define void @f() nounwind {{\n{first}\n{second}\nret void\n}}");
        let code = Compiled::new(triple, &[&flag], &ir);
        assert_eq!(code.program().preserved(0), Judgement::Sound);
        for name in saved.split(' ').chain(others.split(' ')) {
            let damaged = code.held_to(("~{memory}", &format!("~{{{name}}}")), &[&flag]);
            assert_breaks(damaged.program().preserved(0), Rule::CalleeSaved, &damaged);
        }
    }
}

#[test]
fn a_dropped_clobber_breaks_the_callers_mask() {
    for (triple, saved, _) in targets() {
        let ir = format!(
            "declare void @outside()\n\
             define dso_local void @f() uwtable {{\n{}\ncall void @outside()\nret void\n}}\n\
             define void @caller() nounwind {{\ncall void @f()\nret void\n}}",
            assembly("~{memory}")
        );
        let code = Compiled::new(triple, &[], &ir);
        assert_eq!(code.program().call_masks(1), Judgement::Sound);
        // The first may be saved as padding.
        let name = saved.split(' ').nth(1).unwrap();
        let damaged = code.held_to(("~{memory}", &format!("~{{{name}}}")), &[]);
        assert_breaks(
            damaged.program().call_masks(1),
            Rule::CalleeClobbers,
            &damaged,
        );
    }
}

#[test]
fn a_value_that_stays_in_a_dropped_clobber_is_lost() {
    for (triple, saved, _) in targets() {
        let ir = format!(
            "declare void @outside()\n\
             define void @f(i32* %p) nounwind {{\ncall void @outside()\n%v = load volatile i32, i32* %p\n{}\n\
             store volatile i32 %v, i32* %p\nret void\n}}",
            assembly("~{memory}")
        );
        let before = |pass: &str| {
            let point = format!("-stop-before={}", LLC.spell_pass(pass));
            let text = String::from_utf8(llc(triple, &[&point], &ir)).unwrap();
            Compiled::new(triple, &[], &ir).with_lines(&Vec::from_iter(text.lines()))
        };
        let versions = ["greedy", "prologepilog"].map(before);
        let kept = |[before, after]: &[Compiled; 2]| {
            Comparison::new(&before.module, &after.module, &after.target)
                .values([0, 0], Reading::Hardware)
        };
        assert_eq!(kept(&versions), Kept::All, "{triple}");
        // The pointer is in one of the preserved registers.
        let more = if triple.starts_with("powerpc") {
            " r30"
        } else {
            ""
        };
        let all: Vec<_> = format!("{saved}{more} fp")
            .split(' ')
            .map(|name| format!("~{{{name}}}"))
            .collect();
        let damaged = versions.map(|code| code.held_to(("~{memory}", &all.join(",")), &[]));
        let found = kept(&damaged);
        assert!(
            matches!(found, Kept::Lost(_)),
            "{found:?}\n{}",
            damaged[1].text
        );
    }
}

#[test]
fn a_call_whose_mask_keeps_more_than_its_convention_is_caught() {
    let ir = "declare void @outside()\n\
              define void @f(void ()* %p) nounwind {\ncall void @outside()\ncall void %p()\nret void\n}";
    for (triple, _, scratch) in targets() {
        let code = Compiled::new(triple, &[], ir);
        assert_eq!(code.program().call_masks(0), Judgement::Sound);
        let (tables, mut count) = (&code.target.tables, 0);
        let mut names = scratch.split(' ').map(|name| name.trim_start_matches('$'));
        let spellings = |name: &str| tables.reg(name).or(tables.reg(&format!("{name}d")));
        let scratch = names.find_map(spellings).unwrap();
        for call in code.module.functions[0].instrs() {
            let Some(MaskOperand::Named(own)) = call.masks().next() else {
                continue;
            };
            let wider = tables.masks().filter(|(_, name, mask)| {
                // llc gives those of thread-local variables and of guards to calls of its own.
                mask.preserves(scratch)
                    && !["tls", "cfguard", "sme", "probe"]
                        .iter()
                        .any(|it| name.contains(it))
            });
            let custom = format!("CustomRegMask(${})", tables.reg_name(scratch));
            for mask in wider.map(|(_, name, _)| name).chain([&*custom]) {
                let line = code
                    .line(call.line)
                    .replace(tables.named_mask(*own).0, mask);
                let damaged = code.replacing(call.line, &[&line]);
                assert_breaks(
                    damaged.program().call_masks(0),
                    Rule::MaskExceedsConvention,
                    &damaged,
                );
                count += 1;
            }
        }
        assert!(count >= 2, "{triple}: only {count} masks");
    }
}
