//! Makes liveness true again after an edit. A register that is read and no longer written becomes a
//! live-in, and a `killed` or `dead` flag goes when the value now lives on.

use std::collections::{HashMap, HashSet};

use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::{Tables, Target};

use super::syntax::{self, Parts, has_flag, physical, register_name};
use super::{Block, Function};
use crate::reduce::words::{inside, list, pieces, span, tokens, without};

/// What last happened to a register unit in a block. The numbers are those of instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Untouched,
    Live,
    Ended(usize),
    Clobbered(usize),
}

/// A read of a register that is not wholly live.
struct Gap {
    register: PhysReg,
    units: Vec<Unit>,
}

/// `before` is the function as it was before the edit.
pub fn repair(function: &mut Function, before: &Function, target: &Target) {
    define_virtual_registers(function, before, &target.tables);
    let tables = &target.tables;
    // What the code read without it being live is reserved, or only partly needed.
    let tolerated: HashSet<(PhysReg, Vec<bool>)> = (before.blocks.iter())
        .flat_map(|block| gaps(block, &[], tables))
        .map(|gap| gap.shape())
        .collect();
    let is_reserved = |register: PhysReg| {
        tolerated.contains(&(register, vec![false; tables.units(register).len()]))
    };
    let successors = syntax::successors(function, tables);
    let names = function.blocks.iter().map(Block::name);
    let indices: HashMap<String, usize> = names.zip(0..).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for index in (0..function.blocks.len()).rev() {
            let live_out: Vec<PhysReg> = (successors[index].iter())
                .filter_map(|name| Some(&function.blocks[*indices.get(name)?]))
                .filter(|block| !block.is_landing_pad())
                .flat_map(|block| &block.live_ins)
                .filter_map(|name| physical(name, tables))
                .collect();
            let block = &mut function.blocks[index];
            let mut found = gaps(block, &live_out, tables);
            found.retain(|gap| !is_reserved(gap.register) && !tolerated.contains(&gap.shape()));
            changed |= close(block, &found, target);
        }
    }
}

impl Gap {
    fn shape(&self) -> (PhysReg, Vec<bool>) {
        let live = self.units.iter().map(|&unit| unit == Unit::Live);
        (self.register, live.collect())
    }
}

fn gaps(block: &Block, live_out: &[PhysReg], tables: &Tables) -> Vec<Gap> {
    let mut units = vec![Unit::Untouched; tables.unit_count()];
    let set = |units: &mut [Unit], register, state| {
        (tables.units(register).iter()).for_each(|unit| units[unit.index()] = state);
    };
    let mut gaps = Vec::new();
    let mut read = |units: &mut [Unit], register| {
        let states = tables.units(register).iter().map(|it| units[it.index()]);
        let units: Vec<Unit> = states.collect();
        if units.iter().any(|&unit| unit != Unit::Live) {
            gaps.push(Gap { register, units });
        }
    };
    for register in block.live_ins.iter().filter_map(|it| physical(it, tables)) {
        set(&mut units, register, Unit::Live);
    }
    for (index, instr) in block.instrs.iter().enumerate() {
        let Some(parts) = Parts::of(instr, tables).filter(|it| !is_annotation(it.opcode)) else {
            continue;
        };
        let registers: Vec<(PhysReg, &str, bool)> = (parts.all())
            .filter_map(|(text, is_def)| Some((physical(text, tables)?, text, is_def)))
            .collect();
        let uses = || registers.iter().filter(|operand| !operand.2);
        for (register, ..) in uses().filter(|operand| !has_flag(operand.1, "undef")) {
            read(&mut units, *register);
        }
        for (register, ..) in uses().filter(|operand| has_flag(operand.1, "killed")) {
            set(&mut units, *register, Unit::Ended(index));
        }
        for preserved in parts.operands.iter().filter_map(|it| mask(it, tables)) {
            let old = std::mem::replace(
                &mut units,
                vec![Unit::Clobbered(index); tables.unit_count()],
            );
            for unit in preserved.iter().flat_map(|register| tables.units(register)) {
                units[unit.index()] = old[unit.index()];
            }
        }
        for (is_dead, state) in [(true, Unit::Ended(index)), (false, Unit::Live)] {
            let defs = registers.iter().filter(|operand| operand.2);
            for (register, ..) in defs.filter(|operand| has_flag(operand.1, "dead") == is_dead) {
                set(&mut units, *register, state);
            }
        }
    }
    for &register in live_out {
        read(&mut units, register);
    }
    gaps
}

fn is_annotation(opcode: &str) -> bool {
    opcode == "CFI_INSTRUCTION" || opcode.starts_with("DBG_")
}

/// The registers that an operand preserves, if it is a mask.
fn mask(operand: &str, tables: &Tables) -> Option<RegSet> {
    match pieces(operand)[..] {
        ["CustomRegMask", names] => {
            let names = list(inside(names)).into_iter();
            Some(names.filter_map(|name| physical(name, tables)).collect())
        }
        [name] => Some(tables.named_mask(tables.mask(name)?).1.preserved().clone()),
        _ => None,
    }
}

/// Returns whether the block changed.
fn close(block: &mut Block, gaps: &[Gap], target: &Target) -> bool {
    let tables = &target.tables;
    let old = block.clone();
    let mut definitions = Vec::new();
    for Gap { register, units } in gaps {
        let sigil = target.dialect.syntax.register_sigil;
        let name = format!("{sigil}{}", tables.reg_name(*register));
        for unit in units {
            match *unit {
                Unit::Untouched if !block.live_ins.contains(&name) => {
                    block.live_ins.push(name.clone());
                }
                Unit::Ended(index) => prolong(&mut block.instrs[index], *register, tables),
                Unit::Clobbered(index) => definitions.push((index + 1, name.clone())),
                _ => {}
            }
        }
    }
    definitions.sort();
    definitions.dedup();
    for (index, name) in definitions.into_iter().rev() {
        block.instrs.insert(index, format!("{name} = IMPLICIT_DEF"));
    }
    *block != old
}

fn prolong(instr: &mut String, register: PhysReg, tables: &Tables) {
    let operands = Parts::of(instr, tables).map(|parts| parts.all().collect::<Vec<_>>());
    let flags = (operands.into_iter().flatten())
        .filter(|(text, _)| physical(text, tables).is_some_and(|it| tables.overlaps(it, register)))
        .flat_map(|(text, _)| tokens(text))
        .filter(|word| ["killed", "dead"].contains(word));
    *instr = without(instr, flags);
}

/// A virtual register that is read and has lost its last definition gets one at the entry.
fn define_virtual_registers(function: &mut Function, before: &Function, tables: &Tables) {
    let stem = |name: &str| name.split('.').next().unwrap_or_default().to_owned();
    let definitions = |function: &Function| -> Vec<(String, String)> {
        let instrs = function.instrs().filter(|it| may_have_virtual_register(it));
        let instrs = instrs.filter_map(|it| Parts::of(it, tables));
        let defs = instrs.flat_map(|parts| parts.all().filter(|it| it.1).collect::<Vec<_>>());
        defs.filter(|(text, _)| physical(text, tables).is_none())
            .filter_map(|(text, _)| {
                let name = register_name(text).filter(|name| name.starts_with('%'))?;
                Some((stem(name), text[span(text, name).end..].to_owned()))
            })
            .collect()
    };
    let mut undefined: HashSet<String> = (function.instrs())
        .filter(|instr| may_have_virtual_register(instr))
        .flat_map(|instr| tokens(instr))
        .filter(|token| token.starts_with('%'))
        .map(stem)
        .collect();
    for (name, _) in definitions(function) {
        undefined.remove(&name);
    }
    let lost = definitions(before).into_iter();
    let added = lost
        .filter(|(name, _)| undefined.remove(name))
        .map(|(name, class)| {
            let opcode = ["IMPLICIT_DEF", "G_IMPLICIT_DEF"][usize::from(class.contains('('))];
            format!("{name}{class} = {opcode}")
        });
    if let Some(entry) = function.blocks.first_mut() {
        entry.instrs.splice(..0, added);
    }
}

/// Far quicker than splitting the instruction, and code from after allocation has none.
fn may_have_virtual_register(instr: &str) -> bool {
    let others = ["bb.", "stack.", "fixed-stack.", "const.", "ir."];
    let mut names = instr.split('%').skip(1);
    names.any(|name| !others.iter().any(|kind| name.starts_with(kind)))
}
