//! The ways in which one demand can hold.

use smallvec::SmallVec;

use super::demands::{Demand, Link, Site};
use super::doubt::Doubts;
use super::meaning::CHOOSE;
use super::memory::Sight;
use super::placement::{Layout, Placement};
use super::product::Product;
use super::step::Label;
use super::term::{Access, Area, Cell, Kind, List, Node, Term, Terms, When};
use super::version::{Framing, Version};

/// A larger term is not carried into an earlier segment. No pass moves that much across a branch.
const LARGEST_CARRIED: u16 = 120;

/// One way: it holds if all of its parts do.
#[derive(Default)]
pub struct Way {
    pub parts: Vec<(Demand, Link)>,
    pub fails: bool,
    pub has_more: bool,
}

pub struct Reasoner<'r> {
    product: &'r Product<'r>,
    layout: &'r Layout<'r>,
    before: &'r Version<'r>,
    terms: &'r Terms,
    pub placement: Placement,
    /// With these, a demand holds if it fails only for something that may be an unknown rewrite.
    pub doubts: Option<Doubts<'r>>,
}

impl<'r> Reasoner<'r> {
    pub fn new(
        product: &'r Product<'r>,
        layout: &'r Layout<'r>,
        doubts: Option<Doubts<'r>>,
    ) -> Self {
        let before = product.segments[0].states[0].code.version;
        Self {
            product,
            layout,
            before,
            terms: before.terms,
            placement: Placement::default(),
            doubts,
        }
    }

    pub fn is_lenient(&self) -> bool {
        self.doubts.is_some()
    }

    pub fn is_trivial(
        &self,
        Demand {
            terms: [before, after],
            ..
        }: Demand,
    ) -> bool {
        let node = self.terms.node(before);
        node.kind == Kind::Undefined || before == after && !node.is_open
    }

    /// A digest of the operations in a demand. `None` if it has none.
    pub fn outline(&self, demand: Demand) -> Option<u32> {
        let [one, other] = demand.terms.map(|term| self.terms.node(term));
        let is_plain = |node: &Node| node.is_pending || !node.is_open;
        let outline = one.shape.rotate_left(1)
            ^ other.shape
            ^ u32::from(one.size)
            ^ u32::from(other.size) << 16;
        let constant = |node: &Node| match node.kind {
            Kind::Constant(value) | Kind::Address(_, value) => Some(value as u32),
            _ => None,
        };
        match constant(&one).or(constant(&other)) {
            Some(value) => Some(outline ^ value.rotate_left(9)),
            None => (!is_plain(&one) || !is_plain(&other)).then_some(outline),
        }
    }

    pub fn way(&mut self, demand: Demand, number: u8, way: &mut Way) {
        way.parts.clear();
        way.has_more = false;
        way.fails = match demand.site {
            Site::Junction(junction, held) => {
                self.at_junction(demand.terms, junction as usize, held, way);
                false
            }
            _ => self.compare(demand, number, way).is_none() && !self.is_excused(demand, way),
        };
    }

    fn is_excused(&mut self, demand: Demand, way: &mut Way) -> bool {
        way.parts.clear();
        self.doubts
            .as_mut()
            .is_some_and(|doubts| doubts.excuses(demand))
    }

    fn at_junction(&self, terms: [Term; 2], junction: usize, held: bool, way: &mut Way) {
        for &index in &self.product.junctions[junction].incoming {
            let segment = &self.product.segments[index];
            if held && segment.test.is_some_and(|test| self.is_false(test)) {
                continue;
            }
            let [before, mut after] = [0, 1].map(|side| segment.states[side].carry(terms[side]));
            if let Some(known) = segment
                .test
                .filter(|_| held)
                .and_then(|test| self.knowing(test, after))
            {
                after = self
                    .terms
                    .build(Kind::Either, &[after, known], self.terms.bits(after));
            }
            let site = Site::Segment(index as u32);
            way.parts.push((
                Demand {
                    site,
                    terms: [before, after],
                },
                Link::Bits(0),
            ));
        }
    }

    /// Whether a test compares two different constants, so that no run takes the leg on which it holds.
    fn is_false(&self, test: Term) -> bool {
        let (terms, inputs) = (self.terms, self.terms.arguments(test));
        terms.kind(test) == Kind::Equal
            && inputs
                .iter()
                .all(|&input| terms.as_constant(input).is_some())
            && inputs[0] != inputs[1]
    }

    /// `value` as it is known to be where `test` holds, if that compares it with a constant.
    fn knowing(&self, test: Term, value: Term) -> Option<Term> {
        let terms = self.terms;
        let (Kind::Equal, &[one, other]) = (terms.kind(test), &terms.arguments(test)[..]) else {
            return None;
        };
        let [tested, constant] = if terms.as_constant(one).is_some() {
            [other, one]
        } else {
            [one, other]
        };
        terms.as_constant(constant)?;
        if let (whole, low @ 1..) = terms.unsliced(value) {
            return (whole == tested).then(|| terms.slice(constant, low, terms.bits(value)));
        }
        let bits = terms.bits(tested).min(terms.bits(value));
        let [(base, amount), (tested_base, tested_amount)] =
            [value, tested].map(|term| terms.unoffset(terms.resize(term, bits)));
        let known = terms.offset(
            terms.resize(constant, bits),
            amount.wrapping_sub(tested_amount),
        );
        (base == tested_base).then(|| terms.insert(value, 0, known))
    }

    /// `None` if the terms are of different kinds, and nothing can change that.
    fn compare(&mut self, demand: Demand, number: u8, way: &mut Way) -> Option<()> {
        let terms = self.terms;
        let [before, after] = demand.terms;
        let [one, other] = demand.terms.map(|term| terms.node(term));
        let site = demand.site;
        let mut need = |before, after, link| {
            way.parts.push((
                Demand {
                    site,
                    terms: [before, after],
                },
                link,
            ))
        };
        if one.bits != other.bits {
            need(before, terms.resize(after, one.bits), Link::Bits(0));
            return (one.bits < other.bits).then_some(());
        }
        for (side, term) in demand.terms.into_iter().enumerate() {
            let (whole, low) = terms.unsliced(term);
            if terms.kind(whole) == Kind::Either {
                let mut pair = demand.terms;
                pair[side] =
                    terms.slice(terms.arguments(whole)[usize::from(number)], low, one.bits);
                need(pair[0], pair[1], Link::Bits(0));
                way.has_more = number == 0;
                return Some(());
            }
        }
        if let Some(&(test, truth)) = self.assumed(demand).get(usize::from(number)) {
            let inputs = terms.arguments(before);
            need(inputs[0], test, Link::Input);
            need(inputs[if truth { 1 } else { 2 }], after, Link::Bits(0));
            way.has_more = true;
            return Some(());
        }
        let number = number - self.assumed(demand).len() as u8;
        let is_split = |kind| kind == Kind::Concat;
        if is_split(one.kind) || is_split(other.kind) && !matches!(one.kind, Kind::Offset(_)) {
            for (low, part) in terms.parts(if is_split(one.kind) { before } else { after }) {
                let [before, after] = demand
                    .terms
                    .map(|term| terms.slice(term, low, terms.bits(part)));
                need(before, after, Link::Bits(low));
            }
            return Some(());
        }
        match (one.kind, other.kind) {
            (Kind::Offset(amount), _) => need(
                terms.argument(before),
                terms.offset(after, amount.wrapping_neg()),
                Link::Input,
            ),
            (Kind::Residue, Kind::Constant(0)) => {}
            (Kind::Constant(0), Kind::Residue) => {
                need(before, terms.argument(after), Link::Bits(0))
            }
            (Kind::Constant(_) | Kind::Address(..), Kind::Offset(amount)) => need(
                terms.offset(before, amount.wrapping_neg()),
                terms.argument(after),
                Link::Input,
            ),
            (Kind::Canary, _) if self.is_canary(after) => {}
            _ if one.is_pending || other.is_pending => return self.carry(demand, way),
            _ => return self.compare_operations(demand, number, way),
        }
        Some(())
    }

    /// For a conditional move of the earlier version, the branches that may stand for it.
    fn assumed(&self, demand: Demand) -> &'r [(Term, bool)] {
        let assumed = match demand.site {
            Site::Segment(segment) => &self.product.segments[segment as usize].assumed[..],
            _ => &[],
        };
        match self.terms.kind(demand.terms[0]) {
            Kind::Apply { name, .. } if !assumed.is_empty() && name == self.terms.name(CHOOSE) => {
                assumed
            }
            _ => &[],
        }
    }

    /// Targets load the canary from a symbol or through the thread pointer, and so from no register of the program.
    fn is_canary(&self, term: Term) -> bool {
        let (terms, lanes) = (self.terms, &self.before.prover.lanes);
        let mut stack = vec![term];
        while let Some(part) = stack
            .pop()
            .filter(|_| terms.node(term).size < LARGEST_CARRIED)
        {
            match terms.kind(part) {
                Kind::Entry(Cell::Register(reg)) | Kind::Initial(reg)
                    if lanes.fixed.contains(reg) => {}
                Kind::Entry(_)
                | Kind::Initial(_)
                | Kind::Outcome { .. }
                | Kind::Address(..)
                | Kind::Undefined => return false,
                _ => stack.extend(terms.arguments(part)),
            }
        }
        stack.is_empty() && matches!(terms.kind(term), Kind::Load(_) | Kind::Apply { .. })
    }

    /// Puts the demand to whatever comes before the segment.
    fn carry(&self, demand: Demand, way: &mut Way) -> Option<()> {
        let terms = self.terms;
        let Site::Segment(segment) = demand.site else {
            return None;
        };
        let [before, after] = demand.terms;
        let node = terms.node(before);
        if node.is_local || node.size > LARGEST_CARRIED {
            return None;
        }
        // What has no meaning there is garbage, which is still good enough for an undefined value.
        let after = match terms.node(after) {
            node if node.size > LARGEST_CARRIED => terms.undefined(node.bits),
            node if !node.is_local => after,
            _ => terms.rewrite(after, &mut |kind, arguments, bits| match kind {
                Kind::Outcome { .. } => Some(terms.undefined(bits)),
                Kind::Load(
                    access @ Access {
                        when: When::After(1..),
                        ..
                    },
                ) => Some(terms.build(
                    Kind::Load(Access {
                        when: When::Later,
                        ..access
                    }),
                    arguments,
                    bits,
                )),
                _ => None,
            }),
        };
        let demand = match self.product.segments[segment as usize].from {
            Some((junction, label)) => {
                let tests_equality = |&index: &usize| {
                    self.product.segments[index]
                        .test
                        .is_some_and(|test| terms.kind(test) == Kind::Equal)
                };
                let held = label == Label::Test(true)
                    && self.product.junctions[junction]
                        .incoming
                        .first()
                        .is_some_and(tests_equality);
                Demand {
                    site: Site::Junction(junction as u32, held),
                    terms: [before, after],
                }
            }
            None => Demand {
                site: Site::Call,
                terms: [self.on_call(before, true), self.on_call(after, false)],
            },
        };
        way.parts.push((demand, Link::Bits(0)));
        Some(())
    }

    fn on_call(&self, term: Term, is_earlier: bool) -> Term {
        let (terms, version) = (self.terms, self.before);
        let (prover, frame) = (version.prover, &version.function.frame);
        // Before there is a frame, these name what the prologue will put there.
        let awaits_frame = |reg| {
            let mut pointers = prover
                .machine
                .frame_pointers
                .iter()
                .map(|&reg| prover.lanes.whole(reg));
            let is_pointer = pointers.any(|pointer| pointer == reg)
                || prover
                    .facts
                    .frame_placeholders()
                    .contains(&prover.machine.tables.reg_name(reg));
            let is_argument = version.function.blocks[0]
                .live_ins
                .iter()
                .any(|live| prover.lanes.whole(live.reg) == reg);
            reg == prover.stack_pointer()
                || is_pointer
                    && !is_argument
                    && (frame.frame_address_taken
                        || frame.has_variable_sized_objects()
                        || frame.return_address_taken
                        || frame.has_opaque_sp_adjustment)
        };
        terms.rewrite(term, &mut |kind, _, bits| match kind {
            Kind::Entry(Cell::Register(reg))
                if version.framing == Framing::Ahead && is_earlier && awaits_frame(reg) =>
            {
                Some(terms.resize(version.address(Area::Body(reg), 0), bits))
            }
            Kind::Entry(Cell::Register(reg)) => Some(terms.leaf(Kind::Initial(reg), bits)),
            Kind::Entry(_) => Some(terms.undefined(bits)),
            _ => None,
        })
    }

    /// Both terms are made in this segment, or are the same everywhere.
    fn compare_operations(&mut self, demand: Demand, number: u8, way: &mut Way) -> Option<()> {
        let terms = self.terms;
        let bits = terms.bits(demand.terms[0]);
        let [(before, low), (after, other_low)] = demand.terms.map(|term| terms.unsliced(term));
        let [one, other] = [before, after].map(|term| terms.node(term));
        let site = demand.site;
        let is_sum = |kind| matches!(kind, Kind::Add | Kind::Offset(_));
        let is_arithmetic =
            |kind| is_sum(kind) || matches!(kind, Kind::Scale(_) | Kind::SignExtend | Kind::Masked);
        // One version may have folded constants that the other brings into the segment.
        let may_fold = |open: &Node, closed: &Node| {
            is_arithmetic(open.kind) && open.is_open && !closed.is_open && open.kind != closed.kind
        };
        if may_fold(&one, &other) || may_fold(&other, &one) {
            return self.carry(demand, way);
        }
        if low != other_low {
            return None;
        }
        // The low bits of a sum depend only on the low bits of its parts.
        if low > 0 && (is_sum(one.kind) || is_sum(other.kind)) {
            let terms = [before, after].map(|term| terms.resize(term, low + bits));
            way.parts.push((Demand { site, terms }, Link::Bits(0)));
            return Some(());
        }
        let mut inputs = [before, after].map(|term| terms.arguments(term));
        let commuting = match (one.kind, other.kind) {
            (Kind::Address(area, at), Kind::Address(other_area, other_at)) => {
                return self
                    .layout
                    .agrees(&mut self.placement, (area, at), (other_area, other_at))
                    .then_some(());
            }
            (Kind::Load(access), Kind::Load(other_access)) => {
                self.compare_loads(site, [access, other_access], inputs[0].first().copied())?;
                0
            }
            (Kind::Add, Kind::Add) => {
                inputs = inputs.map(|inputs| {
                    inputs
                        .iter()
                        .map(|&input| terms.resize(input, bits))
                        .collect()
                });
                0b11
            }
            (kind, other_kind) if kind != other_kind || kind == Kind::Undefined => return None,
            (Kind::Apply { commuting, .. }, _) => commuting,
            (Kind::Equal, _) if terms.bits(inputs[0][0]) == terms.bits(inputs[1][0]) => 0b11,
            (Kind::Pack, _) if one.bits != other.bits => return None,
            _ if inputs[0]
                .iter()
                .zip(&inputs[1])
                .any(|(&one, &other)| terms.bits(one) != terms.bits(other)) =>
            {
                return None;
            }
            _ => 0,
        };
        self.compare_inputs(site, inputs, commuting, number, way)
    }

    fn compare_loads(
        &self,
        site: Site,
        [before, after]: [Access; 2],
        address: Option<Term>,
    ) -> Option<()> {
        // On a big-endian target, loads of different sizes start with different bits.
        if before.bytes != after.bytes && !self.before.signature.target.triple.is_little_endian() {
            return None;
        }
        let sight = match (site, before.when, after.when) {
            (_, When::Whenever, _) | (Site::Call, When::After(0), When::After(0)) => Sight::Same,
            (Site::Segment(segment), When::After(one), When::After(other)) => {
                let segment = &self.product.segments[segment as usize];
                segment
                    .order
                    .compare(&segment.states, address, before.bytes.into(), [one, other])
            }
            _ => Sight::Differs,
        };
        (sight == Sight::Same || sight == Sight::Unclear && self.is_lenient()).then_some(())
    }

    fn compare_inputs(
        &self,
        site: Site,
        [before, after]: [List; 2],
        commuting: u8,
        number: u8,
        way: &mut Way,
    ) -> Option<()> {
        let terms = self.terms;
        let immediate =
            |term: Term| Some(terms.kind(term)).filter(|kind| matches!(kind, Kind::Immediate(_)));
        if before.len() != after.len()
            || before
                .iter()
                .zip(&after)
                .any(|(&one, &other)| immediate(one) != immediate(other))
        {
            return None;
        }
        let mut orders: SmallVec<[(usize, usize); 4]> = [(0, 0)].into_iter().collect();
        let is_free = |index: usize| commuting >> index & 1 == 1;
        let may_swap = |one: usize, other: usize| {
            // An opcode that is not known to commute may still do so.
            let is_suspect = self.is_lenient()
                && immediate(before[one]).is_none()
                && immediate(before[other]).is_none()
                && terms.bits(before[one]) == terms.bits(before[other]);
            is_free(one) && is_free(other) || is_suspect
        };
        for other in 1..before.len().min(5) {
            orders.extend(
                (0..other)
                    .filter(|&one| may_swap(one, other))
                    .map(|one| (one, other)),
            );
        }
        let partner = |(one, other): (usize, usize), index: usize| match index {
            _ if index == one => after[other],
            _ if index == other => after[one],
            _ => after[index],
        };
        if orders.len() > 1 {
            let shape = |term| terms.node(term).shape;
            orders.sort_by_key(|&order| {
                let unlike = (0..before.len())
                    .filter(|&index| shape(before[index]) != shape(partner(order, index)));
                (
                    order != (0, 0) && !(is_free(order.0) && is_free(order.1)),
                    unlike.count(),
                )
            });
        }
        let order = orders[usize::from(number)];
        way.has_more = usize::from(number) + 1 < orders.len();
        let pairs = before
            .iter()
            .enumerate()
            .map(|(index, &input)| [input, partner(order, index)]);
        way.parts
            .extend(pairs.map(|terms| (Demand { site, terms }, Link::Input)));
        Some(())
    }
}
