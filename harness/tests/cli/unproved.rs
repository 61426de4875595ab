//! A proof that fails is never `ok`, and what is accepted of it is accepted function by function.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{CLEAN, Folder};

/// `caller` and its copies call another function than before allocation under the stand-in.
fn callers(names: &[&str]) -> String {
    let (start, caller) = CLEAN.split_once("define i32 @caller").unwrap();
    let copies = names
        .iter()
        .map(|name| format!("define i32 @{name}{caller}"));
    format!("{start}{}", copies.collect::<String>())
}

fn with_failing_proofs(names: &[&str]) -> Folder {
    Folder::with(&[("a.ll", &callers(names))]).whose_stand_in("loses-the-stack-pointer")
}

const CHECK: &str = "check a.ll --llc ./stand-in --check preserved";
const SWEEP: &str = "sweep a.ll --llc ./stand-in --check preserved";

#[test]
fn a_failed_proof_ends_a_run_as_incomplete_unless_it_is_allowed() {
    let folder = with_failing_proofs(&["caller"]);
    let run = folder.run(CHECK).exits(3);
    let last = run.stdout.lines().last().unwrap().to_owned();
    assert!(
        last.starts_with("incomplete: ") && last.contains("1 function not proved"),
        "{last}"
    );
    run.says("unproved preserved a.ll in caller");
    for (option, status) in [
        ("--allow unproved", 0),
        ("--allow unsupported", 3),
        ("--deny unproved", 1),
        ("--deny unsupported", 1),
        ("--deny unsupported --allow unproved", 0),
        ("--deny unproved --allow unproved", 2),
        ("--function leaf", 0),
    ] {
        folder.run(&format!("{CHECK} {option}")).exits(status);
    }
}

#[test]
fn every_report_names_each_function_and_the_older_llc_that_was_proved() {
    let names = ["c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8"];
    let folder = with_failing_proofs(&names);
    let reports = "--llc LLC --out run --html page --junit junit.xml";
    let text = folder.run(&format!("{SWEEP} {reports}")).exits(3).stdout;
    let markdown = folder.run("report run --format markdown").exits(3).stdout;
    let checked = folder.run(&format!("{CHECK} --llc LLC")).exits(3).stdout;
    for report in [
        text,
        markdown,
        checked,
        folder.read("page/index.html"),
        folder.read("junit.xml"),
    ] {
        let is_whole = names
            .iter()
            .chain(&["a.ll", "was proved"])
            .all(|part| report.contains(part));
        assert!(is_whole, "{report}");
    }
    let summary = folder.run("report run --format json").exits(3).summary();
    assert_eq!(summary["incomplete"], names.len());
    assert_eq!(summary["not_proved"][7]["function"], "c8");
    assert!(summary["not_proved"][7]["proved_with"].is_string());
    folder.run("report run --allow unproved").exits(0);
}

#[test]
fn a_baseline_accepts_a_failed_proof_one_function_at_a_time() {
    let folder = with_failing_proofs(&["first"]);
    folder.run(&format!("{SWEEP} --out run")).exits(3);
    folder.run("baseline run --update known.toml").exits(0);
    let check = format!("{CHECK} --baseline known.toml");
    folder.run(&check).exits(0);
    folder.write("a.ll", callers(&["first", "second"]));
    let run = folder.run(&check).exits(3).says("in second");
    assert!(!run.stdout.contains("in first"), "{}", run.stdout);

    let wide = folder
        .read("known.toml")
        .replace("signature =", "everywhere = true\nsignature =");
    folder.write("known.toml", wide);
    folder.run(&check).exits(3);
}

const FAULTY_C: &str =
    "__attribute__((no_caller_saved_registers)) int NAME(int x) { return x + 42; }\n";
const BUILD: &str =
    "a.c --cflags '-O0 --target=x86_64-linux-gnu -mgeneral-regs-only' --llc 22 --check preserved";

#[test]
#[ignore = "needs clang and llc 22"]
fn in_a_build_an_entry_accepts_only_the_functions_that_were_reviewed() {
    let folder = Folder::with(&[("a.c", &FAULTY_C.replace("NAME", "first"))]);
    let run = folder
        .run(&format!("sweep {BUILD} --out run --format json"))
        .exits(1);
    let signature = run.records()[0]["signature"].to_string();
    folder.write(
        "a.c",
        FAULTY_C.replace("NAME", "first") + &FAULTY_C.replace("NAME", "second"),
    );
    let check = format!("check {BUILD} --baseline known.toml");
    for (start, extra, before, after) in [
        ("format = 2", "", 0, 1),
        ("format = 3", "", 1, 1),
        ("format = 3", "everywhere = true", 0, 0),
    ] {
        folder.write(
            "known.toml",
            format!("{start}\n[[finding]]\nsignature = {signature}\n{extra}\n"),
        );
        folder.run(&check).exits(before);
        folder.run("baseline run --update known.toml").exits(0);
        folder.run(&check).exits(after);
        folder.run(&format!("{check} --function first")).exits(0);
    }
}

#[test]
#[ignore = "needs clang and llc 22, and gcc"]
fn a_build_with_code_that_was_not_judged_is_incomplete() {
    let entry = |compiler: &str, file: &str| {
        format!(r#"{{"directory": ".", "file": "{file}", "command": "{compiler} -c {file}"}}"#)
    };
    let database = format!("[{}, {}]", entry("clang-22", "a.c"), entry("gcc", "b.c"));
    let code = "int f(void) { return 1; }\n";
    let folder = Folder::with(&[("a.c", code), ("b.c", code), ("db.json", &database)]);
    folder.run("check db.json").exits(3).says("b.c").says("gcc");
    folder.run("check db.json --allow skipped").exits(0);
    folder.run("sweep db.json --out run").exits(3);
    folder.run("baseline run --update known.toml").exits(0);
    folder.run("check db.json --baseline known.toml").exits(0);
}

#[test]
fn an_update_keeps_what_people_wrote_and_how_the_file_is_stored() {
    let written = r#"# Reviewed each week.
format = 2 # not the newest

# Ours, which comes first.
[[finding]]
signature   = "z/unsound/rule/x86"   # last in the alphabet
llc = "14.."

# Theirs.
[[finding]]
note = 'single quotes'
signature = "a/unsound/rule/x86"

# The end.
"#;
    for line_end in ["\n", "\r\n"] {
        let folder = with_failing_proofs(&["caller"]);
        folder.write("real/known.toml", written.replace('\n', line_end));
        let (real, link) = (folder.path("real/known.toml"), folder.path("known.toml"));
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("real/known.toml", &link).unwrap();
        folder.run(&format!("{SWEEP} --out run")).exits(3);
        folder.run("baseline run --update known.toml").exits(0);

        assert!(link.is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        let updated = folder.read("known.toml");
        assert_eq!(
            updated.matches('\n').count(),
            updated.matches(line_end).count()
        );
        let mut lines = updated.lines();
        for line in written
            .replace("format = 2", "format = 3")
            .lines()
            .filter(|it| !it.is_empty())
        {
            assert!(
                lines.any(|own| own == line),
                "no `{line}` in its place:\n{updated}"
            );
        }
        folder
            .run(&format!("{CHECK} --baseline known.toml"))
            .exits(0);
        folder.run("baseline run --update known.toml").exits(0);
        assert_eq!(folder.read("known.toml"), updated);
    }
}

#[test]
fn an_unfinished_sweep_changes_no_baseline() {
    let folder = Folder::with(&[("cases/a.ll", CLEAN), ("cases/b.ll", CLEAN)]);
    folder
        .run("sweep cases --check preserved --out run --shard 1/2")
        .exits(0);
    let run = folder.run("baseline run --update known.toml").exits(2);
    run.says("shard 2/2 is missing");
    assert!(!folder.path("known.toml").exists());
}

#[test]
fn a_function_is_chosen_by_the_end_of_its_path_and_a_slip_gets_near_names() {
    let names = ["_ZN2ns6Parser4nextEi", "_ZN2ns5Lexer4nextEi"];
    let folder = Folder::with(&[("a.ll", &callers(&names)), ("b.ll", CLEAN)]);
    for command in ["check", "sweep --out run"] {
        let options = "a.ll b.ll --check preserved --function Parser::next";
        let run = folder
            .run(&format!("{command} {options} --format json"))
            .exits(0);
        assert_eq!(run.columns(&["function"]), names[..1]);
    }
    let options = "--function Parser::nxet";
    for command in [
        "check",
        "sweep --out other",
        "reduce -o small.ll",
        "explain --register rbx",
    ] {
        let run = folder.run(&format!("{command} a.ll {options}")).exits(2);
        run.says("the nearest are `ns::Parser::next`");
    }
}

#[test]
fn an_update_keeps_the_comments_in_lists_and_inline_tables() {
    let folder = with_failing_proofs(&["first", "second"]);
    let run = folder.run(&format!("{SWEEP} --out run --format json"));
    let signature = format!("signature = {}", run.summary()["findings"][0]["signature"]);
    let entry = format!("format = 3\n[[finding]]\n{signature}\n");
    for written in [
        format!(
            "{entry}[finding.functions]\n'a.ll' = [ # one\n  'z', # two\n  'first', # three\n]\n"
        ),
        format!("{entry}[finding.functions]\n# one\n'a.ll' = [\n  # two\n  'first' # three\n]\n"),
        format!("{entry}# one\nfunctions = {{ 'b.ll' = ['first'] }} # two\n# three\n"),
        format!("\u{feff}{entry}# one\nfunctions.'a.ll' = ['first'] # two\n# three\n"),
        format!("format = 3\n# one\nfinding = [\n  # two\n  {{ {signature} }}, # three\n]\n"),
    ] {
        folder.write("known.toml", &written);
        folder.run("baseline run --update known.toml").exits(0);
        let updated = folder.read("known.toml");
        let mut marks = updated
            .lines()
            .filter_map(|it| Some(it.split_once("# ")?.1));
        assert!(
            ["one", "two", "three"]
                .iter()
                .all(|it| marks.next() == Some(it)),
            "{updated}"
        );
        assert_eq!(updated.chars().next(), written.chars().next());
        folder.run("report run --baseline known.toml").exits(0);
    }
}

#[test]
fn a_clean_function_does_not_make_its_neighbours_finding_fixed() {
    let folder = with_failing_proofs(&["caller"]);
    folder.run(&format!("{SWEEP} --out all")).exits(3);
    folder.run("baseline all --update known.toml").exits(0);
    let known = folder.read("known.toml");
    let options = "--function leaf --baseline known.toml";
    for command in [format!("{SWEEP} --out one"), CHECK.to_owned()] {
        let run = folder.run(&format!("{command} {options}")).exits(0);
        assert!(!run.stdout.contains("fixed in"), "{}", run.stdout);
    }
    folder.run("baseline one --update known.toml").exits(0);
    assert_eq!(folder.read("known.toml"), known);
}

#[test]
fn a_proof_that_fails_with_the_base_too_is_known_only_for_the_same_code() {
    let folder = with_failing_proofs(&["caller"]);
    folder.write(
        "base",
        "#!/bin/sh\nexec \"$(dirname \"$0\")/stand-in\" \"$@\" -frame-pointer=all\n",
    );
    fs::set_permissions(folder.path("base"), fs::Permissions::from_mode(0o755)).unwrap();
    let same = folder.run(&format!("{CHECK} --base ./stand-in")).exits(0);
    same.says("1 finding that the base has too");
    let other = folder.run(&format!("{CHECK} --base ./base")).exits(3);
    assert!(!other.stdout.contains("was proved"), "{}", other.stdout);
}

#[test]
fn the_last_line_counts_the_faults_that_were_allowed() {
    let folder = Folder::with(&[("a.ll", CLEAN)]).whose_stand_in("forgets-a-restore");
    let run = folder.run(&format!("{CHECK} --allow unsound")).exits(0);
    run.says("ok: no other problem in").says(" allowed\n");
}

#[test]
#[ignore = "needs clang and llc 22"]
fn an_update_narrows_every_old_entry_of_a_cause() {
    let folder = Folder::with(&[("a.c", &FAULTY_C.replace("NAME", "first"))]);
    let run = folder.run(&format!("sweep {BUILD} --out run --format json"));
    let entry = |llc| {
        format!(
            "[[finding]]\nsignature = {}\nllc = '{llc}'\n",
            run.records()[0]["signature"]
        )
    };
    folder.write(
        "known.toml",
        format!("format = 2\n{}{}", entry(19), entry(22)),
    );
    folder.run("baseline run --update known.toml").exits(0);
    folder.write("a.c", FAULTY_C.replace("NAME", "second"));
    folder
        .run(&format!("check {BUILD} --baseline known.toml"))
        .exits(1);
}

#[test]
#[ignore = "needs clang and llc 22"]
fn a_crash_that_hides_the_chosen_function_is_reported() {
    let database = r#"[{"directory": ".", "file": "a.c", "command": "clang-22 -c a.c"}]"#;
    let code = "int leaf(void) { return 1; }\nint other(void) { return 2; }\n";
    let folder = Folder::with(&[("a.c", code), ("db.json", database)]).whose_stand_in("crashes");
    folder.write(
        "llc",
        "#!/bin/sh\nREAL_LLC=llc-22 exec \"$(dirname \"$0\")/stand-in\" \"$@\"\n",
    );
    fs::set_permissions(folder.path("llc"), fs::Permissions::from_mode(0o755)).unwrap();
    let run = folder.run("check db.json --llc ./llc --check preserved --function other");
    run.exits(1).says("llc-crash");
}
