//! Runs one function on made-up inputs, and records what it passes, returns and stores.

use super::driver::Driver;
use super::platform::Platform;
use super::program::link_and_run;
use crate::check::{Halt, Job};
use crate::llc::Request;

/// The runtime's memory begins with the globals.
const GLOBALS: u64 = 0;
const RUNTIME: &str = concat!(include_str!("notes.c"), include_str!("trace.c"));

pub(super) fn refusal(reason: &str) -> Halt {
    Halt::unsupported("run", reason)
}

/// The program around the code of a case.
pub(super) struct Surroundings<'a> {
    pub platform: &'a Platform,
    pub driver: Driver,
    /// Assembly that follows the case's and the stub, and so can name local symbols.
    pub appendix: String,
    pub runtime: &'static str,
    pub script: String,
}

impl Surroundings<'_> {
    /// The lines that the runtime prints, and `stops` after them if the program did not reach its end.
    pub fn run(self, job: &Job) -> Result<Vec<String>, Halt> {
        let platform = self.platform;
        let plain = Request::assembly()
            .on_ir(self.driver.text)
            .flag("O", Some("0"));
        let assembly = |request| {
            let text = (platform.prepare)(&job.run(request)?.stdout);
            Ok::<_, Halt>(format!("{}{text}\n", platform.directives))
        };
        let files = [
            (
                "case.s",
                assembly(&Request::assembly())? + platform.stub + &self.appendix,
            ),
            ("driver.s", assembly(&plain)?),
            ("runtime.c", self.runtime.to_owned()),
        ];
        let finished = link_and_run(platform, &files, &self.script, job.limits)?;
        let mut lines: Vec<String> = finished.text().lines().map(str::to_owned).collect();
        lines.extend((!finished.succeeded()).then(|| "stops".to_owned()));
        Ok(lines)
    }
}

pub(super) fn platform(job: &Job) -> Result<&'static Platform, Halt> {
    Platform::of(job.target).ok_or_else(|| refusal("there is no stub for this target"))
}

pub(crate) fn trace(job: &Job, function: &str) -> Result<Vec<String>, Halt> {
    let (platform, mir) = (platform(job)?, job.final_mir()?);
    let mut driver = Driver::new(job.target, 0);
    let own = (mir.module.ir.function(function))
        .filter(|own| driver.caller(own).is_some())
        .ok_or_else(|| {
            refusal("only a global C function of numbers, vectors and pointers can be called")
        })?;
    let provided = driver.surroundings(&mir.module, own, GLOBALS, |_| 0);
    Surroundings {
        platform,
        driver,
        appendix: String::new(),
        runtime: RUNTIME,
        script: format!("ENTRY(_start)\n{provided}"),
    }
    .run(job)
}
