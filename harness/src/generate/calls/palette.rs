//! A batch's palette: the conventions, attributes, types and registers that its graphs may use. Each
//! list is a random few of what the target offers, so that rare combinations come up.

use quickcheck::Gen;
use regdiff_reimpl::target::Target;

use crate::generate::dice::Dice;
use crate::generate::repertoire::{Choices, Handler, Offer, RESERVED_FRAME_POINTER};

pub(super) struct Palette {
    pub conventions: Vec<&'static str>,
    pub attributes: Vec<&'static str>,
    pub handlers: Vec<Handler>,
    pub linkages: Vec<&'static str>,
    /// The first is the integer that fills a register.
    pub types: Vec<&'static str>,
    /// As inline assembly names them. None serves as a frame or base pointer.
    pub integer_registers: Vec<String>,
    pub clobbers: Vec<String>,
    /// Assembly that puts a constant in operand 0.
    pub load_constant: &'static str,
}

impl Palette {
    pub fn new(g: &mut Gen, target: &Target) -> Self {
        let offer = Offer::new(target);
        let word = if target.triple.is_64_bit() {
            "i64"
        } else {
            "i32"
        };
        let assembly = (offer.repertoire().assembly)(&offer);
        let integer_registers = spelt_out(assembly.integers);
        let mut linkages = offer.few(g, "", 3, &offer.linkages());
        linkages.extend(["internal"; 2]);
        Self {
            conventions: offer.few(g, "", 3, &offer.conventions()),
            attributes: offer.few(g, "", 4, &offer.attributes()),
            handlers: (offer.repertoire().handlers)(&offer),
            linkages,
            types: offer.few(g, word, 4, &offer.types()),
            clobbers: [
                integer_registers.clone(),
                offer.other_clobbers(g, &assembly),
            ]
            .concat(),
            integer_registers,
            load_constant: assembly.load_constant,
        }
    }
}

/// Expands `r8-10` to `r8`, `r9` and `r10`.
pub fn spelt_out(list: &str) -> Vec<String> {
    let expand = |word: &str| -> Option<Vec<String>> {
        let (first, last) = word.split_once('-')?;
        let (prefix, first) = first.split_at(first.find(|c: char| c.is_ascii_digit())?);
        let numbers = first.parse::<u8>().ok()?..=last.parse().ok()?;
        Some(numbers.map(|number| format!("{prefix}{number}")).collect())
    };
    let words = list.split_whitespace();
    words
        .flat_map(|word| expand(word).unwrap_or_else(|| vec![word.to_owned()]))
        .collect()
}

impl Offer<'_> {
    fn few(
        &self,
        g: &mut Gen,
        plain: &'static str,
        most: usize,
        all: &Choices,
    ) -> Vec<&'static str> {
        let later = self.target.dialect.pipeline.later_syntax;
        let is_later = |word: &str| later.iter().any(|(new, _)| *new == word);
        let usable: Vec<&str> = all
            .iter()
            .filter(|(word, applies)| *applies && !word.split(['<', ' ']).any(is_later))
            .map(|(word, _)| *word)
            .collect();
        let drawn = (0..g.between(1, most)).map(|_| g.pick(&usable));
        [plain].into_iter().chain(drawn).collect()
    }

    fn conventions(&self) -> Choices {
        let mut all = (self.repertoire().conventions)(self);
        // These pass arguments in registers that the user may have reserved.
        let takes_more = |name: &str| {
            ["regcall", "preserve_none", "swift"]
                .iter()
                .any(|it| name.contains(it))
        };
        all.retain(|(name, _)| !self.reserves_register() || !takes_more(name));
        [vec![("fastcc", true)], all].concat()
    }

    fn attributes(&self) -> Choices {
        let triple = &self.target.triple;
        let frame_pointer = match self.target.dialect.convention.frame_pointer_attribute {
            true => r#""frame-pointer"="all""#,
            false => r#""no-frame-pointer-elim"="true""#,
        };
        let shared = vec![
            (frame_pointer, true),
            (r#""frame-pointer"="non-leaf""#, true),
            (RESERVED_FRAME_POINTER, self.can_reserve_frame_pointer()),
            ("minsize optsize", true),
            ("minsize optsize noredzone", true),
            ("optsize", true),
            ("noinline optnone", true),
            ("uwtable", true),
            ("sspreq", !triple.is_coff()),
            (r#"section ".far""#, self.is_elf()),
        ];
        [shared, (self.repertoire().attributes)(self)].concat()
    }

    fn linkages(&self) -> Choices {
        let is_elf = self.is_elf();
        vec![
            ("internal", true),
            ("weak", true),
            ("linkonce_odr", true),
            ("dso_local", true),
            ("hidden", is_elf),
            ("protected", is_elf),
        ]
    }

    fn types(&self) -> Choices {
        let shared = vec![
            ("i8", true),
            ("i16", true),
            ("i32", true),
            ("i32", true),
            ("i64", true),
            ("i128", true),
            ("float", true),
            ("double", true),
            ("<4 x i32>", true),
        ];
        [shared, (self.repertoire().wide_types)(self)].concat()
    }
}
