//! A function as the list of what its object should hold, in order.

use smallvec::SmallVec;

use super::encoder::{Environment, Form, Wrapper, is_like};
use super::symbols::Symbols;
use super::template::{self, Rendering};
use crate::mir::{Block, Instr};
use crate::reg::PhysReg;
use crate::verify::semantics::{Kind, Pseudo, Scope};

pub struct Item<'f> {
    pub portion: Portion,
    /// Its block's place in the function.
    pub block: usize,
    /// The instruction, with its place among all of the function's.
    pub source: Option<(&'f Instr, usize)>,
}

#[expect(clippy::large_enum_variant, reason = "nearly every item is code")]
pub enum Portion {
    /// The start of a block, which may be that of another section.
    Head {
        address: Option<u64>,
    },
    /// One of these spellings, and any instruction that it has executed out of line.
    Code(SmallVec<[Rendering; 1]>, Option<Box<Rendering>>),
    Expansion {
        may_be_empty: bool,
    },
    /// Bytes that are skipped: inline assembly, or the data of a `prologue`.
    Foreign,
    Data {
        label: String,
        bytes: u64,
        alignment: u64,
        entry: Option<u32>,
    },
}

/// Fails with the name of a section's symbol that the object lacks.
pub fn items<'f>(
    scope: &'f Scope,
    context: &Environment,
    symbols: &Symbols,
) -> Result<Vec<Item<'f>>, String> {
    let (function, machine) = (scope.function, context.machine);
    let encoder = machine.target.triple.arch.encoder();
    let mut items = Vec::with_capacity(function.instr_count() + function.blocks.len());
    let preamble = encoder.preamble(context).zip(function.instrs().next());
    let preamble = preamble.map(|(text, first)| {
        Portion::Code(
            template::spellings(text, first, machine.tables).collect(),
            None,
        )
    });
    let data = scope
        .ir()
        .attributes
        .has("prologue")
        .then_some(Portion::Foreign);
    items.extend(data.into_iter().chain(preamble).map(|portion| Item {
        portion,
        block: 0,
        source: None,
    }));
    let mut sites = 0..;
    for (index, block) in function.blocks.iter().enumerate() {
        let moves = index > 0 && block.section() != function.blocks[index - 1].section();
        let symbol = moves.then(|| section_symbol(&function.name, block));
        let address = symbol
            .map(|name| symbols.code_of(&name).ok_or(name))
            .transpose()?;
        items.push(Item {
            portion: Portion::Head { address },
            block: index,
            source: None,
        });
        for (instr, site) in block.instrs.iter().zip(&mut sites) {
            let mut push = |portion, instr| {
                items.push(Item {
                    portion,
                    block: index,
                    source: Some((instr, site)),
                })
            };
            if machine.has_no_bytes(instr) && !machine.tables.desc(instr.opcode).is_barrier() {
                continue;
            }
            if let Some(Pseudo::Sled { .. }) = machine.pseudo(instr) {
                // With this attribute, the sled is only room.
                let is_room = wrapper(instr, context) == Some(Wrapper::EntrySled)
                    && scope.ir().attributes.has("patchable-function-entry");
                if is_room {
                    push(
                        Portion::Code(
                            template::spellings("", instr, machine.tables).collect(),
                            None,
                        ),
                        instr,
                    );
                    continue;
                }
                push(Portion::Expansion { may_be_empty: true }, instr);
                let carried = scope
                    .spelled_out(instr)
                    .iter()
                    .filter(|it| it.opcode != instr.opcode);
                carried.for_each(|it| push(portion(it, block, context), it));
            } else {
                push(portion(instr, block, context), instr);
            }
        }
    }
    Ok(items)
}

fn portion(instr: &Instr, block: &Block, context: &Environment) -> Portion {
    let (machine, tables) = (context.machine, context.machine.tables);
    let spellings = |text: &str| template::spellings(text, instr, tables).collect();
    match (machine.kind(instr), machine.pseudo(instr)) {
        (Kind::InlineAsm, _) => return Portion::Foreign,
        (Kind::PatchPoint, _) => return Portion::Expansion { may_be_empty: true },
        (_, Some(Pseudo::TypeCheck)) => {
            return Portion::Expansion {
                may_be_empty: false,
            };
        }
        (_, Some(Pseudo::Fence | Pseudo::Undefined)) => return Portion::Code(spellings(""), None),
        _ if is_like("*_LABEL LOCAL_ESCAPE PSEUDO_PROBE", machine.opcode(instr)) => {
            return Portion::Code(spellings(""), None);
        }
        _ if wrapper(instr, context) == Some(Wrapper::FaultingAccess) => {
            if let Some(access) = faulting_access(instr, block, context) {
                return access;
            }
        }
        _ => {}
    }
    match machine.target.triple.arch.encoder().form(instr, context) {
        Form::Itself => Portion::Code(SmallVec::from_buf([template::itself(instr)]), None),
        Form::Spelled(text) => Portion::Code(spellings(&text), None),
        Form::Executes(text, executed) => Portion::Code(
            spellings(text),
            template::spellings(&executed, instr, tables)
                .next()
                .map(Box::new),
        ),
        Form::Expansion => Portion::Expansion {
            may_be_empty: false,
        },
        Form::Data {
            label,
            bytes,
            alignment,
            entry,
        } => {
            let is_first = block.instrs.first().is_some_and(|it| it.line == instr.line);
            let stated = block
                .attribute("align")
                .filter(|_| is_first)
                .and_then(|it| it.parse().ok());
            Portion::Data {
                label,
                bytes,
                alignment: stated.unwrap_or(1_u64).max(alignment),
                entry,
            }
        }
    }
}

fn wrapper(instr: &Instr, context: &Environment) -> Option<Wrapper> {
    let machine = context.machine;
    machine.target.triple.arch.wrapper(machine.opcode(instr))
}

fn faulting_access(outer: &Instr, block: &Block, context: &Environment) -> Option<Portion> {
    let opcode = context.machine.tables.numbered_opcode(outer.imm(3)?)?;
    let result = (outer.reg(0) != Some(PhysReg::NONE)).then_some(0);
    let places = Vec::from_iter(
        result
            .into_iter()
            .chain(4..u8::try_from(outer.operands.len()).ok()?),
    );
    let operands = places
        .iter()
        .map(|&it| outer.operands[usize::from(it)].clone());
    let mut access = portion(&Instr::new(opcode, operands.collect()), block, context);
    if let Portion::Code(spellings, _) = &mut access {
        for (_, origin) in spellings
            .iter_mut()
            .flatten()
            .flat_map(|it| &mut it.operands)
        {
            *origin = origin.map(|it| places[usize::from(it)]);
        }
    }
    Some(access)
}

pub fn section_symbol(function: &str, block: &Block) -> String {
    match block.section() {
        Some("Cold") => format!("{function}.cold"),
        Some("Exception") => format!("{function}.eh"),
        Some(number) => format!("{function}.__part.{number}"),
        None => function.to_owned(),
    }
}
