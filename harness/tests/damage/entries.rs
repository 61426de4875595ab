//! Damage to one field of one unwind table in llc's object.

use std::collections::BTreeMap;

use object::{Object as _, ObjectSection};
use quickcheck::{Arbitrary, Gen};
use regdiff::process::Limits;
use regdiff_reimpl::objects::{Image, Object, Place, Role};
use regdiff_reimpl::verify::{self, Emitted, Fault, Index, Judgement, Rule, Unwinding};

use crate::corpus::{self, Share, Source};
use crate::fields::{Change, Field, Lister};
use crate::support::{Compiled, LLC, llc, targets};
use crate::tables::{FLAGS, functions};

/// The targets with formats of their own, and registers that they preserve.
const PLATFORMS: [(&str, &str); 7] = [
    ("thumbv7em-none-eabi", "r4 r5 r8 r10"),
    ("x86_64-pc-windows-msvc", "rbx rsi r12 r15 xmm6 xmm12"),
    ("x86_64-w64-windows-gnu", "rbx rdi r13 xmm7"),
    ("aarch64-pc-windows-msvc", "x19 x20 x21 x22 x27 d8 d9 d14"),
    ("aarch64-w64-windows-gnu", "x19 x20 x21 d8"),
    ("x86_64-apple-macosx11", "rbx r12 r14 r15"),
    ("arm64-apple-macosx11", "x19 x20 x23 x24 d8 d9 d14"),
];

const LANDING_PADS: &str = r#"
@kind = external constant i8
declare i32 @__gxx_personality_v0(...)
define void @guarded(i8* %p) uwtable personality i32 (...)* @__gxx_personality_v0 {
  call void @outside(i8* %p)
  invoke void @outside(i8* null) to label %second unwind label %cleanup
second:
  invoke void @outside(i8* %p) to label %out unwind label %handler
cleanup:
  %thrown = landingpad { i8*, i32 } cleanup
  call void @outside(i8* @kind)
  resume { i8*, i32 } %thrown
handler:
  %caught = landingpad { i8*, i32 } catch i8* @kind catch i8* null
  %object = extractvalue { i8*, i32 } %caught, 0
  call void @outside(i8* %object)
  br label %out
out:
  ret void
}"#;

const FUNCLETS: &str = r#"
@kind = external constant i8
declare i32 @__CxxFrameHandler3(...)
define void @guarded(i8* %p) uwtable personality i32 (...)* @__CxxFrameHandler3 {
  call void @outside(i8* %p)
  invoke void @outside(i8* null) to label %second unwind label %cleanup
second:
  invoke void @outside(i8* %p) to label %out unwind label %dispatch
cleanup:
  %pad = cleanuppad within none []
  call void @outside(i8* @kind) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %caught = catchpad within %switch [i8* @kind, i32 8, i8* null]
  call void @outside(i8* null) [ "funclet"(token %caught) ]
  catchret from %caught to label %out
out:
  ret void
}"#;

const SCOPES: &str = include_str!("../../cases/unwind/windows-scopes.ll");

fn generated() -> Vec<Source> {
    let g = &mut Gen::from_size_and_seed(8, 5);
    let linux = targets().into_iter().map(|it| (it.0, it.1));
    let mut source = |(triple, saved): (&str, &str)| {
        let pads = if triple.ends_with("msvc") {
            FUNCLETS
        } else {
            LANDING_PADS
        };
        let flags = if triple.starts_with("armv7") {
            FLAGS
        } else {
            &[]
        };
        Source {
            name: triple.to_owned(),
            triple: triple.to_owned(),
            flags: flags.iter().map(|&it| it.to_owned()).collect(),
            ir: functions(saved, g) + pads,
        }
    };
    let scopes = PLATFORMS
        .iter()
        .filter(|it| it.0.ends_with("msvc"))
        .map(|it| Source {
            ir: SCOPES.to_owned(),
            ..source((it.0, ""))
        });
    let scopes = Vec::from_iter(scopes);
    linux.chain(PLATFORMS).map(source).chain(scopes).collect()
}

struct Built {
    code: Compiled,
    bytes: Vec<u8>,
    image: Image,
    /// No damage here moves code, so this holds for each damaged object too.
    emitted: Vec<Emitted>,
}

impl Built {
    fn new(source: &Source) -> Self {
        let flags = Vec::from_iter(source.flags.iter().map(String::as_str));
        let code = Compiled::new(&source.triple, &flags, &source.ir);
        let bytes = llc(
            &source.triple,
            &[&flags[..], &["-filetype=obj"]].concat(),
            &source.ir,
        );
        let image = Image::new(Object::read(&bytes).unwrap());
        let disassemble = &mut |decoder: &_, questions: &_| {
            LLC.disassemble(&code.target, decoder, questions, Limits::default())
        };
        let emitted = verify::emitted(&code.module, &code.target, &image, disassemble).unwrap();
        Self {
            code,
            bytes,
            image,
            emitted,
        }
    }
}

/// How many damages were refused, and how many were `unsound`.
type Tally = BTreeMap<(String, &'static str), [Share; 2]>;

fn measure(source: &Source, most: usize, tally: &mut Tally, g: &mut Gen) {
    let Built {
        code,
        bytes,
        image,
        emitted,
    } = Built::new(source);
    let program = code.program();
    let judge = |index: usize, entries: &Index| {
        program.unwind_object(index, entries, emitted[index].whereabouts.as_ref())
    };
    let (entries, mut fields) = (
        Index::new(&image, &code.target),
        BTreeMap::<_, Vec<_>>::new(),
    );
    for (index, function) in code.module.functions.iter().enumerate() {
        let Unwinding {
            judgement,
            is_inexact,
            ..
        } = judge(index, &entries);
        if judgement == Judgement::NoBearing || is_inexact {
            continue;
        }
        assert_eq!(
            judgement,
            Judgement::Sound,
            "{} in {}",
            function.name,
            source.name
        );
        let spans = emitted[index].whereabouts.iter().flat_map(|it| &it.instrs);
        let mut parts = Vec::from_iter(spans.filter_map(|it| image.function_at(it.start)));
        parts.dedup_by_key(|it| image.extent(it));
        let has_pad = function.blocks.iter().any(|it| it.is_landing_pad());
        let personality = code
            .module
            .ir_function(function)
            .personality
            .as_deref()
            .filter(|_| has_pad);
        for field in parts
            .iter()
            .flat_map(|it| Lister::list(&image, it, personality))
        {
            fields.entry(field.table).or_default().push((index, field));
        }
    }
    for (table, mut fields) in fields {
        for _ in 0..most.min(fields.len()) {
            let (index, field) = fields.swap_remove(usize::arbitrary(g) % fields.len());
            let found = Object::read(&damaged(&bytes, &field))
                .map(|object| judge(index, &Index::new(&Image::new(object), &code.target)));
            let is_refused = !found
                .as_ref()
                .is_ok_and(|it| matches!(it.judgement, Judgement::Sound | Judgement::NoBearing));
            let is_unsound = found
                .is_ok_and(|it| matches!(it.judgement, Judgement::Faults(_)) && !it.is_inexact);
            if !is_refused {
                let (name, function) = (field.name, &code.module.functions[index].name);
                println!(
                    "missed: {} {table} {name} at {} in {function}",
                    source.name, field.place.offset
                );
            }
            let [refused, unsound] = tally.entry((source.triple.clone(), table)).or_default();
            refused.count(is_refused);
            unsound.count(is_unsound);
        }
    }
}

fn damaged(bytes: &[u8], field: &Field) -> Vec<u8> {
    let file = object::File::parse(bytes).unwrap();
    let section = file.sections().nth(field.place.section).unwrap();
    let mut bytes = bytes.to_vec();
    let rest = &mut bytes[(section.file_range().unwrap().0 + field.place.offset) as usize..];
    match field.change {
        Change::Flip(bits) => rest[0] ^= bits,
        Change::Add(amount) => rest[0] = rest[0].wrapping_add_signed(amount),
        Change::Set(value) => rest[0] = value,
        Change::Word(word) => rest[..4].copy_from_slice(&word.to_le_bytes()),
    }
    bytes
}

#[test]
fn a_damaged_field_is_refused() {
    let (g, mut tally) = (&mut Gen::from_size_and_seed(1 << 20, 7), Tally::new());
    for source in corpus::sources().unwrap_or_else(generated) {
        measure(&source, 100, &mut tally, g);
    }
    let mut is_enough = true;
    for ((triple, table), [refused, unsound]) in &tally {
        println!(
            "{triple} {table}: of {}, {} refused and {} unsound",
            refused.1, refused.0, unsound.0
        );
        is_enough &= refused.reaches(97) && unsound.reaches(80);
    }
    assert!(is_enough && !tally.is_empty());
}

#[test]
fn no_byte_of_a_table_makes_the_check_panic() {
    let g = &mut Gen::from_size_and_seed(1 << 20, 9);
    for source in generated() {
        let Built {
            code,
            bytes,
            image,
            emitted,
        } = Built::new(&source);
        let program = code.program();
        let sections = image.object.sections.iter().enumerate();
        let tables = sections.filter(|it| it.1.role != Role::Code);
        let places = Vec::from_iter(tables.flat_map(|(section, it)| {
            (0..it.bytes.len() as u64).map(move |offset| Place { section, offset })
        }));
        for _ in 0..300 {
            let field = Field {
                table: "",
                name: "",
                place: *g.choose(&places).unwrap(),
                change: Change::Set(u8::arbitrary(g)),
            };
            let Ok(image) = Object::read(&damaged(&bytes, &field)).map(Image::new) else {
                continue;
            };
            let entries = Index::new(&image, &code.target);
            for (index, function) in emitted.iter().enumerate() {
                program.unwind_object(index, &entries, function.whereabouts.as_ref());
            }
        }
    }
}

#[track_caller]
fn assert_astray(built: &Built, code: &Compiled, bytes: &[u8], words: &str) {
    let (image, index) = (
        Image::new(Object::read(bytes).unwrap()),
        built.emitted.len() - 1,
    );
    let whereabouts = built.emitted[index].whereabouts.as_ref();
    let found = code
        .program()
        .unwind_object(index, &Index::new(&image, &code.target), whereabouts);
    let is_it = |fault: &Fault| fault.rule == Rule::LandingPad && fault.message.contains(words);
    assert!(
        matches!(&found.judgement, Judgement::Faults(faults) if faults.iter().any(is_it)),
        "{}: {found:?}",
        code.target.triple.text
    );
}

#[test]
fn another_routine_or_another_type_is_caught() {
    for source in generated().iter().filter(|it| it.ir != SCOPES) {
        let built = Built::new(source);
        let flags = Vec::from_iter(source.flags.iter().map(String::as_str));
        let other_type = built.code.held_to(("@kind", "@sort"), &flags);
        let is_msvc = source.triple.ends_with("msvc");
        assert_astray(
            &built,
            &other_type,
            &built.bytes,
            if is_msvc {
                "other exceptions"
            } else {
                "clauses"
            },
        );
        let routines = match is_msvc {
            true => ("__CxxFrameHandler3", "__C_specific_handler"),
            false => ("__gxx_personality_v0", "rust_eh_personality"),
        };
        assert_astray(
            &built,
            &built.code.held_to(routines, &flags),
            &built.bytes,
            "does not name",
        );
    }
}

#[test]
fn an_invoke_that_returns_into_an_epilogue_is_caught() {
    let is_it = |it: &Source| it.ir == SCOPES && it.triple.starts_with("x86_64");
    let built = Built::new(&generated().into_iter().find(is_it).unwrap());
    let call = built.code.module.functions[0]
        .instrs()
        .position(|it| it.masks().next().is_some());
    let after = built.emitted[0].whereabouts.as_ref().unwrap().instrs[call.unwrap()].start + 5;
    let returns = Field {
        table: "",
        name: "",
        place: built.image.place(after).unwrap(),
        change: Change::Set(0xc3),
    };
    assert_astray(
        &built,
        &built.code,
        &damaged(&built.bytes, &returns),
        "epilogue",
    );
}
