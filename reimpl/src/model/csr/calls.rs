//! The mask that instruction selection gives each call.
//!
//! MIR does not say which IR call an instruction came from. Calls are matched by their callee, so
//! where one callee is called in several ways, or several callees through pointers, the model
//! names every mask that those calls get and no other.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::mir::ir::{Call, CallConv, Callee, Value};
use crate::mir::{Instr, Operand};
use crate::model::hooks::Context;
use crate::model::hooks::convention::call_mask;
use crate::reg::RegMask;

#[derive(Clone, Debug)]
pub struct CallMask<'a> {
    /// The named mask that it starts from.
    pub name: String,
    pub convention: CallConv,
    /// Owned where it was computed for this call.
    pub mask: Cow<'a, RegMask>,
}

/// All that the mask of an IR call depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub convention: CallConv,
    pub is_invoke: bool,
    pub no_caller_saved: bool,
    pub no_callee_saved: bool,
    /// The result is the first argument, as with a C++ constructor.
    pub returns_this: bool,
    /// SelectionDAG can make use of that.
    pub returns_word: bool,
    pub uses_scalable_registers: bool,
}

impl Site {
    /// A call of the run-time library, which has no IR of its own.
    const LIBRARY: Self = Self {
        convention: CallConv::C,
        is_invoke: false,
        no_caller_saved: false,
        no_callee_saved: false,
        returns_this: false,
        returns_word: false,
        uses_scalable_registers: false,
    };

    fn of(context: &Context, call: &Call) -> Self {
        let callee = context.callee(call);
        let has = |name| {
            call.attributes.has(name) || callee.is_some_and(|callee| callee.attributes.has(name))
        };
        let first_is = |name| {
            let firsts = call
                .args
                .first()
                .into_iter()
                .chain(callee.and_then(|callee| callee.params.first()));
            firsts.into_iter().any(|first| first.attributes.has(name))
        };
        Self {
            convention: call.convention,
            is_invoke: call.is_invoke,
            no_caller_saved: has("no_caller_saved_registers"),
            no_callee_saved: has("no_callee_saved_registers"),
            returns_this: first_is("returned") && !first_is("swiftself"),
            returns_word: context.hooks().returns_word(context, &call.result),
            uses_scalable_registers: context.hooks().uses_scalable_registers(context, call),
        }
    }
}

/// Where a call's mask comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Site(Site),
    /// A helper with a convention of its own.
    Named(&'static str),
}

type Sources = BTreeSet<Source>;

pub struct CallMasks<'c, 'a> {
    context: &'c Context<'a>,
    by_callee: FxHashMap<&'a str, Sources>,
    /// The calls that may go through a register or through memory.
    indirect: Sources,
    /// Calls of a function that is cast to another type.
    through_casts: Sources,
    /// Calls of the intrinsics that stay in the code as patchable calls.
    patchable: Sources,
}

impl<'c, 'a> CallMasks<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let mut masks = Self {
            context,
            by_callee: FxHashMap::default(),
            indirect: Sources::new(),
            through_casts: Sources::new(),
            patchable: Sources::new(),
        };
        for call in &context.source.calls {
            let source = Source::Site(Site::of(context, call));
            match &call.callee {
                Callee::Direct(name) if name.starts_with("llvm.experimental.") => {
                    masks.patchable.insert(source)
                }
                Callee::Direct(name) => masks.by_callee.entry(name).or_default().insert(source),
                Callee::Indirect(Value::Local(_)) => masks.indirect.insert(source),
                Callee::Indirect(_) => {
                    masks.through_casts.insert(source) | masks.indirect.insert(source)
                }
                Callee::Asm { .. } => false,
            };
        }
        masks.add_materialized_callees();
        masks
    }

    /// A direct call becomes an indirect one when the callee's address is loaded first.
    fn add_materialized_callees(&mut self) {
        let context = self.context;
        let is_call = |instr: &&Instr| instr.masks().next().is_some();
        let others = context.function.instrs().filter(|instr| !is_call(instr));
        for symbol in others
            .flat_map(|instr| &instr.operands)
            .filter_map(Operand::as_symbol)
        {
            if symbol.external {
                self.indirect.extend(self.library_call(&symbol.name));
            } else if is_thread_local(context, &symbol.name) {
                self.indirect.insert(thread_local_access(context));
            } else if context.ir.function(&symbol.name).is_some() {
                self.indirect.extend(self.named_call(&symbol.name));
            }
        }
        // The entries of a constant pool are opaque.
        if context.hooks().pools_callees()
            && context
                .function
                .properties
                .number("constants.len")
                .is_some_and(|count| count > 0)
        {
            self.indirect.extend(self.by_callee.values().flatten());
            self.indirect.insert(Source::Site(Site::LIBRARY));
            if context
                .ir
                .globals
                .values()
                .any(|global| global.thread_local)
            {
                self.indirect.insert(thread_local_access(context));
            }
        }
    }

    fn library_call(&self, name: &str) -> Sources {
        let helper = self.context.hooks().helper_mask(name);
        let mut sources = self.by_callee.get(name).cloned().unwrap_or_default();
        // Only GlobalISel tells these that they return their first argument.
        let site = Site {
            returns_this: matches!(name, "memcpy" | "memmove" | "memset"),
            ..Site::LIBRARY
        };
        sources.insert(helper.map_or(Source::Site(site), Source::Named));
        sources
    }

    fn named_call(&self, name: &str) -> Sources {
        let (mut sources, disguised) = match self.by_callee.get(name) {
            Some(sources) => (sources.clone(), &self.through_casts),
            // Selection made the call up, or worked out where a pointer leads.
            None => (self.library_call(name), &self.indirect),
        };
        sources.extend(disguised);
        sources
    }

    fn sources(&self, instr: &Instr) -> Sources {
        let context = self.context;
        let opcode = context.opcode_name(instr);
        // PowerPC's `setjmp` is a call of a block of the function itself.
        let is_local = (instr.operands.iter()).any(|operand| matches!(operand, Operand::Block(_)));
        // ARM's `t2CALL_BTI` has a callee, although its description does not say that it calls.
        let calls = context.tables.desc(instr.opcode).is_call() || instr.symbol().is_some();
        if is_local || !calls {
            return [Source::Named(context.hooks().pseudo_mask(context, opcode))].into();
        }
        if matches!(opcode, "STATEPOINT" | "PATCHPOINT") {
            let mut sources = self.patchable.clone();
            // A call with a `deopt` bundle becomes a statepoint too.
            sources.extend(
                instr
                    .symbol()
                    .and_then(|symbol| self.by_callee.get(&*symbol.name))
                    .unwrap_or(&self.indirect),
            );
            return sources;
        }
        // A call that is marked for the Objective-C run time names its helper first.
        let mut symbols = instr.operands.iter().filter_map(Operand::as_symbol);
        let symbol = symbols.nth(usize::from(opcode.contains("RVMARKER")));
        let sources = match symbol {
            Some(symbol)
                if symbol.name.contains("_indirect_thunk")
                    || symbol.name.contains("retpoline")
                    || symbol.name.contains("lvi_thunk") =>
            {
                self.indirect.clone()
            }
            Some(symbol) if symbol.external => self.library_call(&symbol.name),
            Some(symbol)
                if self.by_callee.contains_key(&*symbol.name)
                    || context.ir.function(&symbol.name).is_some() =>
            {
                self.named_call(&symbol.name)
            }
            Some(symbol) if is_thread_local(context, &symbol.name) => {
                [thread_local_access(context)]
                    .into_iter()
                    .chain(self.indirect.iter().copied())
                    .collect()
            }
            // FastISel names a library routine by an assembler symbol.
            None if instr.operands.iter().any(is_assembler_symbol) => Sources::new(),
            _ => self.indirect.clone(),
        };
        match sources.is_empty() {
            true => [Source::Site(Site::LIBRARY)].into(),
            false => sources,
        }
    }

    /// The masks that the instruction may have: nearly always one. It does not read the mask operand.
    pub fn of(&self, instr: &Instr) -> Vec<CallMask<'a>> {
        let context = self.context;
        let mut masks = Vec::new();
        for source in self.sources(instr) {
            match source {
                Source::Named(name) => masks.extend(named(context, CallConv::C, name.into())),
                Source::Site(site) => {
                    masks.extend(context.hooks().call_masks(context, site, instr))
                }
            }
        }
        masks
    }
}

pub(crate) fn named<'a>(
    context: &Context<'a>,
    convention: CallConv,
    name: String,
) -> Option<CallMask<'a>> {
    let mask = Cow::Borrowed(context.mask(&name)?);
    Some(CallMask {
        name,
        convention,
        mask,
    })
}

pub(crate) fn of_convention<'a>(
    context: &Context<'a>,
    convention: CallConv,
) -> Option<CallMask<'a>> {
    named(context, convention, call_mask(context, convention))
}

fn is_assembler_symbol(operand: &Operand) -> bool {
    matches!(operand, Operand::Other(text) if text.starts_with("<mcsymbol"))
}

fn is_thread_local(context: &Context, name: &str) -> bool {
    (context.ir.globals.get(name)).is_some_and(|global| global.thread_local)
}

/// Darwin reaches a thread-local through a function that preserves nearly everything.
fn thread_local_access(context: &Context) -> Source {
    let name = context.hooks().thread_local_mask(context);
    let name = name.filter(|_| context.triple.is_darwin());
    name.map_or(Source::Site(Site::LIBRARY), Source::Named)
}
