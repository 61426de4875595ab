//! The ways to look for a proof. A guess that one function needs may mislead in another, and the
//! first way is the fastest.

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tactic {
    /// It goes on after a gap, which weaker facts may yet close.
    pub is_tolerant: bool,
    /// It looks for how the variables of earlier gaps are related, even if each has its partner.
    pub is_thorough: bool,
    /// It does so for all variables.
    pub relates_all: bool,
    /// A byte of an ordinary register is live as a whole, so that both versions cut a value alike.
    pub by_bytes: bool,
    /// A partly undefined value of the earlier version takes a variable of the later, and not the reverse.
    pub later_leads: bool,
    /// What a test has shown to be a constant is that constant from there on, in both versions.
    pub settles: bool,
}

const QUICK: Tactic = Tactic {
    is_tolerant: false,
    is_thorough: false,
    relates_all: false,
    by_bytes: false,
    later_leads: false,
    settles: false,
};
const TOLERANT: Tactic = Tactic {
    is_tolerant: true,
    ..QUICK
};
const THOROUGH: Tactic = Tactic {
    is_thorough: true,
    ..TOLERANT
};
const BY_BYTES: Tactic = Tactic {
    by_bytes: true,
    ..THOROUGH
};
const LATER_LEADS: Tactic = Tactic {
    relates_all: true,
    later_leads: true,
    ..THOROUGH
};

/// One is tried again only if more variables have come under suspicion.
pub const TACTICS: [Tactic; 7] = [
    QUICK,
    TOLERANT,
    BY_BYTES,
    LATER_LEADS,
    Tactic {
        settles: true,
        ..BY_BYTES
    },
    Tactic {
        settles: true,
        ..LATER_LEADS
    },
    BY_BYTES,
];
