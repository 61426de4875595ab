//! The registers, classes, masks and opcodes of one back end of one LLVM.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::dump::Dump;
use super::sched::{Schedule, ScheduleError};
use super::{Class, ClassId, MaskId, Opcode, OpcodeDesc, TablesError};
use crate::reg::{PhysReg, RegMask, RegSet, RegUnit};

pub struct Tables {
    pub(super) dump: Dump,
    /// What the release has under the name of each mask that a patch has changed.
    released_masks: Vec<(MaskId, RegMask)>,
    regs_by_name: FxHashMap<Box<str>, PhysReg>,
    pub(super) features_by_name: FxHashMap<Box<str>, usize>,
    opcode_names: Vec<Range<usize>>,
    opcodes_by_name: HashTable<Opcode>,
    aliases: Vec<OnceLock<Vec<PhysReg>>>,
    allocatable: RegSet,
    schedule: OnceLock<Result<Schedule, ScheduleError>>,
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tables({})", self.version())
    }
}

impl Tables {
    /// Reads a compressed dump.
    pub fn decode(compressed: &[u8]) -> Result<Self, TablesError> {
        Ok(Self::new(Dump::decode(compressed)?, Vec::new()))
    }

    /// These tables, with other contents for some masks: `own` now, and `released` before a patch.
    pub fn with_masks(
        &self,
        own: Vec<(MaskId, RegMask)>,
        released: Vec<(MaskId, RegMask)>,
    ) -> Self {
        let mut dump = self.dump.clone();
        for (id, mask) in own {
            dump.masks[usize::from(id.0)].1 = mask;
        }
        Self::new(dump, released)
    }

    fn new(dump: Dump, released_masks: Vec<(MaskId, RegMask)>) -> Self {
        let numbered = dump.registers.iter().zip(0..);
        let regs_by_name = numbered
            .map(|(reg, number)| (reg.name.as_str().into(), PhysReg(number)))
            .collect();
        let features = dump.features.iter().map(|it| it.name.as_str().into());
        let features_by_name = features.zip(0..).collect();
        let names = &dump.opcode_names;
        let ends = names.bytes().enumerate().filter(|&(_, byte)| byte == b' ');
        let opcode_names: Vec<_> = ends
            .scan(0, |start, (end, _)| {
                Some(std::mem::replace(start, end + 1)..end)
            })
            .collect();
        let hash = |opcode: &Opcode| {
            FxBuildHasher.hash_one(&names[opcode_names[usize::from(opcode.0)].clone()])
        };
        let mut opcodes_by_name = HashTable::with_capacity(opcode_names.len());
        for opcode in (0..opcode_names.len() as u16).map(Opcode) {
            opcodes_by_name.insert_unique(hash(&opcode), opcode, hash);
        }
        let mut allocatable = RegSet::new();
        for class in dump.classes.iter().filter(|class| class.allocatable) {
            allocatable.union_with(&class.members);
        }
        let aliases = vec![OnceLock::new(); dump.registers.len()];
        Self {
            dump,
            released_masks,
            regs_by_name,
            features_by_name,
            opcode_names,
            opcodes_by_name,
            aliases,
            allocatable,
            schedule: OnceLock::new(),
        }
    }

    /// That of the LLVM that was dumped, such as `22.1.8`.
    pub fn version(&self) -> &str {
        &self.dump.version
    }

    /// `$noreg` counts.
    pub fn reg_count(&self) -> usize {
        self.dump.registers.len()
    }

    pub fn unit_count(&self) -> usize {
        self.dump.unit_count
    }

    /// Every register but `$noreg`.
    pub fn regs(&self) -> impl Iterator<Item = PhysReg> + use<> {
        (1..self.reg_count() as u16).map(PhysReg)
    }

    /// By MIR's lower-case name, without the sigil.
    pub fn reg(&self, name: &str) -> Option<PhysReg> {
        self.regs_by_name.get(name).copied()
    }

    pub fn reg_name(&self, reg: PhysReg) -> &str {
        &self.dump.registers[reg.index()].name
    }

    pub fn encoding(&self, reg: PhysReg) -> u16 {
        self.dump.registers[reg.index()].encoding
    }

    /// Reads always give the same value, as with a zero register.
    pub fn is_constant(&self, reg: PhysReg) -> bool {
        self.dump.registers[reg.index()].constant
    }

    pub fn in_allocatable_class(&self, reg: PhysReg) -> bool {
        self.allocatable.contains(reg)
    }

    /// A name for bits of a real register that no instruction can address, such as x86's `hax`.
    pub fn is_artificial(&self, reg: PhysReg) -> bool {
        !self.in_allocatable_class(reg)
            && self.sub_regs(reg).is_empty()
            && self
                .super_regs(reg)
                .iter()
                .any(|&whole| self.in_allocatable_class(whole))
    }

    /// In LLVM's order, like the lists of sub- and super-registers.
    pub fn units(&self, reg: PhysReg) -> &[RegUnit] {
        &self.dump.registers[reg.index()].units
    }

    /// At any depth, without `reg` itself.
    pub fn sub_regs(&self, reg: PhysReg) -> &[PhysReg] {
        &self.dump.registers[reg.index()].sub_regs
    }

    /// At any depth, without `reg` itself.
    pub fn super_regs(&self, reg: PhysReg) -> &[PhysReg] {
        &self.dump.registers[reg.index()].super_regs
    }

    /// Those of `regs` that are no part of another.
    pub fn outermost<'a>(&'a self, regs: &'a RegSet) -> impl Iterator<Item = PhysReg> + 'a {
        let is_part = |reg| self.super_regs(reg).iter().any(|&it| regs.contains(it));
        regs.iter().filter(move |&reg| !is_part(reg))
    }

    /// Each sub-register with the name of its index, such as `sub_32bit`.
    pub fn indexed_sub_regs(&self, reg: PhysReg) -> impl Iterator<Item = (&str, PhysReg)> {
        let register = &self.dump.registers[reg.index()];
        let names = register
            .sub_reg_indices
            .iter()
            .map(|&index| &*self.dump.sub_reg_index_names[usize::from(index)]);
        names.zip(register.sub_regs.iter().copied())
    }

    pub fn sub_reg_index_name(&self, index: usize) -> Option<&str> {
        self.dump.sub_reg_index_names.get(index).map(String::as_str)
    }

    /// The other registers that share a unit with `reg`, in ascending order.
    pub fn aliases(&self, reg: PhysReg) -> &[PhysReg] {
        self.aliases[reg.index()].get_or_init(|| {
            self.regs()
                .filter(|&other| other != reg && self.overlaps(reg, other))
                .collect()
        })
    }

    pub fn overlaps(&self, a: PhysReg, b: PhysReg) -> bool {
        self.units(a)
            .iter()
            .any(|unit| self.units(b).contains(unit))
    }

    pub fn class(&self, id: ClassId) -> &Class {
        &self.dump.classes[usize::from(id.0)]
    }

    pub fn classes(&self) -> impl Iterator<Item = (ClassId, &Class)> {
        (0..).map(ClassId).zip(&self.dump.classes)
    }

    pub fn class_named(&self, name: &str) -> Option<&Class> {
        self.dump.classes.iter().find(|class| class.name == name)
    }

    pub fn mask(&self, name: &str) -> Option<MaskId> {
        self.masks().find(|mask| mask.1 == name).map(|mask| mask.0)
    }

    pub fn named_mask(&self, id: MaskId) -> (&str, &RegMask) {
        let (name, mask) = &self.dump.masks[usize::from(id.0)];
        (name, mask)
    }

    pub fn has_patched_masks(&self) -> bool {
        !self.released_masks.is_empty()
    }

    /// The mask as it was before any patch.
    pub fn released_mask(&self, id: MaskId) -> &RegMask {
        let patched = self.released_masks.iter().find(|(own, _)| *own == id);
        patched.map_or(self.named_mask(id).1, |(_, mask)| mask)
    }

    pub fn masks(&self) -> impl Iterator<Item = (MaskId, &str, &RegMask)> {
        (self.dump.masks.iter().zip(0..))
            .map(|((name, mask), id)| (MaskId(id), name.as_str(), mask))
    }

    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + use<> {
        (0..self.opcode_names.len() as u16).map(Opcode)
    }

    /// The one that an immediate operand stands for.
    pub fn numbered_opcode(&self, number: i64) -> Option<Opcode> {
        self.opcodes().nth(number.try_into().ok()?)
    }

    pub fn opcode(&self, name: &str) -> Option<Opcode> {
        let hash = FxBuildHasher.hash_one(name);
        self.opcodes_by_name
            .find(hash, |&opcode| self.opcode_name(opcode) == name)
            .copied()
    }

    pub fn opcode_name(&self, opcode: Opcode) -> &str {
        &self.dump.opcode_names[self.opcode_names[usize::from(opcode.0)].clone()]
    }

    pub fn desc(&self, opcode: Opcode) -> &OpcodeDesc {
        &self.dump.descs[self.dump.desc_of_opcode[usize::from(opcode.0)] as usize]
    }

    /// LLVM's `TSFlags`, whose layout is the back end's own and changes between majors.
    pub fn target_flags(&self, opcode: Opcode) -> u64 {
        self.dump.target_flags[usize::from(opcode.0)]
    }

    /// Empty for every back end but x86.
    pub fn schedule(&self) -> Result<&Schedule, ScheduleError> {
        let schedule = self
            .schedule
            .get_or_init(|| Schedule::parse(&self.dump.schedule));
        schedule.as_ref().map_err(Clone::clone)
    }
}
