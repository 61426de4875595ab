//! What an instruction means.
//!
//! [`Isa::lift`] turns an instruction into a [`Step`], which assigns [`Term`]s to cells. A term is a
//! string of bits that [`Valuation`] can evaluate, so a step can be compared with a processor. Scalar
//! integer operations have their real meaning. Any other operation is opaque: an unknown function
//! of its inputs, which opcodes that do the same share by name.

mod abi;
pub(crate) mod assembly;
mod bytes;
mod constants;
mod environment;
mod equality;
mod eval;
mod funclets;
mod garbage;
mod isa;
mod lifter;
mod machine;
mod normalize;
mod number;
mod registers;
mod scope;
mod solver;
mod state;
mod step;
mod term;
pub mod units;

pub use abi::{Abi, Following, FuncletCall, Pops, Roles, Signature, StackAlignment, TableLimits};
pub use equality::Comparer;
pub use eval::{Valuation, apply, scrambled};
pub use funclets::{Funclets, FunctionPart, PARENT, funclet_return};
pub use garbage::Garbage;
pub use isa::{
    Isa, Kind, Position, Predicate, Pseudo, Rest, after_one_of, first_of_group, is_one_of,
};
pub use lifter::{Flags, HERE, Lifter, Operation, Reservation, callee_operand};
pub use machine::{Machine, UnitSet};
pub use normalize::sign_extended;
pub use number::Number;
pub use registers::{KeptLanes, Lane};
pub use scope::{Framing, OutlinedBodies, Reading, Scope};
pub use solver::{Answer, Role, satisfy};
pub use state::{Place, State, Wipe, stack_cells};
pub use step::{
    Access, Claims, Event, Extent, Field, Hash, HashPlace, Mark, Note, Otherwise, Step, Update,
    Writes,
};
pub use term::{Area, Cell, List, Name, Op, Term, Terms, deeper};
