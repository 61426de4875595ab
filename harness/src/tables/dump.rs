//! Builds the dumper against an LLVM installation, runs it, and caches what it writes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use object::{Object, ObjectSection};
use regdiff_reimpl::target::{Arch, Tables, TablesError};

use super::store;
use crate::llc::{self, DiscoveryError, Llc};
use crate::process::{self, Command, Ending, Finished, Limits, Scratch};

const SOURCES: [(&str, &str); 2] = [
    ("tables.cpp", include_str!("../../dumper/tables.cpp")),
    ("schedule.cpp", include_str!("../../dumper/schedule.cpp")),
];

/// The dumper's exit status when LLVM was built without a back end.
const NO_BACK_END: i32 = 3;

const LIMITS: Limits = Limits {
    time: Duration::from_secs(600),
    memory: None,
    output: 256 << 20,
};

#[derive(Debug, thiserror::Error)]
pub enum DumpError {
    #[error("`{command}` failed: {reason}")]
    Command { command: String, reason: String },
    #[error("tables belong to one llc, and that of this llvm-config was not found: {0}")]
    Llc(#[from] DiscoveryError),
    #[error("there is no folder for the cache; set XDG_CACHE_HOME")]
    NoCache,
    #[error(transparent)]
    Tables(#[from] TablesError),
    #[error("cannot write the tables: {0}")]
    Io(#[from] io::Error),
}

/// Dumps each back end that the LLVM has, and returns the files that it wrote.
pub fn dump(llvm_config: &Path) -> Result<Vec<PathBuf>, DumpError> {
    let ask = |options: &[&str]| {
        let answer = run(Command::new(llvm_config).args(options), &[])?;
        Ok::<_, DumpError>(answer.text().trim().to_owned())
    };
    let llc: Llc = llc::select(&[format!("{}/llc", ask(&["--bindir"])?)])?.remove(0);

    let scratch = Scratch::new()?;
    let dumper = scratch.path().join("dump");
    let compiler = env::var_os("CXX").unwrap_or_else(|| OsString::from("c++"));
    let mut build = Command::new(compiler)
        .args(["-std=c++17", "-w", "-o"])
        .arg(&dumper);
    // LLVM's classes have other members in a build with assertions, and ours must match.
    if ask(&["--assertion-mode"])? != "ON" {
        build = build.arg("-DNDEBUG");
    }
    if ask(&["--has-rtti"])? != "YES" {
        build = build.arg("-fno-rtti");
    }
    for (name, source) in SOURCES {
        fs::write(scratch.path().join(name), source)?;
        build = build.arg(scratch.path().join(name));
    }
    let flags = ask(&["--cppflags", "--ldflags", "--libs", "--system-libs"])?;
    build =
        (build.args(flags.split_whitespace())).arg(format!("-Wl,-rpath,{}", ask(&["--libdir"])?));
    run(build.args(flags_for_loader_of(&llc.path)), &[])?;

    let mut written = Vec::new();
    for arch in Arch::ALL {
        let finished = run(Command::new(&dumper).arg(arch.name()), &[NO_BACK_END])?;
        if finished.succeeded() {
            let compressed = zstd::encode_all(finished.stdout.as_slice(), 0)?;
            Tables::decode(&compressed)?;
            let file = store::file_for(&llc, arch).ok_or(DumpError::NoCache)?;
            process::replace_file(&file, &compressed)?;
            written.push(file);
        }
    }
    Ok(written)
}

/// An LLVM that was unpacked from a newer system brings its own C library, which the dumper needs too.
fn flags_for_loader_of(llc: &Path) -> Vec<String> {
    let loader = || {
        let file = object::ReadCache::new(fs::File::open(llc).ok()?);
        let section = object::File::parse(&file)
            .ok()?
            .section_by_name(".interp")?
            .data()
            .ok()?;
        let path = std::ffi::CStr::from_bytes_until_nul(section)
            .ok()?
            .to_str()
            .ok()?;
        Some((
            path.to_owned(),
            Path::new(path).parent()?.display().to_string(),
        ))
    };
    loader().map_or_else(Vec::new, |(loader, folder)| {
        vec![format!(
            "-Wl,--dynamic-linker={loader},-rpath,{folder},--disable-new-dtags,--allow-shlib-undefined"
        )]
    })
}

fn run(command: Command, also_fine: &[i32]) -> Result<Finished, DumpError> {
    let shown = command.display();
    let failed = |reason| DumpError::Command {
        command: shown.clone(),
        reason,
    };
    let finished = command
        .run(LIMITS)
        .map_err(|error| failed(error.to_string()))?;
    match finished.ending {
        Ending::Exited(status)
            if status
                .code()
                .is_some_and(|code| code == 0 || also_fine.contains(&code)) =>
        {
            Ok(finished)
        }
        _ => Err(failed(
            finished
                .stderr
                .lines()
                .take(20)
                .collect::<Vec<_>>()
                .join("\n"),
        )),
    }
}
