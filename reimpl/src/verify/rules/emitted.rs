//! Do the bytes of the object do what the final MIR does?

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Comparison, Kept, LostValue};
use crate::mir::{Function, Instr, Module};
use crate::objects::Image;
use crate::reg::PhysReg;
use crate::target::{ObjectFormat, Opcode, Target};
use crate::verify::calls::is_outlined;
use crate::verify::emitted::{self, Disassembler, Flaw, Whereabouts, listing};
use crate::verify::fault::quote;
use crate::verify::semantics::Machine;

/// The outcome for one function.
pub struct Emitted {
    pub kept: Kept,
    /// That of the instruction at fault, which tells one cause from another.
    pub opcode: Option<Opcode>,
    /// `None` if its bytes could not be paired with its instructions.
    pub whereabouts: Option<Whereabouts>,
}

/// Why no object of this target is read.
pub fn unread_objects(target: &Target) -> Option<&'static str> {
    let triple = &target.triple;
    match triple.object_format() {
        ObjectFormat::XCoff | ObjectFormat::Goff => Some("objects of XCOFF and GOFF are not read"),
        ObjectFormat::Coff if triple.foreign_abi().is_some() => {
            Some("the symbols and thunks of this ABI are not known")
        }
        ObjectFormat::MachO if !triple.has_wide_pointers() => {
            Some("the relocations of 32-bit Mach-O are not followed")
        }
        _ => triple.arch.encoder().unread(target),
    }
}

/// For each function of `module`, which is the MIR that `image` was written from.
pub fn emitted<E>(
    module: &Module,
    target: &Target,
    image: &Image,
    disassemble: &mut Disassembler<E>,
) -> Result<Vec<Emitted>, E> {
    let comparison = Comparison::new(module, module, target);
    let emissions = emitted::read_module(module, &comparison.machine, image, disassemble)?;
    let judged = emissions
        .into_iter()
        .zip(&module.functions)
        .map(|(emission, function)| {
            let kept = judge(&comparison, module, function, emission.flaws);
            let is_at_fault =
                |it: &&Instr| matches!(&kept, Kept::Lost(loss) if loss.line == Some(it.line));
            Emitted {
                opcode: function.instrs().find(is_at_fault).map(|it| it.opcode),
                kept,
                whereabouts: emission.whereabouts,
            }
        });
    Ok(judged.collect())
}

fn judge(
    comparison: &Comparison,
    module: &Module,
    function: &Function,
    flaws: Vec<(Option<usize>, Flaw)>,
) -> Kept {
    if flaws.is_empty() {
        return Kept::All;
    }
    let (machine, instrs) = (&*comparison.machine, Vec::from_iter(function.instrs()));
    let subject = |site: Option<usize>| {
        site.map_or("the function".to_owned(), |it| {
            quote(instrs[it], machine.target)
        })
    };
    let (mut changes, mut doubt) = (Vec::new(), None);
    for (site, flaw) in flaws {
        let line = site.map(|it| instrs[it].line);
        match (flaw, site) {
            (
                Flaw::Fault {
                    rule,
                    register,
                    text,
                },
                _,
            ) => {
                let message = format!("{} {text}", subject(site));
                return Kept::Lost(LostValue {
                    rule,
                    register,
                    line,
                    lost_at: line,
                    construct: None,
                    message,
                    witness: None,
                });
            }
            (Flaw::Change(new), Some(site)) => changes.push((site, new)),
            (Flaw::Doubt(text), _) => _ = doubt.get_or_insert(format!("{} {text}", subject(site))),
            (Flaw::Change(_), None) => {
                _ = doubt.get_or_insert("the code before its first block differs".to_owned())
            }
        }
    }
    let (Some((site, new)), None) = (changes.first(), &doubt) else {
        return Kept::Unproved(doubt.unwrap_or_default());
    };
    let difference = format!(
        "{} is encoded as {}",
        subject(Some(*site)),
        listing(new.iter(), machine.target)
    );
    // The proof leaves these to other checks, which read MIR.
    let is_plain = |it: &Instr| only_computes(it, machine);
    let written = |it: &Instr| machine.units_written(it.defs().map(|it| it.reg));
    let is_declared = |old: &Instr, new: &Instr| written(new).is_subset(&written(old));
    // Of several changes to one instruction, the revised function has only the first.
    let sites = FxHashSet::from_iter(changes.iter().map(|it| it.0));
    let is_provable = sites.len() == changes.len()
        && changes.iter().all(|(site, new)| {
            is_plain(instrs[*site])
                && new
                    .iter()
                    .all(|it| is_plain(it) && is_declared(instrs[*site], it))
        })
        && !is_outlined(function)
        && !machine.target.options.ipra();
    let calls_it = |it: &&Function| {
        !is_outlined(it)
            && it
                .instrs()
                .filter_map(Instr::symbol)
                .any(|it| *it.name == function.name)
    };
    let caller = module
        .functions
        .iter()
        .filter(|_| is_outlined(function))
        .find(calls_it);
    match comparison.as_emitted(caller.unwrap_or(function), &revised(function, &changes)) {
        Kept::All if is_provable => Kept::All,
        Kept::All => Kept::Unproved(difference),
        Kept::Unproved(reason) => Kept::Unproved(format!("{difference}; {reason}")),
        Kept::Lost(loss) => Kept::Lost(LostValue {
            rule: "encoding",
            register: loss.register.or_else(|| missed_result(instrs[*site], new)),
            line: Some(instrs[*site].line),
            lost_at: Some(instrs[*site].line),
            construct: None,
            message: format!("{difference}; {}", loss.message),
            // It could only be replayed on MIR, which is right.
            witness: None,
        }),
    }
}

/// A register that `instr` writes, and the instructions in its place do not.
fn missed_result(instr: &Instr, emitted: &[Instr]) -> Option<PhysReg> {
    let is_written = |reg| emitted.iter().flat_map(Instr::defs).any(|it| it.reg == reg);
    instr.defs().map(|it| it.reg).find(|&reg| !is_written(reg))
}

fn only_computes(instr: &Instr, machine: &Machine) -> bool {
    let (desc, name) = (machine.tables.desc(instr.opcode), machine.opcode(instr));
    !(instr.frame_setup
        || instr.frame_destroy
        || desc.has_side_effects()
        || desc.is_call()
        || desc.is_branch()
        || desc.is_return()
        || machine.isa.protects(name, instr)
        || machine.isa.is_fence(name, instr)
        || instr
            .defs()
            .any(|it| machine.touches(it.reg, &machine.exempt) && !machine.is_zero(it.reg)))
}

fn revised(function: &Function, changes: &[(usize, Vec<Instr>)]) -> Function {
    let (mut revised, mut sites) = (function.clone(), 0..);
    let changes = FxHashMap::from_iter(changes.iter().rev().map(|it| (it.0, &it.1)));
    for block in &mut revised.blocks {
        let old = std::mem::take(&mut block.instrs)
            .into_iter()
            .zip(&mut sites);
        block.instrs = old
            .flat_map(|(instr, site)| changes.get(&site).map_or(vec![instr], |it| it.to_vec()))
            .collect();
    }
    revised
}
