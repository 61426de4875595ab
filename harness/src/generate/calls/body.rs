//! Writes a function's actions as IR.

use super::graph::{Action, Call, Function, Local, Pick, Route, Twist};
use super::signature::Signature;
use super::{Calls, Feature};

pub(super) fn write(
    calls: &Calls,
    function: &Function,
    own: &Signature,
    all: &[Signature],
) -> String {
    let params = own.params.iter().enumerate();
    let mut body = Body {
        calls,
        signatures: all,
        locals: Vec::new(),
        lines: Vec::new(),
        values: params
            .map(|(index, &ty)| (ty, format!("%a{index}")))
            .collect(),
        names: 0,
        has_landing_pad: false,
        is_handler: own.twist == Twist::Handler,
    };
    let last_uses = body.actions(function.body.as_deref().unwrap_or_default());
    body.lines.extend(last_uses);
    body.exit(function, own);
    let personality = match body.has_landing_pad {
        true => format!(
            " personality {} @personality",
            calls.pointer_to("i32 (...)")
        ),
        false => String::new(),
    };
    let lines = body.locals.iter().chain(&body.lines);
    let indent = |line: &String| if line.ends_with(':') { "" } else { "  " };
    let lines: String = lines
        .map(|line| format!("{}{line}\n", indent(line)))
        .collect();
    format!("define {}{personality} {{\n{lines}}}\n", own.heading(true))
}

struct Body<'a> {
    calls: &'a Calls,
    signatures: &'a [Signature],
    /// Allocations of a fixed size belong in the entry block.
    locals: Vec<String>,
    lines: Vec<String>,
    /// The types and names of those that can be used here.
    values: Vec<(&'static str, String)>,
    names: usize,
    has_landing_pad: bool,
    is_handler: bool,
}

impl Body<'_> {
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn define(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.lines.push(format!("{name} = {instruction}"));
        name
    }

    fn load(&mut self, ty: &str) -> String {
        self.define(format!("load volatile {ty}, {}", self.calls.memory(ty)))
    }

    fn store(&self, ty: &str, value: &str) -> String {
        format!("store volatile {ty} {value}, {}", self.calls.memory(ty))
    }

    /// Makes a value available, and returns its last use.
    fn hold(&mut self, ty: &'static str, name: String) -> String {
        let last_use = self.store(ty, &name);
        self.values.push((ty, name));
        last_use
    }

    /// Returns the last uses of the values that the actions made.
    fn actions(&mut self, actions: &[Action]) -> Vec<String> {
        let calls = self.calls;
        let allowed = actions.iter().filter(|action| calls.allows(action));
        allowed.flat_map(|action| self.action(action)).collect()
    }

    fn action(&mut self, action: &Action) -> Vec<String> {
        let (calls, palette) = (self.calls, &self.calls.palette);
        let word = palette.types[0];
        match action {
            Action::Call(call) => {
                let result = self.call(call, false);
                return Vec::from_iter(result.map(|(ty, name)| self.hold(ty, name)));
            }
            Action::Hold { ty, count } => {
                let ty = ty.of(&palette.types).unwrap_or(&word);
                let mut hold = |_| {
                    let name = self.load(ty);
                    self.hold(ty, name)
                };
                return (0..*count).map(&mut hold).collect();
            }
            Action::Clobber(picks) => {
                let regs = picks.iter().filter_map(|pick| pick.of(&palette.clobbers));
                let mut list: Vec<String> = regs.map(|reg| format!("~{{{reg}}}")).collect();
                list.sort();
                list.dedup();
                self.lines.push(format!(
                    r#"call void asm sideeffect "", "{}"()"#,
                    list.join(",")
                ));
            }
            Action::Pin(pick) => {
                let reg = pick
                    .of(&palette.integer_registers)
                    .cloned()
                    .unwrap_or_default();
                let text = palette.load_constant;
                let name = self.define(format!(
                    r#"call {word} asm sideeffect "{text}", "={{{reg}}}"()"#
                ));
                return vec![format!(
                    r#"call void asm sideeffect "", "{{{reg}}}"({word} {name})"#
                )];
            }
            Action::Local(kind) => return vec![self.local(*kind)],
            // A handler has no caller.
            Action::ReturnAddress if self.is_handler => {}
            Action::ReturnAddress => {
                let pointer = calls.pointer_to("i8");
                let name = self.define(format!("call {pointer} @llvm.returnaddress(i32 0)"));
                self.lines.push(self.store(&pointer, &name));
            }
            Action::ThreadLocal => self.lines.push(format!(
                "store volatile i32 1, {} @tls",
                calls.pointer_to("i32")
            )),
            Action::LibraryCall => {
                let name = self.load("double");
                let name = self.define(format!("frem double {name}, 3.0"));
                self.lines.push(self.store("double", &name));
            }
            Action::Boilerplate => {
                for constant in 1..=5 {
                    self.lines.push(self.store("i32", &constant.to_string()));
                }
            }
            Action::If(inner) => self.nested(inner, false),
            Action::Loop(inner) => self.nested(inner, true),
        }
        Vec::new()
    }

    fn local(&mut self, kind: Local) -> String {
        let shape = match kind {
            Local::Small => "i32 8".to_owned(),
            Local::Large => "i32 70000".to_owned(),
            Local::Aligned(bytes) => format!("i32 8, align {bytes}"),
            Local::DynamicAligned => format!("i8 {}, align 64", self.load("i8")),
            Local::Dynamic => format!("i8 {}", self.load("i8")),
        };
        let name = self.fresh("%p");
        let place = if matches!(kind, Local::Dynamic | Local::DynamicAligned) {
            &mut self.lines
        } else {
            &mut self.locals
        };
        place.push(format!("{name} = alloca i8, {shape}"));
        self.store(&self.calls.pointer_to("i8"), &name)
    }

    fn nested(&mut self, actions: &[Action], repeats: bool) {
        let (inside, after) = (self.fresh("b"), self.fresh("b"));
        let branch = |body: &mut Self| {
            let condition = body.load("i1");
            body.lines.push(format!(
                "br i1 {condition}, label %{inside}, label %{after}"
            ));
        };
        branch(self);
        self.lines.push(format!("{inside}:"));
        let outer_values = self.values.len();
        let last_uses = self.actions(actions);
        self.lines.extend(last_uses);
        self.values.truncate(outer_values);
        match repeats {
            true => branch(self),
            false => self.lines.push(format!("br label %{after}")),
        }
        self.lines.push(format!("{after}:"));
    }

    /// A value at hand, cut down if it is a wider integer, or else a constant.
    fn value(&mut self, ty: &str, choice: Option<usize>) -> String {
        let bits = |ty: &str| ty.strip_prefix('i')?.parse::<u32>().ok();
        let fits = |other: &str| other == ty || bits(ty).is_some() && bits(other) > bits(ty);
        let fitting: Vec<_> = self
            .values
            .iter()
            .filter(|(other, _)| fits(other))
            .collect();
        match choice.and_then(|choice| fitting.get(choice % (fitting.len() + 1))) {
            Some((other, name)) if *other == ty => name.clone(),
            Some((other, name)) => self.define(format!("trunc {other} {name} to {ty}")),
            None if bits(ty).is_some() => "1".to_owned(),
            None => "zeroinitializer".to_owned(),
        }
    }

    /// Returns the type and name of the result, if there is one to use.
    fn call(&mut self, call: &Call, is_last: bool) -> Option<(&'static str, String)> {
        let (calls, callee) = (self.calls, &self.signatures[call.callee]);
        let error = self.fresh(" %e");
        if callee.twist == Twist::SwiftError {
            self.locals.push(format!(
                "{} = alloca swifterror {}",
                error.trim(),
                calls.pointer_to("i8")
            ));
        }
        let Pick(choice) = call.arguments;
        let choice = |index| (choice > 0).then(|| usize::from(choice) / (index % 3 + 1) + index);
        let arguments = callee.arguments(
            |index| format!(" {}", self.value(callee.params[index], choice(index))),
            &error,
        );
        let route = calls.route(call.route);
        let mut target = callee.name.clone();
        let mut attributes = String::new();
        if route == Route::Pointer {
            let pointer = calls.pointer_to(&callee.function_type());
            target = self.define(format!(
                r#"call {pointer} asm "", "=r,0"({pointer} {target})"#
            ));
            attributes.extend(
                callee
                    .attributes_of_the_convention()
                    .map(|attribute| format!(" {attribute}")),
            );
        }
        let verb = match route {
            Route::Invoke => "invoke",
            _ if is_last && callee.twist != Twist::SwiftError => "tail call",
            _ => "call",
        };
        let ty = if callee.twist == Twist::Variadic {
            callee.function_type()
        } else {
            callee.result.to_owned()
        };
        let start = format!("{verb} {}", callee.convention);
        let text = format!(
            "{} {ty} {target}({}){attributes}",
            start.trim_end(),
            arguments.join(", ")
        );
        if route == Route::Invoke {
            let (pad, after) = (self.fresh("b"), self.fresh("b"));
            self.lines.extend([
                format!("{text} to label %{after} unwind label %{pad}"),
                format!("{pad}:"),
            ]);
            self.define(format!(
                "landingpad {{ {}, i32 }} cleanup",
                calls.pointer_to("i8")
            ));
            self.lines
                .extend([format!("br label %{after}"), format!("{after}:")]);
            self.has_landing_pad = true;
            return None;
        }
        if callee.result == "void" {
            self.lines.push(text);
            return None;
        }
        Some((callee.result, self.define(text)))
    }

    fn exit(&mut self, function: &Function, own: &Signature) {
        let call = function
            .tail_call
            .as_ref()
            .filter(|_| self.calls.has(Feature::TailCalls));
        let passed_on = call
            .and_then(|call| self.call(call, true))
            .filter(|(ty, _)| *ty == own.result);
        let line = match (own.twist, passed_on) {
            (Twist::NoReturn, _) => "unreachable".to_owned(),
            _ if own.result == "void" => "ret void".to_owned(),
            (Twist::ReturnsArgument, _) => format!("ret {} %a0", own.result),
            (_, Some((ty, name))) => format!("ret {ty} {name}"),
            _ => format!("ret {} {}", own.result, self.value(own.result, Some(0))),
        };
        self.lines.push(line);
    }
}
