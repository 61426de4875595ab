//! Spill slots, and the order of the program's own accesses.

use regdiff_reimpl::verify::Kept;

use crate::{AARCH64, RISCV, compare, proved_until};

const SLOTS: &str =
    "stack: [ { id: 0, type: spill-slot, size: 16 }, { id: 1, type: spill-slot, size: 16 } ] |";

#[test]
fn a_reload_needs_its_spill_and_its_slot() {
    let before = "%0:gpr = COPY $x11; $x10 = COPY %0; PseudoRET implicit $x10";
    let after =
        format!("{SLOTS} SD $x11, %stack.0, 0; $x10 = LD %stack.0, 0; PseudoRET implicit $x10");
    for damage in [
        ("SD $x11, %stack.0, 0;", ""),
        ("LD %stack.0", "LD %stack.1"),
        ("SD $x11", "SW $x11"),
    ] {
        proved_until(RISCV, before, &after, damage);
    }
}

#[test]
fn a_narrow_spill_is_the_low_half_only_on_a_little_endian_target() {
    let before = "$d1 = COPY $d0; RET_ReallyLR implicit $d1";
    let after = format!(
        "{SLOTS} STRDui $d0, %stack.0, 0; $q1 = LDRQui %stack.0, 0; RET_ReallyLR implicit $d1"
    );
    assert_eq!(compare(AARCH64, before, &after), Kept::All);
    assert!(matches!(
        compare("aarch64_be-linux-gnu", before, &after),
        Kept::Lost(_)
    ));
}

fn accesses(order: &[usize], load_offset: u32) -> String {
    let load = format!("$x13 = LD $x10, {load_offset}");
    let all = [
        "SD $x11, $x10, 0",
        "SD $x12, $x10, 8",
        &load,
        "SW $x12, $x10, 4",
    ];
    let listed: Vec<&str> = order.iter().map(|&index| all[index]).collect();
    format!("{}; PseudoRET implicit $x13", listed.join("; "))
}

#[test]
fn accesses_may_pass_each_other_unless_they_overlap() {
    assert_eq!(
        compare(RISCV, &accesses(&[0, 1, 2], 16), &accesses(&[2, 1, 0], 16)),
        Kept::All
    );
    let load_passes = compare(RISCV, &accesses(&[0, 1, 2], 8), &accesses(&[0, 2, 1], 8));
    assert!(matches!(load_passes, Kept::Lost(_)));
    let store_passes = compare(RISCV, &accesses(&[2, 0, 3], 16), &accesses(&[2, 3, 0], 16));
    assert!(matches!(store_passes, Kept::Lost(loss) if loss.rule == "store-order"));
}

#[test]
fn a_store_may_not_go() {
    let gone = compare(RISCV, &accesses(&[2, 0, 1], 16), &accesses(&[2, 0], 16));
    assert!(matches!(gone, Kept::Lost(loss) if loss.rule == "lost-store"));
    assert_ne!(
        compare(RISCV, &accesses(&[2, 0], 16), &accesses(&[2, 0, 1], 16)),
        Kept::All
    );
}

#[test]
fn only_memory_that_never_changes_may_be_loaded_after_a_call() {
    let function = |operand: &str, is_late: bool| {
        let (load, call) = (
            format!("$x9 = LD $x18, 0 :: ({operand} (s64))"),
            "PseudoCALL &g, csr_ilp32_lp64",
        );
        let [first, second] = if is_late {
            [call, &load]
        } else {
            [&load, call]
        };
        format!("{first}; {second}; $x10 = COPY $x9; PseudoRET implicit $x10")
    };
    let late = function("invariant load", true);
    assert_eq!(
        compare(RISCV, &function("invariant load", false), &late),
        Kept::All
    );
    assert!(matches!(
        compare(RISCV, &function("load", false), &late),
        Kept::Lost(_)
    ));
}

#[test]
fn two_loads_around_a_store_are_not_taken_for_each_other() {
    let function = "$x13 = LD $x10, 0; SD $x12, $x11, 0; $x14 = LD $x10, 0; $x10 = COPY $x14; PseudoRET implicit $x10";
    assert_eq!(compare(RISCV, function, function), Kept::All);
    assert_ne!(
        compare(RISCV, function, &function.replace("COPY $x14", "COPY $x13")),
        Kept::All
    );
}

#[test]
fn stores_that_name_no_place_are_paired_in_their_order() {
    let copy = "%0:gpr = ADDri %stack.0, 0, 14, $noreg, $noreg; B %bb.1";
    let before = format!(
        "stack: [ {{ id: 0, size: 12 }} ] | bb.0:; {copy}; bb.1:; Bcc %bb.1, 0, $cpsr; bb.2:;
        %1:gpr, %2:gpr = MEMCPY %0, $r0, 3, def %3:gpr, def %4:gpr, def %5:gpr; BX_RET 14, $noreg"
    );
    let after = "frameInfo: { stackSize: 12 }\nstack: [ { id: 0, size: 12, offset: -12 } ] |
        bb.0:; $sp = frame-setup SUBri $sp, 12, 14, $noreg, $noreg; bb.1:; Bcc %bb.1, 0, $cpsr; bb.2:;
        LDMIA $r0, 14, $noreg, def $r1, def $r2, def $r3; STMIA $sp, 14, $noreg, $r1, $r2, $r3;
        $sp = frame-destroy ADDri $sp, 12, 14, $noreg, $noreg; BX_RET 14, $noreg";
    let arm = "armv7-linux-gnueabihf";
    assert_eq!(compare(arm, &before, after), Kept::All);
    assert_ne!(
        compare(arm, &before, &after.replace("$r2, $r3;", "$r2, $r12;")),
        Kept::All
    );
}

#[test]
fn a_load_from_inside_a_constant_may_pass_a_call() {
    let load = "$x9 = LD $x9, 8 :: (load (s64) from `ptr getelementptr (i8, ptr @table, i64 8)`)";
    let (call, exit) = (
        "PseudoCALL &g, csr_ilp32_lp64",
        "$x10 = COPY $x9; PseudoRET implicit $x10",
    );
    let moved = |kind: &str| {
        let ir = format!("@table = external {kind} [4 x i64] ||");
        compare(
            RISCV,
            &format!("{ir} {load}; {call}; {exit}"),
            &format!("{ir} {call}; {load}; {exit}"),
        )
    };
    assert_eq!(moved("constant"), Kept::All);
    assert!(matches!(moved("global"), Kept::Lost(_)));
}
