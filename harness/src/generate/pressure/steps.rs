//! Writes each kind of step.

use super::control::Writer;
use super::palette::element;
use super::program::{Argument, Assembly, Call, Leg, Step, Variable};
use super::values::{constant, is_float};

const INTEGER_OPERATIONS: [&str; 6] = ["add", "sub", "xor", "and", "or", "mul"];
const FLOAT_OPERATIONS: [&str; 3] = ["fadd", "fsub", "fmul"];
const OVERFLOWING: [&str; 6] = ["uadd", "uadd", "usub", "usub", "sadd", "ssub"];
/// The cell of the global where a crowd's values start.
const FIRST_OF_CROWD: usize = 16;
/// Assembly leaves so many registers unclobbered beyond one for each operand, for addresses.
const SPARE_REGISTERS: usize = 2;

impl Writer<'_> {
    pub(super) fn step(&mut self, step: &Step) {
        match *step {
            Step::Load(to) => self.load(to),
            Step::Store(from) => {
                let (value, ty) = (self.read(from), self.palette.type_of(from).name);
                let address = self.cell(from.into(), ty);
                self.emit(format!("store volatile {ty} {value}, {address}"));
            }
            Step::Constant(to, variant) => {
                let ty = element(self.outer_type(to));
                self.set(to, ty, constant(ty, variant));
            }
            Step::Convert(to, from, variant) => {
                let ty = self.outer_type(to);
                let value = self.read_as(from, ty, variant);
                self.set(to, ty, value);
            }
            Step::Compute([to, left, right], variant) => {
                let ty = self.outer_type(to);
                let [left, right] = [left, right].map(|it| self.read_as(it, ty, variant));
                let operations: &[&str] = match is_float(ty) {
                    true => &FLOAT_OPERATIONS,
                    false => &INTEGER_OPERATIONS,
                };
                let operation = operations[usize::from(variant) % operations.len()];
                let value = self.compute(format!("{operation} {ty} {left}, {right}"));
                self.set(to, ty, value);
            }
            Step::Bounce(variable, variant) => {
                self.bounce(variable, format!("%local{}", variant % 2))
            }
            Step::Allocate(variable) => {
                let byte = self.read_as(variable, "i8", 0);
                let size = self.compute(format!("or i8 {byte}, 64"));
                let alignment = self.program.locals[1].alignment.min(64);
                let address = self.compute(format!("alloca i8, i8 {size}, align {alignment}"));
                self.bounce(variable, address);
            }
            Step::Call(ref call) => self.call(call),
            Step::Assembly(ref assembly) => self.assembly(assembly),
            Step::Atomic(ref atomic) => self.atomic(atomic),
            Step::Run(ref run) => self.run(run),
            Step::Padding(variant) => self.padding(variant),
            Step::Carry(variables, variant, ref steps) => self.carry(variables, variant, steps),
            Step::Branch(on, ref legs) => self.branch(on, legs),
            Step::Loop { ref steps, counts } => self.repeat(steps, counts),
            Step::Crowd(count, ref steps) => self.crowd(count, steps),
        }
    }

    fn bounce(&mut self, variable: Variable, address: String) {
        // The size of a scalable vector has no bound that a local could be sure to hold.
        let ty = Some(self.outer_type(variable)).filter(|ty| !ty.contains("vscale"));
        let ty = ty.unwrap_or(self.palette.word);
        let (value, pointer) = (self.read_as(variable, ty, 0), self.pointer(&address, ty));
        self.emit(format!("store volatile {ty} {value}, {pointer}, align 8"));
        let value = self.compute(format!("load volatile {ty}, {pointer}, align 8"));
        self.set(variable, ty, value);
    }

    fn crowd(&mut self, count: u8, steps: &[Step]) {
        let mut stores = Vec::new();
        for number in 0..count {
            // Most compete for one kind of register: first integers, then vectors if there are any.
            let ty = self.outer_type(match number {
                _ if number % 4 == 3 => number / 4,
                0..20 => 0,
                _ => 3,
            });
            let address = self.cell(FIRST_OF_CROWD + usize::from(number), ty);
            let value = self.compute(format!("load volatile {ty}, {address}"));
            stores.push(format!("store volatile {ty} {value}, {address}"));
        }
        self.steps(steps);
        if self.path.is_some() {
            stores.into_iter().for_each(|store| self.emit(store));
        }
    }

    fn carry(&mut self, [sum, other, to]: [Variable; 3], variant: u8, steps: &[Step]) {
        let (word, variant) = (self.palette.word, usize::from(variant));
        let [left, right] = [sum, other].map(|it| self.read_as(it, word, 0));
        let (pair, operation) = (
            format!("{{ {word}, i1 }}"),
            OVERFLOWING[variant % OVERFLOWING.len()],
        );
        let callee = format!("{pair} @llvm.{operation}.with.overflow.{word}");
        (self.declarations).insert(format!("declare {callee}({word}, {word})"));
        let both = self.compute(format!("call {callee}({word} {left}, {word} {right})"));
        let [value, flag] =
            [0, 1].map(|it| self.compute(format!("extractvalue {pair} {both}, {it}")));
        self.set(sum, word, value);
        self.steps(steps);
        if self.path.is_some() {
            let old = self.read_as(to, word, 0);
            let value = match ["add", "add", "sub"].get(variant / 64) {
                Some(operation) => {
                    let carry = self.compute(format!("zext i1 {flag} to {word}"));
                    self.compute(format!("{operation} {word} {old}, {carry}"))
                }
                None => self.compute(format!("select i1 {flag}, {word} {right}, {word} {old}")),
            };
            self.set(to, word, value);
        }
    }

    /// llc counts the bytes of a `.space` that the assembler skips, so the code stays small and can run.
    fn padding(&mut self, variant: u8) {
        let reaches = self.palette.branch_reaches;
        if let Some(index) = usize::from(variant).checked_rem(reaches.len()) {
            let bytes = reaches[index] - u32::from(variant / 16) * 4;
            self.emit(format!(
                r#"call void asm sideeffect ".if 0\0A.space {bytes}\0A.endif", ""()"#
            ));
        }
    }

    fn call(&mut self, call: &Call) {
        let (word, pointer) = (self.palette.word, self.palette.pointer_to("i8"));
        let (mut types, mut arguments) = (Vec::new(), Vec::new());
        for &argument in &call.arguments {
            let (ty, operand) = match argument {
                Argument::Variable(it) => (self.outer_type(it), self.typed(it)),
                Argument::Constant(it) => (word, format!("{word} {}", constant(word, it))),
                Argument::Local(index) => (pointer.as_str(), format!("{pointer} %local{index}")),
            };
            types.push(ty);
            arguments.push(operand);
        }
        let result = call.result.map_or("void", |it| self.outer_type(it));
        let is_kept = |c: &char| c.is_alphanumeric() || *c == '.';
        let name = format!("h.{result}.{}", types.join(".")).replace('*', "p");
        let name: String = name.chars().filter(is_kept).collect();
        (self.declarations).insert(format!("declare {result} @{name}({})", types.join(", ")));
        let callee = format!("{result} @{name}({})", arguments.join(", "));
        let output = call.result.map(|variable| (variable, result));
        match call
            .landing
            .as_ref()
            .filter(|_| self.palette.has_landing_pads)
        {
            Some(leg) => self.fork(output, leg, false, |next, pad| {
                format!("invoke {callee} to label %{next} unwind label %{pad}")
            }),
            // The mark promises that the callee touches no local.
            None if call.is_tail && !types.contains(&pointer.as_str()) => {
                self.produce(output, format!("tail call {callee}"))
            }
            None => self.produce(output, format!("call {callee}")),
        }
    }

    fn assembly(&mut self, assembly: &Assembly) {
        let palette = self.palette;
        let (word, integers) = (palette.word, &palette.integer_registers);
        let (mut constraints, mut operands) = (Vec::new(), Vec::new());
        let pin = assembly.pin.filter(|_| assembly.output.is_some());
        let pin = pin.and_then(|pin| integers.get(usize::from(pin).checked_rem(integers.len())?));
        if assembly.output.is_some() {
            let early = if assembly.is_early { "&" } else { "" };
            let place = pin.map_or("r".to_owned(), |name| format!("{{{name}}}"));
            constraints.push(format!("={early}{place}"));
        }
        for &input in &assembly.inputs {
            let (constraint, operand) = match input {
                Argument::Variable(it) => ("r", format!("{word} {}", self.read_as(it, word, 0))),
                Argument::Constant(it) => ("r", format!("{word} {}", constant(word, it))),
                Argument::Local(index) => {
                    let pointer = palette.pointer_to("i8");
                    ("*m", format!("{pointer} elementtype(i8) %local{index}"))
                }
            };
            constraints.push(constraint.to_owned());
            operands.push(operand);
        }
        let jump = assembly.jump.as_ref().filter(|_| palette.has_asm_goto);
        let spare = match constraints.len() {
            0 => 0,
            count => count + SPARE_REGISTERS,
        };
        constraints.extend(jump.map(|_| "!i".to_owned()));
        let (first, count) = (
            usize::from(assembly.first_clobber),
            usize::from(assembly.clobbers),
        );
        for (registers, spare) in [(integers, spare), (&palette.other_registers, 0)] {
            let window = registers.iter().cycle().skip(first);
            let window = window.take(count.min(registers.len().saturating_sub(spare)));
            constraints.extend(
                window
                    .filter(|it| Some(*it) != pin)
                    .map(|it| format!("~{{{it}}}")),
            );
        }
        constraints.push("~{cc}".to_owned());
        let (result, text) = assembly
            .output
            .map_or(("void", ""), |_| (word, palette.load_constant));
        let (constraints, operands) = (constraints.join(","), operands.join(", "));
        let callee = format!("{result} asm sideeffect \"{text}\", \"{constraints}\"({operands})");
        let output = assembly.output.map(|variable| (variable, word));
        match jump {
            Some(leg) => self.fork(output, leg, true, |next, target| {
                format!("callbr {callee} to label %{next} [label %{target}]")
            }),
            None => self.produce(output, format!("call {callee}")),
        }
    }

    fn produce(&mut self, output: Option<(Variable, &'static str)>, instruction: String) {
        match output {
            Some((variable, ty)) => {
                let value = self.compute(instruction);
                self.set(variable, ty, value);
            }
            None => self.emit(instruction),
        }
    }

    /// A terminator that goes on, or to `leg`. The result of an `asm goto` reaches both.
    fn fork(
        &mut self,
        output: Option<(Variable, &'static str)>,
        leg: &Leg,
        is_goto: bool,
        terminator: impl Fn(&str, &str) -> String,
    ) {
        let [next, side, join, value] = ["next", "side", "join", "%v"].map(|it| self.fresh(it));
        let assigned = output.map_or(String::new(), |_| format!("{value} = "));
        self.emit(assigned + &terminator(&next, &side));
        let Some(before) = self.path.take() else {
            return;
        };
        self.enter(&side, &before);
        if !is_goto {
            let pointer = self.palette.pointer_to("i8");
            self.compute(format!("landingpad {{ {pointer}, i32 }} cleanup"));
        } else if let Some((variable, ty)) = output {
            self.set(variable, ty, value.clone());
        }
        let rejoining = self.leg(leg, &join);
        self.enter(&next, &before);
        if let Some((variable, ty)) = output {
            self.set(variable, ty, value);
        }
        if rejoining.is_some() {
            let paths: Vec<_> = [self.jump(&join), rejoining]
                .into_iter()
                .flatten()
                .collect();
            self.join(&join, &paths);
        }
    }
}
