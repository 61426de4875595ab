//! Reads and writes of registers, lane by lane.

use smallvec::SmallVec;

use super::Lifter;
use crate::mir::{Operand, RegFlags};
use crate::reg::PhysReg;
use crate::target::{ClassId, Opcode};
use crate::verify::semantics::isa::Rest;
use crate::verify::semantics::registers::Lane;
use crate::verify::semantics::scope::Reading;
use crate::verify::semantics::term::{Cell, List, Op, Term};

/// The lanes that an operand names, lowest first, each with the cell that holds it.
#[derive(Clone, Default)]
pub struct View {
    pub lanes: SmallVec<[(Cell, Lane); 1]>,
    /// How many of their bits its class takes.
    pub bits: u32,
}

impl View {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.lanes.iter().any(|&(cell, lane)| {
            other.lanes.iter().any(|&(other_cell, other_lane)| {
                let whole = lane.whole;
                cell == other_cell
                    && lane.overlaps(Lane {
                        whole,
                        ..other_lane
                    })
            })
        })
    }
}

impl Lifter<'_> {
    pub(super) fn physical_view(&self, reg: PhysReg) -> View {
        let lanes = &self.scope.machine.lanes;
        let cells = lanes
            .of(reg)
            .iter()
            .map(|&lane| (Cell::Register(lane.whole), lane));
        View {
            lanes: cells.collect(),
            bits: lanes.bits(reg),
        }
    }

    /// Of a register operand. Empty for any other.
    pub fn view(&self, index: usize) -> View {
        let part = match self.instr.operands.get(index) {
            Some(Operand::Virtual(reg)) => reg.sub_register(),
            _ => None,
        };
        self.view_of_part(index, part)
    }

    /// Of a register operand's part with this sub-register index, or of all of the register.
    pub(super) fn view_of_part(&self, index: usize, part: Option<&str>) -> View {
        let lanes = &self.scope.machine.lanes;
        let view = match self.instr.operands.get(index) {
            Some(Operand::Reg(operand)) => part
                .map_or(Some(operand.reg), |part| lanes.part(operand.reg, part))
                .map(|reg| self.physical_view(reg))
                .filter(|view| {
                    !view.lanes.is_empty()
                        || operand.reg == PhysReg::NONE
                        || self.tables.is_artificial(operand.reg)
                }),
            Some(Operand::Virtual(reg)) => (|| {
                let (number, class) = self.scope.virtuals[&*reg.name];
                let [all, named] = lanes.representative(class?, part)?;
                let cell_of = |lane: &Lane| {
                    let member = lanes
                        .of(all)
                        .iter()
                        .position(|one| one.whole == lane.whole)?
                        as u8;
                    Some((Cell::Virtual { number, member }, *lane))
                };
                Some(View {
                    lanes: lanes.of(named).iter().map(cell_of).collect::<Option<_>>()?,
                    bits: lanes.narrowed(lanes.bits(named), class.filter(|_| part.is_none())),
                })
            })(),
            _ => Some(View::default()),
        };
        view.unwrap_or_else(|| {
            self.cannot_follow("names a register without a class, or a part that it lacks");
            View::default()
        })
    }

    pub fn flags(&self, index: usize) -> RegFlags {
        let operand = self.instr.operands.get(index);
        operand.and_then(Operand::reg_flags).unwrap_or_default()
    }

    pub fn is_virtual(&self, index: usize) -> bool {
        matches!(self.instr.operands.get(index), Some(Operand::Virtual(_)))
    }

    /// A virtual register has no hardware, so its flags always count.
    pub(super) fn trusts_flags_of(&self, index: usize) -> bool {
        self.scope.reading == Reading::Flags || self.is_virtual(index)
    }

    pub(super) fn register_operands(&self, defs: bool) -> impl Iterator<Item = usize> {
        let operands = self.instr.operands.iter().enumerate();
        operands
            .filter(move |(_, operand)| {
                operand
                    .reg_flags()
                    .is_some_and(|flags| flags.def == defs && !flags.debug)
            })
            .map(|(index, _)| index)
            .filter(|&index| !self.is_absent(index))
    }

    /// Whether two operands name the same register. If just one of two inputs is `undef`, a pass may change the other.
    pub fn same(&self, one: usize, other: usize) -> bool {
        let lanes = self.view(one).lanes;
        let is_loose = |index| self.flags(index).undef && self.trusts_flags_of(index);
        let are_inputs = !self.flags(one).def && !self.flags(other).def;
        !lanes.is_empty()
            && lanes == self.view(other).lanes
            && !(are_inputs && is_loose(one) != is_loose(other))
    }

    /// The name of the whole register that an operand is in, or is laid out like.
    pub fn bank(&self, index: usize) -> &str {
        let lanes = self.view(index).lanes;
        lanes
            .first()
            .map_or("", |(_, lane)| self.tables.reg_name(lane.whole))
    }

    /// How many bits another opcode's operand has.
    pub fn width_in(&self, opcode: Opcode, index: usize) -> Option<u32> {
        let lanes = &self.scope.machine.lanes;
        let class = self
            .tables
            .desc(opcode)
            .operands
            .get(index)?
            .class(self.target.triple.is_64_bit())?;
        Some(lanes.narrowed(
            lanes.bits(lanes.representative(class, None)?[0]),
            Some(class),
        ))
    }

    /// How many bits of a register operand the opcode reads or writes.
    pub fn width(&self, index: usize) -> u32 {
        self.declared_bits(index, &self.view(index))
    }

    fn declared_bits(&self, index: usize, view: &View) -> u32 {
        let declared = self
            .desc()
            .operands
            .get(index)
            .filter(|_| !self.flags(index).implicit);
        let class = declared.and_then(|operand| operand.class(self.target.triple.is_64_bit()));
        let class = class.or_else(|| self.class_in_assembly(index));
        self.scope.machine.lanes.narrowed(view.bits, class)
    }

    /// A tied input has the class of its output.
    fn class_in_assembly(&self, index: usize) -> Option<ClassId> {
        let operand = self
            .instr
            .operands
            .get(index)
            .filter(|_| self.is_assembly())?
            .as_reg()?;
        let index = operand.tied_def.map_or(index, usize::from);
        let class = self
            .instr
            .asm_groups()
            .find(|it| it.operands.contains(&index))?
            .class()?;
        Some(self.tables.classes().nth(class.into())?.0)
    }

    /// What a cell holds before the instruction.
    pub(super) fn cell(&self, cell: Cell, lane: Lane) -> Term {
        let machine = self.scope.machine;
        let bits = machine.lanes.bits(lane.whole);
        if let Cell::Register(whole) = cell {
            if machine.is_zero(whole) {
                return self.constant(0, bits);
            }
            if let Some(&(_, address)) = self.addresses.iter().find(|known| known.0 == whole) {
                return self.resize(address, bits);
            }
        }
        self.leaf(Op::Entry(cell), bits)
    }

    pub(super) fn read(&self, view: &View) -> Term {
        let part = |&(cell, lane)| self.slice(self.cell(cell, lane), lane.low, lane.bits);
        let all = match &view.lanes[..] {
            [only] => part(only),
            lanes => self.concat(&List::from_iter(lanes.iter().map(part))),
        };
        self.resize(all, view.bits)
    }

    pub(super) fn read_operand(&self, index: usize) -> Term {
        if self.is_absent(index) {
            return self.constant(0, self.word());
        }
        // An encoding has one field for two tied operands.
        let tied = self.instr.operands[index]
            .as_reg()
            .and_then(|operand| operand.tied_def);
        let tied = tied.map(usize::from).filter(|&def| !self.is_virtual(def));
        let source = tied.filter(|&def| !self.is_absent(def) && !self.flags(index).implicit);
        let view = self.view(source.unwrap_or(index));
        let bits = self.declared_bits(index, &view);
        let is_overwritten = tied.is_none()
            && self.register_operands(true).any(|def| {
                self.flags(def).early_clobber
                    && !self.is_tied(def)
                    && self.view(def).overlaps(&view)
            });
        match is_overwritten
            || self.is_flagged_undefined(index, &view)
            || self.is_no_register(index)
        {
            true => self.undefined(bits),
            false => self.resize(self.read(&view), bits),
        }
    }

    /// Where a class leaves out register 0, as those of base registers do, its number means something else.
    fn is_no_register(&self, index: usize) -> bool {
        let is_first = |reg: &PhysReg| {
            self.tables.encoding(*reg) == 0
                && !self.tables.is_constant(*reg)
                && !self.scope.machine.is_zero(*reg)
        };
        let declared = self
            .desc()
            .operands
            .get(index)
            .filter(|operand| operand.is_memory || !self.desc().is_pseudo());
        let class = declared
            .filter(|_| !self.flags(index).implicit)
            .and_then(|operand| operand.class(self.target.triple.is_64_bit()));
        self.instr
            .reg(index)
            .filter(is_first)
            .zip(class)
            .is_some_and(|(reg, class)| {
                let members = &self.tables.class(class).members;
                let is_like = |member| {
                    self.tables.encoding(member) == 0 && !self.scope.machine.is_zero(member)
                };
                !members.contains(reg)
                    && !members.iter().any(is_like)
                    && self.tables.in_allocatable_class(reg)
            })
    }

    /// The def that a use of a virtual register says it is tied to.
    pub(super) fn tied_def(&self, index: usize) -> Option<usize> {
        let Operand::Virtual(reg) = self.instr.operands.get(index)? else {
            return None;
        };
        reg.suffix
            .split_once("(tied-def ")?
            .1
            .trim_end_matches(')')
            .parse()
            .ok()
    }

    /// Whether a use is tied to this def.
    fn is_tied(&self, def: usize) -> bool {
        let mut operands = self.instr.operands.iter().enumerate();
        operands.any(|(index, operand)| match operand {
            Operand::Reg(reg) => reg.tied_def == Some(def as u16),
            Operand::Virtual(reg) => !reg.flags.def && self.same(index, def),
            _ => false,
        })
    }

    /// A wide move flags its source `undef` and names the part that matters in another operand.
    pub(super) fn is_flagged_undefined(&self, index: usize, view: &View) -> bool {
        let mut uses = self.register_operands(false);
        self.flags(index).undef
            && self.trusts_flags_of(index)
            && !uses.any(|other| {
                self.flags(other).implicit
                    && !self.flags(other).undef
                    && self.view(other).overlaps(view)
            })
    }

    pub fn register(&self, reg: PhysReg) -> Term {
        self.read(&self.physical_view(reg))
    }

    /// The value of the physical register with this name.
    pub fn named(&self, name: &str) -> Term {
        let reg = self.tables.reg(name).unwrap_or_default();
        let is_loose = |index: usize| {
            let flags = self.flags(index);
            flags.undef
                && flags.implicit
                && !flags.def
                && self.instr.reg(index) == Some(reg)
                && self.is_flagged_undefined(index, &self.view(index))
        };
        let value = self.register(reg);
        match self.is_earlier() && (0..self.instr.operands.len()).any(is_loose) {
            true => self.undefined(self.bits(value)),
            false => value,
        }
    }

    /// Writes a register operand, and does to the rest of its register what the hardware does.
    pub fn set(&self, index: usize, value: Term) {
        let view = self.view(index);
        let value = self.resize(value, self.declared_bits(index, &view));
        self.start_def(index);
        self.write(&view, value, None);
    }

    pub fn set_register(&self, reg: PhysReg, value: Term) {
        let view = self.physical_view(reg);
        let listed = self
            .register_operands(true)
            .filter(|&def| self.view(def).overlaps(&view));
        let listed: SmallVec<[usize; 4]> = listed.collect();
        self.out.borrow_mut().defined.extend(listed);
        self.write(&view, value, None);
    }

    pub fn set_named(&self, name: &str, value: Term) {
        self.set_register(self.tables.reg(name).unwrap_or_default(), value);
    }

    /// Notes that an operand is written. Of a virtual register, only a plain partial def keeps anything.
    pub(super) fn start_def(&self, index: usize) {
        self.out.borrow_mut().defined.push(index);
        if let Some(Operand::Virtual(reg)) = self.instr.operands.get(index)
            && (reg.flags.undef || reg.sub_register().is_none())
        {
            for (cell, lane) in self.view_of_part(index, None).lanes {
                // Another def of the same instruction may have written a part already.
                if self.written(cell).is_none() {
                    self.put(
                        cell,
                        lane,
                        self.undefined(self.scope.machine.lanes.bits(lane.whole)),
                    );
                }
            }
        }
    }

    pub(super) fn rest(&self, lane: Lane) -> Rest {
        let whole = self.tables.reg_name(lane.whole);
        let facts = self.scope.machine.isa;
        match facts.keeps_every_rest(&self.scope.signature) {
            true => Rest::Kept,
            false => facts.rest(whole, lane.bits, self.name),
        }
    }

    /// With a `source`, this is a copy, which may be left out: it zeroes nothing of its own.
    pub(super) fn write(&self, view: &View, value: Term, source: Option<&View>) {
        let mut start = 0;
        for (member, &(cell, lane)) in view.lanes.iter().enumerate() {
            let part = self.slice(value, start, lane.bits);
            start += lane.bits;
            let bits = self.scope.machine.lanes.bits(lane.whole);
            let end = lane.low + lane.bits;
            if lane.bits == bits {
                self.put(cell, lane, part);
                continue;
            }
            let around = match self.rest(lane) {
                Rest::Kept => self.pending(cell, lane),
                Rest::Undefined => self.undefined(bits),
                Rest::Zeroed => match source.map(|source| source.lanes.get(member)) {
                    None => self.constant(0, bits),
                    Some(Some(&(from, other)))
                        if (other.low, other.bits) == (lane.low, lane.bits) =>
                    {
                        let old = self.cell(from, other);
                        match self.bits(old) == bits {
                            true => self.insert(
                                old,
                                end,
                                self.residue(self.slice(old, end, bits - end)),
                            ),
                            false => self.undefined(bits),
                        }
                    }
                    Some(_) => self.undefined(bits),
                },
            };
            self.put(cell, lane, self.insert(around, lane.low, part));
        }
    }

    /// Writes just these lanes.
    pub(super) fn write_lanes(&self, view: &View, value: Term) {
        let mut start = 0;
        for &(cell, lane) in &view.lanes {
            let part = self.slice(value, start, lane.bits);
            start += lane.bits;
            self.put(
                cell,
                lane,
                self.insert(self.pending(cell, lane), lane.low, part),
            );
        }
    }

    fn written(&self, cell: Cell) -> Option<Term> {
        Some(
            self.out
                .borrow()
                .step
                .writes
                .iter()
                .find(|write| write.0 == cell)?
                .1,
        )
    }

    /// What a cell holds after the writes so far.
    pub(super) fn pending(&self, cell: Cell, lane: Lane) -> Term {
        self.written(cell).unwrap_or_else(|| self.cell(cell, lane))
    }

    pub(super) fn put(&self, cell: Cell, lane: Lane, value: Term) {
        let machine = self.scope.machine;
        if matches!(cell, Cell::Register(_))
            && (machine.is_zero(lane.whole) || machine.lanes.ignored.contains(lane.whole))
        {
            return;
        }
        let writes = &mut self.out.borrow_mut().step.writes;
        match writes.iter_mut().find(|write| write.0 == cell) {
            Some(write) => write.1 = value,
            None => writes.push((cell, value)),
        }
    }

    /// Whether an operand only tells liveness about a register around another operand's.
    pub(super) fn is_liveness_note(&self, index: usize) -> bool {
        let flags = self.flags(index);
        if !flags.implicit || self.is_declared(index) || self.passes_by_convention() {
            return false;
        }
        let view = self.view(index);
        let mut others = self
            .register_operands(true)
            .chain(self.register_operands(false));
        self.is_virtual(index)
            || others.any(|other| {
                (!self.flags(other).implicit || self.is_declared(other))
                    && self.view(other).overlaps(&view)
            })
    }

    /// Whether the opcode itself has this implicit operand.
    pub(super) fn is_declared(&self, index: usize) -> bool {
        let desc = self.desc();
        let declared = match self.flags(index).def {
            true => &desc.implicit_defs,
            false => &desc.implicit_uses,
        };
        self.instr
            .reg(index)
            .is_some_and(|reg| declared.contains(&reg))
    }

    pub(super) fn passes_by_convention(&self) -> bool {
        self.desc().is_call() || self.desc().is_return() || self.is_assembly()
    }

    /// An implicit def of a wider register says that its other lanes are undefined, unless they are read too.
    pub(super) fn forget_implied_lanes(&self) {
        for def in self
            .register_operands(true)
            .filter(|&def| self.is_liveness_note(def))
        {
            self.out.borrow_mut().defined.push(def);
            let mut others = self
                .register_operands(true)
                .chain(self.register_operands(false));
            if self.is_virtual(def)
                && !others.any(|it| it != def && self.view(it).overlaps(&self.view(def)))
            {
                self.start_def(def);
            }
            if !self.trusts_flags_of(def) || self.is_virtual(def) {
                continue;
            }
            let view = self.view(def);
            let is_kept = self
                .register_operands(false)
                .any(|other| self.flags(other).implicit && self.view(other).overlaps(&view));
            if !is_kept && self.is_written_at_once(&view) {
                self.write_lanes(&view, self.undefined(view.bits));
            }
        }
    }

    /// Other registers are copied by a run of moves, of which any one may claim to define all.
    pub(super) fn is_written_at_once(&self, view: &View) -> bool {
        view.lanes.len() == 1 && !self.scope.machine.isa.copies_in_pieces()
    }

    /// The hardware writes what the opcode declares, even if a pass has dropped the operand.
    pub(super) fn clobber_unlisted_defs(&self) {
        let (machine, desc) = (self.scope.machine, self.desc());
        // An optional def stands for the declared one, and says whether it happens.
        if self.scope.is_earlier || desc.operands.iter().any(|it| it.is_optional_def) {
            return;
        }
        for &reg in &desc.implicit_defs {
            let view = self.physical_view(reg);
            let is_listed = self
                .instr
                .defs()
                .any(|def| self.tables.overlaps(def.reg, reg));
            let is_written = view.lanes.iter().any(|lane| self.written(lane.0).is_some());
            if !is_listed && !is_written && machine.lanes.whole(reg) != machine.stack_cell() {
                self.write_lanes(&view, self.undefined(view.bits));
            }
        }
    }

    pub(super) fn undefined_defs(&self) -> impl Iterator<Item = usize> {
        self.register_operands(true)
            .filter(|def| !self.out.borrow().defined.contains(def))
    }
}
