//! The mistakes that a pass can make in one instruction.

use quickcheck::Gen;
use regdiff_reimpl::mir::{FrameRef, Function, Instr, MemBase, ObjectKind, Operand};
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::{Tables, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slip {
    LostCopy,
    LostSpill,
    LostReload,
    WrongSlot,
    WrongSource,
    InvertedBranch,
    SwappedOperands,
    WrongImmediate,
    WrongOffset,
    WrongCallee,
}

/// One instruction of a function, and what takes its place.
#[derive(Clone)]
pub struct Damage {
    pub block: usize,
    pub place: usize,
    pub replacement: Option<Instr>,
}

impl Damage {
    pub fn victim<'f>(&self, intact: &'f Function) -> &'f Instr {
        &intact.blocks[self.block].instrs[self.place]
    }

    pub fn apply(&self, function: &mut Function) {
        let instrs = &mut function.blocks[self.block].instrs;
        instrs.splice(self.place..=self.place, self.replacement.clone());
    }
}

impl Slip {
    pub const ALL: [Self; 10] = [
        Self::LostCopy,
        Self::LostSpill,
        Self::LostReload,
        Self::WrongSlot,
        Self::WrongSource,
        Self::InvertedBranch,
        Self::SwappedOperands,
        Self::WrongImmediate,
        Self::WrongOffset,
        Self::WrongCallee,
    ];

    /// `None` if the function has no instruction that fits.
    pub fn choose(self, function: &Function, target: &Target, g: &mut Gen) -> Option<Damage> {
        let code = Code {
            function,
            tables: &target.tables,
        };
        let blocks = function.blocks.iter().enumerate();
        let places = blocks.flat_map(|(block, body)| {
            (0..body.instrs.len()).map(move |place| (block, place, &body.instrs[..]))
        });
        let edits: Vec<_> = places
            .filter_map(|(block, place, instrs)| {
                Some(Damage {
                    block,
                    place,
                    replacement: code.edit(self, instrs, place)?,
                })
            })
            .collect();
        g.choose(&edits).cloned()
    }
}

struct Code<'a> {
    function: &'a Function,
    tables: &'a Tables,
}

impl Code<'_> {
    /// What takes the place of an instruction, if the slip can happen there and must do harm.
    fn edit(&self, slip: Slip, instrs: &[Instr], place: usize) -> Option<Option<Instr>> {
        let instr = &instrs[place];
        let is_needed = || {
            let result = instr.operands.first().and_then(Operand::as_reg);
            result.is_some_and(|result| {
                result.flags.def && self.is_read(result.reg, &instrs[place + 1..])
            })
        };
        let desc = self.tables.desc(instr.opcode);
        let is_used = || is_needed() || desc.is_branch();
        match (slip, self.slot_access(instr)) {
            (Slip::LostCopy, _) if self.is_copy(instr) && is_needed() => Some(None),
            (Slip::LostSpill, Some((slot, true))) => {
                let count = |stores| self.accesses().filter(|it| it.1 == (slot, stores)).count();
                (count(true) == 1 && count(false) > 0).then_some(None)
            }
            (Slip::LostReload, Some((_, false))) if is_needed() => Some(None),
            (Slip::WrongSlot, Some((slot, false))) if is_needed() => {
                self.misplaced(instr, slot).map(Some)
            }
            (Slip::WrongSource, _) if is_needed() || self.tables.desc(instr.opcode).may_store() => {
                self.misread(instr, &instrs[..place]).map(Some)
            }
            _ if instr.frame_setup || instr.frame_destroy => None,
            (Slip::InvertedBranch, _) => self.inverted(instr).map(Some),
            (Slip::SwappedOperands, _) if is_used() => self.swapped(instr).map(Some),
            (Slip::WrongImmediate, _) if is_used() && instr.mem_operands.is_empty() => {
                self.with_other_immediate(instr, 1).map(Some)
            }
            (Slip::WrongOffset, None) if is_needed() || desc.may_store() => self
                .with_other_immediate(instr, instr.mem_operands.first()?.size? as i64)
                .map(Some),
            (Slip::WrongCallee, _) if desc.is_call() => redirected(instr).map(Some),
            _ => None,
        }
    }

    /// A `COPY` from another register, or what a target makes of one.
    fn is_copy(&self, instr: &Instr) -> bool {
        const MOVES: &str = "COPY MOV8rr MOV16rr MOV32rr MOV64rr MOVAPSrr VMOVAPSrr FMOVSr FMOVDr \
            MOVr tMOVr VMOVS VMOVD FMR LR LGR LER LDR LDR32 VLR";
        // These copy if their other input is zero or the same.
        const OPERATIONS: &str = "ORRWrs ORRXrs ORRv16i8 OR OR8 XXLOR ADDI FSGNJ_S FSGNJ_D";
        let name = self.tables.opcode_name(instr.opcode);
        let is_among = |names: &str| names.split_whitespace().any(|it| it == name);
        let explicit = instr.uses().filter(|it| !it.flags.implicit);
        let mut sources = Vec::from_iter(explicit.map(|it| it.reg));
        sources.retain(|&it| !["wzr", "xzr"].contains(&self.tables.reg_name(it)));
        sources.retain(|&it| !self.tables.is_constant(it));
        sources.dedup();
        let is_neutral = |it: &Operand| it.as_reg().is_some() || it.as_imm() == Some(0);
        let copies = is_among(MOVES)
            || is_among(OPERATIONS) && sources.len() == 1 && instr.operands.iter().all(is_neutral);
        copies && sources.first().copied() != instr.reg(0)
    }

    /// A branch, or an instruction that a late pass gave the condition of one.
    fn inverted(&self, branch: &Instr) -> Option<Instr> {
        const OPPOSITES: &str = "BEQ BNE BLT BGE BLTU BGEU BEQZ BNEZ CBZW CBNZW CBZX CBNZX \
            TBZW TBNZW TBZX TBNZX tCBZ tCBNZ BC BCn BCLR BCLRn";
        const FUSED: &str = "CRJ CGRJ CIJ CGIJ CLRJ CLGRJ CLIJ CLGIJ \
            CRBReturn CGRBReturn CIBReturn CGIBReturn CLRBReturn CLGRBReturn CLIBReturn CLGIBReturn";
        let (name, mut inverted) = (self.tables.opcode_name(branch.opcode), branch.clone());
        let last = branch.operands.iter().rposition(|it| it.as_imm().is_some());
        let declared = &self.tables.desc(branch.opcode).operands;
        let reads_flags = |index: &usize| {
            let next = branch.reg(index + 1);
            next.is_some_and(|it| self.tables.reg_name(it) == "cpsr")
        };
        let predicate = declared.iter().position(|it| it.is_predicate);
        let (code, flipped) = match (name, predicate.filter(reads_flags)) {
            (_, Some(predicate)) => (predicate, 1),
            ("JCC_1" | "Bcc" | "TAILJMPd64_CC" | "TAILJMPd_CC", _) => (last?, 1),
            ("BCC" | "BCCLR", _) => (0, 8),
            ("BRC" | "CondReturn", _) => (1, branch.imm(0)?),
            _ if FUSED.split_whitespace().any(|it| it == name) => (2, 14),
            _ => {
                let names: Vec<&str> = OPPOSITES.split_whitespace().collect();
                inverted.opcode = self
                    .tables
                    .opcode(names[names.iter().position(|it| *it == name)? ^ 1])?;
                return Some(inverted);
            }
        };
        inverted.operands[code] = Operand::imm(branch.imm(code)? ^ flipped);
        Some(inverted)
    }

    /// Of a subtraction, a shift or a comparison for order.
    fn swapped(&self, instr: &Instr) -> Option<Instr> {
        let name = self.tables.opcode_name(instr.opcode);
        let is_source = |&index: &usize| {
            let operand = instr.operands[index].as_reg();
            operand.is_some_and(|it| {
                !it.flags.def && !it.flags.implicit && it.flags.renamable && it.tied_def.is_none()
            })
        };
        let sources: Vec<usize> = (0..instr.operands.len()).filter(is_source).collect();
        let class = |index: usize| {
            Some(
                self.tables
                    .desc(instr.opcode)
                    .operands
                    .get(index)?
                    .class(true),
            )
        };
        let is_ordered = [
            "SUB", "SLL", "SRL", "SRA", "SLT", "BLT", "BGE", "SRK", "SGRK",
        ]
        .iter()
        .any(|it| name.contains(it));
        let &[one, other] = &sources[..] else {
            return None;
        };
        let mut swapped = instr.clone();
        swapped.operands.swap(one, other);
        (is_ordered
            && class(one) == class(other)
            && instr.reg(one) != instr.reg(other)
            && instr.mem_operands.is_empty())
        .then_some(swapped)
    }

    /// The first immediate that is a value or an offset, and no condition, scale or size of a call.
    fn with_other_immediate(&self, instr: &Instr, more: i64) -> Option<Instr> {
        let (desc, name) = (
            self.tables.desc(instr.opcode),
            self.tables.opcode_name(instr.opcode),
        );
        let is_scale = |index: usize| {
            name.starts_with("LEA") && instr.operands.len() > 5 && index == 2
                || index > 0
                    && desc
                        .operands
                        .get(index - 1..index + 4)
                        .is_some_and(|run| run.iter().all(|it| it.is_memory))
        };
        let is_plain = |&index: &usize| {
            instr.imm(index).is_some()
                && desc.operands.get(index).is_some_and(|it| !it.is_predicate)
                && !is_scale(index)
        };
        let index = (0..instr.operands.len()).find(is_plain).filter(|_| {
            !desc.is_call()
                && !desc.is_branch()
                && !name.starts_with("SEL")
                && !name.starts_with("LOC")
        })?;
        let mut changed = instr.clone();
        changed.operands[index] = Operand::imm(if more == 1 {
            instr.imm(index)? ^ 1
        } else {
            instr.imm(index)? + more
        });
        instr
            .regs()
            .all(|it| it.flags.renamable || it.flags.implicit || !it.flags.def)
            .then_some(changed)
    }

    /// Whether the next instruction that names the register reads it.
    fn is_read(&self, reg: PhysReg, rest: &[Instr]) -> bool {
        let overlaps = |other| self.tables.overlaps(reg, other);
        let next = rest
            .iter()
            .find(|instr| instr.regs().any(|it| overlaps(it.reg)));
        next.is_some_and(|next| next.uses().any(|it| overlaps(it.reg) && !it.flags.undef))
    }

    /// The slot of a spill (`true`) or a reload of one of the program's values.
    fn slot_access(&self, instr: &Instr) -> Option<(FrameRef, bool)> {
        let [access] = &*instr.mem_operands else {
            return None;
        };
        let MemBase::Frame(id) = access.base else {
            return None;
        };
        let slot = self.function.frame.object(id)?;
        (slot.kind == ObjectKind::SpillSlot && slot.callee_saved.is_none() && !id.fixed)
            .then_some((id, access.store))
    }

    fn accesses(&self) -> impl Iterator<Item = (&Instr, (FrameRef, bool))> {
        (self.function.instrs()).filter_map(|instr| Some((instr, self.slot_access(instr)?)))
    }

    /// A reload with the address of another one.
    fn misplaced(&self, reload: &Instr, slot: FrameRef) -> Option<Instr> {
        let mut others = self.accesses();
        let (other, _) =
            others.find(|(other, access)| other.opcode == reload.opcode && access.0 != slot)?;
        let mut misplaced = reload.clone();
        for (operand, other) in misplaced.operands.iter_mut().zip(&other.operands) {
            if operand.as_reg().is_none() {
                operand.clone_from(other);
            }
        }
        (misplaced != *reload).then_some(misplaced)
    }

    /// The instruction with one input from the last register of its kind that another operation wrote.
    fn misread(&self, instr: &Instr, earlier: &[Instr]) -> Option<Instr> {
        if instr.frame_setup || instr.frame_destroy {
            return None;
        }
        let (index, source) = instr
            .operands
            .iter()
            .enumerate()
            .find_map(|(index, operand)| {
                let source = operand.as_reg()?;
                let is_free =
                    !source.flags.def && !source.flags.implicit && source.tied_def.is_none();
                (is_free && source.flags.renamable && !source.flags.undef)
                    .then_some((index, source.reg))
            })?;
        let classes = self.tables.classes().map(|(_, class)| &class.members);
        let class = classes
            .filter(|members| members.contains(source))
            .max_by_key(|members| members.iter().count())?;
        let is_computed = |instr: &&Instr| {
            instr.uses().next().is_some()
                && self.tables.opcode_name(instr.opcode) != "COPY"
                && !self.is_copy(instr)
        };
        let other = (earlier.iter().rev().filter(is_computed))
            .filter_map(|instr| {
                instr
                    .defs()
                    .find(|def| !def.flags.implicit && def.flags.renamable)
            })
            .find(|def| class.contains(def.reg) && !self.tables.overlaps(def.reg, source))?;
        let mut misread = instr.clone();
        if let Operand::Reg(operand) = &mut misread.operands[index] {
            operand.reg = other.reg;
        }
        Some(misread)
    }
}

fn redirected(call: &Instr) -> Option<Instr> {
    let mut redirected = call.clone();
    let symbol = redirected
        .operands
        .iter_mut()
        .find_map(|operand| match operand {
            Operand::Symbol(symbol) => Some(symbol),
            _ => None,
        })?;
    symbol.text = symbol.text.replacen(&*symbol.name, "another", 1).into();
    symbol.name = "another".into();
    Some(redirected)
}
