//! The bytes of the stack that an address names.

use crate::verify::semantics::{Access, Area, Extent, Op, Place, Scope, Term, Terms};

/// Some bytes of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub area: Area,
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub fn new((area, start): Place, bytes: u64) -> Self {
        Self {
            area,
            start,
            end: start.saturating_add_unsigned(bytes),
        }
    }

    /// All that lies below a place.
    pub fn below((area, end): Place) -> Self {
        let start = i64::MIN;
        Self { area, start, end }
    }

    pub fn place(self) -> Place {
        (self.area, self.start)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.area == other.area && self.start < other.end && other.start < self.end
    }
}

/// The key of an access in its usual form, and its bytes if they are constant ones on the stack.
pub fn locate(scope: &Scope, access: &Access, key: Term) -> (Term, Option<Span>) {
    let Extent::Bytes { count, .. } = access.extent else {
        return (key, None);
    };
    let address = widen_stack_address(scope, key);
    let span = place(scope.terms, address).map(|it| Span::new(it, count.into()));
    (address, span)
}

/// The place that an address names, if it is a constant one on the stack.
pub fn place(terms: &Terms, address: Term) -> Option<Place> {
    let (base, offset) = (terms.traits(address).has_address).then(|| terms.unoffset(address))?;
    match terms.op(base) {
        Op::Address(area) => Some((area, offset)),
        _ => None,
    }
}

/// With 32-bit pointers in 64-bit registers, the stack lies where the low half of an address reaches it.
fn widen_stack_address(scope: &Scope, address: Term) -> Term {
    let terms = scope.terms;
    if scope.signature.target.triple.has_wide_pointers() || terms.bits(address) != 64 {
        return address;
    }
    let low = terms.resize(address, 32);
    let (base, offset) = terms.unoffset(low);
    match terms.unsliced(base) {
        (whole, 0) if place(terms, whole).is_some() && terms.zero_extend(low, 64) == address => {
            terms.offset(terms.zero_extend(whole, 64), offset)
        }
        _ => address,
    }
}

/// Where an opaque access starts, if a constant address on the stack is all that it depends on.
pub fn sole_place(terms: &Terms, operation: Term) -> Option<Place> {
    match (terms.op(operation), &terms.arguments(operation)[..]) {
        (Op::Opaque { .. }, &[address]) => place(terms, address),
        _ => None,
    }
}
