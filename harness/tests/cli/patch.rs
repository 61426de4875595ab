//! Gating a patch: an llc is judged by its own masks and tables, and compared with its base.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use regdiff_reimpl::reg::RegSet;
use regdiff_reimpl::target::{Arch, Tables};

use crate::support::{CLEAN, FAULTY, Folder, Run};

/// `many` keeps more values across its call than the C convention has registers for.
const CALLS: &str = r#"; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
declare void @outside()

define i64 @leaf(i64 %a) {
  ret i64 %a
}

define i64 @many(i64 %a, i64 %b) {
  %c = mul i64 %a, %b
  call void @outside()
  %r = add i64 %a, %c
  ret i64 %r
}

define internal void @relay() noinline norecurse {
  call void @outside()
  ret void
}

define void @top() {
  call void @relay()
  ret void
}
"#;

/// Makes the folder `name` a copy of LLVM 22 whose C mask on x86-64 has `register` the other way round.
fn patch(folder: &Folder, name: &str, register: &str) {
    let llc = regdiff::process::find_program("llc-22").expect("llc-22 is on PATH");
    let llc = llc.canonicalize().unwrap();
    let system = llc.parent().and_then(Path::parent).unwrap();
    let tables = Tables::embedded(22, Arch::X86).unwrap();
    let bytes = |mask: &RegSet| {
        let mut bytes = vec![0_u8; tables.reg_count().div_ceil(32) * 4];
        mask.iter()
            .for_each(|reg| bytes[reg.index() / 8] |= 1 << (reg.index() % 8));
        bytes
    };
    let released = tables.named_mask(tables.mask("csr_64").unwrap()).1;
    let (mut edited, reg) = (released.preserved().clone(), tables.reg(register).unwrap());
    for &part in tables.sub_regs(reg).iter().chain([&reg]) {
        match released.preserves(reg) {
            true => edited.remove(part),
            false => edited.insert(part),
        }
    }
    let (old, new) = (bytes(released.preserved()), bytes(&edited));
    let mut library = fs::read(system.join("lib/libLLVM.so.22.1")).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&library, &old).collect();
    assert!(!places.is_empty(), "this LLVM has another C mask");
    for place in places {
        library[place..place + new.len()].copy_from_slice(&new);
    }
    let root = folder.path(name);
    folder.write(&format!("{name}/lib/libLLVM.so.22.1"), library);
    fs::create_dir(root.join("bin")).unwrap();
    for tool in ["bin/llc", "bin/llvm-config"] {
        fs::copy(system.join(tool), root.join(tool)).unwrap();
    }
    symlink(system.join("include"), root.join("include")).unwrap();
    for link in ["libLLVM.so", "libLLVM-22.so"] {
        symlink("libLLVM.so.22.1", root.join("lib").join(link)).unwrap();
    }
}

#[track_caller]
fn blames_the_mask(folder: &Folder) {
    let run = folder.run("check a.ll --llc r11/bin/llc --format json");
    let mut rows = run.exits(1).columns(&["verdict", "signature"]);
    rows.retain(|row| !row.ends_with(" -"));
    rows.dedup();
    let expected = "unsound callmask/unsound/mask-exceeds-abi/x86/csr_64";
    assert_eq!(rows, [expected]);
}

#[test]
#[ignore = "needs LLVM 22 with its headers, and a C++ compiler"]
fn a_mask_that_keeps_too_much_fails_with_any_tables_and_spares_the_system_llc() {
    let folder = Folder::with(&[("a.ll", CALLS)]);
    patch(&folder, "r11", "r11");
    let system_passes = || {
        let run = folder.run("check a.ll --llc 22").exits(0);
        assert!(!run.stdout.contains("mask"), "{}", run.stdout);
    };
    blames_the_mask(&folder);
    let run = folder.run("check a.ll --llc r11/bin/llc");
    run.says("the mask `csr_64` preserves $r11")
        .says("it now keeps r11")
        .says("regdiff tables --llvm-config");

    let dump = folder.run("tables --llvm-config r11/bin/llvm-config");
    let dump = dump.exits(0).stdout;
    blames_the_mask(&folder);
    system_passes();
    let doctor = |llc: &str| Run::of(folder.command("doctor").env("LLC", llc));
    doctor("r11/bin/llc").says("(default), tables dumped from it");
    doctor("22").says("(default), tables 22.");

    // An earlier release kept the same files by version alone.
    let x86 = dump.lines().find(|line| line.ends_with("x86.zst")).unwrap();
    let x86 = Path::new(x86.strip_prefix("wrote ").unwrap());
    fs::rename(x86, x86.ancestors().nth(2).unwrap().join("x86.zst")).unwrap();
    blames_the_mask(&folder);
    system_passes();
    let run = folder.run("check a.ll --llc r11/bin/llc");
    assert!(!run.stdout.contains("now keeps"), "{}", run.stdout);
}

#[test]
#[ignore = "needs llc 22"]
fn a_harmless_patch_passes_and_its_changes_are_shown() {
    let saves_all = "define void @f() {\n  call void @outside()\n  ret void\n}\n";
    let copies = (0..3).map(|number| saves_all.replace("@f", &format!("@f{number}")));
    let text = format!("{CALLS}{}", copies.collect::<String>());
    let folder = Folder::with(&[("a.ll", &text), ("faulty.ll", FAULTY)]);
    patch(&folder, "r15", "r15");
    folder.run("check faulty.ll --llc r15/bin/llc").exits(1);
    for command in ["check", "sweep --out run"] {
        let run = folder.run(&format!(
            "{command} a.ll faulty.ll --llc r15/bin/llc --base 22"
        ));
        run.exits(0)
            .says("other code in 6 of 8 functions")
            .says("the mask `csr_64` no longer keeps r15 (6 functions, such as many in a.ll)")
            .says("the prologue now saves r15 (6 functions")
            .says("the unwind table now has `.cfi_offset %r15` (6 functions")
            .says("that the base has too");
    }
    folder.run("report run").says("the prologue now saves r15");
    let run = folder.run("check a.ll --llc r15/bin/llc --base 22 --format json -- -enable-ipra");
    let changes = &run.exits(0).summary()["changes"];
    let kinds = &changes.as_object().unwrap().values().next().unwrap()["kinds"];
    let clobbers = &kinds["the clobber set has changed: a call no longer keeps r15"];
    assert_eq!(clobbers["example"][1], "relay", "{kinds}");

    let run = folder.run("check a.ll --llc 22 --base 22").exits(0);
    assert_eq!(run.stdout.matches("changed:").count(), 1, "{}", run.stdout);
    run.says("other code in 0 of 7 functions");
}

#[test]
#[ignore = "needs llc 22 and FileCheck-22"]
fn the_case_and_the_test_for_a_patch_pass_on_the_base_and_fail_on_the_patch() {
    let folder = Folder::with(&[("a.ll", CALLS)]);
    patch(&folder, "r11", "r11");
    let both = "--llc r11/bin/llc --base 22";
    folder
        .run(&format!("reduce a.ll -o small.ll {both}"))
        .exits(0);
    let small = folder.read("small.ll");
    assert!(
        !small.contains("regdiff-expect") && !small.contains("@top"),
        "{small}"
    );
    folder.run("check small.ll --llc 22").exits(0);
    let run = folder.run(&format!("check small.ll {both}")).exits(1);
    run.says("other code in 1 of 1 function");

    let run = folder.run(&format!("bug a.ll -o bugs {both}")).exits(0);
    let test = format!("{}/test.ll", run.stdout.split(':').next().unwrap());
    let text = folder.read(&test);
    let lines = text
        .lines()
        .filter_map(|line| line.strip_prefix("; RUN: llc"));
    let lines: Vec<_> = lines.map(|line| line.replace("%s", &test)).collect();
    assert_eq!(lines.len(), 2, "{text}");
    for line in lines {
        for (llc, status) in [("llc-22", 0), ("r11/bin/llc", 1)] {
            let command = format!("{llc}{}", line.replace("FileCheck", "FileCheck-22"));
            Run::of(folder.program("bash").args(["-c", &command])).exits(status);
        }
    }
}

#[test]
#[ignore = "needs llc 22"]
fn a_baseline_tells_builds_of_one_version_apart() {
    let folder = Folder::with(&[("a.ll", CALLS)]);
    patch(&folder, "r11", "r11");
    patch(&folder, "r10", "r10");
    let sweep = "sweep a.ll --check callmask";
    folder
        .run(&format!("{sweep} --llc 22 --llc r11/bin/llc --out one"))
        .exits(1);
    folder.run("baseline one --update known.toml").exits(0);
    let known = folder.read("known.toml");
    let options = "--llc r11/bin/llc --llc 22 --out two --baseline known.toml";
    let run = folder.run(&format!("{sweep} {options}")).exits(0);
    assert!(!run.stdout.contains("fixed   "), "{}", run.stdout);
    folder
        .run("check a.ll --llc r10/bin/llc --baseline known.toml")
        .exits(1);

    folder
        .run(&format!("{sweep} --llc 22 --out three"))
        .exits(0);
    folder.run("baseline three --update known.toml").exits(0);
    assert_eq!(folder.read("known.toml"), known);
}

#[test]
fn a_fault_is_known_only_in_the_function_in_which_the_base_has_it() {
    let faulty = FAULTY.lines().skip(1).collect::<Vec<_>>().join("\n");
    let folder = Folder::with(&[("a.ll", &format!("{CLEAN}{faulty}\n"))]);
    let command = "check a.ll --llc ./stand-in --base LLC --check preserved --format json -- -O0";
    folder.run(command).exits(0);
    let run = folder
        .whose_stand_in("forgets-a-restore")
        .run(command)
        .exits(1);
    let state = |record: &serde_json::Value| format!("{} {}", record["function"], record["known"]);
    let mut records = run.records();
    records.retain(|record| record["verdict"] == "unsound");
    let states: Vec<_> = records.iter().map(state).collect();
    assert!(
        states.contains(&r#""caller" false"#.to_owned()),
        "{states:?}"
    );
    assert!(
        states.contains(&r#""answer" true"#.to_owned()),
        "{states:?}"
    );
}
