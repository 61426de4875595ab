//! What a walk over a function found at its exits and on the way.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::addresses::StackAddresses;
use super::alignment::Misalignment;
use super::body::Body;
use super::seals::{FailedCheck, Marked};
use super::stack::{Assumed, Drift};
use super::state::Restore;
use super::value::{Base, Fate, Site, Value};
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::calls::Behaviour;
use crate::verify::semantics::{Machine, Pops, UnitSet};

/// An exit without its fates, which [`Summary::losses`] merges.
pub struct ExitPoint<'a> {
    pub instr: &'a Instr,
    pub site: Site,
    /// Where control goes once the function, or the target of its tail call, is done.
    pub destination: Value,
    /// The last write to the link register, unless it is intact.
    pub link_lost: Option<Site>,
    pub stack: Value,
    /// What the return, or the target of the tail call, then takes off the stack.
    pub releases: Pops,
    pub restores: Vec<Restore>,
    pub marks: Vec<Marked>,
}

impl ExitPoint<'_> {
    /// Whether a function that has to pop `own` may leave here with its stack pointer at `height`.
    pub fn allows(&self, height: i64, own: Pops) -> bool {
        height.saturating_add(self.releases.least) <= own.most
            && height.saturating_add(self.releases.most) >= own.least
    }

    /// The one height that the convention allows, if there is only one.
    pub(super) fn required_height(&self, own: Pops, machine: &Machine) -> Option<i64> {
        match (own.known(), self.releases.known()) {
            (Some(own), Some(released)) => Some(own - released),
            // The return address is found only where it came in.
            _ if machine.roles.call_pushes_return_address && !machine.is_call(self.instr) => {
                Some(0)
            }
            _ => None,
        }
    }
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

/// A frame or base pointer that was read after a call or inline assembly had overwritten it.
pub struct StaleFrame {
    pub reg: PhysReg,
    pub writer: Site,
    pub reader: Site,
}

pub struct Summary<'a> {
    /// By site.
    pub instrs: Vec<&'a Instr>,
    pub exits: Vec<ExitPoint<'a>>,
    /// By unit.
    pub losses: Vec<Loss>,
    /// By unit: a loss to a tail call where `losses` has one to the function's own code, or the reverse.
    rivals: Vec<Option<Loss>>,
    pub stale_frame: Option<StaleFrame>,
    /// The first fixed register that is needed while it holds something else, with its write and its reader.
    pub stale_fixed: Option<(PhysReg, Site, Site)>,
    /// A reserved frame pointer that leads to no frame, with its write and the first call that finds it so.
    pub broken_chain: Option<(PhysReg, Site, Site)>,
    /// The first access that misses its stack object, with its distance from the entry's stack pointer.
    pub stray: Option<(Site, i64)>,
    /// The first load from a slot that has been below the red zone, with what the slot held.
    pub exposed_load: Option<(Site, Value)>,
    /// The first of the parent's saves that a funclet overwrites, with the store.
    pub spoiled_save: Option<(PhysReg, Site)>,
    /// The first call that a handler makes without having left its argument where the runtime looks for it.
    pub homeless_frame: Option<(PhysReg, Site)>,
    /// What its funclets do, each as a function of its own.
    pub funclets: Option<Box<Summary<'a>>>,
    /// The first check of a return address that cannot succeed.
    pub failed_check: Option<(Site, FailedCheck)>,
    /// The first of each kind.
    pub misaligned: Vec<Misalignment>,
    pub drifts: BTreeMap<Base, Drift>,
    pub addresses: StackAddresses,
    pub(super) assumed: Assumed,
    pub(super) body: Option<Rc<Body<'a>>>,
    /// Why nothing here can be relied on.
    pub obstacle: Option<String>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(instrs: Vec<&'a Instr>, machine: &Machine) -> Self {
        let intact = Loss {
            fate: Fate::Kept,
            exit: 0,
            by_tail_callee: false,
        };
        Self {
            instrs,
            exits: Vec::new(),
            losses: vec![intact; machine.units.count()],
            rivals: vec![None; machine.units.count()],
            stale_frame: None,
            stale_fixed: None,
            broken_chain: None,
            stray: None,
            exposed_load: None,
            spoiled_save: None,
            homeless_frame: None,
            funclets: None,
            failed_check: None,
            misaligned: Vec::new(),
            drifts: BTreeMap::new(),
            addresses: StackAddresses::default(),
            assumed: Assumed::default(),
            body: None,
            obstacle: None,
        }
    }

    /// Why `value`, an address on the stack, is not at one distance from the entry's stack pointer.
    pub fn drift(&self, value: Value) -> Option<Drift> {
        match value {
            Value::At(base, _) => self.drifts.get(&base).copied(),
            _ => None,
        }
    }

    /// How many bytes of arguments the function's own returns take off the stack, if they agree.
    /// Without a return, its tail calls tell.
    pub fn popped(&self, machine: &Machine) -> Option<i64> {
        let only_calls = self.exits.iter().all(|exit| machine.is_call(exit.instr));
        let returns = self
            .exits
            .iter()
            .filter(|exit| only_calls || !machine.is_call(exit.instr));
        let mut amounts = returns.map(|exit| {
            exit.stack
                .height(machine)?
                .checked_add(exit.releases.known()?)
        });
        let first = amounts.next()?;
        first.filter(|_| self.obstacle.is_none() && amounts.all(|other| other == first))
    }

    pub fn behaviour(&self, machine: &Machine) -> Behaviour {
        Behaviour {
            lost: self.lost(),
            kept: self.units(|fate| self.obstacle.is_none() && fate < Fate::Untracked(0)),
            popped: self.popped(machine),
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

    /// A loss of `reg` that has another cause than the worst.
    pub fn rival_loss_of(&self, reg: PhysReg, machine: &Machine) -> Option<Loss> {
        let mut units = machine.units.of(reg).iter();
        units.find_map(|unit| self.rivals[unit.index()])
    }

    pub(super) fn distrust(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
    }

    /// `before` are the fates before the target of a tail call runs.
    pub(super) fn note_exit(&mut self, exit: ExitPoint<'a>, before: &[Fate], after: &[Fate]) {
        for (unit, (&before, &after)) in before.iter().zip(after).enumerate() {
            let is_lost = |fate| matches!(fate, Fate::Lost(_));
            let here = Loss {
                fate: if is_lost(before) { before } else { after },
                exit: self.exits.len() as u32,
                by_tail_callee: before == Fate::Kept,
            };
            let worst = &mut self.losses[unit];
            if worst.fate.worsen(here.fate) {
                *worst = here;
            } else if is_lost(here.fate) && here.by_tail_callee != worst.by_tail_callee {
                self.rivals[unit].get_or_insert(here);
            }
        }
        self.exits.push(exit);
    }
}
