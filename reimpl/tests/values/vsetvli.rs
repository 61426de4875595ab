//! RISC-V's vector instructions, on the two sides of `riscv-insert-vsetvli`.

use regdiff_reimpl::verify::Kept;

use crate::{RISCV, compare, damaged, proved_until};

/// `SET` and `USE` stand for the implicit operands, and `RET` for a return of `$v8`.
fn spelled(code: &str) -> String {
    code.replace("SET,", "implicit-def $vl, implicit-def $vtype,")
        .replace("SET;", "implicit-def $vl, implicit-def $vtype;")
        .replace("USE", "implicit $vl, implicit $vtype")
        .replace("RET;", "PseudoRET implicit $v8;")
}

/// `after` is proved, and is not once any one of the damages is done.
#[track_caller]
fn proved_but_for(before: &str, after: &str, damages: &[(&str, &str)]) {
    let before = spelled(before);
    assert_eq!(compare(RISCV, &before, &spelled(after)), Kept::All);
    for &damage in damages {
        let kept = compare(RISCV, &before, &spelled(&damaged(after, damage)));
        assert_ne!(kept, Kept::All, "{damage:?}");
    }
}

// The types are 208 for e32, m1, ta, ma; 209 for e32, m2; 200 for e16, m1; 207 for e16, mf2; 216 for
// e64, m1 and 217 for e64, m2. Without ta they are 64 less, and without ma 128 less.

#[test]
fn a_wrong_length_or_type_is_refuted() {
    let before = spelled("$v8 = PseudoVADD_VV_M1 $v8, $v9, $v10, $x10, 5, 0; RET;");
    let set = "$x0 = PseudoVSETVLI $x10, 144, SET;";
    let after = spelled(&format!(
        "{set} $v8 = PseudoVADD_VV_M1 $v8, $v9, $v10, $noreg, 5, 0, USE; RET;"
    ));
    for damage in [
        (&*spelled(set), ""),
        ("$x10", "$x11"),
        ("144", "145"),
        ("144", "143"),
        ("144", "208"),
    ] {
        proved_until(RISCV, &before, &after, damage);
    }
}

#[test]
fn a_policy_counts_only_where_elements_are_kept() {
    proved_but_for(
        "$v8 = PseudoVADD_VV_M1_MASK $v8, $v9, $v10, $v0, 4, 5, 1; RET;",
        "$x0 = PseudoVSETIVLI 4, 16, SET; $v8 = PseudoVADD_VV_M1_MASK $v8, $v9, $v10, $v0, 4, 5, 1, USE; RET;",
        &[
            ("4, 16", "4, 144"),
            ("4, 16", "5, 16"),
            ("MASK $v8", "MASK undef $v8"),
            ("5, 1,", "5, 3,"),
        ],
    );
    proved_but_for(
        "$v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v10, -1, 5, 0; RET;",
        "$x5 = PseudoVSETVLIX0 $x0, 208, SET; $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v10, -1, 5, 0, USE; RET;",
        &[("$x5 =", "$x0 =")],
    );
}

#[test]
fn loads_stores_and_masks_need_only_the_ratio() {
    proved_but_for(
        "$v9 = PseudoVLE32_V_M1 undef $v9, $x11, $x10, 5, 2; PseudoVSE32_V_M1 $v9, $x12, $x10, 5;
         $v8 = PseudoVMAND_MM_B32 $v10, $v11, $x10, 0; RET;",
        "$x0 = PseudoVSETVLI $x10, 207, SET; $v9 = PseudoVLE32_V_M1 undef $v9, $x11, $noreg, 5, 2, USE;
         PseudoVSE32_V_M1 $v9, $x12, $noreg, 5, USE; $v8 = PseudoVMAND_MM_B32 $v10, $v11, $noreg, 0, USE; RET;",
        &[("207", "200"), ("207", "209")],
    );
    proved_but_for(
        "$v8 = PseudoVLUXEI64_V_M2_M1 undef $v8, $x11, $v10m2, 4, 5, 2; RET;",
        "$x0 = PseudoVSETIVLI 4, 208, SET; $v8 = PseudoVLUXEI64_V_M2_M1 undef $v8, $x11, $v10m2, 4, 5, 2, USE; RET;",
        &[("208", "207"), ("208", "209")],
    );
}

#[test]
fn scalar_moves_need_only_the_width_and_some_length() {
    proved_but_for(
        "$v8 = PseudoVMV_S_X $v8, $x11, 1, 5; RET;",
        "$x0 = PseudoVSETIVLI 4, 145, SET; $v8 = PseudoVMV_S_X $v8, $x11, 1, 5, USE; RET;",
        &[("4, 145", "0, 145"), ("145", "153"), ("145", "209")],
    );
    proved_but_for(
        "$v8 = PseudoVMV_V_I_M1 undef $v8, 3, 1, 5, 0; RET;",
        "$x0 = PseudoVSETIVLI 4, 216, SET; $v8 = PseudoVMV_V_I_M1 undef $v8, 3, 1, 5, 0, USE; RET;",
        &[("216", "200"), ("216", "217"), ("IVLI 4", "VLI $x10")],
    );
    proved_but_for(
        "$x10 = PseudoVMV_X_S $v8, 5; PseudoRET implicit $x10",
        "$x0 = PseudoVSETIVLI 0, 209, SET; $x10 = PseudoVMV_X_S $v8, 5, implicit $vtype; PseudoRET implicit $x10",
        &[("209", "217")],
    );
}

#[test]
fn a_length_is_kept_only_under_the_same_ratio() {
    proved_but_for(
        "$x11 = PseudoVSETVLI $x10, 207, SET; $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v10, $x11, 5, 0; RET;",
        "$x0 = PseudoVSETVLI $x10, 207, SET; $x0 = PseudoVSETVLIX0X0 $x0, 208, SET, implicit $vl;
         $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v10, $noreg, 5, 0, USE; RET;",
        &[
            ("207", "200"),
            ("$x0 = PseudoVSETVLIX0X0", "$x5 = PseudoVSETVLIX0"),
        ],
    );
    // A length that was granted under another ratio is not the request.
    proved_but_for(
        "$x11 = PseudoVSETVLI $x10, 200, SET; $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v10, $x11, 5, 0; RET;",
        "$x11 = PseudoVSETVLI $x10, 200, SET; $x0 = PseudoVSETVLI $x11, 208, SET;
         $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v10, $noreg, 5, 0, USE; RET;",
        &[("$x11, 208", "$x10, 208")],
    );
}

#[test]
fn the_ratio_is_known_where_two_types_meet() {
    let fork = "bb.0:; successors: %bb.1, %bb.2; ENTER BEQ $x11, $x0, %bb.2; bb.1:; successors: %bb.2; LEG bb.2:;";
    let [before, after] = [
        ["", "$v9 = PseudoVADD_VV_MF2 $v9, $v9, $v9, $x10, 4, 1;"],
        [
            "$x0 = PseudoVSETVLI $x10, 217, SET;",
            "$x0 = PseudoVSETVLIX0X0 $x0, 207, SET; $v9 = PseudoVADD_VV_MF2 $v9, $v9, $v9, $noreg, 4, 1, USE;",
        ],
    ]
    .map(|[enter, leg]| fork.replace("ENTER", enter).replace("LEG", leg));
    proved_but_for(
        &format!("{before} $v8 = PseudoVADD_VV_M1 $v8, $v9, $v10, $x10, 5, 1; RET;"),
        &format!(
            "{after} $x0 = PseudoVSETVLIX0X0 $x0, 208, SET; $v8 = PseudoVADD_VV_M1 $v8, $v9, $v10, $noreg, 5, 1, USE; RET;"
        ),
        &[
            ("217", "216"),
            ("$x0 = PseudoVSETVLIX0X0 $x0, 208, SET;", ""),
        ],
    );
}

#[test]
fn calls_and_assembly_lose_the_setting() {
    for between in [
        "PseudoCALL @f, csr_ilp32d_lp64d, implicit-def dead $x1;",
        "INLINEASM &nop, 1;",
    ] {
        let set = "$x0 = PseudoVSETIVLI 4, 208, SET;";
        let ir = "declare void @g() ||";
        proved_but_for(
            &format!("{ir} {between} $v8 = PseudoVMV_V_I_M1 undef $v8, 3, 4, 5, 0; RET;"),
            &format!(
                "{ir} {between} {set} $v8 = PseudoVMV_V_I_M1 undef $v8, 3, 4, 5, 0, USE; RET;"
            ),
            &[(&format!("{between} {set}"), &format!("{set} {between}"))],
        );
    }
}

#[test]
fn a_load_that_stops_early_sets_the_length() {
    proved_but_for(
        "$v9, $x12 = PseudoVLE32FF_V_M1 undef $v9, $x11, $x10, 5, 2;
         $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v9, $x12, 5, 0; PseudoRET implicit $v8, implicit $x12",
        "$x0 = PseudoVSETVLI $x10, 208, SET; $v9, $x0 = PseudoVLE32FF_V_M1 undef $v9, $x11, $noreg, 5, 2, implicit-def $vl, USE;
         $x12 = PseudoReadVL implicit $vl; $v8 = PseudoVADD_VV_M1 undef $v8, $v9, $v9, $noreg, 5, 0, USE;
         PseudoRET implicit $v8, implicit $x12",
        &[("$v8 =", "$x0 = PseudoVSETVLI $x10, 208, SET; $v8 =")],
    );
}

#[test]
fn a_copy_of_a_splat_may_be_the_splat_again() {
    proved_but_for(
        "$v9 = PseudoVMV_V_I_M1 undef $v9, 3, 4, 5, 0; $v8 = COPY $v9; RET;",
        "$x0 = PseudoVSETIVLI 4, 208, SET; $v9 = PseudoVMV_V_I_M1 undef $v9, 3, 4, 5, 0, USE;
         $v8 = PseudoVMV_V_I_M1 undef $v8, 3, 4, 5, 0, USE, implicit $v9; RET;",
        &[("$v8 =", "$x0 = PseudoVSETIVLI 2, 208, SET; $v8 =")],
    );
}

#[test]
fn a_copy_may_leave_out_a_tail_that_is_free() {
    let copy = "$v8 = PseudoVMV_V_V_M1 undef $v8, $v9, $noreg, 5, 0, USE; RET;";
    let set = "$x0 = PseudoVSETVLI $x10, 208, SET;";
    proved_but_for(
        "$v9 = PseudoVADD_VV_M1 undef $v9, $v10, $v11, $x10, 5, 3; $v8 = COPY $v9; RET;",
        &format!("{set} $v9 = PseudoVADD_VV_M1 undef $v9, $v10, $v11, $noreg, 5, 3, USE; {copy}"),
        &[
            ("$v8, $v9", "$v8, $v10"),
            ("$v8 =", "$x0 = PseudoVSETVLI $x11, 208, SET; $v8 ="),
            ("$v8 =", "$x0 = PseudoVSETVLI $x0, 207, SET; $v8 ="),
            ("$v8 =", "$x0 = PseudoVSETVLI $x0, 217, SET; $v8 ="),
        ],
    );
    // Bytes that were loaded fit in as many wider elements.
    proved_but_for(
        "$v9 = PseudoVLE8_V_MF4 undef $v9, $x11, $x10, 3, 3; $v8 = COPY $v9; RET;",
        &format!("{set} $v9 = PseudoVLE8_V_MF4 undef $v9, $x11, $noreg, 3, 3, USE; {copy}")
            .replace("5, 0", "3, 0"),
        &[("$v8 =", "$x0 = PseudoVSETVLI $x11, 208, SET; $v8 =")],
    );
    // A tail that is kept counts, and so does the upper half of a wider result.
    for source in [
        "PseudoVADD_VV_M1 $v9, $v10, $v11, LENGTH, 5, 0",
        "PseudoVWREDSUM_VS_M1_E32 undef $v9, $v10, $v11, LENGTH, 5, 1",
    ] {
        let [asked, given] = ["$x10", "$noreg"].map(|it| source.replace("LENGTH", it));
        let undisturbed = set.replace("208", "144");
        proved_but_for(
            &format!("$v9 = {asked}; $v8 = COPY $v9; RET;"),
            &format!("{undisturbed} $v9 = {given}, USE; $v8 = VMV1R_V $v9; RET;"),
            &[("$v8 = VMV1R_V $v9; RET;", copy)],
        );
    }
}
