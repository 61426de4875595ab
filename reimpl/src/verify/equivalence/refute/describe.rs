//! Puts the values on which two versions differ into words.

use super::compare::{Mismatch, Symptom};
use super::record::Execution;
use super::world::World;
use crate::reg::PhysReg;
use crate::verify::equivalence::prove::EARLIER;
use crate::verify::fault::quote;
use crate::verify::lower::Label;
use crate::verify::semantics::{Area, Op, Term};

/// More values than this are only counted.
const MOST_SHOWN: usize = 12;

/// The inputs that the difference rests on, and then those that only lead there.
pub fn relevant(world: &World, earlier: &Execution, mismatch: &Mismatch) -> [Vec<Term>; 2] {
    let direct: Vec<Term> = mismatch
        .terms
        .into_iter()
        .flatten()
        .chain(mismatch.address)
        .collect();
    let tests = earlier
        .intervals
        .iter()
        .take(mismatch.interval + 1)
        .flat_map(|it| &it.tests);
    let mut own = world.inputs(&direct, true).into_vec();
    let mut others = world
        .inputs(&Vec::from_iter(tests.map(|it| it.0)), false)
        .into_vec();
    own.sort_unstable();
    others.sort_unstable();
    others.retain(|it| !own.contains(it));
    [own, others]
}

pub fn describe(world: &World, earlier: &Execution, mismatch: &Mismatch) -> String {
    let [own, others] = relevant(world, earlier, mismatch);
    let mut all: Vec<String> = own
        .iter()
        .chain(&others)
        .filter(|&&it| Some(it) != left_alone(world, mismatch))
        .filter_map(|&it| input(world, earlier, it))
        .collect();
    all.extend(
        earlier
            .choices_through(mismatch.interval)
            .filter_map(|label| match label {
                Label::Unwinds | Label::Pad(..) => Some("a call throws".to_owned()),
                Label::Operand(place) => Some(format!("the assembly takes its label {place}")),
                _ => None,
            })
            .take(1),
    );
    if all.len() > MOST_SHOWN {
        let more = all.len() - MOST_SHOWN;
        all.truncate(MOST_SHOWN);
        all.push(format!("{more} more values keep it on that path"));
    }
    let condition = match all.split_last() {
        None => "on any input".to_owned(),
        Some((only, [])) => format!("if {only}"),
        Some((last, rest)) => format!("if {} and {last}", rest.join(", ")),
    };
    format!("{condition}, {}", outcome(world, earlier, mismatch))
}

/// A register's value from the entry that stands in place of an opaque result. No one number is sure to
/// differ from that.
fn left_alone(world: &World, mismatch: &Mismatch) -> Option<Term> {
    let is_alone = |pair: &[Term; 2]| {
        matches!(
            pair.map(|it| world.terms.op(it)),
            [Op::Opaque { .. }, Op::Initial(_)]
        )
    };
    mismatch.terms.filter(is_alone).map(|pair| pair[1])
}

fn event(world: &World, earlier: &Execution, number: usize) -> Option<String> {
    let graph = &world.graphs[EARLIER];
    let instr = graph
        .node(earlier.visits[earlier.intervals.get(number)?.event.as_ref()?.1].node)
        .instr?;
    Some(
        match instr
            .symbol()
            .filter(|_| graph.scope.machine.is_call(instr))
        {
            Some(callee) => format!("the call of {}", callee.name),
            None => quote(instr, graph.scope.signature.target),
        },
    )
}

pub fn input(world: &World, earlier: &Execution, term: Term) -> Option<String> {
    let (terms, machine) = (world.terms, &world.graphs[EARLIER].scope.machine);
    let value = world.valuation.value(term);
    Some(match terms.op(term) {
        Op::Initial(reg) => format!("{} is {value} on entry", machine.name(reg)),
        Op::Outcome(part) => {
            let event = event(
                world,
                earlier,
                terms.as_constant(terms.argument(term))? as usize,
            )?;
            match part.checked_sub(256).and_then(|it| u16::try_from(it).ok()) {
                Some(reg) => format!("{event} leaves {value} in {}", machine.name(PhysReg(reg))),
                None => format!("{event} gives {value}"),
            }
        }
        Op::Opaque { name, .. } => format!("{} gives {value}", terms.spelling(name)),
        _ => {
            let content = world.contents.get(&term)?;
            let when = content
                .epoch
                .checked_sub(1)
                .and_then(|it| event(world, earlier, it as usize));
            let when = when.map(|it| format!(" after {it}")).unwrap_or_default();
            format!(
                "the {} bytes at {} hold {value}{when}",
                terms.bits(content.input).div_ceil(8),
                address(world, content.address)
            )
        }
    })
}

fn address(world: &World, term: Term) -> String {
    let (terms, machine) = (world.terms, &world.graphs[EARLIER].scope.machine);
    let (base, mut offset) = terms.unoffset(term);
    let global =
        (terms.bits(term) <= 64 && !terms.traits(term).has_address).then(|| world.split(term));
    let start = match (terms.op(base), global) {
        (_, Some((Some((name, inner)), rest))) => {
            offset = inner.wrapping_add(world.valuation.value(rest).signed() as i64);
            name
        }
        (Op::Initial(reg), _) => format!("the incoming {}", machine.name(reg)),
        (Op::Address(Area::Incoming), _) => "the incoming stack pointer".to_owned(),
        (Op::Address(Area::Object(id)), _) => format!("%stack.{id}"),
        _ => return world.valuation.value(term).to_string(),
    };
    match offset {
        0 => start,
        ..0 => format!("{start} - {}", offset.unsigned_abs()),
        _ => format!("{start} + {offset}"),
    }
}

fn outcome(world: &World, earlier: &Execution, mismatch: &Mismatch) -> String {
    let terms = world.terms;
    let at = mismatch
        .address
        .map(|it| address(world, it))
        .unwrap_or_default();
    let event = event(world, earlier, mismatch.interval).unwrap_or_default();
    // Of an event, the operand that differs says more than the whole.
    let values = mismatch.terms.and_then(|pair| match terms.op(pair[0]) {
        op @ Op::Opaque { result: 256, .. } if op == terms.op(pair[1]) => {
            let mut operands = terms
                .arguments(pair[0])
                .into_iter()
                .zip(terms.arguments(pair[1]));
            operands.find(|it| it.0 != it.1).map(<[Term; 2]>::from)
        }
        Op::Opaque { result: 256, .. } => None,
        _ => Some(pair),
    });
    let shown = |term: Term| match terms.op(terms.unoffset(term).0) {
        Op::Undefined => "garbage".to_owned(),
        Op::Initial(reg) if Some(term) == left_alone(world, mismatch) => {
            format!(
                "whatever {} held on entry",
                world.graphs[EARLIER].scope.machine.name(reg)
            )
        }
        Op::Symbol(_) | Op::Address(_) => address(world, term),
        // Its value here is made up.
        Op::Opaque { name, .. }
            if !terms.traits(term).has_address && terms.unoffset(term).1 == 0 =>
        {
            let arguments = terms
                .arguments(term)
                .into_iter()
                .filter(|&it| !terms.is_undefined(it));
            let arguments =
                Vec::from_iter(arguments.map(|it| world.valuation.value(it).to_string()));
            format!("{}({})", terms.spelling(name), arguments.join(", "))
        }
        _ => world.valuation.value(term).to_string(),
    };
    match (mismatch.symptom, values.map(|pair| pair.map(shown))) {
        (Symptom::OtherByte, Some([ours, theirs])) => {
            format!("it stores {theirs} at {at}, and not {ours}")
        }
        (Symptom::Operands, Some([ours, theirs])) if mismatch.address.is_some() => {
            format!("it stores at {theirs}, and not at {ours}")
        }
        (Symptom::Operands, Some([ours, theirs])) => {
            format!("{theirs} stands in place of {ours} by the time of {event}")
        }
        (Symptom::Operands, None) if mismatch.address.is_some() => {
            format!("it touches other bytes at {at}")
        }
        (Symptom::Operands | Symptom::OtherByte | Symptom::OtherEvent, _) => {
            format!("something else happens in place of {event}")
        }
        (Symptom::LostStore, _) => format!("it has not touched {at} by the time of {event}"),
        (Symptom::AddedStore, _) => format!("it has overwritten {at} by the time of {event}"),
        (Symptom::StrayLoad, _) => format!("it reads bytes from {at} that need not be mapped"),
        (Symptom::Misaligned, _) => format!("it faults on {at}"),
    }
}
