//! Recognizes the constructs behind the known faults of LLVM's PowerPC back end, so that each fault
//! gets its own signature.

use crate::run::conditions::constructs::{CALLEE_SAVED, Construct, STACK_POINTER};

pub(super) const CONSTRUCTS: &[Construct] = &[
    Construct::new("returns-twice-realigned", STACK_POINTER, |it| {
        it.function.frame.max_alignment > 16 && it.calls(|call| it.call_has(call, "returns_twice"))
    })
    .in_any_convention(),
    Construct::new("tailcallopt", CALLEE_SAVED, |it| {
        it.has_guaranteed_tail_call() && it.all(|_, name| ["r31", "x31"].contains(&name))
    }),
    Construct::new("condition-slot", CALLEE_SAVED, |it| {
        let saves = |name| it.target.tables.reg(name).is_some_and(|reg| it.saves(reg));
        !it.target.triple.is_64_bit() && !saves("cr2") && (saves("cr3") || saves("cr4"))
    })
    .in_any_convention(),
    Construct::new("save-below-stack", CALLEE_SAVED, |it| {
        let frame = &it.function.frame;
        let lies_below = |reg| {
            let mut slots = frame
                .objects
                .iter()
                .filter(|slot| slot.callee_saved == Some(reg));
            slots.any(|slot| slot.offset.saturating_add_unsigned(frame.stack_size) < 0)
        };
        frame.has_calls && it.all(|reg, _| lies_below(reg))
    }),
    Construct::new("vector-pairs", CALLEE_SAVED, |it| {
        it.ir
            .subtarget(it.target)
            .has_feature("paired-vector-memops")
            && it.all(|reg, name| name.starts_with('v') && !it.saves(reg))
    }),
    Construct::new("hash", &["return-address"], |it| {
        it.has_opcode("HASHCHK") || it.has_opcode("HASHCHK8")
    }),
];
