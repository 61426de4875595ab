//! Damage to the stack pointer, the stack objects and the registers that no function may change.

use quickcheck::Gen;
use regdiff_reimpl::mir::{Instr, Operand};
use regdiff_reimpl::text::print_instr;
use regdiff_reimpl::verify::{Judgement, Rule};

use crate::support::{Compiled, FUNCTIONS, clobber_some, targets};

/// What the damage needs of each of the [`targets`].
pub struct Spelling {
    /// Adds `N` to the stack pointer.
    pub raise: &'static str,
    pub lower: &'static str,
    /// A store's offset operand, and how many of its units make 8 bytes.
    pub offset: (usize, i64),
    /// Copies into each register that the ABI fixes.
    fixed: &'static [&'static str],
}

pub const SPELLINGS: [Spelling; 8] = [
    Spelling {
        raise: "$rsp = LEA64r $rsp, 1, $noreg, N, $noreg",
        lower: "$rsp = LEA64r $rsp, 1, $noreg, -N, $noreg",
        offset: (3, 8),
        fixed: &[],
    },
    Spelling {
        raise: "$esp = LEA32r $esp, 1, $noreg, N, $noreg",
        lower: "$esp = LEA32r $esp, 1, $noreg, -N, $noreg",
        offset: (3, 8),
        fixed: &[],
    },
    Spelling {
        raise: "$sp = ADDXri $sp, N, 0",
        lower: "$sp = SUBXri $sp, N, 0",
        offset: (2, 8),
        fixed: &[],
    },
    Spelling {
        raise: "$sp = ADDri $sp, N, 14, $noreg, $noreg",
        lower: "$sp = SUBri $sp, N, 14, $noreg, $noreg",
        offset: (2, 8),
        fixed: &[],
    },
    Spelling {
        raise: "$x1 = ADDI8 $x1, N",
        lower: "$x1 = ADDI8 $x1, -N",
        offset: (1, 8),
        fixed: &["$x2 = COPY $x3", "$x13 = COPY $x3"],
    },
    Spelling {
        raise: "$x2 = ADDI $x2, N",
        lower: "$x2 = ADDI $x2, -N",
        offset: (2, 8),
        fixed: &["$x3 = COPY $x10", "$x4 = COPY $x10"],
    },
    Spelling {
        raise: "$r15d = LAY $r15d, N, $noreg",
        lower: "$r15d = LAY $r15d, -N, $noreg",
        offset: (2, 8),
        fixed: &["$a0 = SAR $r2l", "$a1 = SAR $r2l"],
    },
    Spelling {
        raise: "$r3 = ADDI_D $r3, N",
        lower: "$r3 = ADDI_D $r3, -N",
        offset: (2, 8),
        fixed: &["$r2 = COPY $r4", "$r21 = COPY $r4"],
    },
];

/// Each target's spelling, with functions that save some registers and then run `body`.
fn compiled(seed: u64, attributes: &str, body: &str) -> Vec<(Compiled, &'static Spelling)> {
    let g = &mut Gen::from_size_and_seed(8, seed);
    let mut compile = |(triple, saved, _): (&str, &str, &str)| {
        let function = |number| {
            let clobber = clobber_some(saved, g);
            format!("define void @f{number}(i32 %a) {attributes} {{\n{clobber}\n{body}\n}}\n")
        };
        let functions: String = (0..FUNCTIONS / 2).map(function).collect();
        let declarations = "declare double @outside(i32)\ndeclare i32 @__gxx_personality_v0(...)";
        Compiled::new(triple, &[], &format!("{declarations}\n{functions}"))
    };
    targets()
        .into_iter()
        .map(&mut compile)
        .zip(&SPELLINGS)
        .collect()
}

const CALL: &str = "call double @outside(i32 %a)\nret void";

impl Compiled {
    /// Each instruction that `test` accepts, with the index of its function. Every function has one.
    pub fn picked(&self, test: impl Fn(&Instr) -> bool) -> Vec<(usize, &Instr)> {
        let mut found = Vec::new();
        for (index, function) in self.module.functions.iter().enumerate() {
            let before = found.len();
            found.extend(
                function
                    .instrs()
                    .filter(|instr| test(instr))
                    .map(|instr| (index, instr)),
            );
            assert!(
                found.len() > before,
                "nothing to damage in\n{}",
                self.shown(index)
            );
        }
        found
    }

    pub fn calls(&self) -> Vec<(usize, &Instr)> {
        self.picked(|instr| instr.masks().next().is_some())
    }

    /// The function is sound, and with `lines` in place of `instr` it breaks one of `rules`.
    #[track_caller]
    pub fn breaks(&self, (index, instr): (usize, &Instr), lines: &[&str], rules: &[Rule]) {
        assert_eq!(
            self.program().preserved(index),
            Judgement::Sound,
            "{}",
            self.shown(index)
        );
        let damaged = self.replacing(instr.line, lines);
        let judgement = damaged.program().preserved(index);
        let is_caught = matches!(&judgement, Judgement::Faults(faults) if faults.iter().any(|fault| rules.contains(&fault.rule)));
        assert!(is_caught, "{judgement:?}:\n{}", damaged.shown(index));
    }
}

#[test]
fn a_store_that_misses_its_local_is_caught() {
    let body = format!(
        "%pair = alloca [2 x i32]\n%second = getelementptr [2 x i32], [2 x i32]* %pair, i32 0, i32 1\n\
         store volatile i32 %a, i32* %second\n{CALL}"
    );
    for (code, spelling) in compiled(4, "nounwind", &body) {
        for (index, store) in
            code.picked(|instr| instr.mem_operands.iter().any(|access| access.volatile))
        {
            let (place, unit) = spelling.offset;
            for words in (-6..=12).filter(|&words| words != 0) {
                let mut moved = store.clone();
                moved.operands[place] = Operand::imm(store.imm(place).unwrap() + words * unit);
                let rules = [Rule::StackObject, Rule::ReturnAddress, Rule::CalleeSaved];
                code.breaks(
                    (index, store),
                    &[&print_instr(&moved, &code.target)],
                    &rules,
                );
            }
        }
    }
}

#[test]
fn a_clobbered_fixed_register_is_caught() {
    // Without an exit, only the callee needs the register.
    let bodies = [CALL, "call double @outside(i32 %a)\nunreachable"];
    for (code, spelling) in bodies
        .into_iter()
        .flat_map(|body| compiled(5, "nounwind", body))
    {
        for call in code.calls() {
            for clobber in spelling.fixed {
                code.breaks(
                    call,
                    &[clobber, code.line(call.1.line)],
                    &[Rule::FixedRegister],
                );
            }
        }
    }
}

#[test]
fn a_lost_release_of_the_frame_is_caught() {
    let bodies = ["", ", align 64"].map(|alignment| {
        format!("%local = alloca i32, i32 9{alignment}\nstore volatile i32 %a, i32* %local\n{CALL}")
    });
    for (code, spelling) in bodies.iter().flat_map(|body| compiled(6, "nounwind", body)) {
        let stack_pointer = code
            .target
            .tables
            .reg(&spelling.raise[1..spelling.raise.find(' ').unwrap()]);
        for (index, call) in code.calls() {
            let after_call = code.module.functions[index]
                .instrs()
                .filter(|instr| instr.line > call.line);
            let moves: Vec<&Instr> = after_call
                .filter(|instr| instr.defs().any(|def| Some(def.reg) == stack_pointer))
                .collect();
            // An earlier move is redundant where the frame pointer brings the stack pointer back.
            let is_absolute =
                |instr: &&Instr| instr.uses().all(|read| Some(read.reg) != stack_pointer);
            let release = moves.iter().copied().find(is_absolute).unwrap_or(moves[0]);
            code.breaks((index, release), &[], &[Rule::StackPointer]);
        }
    }
}

#[test]
fn a_save_below_the_stack_pointer_is_caught() {
    for (code, spelling) in compiled(7, "nounwind", CALL) {
        let [raise, lower] = [spelling.raise, spelling.lower]
            .map(|line| line.replace(" N", " 1024").replace("-N", "-1024"));
        for call in code.calls().into_iter().filter(|call| {
            code.module.functions[call.0]
                .frame
                .saved_registers()
                .next()
                .is_some()
        }) {
            code.breaks(
                call,
                &[code.line(call.1.line), &raise, &lower],
                &[Rule::BelowStack],
            );
        }
    }
}

#[test]
fn a_landing_pad_that_gets_a_lowered_stack_pointer_is_caught() {
    let body = "invoke double @outside(i32 %a) to label %fine unwind label %caught\nfine:\nret void\n\
                caught:\n%e = landingpad { i8*, i32 } catch i8* null\nret void";
    for (code, spelling) in compiled(8, "personality i32 (...)* @__gxx_personality_v0", body) {
        let [raise, lower] = [spelling.raise, spelling.lower]
            .map(|line| line.replace(" N", " 16").replace("-N", "-16"));
        // Where the arguments are pushed, the MIR does not say how much the unwinder drops.
        for call in code
            .calls()
            .into_iter()
            .filter(|_| !code.text.contains("unserializable"))
        {
            let rules = [Rule::StackPointer, Rule::ReturnAddress, Rule::CalleeSaved];
            code.breaks(call, &[&lower, code.line(call.1.line), &raise], &rules);
        }
    }
}

#[test]
fn a_scratch_register_that_a_handler_changes_is_caught() {
    let x86 = "define x86_intrcc void @f(i8* byval(i8) %frame) { ret void }";
    let handlers: [(&str, &[&str], &str, &[&str]); 4] = [
        (
            "x86_64-linux-gnu",
            &["-mattr=+avx"],
            x86,
            &["$rax = COPY $rbx", "$ymm9 = COPY $ymm0"],
        ),
        ("i686-linux-gnu", &[], x86, &["$ecx = COPY $ebx"]),
        (
            "armv7-none-eabi",
            &[],
            "define void @f() \"interrupt\"=\"IRQ\" { ret void }",
            &["$r0 = COPY $r4", "$r12 = COPY $r4"],
        ),
        (
            "riscv64-unknown-elf",
            &["-mattr=+d,+v"],
            "define void @f() \"interrupt\"=\"machine\" { ret void }",
            &["$x5 = COPY $x8", "$f3_d = COPY $f8_d", "$v9 = COPY $v0"],
        ),
    ];
    for (triple, flags, ir, clobbers) in handlers {
        let code = Compiled::new(triple, flags, ir);
        let last = code.module.functions[0].instrs().last().unwrap();
        for exit in code.picked(|instr| std::ptr::eq(instr, last)) {
            for clobber in clobbers {
                code.breaks(
                    exit,
                    &[clobber, code.line(exit.1.line)],
                    &[Rule::CalleeSaved],
                );
            }
        }
    }
}
