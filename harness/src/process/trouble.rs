//! Notices what the machine did to the programs that some work ran. Much code takes a failed run for
//! an answer, so this is kept beside the results, where none of that code can lose it.

use std::cell::RefCell;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use signal_hook::low_level::signal_name;

use super::{Ending, Finished};

/// What LLVM's tools and the C++ library say when they get no more memory.
pub const OUT_OF_MEMORY: [&str; 2] = ["out of memory", "bad_alloc"];
/// A shell exits with this plus the number of the signal that ended its command.
const SIGNALLED: i32 = 128;
/// The loader exits with this when it cannot map a library.
const NOT_LOADED: i32 = 127;

#[derive(Clone, Debug, Default)]
pub struct Trouble {
    /// Says which program was killed from outside.
    pub killed: Option<String>,
    pub met_time_limit: bool,
    /// Any crash may be for want of memory.
    pub may_lack_memory: bool,
}

thread_local! {
    static NOTICED: RefCell<Trouble> = RefCell::default();
}

impl Trouble {
    /// The result of `work`, and what befell the programs that it ran on this thread.
    pub fn during<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let earlier = NOTICED.take();
        let result = work();
        let own = NOTICED.replace(earlier);
        own.clone().add_to_noticed();
        (result, own)
    }

    /// Notices how a run ended. The error says that it was killed from outside.
    pub(super) fn notice(program: &Path, run: &Finished) -> Result<(), String> {
        let mut own = Self::default();
        match run.ending {
            Ending::TimedOut => own.met_time_limit = true,
            Ending::Flooded => {}
            Ending::Exited(status) => {
                let of_wrapper = status.code().map(|code| code - SIGNALLED);
                match status.signal().or(of_wrapper) {
                    Some(signal @ (SIGKILL | SIGTERM | SIGINT | SIGHUP)) => {
                        let (program, name) = (program.display(), signal_name(signal));
                        let name = name.unwrap_or_default();
                        own.killed = Some(format!("{program} was killed from outside, by {name}"));
                    }
                    _ if status.success() => {}
                    _ => {
                        own.may_lack_memory = status.code().is_none_or(|code| code >= NOT_LOADED)
                            || OUT_OF_MEMORY.iter().any(|words| run.stderr.contains(words));
                    }
                }
            }
        }
        let killed = own.killed.clone();
        own.add_to_noticed();
        killed.map_or(Ok(()), Err)
    }

    fn add_to_noticed(self) {
        NOTICED.with_borrow_mut(|all| {
            all.killed = all.killed.take().or(self.killed);
            all.met_time_limit |= self.met_time_limit;
            all.may_lack_memory |= self.may_lack_memory;
        });
    }
}
