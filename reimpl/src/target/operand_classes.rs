//! The register class of an operand in a particular function.

use super::sched::Schedule;
use super::{ClassId, Opcode, Subtarget, Tables, Target};

pub struct OperandClasses<'a> {
    tables: &'a Tables,
    is_64_bit: bool,
    narrow_addresses: Option<NarrowAddresses>,
    /// Where the subtarget has registers that some opcodes cannot encode.
    limits: Option<&'a Schedule>,
}

/// The classes of an address's registers where pointers have 32 bits and registers 64.
#[derive(Clone, Copy)]
pub(crate) struct NarrowAddresses {
    /// That of a base register in 32-bit code.
    pub plain_base: ClassId,
    pub base: ClassId,
    /// That of an index register in an opcode that cannot encode every register.
    pub limited_index: Option<ClassId>,
}

impl<'a> OperandClasses<'a> {
    pub fn new(target: &'a Target, subtarget: &Subtarget) -> Self {
        let (tables, back_end) = (&*target.tables, target.triple.arch.back_end());
        let has_limits = back_end.limits_encodings(subtarget);
        Self {
            tables,
            is_64_bit: target.triple.is_64_bit(),
            narrow_addresses: back_end.narrow_addresses(target),
            limits: tables.schedule().ok().filter(|_| has_limits),
        }
    }

    pub fn of(&self, opcode: Opcode, index: usize) -> Option<ClassId> {
        let operand = self.tables.desc(opcode).operands.get(index)?;
        let declared = operand.class(self.is_64_bit)?;
        let class = self
            .limits
            .map_or(declared, |limits| limits.class_with_apx(opcode, declared));
        // Only a pointer's class depends on the mode.
        let narrow = operand
            .class(false)
            .filter(|narrow| operand.is_memory && *narrow != declared);
        match self.narrow_addresses.zip(narrow) {
            None => Some(class),
            Some((classes, narrow)) if narrow == classes.plain_base => Some(classes.base),
            Some((classes, _)) if class != declared => classes.limited_index,
            Some((_, narrow)) => Some(narrow),
        }
    }
}
