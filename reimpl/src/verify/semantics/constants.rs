//! The bits of a constant that is written as IR, such as an entry of the constant pool.

use super::term::{List, Term, Terms};
use crate::mir::ir::{Constant, Type};
use crate::text::parse_constant;

impl Terms {
    /// The first element is lowest. `None` unless it is a number, or a vector or an array of numbers.
    pub fn ir_constant(&self, text: &str) -> Option<Term> {
        self.bits_of(&parse_constant(text)?)
    }

    fn bits_of(&self, constant: &Constant) -> Option<Term> {
        match constant {
            &Constant::Number { bits, value } => {
                let words = [value as i64, (value >> 64) as i64].map(|it| self.constant(it, 64));
                Some(self.resize(self.concat(&words), bits))
            }
            Constant::Members {
                members,
                is_packed: true,
            } if matches!(members.len(), 1..256) => {
                let members = members.iter().map(|it| self.bits_of(it));
                Some(self.concat(&members.collect::<Option<List>>()?))
            }
            Constant::Zero(ty) => Some(self.constant(0, plain_bits(ty)?)),
            Constant::Undefined(ty) => Some(self.undefined(plain_bits(ty)?)),
            _ => None,
        }
    }
}

fn plain_bits(ty: &Type) -> Option<u32> {
    match ty {
        &Type::Int(bits @ (8 | 16 | 32 | 64 | 128)) => Some(bits),
        Type::Float(kind) => Some(kind.bits()),
        Type::Vector {
            count: count @ 1..256,
            element,
            ..
        }
        | Type::Array {
            count: count @ 1..256,
            element,
        } => plain_bits(element)?
            .checked_mul(*count as u32)
            .filter(|&bits| bits <= 1 << 15),
        _ => None,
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
            "i64 ptrtoint (ptr @g to i64)",
            "<8 x i1> zeroinitializer",
            "ppc_fp128 0xM00",
        ] {
            assert_eq!(terms.ir_constant(text), None, "{text}");
        }
    }
}
