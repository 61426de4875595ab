//! Takes apart a name such as `ADD32mi8_ND`: an operator, a width, and the letters of the operands.

use smallvec::SmallVec;

use super::super::ADDRESS_OPERANDS;
use super::super::memory::address;
use crate::verify::semantics::{Lifter, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Move,
    Extend {
        signed: bool,
    },
    SwapBytes,
    Exchange,
    Select,
    /// APX's `cfcmov`, which gives zero unless it has a second source.
    SelectOrZero,
    Add,
    AddWithCarry,
    /// `adcx` and `adox`, which chain through this flag alone.
    AddThrough(u32),
    Subtract,
    SubtractWithBorrow,
    BorrowMask,
    Step(i64),
    Negate,
    Compare,
    Test,
    CompareIf,
    TestIf,
    Not,
    And,
    Or,
    Xor,
    AndNot,
    Multiply {
        signed: bool,
    },
    MultiplyWithoutFlags,
    Divide {
        signed: bool,
    },
    Shift(Shift),
    /// BMI2's forms.
    ShiftWithoutFlags(Shift),
    TestBit(BitChange),
    Count(Count),
    LowestBit(LowestBit),
    ExtractBits,
    ClearHighBits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right { signed: bool },
    RotateLeft,
    RotateRight,
    DoubleLeft,
    DoubleRight,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BitChange {
    None,
    Set,
    Clear,
    Flip,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Ones,
    LeadingZeros,
    TrailingZeros,
    HighestSet,
    LowestSet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LowestBit {
    Isolate,
    Clear,
    MaskUpTo,
}

fn operator(stem: &str) -> Option<Operator> {
    use Operator as O;
    Some(match stem {
        "MOV" => O::Move,
        "MOVZX" => O::Extend { signed: false },
        "MOVSX" => O::Extend { signed: true },
        "BSWAP" | "MOVBE" => O::SwapBytes,
        "XCHG" => O::Exchange,
        "CMOV" => O::Select,
        "CFCMOV" => O::SelectOrZero,
        "ADD" => O::Add,
        "ADC" => O::AddWithCarry,
        "ADCX" => O::AddThrough(super::flags::CARRY),
        "ADOX" => O::AddThrough(super::flags::OVERFLOW),
        "SUB" => O::Subtract,
        "SBB" => O::SubtractWithBorrow,
        "SETB_C" => O::BorrowMask,
        "INC" => O::Step(1),
        "DEC" => O::Step(-1),
        "NEG" => O::Negate,
        "CMP" => O::Compare,
        "TEST" => O::Test,
        "CCMP" => O::CompareIf,
        "CTEST" => O::TestIf,
        "NOT" => O::Not,
        "AND" => O::And,
        "OR" => O::Or,
        "XOR" => O::Xor,
        "ANDN" => O::AndNot,
        "MUL" => O::Multiply { signed: false },
        "IMUL" | "IMULZU" => O::Multiply { signed: true },
        "MULX" => O::MultiplyWithoutFlags,
        "DIV" => O::Divide { signed: false },
        "IDIV" => O::Divide { signed: true },
        "SHL" => O::Shift(Shift::Left),
        "SHR" => O::Shift(Shift::Right { signed: false }),
        "SAR" => O::Shift(Shift::Right { signed: true }),
        "ROL" | "SHLDROT" => O::Shift(Shift::RotateLeft),
        "ROR" | "SHRDROT" => O::Shift(Shift::RotateRight),
        "SHLD" => O::Shift(Shift::DoubleLeft),
        "SHRD" => O::Shift(Shift::DoubleRight),
        "SHLX" => O::ShiftWithoutFlags(Shift::Left),
        "SHRX" => O::ShiftWithoutFlags(Shift::Right { signed: false }),
        "SARX" => O::ShiftWithoutFlags(Shift::Right { signed: true }),
        "RORX" => O::ShiftWithoutFlags(Shift::RotateRight),
        "BT" => O::TestBit(BitChange::None),
        "BTS" => O::TestBit(BitChange::Set),
        "BTR" => O::TestBit(BitChange::Clear),
        "BTC" => O::TestBit(BitChange::Flip),
        "POPCNT" => O::Count(Count::Ones),
        "LZCNT" => O::Count(Count::LeadingZeros),
        "TZCNT" => O::Count(Count::TrailingZeros),
        "BSR" => O::Count(Count::HighestSet),
        "BSF" => O::Count(Count::LowestSet),
        "BLSI" => O::LowestBit(LowestBit::Isolate),
        "BLSR" => O::LowestBit(LowestBit::Clear),
        "BLSMSK" => O::LowestBit(LowestBit::MaskUpTo),
        "BEXTR" | "BEXTRI" => O::ExtractBits,
        "BZHI" => O::ClearHighBits,
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub enum Source {
    Register(usize),
    Immediate(usize),
    Memory(Term),
    /// The short encodings, such as `ADD32i32`, imply it.
    Accumulator,
}

pub struct Decoded<'l, 'm> {
    m: &'l Lifter<'m>,
    pub operator: Operator,
    pub bits: u32,
    /// Such as `mi8`, without the suffixes.
    pub form: &'m str,
    pub sources: SmallVec<[Source; 4]>,
}

impl<'l, 'm> Decoded<'l, 'm> {
    pub fn of(m: &'l Lifter<'m>) -> Option<Self> {
        let (stem, rest) = m
            .name
            .split_at(m.name.find(|it: char| it.is_ascii_digit())?);
        let operator = operator(stem)?;
        let (width, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        let form = rest.split('_').next()?;
        let is_plain = |letter: char| "rmiCLH".contains(letter) || letter.is_ascii_digit();
        if !form.chars().all(is_plain) || form.is_empty() || rest.ends_with("_BAD") {
            return None;
        }
        let (desc, mut sources) = (m.desc(), SmallVec::new());
        if form.starts_with('i') {
            sources.push(Source::Accumulator);
        }
        let mut index = desc.def_count;
        while let Some(operand) = desc.operands.get(index) {
            sources.push(match operand.class(true) {
                _ if operand.is_memory => Source::Memory(address(m, index)),
                Some(_) => Source::Register(index),
                None => Source::Immediate(index),
            });
            index += if operand.is_memory {
                ADDRESS_OPERANDS
            } else {
                1
            };
        }
        Some(Self {
            m,
            operator,
            bits: width.parse().ok()?,
            form,
            sources,
        })
    }

    /// The number that the form ends in: the width of an immediate, or of what is extended.
    pub fn form_bits(&self) -> Option<u32> {
        self.form
            .trim_start_matches(char::is_alphabetic)
            .parse()
            .ok()
    }

    pub fn source(&self, place: usize) -> Option<Term> {
        self.narrow_source(place, self.bits)
    }

    pub fn narrow_source(&self, place: usize, bits: u32) -> Option<Term> {
        let m = self.m;
        Some(match *self.sources.get(place)? {
            Source::Register(index) => m.low(index, bits),
            Source::Immediate(index) => immediate(m, index, self.form_bits().unwrap_or(bits), bits),
            Source::Memory(at) => m.load(at, bits),
            Source::Accumulator => m.named(self.accumulator()[0]),
        })
    }

    /// A count of bits, of which the processor reads the lowest `bits`.
    pub fn count(&self, place: usize, bits: u32) -> Option<Term> {
        let m = self.m;
        Some(match self.sources.get(place) {
            Some(&Source::Immediate(index)) => m.resize(immediate(m, index, 8, 8), bits),
            Some(_) => self.narrow_source(place, bits)?,
            None if self.form.ends_with("CL") => m.resize(m.named("cl"), bits),
            None => m.constant(1, bits),
        })
    }

    /// The index of an operand that is a condition or a set of flags.
    pub fn operand(&self, place: usize) -> Option<usize> {
        match *self.sources.get(place)? {
            Source::Immediate(index) => Some(index),
            _ => None,
        }
    }

    /// Its first two sources are one register, whose value may then be undefined.
    pub fn repeats_source(&self) -> bool {
        matches!(self.sources[..], [Source::Register(one), Source::Register(other), ..] if self.m.same(one, other))
    }

    /// The registers of the low and the high half of a double word.
    pub fn accumulator(&self) -> [&'static str; 2] {
        match self.bits {
            8 => ["al", "ah"],
            16 => ["ax", "dx"],
            32 => ["eax", "edx"],
            _ => ["rax", "rdx"],
        }
    }

    /// The result goes to the def, and without one to the place of the first source.
    pub fn write(&self, value: Term) {
        let m = self.m;
        match self.sources.first() {
            Some(&Source::Memory(at)) if m.desc().def_count == 0 => m.store(at, value),
            Some(Source::Accumulator) => m.set_named(self.accumulator()[0], value),
            _ => m.set(0, value),
        }
    }
}

/// An immediate or a symbol in a field of `encoded` bits, whose sign is extended to `bits`.
pub fn immediate(m: &Lifter, index: usize, encoded: u32, bits: u32) -> Term {
    match encoded {
        64.. => None,
        _ if encoded < bits => m.signed_field(index, encoded, 1),
        _ => m.field(index, -1 << (encoded - 1)..=(1 << encoded) - 1, 1),
    };
    m.low(index, bits)
}
