//! `regdiff model`: prints the model's prediction for a MIR file, without running llc.

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, bail};
use regdiff::verdict::Status;
use regdiff_reimpl::dialect::{Dialect, UnknownQuirk};
use regdiff_reimpl::mir::Module;
use regdiff_reimpl::model::anti_dep::break_anti_dependences;
use regdiff_reimpl::model::{csr, reg_usage};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::print_module;

use crate::options::{LlcFlags, MirFile};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Model {
    /// The MIR, with each mask and register list as llc would print it
    Regmask,
    /// The registers that each prologue saves, from MIR before prologepilog
    Csr,
    /// The registers that each function clobbers, as -print-regusage prints them
    Regusage,
    /// The MIR with the anti-dependence breaker's renames, in its original order
    Antidep,
}

/// Predict what some of LLVM's passes will do with a MIR file; needs no llc
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  regdiff model regusage a.mir --llvm 19
  regdiff model antidep a.mir --llvm 22 -- -mtriple=i386-linux-gnu -mcpu=slm")]
pub struct Args {
    /// What to predict
    model: Model,
    /// The MIR to read; its first RUN line, if it has one, gives the target and the flags
    #[arg(value_name = "FILE.mir")]
    file: PathBuf,
    /// The major version of LLVM to behave as
    #[arg(long, value_name = "MAJOR")]
    llvm: u32,
    /// Make the model repeat an old bug of LLVM; the only NAME is kept-def-skips-liveness
    #[arg(long, value_name = "NAME", value_parser = quirk)]
    quirk: Vec<String>,
    #[command(flatten)]
    flags: LlcFlags,
}

pub fn quirk(name: &str) -> Result<String, UnknownQuirk> {
    Dialect::of(u32::MAX)
        .with_quirk(name)
        .map(|_| name.to_owned())
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let file = MirFile::load(&args.file, &args.flags)?;
    let target = file.target(args.llvm, &args.quirk)?;
    // The process ends here, and freeing every instruction first would only take time.
    let mut module = ManuallyDrop::new(file.parse(&target, &mut Default::default())?);
    for warning in &module.warnings {
        let (name, at) = (&file.case.name, warning.position);
        writeln!(
            io::stderr(),
            "warning: {name}:{}:{}: {}",
            at.line,
            at.column,
            warning.message
        )?;
    }
    if module.functions.is_empty() {
        bail!("{}: the file holds no machine function", file.case.name);
    }
    if !matches!(args.model, Model::Regmask)
        && let Some(function) = (module.functions.iter()).find(|own| own.has_virtual_registers())
    {
        bail!(
            "{}: function `{}`: the function still has virtual registers; give MIR from after register allocation",
            file.case.name,
            function.name
        );
    }
    let text = match args.model {
        Model::Regmask => print_module(&module, &target),
        Model::Csr => csr::print(&module, &target, file.origin(&module)),
        Model::Antidep => renamed(&mut module, &target).context(file.case.name)?,
        Model::Regusage => reg_usage::print(&module, &target, file.origin(&module)),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(Status::Passed)
}

fn renamed(module: &mut Module, target: &Target) -> anyhow::Result<String> {
    for function in &mut module.functions {
        break_anti_dependences(&module.ir, function, target)
            .with_context(|| format!("function `{}`", function.name))?;
    }
    Ok(print_module(module, target))
}
