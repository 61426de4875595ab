//! Where the earlier version's stack objects lie in the later one's frame. Any place will do, as
//! long as no two overlap and the later version keeps its own data out of them.

use rustc_hash::FxHashMap;

use crate::mir::{FrameObject, FrameRef, ObjectKind};
use crate::verify::lower::Place;
use crate::verify::semantics::{Area, Framing, Op, Scope, Term};

/// What the earlier version leaves open, and the later one has settled.
#[derive(Clone, Default)]
pub struct Placement {
    pub areas: FxHashMap<Area, Place>,
    /// Where the stack pointer is in a call sequence that `areas` does not have.
    pub calls: Option<Place>,
    /// How the later version loads the canary.
    pub canary: Option<Term>,
}

impl Placement {
    /// The caller has placed the arguments, so no proposal can move them.
    pub fn of(&self, area: Area) -> Place {
        let usual = self.calls.filter(|_| matches!(area, Area::Outgoing(_)));
        self.areas
            .get(&area)
            .filter(|_| area != Area::Incoming)
            .copied()
            .or(usual)
            .unwrap_or((area, 0))
    }

    pub fn without_calls(&self) -> Self {
        let mut areas = self.areas.clone();
        areas.retain(|area, _| !matches!(area, Area::Outgoing(_)));
        Self {
            areas,
            calls: None,
            ..*self
        }
    }

    /// A small term of a version, with what that leaves open filled in.
    pub fn fill(&self, scope: &Scope, term: Term) -> Term {
        let terms = scope.terms;
        let filled = |part, _: &[Term]| match terms.op(part) {
            Op::Address(area) => {
                Some(self.of(area)).map(|(area, offset)| scope.address(area, offset))
            }
            Op::Canary => Some(terms.resize(self.canary?, terms.bits(part))),
            _ => None,
        };
        terms
            .rewriter(|_, _| scope.is_earlier, filled)
            .rewrite(term)
    }
}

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

    pub fn overlaps(self, other: Self) -> bool {
        self.area == other.area && self.start < other.end && other.start < self.end
    }
}

pub struct Layout {
    /// The later version has its frame, and the earlier does not.
    pub is_built: bool,
    /// The program's own objects, in order.
    locals: Vec<(Span, FrameRef)>,
    /// Its arguments on the stack, which may overlap.
    arguments: Vec<(Span, FrameRef)>,
    pub red_zone: i64,
}

impl Layout {
    pub fn new(earlier: &Scope, placement: &Placement) -> Self {
        let (machine, is_built) = (earlier.machine, earlier.framing == Framing::Ahead);
        let objects = earlier.function.frame.objects.iter();
        let is_own = |it: &&FrameObject| is_built && it.kind == ObjectKind::Default && it.size > 0;
        let placed = objects.filter(is_own).filter_map(|object| {
            let (area, offset) = earlier.object_place(object.id);
            let start = placement.of(area);
            // Other fixed objects are the save areas of the prologue itself.
            let is_argument = object.offset >= 0 && (object.immutable || object.aliased);
            (!object.id.fixed || is_argument).then(|| {
                (
                    Span::new((start.0, start.1.wrapping_add(offset)), object.size),
                    object.id,
                )
            })
        });
        let (arguments, mut locals): (Vec<_>, Vec<_>) = placed.partition(|it| it.1.fixed);
        locals.sort_unstable();
        Self {
            is_built,
            locals,
            arguments,
            red_zone: machine.abi.red_zone(&earlier.signature),
        }
    }

    /// Two of the program's objects that share bytes.
    pub fn collision(&self) -> Option<[FrameRef; 2]> {
        let neighbours = self
            .locals
            .windows(2)
            .find(|pair| pair[0].0.overlaps(pair[1].0));
        let with_argument = || {
            self.arguments
                .iter()
                .find_map(|it| Some([self.local(it.0)?.1, it.1]))
        };
        neighbours
            .map(|pair| [pair[0].1, pair[1].1])
            .or_else(with_argument)
    }

    pub fn is_possible(&self) -> bool {
        self.collision().is_none()
    }

    /// One that has some of these bytes.
    pub fn local(&self, span: Span) -> Option<(Span, FrameRef)> {
        let earlier =
            (self.locals).partition_point(|it| (it.0.area, it.0.start) < (span.area, span.end));
        self.locals[..earlier]
            .last()
            .copied()
            .filter(|it| it.0.overlaps(span))
    }

    pub fn has_argument(&self, span: Span) -> bool {
        self.arguments.iter().any(|it| it.0.overlaps(span))
    }

    /// Whether the later version may keep its own data there.
    pub fn is_free(&self, span: Span) -> bool {
        self.is_built && self.local(span).is_none() && !self.has_argument(span)
    }

    /// Whether a signal handler may overwrite it, with the stack pointer at `stack`.
    pub fn is_exposed(&self, span: Span, stack: Option<Place>) -> bool {
        stack.is_some_and(|(area, top)| {
            area == span.area && span.start < top.saturating_sub(self.red_zone)
        })
    }
}
