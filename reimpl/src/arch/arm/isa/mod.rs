//! What the moves, additions, loads and stores of ARM, Thumb-1 and Thumb-2 do.

mod bits;
mod control;
mod facts;
mod frame;
mod integer;
mod memory;
mod operands;
mod structures;
mod vector;

use super::Arm;
use crate::arch::nzcv::ALWAYS;
use crate::mir::{Function, Instr, Operand};
use crate::reg::PhysReg;
use crate::target::Tables;
use crate::verify::effect::{
    Bits, Decoder, Effect, Expr, Hash, HashPlace, Inputs, Isa, Location, Operator, Predicate, Sum,
};

impl Isa for Arm {
    fn decode(&self, d: &mut Decoder) {
        match d.name {
            // The return from an exception, which also undoes the offset that the processor added to lr.
            "SUBri" if d.reg(0) == d.named("pc") => {
                d.emit(Effect::Leaves);
                d.emit(Effect::ReturnsTo(d.value(1)));
            }
            "MOVr" | "MOVr_TC" | "tMOVr" | "t2MOVr" | "tMOVSr" | "VMOVD" | "VMOVS" | "VMOVRS"
            | "VMOVSR" => d.copy(0, 1),
            "MOVi" | "MOVi16" | "t2MOVi" | "t2MOVi16" | "MOVi32imm" | "t2MOVi32imm" => d.copy(0, 1),
            "VORRq" | "VORRd" | "MVE_VORR" if d.same(1, 2) => d.copy(0, 1),
            "ADDri" | "ADDrr" | "t2ADDri" | "t2ADDri12" | "t2ADDrr" | "t2ADDspImm"
            | "t2ADDspImm12" | "tADDhirr" | "tADDspr" | "tADDrSP" => d.set(0, offset(d, 1, 1)),
            "SUBri" | "SUBrr" | "t2SUBri" | "t2SUBri12" | "t2SUBrr" | "t2SUBspImm"
            | "t2SUBspImm12" => d.set(0, offset(d, 1, -1)),
            "tADDspi" | "tADDrSPi" => d.set(0, offset(d, 1, 4)),
            "tSUBspi" => d.set(0, offset(d, 1, -4)),
            "BICri" | "t2BICri" | "BFC" | "t2BFC" | "MOVsi" => d.set(0, Expr::BitsOf(1.into())),
            // These have the flags as their second operand.
            "tMOVi8" => d.copy(0, 2),
            "tADDi3" | "tADDi8" | "tADDrr" => d.set(0, offset(d, 2, 1)),
            "tSUBi3" | "tSUBi8" | "tSUBrr" => d.set(0, offset(d, 2, -1)),
            "tLSLri" => d.set(0, Expr::Binary(Operator::ShiftLeft, 2.into(), 3.into())),
            "tLSRri" => d.set(0, Expr::BitsOf(2.into())),
            // Its caller pushes lr, and it pops that.
            "BL" | "tBL"
                if d.instr
                    .symbol()
                    .is_some_and(|symbol| symbol.name.ends_with("__gnu_mcount_nc"))
                    && is_profiled_by_llc(d) =>
            {
                d.load(d.machine.link, d.stack(), 4);
                d.move_stack(4);
            }
            "t2PAC" | "t2PACBTI" => d.emit(Effect::Hashes(return_hash(d))),
            "t2AUT" | "t2BXAUT_RET" => d.emit(Effect::ChecksHash(return_hash(d))),
            "BL_PUSHLR" | "tBL_PUSHLR" => d.keep(d.machine.link),
            // Windows' stack probe turns the count of words in r4 into bytes.
            "tBL" | "tBLXr" if is_stack_probe(d) => {
                d.set(d.named("r4"), Sum::of(d.named("r4")) * 4)
            }
            _ if d.desc().may_load()
                || d.desc().may_store()
                || d.name.starts_with("VL")
                || d.name.starts_with("VSTR_") =>
            {
                access(d)
            }
            _ => {}
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    /// Thumb-1 has no other way to a large offset. Once the pool is among the code, a load names an
    /// entry's label, and the entry names the constant.
    fn pooled_constant(&self, instr: &Instr, function: &Function, tables: &Tables) -> Option<i64> {
        const LARGEST_IMMEDIATE: u64 = 508;
        let is = |instr: &Instr, name| tables.opcode_name(instr.opcode) == name;
        let is_small = function.frame.stack_size <= LARGEST_IMMEDIATE
            && !function.frame.has_variable_sized_objects();
        if is_small || !is(instr, "tLDRpci") {
            return None;
        }
        let number = |instr: &Instr| match instr.operands.get(1)? {
            Operand::Other(text) => text.strip_prefix("%const.")?.parse::<u32>().ok(),
            _ => None,
        };
        let label = number(instr)?;
        let islands = function.blocks.iter().filter(|block| {
            block
                .instrs
                .first()
                .is_some_and(|first| is(first, "CONSTPOOL_ENTRY"))
        });
        let mut entries = islands.flat_map(|block| &block.instrs);
        let id = entries
            .find(|entry| entry.imm(0) == Some(label.into()))
            .map_or(Some(label), number)?;
        let (_, value) = function
            .constants
            .iter()
            .find(|constant| constant.0 == id)?;
        value.strip_prefix("i32 ")?.parse().ok()
    }

    fn predicate(&self, instr: &Instr, tables: &Tables) -> Option<Predicate> {
        let desc = tables.desc(instr.opcode);
        let index = desc
            .operands
            .iter()
            .position(|operand| operand.is_predicate)
            .filter(|_| !desc.is_branch())?;
        // Conditions come in pairs of opposites.
        let condition = instr.imm(index).filter(|&condition| condition != ALWAYS)?;
        Some(Predicate {
            flags: instr.reg(index + 1)?,
            test: condition / 2,
            outcome: condition % 2 == 0,
        })
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["gsub", "dsub", "qsub"]
    }

    /// A register that holds data is in many classes.
    fn is_status(&self, reg: PhysReg, tables: &Tables) -> bool {
        let mut classes = tables
            .classes()
            .filter(|(_, class)| class.members.contains(reg));
        classes.nth(2).is_none()
    }

    fn sizes_call_frames_early(&self) -> bool {
        true
    }
}

fn return_hash(d: &Decoder) -> Hash {
    Hash {
        of: d.machine.link.into(),
        modifier: d.machine.stack_pointer.into(),
        place: HashPlace::Register(d.named("r12")),
    }
}

/// Of a prologue or of an `alloca`.
fn is_stack_probe(d: &Decoder) -> bool {
    let counts_words = || d.instr.defs().any(|def| def.reg == d.named("r4"));
    d.machine.target.triple.is_windows() && (d.instr.frame_setup || counts_words())
}

/// A call that the IR itself makes to the routine is an ordinary one, with no push before it.
fn is_profiled_by_llc(d: &Decoder) -> bool {
    d.instr.symbol().is_some_and(|symbol| symbol.external)
}

fn offset(d: &Decoder, base: usize, scale: i64) -> Sum {
    d.value(base) + d.value(base + 1) * scale
}

/// An offset whose bit `width` says to subtract the bits below it.
fn signed(d: &Decoder, index: usize, width: u32) -> i64 {
    let bits = d.imm(index);
    (bits & ((1 << width) - 1)) * if bits >> width & 1 == 1 { -1 } else { 1 }
}

fn access(d: &mut Decoder) {
    let is_load = d.name.contains("LD");
    match d.name {
        "LDRi12" | "STRi12" | "t2LDRi12" | "t2STRi12" | "t2LDRi8" | "t2STRi8" => {
            d.transfer(0, offset(d, 1, 1), 4)
        }
        "LDRBi12" | "STRBi12" | "t2LDRBi12" | "t2STRBi12" | "t2LDRBi8" | "t2STRBi8" | "tLDRBi"
        | "tSTRBi" => d.transfer_part(0, offset(d, 1, 1), 1),
        "t2LDRHi12" | "t2STRHi12" | "t2LDRHi8" | "t2STRHi8" => {
            d.transfer_part(0, offset(d, 1, 1), 2)
        }
        "LDRH" | "STRH" if d.is_zero(2) => d.transfer_part(0, d.value(1) + signed(d, 3, 8), 2),
        "tLDRspi" | "tSTRspi" | "tLDRi" | "tSTRi" => d.transfer(0, offset(d, 1, 4), 4),
        "t2LDRDi8" | "t2STRDi8" => transfer_all(d, [0, 1], offset(d, 2, 1), 4),
        "LDRD" | "STRD" if d.is_zero(3) => transfer_all(d, [0, 1], d.value(2) + signed(d, 4, 8), 4),
        "VLDRD" | "VSTRD" => d.transfer(0, d.value(1) + signed(d, 2, 8) * 4, 8),
        "VLDRS" | "VSTRS" => d.transfer(0, d.value(1) + signed(d, 2, 8) * 4, 4),
        "STR_PRE_IMM" | "t2STR_PRE" => {
            d.store(1, offset(d, 2, 1), 4);
            d.set(0, offset(d, 2, 1));
        }
        "t2STRD_PRE" => {
            transfer_all(d, [1, 2], offset(d, 3, 1), 4);
            d.set(0, offset(d, 3, 1));
        }
        "t2LDRD_POST" => {
            transfer_all(d, [0, 1], d.value(3), 4);
            d.set(2, offset(d, 3, 1));
        }
        "t2LDR_POST" => {
            d.load(0, d.value(2), 4);
            d.set(1, offset(d, 2, 1));
        }
        "LDR_POST_IMM" => {
            d.load(0, d.value(2), 4);
            d.set(1, d.value(2) + signed(d, 4, 12));
        }
        "tPUSH" | "tPOP" | "tPOP_RET" => {
            let end = multiple(d, d.stack(), 2, 4, d.name == "tPUSH");
            d.set(d.machine.stack_pointer, end);
        }
        // A realigned frame keeps d8 and up in runs of four or two.
        "VST1d64Qwb_fixed" | "VLD1d64Qwb_fixed" => {
            let (first, updated, base) = if is_load { (0, 1, 2) } else { (3, 0, 1) };
            run_of_doubles(d, first, base);
            d.set(updated, d.value(base) + 32);
        }
        "VST1d64Q" | "VST1q64" => run_of_doubles(d, 2, 0),
        "VLD1d64Q" | "VLD1q64" => run_of_doubles(d, 0, 1),
        // These keep the secure state's registers across a call into the other one.
        "VLSTM" | "VLLDM" | "VLSTM_T2" | "VLLDM_T2" => {
            transfer_all(d, doubles(d, 8..16), d.value(0) + 72, 8)
        }
        name if name.contains("LDM") || name.contains("STM") => load_or_store_multiple(d),
        _ => stack_update(d).unwrap_or_default(),
    }
}

/// Any access that updates its base may take over a move of the stack pointer.
fn stack_update(d: &mut Decoder) -> Option<()> {
    let (name, stack) = (d.name.to_ascii_uppercase(), d.machine.stack_pointer);
    d.instr.defs().find(|def| def.reg == stack)?;
    let base = d.instr.operands.iter().position(|operand| {
        operand
            .as_reg()
            .is_some_and(|it| it.reg == stack && !it.flags.def)
    })?;
    let vector = d
        .name
        .strip_suffix("wb_fixed")
        .filter(|_| name.starts_with("VST1") || name.starts_with("VLD1"));
    let amount = match vector.map(|stem| (stem.get(4..5), stem.chars().last())) {
        Some((Some("q"), _)) => 16,
        Some((Some("d"), Some('Q'))) => 32,
        Some((Some("d"), Some('T'))) => 24,
        Some((Some("d"), _)) => 8,
        _ if !name.contains("_POST") && !name.contains("_PRE") => return None,
        _ if let Some(amount) = d.instr.imm(base + 1) => amount,
        _ if !d.is_zero(base + 1) => return None,
        _ => signed(d, base + 2, if name.ends_with("_IMM") { 12 } else { 8 }),
    };
    let address = d.stack() + if name.contains("_PRE") { amount } else { 0 };
    d.emit(if name.contains("LD") {
        Effect::Reads(address)
    } else {
        Effect::Writes(address, None)
    });
    d.move_stack(amount);
    Some(())
}

/// The name tells the direction, since some of these opcodes claim both to load and to store.
fn transfer_all<L: Into<Location>>(
    d: &mut Decoder,
    regs: impl IntoIterator<Item = L>,
    address: Sum,
    size: i64,
) {
    let is_load = d.name.contains("LD") || d.name.contains("POP");
    for (reg, place) in regs.into_iter().zip(0..) {
        match is_load {
            true => d.load(reg, address + place * size, size),
            false => d.store(reg, address + place * size, size),
        }
    }
}

fn doubles(d: &Decoder, numbers: std::ops::Range<u16>) -> Vec<PhysReg> {
    numbers
        .map(|number| d.named(&format!("d{number}")))
        .collect()
}

/// Transfers the halves of a q register, or four d registers from the one at operand `first`.
fn run_of_doubles(d: &mut Decoder, first: usize, base: usize) {
    let Some(reg) = d.instr.reg(first) else {
        return d.access(d.value(base));
    };
    let lowest = d.parts(first, &["dsub_0"]).first().copied().unwrap_or(reg);
    let number = d.machine.tables.encoding(lowest);
    let count = if d.name.ends_with("q64") { 2 } else { 4 };
    transfer_all(d, doubles(d, number..number + count), d.value(base), 8);
}

fn load_or_store_multiple(d: &mut Decoder) {
    let (stem, suffix) = d.name.split_once('_').unwrap_or((d.name, ""));
    let descending = stem.ends_with("DB");
    if !descending && !stem.ends_with("IA") || stem.contains("MQ") || stem.starts_with("sys") {
        return;
    }
    let size = if stem.starts_with("VLDMD") || stem.starts_with("VSTMD") {
        8
    } else {
        4
    };
    let base = usize::from(!suffix.is_empty());
    let end = multiple(d, d.value(base), base + 3, size, descending);
    if base == 1 {
        d.set(0, end);
    }
}

/// Transfers the list that starts at operand `first`, lowest number first, and returns the updated base.
fn multiple(d: &mut Decoder, base: Sum, first: usize, size: i64, descending: bool) -> Sum {
    let operands = d.instr.operands.iter().enumerate().skip(first);
    let listed =
        operands.filter(|(_, operand)| operand.reg_flags().is_some_and(|flags| !flags.implicit));
    let mut places: Vec<usize> = listed.map(|(place, _)| place).collect();
    places.sort_by_key(|&place| d.machine.tables.encoding(d.reg(place)));
    let length = places.len() as i64 * size;
    let start = if descending { base + -length } else { base };
    if d.desc().may_load()
        && places
            .last()
            .is_some_and(|&last| d.reg(last) == d.named("pc"))
    {
        d.emit(Effect::ReturnsThrough(start + (length - size)));
    }
    transfer_all(d, places, start, size);
    if descending { start } else { base + length }
}
