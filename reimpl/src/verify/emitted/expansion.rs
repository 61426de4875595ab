//! What the printer or the encoder makes several instructions of may write only what MIR declares, or dead registers.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::encoder::{Fetched, Holding};
use super::items::Portion;
use super::pairing::Cursor;
use super::{Flaw, Reader, revision};
use crate::mir::{Instr, IrFunction};
use crate::verify::liveness::needed_after;
use crate::verify::semantics::{Cell, Extent, Lifter, Op, Pseudo, Signature, Term, UnitSet};

/// How many ways through one expansion are followed.
const MOST_WAYS: usize = 64;

/// A point in an expansion, with what the registers and the stack hold in terms of its start.
#[derive(Clone, Default)]
struct Progress {
    next: usize,
    registers: FxHashMap<Cell, Term>,
    stored: FxHashMap<(Term, u32), Term>,
}

impl<'p> Reader<'p> {
    fn run_between(&self, mut cursor: Cursor, end: u64) -> Vec<Fetched<'p>> {
        std::iter::from_fn(|| (cursor.address < end).then(|| self.fetch(&mut cursor))?).collect()
    }

    /// Where a branch without a relocation goes.
    fn destination(&self, at: &Fetched) -> Option<u64> {
        let desc = self.context.machine.tables.desc(at.instr.opcode);
        let mut places = (0..at.instr.operands.len()).filter(|&it| at.instr.imm(it).is_some());
        let distance = |place| match self.encoder.field(at, place).content {
            Holding::Distance(bytes) => Some(at.address.wrapping_add_signed(bytes)),
            _ => None,
        };
        let target =
            (desc.is_branch() && !desc.may_load()).then(|| places.find_map(distance))??;
        Some(self.image.pointee(at.address).unwrap_or(target))
    }

    /// Whether these bytes can be all of an expansion: they call or leave as it does, and no branch leads out of them.
    pub(super) fn is_whole_expansion(&self, index: usize, start: Cursor, end: u64) -> bool {
        let (machine, run) = (self.context.machine, self.run_between(start, end));
        let Some((instr, _)) = self.items[index].source else {
            return false;
        };
        let (desc, is_sled) = (
            machine.tables.desc(instr.opcode),
            matches!(machine.pseudo(instr), Some(Pseudo::Sled { .. })),
        );
        let desc_of = |at: &Fetched| machine.tables.desc(at.instr.opcode);
        let jumps = |at: &Fetched| {
            desc_of(at).is_branch()
                || desc_of(at).is_return()
                || desc_of(at).is_call()
                || desc_of(at).is_barrier()
        };
        let leaves = !is_sled && (desc.is_return() || desc.is_branch());
        let inner = &run[..run.len().saturating_sub(leaves.into())];
        let stays = |at: &Fetched| {
            self.destination(at)
                .is_none_or(|it| (start.address..=end).contains(&it))
        };
        let may_leave = desc.is_return() || desc.is_branch() || desc.is_barrier() || desc.is_call();
        let goes_far = |at: &Fetched| desc_of(at).is_return() || desc_of(at).is_indirect_branch();
        let callee = |at: &Fetched| {
            at.instr
                .reg(0)
                .filter(|_| desc_of(at).is_call() || goes_far(at))
        };
        let is_register_call = (desc.is_call() || desc.is_indirect_branch())
            && !is_sled
            && instr.defs().all(|it| it.flags.implicit);
        let callees = instr
            .reg(0)
            .filter(|_| is_register_call)
            .zip(run.last().and_then(callee));
        inner.iter().all(stays)
            && (may_leave || !run.iter().any(goes_far))
            && callees.is_none_or(|(wanted, found)| wanted == found)
            && (!leaves
                || !desc.is_barrier()
                || run
                    .last()
                    .is_some_and(|it| jumps(it) && self.destination(it).is_none_or(|to| to != end)))
            && (!desc.is_call()
                || is_sled
                || machine.is_patch_point(instr)
                || run.iter().any(jumps))
    }

    pub(super) fn hold_expansion(&self, index: usize, span: &Range<u64>) -> Result<(), Flaw> {
        let (machine, item) = (self.context.machine, &self.items[index]);
        let is_expanded = match &item.portion {
            Portion::Code(spellings, _) => {
                let is_call =
                    |it: &super::template::Shape| machine.tables.desc(it.opcode).is_call();
                let is_open_call = item.source.is_some_and(|it| {
                    it.0.masks().next().is_some()
                        || machine.tables.desc(it.0.opcode).is_terminator()
                });
                spellings
                    .iter()
                    .any(|it| it.len() > 1 || !is_open_call && it.iter().any(is_call))
            }
            other => matches!(other, Portion::Expansion { .. }),
        };
        let Some((instr, site)) = item.source.filter(|_| is_expanded) else {
            return Ok(());
        };
        let run = self.run_between(
            Cursor {
                address: span.start,
                state: 0,
            },
            span.end,
        );
        let (desc, mut declared) = (machine.tables.desc(instr.opcode), machine.no_units());
        if let Some(mask) = instr.masks().next().filter(|_| !desc.is_return()) {
            declared = machine.all_units();
            declared.difference_with(&machine.claimed_by_operand(mask));
        }
        declared.union_with(&machine.units_written(instr.defs().map(|it| it.reg)));
        let passed = instr
            .uses()
            .filter(|it| it.flags.implicit && !it.flags.undef && desc.is_call());
        let mut arguments = machine.units_of(passed.map(|it| it.reg));
        arguments.difference_with(&machine.exempt);
        let (mut lost, spoilt) = self
            .written(instr, &run, &arguments)
            .ok_or_else(|| Flaw::Doubt("expands to more than can be followed".to_owned()))?;
        lost.difference_with(&declared);
        if !lost.is_clear() {
            let promise = machine.abi.preserved(&self.context.signature, machine);
            lost = needed_after(self.context.function, site, lost, &promise, machine);
        }
        lost.union_with(&spoilt);
        let Some(&register) = machine.registers(&lost, &lost).first() else {
            return Ok(());
        };
        let calls = |at: &Fetched| {
            machine.tables.desc(at.instr.opcode).is_call() && instr.masks().next().is_none()
        };
        let writes = |at: &Fetched| {
            at.instr
                .defs()
                .any(|it| machine.tables.overlaps(it.reg, register))
        };
        let (culprit, verb) = match (run.iter().rposition(writes), run.iter().position(calls)) {
            (Some(place), _) => (&run[place..=place], "overwrites"),
            (_, Some(place)) => (&run[place..=place], "by the ABI may overwrite"),
            _ => (&run[..], "overwrites"),
        };
        let text = format!(
            "expands to code with {}, which {verb} {}. MIR does not declare that, and the value is still needed",
            self.quoted(culprit),
            machine.name(register)
        );
        Err(Flaw::Fault {
            rule: "expansion",
            register: Some(register),
            text,
        })
    }

    /// The units that may have changed when the run ends, and those of `arguments` that may have when it calls.
    fn written(
        &self,
        outer: &Instr,
        run: &[Fetched],
        arguments: &UnitSet,
    ) -> Option<(UnitSet, UnitSet)> {
        let machine = self.context.machine;
        let (mut lost, mut spoilt, mut ways) = (
            machine.no_units(),
            machine.no_units(),
            vec![Progress::default()],
        );
        let names_callee =
            outer.masks().next().is_some() || machine.tables.desc(outer.opcode).is_return();
        for _ in 0..MOST_WAYS {
            let Some(mut way) = ways.pop() else {
                return Some((lost, spoilt));
            };
            let ends_well = loop {
                let Some(at) = run.get(way.next) else {
                    break true;
                };
                way.next += 1;
                let desc = machine.tables.desc(at.instr.opcode);
                if machine.isa.traps().contains(&at.name) {
                    break false;
                }
                let is_last = way.next == run.len();
                if desc.is_call() && names_callee
                    || is_last && machine.tables.desc(outer.opcode).is_return()
                {
                    spoilt.extend(self.changed(&way).intersection(arguments));
                }
                if desc.is_call() && !self.is_jump(at) {
                    self.push_return_address(at, &mut way);
                    lost.union_with(&self.clobbered_by_call(outer, at, names_callee));
                    continue;
                }
                if desc.is_call() {
                    break true;
                }
                self.perform(outer, at, &mut way);
                let target = self.destination(at).filter(|&it| it > at.address);
                if let Some(target) = target {
                    ways.push(Progress {
                        next: run.partition_point(|it| it.address < target),
                        ..way.clone()
                    });
                }
                if desc.is_barrier() && machine.isa.predicate(&at.instr, machine.tables).is_none() {
                    break target.is_none();
                }
            };
            if ends_well {
                lost.union_with(&self.changed(&way));
            }
        }
        None
    }

    /// A call to the next instruction is a way to read the program counter, and no return pops what it pushes.
    fn push_return_address(&self, call: &Fetched, way: &mut Progress) {
        let (machine, terms) = (self.context.machine, self.scope.terms);
        let is_near = call.instr.imm(0) == Some(0)
            && self
                .image
                .relocations(call.address..call.end())
                .next()
                .is_none();
        if machine.roles.call_pushes_return_address && is_near {
            let (cell, bits) = (
                Cell::Register(machine.stack_cell()),
                machine.lanes.bits(machine.stack_cell()),
            );
            let top = way
                .registers
                .entry(cell)
                .or_insert(terms.leaf(Op::Entry(cell), bits));
            *top = terms.insert(
                *top,
                0,
                terms.offset(terms.resize(*top, self.scope.word()), -machine.word),
            );
        }
    }

    /// Some targets have one opcode for both, and write the return address to a register of zeros.
    fn is_jump(&self, at: &Fetched) -> bool {
        at.instr
            .defs()
            .next()
            .is_some_and(|it| self.context.machine.is_zero(it.reg))
    }

    fn clobbered_by_call(&self, outer: &Instr, at: &Fetched, names_callee: bool) -> UnitSet {
        let (machine, plain) = (self.context.machine, IrFunction::default());
        let links = machine
            .tables
            .desc(at.instr.opcode)
            .implicit_defs
            .iter()
            .copied();
        let links = links
            .chain(at.instr.defs().map(|it| it.reg))
            .filter(|&it| !machine.is_stack(it));
        let mut clobbered = machine.units_written(links);
        let (name, is_sled) = (
            machine.opcode(outer),
            matches!(machine.pseudo(outer), Some(Pseudo::Sled { .. })),
        );
        if !names_callee
            && !machine.is_call(outer)
            && !is_sled
            && !self.encoder.calls_thrifty_helper(name)
            || self.is_plain_helper(outer)
        {
            let mut volatile = machine.allocatable.clone();
            let function = &self.context.signature;
            let signature =
                Signature::new(&plain, function.subtarget, machine.target, function.module);
            volatile.difference_with(&machine.abi.preserved(&signature, machine));
            volatile.difference_with(&machine.exempt);
            volatile.difference_with(&machine.units_written(machine.lanes.fixed.iter()));
            clobbered.union_with(&volatile);
        }
        clobbered
    }

    /// A call that MIR knows of, but for which it lists clobbers in place of a mask and a callee.
    fn is_plain_helper(&self, outer: &Instr) -> bool {
        let name = self.context.machine.opcode(outer);
        name.to_ascii_lowercase().contains("tls")
            && outer.masks().next().is_none()
            && !self.encoder.calls_thrifty_helper(name)
    }

    fn perform(&self, outer: &Instr, at: &Fetched, way: &mut Progress) {
        let (terms, bare) = (
            self.scope.terms,
            Instr {
                line: outer.line,
                ..Instr::new(at.instr.opcode, Vec::new())
            },
        );
        let instr = revision::in_place_of(&bare, &at.instr, self.context.machine);
        let step = Lifter::new(self.scope, &instr, &[]).lift();
        let mut loaded = Vec::new();
        let evaluate = |template: Term, loaded: &[Term]| {
            let replace = |term, _: &[Term]| match terms.op(term) {
                Op::Entry(cell) => Some(way.registers.get(&cell).copied().unwrap_or(term)),
                Op::Loaded(place) => loaded.get(usize::from(place)).copied(),
                _ => None,
            };
            terms
                .rewriter(|_, it| it.is_open, replace)
                .rewrite(template)
        };
        for load in &step.loads {
            let known = way
                .stored
                .get(&(evaluate(load.extent.key(), &loaded), load.extent.count()));
            loaded.push(known.map_or(terms.undefined(load.bits), |&it| {
                terms.resize(it, load.bits)
            }));
        }
        let stores = step
            .stores
            .iter()
            .filter(|it| matches!(it.0.extent, Extent::Bytes { .. }));
        let stores = Vec::from_iter(stores.map(|(it, value)| {
            (
                (evaluate(it.extent.key(), &loaded), it.extent.count()),
                evaluate(*value, &loaded),
            )
        }));
        let writes = Vec::from_iter(
            step.writes
                .iter()
                .map(|&(cell, value)| (cell, evaluate(value, &loaded))),
        );
        way.stored.extend(stores);
        way.registers.extend(writes);
    }

    fn changed(&self, way: &Progress) -> UnitSet {
        let (machine, terms) = (self.context.machine, self.scope.terms);
        let mut changed = machine.no_units();
        for (&cell, &value) in &way.registers {
            // Where the program counter is a register, a write to it is a branch.
            let Some(whole) = (match cell {
                Cell::Register(it) => Some(it),
                _ => None,
            })
            .filter(|&it| machine.tables.reg_name(it) != "pc") else {
                continue;
            };
            let entry = terms.leaf(Op::Entry(cell), terms.bits(value));
            let units = machine.units_in(whole).iter();
            let differing = units.filter(|(_, lane)| {
                terms.slice(value, lane.low, lane.bits) != terms.slice(entry, lane.low, lane.bits)
            });
            changed.extend(differing.map(|it| it.0.index()));
        }
        changed
    }
}
