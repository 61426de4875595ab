//! The moves, constants, loads and stores of vector registers. All else on them is opaque.

use super::control::condition;
use crate::arch::neon::{Reach, Structures};
use crate::verify::semantics::{Lifter, Term, after_one_of};

pub fn lift(m: &Lifter) -> Option<()> {
    let value = match m.name {
        "FMOVHr" | "FMOVSr" | "FMOVDr" | "FMOVWSr" | "FMOVSWr" | "FMOVXDr" | "FMOVDXr"
        | "FMOVWHr" | "FMOVHWr" | "FMOVXHr" | "FMOVHXr" => m.zero_extend(m.get(1), m.width(0)),
        "ORRv8i8" | "ORRv16i8" if m.same(1, 2) => m.get(1),
        // They differ in which input they overwrite.
        "BSPv8i8" | "BSPv16i8" | "BSLv8i8" | "BSLv16i8" => select_bits(m, [1, 2, 3]),
        "BITv8i8" | "BITv16i8" => select_bits(m, [3, 2, 1]),
        "BIFv8i8" | "BIFv16i8" => select_bits(m, [3, 1, 2]),
        "FMOVH0" | "FMOVS0" | "FMOVD0" => m.constant(0, 64),
        "FCSELHrrr" | "FCSELSrrr" | "FCSELDrrr" => m.choose(condition(m, 3)?, m.get(1), m.get(2)),
        name if name.starts_with("COALESCER_BARRIER") => {
            m.copy(0, 1);
            return Some(());
        }
        name if name.starts_with("LD") || name.starts_with("ST") => return structures(m),
        name if name.starts_with("DUPv") => repeated(m, duplicated(m)?),
        name if name.starts_with('M') => repeated(m, constant(m)?),
        _ => lane_move(m)?,
    };
    m.set(0, value);
    Some(())
}

/// The operands are a mask, what its ones pick, and what its zeros pick.
fn select_bits(m: &Lifter, operands: [usize; 3]) -> Term {
    m.apply("BSL", &operands.map(|it| m.get(it)), m.width(0))
}

fn repeated(m: &Lifter, element: Term) -> Term {
    m.concat(&vec![element; (m.width(0) / m.bits(element)) as usize])
}

/// One element.
fn constant(m: &Lifter) -> Option<Term> {
    let shape = after_one_of("MOVI MVNI", m.name)?;
    let byte = m.unsigned_field(1, 8, 1)? & 0xff;
    let shifted = |bits: u32| {
        let count = m.field(2, 0..=i64::from(bits) - 8, 8)?;
        Some(m.constant(byte << (count & 31), bits))
    };
    let element = match shape {
        "D" | "v2d_ns" => {
            m.concat(&[0, 1, 2, 3, 4, 5, 6, 7].map(|it| m.constant(-(byte >> it & 1), 8)))
        }
        "v8b_ns" | "v16b_ns" => m.constant(byte, 8),
        "v4i16" | "v8i16" => shifted(16)?,
        "v2i32" | "v4i32" => shifted(32)?,
        _ => return None,
    };
    Some(if m.name.starts_with("MVN") {
        m.not(element)
    } else {
        element
    })
}

/// The number of a lane of `bits`, in an operand.
fn lane(m: &Lifter, index: usize, bits: u32) -> Option<u32> {
    let lane = m.unsigned_field(index, (128 / bits).ilog2(), 1)?;
    u32::try_from(lane).ok().filter(|&lane| lane < 128 / bits)
}

/// The bits of an element, and the rest of the text.
fn element_bits(text: &str) -> Option<(u32, &str)> {
    let mut sizes = [("8", 8), ("16", 16), ("32", 32), ("64", 64)].into_iter();
    sizes.find_map(|(digits, bits)| Some((bits, text.strip_prefix(digits)?)))
}

/// The element of `DUPv4i32lane` and its like.
fn duplicated(m: &Lifter) -> Option<Term> {
    match element_bits(m.name.split_once('i')?.1)? {
        (bits, "gpr") => Some(m.low(1, bits)),
        (bits, "lane") => Some(m.slice(m.get(1), bits * lane(m, 2, bits)?, bits)),
        _ => None,
    }
}

fn lane_move(m: &Lifter) -> Option<Term> {
    let (bits, source) = element_bits(after_one_of("DUPi UMOVvi SMOVvi INSvi", m.name)?)?;
    let read = |index| Some(m.slice(m.get(index), bits * lane(m, index + 1, bits)?, bits));
    Some(match source {
        "gpr" => m.insert(m.get(1), bits * lane(m, 2, bits)?, m.low(3, bits)),
        "lane" => m.insert(m.get(1), bits * lane(m, 2, bits)?, read(3)?),
        "" | "to32" | "to64" => m.extend(m.name.starts_with('S'), read(1)?, m.width(0)),
        _ => return None,
    })
}

/// `LD2Twov4s`, `LD1Rv8h`, `ST3i16_POST` and the rest of their family.
fn structures(m: &Lifter) -> Option<()> {
    let (name, is_load) = (m.name, m.name.starts_with('L'));
    let fields = char::from(*name.as_bytes().get(2)?)
        .to_digit(5)
        .filter(|&count| count > 0)?;
    let (shape, moves_base) = match name[3..].strip_suffix("_POST") {
        Some(shape) => (shape, true),
        None => (&name[3..], false),
    };
    let data = usize::from(moves_base);
    let of_letter = || Some(8 << "bhsd".find(shape.chars().last()?)?);
    // A load of one lane has the old value as an operand.
    let (element, reach, old, base) = match shape.strip_prefix('i').and_then(element_bits) {
        Some((bits, "")) => {
            let old = data + usize::from(is_load);
            (
                bits,
                Reach::Lane(lane(m, old + 1, bits)?),
                Some(old),
                old + 2,
            )
        }
        _ if shape.starts_with("Rv") => (of_letter()?, Reach::Repeated, None, data + 1),
        _ => {
            after_one_of("Onev Twov Threev Fourv", shape)?;
            (of_letter()?, Reach::AllLanes, None, data + 1)
        }
    };
    let structures = Structures {
        fields,
        element,
        reach,
        alignment: 1,
    };
    let (bits, lanes) = (m.width(data), m.view(data).lanes);
    let width =
        Some(lanes.first()?.1.bits).filter(|&width| width >= 64 && bits >= fields * width)?;
    match is_load {
        true => {
            let old = old.map_or(m.undefined(bits), |index| m.low(index, bits));
            m.set(data, structures.load(m, m.get(base), old, width));
        }
        false => structures.store(m, m.get(base), m.get(data), width),
    }
    if moves_base {
        // The zero register stands for the size of the access.
        m.set(
            0,
            match m.bank(base + 1) == "xzr" && !m.is_virtual(base + 1) {
                true => m.offset(m.get(base), structures.bytes(bits)),
                false => m.sum_of(base..base + 2),
            },
        );
    }
    Some(())
}
