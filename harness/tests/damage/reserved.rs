//! Code that overlooks a reservation: of the platform, of the user, or of the frame pointer.

use regdiff_reimpl::target::Subtarget;
use regdiff_reimpl::verify::{Judgement, Rule};

use crate::support::{Compiled, assert_breaks, targets};

const CALL: &str = "call void @outside()";

fn function(attributes: &str, body: &str) -> String {
    format!(
        "declare void @outside()\ndefine void @f() nounwind {attributes} {{\n{body}\nret void\n}}"
    )
}

fn clobber(name: &str) -> String {
    format!("call void asm sideeffect \"\", \"~{{{name}}}\"()")
}

impl Compiled {
    /// With `line` before the first call.
    fn before_call(&self, line: &str) -> Self {
        let mut instrs = self.module.functions[0].instrs();
        let call = instrs.find(|instr| instr.masks().next().is_some()).unwrap();
        self.replacing(call.line, &[line, self.line(call.line)])
    }
}

#[test]
fn a_write_to_the_platforms_register_is_caught() {
    let platforms = [
        ("arm64-apple-macosx", "", "$x18 = COPY $x0"),
        ("aarch64-pc-windows-msvc", "", "$w18 = COPY $w0"),
        ("aarch64-linux-android", "", "$x18 = COPY $x0"),
        ("aarch64-unknown-fuchsia", "", "$x18 = COPY $x0"),
        ("aarch64-linux-ohos", "", "$x18 = COPY $x0"),
        ("armv5-apple-darwin", "", "$r9 = COPY $r0"),
        (
            "armv7-none-eabi",
            "-relocation-model=rwpi",
            "$r9 = COPY $r0",
        ),
        ("powerpc-linux-gnu", "", "$r2 = COPY $r3"),
    ];
    for (triple, flag, write) in platforms {
        let flags = Vec::from_iter(flag.split_terminator(' '));
        let code = Compiled::new(triple, &flags, &function("", CALL));
        assert_eq!(code.program().preserved(0), Judgement::Sound, "{triple}");
        let damaged = code.before_call(write);
        assert_breaks(
            damaged.program().preserved(0),
            Rule::FixedRegister,
            &damaged,
        );
    }
}

#[test]
fn a_write_or_a_restore_of_the_users_register_is_caught() {
    let reservable = [
        ("aarch64-linux-gnu", "x20 x23 x28", "x0"),
        ("armv7-linux-gnueabihf", "r9", "r0"),
        ("thumbv7-linux-gnueabihf", "r9", "r0"),
        ("riscv64-linux-gnu", "x9 x18 x27", "x10"),
        ("x86_64-linux-gnu", "r12 r15", "rax"),
    ];
    let mut count = 0;
    for (triple, names, other) in reservable {
        for name in names.split(' ') {
            let flag = format!("-mattr=+reserve-{name}");
            let reserving = |body: &str| {
                Compiled::new(triple, &[], &function("", body)).held_to(("", ""), &[&flag])
            };
            let code = reserving(CALL);
            // Only recent releases can reserve a register on x86.
            if !Subtarget::new(&code.target, |_| None).has_feature(&flag["-mattr=+".len()..]) {
                continue;
            }
            assert_eq!(code.program().preserved(0), Judgement::Sound, "{triple}");
            let damaged = code.before_call(&format!("${name} = COPY ${other}"));
            assert_breaks(
                damaged.program().preserved(0),
                Rule::FixedRegister,
                &damaged,
            );

            let set_here = reserving(&clobber(name));
            // Only the callee is left to set it.
            let saved = reserving(&format!("{}\n{CALL}", clobber(name)));
            let lines = saved
                .text
                .lines()
                .filter(|line| !line.contains("INLINEASM"));
            let set_by_callee = saved.with_lines(&Vec::from_iter(lines));
            for damaged in [set_here, set_by_callee] {
                assert_breaks(
                    damaged.program().preserved(0),
                    Rule::ReservedRestored,
                    &damaged,
                );
            }
            count += 1;
        }
    }
    assert!(count >= 8, "only {count} registers");
}

#[test]
fn a_frame_pointer_that_leads_nowhere_at_a_call_is_caught() {
    let writes = [
        ("rbp", "$rbp = COPY $rax"),
        ("ebp", "$ebp = COPY $eax"),
        ("fp", "$fp = COPY $x0"),
        ("r11", "$r11 = COPY $r0"),
        ("r31", "$x31 = COPY $x3"),
        ("x8", "$x8 = COPY $x10"),
        ("r11", "$r11d = COPY $r2d"),
        ("$r22", "$r22 = COPY $r4"),
    ];
    for ((triple, ..), (name, write)) in targets().into_iter().zip(writes) {
        for policy in ["all", "non-leaf"] {
            let attribute = format!("\"frame-pointer\"=\"{policy}\"");
            let code = Compiled::new(triple, &[], &function(&attribute, CALL));
            assert_eq!(code.program().preserved(0), Judgement::Sound, "{triple}");
            let damaged = code.before_call(write);
            assert_breaks(damaged.program().preserved(0), Rule::FrameChain, &damaged);
        }
        // The register is saved, so only the reservation makes its use wrong.
        let body = format!("{}\n{CALL}", clobber(name));
        let code = Compiled::new(triple, &[], &function("\"frame-pointer\"=\"none\"", &body));
        let code = code.before_call(write);
        assert_eq!(code.program().preserved(0), Judgement::Sound, "{triple}");
        let damaged = code.held_to(("\"none\"", "\"reserved\""), &[]);
        assert_breaks(damaged.program().preserved(0), Rule::FrameChain, &damaged);
    }
}
