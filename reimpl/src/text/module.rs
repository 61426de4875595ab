//! Reads a `.mir` file.

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, unescape};
use super::documents::{self, Document, Lines};
use super::error::{ParseError, Result};
use super::registers::Reader;
use crate::mir::{Function, Ir, IrFunction, Module, Operand, Position};
use crate::target::Target;

/// Reads a file as llc would.
pub fn parse_module(source: &str, target: &Target) -> Result<Module> {
    read(source, target, false)
}

/// Reads llc's output, which can hold empty register lists that llc itself would refuse.
pub fn parse_printed(source: &str, target: &Target) -> Result<Module> {
    read(source, target, true)
}

fn read(source: &str, target: &Target, accepts_empty_lists: bool) -> Result<Module> {
    let documents = documents::split(source.trim_start_matches('\u{feff}'));
    let embedded = documents.first().and_then(Document::embedded_ir);
    let mut module = Module::default();
    if let Some(lines) = embedded {
        module.ir = super::ir::read(cursor(lines))?;
        module.ir_text = Some(lines.text.to_owned());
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
            None => module.ir.add_function(IrFunction {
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
fn note_block_addresses(function: &Function, ir: &mut Ir) {
    for operand in function.instrs().flat_map(|instr| &instr.operands) {
        if let Operand::Other(text) = operand
            && let Some((_, arguments)) = text.split_once("blockaddress(@")
            && let Some((owner, _)) = arguments.split_once("%ir-block.")
            && let owner = owner.trim_end_matches([',', ' ']).trim_matches('"')
            && let Some(index) = ir.function_index(&unescape(owner))
        {
            ir.functions[index].has_block_address = true;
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
