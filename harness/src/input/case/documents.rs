//! Edits IR and MIR as text, one function at a time. It works on text that no parser accepts, and
//! keeps every line where it is, so that llc's positions stay true.

use std::collections::HashSet;
use std::ops::Range;

/// The YAML document of one machine function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub name: String,
    /// Counted from 1.
    pub lines: Range<usize>,
}

const LINKAGES: &[&str] = &[
    "private",
    "internal",
    "external",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "dllexport",
    "comdat",
];

/// The machine functions of a MIR file.
pub fn functions(text: &str) -> Vec<Document> {
    let mut documents: Vec<Document> = Vec::new();
    let (mut start, mut open) = (1, false);
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with("---") {
            (start, open) = (number, false);
        } else if let Some(name) = line.strip_prefix("name:") {
            documents.push(Document {
                name: unquote(name.trim()),
                lines: start..number,
            });
            open = true;
        }
        if let Some(document) = documents.last_mut().filter(|_| open) {
            document.lines.end = number + 1;
        }
    }
    documents
}

fn unquote(name: &str) -> String {
    let inside = |quote| name.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'')
        .map(|name| name.replace("''", "'"))
        .unwrap_or_else(|| inside('"').unwrap_or(name).to_owned())
}

/// The IR that a MIR file embeds.
pub fn embedded_ir(text: &str) -> String {
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with("--- |"))
        .skip(1);
    let indented = lines.take_while(|line| line.is_empty() || line.starts_with(' '));
    indented
        .flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"])
        .collect()
}

/// The text with these lines emptied.
pub fn blank(text: &str, lines: Range<usize>) -> String {
    let keep = |(number, line)| {
        if lines.contains(&number) { "\n" } else { line }
    };
    (1..).zip(text.split_inclusive('\n')).map(keep).collect()
}

/// IR or MIR in which llc generates no code for the function, while others can still call it.
pub fn without_function(text: &str, name: &str) -> Option<String> {
    let document = functions(text)
        .into_iter()
        .find(|document| document.name == name);
    let rest = document.map_or_else(|| text.to_owned(), |document| blank(text, document.lines));
    let spellings = [format!("@{name}("), format!("@\"{name}\"(")];
    let mut edited = String::with_capacity(rest.len());
    for line in rest.split_inclusive('\n') {
        let defines = |spelling: &String| {
            line.find('@')
                .is_some_and(|at| line[at..].starts_with(spelling))
        };
        if line.trim_start().starts_with("define ") && spellings.iter().any(defines) {
            edited.push_str(&available_externally(line));
        } else {
            edited.push_str(line);
        }
    }
    (edited != text).then_some(edited)
}

/// Printed IR in which only the named functions keep their bodies. The others keep their linkage, so
/// that calls to them stay as they are. `None` where one function can name the blocks of another.
pub fn with_bodies_of(text: &str, names: &HashSet<&str>) -> Option<String> {
    let mut kept = String::new();
    let mut is_left_out = false;
    for line in text.split_inclusive('\n') {
        if is_left_out && line.trim_end() == "}" {
            kept.push_str("  unreachable\n");
            is_left_out = false;
        }
        if !is_left_out {
            kept.push_str(line);
        }
        if line.starts_with("define ") && line.trim_end().ends_with('{') {
            let name = line.split_once('@')?.1;
            let name = name
                .strip_prefix('"')
                .map_or(name.split('(').next(), |quoted| quoted.split('"').next())?;
            is_left_out = !names.contains(name);
        }
    }
    (!text.contains("blockaddress(")).then_some(kept)
}

fn available_externally(header: &str) -> String {
    let is_linkage = |word: &str| {
        LINKAGES.contains(&word) || word == "available_externally" || word.starts_with("comdat(")
    };
    let words: Vec<_> = header.split(' ').filter(|word| !is_linkage(word)).collect();
    words
        .join(" ")
        .replacen("define ", "define available_externally ", 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_functions_lose_their_bodies_and_keep_their_linkage() {
        let text = "define internal void @f() {\n  ret void\n}\ndefine void @\"g h\"() {\n  call void @f()\n}\n";
        let expected = text.replace("ret void", "unreachable");
        assert_eq!(
            with_bodies_of(text, &HashSet::from(["g h"])),
            Some(expected)
        );
    }

    #[test]
    fn a_function_is_taken_out_and_lines_stay_put() {
        let text = "--- |\n  define internal void @f() comdat { ret void }\n...\n---\nname: 'f'\n...\n---\nname: g\n";
        let expected = "--- |\n  define available_externally void @f() { ret void }\n...\n\n\n\n---\nname: g\n";
        assert_eq!(without_function(text, "f").as_deref(), Some(expected));
        assert_eq!(without_function(expected, "f"), None);
    }
}
