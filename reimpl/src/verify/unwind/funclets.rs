//! The tables of Windows' personality routines: the states of `__CxxFrameHandler3`, and the scopes
//! of `__C_specific_handler`. Every field is a word, and every pointer counts from the start of the image.

use std::ops::RangeInclusive;

use crate::objects::Image;

/// The three versions of `FuncInfo`.
const MAGIC: RangeInclusive<i64> = 0x1993_0520..=0x1993_0522;
const NO_STATE: i64 = -1;

/// What an exception meets, from the inside out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub code: u64,
    /// For a handler, the address of the field that names its type or its filter. A cleanup has none.
    pub selector: Option<u64>,
    /// How a C++ handler takes its object.
    pub adjectives: Option<i64>,
}

/// The address and the words of each record of an array.
fn records<const N: usize>(image: &Image, start: i64, count: i64) -> Option<Vec<(u64, [i64; N])>> {
    let record = |index: u64| {
        let address = (start as u64).checked_add(index * 4 * N as u64)?;
        let mut words = [0; N];
        for (word, place) in words.iter_mut().zip(0..) {
            *word = (image.number(address.checked_add(4 * place)?, 4)? as i32).into();
        }
        Some((address, words))
    };
    (0..count.try_into().ok()?).map(record).collect()
}

fn record<const N: usize>(image: &Image, address: i64) -> Option<[i64; N]> {
    Some(records(image, address, 1)?[0].1)
}

pub struct States {
    /// For each state, the one around it and the cleanup on the way there.
    unwinding: Vec<[i64; 2]>,
    tries: Vec<Try>,
    /// Each state with the address from which it holds.
    changes: Vec<[i64; 2]>,
}

struct Try {
    body: RangeInclusive<i64>,
    /// The states after the body's, up to this one, are those of its handlers.
    last: i64,
    handlers: Vec<Destination>,
}

impl States {
    pub fn read(data: u64, image: &Image) -> Option<Self> {
        let [info] = record(image, data as i64)?;
        let [magic, states, unwinding, tries, try_map, changes, ip_map] = record(image, info)?;
        let pairs = |start, count| {
            Some(
                records(image, start, count)?
                    .iter()
                    .map(|it| it.1)
                    .collect(),
            )
        };
        let handler = |(address, [adjectives, _, _, code, _]): (u64, [i64; 5])| Destination {
            code: code as u64,
            selector: Some(address + 4),
            adjectives: Some(adjectives),
        };
        let read_try = |(_, [low, high, last, count, handlers]): (u64, [i64; 5])| {
            let handlers = records(image, handlers, count)?;
            Some(Try {
                body: low..=high,
                last,
                handlers: handlers.into_iter().map(handler).collect(),
            })
        };
        let tries = records(image, try_map, tries).filter(|_| MAGIC.contains(&magic))?;
        Some(Self {
            unwinding: pairs(unwinding, states)?,
            tries: tries.into_iter().map(read_try).collect::<Option<_>>()?,
            changes: pairs(ip_map, changes)?,
        })
    }

    pub fn state(&self, address: u64) -> i64 {
        let before = self.changes.iter().take_while(|it| it[0] as u64 <= address);
        before.last().map_or(NO_STATE, |it| it[1])
    }

    /// `None` if the maps contradict each other.
    pub fn destinations(&self, state: i64) -> Option<Vec<Destination>> {
        let mut around = Vec::from_iter(self.tries.iter().filter(|it| it.body.contains(&state)));
        let (mut all, mut current) = (Vec::new(), state);
        while current != NO_STATE {
            let [outer, cleanup] = *self.unwinding.get(usize::try_from(current).ok()?)?;
            all.extend((cleanup != 0).then_some(Destination {
                code: cleanup as u64,
                selector: None,
                adjectives: None,
            }));
            for entered in around.extract_if(.., |it| *it.body.start() == current) {
                all.extend(&entered.handlers);
            }
            current = (outer < current).then_some(outer)?;
        }
        around.is_empty().then_some(all)
    }

    /// Whether an exception in this state ends the handler at `code`, and meets only what is around its `try`.
    pub fn leaves_handler(&self, state: i64, code: u64) -> bool {
        let step = |state: i64| self.unwinding.get(usize::try_from(state).ok()?);
        let mut tries = self.tries.iter();
        tries.any(|it| {
            it.handlers.iter().any(|it| it.code == code)
                && (it.body.end() + 1..=it.last).contains(&state)
                && step(state).is_some_and(|own| Some(own) == step(*it.body.start()))
        })
    }
}

pub struct Scopes(Vec<(u64, [i64; 4])>);

impl Scopes {
    pub fn read(data: u64, image: &Image) -> Option<Self> {
        let [count] = record(image, data as i64)?;
        records(image, data as i64 + 4, count).map(Self)
    }

    pub fn destinations(&self, address: u64) -> Vec<Destination> {
        let scopes = self.0.iter();
        let around =
            scopes.filter(|(_, [start, end, ..])| (*start..*end).contains(&(address as i64)));
        let destination = |&(record, [_, _, routine, target]): &(u64, [i64; 4])| Destination {
            code: if target == 0 { routine } else { target } as u64,
            selector: (target != 0).then_some(record + 8),
            adjectives: None,
        };
        around.map(destination).collect()
    }
}
