//! Tests `Trials` from outside: this program runs itself on a folder of cases.

use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};

const FOLDER: &str = "LISTED_FOLDER";

fn main() -> ExitCode {
    if let Some(folder) = env::var_os(FOLDER) {
        return regdiff::Trials::new(folder).run();
    }
    // nextest learns from the list alone which cases are ignored.
    let listed = Trial::test("a_case_that_will_be_skipped_is_listed_as_ignored", || {
        let folder = tempfile::tempdir()?;
        for (name, directive) in [
            ("exec.ll", "checks: exec"),
            ("new.ll", "requires: llc 6.."),
            ("old.ll", "requires: llc ..5"),
        ] {
            fs::write(folder.path().join(name), format!("; regdiff-{directive}\n"))?;
        }
        let list = Command::new(env::current_exe()?)
            .args(["--list", "--format", "terse", "--ignored"])
            .env(FOLDER, folder.path())
            .output()?;
        assert_eq!(
            String::from_utf8(list.stdout)?,
            "exec.ll: test\nold.ll: test\n"
        );
        Ok(())
    });
    let denied = Trial::test("an_unsupported_check_fails_unless_it_is_expected", || {
        // 32-bit Windows has no unwind tables.
        const CASE: &str = "; RUN: llc -mtriple=i686-pc-windows-msvc\n\
            declare void @g()\ndefine void @f() uwtable {\n  call void @g()\n  ret void\n}\n";
        for (directive, passes) in [
            ("", false),
            ("; regdiff-expect: unwind unsupported\n", true),
        ] {
            let folder = tempfile::tempdir()?;
            fs::write(folder.path().join("case.ll"), format!("{directive}{CASE}"))?;
            let run = Command::new(env::current_exe()?)
                .env(FOLDER, folder.path())
                .output()?;
            let text = String::from_utf8(run.stdout)?;
            assert_eq!(run.status.success(), passes, "{text}");
            assert_eq!(text.contains("unsupported unwind"), !passes, "{text}");
        }
        Ok(())
    });
    libtest_mimic::run(&Arguments::from_args(), vec![listed, denied]).exit_code()
}
