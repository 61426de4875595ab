//! Describes sets of registers and masks for messages, such as `csr_64 + rdx`.

use std::borrow::Cow;

use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::Tables;

use crate::verdict::{Outcome, Verdict};

pub fn names(registers: impl IntoIterator<Item = PhysReg>, tables: &Tables) -> Vec<String> {
    registers
        .into_iter()
        .map(|reg| tables.reg_name(reg).to_owned())
        .collect()
}

/// A `diverge` such as `clobbered registers differ; llc only: r14d r15d`, unless the sets are equal.
pub fn diverging_sets(
    rule: &str,
    what: &str,
    llc: &RegSet,
    model: &RegSet,
    tables: &Tables,
) -> Option<Outcome> {
    let sides = [
        ("llc", llc.difference(model)),
        ("model", model.difference(llc)),
    ];
    let mut message = format!("{what} differ");
    let mut registers = Vec::new();
    for (side, extra) in sides.into_iter().filter(|(_, extra)| !extra.is_empty()) {
        let extra = names(extra.iter(), tables);
        message.push_str(&format!("; {side} only: {}", shortened(&extra)));
        registers.extend(extra);
    }
    (!registers.is_empty())
        .then(|| Outcome::new(Verdict::Diverge, rule, message).registers(registers))
}

/// A set of preserved registers as the nearest named mask and the difference, as in `csr_64 + rdx`.
pub fn describe_mask(preserved: &RegSet, tables: &Tables) -> String {
    let against = |(name, named): (&str, &RegSet)| {
        (
            name.to_owned(),
            preserved.difference(named),
            named.difference(preserved),
        )
    };
    let named = tables
        .masks()
        .map(|(_, name, mask)| (name, mask.preserved()));
    let nearest = named
        .map(against)
        .min_by_key(|(_, more, less)| more.len() + less.len());
    let (mut text, more, less) =
        nearest.unwrap_or_else(|| (String::new(), preserved.clone(), RegSet::new()));
    for (sign, registers) in [('+', more), ('-', less)] {
        // A part goes without saying when the register around it is named.
        let outermost = names(tables.outermost(&registers), tables);
        if !outermost.is_empty() {
            text.push_str(&format!(" {sign} {}", shortened(&outermost)));
        }
    }
    text
}

/// MIR text with each long `CustomRegMask(...)` described instead of listed. Only for people to read.
pub fn abbreviate_masks<'a>(text: &'a str, tables: &Tables) -> Cow<'a, str> {
    const OPENING: &str = "CustomRegMask(";
    const SHORT: usize = 60;
    let mut pieces = text.split(OPENING);
    let mut shown = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        shown += OPENING;
        match piece.split_once(')') {
            Some((list, rest)) if list.len() > SHORT => {
                let registers = list
                    .split(',')
                    .filter_map(|name| tables.reg(name.trim_matches([' ', '$', '%'])));
                let preserved = registers.filter(|&reg| reg != PhysReg::NONE).collect();
                shown
                    .to_mut()
                    .push_str(&format!("{}){rest}", describe_mask(&preserved, tables)));
            }
            _ => shown += piece,
        }
    }
    shown
}

pub fn shortened(names: &[String]) -> String {
    const MAX_SHOWN: usize = 12;
    match names.split_at_checked(MAX_SHOWN) {
        Some((shown, rest @ [_, _, ..])) => format!("{} and {} more", shown.join(" "), rest.len()),
        _ => names.join(" "),
    }
}
