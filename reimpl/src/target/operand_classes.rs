//! The register class of an operand in a particular function.

use super::sched::Schedule;
use super::{Arch, ClassId, Opcode, Subtarget, Tables, Target};

pub struct OperandClasses<'a> {
    tables: &'a Tables,
    is_64_bit: bool,
    /// On x32, the classes of a base register in 32-bit code and here.
    x32_base: Option<(ClassId, ClassId)>,
    apx: Option<&'a Schedule>,
}

impl<'a> OperandClasses<'a> {
    pub fn new(target: &'a Target, subtarget: &Subtarget) -> Self {
        let tables = &*target.tables;
        let named = |name| Some(tables.classes().find(|(_, class)| class.name == name)?.0);
        let is_x32 = target.triple.is_x32();
        let has_apx = target.triple.arch == Arch::X86 && subtarget.has_feature("egpr");
        Self {
            tables,
            is_64_bit: target.triple.is_64_bit(),
            x32_base: is_x32
                .then(|| named("gr32").zip(named("low32_addr_access")))
                .flatten(),
            apx: tables.schedule().ok().filter(|_| has_apx),
        }
    }

    pub fn of(&self, opcode: Opcode, index: usize) -> Option<ClassId> {
        let operand = self.tables.desc(opcode).operands.get(index)?;
        let mut class = operand.class(self.is_64_bit)?;
        // Only a pointer's class depends on the mode, and x32's pointers have 32 bits.
        if let Some((plain, base)) = self.x32_base
            && let Some(narrow) = operand.class(false).filter(|narrow| *narrow != class)
            && operand.is_memory
        {
            class = if narrow == plain { base } else { narrow };
        }
        Some(
            self.apx
                .map_or(class, |apx| apx.class_with_apx(opcode, class)),
        )
    }
}
