//! Runs one function on made-up inputs, and records what it passes, returns and stores.
//!
//! The driver that calls it and the stand-ins for its callees are IR, compiled by the llc under test
//! without optimization, so that they pass values as the function expects.

use regdiff_reimpl::mir::ir::{CallConv, FloatKind, Ir, IrFunction, Param, Type};

use super::platform::Platform;
use super::program::{is_quotable, link_and_run};
use crate::check::{Halt, Job};
use crate::llc::Request;

const RUNTIME: &str = include_str!("trace.c");
/// The members of `enum event` in the runtime.
const ARGUMENT: u8 = 0;
const PASSES: u8 = 1;
const RETURNS: u8 = 2;
/// Each global that the module only declares gets so many bytes of the runtime's memory, up to `GLOBALS`.
const GLOBAL_BYTES: usize = 0x4000;
const GLOBALS: usize = 8;
/// Attributes with which a value travels in a way that the driver does not follow.
const SPECIAL: [&str; 7] = [
    "byval",
    "sret",
    "inreg",
    "nest",
    "swiftself",
    "swifterror",
    "swiftasync",
];

/// The lines that the runtime prints, and `stops` after them if the program did not reach its end.
pub(crate) fn trace(job: &Job, function: &str) -> Result<Vec<String>, Halt> {
    let refusal = |reason: &str| Halt::unsupported("run", reason);
    let platform =
        Platform::of(job.target).ok_or_else(|| refusal("there is no stub for this target"))?;
    let mir = job.final_mir()?;
    let ir = &mir.module.ir;
    let pointer = if job.target.dialect.syntax.opaque_pointers {
        "ptr"
    } else {
        "i8*"
    };
    let (driver, script) = (ir.function(function))
        .and_then(|own| {
            Driver {
                pointer,
                text: String::new(),
                values: 0,
            }
            .write(ir, own)
        })
        .ok_or_else(|| {
            refusal("only a global C function of numbers, vectors and pointers can be called")
        })?;
    let plain = Request::assembly().on_ir(driver).flag("O", Some("0"));
    let assembly = |request| {
        let text = (platform.prepare)(&job.run(request)?.stdout);
        Ok::<_, Halt>(format!("{}{text}", platform.directives))
    };
    let files = [
        ("case.s", assembly(&Request::assembly())?),
        ("driver.s", assembly(&plain)?),
        (
            "stub.s",
            format!("{}{}", platform.directives, platform.stub),
        ),
        ("runtime.c", RUNTIME.to_owned()),
    ];
    let finished = link_and_run(platform, &files, &script, job.limits)?;
    let mut lines: Vec<String> = finished.text().lines().map(str::to_owned).collect();
    lines.extend((!finished.succeeded()).then(|| "stops".to_owned()));
    Ok(lines)
}

struct Driver {
    pointer: &'static str,
    text: String,
    values: usize,
}

/// A parameter or a result.
struct Passed {
    ty: String,
    /// Such as `signext`.
    extension: &'static str,
    /// 0 for a pointer, whose value may rightly differ between builds, and for `void`.
    bytes: u64,
}

impl Driver {
    /// The driver's IR, and the linker script that stands in for what the driver does not define.
    fn write(mut self, ir: &Ir, own: &IrFunction) -> Option<(String, String)> {
        let pointer = self.pointer;
        self.text = format!(
            "declare void @regdiff_note(i32 zeroext, i32 zeroext, {pointer}, i32 zeroext)\n\
             declare void @regdiff_make_up({pointer}, i32 zeroext)\ndeclare {pointer} @regdiff_pointer()\n"
        );
        let is_global = !["internal", "private"].contains(&own.binding.linkage.keyword());
        let (result, parameters) = self.signature(own).filter(|_| is_global)?;
        self.text += &format!(
            "declare {}\n",
            heading(own, &result, &parameters, &numbered("%p"))
        );
        self.text += &format!("define void @regdiff_call() {} {{\n", subtarget(own));
        let mut arguments = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            arguments.push(self.make_up(parameter));
            self.note(ARGUMENT, index, parameter, &arguments[index]);
        }
        let call = heading(own, &result, &parameters, &|index| arguments[index].clone());
        let assigned = if result.ty == "void" {
            ""
        } else {
            "%result = "
        };
        self.text += &format!("{assigned}call {call}\n");
        self.note(RETURNS, 0, &result, "%result");
        self.text += "ret void\n}\n";

        let mut script =
            String::from("ENTRY(_start)\nPROVIDE(_Unwind_Resume = regdiff_give_up);\n");
        let is_missing = |it: &&IrFunction| !it.is_definition && !it.name.starts_with("llvm.");
        for callee in ir.functions.iter().filter(is_missing) {
            if self.stand_in(callee, own).is_none() && is_quotable(&callee.name) {
                script += &format!("PROVIDE(\"{}\" = regdiff_give_up);\n", callee.name);
            }
        }
        let mut globals: Vec<&str> = ir.globals.keys().map(|name| &**name).collect();
        globals.sort_unstable();
        for (number, name) in globals.into_iter().filter(|it| is_quotable(it)).enumerate() {
            let offset = number % GLOBALS * GLOBAL_BYTES;
            script += &format!("PROVIDE(\"{name}\" = regdiff_memory + {offset});\n");
        }
        Some((self.text, script))
    }

    /// A callee that notes its arguments and makes up its result.
    fn stand_in(&mut self, callee: &IrFunction, caller: &IrFunction) -> Option<()> {
        let (result, parameters) = self.signature(callee)?;
        let heading = heading(callee, &result, &parameters, &numbered("%p"));
        self.text += &format!("define {heading} {} {{\n", subtarget(caller));
        for (index, parameter) in parameters.iter().enumerate() {
            self.note(PASSES, index, parameter, &format!("%p{index}"));
        }
        let value = self.make_up(&result);
        self.text += &format!("ret {} {value}\n}}\n", result.ty);
        Some(())
    }

    fn signature(&self, function: &IrFunction) -> Option<(Passed, Vec<Passed>)> {
        let passed = |param: &Param| {
            let (ty, bytes) = self.spell(&param.ty)?;
            let has = |name: &&str| param.attributes.has(name);
            let extension = ["signext", "zeroext"]
                .into_iter()
                .find(has)
                .unwrap_or_default();
            (!SPECIAL.iter().any(has)).then_some(Passed {
                ty,
                extension,
                bytes,
            })
        };
        let is_plain = function.convention == CallConv::default()
            && !function.var_arg
            && is_quotable(&function.name);
        let parameters = function.params.iter().map(passed).collect::<Option<_>>()?;
        Some((passed(&function.result).filter(|_| is_plain)?, parameters))
    }

    fn spell(&self, ty: &Type) -> Option<(String, u64)> {
        Some(match ty {
            Type::Void => ("void".to_owned(), 0),
            Type::Pointer => (self.pointer.to_owned(), 0),
            Type::Int(bits) if bits.is_multiple_of(8) => (format!("i{bits}"), u64::from(bits / 8)),
            Type::Float(FloatKind::Float) => ("float".to_owned(), 4),
            Type::Float(FloatKind::Double) => ("double".to_owned(), 8),
            Type::Vector {
                count,
                scalable: false,
                element,
            } => {
                let (element, bytes) = self.spell(element).filter(|(_, bytes)| *bytes > 0)?;
                (format!("<{count} x {element}>"), count * bytes)
            }
            _ => return None,
        })
    }

    /// A local for a value, as an operand of the value's own type and as one of the runtime's.
    fn local(&mut self, ty: &str) -> (String, String) {
        self.values += 1;
        let (name, pointer) = (format!("%cell{}", self.values), self.pointer);
        let typed = if pointer == "ptr" {
            pointer.to_owned()
        } else {
            format!("{ty}*")
        };
        self.text +=
            &format!("{name} = alloca {ty}\n{name}.raw = bitcast {typed} {name} to {pointer}\n");
        (format!("{typed} {name}"), format!("{pointer} {name}.raw"))
    }

    fn make_up(&mut self, Passed { ty, bytes, .. }: &Passed) -> String {
        let instruction = match bytes {
            0 if ty == "void" => return String::new(),
            0 => format!("call {ty} @regdiff_pointer()"),
            _ => {
                let (typed, raw) = self.local(ty);
                self.text += &format!("call void @regdiff_make_up({raw}, i32 zeroext {bytes})\n");
                format!("load {ty}, {typed}")
            }
        };
        self.values += 1;
        self.text += &format!("%value{} = {instruction}\n", self.values);
        format!("%value{}", self.values)
    }

    fn note(&mut self, event: u8, index: usize, Passed { ty, bytes, .. }: &Passed, value: &str) {
        if *bytes > 0 {
            let (typed, raw) = self.local(ty);
            self.text += &format!(
                "store {ty} {value}, {typed}\ncall void @regdiff_note(i32 zeroext {event}, i32 zeroext {index}, {raw}, i32 zeroext {bytes})\n"
            );
        }
    }
}

fn numbered(prefix: &str) -> impl Fn(usize) -> String {
    move |index| format!("{prefix}{index}")
}

fn heading(
    function: &IrFunction,
    result: &Passed,
    parameters: &[Passed],
    name: &dyn Fn(usize) -> String,
) -> String {
    let one = |(index, it): (usize, &Passed)| format!("{} {} {}", it.ty, it.extension, name(index));
    let list: Vec<String> = parameters.iter().enumerate().map(one).collect();
    format!(
        "{} {} @\"{}\"({})",
        result.extension,
        result.ty,
        function.name,
        list.join(", ")
    )
}

/// The attributes that decide in which registers a vector travels.
fn subtarget(function: &IrFunction) -> String {
    let attribute = |name| {
        let value = function.attributes.get(name).filter(|it| is_quotable(it))?;
        Some(format!(" \"{name}\"=\"{value}\""))
    };
    let own = ["target-cpu", "target-features"]
        .into_iter()
        .filter_map(attribute);
    own.fold("nounwind".to_owned(), |all, one| all + &one)
}
