//! The IR that calls a function, and that stands in for its callees. The llc under test compiles it
//! without optimization, so that it passes values as the function expects.

use regdiff_reimpl::mir::Module;
use regdiff_reimpl::mir::ir::{CallConv, FloatKind, IrFunction, Param, Type};
use regdiff_reimpl::target::Target;

use super::program::{is_quotable, symbols};

/// The members of `enum event` in `notes.c`.
const ARGUMENT: u8 = 0;
const PASSES: u8 = 1;
const RETURNS: u8 = 2;
const CALLS: u8 = 3;
/// Each global that the module only declares gets so many bytes of the runtime's memory, up to `GLOBALS`.
pub const GLOBAL_BYTES: u64 = 0x4000;
pub const GLOBALS: u64 = 8;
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

pub struct Driver {
    pointer: &'static str,
    /// 0 if the runtime makes pointers up on its own, and they are not noted.
    pointer_bytes: u64,
    pub text: String,
    values: usize,
}

/// A parameter or a result.
struct Passed {
    ty: String,
    /// Such as `signext`.
    extension: &'static str,
    /// 0 for what is not noted.
    bytes: u64,
}

impl Driver {
    pub fn new(target: &Target, pointer_bytes: u64) -> Self {
        let pointer = if target.dialect.syntax.opaque_pointers {
            "ptr"
        } else {
            "i8*"
        };
        let text = format!(
            "target triple = {:?}\ndeclare void @regdiff_note(i32 zeroext, i32 zeroext, {pointer}, i32 zeroext)\n\
             declare void @regdiff_make_up({pointer}, i32 zeroext)\ndeclare {pointer} @regdiff_pointer()\n\
             declare void @regdiff_called(i32 zeroext)\n",
            target.triple.text
        );
        Self {
            pointer,
            pointer_bytes,
            text,
            values: 0,
        }
    }

    /// Defines `regdiff_call`, which calls a function on made-up arguments.
    pub fn caller(&mut self, own: &IrFunction) -> Option<()> {
        let is_global = !["internal", "private"].contains(&own.binding.linkage.keyword());
        let (result, parameters) = self.signature(own).filter(|_| is_global && !own.var_arg)?;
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
        Some(())
    }

    /// Stands in for the functions that a module declares, each of which the runtime knows by its
    /// `number`. Returns the lines of a linker script that provide the rest, with globals from `globals` on.
    pub fn surroundings(
        &mut self,
        module: &Module,
        own: &IrFunction,
        globals: u64,
        number: impl Fn(&str) -> usize,
    ) -> String {
        let (ir, mut script, mut count) = (&module.ir, String::new(), 0);
        for name in symbols(module).into_iter().chain(["_Unwind_Resume"]) {
            let callee = ir
                .function(name)
                .filter(|it| !it.is_definition && !name.starts_with("llvm."));
            if ir.globals.contains_key(name) {
                let offset = globals + count % GLOBALS * GLOBAL_BYTES;
                script += &format!("PROVIDE(\"{name}\" = regdiff_memory + {offset});\n");
                count += 1;
            } else if name == "_Unwind_Resume"
                || callee
                    .and_then(|it| self.stand_in(it, own, number(name)))
                    .is_none()
            {
                script += &format!("PROVIDE(\"{name}\" = regdiff_unknown);\n");
            }
        }
        script
    }

    /// The size of a value of this type, if it can be noted.
    pub fn bytes(&self, ty: &Type) -> Option<u64> {
        self.spell(ty).map(|it| it.1)
    }

    /// A callee that notes its arguments and gets its result from the runtime.
    fn stand_in(&mut self, callee: &IrFunction, caller: &IrFunction, number: usize) -> Option<()> {
        let (result, parameters) = self.signature(callee)?;
        let heading = heading(callee, &result, &parameters, &numbered("%p"));
        self.text += &format!("define {heading} {} {{\n", subtarget(caller));
        self.text += &format!(
            "call void @regdiff_note(i32 zeroext {CALLS}, i32 zeroext {number}, {} null, i32 zeroext 0)\n",
            self.pointer
        );
        for (index, parameter) in parameters.iter().enumerate() {
            self.note(PASSES, index, parameter, &format!("%p{index}"));
        }
        self.text += &format!("call void @regdiff_called(i32 zeroext {number})\n");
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
        let is_plain = function.convention == CallConv::default() && is_quotable(&function.name);
        let parameters = function.params.iter().map(passed).collect::<Option<_>>()?;
        Some((passed(&function.result).filter(|_| is_plain)?, parameters))
    }

    fn spell(&self, ty: &Type) -> Option<(String, u64)> {
        Some(match ty {
            Type::Void => ("void".to_owned(), 0),
            Type::Pointer => (self.pointer.to_owned(), self.pointer_bytes),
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
    let mut list: Vec<String> = parameters.iter().enumerate().map(one).collect();
    list.extend(function.var_arg.then(|| "...".to_owned()));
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
