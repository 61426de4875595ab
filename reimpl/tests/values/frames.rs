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
