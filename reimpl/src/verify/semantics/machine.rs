//! The registers of a target as the checker sees them: sets of complete units, and special roles.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::abi::{Abi, Roles, Signature};
use super::isa::{Isa, Kind, Pseudo};
use super::registers::{Lane, Lanes};
use super::units::{Unit, Units};
use crate::mir::{Function, Instr, MaskOperand, Operand};
use crate::reg::{PhysReg, RegMask};
use crate::target::{MaskId, Tables, Target};
use crate::text::print_reg;

/// Indexed by [`Unit::index`].
pub type UnitSet = FixedBitSet;

/// An opcode's canonical name, and which of its inputs commute.
type Spelling = (Rc<str>, u8);

/// What all functions of one target share.
pub struct Machine<'a> {
    pub target: &'a Target,
    pub tables: &'a Tables,
    pub lanes: Lanes<'a>,
    pub units: Units,
    /// By whole register, its units with their bits.
    unit_lanes: Vec<Vec<(Unit, Lane)>>,
    pub isa: &'static dyn Isa,
    pub abi: &'static dyn Abi,
    pub roles: Roles,
    /// The size of a general register.
    pub word: i64,
    pub stack_pointer: PhysReg,
    /// The link register, or the program counter, whose entry value stands for the return address.
    pub link: PhysReg,
    pub shadow_stacks: Vec<PhysReg>,
    pub frame_pointers: Vec<PhysReg>,
    pub thunk_scratch: UnitSet,
    /// Units that masks do not speak for: they have rules of their own, or cannot change.
    pub exempt: UnitSet,
    /// Units in which a value can be kept, unlike those of a status register.
    pub allocatable: UnitSet,
    pub float_control: Vec<PhysReg>,
    zeroes: Vec<PhysReg>,
    fields: Vec<PhysReg>,
    /// By opcode.
    kinds: Vec<OnceCell<(Kind, Option<Pseudo>)>>,
    spellings: RefCell<FxHashMap<Box<str>, Spelling>>,
    lists: RefCell<FxHashMap<&'static str, UnitSet>>,
    masks: RefCell<FxHashMap<MaskId, UnitSet>>,
}

impl<'a> Machine<'a> {
    pub fn new(target: &'a Target) -> Self {
        let (tables, (isa, abi)) = (&*target.tables, target.triple.arch.checker());
        let roles = abi.roles(target);
        let named = |names: &[&str]| -> Vec<PhysReg> {
            names.iter().filter_map(|name| tables.reg(name)).collect()
        };
        let (lanes, units) = (Lanes::new(target, isa), Units::new(tables));
        let mut machine = Self {
            target,
            tables,
            unit_lanes: units.lanes(&lanes, tables),
            lanes,
            units,
            isa,
            abi,
            word: if target.triple.is_64_bit() { 8 } else { 4 },
            stack_pointer: tables.reg(roles.stack_pointer).unwrap_or_default(),
            link: tables.reg(roles.link).unwrap_or_default(),
            shadow_stacks: named(roles.shadow_stacks),
            frame_pointers: named(roles.frame_pointers),
            thunk_scratch: UnitSet::new(),
            exempt: UnitSet::new(),
            allocatable: UnitSet::new(),
            float_control: named(isa.float_control()),
            zeroes: named(isa.zero_registers()),
            fields: named(isa.fields()),
            kinds: tables.opcodes().map(|_| OnceCell::new()).collect(),
            spellings: RefCell::default(),
            lists: RefCell::default(),
            masks: RefCell::default(),
            roles,
        };
        machine.allocatable = machine.units_of(
            tables
                .regs()
                .filter(|&reg| tables.in_allocatable_class(reg)),
        );
        machine.thunk_scratch = machine.units_of(named(machine.roles.thunk_scratch));
        let special = [machine.stack_pointer, machine.link]
            .into_iter()
            .chain(named(machine.roles.unjudged));
        let special: Vec<PhysReg> = special
            .chain(tables.regs().filter(|&reg| tables.is_constant(reg)))
            .collect();
        machine.exempt = machine.units_written(special);
        machine
    }

    /// The units of a whole register, each with its bits.
    pub fn units_in(&self, whole: PhysReg) -> &[(Unit, Lane)] {
        &self.unit_lanes[whole.index()]
    }

    /// The register that holds an integer or an address in the cell `whole`. A vector's cell has none, nor has
    /// one that is made of two such registers.
    pub fn scalar_register(&self, whole: PhysReg, instr: &Instr) -> Option<PhysReg> {
        let (all, bits) = (self.lanes.bits(whole), self.word as u32 * 8);
        let lane = Lane {
            whole,
            low: 0,
            bits: bits.min(all),
        };
        let above = Lane {
            whole,
            low: lane.bits,
            bits: all - lane.bits,
        };
        let is_pair = || all > bits && self.lanes.register(above, instr).is_some();
        (all <= 64 && !is_pair()).then(|| self.lanes.register(lane, instr).unwrap_or(whole))
    }

    pub fn stack_cell(&self) -> PhysReg {
        self.lanes.whole(self.stack_pointer)
    }

    pub fn link_cell(&self) -> PhysReg {
        self.lanes.whole(self.link)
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
            Some(id) => self.claimed_by_operand(&MaskOperand::Named(id)),
            None => self.no_units(),
        }
    }

    pub fn claimed_by_operand(&self, mask: &MaskOperand) -> UnitSet {
        let claimed = || self.claimed_by(mask.mask(self.tables));
        match mask {
            MaskOperand::Named(id) => self
                .masks
                .borrow_mut()
                .entry(*id)
                .or_insert_with(claimed)
                .clone(),
            MaskOperand::Custom(_) => claimed(),
        }
    }

    /// The most that a callee promises, if this is the mask of one of the psABI's conventions.
    fn psabi_promise(&self, mask: MaskId) -> Option<UnitSet> {
        let name = self.tables.named_mask(mask).0;
        let mut known = self.abi.masks_of_psabi().iter();
        let (_, promised) = known.find(|(names, _)| names.split(' ').any(|it| it == name))?;
        Some(self.listed(promised))
    }

    /// What such a mask keeps, and no callee has to.
    pub fn beyond_psabi(&self, mask: MaskId) -> UnitSet {
        let Some(promise) = self.psabi_promise(mask) else {
            return self.no_units();
        };
        let mut excess = self.claimed_by_operand(&MaskOperand::Named(mask));
        excess.difference_with(&promise);
        excess.difference_with(&self.exempt);
        excess
    }

    /// What a callee still has to keep, although a patch has taken it out of such a mask.
    pub fn kept_despite_patch(&self, mask: MaskId) -> Option<UnitSet> {
        let is_patched = self.tables.has_patched_masks();
        let mut kept = is_patched.then(|| self.psabi_promise(mask))??;
        kept.intersect_with(&self.claimed_by(self.tables.released_mask(mask)));
        Some(kept)
    }

    /// The units of the registers in a list such as `fp x19-28 f8-15d`, as far as this LLVM has them.
    pub fn listed(&self, list: &'static str) -> UnitSet {
        let units = || {
            self.units_of(
                list.split(' ')
                    .flat_map(expand)
                    .filter_map(|name| self.tables.reg(&name)),
            )
        };
        self.lists
            .borrow_mut()
            .entry(list)
            .or_insert_with(units)
            .clone()
    }

    /// The same for those lists whose feature the function has, or that name none.
    pub fn listed_for(&self, function: &Signature, lists: &[(&str, &'static str)]) -> UnitSet {
        let mut units = self.no_units();
        for (feature, list) in lists {
            if feature.is_empty() || function.has_feature(feature) {
                units.union_with(&self.listed(list));
            }
        }
        units
    }

    /// The registers of which the function's subtarget has no part at all.
    pub fn missing_banks(&self, function: &Signature) -> UnitSet {
        let mut missing = self.no_units();
        for (features, list) in self.abi.optional_banks() {
            if !features.split(' ').any(|name| function.has_feature(name)) {
                missing.union_with(&self.listed(list));
            }
        }
        missing
    }

    /// The upper bits of registers that the tables have and the function's subtarget lacks.
    pub fn absent(&self, function: &Signature) -> UnitSet {
        let lacking = self.isa.absent_classes(function).into_iter();
        let classes = lacking.filter_map(|name| self.tables.class_named(name));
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
                .tuple_indices()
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

    fn classify(&self, instr: &Instr) -> (Kind, Option<Pseudo>) {
        let classify = || {
            let (arch, name) = (self.target.triple.arch, self.opcode(instr));
            (arch.opcode_kind(name), arch.pseudo(name))
        };
        *self.kinds[usize::from(instr.opcode.0)].get_or_init(classify)
    }

    pub fn kind(&self, instr: &Instr) -> Kind {
        self.classify(instr).0
    }

    pub fn pseudo(&self, instr: &Instr) -> Option<Pseudo> {
        self.classify(instr).1
    }

    /// Whether a pass after instruction selection adds to what this instruction does.
    pub fn is_completed_later(&self, instr: &Instr) -> bool {
        self.pseudo(instr) == Some(Pseudo::StatePoint)
            || self.isa.is_completed_later(self.opcode(instr))
    }

    pub(super) fn spelling(&self, opcode: &str) -> Spelling {
        if let Some(known) = self.spellings.borrow().get(opcode) {
            return known.clone();
        }
        let canonical = self.isa.canonical(opcode);
        let spelling = (Rc::from(&*canonical), self.isa.commuting(&canonical));
        let mut spellings = self.spellings.borrow_mut();
        spellings.entry(opcode.into()).or_insert(spelling).clone()
    }

    /// Whether it only describes other code. A bundle's members are read in place of its head.
    pub fn is_annotation(&self, instr: &Instr) -> bool {
        matches!(
            self.kind(instr),
            Kind::Annotation | Kind::Bundle | Kind::Undefined | Kind::Cfi | Kind::UnwindCode
        )
    }

    pub fn is_call(&self, instr: &Instr) -> bool {
        self.tables.desc(instr.opcode).is_call()
    }

    /// Whether a call's symbols are data.
    pub fn is_patch_point(&self, call: &Instr) -> bool {
        matches!(self.kind(call), Kind::PatchPoint | Kind::Annotation)
            && !self.tables.desc(call.opcode).is_return()
    }

    /// Whether the assembler makes no code of it, so that no signal can arrive there.
    pub fn has_no_bytes(&self, instr: &Instr) -> bool {
        let is_empty_assembly = || instr.symbol().is_some_and(|text| text.name.is_empty());
        match self.kind(instr) {
            Kind::InlineAsm => is_empty_assembly(),
            Kind::UnwindLabel | Kind::Lifetime => true,
            _ => self.is_annotation(instr) || self.tables.desc(instr.opcode).is_flagged_meta(),
        }
    }

    pub fn dwarf_register(&self, number: u16) -> Option<PhysReg> {
        self.tables
            .reg(&self.abi.dwarf_register(number, self.target)?)
    }

    /// The whole general register that `reg` is a part of, else `reg`.
    pub fn general(&self, reg: PhysReg) -> PhysReg {
        let tables = self.tables;
        let is_general = |wider: &PhysReg| {
            *wider == self.stack_pointer
                || self.units.of(*wider).len() == self.units.of(self.frame_pointers[0]).len()
                    && !self.is_tuple(*wider)
        };
        match reg == self.stack_pointer || self.frame_pointers.contains(&reg) {
            true => reg,
            false => tables
                .super_regs(reg)
                .iter()
                .copied()
                .find(is_general)
                .unwrap_or(reg),
        }
    }

    /// Whether it is a patch point without a target, which is only padding until a runtime fills it.
    pub fn is_empty_patch_point(&self, instr: &Instr) -> bool {
        let mut inputs = instr
            .operands
            .iter()
            .filter(|operand| !operand.reg_flags().is_some_and(|flags| flags.def))
            .map(Operand::as_imm);
        self.kind(instr) == Kind::PatchPoint
            && inputs.nth(2) == Some(Some(0))
            && matches!(inputs.next(), Some(Some(_)))
    }

    pub fn is_stack(&self, reg: PhysReg) -> bool {
        reg == self.stack_pointer || self.tables.overlaps(reg, self.stack_pointer)
    }

    /// Whether it reads as 0, as `$noreg` does in an address.
    pub fn is_zero(&self, reg: PhysReg) -> bool {
        reg == PhysReg::NONE || self.zeroes.contains(&reg)
    }

    /// The registers that one word packs, from its highest bits down.
    pub fn fields(&self) -> impl Iterator<Item = PhysReg> {
        self.fields.iter().copied()
    }

    /// The registers in which an exit hands over results or arguments.
    pub fn carried_by(&self, exit: &Instr) -> impl Iterator<Item = PhysReg> {
        // A predicated pop reads what it may leave as it is.
        let is_predicated = self.isa.predicate(exit, self.tables).is_some();
        let is_popped = move |reg| is_predicated && exit.defs().any(|def| def.reg == reg);
        self.reads(exit)
            .filter(move |&reg| !is_popped(reg) && !self.lies_within(reg, &self.exempt))
    }

    pub fn is_left_undefined(&self, reg: PhysReg, function: &Function) -> bool {
        let undefined = function
            .instrs()
            .filter(|instr| self.kind(instr) == Kind::Undefined);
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

/// The names in a range such as `f8-15d`, or the one name that is no range.
fn expand(item: &str) -> Vec<String> {
    let Some((from, to)) = item.split_once('-') else {
        return vec![item.to_owned()];
    };
    let prefix = from.trim_end_matches(|c: char| c.is_ascii_digit());
    let suffix = to.trim_start_matches(|c: char| c.is_ascii_digit());
    let [first, last] = [&from[prefix.len()..], &to[..to.len() - suffix.len()]]
        .map(|number| number.parse().unwrap_or(0_u32));
    (first..=last)
        .map(|number| format!("{prefix}{number}{suffix}"))
        .collect()
}
