//! Evaluates a function's CFI directives as an unwinder does (DWARF 5, section 6.4).
//!
//! The table has a row for each instruction. The directives take effect in layout order, whatever
//! the control flow, and each section starts again from the target's initial rules.

use std::rc::Rc;

use super::directive::{self, Directive};
use super::undo::{self, Code, Undo};
use super::{Row, TableFormat, Unwinder};
use crate::mir::flow::reverse_post_order;
use crate::mir::{Block, Function, Instr};
use crate::verify::semantics::{Kind, Machine};

/// The order in which directives take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// As in the object file.
    Layout,
    /// Along the control flow, which is what they mean until the last passes fit them to the layout.
    Flow,
}

pub struct Table {
    rows: Vec<Row>,
    /// By site, the row that is in force when the instruction starts.
    row_of: Vec<u32>,
}

impl Table {
    /// Fails with a directive that it cannot read.
    pub(crate) fn new<'f>(
        function: &'f Function,
        order: Order,
        machine: &Machine,
    ) -> Result<Self, &'f Instr> {
        let blocks = &function.blocks;
        let mut first_sites = vec![0];
        for block in blocks {
            first_sites.push(first_sites[first_sites.len() - 1] + block.instrs.len());
        }
        let mut table = Self {
            rows: vec![Row::initial(machine)],
            row_of: vec![0; first_sites[blocks.len()]],
        };
        let indices = match order {
            Order::Layout => (0..blocks.len()).collect(),
            Order::Flow => reverse_post_order(function),
        };
        let (mut current, mut remembered) = (0, Vec::new());
        let mut inherited: Vec<Option<usize>> = vec![None; blocks.len()];
        for index in indices {
            let block = &blocks[index];
            if order == Order::Flow {
                current = inherited[index].unwrap_or(0);
            } else if index > 0 && section(block) != section(&blocks[index - 1]) {
                (current, remembered) = (0, Vec::new());
            }
            for (instr, site) in block.instrs.iter().zip(first_sites[index]..) {
                table.row_of[site] = current as u32;
                if machine.kind(instr) != Kind::Cfi {
                    continue;
                }
                match Directive::read(instr, machine).ok_or(instr)? {
                    Directive::Remember | Directive::Recall if order == Order::Flow => {}
                    Directive::Remember => remembered.push(current),
                    Directive::Recall => {
                        let recalled = remembered.pop();
                        let mut row = table.rows[recalled.unwrap_or(current)].clone();
                        row.is_broken |= recalled.is_none();
                        row.stated_offset = table.rows[current].stated_offset;
                        current = table.rows.len();
                        table.rows.push(row);
                    }
                    Directive::Changes(changes) => {
                        let mut row = table.rows[current].clone();
                        for change in changes {
                            row.apply(change, &table.rows[0], machine);
                        }
                        current = table.rows.len();
                        table.rows.push(row);
                    }
                }
            }
            for successor in &block.successors {
                inherited[successor.index].get_or_insert(current);
            }
        }
        Ok(table)
    }

    /// The table that a function's pseudo-instructions ask for, in a format that lists steps.
    pub(crate) fn of_codes(
        function: &Function,
        format: &dyn TableFormat,
        unwinder: &Unwinder,
    ) -> Option<Self> {
        let machine = unwinder.machine;
        let code = |instr| {
            let is_code = machine.kind(instr) == Kind::UnwindCode;
            is_code.then(|| format.code(instr, unwinder)).flatten()
        };
        let codes = Vec::from_iter(function.instrs().map(code));
        let mut table = Self {
            rows: vec![Row::initial(machine)],
            row_of: Vec::new(),
        };
        let mut prologue = Vec::<Undo>::new();
        let (mut body, mut current, mut in_epilogue) = (0, 0, false);
        for block in &function.blocks {
            if block.is_funclet() {
                (prologue, body) = (Vec::new(), 0);
            }
            if !in_epilogue {
                current = body;
            }
            for _ in &block.instrs {
                table.row_of.push(current);
                let (done, rest) = codes.split_at(table.row_of.len());
                let row = match done.last()? {
                    None => continue,
                    Some(Code::EpilogueEnd) => {
                        in_epilogue = false;
                        continue;
                    }
                    Some(Code::Steps(steps)) if !in_epilogue => {
                        prologue.splice(..0, steps.iter().copied());
                        body = table.rows.len() as u32;
                        undo::row(prologue.iter().copied(), machine)
                    }
                    Some(_) => {
                        in_epilogue = true;
                        let to_come = rest.iter().flatten().map_while(|code| match code {
                            Code::Steps(steps) => Some(steps),
                            _ => None,
                        });
                        undo::row(to_come.flatten().copied(), machine)
                    }
                };
                current = table.rows.len() as u32;
                table.rows.push(row.ok()?);
            }
        }
        Some(table)
    }

    pub(crate) fn into_rows(self) -> Vec<Option<Rc<Row>>> {
        let rows = Vec::from_iter(self.rows.into_iter().map(Rc::new));
        Vec::from_iter(self.row_of.iter().map(|&it| rows.get(it as usize).cloned()))
    }

    pub fn row(&self, site: u32) -> &Row {
        &self.rows[self.row_of[site as usize] as usize]
    }
}

/// What follows `bbsections` in the block's label.
fn section(block: &Block) -> Option<&str> {
    let (_, rest) = block.label_suffix.split_once("bbsections ")?;
    rest.split([',', ')']).next().filter(|name| *name != "0")
}

/// Whether it is one that llc cannot print. On a target whose calls push arguments, that is
/// `DW_CFA_GNU_args_size`, which has the unwinder drop them before it enters a landing pad.
pub(crate) fn is_unprinted(instr: &Instr, machine: &Machine) -> bool {
    machine.kind(instr) == Kind::Cfi && directive::text(instr) == Some(directive::UNPRINTED)
}
