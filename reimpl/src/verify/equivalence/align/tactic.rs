//! The ways to look for a proof. A guess that one function needs may mislead in another, and the
//! first way is the fastest.

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tactic {
    /// It goes on after a gap, which weaker facts may yet close.
    pub is_tolerant: bool,
    /// It looks for how the variables of earlier gaps are related, even if each has its partner.
    pub is_thorough: bool,
    /// So many bits of an ordinary register are live together. With more, both versions cut a value
    /// alike, and all of a tested value is still there at its fork.
    pub live_bits: u32,
    /// A partly undefined value of the earlier version takes a variable of the later, and not the reverse.
    /// Then the later version keeps all bits of its results, and all variables are under suspicion.
    pub later_leads: bool,
    /// What a test has shown to be a constant is that constant from there on, in both versions.
    pub settles: bool,
    /// A load gets the value of the store that it reads, as the later version may have it without a load.
    pub forwards: bool,
    /// It cuts at forks alone, since a load of a constant may have passed an event.
    pub passes_events: bool,
}

const QUICK: Tactic = Tactic {
    is_tolerant: false,
    is_thorough: false,
    live_bits: 1,
    later_leads: false,
    settles: false,
    forwards: false,
    passes_events: false,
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
    live_bits: 8,
    ..THOROUGH
};
const LATER_LEADS: Tactic = Tactic {
    later_leads: true,
    ..THOROUGH
};

/// One is tried again only if more variables have come under suspicion.
pub const TACTICS: [Tactic; 9] = [
    QUICK,
    TOLERANT,
    BY_BYTES,
    Tactic {
        forwards: true,
        passes_events: true,
        ..THOROUGH
    },
    LATER_LEADS,
    Tactic {
        settles: true,
        ..BY_BYTES
    },
    Tactic {
        settles: true,
        ..LATER_LEADS
    },
    Tactic {
        live_bits: 64,
        ..THOROUGH
    },
    BY_BYTES,
];
