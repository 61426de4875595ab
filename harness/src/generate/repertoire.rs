//! Describes what generated code may use on a target, such as triples, conventions and registers. Each
//! `arch/NAME/generate.rs` fills this in.

use quickcheck::Gen;
use regdiff_reimpl::target::{ObjectFormat, Subtarget, Target, Triple};

use super::calls::palette::spelt_out;
use super::copies::dictionary::Dictionary;
use super::dice::Dice;

/// Words of IR, each with whether this target takes it. One that is listed twice comes up more often.
pub(crate) type Choices = Vec<(&'static str, bool)>;

/// Groups of words, each with the percentage of batches that have it.
pub(crate) type Chances = &'static [(usize, &'static str)];

pub(crate) const OUTLINER: (usize, &str) = (25, "-enable-machine-outliner");
pub(super) const RESERVED_FRAME_POINTER: &str = r#""frame-pointer"="reserved""#;

pub(crate) struct Repertoire {
    /// Each with its weight among the triples of all architectures.
    pub triples: &'static [(usize, &'static str)],
    /// Those that only `pressure` draws, such as the less usual byte order.
    pub further_triples: &'static [(usize, &'static str)],
    /// Processors whose scheduling or tuning changes the allocator's input.
    pub cpus: fn(&Triple) -> &'static [&'static str],
    /// The subtargets that have other registers or another prologue.
    pub variants: fn(&Target) -> Vec<Variant>,
    /// Features that change what the late passes do. Each group is drawn on its own.
    pub extensions: fn(&Triple) -> Chances,
    /// llc's flags that switch on a late pass, or give it more to do.
    pub options: Chances,
    /// The sets of function attributes that protect returns and indirect branches.
    pub protections: fn(&Offer) -> &'static [&'static str],
    /// How many bytes each kind of branch can cross, if llc and not the assembler relaxes it.
    pub branch_reaches: fn(&Triple) -> &'static [u32],
    /// Beyond C and `fastcc`.
    pub conventions: fn(&Offer) -> Choices,
    /// Beyond the function attributes that every target takes.
    pub attributes: fn(&Offer) -> Choices,
    /// The kinds of interrupt handler.
    pub handlers: fn(&Offer) -> Vec<Handler>,
    /// The vector types of more than 128 bits.
    pub wide_types: fn(&Offer) -> Choices,
    pub assembly: fn(&Offer) -> Assembly,
    /// Registers that a feature `reserve-NAME` can set aside, and that no call needs.
    pub reservable: fn(&Triple) -> &'static str,
    /// The convention that passes scalable vectors, if C is not the only one.
    pub scalable_convention: &'static str,
    /// Some of its attributes replace the convention, and so cannot be combined with one.
    pub attributes_replace_conventions: bool,
    pub takes_tailcallopt: bool,
    /// Outside Windows, its unwind tables are made of CFI directives, which `unwind` can judge.
    pub unwinds_by_cfi: bool,
    /// Without one, `copies` leaves the architecture out.
    pub dictionaries: &'static [Dictionary],
}

impl Repertoire {
    /// The fields that a plain architecture need not give.
    pub const PLAIN: Self = Self {
        triples: &[],
        further_triples: &[],
        cpus: |_| &[],
        dictionaries: &[],
        variants: |_| Vec::new(),
        extensions: |_| &[],
        options: &[],
        protections: |_| &[],
        branch_reaches: |_| &[],
        conventions: |_| Vec::new(),
        attributes: |_| Vec::new(),
        handlers: |_| Vec::new(),
        wide_types: |_| Vec::new(),
        assembly: |_| Assembly::default(),
        reservable: |_| "",
        scalable_convention: "",
        attributes_replace_conventions: false,
        takes_tailcallopt: false,
        unwinds_by_cfi: true,
    };
}

#[derive(Clone)]
pub(crate) struct Variant {
    /// llc's flags, as names and values.
    pub flags: Vec<(&'static str, String)>,
    /// A feature that shows that this LLVM knows them. Empty if every LLVM does.
    pub witness: &'static str,
}

impl Variant {
    pub fn new(flag: &'static str, value: &str, witness: &'static str) -> Self {
        Self {
            flags: vec![(flag, value.to_owned())],
            witness,
        }
    }

    pub fn with_abi(mut self, abi: &str) -> Self {
        self.flags.push(("target-abi", abi.to_owned()));
        self
    }
}

/// What makes a function an interrupt handler. It returns nothing, and nothing calls it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Handler {
    pub convention: &'static str,
    pub params: &'static [&'static str],
    pub attributes: &'static str,
}

impl Handler {
    pub fn marked(attributes: &'static str) -> Self {
        Self {
            attributes,
            ..Self::default()
        }
    }
}

/// Registers as inline assembly names them, in lists such as `rax r8-15`.
#[derive(Default)]
pub(crate) struct Assembly {
    /// None of them serves as a frame or base pointer.
    pub integers: &'static str,
    pub others: &'static str,
    /// Other names, widths and classes, each with the feature that it needs, if any.
    pub spellings: &'static [(&'static str, &'static str)],
    /// Puts a constant in operand 0.
    pub load_constant: &'static str,
}

/// The compilation of one batch.
pub(crate) struct Offer<'a> {
    pub target: &'a Target,
    subtarget: Subtarget<'a>,
}

impl<'a> Offer<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            subtarget: Subtarget::new(target, |_| None),
        }
    }

    pub fn repertoire(&self) -> &'static Repertoire {
        Repertoire::of(self.target.triple.arch)
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.subtarget.has_feature(name)
    }

    /// The registers that assembly may clobber, beside the integers. Some of the rarer spellings join in.
    pub fn other_clobbers(&self, g: &mut Gen, assembly: &Assembly) -> Vec<String> {
        let usable = (assembly.spellings.iter())
            .filter(|(feature, _)| feature.is_empty() || self.has_feature(feature));
        let lists = usable.filter(|_| g.percent(25)).map(|(_, list)| *list);
        lists.chain([assembly.others]).flat_map(spelt_out).collect()
    }

    pub fn has_mask(&self, name: &str) -> bool {
        self.target.tables.mask(name).is_some()
    }

    pub fn reserves_register(&self) -> bool {
        (self.subtarget.features()).any(|name| name.starts_with("reserve-"))
    }

    pub fn can_reserve_frame_pointer(&self) -> bool {
        self.target.dialect.syntax.reserved_frame_pointer
    }

    pub fn is_elf(&self) -> bool {
        self.target.triple.object_format() == ObjectFormat::Elf
    }
}
