//! The registers and opcodes of one batch, drawn from the tables.

use quickcheck::Gen;
use regdiff_reimpl::reg::{PhysReg, RegMask, RegSet};
use regdiff_reimpl::target::{Class, Opcode, OperandDesc, Tables, Target};
use regdiff_reimpl::text::print_reg;

use super::dictionary::{Access, Dictionary};
use super::plan::{Pick, SLOTS};
use crate::generate::dice::Dice;

/// A set of places, by their numbers.
pub(super) type Places = u128;

const PARTS_PER_SLOT: usize = Places::BITS as usize / SLOTS - 1;
const OPCODES_PER_WIDTH: usize = 8;
/// Of so many opcodes that are drawn, the one with the shortest name is kept. Those are the common ones.
const DRAWS_PER_OPCODE: usize = 4;

pub(super) struct Palette {
    pub is_virtual: bool,
    pub places: Vec<Place>,
    /// One for each class of the family.
    pub widths: Vec<Width>,
    /// Each with the places that it does not keep.
    pub masks: Vec<(&'static str, Places)>,
}

/// A register that the functions use, or a part of one.
pub(super) struct Place {
    pub bit: Places,
    pub slot: usize,
    pub width: usize,
    /// The name of the sub-register index, for a part.
    pub index: Option<String>,
    /// For a virtual register, a member of its class that stands for it.
    pub reg: PhysReg,
    /// This place and its parts.
    pub within: Places,
    pub overlapping: Places,
}

pub(super) struct Width {
    pub class: &'static str,
    /// The allocatable members.
    pub registers: Vec<PhysReg>,
    pub access: Option<&'static Access>,
    pub is_zeroing: bool,
    /// Those that write a register of this width.
    pub forms: Vec<Form>,
}

#[derive(Clone)]
pub(super) struct Form {
    pub opcode: Opcode,
    pub sources: Vec<Source>,
}

#[derive(Clone)]
pub(super) enum Source {
    Tied,
    Of(usize),
    Fixed(&'static str),
}

impl Palette {
    /// `None` if the tables lack what the dictionary names.
    pub fn new(
        g: &mut Gen,
        target: &Target,
        dictionary: &'static Dictionary,
        is_virtual: bool,
    ) -> Option<Self> {
        let tables = &*target.tables;
        let family = &dictionary.families[g.below(dictionary.families.len())];
        let skipped = usize::from(family.classes.len() > 2 && g.percent(30));
        let names = &family.classes[skipped..];
        let classes: Option<Vec<&Class>> = names.iter().map(|it| tables.class_named(it)).collect();
        let classes = classes?;
        let reserved = (dictionary.reserved.split(' ').chain([dictionary.pointer.1]))
            .filter_map(|name| tables.reg(name));
        let reserved: Vec<PhysReg> = reserved.collect();
        let is_free = |reg: &PhysReg| {
            tables.encoding(*reg) < family.count
                && !reserved.iter().any(|&taken| tables.overlaps(taken, *reg))
        };
        let forms = forms(target, dictionary, &classes);
        let width = |((&name, class), forms): ((&&'static str, &&Class), Vec<Form>)| Width {
            class: name,
            registers: (class.raw_order(target.triple.is_64_bit()).iter().copied())
                .filter(is_free)
                .collect(),
            access: dictionary.accesses.iter().find(|access| {
                (tables.class_named(access.class))
                    .is_some_and(|wider| class.members.is_subset(&wider.members))
            }),
            is_zeroing: name == family.zeroing && name != names[0],
            forms: sample(g, &forms, tables),
        };
        let mut palette = Self {
            is_virtual,
            places: Vec::new(),
            widths: names.iter().zip(&classes).zip(forms).map(width).collect(),
            masks: Vec::new(),
        };
        let masks = (dictionary.masks.iter())
            .filter_map(|&name| Some((name, tables.named_mask(tables.mask(name)?).1)));
        let masks: Vec<(&str, &RegMask)> = masks.collect();
        if masks.is_empty() || palette.widths.iter().any(|it| it.registers.is_empty()) {
            return None;
        }
        palette.add_places(g, tables, &classes, &masks);
        let clobbered = |mask: &RegMask| palette.set_of(|it| !is_virtual && mask.clobbers(it.reg));
        palette.masks = (masks.iter().map(|&(name, mask)| (name, clobbered(mask)))).collect();
        Some(palette)
    }

    fn add_places(
        &mut self,
        g: &mut Gen,
        tables: &Tables,
        classes: &[&Class],
        masks: &[(&str, &RegMask)],
    ) {
        let is_half_kept = |&reg: &PhysReg| {
            let keeps_part =
                |mask: &RegMask| tables.sub_regs(reg).iter().any(|&it| mask.preserves(it));
            (masks.iter()).any(|(_, mask)| mask.clobbers(reg) && keeps_part(mask))
        };
        let mut unused = self.widths[0].registers.clone();
        for slot in 0..SLOTS {
            let is_narrow = self.is_virtual && slot > 1 && g.percent(50);
            let width = if is_narrow { g.below(classes.len()) } else { 0 };
            let half_kept: Vec<PhysReg> = unused.iter().copied().filter(is_half_kept).collect();
            let whole = match self.is_virtual || unused.is_empty() {
                true => self.widths[width].registers[0],
                false if !half_kept.is_empty() && g.percent(40) => g.pick(&half_kept),
                false => g.pick(&unused),
            };
            unused.retain(|&reg| reg != whole);
            let members = match self.is_virtual {
                true => classes[width].members.iter().collect(),
                false => vec![whole],
            };
            let parts = tables.indexed_sub_regs(whole).filter_map(|(index, reg)| {
                let images = images(tables, &members, index)?;
                let width = (classes.iter()).position(|class| images.is_subset(&class.members))?;
                Some((width, Some(index.to_lowercase()), reg))
            });
            let own = [(width, None, whole)].into_iter();
            for (width, index, reg) in own.chain(parts.take(PARTS_PER_SLOT)) {
                self.places.push(Place {
                    bit: 1 << self.places.len(),
                    slot,
                    width,
                    index,
                    reg,
                    within: 0,
                    overlapping: 0,
                });
            }
        }
        for number in 0..self.places.len() {
            let Place { slot, reg, .. } = self.places[number];
            let overlaps =
                |it: &Place| (!self.is_virtual || it.slot == slot) && tables.overlaps(it.reg, reg);
            let is_within = |it: &Place| it.reg == reg || tables.sub_regs(reg).contains(&it.reg);
            let sets = (
                self.set_of(overlaps),
                self.set_of(|it| overlaps(it) && is_within(it)),
            );
            (self.places[number].overlapping, self.places[number].within) = sets;
        }
    }

    pub fn set_of(&self, belongs: impl Fn(&Place) -> bool) -> Places {
        (self.places.iter().filter(|it| belongs(it))).fold(0, |set, place| set | place.bit)
    }

    pub fn whole(&self, place: &Place) -> &Place {
        let mut same = self.places.iter().filter(|it| it.slot == place.slot);
        same.next().expect("a place is in its own slot")
    }

    /// A place that `fits`, in the pick's register or else in the next that has one.
    pub fn place(&self, pick: Pick, fits: impl Fn(&Place) -> bool) -> Option<&Place> {
        (0..SLOTS).find_map(|step| {
            let slot = (usize::from(pick.slot) + step) % SLOTS;
            let own = self.places.iter().filter(|it| it.slot == slot && fits(it));
            let own: Vec<&Place> = own.collect();
            let wholes = usize::from(own.first()?.index.is_none());
            let part = usize::from(pick.part).checked_sub(1);
            let part = part.and_then(|part| part.checked_rem(own.len() - wholes));
            Some(own[part.map_or(0, |part| wholes + part)])
        })
    }

    /// As an operand that reads it.
    pub fn name(&self, place: &Place, target: &Target) -> String {
        match (self.is_virtual, &place.index) {
            (false, _) => print_reg(place.reg, target),
            (true, None) => format!("%{}", place.slot + 1),
            (true, Some(index)) => format!("%{}.{index}", place.slot + 1),
        }
    }
}

/// The part of each of `members` at that index, if all have one.
fn images(tables: &Tables, members: &[PhysReg], index: &str) -> Option<RegSet> {
    let mut images = RegSet::new();
    for &member in members {
        images.insert(tables.indexed_sub_regs(member).find(|it| it.0 == index)?.1);
    }
    Some(images)
}

/// By the class that they write, the pure operations whose operands are all in these classes.
fn forms(target: &Target, dictionary: &Dictionary, classes: &[&Class]) -> Vec<Vec<Form>> {
    let tables = &*target.tables;
    let by_class: Vec<Option<usize>> = (tables.classes())
        .map(|(_, wider)| (classes.iter()).position(|it| it.members.is_subset(&wider.members)))
        .collect();
    let width = |operand: &OperandDesc| {
        by_class[usize::from(operand.class(target.triple.is_64_bit())?.0)]
            .filter(|_| !operand.early_clobber && !operand.is_memory)
    };
    let are_among = |regs: &[PhysReg], list: &str| {
        (regs.iter()).all(|&reg| list.split(' ').any(|name| name == tables.reg_name(reg)))
    };
    let form = |opcode: Opcode| {
        let desc = tables.desc(opcode);
        let is_special = desc.is_pseudo()
            || desc.is_variadic()
            || desc.is_terminator()
            || desc.is_call()
            || desc.may_load()
            || desc.may_store()
            || desc.has_side_effects()
            || desc.has_extra_src_reg_alloc_req()
            || desc.has_extra_def_reg_alloc_req();
        if is_special || desc.def_count != 1 || desc.operands.len() < 2 {
            return None;
        }
        let result = width(&desc.operands[0])?;
        let mut always = dictionary.always.iter().copied();
        let source = |operand: &OperandDesc| match operand.tied_to {
            Some(_) => Some(Source::Tied),
            None if operand.is_predicate => always.next().map(Source::Fixed),
            None if operand.is_optional_def => Some(Source::Fixed("$noreg")),
            None => width(operand).map(Source::Of),
        };
        let sources = desc.operands[1..]
            .iter()
            .map(source)
            .collect::<Option<_>>()?;
        let is_plain = are_among(&desc.implicit_defs, dictionary.status)
            && are_among(&desc.implicit_uses, dictionary.controls);
        let is_absent = |part| tables.opcode_name(opcode).contains(part);
        let is_plain = is_plain && !dictionary.absent.split_whitespace().any(is_absent);
        is_plain.then_some((result, Form { opcode, sources }))
    };
    let mut forms = vec![Vec::new(); classes.len()];
    for (result, form) in tables.opcodes().filter_map(form) {
        forms[result].push(form);
    }
    forms
}

/// Half of them have a tied operand, where there are such.
fn sample(g: &mut Gen, forms: &[Form], tables: &Tables) -> Vec<Form> {
    let is_tied = |form: &&Form| form.sources.iter().any(|it| matches!(it, Source::Tied));
    let (tied, all): (Vec<&Form>, Vec<&Form>) = (
        forms.iter().filter(is_tied).collect(),
        forms.iter().collect(),
    );
    let one = |number: usize| {
        let pool = if number.is_multiple_of(2) && !tied.is_empty() {
            &tied
        } else {
            &all
        };
        let drawn = (0..DRAWS_PER_OPCODE.min(pool.len())).map(|_| g.pick(pool));
        drawn.min_by_key(|form| tables.opcode_name(form.opcode).len())
    };
    (0..OPCODES_PER_WIDTH).filter_map(one).cloned().collect()
}
