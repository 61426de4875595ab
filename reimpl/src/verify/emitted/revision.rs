//! Writes decoded instructions as MIR, so that they can be lifted.

use rustc_hash::FxHashSet;

use super::encoder::Fetched;
use super::template::{Shape, Want};
use crate::mir::{Instr, Operand, RegFlags, RegOperand};
use crate::reg::PhysReg;
use crate::verify::semantics::{Lifter, Machine, Op, Scope, Step};

/// The original with the operands that the object has. `None` if one that differs is not the original's.
pub fn with_operands(
    original: &Instr,
    shape: &Shape,
    at: &Fetched,
    machine: &Machine,
) -> Option<Instr> {
    let (mut revised, encoder) = (original.clone(), machine.target.triple.arch.encoder());
    if shape.operands.len() != at.instr.operands.len() {
        return None;
    }
    let mut kept = Vec::new();
    let mut changed: Vec<(u8, Operand)> = Vec::new();
    for (place, ((want, origin), found)) in
        shape.operands.iter().zip(&at.instr.operands).enumerate()
    {
        let new = match (want, found) {
            (Want::Any | Want::Address(_) | Want::Captured(_), _) => continue,
            (&Want::Register(old), Operand::Reg(new))
                if !encoder.is_same_register([old, new.reg], machine) =>
            {
                let old = *original.operands[usize::from((*origin)?)].as_reg()?;
                let reg = like(new.reg, old.reg, machine);
                let tables = machine.tables;
                let is_optional = tables
                    .desc(original.opcode)
                    .operands
                    .get(usize::from((*origin)?))
                    .is_some_and(|it| it.is_optional_def);
                Operand::Reg(RegOperand {
                    reg,
                    flags: RegFlags {
                        def: old.flags.def || is_optional,
                        ..RegFlags::default()
                    },
                    ..old
                })
            }
            (&Want::Immediate(old), Operand::Imm(new))
                if old != new.value && !encoder.is_same_immediate(old, at, place) =>
            {
                found.clone()
            }
            (Want::Register(_), Operand::Reg(_)) | (Want::Immediate(_), Operand::Imm(_)) => {
                kept.extend(*origin);
                continue;
            }
            _ => return None,
        };
        changed.push(((*origin)?, new));
    }
    for (origin, new) in &changed {
        // One operand may fill two fields.
        if kept.contains(origin) || changed.iter().any(|it| it.0 == *origin && it.1 != *new) {
            return None;
        }
        revised.operands[usize::from(*origin)] = new.clone();
    }
    Some(without_notes(revised, machine))
}

/// The register in the same field as `new` that is as wide as `old`.
fn like(new: PhysReg, old: PhysReg, machine: &Machine) -> PhysReg {
    let (lanes, encoder) = (&machine.lanes, machine.target.triple.arch.encoder());
    let layout = |reg| Vec::from_iter(lanes.of(reg).iter().map(|it| (it.low, it.bits)));
    let mut candidates = [new]
        .into_iter()
        .chain(machine.tables.aliases(new).iter().copied());
    let is_like =
        |&it: &PhysReg| encoder.is_same_register([it, new], machine) && layout(it) == layout(old);
    candidates.find(is_like).unwrap_or(new)
}

/// Implicit operands that only tell liveness do not fit other registers.
pub fn without_notes(mut instr: Instr, machine: &Machine) -> Instr {
    let desc = machine.tables.desc(instr.opcode);
    let is_declared = |it: &RegOperand| match it.flags.def {
        true => desc.implicit_defs.contains(&it.reg),
        false => desc.implicit_uses.contains(&it.reg),
    };
    if !desc.is_call() && !desc.is_return() {
        instr
            .operands
            .retain(|it| !it.is_implicit() || it.as_reg().is_some_and(is_declared));
    }
    instr
}

/// Whether a decoded instruction has the operands that its opcode has in MIR.
pub fn is_wellformed(decoded: &Instr, machine: &Machine) -> bool {
    let (desc, is_64_bit) = (
        machine.tables.desc(decoded.opcode),
        machine.target.triple.is_64_bit(),
    );
    let mut pairs = desc.operands.iter().zip(&decoded.operands);
    (desc.is_variadic() || desc.operands.len() == decoded.operands.len())
        && pairs.all(|(declared, operand)| {
            declared.class(is_64_bit).is_none() || operand.as_reg().is_some()
        })
}

/// A decoded instruction in the place of `original`, with what that says of memory and of a callee.
pub fn in_place_of(original: &Instr, decoded: &Instr, machine: &Machine) -> Instr {
    let [old, new] = [original, decoded].map(|it| machine.tables.desc(it.opcode));
    let mut operands = decoded.operands.clone();
    if old.is_call() && new.is_call() || old.is_return() && new.is_return() {
        let listed = original
            .operands
            .iter()
            .filter(|it| it.is_implicit() || it.as_mask().is_some());
        operands.extend(listed.cloned());
    } else {
        let has_optional_def = new.operands.iter().any(|it| it.is_optional_def);
        let defs = new
            .implicit_defs
            .iter()
            .filter(|_| !has_optional_def)
            .map(|it| (it, true));
        operands.extend(
            defs.chain(new.implicit_uses.iter().map(|it| (it, false)))
                .map(|(&reg, def)| {
                    Operand::Reg(RegOperand::new(
                        reg,
                        RegFlags {
                            def,
                            implicit: true,
                            ..RegFlags::default()
                        },
                    ))
                }),
        );
    }
    Instr {
        opcode: decoded.opcode,
        operands,
        ..original.clone()
    }
}

/// Whether two instructions do just the same, as those that differ in the order of commuting inputs do.
pub fn are_alike(pair: [&Instr; 2], scope: &Scope) -> bool {
    let descs = pair.map(|it| scope.machine.tables.desc(it.opcode));
    // The step of a branch does not have its target.
    if descs
        .iter()
        .any(|it| it.is_branch() || it.is_call() || it.is_return())
    {
        return false;
    }
    let [one, other] = pair.map(|it| Lifter::new(scope, it, &[]).lift());
    let effects = |step: &Step| {
        let mut writes = step.writes.to_vec();
        writes.sort_by_key(|it| it.1);
        let accesses = step.loads.iter().chain(step.stores.iter().map(|it| &it.0));
        let accesses = Vec::from_iter(accesses.map(|it| {
            (
                it.extent.count(),
                it.alignment,
                it.is_masked,
                it.is_non_temporal,
            )
        }));
        (
            writes,
            Vec::from_iter(step.uses()),
            accesses,
            step.guard.as_ref().map(|it| it.test),
            step.notes.clone(),
        )
    };
    // An instruction that is taken to do nothing, such as a hint, may be there for the processor's sake.
    let is_read = |step: &Step| {
        step.obstacle.is_none()
            && step.update.is_none()
            && (!step.writes.is_empty() || step.uses().next().is_some())
    };
    is_read(&one) && is_read(&other) && effects(&one) == effects(&other)
}

/// Whether two instructions that are known only by name may be two readings of one encoding. They have the same
/// registers, and differ in their opcode or in whether an immediate has a sign.
pub fn may_be_aliases(pair: [&Instr; 2], scope: &Scope) -> bool {
    let registers = |instr: &Instr| {
        let explicit = instr.regs().filter(|it| !it.flags.implicit);
        FxHashSet::from_iter(explicit.map(|it| scope.machine.lanes.whole(it.reg)))
    };
    let is_opaque = |instr: &Instr| {
        let (step, terms, mut found) = (Lifter::new(scope, instr, &[]).lift(), scope.terms, false);
        let data = step
            .writes
            .iter()
            .filter(|it| terms.bits(it.1) > 1)
            .map(|it| it.1);
        terms.visit(&Vec::from_iter(data.chain(step.uses())), |it| {
            found |= matches!(terms.op(it), Op::Opaque { .. });
            !found
        });
        found
    };
    let reads_sign = |(one, other): (&Operand, &Operand)| match one.as_imm().zip(other.as_imm()) {
        Some((one, other)) if one != other => {
            one.min(other) < 0 && [8, 16, 32].map(|it| 1 << it).contains(&one.abs_diff(other))
        }
        _ => true,
    };
    let desc = scope.machine.tables.desc(pair[0].opcode);
    let is_signed_otherwise = || {
        let explicit = |it: &&Operand| it.as_imm().is_some();
        let [one, other] = pair.map(|it| Vec::from_iter(it.operands.iter().filter(explicit)));
        one != other
            && !desc.may_load()
            && !desc.may_store()
            && one.into_iter().zip(other).all(reads_sign)
    };
    (pair[0].opcode != pair[1].opcode || is_signed_otherwise())
        && registers(pair[0]) == registers(pair[1])
        && pair.into_iter().any(is_opaque)
}
