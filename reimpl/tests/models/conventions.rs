//! Callee-saved lists and call masks.

use regdiff_reimpl::model::csr::{CallMasks, selected_list};

use crate::Fixture;

/// Which of the named registers stay on the list of a function with this head.
#[track_caller]
fn listed(llc: &str, head: &str, code: &str, names: &str) -> String {
    let ir = format!("define {head} {{ unreachable }}");
    let fixture = Fixture::new(llc, &ir, &[("f", code)]);
    let list = selected_list(&fixture.context()).regs;
    fixture.among(names, |reg| list.contains(&reg))
}

/// A function that makes the IR `calls`, of which the MIR has one. The mask in it is a decoy.
#[track_caller]
fn caller(llc: &str, calls: &str, operands: &str) -> Fixture {
    let ir = format!("declare void @g()\ndefine void @f(ptr %p) {{\n{calls}\nret void\n}}");
    let code = operands.replace("MASK", "CustomRegMask()");
    Fixture::new(llc, &ir, &[("f", &code)])
}

fn mask_names(fixture: &Fixture) -> Vec<String> {
    let context = fixture.context();
    let masks = CallMasks::new(&context).of(&context.function.blocks[0].instrs[0]);
    masks.into_iter().map(|mask| mask.name).collect()
}

const X86_CALL: &str = "CALL64pcrel32 @g, MASK, implicit $rsp, implicit $ssp";
const AARCH64_CALL: &str = "BL @g, MASK, implicit-def $lr, implicit $sp";

#[test]
fn a_call_gets_the_mask_of_its_convention_and_subtarget() {
    for (llc, convention, expected) in [
        ("19 x86_64-linux", "ccc", "csr_64"),
        ("19 x86_64-linux", "win64cc", "csr_win64"),
        ("19 x86_64-windows", "x86_64_sysvcc", "csr_64"),
        ("19 x86_64-linux", "preserve_allcc", "csr_64_rt_allregs"),
        (
            "19 x86_64-linux mattr=+avx2",
            "preserve_allcc",
            "csr_64_rt_allregs_avx",
        ),
        ("19 x86_64-linux", "preserve_nonecc", "csr_64_noneregs"),
        (
            "19 x86_64-windows",
            "preserve_mostcc",
            "csr_win64_rt_mostregs",
        ),
        (
            "19 aarch64-linux",
            "aarch64_vector_pcs",
            "csr_aarch64_aavpcs",
        ),
        (
            "19 arm64-apple-ios",
            "preserve_mostcc",
            "csr_darwin_aarch64_rt_mostregs",
        ),
    ] {
        let code = if llc.contains("x86") {
            X86_CALL
        } else {
            AARCH64_CALL
        };
        let fixture = caller(llc, &format!("call {convention} void @g()"), code);
        assert_eq!(mask_names(&fixture), [expected], "{llc} {convention}");
    }
}

#[test]
fn an_indirect_call_may_have_the_mask_of_any_indirect_call_and_no_other() {
    let calls = "call void %p()\ncall ghccc void %p()\ncall win64cc void @g()";
    let code = "CALL64r $rax, MASK, implicit $rsp, implicit $ssp";
    let fixture = caller("19 x86_64-linux", calls, code);
    assert_eq!(mask_names(&fixture), ["csr_64", "csr_noregs"]);
}

#[test]
fn only_a_returned_argument_that_fills_x0_keeps_it() {
    for (ty, expected) in [
        ("ptr", "csr_aarch64_aapcs_thisreturn"),
        ("i128", "csr_aarch64_aapcs_thisreturn"),
        ("i32", "csr_aarch64_aapcs"),
        ("double", "csr_aarch64_aapcs"),
    ] {
        let calls = format!("%same = call {ty} @g({ty} returned undef)");
        let fixture = caller("19 aarch64-linux", &calls, AARCH64_CALL);
        assert_eq!(mask_names(&fixture), [expected], "{ty}");
    }
}

#[test]
fn a_regcall_mask_drops_a_register_and_its_parts_but_not_the_whole() {
    let code = format!("{X86_CALL}, implicit $r12d, implicit-def $r13");
    let fixture = caller("19 x86_64-linux", "call x86_regcallcc void @g()", &code);
    let context = fixture.context();
    let masks = CallMasks::new(&context).of(&context.function.blocks[0].instrs[0]);
    let kept = |reg| masks[0].mask.preserves(reg);
    assert_eq!(fixture.among("r12 r12d r12b r13 r13b r14", kept), "r12 r14");
}

#[test]
fn unused_regcall_arguments_leave_the_list() {
    let head = |params| format!("x86_regcallcc void @f({params})");
    let names = "r12 r13 r14 xmm8 xmm9";
    for (llc, params, expected) in [
        ("19 x86_64-linux", "[7 x i64]", names),
        ("19 x86_64-linux", "[7 x i64], i128", "r14 xmm8 xmm9"),
        (
            "19 x86_64-linux",
            "[7 x float], <8 x float>",
            "r12 r13 r14 xmm9",
        ),
        (
            "19 x86_64-linux mattr=+avx",
            "[7 x float], <8 x float>",
            names,
        ),
        ("19 x86_64-linux", "<64 x i1>", "xmm8 xmm9"),
    ] {
        assert_eq!(
            listed(llc, &head(params), "", names),
            expected,
            "{llc} {params}"
        );
    }
}

#[test]
fn a_preserve_most_result_leaves_the_list_from_llvm_17() {
    let list = |llc| {
        listed(
            llc,
            "preserve_mostcc i32 @f()",
            "RET 0, $eax",
            "rax rcx r11",
        )
    };
    assert_eq!(list("16 x86_64-linux"), "rax rcx");
    assert_eq!(list("17 x86_64-linux"), "rcx");
}

#[test]
fn swifterror_takes_one_register_off_the_list() {
    for (llc, names, expected) in [
        ("19 x86_64-linux", "r12 r13", "r13"),
        ("19 aarch64-linux", "x20 x21", "x20"),
        ("19 s390x-linux", "r8d r9d", "r8d"),
        ("19 armv7-none-eabi", "r7 r8", "r7"),
    ] {
        assert_eq!(
            listed(llc, "void @f(ptr swifterror %error)", "", names),
            expected
        );
        assert_eq!(listed(llc, "void @f(ptr %error)", "", names), names);
    }
}

#[test]
fn a_type_that_holds_itself_ends_the_walk() {
    let ir = "%loop = type { i64, %loop }\ndefine x86_regcallcc void @f(%loop %a) { unreachable }";
    let fixture = Fixture::new("19 x86_64-linux", ir, &[("f", "")]);
    let list = selected_list(&fixture.context()).regs;
    assert_eq!(fixture.among("rbx r15", |reg| list.contains(&reg)), "rbx");
}
