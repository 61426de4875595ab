//! Cuts the sections of code into functions.

use std::collections::{BTreeMap, HashMap};

use super::{Function, Place, Role, Section, Symbol};

/// Under an ABI with function descriptors, a function's symbol is in this section and points to its code.
const DESCRIPTORS: &str = ".opd";

pub(super) fn find(sections: &[Section]) -> Vec<Function> {
    let mut starts: Vec<BTreeMap<u64, Vec<&Symbol>>> = vec![BTreeMap::new(); sections.len()];
    for (number, section) in sections.iter().enumerate() {
        for symbol in &section.symbols {
            let place = match section.name == DESCRIPTORS {
                true => section.target_at(symbol.offset),
                false => Some(Place {
                    section: number,
                    offset: symbol.offset,
                }),
            };
            if let Some(Place { section, offset }) = place
                && sections[section].role == Role::Code
            {
                let offset = offset.min(sections[section].size);
                starts[section].entry(offset).or_default().push(symbol);
            }
        }
    }
    let mut functions = Vec::new();
    let mut namesakes = HashMap::new();
    for (number, (section, starts)) in sections.iter().zip(starts).enumerate() {
        if section.role == Role::Code && starts.is_empty() && section.size > 0 {
            let count = namesakes.entry(&section.name).or_insert(0);
            *count += 1;
            functions.push(Function {
                names: vec![format!("{}#{count}", section.name)],
                marks: Vec::new(),
                section: number,
                range: 0..section.size,
                lead: 0,
                tables: Vec::new(),
                entries: Vec::new(),
            });
        }
        functions.extend(of_section(number, section, starts));
    }
    functions
}

fn of_section(
    number: usize,
    section: &Section,
    starts: BTreeMap<u64, Vec<&Symbol>>,
) -> Vec<Function> {
    let mut functions: Vec<Function> = Vec::new();
    // How far the last function reaches, if its symbol says.
    let mut end = None;
    for (start, symbols) in starts {
        // A label of inline assembly.
        if end.is_some_and(|end| start < end) && !symbols.iter().any(|it| it.is_function) {
            continue;
        }
        let lead = functions.last_mut().map_or(0, |last| {
            last.range.end = start.min(end.unwrap_or(start));
            last.range.end
        });
        let size = symbols.iter().map(|it| it.size).max().filter(|&it| it > 0);
        end = size.map(|size| start.saturating_add(size));
        functions.push(Function {
            names: symbols.iter().map(|it| it.name.clone()).collect(),
            marks: symbols.iter().map(|it| it.marks).collect(),
            section: number,
            range: start..section.size,
            lead,
            tables: Vec::new(),
            entries: Vec::new(),
        });
    }
    functions
}
