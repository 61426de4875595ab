//! The symbolic run of one block in one version.

use fixedbitset::FixedBitSet;

use super::matching::is_inert;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::Tables;
use crate::verify::semantics::units::{Unit, Units};

/// What a unit holds. Instructions go by their place in the first version's block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UnitValue {
    Entry(Unit),
    Written { instr: u32, operand: u16, lane: u16 },
    Undefined,
}

pub(super) struct BlockRunner<'a> {
    units: &'a Units,
    tables: &'a Tables,
    values: Vec<UnitValue>,
    changed: FixedBitSet,
}

impl<'a> BlockRunner<'a> {
    pub fn new(units: &'a Units, tables: &'a Tables) -> Self {
        let entry = |number| UnitValue::Entry(Unit(number as u16));
        Self {
            units,
            tables,
            values: (0..units.count()).map(entry).collect(),
            changed: FixedBitSet::with_capacity(units.count()),
        }
    }

    pub fn read(&self, reg: PhysReg) -> impl Iterator<Item = UnitValue> {
        self.units
            .of(reg)
            .iter()
            .map(|unit| self.values[unit.index()])
    }

    fn set(&mut self, unit: Unit, value: UnitValue) {
        self.values[unit.index()] = value;
        self.changed.insert(unit.index());
    }

    /// Applies what an instruction writes, as the hardware would.
    pub fn execute(&mut self, instr: &Instr, place: usize) {
        let units = self.units;
        for mask in instr.masks() {
            let clobbered = units.clobbered_by(mask.mask(self.tables));
            clobbered.for_each(|unit| self.set(unit, UnitValue::Undefined));
        }
        // An implicit def of a wider register only repeats the explicit one, which must win.
        for (index, operand) in instr.operands.iter().enumerate().rev() {
            let Some(def) = operand.as_reg().filter(|operand| operand.flags.def) else {
                continue;
            };
            for (lane, unit) in units.written_by(def.reg).iter().enumerate() {
                let (instr, operand, lane) = (place as u32, index as u16, lane as u16);
                self.set(
                    *unit,
                    UnitValue::Written {
                        instr,
                        operand,
                        lane,
                    },
                );
            }
        }
    }

    /// As `execute`, but what the instruction calls dead or undefined becomes so.
    pub fn execute_original(&mut self, instr: &Instr, place: usize) {
        let name = self.tables.opcode_name(instr.opcode);
        let only_marks = matches!(name, "KILL" | "IMPLICIT_DEF");
        if !only_marks {
            if is_inert(instr, self.tables) {
                return;
            }
            self.execute(instr, place);
        }
        let units = self.units;
        let keeps = |unit: &Unit| {
            instr.regs().any(|operand| {
                let flags = operand.flags;
                let carries = match only_marks {
                    true => !flags.def && !flags.undef && name == "KILL",
                    false => flags.def && !flags.dead,
                };
                carries && units.written_by(operand.reg).contains(unit)
            })
        };
        for def in instr.defs().filter(|def| only_marks || def.flags.dead) {
            for unit in units.written_by(def.reg).iter().filter(|unit| !keeps(unit)) {
                self.set(*unit, UnitValue::Undefined);
            }
        }
    }

    /// What the block leaves behind. The machine is then ready for the next one.
    pub fn finish(&mut self) -> Exit {
        let mut exit = Exit {
            written: Vec::new(),
            changed: self.changed.clone(),
        };
        for index in exit.changed.ones() {
            let unit = Unit(index as u16);
            match std::mem::replace(&mut self.values[index], UnitValue::Entry(unit)) {
                UnitValue::Undefined => {}
                value => exit.written.push((unit, value)),
            }
        }
        self.changed.clear();
        exit
    }
}

/// The values at the end of a block.
pub(super) struct Exit {
    /// By unit. A unit that changed and is not here is undefined.
    written: Vec<(Unit, UnitValue)>,
    changed: FixedBitSet,
}

impl Exit {
    pub fn value(&self, unit: Unit) -> UnitValue {
        if !self.changed.contains(unit.index()) {
            return UnitValue::Entry(unit);
        }
        let place = self.written.binary_search_by_key(&unit, |(unit, _)| *unit);
        place.map_or(UnitValue::Undefined, |place| self.written[place].1)
    }
}
