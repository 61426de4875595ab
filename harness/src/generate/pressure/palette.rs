//! The types and registers of one batch.

use quickcheck::Gen;
use regdiff_reimpl::target::Target;

use super::program::{CURSOR, Variable};
use crate::generate::calls::palette::spelt_out;
use crate::generate::dice::Dice;
use crate::generate::repertoire::{Handler, Offer, RESERVED_FRAME_POINTER};

/// The variables that are words in every palette.
pub(super) const WORDS: [Variable; 4] = [0, 1, 6, 7];
const SCALARS: &[&str] = &[
    "i8", "i16", "i32", "i32", "i64", "i128", "float", "float", "double", "double",
];
const VECTORS: &[&str] = &[
    "<4 x i32>",
    "<2 x i64>",
    "<4 x float>",
    "<2 x double>",
    "<2 x float>",
    "<2 x i32>",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Type {
    pub name: &'static str,
    /// A vector of which only the first lane is set. To read it is to spread that lane.
    pub is_partial: bool,
}

pub(super) struct Palette {
    /// The integer that fills a register.
    pub word: &'static str,
    /// Those of the variables, in turn.
    pub types: Vec<Type>,
    pub attributes: Vec<&'static str>,
    pub handlers: Vec<Handler>,
    /// As inline assembly names them.
    pub integer_registers: Vec<String>,
    pub other_registers: Vec<String>,
    pub load_constant: &'static str,
    /// Up to two words, which come up most often.
    pub atomic_types: &'static [&'static str],
    pub branch_reaches: &'static [u32],
    pub has_opaque_pointers: bool,
    pub has_landing_pads: bool,
    pub has_asm_goto: bool,
}

impl Palette {
    pub fn new(g: &mut Gen, target: &Target) -> Self {
        let (offer, triple) = (Offer::new(target), &target.triple);
        let word = if triple.is_64_bit() { "i64" } else { "i32" };
        let wide = (offer.repertoire().wide_types)(&offer).into_iter();
        let wide = wide.filter_map(|(name, is_offered)| is_offered.then_some(name));
        let vectors: Vec<&str> = VECTORS.iter().copied().chain(wide).collect();
        let whole = |name| Type {
            name,
            is_partial: false,
        };
        let mut types = vec![whole(word), whole(word), whole(g.pick(SCALARS))];
        if g.percent(65) {
            let name = g.pick(&vectors);
            let is_partial = true;
            types.extend([whole(name), whole(element(name)), Type { name, is_partial }]);
        }
        let assembly = (offer.repertoire().assembly)(&offer);
        let probes = offer.is_elf().then_some(r#""probe-stack"="inline-asm""#);
        let attributes = [
            r#""frame-pointer"="all""#,
            r#""stackrealign""#,
            "optsize",
            "minsize optsize",
            "uwtable",
        ];
        // The outliner needs many functions that are alike in these.
        let protections = (offer.repertoire().protections)(&offer);
        let protection = (!protections.is_empty() && g.percent(50)).then(|| g.pick(protections));
        let size = g.percent(25).then_some("minsize optsize");
        let common = [[protection; 8], [size; 8]].into_iter().flatten().flatten();
        Self {
            word,
            types,
            attributes: (attributes
                .into_iter()
                .chain([probes; 3].into_iter().flatten())
                .chain(common)
                .chain(
                    offer
                        .can_reserve_frame_pointer()
                        .then_some(RESERVED_FRAME_POINTER),
                ))
            .collect(),
            handlers: (offer.repertoire().handlers)(&offer),
            integer_registers: spelt_out(assembly.integers),
            other_registers: offer.other_clobbers(g, &assembly),
            load_constant: assembly.load_constant,
            atomic_types: match triple.is_64_bit() {
                true => &["i8", "i16", "i32", "i64", "i128", "i128"],
                false => &["i8", "i16", "i32", "i64", "i64"],
            },
            branch_reaches: (offer.repertoire().branch_reaches)(triple),
            has_opaque_pointers: target.dialect.syntax.opaque_pointers,
            // Windows wants funclets, and 32-bit Darwin unwinds through `longjmp`.
            has_landing_pads: offer.is_elf() || triple.is_darwin() && triple.is_64_bit(),
            has_asm_goto: target.dialect.syntax.asm_goto_outputs,
        }
    }

    pub fn type_of(&self, variable: u8) -> Type {
        match variable {
            CURSOR => Type {
                name: if self.has_opaque_pointers {
                    "ptr"
                } else {
                    "i8*"
                },
                is_partial: false,
            },
            _ => self.types[usize::from(variable) % self.types.len()],
        }
    }

    pub fn pointer_to(&self, ty: &str) -> String {
        match self.has_opaque_pointers {
            true => "ptr".to_owned(),
            false => format!("{ty}*"),
        }
    }
}

/// The type itself, for a scalar.
pub(super) fn element(ty: &'static str) -> &'static str {
    ty.trim_end_matches('>').rsplit(' ').next().unwrap_or(ty)
}
