//! Machine functions as lines of text, grouped into fields and blocks.

pub mod code;
pub mod fields;
mod liveness;
pub mod references;
mod syntax;

use super::words::{list, open_brackets, tokens, uncommented};
use crate::input::case::documents;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// As YAML spells it.
    pub name: String,
    pub fields: Vec<Field>,
    pub blocks: Vec<Block>,
}

/// A key of the YAML document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub line: String,
    /// The entries or keys under it, with their indentation.
    pub children: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Such as `bb.1.name (align 16):`.
    pub label: String,
    /// Without this line, llc infers them from the branches.
    pub successors: Option<String>,
    pub live_ins: Vec<String>,
    /// A bundle is one, of several lines.
    pub instrs: Vec<String>,
}

pub fn read(text: &str) -> Vec<Function> {
    let lines: Vec<&str> = text.lines().collect();
    let function = |document: documents::Document| {
        Function::read(&lines[document.lines.start - 1..document.lines.end - 1])
    };
    documents::functions(text)
        .into_iter()
        .map(function)
        .collect()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl Function {
    fn read(lines: &[&str]) -> Self {
        let mut function = Self {
            name: String::new(),
            fields: Vec::new(),
            blocks: Vec::new(),
        };
        let mut in_body = false;
        for line in lines.iter().map(|line| line.trim_end()) {
            let is_comment = line.trim_start().starts_with('#');
            if line.is_empty() || is_comment || line.starts_with("---") || line == "..." {
                continue;
            }
            if !line.starts_with([' ', '-']) {
                let (key, value) = line.split_once(':').unwrap_or((line, ""));
                in_body = key == "body";
                match key {
                    "body" => {}
                    "name" => value.trim().clone_into(&mut function.name),
                    _ => function.fields.push(Field {
                        line: format!("{key}: {}", value.trim()).trim_end().to_owned(),
                        children: Vec::new(),
                    }),
                }
            } else if in_body {
                function.read_code(uncommented(line));
            } else if let Some(field) = function.fields.last_mut() {
                field.read_child(line);
            }
        }
        function
    }

    fn read_code(&mut self, line: &str) {
        if line.starts_with("bb.") {
            return self.blocks.push(Block::labelled(line));
        }
        let Some(block) = self.blocks.last_mut().filter(|_| !line.is_empty()) else {
            return;
        };
        if let Some(registers) = line.strip_prefix("liveins:") {
            (block.live_ins).extend(list(registers).into_iter().map(str::to_owned));
        } else if let Some(blocks) = line.strip_prefix("successors:") {
            let earlier = block.successors.take().map(|earlier| earlier + ",");
            block.successors = Some(earlier.unwrap_or_default() + blocks);
        } else {
            match block.instrs.last_mut() {
                Some(bundle) if bundle.contains('{') && open_brackets(bundle) > 0 => {
                    bundle.extend(["\n    ", line]);
                }
                _ => block.instrs.push(line.to_owned()),
            }
        }
    }

    pub fn instrs(&self) -> impl Iterator<Item = &String> {
        self.blocks.iter().flat_map(|block| &block.instrs)
    }

    pub fn instrs_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instrs)
    }

    fn field_lines(&self) -> impl Iterator<Item = &String> {
        let fields = self.fields.iter();
        fields.flat_map(|field| [&field.line].into_iter().chain(&field.children))
    }

    /// Also those inside YAML's quotes.
    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        let labels = self.blocks.iter().map(|block| &block.label);
        let lines = self.field_lines().chain(labels).chain(self.instrs());
        (lines.flat_map(|line| tokens(line))).flat_map(|it| tokens(it.trim_matches(['\'', '`'])))
    }

    pub fn write(&self) -> String {
        let mut lines = vec!["---".to_owned(), format!("name: {}", self.name)];
        lines.extend(self.field_lines().cloned());
        lines.push("body: |".to_owned());
        for block in &self.blocks {
            lines.push(format!("  {}", block.label));
            lines.extend(
                block
                    .successors
                    .iter()
                    .map(|it| format!("    successors:{it}")),
            );
            if !block.live_ins.is_empty() {
                lines.push(format!("    liveins: {}", block.live_ins.join(", ")));
            }
            lines.extend(block.instrs.iter().map(|instr| format!("    {instr}")));
        }
        lines.join("\n") + "\n...\n"
    }
}

impl Field {
    fn key(&self) -> &str {
        self.line.split(':').next().unwrap_or_default()
    }

    fn read_child(&mut self, line: &str) {
        match self.children.last_mut() {
            None if open_brackets(&self.line) > 0 => self.line.extend([" ", line.trim()]),
            Some(open) if open_brackets(open) > 0 => open.extend([" ", line.trim()]),
            Some(parent) if indentation(line) > indentation(parent) => parent.extend(["\n", line]),
            _ => self.children.push(line.to_owned()),
        }
    }
}

impl Block {
    fn labelled(label: &str) -> Self {
        Self {
            label: label.to_owned(),
            successors: None,
            live_ins: Vec::new(),
            instrs: Vec::new(),
        }
    }

    fn is_landing_pad(&self) -> bool {
        self.label.contains("landing-pad")
    }

    /// Its name as an operand, less that of its IR block.
    fn name(&self) -> String {
        format!(
            "%bb.{}",
            syntax::number_after("bb.", &self.label).unwrap_or_default()
        )
    }
}
