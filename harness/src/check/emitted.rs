//! The check `emitted`: do the bytes of llc's object do what its final MIR does?

use regdiff_reimpl::objects::{Image, Object};
use regdiff_reimpl::verify::{self, Emitted, Kept};

use super::{Check, Halt, Job, values};
use crate::llc::{Failure, Request};
use crate::verdict::{Outcome, Verdict};

pub(super) const CHECK: Check = Check { run, counters: &[] };

/// llc's object, as `emitted` and `unwind` share it.
pub(super) struct Reading {
    pub image: Image,
    /// In the order of the final MIR's functions.
    pub functions: Vec<Emitted>,
}

/// Why there is no object to read.
#[derive(Clone)]
pub(super) enum Unread {
    Format(&'static str),
    /// Many a test has inline assembly that no assembler takes.
    Refused(String),
}

impl Reading {
    pub fn new(job: &Job) -> Result<Result<Self, Unread>, Halt> {
        let mir = job.final_mir()?;
        let bytes = match job.object() {
            Ok(bytes) => bytes,
            Err(Failure::Refused(refusal)) => return Ok(Err(Unread::Refused(refusal.message))),
            Err(failure) => return Err(job.halt(&job.object_request(), &failure)),
        };
        if let Some(reason) = verify::unread_objects(job.target) {
            return Ok(Err(Unread::Format(reason)));
        }
        let object = Object::read(&bytes).map_err(|cause| {
            let outcome = Outcome::new(
                Verdict::Unproved,
                "object",
                format!("llc's object cannot be read: {cause}"),
            );
            Halt::from(outcome).command(job.command(&job.object_request()))
        })?;
        let image = Image::new(object);
        let disassemble = &mut |decoder: &_, questions: &_| {
            job.llc
                .disassemble(job.target, decoder, questions, job.limits)
        };
        let functions =
            verify::emitted(&mir.module, job.target, &image, disassemble).map_err(Halt::system)?;
        Ok(Ok(Self { image, functions }))
    }
}

fn run(job: &Job) -> Result<Vec<Outcome>, Halt> {
    if job.is_mir() {
        return Ok(Vec::new());
    }
    let (mir, command) = (
        job.mir(&Request::whole_pipeline())?,
        job.command(&job.object_request()),
    );
    let reading = match job.reading()? {
        Ok(reading) => reading,
        Err(Unread::Format(reason)) => return Err(Halt::unsupported("object", reason)),
        Err(Unread::Refused(message)) => {
            let verdict = if job.case.is_from_build() {
                Verdict::Unproved
            } else {
                Verdict::Unsupported
            };
            return Err(Halt::from(Outcome::new(
                verdict,
                "object",
                format!("llc cannot write an object: {message}"),
            ))
            .command(command));
        }
    };
    let outcomes = mir.module.functions.iter().zip(&reading.functions).map(
        |(function, emitted)| match &emitted.kept {
            Kept::All => Outcome::sound(&function.name),
            Kept::Unproved(reason) => {
                Outcome::unproved(&function.name, reason).command(command.clone())
            }
            Kept::Lost(loss) => Outcome {
                cause: Vec::from_iter(
                    emitted
                        .opcode
                        .map(|it| job.target.tables.opcode_name(it).to_owned()),
                ),
                ..values::located(loss, &mir, &function.name, job.target).command(command.clone())
            },
        },
    );
    Ok(outcomes.collect())
}
