//! Splits a block into the steps that the scheduler sees. A bundle is one step, and some steps end a
//! scheduling region.

use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::target::{Tables, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Ordinary,
    Kill,
    InlineAsm,
    /// A `BUNDLE` header, with the number of instructions under it.
    Bundle(u32),
    /// Names the register that holds a variable, and follows a rename.
    DebugValue,
    OtherDebug,
    Probe,
}

impl Role {
    pub fn is_scheduled(self) -> bool {
        !matches!(self, Self::DebugValue | Self::OtherDebug | Self::Probe)
    }

    /// Whether the breaker looks at its operands.
    pub fn is_scanned(self) -> bool {
        !matches!(self, Self::DebugValue | Self::OtherDebug | Self::Kill)
    }
}

/// An instruction, or a bundle with the operands of its head and the effects of all its members.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// Its own index among the steps, and that of its head among the instructions.
    pub index: usize,
    pub instr: usize,
    pub role: Role,
    pub is_boundary: bool,
    pub is_call: bool,
    pub is_return: bool,
    pub loads: bool,
    pub stores: bool,
    pub has_side_effects: bool,
    pub may_raise_fp_exception: bool,
    pub has_fixed_uses: bool,
    pub has_fixed_defs: bool,
}

// The bits of inline assembly's second operand.
const ASM_SIDE_EFFECTS: i64 = 1;
const ASM_LOADS: i64 = 8;
const ASM_STORES: i64 = 16;

pub(super) fn steps(instrs: &[Instr], target: &Target) -> Vec<Step> {
    let tables = &*target.tables;
    let wide = target.triple.has_wide_pointers();
    let stack_pointer = tables.reg(if wide { "rsp" } else { "esp" });
    let mut steps = Vec::with_capacity(instrs.len());
    let mut position = 0;
    for bundle in instrs.chunk_by(|_, next| next.bundled) {
        let mut step = Step::of(bundle, steps.len(), position, target);
        step.is_boundary |= stack_pointer.is_some_and(|reg| modifies(&bundle[0], reg, tables));
        steps.push(step);
        position += bundle.len();
    }
    steps
}

impl Step {
    fn of(bundle: &[Instr], index: usize, instr: usize, target: &Target) -> Self {
        let quirks = &target.dialect.anti_dep;
        let head = &bundle[0];
        let name = target.tables.opcode_name(head.opcode);
        let role = match name {
            "KILL" => Role::Kill,
            "INLINEASM" | "INLINEASM_BR" => Role::InlineAsm,
            "BUNDLE" => Role::Bundle(bundle.len() as u32 - 1),
            "DBG_VALUE" | "DBG_VALUE_LIST" | "DBG_PHI" => Role::DebugValue,
            "DBG_INSTR_REF" | "DBG_LABEL" => Role::OtherDebug,
            "PSEUDO_PROBE" => Role::Probe,
            _ => Role::Ordinary,
        };
        let asm = match role {
            Role::InlineAsm => head.imm(1).unwrap_or(0),
            _ => 0,
        };
        let marks_position = matches!(
            name,
            "EH_LABEL" | "GC_LABEL" | "ANNOTATION_LABEL" | "CFI_INSTRUCTION" | "INLINEASM_BR"
        );
        let mut step = Self {
            index,
            instr,
            role,
            is_boundary: marks_position
                || quirks.boundary_opcodes.contains(&name)
                || quirks.frame_code_is_boundary && (head.frame_setup || head.frame_destroy),
            is_call: false,
            is_return: false,
            loads: asm & ASM_LOADS != 0,
            stores: asm & ASM_STORES != 0,
            has_side_effects: asm & ASM_SIDE_EFFECTS != 0,
            may_raise_fp_exception: false,
            has_fixed_uses: false,
            has_fixed_defs: false,
        };
        for member in bundle {
            let desc = target.tables.desc(member.opcode);
            step.is_boundary |= desc.is_call() || desc.is_terminator();
            step.is_call |= desc.is_call();
            step.is_return |= desc.is_return();
            step.loads |= desc.may_load();
            step.stores |= desc.may_store();
            step.has_side_effects |= desc.has_side_effects();
            step.may_raise_fp_exception |= desc.may_raise_fp_exception();
            step.has_fixed_uses |= desc.has_extra_src_reg_alloc_req();
            step.has_fixed_defs |= desc.has_extra_def_reg_alloc_req();
        }
        step.may_raise_fp_exception = step.may_raise_fp_exception && !head.has_flag("nofpexcept");
        step
    }
}

fn modifies(instr: &Instr, reg: PhysReg, tables: &Tables) -> bool {
    instr.defs().any(|def| tables.overlaps(def.reg, reg))
        || instr.masks().any(|mask| !mask.mask(tables).preserves(reg))
}
