//! An instruction's step, with its writes to cells sorted into the registers and units that they reach.

use smallvec::SmallVec;

use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::semantics::units::Unit;
use crate::verify::semantics::{
    Access, Cell, Extent, Hash, HashPlace, Kind, Lane, Lifter, Machine, Note, Op, Scope, Step,
    Term, Terms,
};

pub struct Lifted<'a> {
    pub instr: &'a Instr,
    pub step: Step,
    pub writes: SmallVec<[Write; 1]>,
}

/// What becomes of one cell.
pub struct Write {
    /// The register that the instruction names for it, if it names one.
    pub reg: PhysReg,
    pub is_listed: bool,
    /// Those that it overwrites.
    pub units: SmallVec<[Unit; 4]>,
    /// The registers in the cell whose values are worth following. None has one after a call or assembly.
    pub values: SmallVec<[(PhysReg, Term); 1]>,
}

impl<'a> Lifted<'a> {
    pub fn new(instr: &'a Instr, scope: &Scope) -> Self {
        let machine = scope.machine;
        let is_annotation = machine.is_annotation(instr);
        let mut lifted = Self {
            instr,
            step: match is_annotation {
                true => Step::default(),
                false => Lifter::new(scope, instr, &[]).lift(),
            },
            writes: SmallVec::new(),
        };
        if is_annotation {
            return lifted;
        }
        for place in 0..lifted.step.writes.len() {
            if let (Cell::Register(whole), term) = lifted.step.writes[place] {
                lifted.add_write(whole, term, scope);
            }
        }
        lifted.add_clobbers(machine);
        lifted.keep_sealed(scope);
        lifted
    }

    /// Whether a convention, and not the processor, says what it does to its defs.
    fn goes_by_convention(&self, machine: &Machine) -> bool {
        self.instr.masks().next().is_some() || machine.kind(self.instr) == Kind::InlineAsm
    }

    fn add_write(&mut self, whole: PhysReg, term: Term, scope: &Scope) {
        let (machine, terms, instr) = (scope.machine, scope.terms, self.instr);
        let lanes = &machine.lanes;
        let lane_of = |(low, part)| Lane {
            whole,
            low,
            bits: terms.bits(part),
        };
        let changed: SmallVec<[(Lane, Term); 2]> = (terms.parts(term))
            .map(|part| (lane_of(part), part.1))
            .filter(|&(lane, part)| lane_read_by(terms, part) != Some(lane))
            .collect();
        let is_inside = |reg| matches!(lanes.of(reg), [lane] if lane.whole == whole);
        let listed = instr.defs().find(|def| is_inside(def.reg));
        let scalar = machine.scalar_register(whole, instr);
        let mut write = Write {
            reg: listed.map(|def| def.reg).or(scalar).unwrap_or(whole),
            is_listed: (instr.defs()).any(|def| machine.tables.overlaps(def.reg, whole)),
            units: (machine.units_in(whole).iter())
                .filter(|unit| changed.iter().any(|part| part.0.overlaps(unit.1)))
                .map(|unit| unit.0)
                .collect(),
            values: SmallVec::new(),
        };
        let is_garbage = |&(_, part): &(Lane, Term)| {
            let op = terms.op(terms.unsliced(part).0);
            matches!(
                op,
                Op::Outcome(_) | Op::Opaque { .. } | Op::Undefined | Op::Constant(_)
            )
        };
        let is_assembly = machine.kind(instr) == Kind::InlineAsm;
        let is_call = machine.is_call(instr) || instr.masks().next().is_some();
        let is_status =
            !machine.tables.in_allocatable_class(write.reg) && whole != machine.link_cell();
        let bits_of = |reg| match lanes.of(reg) {
            [lane] => terms.slice(term, lane.low, lane.bits),
            _ => term,
        };
        if changed.is_empty() {
            write.units = machine.units.of(write.reg).into();
            write.values.push((write.reg, bits_of(write.reg)));
        } else if (is_assembly || is_call && write.is_listed) && changed.iter().all(is_garbage) {
            // The mask speaks for the rest of the cell.
            if is_call {
                let defs = || instr.defs().map(|def| machine.units.written_by(def.reg));
                write
                    .units
                    .retain(|unit| defs().any(|units| units.contains(unit)));
            }
        } else if is_call && is_status && changed.iter().all(is_garbage) {
            // What a callee does to a status register is for the mask to say.
            return;
        } else if scalar.is_none() && is_load(terms, term) {
            let reg = lanes.register(lane_of((0, term)), instr);
            write.values.push((reg.unwrap_or(whole), term));
        } else {
            // What a load or a move extends is no copy of a narrower register.
            let named = listed.filter(|def| scalar.is_some() && !def.flags.implicit);
            let least = named.map_or(0, |def| lanes.bits(def.reg));
            let copies = changed.iter().filter(|&&(lane, part)| {
                lane.bits >= least && (is_load(terms, part) || lane_read_by(terms, part).is_some())
            });
            let copies =
                copies.filter_map(|&(lane, part)| Some((lanes.register(lane, instr)?, part)));
            write
                .values
                .extend(copies.filter(|copy| Some(copy.0) != scalar));
            let is_flags = |it: &(_, Term)| {
                is_status && !machine.is_stack(whole) && terms.op(it.1) == Op::Concat
            };
            write.values.extend(
                scalar
                    .map(|reg| (reg, bits_of(reg)))
                    .filter(|it| !is_flags(it)),
            );
        }
        self.writes.push(write);
    }

    /// A step takes a call and assembly to give back some of their defs, which is for the walk to decide.
    fn add_clobbers(&mut self, machine: &Machine) {
        if !self.goes_by_convention(machine) {
            return;
        }
        for def in self.instr.defs() {
            let is_written = |lane: &Lane| {
                let mut writes = self.step.writes.iter();
                writes.any(|write| write.0 == Cell::Register(lane.whole))
            };
            if !machine.lanes.of(def.reg).iter().any(is_written) {
                self.writes.push(Write {
                    reg: def.reg,
                    is_listed: true,
                    units: machine.units.written_by(def.reg).into(),
                    values: SmallVec::new(),
                });
            }
        }
    }

    /// A mark leaves a register the value that it had, and a hash is followed as such.
    fn keep_sealed(&mut self, scope: &Scope) {
        let machine = scope.machine;
        for &note in &self.step.notes {
            let reg = match note {
                Note::Marks(reg, _) | Note::Unmarks(reg, _) => reg,
                Note::Hashes(Hash {
                    place: HashPlace::Register(reg),
                    ..
                }) => reg,
                _ => continue,
            };
            self.writes
                .retain(|write| !machine.tables.overlaps(write.reg, reg));
            let old = Lifter::new(scope, self.instr, &[]).register(reg);
            self.writes.push(Write {
                reg,
                is_listed: true,
                units: machine.units.written_by(reg).into(),
                values: [(reg, old)].into(),
            });
        }
    }

    /// Its loads and then its stores, as far as their addresses are known. An opaque one has no size.
    pub fn accesses(&self) -> impl Iterator<Item = (Term, Option<i64>)> {
        let stores = self.step.stores.iter().map(|store| &store.0);
        self.step.loads.iter().chain(stores).filter_map(place_of)
    }

    /// What it sets the stack pointer to. A call and assembly leave that as it was, unless they say how not.
    pub fn new_stack(&self, machine: &Machine) -> Option<Term> {
        let write = self.writes.iter().find(|it| machine.is_stack(it.reg))?;
        Some(write.values.last()?.1)
    }

    /// The constant that it adds to the stack pointer, if that is all that it does to it.
    pub fn stack_change(&self, terms: &Terms, machine: &Machine) -> Option<i64> {
        let (old, change) = terms.unoffset(unextended(terms, self.new_stack(machine)?));
        machine
            .is_stack(self.register(old, terms, machine)?)
            .then_some(change)
    }

    /// The registers that `term` reads, each as wide as an address.
    pub fn registers_in(&self, term: Term, terms: &Terms, machine: &Machine) -> Vec<PhysReg> {
        let mut found = Vec::new();
        terms.visit(&[term], |part| {
            if let Op::Entry(Cell::Register(whole)) = terms.op(part) {
                found.push(machine.scalar_register(whole, self.instr).unwrap_or(whole));
            }
            true
        });
        found
    }

    /// The register of which `term` is just the value.
    pub fn register(&self, term: Term, terms: &Terms, machine: &Machine) -> Option<PhysReg> {
        machine
            .lanes
            .register(lane_read_by(terms, term)?, self.instr)
    }
}

/// The address of an access, with its size unless it is opaque.
pub fn place_of(access: &Access) -> Option<(Term, Option<i64>)> {
    match access.extent {
        Extent::Bytes { address, count } => Some((address, Some(count.into()))),
        Extent::Opaque { near, .. } => Some((near?, None)),
    }
}

/// The vector of which `term` has the elements in the opposite order, and their size.
pub fn unreversed(terms: &Terms, term: Term) -> Option<(Term, u32)> {
    let is_vector = terms.op(term) == Op::Concat && terms.bits(term) > 64;
    let last = is_vector.then(|| terms.argument(term))?;
    let ((whole, low), size) = (terms.unsliced(last), terms.bits(last));
    (low > 0 && terms.reverse(whole, size) == term).then_some((whole, size))
}

/// Whether it is all that a load reads, and no more.
pub fn is_load(terms: &Terms, term: Term) -> bool {
    let term = unreversed(terms, term).map_or(term, |it| it.0);
    matches!(terms.op(term), Op::Loaded(_))
}

/// The bits of a physical register that `term` is, if it is no more than that.
pub fn lane_read_by(terms: &Terms, term: Term) -> Option<Lane> {
    let (all, low) = terms.unsliced(term);
    match terms.op(all) {
        Op::Entry(Cell::Register(whole)) => Some(Lane {
            whole,
            low,
            bits: terms.bits(term),
        }),
        _ => None,
    }
}

/// A term without the zeros that extend it.
pub fn unextended(terms: &Terms, term: Term) -> Term {
    match (terms.op(term), &terms.arguments(term)[..]) {
        (Op::Concat, &[low, top]) if terms.as_constant(top) == Some(0) => low,
        _ => term,
    }
}
