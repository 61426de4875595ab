//! Windows' funclets: which blocks belong to each, and where the runtime goes from them.
//!
//! A *funclet* is a handler or a cleanup that the runtime calls like a function, on a stack below
//! that of the call that threw. It reaches the frame of its *parent*, the function proper, through a
//! pointer. A cleanup returns to have the unwinding go on. A handler returns the address of a
//! *continuation*, where the runtime resumes with the stack pointer and the callee-saved registers of
//! the call that threw there. An `__except` block is a landing pad at which it resumes at once.

use super::abi::FuncletCall;
use super::term::Area;
use super::{Kind, Machine, Place, Scope};
use crate::mir::{Block, FrameObject, FrameRef, Function, Instr, IrFunction, ObjectKind, Operand};

const CPP_PERSONALITY: &str = "__CxxFrameHandler3";
const STRUCTURED_PERSONALITY: &str = "__C_specific_handler";

/// The parent or a funclet, by the index of its first block.
pub type FunctionPart = usize;
pub const PARENT: FunctionPart = 0;

pub struct Funclets {
    pub call: FuncletCall,
    /// By block. One that cannot be reached is the parent's.
    parts: Vec<FunctionPart>,
    /// Some code runs in two parts, and so on two frames.
    pub are_tangled: bool,
}

impl Funclets {
    /// `None` if the function has no such pads, or if their runtime is not known.
    pub fn of(function: &Function, ir: &IrFunction, machine: &Machine) -> Option<Self> {
        let blocks = &function.blocks;
        let is_structured = match ir.personality.as_deref() {
            Some(STRUCTURED_PERSONALITY) if blocks.iter().any(Block::is_landing_pad) => true,
            Some(CPP_PERSONALITY) | None if blocks.iter().any(Block::is_funclet) => false,
            _ => return None,
        };
        let call = machine.abi.funclet_call(machine.target, is_structured)?;
        let mut parts = vec![None; blocks.len()];
        let (mut pending, mut are_tangled) = (vec![(PARENT, PARENT)], false);
        while let Some((index, part)) = pending.pop() {
            let block = &blocks[index];
            if let Some(known) = parts[index] {
                are_tangled |= known != part && !block.instrs.is_empty();
                continue;
            }
            parts[index] = Some(part);
            let resumed = funclet_return(block, machine).and_then(|it| resumed_part(it, blocks));
            pending.extend(
                block
                    .successors
                    .iter()
                    .map(|next| match &blocks[next.index] {
                        pad if pad.is_funclet() => (next.index, next.index),
                        pad if pad.is_landing_pad() => (next.index, PARENT),
                        _ => (next.index, resumed.unwrap_or(part)),
                    }),
            );
        }
        Some(Self {
            call,
            parts: parts.into_iter().map(|it| it.unwrap_or(PARENT)).collect(),
            are_tangled,
        })
    }

    pub fn part_of(&self, block: usize) -> FunctionPart {
        self.parts[block]
    }

    /// Those that can be reached.
    pub fn entries(&self) -> impl Iterator<Item = FunctionPart> {
        (1..self.parts.len()).filter(|&block| self.parts[block] == block)
    }
}

/// The instruction by which a block hands control back to the runtime.
pub fn funclet_return<'b>(block: &'b Block, machine: &Machine) -> Option<&'b Instr> {
    let mut instrs = block.instrs.iter();
    instrs.rfind(|it| machine.kind(it) == Kind::FuncletReturn)
}

/// A handler's return names its continuation, and then the part which that belongs to.
fn resumed_part(exit: &Instr, blocks: &[Block]) -> Option<FunctionPart> {
    let &Operand::Block(number) = exit.operands.get(1)? else {
        return None;
    };
    let is_it = |block: &Block| block.number == number && block.is_funclet();
    Some(blocks.iter().position(is_it).unwrap_or(PARENT))
}

impl Scope<'_> {
    pub fn is_in_funclet(&self, instr: &Instr) -> bool {
        self.funclets.as_ref().is_some_and(|funclets| {
            let later = (self.function.blocks).partition_point(|it| it.line < instr.line);
            funclets.part_of(later.saturating_sub(1)) != PARENT
        })
    }

    /// Where the runtime puts the exception for a handler, if this fixed object is for that. Such
    /// objects are made first, and all have the offset 0 until the prologue's pass gives them the
    /// ones that go into the runtime's table.
    pub fn catch_object_place(&self, id: FrameRef) -> Option<Place> {
        self.funclets.as_ref().filter(|_| id.fixed)?;
        let count = self.ir().catch_objects.len();
        let rank = (fixed_objects(self.function).take(count)).position(|it| it.id == id)?;
        let object = fixed_objects(self.function).nth(rank)?;
        let placed = fixed_objects(self.last_function).nth(rank)?;
        match awaits_offset(object) {
            true if placed.offset < 0 => Some((
                Area::Incoming,
                placed.offset + self.machine.roles.cfa_offset,
            )),
            true if self.last_frame.stack_size == 0 => Some((Area::Object(!(rank as u32)), 0)),
            _ => None,
        }
    }

    /// Whether the catch objects are ordinary locals, as on ARM64 with older versions of LLVM. The runtime's
    /// table counts from the stack pointer on entry all the same.
    pub fn has_local_catch_objects(&self) -> bool {
        let first = fixed_objects(self.first_function).next();
        !self.ir().catch_objects.is_empty() && !first.is_some_and(awaits_offset)
    }

    /// Whether the runtime keeps a word of its own in the frame, to know which handler is running.
    pub fn has_unwind_help(&self) -> bool {
        self.ir().personality.as_deref() == Some(CPP_PERSONALITY)
    }

    /// That word is the last fixed object that the prologue's pass makes.
    pub fn unwind_help(&self) -> Option<FrameRef> {
        let last = fixed_objects(self.function).last()?;
        (last.kind == ObjectKind::Default && last.size == 8 && last.offset < 0).then_some(last.id)
    }
}

fn awaits_offset(object: &FrameObject) -> bool {
    object.offset == 0 && object.aliased && !object.immutable
}

/// In the order in which they were made.
fn fixed_objects(function: &Function) -> impl Iterator<Item = &FrameObject> {
    function.frame.objects.iter().rev().filter(|it| it.id.fixed)
}
