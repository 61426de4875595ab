//! A job is one case in one configuration with one llc. It keeps llc's outputs, so that checks which
//! need the same run share it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::{Series, parse_module};

use super::breaker::BreakerRun;
use super::emitted::{Reading, Unread};
use super::{Halt, Mir, added_flags, renames};
use crate::input::case::Case;
use crate::llc::{Failure, Flags, Input, Language, Llc, Output, RefusalKind, Request};
use crate::process::Limits;
use crate::verdict::Outcome;

type Memo<T, E> = RefCell<HashMap<Request, Result<Rc<T>, E>>>;
type SharedReading = Result<Result<Rc<Reading>, Unread>, Halt>;
type SharedBreakerRun = Result<Option<Rc<BreakerRun>>, Halt>;

/// A case in one configuration, with one llc.
pub struct Job<'a> {
    pub case: &'a Case,
    pub flags: &'a Flags,
    pub llc: &'a Llc,
    pub target: &'a Target,
    pub limits: Limits,
    outputs: Memo<Output, Failure>,
    modules: Memo<Mir, Halt>,
    series: RefCell<Series>,
    object: OnceCell<Result<Arc<[u8]>, Failure>>,
    reading: OnceCell<SharedReading>,
    own_module: OnceCell<Result<Rc<Mir>, Halt>>,
    breaker_run: RefCell<OnceCell<SharedBreakerRun>>,
    /// All that `waste` needs of the breaker's run.
    futile_renames: OnceCell<Vec<Outcome>>,
    /// A refusal of the case that every other run on it would meet too.
    refusal: OnceCell<Failure>,
}

impl<'a> Job<'a> {
    pub fn new(
        case: &'a Case,
        flags: &'a Flags,
        llc: &'a Llc,
        target: &'a Target,
        limits: Limits,
    ) -> Self {
        Self {
            case,
            flags,
            llc,
            target,
            limits,
            outputs: Memo::default(),
            modules: Memo::default(),
            series: RefCell::default(),
            object: OnceCell::new(),
            reading: OnceCell::new(),
            own_module: OnceCell::new(),
            breaker_run: RefCell::default(),
            futile_renames: OnceCell::new(),
            refusal: OnceCell::new(),
        }
    }

    pub fn is_mir(&self) -> bool {
        self.case.language == Language::Mir
    }

    /// What llc prints for `request`. A failure ends the check with the verdict that fits.
    pub fn run(&self, request: &Request) -> Result<Rc<Output>, Halt> {
        self.try_run(request)
            .map_err(|failure| self.halt(request, &failure))
    }

    /// For a check to which a refusal is an answer.
    pub fn try_run(&self, request: &Request) -> Result<Rc<Output>, Failure> {
        let on_case = request.input().is_none();
        if let Some(refusal) = self.refusal.get().filter(|_| on_case) {
            return Err(refusal.clone());
        }
        let result = memoized(&self.outputs, request, || {
            self.run_once(request).map_err(|failure| match on_case {
                true => added_flags::blame(self, request, failure),
                false => failure,
            })
        });
        if let Err(failure @ Failure::Refused(refusal)) = &result
            && on_case
            && matches!(
                refusal.kind,
                RefusalKind::Syntax | RefusalKind::Target | RefusalKind::Cpu
            )
        {
            self.refusal.get_or_init(|| failure.clone());
        }
        result
    }

    /// A run that no other check will ask for, and that is therefore not kept.
    pub fn run_once(&self, request: &Request) -> Result<Output, Failure> {
        let input = request.input().unwrap_or(self.case.input());
        self.llc.run(
            self.llc.command(self.flags, request, input),
            self.flags,
            self.limits,
        )
    }

    /// The MIR that llc prints for `request`, parsed.
    pub fn mir(&self, request: &Request) -> Result<Rc<Mir>, Halt> {
        memoized(&self.modules, request, || {
            let output = self.run(request)?;
            let (command, text) = (self.command(request), &output.stdout);
            match self.series.borrow_mut().parse_printed(text, self.target) {
                Ok(module) => Ok(Mir::new(module, output, self.target, command)),
                Err(error) => Err(Halt::unparsed(&error, text, self.target).command(command)),
            }
        })
    }

    pub fn object_request(&self) -> Request {
        let shipped = self.case.shipped(self.llc);
        Request::object(shipped.map_or(&Flags::default(), |it| &it.assembler))
    }

    /// The object file that llc writes for the case.
    pub fn object(&self) -> Result<Arc<[u8]>, Failure> {
        let write = || {
            let shipped = self.case.shipped(self.llc);
            if let Some(known) = shipped.and_then(|it| it.object_of_llc(self.flags)) {
                return Ok(known);
            } else if let Some(refusal) = self.refusal.get() {
                return Err(refusal.clone());
            }
            let command = (self.llc).command(self.flags, &self.object_request(), self.case.input());
            Ok(self
                .llc
                .run_for_bytes(command, self.flags, self.limits)?
                .0
                .into())
        };
        self.object.get_or_init(write).clone()
    }

    /// That object, paired with the final MIR.
    pub(super) fn reading(&self) -> SharedReading {
        self.reading
            .get_or_init(|| Ok(Reading::new(self)?.map(Rc::new)))
            .clone()
    }

    /// Frees the runs that only one check asks for, once that check is done.
    pub fn forget_unshared_runs(&self) {
        let shared = [
            Request::whole_pipeline(),
            Request::own_stages(),
            Request::reprint(),
        ];
        (self.modules.borrow_mut()).retain(|request, _| shared.contains(request));
        (self.outputs.borrow_mut()).retain(|request, _| shared.contains(request));
    }

    /// A `.mir` case as it is written.
    pub fn case_mir(&self) -> Result<Rc<Mir>, Halt> {
        let parse = || {
            let text = Output {
                stdout: self.case.text.clone(),
                stderr: String::new(),
            };
            let command = self.command(&Request::reprint());
            parse_module(&self.case.text, self.target)
                .map(|module| Mir::new(module, Rc::new(text), self.target, command))
                .map_err(|error| {
                    // llc has the last word on whether the file is at fault.
                    let refusal = self.run(&Request::reprint()).err();
                    refusal.unwrap_or_else(|| Halt::unparsed(&error, &self.case.text, self.target))
                })
        };
        self.own_module.get_or_init(|| parse().map(Rc::new)).clone()
    }

    /// The code after the last pass. For a `.mir` case, the output of its `-run-pass`, else the file.
    pub fn final_mir(&self) -> Result<Rc<Mir>, Halt> {
        if !self.is_mir() {
            self.mir(&Request::whole_pipeline())
        } else if self.flags.run_passes().next().is_some() {
            self.mir(&Request::own_stages())
        } else if self.flags.has_start_point() {
            let reason = "the RUN line compiles MIR from a `-start-*` point, and only the output of `-run-pass` is judged";
            Err(Halt::unsupported("run-line", reason))
        } else {
            self.case_mir()
        }
    }

    /// The code before and after the anti-dependence breaker, if that bears on this compilation.
    pub(crate) fn breaker_run(&self) -> SharedBreakerRun {
        let run = || Ok(BreakerRun::new(self)?.map(Rc::new));
        self.breaker_run.borrow().get_or_init(run).clone()
    }

    pub(super) fn has_breaker_run(&self) -> bool {
        self.breaker_run.borrow().get().is_some()
    }

    pub(super) fn futile_renames(&self) -> &[Outcome] {
        self.futile_renames.get_or_init(|| renames::futile(self))
    }

    /// Frees the breaker's run, which holds the module four times over.
    pub fn forget_breaker_run(&self, waste_follows: bool) {
        if self.has_breaker_run() && waste_follows {
            self.futile_renames();
        }
        self.breaker_run.take();
    }

    /// The shell command that repeats a run. For a request with its own input, it reads that from
    /// standard input.
    pub fn command(&self, request: &Request) -> String {
        if let Some(pipeline) = self.case.pipeline().filter(|_| request.input().is_none()) {
            let llc = (self.llc).command(self.flags, request, Input::Text(self.case.language, ""));
            return format!("{pipeline} | {}", llc.display());
        }
        let input = request
            .input()
            .unwrap_or(Input::File(Path::new(&self.case.name)));
        self.llc.command(self.flags, request, input).display()
    }

    /// The verdict for a run that failed.
    pub fn halt(&self, request: &Request, failure: &Failure) -> Halt {
        let halt = match failure {
            Failure::Refused(refusal) if request.input().is_some() => {
                Halt::refused_intermediate(refusal)
            }
            Failure::Crashed(crash) if crash.is_in_mir_printer() && self.case.is_from_build() => {
                // A build prints no MIR, so only a crash without that is the build's.
                return match self.run(&Request::assembly()) {
                    Ok(_) => Halt::unprintable(crash, self.llc),
                    Err(halt) => halt,
                };
            }
            _ => Halt::failed(failure, self.case, self.llc),
        };
        halt.command(self.command(request))
    }
}

fn memoized<T, E: Clone>(
    memo: &Memo<T, E>,
    request: &Request,
    compute: impl FnOnce() -> Result<T, E>,
) -> Result<Rc<T>, E> {
    memo.borrow_mut()
        .entry(request.clone())
        .or_insert_with(|| compute().map(Rc::new))
        .clone()
}
