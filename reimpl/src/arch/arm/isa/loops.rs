//! The loops of Armv8.1-M that count in lr. As in LLVM, a count is taken to be no zero, and to end at zero.

use crate::verify::semantics::Lifter;

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        "t2DoLoopStart" | "t2DoLoopStartTP" | "t2DLS" | "t2WhileLoopSetup" => m.set(0, m.get(1)),
        "t2WhileLoopStartLR" | "t2WhileLoopStartTP" | "t2WLS" => {
            m.set(0, m.get(1));
            m.only_if(m.is_zero(m.get(1)), true);
        }
        "t2WhileLoopStart" | "t2LoopEnd" => m.only_if(m.is_zero(m.get(0)), m.name != "t2LoopEnd"),
        "t2LoopDec" => m.set(0, m.subtract(m.get(1), m.get(2))),
        "t2LoopEndDec" | "t2LEUpdate" => {
            let left = m.offset(m.get(1), -1);
            m.set(0, left);
            m.only_if(m.is_zero(left), false);
        }
        "t2LE" if m.desc().is_barrier() => {}
        "t2LE" => m.only_if(m.truth(true), true),
        name if name.starts_with("MVE_DLSTP") || name.starts_with("MVE_WLSTP") => {
            m.cannot_follow("starts a loop with tail predication")
        }
        _ => return None,
    }
    Some(())
}
