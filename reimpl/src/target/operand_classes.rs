//! The register class of an operand in a particular function.

use super::sched::Schedule;
use super::{ClassId, Opcode, Subtarget, Tables, Target};

pub struct OperandClasses<'a> {
    tables: &'a Tables,
    is_64_bit: bool,
    /// On x32, the classes of a base register in 32-bit code and here.
    x32_base: Option<(ClassId, ClassId)>,
    /// On x32, the class of an index register where APX's registers cannot be encoded.
    x32_legacy_index: Option<ClassId>,
    apx: Option<&'a Schedule>,
}

impl<'a> OperandClasses<'a> {
    pub fn new(target: &'a Target, subtarget: &Subtarget) -> Self {
        let tables = &*target.tables;
        let named = |name| Some(tables.classes().find(|(_, class)| class.name == name)?.0);
        let is_x32 = target.triple.is_x32();
        let has_apx = subtarget.has_feature("egpr");
        Self {
            tables,
            is_64_bit: target.triple.is_64_bit(),
            x32_base: is_x32
                .then(|| named("gr32").zip(named("low32_addr_access")))
                .flatten(),
            x32_legacy_index: is_x32.then(|| named("gr32_norex2_nosp")).flatten(),
            apx: tables.schedule().ok().filter(|_| has_apx),
        }
    }

    pub fn of(&self, opcode: Opcode, index: usize) -> Option<ClassId> {
        let operand = self.tables.desc(opcode).operands.get(index)?;
        let declared = operand.class(self.is_64_bit)?;
        let class = self
            .apx
            .map_or(declared, |apx| apx.class_with_apx(opcode, declared));
        // Only a pointer's class depends on the mode, and x32's pointers have 32 bits.
        let narrow = operand
            .class(false)
            .filter(|narrow| operand.is_memory && *narrow != declared);
        match self.x32_base.zip(narrow) {
            None => Some(class),
            Some(((plain, base), narrow)) if narrow == plain => Some(base),
            Some(_) if class != declared => self.x32_legacy_index,
            Some((_, narrow)) => Some(narrow),
        }
    }
}
