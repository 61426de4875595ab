//! Where the earlier version's stack objects lie in the later one's frame.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::term::{Area, Hint};
use super::version::{Framing, Version};
use crate::mir::{FrameObject, FrameRef, ObjectKind};

/// An area and an offset in it.
pub type Place = (Area, i64);

/// What the frame's description says.
pub struct Layout<'v> {
    after: &'v Version<'v>,
    /// Its offsets count from the stack pointer on entry.
    is_plain: bool,
    /// The processor, and not a call, has put the function's arguments on the stack.
    is_handler: bool,

    /// The program's own objects, by where they start.
    objects: Vec<(Range<i64>, FrameRef)>,
    /// Those that came on the stack, and that the program never changes.
    arguments: Vec<(Range<i64>, FrameRef)>,
    slots: Vec<(Range<i64>, FrameRef)>,
}

/// What moves as one piece when the frame is laid out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Locals,
    Alone(Area),
}

/// Where each group starts, as far as the proof has found. Any place will do, if all uses agree on it.
#[derive(Default)]
pub struct Placement(FxHashMap<Group, Place>);

impl<'v> Layout<'v> {
    pub fn new(after: &'v Version<'v>, is_realigned: bool) -> Self {
        let all = &after.function.frame.objects;
        let ranges = |all: &[FrameObject], is_wanted: &dyn Fn(&FrameObject) -> bool| {
            let fitting = all
                .iter()
                .filter(|object| is_wanted(object) && object.stack_id.is_none() && object.size > 0);
            let is_save = |object: &FrameObject| object.callee_saved.is_some();
            let mut ranges: Vec<_> = fitting
                .filter(|object| !is_save(object))
                .map(|object| {
                    (
                        object.offset..object.offset.saturating_add(object.size as i64),
                        object.id,
                    )
                })
                .collect();
            ranges.sort_by_key(|(range, _)| range.start);
            ranges
        };
        let is_own = |object: &FrameObject| {
            object.kind == ObjectKind::Default && !after.is_spill_slot(object.id)
        };
        let machine = &after.prover.machine;
        let is_handler = machine
            .abi
            .handler_preserves(&after.signature, machine)
            .is_some();
        Self {
            after,
            is_handler,
            is_plain: !is_realigned
                && !is_handler
                && all.iter().all(|object| object.stack_id.is_none()),
            // Fixed objects may overlap each other and the saves, by design.
            objects: ranges(all, &|object| is_own(object) && !object.id.fixed),
            arguments: ranges(&after.first_frame.objects, &|object| {
                object.id.fixed && object.immutable && object.offset >= 0
            }),
            slots: ranges(all, &|object| after.is_spill_slot(object.id)),
        }
    }

    pub fn is_built(&self) -> bool {
        self.after.framing == Framing::Built
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    fn plain_start(&self) -> Place {
        (Area::Incoming, self.after.prover.machine.roles.cfa_offset)
    }

    /// Whether an access of a version is to spill space, which is followed by its contents.
    pub fn is_private(&self, version: &Version, place: Place, bytes: u32, hint: Hint) -> bool {
        match (version.framing, place.0, hint) {
            (_, Area::Object(id), _) => version.is_spill_slot(FrameRef { fixed: false, id }),
            (Framing::Built, _, Hint::Spill) => true,
            (Framing::Built, _, Hint::Missing) => {
                self.is_plain && overlapped(&self.slots, self.plain_start(), place, bytes).is_some()
            }
            _ => false,
        }
    }

    /// Whether an address of the earlier version can be this one of the later, in its low `bits`.
    pub fn agrees(
        &self,
        placement: &mut Placement,
        [before, after]: [Place; 2],
        bits: u32,
    ) -> bool {
        let is_same = |one: Place, other: Place| {
            one.0 == other.0 && (one.1 ^ other.1).trailing_zeros() >= bits.min(64)
        };
        let object = match before.0 {
            _ if !self.is_built() => return is_same(before, after),
            Area::Incoming if self.is_handler => None,
            Area::Incoming | Area::Realigned(_) => return is_same(before, after),
            Area::Object(id) => self
                .after
                .function
                .frame
                .object(FrameRef { fixed: false, id }),
            Area::Outgoing(_) | Area::Body(_) => None,
        };
        let (group, offset) = match object {
            Some(object) if object.stack_id.is_none() => (Group::Locals, object.offset),
            _ => (Group::Alone(before.0), 0),
        };
        let start = (after.0, after.1.wrapping_sub(before.1).wrapping_sub(offset));
        match group {
            Group::Locals if self.is_plain => is_same(start, self.plain_start()),
            _ => is_same(start, *placement.0.entry(group).or_insert(start)),
        }
    }

    /// The program's object that a spill to `place` overwrites.
    pub fn overwritten(&self, placement: &Placement, place: Place, bytes: u32) -> Option<FrameRef> {
        let start = match self.is_plain {
            true => self.plain_start(),
            false => *placement.0.get(&Group::Locals)?,
        };
        overlapped(&self.objects, start, place, bytes).filter(|_| self.is_built())
    }

    /// Whether a spill to `place` overwrites an argument that the function was given.
    pub fn is_in_argument(&self, place: Place, bytes: u32) -> bool {
        self.is_built()
            && !self.is_handler
            && overlapped(&self.arguments, self.plain_start(), place, bytes).is_some()
    }

    /// Two of the program's objects that share bytes.
    pub fn collision(&self) -> Option<[FrameRef; 2]> {
        let mut pairs = self.objects.windows(2).filter(|_| self.is_built());
        let pair = pairs.find(|pair| pair[0].0.end > pair[1].0.start)?;
        Some([pair[0].1, pair[1].1])
    }
}

fn overlapped(
    ranges: &[(Range<i64>, FrameRef)],
    start: Place,
    place: Place,
    bytes: u32,
) -> Option<FrameRef> {
    let from = place.1.wrapping_sub(start.1);
    let earlier =
        ranges.partition_point(|(range, _)| range.start < from.saturating_add(bytes.into()));
    let (range, id) = ranges[..earlier].last()?;
    (place.0 == start.0 && range.end > from).then_some(*id)
}
