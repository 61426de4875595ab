//! The second return of a call such as `setjmp`.
//!
//! Any later call may come back there by `longjmp`, with the registers of the first return and the
//! memory of the later call. So a save outlives the `setjmp` only if it is in place at each later call.

use std::collections::BTreeMap;

use super::state::{FrameState, Slot};
use super::value::{Site, Value};
use super::walk::FrameWalk;

/// What the settled states show of each call that returns twice.
pub type Jumps = BTreeMap<Site, Jump>;

#[derive(Default)]
pub struct Jump {
    /// The saves at the first return.
    saves: Vec<Slot>,
    /// The slots that each later call so far has had.
    lasting: Option<Vec<Slot>>,
}

impl FrameWalk<'_, '_, '_> {
    /// Takes a call for one that may jump back, and if it `returns_twice`, for one to jump to.
    pub fn follow_jumps(&mut self, returns_twice: bool, site: Site, state: &mut FrameState) {
        for &target in state.jump_targets.iter().filter(|_| self.is_replaying) {
            let lasting = &mut self.jumps.entry(target).or_default().lasting;
            let lasting = lasting.get_or_insert_with(|| state.slots.clone());
            lasting.retain(|slot| state.slots.contains(slot));
        }
        if !returns_twice {
            return;
        }
        let spoiled = &self.assumed.spoiled;
        state.slots.retain(|&slot| !spoiled.contains(&(site, slot)));
        if !state.jump_targets.contains(&site) {
            state.jump_targets.push(site);
        }
        if self.is_replaying {
            let is_save = |slot: &Slot| {
                !matches!(slot.value, Value::Const(_)) && !slot.value.is_followed(self.machine)
            };
            let saves = state.slots.iter().copied().filter(is_save).collect();
            self.jumps.entry(site).or_default().saves = saves;
        }
    }

    /// Gives up the saves that a later call no longer has. Returns whether there were any.
    pub fn spoil_saves(&mut self) -> bool {
        let known = self.assumed.spoiled.len();
        for (&site, jump) in &self.jumps {
            let Some(lasting) = &jump.lasting else {
                continue;
            };
            let lost = jump.saves.iter().filter(|save| !lasting.contains(save));
            self.assumed.spoiled.extend(lost.map(|&save| (site, save)));
        }
        self.assumed.spoiled.len() > known
    }
}
