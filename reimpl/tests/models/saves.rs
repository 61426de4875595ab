//! What the prologue saves.

use regdiff_reimpl::model::csr::{self, Cause, Saves};

use crate::{Fixture, writes};

const PLAIN: &str = "define void @f() nounwind { ret void }";
const FRAMED: &str = r#"define void @f() nounwind "frame-pointer"="all" { ret void }"#;
const LOCAL: &str = "define internal void @f() nounwind norecurse { ret void }";

#[track_caller]
fn saved(llc: &str, ir: &str, fields: &str, written: &str) -> String {
    let fixture = Fixture::new(llc, ir, &[(&format!("f\n{fields}"), &writes(written))]);
    fixture.names(Saves::decide(&fixture.context()).recorded().iter())
}

fn local(size: u32, alignment: u32) -> String {
    format!(
        "frameInfo: {{ maxAlignment: {alignment} }}\nstack:\n  - {{ id: 0, size: {size}, alignment: {alignment} }}"
    )
}

#[test]
fn a_write_to_any_part_saves_a_listed_register() {
    for (llc, written, expected) in [
        ("19 x86_64-linux", "bh r12w rcx xmm6", "rbx r12"),
        ("19 x86_64-windows", "esi ymm6 xmm5", "rsi xmm6"),
        ("19 i386-linux", "eax si", "esi"),
        ("19 aarch64-linux", "w19 q8 x9", "d8 x19"),
        ("19 powerpc64le-linux", "r14 r12", "x14"),
        ("19 riscv64", "x9 x5", "x9"),
    ] {
        assert_eq!(saved(llc, PLAIN, "", written), expected, "{llc}");
    }
}

#[test]
fn each_target_has_its_own_frame_record() {
    for (llc, written, expected) in [
        ("19 x86_64-linux", "rbp", ""),
        ("19 powerpc64le-linux", "x31", ""),
        ("19 aarch64-linux", "", "fp lr"),
        ("19 s390x-linux", "", "r11d r15d"),
        ("19 riscv64", "", "x1 x8"),
        ("22 armv7-linux-gnueabi", "", "lr r11"),
        ("22 thumbv7m-none-eabi", "", "lr r7"),
        ("19 armv7-linux-gnueabi", "", ""),
    ] {
        assert_eq!(saved(llc, FRAMED, "", written), expected, "{llc}");
    }
}

#[test]
fn a_realigned_frame_of_variable_size_saves_its_base_pointer() {
    let fields = local(8, 64) + "\n  - { id: 1, type: variable-sized }";
    for (llc, expected) in [
        ("19 x86_64-linux", "rbx"),
        ("19 i386-linux", "esi"),
        ("19 aarch64-linux", "fp lr x19"),
        ("19 riscv64", "x1 x8 x9"),
    ] {
        assert_eq!(saved(llc, PLAIN, &fields, ""), expected, "{llc}");
    }
}

#[test]
fn systemz_saves_r15_with_any_general_register() {
    let llc = "19 s390x-linux";
    assert_eq!(saved(llc, PLAIN, "", "r7l"), "r7d r15d");
    assert_eq!(saved(llc, PLAIN, "", "f8d"), "f8d");
    let calls = "frameInfo: { hasCalls: true }";
    assert_eq!(saved(llc, PLAIN, calls, ""), "r14d r15d");
}

#[test]
fn darwin_saves_pairs_and_says_which_half_was_the_cause() {
    let fixture = Fixture::new("19 arm64-apple-ios", PLAIN, &[("f", &writes("x20 d8"))]);
    let saves = Saves::decide(&fixture.context());
    assert_eq!(fixture.names(saves.recorded().iter()), "d8 d9 x19 x20");
    let (x19, x20) = (fixture.reg("x19"), fixture.reg("x20"));
    assert_eq!(saves.cause(x19), Some(Cause::PairedWith(x20)));
    assert_eq!(saves.cause(x20), Some(Cause::Modified));
}

#[test]
fn aarch64_needs_a_scratch_register_past_255_bytes() {
    assert_eq!(saved("19 aarch64-linux", PLAIN, &local(240, 16), ""), "");
    assert_eq!(saved("19 aarch64-linux", PLAIN, &local(241, 16), ""), "fp");
}

#[test]
fn hazard_padding_counts_towards_that_size() {
    let streaming = r#"define void @f() nounwind "aarch64_pstate_sm_enabled" { ret void }"#;
    let llc = |major| format!("{major} aarch64-linux mattr=+sve,+sme");
    assert_eq!(saved(&llc(19), streaming, "", "d8"), "d8");
    assert_eq!(saved(&llc(20), streaming, "", "d8"), "fp d8");
    assert_eq!(saved(&llc(20), streaming, "", "x19"), "x19");
    assert_eq!(saved(&llc(20), PLAIN, "", "d8"), "d8");
}

#[test]
fn arm_pushes_lr_and_pads_to_the_alignment_of_its_abi() {
    assert_eq!(saved("19 armv7-none-eabi", PLAIN, "", "r4"), "lr r4");
    assert_eq!(
        saved("19 armv7-none-eabi", PLAIN, "", "r4 r5"),
        "lr r4 r5 r11"
    );
    assert_eq!(
        saved("19 thumbv7m-none-eabi", PLAIN, "", "r4 r5"),
        "lr r4 r5 r7"
    );
    assert_eq!(saved("19 armv7-apple-ios", PLAIN, "", "r4 r5"), "lr r4 r5");
}

#[test]
fn powerpc_names_only_the_last_condition_field() {
    assert_eq!(saved("19 powerpc64le-linux", PLAIN, "", "cr2 cr3"), "cr3");
}

#[test]
fn ipra_lets_a_local_function_skip_its_saves() {
    let written = "rbx r12";
    assert_eq!(saved("19 x86_64-linux enable-ipra", LOCAL, "", written), "");
    assert_eq!(
        saved("22 x86_64-linux enable-ipra", LOCAL, "", written),
        "rbx"
    );
    assert_eq!(
        saved("19 armv7-none-eabi enable-ipra", LOCAL, "", "r4"),
        "lr r4"
    );
    assert_eq!(saved("19 x86_64-linux", LOCAL, "", written), written);
    for ir in [
        PLAIN.to_owned(),
        LOCAL.replace("norecurse", ""),
        format!("{LOCAL}\n@table = global ptr @f"),
        format!("{LOCAL}\ndefine void @g() {{\n tail call void @f()\n ret void\n}}"),
    ] {
        assert_eq!(
            saved("19 x86_64-linux enable-ipra", &ir, "", written),
            written,
            "{ir}"
        );
    }
}

#[test]
fn a_list_in_the_mir_replaces_that_of_the_convention() {
    let with = |list| {
        let fields = format!("calleeSavedRegisters: [ {list} ]");
        saved("19 x86_64-linux", PLAIN, &fields, "rbx rcx")
    };
    assert_eq!(with("'$rcx', '$rdx'"), "rcx");
    assert_eq!(with(""), "");
}

#[test]
fn a_definition_without_mir_is_printed_too() {
    let ir = format!("define void @g() {{ ret void }}\n{PLAIN}");
    let fixture =
        Fixture::new("19 x86_64-linux", &ir, &[("f", &writes("r14 rbx"))]).read_from_a_file();
    assert_eq!(
        csr::print(&fixture.module, &fixture.target, fixture.origin),
        "g Saved Registers:\nf Saved Registers: $rbx $r14\n"
    );
}
