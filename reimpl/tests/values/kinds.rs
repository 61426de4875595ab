//! What `sound` says of loads, their order and alignment, the floating-point environment and the frame.

use regdiff_reimpl::verify::Kept;

use crate::{X86, compare, damaged, proved_until};

const LOAD: &str = "$rax = MOV64rm $rdi, 1, $noreg, 0, $noreg :: (load (s64))";

#[test]
fn a_load_passes_a_test_only_if_its_memory_is_dereferenceable() {
    let function = |first: &str, later: &str| {
        format!("bb.0:; {first}; TEST64rr $rdi, $rdi, implicit-def $eflags; JCC_1 %bb.2, 4, implicit $eflags;
            bb.1:; {later}; RET 0, $rax; bb.2:; RET 0")
    };
    let hoisted = |load: &str| compare(X86, &function("", load), &function(load, ""));
    assert_eq!(
        hoisted(&LOAD.replace("(load", "(dereferenceable load")),
        Kept::All
    );
    assert!(matches!(hoisted(LOAD), Kept::Lost(loss) if loss.rule == "added-access"));
}

#[test]
fn a_folded_load_needs_no_more_alignment_than_it_had() {
    let load =
        |alignment: u32| format!("$rdi, 1, $noreg, 0, $noreg :: (load (s128), align {alignment})");
    let folded = |alignment| {
        let before = format!(
            "$xmm1 = MOVUPSrm {}; $xmm0 = PADDDrr $xmm0, $xmm1; RET 0, $xmm0",
            load(alignment)
        );
        compare(
            X86,
            &before,
            &format!("$xmm0 = PADDDrm $xmm0, {}; RET 0, $xmm0", load(16)),
        )
    };
    assert_eq!(folded(16), Kept::All);
    assert!(matches!(folded(8), Kept::Lost(loss) if loss.rule == "added-access"));
}

#[test]
fn accesses_change_places_only_on_the_word_of_both_memory_operands() {
    let swapped = |place: &str| {
        let ir = "@a = external global i64\n  @b = external global i64 ||";
        let store = "MOV64mr $rsi, 1, $noreg, 0, $noreg, $rdx :: (store (s64) into @a)";
        let load = LOAD.replace("(s64)", &format!("(s64){place}"));
        compare(
            X86,
            &format!("{ir} {store}; {load}; RET 0, $rax"),
            &format!("{ir} {load}; {store}; RET 0, $rax"),
        )
    };
    assert_eq!(swapped(" from @b"), Kept::All);
    assert!(matches!(swapped(""), Kept::Lost(_)));
}

#[test]
fn an_addition_stays_on_its_side_of_a_call() {
    let [add, call] = [
        "$xmm6 = ADDSSrr $xmm6, $xmm7, implicit $mxcsr",
        "CALL64pcrel32 &fesetround, csr_win64",
    ];
    let function =
        |one: &str, other: &str| format!("{one}; {other}; $xmm0 = MOVAPSrr $xmm6; RET 0, $xmm0");
    assert_eq!(
        compare(X86, &function(call, add), &function(call, add)),
        Kept::All
    );
    assert!(matches!(
        compare(X86, &function(call, add), &function(add, call)),
        Kept::Lost(_)
    ));
}

const SPILLS: [&str; 2] = [
    "%0:gr64 = COPY $rdi; $rax = COPY %0; RET 0, $rax",
    "stack: [ { id: 0, type: spill-slot, size: 8, offset: -16 } ] |
    MOV64mr $rsp, 1, $noreg, -8, $noreg, $rdi :: (store (s64) into %stack.0);
    $rax = MOV64rm $rsp, 1, $noreg, -8, $noreg :: (load (s64) from %stack.0); RET 0, $rax",
];

#[test]
fn a_spill_does_not_last_below_the_red_zone() {
    assert_eq!(compare(X86, SPILLS[0], SPILLS[1]), Kept::All);
    let below = SPILLS[1].replace("-8,", "-136,");
    assert!(
        matches!(compare(X86, SPILLS[0], &below), Kept::Lost(loss) if loss.rule == "spill-below-stack")
    );
}

#[test]
fn no_flag_excuses_a_trap_or_a_store() {
    let trapping = damaged(SPILLS[1], ("RET 0", "frame-destroy TRAP; RET 0"));
    assert_ne!(compare(X86, SPILLS[0], &trapping), Kept::All);
    let store = "frame-destroy MOV64mr $rsi, 1, $noreg, 0, $noreg, $rax :: (store (s64) into %stack.0); RET 0";
    proved_until(X86, SPILLS[0], SPILLS[1], ("RET 0", store));
}
