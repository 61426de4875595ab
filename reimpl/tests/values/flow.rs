//! Branches, loops, calls and landing pads.

use regdiff_reimpl::verify::{Kept, Reading};

use crate::{AARCH64, RISCV, X86, compare, compare_as, proved_until};

const SWAP: &str = "bb.0:; %0:gpr = COPY $x10; %1:gpr = COPY $x11;
    bb.1:; %2:gpr = PHI %0, %bb.0, %3, %bb.1; %3:gpr = PHI %1, %bb.0, %2, %bb.1; BNE %2, $x12, %bb.1;
    bb.2:; $x10 = COPY %3; PseudoRET implicit $x10";

#[test]
fn a_swap_in_a_loop_needs_a_third_register() {
    let after = "bb.0:; bb.1:; BEQ $x10, $x12, %bb.3;
        bb.2:; $x13 = COPY $x10; $x10 = COPY $x11; $x11 = COPY $x13; PseudoBR %bb.1;
        bb.3:; $x10 = COPY $x11; PseudoRET implicit $x10";
    proved_until(RISCV, SWAP, after, ("$x11 = COPY $x13", "$x11 = COPY $x10"));
    assert_ne!(
        compare(RISCV, SWAP, &after.replace("BEQ", "BNE")),
        Kept::All
    );
}

#[test]
fn a_finding_names_the_value_its_reader_its_loser_and_the_path() {
    let before = "bb.0:; %0:gpr = XOR $x10, $x11; BEQ $x12, $x0, %bb.2; bb.1:; %1:gpr = MUL $x13, $x13; SD %1, $x12, 0;
        bb.2:; $x10 = COPY %0; PseudoRET implicit $x10";
    let after = "bb.0:; $x10 = XOR $x10, $x11; BEQ $x12, $x0, %bb.2; bb.1:; $x14 = MUL $x13, $x13; SD $x14, $x12, 0;
        bb.2:; PseudoRET implicit $x10";
    let damage = (
        "$x14 = MUL $x13, $x13; SD $x14",
        "$x10 = MUL $x13, $x13; SD $x10",
    );
    assert_eq!(
        proved_until(RISCV, before, after, damage),
        "`PseudoRET` needs the result of `%0:gpr = XOR $x10, $x11` in $x10, \
         but gets what `$x10 = MUL $x13, $x13` wrote, on the path bb.1 > bb.2; \
         if $x10 is 1 on entry, $x11 is 2 on entry, $x13 is 3 on entry and $x12 is 0x14000 on entry, \
         9 stands in place of 3 by the time of `PseudoRET`"
    );
}

#[test]
fn a_branch_whose_arms_became_equal_may_go() {
    let before = "bb.0:; BEQ $x10, $x0, %bb.2; bb.1:; $x10 = COPY $x11; PseudoRET implicit $x10;
        bb.2:; $x10 = COPY $x11; PseudoRET implicit $x10";
    let after = "$x10 = COPY $x11; PseudoRET implicit $x10";
    assert_eq!(compare(RISCV, before, after), Kept::All);
    let unlike = before.replacen("COPY $x11", "COPY $x12", 1);
    assert_ne!(compare(RISCV, &unlike, after), Kept::All);
}

#[test]
fn a_branch_on_zero_tells_that_the_register_is_zero() {
    let before = "bb.0:; CBZW $w0, %bb.2; bb.1:; $w0 = MOVi32imm 1; RET_ReallyLR implicit $w0;
        bb.2:; $w0 = COPY $wzr; RET_ReallyLR implicit $w0";
    let after = before.replace("$w0 = COPY $wzr;", "");
    assert_eq!(compare(AARCH64, before, &after), Kept::All);
    for other in ["CBZW $w1", "CBNZW $w0"] {
        let [before, after] = [before, &after].map(|text| text.replace("CBZW $w0", other));
        assert!(matches!(compare(AARCH64, &before, &after), Kept::Lost(_)));
    }
}

#[test]
fn jump_tables_are_paired_by_entry() {
    let table = |blocks: &str| {
        format!(
            "jumpTable: {{ kind: block-address, entries: [ {{ id: 0, blocks: [ {blocks} ] }} ] }} |"
        )
    };
    let body = "bb.0:; successors: %bb.1, %bb.2; JMP64m $noreg, 8, $rdi, %jump-table.0, $noreg;
        bb.1:; $eax = COPY $esi; RET 0, $eax; bb.2:; $eax = COPY $edx; RET 0, $eax";
    let function = table("'%bb.1', '%bb.2'") + body;
    proved_until(
        X86,
        &function,
        &function,
        ("'%bb.1', '%bb.2'", "'%bb.2', '%bb.1'"),
    );
}

#[test]
fn a_mask_takes_what_it_does_not_keep() {
    let call = "CALL64pcrel32 &g, csr_64, implicit $rsp";
    let before = format!("%0:gr64 = COPY $rdi; {call}; $rax = COPY %0; RET 0, $rax");
    let after = format!("$rbx = COPY $rdi; {call}; $rax = COPY $rbx; RET 0, $rax");
    let message = proved_until(X86, &before, &after, ("COPY $rbx", "COPY $rdi"));
    assert!(
        message.contains("what the call `CALL64pcrel32 &g, csr_64` leaves"),
        "{message}"
    );
}

#[test]
fn what_follows_an_invoke_is_not_run_on_the_way_to_its_landing_pad() {
    let call = "CALL64pcrel32 &g, csr_64, implicit $rsp";
    let function = |early: &str, late: &str, kept: &str| {
        format!(
            "bb.0:; successors: %bb.1, %bb.2; {early} {call}; {late} JMP_1 %bb.1;
            bb.1:; RET 0; bb.2 (landing-pad):; $rax = COPY {kept}; RET 0, $rax"
        )
    };
    let before = function("%0:gr64 = COPY $r12;", "", "%0");
    assert_eq!(
        compare(X86, &before, &function("$rbx = COPY $r12;", "", "$rbx")),
        Kept::All
    );
    let late = function("", "$rbx = COPY $r12;", "$rbx");
    assert!(matches!(compare(X86, &before, &late), Kept::Lost(_)));
}

#[test]
fn flags_of_the_later_version_are_not_believed() {
    let before = "%0:gr32 = COPY $edi; %1:gr32 = MOV32ri 7; $eax = COPY %0; RET 0, $eax";
    let after = "$eax = COPY killed $edi; dead $ecx = MOV32ri 7; RET 0, $eax";
    proved_until(X86, before, after, ("dead $ecx", "dead $eax"));
    let falsely_undefined = "$eax = COPY undef $edi; RET 0, $eax";
    assert_eq!(compare(X86, before, falsely_undefined), Kept::All);
    assert_ne!(
        compare_as(X86, before, falsely_undefined, Reading::Flags),
        Kept::All
    );
}

#[test]
fn a_rematerialization_may_not_overwrite_live_flags() {
    let before =
        "%0:gr32 = MOV32r0 implicit-def dead $eflags; TEST32rr $edi, $edi, implicit-def $eflags;
        $eax = CMOV32rr %0, $esi, 4, implicit $eflags; RET 0, $eax";
    let after = "TEST32rr $edi, $edi, implicit-def $eflags; $eax = MOV32ri 0;
        $eax = CMOV32rr $eax, $esi, 4, implicit $eflags; RET 0, $eax";
    proved_until(
        X86,
        before,
        after,
        ("MOV32ri 0", "MOV32r0 implicit-def dead $eflags"),
    );
}

#[test]
fn a_rewrite_is_proved_by_what_it_computes() {
    let before = "$x10 = SLLIW $x10, 1; PseudoRET implicit $x10";
    let after = "$x10 = ADDW $x10, $x10; PseudoRET implicit $x10";
    proved_until(RISCV, before, after, ("ADDW", "ADD"));
    // No rule of the normal form knows this one.
    let before =
        "$x5 = OR $x10, $x11; $x6 = AND $x10, $x11; $x10 = XOR $x5, $x6; PseudoRET implicit $x10";
    let after = "$x10 = XOR $x10, $x11; PseudoRET implicit $x10";
    proved_until(RISCV, before, after, ("XOR", "OR"));
}

#[test]
fn an_opaque_rewrite_is_named_and_is_no_finding() {
    let [before, after] = ["FMIN_D", "FMINM_D"]
        .map(|opcode| format!("$f10_d = {opcode} $f10_d, $f11_d; PseudoRET implicit $f10_d"));
    assert!(
        matches!(compare(RISCV, &before, &after), Kept::Unproved(reason) if reason.contains("FMINM_D"))
    );
    // Whatever it computes, it cannot do without an input.
    let lacking = after.replace("$f11_d", "$f10_d");
    assert!(matches!(compare(RISCV, &before, &lacking), Kept::Lost(_)));
}

#[test]
fn a_difference_that_no_input_reaches_is_no_finding() {
    let function = |result: &str| {
        format!(
            "bb.0:; BNE $x10, $x11, %bb.2; bb.1:; BLT $x10, $x11, %bb.3; bb.2:; PseudoRET; bb.3:; $x10 = ADDI $x0, {result}; PseudoRET implicit $x10"
        )
    };
    assert!(!matches!(
        compare(RISCV, &function("1"), &function("2")),
        Kept::Lost(_)
    ));
}

#[test]
fn a_witness_has_the_one_value_that_reaches_the_difference() {
    let function = "bb.0:; $x5 = ADDI $x0, 1234; BEQ $x10, $x5, %bb.2; bb.1:; PseudoRET; bb.2:; $x10 = ADDI $x0, 1; PseudoRET implicit $x10";
    let message = proved_until(RISCV, function, function, ("$x0, 1;", "$x0, 2;"));
    assert!(
        message.contains("if $x10 is 0x4d2 on entry, 2 stands in place of 1"),
        "{message}"
    );
}

#[test]
fn a_successor_that_nothing_leads_to_is_not_passed_over() {
    let function =
        "bb.0:; successors: %bb.1, %bb.2; PseudoBR %bb.1; bb.1:; PseudoRET; bb.2:; PseudoRET";
    assert!(matches!(
        compare(RISCV, function, function),
        Kept::Unproved(_)
    ));
}

#[test]
fn a_comparison_tells_both_halves_of_a_register() {
    let test = "$x0 = ADDXri $x0, 1, 0; $xzr = SUBSXri $x0, 4, 0, implicit-def $nzcv; Bcc 0, %bb.2, implicit $nzcv";
    let before = format!(
        "bb.0:; %0:gpr32 = MOVi32imm 4; {test}; bb.1:; RET_ReallyLR;
        bb.2:; %1:gpr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32; $x0 = COPY %1; RET_ReallyLR implicit $x0"
    );
    let after = format!("bb.0:; {test}; bb.1:; RET_ReallyLR; bb.2:; RET_ReallyLR implicit $x0");
    assert_eq!(compare(AARCH64, &before, &after), Kept::All);
    assert_ne!(
        compare(AARCH64, &before.replace("imm 4", "imm 5"), &after),
        Kept::All
    );
}

#[test]
fn a_branch_on_a_constant_may_be_gone() {
    let before = "bb.0:; %0:gpr32 = COPY $wzr; CBNZW %0, %bb.2; bb.1:; $x0 = COPY $x1; RET_ReallyLR implicit $x0;
        bb.2:; $x0 = COPY $x2; RET_ReallyLR implicit $x0";
    let after = "$x0 = COPY $x1; RET_ReallyLR implicit $x0";
    assert_eq!(compare(AARCH64, before, after), Kept::All);
    assert_ne!(
        compare(AARCH64, before, &after.replace("$x1", "$x2")),
        Kept::All
    );
}

#[test]
fn an_operation_and_the_addition_to_its_result_may_both_be_hoisted() {
    let work = "$x10 = MUL $x10, $x11; $x10 = ADDI $x10, 1";
    let exits = "PseudoRET implicit $x10; bb.2:; PseudoRET";
    let before = format!("bb.0:; BEQ $x12, $x13, %bb.2; bb.1:; {work}; {exits}");
    let after = format!("bb.0:; {work}; BEQ $x12, $x13, %bb.2; bb.1:; {exits}");
    proved_until(RISCV, &before, &after, ("$x10, 1", "$x10, 2"));
}

#[test]
fn a_register_that_was_found_to_be_zero_is_so_inside_an_extension() {
    let exits = "$x10 = ADDIW $x11, 0; PseudoRET implicit $x10; bb.2:; PseudoRET";
    let before = format!("bb.0:; BNE $x11, $x0, %bb.2; bb.1:; $x11 = COPY $x0; {exits}");
    let after = format!("bb.0:; BNE $x11, $x0, %bb.2; bb.1:; {exits}");
    proved_until(RISCV, &before, &after, ("ADDIW $x11", "ADDIW $x12"));
}
