//! Compares one compilation by an llc with the same by its base.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use regdiff_reimpl::mir::{Function, MaskOperand, Module};
use regdiff_reimpl::reg::RegMask;
use regdiff_reimpl::target::Tables;

use crate::check::{Body, Halt, Job, Listing};
use crate::tables::mask_change;
use crate::verdict::{Aspect, Change, Changes};

/// A function as one llc compiled it.
#[derive(Clone, Copy)]
struct Side<'a> {
    function: &'a Function,
    body: Option<&'a Body>,
    tables: &'a Tables,
}

pub(super) fn between(base: &Job, patched: &Job) -> Result<Changes, Halt> {
    let mirs = [base.final_mir()?, patched.final_mir()?];
    let listings = [Listing::of(base)?, Listing::of(patched)?];
    let tables = [&*base.target.tables, &*patched.target.tables];
    let [old, new] = [0, 1].map(|side| sides(&mirs[side].module, &listings[side], tables[side]));
    let clobbers = mirs.each_ref().map(|mir| computed_masks(&mir.module));
    let (case, masks) = (&patched.case.name, named_masks(tables));

    let mut changes = Changes::against(&base.llc.version);
    for description in masks.values() {
        changes.note(description, &Change::new(Aspect::Mask, case, None));
    }
    for function in &mirs[1].module.functions {
        let name = function.name.as_str();
        let Some(pair) = old.get(name).map(|&old| [old, new[name]]) else {
            continue;
        };
        let [old_code, new_code] = pair.map(|side| side.body.map(Body::code));
        changes.compared += 1;
        changes.other_code += u64::from(old_code != new_code);

        let change = |aspect| Change::new(aspect, case, Some(name));
        let used = pair.map(Side::masks);
        let mut of_masks: Vec<_> = used[1]
            .iter()
            .filter_map(|it| masks.get(*it).cloned())
            .collect();
        of_masks.extend(both_ways(&used, |how, mask| {
            format!("calls {how} have the mask `{mask}`")
        }));
        let saved = both_ways(&pair.map(Side::saved), |how, reg| {
            format!("the prologue {how} saves {reg}")
        });
        let computed = (clobbers[0].get(name).zip(clobbers[1].get(name)))
            .map(|(old, new)| mask_change([(old, tables[0]), (new, tables[1])]));
        let computed = computed.into_iter().flatten();
        for (aspect, descriptions) in [
            (Aspect::Mask, of_masks),
            (Aspect::SavedRegisters, saved),
            (
                Aspect::Clobbers,
                computed
                    .map(|it| format!("the clobber set has changed: a call {it}"))
                    .collect(),
            ),
            (Aspect::Unwind, unwind_changes(pair)),
        ] {
            descriptions
                .iter()
                .for_each(|it| changes.note(it, &change(aspect)));
        }
        let [old_size, new_size] = pair.map(|side| side.function.frame.stack_size);
        if old_size != new_size {
            let how = if new_size > old_size {
                "grows"
            } else {
                "shrinks"
            };
            let bytes = Some([old_size.abs_diff(new_size); 2]);
            changes.note(
                &format!("the frame {how}"),
                &Change {
                    bytes,
                    ..change(Aspect::FrameSize)
                },
            );
        }
    }
    Ok(changes)
}

fn sides<'a>(
    module: &'a Module,
    listing: &'a Listing,
    tables: &'a Tables,
) -> HashMap<&'a str, Side<'a>> {
    let bodies: HashMap<_, _> = listing.functions.iter().map(|it| (&*it.name, it)).collect();
    let side = |function: &'a Function| {
        let body = bodies
            .get(function.name.trim_start_matches('\u{1}'))
            .copied();
        (
            function.name.as_str(),
            Side {
                function,
                body,
                tables,
            },
        )
    };
    module.functions.iter().map(side).collect()
}

/// A description of each named mask that differs, by its name.
fn named_masks([old, new]: [&Tables; 2]) -> BTreeMap<String, String> {
    let describe = |(_, name, mask): (_, &str, &RegMask)| {
        let change = mask_change([(old.named_mask(old.mask(name)?).1, old), (mask, new)]);
        let description = format!("the mask `{name}` {}", change.join(" and "));
        (!change.is_empty()).then(|| (name.to_owned(), description))
    };
    new.masks().filter_map(describe).collect()
}

/// The masks that llc worked out for calls, as IPRA does from what a callee clobbers, by the callee.
fn computed_masks(module: &Module) -> HashMap<&str, &RegMask> {
    let instrs = module.functions.iter().flat_map(Function::instrs);
    let masks = instrs.filter_map(|instr| match instr.masks().next()? {
        MaskOperand::Custom(mask) => Some((&*instr.symbol()?.name, &**mask)),
        MaskOperand::Named(_) => None,
    });
    masks.collect()
}

/// `describe` gets `now` or `no longer`, and what only one of the sets has.
fn both_ways<T: Ord>(
    [old, new]: &[BTreeSet<T>; 2],
    describe: impl Fn(&str, &T) -> String,
) -> Vec<String> {
    let added = new.difference(old).map(|it| describe("now", it));
    added
        .chain(old.difference(new).map(|it| describe("no longer", it)))
        .collect()
}

fn unwind_changes(pair: [Side; 2]) -> Vec<String> {
    let rules = pair.map(|side| {
        let lines = side.body.iter().flat_map(|body| &body.lines);
        let rules = lines.filter(|line| line.describes_frame());
        rules.map(|line| line.text.as_str()).collect::<Vec<_>>()
    });
    let kinds = rules
        .each_ref()
        .map(|rules| rules.iter().map(|rule| without_offset(rule)).collect());
    let changes = both_ways(&kinds, |how, rule| {
        format!("the unwind table {how} has `{rule}`")
    });
    match changes.is_empty() && rules[0] != rules[1] {
        true => {
            vec!["the unwind table has other offsets, or its rules in another order".to_owned()]
        }
        false => changes,
    }
}

/// `.cfi_offset %r15, -16` becomes `.cfi_offset %r15`.
fn without_offset(rule: &str) -> &str {
    let rule = rule.split_once("CFI_INSTRUCTION ").map_or(rule, |it| it.1);
    let is_offset = |word: &str| word.trim_start_matches('#').parse::<i64>().is_ok();
    match rule.rsplit_once(' ') {
        // The bytes of an expression.
        _ if rule.contains("escape") => rule.split(' ').next().unwrap_or(rule),
        Some((start, last)) if is_offset(last) => start.trim_end_matches(','),
        _ => rule,
    }
}

impl<'a> Side<'a> {
    fn masks(self) -> BTreeSet<&'a str> {
        let masks = self.function.instrs().flat_map(|instr| instr.masks());
        let name = |mask: &MaskOperand| match mask {
            MaskOperand::Named(id) => self.tables.named_mask(*id).0,
            MaskOperand::Custom(_) => "CustomRegMask",
        };
        masks.map(name).collect()
    }

    fn saved(self) -> BTreeSet<&'a str> {
        let saved = self.function.frame.saved_registers();
        saved.map(|reg| self.tables.reg_name(reg)).collect()
    }
}
