//! The generator `masks`: MIR with masks, live-out sets and callee-saved lists. Some have a typo, which
//! llc and the model must both accept or both refuse.

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::Target;

use super::dice::Dice;
use super::{Generator, triples};
use crate::llc::Flags;
use crate::verdict::CheckName;

/// Each slip costs one more run of llc.
const SLIPS_PER_HUNDRED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    CustomMask,
    NamedMask,
    /// A named mask written out, with the list's registers added.
    SpeltOutMask,
    LiveOut,
    FlowList,
    BlockList,
}

/// A way of writing a list that llc may or may not take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slip {
    Item(&'static str),
    Uppercase,
    NoSigil,
    OtherSigil,
    NoComma,
    Empty,
    Unclosed,
}

const SLIPS: &[Slip] = &[
    Slip::Item(""),
    Slip::Item("$nosuch"),
    Slip::Item("$noreg"),
    Slip::Item("$"),
    Slip::Item("%0"),
    Slip::Item("7"),
    Slip::Item("_"),
    Slip::Uppercase,
    Slip::NoSigil,
    Slip::OtherSigil,
    Slip::NoComma,
    Slip::Empty,
    Slip::Unclosed,
];

#[derive(Clone, Debug)]
pub(super) struct List {
    form: Form,
    /// Taken modulo the number of registers, or of named masks.
    numbers: Vec<usize>,
    separator: &'static str,
    /// With the place of the item that it hits.
    slip: Option<(Slip, usize)>,
}

impl Arbitrary for List {
    fn arbitrary(g: &mut Gen) -> Self {
        use Form::{BlockList, CustomMask, FlowList, LiveOut, NamedMask, SpeltOutMask};
        let most = g.pick(&[1, 3, 12, 200]);
        // A narrow range gives duplicates, and registers beside their parts.
        let (first, range) = (g.below(1 << 12), g.pick(&[4, 64, 1 << 12]));
        Self {
            form: g.pick(&[
                CustomMask,
                CustomMask,
                NamedMask,
                SpeltOutMask,
                LiveOut,
                FlowList,
                BlockList,
            ]),
            numbers: (0..g.between(1, most))
                .map(|_| first + g.below(range))
                .collect(),
            separator: g.pick(&[",", ", ", " ,  "]),
            slip: g
                .percent(SLIPS_PER_HUNDRED)
                .then(|| (g.pick(SLIPS), g.below(256))),
        }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let list = self.clone();
        let shorter = self.numbers.shrink().filter(|numbers| !numbers.is_empty());
        let unslipped = self.slip.map(|_| Self {
            slip: None,
            ..self.clone()
        });
        Box::new(
            unslipped
                .into_iter()
                .chain(shorter.map(move |numbers| Self {
                    numbers,
                    ..list.clone()
                })),
        )
    }
}

pub(super) struct Masks {
    sigil: char,
    registers: Vec<String>,
    /// Each with the registers that it preserves.
    named: Vec<(String, Vec<String>)>,
}

impl Masks {
    fn items(&self, list: &List) -> Vec<String> {
        let (mask, preserved) = &self.named[list.numbers[0] % self.named.len()];
        let drawn = list
            .numbers
            .iter()
            .map(|number| &self.registers[number % self.registers.len()]);
        let mut items: Vec<String> = match list.form {
            Form::NamedMask => return vec![mask.clone()],
            Form::SpeltOutMask if !preserved.is_empty() => {
                preserved.iter().chain(drawn.skip(1)).cloned().collect()
            }
            _ => drawn.cloned().collect(),
        };
        let Some((slip, place)) = list.slip else {
            return items;
        };
        let place = place % items.len();
        let name = items[place][1..].to_owned();
        match slip {
            Slip::Item(text) => items.insert(place + 1, text.replace('$', &self.sigil.to_string())),
            Slip::Uppercase => items[place].make_ascii_uppercase(),
            Slip::NoSigil => items[place] = name,
            Slip::OtherSigil => {
                items[place] = format!("{}{name}", if self.sigil == '$' { '%' } else { '$' })
            }
            Slip::NoComma => items[place] = format!("{0} {0}", items[place]),
            Slip::Empty => items.clear(),
            Slip::Unclosed => {}
        }
        items
    }

    /// The function's header lines, and the operand of its one instruction.
    fn parts(&self, list: &List) -> (String, String) {
        let items = self.items(list);
        let quoted = || items.iter().map(|item| format!("'{item}'"));
        let close = if matches!(list.slip, Some((Slip::Unclosed, _))) {
            ""
        } else {
            ")"
        };
        let joined = items.join(list.separator);
        let header = |list: String| (format!("calleeSavedRegisters:{list}\n"), String::new());
        match list.form {
            Form::NamedMask => (String::new(), format!(", {joined}")),
            Form::CustomMask | Form::SpeltOutMask => {
                (String::new(), format!(", CustomRegMask({joined}{close}"))
            }
            Form::LiveOut => (String::new(), format!(", liveout({joined}{close}")),
            Form::BlockList if !items.is_empty() => {
                header(quoted().map(|item| format!("\n  - {item}")).collect())
            }
            _ => header(format!(
                " [ {} ]",
                quoted().collect::<Vec<_>>().join(list.separator)
            )),
        }
    }
}

impl Generator for Masks {
    type Unit = List;

    const EXTENSION: &str = "mir";
    const BATCH: u64 = 160;

    fn flags(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
        triples::draw(g, dialect, given).1
    }

    fn new(_: &mut Gen, target: &Target) -> Result<Self, String> {
        let (tables, sigil) = (&target.tables, target.dialect.syntax.register_sigil);
        let spelt = |reg| format!("{sigil}{}", tables.reg_name(reg));
        let named = tables.masks().map(|(_, name, mask)| {
            (
                name.to_owned(),
                mask.preserved().iter().map(spelt).collect(),
            )
        });
        let named: Vec<_> = named.collect();
        if named.is_empty() {
            return Err(format!(
                "the tables of {} have no named mask",
                target.triple.text
            ));
        }
        Ok(Self {
            sigil,
            registers: tables.regs().map(spelt).collect(),
            named,
        })
    }

    fn checks(&self) -> Vec<CheckName> {
        vec![CheckName::Regmask]
    }

    fn write(&self, units: &[(&str, &List)]) -> String {
        let function = |(name, list): &(&str, &List)| {
            let (header, operand) = self.parts(list);
            // Every target has this opcode, and it takes any operands.
            format!(
                "---\nname: {name}\n{header}body: |\n  bb.0:\n    STACKMAP 0, 0{operand}\n...\n"
            )
        };
        units.iter().map(function).collect()
    }
}
