//! Printing MIR and parsing it again is the identity, and bad text is refused with its place.

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::mir::{Function, Instr, MaskOperand, Operand, RegFlags, RegOperand};
use regdiff_reimpl::reg::{PhysReg, RegMask};
use regdiff_reimpl::target::{Options, Target};
use regdiff_reimpl::text::{parse_module, print_function};

const TRIPLES: [&str; 7] = [
    "x86_64",
    "i686",
    "aarch64",
    "armv7",
    "powerpc64le",
    "riscv64",
    "s390x",
];

fn target(major: u32, triple: &str) -> Target {
    Target::new(major, triple, Options::default()).unwrap()
}

fn file(header: &str, instr: &str) -> String {
    format!("---\nname: f\n{header}body: |\n  bb.0:\n    {instr}\n...\n")
}

fn function(text: &str, target: &Target) -> Function {
    let module = parse_module(text, target);
    module
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
        .functions
        .remove(0)
}

fn some_regs(g: &mut Gen, target: &Target) -> Vec<PhysReg> {
    let all: Vec<PhysReg> = target.tables.regs().collect();
    (0..=usize::arbitrary(g) % 40)
        .map(|_| *g.choose(&all).unwrap())
        .collect()
}

fn operand(g: &mut Gen, target: &Target) -> Operand {
    let regs = some_regs(g, target);
    match u8::arbitrary(g) % 5 {
        0 => Operand::imm(i64::arbitrary(g)),
        1 => Operand::LiveOut(Box::new(regs.into())),
        2 => Operand::Mask(MaskOperand::Custom(Box::new(RegMask::preserving(
            regs.into(),
        )))),
        3 => {
            let masks: Vec<_> = target.tables.masks().map(|(id, ..)| id).collect();
            Operand::Mask(MaskOperand::Named(*g.choose(&masks).unwrap()))
        }
        _ => {
            let [def, ends, undef, renamable] = [(); 4].map(|()| bool::arbitrary(g));
            let flags = RegFlags {
                implicit: true,
                def,
                dead: def && ends,
                killed: !def && ends,
                undef,
                renamable,
                ..RegFlags::default()
            };
            Operand::Reg(RegOperand::new(regs[0], flags))
        }
    }
}

#[test]
fn printing_then_parsing_is_the_identity() {
    let g = &mut Gen::from_size_and_seed(8, 1);
    for (major, triple) in [14, 22]
        .into_iter()
        .flat_map(|major| TRIPLES.map(|triple| (major, triple)))
    {
        let target = target(major, triple);
        let mut written = function(&file("", "STACKMAP 0, 0"), &target);
        let opcode = written.blocks[0].instrs[0].opcode;
        for _ in 0..50 {
            written.callee_saved = match u8::arbitrary(g) % 3 {
                0 => None,
                1 => Some(Vec::new()),
                _ => Some(some_regs(g, &target)),
            };
            let mut operands: Vec<Operand> = (0..6).map(|_| operand(g, &target)).collect();
            operands.sort_by_key(Operand::is_implicit);
            written.blocks[0].instrs = vec![Instr::new(opcode, operands.clone())];
            let text = print_function(&written, &target);
            let read = function(&text, &target);
            assert_eq!(read.callee_saved, written.callee_saved, "{text}");
            assert_eq!(read.blocks[0].instrs[0].operands, operands, "{text}");
            assert_eq!(print_function(&read, &target), text);
        }
    }
}

#[test]
fn what_no_check_interprets_is_printed_back() {
    let target = target(22, "aarch64");
    for instr in [
        "%1:_(<2 x s32>) = nsw G_ADD %0, %0",
        "%1:gpr32 = COPY killed %0.sub_32",
        "frame-setup CFI_INSTRUCTION escape 0x0f, 0x0c",
        "$x0 = ADRP target-flags(aarch64-page) &\"odd name\"",
        "$x0 = LDRXui $x1, 0, debug-instr-number 7 :: (volatile load (s64) from got, align 16)",
    ] {
        let printed = print_function(&function(&file("", instr), &target), &target);
        assert!(printed.contains(instr), "{printed}");
    }
}

#[test]
fn an_error_has_its_line_and_column() {
    let target = target(22, "x86_64");
    for (header, instr, place) in [
        ("", "STACKMAP 0, 0, CustomRegMask($rax,$nosuch)", (5, 39)),
        ("", "STACKMAP 0, 0, liveout()", (5, 28)),
        ("", "$rax = NOSUCH", (5, 12)),
        (
            "calleeSavedRegisters: [ '$rbx', 'rbp' ]\n",
            "RET64",
            (3, 34),
        ),
    ] {
        let error = parse_module(&file(header, instr), &target).unwrap_err();
        assert_eq!(
            (error.position.line, error.position.column),
            place,
            "{error}"
        );
    }
}

#[test]
fn a_duplicate_register_gets_a_warning() {
    let text = file("", "STACKMAP 0, 0, CustomRegMask($rbx,$rax,$rbx)");
    let warnings = parse_module(&text, &target(22, "x86_64")).unwrap().warnings;
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0].message.starts_with("$rbx is listed twice"));
}

/// The numbers are those that llc 22 prints for the same code.
#[test]
fn the_words_of_inline_assembly_are_read_as_their_numbers() {
    let target = target(23, "x86_64");
    let numbers = |operands: &str| -> Vec<i64> {
        let function = function(&file("", &format!("INLINEASM &\"\", {operands}")), &target);
        let instr = function.instrs().next().unwrap();
        instr.operands.iter().filter_map(Operand::as_imm).collect()
    };
    let mut classes = target.tables.classes();
    let (gr64, _) = classes.find(|(_, class)| class.name == "gr64").unwrap();
    let in_gr64 = (i64::from(gr64.0) + 1) << 16;
    for (words, expected) in [
        ("isconvergent attdialect", &[32][..]),
        (
            "sideeffect mayload maystore alignstack unwind inteldialect, imm, 4",
            &[95, 13, 4],
        ),
        (
            "attdialect, regdef-ec:GR64, def early-clobber $rax, reguse tiedto:$0, $rax(tied-def 3)",
            &[0, in_gr64 + 11, 2147483657],
        ),
        (
            "attdialect, reguse:GR64 foldable, $rax, $rdx, implicit $rcx",
            &[0, (1 << 30) + in_gr64 + 17],
        ),
        (
            "attdialect, mem:m, $rdi, 1, $noreg, 0, $noreg, mem:p, $rsi, 2, $noreg, 8, $noreg, !3",
            &[0, 262190, 1, 0, 1572910, 2, 8],
        ),
        (
            "attdialect, clobber, implicit-def early-clobber $ecx, implicit-def $rdx",
            &[0, 12],
        ),
        (
            "attdialect, regdef, implicit-def $eax, implicit-def $edx, implicit-def $rax",
            &[0, 18],
        ),
    ] {
        assert_eq!(numbers(words), expected, "{words}");
    }
    let unknown = file("", "INLINEASM &\"\", attdialect, reguse:GR65, $rax");
    let error = parse_module(&unknown, &target).unwrap_err();
    assert!(error.to_string().contains("unknown constraint `GR65`"));
}

#[test]
fn a_field_that_a_later_llvm_adds_is_no_error() {
    let header = "novel:\n  - { id: 0, list: [ a, 'b' ] }\nframeInfo:\n  novel: { deep: { er: 1 } }\n  stackSize: 24\n\
        stack:\n  - { id: 0, novel: [ 1 ], size: 8 }\nfixedStack:\n  - { id: 0, novel: x, size: 4 }\n\
        liveins:\n  - { reg: '$rdi', novel: '' }\nmachineFunctionInfo:\n  novel:\n    - a\n";
    let function = function(&file(header, "RET 0"), &target(23, "x86_64"));
    let sizes: Vec<u64> = function.frame.objects.iter().map(|it| it.size).collect();
    assert_eq!((function.frame.stack_size, sizes), (24, vec![4, 8]));
    assert_eq!(function.live_ins.len(), 1);
}
