//! Operands that have the right values, and that the instruction cannot encode.

use regdiff_reimpl::verify::Kept;

use crate::{RISCV, X86, compare};

/// `after` is proved with the first register in place of `REG`, and breaks the demand with the second.
#[track_caller]
fn assert_demand(triple: &str, [before, after]: [&str; 2], registers: [&str; 2], demand: &str) {
    let [right, wrong] = registers.map(|it| compare(triple, before, &after.replace("REG", it)));
    assert_eq!(right, Kept::All);
    let Kept::Lost(loss) = wrong else {
        panic!("{wrong:?} for {}", registers[1])
    };
    assert_eq!((loss.rule, loss.construct), ("operands", Some(demand)));
}

#[test]
fn a_register_is_in_the_class_of_its_operand() {
    let before = "%0:vr128 = COPY $xmm1; $xmm0 = PADDDrr $xmm0, %0; RET 0, $xmm0";
    let after = "REG = COPY $xmm1; $xmm0 = PADDDrr $xmm0, REG; RET 0, $xmm0";
    assert_demand(X86, [before, after], ["$xmm15", "$xmm16"], "class");

    let before =
        "%0:g8rc_nox0 = COPY $x4; $x3 = LD 0, %0; BLR8 implicit $lr8, implicit $rm, implicit $x3";
    let after = "REG = COPY $x4; $x3 = LD 0, REG; BLR8 implicit $lr8, implicit $rm, implicit $x3";
    assert_demand(
        "powerpc64le-linux-gnu",
        [before, after],
        ["$x5", "$x0"],
        "class",
    );
}

#[test]
fn a_predicated_result_shares_the_register_of_its_old_value() {
    let add = "ADDri $r2, 7, 0, $cpsr, $noreg, implicit";
    let exit = "BX_RET 14, $noreg, implicit $r0";
    let before = format!("%0:gpr = COPY $r1; %1:gpr = {add} %0(tied-def 0); $r0 = COPY %1; {exit}");
    let after = format!("$r0 = COPY $r1; REG = COPY $r1; $r0 = {add} REG(tied-def 0); {exit}");
    assert_demand(
        "armv7-linux-gnueabi",
        [&before, &after],
        ["$r0", "$r3"],
        "tie",
    );
}

#[test]
fn a_high_byte_takes_no_prefix() {
    let before = "%0:gr8 = COPY $ah; $al = COPY %0; RET 0, $al";
    let after = "REG = MOV8rr $ah; $al = MOV8rr REG; RET 0, $al";
    assert_demand(X86, [before, after], ["$cl", "$sil"], "encoding");
}

#[test]
fn inline_assembly_keeps_the_register_that_a_constraint_names() {
    let before = r#"$ecx = COPY $esi; INLINEASM &"shl %cl, %edx", 1, 9, $ecx; RET 0"#;
    let after = r#"REG = COPY $esi; INLINEASM &"shl %cl, %edx", 1, 9, REG; RET 0"#;
    assert_demand(X86, [before, after], ["$ecx", "$edi"], "fixed-register");
}

#[test]
fn an_early_clobber_overlaps_no_input() {
    let before = "%0:vr128 = COPY $xmm0; early-clobber %1:vr128, early-clobber %2:vr128 = VPGATHERDDrm $xmm0, $rdi, 4, %0, 0, $noreg, $xmm2; $xmm0 = COPY %1; RET 0, $xmm0";
    let after = "$xmm3 = COPY $xmm0; REG = COPY $xmm0; early-clobber REG, early-clobber $xmm2 = VPGATHERDDrm REG, $rdi, 4, $xmm3, 0, $noreg, $xmm2; $xmm0 = COPY REG; RET 0, $xmm0";
    assert_demand(X86, [before, after], ["$xmm4", "$xmm3"], "early-clobber");
}

/// Both versions load an argument that lies `offset` above the stack pointer.
#[track_caller]
fn load_of_argument(triple: &str, [before, after]: [&str; 2], offset: i64) -> Kept {
    let header =
        format!("fixedStack: [ {{ id: 0, offset: {offset}, size: 8, isImmutable: true }} ]");
    let after = after.replace("OFFSET", &offset.to_string());
    compare(
        triple,
        &format!("{header} | {before}"),
        &format!("{header} | {after}"),
    )
}

#[track_caller]
fn assert_immediate(kept: Kept, words: &str) {
    let Kept::Lost(loss) = kept else {
        panic!("{kept:?}")
    };
    assert_eq!((loss.rule, loss.construct), ("operands", Some("immediate")));
    assert!(loss.message.contains(words), "{}", loss.message);
}

#[test]
fn an_offset_in_the_frame_fits_its_field() {
    let code = [
        "$x10 = LD %fixed-stack.0, 0; PseudoRET implicit $x10",
        "$x10 = LD $x2, OFFSET; PseudoRET implicit $x10",
    ];
    assert_eq!(load_of_argument(RISCV, code, 2040), Kept::All);
    assert_immediate(load_of_argument(RISCV, code, 2048), "from -2048 to 2047");
}

#[test]
fn an_offset_is_a_multiple_of_its_unit() {
    let exit = "BLR8 implicit $lr8, implicit $rm, implicit $x3";
    let code = ["0, %fixed-stack.0", "OFFSET, $x1"].map(|at| format!("$x3 = LD {at}; {exit}"));
    let load = |offset| load_of_argument("powerpc64le-linux-gnu", [&code[0], &code[1]], offset);
    assert_eq!(load(100), Kept::All);
    assert_immediate(load(102), "the multiples of 4");
}

#[test]
fn a_shorter_encoding_has_a_smaller_field() {
    let shortened = |amount: i64| {
        let [before, after] = ["ADD64ri32", "ADD64ri8"].map(|opcode| {
            format!("$rax = {opcode} $rax, {amount}, implicit-def dead $eflags; RET 0, $rax")
        });
        compare(X86, &before, &after)
    };
    assert_eq!(shortened(127), Kept::All);
    assert_immediate(shortened(128), "the immediate 128 cannot be encoded");
}

#[test]
fn an_immediate_that_never_fitted_is_no_fault_of_a_pass() {
    let code = "$x10 = ADDI $x10, 4000; PseudoRET implicit $x10";
    assert_eq!(compare(RISCV, code, code), Kept::All);
}
