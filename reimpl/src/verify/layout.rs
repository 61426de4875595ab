//! The sizes of IR types, with each scalar aligned to its own size. No target's layout is looser.

use crate::mir::ir::{Ir, Type, Value};
use crate::target::Target;

/// Named structures can refer to each other, in a broken file without end, so this many types are visited at most.
const MAX_VISITS: u32 = 4096;

pub(crate) struct TypeLayout<'l> {
    ir: &'l Ir,
    pointer: u64,
}

impl<'l> TypeLayout<'l> {
    pub fn new(ir: &'l Ir, target: &Target) -> Self {
        let is_wide = target.triple.has_wide_pointers();
        Self {
            ir,
            pointer: if is_wide { 8 } else { 4 },
        }
    }

    pub fn size(&self, ty: &Type) -> Option<u64> {
        Some(self.measure(ty, &mut { MAX_VISITS })?.0)
    }

    /// What a `getelementptr` on `element` with constant indices adds.
    pub fn offset(&self, element: &Type, indices: &[Value]) -> Option<i64> {
        let (mut ty, mut offset) = (element, 0_i64);
        for (place, index) in indices.iter().enumerate() {
            let &Value::Int(index) = index else {
                return None;
            };
            let step = match self.ir.resolve(ty) {
                _ if place == 0 => index.checked_mul(self.size(ty)? as i64)?,
                Type::Array { element, .. } | Type::Vector { element, .. } => {
                    ty = element;
                    index.checked_mul(self.size(ty)? as i64)?
                }
                Type::Struct(fields) => {
                    let through = fields.get(..=usize::try_from(index).ok()?)?;
                    ty = through.last()?;
                    (self.fields(through, &mut { MAX_VISITS })?.0 - self.size(ty)?) as i64
                }
                _ => return None,
            };
            offset = offset.checked_add(step)?;
        }
        Some(offset)
    }

    /// The size and the alignment.
    fn measure(&self, ty: &Type, visits: &mut u32) -> Option<(u64, u64)> {
        *visits = visits.checked_sub(1)?;
        let scalar = |bytes: u64| bytes.checked_next_power_of_two().map(|size| (size, size));
        match self.ir.resolve(ty) {
            Type::Int(bits) => scalar(bits.div_ceil(8).into()),
            Type::Float(kind) => scalar((kind.bits() / 8).into()),
            Type::Pointer => scalar(self.pointer),
            Type::Vector {
                count,
                scalable: false,
                element,
            } => scalar(self.measure(element, visits)?.0.checked_mul(*count)?),
            Type::Array { count, element } => {
                let (size, alignment) = self.measure(element, visits)?;
                Some((size.checked_mul(*count)?, alignment))
            }
            Type::Struct(fields) => {
                let (end, alignment) = self.fields(fields, visits)?;
                Some((end.checked_next_multiple_of(alignment)?, alignment))
            }
            _ => None,
        }
    }

    /// Where the last of these fields ends, and their greatest alignment.
    fn fields(&self, fields: &[Type], visits: &mut u32) -> Option<(u64, u64)> {
        // Each level of nesting is a frame of our own stack, so it costs more than a field.
        *visits = visits.checked_sub(15)?;
        fields.iter().try_fold((0_u64, 1), |(end, most), field| {
            let (size, alignment) = self.measure(field, visits)?;
            let end = end.checked_next_multiple_of(alignment)?.checked_add(size)?;
            Some((end, alignment.max(most)))
        })
    }
}
