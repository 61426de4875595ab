//! Spill slots, and the order of the program's own accesses.

use regdiff_reimpl::verify::Kept;

use crate::{AARCH64, RISCV, X86, compare, damaged, proved_until};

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

#[test]
fn accesses_overlap_whatever_the_shape_of_their_address() {
    for address in [
        "$rdi, 8, $rsi, AT, $noreg",
        "$rip, 1, $noreg, @g + AT, $noreg",
    ] {
        let at = |offset| address.replace("AT", offset);
        let load = format!("$rax = MOV64rm {}", at("8"));
        let passes = |offset| {
            let store = format!("MOV64mr {}, $rdx", at(offset));
            let [before, after] = [[&store, &load], [&load, &store]]
                .map(|[one, two]| format!("@g = global i8 0 || {one}; {two}; RET 0, $rax"));
            compare(X86, &before, &after)
        };
        assert_eq!(passes("16"), Kept::All);
        assert!(matches!(passes("12"), Kept::Lost(_)), "{address}");
    }
}

#[test]
fn a_folded_load_reads_no_more_than_the_load_did() {
    let load = "$rdi, 1, $noreg, 0, $noreg :: (load (s32))";
    let rest = "VMOVSSmr $rsi, 1, $noreg, 0, $noreg, $xmm0; RET 0";
    let fold = |opcode: &str, more: &str| {
        let before =
            format!("$xmm1 = VMOVSSrm_alt {load}; $xmm0 = {opcode}rr $xmm0, $xmm1{more}; {rest}");
        let load = load.replace(" ::", &format!("{more} ::"));
        compare(
            X86,
            &before,
            &format!("$xmm0 = {opcode}rm $xmm0, {load}; {rest}"),
        )
    };
    assert_eq!(fold("VADDSS", ", implicit $mxcsr"), Kept::All);
    assert_ne!(fold("VANDPS", ""), Kept::All);
}

#[test]
fn the_opcode_says_how_wide_a_load_is() {
    for kind in ["load", "volatile load"] {
        let code =
            format!("$eax = MOVZX32rm8 $rdi, 1, $noreg, 0, $noreg :: ({kind} (s8)); RET 0, $al");
        assert_eq!(compare(X86, &code, &code), Kept::All);
        let wider = damaged(&code, ("MOVZX32rm8", "MOV32rm"));
        assert_ne!(compare(X86, &code, &wider), Kept::All, "{kind}");
    }
}

#[test]
fn a_folded_spill_fills_as_much_of_its_slot_as_its_opcode_stores() {
    let slot = "%stack.0, 1, $noreg, 0, $noreg";
    let fold = |opcode: &str| {
        let before = format!("$eax = {opcode}rri $xmm0, 1; RET 0, $eax");
        let store = format!("{opcode}mri {slot}, $xmm0, 1 :: (store (s32) into %stack.0)");
        compare(
            X86,
            &before,
            &format!("{SLOTS} {store}; $eax = MOV32rm {slot}; RET 0, $eax"),
        )
    };
    assert_eq!(fold("PEXTRD"), Kept::All);
    assert!(matches!(fold("PEXTRB"), Kept::Lost(_)));
}

#[test]
fn the_constant_pool_keeps_its_values() {
    let code = "constants: [ { id: 0, value: 'double 1.5' } ] | $xmm0 = MOVSDrm_alt $rip, 1, $noreg, %const.0 + 0, $noreg; RET 0, $xmm0";
    for code in [code, &code.replace(" + 0", "")] {
        assert_eq!(compare(X86, code, code), Kept::All);
        assert_ne!(
            compare(X86, code, &damaged(code, ("1.5", "7.0"))),
            Kept::All
        );
    }
}

#[test]
fn the_caller_sees_the_rounding_mode() {
    let code = "WriteFRMImm 1, implicit-def $frm; PseudoRET";
    assert_eq!(compare(RISCV, code, code), Kept::All);
    assert_ne!(compare(RISCV, code, "PseudoRET"), Kept::All);
}

#[test]
fn a_folded_reload_needs_only_the_bits_that_its_operation_reads() {
    let slot = "%stack.0, 1, $noreg, 0, $noreg";
    for (source, spill, opcodes, first, last) in [
        (
            "$edi",
            "MOV32mr",
            ["PINSRBrri", "PINSRBrmi"],
            "$xmm0",
            ", 1",
        ),
        (
            "$xmm2",
            "VMOVSHZmr",
            ["VFMADD213SHZr", "VFMADD213SHZm"],
            "$xmm0, $xmm1",
            "",
        ),
    ] {
        let before = format!(
            "$xmm0 = {} {first}, {source}{last}; RET 0, $xmm0",
            opcodes[0]
        );
        let after = format!(
            "{SLOTS} {spill} {slot}, {source}; $xmm0 = {} {first}, {slot}{last} :: (load (s32) from %stack.0); RET 0, $xmm0",
            opcodes[1]
        );
        proved_until(X86, &before, &after, ("0, $noreg, $", "1, $noreg, $"));
    }
}

#[test]
fn a_store_may_share_its_tail_with_a_volatile_one() {
    let before = "SD $x11, $x10, 0 :: (store (s64)); PseudoRET";
    let after = damaged(before, ("(store", "(volatile store (s64)), (store"));
    assert_eq!(compare(RISCV, before, &after), Kept::All);
}
