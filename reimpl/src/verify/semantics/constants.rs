//! The bits of a constant that is written as IR, such as an entry of the constant pool.

use super::term::{List, Term, Terms};

impl Terms {
    /// The first element is lowest. `None` unless it is a number, or a vector or an array of numbers.
    pub fn ir_constant(&self, text: &str) -> Option<Term> {
        let Some(aggregate) = text.strip_prefix(['<', '[']) else {
            return self.scalar(text);
        };
        let (count, rest) = aggregate.split_once(" x ")?;
        let (kind, value) = rest.split_once(['>', ']'])?;
        let (count, value) = (count.parse::<u8>().ok()?.into(), value.trim_start());
        let all = |element: Term| List::from_elem(element, count);
        let elements = match (
            value.strip_prefix("splat ("),
            value.strip_prefix(['<', '[']),
        ) {
            (Some(element), _) => all(self.scalar(element.strip_suffix(')')?)?),
            (_, Some(list)) => {
                let list = list.strip_suffix(['>', ']'])?.split(", ");
                list.map(|it| self.scalar(it)).collect::<Option<_>>()?
            }
            _ => all(self.scalar(&format!("{kind} {value}"))?),
        };
        (elements.len() == count).then(|| self.concat(&elements))
    }

    fn scalar(&self, text: &str) -> Option<Term> {
        let (kind, value) = text.split_once(' ')?;
        let bits = match kind {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            "fp128" => 128,
            _ => Some(kind.strip_prefix('i')?.parse().ok()?)
                .filter(|it| matches!(it, 8 | 16 | 32 | 64 | 128))?,
        };
        let hex = |digits| u128::from_str_radix(digits, 16).ok();
        let pattern = match (kind, value.split_at_checked(3).unwrap_or((value, ""))) {
            _ if matches!(value, "undef" | "poison") => return Some(self.undefined(bits)),
            _ if value == "zeroinitializer" => 0,
            _ if kind.starts_with('i') => value.parse::<i128>().ok()? as u128,
            (_, ("0xH" | "0xR" | "f0x", digits)) => hex(digits)?,
            // Its low word is written first.
            (_, ("0xL", digits)) => hex(digits)?.rotate_left(64),
            ("double", _) if value.starts_with("0x") => hex(&value[2..])?,
            ("float", _) if value.starts_with("0x") => narrowed(hex(&value[2..])? as u64).into(),
            _ if !value.contains('.') => return None,
            ("double", _) => value.parse::<f64>().ok()?.to_bits().into(),
            ("float", _) => value.parse::<f32>().ok()?.to_bits().into(),
            _ => (value.parse::<f64>().ok()?.to_bits() == 0).then_some(0)?,
        };
        let words = [pattern as i64, (pattern >> 64) as i64].map(|it| self.constant(it, 64));
        Some(self.resize(self.concat(&words), bits))
    }
}

/// IR writes a float as the double with its value. A cast would not keep the bits of a NaN.
fn narrowed(double: u64) -> u32 {
    match f64::from_bits(double) {
        value if value.is_nan() => {
            (double >> 32) as u32 & 0xff80_0000 | (double >> 29) as u32 & 0x7f_ffff
        }
        value => (value as f32).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Function;

    #[test]
    fn a_constant_has_the_bits_that_the_assembler_writes() {
        let terms = Terms::of(&Function::default());
        for (text, bits, value) in [
            ("<2 x i32> <i32 1, i32 -2>", 64, 0xffff_fffe_0000_0001_u64),
            ("<4 x i16> splat (i16 7)", 64, 0x0007_0007_0007_0007),
            (
                "[2 x float] [float 1.000000e+00, float -0.000000e+00]",
                64,
                0x8000_0000_3f80_0000,
            ),
            ("<2 x half> zeroinitializer", 32, 0),
            ("float 0x3FB99999A0000000", 32, 0x3dcc_cccd),
            ("float 0xFFF4000020000000", 32, 0xffa0_0001),
            ("double 0x7FF0000000000001", 64, 0x7ff0_0000_0000_0001),
            ("half 0xH3C00", 16, 0x3c00),
        ] {
            assert_eq!(
                terms.ir_constant(text),
                Some(terms.constant(value as i64, bits)),
                "{text}"
            );
        }
        for text in [
            "ptr @g",
            "<2 x i32> <i32 1>",
            "<8 x i1> zeroinitializer",
            "x86_fp80 0xK00",
        ] {
            assert_eq!(terms.ir_constant(text), None, "{text}");
        }
    }
}
