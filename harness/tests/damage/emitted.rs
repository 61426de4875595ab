//! `emitted` proves llc's objects, and notices one wrong field of an instruction, a relocation or a table in them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use quickcheck::{Arbitrary, Gen};
use regdiff::process::Limits;
use regdiff_reimpl::mir::{Instr, Operand};
use regdiff_reimpl::objects::{Image, Object, Place, Role};
use regdiff_reimpl::verify::{self, Decoder, Emitted, Kept};

use crate::corpus::{self, Share, Source};
use crate::support::{Compiled, LLC, llc};
use crate::values::generated_for_late_passes;

const OTHER_FORMATS: [&str; 4] = [
    "x86_64-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "x86_64-apple-macosx11",
    "arm64-apple-macosx11",
];

/// Constants, a private string, and variables that are defined here and elsewhere.
const DATA: &str = "@text = private unnamed_addr constant [6 x i8] c\"hello\\00\"\n@near = internal global [4 x i32] zeroinitializer\n@far = external global i32\n\
    declare void @show(i8*, double)\ndefine void @data(double %x) nounwind {\n%y = fmul double %x, 1.234567\n\
    %v = load volatile i32, i32* @far\nstore volatile i32 %v, i32* getelementptr ([4 x i32], [4 x i32]* @near, i32 0, i32 2)\n\
    call void @show(i8* getelementptr ([6 x i8], [6 x i8]* @text, i32 0, i32 0), double %y)\nret void\n}\n";

pub struct Built {
    code: Compiled,
    bytes: Vec<u8>,
    /// What llvm-mc has said so far.
    answers: HashMap<Vec<u8>, Vec<Instr>>,
    decoder: Option<Decoder>,
}

impl Built {
    pub fn new(source: &Source) -> Self {
        let flags = Vec::from_iter(source.flags.iter().map(String::as_str));
        Self {
            code: Compiled::new(&source.triple, &flags, &source.ir),
            bytes: llc(
                &source.triple,
                &[&flags[..], &["-filetype=obj"]].concat(),
                &source.ir,
            ),
            answers: HashMap::new(),
            decoder: None,
        }
    }

    fn object(&self) -> Object {
        Object::read(&self.bytes).unwrap()
    }

    pub fn judge(&mut self, object: Object) -> (Image, Vec<Emitted>) {
        let (image, target) = (Image::new(object), &self.code.target);
        let mut disassemble = |decoder: &Decoder, questions: &[Vec<u8>]| {
            if self.decoder.replace(decoder.clone()).as_ref() != Some(decoder) {
                self.answers.clear();
            }
            let new = Vec::from_iter(
                questions
                    .iter()
                    .filter(|it| !self.answers.contains_key(*it))
                    .cloned(),
            );
            let answers = LLC.disassemble(target, decoder, &new, Limits::default())?;
            self.answers.extend(new.into_iter().zip(answers));
            Ok::<_, String>(
                questions
                    .iter()
                    .map(|it| self.answers[it].clone())
                    .collect(),
            )
        };
        let emitted = verify::emitted(&self.code.module, target, &image, &mut disassemble).unwrap();
        (image, emitted)
    }

    /// For each span of bytes, a bit whose flip gives an instruction of the same length with one other field.
    fn field_flips(&self, image: &Image, spans: &[Range<u64>], g: &mut Gen) -> Vec<Option<usize>> {
        let decoder = self.decoder.as_ref().unwrap();
        let tries = Vec::from_iter(spans.iter().map(|it| {
            Vec::from_iter((0..8).map(|_| usize::arbitrary(g) % (8 * (it.end - it.start) as usize)))
        }));
        let mut questions = Vec::new();
        for (span, bits) in spans.iter().zip(&tries) {
            for bit in [None].into_iter().chain(bits.iter().map(Some)) {
                let mut bytes = image.code(span.start)[..(span.end - span.start) as usize].to_vec();
                bit.inspect(|&bit| bytes[bit / 8] ^= 1 << (bit % 8));
                // These use up the predicates of any `it` that the flip has made.
                bytes.extend(
                    [0x46; 8]
                        .iter()
                        .filter(|_| self.code.target.triple.is_thumb()),
                );
                questions.push(bytes);
            }
        }
        let answers = LLC
            .disassemble(&self.code.target, decoder, &questions, Limits::default())
            .unwrap();
        let differs_once = |old: &[Instr], new: &[Instr]| {
            let fields = |it: &Instr| {
                Vec::from_iter(
                    it.operands
                        .iter()
                        .map(|it| (it.as_imm(), it.as_reg().map(|it| it.reg))),
                )
            };
            let mut changed = old.iter().zip(new).filter(|it| it.0 != it.1);
            let (Some((old_one, new_one)), None) = (changed.next(), changed.next()) else {
                return false;
            };
            let mut pairs = Vec::from_iter(
                fields(old_one)
                    .into_iter()
                    .zip(fields(new_one))
                    .filter(|it| it.0 != it.1),
            );
            // Tied operands share their field.
            pairs.dedup();
            // A shift by 0 is the same in any direction, and an offset of 0 at any scale.
            let name = self.code.target.tables.opcode_name(old_one.opcode);
            let ends_in_zero = old_one.operands.last().and_then(Operand::as_imm) == Some(0);
            let is_respelt = ends_in_zero
                && (old_one.opcode != new_one.opcode && name.ends_with("ui")
                    || name.ends_with("rs")
                        && new_one.imm(3).is_some_and(|it| it % 64 == 0 && it > 0));
            !is_respelt
                && old.len() == new.len()
                && old_one.operands.len() == new_one.operands.len()
                && pairs.len() == usize::from(old_one.opcode == new_one.opcode)
        };
        let first = |(answers, bits): (&[Vec<Instr>], &Vec<usize>)| {
            Some(
                *bits
                    .iter()
                    .zip(&answers[1..])
                    .find(|it| differs_once(&answers[0], it.1))?
                    .0,
            )
        };
        answers.chunks(9).zip(&tries).map(first).collect()
    }
}

#[derive(Default)]
struct Tally {
    refused: Share,
    unsound: Share,
}

impl Tally {
    fn count(&mut self, kept: &Kept, what: impl Fn() -> String) {
        self.refused.count(*kept != Kept::All);
        self.unsound.count(matches!(kept, Kept::Lost(_)));
        match kept {
            Kept::All => println!("proved: {}", what()),
            Kept::Unproved(reason) => println!("unproved: {}: {reason}", what()),
            Kept::Lost(_) => {}
        }
    }
}

fn sources(g: &mut Gen) -> Vec<Source> {
    corpus::sources().unwrap_or_else(|| {
        let mut sources = generated_for_late_passes(g);
        sources.iter_mut().for_each(|it| it.ir += DATA);
        let ir = sources[0].ir.clone();
        sources.extend(OTHER_FORMATS.map(|it| Source {
            name: it.to_owned(),
            triple: it.to_owned(),
            flags: Vec::new(),
            ir: ir.clone(),
        }));
        sources
    })
}

fn proved(source: &Source) -> (Built, Image, Vec<Emitted>) {
    let mut built = Built::new(source);
    let (image, emitted) = built.judge(built.object());
    for (function, emitted) in built.code.module.functions.iter().zip(&emitted) {
        assert_eq!(
            emitted.kept,
            Kept::All,
            "{} in {}",
            function.name,
            source.name
        );
    }
    (built, image, emitted)
}

fn flip(object: &mut Object, Place { section, offset }: Place, bit: usize) {
    object.sections[section].bytes[offset as usize + bit / 8] ^= 1 << (bit % 8);
}

/// Damages one instruction of every function at once.
fn damage_instructions(source: &Source, rounds: usize, tally: &mut Tally, g: &mut Gen) {
    let (mut built, image, correct) = proved(source);
    let functions = built.code.module.functions.clone();
    let tables = built.code.target.tables.clone();
    for _ in 0..rounds {
        let choose = |(function, emitted): (&regdiff_reimpl::mir::Function, &Emitted)| {
            let spans = function
                .instrs()
                .zip(&emitted.whereabouts.as_ref().unwrap().instrs);
            let is_code = |it: &Instr| {
                !["INLINEASM", "CONSTPOOL", "JUMPTABLE", "TCRETURNdi8"]
                    .iter()
                    .any(|name| tables.opcode_name(it.opcode).starts_with(name))
            };
            let code = Vec::from_iter(spans.filter(|it| !it.1.is_empty() && is_code(it.0)));
            g.choose(&code).map(|it| (it.0.line, it.1.clone()))
        };
        let chosen = Vec::from_iter(
            functions
                .iter()
                .zip(&correct)
                .map(choose)
                .enumerate()
                .filter_map(|(index, it)| Some((index, it?))),
        );
        let spans = Vec::from_iter(chosen.iter().map(|it| it.1.1.clone()));
        let flips = Vec::from_iter(
            chosen
                .iter()
                .zip(built.field_flips(&image, &spans, g))
                .filter_map(|(it, bit)| Some((it, bit?))),
        );
        let mut object = built.object();
        for ((_, (_, span)), bit) in &flips {
            flip(&mut object, image.place(span.start).unwrap(), *bit);
        }
        let damaged = built.judge(object).1;
        for (&(index, (line, _)), bit) in flips {
            tally.count(&damaged[index].kept, || {
                format!(
                    "{} {} bit {bit} of `{}`",
                    source.name,
                    functions[index].name,
                    built.code.line(line)
                )
            });
        }
    }
}

fn report(tallies: &BTreeMap<String, Tally>) {
    for (name, Tally { refused, unsound }) in tallies {
        println!(
            "{name}: {} damages, {} refused, {} unsound",
            refused.1, refused.0, unsound.0
        );
    }
    // The generated code gives each target only a few dozen damages, of which two or three may be harmless.
    let floors = if corpus::sources().is_some() {
        [97, 80]
    } else {
        [90, 65]
    };
    let mut all = Tally::default();
    for (name, Tally { refused, unsound }) in tallies {
        assert!(
            refused.reaches(floors[0]) && unsound.reaches(floors[1]),
            "{name}"
        );
        all.refused = Share(all.refused.0 + refused.0, all.refused.1 + refused.1);
        all.unsound = Share(all.unsound.0 + unsound.0, all.unsound.1 + unsound.1);
    }
    assert!(all.refused.reaches(97) && all.unsound.reaches(80));
}

#[test]
fn a_wrong_field_of_an_instruction_is_noticed() {
    let (g, mut tallies) = (
        &mut Gen::from_size_and_seed(100, 26),
        BTreeMap::<_, Tally>::new(),
    );
    let rounds = if corpus::sources().is_some() { 2 } else { 5 };
    for source in sources(g) {
        damage_instructions(
            &source,
            rounds,
            tallies.entry(source.triple.clone()).or_default(),
            g,
        );
    }
    report(&tallies);
}

/// The bytes of the function's jump tables and constants that lie among its code.
fn data_in_code(built: &Built, emitted: &[Emitted]) -> Vec<u64> {
    let functions = built.code.module.functions.iter().zip(emitted);
    let spans = functions.flat_map(|(function, it)| {
        function
            .instrs()
            .zip(&it.whereabouts.as_ref().unwrap().instrs)
    });
    let is_data = |it: &Instr| {
        it.operands
            .get(1)
            .is_some_and(|it| matches!(it, Operand::Other(_)))
            && it.imm(0).is_some()
            && it.imm(2).is_some()
    };
    spans
        .filter(|it| is_data(it.0))
        .map(|it| it.1.start)
        .collect()
}

#[test]
fn a_wrong_relocation_constant_or_jump_table_is_noticed() {
    let (g, mut tallies) = (
        &mut Gen::from_size_and_seed(100, 26),
        BTreeMap::<_, Tally>::new(),
    );
    for source in sources(g) {
        let (mut built, image, correct) = proved(&source);
        let (sections, tally) = (
            &image.object.sections,
            tallies.entry(source.triple.clone()).or_default(),
        );
        let is_marker = |name: &str| ["RELAX", "ALIGN"].iter().any(|it| name.ends_with(it));
        let in_code = sections
            .iter()
            .enumerate()
            .filter(|it| it.1.role == Role::Code);
        let uses = Vec::from_iter(in_code.flat_map(|(section, it)| {
            (0..it.relocations.len()).map(move |index| (section, index))
        }));
        let uses = Vec::from_iter(
            uses.into_iter()
                .filter(|it| !is_marker(sections[it.0].relocations[it.1].type_name)),
        );
        // The value of a variable with a symbol, such as a string on Windows, is not judged.
        let globals = &built.code.module.ir.globals;
        let is_variable = |place: &Place| {
            let mut symbols = sections[place.section].symbols.iter();
            symbols.any(|it| it.offset == place.offset && globals.contains_key(it.name.as_str()))
        };
        let constants = uses
            .iter()
            .filter_map(|it| sections[it.0].relocations[it.1].place)
            .filter(|it| sections[it.section].role == Role::Constants && !is_variable(it));
        let data = Vec::from_iter(
            constants.chain(
                data_in_code(&built, &correct)
                    .into_iter()
                    .map(|it| image.place(it).unwrap()),
            ),
        );
        for round in 0..if corpus::sources().is_some() { 40 } else { 10 } {
            let mut object = built.object();
            let what = match g.choose(&data).filter(|_| round % 2 == 0) {
                Some(&place) => {
                    let relocations = &mut object.sections[place.section].relocations;
                    match relocations.iter_mut().find(|it| it.offset == place.offset) {
                        Some(entry) => entry.addend += 4,
                        None => flip(&mut object, place, 1),
                    }
                    format!("the data at {place:?}")
                }
                None => {
                    let &(section, index) = g.choose(&uses).unwrap();
                    object.sections[section].relocations[index].addend += 8;
                    format!("{:?}", sections[section].relocations[index])
                }
            };
            let all = built.judge(object).1.into_iter().map(|it| it.kept);
            let worst = all
                .max_by_key(|it| (matches!(it, Kept::Lost(_)), *it != Kept::All))
                .unwrap();
            tally.count(&worst, || format!("{}: {what}", source.name));
        }
    }
    report(&tallies);
}
