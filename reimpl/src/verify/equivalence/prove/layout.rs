//! Where the earlier version's stack objects lie in the later one's frame. Any place will do, as
//! long as no two overlap and the later version keeps its own data out of them.

use rustc_hash::FxHashMap;

use crate::mir::FrameRef;
use crate::verify::lower::{Graph, Place, Span};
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
        let place = self.areas.get(&area).filter(|_| area != Area::Incoming);
        place.copied().or(usual).unwrap_or((area, 0))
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
        let mut rewriter = terms.rewriter(|_, _| scope.is_earlier, filled);
        rewriter.rewrite(term)
    }
}

pub struct Layout {
    /// The later version has its frame, and the earlier does not.
    pub is_built: bool,
    /// The program's own objects, in order.
    locals: Vec<(Span, FrameRef)>,
    /// Its arguments on the stack, which may overlap.
    arguments: Vec<(Span, FrameRef)>,
    /// The frames of its callers.
    above: Option<Span>,
    /// Where an `alloca` takes its bytes from.
    below: Option<Span>,
    /// What lies below a frame that both versions have.
    spare: Option<Span>,
    red_zone: i64,
}

impl Layout {
    pub fn new(earlier: &Scope, placement: &Placement) -> Self {
        let (machine, is_built) = (earlier.machine, earlier.framing == Framing::Ahead);
        let objects = is_built.then(|| earlier.own_objects());
        let placed = objects.into_iter().flatten().map(|(id, bytes)| {
            let (area, offset) = earlier.object_place(id);
            let (area, start) = placement.of(area);
            (Span::new((area, start.wrapping_add(offset)), bytes), id)
        });
        let is_argument = |id: FrameRef| id.fixed && earlier.catch_object_place(id).is_none();
        let (arguments, mut locals): (Vec<_>, Vec<_>) = placed.partition(|it| is_argument(it.1));
        locals.sort_unstable();
        let above = earlier.callers_frame().filter(|_| is_built);
        let body = placement.areas.get(&Area::Body(machine.stack_cell()));
        let body = body.filter(|_| earlier.has_dynamic_stack());
        Self {
            is_built,
            locals,
            arguments,
            above: above.map(|start| Span::new(start, u64::MAX)),
            below: body.copied().map(Span::below),
            spare: (!is_built).then(|| Span::below(earlier.frame_bottom())),
            red_zone: machine.abi.red_zone(&earlier.signature),
        }
    }

    /// Two of the program's objects that share bytes.
    pub fn collision(&self) -> Option<[FrameRef; 2]> {
        let (mut pairs, mut arguments) = (self.locals.windows(2), self.arguments.iter());
        match pairs.find(|pair| pair[0].0.overlaps(pair[1].0)) {
            Some(pair) => Some([pair[0].1, pair[1].1]),
            None => arguments.find_map(|it| Some([self.local(it.0)?.1, it.1])),
        }
    }

    /// Whether each object has bytes of its own inside the frame, and is as aligned as it was.
    pub fn is_possible(&self, later: &Graph) -> bool {
        let mut outside = self.above.into_iter().chain(self.below);
        let is_aligned = |it: &(Span, FrameRef)| later.scope.may_hold(it.0.place(), it.1);
        self.collision().is_none()
            && outside.all(|it| self.local(it).is_none())
            && self.locals.iter().all(is_aligned)
            && later.keeps_areas_apart(self.locals.iter().map(|it| it.0))
            && (self.is_built || later.scope.keeps_objects())
    }

    /// One that has some of these bytes.
    pub fn local(&self, span: Span) -> Option<(Span, FrameRef)> {
        let earlier =
            (self.locals).partition_point(|it| (it.0.area, it.0.start) < (span.area, span.end));
        let last = self.locals[..earlier].last();
        last.copied().filter(|it| it.0.overlaps(span))
    }

    /// Whether some of these bytes belong to an argument, or to a caller.
    pub fn has_argument(&self, span: Span) -> bool {
        let arguments = self.arguments.iter().map(|it| it.0);
        arguments.chain(self.above).any(|it| it.overlaps(span))
    }

    pub fn may_be_allocated(&self, span: Span) -> bool {
        self.below.is_some_and(|it| it.overlaps(span))
    }

    /// Whether the later version may keep its own data there.
    pub fn is_free(&self, span: Span) -> bool {
        match self.spare {
            Some(spare) => span.area == spare.area && span.end <= spare.end,
            None => self.local(span).is_none() && !self.has_argument(span),
        }
    }

    /// Whether a signal handler may overwrite it, with the stack pointer at `stack`.
    pub fn is_exposed(&self, span: Span, stack: Option<Place>) -> bool {
        stack.is_some_and(|(area, top)| match (span.area, area) {
            (Area::Realigned(_), Area::Incoming) => self.red_zone == 0,
            _ => area == span.area && span.start < top.saturating_sub(self.red_zone),
        })
    }

    pub fn has_exposed_local(&self, stack: Option<Place>) -> bool {
        let lowest = self.locals.first();
        lowest.is_some_and(|it| self.is_exposed(it.0, stack))
    }
}
