//! What each run of bytes in some code means. The disassembler is asked about each only once.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::encoder::{Decoder, Fetched};
use super::template::respelt;
use crate::mir::{Instr, Operand};
use crate::objects::Image;
use crate::verify::semantics::Machine;

/// For each run of bytes, the instructions that it holds as far as they are valid.
pub type Disassembler<'d, E> = dyn FnMut(&Decoder, &[Vec<u8>]) -> Result<Vec<Vec<Instr>>, E> + 'd;

pub struct Dictionary<'i> {
    pub decoder: Decoder,
    image: &'i Image,
    machine: &'i Machine<'i>,
    meanings: FxHashMap<&'i [u8], Instr>,
}

/// Code to decode. Where it is `mixed` with data, an instruction may start anywhere.
pub struct Stretch {
    pub range: Range<u64>,
    pub is_mixed: bool,
}

impl<'i> Dictionary<'i> {
    pub fn new<E>(
        decoder: Decoder,
        stretches: &[Stretch],
        (image, machine): (&'i Image, &'i Machine<'i>),
        disassemble: &mut Disassembler<E>,
    ) -> Result<Self, E> {
        let (encoder, mut seen, mut runs) = (
            machine.target.triple.arch.encoder(),
            FxHashSet::default(),
            Vec::new(),
        );
        for Stretch { range, is_mixed } in stretches {
            let (all, mut offset) = (image.code(range.start), 0);
            while let Some(rest) = all
                .get(offset..)
                .filter(|_| (offset as u64) < range.end - range.start)
            {
                let length = encoder.length(rest, &decoder);
                runs.extend(rest.get(..length).filter(|&run| seen.insert(run)));
                offset += if *is_mixed { decoder.granule } else { length };
            }
        }
        let (questions, prefixes): (Vec<_>, Vec<_>) = runs
            .iter()
            .map(|run| encoder.question(run, &decoder))
            .unzip();
        let answers = disassemble(&decoder, &questions)?;
        let mut meanings = FxHashMap::default();
        for ((run, mut answer), (question, prefix)) in runs
            .into_iter()
            .zip(answers)
            .zip(questions.iter().zip(prefixes))
        {
            let is_padded = question.len() > run.len();
            if answer.len() == 1 || is_padded && !answer.is_empty() {
                let decoded = answer.swap_remove(0);
                let template = encoder.plain(&decoded, machine);
                let mut instr = template
                    .and_then(|it| respelt(&it, &decoded, machine.tables))
                    .unwrap_or(decoded);
                instr.other_flags = prefix.into();
                complete(&mut instr, machine);
                meanings.insert(run, instr);
            }
        }
        Ok(Self {
            decoder,
            image,
            machine,
            meanings,
        })
    }

    /// `state` is that of [`super::Encoder::predicate`].
    pub fn fetch(&self, address: u64, state: &mut u16) -> Option<Fetched<'_>> {
        let (bytes, encoder) = (
            self.image.code(address),
            self.machine.target.triple.arch.encoder(),
        );
        let length = encoder.length(bytes, &self.decoder);
        let mut instr = Cow::Borrowed(self.meanings.get(bytes.get(..length)?)?);
        encoder.predicate(&mut instr, state, self.machine.tables);
        let name = self.machine.opcode(&instr);
        Some(Fetched {
            address,
            bytes,
            length,
            instr,
            name,
            decoder: &self.decoder,
        })
    }
}

/// Gives the operands their flags and their ties.
fn complete(instr: &mut Instr, machine: &Machine) {
    let desc = machine.tables.desc(instr.opcode);
    // Some decoders add a predicate twice.
    if !desc.is_variadic() {
        instr.operands.truncate(desc.operands.len());
    }
    // Some leave a number in the place of a def that is tied to an input.
    for (input, def) in desc
        .operands
        .iter()
        .enumerate()
        .filter_map(|(place, it)| Some((place, usize::from(it.tied_to?))))
    {
        if instr.imm(def).is_some() && input < instr.operands.len() {
            instr.operands[def] = instr.operands[input].clone();
        }
    }
    for (place, operand) in instr.operands.iter_mut().enumerate() {
        let Operand::Reg(operand) = operand else {
            continue;
        };
        let declared = desc.operands.get(place);
        let is_loaded = desc.is_variadic()
            && desc.may_load()
            && !desc.may_store()
            && place + 1 >= desc.operands.len();
        operand.flags.def =
            place < desc.def_count || is_loaded || declared.is_some_and(|it| it.is_optional_def);
        operand.tied_def = declared.and_then(|it| it.tied_to);
    }
}
