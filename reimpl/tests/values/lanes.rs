//! Sub-registers, tuples, implicit zeroing and operand constraints.

use regdiff_reimpl::verify::Kept;

use crate::{AARCH64, X86, compare, proved_until};

#[test]
fn a_widened_value_needs_the_zeros_that_its_def_left() {
    let before = "%0:gr32 = MOV32rr $edi; %1:gr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32bit; $rax = COPY %1; RET 0, $rax";
    proved_until(
        X86,
        before,
        "$eax = MOV32rr $edi; RET 0, $rax",
        ("$eax = MOV32rr $edi", "$rax = COPY $rdi"),
    );
}

#[test]
fn a_widened_argument_promises_no_zeros() {
    let before = "%0:gr32 = COPY $edi; %1:gr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32bit; $rax = COPY %1; RET 0, $rax";
    proved_until(
        X86,
        before,
        "$rax = COPY $rdi; RET 0, $rax",
        ("$rdi", "$rsi"),
    );
}

#[test]
fn a_byte_leaves_its_neighbours_and_a_word_does_not() {
    let before =
        "%0:gr64 = INSERT_SUBREG $rdi, $sil, %subreg.sub_8bit; $rax = COPY %0; RET 0, $rax";
    let after = "$rax = COPY $rdi; $al = MOV8rr $sil; RET 0, $rax";
    proved_until(
        X86,
        before,
        after,
        ("$al = MOV8rr $sil", "$eax = MOV32rr $esi"),
    );
    proved_until(X86, before, after, ("$al = MOV8rr", "$ah = MOV8rr"));
}

#[test]
fn the_members_of_a_tuple_keep_their_order() {
    let store = |tuple: &str| format!("ST2Twov2d {tuple}, $x0; RET_ReallyLR");
    let before = format!(
        "%0:qq = REG_SEQUENCE $q5, %subreg.qsub0, $q3, %subreg.qsub1; {}",
        store("%0")
    );
    let after = format!("$q2 = COPY $q5; {}", store("$q2_q3"));
    proved_until(AARCH64, &before, &after, ("$q2_q3", "$q3_q4"));
    proved_until(
        AARCH64,
        &before,
        &after,
        ("$q2 = COPY $q5", "$d2 = COPY $d5"),
    );
}

#[test]
fn a_mask_may_keep_half_a_register() {
    let function = |class: &str, reg: &str, letter: char| {
        format!(
            "{reg}{class} = COPY ${letter}0; BL &g, csr_aarch64_aapcs, implicit $sp; ${letter}0 = COPY {reg}; RET_ReallyLR implicit ${letter}0"
        )
    };
    assert_eq!(
        compare(
            AARCH64,
            &function(":fpr64", "%0", 'd'),
            &function("", "$d8", 'd')
        ),
        Kept::All
    );
    let wide = compare(
        AARCH64,
        &function(":fpr128", "%0", 'q'),
        &function("", "$q8", 'q'),
    );
    assert!(matches!(wide, Kept::Lost(_)));
}

#[test]
fn tied_operands_are_one_register() {
    let before =
        "%0:gr32 = SUB32rr $edi, $esi, implicit-def dead $eflags; $eax = COPY %0; RET 0, $eax";
    let after =
        "$eax = COPY $edi; $eax = SUB32rr $eax, $esi, implicit-def dead $eflags; RET 0, $eax";
    proved_until(
        X86,
        before,
        after,
        (
            "$eax = COPY $edi; $eax = SUB32rr $eax",
            "$eax = SUB32rr $edi",
        ),
    );
}

#[test]
fn an_early_clobber_overwrites_an_input_in_its_register() {
    let asm = |output: &str| format!("INLINEASM &\"\", 0, 11, def early-clobber {output}, 9, $edi");
    let before = format!("{}; $eax = COPY %0; RET 0, $eax", asm("%0:gr32"));
    let after = format!("{}; $eax = COPY $ecx; RET 0, $eax", asm("$ecx"));
    assert_eq!(compare(X86, &before, &after), Kept::All);
    assert!(matches!(
        compare(X86, &before, &after.replace("$ecx", "$edi")),
        Kept::Lost(_)
    ));
}

#[test]
fn a_bundle_is_its_members() {
    let before = "$x0 = EORXrr $x1, $x2; RET_ReallyLR implicit $x0";
    let after = "BUNDLE implicit-def $x0, implicit $x1, implicit $x2 {; $x0 = COPY $x1; $x0 = EORXrr internal $x0, $x2; }; RET_ReallyLR implicit $x0";
    proved_until(AARCH64, before, after, ("COPY $x1", "COPY $x2"));
}

#[test]
fn register_zero_is_no_base() {
    let before = "%0:addr64bit = COPY $r2d; $r2d = LG %0, 8, $noreg; Return implicit $r2d";
    let after = "$r1d = COPY $r2d; $r2d = LG $r1d, 8, $noreg; Return implicit $r2d";
    proved_until(
        "s390x-linux-gnu",
        before,
        after,
        (
            "$r1d = COPY $r2d; $r2d = LG $r1d",
            "$r0d = COPY $r2d; $r2d = LG $r0d",
        ),
    );
}

#[test]
fn an_output_of_assembly_may_not_be_in_a_clobbered_register() {
    let function = |output: &str, class: &str| {
        format!(
            "INLINEASM &\"\", 1, 10, def {output}{class}, 12, implicit-def early-clobber $ecx; $eax = COPY {output}; RET 0, $eax"
        )
    };
    assert_eq!(
        compare(X86, &function("%0", ":gr32"), &function("$edx", "")),
        Kept::All
    );
    assert_ne!(
        compare(X86, &function("%0", ":gr32"), &function("$ecx", "")),
        Kept::All
    );
}

#[test]
fn an_opcode_writes_the_flags_even_without_the_operand() {
    let function =
        "TEST32rr $edi, $edi, implicit-def $eflags; $al = SETCCr 4, implicit $eflags; RET 0, $al";
    proved_until(
        X86,
        function,
        function,
        ("$al = SETCCr", "$ecx = INC32r $ecx; $al = SETCCr"),
    );
}
