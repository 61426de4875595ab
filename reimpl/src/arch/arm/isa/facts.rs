//! What ARM's registers are, and where each family of instructions is described.

use std::borrow::Cow;

use super::{Arm, control, frame, integer, memory, structures, vector};
use crate::target::Target;
use crate::verify::semantics::{Equalities, Lifter, Position, Rest, first_of_group};

impl Equalities for Arm {
    fn lift(&self, m: &Lifter) -> Option<()> {
        if integer::select(m).or_else(|| control::branch(m)).is_some() {
            return Some(());
        }
        if let Some(test) = control::predicate(m) {
            m.guard(test);
        }
        // Each of these gives up, if at all, before it has written anything.
        frame::lift(m)
            .or_else(|| memory::lift(m))
            .or_else(|| integer::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| vector::lift(m))
            .or_else(|| structures::lift(m))
            .unwrap_or_else(|| m.perform(control::operation(m)));
        Some(())
    }

    fn lifts_frame_code(&self) -> bool {
        true
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        let calls = [
            "BL BL_pred",
            "BLX BLX_pred BLX_noip BLX_pred_noip",
            "tBLXr tBLXr_noip",
        ];
        first_of_group(&calls, opcode).into()
    }

    fn parts(&self) -> &'static [(&'static str, Position)] {
        &[
            ("ssub_0", Position::From(0)),
            ("ssub_1", Position::From(32)),
        ]
    }

    fn rest(&self, _: &str, _: u32, _: &str) -> Rest {
        Rest::Kept
    }

    /// Without double precision, a d register is copied as two s registers.
    fn copies_in_pieces(&self) -> bool {
        true
    }

    fn float_control(&self) -> &'static [&'static str] {
        &["fpscr_rm"]
    }

    fn is_completed_later(&self, opcode: &str) -> bool {
        opcode.contains("NS_CALL") || opcode.contains("NS_RET")
    }

    fn fixed(&self) -> &'static [&'static str] {
        &["pc", "fpscr", "fpscr_rm"]
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["itstate"]
    }

    fn other_passes(&self) -> &'static [&'static str] {
        &["arm-ldst-opt", "break-false-deps"]
    }

    fn stack_alignment(&self, target: &Target) -> i64 {
        if target.triple.is_darwin() && !target.triple.arch_name().ends_with('k') {
            4
        } else {
            8
        }
    }
}
