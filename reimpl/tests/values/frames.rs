//! Stack objects, once they have addresses.

use regdiff_reimpl::verify::Kept;

use crate::{RISCV, compare, damaged, proved_until};

const BEFORE: &str = "stack: [ { id: 0, size: 8 } ] |
    %0:gpr = COPY $x11; SD $x12, %stack.0, 0 :: (store (s64) into %stack.0); $x10 = COPY %0; PseudoRET implicit $x10";
const AFTER: &str = "frameInfo: { stackSize: 16 }
stack: [ { id: 0, size: 8, offset: -8 }, { id: 1, type: spill-slot, size: 8, offset: -16 } ] |
    $x2 = frame-setup ADDI $x2, -16; SD $x11, $x2, 0 :: (store (s64) into %stack.1);
    SD $x12, $x2, 8 :: (store (s64) into %stack.0); $x10 = LD $x2, 0 :: (load (s64) from %stack.1);
    $x2 = frame-destroy ADDI $x2, 16; PseudoRET implicit $x10";

#[test]
fn an_access_is_judged_by_its_address_and_not_by_its_memory_operand() {
    proved_until(RISCV, BEFORE, AFTER, ("LD $x2, 0", "LD $x2, 8"));
    proved_until(
        RISCV,
        BEFORE,
        AFTER,
        ("SD $x12, $x2, 8", "SD $x12, $x2, 16"),
    );
    proved_until(RISCV, BEFORE, AFTER, ("ADDI $x2, -16", "ADDI $x2, -32"));
}

#[test]
fn a_spill_may_not_lie_in_a_local() {
    let late = "SD $x11, $x2, 8 :: (store (s64) into %stack.1); $x2 = frame-destroy";
    let after = damaged(AFTER, ("$x2 = frame-destroy", late));
    assert!(
        matches!(compare(RISCV, BEFORE, &after), Kept::Lost(loss) if loss.rule == "overlapping-slots")
    );
}

#[test]
fn a_prologue_may_not_use_a_live_register() {
    proved_until(
        RISCV,
        BEFORE,
        &AFTER.replacen('|', "| $x5 = frame-setup LUI 1;", 1),
        ("$x5", "$x11"),
    );
}

#[test]
fn a_spill_below_the_stack_pointer_does_not_outlive_a_call() {
    let call = "PseudoCALL &g, csr_ilp32_lp64; $x10 =";
    let [before, after] = [BEFORE, AFTER].map(|function| function.replace("$x10 =", call));
    assert_eq!(compare(RISCV, &before, &after), Kept::All);
    let below = after.replace("$x2, 0", "$x2, -8");
    assert!(
        matches!(compare(RISCV, &before, &below), Kept::Lost(loss) if loss.rule == "spill-below-stack")
    );
}

#[test]
fn a_prologue_may_make_room_by_a_push() {
    let before = "stack: [ { id: 0, size: 4 } ] | MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edi :: (store (s32) into %stack.0); RET 0";
    let after = "stack: [ { id: 0, size: 4, offset: -12 }, { id: 1, type: spill-slot, size: 4, offset: -16 } ] |
        frame-setup PUSH64r undef $rax, implicit-def $rsp, implicit $rsp;
        MOV32mr $rsp, 1, $noreg, 4, $noreg, $edi :: (store (s32) into %stack.0);
        $rax = frame-destroy POP64r implicit-def $rsp, implicit $rsp; RET 0";
    proved_until(crate::X86, before, after, ("$noreg, 4,", "$noreg, 0,"));
}

fn rule(verdict: Kept) -> &'static str {
    match verdict {
        Kept::Lost(loss) => loss.rule,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_slot_that_the_scavenger_adds_holds_spills() {
    let after = damaged(AFTER, ("type: spill-slot, ", ""));
    proved_until(RISCV, BEFORE, &after, ("LD $x2, 0", "LD $x2, 8"));
}

#[test]
fn a_far_slot_is_found_through_a_register_from_another_block() {
    let exit = "BEQ $x12, $x0, %bb.1; bb.1:; $x10 =";
    let before = BEFORE
        .replace("$x10 =", exit)
        .replace("%0:gpr =", "bb.0:; %0:gpr =");
    let after = (AFTER.replace(
        "$x10 = LD $x2,",
        &format!("$x5 = ADDI $x2, 0; {exit} LD $x5,"),
    ))
    .replace("$x2 = frame-setup", "bb.0:; $x2 = frame-setup");
    proved_until(
        RISCV,
        &before,
        &after,
        ("$x5 = ADDI $x2, 0", "$x5 = ADDI $x2, 8"),
    );
}

#[test]
fn a_spill_may_not_lie_in_an_incoming_argument() {
    let argument = "fixedStack: [ { id: 0, size: 8, offset: 0, isImmutable: true } ]\n";
    let [before, after] = [BEFORE, AFTER].map(|function| format!("{argument}{function}"));
    assert_eq!(compare(RISCV, &before, &after), Kept::All);
    let over = after.replace("$x2, 0", "$x2, 16");
    assert_eq!(rule(compare(RISCV, &before, &over)), "overlapping-slots");
    let save =
        |place: &str| after.replacen('|', &format!("| frame-setup SD $x9, $x2, {place};"), 1);
    assert_eq!(compare(RISCV, &before, &save("-8")), Kept::All);
    assert_eq!(
        rule(compare(RISCV, &before, &save("0"))),
        "overlapping-slots"
    );
}

#[test]
fn a_spill_may_not_hit_an_argument_that_waits_for_its_call() {
    let before = "%0:gpr = COPY $x11; ADJCALLSTACKDOWN 8, 0; SD $x12, $x2, 0 :: (store (s64) into stack);
        PseudoCALL &g, csr_ilp32_lp64; ADJCALLSTACKUP 8, 0; $x10 = COPY %0; PseudoRET implicit $x10";
    let after = "frameInfo: { stackSize: 16 }\nstack: [ { id: 0, type: spill-slot, size: 8, offset: -8 } ] |
        $x2 = frame-setup ADDI $x2, -16; SD $x12, $x2, 0 :: (store (s64) into stack);
        SD $x11, $x2, 8 :: (store (s64) into %stack.0); PseudoCALL &g, csr_ilp32_lp64;
        $x10 = LD $x2, 8 :: (load (s64) from %stack.0); $x2 = frame-destroy ADDI $x2, 16; PseudoRET implicit $x10";
    assert_eq!(compare(RISCV, before, after), Kept::All);
    let over = after.replace("$x2, 8", "$x2, 0");
    assert_eq!(rule(compare(RISCV, before, &over)), "overlapping-slots");
}

#[test]
fn a_push_overwrites_a_local_only_while_there_is_a_frame() {
    let before = "stack: [ { id: 0, size: 8 } ] | %0:gr64 = MOV64ImmSExti8 4;
        MOV64mr %stack.0, 1, $noreg, 0, $noreg, %0 :: (store (s64) into %stack.0); RET 0";
    let after = "frameInfo: { stackSize: 8 }\nstack: [ { id: 0, size: 8, offset: -16 } ] |
        PUSH64i32 4, implicit-def $rsp, implicit $rsp; $rax = POP64r implicit-def $rsp, implicit $rsp;
        $rsp = frame-setup SUB64ri32 $rsp, 8, implicit-def $eflags;
        MOV64mr $rsp, 1, $noreg, 0, $noreg, $rax :: (store (s64) into %stack.0);
        $rsp = frame-destroy ADD64ri32 $rsp, 8, implicit-def $eflags; RET 0";
    proved_until(crate::X86, before, after, ("PUSH64i32 4", "PUSH64i32 5"));
    let push = "PUSH64i32 5, implicit-def $rsp, implicit $rsp; $rcx = POP64r implicit-def $rsp, implicit $rsp; RET 0";
    assert_eq!(
        compare(crate::X86, before, &damaged(after, ("RET 0", push))),
        Kept::All
    );
    let read = |function: &str, address: &str| {
        let load =
            format!("$rax = MOV64rm {address}, $noreg :: (load (s64) from %stack.0); RET 0, $rax");
        damaged(function, ("RET 0", &load))
    };
    let before = read(before, "%stack.0, 1, $noreg, 0");
    let in_red_zone = "stack: [ { id: 0, size: 8, offset: -16 } ] |
        MOV64mi32 $rsp, 1, $noreg, -8, $noreg, 4 :: (store (s64) into %stack.0); RET 0";
    let after = |code: &str| {
        read(
            &damaged(in_red_zone, ("RET 0", code)),
            "$rsp, 1, $noreg, -8",
        )
    };
    assert_eq!(compare(crate::X86, &before, &after("RET 0")), Kept::All);
    assert!(matches!(
        compare(crate::X86, &before, &after(push)),
        Kept::Lost(_)
    ));
}

#[test]
fn a_base_pointer_that_is_allocated_holds_what_the_program_loads() {
    let before = "stack: [ { id: 0, size: 8 } ] | %0:gpr = ADDI %stack.0, 0; SD %0, %stack.0, 0 :: (store (s64) into %stack.0);
        %1:gpr = LD %stack.0, 0 :: (load (s64) from %stack.0); $x10 = COPY %1; PseudoRET implicit $x10";
    let after = "frameInfo: { stackSize: 16 }\nstack: [ { id: 0, size: 8, offset: -16 } ] |
        $x2 = frame-setup ADDI $x2, -16; SD $x2, $x2, 0 :: (store (s64) into %stack.0);
        renamable $x9 = LD $x2, 0 :: (load (s64) from %stack.0); $x10 = ADDI $x9, 0;
        $x2 = frame-destroy ADDI $x2, 16; PseudoRET implicit $x10";
    proved_until(RISCV, before, after, ("LD $x2, 0", "LD $x2, 8"));
}

#[test]
fn a_signature_leaves_the_return_address_what_it_was() {
    let read = "XPACLRI implicit-def $lr, implicit $lr; $x0 = COPY $lr; RET_ReallyLR implicit $x0";
    let after =
        format!("frame-setup PAUTH_PROLOGUE implicit-def $lr, implicit $lr, implicit $sp; {read}");
    proved_until(
        crate::AARCH64,
        read,
        &after,
        ("XPACLRI", "$lr = frame-setup MOVZXi 1, 0; XPACLRI"),
    );
}
