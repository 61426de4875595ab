//! One test per curated case. Set `REGDIFF_EXEC=1` to run those that execute code as well.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    let allow_exec = env::var_os("REGDIFF_EXEC").is_some();
    regdiff::Trials::new("cases").allow_exec(allow_exec).run()
}
