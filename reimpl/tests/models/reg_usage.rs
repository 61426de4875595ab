//! IPRA's collector and propagation.

use regdiff_reimpl::model::View;
use regdiff_reimpl::model::reg_usage::{self, Collected, NoMask, Usage};

use crate::{Fixture, writes};

const USED: &str =
    "@table = global i8* bitcast (void ()* @f to i8*)\ndefine void @f() { ret void }";

fn view(fixture: &Fixture, index: usize) -> View<'_> {
    View {
        ir: &fixture.module.ir,
        function: &fixture.module.functions[index],
        target: &fixture.target,
        origin: fixture.origin,
    }
}

/// Which of the named registers a function clobbers whose frame objects record `saved`.
#[track_caller]
fn clobbered(llc: &str, saved: &str, code: &str, names: &str) -> String {
    let object = |(id, name)| format!("{{ id: {id}, size: 8, callee-saved-register: '${name}' }}");
    let objects: Vec<_> = saved.split_whitespace().enumerate().map(object).collect();
    let mut texts = [
        format!("f\nstack: [ {} ]", objects.join(", ")),
        code.to_owned(),
    ];
    if llc.starts_with("6 ") {
        texts = texts.map(|text| text.replace('$', "%"));
    }
    let fixture = Fixture::new(llc, USED, &[(&texts[0], &texts[1])]);
    let usage = Usage::collect(view(&fixture, 0)).unwrap();
    fixture.among(names, |reg| usage.clobbered.contains(reg))
}

#[test]
fn a_def_clobbers_its_aliases() {
    let names = "ch cl cx ecx rcx rdx";
    assert_eq!(
        clobbered("19 x86_64", "", &writes("ch"), names),
        "ch cx ecx rcx"
    );
}

#[test]
fn a_save_keeps_the_parts_but_not_the_whole() {
    let names = "rbx bl xmm6 ymm6";
    assert_eq!(
        clobbered("19 x86_64-windows", "rbx xmm6", &writes("ebx ymm6"), names),
        "ymm6"
    );
}

#[test]
fn a_save_that_the_convention_does_not_list_keeps_no_part() {
    assert_eq!(
        clobbered("19 x86_64", "rcx", &writes("ecx"), "rcx ecx"),
        "ecx"
    );
}

#[test]
fn a_def_of_a_saved_register_does_not_spread() {
    assert_eq!(
        clobbered("19 x86_64", "xmm6", &writes("xmm6"), "xmm6 ymm6"),
        ""
    );
}

#[test]
fn a_mask_counts_bit_by_bit_and_implicit_defs_spread() {
    let call = |rest| format!("CALL64pcrel32 &g, {rest}, implicit $rsp, implicit $ssp");
    let names = "rbx ebx bl";
    assert_eq!(
        clobbered("19 x86_64", "", &call("CustomRegMask($ebx)"), names),
        "rbx bl"
    );
    assert_eq!(
        clobbered("19 x86_64", "", &call("implicit-def $ebx"), names),
        names
    );
}

#[test]
fn saved_halves_cover_a_pair_only_in_llvm_7() {
    let pair = |llc| clobbered(llc, "r14d r15d", &writes("r14q"), "r14d r15d r14q");
    assert_eq!(pair("7 s390x-linux"), "");
    assert_eq!(pair("14 s390x-linux"), "r14q");
}

#[test]
fn llvm_7_takes_every_general_register_of_arm_for_saved() {
    assert_eq!(clobbered("7 armv7", "", &writes("r1 s0"), "r1 s0"), "s0");
    assert_eq!(
        clobbered("14 armv7", "", &writes("r1 s0"), "r1 s0"),
        "r1 s0"
    );
}

#[test]
fn llvm_6_trusts_the_convention_and_not_the_saves() {
    let kept = |llc| clobbered(llc, "", &writes("rbx rcx"), "rbx rcx");
    assert_eq!(kept("6 x86_64-linux"), "rcx");
    assert_eq!(kept("14 x86_64-linux"), "rbx rcx");
}

#[test]
fn only_arm_knows_about_veneers() {
    assert_eq!(clobbered("19 armv7", "", "", "r11 r12"), "r12");
    assert_eq!(clobbered("19 aarch64", "", "", "x16 x17"), "");
}

#[test]
fn entries_are_sorted_by_name_and_left_out_for_unused_functions() {
    let ir = "@table = global [2 x ptr] [ptr @b, ptr @a]
define void @b() { ret void }
define void @unused() { ret void }
define void @a() { ret void }";
    let functions = [("b", &*writes("x5")), ("unused", ""), ("a", "")];
    let fixture = Fixture::new("14 riscv64", ir, &functions);
    assert_eq!(
        reg_usage::print(&fixture.module, &fixture.target, fixture.origin),
        "a Clobbered Registers: \nb Clobbered Registers: $x5 $x4_pd \n"
    );
}

#[test]
fn a_block_address_is_a_use_until_llvm_21() {
    let ir = "@label = global ptr blockaddress(@f, %end)
define void @f() {\nbr label %end\nend:\nret void\n}";
    let has_entry = |llc| Usage::has_entry(view(&Fixture::new(llc, ir, &[("f", "")]), 0));
    assert!(has_entry("20 x86_64"));
    assert!(!has_entry("21 x86_64"));
}

#[test]
fn a_block_address_operand_uses_the_function_that_it_names() {
    let ir = "define void @f() { ret void }\ndefine void @g() {\nbr label %end\nend:\nret void\n}";
    let code = "$rax = LEA64r $rip, 1, $noreg, blockaddress(@g, %ir-block.end), $noreg";
    let fixture = Fixture::new("19 x86_64", ir, &[("f", code), ("g", "")]);
    assert!(!Usage::has_entry(view(&fixture, 0)));
    assert!(Usage::has_entry(view(&fixture, 1)));
}

#[test]
fn a_mask_reaches_the_callers_of_an_exact_definition_that_came_first() {
    let propagated = |llc, linkage, is_collected| {
        let ir = format!(
            "define {linkage} void @g() {{ ret void }}\ndefine void @f() {{\ncall void @g()\nret void\n}}"
        );
        let call = "CALL64pcrel32 @g, csr_64, implicit $rsp, implicit $ssp";
        let functions = [
            ("g", &*writes("cl")),
            ("f\nframeInfo: { hasCalls: true }", call),
        ];
        let fixture = Fixture::new(llc, &ir, &functions);
        let (callee, caller) = (view(&fixture, 0), view(&fixture, 1));
        let mut collected = Collected::new(&fixture.module.ir);
        if is_collected {
            collected.insert(callee, Usage::of(callee).mask());
        }
        let mask = collected.mask_for(caller, &caller.function.blocks[0].instrs[0]);
        mask.map(|mask| fixture.among("rax rcx ch", |reg| mask.preserves(reg)))
    };
    let narrowed = Ok("rax ch".to_owned());
    assert_eq!(propagated("19 x86_64", "internal", true), narrowed);
    assert_eq!(propagated("7 x86_64", "weak", true), narrowed);
    assert_eq!(
        propagated("19 x86_64", "weak", true),
        Err(NoMask::Replaceable)
    );
    assert_eq!(
        propagated("19 x86_64", "internal", false),
        Err(NoMask::NotCollected)
    );
}
