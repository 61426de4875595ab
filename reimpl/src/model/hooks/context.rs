//! The argument of every hook: a function, with the facts that LLVM's back ends ask about it.

use super::Hooks;
use crate::dialect::ConventionQuirks;
use crate::mir::ir::{Call, CallConv, Callee};
use crate::mir::{Function, Instr, Ir, IrFunction};
use crate::reg::{PhysReg, RegMask, RegSet};
use crate::target::{Subtarget, Tables, Target, Triple};

/// How the code reached a pass. MIR leaves out some of what instruction selection notes about a
/// function, so the same text can give two answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Compiled from IR in the same run. Those notes are worked out from the embedded IR.
    Pipeline,
    /// Read from MIR, as with `-run-pass`. Those notes have their defaults.
    File,
}

pub struct Context<'a> {
    pub ir: &'a Ir,
    pub function: &'a Function,
    /// The IR function that it was compiled from.
    pub source: &'a IrFunction,
    pub target: &'a Target,
    pub tables: &'a Tables,
    pub triple: &'a Triple,
    pub origin: Origin,
    subtarget: Subtarget<'a>,
}

impl<'a> Context<'a> {
    pub fn new(ir: &'a Ir, function: &'a Function, target: &'a Target, origin: Origin) -> Self {
        let source = &ir.functions[function.ir_index];
        Self {
            ir,
            function,
            source,
            target,
            tables: &target.tables,
            triple: &target.triple,
            origin,
            subtarget: source.subtarget(target),
        }
    }

    pub fn in_pipeline(&self) -> bool {
        self.origin == Origin::Pipeline
    }

    pub fn quirks(&self) -> &'a ConventionQuirks {
        &self.target.dialect.convention
    }

    pub(crate) fn hooks(&self) -> &'static dyn Hooks {
        self.triple.arch.hooks()
    }

    pub fn convention(&self) -> CallConv {
        self.source.convention
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.subtarget.has_feature(name)
    }

    pub fn features(&self) -> impl Iterator<Item = &'a str> {
        self.subtarget.features()
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.source.attributes.has(name)
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        self.source.attributes.get(name)
    }

    pub fn has_swift_error(&self) -> bool {
        let mut params = self.source.params.iter();
        params.any(|param| param.attributes.has("swifterror"))
    }

    pub fn needs_unwind_table(&self) -> bool {
        self.has_attribute("uwtable")
            || !self.has_attribute("nounwind")
            || self.source.personality.is_some()
    }

    pub fn is_optimized(&self) -> bool {
        self.target.options.opt_level() > 0 && !self.has_attribute("optnone")
    }

    /// Whether FastISel gets the first try at the function.
    pub fn tries_fast_isel(&self) -> bool {
        let asked = self.target.options.switch("fast-isel");
        self.in_pipeline() && !self.used_global_isel() && asked.unwrap_or(!self.is_optimized())
    }

    /// False where it gave up and left the function to SelectionDAG.
    pub fn used_global_isel(&self) -> bool {
        self.function.properties.flag("selected")
    }

    /// `$noreg` where this LLVM has no such register.
    pub fn reg(&self, name: &str) -> PhysReg {
        self.tables.reg(name).unwrap_or(PhysReg::NONE)
    }

    pub fn in_class(&self, reg: PhysReg, class: &str) -> bool {
        (self.tables.class_named(class)).is_some_and(|class| class.members.contains(reg))
    }

    /// The members of those of the classes that this LLVM has.
    pub fn members(&self, classes: &[&str]) -> RegSet {
        let mut members = RegSet::new();
        for class in classes
            .iter()
            .filter_map(|name| self.tables.class_named(name))
        {
            members.union_with(&class.members);
        }
        members
    }

    pub fn mask(&self, name: &str) -> Option<&'a RegMask> {
        Some(self.tables.named_mask(self.tables.mask(name)?).1)
    }

    /// `name` if this LLVM has such a mask, which means that it has the rule that picks it.
    pub fn known<N: AsRef<str>>(&self, name: N) -> Option<N> {
        self.tables.mask(name.as_ref()).map(|_| name)
    }

    pub fn opcode_name(&self, instr: &Instr) -> &'a str {
        self.tables.opcode_name(instr.opcode)
    }

    /// The function that an IR call names.
    pub fn callee(&self, call: &Call) -> Option<&'a IrFunction> {
        match &call.callee {
            Callee::Direct(name) => self.ir.function(name),
            _ => None,
        }
    }

    /// Whether the IR calls a function, usually an intrinsic, whose name starts so.
    pub fn calls(&self, prefix: &str) -> bool {
        let mut callees = self.source.calls.iter().map(|call| &call.callee);
        callees.any(|callee| matches!(callee, Callee::Direct(name) if name.starts_with(prefix)))
    }

    pub fn calls_unwind_init(&self) -> bool {
        self.flag_or("callsUnwindInit", || self.calls("llvm.eh.unwind.init"))
    }

    pub fn calls_eh_return(&self) -> bool {
        self.flag_or("callsEHReturn", || self.calls("llvm.eh.return"))
    }

    pub fn has_funclets(&self) -> bool {
        let unwinds = || self.source.calls.iter().any(|call| call.is_invoke);
        self.flag_or("hasEHFunclets", || {
            self.has_funclet_personality() && unwinds()
        })
    }

    pub fn has_funclet_personality(&self) -> bool {
        const PERSONALITIES: [&str; 5] = [
            "__CxxFrameHandler3",
            "__C_specific_handler",
            "_except_handler3",
            "_except_handler4",
            "ProcessCLRException",
        ];
        (self.source.personality.as_deref()).is_some_and(|name| PERSONALITIES.contains(&name))
    }

    /// A flag of the header. Where it is not printed, a pipeline knows it all the same.
    pub fn flag_or(&self, path: &str, infer: impl FnOnce() -> bool) -> bool {
        match self.function.properties.text(path) {
            Some(_) => self.function.properties.flag(path),
            None => self.in_pipeline() && infer(),
        }
    }
}
