//! Reads each function of an object, and holds it against the final MIR.
//!
//! `items` lists what the object should hold, from each target's [`Encoder`], and `pairing` finds the decoded
//! instructions of each item. An instruction that is the same as MIR's, or has the same step, needs no more proof.
//! `addresses` then reads every branch target, relocation, jump table and constant from the bytes, and `expansion`
//! judges what several instructions in the place of one may write. An instruction that differs is written back into
//! the function, which `equivalence` can then compare with the original.

mod addresses;
mod dictionary;
mod differences;
pub(crate) mod encoder;
mod expansion;
mod items;
mod locate;
mod pairing;
pub(crate) mod reference;
mod relocations;
mod revision;
mod symbols;
mod template;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;

pub use dictionary::Disassembler;
pub use encoder::Decoder;
pub(crate) use encoder::{Encoder, Form};
pub(crate) use locate::read_module;

use super::fault::quote;
use super::semantics::Scope;
use crate::mir::{Function, Instr, Operand};
use crate::objects::Image;
use crate::reg::PhysReg;
use dictionary::Dictionary;
use encoder::{Environment, Fetched};
use items::{Item, Portion};
use pairing::Pairing;
use symbols::Symbols;

/// Where a function lies in its [`Image`].
#[derive(Clone, Debug)]
pub struct Whereabouts {
    /// The bytes of each instruction, in the order of [`Function::instrs`].
    pub instrs: Vec<Range<u64>>,
    /// The addresses at which each block can be entered.
    pub blocks: Vec<Range<u64>>,
}

/// Each text completes a sentence about an instruction.
#[derive(Clone)]
pub(crate) enum Flaw {
    /// One that needs no witness.
    Fault {
        rule: &'static str,
        register: Option<PhysReg>,
        text: String,
    },
    Doubt(String),
    /// The object has these instructions in its place.
    Change(Vec<Instr>),
}

/// What the object has of one function.
pub(crate) struct Emission {
    pub whereabouts: Option<Whereabouts>,
    /// Each with the place of its instruction in [`Function::instrs`], if it has one.
    pub flaws: Vec<(Option<usize>, Flaw)>,
}

/// Reads one function.
struct Reader<'p> {
    items: &'p [Item<'p>],
    context: &'p Environment<'p>,
    scope: &'p Scope<'p>,
    encoder: &'static dyn Encoder,
    dictionary: &'p Dictionary<'p>,
    symbols: &'p Symbols<'p>,
    image: &'p Image,
    start: u64,
    /// Where each function of the module starts.
    starts: &'p BTreeSet<u64>,
    steps_left: Cell<usize>,
}

impl Reader<'_> {
    fn spend(&self) -> bool {
        self.steps_left
            .replace(self.steps_left.get().saturating_sub(1))
            > 0
    }

    /// Each with the symbol of its relocation.
    fn quoted(&self, run: &[Fetched]) -> String {
        let named = |at: &Fetched| {
            let (mut instr, links) = (at.instr.clone().into_owned(), self.encoder.links());
            let relocation = self
                .image
                .relocations(at.address..at.end())
                .find(|it| !links.is_marker(it.1));
            let name = relocation.map(|it| {
                it.1.name
                    .as_deref()
                    .unwrap_or(self.image.describe(self.image.target(it.1)).0)
            });
            if let Some((name, field)) =
                name.zip(instr.operands.iter_mut().rfind(|it| it.as_imm() == Some(0)))
            {
                *field = Operand::Other(format!("&{name}").into());
            }
            instr
        };
        listing(
            Vec::from_iter(run.iter().map(named)).iter(),
            self.context.machine.target,
        )
    }

    fn read(&self, start: u64) -> Emission {
        let steps = self.steps_left.get();
        let exact = self.pair_exactly(start);
        let is_spent = self.steps_left.replace(steps) == 0;
        let pairing = match exact {
            None if is_spent => {
                return Emission::lost(
                    None,
                    "has more inline assembly than can be placed".to_owned(),
                );
            }
            None => self.pair_loosely(start),
            Some(pairing) => Ok(pairing),
        };
        let site = |item: usize| self.items[item].source.map(|it| it.1);
        match pairing {
            Ok(pairing) => Emission {
                whereabouts: Some(self.whereabouts(&pairing)),
                flaws: pairing
                    .flaws
                    .into_iter()
                    .map(|(item, flaw)| (site(item), flaw))
                    .collect(),
            },
            Err((item, address)) => {
                let found = self.dictionary.fetch(address, &mut 0);
                let found = found.map_or("bytes that llvm-mc cannot decode".to_owned(), |it| {
                    self.quoted(&[it])
                });
                Emission::lost(
                    site(item),
                    format!("is not found in the object, which has {found} there"),
                )
            }
        }
    }

    fn whereabouts(&self, pairing: &Pairing) -> Whereabouts {
        let function: &Function = self.context.function;
        let mut whereabouts = Whereabouts {
            instrs: vec![0..0; function.instr_count()],
            blocks: Vec::new(),
        };
        for (index, (item, span)) in self.items.iter().zip(&pairing.spans).enumerate() {
            match (&item.portion, item.source) {
                (Portion::Head { .. }, _) => {
                    whereabouts.blocks.push(self.entrances(index, pairing))
                }
                (_, Some((_, site))) => whereabouts.instrs[site] = span.clone(),
                _ => {}
            }
        }
        whereabouts
    }
}

impl Emission {
    fn lost(site: Option<usize>, text: String) -> Self {
        Self {
            whereabouts: None,
            flaws: vec![(site, Flaw::Doubt(text))],
        }
    }
}

/// Some instructions as a message quotes them.
pub(crate) fn listing<'i>(
    instrs: impl Iterator<Item = &'i Instr>,
    target: &crate::target::Target,
) -> String {
    let prefixed = |it: &Instr| match it.line == 0 && !it.other_flags.is_empty() {
        true => format!("{} {}", it.other_flags, quote(it, target)),
        false => quote(it, target),
    };
    Some(Vec::from_iter(instrs.map(prefixed)).join(", "))
        .filter(|it| !it.is_empty())
        .unwrap_or("nothing".to_owned())
}
