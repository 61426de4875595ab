//! Data, anti and output dependences through registers, found from the bottom of a region up.

use super::graph::Graph;
use super::latency::{Latencies, Node};
use crate::dialect::AntiDepQuirks;
use crate::mir::RegOperand;
use crate::reg::PhysReg;
use crate::target::{Tables, Target};

#[derive(Clone, Copy)]
struct Read {
    node: u32,
    /// How many of the instruction's reads come before it.
    position: u32,
    has_latency: bool,
}

#[derive(Clone, Copy)]
struct Write {
    node: u32,
    reg: PhysReg,
    dead: bool,
}

/// The accesses to one register or unit that an instruction further up can still conflict with.
#[derive(Clone, Default)]
struct Below {
    reads: Vec<Read>,
    /// A live def hides those below it, so all but the first are dead.
    writes: Vec<Write>,
}

/// What an operand touches: where it is recorded, what it conflicts with, and what its def hides.
#[derive(Clone, Copy)]
enum Reach {
    Own,
    Conflicts,
    Hides,
}

pub(super) struct RegisterEdges<'a> {
    tables: &'a Tables,
    quirks: &'a AntiDepQuirks,
    /// By unit or by register, as the dialect tracks them.
    below: Vec<Below>,
    touched: Vec<usize>,
}

impl<'a> RegisterEdges<'a> {
    pub fn new(target: &'a Target) -> Self {
        let tables = &*target.tables;
        Self {
            tables,
            quirks: &target.dialect.anti_dep,
            below: vec![Below::default(); tables.reg_count().max(tables.unit_count())],
            touched: Vec::new(),
        }
    }

    pub fn add(&mut self, nodes: &[Node], latencies: &Latencies, graph: &mut Graph) {
        if nodes.len() < 2 {
            return;
        }
        for (node, Node { instr, .. }) in nodes.iter().enumerate().rev() {
            let registers = |is_def| {
                let operands = instr.operands.iter().enumerate();
                operands
                    .filter_map(|(index, operand)| Some((index, operand.as_reg()?)))
                    .filter(move |(_, operand)| operand.flags.def == is_def)
            };
            let free_if_undeclared = self.quirks.undeclared_operands_are_free;
            let has_latency = |index, operand: &RegOperand| {
                !free_if_undeclared
                    || latencies.is_declared(instr, index, operand.reg, operand.flags.def)
            };
            for (position, (index, def)) in registers(true).enumerate() {
                if def.reg == PhysReg::NONE {
                    continue;
                }
                let timed = has_latency(index, def);
                self.connect_def(nodes, node, def, latencies, graph, |read| {
                    let reader = &nodes[read.node as usize];
                    match timed && read.has_latency {
                        true => latencies.data(&nodes[node], position, reader, read.position as _),
                        false => 0,
                    }
                });
            }
            let mut position = 0;
            for (index, operand) in registers(false) {
                if operand.reg != PhysReg::NONE {
                    let read = Read {
                        node: node as u32,
                        position,
                        has_latency: has_latency(index, operand),
                    };
                    self.connect_read(operand.reg, read, graph);
                }
                position += u32::from(!operand.flags.undef && !operand.flags.internal);
            }
        }
        for key in self.touched.drain(..) {
            self.below[key].reads.clear();
            self.below[key].writes.clear();
        }
    }

    fn connect_def(
        &mut self,
        nodes: &[Node],
        index: usize,
        def: &RegOperand,
        latencies: &Latencies,
        graph: &mut Graph,
        data_latency: impl Fn(&Read) -> u32,
    ) {
        let node = index as u32;
        let output_latency = latencies.output(&nodes[index]);
        for key in self.keys(def.reg, Reach::Conflicts) {
            let Below { reads, writes } = &self.below[key];
            // Two dead defs need no order, and skipping them all at once keeps this linear.
            let unordered = if def.flags.dead { 1 } else { writes.len() };
            for write in writes.iter().take(unordered) {
                if write.node != node && !(def.flags.dead && write.dead) {
                    graph.add_edge(node, write.node, output_latency);
                }
            }
            for read in reads.iter().filter(|read| read.node != node) {
                graph.add_edge(node, read.node, data_latency(read));
            }
        }
        for key in self.keys(def.reg, Reach::Hides) {
            self.below[key].reads.clear();
            if !def.flags.dead {
                self.below[key].writes.clear();
            }
        }
        let mut defs = nodes[index].instr.defs();
        let dead = def.flags.dead
            || !self.quirks.tracks_units
                && defs.any(|other| other.reg == def.reg && other.flags.dead);
        let reg = def.reg;
        for key in self.keys(reg, Reach::Own) {
            self.record(key).writes.push(Write { node, reg, dead });
        }
    }

    fn connect_read(&mut self, reg: PhysReg, read: Read, graph: &mut Graph) {
        for key in self.keys(reg, Reach::Conflicts) {
            for write in &self.below[key].writes {
                if write.node != read.node {
                    graph.add_anti_edge(read.node, write.node, write.reg);
                }
            }
        }
        for key in self.keys(reg, Reach::Own) {
            self.record(key).reads.push(read);
        }
    }

    fn record(&mut self, key: usize) -> &mut Below {
        let below = &mut self.below[key];
        if below.reads.is_empty() && below.writes.is_empty() {
            self.touched.push(key);
        }
        below
    }

    fn keys(&self, reg: PhysReg, reach: Reach) -> impl Iterator<Item = usize> + use<'a> {
        let by_unit = self.quirks.tracks_units;
        let units = if by_unit { self.tables.units(reg) } else { &[] };
        let others = match reach {
            _ if by_unit => &[],
            Reach::Conflicts => self.tables.aliases(reg),
            Reach::Hides if self.quirks.def_hides_sub_registers => self.tables.sub_regs(reg),
            _ => &[],
        };
        let own = (!by_unit).then_some(reg.0);
        let units = units.iter().map(|unit| unit.0);
        let others = others.iter().map(|other| other.0);
        units.chain(own).chain(others).map(usize::from)
    }
}
