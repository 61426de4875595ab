//! Turns a failed demand into the instruction that needed a value, and the one that lost it.

use std::ops::Range;

use super::Meaning;
use super::code::Code;
use super::demands::{Demand, Failure, Link, Site};
use super::meaning::View;
use super::placement::Layout;
use super::product::Product;
use super::state::{State, Words};
use super::step::StepId;
use super::term::{Cell, Kind, Term};
use crate::mir::{Instr, Operand};
use crate::reg::PhysReg;

/// A value that an instruction of the later version does not get.
pub struct Loss<'a> {
    pub value: Value<'a>,
    pub reader: &'a Instr,
    /// The operand of `reader` that should hold it, if one does.
    pub operand: Option<&'a Operand>,
    /// What wrote the bits that it gets instead. `None` if nothing in the function did.
    pub writer: Option<&'a Instr>,
    /// Without a writer, the register that those bits came in, if the path starts at the function's entry.
    pub incoming: Option<PhysReg>,
    /// The copies, spills and reloads that brought those bits from the writer, in order.
    pub moves: Vec<&'a Instr>,
    /// The numbers of the blocks from the writer to the reader.
    pub path: Vec<u32>,
}

/// A value, as the earlier version makes it.
pub enum Value<'a> {
    Result(&'a Instr),
    Incoming(PhysReg),
    Constant(i64),
    StackAddress,
    Unnamed,
}

/// One step of the later version on the way to a failure.
struct Visit {
    step: StepId,
    /// Where in the chain its segment is.
    link: usize,
    /// All that the step computes, and what each of its operands holds.
    computed: Vec<Term>,
    operands: Vec<(usize, View, Term)>,
    /// Bits that it writes, each with what it writes there in terms of the state before it.
    writes: Vec<(Cell, Range<u32>, Term)>,
    /// The words of spill space behind each of its loads.
    reloads: Vec<(Term, Words)>,
}

pub fn explain<'a>(
    product: &Product<'a>,
    layout: &'a Layout<'a>,
    failure: &Failure,
) -> Option<Loss<'a>> {
    let code = product.segments[0].states[1].code;
    let mut segments: Vec<(usize, u32)> = Vec::new();
    for (link, (demand, previous)) in failure
        .chain
        .iter()
        .zip(std::iter::once(None).chain(failure.chain.iter().map(Some)))
        .enumerate()
    {
        if let Site::Segment(index) = demand.0.site
            && previous.is_none_or(|previous| previous.0.site != demand.0.site)
        {
            segments.push((link, index));
        }
    }
    let visits: Vec<Visit> = (segments.iter().rev())
        .flat_map(|&(link, index)| {
            replay(
                code,
                layout,
                &product.segments[index as usize].states[1].path,
                link,
            )
        })
        .collect();
    let (at, input, bits) = reader(product, failure, &visits, &segments)?;
    let reader = code.step(visits[at].step).instr?;
    let need = &product.segments[failure.segment].needs[failure.need];
    let holds = |operand: &&(usize, View, Term)| {
        let core = |term| code.version.terms.unsliced(term).0;
        let parts = || code.version.terms.parts(input).map(|part| core(part.1));
        operand.2 == input
            || parts().any(|part| {
                code.version
                    .terms
                    .parts(operand.2)
                    .any(|own| core(own.1) == part)
            })
    };
    let is_overwritten = |(index, view, _): &&(usize, View, Term)| {
        reader.operands[*index]
            .reg_flags()
            .is_some_and(|flags| !flags.undef)
            && is_early_clobbered(code, reader, *index, view)
    };
    let operands = &visits[at].operands;
    let by_convention = operands
        .iter()
        .find(|operand| need.register.is_some() && reader.reg(operand.0) == need.register);
    let operand = (by_convention.filter(holds))
        .or_else(|| operands.iter().find(is_overwritten))
        .or_else(|| operands.iter().find(|operand| operand.2 == input))
        .or_else(|| operands.iter().find(holds));
    let start = match operand {
        Some((_, view, value)) => locate(view, if *value == input { bits } else { 0 }),
        None => visits[at]
            .reloads
            .first()
            .map(|reload| (reload.1[0].0, reload.1[0].1)),
    };
    let (writer, moves) = match start {
        Some((cell, bit)) => origin(code, &visits[..at], cell, bit),
        None => (Some(at), Vec::new()),
    };
    let is_own =
        operand.is_some_and(|(index, view, _)| is_early_clobbered(code, reader, *index, view));
    let writer = if is_own { Some(at) } else { writer };
    let mut path: Vec<u32> = visits[writer.unwrap_or(0)..=at]
        .iter()
        .map(|visit| code.step(visit.step).block)
        .collect();
    path.dedup();
    let instr = |at: usize| code.step(visits[at].step).instr;
    Some(Loss {
        value: value(product, layout, failure),
        reader,
        operand: operand.map(|operand| &reader.operands[operand.0]),
        writer: writer.and_then(instr),
        incoming: failure
            .chain
            .last()
            .and_then(|last| incoming(code, last.0.terms[1])),
        moves: moves
            .into_iter()
            .rev()
            .filter(|_| !is_own)
            .filter_map(instr)
            .collect(),
        path,
    })
}

fn is_early_clobbered(code: &Code, instr: &Instr, index: usize, view: &View) -> bool {
    let meaning = Meaning::new(code.version, instr, &[]);
    let is_tied = instr.operands[index]
        .as_reg()
        .is_none_or(|reg| reg.tied_def.is_some());
    let is_early = |def: &usize| {
        instr.operands[*def]
            .reg_flags()
            .is_some_and(|flags| flags.early_clobber)
    };
    !is_tied
        && (0..instr.operands.len())
            .filter(is_early)
            .any(|def| meaning.view(def).overlaps(view))
}

/// The innermost instruction on the chain that reads a wrong input, that input, and its first wrong bit.
fn reader(
    product: &Product,
    failure: &Failure,
    visits: &[Visit],
    segments: &[(usize, u32)],
) -> Option<(usize, Term, u32)> {
    let terms = product.segments[0].states[1].code.version.terms;
    let need = &product.segments[failure.segment].needs[failure.need];
    let mut at = visits
        .iter()
        .rposition(|visit| visit.link == 0 && visit.step == need.steps[1])?;
    let (mut input, mut bit) = (need.terms[1], 0);
    for (link, pair) in failure.chain.windows(2).enumerate() {
        let (
            Demand {
                terms: [_, made], ..
            },
            (part, how),
        ) = (pair[0].0, pair[1]);
        let Link::Bits(low) = how else {
            let segment = segments.iter().rfind(|segment| segment.0 <= link)?.0;
            let made = terms.unsliced(made).0;
            let is_maker = |visit: &Visit| visit.link == segment && visit.computed.contains(&made);
            // An input that no operand holds, as in a folded sum, is left to the instruction that uses the result.
            if let Some(maker) = visits[..=at].iter().rposition(is_maker)
                && (maker == at
                    || visits[maker].operands.iter().any(|operand| {
                        terms
                            .parts(part.terms[1])
                            .any(|piece| terms.unsliced(piece.1).0 == terms.unsliced(operand.2).0)
                            || operand.2 == part.terms[1]
                    })
                    || !visits[maker].reloads.is_empty()
                    || terms.kind(part.terms[1]) == Kind::Undefined)
            {
                (at, input, bit) = (maker, part.terms[1], 0);
            }
            continue;
        };
        bit += low;
    }
    Some((at, input, bit))
}

/// The cell and bit that hold a bit of an operand.
fn locate(view: &View, mut bit: u32) -> Option<(Cell, u32)> {
    for &(cell, lane) in &view.lanes {
        match bit.checked_sub(lane.bits) {
            Some(rest) => bit = rest,
            None => return Some((cell, lane.low + bit)),
        }
    }
    view.lanes.first().map(|&(cell, lane)| (cell, lane.low))
}

/// Follows a bit back through moves. Returns the visit that made it, and the moves from the last on.
fn origin(
    code: &Code,
    visits: &[Visit],
    mut cell: Cell,
    mut bit: u32,
) -> (Option<usize>, Vec<usize>) {
    let (terms, prover) = (code.version.terms, code.version.prover);
    let mut moves = Vec::new();
    for (at, visit) in visits.iter().enumerate().rev() {
        let Some((_, bits, value)) = visit
            .writes
            .iter()
            .find(|write| write.0 == cell && write.1.contains(&bit))
        else {
            if let (Some(keeps), Cell::Register(whole)) = (&code.step(visit.step).keeps, cell)
                && whole != prover.stack_pointer()
                && !keeps
                    .get(&whole)
                    .into_iter()
                    .flatten()
                    .any(|lane| (lane.low..lane.low + lane.bits).contains(&bit))
            {
                return (Some(at), moves);
            }
            continue;
        };
        let mut source = terms.slice(*value, bit - bits.start, 1);
        if terms.kind(source) == Kind::Residue {
            source = terms.argument(source);
        }
        let (mut whole, mut low) = terms.unsliced(source);
        if matches!(terms.kind(whole), Kind::Pack | Kind::Unpack) {
            (whole, low) = terms.unsliced(terms.argument(whole));
        }
        let from = match (
            terms.kind(whole),
            visit.reloads.iter().find(|reload| reload.0 == whole),
        ) {
            (Kind::Entry(from), _) => Some((from, low)),
            (_, Some((_, words))) => {
                words
                    .iter()
                    .find_map(|&(cell, start, bits)| match low.checked_sub(bits) {
                        Some(rest) => {
                            low = rest;
                            None
                        }
                        None => Some((cell, start + low)),
                    })
            }
            _ => None,
        };
        match from {
            None => return (Some(at), moves),
            Some(from) if from == (cell, bit) => {}
            Some(from) => {
                (cell, bit) = from;
                moves.push(at);
            }
        }
    }
    (None, moves)
}

/// Runs a segment's steps again, and notes what each does.
fn replay<'a>(
    code: &'a Code<'a>,
    layout: &'a Layout<'a>,
    path: &[StepId],
    link: usize,
) -> Vec<Visit> {
    let terms = code.version.terms;
    let mut state = State::new(code, layout);
    let visit = |&id: &StepId| {
        let step = code.step(id);
        let whole = |&(cell, value): &(Cell, Term)| (cell, 0..terms.bits(value), value);
        let mut visit = Visit {
            step: id,
            link,
            computed: Vec::new(),
            operands: Vec::new(),
            writes: step.writes.iter().map(whole).collect(),
            reloads: Vec::new(),
        };
        let mut stack: Vec<Term> = step.terms().collect();
        while let Some(term) = stack.pop() {
            let (node, inputs) = (terms.node(term), terms.arguments(term));
            if let (Kind::Load(access), Some(&address)) = (node.kind, inputs.first()) {
                let address = state.evaluate(address);
                if let Some(place) = state.private(address, access.bytes.into(), access.hint) {
                    visit
                        .reloads
                        .push((term, state.words(place, access.bytes.into(), node.bits)));
                    continue;
                }
            }
            if !node.is_pending {
                visit.computed.push(state.evaluate(term));
                stack.extend(inputs);
            }
        }
        for store in &step.stores {
            let address = store.address.map(|address| state.evaluate(address));
            let Some(place) = address.and_then(|address| state.place(address)) else {
                continue;
            };
            let mut start = 0;
            for (cell, low, bits) in state.words(place, store.bytes, terms.bits(store.value)) {
                visit
                    .writes
                    .push((cell, low..low + bits, terms.slice(store.value, start, bits)));
                start += bits;
            }
        }
        if let Some(instr) = step.instr {
            let meaning = Meaning::new(code.version, instr, &[]);
            let is_use = |index: &usize| {
                instr.operands[*index]
                    .reg_flags()
                    .is_some_and(|flags| !flags.def)
                    && !meaning.is_absent(*index)
            };
            let uses = (0..instr.operands.len()).filter(is_use);
            visit.operands.extend(uses.map(|index| {
                (
                    index,
                    meaning.view(index),
                    state.evaluate(meaning.get(index)),
                )
            }));
        }
        state.run(id);
        visit
    };
    path.iter().map(visit).collect()
}

fn value<'a>(product: &Product<'a>, layout: &'a Layout<'a>, failure: &Failure) -> Value<'a> {
    let code = product.segments[0].states[0].code;
    let terms = code.version.terms;
    // The last term is the most precise, and the one before it may be the same in its own segment.
    let same_value = failure
        .chain
        .iter()
        .rev()
        .scan(false, |is_input, &(demand, link)| {
            (!std::mem::replace(is_input, link == Link::Input)).then_some(demand)
        });
    let mut names = same_value.filter_map(|demand| {
        let made = terms.unsliced(demand.terms[0]).0;
        match (terms.kind(made), demand.site) {
            (Kind::Initial(_), _) => incoming(code, demand.terms[0]).map(Value::Incoming),
            (Kind::Constant(value), _) => Some(Value::Constant(value)),
            (Kind::Address(..), _) => Some(Value::StackAddress),
            (_, Site::Segment(index)) => {
                let visits = replay(
                    code,
                    layout,
                    &product.segments[index as usize].states[0].path,
                    0,
                );
                let maker = visits.iter().find(|visit| visit.computed.contains(&made))?;
                code.step(maker.step).instr.map(Value::Result)
            }
            _ => None,
        }
    });
    names.next().unwrap_or(Value::Unnamed)
}

/// The smallest register that holds these bits of what a register has on entry.
fn incoming(code: &Code, term: Term) -> Option<PhysReg> {
    let (terms, prover) = (code.version.terms, code.version.prover);
    let (whole, low) = terms.unsliced(term);
    let Kind::Initial(whole) = terms.kind(whole) else {
        return None;
    };
    let holds = |reg: &PhysReg| matches!(*prover.lanes.of(*reg), [lane] if lane.low <= low && low + terms.bits(term) <= lane.low + lane.bits);
    let parts = prover
        .machine
        .tables
        .sub_regs(whole)
        .iter()
        .copied()
        .filter(holds);
    Some(
        parts
            .min_by_key(|&reg| prover.lanes.bits(reg))
            .unwrap_or(whole),
    )
}
