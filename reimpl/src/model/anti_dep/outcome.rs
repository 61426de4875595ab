//! What the breaker did in a function, and which of its rules stopped it from doing more.

use crate::reg::PhysReg;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub renames: Vec<Rename>,
    pub obstacles: Vec<Obstacle>,
}

/// One value that moved to another register. Instructions go by their index in the block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rename {
    /// An index into the function's blocks.
    pub block: usize,
    pub from: PhysReg,
    pub to: PhysReg,
    /// The instruction that writes the value.
    pub writer: usize,
}

/// Why an anti-dependence on a critical path stayed, or why a free register was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Another dependence keeps the two instructions in order anyway.
    Ordered,
    Reserved,
    /// The register is in the keep set, or the opcode fixes it.
    Kept,
    /// The value is live out of its region, has an alias in use, or has operands of several classes.
    Pinned,
    Unread,
    /// The writer also reads the register.
    SelfRead,
    NoRegister,
    /// The free register was the last choice for this one, and would bring the dependence back.
    Repeat,
    /// The free register overlaps another result of the writer.
    OtherResult,
    /// One of the value's own instructions destroys the free register.
    Clobber,
}

impl Obstacle {
    /// In the order of the variants.
    pub const NAMES: [&str; 10] = [
        "blocked_ordered",
        "blocked_reserved",
        "blocked_kept",
        "blocked_pinned",
        "blocked_unread",
        "blocked_self_read",
        "blocked_no_register",
        "avoided_repeat",
        "avoided_other_result",
        "avoided_clobber",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}
