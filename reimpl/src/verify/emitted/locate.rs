//! Finds each function of a module in the object, and has its code decoded.

use std::cell::Cell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::dictionary::{Dictionary, Disassembler, Stretch};
use super::encoder::{Decoder, Environment};
use super::pairing::Cursor;
use super::symbols::Symbols;
use super::{Emission, Reader, items};
use crate::mir::{Function, Module};
use crate::objects::{Image, Role};
use crate::verify::semantics::{Kind, Machine, Scope, Signature, Terms};

/// What the search for a function's bytes may spend on each of its items, and on each byte of its section.
const STEPS: [usize; 2] = [64, 8];

struct Readers<'m> {
    module: &'m Module,
    machine: &'m Machine<'m>,
    symbols: Symbols<'m>,
    dictionaries: Vec<Dictionary<'m>>,
    /// By function.
    dictionary_of: Vec<usize>,
    starts: BTreeSet<u64>,
}

pub(crate) fn read_module<E>(
    module: &Module,
    machine: &Machine,
    image: &Image,
    disassemble: &mut Disassembler<E>,
) -> Result<Vec<Emission>, E> {
    let (target, symbols) = (
        machine.target,
        Symbols::new(image, &module.ir, machine.target),
    );
    let (mut decoders, mut dictionary_of) = (Vec::<Decoder>::new(), Vec::new());
    for ir in module.functions.iter().map(|it| module.ir_function(it)) {
        let decoder = target.triple.arch.encoder().decoder(&Signature::new(
            ir,
            &ir.subtarget(target),
            target,
            module,
        ));
        dictionary_of.push(
            decoders
                .iter()
                .position(|it| *it == decoder)
                .unwrap_or_else(|| {
                    decoders.push(decoder);
                    decoders.len() - 1
                }),
        );
    }
    let starts = Vec::from_iter(module.functions.iter().map(|it| symbols.code_of(&it.name)));
    let owners = FxHashMap::from_iter(
        starts
            .iter()
            .zip(0..)
            .filter_map(|(start, index)| Some(((*start)?, index))),
    );
    let has_assembly = |it: &Function| {
        it.instrs().any(|it| machine.kind(it) == Kind::InlineAsm)
            || module.ir_function(it).attributes.has("prologue")
    };
    let is_mixed = Vec::from_iter(module.functions.iter().map(has_assembly));
    let mut dictionaries = Vec::new();
    for (number, decoder) in decoders.into_iter().enumerate() {
        let is_unsure = starts
            .iter()
            .zip(&dictionary_of)
            .any(|it| it.0.is_none() && *it.1 == number);
        let mut stretches = Vec::new();
        for (place, function) in image.object.functions.iter().enumerate() {
            let mut range = image.extent(function);
            let owner: Option<usize> = owners.get(&range.start).copied();
            // Code without a symbol lies in the gaps.
            let next = image
                .object
                .functions
                .get(place + 1)
                .filter(|it| it.section == function.section);
            range.end = next.map_or(range.end, |it| image.extent(it).start);
            if is_unsure
                && place
                    .checked_sub(1)
                    .is_none_or(|it| image.object.functions[it].section != function.section)
            {
                stretches.push(Stretch {
                    range: range.start - function.range.start..range.start,
                    is_mixed: true,
                });
            }
            if is_unsure || owner.is_none_or(|it| dictionary_of[it] == number) {
                let is_mixed = owner.map_or(is_mixed.contains(&true), |it| is_mixed[it]);
                stretches.push(Stretch {
                    range,
                    is_mixed: is_mixed || is_unsure || decoder.has_data,
                });
            }
        }
        dictionaries.push(Dictionary::new(
            decoder,
            &stretches,
            (image, machine),
            disassemble,
        )?);
    }
    let mut readers = Readers {
        starts: starts.iter().flatten().copied().collect(),
        module,
        machine,
        symbols,
        dictionaries,
        dictionary_of,
    };
    if starts.contains(&None) {
        readers.find_unnamed(&starts);
        readers.starts.extend(
            readers
                .symbols
                .unnamed
                .borrow()
                .iter()
                .filter(|it| module.ir.function(it.0).is_some())
                .map(|it| *it.1),
        );
    }
    let read = |(index, function): (usize, &Function)| match readers.symbols.code_of(&function.name)
    {
        Some(start) => readers
            .with(index, start, |reader| reader.read(start))
            .unwrap_or_else(|name| {
                Emission::lost(None, format!("has a section {name} that the object lacks"))
            }),
        None => Emission::lost(None, "is not found in the object".to_owned()),
    };
    Ok(module.functions.iter().enumerate().map(read).collect())
}

impl Readers<'_> {
    fn with<T>(
        &self,
        index: usize,
        start: u64,
        work: impl FnOnce(&Reader) -> T,
    ) -> Result<T, String> {
        let (module, machine, function) =
            (self.module, self.machine, &self.module.functions[index]);
        let (ir, dictionary) = (
            module.ir_function(function),
            &self.dictionaries[self.dictionary_of[index]],
        );
        let (subtarget, terms) = (ir.subtarget(machine.target), Terms::of(function));
        let signature = Signature::new(ir, &subtarget, machine.target, module);
        let scope = Scope::new(machine, &terms, (module, function), signature);
        let context = Environment {
            machine,
            function,
            signature,
            decoder: &dictionary.decoder,
        };
        let (items, image) = (
            items::items(&scope, &context, &self.symbols)?,
            self.symbols.image,
        );
        let bytes = image
            .function_at(start)
            .map_or(0, |it| it.range.end - it.range.start) as usize;
        Ok(work(&Reader {
            items: &items,
            context: &context,
            scope: &scope,
            encoder: machine.target.triple.arch.encoder(),
            dictionary,
            symbols: &self.symbols,
            image,
            start,
            starts: &self.starts,
            steps_left: Cell::new(STEPS[0] * (items.len() + 1024) + STEPS[1] * bytes),
        }))
    }

    /// A private function has no symbol. It follows an earlier function, or starts a section.
    fn find_unnamed(&self, starts: &[Option<u64>]) {
        let image = self.symbols.image;
        let sections = image
            .object
            .sections
            .iter()
            .enumerate()
            .filter(|it| it.1.role == Role::Code);
        let bare = sections.filter(|(_, it)| it.symbols.first().is_none_or(|it| it.offset > 0));
        let mut free = Vec::from_iter(
            bare.map(|(section, _)| image.address(crate::objects::Place { section, offset: 0 }))
                .rev(),
        );
        for (index, &start) in starts.iter().enumerate() {
            let reading = |candidate: u64| {
                let read = |reader: &Reader| {
                    let mut cursor = Cursor {
                        address: candidate,
                        state: 0,
                    };
                    while start.is_none() && reader.skip_padding(&mut cursor, true).is_some() {}
                    let pairing = reader
                        .pair_exactly(cursor.address)
                        .filter(|it| start.is_some() || it.flaws.is_empty())?;
                    Some(cursor.address..pairing.spans.last()?.end)
                };
                self.with(index, candidate, read).ok().flatten()
            };
            let mut candidates = free.iter().copied().enumerate().rev().take(MOST_CANDIDATES);
            let found = match start {
                Some(start) => reading(start),
                None => candidates
                    .find_map(|(place, it)| Some((place, reading(it)?)))
                    .map(|(place, span)| {
                        free.remove(place);
                        self.symbols.unnamed.borrow_mut().insert(
                            self.module.functions[index].name.as_str().into(),
                            span.start,
                        );
                        span
                    }),
            };
            let is_taken = |end: u64| {
                image.code(end).is_empty()
                    || image.function_at(end).is_some_and(|it| {
                        starts.contains(&Some(end)) && image.extent(it).start == end
                    })
            };
            if starts.get(index + 1) == Some(&None) {
                free.extend(found.map(|it| it.end).filter(|&it| !is_taken(it)));
            }
        }
    }
}

/// How many free places are tried for one function.
const MOST_CANDIDATES: usize = 8;
