//! The latencies of instructions and edges: LLVM's `TargetSchedModel`.

use super::Unsupported;
use super::step::{Role, Step};
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;
use crate::target::Tables;
use crate::target::sched::{CpuModel, OperandShape, Schedule, Timing};

/// A scheduled step of a region.
pub(super) struct Node<'a> {
    pub instr: &'a Instr,
    pub step: Step,
    pub latency: u32,
    timing: Option<&'a Timing>,
    /// The latency of any def that the timing does not list.
    fallback: u32,
}

pub(super) struct Latencies<'a> {
    tables: &'a Tables,
    schedule: &'a Schedule,
    cpu: &'a CpuModel,
}

impl<'a> Latencies<'a> {
    pub fn new(tables: &'a Tables, schedule: &'a Schedule, cpu: &'a CpuModel) -> Self {
        Self {
            tables,
            schedule,
            cpu,
        }
    }

    pub fn node(&self, instr: &'a Instr, step: Step) -> Result<Node<'a>, Unsupported> {
        let class = self.schedule.class(instr.opcode);
        let timing = self
            .cpu
            .timing(instr.opcode, class, |index| shape(instr, index))
            .ok_or_else(|| Unsupported::Latency {
                line: instr.line,
                opcode: self.tables.opcode_name(instr.opcode).to_owned(),
            })?;
        let fallback = if self.schedule.is_transient(instr.opcode) {
            0
        } else if step.loads {
            self.cpu.load_latency
        } else if self.schedule.is_slow(instr.opcode) {
            self.cpu.slow_latency
        } else {
            1
        };
        let latency = match step.role {
            Role::Bundle(_) => 1,
            _ => timing.map_or(fallback, |timing| timing.latency),
        };
        Ok(Node {
            instr,
            step,
            latency,
            timing,
            fallback,
        })
    }

    /// From a def to a read, given each one's position among its instruction's defs or reads.
    pub fn data(&self, writer: &Node, def: usize, reader: &Node, read: usize) -> u32 {
        let listed = |timing: &Timing| timing.operand_latency(def, reader.timing, read);
        writer.timing.and_then(listed).unwrap_or(writer.fallback)
    }

    /// From a def to the next def of the same register.
    pub fn output(&self, writer: &Node) -> u32 {
        let unbuffered = writer.timing.is_some_and(|timing| timing.unbuffered);
        u32::from(!self.cpu.out_of_order || unbuffered)
    }

    /// Whether the opcode's description has this operand, or the register allocator added it.
    pub fn is_declared(&self, instr: &Instr, index: usize, reg: PhysReg, is_def: bool) -> bool {
        let desc = self.tables.desc(instr.opcode);
        let implicit = if is_def {
            &desc.implicit_defs
        } else {
            &desc.implicit_uses
        };
        index < desc.operands.len() || implicit.contains(&reg)
    }
}

fn shape(instr: &Instr, index: usize) -> OperandShape {
    match instr.operands.get(index) {
        Some(Operand::Reg(operand)) => OperandShape::Reg(operand.reg),
        Some(Operand::Imm(immediate)) => OperandShape::Imm(immediate.value),
        Some(Operand::Symbol(symbol)) if !symbol.external => OperandShape::Global,
        _ => OperandShape::Other,
    }
}
