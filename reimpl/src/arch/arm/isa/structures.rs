//! NEON's `VLD1` to `VLD4` and `VST1` to `VST4`, in a name such as `VLD3LNq16Pseudo_UPD`.
//!
//! A pseudo-instruction has one tuple, of which it moves some members. A real one has an operand for
//! each register, one pair, or the first register of a run.

use super::control::predicate_index;
use crate::arch::neon::{Reach, Structures};
use crate::verify::semantics::{Lifter, after_one_of};

/// What the name says.
struct Name<'n> {
    fields: u32,
    /// `LN`, `DUP` or nothing.
    kind: &'n str,
    /// Whether it serves q registers.
    is_wide: bool,
    element: u32,
    rest: &'n str,
}

impl<'n> Name<'n> {
    fn of(opcode: &'n str) -> Option<Self> {
        let (digit, rest) = after_one_of("VLD VST", opcode)?.split_at_checked(1)?;
        let (kind, rest) = rest.split_at(rest.find(['d', 'q'])?);
        let digits = rest[1..].bytes().take_while(u8::is_ascii_digit).count();
        let name = Self {
            fields: digit.parse().ok().filter(|count| (1..=4).contains(count))?,
            kind,
            is_wide: rest.starts_with('q'),
            element: rest[1..1 + digits].parse().ok()?,
            rest: &rest[1 + digits..],
        };
        (matches!(kind, "" | "LN" | "DUP") && !opcode.contains("Asm")).then_some(name)
    }

    /// How many d registers it moves.
    fn count(&self) -> u32 {
        let run = after_one_of("Low High", self.rest).unwrap_or(self.rest);
        match (self.fields, self.kind) {
            (1, "") if run.starts_with('Q') => 4,
            (1, "") if run.starts_with('T') => 3,
            (1, "" | "DUP") | (2, "") if self.is_wide => 2 * self.fields,
            _ => self.fields,
        }
    }

    /// The first of the tuple's members that a pseudo-instruction moves, and the step between them.
    fn members(&self, lane: u32) -> (u32, usize) {
        match self.kind {
            _ if self.rest.starts_with("High") => (self.count(), 1),
            "LN" if self.is_wide => (lane * self.element / 64, 2),
            _ if !self.is_wide || self.fields == 1 || (self.fields, self.kind) == (2, "") => (0, 1),
            _ => (after_one_of("odd Odd", self.rest).is_some().into(), 2),
        }
    }
}

pub fn lift(m: &Lifter) -> Option<()> {
    let (name, is_load) = (Name::of(m.name)?, m.name.starts_with("VLD"));
    let has_increment = name.rest.ends_with("_UPD") || name.rest.ends_with("_register");
    let moves_base = has_increment || name.rest.ends_with("_fixed");
    // The defs, the base, its alignment, an increment, the registers that are read, and a lane.
    let (base, end) = (m.desc().def_count, predicate_index(m)?);
    let is_pseudo = name.rest.contains("Pseudo");
    let lanes = (if is_pseudo && name.is_wide { 128 } else { 64 }) / i64::from(name.element);
    let lane = match name.kind {
        "LN" => m
            .field(end - 1, 0..=lanes - 1, 1)
            .filter(|it| (0..lanes).contains(it))? as u32,
        _ => 0,
    };
    let sources = base + 2 + usize::from(has_increment)..end - usize::from(name.kind == "LN");
    let defs = 0..base - usize::from(moves_base);
    let structures = Structures {
        fields: name.fields,
        element: name.element,
        reach: match name.kind {
            "LN" => Reach::Lane(lane % (64 / name.element)),
            "DUP" => Reach::Repeated,
            _ => Reach::AllLanes,
        },
        alignment: Some(m.imm(base + 1)?.clamp(1, 32) as u32).filter(|it| it.is_power_of_two())?,
    };
    let (bits, data) = (
        64 * name.count(),
        if is_load {
            defs.clone()
        } else {
            sources.clone()
        },
    );
    let held: u32 = data.clone().map(|index| m.width(index)).sum();
    let (first, step) = if is_pseudo {
        name.members(lane)
    } else {
        (0, 1)
    };
    let lows = (first..)
        .step_by(step)
        .take(name.count() as usize)
        .map(|member| 64 * member);
    // The encoding has only the first of several registers.
    let run = match (held < bits, data.len()) {
        (true, _) => Some(run_from(m, data.start, name.count(), 1)?),
        (_, 2..) => Some(run_from(
            m,
            data.start,
            name.count(),
            1 + u32::from(name.is_wide),
        )?),
        _ => None,
    };
    let all = match &run {
        Some(names) => m.concat(&Vec::from_iter(names.iter().map(|it| m.named(it)))),
        None if is_load && sources.is_empty() => m.undefined(held),
        None => m.get(sources.start),
    };
    let moved = m.concat(&Vec::from_iter(
        lows.clone().map(|low| m.slice(all, low, 64)),
    ));
    if is_load {
        let loaded = structures.load(m, m.get(base), moved, 64);
        let members = lows.zip((0..).step_by(64));
        let all = members.fold(all, |all, (to, from)| {
            m.insert(all, to, m.slice(loaded, from, 64))
        });
        match run {
            Some(names) => (names.iter().zip((0..).step_by(64)))
                .for_each(|(it, low)| m.set_named(it, m.slice(all, low, 64))),
            None => m.set(0, all),
        }
    } else {
        structures.store(m, m.get(base), moved, 64);
    }
    if moves_base {
        // The number of sp stands for the size of the access, and half a tuple always moves by that.
        let is_size = m.is_absent(base + 2) || m.instr.reg(base + 2) == m.tables.reg("sp");
        let adds_register =
            has_increment && !is_size && after_one_of("Low High", name.rest).is_none();
        m.set(
            defs.end,
            match adds_register {
                true => m.sum_of([base, base + 2]),
                false => m.offset(m.get(base), structures.bytes(bits)),
            },
        );
    }
    Some(())
}

/// The names of `count` d registers, from the one that an operand starts with.
fn run_from(m: &Lifter, index: usize, count: u32, step: u32) -> Option<Vec<String>> {
    let first = m.scope.machine.lanes.whole(m.instr.reg(index)?);
    let numbers = (0..count).map(|place| u32::from(m.tables.encoding(first)) + place * step);
    numbers
        .map(|it| (it < 32).then(|| format!("d{it}")))
        .collect()
}
