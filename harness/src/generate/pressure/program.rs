//! A function as choices that mean something with any palette, so that every program is valid.

/// The palette gives it a type. One that is read before it is set is loaded from memory.
pub(super) type Variable = u8;

pub(super) const VARIABLES: usize = 12;
/// Not drawn like the others: it holds the pointer that runs go through.
pub(super) const CURSOR: Variable = VARIABLES as u8;
/// Of each local. The last is for atomic operations, the widest of which needs as much.
pub(super) const LEAST_ALIGNMENTS: [u32; 3] = [8, 8, 16];

#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// The variables that arrive as arguments.
    pub(super) parameters: Vec<Variable>,
    pub(super) result: Option<Variable>,
    pub(super) attributes: Vec<u8>,
    /// Which kind of interrupt handler it is, on a target that has them.
    pub(super) handler: Option<u8>,
    pub(super) locals: [Local; 3],
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Local {
    pub bytes: u32,
    pub alignment: u32,
}

/// Steps that only some paths take.
#[derive(Clone, Debug)]
pub(super) struct Leg {
    pub steps: Vec<Step>,
    pub end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Rejoin,
    Return,
    /// Back to the start of the innermost loop, if there is one.
    Retry,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Argument {
    Variable(Variable),
    Constant(u8),
    /// The address of a local.
    Local(u8),
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub arguments: Vec<Argument>,
    pub result: Option<Variable>,
    /// Makes it an `invoke`.
    pub landing: Option<Leg>,
    /// Lets llc make it a jump, if the function returns after it.
    pub is_tail: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Assembly {
    pub output: Option<Variable>,
    pub is_early: bool,
    /// The register that the output must be in.
    pub pin: Option<u8>,
    /// A local is passed as a memory operand.
    pub inputs: Vec<Argument>,
    pub first_clobber: u8,
    pub clobbers: u8,
    /// Makes it an `asm goto`.
    pub jump: Option<Leg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Pointer,
    Global,
    Local,
}

#[derive(Clone, Debug)]
pub(super) struct Atomic {
    pub place: Place,
    pub width: u8,
    /// Without one, it compares and swaps.
    pub operation: Option<u8>,
    pub ordering: u8,
    pub operand: Variable,
    /// What it is compared with, and what a local holds before.
    pub expected: Variable,
    pub result: Option<Variable>,
}

/// Plain loads of neighbouring elements from the cursor on, and then stores.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// The variable whose type the elements have.
    pub like: Variable,
    pub loads: Vec<Variable>,
    pub stores: Vec<Variable>,
    /// The elements at which the loads and the stores start.
    pub starts: [i8; 2],
    /// The double words by which the cursor moves before and after.
    pub strides: [i8; 2],
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Load(Variable),
    Store(Variable),
    Constant(Variable, u8),
    /// Sets the first from the second, whatever their types.
    Convert(Variable, Variable, u8),
    /// Sets the first from the other two.
    Compute([Variable; 3], u8),
    /// Stores the variable in a local, and loads it back.
    Bounce(Variable, u8),
    /// The same, with a local whose size is known only at run time.
    Allocate(Variable),
    Call(Call),
    Assembly(Assembly),
    Atomic(Atomic),
    Run(Run),
    /// Takes about as much room as some kind of branch can cross.
    Padding(u8),
    /// With one leg an `if`, with two an `else` too, and with more a `switch`.
    Branch(Variable, Vec<Leg>),
    /// Unless it `counts`, only a retry repeats it.
    Loop {
        steps: Vec<Step>,
        counts: bool,
    },
    /// Keeps so many more values live across the steps.
    Crowd(u8, Vec<Step>),
    /// Adds the second to the first, or subtracts it. After the steps, the overflow changes the third.
    Carry([Variable; 3], u8, Vec<Step>),
}
