//! Where the bits of each register are.
//!
//! A lane is a range of bits in a whole register. A sub-register is one lane, and a tuple has one
//! for each member. A virtual register is laid out like the first physical register of its class.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::isa::{Isa, Position};
use crate::mir::Instr;
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::{ClassId, Tables, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub whole: PhysReg,
    pub low: u32,
    pub bits: u32,
}

impl Lane {
    pub fn overlaps(self, other: Self) -> bool {
        self.whole == other.whole
            && self.low < other.low + other.bits
            && other.low < self.low + self.bits
    }
}

/// The lanes that a mask preserves, by whole register.
pub type KeptLanes = FxHashMap<PhysReg, SmallVec<[Lane; 2]>>;

pub struct Lanes<'a> {
    tables: &'a Tables,
    of_register: Vec<SmallVec<[Lane; 1]>>,
    /// By whole register, those of one lane in it, the outermost first.
    inside: Vec<Vec<(Lane, PhysReg)>>,
    /// Of the classes whose values are narrower than their registers.
    class_bits: Vec<Option<u32>>,
    classes: FxHashMap<&'a str, ClassId>,
    pub fixed: RegSet,
    pub ignored: RegSet,
    masks: RefCell<FxHashMap<RegMask, Rc<KeptLanes>>>,
}

impl<'a> Lanes<'a> {
    pub fn new(target: &'a Target, facts: &dyn Isa) -> Self {
        let (tables, is_64_bit) = (&*target.tables, target.triple.is_64_bit());
        let mut spill_bits = vec![0; tables.reg_count()];
        for (_, class) in tables.classes() {
            for reg in class.members.iter() {
                let bits = &mut spill_bits[reg.index()];
                *bits = class.spill_bytes(is_64_bit).saturating_mul(8).max(*bits);
            }
        }
        let shapes = Shapes {
            tables,
            facts,
            spill_bits: &spill_bits,
        };
        let class_bits = tables.classes().map(|(_, class)| {
            let (first, bits) = (
                class.members.iter().next()?,
                class.spill_bytes(is_64_bit) * 8,
            );
            (0 < bits && bits < spill_bits[first.index()] && !facts.fills_register(&class.name))
                .then_some(bits)
        });
        let mut lanes = Self {
            tables,
            of_register: std::iter::once(SmallVec::new())
                .chain(tables.regs().map(|reg| shapes.lanes(reg)))
                .collect(),
            inside: vec![Vec::new(); tables.reg_count()],
            class_bits: class_bits.collect(),
            classes: (tables.classes().map(|(id, class)| (&*class.name, id))).collect(),
            fixed: RegSet::new(),
            ignored: RegSet::new(),
            masks: RefCell::default(),
        };
        for reg in tables.regs() {
            if let [lane] = *lanes.of(reg) {
                lanes.inside[lane.whole.index()].push((lane, reg));
            }
        }
        for inside in &mut lanes.inside {
            inside.sort_by_key(|&(lane, reg)| {
                (reg != lane.whole, Reverse(tables.sub_regs(reg).len()))
            });
        }
        [lanes.fixed, lanes.ignored] = [facts.fixed(), facts.ignored()].map(|names| {
            let regs = names.iter().filter_map(|name| tables.reg(name));
            regs.map(|reg| lanes.whole(reg)).collect()
        });
        lanes
    }

    pub fn of(&self, reg: PhysReg) -> &[Lane] {
        &self.of_register[reg.index()]
    }

    /// The register that is just this lane. Of several, it is the one that `instr` names, if it names one.
    pub fn register(&self, lane: Lane, instr: &Instr) -> Option<PhysReg> {
        let inside = self.inside[lane.whole.index()].iter();
        let all = inside.filter(|it| it.0 == lane).map(|it| it.1);
        let first = all.clone().next()?;
        if all.clone().nth(1).is_none() {
            return Some(first);
        }
        let is_named = |&reg: &PhysReg| instr.regs().any(|it| it.reg == reg);
        let is_member = |reg: &PhysReg| {
            instr
                .regs()
                .any(|it| self.tables.sub_regs(it.reg).contains(reg))
        };
        let named = all
            .clone()
            .find(is_named)
            .or_else(|| all.clone().find(is_member));
        named.or(Some(first))
    }

    /// The whole register around `reg`, or around its first member.
    pub fn whole(&self, reg: PhysReg) -> PhysReg {
        self.of(reg).first().map_or(reg, |lane| lane.whole)
    }

    pub fn bits(&self, reg: PhysReg) -> u32 {
        self.of(reg).iter().map(|lane| lane.bits).sum()
    }

    pub fn class(&self, name: &str) -> Option<ClassId> {
        self.classes.get(name).copied()
    }

    /// How many of a register's `bits` a value of the class takes.
    pub fn narrowed(&self, bits: u32, class: Option<ClassId>) -> u32 {
        let limit = class.and_then(|class| self.class_bits[usize::from(class.0)]);
        limit.map_or(bits, |limit| limit.min(bits))
    }

    pub fn part(&self, reg: PhysReg, index: &str) -> Option<PhysReg> {
        let mut parts = self.tables.indexed_sub_regs(reg);
        Some(parts.find(|(name, _)| *name == index)?.1)
    }

    /// The register that stands for a class, and its part with this index.
    pub fn representative(&self, class: ClassId, index: Option<&str>) -> Option<[PhysReg; 2]> {
        let mut members = self.tables.class(class).members.iter();
        let first = members.next()?;
        let Some(index) = index else {
            // Some classes also list a special register, which may be numbered before the usual ones.
            let order = self.tables.class(class).raw_order(true);
            let usual = order.first().copied().unwrap_or(first);
            return Some([usual, usual]);
        };
        let mut members = std::iter::once(first).chain(members);
        members.find_map(|reg| Some([reg, self.part(reg, index)?]))
    }

    pub fn kept(&self, mask: &RegMask) -> Rc<KeptLanes> {
        if let Some(kept) = self.masks.borrow().get(mask) {
            return Rc::clone(kept);
        }
        let mut kept = KeptLanes::default();
        for reg in mask
            .preserved()
            .iter()
            .filter(|reg| reg.index() < self.of_register.len())
        {
            // A tuple is preserved through its members, and a name for spare bits promises nothing.
            if let [lane] = *self.of(reg) {
                kept.entry(lane.whole).or_default().push(lane);
            }
        }
        for lanes in kept.values_mut() {
            let all = lanes.clone();
            let holds =
                |outer: &Lane, inner: &Lane| outer.bits > inner.bits && outer.overlaps(*inner);
            lanes.retain(|lane| !all.iter().any(|outer| holds(outer, lane)));
        }
        let kept = Rc::new(kept);
        self.masks
            .borrow_mut()
            .insert(mask.clone(), Rc::clone(&kept));
        kept
    }
}

/// Works out the lanes from the tables' sub-registers.
struct Shapes<'s> {
    tables: &'s Tables,
    facts: &'s dyn Isa,
    spill_bits: &'s [u32],
}

impl Shapes<'_> {
    fn position(&self, index: &str) -> Option<Position> {
        Some(self.facts.parts().iter().find(|part| part.0 == index)?.1)
    }

    /// LLVM's names for bits that no instruction addresses, such as the upper half of eax.
    fn is_spare(&self, (index, part): (&str, PhysReg)) -> bool {
        self.position(index).is_none()
            && !self.tables.in_allocatable_class(part)
            && (index.ends_with("_hi") || index.ends_with("_phony"))
    }

    fn is_single(&self, reg: PhysReg) -> bool {
        let mut parts = self.tables.indexed_sub_regs(reg);
        parts.all(|part| self.position(part.0).is_some() || self.is_spare(part))
    }

    fn bits(&self, reg: PhysReg) -> u32 {
        let stated = self.facts.register_bits(self.tables.reg_name(reg));
        stated.unwrap_or(match self.spill_bits[reg.index()] {
            0 => 64,
            bits => bits,
        })
    }

    fn lanes(&self, reg: PhysReg) -> SmallVec<[Lane; 1]> {
        let tables = self.tables;
        if !self.is_single(reg) {
            let singles = || {
                tables
                    .indexed_sub_regs(reg)
                    .filter(|part| self.is_single(part.1))
            };
            let is_inner = |part| singles().any(|outer| tables.sub_regs(outer.1).contains(&part));
            let mut members: Vec<_> = singles().filter(|part| !is_inner(part.1)).collect();
            members.sort_by_key(|&(index, _)| (index.ends_with("odd"), index.len(), index));
            return members
                .iter()
                .flat_map(|member| self.lanes(member.1))
                .collect();
        }
        // Two registers may widen the same one, as on PowerPC with SPE, and must then share a cell.
        let parts = tables
            .indexed_sub_regs(reg)
            .filter(|&part| !self.is_spare(part));
        let core = parts.map(|part| part.1).min_by_key(|&part| self.bits(part));
        let core = core.unwrap_or(reg);
        let around = std::iter::once(&core)
            .chain(tables.super_regs(core))
            .copied();
        let whole = around
            .filter(|&outer| self.is_single(outer))
            .max_by_key(|&outer| {
                (
                    tables
                        .indexed_sub_regs(outer)
                        .filter(|&part| !self.is_spare(part))
                        .count(),
                    outer,
                )
            })
            .unwrap_or(reg);
        let bits = self.bits(reg).min(self.bits(whole));
        let index = tables.indexed_sub_regs(whole).find(|part| part.1 == reg);
        let low = match index.map(|part| self.position(part.0)) {
            None => 0,
            Some(Some(Position::From(low))) => low,
            Some(Some(Position::Top)) => self.bits(whole) - bits,
            Some(None) => return SmallVec::new(),
        };
        [Lane { whole, low, bits }].into()
    }
}
