//! Looks at an instruction's accesses once the states have settled.

use super::state::FrameState;
use super::transfer::{Changes, Stored};
use super::value::{Site, Value};
use super::walk::FrameWalk;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::fault::quote;

impl FrameWalk<'_, '_, '_> {
    /// Notes what is wrong with the instruction's accesses, or cannot be followed.
    pub fn inspect(&mut self, instr: &Instr, changes: &Changes, site: Site, state: &FrameState) {
        let (caller, machine) = (self.caller, self.machine);
        // A probing loop, or an offset that is built in an unknown way, can hide where a save goes.
        let is_lost_save = |&Stored { address, value, .. }: &Stored| {
            let is_it = |reg: &PhysReg| value == Value::entry(*reg);
            let saves_frame_pointer =
                instr.mem_operands.is_empty() && machine.frame_pointers.iter().any(is_it);
            !address.is_followed(machine)
                && (saves_frame_pointer || caller.accesses_save_slot(instr))
        };
        let is_opaque_save = machine.tables.desc(instr.opcode).may_store()
            && !changes.spills
            && changes.sets.is_empty()
            && caller.accesses_save_slot(instr);
        if is_opaque_save || changes.stores.iter().any(is_lost_save) {
            let quoted = quote(instr, machine.target);
            self.summary.distrust(format!(
                "{quoted} saves a register in a way that the checker does not know"
            ));
        }
        self.note_stale_fixed(instr, site, state);
        self.note_broken_chain(instr, site, state);
        let slots = changes
            .reads
            .iter()
            .filter_map(|&address| state.slot_at(address));
        if let Some(slot) = slots
            .into_iter()
            .find(|slot| slot.exposed && changes.reloads)
        {
            self.summary.exposed_load.get_or_insert((site, slot.value));
        }
        // What a prologue saves is followed by its value.
        let is_frame_code = instr.frame_setup || instr.frame_destroy;
        if !self.checks_objects
            || is_frame_code
            || instr.mem_operands.is_empty()
            || self.summary.stray.is_some()
        {
            return;
        }
        let stray = |stores: bool, addresses: &mut dyn Iterator<Item = Value>| {
            let heights: Option<Vec<i64>> =
                addresses.map(|address| address.height(machine)).collect();
            caller.stray_access(instr, stores, &heights.filter(|all| !all.is_empty())?)
        };
        let height = stray(true, &mut changes.stores.iter().map(|store| store.address))
            .or_else(|| stray(false, &mut changes.reads.iter().copied()));
        self.summary.stray = height.map(|height| (site, height));
    }
}
