//! Finds where in the source a function or an instruction is, from the debug information in IR.

use std::collections::HashMap;
use std::path::{self, Path};

use regdiff_reimpl::text::unescape;

use crate::input::defined_symbol;

/// No real chain of scopes or of inlined calls is longer, so a circle ends here.
const MAX_STEPS: usize = 1000;

pub struct Lines<'a> {
    /// The text of each node of metadata, by its name, such as `!12`.
    nodes: HashMap<&'a str, &'a str>,
    /// The name of each function's node, by its symbol.
    functions: HashMap<String, &'a str>,
}

impl<'a> Lines<'a> {
    /// `text` is IR, or MIR that embeds it.
    pub fn new(text: &'a str) -> Self {
        let lines = || text.lines().map(str::trim_start);
        let node = |line: &'a str| line.split_once(" = ").filter(|_| line.starts_with('!'));
        let function = |line: &'a str| {
            let header = line.strip_prefix("define ")?;
            let node = header.rsplit_once(" !dbg ")?.1.split(' ').next()?;
            Some((defined_symbol(header)?, node))
        };
        Self {
            nodes: lines().filter_map(node).collect(),
            functions: lines().filter_map(function).collect(),
        }
    }

    /// As `FILE:LINE`.
    pub fn of_function(&self, symbol: &str) -> Option<String> {
        self.place(self.nodes.get(self.functions.get(symbol)?)?)
    }

    /// Of the operand of a `debug-location`. Inlined code counts as the line that calls it, which is
    /// in the function that the finding names.
    pub fn of_instruction(&self, location: &'a str) -> Option<String> {
        let first = self.nodes.get(location).copied().unwrap_or(location);
        self.place(self.chain(first, "inlinedAt").last()?)
    }

    fn place(&self, node: &'a str) -> Option<String> {
        let line = field(node, "line").filter(|&line| line != "0")?;
        let mut scopes = self.chain(node, "scope");
        let file = self
            .nodes
            .get(scopes.find_map(|scope| field(scope, "file"))?)?;
        let [folder, name] = ["directory", "filename"].map(|key| quoted(file, key));
        let whole = Path::new(&folder.unwrap_or_default()).join(name?);
        let (whole, here) = (
            whole.canonicalize().unwrap_or(whole),
            path::absolute(".").ok()?,
        );
        Some(format!(
            "{}:{line}",
            whole.strip_prefix(here).unwrap_or(&whole).display()
        ))
    }

    /// A node, the one that its field `key` names, and so on.
    fn chain(&self, first: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
        let next = move |node: &&'a str| self.nodes.get(field(node, key)?).copied();
        std::iter::successors(Some(first), next).take(MAX_STEPS)
    }
}

/// A field whose value is a number or a node. A string may hold anything, but no quote.
fn field<'a>(node: &'a str, key: &str) -> Option<&'a str> {
    let mut fields = node
        .split('"')
        .step_by(2)
        .flat_map(|it| it.split([',', '(', ')']));
    fields.find_map(|field| field.trim_start().strip_prefix(key)?.strip_prefix(": "))
}

fn quoted(node: &str, key: &str) -> Option<String> {
    let rest = node.split_once(&format!("{key}: \""))?.1;
    Some(unescape(rest.split('"').next()?).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inlined_instruction_is_placed_at_its_call() {
        let lines = Lines::new(
            r#"define void @"a b"() #0 !dbg !1 {
!1 = distinct !DISubprogram(name: "x, line: 99", scope: !2, file: !2, line: 3, scopeLine: 4)
!2 = !DIFile(filename: "caf\C3\A9.c", directory: "/no/such")
!3 = distinct !DILexicalBlock(scope: !1, file: !2, line: 5)
!4 = !DILocation(line: 7, column: 1, scope: !3)
!5 = !DILocation(line: 70, scope: !9, inlinedAt: !4)
!6 = !DILocation(line: 0, scope: !1)
!7 = !DILocation(line: 1, scope: !7, inlinedAt: !7)"#,
        );
        assert_eq!(lines.of_function("a b").unwrap(), "/no/such/café.c:3");
        assert_eq!(lines.of_instruction("!5").unwrap(), "/no/such/café.c:7");
        let written_out = "!DILocation(line: 8, scope: !3)";
        assert_eq!(
            lines.of_instruction(written_out).unwrap(),
            "/no/such/café.c:8"
        );
        assert_eq!(
            lines.of_instruction("!6").or(lines.of_instruction("!7")),
            None
        );
    }
}
