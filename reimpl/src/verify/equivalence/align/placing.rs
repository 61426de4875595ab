//! Guesses where the later version has put what the earlier one leaves open.

use rustc_hash::FxHashMap;

use super::explore::unpaired;
use crate::mir::{FrameObject, FrameRef, Instr, ObjectKind};
use crate::verify::equivalence::prove::{EARLIER, LATER, Placement, Run};
use crate::verify::lower::{self, Graph, NodeId, Place};
use crate::verify::semantics::{Area, Framing, Op, Pseudo, Term, Terms};

/// By the later version's description of its frame, where that counts from the entry's stack pointer.
pub fn first_guess(later: &Graph, is_realigned: bool) -> Placement {
    let (scope, mut placement) = (later.scope, Placement::default());
    if scope.framing != Framing::Built {
        return placement;
    }
    let calls = later
        .nodes
        .iter()
        .filter(|node| node.step.event.is_some() && later_goes_on(node) && node.funclet.is_none());
    placement.calls = most_frequent(calls.filter_map(|node| node.stack));
    // PowerPC stores some arguments before their call sequence starts.
    if scope.machine.roles.callee_area > 0 && !scope.has_dynamic_stack() {
        let body = Area::Body(scope.machine.stack_cell());
        placement.areas.extend(placement.calls.map(|it| (body, it)));
    }
    let mut objects = scope.function.frame.objects.iter();
    if !is_realigned && !scope.is_handler() && objects.all(|it| it.has_known_offset()) {
        place_locals(
            later,
            &mut placement,
            (Area::Incoming, scope.machine.roles.cfa_offset),
        );
    } else if is_realigned && scope.funclets.is_some() {
        let among_saves = scope.function.frame.objects.iter();
        let among_saves = among_saves.filter(|it| is_among_saves(later, it));
        placement.areas.extend(among_saves.map(|it| {
            let offset = it.offset.wrapping_add(scope.machine.roles.cfa_offset);
            (Area::Object(it.id.id), (Area::Incoming, offset))
        }));
    }
    placement
}

/// The same for a realigned frame too, whose description counts from where the prologue leaves the stack pointer.
pub fn declared(later: &Graph, is_realigned: bool) -> Placement {
    let mut placement = first_guess(later, is_realigned);
    let body = (later.nodes.iter()).filter(|node| node.instr.is_some_and(|it| !it.frame_setup));
    let mut tops = body.filter_map(|node| node.top);
    if let Some((area, top)) = tops.find(|it| matches!(it.0, Area::Realigned(_))) {
        let end = top.wrapping_add_unsigned(later.scope.function.frame.stack_size);
        let start = end.wrapping_add(later.scope.machine.roles.cfa_offset);
        place_locals(later, &mut placement, (area, start));
    }
    without_calls(&placement)
}

/// With the stack pointer of each call sequence left open again.
pub fn without_calls(placement: &Placement) -> Placement {
    let mut areas = placement.areas.clone();
    areas.retain(|area, _| !matches!(area, Area::Outgoing(_)));
    Placement {
        areas,
        calls: None,
        ..*placement
    }
}

fn later_goes_on(node: &lower::Node) -> bool {
    matches!(node.control, lower::Control::Goto(_))
}

fn most_frequent(places: impl Iterator<Item = Place>) -> Option<Place> {
    let mut counts = FxHashMap::<Place, usize>::default();
    places.for_each(|place| *counts.entry(place).or_default() += 1);
    counts
        .into_iter()
        .max_by_key(|&(place, count)| (count, place))
        .map(|it| it.0)
}

pub fn has_locals_among_saves(later: &Graph) -> bool {
    let mut objects = later.scope.function.frame.objects.iter();
    objects.any(|it| is_among_saves(later, it))
}

/// A local that fills a gap above the saves of a function with funclets stays there when the rest is realigned.
fn is_among_saves(later: &Graph, object: &FrameObject) -> bool {
    let mut others = later.scope.function.frame.objects.iter();
    later.scope.funclets.is_some()
        && !object.id.fixed
        && object.kind == ObjectKind::Default
        && object.offset < 0
        && others.any(|it| it.callee_saved.is_some() && it.offset < object.offset)
}

/// The objects of a fixed size move as one piece.
fn place_locals(later: &Graph, placement: &mut Placement, start: Place) {
    let objects = later.scope.function.frame.objects.iter();
    let locals = objects.filter(|it| !it.id.fixed && it.stack_id.is_none());
    let locals = locals.filter(|it| {
        later.scope.first_frame.object(it.id).is_some() && !later.scope.is_spill_slot(it.id)
    });
    // An object that nothing uses may have been left without an offset.
    let is_inside = |it: &&FrameObject| {
        (start.0 == Area::Incoming || !is_among_saves(later, it))
            && (start.0, start.1, it.offset)
                != (Area::Incoming, later.scope.machine.roles.cfa_offset, 0)
    };
    placement.areas.extend(locals.filter(is_inside).map(|it| {
        (
            Area::Object(it.id.id),
            (start.0, start.1.wrapping_add(it.offset)),
        )
    }));
}

/// The stack pointer outside call sequences, if nothing has shown where that is.
pub fn last_guess(later: &Graph, placement: &mut Placement) -> bool {
    let body = Area::Body(later.scope.machine.stack_cell());
    let lowest = later
        .nodes
        .iter()
        .filter_map(|node| node.stack.filter(|_| node.funclet.is_none()))
        .min_by_key(|it| (it.0 == Area::Incoming, it.1));
    let guess =
        lowest.filter(|_| later.scope.has_dynamic_stack() && !placement.areas.contains_key(&body));
    guess
        .map(|place| placement.areas.insert(body, place))
        .is_some()
}

/// The line on which the call sequence of the earlier version's last node starts, and where the
/// later version has its stack pointer then, if that is not where it was guessed.
pub fn of_call(run: &Run) -> Option<(u32, Place)> {
    let (terms, graph) = (run.setting.terms, run.setting.versions[EARLIER].graph);
    let scope = graph.scope;
    let pointer = |side: usize| {
        let mut reads = run.sides[side].event.as_ref()?.reads.iter();
        let value = reads.find(|read| read.0 == scope.machine.stack_pointer)?.1;
        lower::place(terms, terms.unsliced(value).0)
    };
    // A call sequence may have a fork before its call, and then only its arguments tell.
    let by_argument = || {
        let [ours, theirs] = unpaired(run);
        let is_argument = |it: &&(NodeId, Term)| {
            let (node, place) = (graph.node(it.0), lower::place(terms, it.1));
            node.arguments > 0
                && !node.step.stores.is_empty()
                && place.is_some()
                && !node.names_object(scope)
        };
        let (node, address) = *ours.iter().find(is_argument)?;
        let accesses = |graph: &Graph, node| {
            graph.node(node).instr.map(|it| {
                Vec::from_iter(
                    it.mem_operands
                        .iter()
                        .filter(|it| it.store)
                        .map(|it| it.text.clone()),
                )
            })
        };
        let other = theirs.iter().find(|it| {
            accesses(run.setting.versions[LATER].graph, it.0) == accesses(graph, node)
        })?;
        Some((
            graph.node(node).instr?,
            lower::place(terms, address)?,
            lower::place(terms, other.1)?,
        ))
    };
    let (call, ours, theirs) = match run.sides[EARLIER].event {
        Some(_) => (run.node(EARLIER).instr?, pointer(EARLIER)?, pointer(LATER)?),
        None => by_argument()?,
    };
    let is_dynamic = scope.has_dynamic_stack() && !scope.is_in_funclet(call);
    if ours == theirs || scope.framing != Framing::Ahead || is_dynamic {
        return None;
    }
    let starts = |it: &&Instr| scope.machine.pseudo(it) == Some(Pseudo::CallStart);
    let block = scope
        .function
        .blocks
        .partition_point(|block| block.line < call.line);
    let earlier = scope.function.blocks[..block]
        .iter()
        .rev()
        .flat_map(|block| {
            let before = block.instrs.partition_point(|it| it.line < call.line);
            block.instrs[..before].iter().rev()
        });
    let line = earlier.clone().find(starts)?.line;
    let old = run.setting.placement().of(Area::Outgoing(line));
    (old.0 == ours.0).then(|| {
        (
            line,
            (theirs.0, old.1.wrapping_add(theirs.1).wrapping_sub(ours.1)),
        )
    })
}

/// A placement that says more, where terms of the two versions that should be equal show that.
pub fn learn(run: &Run, pairs: impl Iterator<Item = [Term; 2]>) -> Option<Placement> {
    let (terms, graphs) = (run.setting.terms, run.setting.versions.map(|it| it.graph));
    if !run.setting.layout.is_built {
        return None;
    }
    let names = |side: usize, node: NodeId| {
        let accesses = graphs[side]
            .node(node)
            .instr
            .into_iter()
            .flat_map(|it| &it.mem_operands);
        let is_slot = |it: &&crate::mir::MemOperand| matches!(it.base, crate::mir::MemBase::Frame(id) if graphs[side].scope.is_spill_slot(id));
        accesses
            .filter(move |it| !is_slot(it))
            .map(|it| {
                (
                    it.store,
                    it.size,
                    it.offset,
                    match &it.base {
                        crate::mir::MemBase::Frame(id) if id.fixed => None,
                        base => Some(base),
                    },
                )
            })
            .next()
    };
    let [ours, theirs] = unpaired(run);
    let alike = ours.iter().take(8).flat_map(|one| {
        let is_body = |other: &&(NodeId, Term)| {
            graphs[LATER].node(other.0).instr.is_some_and(|it| {
                !it.frame_setup
                    && !it.frame_destroy
                    && !graphs[LATER].node(other.0).names_slot(graphs[LATER].scope)
            })
        };
        let others = theirs
            .iter()
            .filter(is_body)
            .filter(|other| names(EARLIER, one.0) == names(LATER, other.0));
        others.take(8).map(|other| [one.1, other.1])
    });
    let mut placement = run.setting.placement().clone();
    let is_open = |area| match area {
        Area::Object(_) | Area::Body(_) => !placement.areas.contains_key(&area),
        Area::Incoming | Area::Outgoing(_) | Area::Realigned(_) | Area::Funclet(_) => false,
    };
    let mut guesses = alike
        .chain(pairs)
        .filter_map(|pair| unify(terms, pair, &is_open, 6));
    match guesses.next()? {
        Found::Canary(term)
            if placement.canary.is_none() && graphs[EARLIER].scope.may_be_canary(term) =>
        {
            placement.canary = Some(term)
        }
        Found::Canary(_) => return None,
        Found::Area(area, first) => {
            // The memory operands of an object's parts may all lack their offsets.
            let others = guesses.filter_map(|it| match it {
                Found::Area(other, place) if other == area => Some(place),
                _ => None,
            });
            let places = Vec::from_iter(others.chain([first]));
            let votes = |place: &Place| places.iter().filter(|&it| it == place).count();
            let place = places.iter().copied().max_by_key(votes)?;
            let object = match area {
                Area::Object(id) => graphs[LATER]
                    .scope
                    .function
                    .frame
                    .object(FrameRef { fixed: false, id }),
                _ => None,
            };
            if let Some(object) = object.filter(|it| it.stack_id.is_none()) {
                place_locals(
                    graphs[LATER],
                    &mut placement,
                    (place.0, place.1.wrapping_sub(object.offset)),
                );
            }
            placement.areas.insert(area, place);
        }
    }
    Some(placement)
}

enum Found {
    Area(Area, Place),
    Canary(Term),
}

fn unify(
    terms: &Terms,
    pair @ [ours, theirs]: [Term; 2],
    is_open: &dyn Fn(Area) -> bool,
    depth: u32,
) -> Option<Found> {
    if terms.op(ours) == Op::Canary {
        return Some(Found::Canary(theirs));
    }
    let traits = terms.traits(ours);
    if ours == theirs
        || !traits.has_address && !traits.is_open
        || terms.bits(ours) != terms.bits(theirs)
    {
        return None;
    }
    if terms.bits(ours) <= 64 {
        let [one, other] = pair.map(|it| terms.linear(it));
        let area = |parts: &[(Term, i64)]| {
            parts
                .iter()
                .find_map(|part| match terms.op(terms.unsliced(part.0).0) {
                    Op::Address(area) if part.1 == 1 && terms.unsliced(part.0).1 == 0 => Some(area),
                    _ => None,
                })
        };
        if let (Some(open), Some(known)) = (
            area(&one.parts).filter(|&it| is_open(it)),
            area(&other.parts),
        ) && one.parts.len() == other.parts.len()
        {
            return Some(Found::Area(
                open,
                (known, other.constant.wrapping_sub(one.constant)),
            ));
        }
    }
    let depth = depth.checked_sub(1)?;
    if terms.op(ours) == Op::Concat {
        let mut parts = terms.parts(ours);
        return parts.find_map(|(low, part)| {
            unify(
                terms,
                [part, terms.slice(theirs, low, terms.bits(part))],
                is_open,
                depth,
            )
        });
    }
    let [ours, theirs] = pair.map(|it| terms.arguments(terms.positive(it).0));
    let own = |all: &[Term], others: &[Term]| {
        Vec::from_iter(all.iter().copied().filter(|it| !others.contains(it)))
    };
    let mut pairs = own(&ours, &theirs).into_iter().zip(own(&theirs, &ours));
    pairs.find_map(|pair| unify(terms, pair.into(), is_open, depth))
}
