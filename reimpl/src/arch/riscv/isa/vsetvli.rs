//! The length and the type that a vector instruction runs with.
//!
//! Before `riscv-insert-vsetvli` a pseudo-instruction asks for them in its operands. Afterwards it gets
//! what `$vl` and `$vtype` hold. In both forms it has two more inputs: its length, and a term that is
//! all ones if the type is one under which it does what its operands ask for.

use std::ops::RangeInclusive;

use super::vector::BITS;
use crate::arch::riscv::quirks::Quirks;
use crate::verify::semantics::{Framing, Lifter, Term, after_one_of};

/// The fields of `vtype`, each as its lowest bit and its width.
const GROUP: (u32, u32) = (0, 3);
const ELEMENT: (u32, u32) = (3, 3);
const TAIL_AGNOSTIC: (u32, u32) = (6, 1);
const MASK_AGNOSTIC: (u32, u32) = (7, 1);
const OTHER_FORMAT: (u32, u32) = (8, 1);
/// The logarithm of SEW / LMUL, which decides the largest length. The hardware has no such field, but
/// with it a proof can know the ratio where paths with different types meet.
const RATIO: (u32, u32) = (16, 8);
/// A type under which every instruction traps.
const ILLEGAL: i64 = -1;

/// The logarithms of the widths that an element can have.
const WIDTHS: RangeInclusive<i64> = 3..=6;
/// As a requested length, the largest.
const LARGEST: i64 = -1;
/// The bits of a policy operand.
const FREE_TAIL: i64 = 1;
const FREE_INACTIVE: i64 = 2;

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        "PseudoReadVL" => m.set(0, m.named("vl")),
        "PseudoVSETVLI" | "PseudoVSETIVLI" | "PseudoVSETVLIX0" | "PseudoVSETVLIX0X0"
        | "VSETVLI" | "VSETIVLI" => set(m)?,
        _ => return None,
    }
    Some(())
}

fn set(m: &Lifter) -> Option<()> {
    let encoded = m.imm(2).filter(|it| (0..1 << 11).contains(it))?;
    let (element, group) = ((encoded >> ELEMENT.0 & 7) + 3, encoded << 61 >> 61);
    let ratio = element - group;
    if !WIDTHS.contains(&element) || ratio > *WIDTHS.end() {
        return None;
    }
    let bits = m.bits(m.named("vtype"));
    let vtype = m.constant(ratio << RATIO.0 | encoded, bits);
    let is_x0 = |index| m.instr.reg(index) == m.tables.reg("x0");
    if is_x0(0) && is_x0(1) {
        // This form keeps the length, and is reserved if the largest length would change.
        let kept = m.choose(has(m, RATIO, ratio), vtype, m.constant(ILLEGAL, bits));
        m.set_named("vtype", kept);
        m.pass_over_defs();
        return Some(());
    }
    let length = match m.imm(1) {
        Some(_) => granted(m, m.constant(m.unsigned_field(1, 5, 1)?, m.word()), ratio),
        None if is_x0(1) => largest(m, ratio),
        None => granted(m, m.low(1, m.word()), ratio),
    };
    m.set(0, length);
    m.set_named("vl", length);
    m.set_named("vtype", vtype);
    Some(())
}

/// The length that the processor grants for a request. That depends only on the largest length.
fn granted(m: &Lifter, request: Term, ratio: i64) -> Term {
    m.clamp(&format!("vl at SEW/LMUL = {}", 1 << ratio), request)
}

/// A processor with shorter registers than the function allows grants its own largest length for this too.
fn largest(m: &Lifter, ratio: i64) -> Term {
    let bits = 8 << m.vector_bytes().ilog2();
    granted(m, m.constant(bits >> ratio, m.word()), ratio)
}

fn field(m: &Lifter, (low, bits): (u32, u32)) -> Term {
    m.slice(m.named("vtype"), low, bits)
}

fn has(m: &Lifter, place: (u32, u32), value: i64) -> Term {
    m.equal(field(m, place), m.constant(value, place.1))
}

fn has_width_in(m: &Lifter, widths: RangeInclusive<i64>) -> Term {
    let each = widths.map(|width| has(m, ELEMENT, width - 3));
    each.fold(m.truth(false), |any, it| m.or(any, it))
}

/// Whether the instruction takes its length and type from the registers. Once there is a frame, all do.
fn reads_registers(m: &Lifter) -> bool {
    let vtype = m.tables.reg("vtype");
    m.scope.framing == Framing::Built || m.instr.uses().any(|it| Some(it.reg) == vtype)
}

/// For an instruction that reads the first element, which depends on nothing else of the type.
pub fn at_width(m: &Lifter, width: i64, element: Term) -> Term {
    if !reads_registers(m) {
        return element;
    }
    let inputs = [m.get(1), field(m, ELEMENT)];
    let other = m.apply("first element", &inputs, m.bits(element));
    m.choose(has_width_in(m, width..=width), element, other)
}

/// What a pseudo-instruction's name and operands ask for. Widths and group sizes are logarithms.
pub struct Request<'n> {
    operation: &'n str,
    form: &'n str,
    /// The operand with the length. The element's width follows it, and then perhaps a policy.
    pub length_operand: usize,
    /// `None` for an operation on masks.
    width: Option<i64>,
    group: i64,
    policy: i64,
    /// The operand that supplies the elements which it leaves as they are.
    pub passthrough: Option<usize>,
    /// There is no such operand, or it is said to be undefined.
    pub keeps_nothing: bool,
}

impl<'n> Request<'n> {
    pub fn of(m: &Lifter<'n>) -> Option<Self> {
        let name = m.name.strip_prefix("Pseudo")?;
        let (operation, form) = name.strip_prefix('V').unwrap_or(name).split_once('_')?;
        let desc = m.desc();
        let class = |index: usize| desc.operands[index].class(m.target.triple.is_64_bit());
        let length_operand = (0..desc.operands.len()).rfind(|&it| class(it).is_some())?;
        let class = &m.tables.class(class(length_operand)?).name;
        if !class.starts_with("gpr") || desc.operands.len() > length_operand + 3 {
            return None;
        }
        let width = m.imm(length_operand + 1)?;
        let mut groups = form.split('_').filter_map(|it| group_size(m, it));
        let group = match operation {
            // The group of the indices comes first.
            _ if after_one_of("LUX LOX SUX SOX", operation).is_some() => groups.next_back()?,
            "MV" | "FMV" => groups.next().unwrap_or(0),
            _ => groups.next()?,
        };
        let is_tied = |&index: &usize| desc.operands[index].tied_to == Some(0);
        let passthrough = (0..length_operand).find(is_tied);
        (width == 0 || WIDTHS.contains(&width)).then(|| Self {
            operation,
            form,
            length_operand,
            width: (width != 0).then_some(width),
            group,
            policy: m.imm(length_operand + 2).unwrap_or(0),
            passthrough,
            keeps_nothing: passthrough.is_none_or(|it| m.flags(it).undef || m.is_absent(it)),
        })
    }

    /// Whether the elements past the length may be anything, whatever the mask is.
    pub fn frees_tail(&self) -> bool {
        self.policy & FREE_TAIL != 0
    }

    pub fn is_masked(&self) -> bool {
        self.form.contains("MASK")
    }

    pub fn may_stop_early(&self) -> bool {
        self.operation.starts_with('L') && self.operation.ends_with("FF")
    }

    /// Whether it is a `vmv.v.v` that keeps nothing of its destination.
    pub fn copies(&self) -> bool {
        self.operation == "MV" && self.form.starts_with("V_V") && self.keeps_nothing
    }

    /// What such a copy makes of a vector. LLVM may give it the element width of the vector's source,
    /// where the type has a wider one.
    pub fn copy_of(&self, m: &Lifter, vector: Term) -> Term {
        let keep = |extent| m.active("a copy's elements", vector, extent);
        let asked = keep(self.asked_extent(m));
        if !reads_registers(m) {
            return asked;
        }
        let in_force = keep([m.resize(m.named("vl"), m.word()), field(m, ELEMENT)]);
        let other = m.apply("another group", &[in_force, m.named("vtype")], m.width(0));
        let other = m.choose(has(m, GROUP, self.group), in_force, other);
        m.choose(self.shape_fits(m), asked, other)
    }

    /// A count of elements and their width, past which its result is left to the processor, if there is such a bound.
    pub fn extent(&self, m: &Lifter) -> Option<[Term; 2]> {
        let desc = m.desc();
        let is_free = self.keeps_nothing || self.frees_tail() || self.makes_mask();
        let fills_group = self.group >= 0 && m.width(0) == BITS << self.group;
        let is_no_wider = self.states_width()
            || self.width.is_none()
            || fills_group && !self.operation.contains("WRED");
        let is_plain = desc.def_count == 1 && !desc.has_side_effects() && !desc.may_store();
        let is_vector = m.bank(0).starts_with('v') && !self.may_stop_early();
        (is_plain && is_vector && is_free && is_no_wider && !self.writes_one_element(m))
            .then(|| self.asked_extent(m))
    }

    fn asked_extent(&self, m: &Lifter) -> [Term; 2] {
        let width = self.width.unwrap_or(3) - 3;
        [self.exact_length(m), m.constant(width, ELEMENT.1)]
    }

    fn ratio(&self) -> i64 {
        (self.width.unwrap_or(3) - self.group).max(0)
    }

    /// What the processor grants for this length, under the type that is asked for.
    pub fn granted(&self, m: &Lifter, length: Term) -> Term {
        granted(m, m.resize(length, m.word()), self.ratio())
    }

    /// Its length. If it gives only the first element a value, all that counts is whether that is zero.
    pub fn length(&self, m: &Lifter) -> Term {
        match self.writes_one_element(m) {
            true => m.is_zero(self.exact_length(m)),
            false => self.exact_length(m),
        }
    }

    fn exact_length(&self, m: &Lifter) -> Term {
        match m.imm(self.length_operand) {
            // `$vl` is never above the largest length, so granting it again changes nothing.
            _ if reads_registers(m) => self.granted(m, m.named("vl")),
            Some(LARGEST) => largest(m, self.ratio()),
            _ => self.granted(m, m.get(self.length_operand)),
        }
    }

    fn writes_one_element(&self, m: &Lifter) -> bool {
        let slides = matches!(self.operation, "SLIDEUP" | "SLIDEDOWN");
        self.inserts() || (slides || self.splats()) && self.is_of_one_element(m)
    }

    /// All ones if the type suits it, and otherwise the type.
    pub fn type_in_force(&self, m: &Lifter) -> Term {
        let suits = m.constant(-1, 32);
        if !reads_registers(m) {
            return suits;
        }
        let is_float = self.operation.starts_with('F') || self.operation.starts_with("MF");
        let format = is_float && self.width.is_some_and(|it| it <= 4);
        // The tail of a mask is always agnostic, and a reduction has no inactive results.
        let keeps_tail = !self.keeps_nothing && !self.frees_tail() && !self.makes_mask();
        let keeps_inactive = !self.keeps_nothing
            && self.is_masked()
            && self.policy & FREE_INACTIVE == 0
            && !self.operation.contains("RED");
        let demands = [
            keeps_tail.then(|| has(m, TAIL_AGNOSTIC, 0)),
            keeps_inactive.then(|| has(m, MASK_AGNOSTIC, 0)),
            format.then(|| has(m, OTHER_FORMAT, m.name.contains("_ALT").into())),
        ];
        let demands = demands.into_iter().flatten();
        let fits = demands.fold(self.shape_fits(m), |all, it| m.and(all, it));
        let vtype = m.zero_extend(m.resize(m.named("vtype"), RATIO.0 + RATIO.1), 32);
        m.choose(fits, suits, vtype)
    }

    /// Whether the width of the elements and the size of the group suit it.
    fn shape_fits(&self, m: &Lifter) -> Term {
        let has_ratio = has(m, RATIO, self.ratio());
        let Some(width) = self.width.filter(|_| !self.states_width()) else {
            return has_ratio;
        };
        let has_width = has_width_in(m, width..=width);
        // A wider element has the same low bits.
        let is_wide_enough = || has_width_in(m, width..=self.widest(m).max(width));
        if self.inserts() {
            match self.keeps_nothing {
                true => is_wide_enough(),
                false => has_width,
            }
        } else if self.splats() && self.is_of_one_element(m) {
            let is_fraction = m.bit(field(m, GROUP), GROUP.1 - 1);
            let is_single = m.or(is_fraction, has(m, GROUP, 0));
            m.and(is_wide_enough(), m.or(is_single, has(m, GROUP, self.group)))
        } else {
            m.and(has_width, has_ratio)
        }
    }

    /// An embedded profile may have elements of 64 bits and yet no doubles.
    fn widest(&self, m: &Lifter) -> i64 {
        let has = |feature| m.scope.signature.subtarget.has_feature(feature);
        let lacks_doubles = (has("zve64x") || has("zve64f")) && !has("zve64d") && !has("v");
        WIDTHS.end() - i64::from(self.operation == "FMV" && lacks_doubles)
    }

    /// These loads and stores encode the width of their elements.
    fn states_width(&self) -> bool {
        after_one_of("LE LSE SE SSE", self.operation).is_some_and(|it| it.parse::<u8>().is_ok())
    }

    fn makes_mask(&self) -> bool {
        self.width.is_none() || after_one_of("MS MF MADC", self.operation).is_some()
    }

    fn inserts(&self) -> bool {
        matches!(self.operation, "MV" | "FMV") && self.form.starts_with("S_")
    }

    fn splats(&self) -> bool {
        matches!(self.operation, "MV" | "FMV") && after_one_of("V_I V_X V_F", self.form).is_some()
    }

    fn is_of_one_element(&self, m: &Lifter) -> bool {
        self.keeps_nothing && m.imm(self.length_operand) == Some(1)
    }
}

/// Of a part of a name such as `M2` or `MF4`. For a mask's `B16`, it is that of 8-bit elements.
fn group_size(m: &Lifter, part: &str) -> Option<i64> {
    let logarithm = |prefix| {
        let number: u8 = part.strip_prefix(prefix)?.parse().ok()?;
        number.checked_ilog2().map(i64::from)
    };
    (logarithm("M"))
        .or_else(|| Some(-logarithm("MF")?))
        .or_else(|| {
            let size = logarithm("B")? - 3;
            Some(if Quirks::of(m.target).names_masks_by_ratio {
                -size
            } else {
                size
            })
        })
}
