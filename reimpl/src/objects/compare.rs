//! Compares two objects, function by function.
//!
//! Two relocations are the same if they have one type and addend, and point to the same offset of the
//! same thing. A function or a variable is known by its name, and a constant by its contents, which
//! are compared in the same way. Where a constant ends is a guess, so once all functions are the same,
//! the sections of constants that they reach are also compared whole.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::{Format, Function, Object, Piece, Place, Relocation, Role};

/// Pairs have the first object's side first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Only the first object has the function, or only the second.
    OnlyIn {
        is_first: bool,
    },
    Symbols,
    Code {
        offset: u64,
        sizes: [usize; 2],
    },
    Prefix,
    /// With a description of each target.
    Relocation {
        offset: u64,
        targets: [String; 2],
    },
    /// The relocation at this offset leads to a constant that differs.
    Constant {
        offset: u64,
    },
    Table(Format),
    /// It follows another function, so that a branch without a relocation may reach other code.
    Order,
}

#[derive(Debug)]
pub struct Comparison<'a> {
    /// The names of each function of either object.
    pub functions: Vec<(&'a [String], Option<Difference>)>,
    /// A section of constants that differs although no function does.
    pub constants: Option<&'a str>,
}

impl Comparison<'_> {
    pub fn differences(&self) -> usize {
        let functions = self.functions.iter().filter(|(_, it)| it.is_some());
        functions.count() + usize::from(self.constants.is_some())
    }
}

pub fn compare<'a>(first: &'a Object, second: &'a Object) -> Comparison<'a> {
    let objects = [first, second];
    let [ours, theirs] = objects.map(|object| {
        let named = |it: &'a Function| it.names.iter().map(move |name| (name, it));
        (object.functions.iter().flat_map(named)).collect::<HashMap<_, _>>()
    });
    let before = [(first, &theirs), (second, &ours)].map(|(it, other)| predecessors(it, other));
    let mut walk = Walk {
        objects,
        same: HashSet::new(),
        sections: BTreeSet::new(),
    };
    let mut functions = Vec::new();
    for function in &first.functions {
        let difference = match function.names.iter().find_map(|name| theirs.get(name)) {
            None => Some(Difference::OnlyIn { is_first: true }),
            Some(other) => walk.functions([function, other]).or_else(|| {
                let name = &function.names[0];
                (before[0].get(name) != before[1].get(name)).then_some(Difference::Order)
            }),
        };
        functions.push((&function.names[..], difference));
    }
    let is_extra = |it: &&Function| !it.names.iter().any(|name| ours.contains_key(name));
    let extra = second.functions.iter().filter(is_extra);
    functions.extend(extra.map(|it| (&it.names[..], Some(Difference::OnlyIn { is_first: false }))));

    let are_same = functions.iter().all(|(_, it)| it.is_none());
    let constants = are_same.then(|| walk.other_section()).flatten();
    Comparison {
        functions,
        constants: constants.map(|section| second.sections[section].name.as_str()),
    }
}

/// For each function that both objects have, the one of those before it in its section.
fn predecessors<'a>(
    object: &'a Object,
    other: &HashMap<&String, &Function>,
) -> HashMap<&'a String, &'a String> {
    let shared = object.functions.iter();
    let shared: Vec<_> = shared
        .filter(|it| other.contains_key(&it.names[0]))
        .collect();
    let pairs = shared
        .windows(2)
        .filter(|it| it[0].section == it[1].section);
    pairs.map(|it| (&it[1].names[0], &it[0].names[0])).collect()
}

/// A range of a section.
type Datum = (usize, Range<u64>);

/// What a relocation points to, apart from the contents of a constant.
#[derive(PartialEq)]
struct Target<'a> {
    name: Option<&'a str>,
    offset: u64,
}

struct Walk<'a> {
    objects: [&'a Object; 2],
    /// The pairs of constants that are known to be the same.
    same: HashSet<[Datum; 2]>,
    /// The pairs of sections that these lie in.
    sections: BTreeSet<[usize; 2]>,
}

impl Walk<'_> {
    fn functions(&mut self, pair: [&Function; 2]) -> Option<Difference> {
        let [ours, theirs] = pair;
        let code = [0, 1].map(|side| self.objects[side].code(pair[side]));
        if let Some(difference) = self.pieces(code.each_ref()) {
            return Some(difference);
        }
        if (&ours.names, &ours.marks) != (&theirs.names, &theirs.marks) {
            return Some(Difference::Symbols);
        }
        // After a function of another size, the padding is bound to differ.
        let leads = pair.map(|it| (it.section, it.lead..it.range.start));
        if ours.lead == theirs.lead && self.pieces(self.contents(&leads).each_ref()).is_some() {
            return Some(Difference::Prefix);
        }
        (0..ours.tables.len().max(theirs.tables.len())).find_map(|index| {
            let format = match pair.map(|it| it.tables.get(index)) {
                [Some((one, a)), Some((other, b))] if one == other => {
                    self.pieces([a, b]).map(|_| *one)
                }
                entries => entries.into_iter().flatten().map(|it| it.0).min(),
            };
            format.map(Difference::Table)
        })
    }

    fn other_section(&mut self) -> Option<usize> {
        let pairs = self.sections.clone();
        let differs = |pair: &[usize; 2]| {
            let whole = |side: usize| (pair[side], 0..self.objects[side].sections[pair[side]].size);
            let pieces = self.contents(&[0, 1].map(whole));
            self.pieces(pieces.each_ref()).is_some()
        };
        pairs.into_iter().find(differs).map(|pair| pair[1])
    }

    fn contents(&self, data: &[Datum; 2]) -> [Piece; 2] {
        [0, 1].map(|side| self.objects[side].sections[data[side].0].piece(data[side].1.clone()))
    }

    fn pieces(&mut self, pieces: [&Piece; 2]) -> Option<Difference> {
        match self.constants_of(pieces) {
            Err(difference) => Some(difference),
            Ok(constants) => (constants.into_iter())
                .find_map(|(offset, pair)| (!self.are_same(pair)).then_some(offset))
                .map(|offset| Difference::Constant { offset }),
        }
    }

    /// Constants may point to each other, so a pair counts as the same until something refutes it.
    fn are_same(&mut self, pair: [Datum; 2]) -> bool {
        let (mut assumed, mut waiting) = (HashSet::new(), vec![pair]);
        while let Some(pair) = waiting.pop() {
            if self.same.contains(&pair) || !assumed.insert(pair.clone()) {
                continue;
            }
            match self.constants_of(self.contents(&pair).each_ref()) {
                Ok(more) => waiting.extend(more.into_iter().map(|(_, pair)| pair)),
                Err(_) => return false,
            }
        }
        let sections = assumed.iter().map(|[a, b]| [a.0, b.0]);
        let are_constants =
            |pair: &[usize; 2]| self.objects[0].sections[pair[0]].role == Role::Constants;
        self.sections.extend(sections.filter(are_constants));
        self.same.extend(assumed);
        true
    }

    /// The constants that the pieces point to, each after its relocation's offset, if nothing else differs.
    fn constants_of(&self, pieces: [&Piece; 2]) -> Result<Vec<(u64, [Datum; 2])>, Difference> {
        let [ours, theirs] = pieces;
        if ours.bytes != theirs.bytes {
            let same = ours.bytes.iter().zip(&theirs.bytes);
            return Err(Difference::Code {
                offset: same.take_while(|(a, b)| a == b).count() as u64,
                sizes: pieces.map(|it| it.bytes.len()),
            });
        }
        let mut constants = Vec::new();
        for index in 0..ours.relocations.len().max(theirs.relocations.len()) {
            let pair = pieces.map(|it| it.relocations.get(index));
            let offset = pair.iter().flatten().map(|it| it.offset).min().unwrap_or(0);
            let sides = [0, 1].map(|side| {
                let relocation = pair[side].filter(|it| it.offset == offset)?;
                let (target, datum) = target(self.objects[side], relocation);
                Some(((relocation.kind, relocation.addend, target), datum))
            });
            match sides {
                [Some((a, None)), Some((b, None))] if a == b => {}
                [Some((a, Some(one))), Some((b, Some(other)))] if a == b => {
                    constants.push((offset, [one, other]));
                }
                _ => {
                    let targets = sides.map(|side| match side {
                        Some(((_, addend, target), _)) => target.describe(addend),
                        None => "nothing".to_owned(),
                    });
                    return Err(Difference::Relocation { offset, targets });
                }
            }
        }
        Ok(constants)
    }
}

/// With the datum, if its contents have to be compared.
fn target<'a>(object: &'a Object, relocation: &'a Relocation) -> (Target<'a>, Option<Datum>) {
    let by_name = Target {
        name: relocation.name.as_deref(),
        offset: 0,
    };
    let Some(place @ Place { section, offset }) = relocation.place else {
        return (by_name, None);
    };
    let home = &object.sections[section];
    let (name, start, datum) = match object.function_at(place) {
        Some(index) => {
            let function = &object.functions[index];
            (Some(&function.names[0]), function.range.start, None)
        }
        None if home.role == Role::Other => (Some(&home.name), 0, None),
        None => {
            let range = home.datum(offset);
            let symbol = home.symbol_before(offset);
            match symbol.filter(|it| {
                home.role == Role::Variables && (it.size == 0 || it.offset == range.start)
            }) {
                Some(symbol) => (Some(&symbol.name), symbol.offset, None),
                None => (None, range.start, Some((section, range))),
            }
        }
    };
    let by_place = Target {
        name: name.map(String::as_str),
        offset: offset.wrapping_sub(start),
    };
    (
        if by_name.name.is_some() {
            by_name
        } else {
            by_place
        },
        datum,
    )
}

impl Target<'_> {
    fn describe(&self, addend: i64) -> String {
        let name = (self.name).map_or("a constant".to_owned(), |name| format!("`{name}`"));
        match addend.wrapping_add_unsigned(self.offset) {
            0 => name,
            offset => format!("{name}{offset:+}"),
        }
    }
}
