//! Cuts x86's bytes into instructions, as Intel's manual lays them out (volume 2, chapter 2 and appendix A).

/// Where the parts of an instruction start.
#[derive(Default)]
pub struct Outline {
    pub opcode: usize,
    pub displacement: usize,
    pub immediate: usize,
    pub length: usize,
    /// It has REX.W, or one of its kin.
    pub is_wide: bool,
}

pub fn outline(bytes: &[u8], is_64_bit: bool) -> Outline {
    let byte = |place: usize| bytes.get(place).copied().unwrap_or(0);
    let is_prefix = |it: u8| {
        matches!(
            it,
            0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3
        ) || is_64_bit && it >> 4 == 4
    };
    let start = bytes
        .iter()
        .take(14)
        .take_while(|&&it| is_prefix(it))
        .count();
    let has = |prefix| bytes[..start].contains(&prefix);
    // Outside 64-bit mode, the escapes share their byte with instructions that need a memory operand.
    let (next, escapes) = (byte(start + 1), is_64_bit || byte(start + 1) >= 0xc0);
    let (map, opcode) = match byte(start) {
        0x0f if next == 0x38 => (2, start + 2),
        0x0f if next == 0x3a => (3, start + 2),
        0x0f => (1, start + 1),
        0xc5 if escapes => (1, start + 2),
        0xc4 if escapes => (next & 0x1f, start + 3),
        0x8f if next & 0x1f >= 8 => (next & 0x1f, start + 3),
        0x62 if escapes => (next & 7, start + 4),
        0xd5 if is_64_bit => (next >> 7, start + 2),
        _ => (0, start),
    };
    let is_wide = match byte(start) {
        0xd5 if is_64_bit => next & 8 != 0,
        0x62 if escapes => byte(start + 2) & 0x80 != 0,
        _ => is_64_bit && start > 0 && byte(start - 1) >> 3 == 9,
    };
    let is_short = has(0x66) || map == 4 && byte(start + 2) & 3 == 1;
    let (code, mode) = (byte(opcode), byte(opcode + 1));
    let word = if is_short && !is_wide { 2 } else { 4 };
    let (has_mode, immediate) = match (map, code) {
        (0, 0xa0..=0xa3) => (false, (4 << u8::from(is_64_bit)) >> u8::from(has(0x67))),
        (0, 0xb8..=0xbf) if is_wide => (false, 8),
        (0, 0xe8 | 0xe9) | (1, 0x80..=0x8f) if is_64_bit => (false, 4),
        (0 | 4, 0xf6 | 0xf7) if mode >> 3 & 7 >= 2 => (true, 0),
        (0, _) => first_map(code, word),
        (1, 0x80..=0x8f) => (false, word),
        (1, 0x05..=0x0b | 0x0e | 0x30..=0x37 | 0x77 | 0xa0..=0xa2 | 0xa8..=0xaa | 0xc8..=0xcf) => {
            (false, 0)
        }
        (1, 0x78) if byte(start) == 0x0f && (has(0x66) || has(0xf2)) => (true, 2),
        (1, 0x0f | 0x70..=0x73 | 0xa4 | 0xac | 0xba | 0xc2 | 0xc4..=0xc6) | (3 | 8, _) => (true, 1),
        (4, 0x24 | 0x2c | 0x6b | 0x80 | 0x83 | 0xc0 | 0xc1 | 0xf6) => (true, 1),
        (4, 0x69 | 0x81 | 0xf7) => (true, word),
        (7 | 10, _) => (true, 4),
        _ => (true, 0),
    };
    let (kind, base) = (mode >> 6, mode & 7);
    let (before, displacement) = match kind {
        _ if !has_mode => (0, 0),
        3 => (1, 0),
        _ if !is_64_bit && has(0x67) => (
            1,
            if kind == 0 && base == 6 {
                2
            } else {
                kind.into()
            },
        ),
        0 if base == 5 => (1, 4),
        0 if base == 4 && byte(opcode + 2) & 7 == 5 => (2, 4),
        _ => (1 + usize::from(base == 4), [0, 1, 4][usize::from(kind)]),
    };
    let first = opcode + 1 + before;
    Outline {
        opcode,
        displacement: first,
        immediate: first + displacement,
        length: first + displacement + immediate,
        is_wide,
    }
}

/// Whether an opcode of one byte has a ModR/M byte, and the size of its immediates.
fn first_map(code: u8, word: usize) -> (bool, usize) {
    match code {
        0x00..=0x3f => [
            (true, 0),
            (true, 0),
            (true, 0),
            (true, 0),
            (false, 1),
            (false, word),
            (false, 0),
            (false, 0),
        ][usize::from(code & 7)],
        0x69 | 0x81 | 0xc7 | 0xf7 => (true, word),
        0x6b | 0x80 | 0x82 | 0x83 | 0xc0 | 0xc1 | 0xc6 | 0xf6 => (true, 1),
        0x62 | 0x63 | 0x84..=0x8f | 0xc4 | 0xc5 | 0xd0..=0xd3 | 0xd8..=0xdf | 0xfe | 0xff => {
            (true, 0)
        }
        0x68 | 0xa9 | 0xb8..=0xbf | 0xe8 | 0xe9 => (false, word),
        0x6a | 0x70..=0x7f | 0xa8 | 0xb0..=0xb7 | 0xcd | 0xd4 | 0xd5 | 0xe0..=0xe7 | 0xeb => {
            (false, 1)
        }
        0xc2 | 0xca => (false, 2),
        0xc8 => (false, 3),
        0x9a | 0xea => (false, word + 2),
        _ => (false, 0),
    }
}
