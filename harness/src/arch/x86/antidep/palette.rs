//! A batch's palette: the registers and opcodes that its functions may use, drawn from the tables.

use quickcheck::Gen;
use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::{
    ClassId, Opcode, OpcodeDesc, OperandClasses, Subtarget, Tables, Target,
};

use super::plan::{Action, Pick};
use crate::generate::dice::Dice;

/// An address is a base, a scale, an index, a displacement and a segment.
pub const ADDRESS_OPERANDS: usize = 5;
const BANKS: usize = 4;
const OPCODES_PER_ACTION: usize = 16;
/// For each kind of register, a class with one member for each register of the hardware.
const FILES: [&str; 3] = ["gr64", "vr512", "vk16"];

pub struct Palette {
    /// By class, the registers at each rank: the low one, then the high byte if there is one.
    ranks: Vec<Vec<[PhysReg; 2]>>,
    banks: Vec<Bank>,
}

/// A class, and the instructions that write, read and update a register of it.
struct Bank {
    class: ClassId,
    forms: [Vec<Form>; 3],
}

pub struct Form {
    pub opcode: Opcode,
    /// The operand that has the bank's class.
    pub subject: usize,
    /// By operand, on the batch's subtarget.
    pub classes: Vec<Option<ClassId>>,
}

impl Palette {
    /// `exotic` admits opcodes with side effects, fixed registers or uncommon encodings.
    pub fn new(g: &mut Gen, target: &Target, exotic: bool) -> Self {
        let mut palette = Self {
            ranks: ranks(g, target),
            banks: Vec::new(),
        };
        let (tables, is_64_bit) = (&*target.tables, target.triple.is_64_bit());
        let general: &[&str] = &["gr8", "gr32", "gr8", "gr32", "gr16", "gr64"];
        let vector: &[&str] = &[
            "vr128", "vr256", "vr128", "vr256", "fr64", "vr128x", "vr512",
        ];
        let mixed = [general, vector].concat();
        let names = g.weighted(&[(3, general), (2, vector), (1, &mixed[..])]);
        let classes: Vec<ClassId> = (names.iter())
            .filter_map(|name| Some(tables.classes().find(|(_, class)| class.name == *name)?.0))
            .filter(|&class| palette.has(class))
            .collect();
        let usable: Vec<Opcode> = tables
            .opcodes()
            .filter(|&opcode| palette.admits(opcode, target, exotic))
            .collect();
        let operand_classes = OperandClasses::new(target, &Subtarget::new(target, |_| None));
        for _ in 0..BANKS {
            // The first two differ, so that every batch mixes widths.
            let is_new =
                |class: &ClassId| palette.banks.len() != 1 || palette.banks[0].class != *class;
            let class = g.pick(&classes.iter().copied().filter(is_new).collect::<Vec<_>>());
            let forms = [Action::Write, Action::Read, Action::Update].map(|action| {
                let subject = |opcode| subject(tables.desc(opcode), action, class, is_64_bit);
                let mut able = usable.clone();
                able.retain(|&opcode| subject(opcode).is_some());
                let form = |opcode| {
                    let operands = 0..tables.desc(opcode).operands.len();
                    Some(Form {
                        opcode,
                        subject: subject(opcode)?,
                        classes: operands
                            .map(|index| operand_classes.of(opcode, index))
                            .collect(),
                    })
                };
                sample(g, &able, tables)
                    .into_iter()
                    .filter_map(form)
                    .collect()
            });
            palette.banks.push(Bank { class, forms });
        }
        let width = |bank: &Bank| {
            tables
                .sub_regs(palette.ranks[usize::from(bank.class.0)][0][0])
                .len()
        };
        palette.banks[..2].sort_by_key(width);
        palette
    }

    pub fn has(&self, class: ClassId) -> bool {
        !self.ranks[usize::from(class.0)].is_empty()
    }

    pub fn in_class(&self, class: ClassId, pick: Pick) -> PhysReg {
        let ranks = &self.ranks[usize::from(class.0)];
        let beyond_first = usize::from(pick.rank)
            .checked_sub(1)
            .and_then(|rank| rank.checked_rem(ranks.len() - 1));
        ranks[beyond_first.map_or(0, |rank| rank + 1)][usize::from(pick.high)]
    }

    pub fn register(&self, pick: Pick) -> PhysReg {
        self.in_class(self.bank(pick).class, pick)
    }

    /// `None` if no instruction does this with the class.
    pub fn form(&self, action: Action, subject: Pick, variant: u8) -> Option<&Form> {
        let [write, read, update] = &self.bank(subject).forms;
        let forms = match action {
            Action::Write => write,
            Action::Update if !update.is_empty() => update,
            _ => read,
        };
        forms.get(usize::from(variant).checked_rem(forms.len())?)
    }

    fn bank(&self, pick: Pick) -> &Bank {
        &self.banks[usize::from(pick.bank) % BANKS]
    }

    /// Whether it is a real instruction that falls through, and we have a register for each operand.
    fn admits(&self, opcode: Opcode, target: &Target, exotic: bool) -> bool {
        let (tables, desc) = (&target.tables, target.tables.desc(opcode));
        let mut fixed = desc.implicit_defs.iter().chain(&desc.implicit_uses);
        let is_plain = !desc.has_side_effects()
            && !tables.opcode_name(opcode).contains('_')
            && fixed.all(|&reg| tables.aliases(reg).is_empty());
        let address = desc
            .operands
            .iter()
            .filter(|operand| operand.is_memory)
            .count();
        let mut classes = (desc.operands.iter()).filter_map(|operand| {
            Some((operand.is_memory, operand.class(target.triple.is_64_bit())?))
        });
        (exotic || is_plain)
            && !(desc.is_pseudo() || desc.is_call() || desc.is_variadic())
            && !(desc.is_terminator() || desc.is_barrier())
            && [0, ADDRESS_OPERANDS].contains(&address)
            && classes.all(|(is_memory, class)| {
                self.has(class) || is_memory && tables.class(class).name == "segment_reg"
            })
    }
}

/// The operand through which an instruction does `action` to a register of `class`.
fn subject(desc: &OpcodeDesc, action: Action, class: ClassId, is_64_bit: bool) -> Option<usize> {
    desc.operands
        .iter()
        .enumerate()
        .position(|(index, operand)| {
            let is_tied = desc
                .operands
                .iter()
                .any(|other| other.tied_to == Some(index as u16));
            let does = match (index < desc.def_count, is_tied) {
                (true, true) => Action::Update,
                (true, false) => Action::Write,
                (false, _) => Action::Read,
            };
            does == action
                && operand.class(is_64_bit) == Some(class)
                && operand.tied_to.is_none()
                && !operand.is_memory
        })
}

/// A few of `opcodes`, led by the most familiar one, at which shrinking arrives. The rest lean towards
/// those with few registers, since every further dependence stands in the way of a rename.
fn sample(g: &mut Gen, opcodes: &[Opcode], tables: &Tables) -> Vec<Opcode> {
    let registers = |opcode: &Opcode| {
        let desc = tables.desc(*opcode);
        let named = desc
            .operands
            .iter()
            .filter(|operand| !operand.is_memory && operand.class(true).is_some());
        named.count() + desc.implicit_defs.len()
    };
    let familiar = opcodes.iter().min_by_key(|opcode| {
        let name = tables.opcode_name(**opcode);
        (
            !name.contains("MOV") && !name.contains("XOR"),
            registers(opcode),
            name.len(),
        )
    });
    let Some(&familiar) = familiar else {
        return Vec::new();
    };
    let draw = |_| {
        let drawn = (0..g.pick(&[1, 3, 9])).map(|_| g.pick(opcodes));
        drawn.min_by_key(registers).unwrap_or(familiar)
    };
    [familiar]
        .into_iter()
        .chain((1..OPCODES_PER_ACTION).map(draw))
        .collect()
}

fn ranks(g: &mut Gen, target: &Target) -> Vec<Vec<[PhysReg; 2]>> {
    let (tables, is_64_bit) = (&*target.tables, target.triple.is_64_bit());
    let subtarget = Subtarget::new(target, |_| None);
    let members = |name| {
        tables
            .class_named(name)
            .map(|class| class.members.clone())
            .unwrap_or_default()
    };
    let mut order: Vec<PhysReg> = Vec::new();
    for (file, feature) in FILES.into_iter().zip(["egpr", "avx512f", "avx512f"]) {
        let count = if !is_64_bit {
            8
        } else if subtarget.has_feature(feature) {
            32
        } else {
            16
        };
        let all = tables
            .class_named(file)
            .map_or(&[][..], |class| class.raw_order(true));
        let exists = |reg: &PhysReg| {
            tables.encoding(*reg) < count && !["rsp", "rip"].contains(&tables.reg_name(*reg))
        };
        let mut regs: Vec<PhysReg> = all.iter().copied().filter(exists).collect();
        // The first three are caller-saved in the usual conventions, so a value in one can move.
        // The breaker takes the first free register, so busy ones matter most near the front too.
        for (from, to) in [(0, 3), (1, g.pick(&[3, 4, regs.len()]))] {
            (from..to.min(regs.len())).for_each(|index| regs.swap(index, g.between(from, index)));
        }
        order.extend(regs);
    }
    let (wide, bytes, legacy_bytes) = (members("gr64"), members("gr8"), members("gr8_norex"));
    let high = members("gr8_abcd_h");
    let of_class = |class: &RegSet| -> Vec<[PhysReg; 2]> {
        // In 64-bit code, only an instruction that never has a REX prefix may name a high byte.
        let is_encodable = |reg: &PhysReg| match is_64_bit {
            true => !high.contains(*reg) || class.is_subset(&legacy_bytes),
            false => !wide.contains(*reg) && (!bytes.contains(*reg) || legacy_bytes.contains(*reg)),
        };
        let at_rank = |whole: &PhysReg| {
            let parts = tables.sub_regs(*whole).iter().chain([whole]).copied();
            let own = parts
                .filter(|reg| class.contains(*reg))
                .filter(is_encodable);
            let is_high = |reg: &PhysReg| high.contains(*reg);
            Some([own.clone().min_by_key(is_high)?, own.max_by_key(is_high)?])
        };
        order.iter().filter_map(at_rank).collect()
    };
    tables
        .classes()
        .map(|(_, class)| of_class(&class.members))
        .collect()
}
