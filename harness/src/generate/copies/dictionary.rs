//! The little MIR that the tables cannot teach. Each `arch/NAME/copies.rs` has it for its targets.
//!
//! In a template, `{r}` is the register that is loaded or stored, `{p}` the pointer, `{n}` a number
//! from 1 to 9, `{to}` a block and `{mask}` a register mask.

use regdiff_reimpl::target::Triple;

use crate::generate::repertoire::Repertoire;

pub(crate) struct Dictionary {
    /// It also serves the triples that differ from this one only in system or byte order.
    pub triple: &'static str,
    /// Those that make every family's registers allocatable.
    pub flags: &'static str,
    pub families: &'static [Family],
    pub accesses: &'static [Access],
    /// The class of the pointer that all accesses use, and a register for it that every mask keeps.
    pub pointer: (&'static str, &'static str),
    pub reserved: &'static str,
    /// What an opcode may write besides its result.
    pub status: &'static str,
    /// What an opcode may read besides its operands.
    pub controls: &'static str,
    /// Parts of the names of opcodes that change what a write means, and that these flags do not bring.
    pub absent: &'static str,
    /// The operands of a predicate that always holds.
    pub always: &'static [&'static str],
    /// Lines that branch on the pointer, or fall through.
    pub branch: &'static str,
    pub jump: &'static str,
    pub call: &'static str,
    pub masks: &'static [&'static str],
    pub exit: &'static str,
}

/// Registers that are parts of each other.
pub(crate) struct Family {
    /// The widest first.
    pub classes: &'static [&'static str],
    /// The class, if any, of which a load clears the rest of the wider register.
    pub zeroing: &'static str,
    /// The registers with a lower encoding than this exist.
    pub count: u16,
}

/// How the registers of a class meet memory. `constant` may be empty.
pub(crate) struct Access {
    pub class: &'static str,
    pub load: &'static str,
    pub store: &'static str,
    pub constant: &'static str,
}

impl Dictionary {
    pub(super) fn of(triple: &Triple) -> Option<&'static Self> {
        let widths = |triple: &Triple| (triple.is_64_bit(), triple.has_wide_pointers());
        (Repertoire::of(triple.arch).dictionaries.iter())
            .find(|it| Triple::parse(it.triple).is_ok_and(|own| widths(&own) == widths(triple)))
    }
}

pub(crate) const fn family(
    classes: &'static [&'static str],
    zeroing: &'static str,
    count: u16,
) -> Family {
    Family {
        classes,
        zeroing,
        count,
    }
}

pub(crate) const fn access(
    class: &'static str,
    [load, store, constant]: [&'static str; 3],
) -> Access {
    Access {
        class,
        load,
        store,
        constant,
    }
}
