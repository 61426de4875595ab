//! Puts a difference between two versions into words.

use super::values::LostValue;
use crate::mir::{FrameRef, Instr, Operand};
use crate::text::print_operand;
use crate::verify::equivalence::{Cause, LostOperand, Origin, Witness};
use crate::verify::fault::quote;
use crate::verify::semantics::{Kind, Machine, Pseudo};

/// A message lists this many blocks of a path at each end.
const PATH_ENDS: usize = 4;

pub struct Wording<'a>(pub &'a Machine<'a>);

fn object(id: FrameRef) -> String {
    format!("%{}stack.{}", if id.fixed { "fixed-" } else { "" }, id.id)
}

fn finding(rule: &'static str, instr: Option<&Instr>, message: String) -> LostValue {
    let line = instr.map(|instr| instr.line);
    LostValue {
        rule,
        register: None,
        line,
        lost_at: line,
        construct: None,
        message,
        witness: None,
    }
}

pub fn overlap(ids: [FrameRef; 2]) -> LostValue {
    let message = format!(
        "{} and {} share bytes of the frame",
        object(ids[0]),
        object(ids[1])
    );
    finding("overlapping-slots", None, message)
}

impl Wording<'_> {
    fn quote(&self, instr: &Instr) -> String {
        quote(instr, self.0.target)
    }

    pub fn cause(&self, cause: &Cause) -> LostValue {
        let about = |rule, instr, rest: &str| {
            finding(rule, Some(instr), format!("{} {rest}", self.quote(instr)))
        };
        match *cause {
            Cause::Operand(ref loss) => self.word_loss(loss),
            Cause::OtherOperation([earlier, later]) => LostValue {
                register: later
                    .defs()
                    .next()
                    .filter(|_| !self.0.is_call(later))
                    .map(|def| def.reg),
                ..about(
                    "lost-value",
                    later,
                    &format!("does not do what {} did", self.quote(earlier)),
                )
            },
            Cause::LostStore(store, near) => finding(
                "lost-store",
                near,
                format!("the store {} is gone", self.quote(store)),
            ),
            Cause::AddedStore(store) => about(
                "added-access",
                store,
                "writes bytes that the earlier version leaves alone",
            ),
            Cause::Reordered(access) => about(
                "store-order",
                access,
                "has changed places with a store to the same bytes",
            ),
            Cause::Overwrite(store, Some(id)) => about(
                "overlapping-slots",
                store,
                &format!("overwrites the program's own {}", object(id)),
            ),
            Cause::Overwrite(store, None) => about(
                "overlapping-slots",
                store,
                "overwrites an argument on the stack",
            ),
            Cause::SpillBelowStack(spill) => about(
                "spill-below-stack",
                spill,
                "spills below the stack pointer, where a callee or a signal handler may write",
            ),
            Cause::StrayLoad(load) => about(
                "added-access",
                load,
                "reads bytes that the earlier version does not read",
            ),
            Cause::Misaligned(access) => about(
                "added-access",
                access,
                "needs an alignment that its address need not have",
            ),
        }
    }

    fn construct(&self, loss: &LostOperand) -> Option<&'static str> {
        let clobbers_early = |instr: &Instr| instr.defs().any(|def| def.flags.early_clobber);
        let machine = self.0;
        let is_unlisted = |writer: &Instr| {
            let reg = loss
                .operand
                .and_then(Operand::as_reg)
                .filter(|_| loss.moves.is_empty());
            machine.kind(writer) == Kind::InlineAsm
                && reg.is_some_and(|it| {
                    let mut listed = writer.defs();
                    !listed.any(|def| machine.tables.overlaps(def.reg, it.reg))
                })
        };
        match (&loss.value, loss.writer) {
            (_, Some(writer)) if is_unlisted(writer) => Some("dropped-clobber"),
            (Origin::Result(instr), _) if self.0.pseudo(instr) == Some(Pseudo::AsmGoto) => {
                Some("asm-goto")
            }
            (_, Some(writer)) if self.0.kind(writer) == Kind::UnwindLabel => Some("landing-pad"),
            (_, Some(writer)) if writer.frame_setup => Some("prologue"),
            (_, Some(writer)) if writer.frame_destroy => Some("epilogue"),
            (_, Some(writer)) if std::ptr::eq(writer, loss.reader) && clobbers_early(writer) => {
                Some("early-clobber")
            }
            _ => None,
        }
    }

    fn word_loss(&self, loss: &LostOperand) -> LostValue {
        let machine = self.0;
        let value = match loss.value {
            Origin::Result(instr) => format!("the result of {}", self.quote(instr)),
            Origin::Incoming(reg) => format!("the incoming {}", machine.name(reg)),
            Origin::Constant(value) => format!("the constant {value}"),
            Origin::StackAddress => "the address of a stack object".to_owned(),
            Origin::Unnamed => "an earlier value".to_owned(),
        };
        let place = match loss.operand {
            Some(Operand::Reg(operand)) => format!(" in {}", machine.name(operand.reg)),
            Some(Operand::Virtual(reg)) => format!(
                " in %{}{}",
                reg.name,
                reg.sub_register()
                    .map_or(String::new(), |part| format!(".{part}"))
            ),
            Some(other) => format!(" in {}", print_operand(other, self.0.target)),
            None => String::new(),
        };
        let found = match loss.writer {
            Some(writer)
                if std::ptr::eq(writer, loss.reader)
                    && loss.moves.is_empty()
                    && loss.path.len() <= 1 =>
            {
                match loss.operand {
                    Some(operand) if operand.reg_flags().is_some_and(|flags| flags.undef) => {
                        "reads it as `undef`".to_owned()
                    }
                    Some(_) => "overwrites that itself before it reads it".to_owned(),
                    None => "gets another".to_owned(),
                }
            }
            Some(writer) if machine.tables.desc(writer.opcode).is_call() => {
                format!("gets what the call {} leaves", self.quote(writer))
            }
            Some(writer) if machine.kind(writer) == Kind::UnwindLabel => {
                "gets what the unwinder leaves at the landing pad".to_owned()
            }
            Some(writer) => format!("gets what {} wrote", self.quote(writer)),
            None => match loss.incoming {
                Some(reg) => format!("gets the incoming {}", machine.name(reg)),
                None => "nothing puts it there".to_owned(),
            },
        };
        let by_way_of = match loss.moves.last() {
            Some(last) => format!(", by way of {}", self.quote(last)),
            None => String::new(),
        };
        let mut blocks: Vec<String> = loss
            .path
            .iter()
            .map(|number| format!("bb.{number}"))
            .collect();
        if blocks.len() > 2 * PATH_ENDS + 1 {
            blocks.splice(PATH_ENDS..blocks.len() - PATH_ENDS, ["...".to_owned()]);
        }
        LostValue {
            rule: "lost-value",
            register: loss
                .operand
                .and_then(Operand::as_reg)
                .map(|operand| operand.reg),
            line: Some(loss.reader.line),
            lost_at: loss.writer.map(|writer| writer.line),
            construct: self.construct(loss),
            witness: None,
            message: format!(
                "{} needs {value}{place}, but {found}{by_way_of}, on the path {}",
                self.quote(loss.reader),
                blocks.join(" > ")
            ),
        }
    }
}

/// The construct on the witness's path, where the right instruction computes from a wrong input that
/// was not traced. An output of `asm goto` that is lost on the way to a label shows like that.
pub(super) fn on_path(cause: &Cause, witness: &Witness) -> Option<&'static str> {
    let Cause::Operand(loss) = cause else {
        return None;
    };
    let is_untraced = matches!((&loss.value, loss.writer), (Origin::Result(wanted), Some(writer)) if wanted.opcode == writer.opcode);
    (is_untraced && witness.takes_label).then_some("asm-goto")
}
