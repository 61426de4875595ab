//! Which registers a rename must leave alone, from the `Abi`, the `Isa` and the function's frame.

use crate::mir::{Function, Instr, Ir, Module};
use crate::reg::{PhysReg, RegSet};
use crate::target::Subtarget;
use crate::verify::semantics::{Machine, Signature};

/// No psABI of ours aligns the stack further.
const STACK_ALIGNMENT: u64 = 16;

pub(super) struct FunctionFacts {
    pub reserved: RegSet,
    pub callee_saved: CalleeSaved,
}

pub(super) struct CalleeSaved {
    pub all: Vec<PhysReg>,
    /// Those that the prologue does not save, and that must therefore never be written.
    pub pristine: Vec<PhysReg>,
    /// Whether the MIR says what the prologue saves. Until it does, nothing is pristine.
    pub knows_saves: bool,
}

impl FunctionFacts {
    pub fn of(ir: &Ir, function: &Function, subtarget: &Subtarget, machine: &Machine) -> Self {
        // Of the module, only the flags bear on a function's registers.
        let mut module = Module::default();
        std::sync::Arc::make_mut(&mut module.ir).module_flags = ir.module_flags.clone();
        let source = &ir.functions[function.ir_index];
        let signature = Signature::new(source, subtarget, machine.target, &module);
        Self {
            reserved: reserved(function, &signature, machine),
            callee_saved: callee_saved(function, &signature, machine),
        }
    }
}

fn callee_saved(function: &Function, signature: &Signature, machine: &Machine) -> CalleeSaved {
    let promised = || {
        let units = (machine.abi.handler_preserves(signature, machine))
            .unwrap_or_else(|| machine.abi.preserved(signature, machine));
        let mut regs = machine.registers(&units, &units);
        let needs_link = !machine.roles.call_pushes_return_address && !regs.contains(&machine.link);
        regs.extend(needs_link.then_some(machine.link));
        regs
    };
    let all = function.callee_saved.clone().unwrap_or_else(promised);
    let saved = machine.units_of(function.frame.saved_registers());
    let knows_saves =
        !saved.is_clear() || function.properties.flag("frameInfo.isCalleeSavedInfoValid");
    let is_pristine = |reg: &PhysReg| knows_saves && !machine.lies_within(*reg, &saved);
    CalleeSaved {
        pristine: all.iter().copied().filter(is_pristine).collect(),
        all,
        knows_saves,
    }
}

fn reserved(function: &Function, signature: &Signature, machine: &Machine) -> RegSet {
    let tables = machine.tables;
    let by_user = (signature.subtarget.features()).filter_map(|name| name.strip_prefix("reserve-"));
    let lists = [
        machine.isa.zero_registers(),
        machine.abi.fixed(signature),
        machine.roles.unjudged,
    ];
    let names = lists.into_iter().flatten().copied().chain(by_user);
    let named = names.filter_map(|name| tables.reg(name));
    let mut reserved = machine.isa.unusable_registers(signature);
    for reg in named
        .chain([machine.stack_pointer])
        .chain(frame_registers(function, signature, machine))
    {
        reserved.extend(tables.aliases(reg).iter().copied().chain([reg]));
    }
    reserved
}

/// The frame and base pointers that the prologue sets up, or that the frame cannot do without.
fn frame_registers(function: &Function, signature: &Signature, machine: &Machine) -> Vec<PhysReg> {
    let frame = &function.frame;
    let candidates = machine.abi.frame_registers(signature);
    let policy = signature.frame_pointer_policy();
    let is_asked_for =
        policy.is_some_and(|it| it == "all" || it.starts_with("non-leaf") && frame.has_calls);
    let given = signature
        .module
        .ir
        .module_flags
        .get("override-stack-alignment");
    let given = given
        .and_then(|bytes| bytes.parse().ok())
        .unwrap_or(STACK_ALIGNMENT);
    // A target without a base pointer does not realign its stack.
    let is_realigned = candidates.len() > 1
        && !signature.has_attribute("no-realign-stack")
        && (frame.max_alignment > given || signature.has_attribute("stackrealign"));
    let stack_moves = frame.has_variable_sized_objects() || frame.has_opaque_sp_adjustment;
    let needs = [
        is_asked_for || is_realigned || stack_moves || frame.frame_address_taken,
        is_realigned && stack_moves,
    ];
    let sets_up = |instr: &Instr, reg: PhysReg| {
        instr.frame_setup
            && !machine.tables.desc(instr.opcode).may_load()
            && machine.reads(instr).any(|read| machine.is_stack(read))
            && instr
                .defs()
                .any(|def| machine.tables.overlaps(def.reg, reg))
    };
    let in_use = candidates
        .iter()
        .zip(needs)
        .filter_map(|(name, is_needed)| {
            let reg = machine.tables.reg(name)?;
            (is_needed || function.instrs().any(|instr| sets_up(instr, reg))).then_some(reg)
        });
    in_use.collect()
}
