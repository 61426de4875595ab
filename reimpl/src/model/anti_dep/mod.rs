//! The critical anti-dependence breaker: LLVM's `CriticalAntiDepBreaker`, as `post-RA-sched` runs it.
//!
//! A block is cut into scheduling regions. In each, the dependence graph gives a critical path, and
//! where that path follows an anti-dependence (a write that must wait for an earlier read), the
//! breaker moves the written value to a free register. The result is exactly llc's, bugs included.
//!
//! A rename touches only the write and what lies below it, so no region's graph depends on the
//! renames in another, and all the paths are found before any register changes. The list scheduler
//! runs after the breaker and is left out: instructions keep their order, and their `killed` flags.

mod access;
mod breaker;
mod graph;
mod latency;
mod liveness;
mod memory_edges;
mod objects;
mod outcome;
mod register_edges;
mod registers;
mod step;

use crate::mir::{Function, Instr, Ir};
use crate::reg::PhysReg;
use crate::target::sched::{CpuModel, ScheduleError};
use crate::target::{Subtarget, Target};
use access::Memory;
use breaker::Breaker;
use graph::Graph;
use latency::Latencies;
pub use outcome::{Changes, Obstacle, Rename};
use register_edges::RegisterEdges;
use registers::Registers;
use step::Step;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("this back end does not run the critical anti-dependence breaker")]
    Architecture,
    #[error("the function still has virtual registers")]
    VirtualRegisters,
    #[error(transparent)]
    Schedule(#[from] ScheduleError),
    #[error("line {line}: the tables cannot tell the latency of this {opcode}")]
    Latency { line: u32, opcode: String },
}

/// An anti-dependence on the critical path.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    /// An index into the block's steps.
    writer: usize,
    reg: PhysReg,
    /// Another dependence joins the same two instructions.
    is_ordered: bool,
}

/// Whether the CPU or the flags have llc run the breaker on this function.
pub fn breaker_is_on(ir: &Ir, function: &Function, target: &Target) -> bool {
    let subtarget = ir.functions[function.ir_index].subtarget(target);
    let options = &target.options;
    cpu_model(target, &subtarget).is_ok_and(|cpu| {
        options
            .switch("post-RA-scheduler")
            .unwrap_or(cpu.schedules_after_allocation)
            && options
                .get("break-anti-dependencies")
                .is_none_or(|mode| mode == "critical")
    })
}

/// Renames `function`'s registers as llc does when the breaker is on, whatever the CPU.
pub fn break_anti_dependences(
    ir: &Ir,
    function: &mut Function,
    target: &Target,
) -> Result<Changes, Unsupported> {
    let ir_function = &ir.functions[function.ir_index];
    let subtarget = ir_function.subtarget(target);
    let cpu = cpu_model(target, &subtarget)?;
    if function.has_virtual_registers() {
        return Err(Unsupported::VirtualRegisters);
    }
    let mut changes = Changes::default();
    if ir_function.attributes.has("optnone") {
        return Ok(changes);
    }

    let schedule = target.tables.schedule()?;
    let mut paths = PathFinder {
        graph: Graph::default(),
        latencies: Latencies::new(&target.tables, schedule, cpu),
        registers: RegisterEdges::new(target),
        memory: Memory::new(ir, function, &target.dialect.anti_dep),
    };
    let mut work = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        let steps = step::steps(&block.instrs, target);
        let candidates = paths.candidates(&block.instrs, &steps)?;
        if !candidates.is_empty() {
            work.push((index, steps, candidates));
        }
    }
    if work.is_empty() {
        return Ok(changes);
    }

    let registers = Registers::new(ir, function, target, &subtarget);
    let mut breaker = Breaker::new(target, &registers);
    for (index, steps, candidates) in work {
        breaker.run(function, index, &steps, &candidates, &mut changes);
    }
    Ok(changes)
}

fn cpu_model<'a>(target: &'a Target, subtarget: &Subtarget) -> Result<&'a CpuModel, Unsupported> {
    if !target.triple.arch.runs_breaker() {
        return Err(Unsupported::Architecture);
    }
    let schedule = target.tables.schedule()?;
    Ok(schedule.model(subtarget.cpu(), subtarget.tune_cpu())?)
}

/// What is kept from region to region while looking for critical paths.
struct PathFinder<'a> {
    graph: Graph,
    latencies: Latencies<'a>,
    registers: RegisterEdges<'a>,
    memory: Memory<'a>,
}

impl<'a> PathFinder<'a> {
    /// A block's candidates, bottom first.
    fn candidates(
        &mut self,
        instrs: &'a [Instr],
        steps: &[Step],
    ) -> Result<Vec<Candidate>, Unsupported> {
        let mut candidates = Vec::new();
        let mut nodes = Vec::new();
        for region in steps.rsplit(|step| step.is_boundary) {
            nodes.clear();
            for step in region.iter().filter(|step| step.role.is_scheduled()) {
                nodes.push(self.latencies.node(&instrs[step.instr], *step)?);
            }
            self.graph.reset(nodes.len());
            self.registers.add(&nodes, &self.latencies, &mut self.graph);
            if self.graph.has_anti_edge() {
                let accesses = memory_edges::add(&nodes, &mut self.memory, &mut self.graph);
                self.graph.critical_path(&nodes, &accesses, &mut candidates);
            }
        }
        Ok(candidates)
    }
}
