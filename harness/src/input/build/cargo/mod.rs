//! Builds a Cargo project in a folder of our own, and makes a unit of each codegen unit that ships.
//!
//! regdiff stands between cargo and rustc as `RUSTC_WRAPPER`. It thereby sees each command as the
//! profile, `RUSTFLAGS` and `.cargo/config.toml` have made it, and adds `-Csave-temps`, which changes no code.

mod dump;
mod graph;
mod rustc;
mod wrapper;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cargo_metadata::Message;
use rustix::fs::{FlockOperation, flock};

use super::{Bitcode, Content, MAX_BYTES, Secrets, Unit, read, unreadable};
use crate::input::Obstacle;
use crate::process::{self, Command, Limits, into_text};
use crate::verdict::{Fingerprint, Verdict};
use graph::Crate;
use wrapper::Purpose;
pub use wrapper::stand_in_for_rustc;

const LIMITS: Limits = Limits {
    time: Duration::from_secs(24 * 60 * 60),
    memory: None,
    output: MAX_BYTES,
};
const BEFORE_LINK: &str = "with LTO, this crate is bitcode until it is linked into a program. Judge that \
    program, with `regdiff check Cargo.toml --cargo-args '--bin NAME'` (or `--example NAME`, or `--tests`)";

/// What the units of one build share.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Project {
    manifest: PathBuf,
    words: Vec<String>,
    with_lines: OnceLock<Vec<Unit>>,
}

impl Project {
    /// The units of a second build, which has line tables and the same symbols.
    pub fn with_lines(&self) -> &[Unit] {
        let build = || built(&self.manifest, &self.words, Purpose::Lines).unwrap_or_default();
        self.with_lines.get_or_init(build)
    }
}

pub(super) fn units(manifest: &Path, words: &[String]) -> Result<Vec<Unit>, Obstacle> {
    let project = Arc::new(Project {
        manifest: manifest.to_owned(),
        words: words.to_vec(),
        with_lines: OnceLock::new(),
    });
    let mut units = built(manifest, words, Purpose::Code)?;
    units
        .iter_mut()
        .for_each(|unit| unit.project = Some(Arc::clone(&project)));
    Ok(units)
}

fn built(manifest: &Path, words: &[String], purpose: Purpose) -> Result<Vec<Unit>, Obstacle> {
    let name = manifest.display().to_string();
    let manifest = manifest.canonicalize().map_err(unreadable)?;
    let cache = process::cache_folder().ok_or_else(|| {
        Obstacle::invalid(
            "cargo",
            "there is no folder for the build; set XDG_CACHE_HOME",
        )
    })?;
    let project = Fingerprint::default()
        .and(manifest.as_os_str().as_encoded_bytes())
        .and(purpose.name());
    let folder = cache.join("cargo").join(project.to_string());
    fs::create_dir_all(&folder)?;
    // Held until all is read, so that another run cannot build in between.
    let lock = File::create(folder.join("lock"))?;
    flock(&lock, FlockOperation::LockExclusive).map_err(std::io::Error::from)?;

    let messages = build(&manifest, &folder.join("target"), words, purpose)?;
    let shipping = graph::shipping(&folder, &messages)?;
    let (mut units, mut settings) = (Vec::new(), rustc::Settings::default());
    for it in &shipping.crates {
        units.extend(units_of(it, &name, &mut settings)?);
    }
    units.extend(shipping.native_libraries.iter().map(|library| {
        Unit::new(
            format!("{name}({library})"),
            Err(Obstacle::skipped(
                "compiler",
                "a library that a build script compiled; check it through a compilation database",
            )),
        )
    }));
    match units.is_empty() {
        true => Err(Obstacle::no_code("cargo builds no code that ships")),
        false => Ok(units),
    }
}

fn build(
    manifest: &Path,
    target: &Path,
    words: &[String],
    purpose: Purpose,
) -> Result<Vec<Message>, Obstacle> {
    let failed = |cause: String| {
        let cause = Secrets::of(words, []).hide_in_message(&cause);
        Obstacle::invalid("cargo", format!("cargo cannot build it: {cause}"))
    };
    // The project's own toolchain and configuration are found from its folder.
    let cargo = |subcommand| {
        let command = Command::new("cargo").in_folder(manifest.with_file_name(""));
        command
            .args([subcommand, "--color=never", "--manifest-path"])
            .arg(manifest)
    };
    let root = cargo("locate-project").args(["--workspace", "--message-format=plain"]);
    let root = into_text(root.output(LIMITS).map_err(failed)?);
    let lock_file = Path::new(root.trim_end()).with_file_name("Cargo.lock");
    let has_lock_file = lock_file.symlink_metadata().is_ok();
    let has = |flags: &[&str]| {
        words
            .iter()
            .any(|it| flags.contains(&it.split('=').next().unwrap_or(it)))
    };

    let finished = cargo("build")
        .args(["--message-format=json-render-diagnostics", "--target-dir"])
        .arg(target)
        .args((has_lock_file && !has(&["--locked"])).then_some("--locked"))
        .args((!has(&["--release", "-r", "--profile"])).then_some("--release"))
        .args(words)
        .env("CARGO_BUILD_BUILD_DIR", target)
        .env("RUSTC_WRAPPER", std::env::current_exe()?)
        .env(wrapper::SWITCH, purpose.name())
        .run(LIMITS);
    // cargo cannot be told to keep it elsewhere.
    if !has_lock_file && lock_file.exists() {
        fs::remove_file(lock_file)?;
    }
    let finished = finished?;
    if !finished.succeeded() {
        let lines = || finished.stderr.lines();
        let errors = lines().skip_while(|line| !line.starts_with("error"));
        let first: Vec<_> = errors.take(2).map(str::trim).collect();
        return Err(failed(match first.is_empty() {
            true => lines().last().unwrap_or("it ended early").to_owned(),
            false => first.join(" "),
        }));
    }
    Ok(Message::parse_stream(&finished.stdout[..]).collect::<Result<_, _>>()?)
}

fn units_of(
    it: &Crate,
    manifest: &str,
    settings: &mut rustc::Settings,
) -> Result<Vec<Unit>, Obstacle> {
    if it.awaits_link {
        return Ok(vec![Unit::new(
            format!("{manifest}({})", it.command.name()),
            Err(Obstacle::new(Verdict::Unsupported, "lto", BEFORE_LINK)),
        )]);
    }
    let (flags, tools) = settings.of(&it.command);
    let unit = |object: &PathBuf| {
        let path = object.with_extension("bc");
        let mut bitcode = Bitcode::new(&read(&path)?);
        bitcode.ship_as(object)?;
        let dump = object.with_extension("ll");
        bitcode.printed = dump
            .exists()
            .then(|| read(&dump))
            .transpose()?
            .map(Into::into);
        bitcode.rustc = Some(flags.clone());
        bitcode.tools.clone_from(&tools);
        Ok(Unit::new(
            format!("{manifest}({}.o)", unit_name(object, it.command.name())),
            Ok(Content::Bitcode(bitcode)),
        ))
    };
    it.objects.iter().map(unit).collect()
}

/// Such as `core-3`, without the hashes, which change with the compiler. Under LTO, one crate's
/// objects include those of its dependencies.
fn unit_name(object: &Path, owner: &str) -> String {
    let file = object.file_name().unwrap_or_default().to_string_lossy();
    let parts: Vec<_> = file.split('.').collect();
    let found = parts.windows(3).find(|it| it[1].ends_with("-cgu"));
    found.map_or(owner.to_owned(), |it| format!("{}-{}", it[0], it[2]))
}
