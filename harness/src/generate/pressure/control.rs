//! Writes a program's blocks, with a phi wherever paths bring different values of a variable.

use std::collections::{BTreeMap, BTreeSet};

use super::palette::Palette;
use super::program::{Assembly, Atomic, CURSOR, Call, End, Leg, Program, Step, Variable};

/// How often a loop that counts goes round.
const TRIPS: &str = "%trips";
/// Points into the middle of plenty of memory, at a multiple of 16. The cursor starts there.
pub(super) const MEMORY: &str = "%memory";

/// One function, while it is written.
pub(super) struct Writer<'a> {
    pub palette: &'a Palette,
    pub program: &'a Program,
    pub declarations: &'a mut BTreeSet<String>,
    pub text: String,
    /// `None` where no path leads.
    pub path: Option<Path>,
    /// For each loop around, its header and the paths that lead back to it.
    loops: Vec<(String, Vec<Path>)>,
    names: usize,
}

/// A block, and the value that each variable has at its end so far.
#[derive(Clone)]
pub(super) struct Path {
    pub label: String,
    pub values: BTreeMap<Variable, String>,
}

pub(super) fn function(
    palette: &Palette,
    name: &str,
    program: &Program,
    declarations: &mut BTreeSet<String>,
) -> String {
    let kind = |pick: u8| usize::from(pick).checked_rem(palette.handlers.len());
    let handler = program
        .handler
        .and_then(kind)
        .map(|kind| palette.handlers[kind]);
    let mut program = program.clone();
    let is_handler = handler.is_some();
    if is_handler {
        (program.parameters, program.result) = (Vec::new(), None);
    }
    let (program, handler) = (&program, handler.unwrap_or_default());
    let mut writer = Writer {
        palette,
        program,
        declarations,
        text: String::new(),
        path: Some(Path {
            label: "entry".to_owned(),
            values: BTreeMap::from([(CURSOR, MEMORY.to_owned())]),
        }),
        loops: Vec::new(),
        names: 0,
    };
    let mut parameters: Vec<String> = handler.params.iter().map(|&it| it.to_owned()).collect();
    for &variable in &program.parameters {
        let (ty, value) = (writer.outer_type(variable), format!("%a{variable}"));
        parameters.push(format!("{ty} {value}"));
        writer.set(variable, ty, value);
    }
    writer.steps(&program.steps);
    writer.leave();
    let result = program.result.map_or("void", |it| writer.outer_type(it));
    let mut body = std::mem::take(&mut writer.text);
    let pointer = palette.type_of(CURSOR).name;
    for (name, ty, cell) in [(TRIPS, "i8", 0), (MEMORY, pointer, CURSOR.into())] {
        if body.contains(name) && is_handler {
            let address = writer.cell(cell, ty);
            body.insert_str(0, &format!("  {name} = load volatile {ty}, {address}\n"));
        } else if body.contains(name) {
            parameters.push(format!("{ty} {name}"));
        }
    }
    let attribute = |&it: &u8| palette.attributes[usize::from(it) % palette.attributes.len()];
    let attributes: BTreeSet<&str> = program.attributes.iter().map(attribute).collect();
    let mut suffix: String = attributes.iter().map(|it| format!(" {it}")).collect();
    suffix.extend((!handler.attributes.is_empty()).then(|| format!(" {}", handler.attributes)));
    if body.contains("landingpad") {
        declarations.insert("declare i32 @__gxx_personality_v0(...)".to_owned());
        let pointer = palette.pointer_to("i32 (...)");
        suffix += &format!(" personality {pointer} @__gxx_personality_v0");
    }
    let used = (program.locals.iter().enumerate())
        .filter(|(index, _)| body.contains(&format!("%local{index}")));
    let locals: String = used
        .map(|(index, it)| {
            format!(
                "  %local{index} = alloca i8, i32 {}, align {}\n",
                it.bytes, it.alignment
            )
        })
        .collect();
    let parameters = parameters.join(", ");
    let result = format!("{} {result}", handler.convention);
    let result = result.trim_start();
    format!("define {result} @{name}({parameters}){suffix} {{\nentry:\n{locals}{body}}}\n")
}

impl Writer<'_> {
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn emit(&mut self, instruction: String) {
        self.text += &format!("  {instruction}\n");
    }

    /// Returns the name of the result.
    pub fn compute(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.emit(format!("{name} = {instruction}"));
        name
    }

    pub fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            if self.path.is_some() {
                self.step(step);
            }
        }
    }

    /// Starts a block that only `from` leads to.
    pub fn enter(&mut self, label: &str, from: &Path) {
        self.text += &format!("{label}:\n");
        self.path = Some(Path {
            label: label.to_owned(),
            values: from.values.clone(),
        });
    }

    fn leave(&mut self) {
        if self.path.is_some() {
            let result = self.program.result.map(|it| self.typed(it));
            self.emit(format!("ret {}", result.as_deref().unwrap_or("void")));
            self.path = None;
        }
    }

    /// Returns the path that takes the jump.
    pub fn jump(&mut self, label: &str) -> Option<Path> {
        let path = self.path.take()?;
        self.emit(format!("br label %{label}"));
        Some(path)
    }

    /// Writes a leg into the current block, and returns the path on which it comes to `join`.
    pub fn leg(&mut self, leg: &Leg, join: &str) -> Option<Path> {
        self.steps(&leg.steps);
        match (leg.end, self.loops.len().checked_sub(1)) {
            (End::Return, _) => self.leave(),
            (End::Retry, Some(innermost)) => {
                let back = self.jump(&self.loops[innermost].0.clone());
                self.loops[innermost].1.extend(back);
            }
            _ => return self.jump(join),
        }
        None
    }

    /// A variable that is not set on every path is not set after they meet.
    pub fn join(&mut self, label: &str, paths: &[Path]) {
        let Some(first) = paths.first() else {
            return;
        };
        self.enter(label, first);
        let mut values = BTreeMap::new();
        for (&variable, value) in &first.values {
            let all: Option<Vec<_>> = paths.iter().map(|it| it.values.get(&variable)).collect();
            match all {
                Some(all) if all.iter().all(|other| *other == value) => {
                    values.insert(variable, value.clone())
                }
                Some(_) => values.insert(variable, self.compute(self.phi(variable, paths))),
                None => None,
            };
        }
        let label = label.to_owned();
        self.path = Some(Path { label, values });
    }

    fn phi(&self, variable: Variable, paths: &[Path]) -> String {
        let incoming = |path: &Path| format!("[ {}, %{} ]", path.values[&variable], path.label);
        let incoming: Vec<String> = paths.iter().map(incoming).collect();
        let ty = self.palette.type_of(variable).name;
        format!("phi {ty} {}", incoming.join(", "))
    }

    pub fn branch(&mut self, on: Variable, legs: &[Leg]) {
        let (word, join) = (self.palette.word, self.fresh("join"));
        let value = self.read_as(on, word, 0);
        let labels: Vec<String> = legs.iter().map(|_| self.fresh("leg")).collect();
        if legs.len() <= 2 {
            let test = ["slt", "eq", "sgt"][usize::from(on) % 3];
            let holds = self.compute(format!("icmp {test} {word} {value}, 0"));
            let (then, other) = (&labels[0], labels.get(1).unwrap_or(&join));
            self.emit(format!("br i1 {holds}, label %{then}, label %{other}"));
        } else {
            let case = |(number, label)| format!("{word} {number}, label %{label} ");
            let cases: String = labels.iter().enumerate().map(case).collect();
            self.emit(format!("switch {word} {value}, label %{join} [ {cases}]"));
        }
        let Some(before) = self.path.take() else {
            return;
        };
        let mut paths = Vec::from_iter((legs.len() != 2).then(|| before.clone()));
        for (leg, label) in legs.iter().zip(&labels) {
            self.enter(label, &before);
            paths.extend(self.leg(leg, &join));
        }
        self.join(&join, &paths);
    }

    pub fn repeat(&mut self, steps: &[Step], counts: bool) {
        let header = self.fresh("loop");
        let Some(before) = self.jump(&header) else {
            return;
        };
        let mut inside = before.clone();
        let changing = (inside.values.iter_mut()).filter(|(variable, _)| sets(steps, **variable));
        let phis: Vec<(Variable, String)> = changing
            .map(|(&variable, value)| {
                *value = self.fresh("%v");
                (variable, value.clone())
            })
            .collect();
        self.enter(&header, &inside);
        let (start, counter) = (self.text.len(), self.fresh("%count"));
        self.loops.push((header.clone(), vec![before]));
        self.steps(steps);
        let mut paths = self.loops.pop().unwrap_or_default().1;
        let mut heading = String::new();
        if let Some(latch) = self.path.clone().filter(|_| counts) {
            let next = self.compute(format!("add i8 {counter}, 1"));
            let goes_on = self.compute(format!("icmp ult i8 {next}, {TRIPS}"));
            let after = self.fresh("after");
            self.emit(format!("br i1 {goes_on}, label %{header}, label %{after}"));
            self.enter(&after, &latch);
            let restarts: String =
                (paths.iter().map(|it| format!("[ 0, %{} ], ", it.label))).collect();
            heading = format!(
                "  {counter} = phi i8 {restarts}[ {next}, %{} ]\n",
                latch.label
            );
            paths.push(latch);
        }
        for (variable, name) in phis {
            heading += &format!("  {name} = {}\n", self.phi(variable, &paths));
        }
        self.text.insert_str(start, &heading);
    }
}

fn sets(steps: &[Step], variable: Variable) -> bool {
    steps.iter().any(|step| {
        let is_own = match *step {
            Step::Load(to)
            | Step::Constant(to, _)
            | Step::Convert(to, ..)
            | Step::Compute([to, ..], _)
            | Step::Bounce(to, _)
            | Step::Allocate(to) => to == variable,
            Step::Call(Call { result: to, .. })
            | Step::Assembly(Assembly { output: to, .. })
            | Step::Atomic(Atomic { result: to, .. }) => to == Some(variable),
            Step::Carry([sum, _, to], ..) => sum == variable || to == variable,
            Step::Run(ref run) => {
                run.loads.contains(&variable) || variable == CURSOR && run.strides != [0; 2]
            }
            _ => false,
        };
        is_own || step.inner().iter().any(|inner| sets(inner, variable))
    })
}
