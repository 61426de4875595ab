//! What a walk over a function found at its exits.

use super::state::{Fate, Restore, Site, State, Value};
use crate::mir::{Function, Instr};
use crate::reg::PhysReg;
use crate::verify::machine::{Machine, UnitSet};

pub struct Exit<'a> {
    pub instr: &'a Instr,
    pub site: Site,
    /// Where control goes once the function, or the target of its tail call, is done.
    pub destination: Value,
    pub stack: Value,
    pub restores: Vec<Restore>,
    /// At a tail call, the fates before its target runs.
    pub before_callee: Option<Vec<Fate>>,
    pub fates: Vec<Fate>,
}

/// An exit without its fates, which [`Summary::losses`] merges.
pub struct ExitPoint<'a> {
    pub instr: &'a Instr,
    pub site: Site,
    pub destination: Value,
    /// The last write to the link register, unless it is intact.
    pub link_lost: Option<Site>,
    pub stack: Value,
    pub restores: Vec<Restore>,
}

/// The worst that any exit saw of one unit.
#[derive(Clone, Copy)]
pub struct Loss {
    pub fate: Fate,
    /// An index into [`Summary::exits`].
    pub exit: u32,
    /// The unit was intact until the target of the exit's tail call ran.
    pub by_tail_callee: bool,
}

/// A frame or base pointer that was read after a call had clobbered it.
pub struct StaleFrame {
    pub reg: PhysReg,
    pub call: Site,
    pub reader: Site,
}

pub struct Summary<'a> {
    /// By site.
    pub instrs: Vec<&'a Instr>,
    pub exits: Vec<ExitPoint<'a>>,
    /// By unit.
    pub losses: Vec<Loss>,
    pub stale_frame: Option<StaleFrame>,
    /// Why nothing here can be relied on.
    pub obstacle: Option<String>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(function: &'a Function, machine: &Machine) -> Self {
        let intact = Loss {
            fate: Fate::Kept,
            exit: 0,
            by_tail_callee: false,
        };
        Self {
            instrs: function.instrs().collect(),
            exits: Vec::new(),
            losses: vec![intact; machine.units.count()],
            stale_frame: None,
            obstacle: None,
        }
    }

    pub fn instr(&self, site: Site) -> &'a Instr {
        self.instrs[site as usize]
    }

    /// The units whose fate `test` accepts.
    pub fn units(&self, test: impl Fn(Fate) -> bool) -> UnitSet {
        let mut units = UnitSet::with_capacity(self.losses.len());
        units.extend((0..self.losses.len()).filter(|&unit| test(self.losses[unit].fate)));
        units
    }

    /// The units that some path provably changes.
    pub fn lost(&self) -> UnitSet {
        self.units(|fate| {
            self.obstacle.is_none() && matches!(fate, Fate::Lost(_) | Fate::FrameLost(_))
        })
    }

    /// The worst loss among the units that `reg` shares with `units`.
    pub fn loss_of(&self, reg: PhysReg, units: &UnitSet, machine: &Machine) -> Option<Loss> {
        let shared = machine
            .units
            .of(reg)
            .iter()
            .filter(|unit| units[unit.index()]);
        shared
            .map(|unit| self.losses[unit.index()])
            .max_by_key(|loss| loss.fate)
    }

    pub(super) fn distrust(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
    }

    pub(super) fn note_reads(
        &mut self,
        instr: &Instr,
        site: Site,
        state: &State,
        machine: &Machine,
    ) {
        let explicit = instr
            .uses()
            .filter(|operand| !operand.flags.implicit && !operand.flags.undef);
        for reg in explicit
            .map(|operand| operand.reg)
            .filter(|reg| machine.frame_pointers.contains(reg))
        {
            if let Fate::FrameLost(call) = state.fates[machine.units.of(reg)[0].index()] {
                self.stale_frame.get_or_insert(StaleFrame {
                    reg,
                    call,
                    reader: site,
                });
            }
        }
    }

    pub(super) fn note_exit(&mut self, exit: Exit<'a>, machine: &Machine) {
        let before = exit.before_callee.as_ref().unwrap_or(&exit.fates);
        for ((loss, &fate), &before) in self.losses.iter_mut().zip(&exit.fates).zip(before) {
            let by_tail_callee = before == Fate::Kept;
            let fate = if matches!(before, Fate::Lost(_)) {
                before
            } else {
                fate
            };
            if loss.fate.worsen(fate) {
                (loss.exit, loss.by_tail_callee) = (self.exits.len() as u32, by_tail_callee);
            }
        }
        let link_lost = machine
            .units
            .of(machine.link)
            .iter()
            .find_map(|unit| before[unit.index()].site());
        let Exit {
            instr,
            site,
            destination,
            stack,
            restores,
            ..
        } = exit;
        self.exits.push(ExitPoint {
            instr,
            site,
            destination,
            link_lost,
            stack,
            restores,
        });
    }
}
