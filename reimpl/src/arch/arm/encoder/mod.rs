//! ARM's and Thumb's machine code and relocations.

mod forms;

use std::borrow::Cow;

use super::Arm;
use crate::mir::{Instr, Operand, RegFlags, RegOperand};
use crate::reg::PhysReg;
use crate::target::{Tables, Target};
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Entries, Environment, Fetched, Form, Links, Mode, is_like,
    link, listed,
};
use crate::verify::emitted::reference::{Reference, Referent};
use crate::verify::semantics::{Machine, Signature};

/// Their immediate is 8 bits and a rotation, where MIR has the value.
const ROTATED: &str =
    "ADDri ADCri SUBri SBCri RSBri RSCri ANDri BICri ORRri EORri MOVi MVNi CMPri CMNri TSTri TEQri";

/// Marks the state of a block of predicated vector instructions. The low byte is ARM's `ITSTATE`.
const VECTOR_BLOCK: u16 = 0x100;

const LINKS: Links = Links {
    prefixes: "R_ARM_",
    markers: "V4BX NONE",
    rows: &[
        link("-", "BL BLXi", "- CALL"),
        link("-", "Bcc BL_pred", "- JUMP24"),
        link("-", "tBL tBLXi", "- #10"),
        link("-", "t2B", "- THM_JUMP24"),
        link("-", "t2Bcc", "- THM_JUMP19"),
        link("-", "word", "ABS32"),
        link("-", "distance", "REL32").with(Mode::From("")),
        link("-", "*", "-"),
        link("lo16", "MOVi16", "MOVW_ABS_NC"),
        link("hi16", "MOVTi16", "MOVT_ABS"),
        link("lo16", "t2MOVi16", "THM_MOVW_ABS_NC"),
        link("hi16", "t2MOVTi16", "THM_MOVT_ABS"),
        link("lo16-from", "*MOVi16", "MOVW_PREL_NC THM_MOVW_PREL_NC").with(Mode::From("")),
        link("hi16-from", "*MOVTi16", "MOVT_PREL THM_MOVT_PREL").with(Mode::From("")),
        link("lo16,sbrel", "*MOVi16", "#84 #87"),
        link("hi16,sbrel", "*MOVTi16", "#85 #88"),
        link("lo-0-7", "t*", "#132"),
        link("lo-8-15", "t*", "#133"),
        link("hi-0-7", "t*", "#134"),
        link("hi-8-15", "t*", "#135"),
        link("GOT_PREL", "distance", "GOT_PREL").with(Mode::From("")),
        link("tlsgd", "distance", "TLS_GD32").with(Mode::From("")),
        link("gottpoff", "distance", "TLS_IE32").with(Mode::From("")),
        link("tpoff", "word", "TLS_LE32"),
        link("SBREL", "word", "SBREL32"),
    ],
};

impl Encoder for Arm {
    fn decoder(&self, function: &Signature) -> Decoder {
        let is_thumb = function.has_feature("thumb-mode");
        let mut decoder = match is_thumb {
            true => Decoder::new(function, 2, &[0x27, 0x27]),
            false => Decoder::new(function, 4, &[0xe2, 0x84, 0x84, 0xe2]),
        };
        // The multiplications of older processors are decoded as those of ARMv6.
        decoder.features += if is_thumb { "" } else { ",-thumb-mode,+v6" };
        Decoder {
            has_data: true,
            ..decoder
        }
    }

    fn unread(&self, target: &Target) -> Option<&'static str> {
        target
            .triple
            .is_coff()
            .then_some("the relocations of Windows on 32-bit ARM are not followed")
    }

    fn length(&self, bytes: &[u8], decoder: &Decoder) -> usize {
        if decoder.granule == 2 && halfword(bytes, decoder) < 0xe800 {
            2
        } else {
            4
        }
    }

    /// The disassembler applies `it` and `vpt` to what follows, so they get instructions to use that up on.
    fn question(&self, bytes: &[u8], decoder: &Decoder) -> (Vec<u8>, &'static str) {
        let first = halfword(bytes, decoder);
        let opens_block =
            decoder.granule == 2 && (first >> 8 == 0xfe || first >> 8 == 0xbf && first & 15 != 0);
        // It reads code as a linker leaves it, which is little-endian on any target.
        let mut bytes = bytes.to_vec();
        bytes
            .chunks_mut(decoder.granule)
            .filter(|_| !decoder.is_little_endian)
            .for_each(<[u8]>::reverse);
        (
            [&bytes[..], &[0x46; 8][..if opens_block { 8 } else { 0 }]].concat(),
            "",
        )
    }

    fn plain(&self, decoded: &Instr, machine: &Machine) -> Option<Cow<'static, str>> {
        let name = machine.opcode(decoded);
        // The encoding counts bytes, whatever the elements are.
        if let Some((bank, bits)) = name
            .strip_prefix("VEXT")
            .and_then(|it| it.split_at_checked(1))
        {
            let bytes = bits.parse::<i64>().unwrap_or(32) / 8;
            return Some(format!("VEXT{bank}8 0 1 2 #{} 4..", decoded.imm(3)? * bytes).into());
        }
        let place = decoded
            .operands
            .iter()
            .position(|it| it.as_imm().is_some())
            .filter(|_| is_like(ROTATED, name))?;
        let field = decoded.imm(place)? as u32;
        let value = (field & 0xff).rotate_right(2 * (field >> 8)) as i32;
        Some(
            match name {
                "ADDri" | "SUBri" if machine.tables.reg_name(decoded.reg(1)?) == "pc" => format!(
                    "ADR 0 #{} 3 4",
                    if name == "ADDri" {
                        value
                    } else {
                        value.wrapping_neg()
                    }
                ),
                _ => format!(
                    "{name} {} #{value} {}..",
                    ["", "0", "0 1"].get(place)?,
                    place + 1
                ),
            }
            .into(),
        )
    }

    fn predicate(&self, decoded: &mut Cow<Instr>, state: &mut u16, tables: &Tables) {
        let (name, desc) = (
            tables.opcode_name(decoded.opcode),
            tables.desc(decoded.opcode),
        );
        let set = |decoded: &mut Cow<Instr>, place: usize, condition: u16, register: &str| {
            let reg = Operand::Reg(RegOperand::new(
                tables.reg(register).unwrap_or_default(),
                RegFlags::default(),
            ));
            if let Some([first, second]) = decoded.to_mut().operands.get_mut(place..place + 2) {
                (*first, *second) = (Operand::imm(condition.into()), reg);
            }
        };
        if *state & 15 != 0 {
            let is_vector_predicate = |place: &usize| {
                desc.operands
                    .get(place + 1)
                    .and_then(|it| it.class(false))
                    .is_some_and(|it| tables.class(it).name == "vccr")
            };
            let vector = (0..desc.operands.len())
                .rev()
                .find(is_vector_predicate)
                .filter(|&it| decoded.imm(it).is_some());
            match (
                *state & VECTOR_BLOCK != 0,
                vector,
                desc.operands.iter().position(|it| it.is_predicate),
            ) {
                (true, Some(place), _) => set(decoded, place, 1 + (*state >> 4 & 1), "vpr"),
                (false, _, Some(place)) => {
                    let condition = *state >> 4;
                    set(
                        decoded,
                        place,
                        condition,
                        if condition == 14 { "" } else { "cpsr" },
                    );
                    // Inside a block, the short instructions leave the flags alone.
                    let flags = desc
                        .operands
                        .iter()
                        .position(|it| it.is_optional_def)
                        .filter(|_| !name.starts_with("t2"));
                    if let Some(Operand::Reg(it)) =
                        flags.and_then(|place| decoded.to_mut().operands.get_mut(place))
                    {
                        it.reg = PhysReg::NONE;
                    }
                }
                _ => decoded.to_mut().other_flags = "misplaced".into(),
            }
            *state = if *state & 7 == 0 {
                0
            } else {
                *state & !0x1f | *state << 1 & 0x1f
            };
        } else if name == "t2IT" {
            // LLVM's mask has a 1 for each "else", where the processor's has the condition's lowest bit for each "then".
            let [condition, mask] = [0, 1].map(|it| decoded.imm(it).unwrap_or(0) as u16 & 15);
            let above_end = 15 & !((mask & mask.wrapping_neg()) * 2).wrapping_sub(1);
            *state = condition << 4 | mask ^ if condition & 1 == 1 { above_end } else { 0 };
        } else if is_like("MVE_VPST MVE_VPT*", name) {
            *state = VECTOR_BLOCK | decoded.imm(0).unwrap_or(0) as u16 & 15;
        }
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        match context.machine.opcode(instr).starts_with("VEXT") {
            true => self
                .plain(instr, context.machine)
                .map_or(Form::Itself, Form::Spelled),
            false => forms::form(instr, context),
        }
    }

    /// An instruction that selects by the predicate register names it even outside a block.
    fn is_same_register(&self, [wanted, found]: [PhysReg; 2], machine: &Machine) -> bool {
        let first = |reg| machine.lanes.of(reg).first().map(|it| (it.whole, it.low));
        first(wanted) == first(found)
            || found == PhysReg::NONE && machine.tables.reg_name(wanted) == "vpr"
    }

    fn is_same_immediate(&self, wanted: i64, at: &Fetched, operand: usize) -> bool {
        // MIR has the mask of a write to a system register in a read too.
        wanted as i32 == at.imm(operand) as i32
            || at.name == "t2MRS_M" && wanted & 0xff == at.imm(operand)
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        match machine.opcode(decoded) {
            "HINT" | "tHINT" | "t2HINT" => decoded.imm(0) == Some(0),
            "MOVr" | "tMOVr" => {
                decoded.reg(0) == decoded.reg(1)
                    && decoded.defs().count() == 1
                    && decoded
                        .reg(0)
                        .is_some_and(|it| machine.tables.reg_name(it) != "pc")
            }
            _ => false,
        }
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        // LLVM has a number of its own for minus zero.
        let value = Some(at.imm(operand) as i32)
            .filter(|&it| it != i32::MIN)
            .map_or(0, i64::from);
        let ahead = 2 * at.decoder.granule as i64;
        let from_word = |bytes: i64| at.distance(bytes + ahead - (at.address & 3) as i64);
        let is_target = operand
            == listed(
                &[
                    ("tBL tBLXi", 2),
                    (
                        "tCB* t2WLS t2LEUpdate MVE_LETP",
                        at.instr.operands.len() - 1,
                    ),
                    ("MVE_WLSTP*", 2),
                ],
                at.name,
            )
            .unwrap_or(0);
        match at.name {
            "tADR" => from_word(4 * value),
            name if is_like("ADR t2ADR *i12 *pci tBLXi", name) => from_word(value),
            "LDRH" | "LDRSH" | "LDRSB" | "LDRD" => {
                from_word((value & 0xff) * if value & 0x100 != 0 { -1 } else { 1 })
            }
            "VLDRD" | "VLDRS" | "VLDRH" => from_word(
                (value & 0xff)
                    * if at.name == "VLDRH" { 2 } else { 4 }
                    * if value & 0x100 != 0 { -1 } else { 1 },
            ),
            name if name.contains("MOV") => at.addend((value as i16).into()),
            _ if is_target => at.distance(value + ahead),
            _ => at.addend(value),
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn entries(&self, instr: &Instr, context: &Environment) -> Option<Entries> {
        forms::entries(instr, context)
    }

    /// As in `name(GOT_PREL)-(LPC0+8-.)`. The program counter reads 8 or 4 more than that label.
    fn pool_address(&self, value: &str) -> Option<Reference> {
        if value.contains(' ') || value.is_empty() {
            return None;
        }
        let (name, base) = value
            .split_once("-(LPC")
            .map_or((value, None), |it| (it.0, it.1.split_once('+')));
        let (name, flags) = name
            .strip_suffix(')')
            .and_then(|it| it.rsplit_once('('))
            .unwrap_or((name, "-"));
        let referent = match name.strip_prefix("%bb.") {
            Some(number) => Referent::Block(number.parse().ok()?),
            None => Referent::Global(Some(name).filter(|it| !it.is_empty())?.into()),
        };
        let ahead = base
            .and_then(|it| it.1.get(..1)?.parse::<i64>().ok())
            .unwrap_or(0);
        let base = base.map(|it| format!("LPC{}", it.0).into());
        Some(Reference {
            flags: flags.into(),
            offset: -ahead,
            base,
            ..Reference::to(referent)
        })
    }
}

fn halfword(bytes: &[u8], decoder: &Decoder) -> u16 {
    let read = if decoder.is_little_endian {
        u16::from_le_bytes
    } else {
        u16::from_be_bytes
    };
    bytes.first_chunk().map_or(0, |&it| read(it))
}
