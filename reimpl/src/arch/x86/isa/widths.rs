//! How much memory a vector instruction touches, and how that must be aligned, by its name.

use super::spellings::{parse, split};
use crate::verify::semantics::{after_one_of, is_one_of};

/// The width of an element, by the letters that name its type.
pub fn element_bits(kind: &str) -> Option<u32> {
    Some(match kind {
        "B" | "BF8" | "HF8" | "BF8S" | "HF8S" => 8,
        "W" | "UW" | "PH" | "SH" | "BF16" | "IBS" | "IUBS" => 16,
        "D" | "DQ" | "UDQ" | "DQS" | "UDQS" | "PS" | "PSX" | "SS" | "PI" => 32,
        "Q" | "QQ" | "UQQ" | "QQS" | "UQQS" | "PD" | "SD" => 64,
        _ => return None,
    })
}

/// The size of the element that a scalar operation takes from its last source.
fn scalar_bits(stem: &str) -> Option<u32> {
    // FMA4's names end in a 4.
    let stem = stem.strip_suffix('4').unwrap_or(stem);
    match stem.get(stem.len().saturating_sub(2)..)? {
        "SH" if stem.ends_with("MADDCSH") || stem.ends_with("MULCSH") => Some(32),
        "SH" => Some(16),
        "SS" => Some(32),
        "SD" => Some(64),
        _ => None,
    }
}

/// The two types in a name such as `CVTTPS2UQQ`.
fn converted(stem: &str) -> Option<(&str, &str)> {
    after_one_of("CVTNE2 CVTNE CVTBIAS CVT2 CVTT CVT MMX_CVTT MMX_CVT", stem)?.split_once('2')
}

/// The length of the instruction's longest vector.
fn length(opcode: &str) -> u32 {
    let mnemonic = split(opcode).0;
    match () {
        _ if mnemonic.ends_with("Z256") || mnemonic.ends_with('Y') => 256,
        _ if mnemonic.ends_with('Z') => 512,
        _ => 128,
    }
}

/// How many bits of memory stand for a register operand of `register` bits.
pub fn touched_bits(opcode: &str, register: u32) -> u32 {
    let (stem, _) = parse(opcode);
    // The narrower elements are those in memory.
    let fraction = |one, other| {
        let (one, other) = (element_bits(one)?, element_bits(other)?);
        Some(length(opcode) * one.min(other) / one.max(other))
    };
    let part = if let Some(sizes) = after_one_of("PMOVZX PMOVSX PMOVUS PMOVS PMOV", stem) {
        sizes
            .split_at_checked(1)
            .and_then(|(one, other)| fraction(one, other))
    } else if let Some(kind) = after_one_of("PBROADCAST BROADCAST", stem) {
        element_bits(kind).or(is_one_of("F32X2 I32X2 F32x2 I32x2", kind).then_some(64))
    } else if let Some((from, to)) = converted(stem) {
        match (from, to) {
            ("SH" | "SS" | "SD", _) => element_bits(from),
            ("PS", "PI") => Some(64),
            ("PS", "PH") => fraction(from, to),
            _ if element_bits(from) < element_bits(to) => fraction(from, to),
            _ => None,
        }
    } else {
        match stem {
            "PEXTRB" | "PINSRB" => Some(8),
            "PEXTRW" | "PINSRW" | "MMX_PINSRW" | "MOVW" | "COMISBF16" | "LAR32" | "LAR64"
            | "LSL32" | "LSL64" => Some(16),
            "MMX_PUNPCKLBW" | "MMX_PUNPCKLWD" | "MMX_PUNPCKLDQ" => Some(32),
            "MOVDDUP" if register == 128 => Some(64),
            _ if stem.starts_with('P') || stem.starts_with("MMX_") => None,
            _ => scalar_bits(stem),
        }
    };
    part.map_or(register, |part| part.min(register))
}

/// The size of the element that an EVEX instruction broadcasts from memory.
pub fn broadcast_bits(opcode: &str) -> Option<u32> {
    let (stem, _) = parse(opcode);
    let ends_in = |ends: &str| ends.split(' ').any(|end| stem.ends_with(end));
    match converted(stem) {
        Some((from, _)) => element_bits(from),
        None if is_one_of("PCMPD PUNPCKLDQ PUNPCKHDQ PACKSSDW PACKUSDW", stem) => Some(32),
        // A complex number is a pair of halves.
        None if ends_in("MADDCPH MULCPH") => Some(32),
        None if ends_in("PD Q QB 64X2 64x2") => Some(64),
        None if ends_in("PS D DS 32X4 32x4") => Some(32),
        None => ends_in("PH BF16").then_some(16),
    }
}

/// Whether an access of a whole vector faults unless it is aligned. `is_lenient` is AMD's mode for
/// misaligned SSE.
pub fn needs_alignment(opcode: &str, is_lenient: bool) -> bool {
    let (stem, _) = parse(opcode);
    let is_exempt = after_one_of("MOVUP MOVDQU LDDQU PCMPESTR PCMPISTR", stem).is_some();
    after_one_of("MOVAP MOVDQA MOVNT", stem).is_some()
        || !(opcode.starts_with('V') || is_exempt || is_lenient)
}
