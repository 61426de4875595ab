//! nextest learns from the list alone which cases are ignored. This program lists itself to see that.

use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};

const FOLDER: &str = "LISTED_FOLDER";

fn main() -> ExitCode {
    if let Some(folder) = env::var_os(FOLDER) {
        return regdiff::Trials::new(folder).run();
    }
    let test = Trial::test("a_case_that_will_be_skipped_is_listed_as_ignored", || {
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
    libtest_mimic::run(&Arguments::from_args(), vec![test]).exit_code()
}
