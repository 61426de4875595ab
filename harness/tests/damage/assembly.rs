//! `emitted` refuses objects that are wrong in ways that no flipped bit gives. Each is assembled from llc's own text, edited.

use regdiff_reimpl::objects::Object;
use regdiff_reimpl::verify::Kept;
use regex_lite::Regex;

use crate::corpus::Source;
use crate::emitted::Built;
use crate::support::{llc, major};

const PIC: &str = "-relocation-model=pic";
const STATIC: &str = "-relocation-model=static";

const ADD: &str = "define i32 @g(i32 %a) {\n%b = add i32 %a, 1\nret i32 %b\n}\n";
const ELEMENT: &str = "@g = external dso_local global [9 x i32]\n\
    define i32* @f() {\nret i32* getelementptr ([9 x i32], [9 x i32]* @g, i32 0, i32 2)\n}\n";
const LOAD: &str =
    "@g = external global i32\ndefine i32 @f() {\n%v = load i32, i32* @g\nret i32 %v\n}\n";
const POINTERS: &str = "@x = external global i8\n\
    @t = private constant [2 x i8*] [i8* @x, i8* getelementptr (i8, i8* @x, i64 8)]\n\
    define [2 x i8*]* @f() {\nret [2 x i8*]* @t\n}\n";

/// Each edit replaces the first match of a pattern, and has to leave the first function unproved or unsound.
fn refuses(triple: &str, flags: &[&str], ir: &str, edits: &[(&str, &str)]) {
    let mut built = Built::new(&Source {
        name: triple.to_owned(),
        triple: triple.to_owned(),
        flags: flags.iter().map(|&it| it.to_owned()).collect(),
        ir: ir.to_owned(),
    });
    let text = String::from_utf8(llc(triple, flags, ir)).unwrap();
    let mut judge = |text: &str| {
        let module = format!(
            "module asm \"{}\"\n",
            text.replace('"', "\\22").replace('\n', "\\0A")
        );
        let bytes = llc(triple, &[flags, &["-filetype=obj"]].concat(), &module);
        built.judge(Object::read(&bytes).unwrap()).1.remove(0).kept
    };
    assert_eq!(judge(&text), Kept::All, "{triple}:\n{text}");
    for (pattern, replacement) in edits {
        let edited = Regex::new(pattern).unwrap().replace(&text, *replacement);
        assert_ne!(edited, text, "`{pattern}` is not in the code for {triple}");
        assert_ne!(judge(&edited), Kept::All, "{triple}:\n{edited}");
    }
}

fn switch() -> String {
    let labels = String::from_iter((0..5).map(|it| format!("i32 {it}, label %l{it} ")));
    let arm = |it: u32| format!("l{it}:\ncall void @a(i32 {})\nret void\n", it * it + 5);
    let arms = String::from_iter((0..5).map(arm));
    format!(
        "declare void @a(i32)\ndefine void @f(i32 %x) {{\nswitch i32 %x, label %d [{labels}]\n{arms}d:\nret void\n}}\n"
    )
}

fn thread_local(model: &str) -> String {
    format!("@t = external thread_local{model} global i32\ndefine i32* @f() {{\nret i32* @t\n}}\n")
}

#[test]
fn the_next_function_does_not_stand_in_for_wrong_code() {
    let first = ADD
        .replace("@g", "@f")
        .replace("{\n", "{\ncall void asm sideeffect \"nop\", \"\"()\n");
    refuses(
        "x86_64-linux-gnu",
        &[],
        &(first + ADD),
        &[("leal\t1", "leal\t2")],
    );
}

#[test]
fn room_for_a_patch_and_padding_hold_only_nops() {
    let first = ADD
        .replace("@g", "@f")
        .replace(" {", " \"patchable-function-entry\"=\"2\" {");
    let edits = [
        ("\tnop", "\tret"),
        ("\tnop", "\tstr xzr, [x1]"),
        ("\tadd.*", ""),
    ];
    refuses("aarch64-linux-gnu", &[], &(first + ADD), &edits);
    refuses(
        "x86_64-linux-gnu",
        &[],
        ADD,
        &[("\tretq", ".byte 0xf0, 0x90\nretq")],
    );
}

#[test]
fn an_expansion_keeps_its_operands() {
    let checked = "define i32 @f(i32* %p) {\n%c = icmp eq i32* %p, null\nbr i1 %c, label %n, label %k, !make.implicit !0\n\
        n:\nret i32 42\nk:\n%v = load i32, i32* %p\nret i32 %v\n}\n!0 = !{}\n";
    refuses(
        "x86_64-linux-gnu",
        &["-enable-implicit-null-checks"],
        checked,
        &[(r"\(%rdi\)", "8(%rsi)")],
    );
    let moved = "declare void @llvm.memmove.p0i8.p0i8.i64(i8*, i8*, i64, i1)\ndefine void @f(i8* %p, i8* %q, i64 %n) {\n\
        call void @llvm.memmove.p0i8.p0i8.i64(i8* %p, i8* %q, i64 %n, i1 0)\nret void\n}\n";
    refuses(
        "aarch64-linux-gnu",
        &["-mattr=+mops"],
        moved,
        &[(r"\[x0\]!, \[x1\]!", "[x1]!, [x0]!")],
    );
    let copied = "define void @f([999 x i32]* %p) {\ncall void @g([999 x i32]* byval([999 x i32]) align 8 %p)\nret void\n}\n\
        declare void @g([999 x i32]* byval([999 x i32]))\n";
    refuses(
        "x86_64-linux-gnu",
        &[],
        copied,
        &[("\trep;", ".byte 0x67\nrep;")],
    );
    let near = LOAD.replace("external global i32", "dso_local global i32 0");
    refuses(
        "armv7-linux-gnueabi",
        &[PIC],
        &near,
        &[(r"\[pc, r0\]", "[pc, -r0, lsl #2]")],
    );
    let fenced = "define void @f() {\nfence seq_cst\nret void\n}\n";
    refuses(
        "s390x-linux-gnu",
        &[],
        fenced,
        &[("bcr\t1[45], %r0", "bcr\t14, %r1")],
    );
    // Earlier versions have no authenticated calls.
    if major() >= 19 {
        let signed =
            "define void @f(ptr %p) {\ncall void %p() [\"ptrauth\"(i32 0, i64 0)]\nret void\n}\n";
        refuses(
            "aarch64-linux-gnu",
            &["-mattr=+pauth"],
            signed,
            &[("blraaz\tx0", "blraaz\tx1")],
        );
    }
}

#[test]
fn a_jump_table_has_the_relocations_of_its_kind() {
    let short_branch = ("\tja\t(.LBB0_.)", ".byte 0x66, 0x0f, 0x87\n.short $1-.-2");
    refuses(
        "i386-linux-gnu",
        &[PIC],
        &switch(),
        &[(r"(\.long\t.LBB0_.)@GOTOFF", "$1")],
    );
    refuses(
        "i386-linux-gnu",
        &[STATIC],
        &switch(),
        &[(r"(\.long\t.LBB0_.)", "$1@GOTOFF"), short_branch],
    );
    refuses(
        "x86_64-linux-gnu",
        &[STATIC],
        &switch(),
        &[(r"\.quad\t(.LBB0_.)", ".long $1, 0")],
    );
}

#[test]
fn a_constant_has_its_pointers_and_its_alignment() {
    let edits = [
        ("quad\tx\n", "quad\t0\n"),
        ("quad\tx\n", "quad\tx-.\n"),
        (r"x\+8", "x+16"),
    ];
    refuses("x86_64-linux-gnu", &[], POINTERS, &edits);
    let vector = "define <4 x i32> @f() {\nret <4 x i32> <i32 1, i32 2, i32 3, i32 4>\n}\n";
    refuses(
        "x86_64-linux-gnu",
        &[],
        vector,
        &[(r"\.p2align\t4.*\n(.LCPI)", "$1")],
    );
}

#[test]
fn a_relocation_is_read_as_the_linker_reads_it() {
    let edits = [
        ("\tmovl.*", ".byte 0xb8\n.reloc ., R_X86_64_32, g\n.long 8"),
        ("\tmovl.*", ".byte 0xb8\n.reloc ., R_X86_64_8, g+8\n.long 0"),
    ];
    refuses("x86_64-linux-gnu", &[STATIC], ELEMENT, &edits);
    let to_table = ".byte 0x48, 0x8d, 5\n.reloc ., R_X86_64_GOTPC32, g+4\n.long 0";
    refuses(
        "x86_64-linux-gnu",
        &[PIC],
        ELEMENT,
        &[("\tleaq.*", to_table)],
    );
    let near = ELEMENT.replace("i32 2", "i32 0");
    let bare = "auipc a0, 77\n.reloc ., R_RISCV_PCREL_LO12_I, $1\naddi a0, a0, 0";
    refuses(
        "riscv64-linux-gnu",
        &[PIC],
        &near,
        &[(r"(?s)auipc\t.*%pcrel_lo\((.*?)\)", bare)],
    );
    let weak = "define i32 @f() {\n%v = call i32 @g()\nret i32 %v\n}\ndefine weak i32 @g() {\nret i32 1\n}\n";
    refuses(
        "x86_64-linux-gnu",
        &[],
        weak,
        &[(r"(?s)callq\tg\S*(.*)\ng:", "callq .Lg$1\n.Lg:\ng:")],
    );
}

#[test]
fn a_thread_local_access_keeps_its_model_and_its_marks() {
    refuses(
        "aarch64-linux-gnu",
        &[],
        &thread_local("(localexec)"),
        &[(":tprel", ":dtprel")],
    );
    refuses(
        "aarch64-linux-gnu",
        &[PIC],
        &thread_local(""),
        &[(r"\.tlsdesccall.*", "")],
    );
    refuses(
        "aarch64-linux-gnu",
        &[],
        ADD,
        &[("\tadd", ".tlsdesccall t\nadd")],
    );
    let edits = [("t@tls\n", "2\n"), ("t@tls\n", "13\n")];
    refuses(
        "powerpc64le-linux-gnu",
        &[],
        &thread_local("(initialexec)"),
        &edits,
    );
}

#[test]
fn both_entries_of_a_powerpc_function_find_the_toc() {
    let edits = [
        (r"(?s)\taddis 2.*\.localentry[^\n]*", ""),
        (r"\.localentry.*", ".localentry f, 16"),
    ];
    refuses("powerpc64le-linux-gnu", &[], LOAD, &edits);
}
