//! The `csr` and `regusage` models on short MIR, with no llc. The same rules meet a real llc in
//! `cases/`.

mod conventions;
mod reg_usage;
mod saves;

use regdiff_reimpl::mir::Module;
use regdiff_reimpl::model::hooks::{Context, Origin};
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::parse_module;

struct Fixture {
    target: Target,
    module: Module,
    origin: Origin,
}

impl Fixture {
    /// `llc` is a major version, a triple and flags, as in `19 x86_64 mattr=+avx`. Each function is a
    /// name with any further YAML fields, and its instructions separated by `;`.
    #[track_caller]
    fn new(llc: &str, ir: &str, functions: &[(&str, &str)]) -> Self {
        let mut words = llc.split(' ');
        let (major, triple) = (words.next().unwrap(), words.next().unwrap());
        let options = words.map(|flag| flag.split_once('=').unwrap_or((flag, "")));
        let target = Target::new(major.parse().unwrap(), triple, options.collect()).unwrap();
        let mut text = format!("--- |\n  {}\n...\n", ir.replace('\n', "\n  "));
        for (header, code) in functions {
            let code = code.replace("; ", "\n    ");
            text += &format!("---\nname: {header}\nbody: |\n  bb.0:\n    {code}\n...\n");
        }
        let module = parse_module(&text, &target).unwrap_or_else(|error| panic!("{error}\n{text}"));
        Self {
            target,
            module,
            origin: Origin::Pipeline,
        }
    }

    fn read_from_a_file(self) -> Self {
        Self {
            origin: Origin::File,
            ..self
        }
    }

    /// Of the last function.
    fn context(&self) -> Context<'_> {
        let function = self.module.functions.last().unwrap();
        Context::new(&self.module.ir, function, &self.target, self.origin)
    }

    fn reg(&self, name: &str) -> PhysReg {
        let reg = self.target.tables.reg(name);
        reg.unwrap_or_else(|| panic!("no register `{name}`"))
    }

    fn names(&self, regs: impl IntoIterator<Item = PhysReg>) -> String {
        let names = regs.into_iter().map(|reg| self.target.tables.reg_name(reg));
        names.collect::<Vec<_>>().join(" ")
    }

    /// Those of the named registers for which `holds` is true.
    fn among(&self, names: &str, holds: impl Fn(PhysReg) -> bool) -> String {
        let regs = names.split(' ').map(|name| self.reg(name));
        self.names(regs.filter(|&reg| holds(reg)))
    }
}

/// An instruction that writes these registers, on any target.
fn writes(names: &str) -> String {
    let defs = names.split_whitespace();
    let defs: String = defs.map(|name| format!(", implicit-def ${name}")).collect();
    format!("INLINEASM &\"\", 1{defs}")
}
