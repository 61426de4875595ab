//! What ARM's registers are, and where each family of instructions is described.

use super::{
    ALWAYS, Arm, addresses, atomic, blocks, control, frame, integer, loops, memory, structures,
    vector,
};
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::Tables;
use crate::verify::semantics::{
    Isa, Lifter, Position, Predicate, Rest, after_one_of, first_of_group,
};
use std::borrow::Cow;

impl Isa for Arm {
    fn long_branches(&self) -> &'static [&'static str] {
        &["tBfar"]
    }

    fn protects(&self, opcode: &str, _instr: &Instr) -> bool {
        matches!(opcode, "t2PAC" | "t2PACBTI" | "t2BTI")
    }

    fn is_fence(&self, opcode: &str, _instr: &Instr) -> bool {
        opcode == "DMB"
    }

    fn type_check_scratch(&self) -> (&'static [&'static str], usize) {
        (&["r12"], 1)
    }

    fn commuting(&self, opcode: &str) -> u8 {
        if after_one_of("AESE AESD MVE_VMAXNMAf MVE_VMINNMAf", opcode).is_some() {
            0b11
        } else {
            0
        }
    }

    /// In ARM mode, these have a field for just the first of two registers, which is even.
    fn register_clash(&self, instr: &Instr, tables: &Tables) -> Option<[PhysReg; 2]> {
        let first = match tables.opcode_name(instr.opcode) {
            "LDRD" | "STRD" | "LDRD_PRE" | "LDRD_POST" => 0,
            "STRD_PRE" | "STRD_POST" => 1,
            _ => return None,
        };
        let pair = [instr.reg(first + 1)?, instr.reg(first)?];
        let [odd, even] = pair.map(|it| tables.encoding(it));
        (even % 2 == 1 || odd != even + 1).then_some(pair)
    }

    fn members(&self, call: &Instr, tables: &Tables) -> Option<Vec<Instr>> {
        Some(vec![Instr {
            opcode: tables.opcode("tBL")?,
            ..call.clone()
        }])
    }

    fn traps(&self) -> &'static [&'static str] {
        &["TRAP", "tTRAP"]
    }

    fn lift(&self, m: &Lifter) -> Option<()> {
        if (integer::select(m).or_else(|| control::branch(m)))
            .or_else(|| loops::lift(m))
            .or_else(|| blocks::lift(m))
            .is_some()
        {
            return Some(());
        }
        if let Some(test) = control::predicate(m) {
            m.guard(test);
        }
        let (desc, pc) = (m.desc(), m.tables.reg("pc"));
        let may_jump = desc.is_branch() || desc.is_call() || desc.is_return() || m.name == "SUBri";
        if !may_jump && m.instr.defs().any(|def| Some(def.reg) == pc) {
            m.cannot_follow("writes the program counter");
        }
        // Each of these gives up, if at all, before it has written anything.
        frame::lift(m)
            .or_else(|| addresses::lift(m))
            .or_else(|| atomic::lift(m))
            .or_else(|| memory::lift(m))
            .or_else(|| integer::lift(m))
            .or_else(|| control::lift(m))
            .or_else(|| vector::lift(m))
            .or_else(|| structures::lift(m))
            .unwrap_or_else(|| m.perform(control::operation(m)));
        Some(())
    }

    fn canonical<'n>(&self, opcode: &'n str) -> Cow<'n, str> {
        let calls = [
            "BL BL_pred",
            "BLX BLX_pred BLX_noip BLX_pred_noip",
            "tBLXr tBLXr_noip",
        ];
        first_of_group(&calls, opcode).into()
    }

    fn is_plain_call(&self, opcode: &str) -> bool {
        matches!(
            &*self.canonical(opcode),
            "BL" | "BLX" | "tBL" | "tBLXi" | "tBLXr"
        )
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

    /// The names of NEON's operations have small letters. Those never round as the program says.
    fn is_float_arithmetic(&self, opcode: &str) -> bool {
        let stems = "VADD VSUB VMUL VNMUL VDIV VSQRT VML VNML VFM VFNM VCMP VCVT VRINT VSITO VUITO VTOSI VTOUI";
        after_one_of(stems, opcode).is_some() && !opcode.contains(char::is_lowercase)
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

    fn predicate(&self, instr: &Instr, tables: &Tables) -> Option<Predicate> {
        let desc = tables.desc(instr.opcode);
        let index = desc
            .operands
            .iter()
            .position(|operand| operand.is_predicate)
            .filter(|_| !desc.is_branch())?;
        // Conditions come in pairs of opposites.
        let condition = instr.imm(index).filter(|&condition| condition != ALWAYS)?;
        Some(Predicate {
            flags: instr.reg(index + 1)?,
            test: condition / 2,
            outcome: condition % 2 == 0,
        })
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["gsub", "dsub", "qsub"]
    }

    /// A register that holds data is in many classes.
    fn is_status(&self, reg: PhysReg, tables: &Tables) -> bool {
        let mut classes = tables
            .classes()
            .filter(|(_, class)| class.members.contains(reg));
        classes.nth(2).is_none()
    }

    fn sizes_call_frames_early(&self) -> bool {
        true
    }
}
