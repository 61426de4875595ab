//! Writes the parts of a generated function that are not instructions: its IR, its frame, and the
//! memory operands that say what each access touches.

use std::fmt::Write;

use regdiff_reimpl::target::OpcodeDesc;
use regdiff_reimpl::text::print_reg;

use super::{AntiDep, Feature};

/// What a frame's number asks for, a bit for each.
const SAVES: u8 = 1;
const FRAME_POINTER: u8 = 2;
const REALIGNED: u8 = 4;
const OTHER_CONVENTION: u8 = 8;
const TAIL_CALL: u8 = 16;

impl AntiDep {
    /// What follows an instruction's `::`. Without that, an access is a barrier to all others.
    pub(super) fn access(&self, desc: &OpcodeDesc, choice: u8) -> String {
        let (does, preposition) = match (desc.may_load(), desc.may_store()) {
            (false, false) => return String::new(),
            (true, false) => ("load", "from"),
            (false, true) => ("store", "into"),
            (true, true) => ("load store", "on"),
        };
        let (kind, place) = (choice % 16, choice / 16);
        let at = |base: &str| format!("({does} 4 {preposition} {base} + {})", place * 2);
        match kind {
            0 => String::new(),
            1 if self.has(Feature::Barriers) => format!("(volatile {does} 4)"),
            2 if self.has(Feature::Barriers) => format!("({does} unordered 4 {preposition} stack)"),
            3 if self.has(Feature::Barriers) => format!("({does} 4)"),
            4 | 5 if self.has(Feature::Slots) => {
                at(["%stack.0", "%stack.1"][usize::from(kind % 2)])
            }
            6 if self.has(Feature::Slots) => at("%fixed-stack.0"),
            7..=10 if self.has(Feature::Ir) => {
                at(["%ir.p", "%ir.q", "%ir.r", "@g"][usize::from(kind % 4)])
            }
            11 if !desc.may_store() => "(load 4 from constant-pool)".to_owned(),
            12 | 13 if !desc.may_store() => "(dereferenceable invariant load 4)".to_owned(),
            _ => at("stack"),
        }
    }

    /// The IR function, with only what `body` refers to.
    pub(super) fn write_ir(&self, out: &mut String, name: &str, frame: u8, body: &str) {
        let convention = match (
            // A convention that does not save the base pointer cannot have one.
            frame & (OTHER_CONVENTION | REALIGNED) == OTHER_CONVENTION,
            self.target.triple.is_64_bit(),
        ) {
            (false, _) => "",
            (true, false) => "ghccc ",
            (true, true) => ["win64cc ", "preserve_mostcc ", "ghccc ", "x86_64_sysvcc "]
                [usize::from(frame >> 6)],
        };
        let attributes = if frame & REALIGNED != 0 {
            " \"stackrealign\""
        } else {
            ""
        };
        let parameters = if body.contains("%ir.") {
            "i8* %p, i8* noalias %q"
        } else {
            ""
        };
        let derived = if body.contains("%ir.r") {
            "%r = getelementptr i8, i8* %q, i32 4 "
        } else {
            ""
        };
        // Writing to a string cannot fail.
        let _ = writeln!(
            out,
            "  define {convention}void @{name}({parameters}){attributes} {{ {derived}ret void }}"
        );
    }

    /// The YAML fields of the frame, with only the objects that `body` refers to.
    pub(super) fn write_frame(&self, out: &mut String, frame: u8, body: &str) {
        let facts = [
            (FRAME_POINTER, "isFrameAddressTaken: true"),
            (REALIGNED, "maxAlignment: 64, hasOpaqueSPAdjustment: true"),
        ];
        let mut facts: Vec<&str> = facts
            .iter()
            .filter(|(bit, _)| frame & bit != 0)
            .map(|(_, fact)| *fact)
            .collect();
        facts.extend(
            (frame & TAIL_CALL != 0 && self.target.dialect.syntax.frame_has_tail_call)
                .then_some("hasTailCall: true"),
        );
        if !facts.is_empty() {
            let _ = writeln!(out, "frameInfo: {{ {} }}", facts.join(", "));
        }
        if body.contains("%fixed-stack.") {
            let _ = writeln!(
                out,
                "fixedStack: [ {{ id: 0, size: 64, isImmutable: {} }} ]",
                frame & SAVES == 0
            );
        }
        let mut objects = Vec::new();
        objects.extend(
            body.contains("%stack.0")
                .then(|| "{ id: 0, type: spill-slot, size: 64, alignment: 4 }".to_owned()),
        );
        objects.extend(
            body.contains("%stack.1")
                .then(|| "{ id: 1, size: 64, alignment: 4 }".to_owned()),
        );
        let name = if self.target.triple.is_64_bit() {
            "rbx"
        } else {
            "ebx"
        };
        if let Some(saved) = self.target.tables.reg(name).filter(|_| frame & SAVES != 0) {
            let saved = print_reg(saved, &self.target);
            objects.push(format!("{{ id: 2, type: spill-slot, size: 8, alignment: 4, callee-saved-register: '{saved}' }}"));
        }
        if !objects.is_empty() {
            let _ = writeln!(out, "stack: [ {} ]", objects.join(", "));
        }
    }
}
