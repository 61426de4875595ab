//! Options that several subcommands share.

use std::num::NonZeroUsize;
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};
use regdiff::input::Source;
use regdiff::input::case::Case;
use regdiff::input::{Clang, Discovery};
use regdiff::llc::{self, Flags, Language, Llc};
use regdiff::process::Limits;
use regdiff::run::{Selection, Settings};
use regdiff::tables::{self, Llvm};
use regdiff::verdict::{Policy, Verdict};
use regdiff_reimpl::mir::Module;
use regdiff_reimpl::model::Origin;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::{Series, find_triple};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    /// JSON Lines: the records, then a summary
    Json,
    /// Annotations for GitHub Actions, then the summary
    Github,
}

/// How many llc runs go at once, and what each may use.
#[derive(clap::Args)]
pub struct Resources {
    /// Run up to N jobs in parallel [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Give up on an llc run after this long [default: 120, plus 120 for each 2 MiB of IR]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Limit an llc run's address space; 0 means no limit, which an llc built with a sanitizer needs [default: 8192]
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<u32>,
}

impl Resources {
    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs
            .or_else(|| thread::available_parallelism().ok())
            .unwrap_or(NonZeroUsize::MIN)
    }

    pub fn limits(&self) -> Limits {
        let default = Limits::default();
        let memory = self
            .memory_limit
            .map(|mib| Some(u64::from(mib) << 20).filter(|&bytes| bytes > 0));
        Limits {
            time: self.timeout.unwrap_or(default.time),
            memory: memory.unwrap_or(default.memory),
            ..default
        }
    }
}

/// For a subcommand that works with a single llc.
pub fn one_llc(choice: Option<String>) -> anyhow::Result<Llc> {
    match <[Llc; 1]>::try_from(llc::select(choice.as_slice())?) {
        Ok([llc]) => Ok(llc),
        Err(_) => bail!("this command works with one llc; name a path or a major version"),
    }
}

pub fn policy(configured: Policy, given: &Policy) -> anyhow::Result<Policy> {
    let configured = Policy::default().overridden_by(&configured);
    (configured.and_then(|it| it.overridden_by(given))).map_err(anyhow::Error::msg)
}

/// An error if no input had the function of `--function`.
pub fn require_function(settings: &Settings) -> anyhow::Result<()> {
    let absence = settings.function.as_ref().and_then(Selection::absence);
    absence.map_or(Ok(()), |message| Err(anyhow::Error::msg(message)))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text
        .parse()
        .ok()
        .filter(|&seconds: &f64| seconds > 0.0 && seconds <= YEAR);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a positive number of seconds, up to a year".to_owned())
}

#[derive(clap::Args)]
pub struct Base {
    /// The llc before your patch: a path or a major version. What it has in the same function is known
    #[arg(long, value_name = "L")]
    base: Option<String>,
}

impl Base {
    pub fn added_to(&self, mut settings: Settings) -> anyhow::Result<Settings> {
        let Some(name) = &self.base else {
            return Ok(settings);
        };
        let base = one_llc(Some(name.clone())).context("--base")?;
        // Both have to read what clang makes.
        let compiler = &mut settings.discovery.llc;
        if compiler
            .as_ref()
            .is_some_and(|it| it.version.major() >= base.version.major())
        {
            *compiler = Some(base.clone());
        }
        settings.base = Some(base);
        Ok(settings)
    }
}

#[derive(clap::Args)]
pub struct Clangs {
    /// Compile the build with this clang in place of its own compiler, and judge it with that clang's llc: a path, a major version or `all`; may be repeated
    #[arg(long, value_name = "L", conflicts_with_all = ["llc", "base"])]
    clang: Vec<String>,
}

impl Clangs {
    /// The llcs of the clangs, else those that `names` stand for, and the settings of `flags` for them.
    pub fn select(
        &self,
        names: &[String],
        flags: &CompilerFlags,
        resources: &Resources,
    ) -> anyhow::Result<(Vec<Llc>, Settings)> {
        if self.clang.is_empty() {
            let llcs = llc::select(names)?;
            let settings = flags.settings(names, &llcs, resources)?;
            return Ok((llcs, settings));
        }
        let clangs = Clang::select(&self.clang)
            .map_err(anyhow::Error::msg)
            .context("--clang")?;
        let llcs: Vec<_> = clangs.iter().map(|clang| clang.llc.clone()).collect();
        let mut settings = flags.settings(&self.clang, &llcs, resources)?;
        settings.discovery.clangs = clangs;
        Ok((llcs, settings))
    }
}

#[derive(clap::Args)]
pub struct CompilerFlags {
    /// Flags for clang, added to the command of each C or C++ file; may be repeated
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    cflags: Vec<String>,
    /// Arguments of `cargo build` for a Cargo.toml, such as the package, profile, features and target; may be repeated [default profile: release]
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

impl CompilerFlags {
    /// The settings that say how inputs are found and compiled. `llcs` are what `names` stand for.
    pub fn settings(
        &self,
        names: &[String],
        llcs: &[Llc],
        resources: &Resources,
    ) -> anyhow::Result<Settings> {
        let words =
            shlex::split(&self.cflags.join(" ")).context("a quote is not closed in --cflags")?;
        let is_named =
            !names.is_empty() || std::env::var_os("LLC").is_some_and(|name| !name.is_empty());
        Ok(Settings {
            limits: resources.limits(),
            has_fixed_time: resources.timeout.is_some(),
            llc_follows_input: !is_named,
            discovery: Discovery {
                cflags: words,
                cargo_args: shlex::split(&self.cargo_args.join(" "))
                    .context("a quote is not closed in --cargo-args")?,
                // Every newer llc can read what the oldest one's clang makes.
                llc: llcs.first().filter(|_| is_named).cloned(),
                clangs: Vec::new(),
            },
            ..Settings::default()
        })
    }
}

/// The cases that one path stands for, each with its llc. Units are compiled as they are asked for.
/// Those are left out that lack the function of `--function` and, of several, those that are not ours to judge.
pub fn cases_of<'a>(
    path: &Path,
    llc: &'a Llc,
    settings: &'a Settings,
) -> impl Iterator<Item = anyhow::Result<(Case, Llc)>> + use<'a> {
    let sources = match path.is_dir() {
        true => vec![Source::File(path.to_owned())],
        false => settings.discovery.collect(&[path]),
    };
    let is_alone = sources.len() == 1;
    sources.into_iter().filter_map(move |source| {
        match settings
            .open(&source)
            .and_then(|opened| settings.prepare(opened, llc))
        {
            Ok((case, llc)) => {
                let is_wanted = settings.function.as_ref().is_none_or(|it| it.is_in(&case));
                is_wanted.then_some(Ok((case, llc)))
            }
            Err(obstacle) if obstacle.verdict == Verdict::Invalid => Some(Err(obstacle.into())),
            Err(obstacle) => is_alone.then(|| Err(obstacle).context(source.name())),
        }
    })
}

#[derive(clap::Args)]
pub struct LlcFlags {
    /// Flags for llc, which override those of RUN lines and of a build
    #[arg(last = true, value_name = "LLC_FLAGS")]
    words: Vec<String>,
}

impl LlcFlags {
    pub fn parse(&self) -> anyhow::Result<Flags> {
        Ok(Flags::from_user(&self.words)?)
    }
}

/// A MIR file that is read without an llc.
pub struct MirFile {
    pub case: Case,
    pub flags: Flags,
}

impl MirFile {
    /// The flags are those of the first RUN line, with `added` on top.
    pub fn load(path: &Path, added: &LlcFlags) -> anyhow::Result<Self> {
        let case = Source::File(path.to_owned()).load()?;
        if case.language != Language::Mir {
            bail!(
                "{}: expected a .mir file, such as `llc -stop-before=PASS` writes",
                case.name
            );
        }
        let flags = case
            .configurations(true, &added.parse()?)?
            .swap_remove(0)
            .flags;
        Ok(Self { case, flags })
    }

    /// With no llc to ask, a file that names no triple is taken to be for this machine.
    pub fn target(&self, major: u32, quirks: &[String]) -> anyhow::Result<Target> {
        let host = format!(
            "{}-unknown-{}",
            std::env::consts::ARCH,
            std::env::consts::OS
        );
        let triple = self
            .flags
            .triple(find_triple(&self.case.text).unwrap_or(&host));
        tables::target(Llvm::Major(major), &triple, &self.flags, quirks)
            .context(self.case.name.clone())
    }

    /// A file is taken for a dump of a whole compilation, unless its flags have llc read it back.
    pub fn origin(&self, module: &Module) -> Origin {
        let reads_it = |(name, _)| ["run-pass", "start-before", "start-after"].contains(&name);
        match module.ir_text.is_none() || self.flags.iter().any(reads_it) {
            true => Origin::File,
            false => Origin::Pipeline,
        }
    }

    pub fn parse(&self, target: &Target, series: &mut Series) -> anyhow::Result<Module> {
        series
            .parse_module(&self.case.text, target)
            .map_err(|error| anyhow::anyhow!("{}:{error}", self.case.name))
    }
}
