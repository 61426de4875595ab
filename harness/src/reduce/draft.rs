//! A draft: a case in the form that the reducer edits. Several drafts can be written into one file, to
//! share a run of llc.

use std::collections::HashSet;
use std::ops::Range;

use regdiff_reimpl::target::Target;

use super::mir::references::{self, Known};
use super::words::{bare, rewrite, suffixed};
use super::{ir, mir};
use crate::input::case::documents;
use crate::llc::Language;

/// Stands between a function's name and the number of the draft that it belongs to.
const COPY_MARK: &str = ".copy";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub is_mir: bool,
    pub ir: ir::Module,
    pub machine: Vec<mir::Function>,
}

/// Every accepted edit lowers this, so reducing ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    weight: usize,
    bytes: usize,
}

impl Draft {
    pub fn read(text: &str, language: Language) -> Self {
        let prefix = ir::name_prefix(text);
        if language != Language::Mir {
            return Self {
                is_mir: false,
                ir: ir::read(text, &prefix),
                machine: Vec::new(),
            };
        }
        let mut machine = mir::read(text);
        for function in &mut machine {
            references::name_numbers(function, &prefix);
        }
        Self {
            is_mir: true,
            ir: ir::read(&documents::embedded_ir(text), &prefix),
            machine,
        }
    }

    /// Leaves the chosen functions, which are named without sigils, only declared.
    pub fn drop_functions(&mut self, is_chosen: impl Fn(&str) -> bool) {
        ir::globals::declare(&mut self.ir, |function| is_chosen(bare(&function.name)));
        (self.machine).retain(|function| !is_chosen(bare(&function.name)));
    }

    /// Each function that has code, with the globals that it names.
    pub fn references(&self) -> Vec<(&str, HashSet<&str>)> {
        fn globals<'a>(tokens: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
            tokens.filter(|it| it.starts_with('@')).map(bare).collect()
        }
        let defined = self.ir.functions.iter().filter(|it| it.is_definition());
        (defined.map(|it| (bare(&it.name), globals(it.tokens()))))
            .chain((self.machine.iter()).map(|it| (bare(&it.name), globals(it.tokens()))))
            .collect()
    }

    /// After an edit, drops the references that dangle and the entities that are unused.
    pub fn tidy(&mut self, target: &Target) {
        let entities = self.ir.entities.iter();
        let mut globals: HashSet<String> = (entities.filter_map(|it| ir::globals::name_of(it)))
            .chain(self.ir.functions.iter().map(|it| it.name.as_str()))
            .map(str::to_owned)
            .collect();
        let symbol_sigil = match target.dialect.syntax.register_sigil {
            '$' => '&',
            _ => '$',
        };
        for function in &mut self.machine {
            let name = bare(&function.name);
            let counterpart = self.ir.functions.iter().find(|it| bare(&it.name) == name);
            // Without IR, llc makes up each function as it comes to it.
            globals.insert(format!("@{name}"));
            let locals = counterpart.iter().flat_map(|it| it.locals()).map(bare);
            let known = Known {
                locals: locals.collect(),
                globals: &globals,
                symbol_sigil,
            };
            references::mend(function, &known);
        }
        if self.has_ir() {
            let roots = self.machine.iter().flat_map(mir::Function::tokens);
            ir::globals::collect_garbage(&mut self.ir, roots);
        }
    }

    /// Without IR, there is no need to search the machine code for its names.
    fn has_ir(&self) -> bool {
        !(self.ir.entities.is_empty() && self.ir.functions.is_empty())
    }

    pub fn size(&self, text: &str) -> Size {
        // A block outweighs the instructions, and an instruction the parameter, that may replace it.
        let of_ir = self.ir.functions.iter().map(|function| {
            4 * function.blocks.len() + 2 * function.instrs().count() + function.parameters.len()
        });
        let of_mir = (self.machine.iter()).map(|it| 4 * it.blocks.len() + 2 * it.instrs().count());
        Size {
            weight: of_ir.chain(of_mir).sum(),
            bytes: text.len(),
        }
    }

    /// The text of each entity and function of the IR.
    fn ir_items(&self) -> Vec<String> {
        if !self.has_ir() {
            return Vec::new();
        }
        let named: HashSet<&str> = (self.machine.iter().flat_map(mir::Function::tokens))
            .filter_map(references::local_name)
            .collect();
        let entities = self.ir.entities.iter().map(|entity| format!("{entity}\n"));
        let (metadata, head): (Vec<_>, Vec<_>) = entities.partition(|it| it.starts_with('!'));
        let functions = self.ir.functions.iter();
        (head.into_iter())
            .chain(functions.map(|it| it.write(|label| named.contains(bare(label)))))
            .chain(metadata)
            .collect()
    }

    pub fn write(&self) -> String {
        let mut file = File::new(self.is_mir);
        let machine = self.machine.iter().map(mir::Function::write);
        file.add_ir(self.ir_items().into_iter().map(|item| (0, item)));
        machine.for_each(|function| file.add(0, &function));
        file.text
    }

    /// The globals that it cannot share with other edits of `base`.
    fn own_names(&self, base: &Self) -> HashSet<String> {
        let variables = self.ir.entities.iter();
        let variables = variables.filter(|it| ir::globals::declaration(it).is_some());
        let functions = (self.ir.functions.iter())
            .filter(|it| it.is_definition() || !base.ir.functions.contains(it));
        let machine = self.machine.iter().map(|it| format!("@{}", bare(&it.name)));
        (variables.filter_map(|it| ir::globals::name_of(it)))
            .chain(functions.map(|function| function.name.as_str()))
            .filter(|name| !name.starts_with("@llvm."))
            .map(str::to_owned)
            .chain(machine)
            .collect()
    }
}

/// The text of one or more drafts.
pub struct File {
    pub text: String,
    is_mir: bool,
    /// Which draft has which lines, counted from 1.
    owners: Vec<(Range<usize>, usize)>,
}

impl File {
    fn new(is_mir: bool) -> Self {
        Self {
            text: String::new(),
            is_mir,
            owners: Vec::new(),
        }
    }

    /// Edits of `base` in one module. Each has its own copy of what it defines.
    pub fn of_many(base: &Draft, drafts: &[&Draft]) -> Self {
        let (mut items, mut machine) = (Vec::new(), Vec::new());
        let mut shared = HashSet::new();
        for (index, draft) in drafts.iter().enumerate() {
            let (own, suffix) = (draft.own_names(base), format!("{COPY_MARK}{index}"));
            let renamed = |token: &str| own.contains(token).then(|| suffixed(token, &suffix));
            let in_ir = |token: &str| match token.strip_prefix('$') {
                Some(comdat) => renamed(&format!("@{comdat}")).map(|it| it.replacen('@', "$", 1)),
                None => renamed(token),
            };
            for item in draft.ir_items() {
                let item = rewrite(&item, in_ir);
                if shared.insert(item.clone()) {
                    items.push((index, item));
                }
            }
            for mut function in draft.machine.iter().cloned() {
                function.name = suffixed(&function.name, &suffix);
                for instr in function.instrs_mut().filter(|it| it.contains('@')) {
                    *instr = rewrite(instr, renamed);
                }
                machine.push((index, function.write()));
            }
        }
        // A type has to come before its first use.
        items.sort_by_key(|(_, item)| !item.starts_with(['%', 't', 's']));
        let mut file = Self::new(base.is_mir);
        file.add_ir(items.into_iter());
        machine.iter().for_each(|(index, it)| file.add(*index, it));
        file
    }

    fn add_ir(&mut self, items: impl ExactSizeIterator<Item = (usize, String)>) {
        if !self.is_mir {
            items.for_each(|(owner, item)| self.add(owner, &item));
        } else if items.len() > 0 {
            self.add(0, "--- |\n");
            for (owner, item) in items {
                let indented = item.lines().flat_map(|line| ["  ", line, "\n"]);
                self.add(owner, &indented.collect::<String>());
            }
            self.add(0, "...\n");
        }
    }

    fn add(&mut self, owner: usize, lines: &str) {
        let start = self.owners.last().map_or(1, |(lines, _)| lines.end);
        (self.owners).push((start..start + lines.lines().count(), owner));
        self.text.push_str(lines);
    }

    pub fn owner_of_line(&self, line: usize) -> Option<usize> {
        let mut owners = self.owners.iter();
        owners.find_map(|(lines, owner)| lines.contains(&line).then_some(*owner))
    }

    pub fn owner_of_function(name: &str) -> Option<usize> {
        name.rsplit_once(COPY_MARK)?.1.parse().ok()
    }
}
