//! The registers of a target as the checker sees them: sets of complete units, and special roles.

use fixedbitset::FixedBitSet;

use super::isa::Isa;
use super::units::{Unit, Units};
use crate::mir::{Function, Instr, Operand};
use crate::reg::{PhysReg, RegMask};
use crate::target::{Subtarget, Tables, Target};
use crate::text::print_reg;

/// Indexed by [`Unit::index`].
pub(crate) type UnitSet = FixedBitSet;

pub(crate) struct Machine<'a> {
    pub target: &'a Target,
    pub tables: &'a Tables,
    pub units: Units,
    pub isa: &'static Isa,
    pub stack_pointer: PhysReg,
    /// The link register, or x86's program counter, whose entry value stands for the return address.
    pub link: PhysReg,
    pub shadow_stacks: Vec<PhysReg>,
    pub frame_pointers: Vec<PhysReg>,
    pub thunk_scratch: UnitSet,
    /// Units that masks do not speak for: they have rules of their own, or cannot change.
    pub exempt: UnitSet,
    /// Units in which a value can be kept, unlike those of a status register.
    pub allocatable: UnitSet,
}

impl<'a> Machine<'a> {
    pub fn new(target: &'a Target) -> Self {
        let (tables, isa) = (&*target.tables, target.triple.arch.isa());
        let roles = (isa.roles)(&target.triple);
        let named = |names: &[&str]| -> Vec<PhysReg> {
            names.iter().filter_map(|name| tables.reg(name)).collect()
        };
        let mut machine = Self {
            target,
            tables,
            units: Units::new(tables),
            isa,
            stack_pointer: tables.reg(roles.stack_pointer).unwrap_or_default(),
            link: tables.reg(roles.link).unwrap_or_default(),
            shadow_stacks: named(roles.shadow_stacks),
            frame_pointers: named(roles.frame_pointers),
            thunk_scratch: UnitSet::new(),
            exempt: UnitSet::new(),
            allocatable: UnitSet::new(),
        };
        machine.allocatable = machine.units_of(
            tables
                .regs()
                .filter(|&reg| tables.in_allocatable_class(reg)),
        );
        machine.thunk_scratch = machine.units_of(named(roles.thunk_scratch));
        let special = [machine.stack_pointer, machine.link]
            .into_iter()
            .chain(named(roles.unjudged));
        let special: Vec<PhysReg> = special
            .chain(tables.regs().filter(|&reg| tables.is_constant(reg)))
            .collect();
        machine.exempt = machine.units_written(special);
        machine
    }

    pub fn no_units(&self) -> UnitSet {
        UnitSet::with_capacity(self.units.count())
    }

    pub fn all_units(&self) -> UnitSet {
        let mut all = self.no_units();
        all.insert_range(..);
        all
    }

    pub fn units_of(&self, regs: impl IntoIterator<Item = PhysReg>) -> UnitSet {
        let mut set = self.no_units();
        set.extend(
            regs.into_iter()
                .flat_map(|reg| self.units.of(reg))
                .map(|unit| unit.index()),
        );
        set
    }

    /// The units of `regs` and the bits above them that a write to them also changes.
    pub fn units_written(&self, regs: impl IntoIterator<Item = PhysReg>) -> UnitSet {
        let mut set = self.no_units();
        set.extend(
            regs.into_iter()
                .flat_map(|reg| self.units.written_by(reg))
                .map(|unit| unit.index()),
        );
        set
    }

    /// What a caller may count on: all of each register that the mask names. The names for
    /// unaddressable bits are left out, since no value lives in them alone.
    pub fn claimed_by(&self, mask: &RegMask) -> UnitSet {
        self.units_of(
            mask.preserved()
                .iter()
                .filter(|&reg| !self.tables.is_artificial(reg)),
        )
    }

    /// The units of the first of these masks that the target has.
    pub fn named_mask(&self, names: &[&str]) -> UnitSet {
        match names.iter().find_map(|name| self.tables.mask(name)) {
            Some(id) => self.claimed_by(self.tables.named_mask(id).1),
            None => self.no_units(),
        }
    }

    /// The upper bits of registers that the tables have and this subtarget lacks.
    pub fn absent(&self, subtarget: &Subtarget) -> UnitSet {
        let lacking = self.isa.wide_classes.iter().filter(|(_, features)| {
            !features
                .iter()
                .any(|feature| subtarget.has_feature(feature))
        });
        let narrow_target = ["gr64", "g8rc"]
            .into_iter()
            .filter(|_| !self.target.triple.is_64_bit());
        let classes = lacking
            .map(|(name, _)| *name)
            .chain(narrow_target)
            .filter_map(|name| self.tables.class_named(name));
        let mut absent = self.no_units();
        for reg in classes.flat_map(|class| class.members.iter()) {
            let lower = self
                .tables
                .sub_regs(reg)
                .first()
                .map_or(&[][..], |&part| self.units.of(part));
            absent.extend(
                self.units
                    .of(reg)
                    .iter()
                    .filter(|unit| !lower.contains(unit))
                    .map(|unit| unit.index()),
            );
        }
        absent
    }

    /// What kind of register it is, for signatures: its name less its number, or nothing for an integer register.
    pub fn bank(&self, reg: PhysReg) -> Option<&'a str> {
        let is_integer = self.tables.classes().any(|(_, class)| {
            class.members.contains(self.frame_pointers[0])
                && class
                    .members
                    .iter()
                    .any(|member| member == reg || self.tables.sub_regs(member).contains(&reg))
        });
        self.tables
            .reg_name(reg)
            .split(|c: char| c.is_ascii_digit())
            .next()
            .filter(|_| !is_integer)
    }

    pub fn touches(&self, reg: PhysReg, units: &UnitSet) -> bool {
        self.units.of(reg).iter().any(|unit| units[unit.index()])
    }

    pub fn lies_within(&self, reg: PhysReg, units: &UnitSet) -> bool {
        self.units.of(reg).iter().all(|unit| units[unit.index()])
    }

    /// For each of `units`, the widest single register around it that lies within `scope`.
    pub fn registers(&self, units: &UnitSet, scope: &UnitSet) -> Vec<PhysReg> {
        let mut regs: Vec<PhysReg> = Vec::new();
        for unit in units.ones() {
            let owner = self.units.owner(Unit(unit as u16));
            let wider = self.tables.super_regs(owner).iter().copied();
            let fitting = wider.filter(|&reg| !self.is_tuple(reg) && self.lies_within(reg, scope));
            regs.push(
                fitting
                    .max_by_key(|&reg| self.units.of(reg).len())
                    .unwrap_or(owner),
            );
        }
        regs.sort_unstable();
        regs.dedup();
        regs
    }

    /// Whether it joins registers that are used on their own, as a pair does.
    pub fn is_tuple(&self, reg: PhysReg) -> bool {
        self.tables.indexed_sub_regs(reg).any(|(index, _)| {
            self.isa
                .tuple_indices
                .iter()
                .any(|prefix| index.starts_with(prefix))
        })
    }

    pub fn name(&self, reg: PhysReg) -> String {
        print_reg(reg, self.target)
    }

    /// The first few of `regs`, for a message.
    pub fn names(&self, regs: &[PhysReg]) -> String {
        const SHOWN: usize = 4;
        let shown: Vec<String> = regs.iter().take(SHOWN).map(|&reg| self.name(reg)).collect();
        match regs.len().saturating_sub(SHOWN) {
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    }

    pub fn opcode(&self, instr: &Instr) -> &'a str {
        self.tables.opcode_name(instr.opcode)
    }

    /// Whether it only describes other code. A bundle's members are read in place of its head.
    pub fn is_annotation(&self, instr: &Instr) -> bool {
        let name = self.opcode(instr);
        matches!(
            name,
            "BUNDLE" | "KILL" | "IMPLICIT_DEF" | "CFI_INSTRUCTION" | "FAKE_USE" | "STACKMAP"
        ) || name.starts_with("DBG_")
            || name.starts_with("SEH_")
// PowerPC keeps the pseudo-instruction, which has the mask and the arguments, after the jump.
|| name.starts_with("TAILB")
    }

    /// The registers in which an exit hands over results or arguments.
    pub fn carried_by(&self, exit: &Instr) -> impl Iterator<Item = PhysReg> {
        // A predicated pop reads what it may leave as it is.
        let is_predicated = (self.isa.predicate)(exit, self.tables).is_some();
        let is_popped = move |reg| is_predicated && exit.defs().any(|def| def.reg == reg);
        self.reads(exit)
            .filter(move |&reg| !is_popped(reg) && !self.lies_within(reg, &self.exempt))
    }

    pub fn is_left_undefined(&self, reg: PhysReg, function: &Function) -> bool {
        let undefined = function
            .instrs()
            .filter(|instr| self.opcode(instr) == "IMPLICIT_DEF");
        undefined
            .flat_map(Instr::defs)
            .any(|def| self.tables.overlaps(def.reg, reg))
    }

    /// The registers that `instr` reads and needs a value in.
    pub fn reads<'i>(&self, instr: &'i Instr) -> impl Iterator<Item = PhysReg> + 'i {
        let operands = instr.operands.iter().filter_map(Operand::as_reg);
        operands
            .filter(|op| {
                op.reg != PhysReg::NONE && !op.flags.def && !op.flags.undef && !op.flags.debug
            })
            .map(|op| op.reg)
    }
}
