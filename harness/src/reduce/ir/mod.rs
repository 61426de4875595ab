//! IR as lines of text, grouped into functions and blocks. Nothing is reprinted, so that it stays in
//! the syntax of the llc under test.

pub mod attributes;
pub mod flow;
pub mod globals;
mod read;
mod syntax;
pub mod values;

use std::collections::HashSet;

use super::words::tokens;
pub use read::{name_prefix, read};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// All but the functions: target lines, types, globals, comdats and metadata.
    pub entities: Vec<String>,
    pub functions: Vec<Function>,
}

/// Every value and block in it has a name, and attribute groups are written out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// With its sigil, as are all names here.
    pub name: String,
    /// From the linkage to the result's type.
    pub before_name: String,
    pub parameters: Vec<String>,
    pub after_parameters: String,
    /// None in a declaration.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub label: String,
    pub instrs: Vec<String>,
}

impl Module {
    /// Whether each block was seen to end, as it is when each instruction has a line of its own.
    pub fn has_plain_layout(&self) -> bool {
        let mut blocks = self.functions.iter().flat_map(|function| &function.blocks);
        blocks.all(|block| {
            block
                .instrs
                .last()
                .is_some_and(|it| syntax::is_terminator(it))
        })
    }

    pub fn definitions(&mut self) -> impl Iterator<Item = &mut Function> {
        let functions = self.functions.iter_mut();
        functions.filter(|function| function.is_definition())
    }
}

impl Function {
    pub fn is_definition(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn instrs(&self) -> impl Iterator<Item = &String> {
        self.blocks.iter().flat_map(|block| &block.instrs)
    }

    pub fn instrs_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instrs)
    }

    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        let header = [&self.before_name, &self.after_parameters].into_iter();
        let lines = header.chain(&self.parameters).chain(self.instrs());
        lines.flat_map(|line| tokens(line))
    }

    /// The names of its parameters, blocks and results.
    pub fn locals(&self) -> HashSet<&str> {
        let parameters = self.parameters.iter();
        (parameters.filter_map(|parameter| syntax::parameter_name(parameter)))
            .chain(self.blocks.iter().map(|block| block.label.as_str()))
            .chain(self.instrs().filter_map(|instr| syntax::result(instr)))
            .collect()
    }

    /// Its text. The first label is written only if the code or `is_named` asks for it.
    pub fn write(&self, is_named: impl Fn(&str) -> bool) -> String {
        let keyword = ["declare", "define"][usize::from(self.is_definition())];
        let header = format!(
            "{keyword} {} {}({}) {}",
            self.before_name,
            self.name,
            self.parameters.join(", "),
            self.after_parameters
        );
        let mut lines = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let label = block.label.as_str();
            if index > 0 || is_named(label) || self.tokens().any(|token| token == label) {
                lines.push(format!("{}:", &label[1..]));
            }
            lines.extend(block.instrs.iter().map(|instr| format!("  {instr}")));
        }
        let header = header.trim_end();
        match &lines[..] {
            [] => format!("{header}\n"),
            [only] => format!("{header} {{ {} }}\n", only.trim()),
            _ => format!("{header} {{\n{}\n}}\n", lines.join("\n")),
        }
    }
}
