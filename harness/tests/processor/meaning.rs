//! A step, split into what can be compared with a processor and what cannot.

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::verify::meanings::{
    Access, Cell, Extent, HERE, Mark, Note, Op, Step, Term, Terms,
};

use crate::bench::Bench;

/// A step with no virtual register, and with an address for each access.
#[derive(Clone)]
pub struct Meaning {
    pub guard: Option<Term>,
    pub loads: Vec<Bytes>,
    pub stores: Vec<(Bytes, Term)>,
    /// By whole register.
    pub writes: Vec<(PhysReg, Term)>,
    pub condition: Option<Term>,
    pub destination: Option<Term>,
    pub is_event: bool,
}

#[derive(Clone, Copy)]
pub struct Bytes {
    pub address: Term,
    pub count: u32,
    pub alignment: u32,
}

impl Bytes {
    fn of(access: &Access) -> Option<Self> {
        match access.extent {
            Extent::Bytes { address, count } if access.bits <= 8 * count => Some(Self {
                address,
                count,
                alignment: access.alignment,
            }),
            _ => None,
        }
    }
}

/// Whether evaluation only makes up its value, or the layout lacks it.
fn is_unknown(bench: &Bench, term: Term) -> bool {
    match bench.terms().op(term) {
        Op::Entry(Cell::Register(whole)) => !bench.layout.pieces.contains_key(&whole),
        Op::Symbol(name) => name != bench.terms().name(HERE),
        Op::Opaque { .. } | Op::Pack | Op::Unpack | Op::Outcome(_) | Op::Canary => true,
        _ => false,
    }
}

impl Meaning {
    pub fn of(step: &Step) -> Option<Self> {
        let write = |&(cell, value): &(Cell, Term)| match cell {
            Cell::Register(whole) => Some((whole, value)),
            _ => None,
        };
        let store = |(access, value): &(Access, Term)| Some((Bytes::of(access)?, *value));
        // A step leaves a pointer's mark out of its value.
        let is_marked = |note: &Note| {
            matches!(
                note,
                Note::Marks(_, Mark::Signature(_)) | Note::Unmarks(_, Mark::Signature(_))
            )
        };
        // An atomic pseudo-instruction is a loop of events, which each proof holds against its expansion.
        let is_one_step = step.obstacle.is_none() && step.update.is_none();
        (is_one_step && !step.notes.iter().any(is_marked)).then_some(Self {
            guard: step.guard.as_ref().map(|guard| guard.test),
            loads: step.loads.iter().map(Bytes::of).collect::<Option<_>>()?,
            stores: step.stores.iter().map(store).collect::<Option<_>>()?,
            writes: step.writes.iter().map(write).collect::<Option<_>>()?,
            condition: step.condition,
            destination: step.destination,
            is_event: step.event.is_some(),
        })
    }

    pub fn accesses(&self) -> impl Iterator<Item = Bytes> {
        (self.loads.iter().copied()).chain(self.stores.iter().map(|store| store.0))
    }

    /// All terms but the values of registers.
    fn effects(&self) -> impl Iterator<Item = Term> {
        (self.accesses().map(|access| access.address))
            .chain(self.stores.iter().map(|store| store.1))
            .chain(
                [self.guard, self.condition, self.destination]
                    .into_iter()
                    .flatten(),
            )
    }

    /// Each of its terms and their parts, once.
    pub fn parts(&self, terms: &Terms) -> Vec<Term> {
        let values = self.writes.iter().map(|write| write.1);
        parts_of(terms, &values.chain(self.effects()).collect::<Vec<_>>())
    }

    /// Whether all of it can be compared, apart from some of the flags.
    pub fn is_real(&self, bench: &Bench) -> bool {
        let terms = bench.terms();
        let is_known = |term| {
            let parts = parts_of(terms, &[term]);
            !terms.is_undefined(term) && !parts.iter().any(|&it| is_unknown(bench, it))
        };
        let (flags, values): (Vec<_>, Vec<_>) =
            (self.writes.iter()).partition(|write| bench.status.contains(write.0));
        let is_placed = |write: &&(PhysReg, Term)| bench.layout.pieces.contains_key(&write.0);
        if !values.iter().all(is_placed) {
            return false;
        }
        let values: Vec<Term> = values.iter().map(|write| write.1).collect();
        let has_known_flag = flags.iter().copied().filter(is_placed).any(|write| {
            let mut bits = terms.parts(write.1).map(|part| part.1);
            bits.any(|bit| is_known(bit) && terms.as_constant(bit).is_none()) || is_known(write.1)
        });
        let does_more = !values.is_empty() || !self.stores.is_empty() || self.condition.is_some();
        values.into_iter().chain(self.effects()).all(is_known)
            && (does_more || has_known_flag || flags.is_empty() && !self.is_event)
    }

    /// The same, with an undefined value for all that is opaque or that the layout lacks.
    pub fn comparable(&self, bench: &Bench) -> Self {
        let terms = bench.terms();
        let hide =
            |term, _: &[Term]| is_unknown(bench, term).then(|| terms.undefined(terms.bits(term)));
        let mut rewriter = terms.rewriter(|_, _| true, hide);
        let mut known = self.clone();
        let stores = known.stores.iter_mut().map(|store| &mut store.1);
        let writes = known.writes.iter_mut().map(|write| &mut write.1);
        for term in stores.chain(writes).chain(&mut known.condition) {
            *term = rewriter.rewrite(*term);
        }
        known
    }
}

pub fn parts_of(terms: &Terms, roots: &[Term]) -> Vec<Term> {
    let mut parts = Vec::new();
    terms.visit(roots, |part| {
        parts.push(part);
        true
    });
    parts
}
