//! Reads a `.mir` file.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, unescape};
use super::documents::{self, Document, Lines};
use super::error::{ParseError, Result};
use super::registers::Reader;
use crate::mir::{Function, Ir, IrFunction, Module, Operand, Position};
use crate::target::Target;

/// Reads a file as llc would.
pub fn parse_module(source: &str, target: &Target) -> Result<Module> {
    Series::default().parse_module(source, target)
}

/// Reads llc's output, which can hold empty register lists that llc itself would refuse.
pub fn parse_printed(source: &str, target: &Target) -> Result<Module> {
    Series::default().parse_printed(source, target)
}

/// Reads files from one compilation. They mostly embed the same IR, which is then read and kept once.
#[derive(Default)]
pub struct Series {
    last: Option<(Arc<str>, Arc<Ir>)>,
}

impl Series {
    pub fn parse_module(&mut self, source: &str, target: &Target) -> Result<Module> {
        read(self, source, target, false)
    }

    pub fn parse_printed(&mut self, source: &str, target: &Target) -> Result<Module> {
        read(self, source, target, true)
    }

    fn ir(&mut self, lines: Lines) -> Result<(Arc<str>, Arc<Ir>)> {
        let read = match self.last.take().filter(|last| *last.0 == *lines.text) {
            Some(same) => same,
            None => (lines.text.into(), super::ir::read(cursor(lines))?.into()),
        };
        Ok(self.last.insert(read).clone())
    }
}

fn read(
    series: &mut Series,
    source: &str,
    target: &Target,
    accepts_empty_lists: bool,
) -> Result<Module> {
    let documents = documents::split(source.trim_start_matches('\u{feff}'));
    let embedded = documents.first().and_then(Document::embedded_ir);
    let mut module = Module::default();
    if let Some(lines) = embedded {
        let (text, ir) = series.ir(lines)?;
        (module.ir_text, module.ir) = (Some(text), ir);
    }
    let mut reader = Reader {
        target,
        accepts_empty_lists,
        warnings: Vec::new(),
        operands: Vec::new(),
    };
    let mut defined = FxHashSet::default();
    for document in &documents[usize::from(embedded.is_some())..] {
        let mut function = reader.function(document)?;
        let name = function.name.as_str();
        let error = |problem| {
            let position = Position {
                line: document.lines.start,
                column: 1,
            };
            ParseError::syntax(position, format!("the machine function `{name}` {problem}"))
        };
        // llc prints no name for `@0` and its like, so they are taken in their order.
        let is_next_unnamed = |(index, ir): &(usize, &IrFunction)| {
            ir.is_definition && ir.name.parse::<u32>().is_ok() && !defined.contains(index)
        };
        let known = match name {
            "" => module
                .ir
                .functions
                .iter()
                .enumerate()
                .find(is_next_unnamed)
                .map(|(index, _)| index),
            _ => module.ir.function_index(name),
        };
        function.ir_index = match known {
            Some(index) => index,
            None if embedded.is_some() => return Err(error("is missing from the embedded IR")),
            None => Arc::make_mut(&mut module.ir).add_function(IrFunction {
                name: name.into(),
                is_definition: true,
                ..IrFunction::default()
            }),
        };
        if !defined.insert(function.ir_index) {
            return Err(error("is defined twice"));
        }
        note_block_addresses(&function, &mut module.ir);
        module.functions.push(function);
    }
    module.warnings = reader.warnings;
    Ok(module)
}

/// An operand can take the address of a block, in any function, although the IR does not.
fn note_block_addresses(function: &Function, ir: &mut Arc<Ir>) {
    for operand in function.instrs().flat_map(|instr| &instr.operands) {
        if let Operand::Other(text) = operand
            && let Some((_, arguments)) = text.split_once("blockaddress(@")
            && let Some((owner, _)) = arguments.split_once("%ir-block.")
            && let owner = owner.trim_end_matches([',', ' ']).trim_matches('"')
            && let Some(index) = ir.function_index(&unescape(owner))
            && !ir.functions[index].has_block_address
        {
            Arc::make_mut(ir).functions[index].has_block_address = true;
        }
    }
}

impl Reader<'_> {
    fn function(&mut self, document: &Document) -> Result<Function> {
        let (fields, body) = document.fields_and_body();
        let mut function = self.header(&fields, document.lines.start)?;
        function.lines = document.lines.clone();
        if let Some(body) = body {
            function.blocks = self.body(cursor(body))?;
        }
        Ok(function)
    }
}

fn cursor(lines: Lines<'_>) -> Cursor<'_> {
    Cursor::new(
        lines.text,
        Position {
            line: lines.first,
            column: 1,
        },
    )
}
