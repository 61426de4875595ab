//! Keeps track of running programs and scratch folders, so that an interrupt leaves none behind.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

use super::Limits;

pub(super) struct Live {
    watching: bool,
    groups: Vec<Pid>,
    folders: Vec<PathBuf>,
}

static LIVE: Mutex<Live> = Mutex::new(Live {
    watching: false,
    groups: Vec::new(),
    folders: Vec::new(),
});

pub(super) fn live() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The registry, with the thread that waits for an interrupt running.
fn watched() -> io::Result<MutexGuard<'static, Live>> {
    let mut live = live();
    if !live.watching {
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        if !ignores(SIGHUP) {
            signals.handle().add_signal(SIGHUP)?;
        }
        thread::spawn(move || signals.forever().next().map(clean_up_and_die));
        live.watching = true;
    }
    Ok(live)
}

/// Whether we were started with this signal ignored, as by `nohup`.
fn ignores(signal: i32) -> bool {
    let mask = status_of("self", "SigIgn:").and_then(|hex| u128::from_str_radix(&hex, 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// A field of what Linux says about a process.
fn status_of(process: &str, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.trim().to_owned())
}

fn clean_up_and_die(signal: i32) {
    // The lock is held to the end, so no thread starts a program or reports a killed one as crashed.
    let live = live();
    for &group in &live.groups {
        let _ = kill_process_group(group, Signal::KILL);
    }
    for folder in &live.folders {
        let _ = fs::remove_dir_all(folder);
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// A started program and its descendants.
pub(super) struct Group(Pid);

impl Group {
    /// `start` must make the program the leader of a new process group.
    pub(super) fn start(
        limits: Limits,
        start: impl FnOnce() -> io::Result<duct::Handle>,
    ) -> io::Result<(duct::Handle, Self)> {
        let mut live = watched()?;
        let handle = start()?;
        let leader =
            Pid::from_raw(handle.pids()[0].cast_signed()).expect("a child has a process id");
        live.groups.push(leader);
        restrict(leader, limits);
        Ok((handle, Self(leader)))
    }

    pub(super) fn is_stopped(&self) -> bool {
        let leader = self.0.as_raw_nonzero().to_string();
        status_of(&leader, "State:").is_some_and(|state| state.starts_with('T'))
    }

    pub(super) fn signal(&self, signal: Signal) {
        // This fails when the group has already ended.
        let _ = kill_process_group(self.0, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        live().groups.retain(|&group| group != self.0);
    }
}

#[cfg(target_os = "linux")]
fn restrict(process: Pid, limits: Limits) {
    use rustix::process::{Resource, Rlimit, prlimit};

    // The limit on CPU time ends a hung program even when we are killed outright.
    let cpu_seconds = limits.time.as_secs().saturating_mul(4).saturating_add(10);
    for (resource, limit) in [
        (Resource::As, limits.memory),
        (Resource::Cpu, Some(cpu_seconds)),
        (Resource::Core, Some(0)),
    ] {
        if limit.is_some() {
            // This fails when the program has ended, or already has a lower limit.
            let _ = prlimit(
                Some(process),
                resource,
                Rlimit {
                    current: limit,
                    maximum: limit,
                },
            );
        }
    }
}

/// Only Linux can set the limits of another process.
#[cfg(not(target_os = "linux"))]
fn restrict(_: Pid, _: Limits) {}

/// A folder that is removed when dropped, and on an interrupt.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut live = watched()?;
        let folder = TempDir::with_prefix("regdiff-")?;
        live.folders.push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Removed under the lock, so that an interrupt cannot fall between the two steps.
        let mut live = live();
        let _ = fs::remove_dir_all(self.path());
        live.folders.retain(|folder| folder != self.path());
    }
}
